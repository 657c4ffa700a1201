//! The modified Bessel function that normalises the von Mises distribution.

use super::HALF_LN_TAU;
use crate::lanes::Real;

lane_by_lane! {
    /// ln I₀(x) - x, for x ≥ 0.
    ln_scaled_bessel_i0(x) = scaled_i0(x).0;
    /// I₁(x) / I₀(x) - 1, the derivative of `ln_scaled_bessel_i0`.
    ln_scaled_bessel_i0_slope(x) = scaled_i0(x).1;
}

/// The power series, or the asymptotic series once its smallest term is negligible.
fn scaled_i0(x: f64) -> (f64, f64) {
    let (mut term, mut sum, mut slope) = (1.0, 1.0, 0.0);
    if x < 25.0 {
        for k in 1..60 {
            let k = f64::from(k);
            let odd = term * 0.5 * x / k;
            term = odd * 0.5 * x / k;
            slope += odd;
            sum += term;
            if term < 1e-18 * sum {
                break;
            }
        }
        return (sum.ln() - x, slope / sum - 1.0);
    }
    for k in 1..30 {
        let k = f64::from(k);
        term *= (k - 0.5) * (k - 0.5) / (2.0 * k) / x;
        slope += k * term;
        sum += term;
        if term < 1e-18 {
            break;
        }
    }
    let value = sum.ln() - 0.5 * x.ln() - HALF_LN_TAU;
    (value, -(0.5 + slope / sum) / x)
}
