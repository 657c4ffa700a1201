//! The error function, and the tails of the standard normal distribution.

use std::f64::consts::FRAC_1_SQRT_2;

use super::HALF_LN_TAU;
use crate::lanes::Real;

/// From here on, Laplace's continued fraction reaches full precision in `DEPTH` steps.
const FAR: f64 = 6.0;
const DEPTH: i32 = 24;

lane_by_lane! {
    erf(x) = libm::erf(x);
    erfc(x) = libm::erfc(x);
    /// ln Φ(z).
    log_ndtr(z) = if z > 0.0 {
        (-upper_tail(z)).ln_1p()
    } else if z > -30.0 {
        upper_tail(-z).ln()
    } else {
        -0.5 * z * z - HALF_LN_TAU - hazard(-z).ln()
    };
    /// φ(z) / Φ(z), the derivative of `log_ndtr`.
    log_ndtr_slope(z) = hazard(-z);
    /// E[Z - z | Z > z].
    mean_excess(z) = excess(z);
    /// ln R(z) - ln R(z + step), where R is Mills' ratio: the integral of `mean_excess`.
    mills_drop(z, step) = if step < 0.02 * z.abs().max(1.0) {
        let (middle, offset) = (z + 0.5 * step, 0.15f64.sqrt() * step);
        let sides = excess(middle - offset) + excess(middle + offset);
        step * (5.0 * sides + 8.0 * excess(middle)) / 18.0
    } else {
        ln_mills_ratio(z) - ln_mills_ratio(z + step)
    };
}

fn upper_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z * FRAC_1_SQRT_2)
}

fn hazard(z: f64) -> f64 {
    if z < FAR { (-0.5 * z * z - HALF_LN_TAU).exp() / upper_tail(z) } else { z + excess(z) }
}

fn excess(z: f64) -> f64 {
    if z < FAR {
        return hazard(z) - z;
    }
    (1..=DEPTH).rfold(0.0, |rest, k| f64::from(k) / (z + rest))
}

fn ln_mills_ratio(z: f64) -> f64 {
    if z < FAR { upper_tail(z).ln() + 0.5 * z * z + HALF_LN_TAU } else { -hazard(z).ln() }
}
