//! Vectors and square matrices of one size. Short ones become separate numbers, which stay in registers.

use super::formula::{Formula, ids};
use crate::ir::{Kind, Reduction, Routine};

#[derive(Clone, Copy)]
pub(super) struct Space<'g> {
    pub size: Formula<'g>,
    unrolled: Option<usize>,
}

impl<'g> Space<'g> {
    /// The space of a vector, which is unrolled if its size is a literal up to `most`.
    pub fn of(vector: Formula<'g>, most: usize) -> Self {
        let size = vector.shape()[0];
        let known = vector.sheet.with(|graph| graph.as_int(size.id)).and_then(|size| usize::try_from(size).ok());
        Space { size, unrolled: known.filter(|known| (1..=most).contains(known)) }
    }

    fn each(self, count: usize, make: impl FnMut(Formula<'g>) -> Formula<'g>) -> Vec<Formula<'g>> {
        (0..count).map(|position| self.size.sheet.of(position)).map(make).collect()
    }

    pub fn vector(self, element: impl FnMut(Formula<'g>) -> Formula<'g>) -> Formula<'g> {
        match self.unrolled {
            Some(count) => self.size.sheet.list(&self.each(count, element)),
            None => self.size.array(element),
        }
    }

    pub fn matrix(self, mut row: impl FnMut(Formula<'g>) -> Formula<'g>) -> Formula<'g> {
        let Some(count) = self.unrolled else { return self.size.array(row) };
        let rows = self.each(count, &mut row);
        let elements = Vec::from_iter(rows.into_iter().flat_map(|row| self.each(count, |column| row.at(&[column]))));
        self.size.sheet.make(|graph| graph.make(Kind::List(vec![count as i64; 2]), ids(&elements)))
    }

    pub fn repeat(self, statement: impl FnMut(Formula<'g>) -> Formula<'g>) -> Formula<'g> {
        match self.unrolled {
            Some(count) => self.size.sheet.sequence(&self.each(count, statement)),
            None => self.size.repeat(statement),
        }
    }

    pub fn sum(self, term: impl FnMut(Formula<'g>) -> Formula<'g>) -> Formula<'g> {
        match self.unrolled {
            Some(count) => self.each(count, term).into_iter().fold(self.size.sheet.of(0.0), |total, term| total + term),
            None => self.size.reduce(Reduction::Sum, term),
        }
    }

    /// The greatest absolute value, or NaN if any is.
    pub fn largest(self, mut term: impl FnMut(Formula<'g>) -> Formula<'g>) -> Formula<'g> {
        let size = |at| term(at).abs();
        match self.unrolled.and_then(|count| self.each(count, size).into_iter().reduce(Formula::max)) {
            Some(largest) => largest,
            None => self.size.reduce(Reduction::Max, |at| term(at).abs()).max(0.0),
        }
    }

    /// Visits the nodes that formulas read of one vector, each with its counterpart in another.
    pub fn each_part(self, vector: Formula<'g>, other: Formula<'g>, mut visit: impl FnMut(Formula<'g>, Formula<'g>)) {
        visit(vector, other);
        for position in 0..self.unrolled.unwrap_or(0) {
            let at = [self.size.sheet.of(position)];
            visit(vector.at(&at), other.at(&at));
        }
    }

    pub fn squared_length(self, vector: Formula<'g>) -> Formula<'g> {
        self.sum(|i| vector.at(&[i]) * vector.at(&[i]))
    }

    pub fn unit(self, along: Formula<'g>) -> Formula<'g> {
        self.vector(|i| i.equals(along).pick(1.0, 0.0))
    }

    pub fn product(self, matrix: Formula<'g>, vector: Formula<'g>) -> Formula<'g> {
        self.vector(|i| self.sum(|j| matrix.at(&[i, j]) * vector.at(&[j])))
    }

    pub fn transpose(self, matrix: Formula<'g>) -> Formula<'g> {
        self.matrix(|i| self.vector(|j| matrix.at(&[j, i])))
    }

    /// Not finite if the matrix is singular.
    pub fn inverse(self, matrix: Formula<'g>) -> Formula<'g> {
        self.size.sheet.call(Routine::Solve, &[matrix, self.matrix(|i| self.unit(i))])
    }

    /// The slope of each element of `value` along each element of a buffer, in the row of the former.
    pub fn jacobian(self, value: Formula<'g>, buffer: Formula<'g>) -> Formula<'g> {
        self.transpose(self.matrix(|j| value.along(&[(buffer.id, self.unit(j))])))
    }
}
