//! The tails of the beta distribution, and so of Student's t.

use std::f64::consts::LN_2;

use super::jet::Jet;
use super::tail::{LARGE_SHAPE, Tail, continued_fraction, hazard_by_quadrature, small_shape_tail};
use crate::lanes::{Mask, Real};
use crate::special::gamma::lgamma_step;
use crate::special::{deviance, digamma, digamma_rest, digamma_step, exp_m1_mx, lbeta, lgamma_rest, ln_ratio};

/// A probability and its complement, each with its logarithm and each to full relative accuracy.
#[derive(Clone, Copy)]
struct Split<R> {
    x: R,
    y: R,
    ln_x: R,
    ln_y: R,
}

impl<R: Real> Split<R> {
    #[inline(always)]
    fn from_odds(odds: R, ln_odds: R) -> Self {
        let one = odds.splat(1.0);
        let least = R::select(one.less(odds), one / odds, odds);
        let ln_y = -least.ln_1p();
        let ln_x = ln_y + R::select(least.less(one.splat(1e-300)), -ln_odds.abs(), least.ln());
        Self { x: least / (one + least), y: one / (one + least), ln_x, ln_y }.flipped_in(one.less(odds))
    }

    #[inline(always)]
    fn flipped_in(self, lanes: R::Mask) -> Self {
        let ((x, y), (ln_x, ln_y)) = (swapped(lanes, self.x, self.y), swapped(lanes, self.ln_x, self.ln_y));
        Self { x, y, ln_x, ln_y }
    }
}

#[inline(always)]
fn swapped<R: Real>(lanes: R::Mask, a: R, b: R) -> (R, R) {
    (R::select(lanes, b, a), R::select(lanes, a, b))
}

#[inline(always)]
fn shapes<R: Real>(a: R, b: R) -> (Jet<R>, Jet<R>) {
    (Jet::first(a), Jet::new(b, b.splat(0.0), b.splat(1.0)))
}

#[inline(always)]
fn are_large<R: Real>(a: R, b: R) -> R::Mask {
    a.splat(LARGE_SHAPE).less_equal(a) & a.splat(LARGE_SHAPE).less_equal(b)
}

enabled! {
    /// ln(x^a y^b / B(a, b)).
    fn kernel(a: R, b: R, at: Split<R>, active: R::Mask) -> Jet<R> {
        let (n, tiny, gap) = (a + b, a.splat(1e-300), a * at.y - b * at.x);
        either!(
            active,
            n.less(a.splat(20.0)) | at.x.less(tiny) | at.y.less(tiny),
            Jet::select,
            Jet::new(a * at.ln_x + b * at.ln_y - lbeta(a, b), at.ln_x + digamma_step(a, b), at.ln_y + digamma_step(b, a)),
            Jet::new(
                lgamma_rest(n) - lgamma_rest(a) - lgamma_rest(b) - deviance(a, n * at.x, gap) - deviance(b, n * at.y, -gap),
                digamma_rest(n) - digamma_rest(a) - ln_ratio(a, n * at.x, gap),
                digamma_rest(n) - digamma_rest(b) - ln_ratio(b, n * at.y, -gap),
            )
        )
    }

    fn large_hazard(a: R, b: R, x: R, y: R) -> Jet<R> {
        let (shape_a, shape_b) = shapes(a, b);
        let gap = shape_a * y - shape_b * x;
        // At log odds lower by s, the density has fallen by gap s + (a + b) bend.
        hazard_by_quadrature(
            gap.value,
            (a + b) * x * y,
            #[inline(always)]
            |s| {
                let (is_near, mut bend) = (s.less(s.splat(30.0)), (y * exp_m1_mx(x * s) + x * exp_m1_mx(-y * s)).ln_1p());
                if !is_near.all() {
                    bend = R::select(is_near, bend, x * s + (y + x * (-s).exp()).ln());
                }
                gap * s + (shape_a + shape_b) * bend
            },
        )
    }

    /// The even part of the usual fraction (DiDonato and Morris, 1992), in which x near 1 costs no digits.
    fn modest_hazard(a: R, b: R, x: R, y: R, active: R::Mask) -> Jet<R> {
        let ((shape_a, shape_b), one) = (shapes(a, b), a.splat(1.0));
        let gap = shape_a * y - shape_b * x;
        continued_fraction(
            active,
            shape_a / (shape_a + one) * (gap + one),
            #[inline(always)]
            |m| {
                let below = shape_a + (m + m - one);
                let shared = (shape_b + -m) * (m * x);
                let numerator = (shape_a + (m - one)) / below * ((shape_a + shape_b + (m - one)) * x / below) * shared;
                let last = (shape_a + m) / (below + (one + one)) * (gap + (one + m * (one + y)));
                (numerator, shared / below + last + m)
            },
        )
    }

    /// I(x; a, b) for x at or below the bulk.
    fn lower_tail(a: R, b: R, at: Split<R>, valid: R::Mask) -> Tail<R> {
        let (Split { x, y, ln_x, ln_y }, (shape_a, shape_b)) = (at, shapes(a, b));
        let is_empty = ln_x.equal(a.splat(f64::NEG_INFINITY));
        let active = valid & !is_empty;
        let tail = either!(
            active,
            a.less(a.splat(1.0)),
            Tail::select,
            {
                let rising = Jet::new(lgamma_step(b, a), digamma(a + b), digamma_step(b, a));
                small_shape_tail(active, a, shape_a * ln_x + rising, b * ln_y, #[inline(always)] |n| (shape_b + -n) * -x)
            },
            {
                let hazard =
                    either!(active, are_large(a, b), Jet::select, large_hazard(a, b, x, y), modest_hazard(a, b, x, y, active));
                Tail::from_hazard(kernel(a, b, at, active), hazard, a.splat(-1.0))
            }
        );
        Tail::select(is_empty, Tail::flat(ln_x), tail)
    }

    pub(super) fn beta_tail(a: R, b: R, odds: R, ln_odds: R) -> Tail<R> {
        let zero = a.splat(0.0);
        let valid = zero.less(a) & zero.less(b) & (a + b).less(a.splat(f64::INFINITY)) & zero.less_equal(odds);
        let margin = R::select(are_large(a, b), zero, a.splat(1.0));
        let is_above = ((a + margin) / (b + margin)).less(odds);
        let ((first, second), at) = (swapped(is_above, a, b), Split::from_odds(odds, ln_odds).flipped_in(is_above));
        let Tail { ln, by_ln } = lower_tail(first, second, at, valid).complement_in(is_above);
        let (by_a, by_b) = swapped(is_above, ln.by_a, ln.by_b);
        Tail { ln: Jet::new(ln.value, by_a, by_b), by_ln: R::select(is_above, -by_ln, by_ln) }.only_in(valid)
    }

    /// The lower tail at z, with its derivatives in `nu` and in ln |z|.
    pub(super) fn student_tail(nu: R, z: R) -> Tail<R> {
        let (zero, half, two) = (z.splat(0.0), z.splat(0.5), z.splat(2.0));
        let both = beta_tail(half * nu, half, nu / z / z, nu.ln() - two * z.abs().ln());
        let by_nu = half * both.ln.by_a + both.by_ln / nu;
        let outer = Tail { ln: Jet::new(both.ln.value - z.splat(LN_2), by_nu, zero), by_ln: -two * both.by_ln };
        outer.complement_in(!z.less(zero))
    }
}
