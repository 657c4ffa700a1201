//! The number types that generated code is generic over: `f64`, SIMD vectors and duals.

mod dual;
mod log_sum;
mod scalar;
#[cfg(feature = "simd")]
pub mod simd;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod transpose;
mod whole;

pub use dual::Dual;
pub use log_sum::LogSum;
pub use transpose::{read_rows, write_rows};
pub use whole::{load_whole, spans, store_whole};

use std::fmt::Debug;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

mod sealed {
    /// Unsafe code trusts the widths and masks of lane types, so only this crate may define one.
    pub trait Sealed {}

    impl Sealed for bool {}
    impl Sealed for f64 {}
    impl Sealed for super::Dual {}
}

/// One truth value per lane.
pub trait Mask: sealed::Sealed + Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self> {
    fn any(self) -> bool;
    fn all(self) -> bool;
}

/// `WIDTH` reals operated on together. No lane's result depends on another lane's value.
///
/// Holding a value proves that the processor has the type's instructions, so constructors take
/// `self` as a witness and ignore its lanes. Any index, count or slice is safe to pass: one that
/// breaks a method's conditions gives a panic or a meaningless number.
pub trait Real:
    sealed::Sealed
    + Copy
    + Debug
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    const WIDTH: usize;
    /// Whether a value carries derivatives, which `lane` and `build` would lose.
    const IS_DUAL: bool = false;
    /// Whether it pays to compile a loop a second time, for passes that need no mask or bounds test.
    const WANTS_WHOLE_PASSES: bool = false;
    type Mask: Mask;

    /// Runs `work`, which must be `#[inline(always)]`, with this type's instructions enabled.
    ///
    /// This is an ordinary call that the optimiser may inline, so wrapping a long function's body
    /// in it also keeps that body out of its callers in unoptimised builds.
    fn enable<T>(self, work: impl FnOnce() -> T) -> T;

    fn splat(self, value: f64) -> Self;
    fn splat_mask(self, value: bool) -> Self::Mask;
    /// `start`, `start + 1`, and so on.
    fn count_from(self, start: i64) -> Self;
    /// True in the first `count` lanes; `count` is positive and may exceed `WIDTH`.
    fn first_lanes(self, count: i64) -> Self::Mask;
    fn build(self, lane: impl FnMut(usize) -> f64) -> Self;
    fn lane(self, lane: usize) -> f64;

    /// `self * b + c`, fused only where the processor can do so.
    fn mul_add(self, b: Self, c: Self) -> Self;
    /// `a * b + c` on plain numbers, fused when `mul_add` is.
    fn scalar_mul_add(a: f64, b: f64, c: f64) -> f64;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn exp(self) -> Self;
    fn ln(self) -> Self;
    fn ln_1p(self) -> Self;

    fn less(self, other: Self) -> Self::Mask;
    fn less_equal(self, other: Self) -> Self::Mask;
    fn equal(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;
    /// The sum of the lanes, in a fixed order.
    fn sum_lanes(self) -> f64;

    /// `array[at..]`. A lane outside the array (`at` may be negative) holds any value.
    fn load(self, array: &[f64], at: i64) -> Self;
    /// `array[index]` per lane, where `self` holds the indices. NaN outside the array.
    fn gather(self, array: &[f64]) -> Self;
    /// Writes the lanes in `mask` to `array[at..]`. Only those lanes need lie in the array.
    fn store(self, array: &mut [f64], at: i64, mask: Self::Mask);
    /// Adds the lanes in `mask` to `array[at..]`. Only those lanes need lie in the array.
    fn add_into(self, array: &mut [f64], at: i64, mask: Self::Mask);

    /// Transposes `WIDTH` vectors in place; `block` holds just that many.
    fn transpose(block: &mut [Self]);

    // These read each lane as a `u64`. A dual loses its derivatives.
    fn bits_and(self, other: Self) -> Self;
    fn bits_or(self, other: Self) -> Self;
    fn bits_xor(self, other: Self) -> Self;
    /// The wrapping sum.
    fn bits_add(self, other: Self) -> Self;
    /// The whole product of the low halves.
    fn bits_mul_low(self, other: Self) -> Self;
    fn bits_swap_halves(self) -> Self;
    /// `count` is below 64.
    fn bits_shl(self, count: u32) -> Self;
    /// `count` is below 64.
    fn bits_shr(self, count: u32) -> Self;
    /// `table[bits % N]`, where `N` is a power of two.
    fn bits_lookup<const N: usize>(self, table: &[f64; N]) -> Self;
    #[inline(always)]
    fn splat_bits(self, bits: u64) -> Self {
        self.splat(f64::from_bits(bits))
    }

    /// The same numbers if this type is `f64`, and none otherwise.
    #[inline(always)]
    fn plain(_values: &[Self]) -> &[f64] {
        &[]
    }
    #[inline(always)]
    fn plain_mut(_values: &mut [Self]) -> &mut [f64] {
        &mut []
    }

    /// The same numbers if this type is `Dual`, and none otherwise.
    #[inline(always)]
    fn duals(_values: &[Self]) -> &[Dual] {
        &[]
    }
    #[inline(always)]
    fn duals_mut(_values: &mut [Self]) -> &mut [Dual] {
        &mut []
    }

    /// The value alone: a dual loses its derivatives.
    #[inline(always)]
    fn detach(self) -> Self {
        self
    }
    /// The chain rule for duals: adds `slope` times the derivatives of `argument` to those of
    /// `self`, skipping derivatives that are exactly zero. Other types return `self`.
    #[inline(always)]
    fn chain(self, _argument: Self, _slope: Self) -> Self {
        self
    }
}
