//! Running summaries of each element of a variable.

use super::running::Running;
use crate::results::diagnostics::circle::arc_over_chord;

#[derive(Clone, Debug)]
pub(crate) struct Moments {
    /// One for each element.
    pub values: Vec<Running>,
    /// The sine and cosine of each element, if the variable is an angle.
    directions: Vec<[Running; 2]>,
}

impl Moments {
    pub fn new(size: usize, circular: bool) -> Self {
        let directions = vec![[Running::EMPTY; 2]; if circular { size } else { 0 }];
        Self { values: vec![Running::EMPTY; size], directions }
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn is_circular(&self) -> bool {
        !self.directions.is_empty()
    }

    pub fn clear(&mut self) {
        self.values.fill(Running::EMPTY);
        self.directions.fill([Running::EMPTY; 2]);
    }

    /// Adds draws laid out as `[draw][element]`.
    pub fn add_rows(&mut self, rows: &[f64]) {
        self.add_part(0..self.len(), rows);
    }

    /// The same for rows that hold only some elements.
    pub fn add_part(&mut self, elements: std::ops::Range<usize>, rows: &[f64]) {
        let column = |at: usize| rows[at..].iter().step_by(elements.len()).copied();
        for (at, running) in self.values[elements.clone()].iter_mut().enumerate() {
            running.merge(Running::of(column(at)));
        }
        if self.is_circular() {
            for (at, [sines, cosines]) in self.directions[elements.clone()].iter_mut().enumerate() {
                sines.merge(Running::of(column(at).map(f64::sin)));
                cosines.merge(Running::of(column(at).map(f64::cos)));
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        let own = self.values.iter_mut().chain(self.directions.as_flattened_mut());
        own.zip(other.values.iter().chain(other.directions.as_flattened())).for_each(|(own, other)| own.merge(*other));
    }

    /// A constant angle keeps its value, as in a summary's table.
    fn direction(&self, element: usize) -> Option<&[Running; 2]> {
        self.directions.get(element).filter(|_| self.values[element].min < self.values[element].max)
    }

    pub fn mean(&self, element: usize) -> f64 {
        match self.direction(element) {
            Some([sines, cosines]) => sines.mean().atan2(cosines.mean()),
            None => self.values[element].mean(),
        }
    }

    pub fn sd(&self, element: usize) -> f64 {
        let Some([sines, cosines]) = self.direction(element) else {
            return self.values[element].deviation(self.values[element].count - 1.0);
        };
        // The variances of the sine and cosine sum to 1 - R², and keep its digits where R is near 1.
        let spread = sines.deviation(sines.count).hypot(cosines.deviation(cosines.count));
        spread * arc_over_chord(spread * spread).sqrt()
    }
}
