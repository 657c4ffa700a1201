//! The tails of the gamma distribution.

use super::jet::Jet;
use super::tail::{LARGE_SHAPE, Tail, continued_fraction, hazard_by_quadrature, series, small_shape_tail};
use crate::lanes::{Mask, Real};
use crate::special::{deviance, digamma, digamma_rest, exp_m1_mx, lgamma, lgamma_rest, ln_ratio};

enabled! {
    /// ln(y^a e^-y / Γ(a)).
    fn kernel(a: R, y: R, ln_y: R, active: R::Mask) -> Jet<R> {
        let zero = a.splat(0.0);
        either!(
            active,
            a.less(a.splat(10.0)) | y.less(a.splat(1e-300)),
            Jet::select,
            Jet::new(a * ln_y - y - lgamma(a), ln_y - digamma(a), zero),
            Jet::new(-deviance(a, y, a - y) - lgamma_rest(a), ln_ratio(y, a, y - a) - digamma_rest(a), zero)
        )
    }

    fn large_hazard(a: R, y: R, side: R) -> Jet<R> {
        let slope = (y - a).abs();
        hazard_by_quadrature(
            slope,
            y,
            #[inline(always)]
            |s| Jet::new(slope * s + y * exp_m1_mx(side * s), -side * s, a.splat(0.0)),
        )
    }

    fn upper_hazard(a: R, y: R, active: R::Mask) -> Jet<R> {
        let first = Jet::new(y - a + a.splat(1.0), a.splat(-1.0), a.splat(0.0));
        continued_fraction(active, first, #[inline(always)] |m| ((Jet::first(a) + -m) * m, first + (m + m)))
    }

    fn lower_hazard(a: R, y: R, active: R::Mask) -> Jet<R> {
        let (shape, mut term) = (Jet::first(a), Jet::constant(a.splat(1.0)));
        let sum = series(
            active,
            term,
            1,
            #[inline(always)]
            |n| {
                term = term * y / (shape + n);
                term
            },
        );
        shape / sum
    }

    /// The upper tail where `wanted_side` is positive, and the lower one elsewhere.
    pub(super) fn gamma_tail(a: R, y: R, ln_y: R, wanted_side: R) -> Tail<R> {
        let (zero, one, infinity) = (a.splat(0.0), a.splat(1.0), a.splat(f64::INFINITY));
        let valid = zero.less(a) & a.less(infinity) & zero.less_equal(y);
        let is_large = a.splat(LARGE_SHAPE).less_equal(a);
        let is_upper = R::select(is_large, a, a + one).less(y);
        let side = R::select(is_upper, one, -one);
        let is_empty = ln_y.equal(-infinity) | y.equal(infinity);
        let active = valid & !is_empty;
        let tail = either!(
            active,
            a.less(one) & !is_upper,
            Tail::select,
            small_shape_tail(active, a, Jet::first(a) * ln_y, -y, #[inline(always)] |_| Jet::constant(-y)),
            {
                let hazard = either!(
                    active,
                    is_large,
                    Jet::select,
                    large_hazard(a, y, side),
                    either!(active, is_upper, Jet::select, upper_hazard(a, y, active), lower_hazard(a, y, active))
                );
                Tail::from_hazard(kernel(a, y, ln_y, active), hazard, side)
            }
        );
        let wants_upper = zero.less(wanted_side);
        let is_other = wants_upper & !is_upper | is_upper & !wants_upper;
        Tail::select(is_empty, Tail::flat(-infinity), tail).complement_in(is_other).only_in(valid)
    }
}
