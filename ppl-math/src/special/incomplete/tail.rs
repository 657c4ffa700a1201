//! A tail's mass, and the three ways to find one that the gamma and beta functions share.

use super::jet::Jet;
use crate::lanes::{Mask, Real};
use crate::special::gamma::lgamma_step;
use crate::special::{digamma, exp_m1, hypot, log1m_exp};

/// Shapes from which the integrand is close enough to a normal or exponential one for quadrature.
pub(super) const LARGE_SHAPE: f64 = 100.0;

/// Below `LARGE_SHAPE`, every series and fraction here ends well within this many terms.
const MOST_TERMS: i32 = 400;

/// The lower half of the 32-point Gauss-Legendre rule on [0, 1]: nodes and weights.
const GAUSS: [(f64, f64); 16] = [
    (0.0013680690752592183, 0.003509305004735048),
    (0.007194244227365833, 0.008137197365452835),
    (0.017618872206246784, 0.01269603265463103),
    (0.03254696203113015, 0.017136931456510716),
    (0.05183942211697394, 0.02141794901111334),
    (0.07531619313371501, 0.025499029631188087),
    (0.1027581020160288, 0.029342046739267772),
    (0.13390894062985517, 0.032911111388180925),
    (0.1684778665348924, 0.03617289705442425),
    (0.20614212137961885, 0.039096947893535156),
    (0.2465500455338853, 0.041655962113473374),
    (0.2893243619346823, 0.043826046502201906),
    (0.33406569885893617, 0.045586939347881945),
    (0.38035631887393145, 0.04692219954040228),
    (0.42776401920860174, 0.04781936003963743),
    (0.4758461671561308, 0.0482700442573639),
];

/// The log of a tail's mass, with its derivatives in the shapes and in the log of the argument.
#[derive(Clone, Copy)]
pub(super) struct Tail<R> {
    pub ln: Jet<R>,
    pub by_ln: R,
}

impl<R: Real> Tail<R> {
    #[inline(always)]
    pub fn flat(value: R) -> Self {
        Self { ln: Jet::constant(value), by_ln: value.splat(0.0) }
    }

    #[inline(always)]
    pub fn select(mask: R::Mask, a: Self, b: Self) -> Self {
        Self { ln: Jet::select(mask, a.ln, b.ln), by_ln: R::select(mask, a.by_ln, b.by_ln) }
    }

    /// The tail whose mass is exp(`kernel`) / `hazard`, above the argument if `side` is positive.
    #[inline(always)]
    pub fn from_hazard(kernel: Jet<R>, hazard: Jet<R>, side: R) -> Self {
        Self { ln: kernel - hazard.ln(), by_ln: -side * hazard.value }
    }

    /// NaN in the other lanes.
    #[inline(always)]
    pub fn only_in(self, valid: R::Mask) -> Self {
        let nan = self.by_ln.splat(f64::NAN);
        Self::select(valid, self, Self { ln: Jet::new(nan, nan, nan), by_ln: nan })
    }

    /// The other tail, in these lanes.
    #[inline(always)]
    pub fn complement_in(self, lanes: R::Mask) -> Self {
        if !lanes.any() {
            return self;
        }
        let Jet { value, by_a, by_b } = self.ln;
        let (odds, ln) = (exp_m1(-value), log1m_exp(value));
        let other = Self { ln: Jet::new(ln, -by_a / odds, -by_b / odds), by_ln: -self.by_ln / odds };
        let is_all = odds.equal(odds.splat(f64::INFINITY));
        Self::select(lanes, Self::select(is_all, Self::flat(ln), other), self)
    }
}

/// Adds `term(n)` to `sum` for n from `first` on, in each lane until it no longer matters there.
#[inline(always)]
pub(super) fn series<R: Real>(
    mut active: R::Mask,
    mut sum: Jet<R>,
    first: i32,
    mut term: impl FnMut(R) -> Jet<R>,
) -> Jet<R> {
    for n in first..MOST_TERMS {
        let term = term(sum.value.splat(f64::from(n)));
        sum = Jet::select(active, sum + term, sum);
        active = active & term.matters_to(sum);
        if !active.any() {
            break;
        }
    }
    sum
}

/// first + a₁ / (b₁ + a₂ / (b₂ + ..)), summed forwards by Steed's method. `pair(m)` gives aₘ, bₘ.
#[inline(always)]
pub(super) fn continued_fraction<R: Real>(
    active: R::Mask,
    first: Jet<R>,
    pair: impl Fn(R) -> (Jet<R>, Jet<R>),
) -> Jet<R> {
    let one = first.value.splat(1.0);
    let (numerator, mut denominator) = pair(one);
    let mut term = numerator / denominator;
    series(
        active,
        first + term,
        2,
        #[inline(always)]
        |m| {
            let (a, b) = pair(m);
            let carried = a / denominator;
            denominator = b + carried;
            term = term * carried / denominator * -one;
            term
        },
    )
}

/// The reciprocal of the integral of exp(-`fall(s)`) over s > 0, where `fall` is convex and begins
/// as `slope` s + `curvature` s² / 2.
#[inline(always)]
pub(super) fn hazard_by_quadrature<R: Real>(slope: R, curvature: R, fall: impl Fn(R) -> Jet<R>) -> Jet<R> {
    // Even at the least shape, the true fall at this width is over 36.
    const FALL: f64 = 52.0;
    let (one, half) = (slope.splat(1.0), slope.splat(0.5) * slope);
    let width = one.splat(FALL) / (half + hypot(half, one.splat((0.5 * FALL).sqrt()) * curvature.sqrt()));
    let mut sum = Jet::constant(one.splat(0.0));
    for point in 0..2 * GAUSS.len() {
        let (node, weight) = GAUSS[point / 2];
        let Jet { value, by_a, by_b } = fall(one.splat(if point % 2 == 0 { node } else { 1.0 - node }) * width);
        sum = sum + Jet::new(one, -by_a, -by_b) * (one.splat(weight) * (-value).exp());
    }
    Jet::constant(one / width) / sum
}

/// The lower tail for a shape below 1, where it may be within rounding of 1. It is
/// exp(`lead`) / Γ(1 + a) times 1 + a Σ cₙ / (a + n), where cₙ = cₙ₋₁ `factor(n)` / n.
#[inline(always)]
pub(super) fn small_shape_tail<R: Real>(
    active: R::Mask,
    a: R,
    lead: Jet<R>,
    kernel: R,
    factor: impl Fn(R) -> Jet<R>,
) -> Tail<R> {
    let (zero, one, shape) = (a.splat(0.0), a.splat(1.0), Jet::first(a));
    let mut coefficient = Jet::constant(one);
    let sum = series(
        active,
        Jet::constant(zero),
        1,
        #[inline(always)]
        |n| {
            coefficient = coefficient * factor(n) * (one / n);
            coefficient / (shape + n)
        },
    );
    let ln_factorial = Jet::new(lgamma_step(one, a), digamma(one + a), zero);
    let rest = (shape * sum).ln_1p();
    Tail { ln: lead - ln_factorial + rest, by_ln: a * (kernel - rest.value).exp() }
}
