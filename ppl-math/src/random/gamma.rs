//! The gamma distribution in every lane at once, by Marsaglia and Tsang's method (2000).

use super::bits::branch;
use super::{MAX_TRIES, std_normal, std_uniform};
use crate::lanes::{Mask, Real};

/// A gamma draw of rate 1. For a tiny shape it may round to zero.
#[inline(never)]
pub fn std_gamma<R: Real>(key: [R; 2], counter: u64, shape: R) -> R {
    shape.enable(
        #[inline(always)]
        move || {
            let draw = raised_gamma(key, counter, shape);
            if shape.less(shape.splat(1.0)).any() { draw * ln_lowering(key, counter, shape).exp() } else { draw }
        },
    )
}

/// The logarithm of [`std_gamma`], which stays finite for tiny shapes.
#[inline(never)]
pub fn ln_std_gamma<R: Real>(key: [R; 2], counter: u64, shape: R) -> R {
    shape.enable(
        #[inline(always)]
        move || {
            let draw = raised_gamma(key, counter, shape).ln();
            if shape.less(shape.splat(1.0)).any() { draw + ln_lowering(key, counter, shape) } else { draw }
        },
    )
}

/// `Gamma(a)` is `Gamma(a + 1) * U^(1 / a)`. This is that factor's logarithm where `a < 1`.
#[inline(always)]
fn ln_lowering<R: Real>(key: [R; 2], counter: u64, shape: R) -> R {
    let factor = std_uniform(key, counter).ln() / shape;
    R::select(shape.less(shape.splat(1.0)), factor, shape.splat(0.0))
}

/// A draw of this shape, or of one more where it is below 1.
#[inline(always)]
fn raised_gamma<R: Real>(key: [R; 2], counter: u64, shape: R) -> R {
    let (zero, one, three) = (shape.splat(0.0), shape.splat(1.0), shape.splat(3.0));
    let d = R::select(shape.less(one), shape + one, shape) - shape.splat(1.0 / 3.0);
    let spread = one / (three * d.sqrt());
    let mut pending = zero.less(shape) & shape.less(shape.splat(f64::INFINITY));
    let mut draw = shape.splat(f64::NAN);
    let first = branch(counter);
    for attempt in 0..MAX_TRIES {
        let counter = first.wrapping_add(2 * attempt);
        let t = spread * std_normal(key, counter);
        let u = std_uniform(key, counter.wrapping_add(1));
        let (root, square) = (one + t, t * t);
        // The log acceptance ratio is 3 d (ln(1 + t) - t + t^2 / 2 - t^3 / 3), which is at least
        // -3 d t^4 / (4 min(1, 1 + t)). That bound settles almost every acceptance, and all of
        // those at huge shapes, where the exact form cancels.
        let room = (one - u) * R::select(t.less(zero), root, one);
        let mut accepted = (shape.splat(0.75) * d * square * square).less(room);
        if (pending & !accepted).any() {
            let series = t - square * (shape.splat(0.5) - t / three);
            accepted = accepted | u.ln().less(three * (t.ln_1p() - series) * d);
        }
        draw = R::select(pending & accepted, d * (root * root * root), draw);
        pending = pending & !accepted;
        if !pending.any() {
            break;
        }
    }
    draw
}
