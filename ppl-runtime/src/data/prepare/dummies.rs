//! Codes columns of labels as zeros and ones.

use std::sync::Arc;

use super::levels::{Categories, MAX_CELLS};
use crate::base::error::{Result, invalid};
use crate::data::column::{Cells, Column};
use crate::data::entry::Entry;
use crate::data::named::Data;
use crate::program::preparation::Factor;

impl Data {
    /// Adds a matrix with a column of zeros and ones for each level of these entries but the first,
    /// which is the reference. The columns are labelled as in `region_north`.
    ///
    /// Levels are sorted, unless the file gives their order or [`labels`](Self::labels) has listed
    /// them under the entry's name. A prediction has the fit's columns and references, whichever
    /// levels its own rows have, and refuses a level that the fit lacks.
    #[must_use]
    pub fn dummies(self, name: &str, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let columns: Vec<_> = columns.into_iter().map(|column| column.as_ref().to_owned()).collect();
        self.edit("dummies", |data| {
            let mut room = MAX_CELLS;
            let blocks = columns.iter().map(|column| data.dummies_of(column, &mut room));
            let blocks = blocks.collect::<Result<Vec<_>>>()?;
            let matrix = Entry::side_by_side(&columns, &Vec::from_iter(&blocks))?;
            data.insert(name, Ok(matrix));
            Ok(())
        })
    }

    fn dummies_of(&self, name: &str, room: &mut usize) -> Result<Entry> {
        let (given, listed) = (self.column(name)?, self.listed(name));
        if let Cells::Numbers(numbers) = &given.parts[0].cells
            && let Some(row) = numbers.iter().position(|number| number.fract().abs() > 0.0)
            && !given.categorical
            && listed.is_none()
        {
            return Err(invalid(format!(
                "{}`{name}[{row}]` is {}, which looks like a measurement; `.matrix(..)` puts numbers beside \
                 dummies, and `.categorical({name:?})` says that these are labels",
                given.place(row),
                numbers[row]
            )));
        }
        let Categories { entry, levels, codes, .. } = self.categories(name, listed)?;
        *room = room.checked_sub(codes.len().saturating_mul(levels.len().saturating_sub(1))).ok_or_else(|| {
            invalid(format!(
                "`{name}` has {} levels in {} rows, which takes the dummies over the limit of {MAX_CELLS} cells; \
                 declare it as an `Idx`",
                levels.len(),
                codes.len()
            ))
        })?;
        let source = &entry.parts[0];
        let dummy = |level: usize| {
            let cells = Cells::Numbers(codes.iter().map(|&code| f64::from(code == level)).collect());
            Arc::new(source.with_cells(cells))
        };
        let parts = (1..levels.len()).map(dummy).collect();
        let factor = Factor { name: name.to_owned(), levels };
        let mut matrix = entry.with_columns(factor.columns().collect(), parts);
        (matrix.one_based, matrix.categorical, matrix.is_dates, matrix.levels) = (false, false, false, None);
        matrix.factors = vec![(factor, listed.is_some())];
        Ok(matrix)
    }
}

/// Leaves dummies as they would be had rows been dropped before they were made.
pub(super) fn forget_unused_levels(matrix: &mut Entry) {
    let Some(mut names) = matrix.column_names.clone().filter(|_| !matrix.factors.is_empty()) else { return };
    let (mut parts, rows) = (matrix.parts.clone(), matrix.shape()[0]);
    let count = |part: &Column| match &part.cells {
        Cells::Numbers(numbers) => numbers.iter().filter(|&&number| number == 1.0).count(),
        Cells::Text(_) => 0,
    };
    for (factor, _) in matrix.factors.iter_mut().filter(|(_, is_listed)| !is_listed) {
        let before: Vec<_> = factor.columns().collect();
        let Some(first) = names.iter().position(|name| Some(name) == before.first()) else { continue };
        let counts: Vec<_> = parts[first..][..before.len()].iter().map(|part| count(part)).collect();
        let mut counts = std::iter::once(rows - counts.iter().sum::<usize>()).chain(counts);
        factor.levels.retain(|_| counts.next() != Some(0));
        let after: Vec<_> = factor.columns().collect();
        for (at, _) in before.iter().enumerate().rev().filter(|(_, name)| !after.contains(name)) {
            names.remove(first + at);
            parts.remove(first + at);
        }
    }
    *matrix = matrix.with_columns(names, parts);
}
