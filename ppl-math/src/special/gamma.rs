//! The gamma function's logarithm and derivative, and their differences.

use std::f64::consts::PI;

use super::{HALF_LN_TAU, patch, polynomial};
use crate::lanes::{Mask, Real};

/// Smaller arguments are moved up by this much, to where Stirling's series reach full precision.
const SHIFT: f64 = 8.0;

/// Up to here a difference of `lgamma`s is good to about 1e-13.
const MODEST: f64 = 200.0;

/// B(2k) / (2k (2k - 1)), the coefficients of x^(1 - 2k) in ln Γ(x).
const LGAMMA_SERIES: [f64; 9] = [
    1.0 / 12.0,
    -1.0 / 360.0,
    1.0 / 1260.0,
    -1.0 / 1680.0,
    1.0 / 1188.0,
    -691.0 / 360_360.0,
    1.0 / 156.0,
    -3617.0 / 122_400.0,
    43867.0 / 244_188.0,
];

/// B(2k) / 2k, the coefficients of -x^(-2k) in ψ(x).
const DIGAMMA_SERIES: [f64; 9] = [
    1.0 / 12.0,
    -1.0 / 120.0,
    1.0 / 252.0,
    -1.0 / 240.0,
    1.0 / 132.0,
    -691.0 / 32760.0,
    1.0 / 12.0,
    -3617.0 / 8160.0,
    43867.0 / 14364.0,
];

/// B(2k), the coefficients of x^(-2k - 1) in ψ'(x).
const BERNOULLI: [f64; 9] = {
    let (mut numbers, mut k) = (DIGAMMA_SERIES, 0);
    while k < numbers.len() {
        numbers[k] *= (2 * k + 2) as f64;
        k += 1;
    }
    numbers
};

/// ln Γ(x) - (x - 1/2) ln x + x, for x ≥ `SHIFT`.
#[inline(always)]
fn lgamma_series<R: Real>(x: R) -> R {
    let inverse = x.splat(1.0) / x;
    inverse.mul_add(polynomial(inverse * inverse, &LGAMMA_SERIES), x.splat(HALF_LN_TAU))
}

/// ψ(x) - ln x, for x ≥ `SHIFT`.
#[inline(always)]
fn digamma_series<R: Real>(x: R) -> R {
    let inverse = x.splat(1.0) / x;
    -inverse * inverse.mul_add(polynomial(inverse * inverse, &DIGAMMA_SERIES), x.splat(0.5))
}

/// The product x (x + 1) .. (x + 7) and its derivative. Factors are paired from the two ends.
#[inline(always)]
fn rising_product<R: Real>(x: R) -> (R, R) {
    let t = x * (x + x.splat(7.0));
    let product = t * polynomial(t, &[720.0, 252.0, 28.0, 1.0]);
    let slope = polynomial(t, &[720.0, 504.0, 84.0, 4.0]) * (x + x + x.splat(7.0));
    (product, slope)
}

