//! The fields of a model's point struct, to and from row-major values.

/// A number, or nested `Vec`s of them.
pub trait Field: Sized {
    const RANK: usize;

    fn from_values(shape: &[usize], values: &[f64]) -> Self;

    /// Appends the values, and sets each extent on first sight. Returns whether the rest agree.
    fn flatten(&self, shape: &mut [Option<usize>], values: &mut Vec<f64>) -> bool;

    /// The shape and row-major values. Axes below an empty one are 0, and a ragged `Vec` has the
    /// shape `[usize::MAX; RANK]`, which matches nothing.
    fn to_values(&self) -> (Vec<usize>, Vec<f64>) {
        let mut shape = vec![None; Self::RANK];
        let mut values = Vec::new();
        if !self.flatten(&mut shape, &mut values) {
            shape.fill(Some(usize::MAX));
        }
        let shape = shape.into_iter().map(Option::unwrap_or_default).collect();
        (shape, values)
    }
}

impl Field for f64 {
    const RANK: usize = 0;

    fn from_values(_: &[usize], values: &[f64]) -> Self {
        values[0]
    }

    fn flatten(&self, _: &mut [Option<usize>], values: &mut Vec<f64>) -> bool {
        values.push(*self);
        true
    }
}

impl Field for i64 {
    const RANK: usize = 0;

    fn from_values(_: &[usize], values: &[f64]) -> Self {
        values[0] as i64
    }

    fn flatten(&self, _: &mut [Option<usize>], values: &mut Vec<f64>) -> bool {
        values.push(*self as f64);
        true
    }
}

impl<T: Field> Field for Vec<T> {
    const RANK: usize = T::RANK + 1;

    fn from_values(shape: &[usize], values: &[f64]) -> Self {
        let stride: usize = shape[1..].iter().product();
        let item = |at: usize| T::from_values(&shape[1..], &values[at * stride..][..stride]);
        (0..shape[0]).map(item).collect()
    }

    fn flatten(&self, shape: &mut [Option<usize>], values: &mut Vec<f64>) -> bool {
        *shape[0].get_or_insert(self.len()) == self.len()
            && (self.iter()).all(|item| item.flatten(&mut shape[1..], values))
    }
}

#[cfg(test)]
mod tests {
    use super::Field;

    #[test]
    fn nested_vecs_round_trip_and_ragged_ones_match_nothing() {
        let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
        let rows = Vec::<Vec<i64>>::from_values(&[2, 3], &values);
        assert_eq!(rows, [[1, 2, 3], [4, 5, 6]]);
        assert_eq!(rows.to_values(), (vec![2, 3], values.to_vec()));
        let ragged = vec![vec![1.0, 2.0], vec![3.0], vec![4.0, 5.0, 6.0]];
        assert_eq!(ragged.to_values().0, [usize::MAX; 2]);
    }
}
