//! The forms in which a plot takes draws and numbers.

use std::ops::{Range, RangeInclusive};

use crate::base::error::Result;
use crate::results::trace::array::Array;
use crate::results::trace::layout::Layout;
use crate::results::trace::values::DataType;

/// Arrays, with the message of each error that stood in place of one.
pub(super) type Given = Vec<Result<Array, String>>;

/// Draws to plot: an [`Array`], the `Result` of arithmetic on arrays, or a slice, array or `Vec` of either.
/// Each may be borrowed.
pub trait Arrays {
    #[doc(hidden)]
    fn arrays(&self) -> Given;
}

impl Arrays for Array {
    fn arrays(&self) -> Given {
        vec![Ok(self.clone())]
    }
}

impl<T: Arrays> Arrays for Result<T> {
    fn arrays(&self) -> Given {
        self.as_ref().map_or_else(|error| vec![Err(error.to_string())], T::arrays)
    }
}

impl<T: Arrays + ?Sized> Arrays for &T {
    fn arrays(&self) -> Given {
        T::arrays(self)
    }
}

impl<T: Arrays> Arrays for [T] {
    fn arrays(&self) -> Given {
        self.iter().flat_map(T::arrays).collect()
    }
}

impl<T: Arrays, const N: usize> Arrays for [T; N] {
    fn arrays(&self) -> Given {
        self[..].arrays()
    }
}

impl<T: Arrays> Arrays for Vec<T> {
    fn arrays(&self) -> Given {
        self[..].arrays()
    }
}

/// Coordinates: a slice, array or `Vec` of reals, integers, flags or `Option`s of them, a range of integers, or an
/// [`Array`] without draws. Each may be borrowed.
pub trait Numbers {
    #[doc(hidden)]
    fn numbers(&self) -> Array;
}

/// It cannot be named outside the crate.
pub trait Number: Copy {
    const IS_WHOLE: bool;

    fn real(self) -> f64;
}

macro_rules! numbers {
    ($is_whole:literal: $($type:ty)*) => {$(
        impl Number for $type {
            const IS_WHOLE: bool = $is_whole;

            fn real(self) -> f64 {
                self as f64
            }
        }
    )*};
}
numbers!(false: f32 f64);
numbers!(true: i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

impl Number for bool {
    const IS_WHOLE: bool = true;

    fn real(self) -> f64 {
        f64::from(self)
    }
}

impl<T: Number> Number for Option<T> {
    const IS_WHOLE: bool = T::IS_WHOLE;

    fn real(self) -> f64 {
        self.map_or(f64::NAN, T::real)
    }
}

fn unnamed<T: Number>(numbers: impl Iterator<Item = T>) -> Array {
    let reals = Vec::from_iter(numbers.map(T::real));
    let data_type = if T::IS_WHOLE { DataType::Integer } else { DataType::Real };
    Layout::scalar("", data_type).axis("", reals.len(), None).filled(reals)
}

impl Numbers for Array {
    fn numbers(&self) -> Array {
        self.clone()
    }
}

impl<T: Numbers + ?Sized> Numbers for &T {
    fn numbers(&self) -> Array {
        T::numbers(self)
    }
}

impl<T: Number> Numbers for [T] {
    fn numbers(&self) -> Array {
        unnamed(self.iter().copied())
    }
}

impl<T: Number, const N: usize> Numbers for [T; N] {
    fn numbers(&self) -> Array {
        self[..].numbers()
    }
}

impl<T: Number> Numbers for Vec<T> {
    fn numbers(&self) -> Array {
        self[..].numbers()
    }
}

impl<T: Number> Numbers for Range<T>
where
    Self: Iterator<Item = T>,
{
    fn numbers(&self) -> Array {
        unnamed(self.clone())
    }
}

impl<T: Number> Numbers for RangeInclusive<T>
where
    Self: Iterator<Item = T>,
{
    fn numbers(&self) -> Array {
        unnamed(self.clone())
    }
}