vectorised! {
    /// ln |Γ(x)|.
    lgamma(x) {
        if R::WIDTH == 1 {
            return x.splat(libm::lgamma(x.lane(0)));
        }
        let small = x.less(x.splat(SHIFT));
        let y = R::select(small, x + x.splat(SHIFT), x);
        let mut value = (y - x.splat(0.5)) * y.ln() - y + lgamma_series(y);
        if small.any() {
            let root = x.equal(x.splat(1.0)) | x.equal(x.splat(2.0));
            value = value - R::select(small, rising_product(x).0, x.splat(1.0)).ln();
            value = R::select(root, x.splat(0.0), value);
        }
        let usual = x.splat(1e-300).less(x) & x.less(x.splat(1e300));
        patch(usual, value, |lane| libm::lgamma(x.lane(lane)))
    }

    /// ψ(x), the derivative of `lgamma`.
    digamma(x) {
        let small = x.less(x.splat(SHIFT));
        let y = R::select(small, x + x.splat(SHIFT), x);
        let mut value = y.ln() + digamma_series(y);
        if small.any() {
            let (product, slope) = rising_product(x);
            value = R::select(small, value - slope / product, value);
        }
        patch(!x.less(x.splat(0.0)), value, |lane| reflected_digamma(x.lane(lane)))
    }

    /// ln Γ(x) - x ln x + x for x > 0: what is left of `lgamma` once `deviance` has its share.
    lgamma_rest(x) {
        let (ln_x, small) = (x.ln(), x.less(x.splat(SHIFT)));
        let large = lgamma_series(x) - x.splat(0.5) * ln_x;
        if !small.any() {
            return large;
        }
        R::select(small, lgamma(x) - x * ln_x + x, large)
    }

    /// ψ(x) - ln x, the derivative of `lgamma_rest`.
    digamma_rest(x) {
        let (large, small) = (digamma_series(x), x.less(x.splat(SHIFT)));
        if !small.any() {
            return large;
        }
        R::select(small, digamma(x) - x.ln(), large)
    }

    /// ln B(a, b), for positive arguments.
    lbeta(a, b) {
        let zero = a.splat(0.0);
        let (is_modest, is_rising) = ((a + b).less(a.splat(MODEST)), a.less(b));
        let (lesser, greater) = (R::select(is_rising, a, b), R::select(is_rising, b, a));
        let mut rise = if is_modest.any() { lgamma(a + b) - lgamma(greater) } else { zero };
        if !is_modest.all() {
            rise = R::select(is_modest, rise, lgamma_step(greater, lesser));
        }
        R::select(zero.less(a) & zero.less(b), lgamma(lesser) - rise, a.splat(f64::NAN))
    }

    /// ψ(a + step) - ψ(a), or NaN unless `a` is positive and `step` is not negative.
    digamma_step(a, step) {
        let a = R::select(a.splat(0.0).less(a) & a.splat(0.0).less_equal(step), a, a.splat(f64::NAN));
        let usual = a.less(step * a.splat(MODEST));
        let plain = digamma(a + step) - digamma(a);
        if usual.all() { plain } else { R::select(usual, plain, small_digamma_step(a, step)) }
    }

    /// The derivative of `digamma`.
    trigamma(x) {
        let one = x.splat(1.0);
        let inverse = one / (x + x.splat(SHIFT));
        let series = polynomial(inverse * inverse, &BERNOULLI).mul_add(inverse, x.splat(0.5));
        let (mut value, mut step) = (series.mul_add(inverse, one) * inverse, SHIFT);
        while step > 0.0 {
            step -= 1.0;
            let inverse = one / (x + x.splat(step));
            value = inverse.mul_add(inverse, value);
        }
        patch(!x.less(x.splat(0.0)), value, |lane| reflected_trigamma(x.lane(lane)))
    }
}

#[inline(never)]
fn reflected_digamma(x: f64) -> f64 {
    if x < 0.0 && x != x.round() { digamma(1.0 - x) - PI / (PI * (x - x.round())).tan() } else { f64::NAN }
}

#[inline(never)]
fn reflected_trigamma(x: f64) -> f64 {
    if x < 0.0 { (PI / (PI * (x - x.round())).sin()).powi(2) - trigamma(1.0 - x) } else { f64::NAN }
}

/// The sum over k of `series[k]` times (a^-p - (a + step)^-p), with p = `power` + 2k and `power`
/// 1 or 2, with no cancellation.
#[inline(always)]
fn series_drop<R: Real>(series: &[f64], power: i32, a: R, step: R) -> R {
    let (u, v) = (a.splat(1.0) / a, a.splat(1.0) / (a + step));
    let first = step * v * u;
    let second = first * (u + v);
    let (mut drop, mut v_power) = if power == 1 { (first, v) } else { (second, v * v) };
    let mut sum = a.splat(0.0);
    for &coefficient in series {
        sum = drop.mul_add(a.splat(coefficient), sum);
        drop = drop * u * u + v_power * second;
        v_power = v_power * v * v;
    }
    sum
}

/// The lanes that are positive and still too small for Stirling's series.
#[inline(always)]
fn needs_shift<R: Real>(a: R) -> R::Mask {
    a.splat(0.0).less_equal(a) & a.less(a.splat(SHIFT))
}

/// ln Γ(a + step) - ln Γ(a) for positive arguments, with an error in proportion to `step`.
pub(super) fn lgamma_step<R: Real>(mut a: R, step: R) -> R {
    a.enable(
        #[inline(always)]
        move || {
            let (one, mut shifted) = (a.splat(1.0), a.splat(0.0));
            while needs_shift(a).any() {
                shifted = R::select(needs_shift(a), shifted + super::ln_ratio(a + step, a, step), shifted);
                a = R::select(needs_shift(a), a + one, a);
            }
            (a - a.splat(0.5)) * (step / a).ln_1p() + step * ((a + step).ln() - one)
                - series_drop(&LGAMMA_SERIES, 1, a, step)
                - shifted
        },
    )
}

#[inline(always)]
fn small_digamma_step<R: Real>(mut a: R, step: R) -> R {
    let mut shifted = a.splat(0.0);
    while needs_shift(a).any() {
        shifted = R::select(needs_shift(a), shifted + step / (a + step) / a, shifted);
        a = R::select(needs_shift(a), a + a.splat(1.0), a);
    }
    (step / a).ln_1p() + a.splat(0.5) * step / (a + step) / a + series_drop(&DIGAMMA_SERIES, 2, a, step) + shifted
}
