//! The trigonometric functions and their inverses.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use super::{polynomial, signed};
use crate::lanes::Real;

/// π / 2 as a sum of three, which keeps the digits of an angle near a multiple of it.
const QUARTER_TURN: [f64; 3] = [FRAC_PI_2, 6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];
/// Beyond this, those three are not enough.
const LARGEST_ANGLE: f64 = 1e9;
/// Adding this rounds a number to a whole one, and leaves that in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

const SINE: [f64; 8] = alternating_series(3);
const COSINE: [f64; 8] = alternating_series(2);

/// The Chebyshev fit of `(atan(t) / t - 1) / t^2` in `t^2`, for `|t| <= sqrt(2) - 1`.
const ARCTANGENT: [f64; 11] = [
    -0.3333333333333333,
    0.19999999999995513,
    -0.1428571428466518,
    0.11111111015146714,
    -0.0909090457366906,
    0.07692183087342026,
    -0.06664509989818045,
    0.058581362519061465,
    -0.05085383488842831,
    0.03922974453661223,
    -0.019174543572021332,
];

/// `(-1)^k / (first + 2k)!`, the coefficients of a sine or cosine.
const fn alternating_series<const N: usize>(first: usize) -> [f64; N] {
    let (mut series, mut factorial, mut power) = ([0.0; N], 1.0, 1);
    while power < first + 2 * N {
        factorial *= power as f64;
        if power >= first && (power - first).is_multiple_of(2) {
            let k = (power - first) / 2;
            series[k] = if k.is_multiple_of(2) { 1.0 } else { -1.0 } / factorial;
        }
        power += 1;
    }
    series
}

/// The sine and cosine.
#[inline(always)]
fn on_circle<R: Real>(x: R) -> (R, R) {
    let turns = x.mul_add(x.splat(FRAC_2_PI), x.splat(ROUNDER));
    let back = x.splat(ROUNDER) - turns;
    let [high, middle, low] = QUARTER_TURN;
    let rest = back.mul_add(x.splat(low), back.mul_add(x.splat(middle), back.mul_add(x.splat(high), x)));
    let square = rest * rest;
    let sine = (-square * rest).mul_add(polynomial(square, &SINE), rest);
    let cosine = (-square).mul_add(polynomial(square, &COSINE), x.splat(1.0));
    // The last bit of the quarter turns exchanges the two, and the one before it negates both.
    let is_odd = turns.bits_shl(63).bits_or(x.splat(1.0)).less(x.splat(0.0));
    let sign = turns.bits_shl(62);
    (signed(R::select(is_odd, cosine, sine), sign), signed(R::select(is_odd, -sine, cosine), sign))
}

#[inline(always)]
fn is_modest<R: Real>(angle: R) -> R::Mask {
    angle.abs().less(angle.splat(LARGEST_ANGLE))
}

/// The angle of a right triangle, from two sides that are not both zero.
#[inline(always)]
fn acute<R: Real>(opposite: R, adjacent: R) -> R {
    let eighth = opposite.splat(SQRT_2 - 1.0);
    let (is_steep, is_middling) = (adjacent.less(opposite * eighth), (adjacent * eighth).less(opposite));
    let rise = R::select(is_steep, -adjacent, R::select(is_middling, opposite - adjacent, opposite));
    let run = R::select(is_steep, opposite, R::select(is_middling, opposite + adjacent, adjacent));
    let lesser = R::select(is_middling, rise.splat(FRAC_PI_4), rise.splat(0.0));
    let slope = rise / run;
    let square = slope * slope;
    R::select(is_steep, rise.splat(FRAC_PI_2), lesser)
        + (square * slope).mul_add(polynomial(square, &ARCTANGENT), slope)
}

/// The angle of a point above the horizontal axis.
#[inline(always)]
fn bearing<R: Real>(height: R, x: R) -> R {
    let angle = acute(height, x.abs());
    R::select(x.less(x.splat(0.0)), x.splat(PI) - angle, angle)
}

#[inline(always)]
fn other_side<R: Real>(side: R) -> R {
    ((side.splat(1.0) - side) * (side.splat(1.0) + side)).sqrt()
}

with_library! {
    sin(x) = f64::sin, { (is_modest(x), on_circle(x).0) }
    cos(x) = f64::cos, { (is_modest(x), on_circle(x).1) }
    tan(x) = f64::tan, {
        let (sine, cosine) = on_circle(x);
        (is_modest(x), sine / cosine)
    }
    asin(x) = f64::asin, { (x.splat_mask(true), signed(acute(x.abs(), other_side(x)), x)) }
    acos(x) = f64::acos, { (x.splat_mask(true), bearing(other_side(x), x)) }
    atan(x) = f64::atan, { (x.splat_mask(true), signed(acute(x.abs(), x.splat(1.0)), x)) }
    atan2(y, x) = f64::atan2, {
        let size = x.abs() + y.abs();
        (x.splat(1e-290).less(size) & size.less(x.splat(1e300)), signed(bearing(y.abs(), x), y))
    }
}
