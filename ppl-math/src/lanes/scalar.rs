//! One lane: plain `f64` and `bool`.

use super::{Mask, Real};

impl Mask for bool {
    #[inline(always)]
    fn any(self) -> bool {
        self
    }
    #[inline(always)]
    fn all(self) -> bool {
        self
    }
}

/// Without the instruction, `f64::mul_add` is a slow library call.
const HAS_FMA: bool = cfg!(any(target_feature = "fma", target_arch = "aarch64"));

impl Real for f64 {
    const WIDTH: usize = 1;
    type Mask = bool;

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        value
    }
    #[inline(always)]
    fn splat_mask(self, value: bool) -> bool {
        value
    }
    #[inline(always)]
    fn count_from(self, start: i64) -> Self {
        start as f64
    }
    #[inline(always)]
    fn first_lanes(self, _count: i64) -> bool {
        true
    }
    #[inline(always)]
    fn build(self, mut lane: impl FnMut(usize) -> f64) -> Self {
        lane(0)
    }
    #[inline(always)]
    fn lane(self, _lane: usize) -> f64 {
        self
    }
    #[inline(always)]
    fn mul_add(self, b: Self, c: Self) -> Self {
        Self::scalar_mul_add(self, b, c)
    }
    #[inline(always)]
    fn scalar_mul_add(a: f64, b: f64, c: f64) -> f64 {
        if HAS_FMA { f64::mul_add(a, b, c) } else { a * b + c }
    }
    #[inline(always)]
    fn abs(self) -> Self {
        f64::abs(self)
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        f64::sqrt(self)
    }
    #[inline(always)]
    fn floor(self) -> Self {
        f64::floor(self)
    }
    #[inline(always)]
    fn exp(self) -> Self {
        f64::exp(self)
    }
    #[inline(always)]
    fn ln(self) -> Self {
        f64::ln(self)
    }
    #[inline(always)]
    fn ln_1p(self) -> Self {
        f64::ln_1p(self)
    }
    #[inline(always)]
    fn less(self, other: Self) -> bool {
        self < other
    }
    #[inline(always)]
    fn less_equal(self, other: Self) -> bool {
        self <= other
    }
    #[inline(always)]
    fn equal(self, other: Self) -> bool {
        self == other
    }
    #[inline(always)]
    fn select(mask: bool, if_true: Self, if_false: Self) -> Self {
        if mask { if_true } else { if_false }
    }
    #[inline(always)]
    fn sum_lanes(self) -> f64 {
        self
    }
    #[inline(always)]
    fn load(self, array: &[f64], at: i64) -> Self {
        if (at as u64) < array.len() as u64 { array[at as usize] } else { f64::NAN }
    }
    #[inline(always)]
    fn gather(self, array: &[f64]) -> Self {
        if self >= 0.0 { self.load(array, self as i64) } else { f64::NAN }
    }
    #[inline(always)]
    fn store(self, array: &mut [f64], at: i64, mask: bool) {
        if mask {
            array[at as usize] = self;
        }
    }
    #[inline(always)]
    fn add_into(self, array: &mut [f64], at: i64, mask: bool) {
        if mask {
            array[at as usize] += self;
        }
    }
    #[inline(always)]
    fn plain(values: &[Self]) -> &[f64] {
        values
    }
    #[inline(always)]
    fn plain_mut(values: &mut [Self]) -> &mut [f64] {
        values
    }
    #[inline(always)]
    fn transpose(_block: &mut [Self]) {}
    #[inline(always)]
    fn bits_and(self, other: Self) -> Self {
        f64::from_bits(self.to_bits() & other.to_bits())
    }
    #[inline(always)]
    fn bits_or(self, other: Self) -> Self {
        f64::from_bits(self.to_bits() | other.to_bits())
    }
    #[inline(always)]
    fn bits_xor(self, other: Self) -> Self {
        f64::from_bits(self.to_bits() ^ other.to_bits())
    }
    #[inline(always)]
    fn bits_add(self, other: Self) -> Self {
        f64::from_bits(self.to_bits().wrapping_add(other.to_bits()))
    }
    #[inline(always)]
    fn bits_mul_low(self, other: Self) -> Self {
        f64::from_bits((self.to_bits() & 0xffff_ffff) * (other.to_bits() & 0xffff_ffff))
    }
    #[inline(always)]
    fn bits_swap_halves(self) -> Self {
        f64::from_bits(self.to_bits().rotate_left(32))
    }
    #[inline(always)]
    fn bits_shl(self, count: u32) -> Self {
        f64::from_bits(self.to_bits() << count)
    }
    #[inline(always)]
    fn bits_shr(self, count: u32) -> Self {
        f64::from_bits(self.to_bits() >> count)
    }
    #[inline(always)]
    fn bits_lookup<const N: usize>(self, table: &[f64; N]) -> Self {
        table[self.to_bits() as usize % N]
    }
}
