//! A number with its derivatives in two shape parameters, for differentiating series term by term.

use std::ops::{Add, Div, Mul, Sub};

use crate::lanes::Real;

#[derive(Clone, Copy, Debug)]
pub(super) struct Jet<R> {
    pub value: R,
    pub by_a: R,
    pub by_b: R,
}

impl<R: Real> Jet<R> {
    #[inline(always)]
    pub fn new(value: R, by_a: R, by_b: R) -> Self {
        Self { value, by_a, by_b }
    }

    #[inline(always)]
    pub fn constant(value: R) -> Self {
        Self::new(value, value.splat(0.0), value.splat(0.0))
    }

    /// The first shape, whose derivative is 1 in itself.
    #[inline(always)]
    pub fn first(a: R) -> Self {
        Self::new(a, a.splat(1.0), a.splat(0.0))
    }

    #[inline(always)]
    pub fn select(mask: R::Mask, a: Self, b: Self) -> Self {
        Self::new(R::select(mask, a.value, b.value), R::select(mask, a.by_a, b.by_a), R::select(mask, a.by_b, b.by_b))
    }

    #[inline(always)]
    pub fn ln(self) -> Self {
        let Self { value, by_a, by_b } = self;
        Self::new(value.ln(), by_a / value, by_b / value)
    }

    #[inline(always)]
    pub fn ln_1p(self) -> Self {
        let Self { value, by_a, by_b } = self;
        let whole = value.splat(1.0) + value;
        Self::new(value.ln_1p(), by_a / whole, by_b / whole)
    }

    /// Where adding `self` to `sum` changes one of its parts. Never for NaN, so that loops end.
    #[inline(always)]
    pub fn matters_to(self, sum: Self) -> R::Mask {
        let least = sum * sum.value.splat(2e-17);
        least.value.abs().less(self.value.abs())
            | least.by_a.abs().less(self.by_a.abs())
            | least.by_b.abs().less(self.by_b.abs())
    }
}

impl<R: Real> Add for Jet<R> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.value + other.value, self.by_a + other.by_a, self.by_b + other.by_b)
    }
}

impl<R: Real> Sub for Jet<R> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.value - other.value, self.by_a - other.by_a, self.by_b - other.by_b)
    }
}

impl<R: Real> Mul for Jet<R> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::new(
            self.value * other.value,
            self.by_a * other.value + self.value * other.by_a,
            self.by_b * other.value + self.value * other.by_b,
        )
    }
}

impl<R: Real> Div for Jet<R> {
    type Output = Self;
    #[inline(always)]
    fn div(self, other: Self) -> Self {
        let inverse = other.value.splat(1.0) / other.value;
        let value = self.value / other.value;
        Self::new(value, (self.by_a - value * other.by_a) * inverse, (self.by_b - value * other.by_b) * inverse)
    }
}

impl<R: Real> Add<R> for Jet<R> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: R) -> Self {
        Self::new(self.value + other, self.by_a, self.by_b)
    }
}

impl<R: Real> Mul<R> for Jet<R> {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: R) -> Self {
        Self::new(self.value * other, self.by_a * other, self.by_b * other)
    }
}
