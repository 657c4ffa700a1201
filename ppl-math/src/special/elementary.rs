//! Elementary functions, and forms of them that keep their digits.

use std::f64::consts::LN_2;

use super::{polynomial, signed};
use crate::lanes::{Mask, Real};

/// From here on every float is whole.
const ALL_WHOLE: f64 = (1u64 << 52) as f64;

/// Where a square neither overflows nor loses digits.
#[inline(always)]
fn is_ordinary<R: Real>(size: R) -> R::Mask {
    size.splat(1e-290).less(size) & size.less(size.splat(1e290))
}

#[inline(always)]
fn is_whole<R: Real>(x: R) -> R::Mask {
    x.floor().equal(x)
}

with_library! {
    sinh(x) = f64::sinh, {
        let excess = exp_m1(x.abs());
        let size = x.splat(0.5) * (excess + excess / (excess + x.splat(1.0)));
        (x.abs().less(x.splat(700.0)), signed(size, x))
    }
    cosh(x) = f64::cosh, {
        let growth = x.abs().exp();
        (x.abs().less(x.splat(700.0)), growth.mul_add(x.splat(0.5), x.splat(0.5) / growth))
    }
    tanh(x) = f64::tanh, {
        let shortfall = exp_m1(x.splat(-2.0) * x.abs());
        (x.splat_mask(true), signed(shortfall.abs() / (shortfall + x.splat(2.0)), x))
    }
    powf(x, power) = f64::powf, {
        let (zero, one) = (x.splat(0.0), x.splat(1.0));
        let size = (power * x.abs().ln()).exp();
        let of_negative = R::select(is_whole(power * x.splat(0.5)), size, -size);
        let of_negative = R::select(is_whole(power), of_negative, x.splat(f64::NAN));
        let value = R::select(x.less(zero), of_negative, size);
        let value = R::select(power.equal(zero), one, R::select(power.equal(one), x, value));
        // With few digits in both, as in 2^3, the answer may be exact, and a count may rest on that.
        let may_be_exact = x.bits_or(power).bits_shl(32).equal(zero);
        (!may_be_exact & (x.abs() + power.abs()).less(x.splat(f64::INFINITY)), value)
    }
    cbrt(x) = f64::cbrt, {
        let size = x.abs();
        let root = (size.ln() * x.splat(1.0 / 3.0)).exp();
        // One step of Newton's method, on a residual that has no rounding in it.
        let square = root * root;
        let residual = root.mul_add(root, -square).mul_add(root, square.mul_add(root, -size));
        let root = root - residual / (x.splat(3.0) * square);
        let is_zero = x.equal(x.splat(0.0));
        (is_ordinary(size) | is_zero, R::select(is_zero, x, signed(root, x)))
    }
    hypot(x, y) = f64::hypot, {
        let square = x.mul_add(x, y * y);
        (is_ordinary(square) | (x.abs() + y.abs()).equal(x.splat(0.0)), square.sqrt())
    }
    round(x) = f64::round, {
        let below = x.abs().floor();
        let size = R::select(x.splat(0.5).less_equal(x.abs() - below), below + x.splat(1.0), below);
        (x.splat_mask(true), signed(size, x))
    }
    round_ties_even(x) = f64::round_ties_even, {
        let (size, shift) = (x.abs(), x.splat(ALL_WHOLE));
        (x.splat_mask(true), signed(R::select(size.less(shift), (size + shift) - shift, size), x))
    }
}

/// The float with as many floats between it and `a` as between it and `b`, so that bisection of any
/// interval ends within 64 steps.
pub fn midway<R: Real>(a: R, b: R) -> R {
    fn between(a: f64, b: f64) -> f64 {
        let rank = |x: f64| x.abs().to_bits() as i64 * if x < 0.0 { -1 } else { 1 };
        let middle = rank(a).midpoint(rank(b));
        if a.is_nan() || b.is_nan() { f64::NAN } else { f64::from_bits(middle.unsigned_abs()).copysign(middle as f64) }
    }
    a.build(|lane| between(a.lane(lane), b.lane(lane)))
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
