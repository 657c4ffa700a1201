//! Elementary functions, and forms of them that keep their digits.

use std::f64::consts::LN_2;

use super::polynomial;
use crate::lanes::{Mask, Real};

lane_by_lane! {
    sin(x) = x.sin();
    cos(x) = x.cos();
    tan(x) = x.tan();
    asin(x) = x.asin();
    acos(x) = x.acos();
    atan(x) = x.atan();
    atan2(y, x) = y.atan2(x);
    sinh(x) = x.sinh();
    cosh(x) = x.cosh();
    tanh(x) = x.tanh();
    powf(x, power) = x.powf(power);
    cbrt(x) = x.cbrt();
    hypot(x, y) = x.hypot(y);
    round(x) = x.round();
    round_ties_even(x) = x.round_ties_even();
    /// The float with as many floats between it and `a` as between it and `b`, so that bisection
    /// of any interval ends within 64 steps.
    midway(a, b) = if a.is_nan() || b.is_nan() {
        f64::NAN
    } else {
        let rank = |x: f64| x.abs().to_bits() as i64 * if x < 0.0 { -1 } else { 1 };
        let middle = rank(a).midpoint(rank(b));
        f64::from_bits(middle.unsigned_abs()).copysign(middle as f64)
    };
}

/// 1 / (k + 2)!.
const EXP_SERIES: [f64; 13] = {
    let mut series = [0.5; 13];
    let mut k = 1;
    while k < series.len() {
        series[k] = series[k - 1] / (k + 2) as f64;
        k += 1;
    }
    series
};

vectorised! {
    exp_m1(x) {
        if R::WIDTH == 1 {
            return x.splat(x.lane(0).exp_m1());
        }
        let series = (x * x).mul_add(polynomial(x, &EXP_SERIES), x);
        R::select(x.abs().less(x.splat(0.4)), series, x.exp() - x.splat(1.0))
    }

    /// e^x - 1 - x.
    exp_m1_mx(x) {
        let series = x * x * polynomial(x, &EXP_SERIES);
        let small = x.abs().less(x.splat(0.4));
        if small.all() {
            return series;
        }
        R::select(small, series, x.exp() - x.splat(1.0) - x)
    }

    /// ln(1 - e^x), for x ≤ 0.
    log1m_exp(x) {
        let near = x.splat(-LN_2).less(x);
        let close = if near.any() { (-exp_m1(x)).ln() } else { x };
        if near.all() {
            return close;
        }
        R::select(near, close, (-x.exp()).ln_1p())
    }

    /// ln(a / b) to full relative accuracy, given `gap` = a - b.
    ln_ratio(a, b, gap) {
        let below = gap.less(a.splat(0.0));
        let excess = gap.abs() / R::select(below, a, b);
        let size = excess.ln_1p();
        let near = R::select(below, -size, size);
        let fits = excess.less(a.splat(f64::MAX));
        if fits.all() {
            return near;
        }
        R::select(fits, near, a.ln() - b.ln())
    }

    /// a ln(a / mean) - a + mean, given `gap` = a - mean: the part of a Poisson, binomial or gamma
    /// log density in which large terms cancel (Loader, 2000).
    deviance(a, mean, gap) {
        const ODD: [f64; 8] = [
            2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0, 2.0 / 13.0, 2.0 / 15.0, 2.0 / 17.0,
        ];
        let v = gap / (a + mean);
        let series = v * (a * v * v).mul_add(polynomial(v * v, &ODD), gap);
        let small = v.abs().less(a.splat(0.1));
        if small.all() {
            return series;
        }
        let direct = R::select(a.equal(a.splat(0.0)), mean, a * ln_ratio(a, mean, gap) - gap);
        R::select(small, series, direct)
    }
}
