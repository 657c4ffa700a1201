//! A matrix within a slice.

/// Its elements, by the steps between its rows and between its columns.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub values: &'a [f64],
    pub down: usize,
    pub across: usize,
}

impl<'a> View<'a> {
    #[inline]
    pub fn new(values: &'a [f64], down: usize) -> Self {
        Self { values, down, across: 1 }
    }

    #[inline]
    pub fn transposed(self) -> Self {
        Self { down: self.across, across: self.down, ..self }
    }

    #[inline]
    pub fn from(self, row: usize, column: usize) -> Self {
        Self { values: &self.values[row * self.down + column * self.across..], ..self }
    }

    #[inline]
    pub fn at(self, row: usize, column: usize) -> f64 {
        self.values[row * self.down + column * self.across]
    }

    /// Whether a matrix of this size, which is not empty, lies in the slice. It cannot overflow.
    #[inline]
    pub fn holds(self, rows: usize, columns: usize) -> bool {
        let last = (rows - 1).saturating_mul(self.down).saturating_add((columns - 1).saturating_mul(self.across));
        last < self.values.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_last_element_that_wraps_round_is_not_in_the_slice() {
        let view = View::new(&[0.0; 4], 2);
        assert!(view.holds(2, 2) && !view.holds(3, 2) && !view.holds(usize::MAX / 2 + 2, 2));
    }
}
