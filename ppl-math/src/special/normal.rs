//! The error function, and the tails of the standard normal distribution.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::{HALF_LN_TAU, polynomial, signed};
use crate::lanes::{Mask, Real};

/// From here on, Laplace's continued fraction reaches full precision in `DEPTH` steps.
const FAR: f64 = 6.0;
const DEPTH: f64 = 24.0;

/// The Chebyshev fit of `(x + 1/2) exp(x^2) erfc(x)` in `(x - 4) / (x + 4)`, for all `x >= 0`. The
/// change of variable is that of Shepherd and Laframboise (1981).
const SCALED_ERFC: [f64; 24] = [
    0.6164975593127763,
    -0.06981055842028125,
    0.007689826051305081,
    0.0340485271273431,
    -0.05051953301792647,
    0.04686641749932586,
    -0.033165182910251834,
    0.0185837577659216,
    -0.00809886698996213,
    0.0025159850162743474,
    -0.00037888685709194423,
    -9.962850206092407e-05,
    7.531155892581035e-05,
    -1.2199058971039975e-05,
    -5.612570177224829e-06,
    2.8536197868466286e-06,
    1.4902980276613844e-07,
    -4.109010327406522e-07,
    3.5559562140052115e-08,
    5.341721463372293e-08,
    -8.178691991062384e-09,
    -6.272412701927759e-09,
    7.856076819159532e-10,
    4.827704112741432e-10,
];

/// The coefficients of `erf(x) / x` in `x^2`, enough for `|x| <= 1/2`.
const ERF: [f64; 13] = {
    let (mut series, mut term, mut k) = ([0.0; 13], FRAC_2_SQRT_PI, 0);
    while k < series.len() {
        series[k] = term / (2 * k + 1) as f64;
        k += 1;
        term /= -(k as f64);
    }
    series
};

/// `exp(x^2) erfc(x)`, for `x >= 0`.
#[inline(always)]
fn scaled_erfc<R: Real>(x: R) -> R {
    let place = x.splat(1.0) - x.splat(8.0) / (x + x.splat(4.0));
    polynomial(place, &SCALED_ERFC) / (x + x.splat(0.5))
}

/// `exp(-rate x^2)`, for a rate that is a power of two. Rounding the square would cost digits.
#[inline(always)]
fn bell<R: Real>(x: R, rate: f64) -> R {
    let x = R::select(x.splat(100.0).less(x.abs()), x.splat(100.0), x);
    let (fall, rounded) = (x * x.splat(-rate), x * x * x.splat(-rate));
    let value = rounded.exp();
    value.mul_add(fall.mul_add(x, -rounded), value)
}

/// The mass beyond `|z|`, times `exp(z^2 / 2)`.
#[inline(always)]
fn scaled_tail<R: Real>(z: R) -> R {
    z.splat(0.5) * scaled_erfc(z.abs() * z.splat(FRAC_1_SQRT_2))
}

with_library! {
    erf(x) = libm::erf, {
        let (near, far) = (x * polynomial(x * x, &ERF), signed(x.splat(1.0) - erfc(x.abs()), x));
        (x.splat_mask(true), R::select(x.abs().less(x.splat(0.5)), near, far))
    }
    erfc(x) = libm::erfc, {
        let tail = scaled_erfc(x.abs()) * bell(x, 1.0);
        (x.splat_mask(true), R::select(x.less(x.splat(0.0)), x.splat(2.0) - tail, tail))
    }
}

vectorised! {
    /// ln Φ(z).
    log_ndtr(z) {
        let (scaled, is_upper, one) = (scaled_tail(z), z.splat(0.0).less(z), z.splat(1.0));
        let tail = scaled * bell(z, 0.5);
        let rounded = one - tail;
        let lost = ((one - rounded) - tail) / rounded;
        R::select(is_upper, rounded, scaled).ln() + R::select(is_upper, lost, z.splat(-0.5) * z * z)
    }

    /// φ(z) / Φ(z), the derivative of `log_ndtr`.
    log_ndtr_slope(z) {
        let (scaled, is_upper, one) = (scaled_tail(z), z.splat(0.0).less(z), z.splat(1.0));
        let height = R::select(is_upper, bell(z, 0.5), one);
        z.splat(0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2) * height / R::select(is_upper, one - scaled * height, scaled)
    }

    /// E[Z - z | Z > z].
    mean_excess(z) {
        let (is_near, near) = (z.less(z.splat(FAR)), log_ndtr_slope(-z) - z);
        if is_near.all() {
            return near;
        }
        let (mut fraction, mut step) = (z.splat(0.0), DEPTH);
        while step > 0.0 {
            fraction = z.splat(step) / (z + fraction);
            step -= 1.0;
        }
        R::select(is_near, near, fraction)
    }

    /// ln R(z) - ln R(z + step), where R is Mills' ratio: the integral of `mean_excess`.
    mills_drop(z, step) {
        let is_short = step.less(z.splat(0.02)) | step.less(z.splat(0.02) * z.abs());
        let long = if is_short.all() { step } else { ln_mills_ratio(z) - ln_mills_ratio(z + step) };
        if !is_short.any() {
            return long;
        }
        let (middle, offset) = (step.mul_add(z.splat(0.5), z), z.splat(0.15f64.sqrt()) * step);
        let sides = mean_excess(middle - offset) + mean_excess(middle + offset);
        let mean = z.splat(5.0 / 18.0) * sides + z.splat(8.0 / 18.0) * mean_excess(middle);
        R::select(is_short, step * mean, long)
    }
}

#[inline(always)]
fn ln_mills_ratio<R: Real>(z: R) -> R {
    let (scaled, is_lower) = (scaled_tail(z), z.less(z.splat(0.0)));
    let mass = R::select(is_lower, z.splat(1.0) - scaled * bell(z, 0.5), scaled);
    mass.ln() + R::select(is_lower, z.splat(0.5) * z * z, z.splat(0.0)) + z.splat(HALF_LN_TAU)
}
