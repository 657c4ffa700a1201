//! Dual numbers, for forward-mode derivatives that owe nothing to the compiler's reverse mode.

use super::Real;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A value with its derivatives in [`Dual::TANGENTS`] directions.
///
/// In the chain rule, zero times anything is zero, so an infinity on the way to a finite result
/// leaks no NaN. The arithmetic is kept out of line: every model is compiled for duals, and few
/// runs use them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dual {
    pub value: f64,
    pub tangents: [f64; Dual::TANGENTS],
}

impl Dual {
    pub const TANGENTS: usize = 4;

    #[inline(always)]
    pub const fn constant(value: f64) -> Self {
        Self { value, tangents: [0.0; Self::TANGENTS] }
    }
}

/// Applies an operator to each tangent. A loop would be several times slower unoptimised.
macro_rules! each_tangent {
    ($a:ident $operator:tt $b:ident) => {
        [
            $a.tangents[0] $operator $b.tangents[0],
            $a.tangents[1] $operator $b.tangents[1],
            $a.tangents[2] $operator $b.tangents[2],
            $a.tangents[3] $operator $b.tangents[3],
        ]
    };
}

#[inline(always)]
fn scale(tangent: f64, slope: f64) -> f64 {
    if tangent == 0.0 || slope == 0.0 { 0.0 } else { tangent * slope }
}

#[inline(always)]
fn divide(tangent: f64, divisor: f64) -> f64 {
    if tangent == 0.0 || divisor.is_infinite() { 0.0 } else { tangent / divisor }
}

impl Dual {
    /// A function of `self` that has this value and slope.
    #[inline(always)]
    fn through(&self, value: f64, slope: f64) -> Self {
        let [a, b, c, d] = self.tangents;
        let tangents = [scale(a, slope), scale(b, slope), scale(c, slope), scale(d, slope)];
        Self { value, tangents }
    }

    /// The same for a slope of `1 / divisor`, which may overflow where the quotients do not.
    #[inline(always)]
    fn over(&self, value: f64, divisor: f64) -> Self {
        let [a, b, c, d] = self.tangents;
        let tangents = [divide(a, divisor), divide(b, divisor), divide(c, divisor), divide(d, divisor)];
        Self { value, tangents }
    }
}

impl Add for Dual {
    type Output = Self;
    #[inline(never)]
    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, tangents: each_tangent!(self + other) }
    }
}

impl Sub for Dual {
    type Output = Self;
    #[inline(never)]
    fn sub(self, other: Self) -> Self {
        Self { value: self.value - other.value, tangents: each_tangent!(self - other) }
    }
}

impl Mul for Dual {
    type Output = Self;
    #[inline(never)]
    fn mul(self, other: Self) -> Self {
        let value = self.value * other.value;
        let (left, right) = (self.through(value, other.value), other.through(value, self.value));
        Self { value, tangents: each_tangent!(left + right) }
    }
}

impl Div for Dual {
    type Output = Self;
    #[inline(never)]
    fn div(self, other: Self) -> Self {
        let value = self.value / other.value;
        let left = self.over(value, other.value);
        let right = other.over(value, other.value).through(value, value);
        Self { value, tangents: each_tangent!(left - right) }
    }
}

impl Neg for Dual {
    type Output = Self;
    #[inline(never)]
    fn neg(self) -> Self {
        self.through(-self.value, -1.0)
    }
}

impl Real for Dual {
    const WIDTH: usize = 1;
    const IS_DUAL: bool = true;
    type Mask = bool;

    fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }
    fn splat(self, value: f64) -> Self {
        Self::constant(value)
    }
    fn splat_mask(self, value: bool) -> bool {
        value
    }
    fn count_from(self, start: i64) -> Self {
        Self::constant(start as f64)
    }
    fn first_lanes(self, _count: i64) -> bool {
        true
    }
    fn build(self, mut lane: impl FnMut(usize) -> f64) -> Self {
        Self::constant(lane(0))
    }
    fn lane(self, _lane: usize) -> f64 {
        self.value
    }
    fn mul_add(self, b: Self, c: Self) -> Self {
        self * b + c
    }
    fn scalar_mul_add(a: f64, b: f64, c: f64) -> f64 {
        a * b + c
    }
    fn abs(self) -> Self {
        // The slope at 0 is that of the right side, as in generated gradients: `softplus` needs it.
        let slope = if self.value < 0.0 { -1.0 } else { 1.0 };
        self.through(self.value.abs(), slope)
    }
    fn sqrt(self) -> Self {
        let root = self.value.sqrt();
        // The slope at 0 is 0, as in generated gradients.
        self.through(root, if root == 0.0 { 0.0 } else { 0.5 / root })
    }
    fn floor(self) -> Self {
        Self::constant(self.value.floor())
    }
    fn exp(self) -> Self {
        let power = self.value.exp();
        self.through(power, power)
    }
    fn ln(self) -> Self {
        self.over(self.value.ln(), self.value)
    }
    fn ln_1p(self) -> Self {
        self.through(self.value.ln_1p(), 1.0 / (1.0 + self.value))
    }
    fn less(self, other: Self) -> bool {
        self.value < other.value
    }
    fn less_equal(self, other: Self) -> bool {
        self.value <= other.value
    }
    fn equal(self, other: Self) -> bool {
        self.value == other.value
    }
    fn select(mask: bool, if_true: Self, if_false: Self) -> Self {
        if mask { if_true } else { if_false }
    }
    fn sum_lanes(self) -> f64 {
        self.value
    }
    fn load(self, array: &[f64], at: i64) -> Self {
        Self::constant(self.value.load(array, at))
    }
    fn gather(self, array: &[f64]) -> Self {
        Self::constant(self.value.gather(array))
    }
    fn store(self, array: &mut [f64], at: i64, mask: bool) {
        self.value.store(array, at, mask);
    }
    fn add_into(self, array: &mut [f64], at: i64, mask: bool) {
        self.value.add_into(array, at, mask);
    }
    fn transpose(_block: &mut [Self]) {}
    fn bits_and(self, other: Self) -> Self {
        Self::constant(self.value.bits_and(other.value))
    }
    fn bits_or(self, other: Self) -> Self {
        Self::constant(self.value.bits_or(other.value))
    }
    fn bits_xor(self, other: Self) -> Self {
        Self::constant(self.value.bits_xor(other.value))
    }
    fn bits_add(self, other: Self) -> Self {
        Self::constant(self.value.bits_add(other.value))
    }
    fn bits_mul_low(self, other: Self) -> Self {
        Self::constant(self.value.bits_mul_low(other.value))
    }
    fn bits_swap_halves(self) -> Self {
        Self::constant(self.value.bits_swap_halves())
    }
    fn bits_shl(self, count: u32) -> Self {
        Self::constant(self.value.bits_shl(count))
    }
    fn bits_shr(self, count: u32) -> Self {
        Self::constant(self.value.bits_shr(count))
    }
    fn bits_lookup<const N: usize>(self, table: &[f64; N]) -> Self {
        Self::constant(self.value.bits_lookup(table))
    }
    fn duals(values: &[Self]) -> &[Dual] {
        values
    }
    fn duals_mut(values: &mut [Self]) -> &mut [Dual] {
        values
    }
    fn detach(self) -> Self {
        Self::constant(self.value)
    }
    fn chain(self, argument: Self, slope: Self) -> Self {
        let change = argument.through(0.0, slope.value);
        Self { value: self.value, tangents: each_tangent!(self + change) }
    }
}
