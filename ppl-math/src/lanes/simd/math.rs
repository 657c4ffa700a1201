//! `exp`, `ln` and `ln_1p` on vectors, within two units in the last place. Every vector type
//! gives the same bits.

use crate::lanes::{Mask, Real};
use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

/// `ln 2` in two parts. The first has 32 bits, so its product with an exponent is exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;

const TWO_TO_52: f64 = (1u64 << 52) as f64;
/// Adding this rounds a number to a whole one, and leaves that in the low bits.
const ROUNDER: f64 = 1.5 * TWO_TO_52;
const EXPONENT_BIAS: f64 = 1023.0;

/// The Chebyshev fit of `(exp(r) - 1 - r) / r^2` for `|r| <= ln(2) / 2`, lowest power first.
const EXP: [f64; 10] = [
    0.5000000000000001,
    0.16666666666666669,
    0.04166666666662413,
    0.008333333333330062,
    0.0013888888917213717,
    0.00019841269863053618,
    2.4801521295954376e-05,
    2.7557268459997064e-06,
    2.7620088445409746e-07,
    2.510038549551032e-08,
];

/// The Chebyshev fit of `(2 atanh(s) / s - 2) / s^2` in `s^2`, for `|s| <= 3 - 2 sqrt(2)`.
const LN: [f64; 7] = [
    0.666666666666667,
    0.39999999999899444,
    0.2857142862600327,
    0.22222211130259878,
    0.18182889455674947,
    0.15331710618210773,
    0.14616585424888623,
];

/// The steps for which a processor may have an instruction of its own.
pub trait Vector: Real {
    /// NaN stays NaN.
    #[inline(always)]
    fn clamp(self, low: Self, high: Self) -> Self {
        let raised = Self::select(self.less(low), low, self);
        Self::select(high.less(raised), high, raised)
    }

    /// `self * 2^exponent`, rounded once, for `self` near 1 and a whole exponent up to 2,000 in size.
    #[inline(always)]
    fn scale(self, exponent: Self) -> Self {
        // Two factors reach the subnormals and infinity, which one exponent field cannot.
        let biased = self.splat(ROUNDER + EXPONENT_BIAS);
        let first = exponent.mul_add(self.splat(0.5), biased);
        let second = (exponent + biased) - (first - biased);
        self * first.bits_shl(52) * second.bits_shl(52)
    }

    /// `(m, e)` with `self = m * 2^e` and `m` between `sqrt(1/2)` and `sqrt(2)`. Zero and infinity
    /// give an infinite `e`; for a negative number or NaN, one of the two is NaN.
    #[inline(always)]
    fn split(self) -> (Self, Self) {
        let (zero, infinity) = (self.splat(0.0), self.splat(f64::INFINITY));
        let tiny = self.less(self.splat(f64::MIN_POSITIVE));
        if (!tiny & self.less(infinity)).all() {
            return split_normal(self);
        }
        std::hint::cold_path();
        let (mantissa, exponent) = split_normal(Self::select(tiny, self * self.splat(TWO_TO_52), self));
        let exponent = exponent - Self::select(tiny, self.splat(52.0), zero);
        let special = Self::select(self.equal(zero), -infinity, self.sqrt());
        let ordinary = zero.less(self) & self.less(infinity);
        (mantissa, Self::select(ordinary, exponent, special))
    }
}

#[inline(always)]
fn split_normal<V: Vector>(x: V) -> (V, V) {
    // The offset carries into the exponent field just where the mantissa reaches sqrt(2).
    let low_end = x.splat(FRAC_1_SQRT_2);
    let shifted = x.bits_add(x.splat_bits(const { 1f64.to_bits() - FRAC_1_SQRT_2.to_bits() }));
    let mantissa = shifted.bits_and(x.splat_bits((1 << 52) - 1)).bits_add(low_end);
    let field = shifted.bits_shr(52).bits_or(x.splat(TWO_TO_52));
    (mantissa, field - x.splat(TWO_TO_52 + EXPONENT_BIAS))
}

/// `terms[first] + terms[first + 1] * x`. Polynomials are built from these pairs, as in Estrin's
/// scheme, because the chain of dependent steps is then short.
#[inline(always)]
fn pair<V: Vector>(x: V, terms: &[f64], first: usize) -> V {
    x.mul_add(x.splat(terms[first + 1]), x.splat(terms[first]))
}

#[inline(always)]
pub(super) fn exp<V: Vector>(x: V) -> V {
    let x = x.clamp(x.splat(-746.0), x.splat(710.0));
    let n = x.mul_add(x.splat(LOG2_E), x.splat(ROUNDER)) - x.splat(ROUNDER);
    let r = n.mul_add(x.splat(-LN_2_LOW), n.mul_add(x.splat(-LN_2_HIGH), x));
    let square = r * r;
    let fourth = square * square;
    let low = pair(r, &EXP, 2).mul_add(square, pair(r, &EXP, 0));
    let middle = pair(r, &EXP, 6).mul_add(square, pair(r, &EXP, 4));
    let series = pair(r, &EXP, 8).mul_add(fourth, middle).mul_add(fourth, low);
    (series.mul_add(square, r) + x.splat(1.0)).scale(n)
}

#[inline(always)]
pub(super) fn ln<V: Vector>(x: V) -> V {
    // With s = f / (2 + f), ln(1 + f) = 2 atanh(s) = f - s (f - s^2 series(s^2)).
    let (mantissa, exponent) = x.split();
    let f = mantissa - x.splat(1.0);
    let s = f / (mantissa + x.splat(1.0));
    let z = s * s;
    let square = z * z;
    let low = pair(z, &LN, 2).mul_add(square, pair(z, &LN, 0));
    let high = x.splat(LN[6]).mul_add(square, pair(z, &LN, 4));
    let series = high.mul_add(square * square, low);
    let small = s.mul_add(series.mul_add(z, -f), exponent * x.splat(LN_2_LOW));
    exponent.mul_add(x.splat(LN_2_HIGH), f + small)
}

#[inline(always)]
pub(super) fn ln_1p<V: Vector>(x: V) -> V {
    // The first-order correction restores what rounding `1 + x` lost. It is NaN at -1 and infinity.
    let sum = x + x.splat(1.0);
    // Negating the exponent's bits gives a reciprocal that is exact at 1, and near enough elsewhere.
    let reciprocal = sum.bits_xor(x.splat_bits(u64::MAX)).bits_add(x.splat_bits(const { 2 * 1f64.to_bits() + 1 }));
    let correction = (x - (sum - x.splat(1.0))) * reciprocal;
    let correction = V::select(correction.equal(correction), correction, x.splat(0.0));
    (ln(sum) + correction).bits_or(x.bits_and(x.splat(-0.0)))
}
