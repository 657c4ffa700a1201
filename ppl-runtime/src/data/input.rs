//! The Rust values that can be data, and the shapes that a model's `new` accepts.

use std::marker::PhantomData;

use nalgebra::{Dim, Matrix, RawStorage};

use super::column::{Cells, Collector, Column};
use crate::base::error::{Result, invalid};

/// A Rust value that can be data.
///
/// That is a number, a `bool`, text (a label for an `Idx`), an `Option` of one of those, an
/// nalgebra vector or matrix, or any nesting of them in arrays, `Vec`s, slices and references.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be data",
    note = "data is numbers, bools, text and `Option`s of them, in arrays, `Vec`s, slices or nalgebra types"
)]
pub trait DataValue {
    #[doc(hidden)]
    fn collect_into(&self, collector: &mut Collector);

    #[doc(hidden)]
    fn collect_column(self) -> Result<Column, String>
    where
        Self: Sized,
    {
        collected(&self)
    }

    /// Lets a `Vec<f64>` be taken over without a copy.
    #[doc(hidden)]
    fn collect_vec(items: Vec<Self>) -> Result<Column, String>
    where
        Self: Sized,
    {
        collected(&items)
    }
}

fn collected(value: &impl DataValue) -> Result<Column, String> {
    let mut collector = Collector::new();
    value.collect_into(&mut collector);
    collector.finish()
}

/// The shape of a single value.
#[derive(Debug)]
pub struct Leaf;

/// The shape of an array of `Inner`.
#[derive(Debug)]
pub struct Along<Axis, Inner>(PhantomData<(Axis, Inner)>);

/// An axis that is exactly a const dimension, which a plain array infers.
#[derive(Debug)]
pub struct Named<const N: usize>;

/// Any other axis.
#[derive(Debug)]
pub struct Unnamed;

/// A value that may have this shape. What its type leaves open is checked when it is bound.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not have the shape that the model declares for this argument",
    note = "an array must have the declared nesting and length; for a `DYN` dimension, pass a `Vec` or a slice"
)]
pub trait Input<Shape>: DataValue {
    fn into_column(self) -> Result<Column>
    where
        Self: Sized,
    {
        self.collect_column().map_err(invalid)
    }
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl DataValue for $number {
            fn collect_into(&self, collector: &mut Collector) {
                collector.number(*self as f64);
            }
        }

        impl Input<Leaf> for $number {}
    )*};
}

// An integer that this rounds is at least 2^53, which binding refuses for an integer argument.
numbers!(f32 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

impl DataValue for f64 {
    fn collect_into(&self, collector: &mut Collector) {
        collector.number(*self);
    }

    fn collect_vec(items: Vec<Self>) -> Result<Column, String> {
        Ok(Column::new(vec![items.len()], Cells::Numbers(items), None))
    }
}

impl DataValue for bool {
    fn collect_into(&self, collector: &mut Collector) {
        collector.number(f64::from(*self));
    }
}

impl DataValue for str {
    fn collect_into(&self, collector: &mut Collector) {
        collector.text(self);
    }
}

impl DataValue for String {
    fn collect_into(&self, collector: &mut Collector) {
        collector.text(self);
    }
}

impl<T: Input<Leaf>> DataValue for Option<T> {
    fn collect_into(&self, collector: &mut Collector) {
        match self {
            Some(value) => value.collect_into(collector),
            None => collector.number(f64::NAN),
        }
    }
}

impl<T: DataValue> DataValue for [T] {
    fn collect_into(&self, collector: &mut Collector) {
        collector.begin();
        self.iter().for_each(|item| item.collect_into(collector));
        collector.end();
    }
}

impl<T: DataValue, const N: usize> DataValue for [T; N] {
    fn collect_into(&self, collector: &mut Collector) {
        self.as_slice().collect_into(collector);
    }
}

impl<T: DataValue> DataValue for Vec<T> {
    fn collect_into(&self, collector: &mut Collector) {
        self.as_slice().collect_into(collector);
    }

    fn collect_column(self) -> Result<Column, String> {
        T::collect_vec(self)
    }
}

impl<T: DataValue + ?Sized> DataValue for &T {
    fn collect_into(&self, collector: &mut Collector) {
        T::collect_into(self, collector);
    }
}

impl<T: DataValue + ?Sized> DataValue for Box<T> {
    fn collect_into(&self, collector: &mut Collector) {
        T::collect_into(self, collector);
    }
}

/// A type with one column is a vector. Any other is a list of rows, however many columns it has.
impl<T: Input<Leaf>, R: Dim, C: Dim, S: RawStorage<T, R, C>> DataValue for Matrix<T, R, C, S> {
    fn collect_into(&self, collector: &mut Collector) {
        collector.begin();
        for row in 0..self.nrows() {
            if C::try_to_usize() == Some(1) {
                self[(row, 0)].collect_into(collector);
            } else {
                collector.begin();
                (0..self.ncols()).for_each(|column| self[(row, column)].collect_into(collector));
                collector.end();
            }
        }
        collector.end();
    }
}

impl Input<Leaf> for f64 {}
impl Input<Leaf> for bool {}
impl Input<Leaf> for str {}
impl Input<Leaf> for String {}
impl<T: Input<Leaf>> Input<Leaf> for Option<T> {}
impl<Inner, T: Input<Inner>, const N: usize> Input<Along<Named<N>, Inner>> for [T; N] {}
impl<Inner, T: Input<Inner>, const N: usize> Input<Along<Unnamed, Inner>> for [T; N] {}
impl<Axis, Inner, T: Input<Inner>> Input<Along<Axis, Inner>> for [T] {}
impl<Axis, Inner, T: Input<Inner>> Input<Along<Axis, Inner>> for Vec<T> {}
impl<Shape, T: Input<Shape> + ?Sized> Input<Shape> for &T {}
impl<Shape, T: Input<Shape> + ?Sized> Input<Shape> for Box<T> {}
impl<Axis, Inner, T: Input<Leaf>, R: Dim, C: Dim, S: RawStorage<T, R, C>> Input<Along<Axis, Inner>>
    for Matrix<T, R, C, S>
{
}
