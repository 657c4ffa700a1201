//! Numbers and nested arrays of numbers, as start values.

use crate::data::flat::Flat;

/// A number, or nested arrays, slices or `Vec`s of numbers.
pub trait StartValue {
    #[doc(hidden)]
    fn append(&self, depth: usize, out: &mut Shaped);
}

/// Row-major values with their shape.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Shaped {
    pub(super) shape: Vec<usize>,
    pub(super) values: Vec<f64>,
    pub(super) ragged: bool,
}

impl Shaped {
    pub(super) fn of(value: &impl StartValue) -> Self {
        let mut shaped = Self::default();
        value.append(0, &mut shaped);
        shaped
    }

    /// Nothing shows the extents inside an empty axis, so they are not compared.
    pub(super) fn has_shape(&self, shape: &[usize]) -> bool {
        let is_empty_prefix = self.shape.last() == Some(&0) && shape.starts_with(&self.shape);
        !self.ragged && (self.shape == shape || is_empty_prefix)
    }

    pub(super) fn describe(&self) -> String {
        if self.ragged { "rows of different lengths".to_owned() } else { describe_shape(&self.shape) }
    }
}

pub(super) fn describe_shape(shape: &[usize]) -> String {
    match shape {
        [] => "a single number".to_owned(),
        _ => format!("an array of shape {shape:?}"),
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl StartValue for $number {
            fn append(&self, _: usize, out: &mut Shaped) {
                out.values.push(*self as f64);
            }
        }
    )*};
}
numbers!(f64, i32, i64, u32, u64, usize);

impl<T: StartValue> StartValue for [T] {
    fn append(&self, depth: usize, out: &mut Shaped) {
        match out.shape.get(depth) {
            Some(&extent) => out.ragged |= extent != self.len(),
            None => out.shape.push(self.len()),
        }
        self.iter().for_each(|item| item.append(depth + 1, out));
    }
}

impl<T: StartValue, const N: usize> StartValue for [T; N] {
    fn append(&self, depth: usize, out: &mut Shaped) {
        self.as_slice().append(depth, out);
    }
}

impl<T: StartValue> StartValue for Vec<T> {
    fn append(&self, depth: usize, out: &mut Shaped) {
        self.as_slice().append(depth, out);
    }
}

impl StartValue for Flat {
    fn append(&self, _: usize, out: &mut Shaped) {
        out.shape.extend(&self.shape);
        out.values.extend(&self.values);
    }
}

impl<T: StartValue + ?Sized> StartValue for &T {
    fn append(&self, depth: usize, out: &mut Shaped) {
        (**self).append(depth, out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_values_keep_their_shape() {
        let matrix = Shaped::of(&[[1, 2, 3], [4, 5, 6]]);
        assert_eq!(matrix.values, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        assert!(matrix.has_shape(&[2, 3]) && !matrix.has_shape(&[3, 2]) && !matrix.has_shape(&[6]));
        assert!(Shaped::of(&2.0).has_shape(&[]) && !Shaped::of(&2.0).has_shape(&[1]));
        assert!(Shaped::of(&Vec::<Vec<f64>>::new()).has_shape(&[0, 4]));
    }

    #[test]
    fn ragged_rows_match_no_shape() {
        let ragged = Shaped::of(&vec![vec![1.0, 2.0], vec![3.0], vec![4.0, 5.0, 6.0]]);
        assert!(!ragged.has_shape(&[3, 2]));
    }
}
