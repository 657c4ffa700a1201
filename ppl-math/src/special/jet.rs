//! A number with its derivatives in two shape parameters, for differentiating series term by term.

use std::ops::{Add, Div, Mul, Sub};

#[derive(Clone, Copy, Debug)]
pub(super) struct Jet {
    pub value: f64,
    pub by_a: f64,
    pub by_b: f64,
}

impl Jet {
    pub fn new(value: f64, by_a: f64, by_b: f64) -> Self {
        Self { value, by_a, by_b }
    }

    pub fn constant(value: f64) -> Self {
        Self::new(value, 0.0, 0.0)
    }

    pub fn ln(self) -> Self {
        let Self { value, by_a, by_b } = self;
        Self::new(value.ln(), by_a / value, by_b / value)
    }

    pub fn ln_1p(self) -> Self {
        let Self { value, by_a, by_b } = self;
        Self::new(value.ln_1p(), by_a / (1.0 + value), by_b / (1.0 + value))
    }

    /// Whether adding `self` to `sum` changes none of its parts. True of NaN, so that loops end.
    pub fn is_negligible(self, sum: Self) -> bool {
        let matters = |term: f64, sum: f64| term.abs() > 2e-17 * sum.abs();
        !(matters(self.value, sum.value) || matters(self.by_a, sum.by_a) || matters(self.by_b, sum.by_b))
    }
}

impl Add for Jet {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        let Self { value, by_a, by_b } = other;
        Self::new(self.value + value, self.by_a + by_a, self.by_b + by_b)
    }
}

impl Sub for Jet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        let Self { value, by_a, by_b } = other;
        Self::new(self.value - value, self.by_a - by_a, self.by_b - by_b)
    }
}

impl Mul for Jet {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        Self::new(
            self.value * other.value,
            self.by_a * other.value + self.value * other.by_a,
            self.by_b * other.value + self.value * other.by_b,
        )
    }
}

impl Div for Jet {
    type Output = Self;
    fn div(self, other: Self) -> Self {
        let inverse = 1.0 / other.value;
        let value = self.value / other.value;
        Self::new(value, (self.by_a - value * other.by_a) * inverse, (self.by_b - value * other.by_b) * inverse)
    }
}

impl Add<f64> for Jet {
    type Output = Self;
    fn add(self, other: f64) -> Self {
        Self::new(self.value + other, self.by_a, self.by_b)
    }
}

impl Mul<f64> for Jet {
    type Output = Self;
    fn mul(self, other: f64) -> Self {
        Self::new(self.value * other, self.by_a * other, self.by_b * other)
    }
}
