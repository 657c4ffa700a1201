//! The modified Bessel function that normalises the von Mises distribution.

use super::HALF_LN_TAU;
use crate::lanes::{Mask, Real};

/// From here on, the smallest term of the asymptotic series is negligible.
const LARGE: f64 = 25.0;

vectorised! {
    /// ln I₀(x) - x, for x ≥ 0.
    ln_scaled_bessel_i0(x) {
        let logarithm = series(x).0.ln();
        R::select(x.less(x.splat(LARGE)), logarithm - x, logarithm - x.splat(0.5) * x.ln() - x.splat(HALF_LN_TAU))
    }

    /// I₁(x) / I₀(x) - 1, the derivative of `ln_scaled_bessel_i0`.
    ln_scaled_bessel_i0_slope(x) {
        let (sum, slope) = series(x);
        let ratio = slope / sum;
        R::select(x.less(x.splat(LARGE)), ratio - x.splat(1.0), -(x.splat(0.5) + ratio) / x)
    }
}

/// The power series or the asymptotic series, and the sum that its derivative needs.
#[inline(always)]
fn series<R: Real>(x: R) -> (R, R) {
    let (zero, one, is_small) = (x.splat(0.0), x.splat(1.0), x.less(x.splat(LARGE)));
    let (half, inverse) = (x.splat(0.5) * x, one / x);
    let (mut term, mut sum, mut slope) = (one, one, zero);
    for k in 1..60 {
        let k = f64::from(k);
        let odd = term * half * x.splat(1.0 / k);
        let shrink = inverse * x.splat((k - 0.5) * (k - 0.5) / (2.0 * k));
        term = R::select(is_small, odd * half * x.splat(1.0 / k), term * shrink);
        slope = slope + R::select(is_small, odd, x.splat(k) * term);
        sum = sum + term;
        // A lane that has ended adds zeros, so it does not depend on how long the others go on.
        let matters = (sum * x.splat(1e-18)).less_equal(term);
        if !matters.any() {
            break;
        }
        term = R::select(matters, term, zero);
    }
    (sum, slope)
}
