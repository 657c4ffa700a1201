//! Logarithms of the regularised incomplete gamma and beta functions, with their derivatives.
//!
//! One tail is found directly, as the density times a series, a continued fraction or (for large
//! shapes, where those are slow) an integral. The other is its complement. The argument comes
//! with its logarithm, which stands in where the argument itself has underflowed or overflowed.

use std::f64::consts::LN_2;

use super::gamma::lgamma_step;
use super::jet::Jet;
use super::{deviance, digamma, digamma_rest, digamma_step, exp_m1_mx, lbeta, lgamma_rest, ln_ratio, log1m_exp};
use crate::lanes::Real;

/// Shapes from which the integrand is close enough to a normal or exponential one for quadrature.
const LARGE_SHAPE: f64 = 100.0;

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

lane_by_lane! {
    /// ln P(a, y) if `side` is negative, and ln Q(a, y) if it is positive.
    ln_gamma_tail(a, y, ln_y, side) = gamma_tail(a, y, ln_y, side > 0.0).ln.value;
    ln_gamma_tail_by_shape(a, y, ln_y, side) = gamma_tail(a, y, ln_y, side > 0.0).ln.by_a;
    ln_gamma_tail_by_ln(a, y, ln_y, side) = gamma_tail(a, y, ln_y, side > 0.0).by_ln;

    /// ln I(x; a, b), where `odds` is x / (1 - x).
    ln_beta_tail(a, b, odds, ln_odds) = beta_tail(a, b, odds, ln_odds).ln.value;
    ln_beta_tail_by_a(a, b, odds, ln_odds) = beta_tail(a, b, odds, ln_odds).ln.by_a;
    ln_beta_tail_by_b(a, b, odds, ln_odds) = beta_tail(a, b, odds, ln_odds).ln.by_b;
    ln_beta_tail_by_ln(a, b, odds, ln_odds) = beta_tail(a, b, odds, ln_odds).by_ln;

    /// The log CDF of the standard Student's t distribution.
    ln_student_cdf(nu, z) = student_tail(nu, z).ln.value;
    ln_student_cdf_by_nu(nu, z) = student_tail(nu, z).ln.by_a;
    ln_student_cdf_by_z(nu, z) = if z.abs() < 1e-20 * nu.sqrt().min(1.0) {
        2.0 * (-lbeta(0.5 * nu, 0.5)).exp() / nu.sqrt()
    } else {
        student_tail(nu, z).by_ln / z
    };
}

/// The log of a tail's mass, with its derivatives in the shapes and in the log of the argument.
#[derive(Clone, Copy)]
struct Tail {
    ln: Jet,
    by_ln: f64,
}

impl Tail {
    fn invalid() -> Self {
        let (ln, by_ln) = (Jet::new(f64::NAN, f64::NAN, f64::NAN), f64::NAN);
        Self { ln, by_ln }
    }

    fn flat(value: f64) -> Self {
        let (ln, by_ln) = (Jet::constant(value), 0.0);
        Self { ln, by_ln }
    }

    /// The tail whose mass is exp(`kernel`) / `hazard`, above the argument if `side` is positive.
    fn from_hazard(kernel: Jet, hazard: Jet, side: f64) -> Self {
        let (ln, by_ln) = (kernel - hazard.ln(), -side * hazard.value);
        Self { ln, by_ln }
    }

    fn complement(self) -> Self {
        let Jet { value, by_a, by_b } = self.ln;
        let odds = (-value).exp_m1();
        if odds == f64::INFINITY {
            return Self::flat(-value.exp());
        }
        let ln = Jet::new(log1m_exp(value), -by_a / odds, -by_b / odds);
        let by_ln = -self.by_ln / odds;
        Self { ln, by_ln }
    }
}

/// first + a₁ / (b₁ + a₂ / (b₂ + ..)), summed forwards by Steed's method. `pair(m)` gives aₘ, bₘ.
fn continued_fraction(first: Jet, pair: impl Fn(f64) -> (Jet, Jet)) -> Jet {
    let (numerator, mut denominator) = pair(1.0);
    let mut term = numerator / denominator;
    let mut sum = first + term;
    for m in 2..MOST_TERMS {
        let (a, b) = pair(f64::from(m));
        let carried = a / denominator;
        denominator = b + carried;
        term = term * carried / denominator * -1.0;
        sum = sum + term;
        if term.is_negligible(sum) {
            break;
        }
    }
    sum
}

/// The reciprocal of the integral of exp(-`fall(s)`) over s > 0, where `fall` is convex and begins
/// as `slope` s + `curvature` s² / 2.
fn hazard_by_quadrature(slope: f64, curvature: f64, fall: impl Fn(f64) -> Jet) -> Jet {
    // Even at the least shape, the true fall at this width is over 36.
    const FALL: f64 = 52.0;
    let half = 0.5 * slope;
    let width = FALL / (half + half.hypot((0.5 * FALL).sqrt() * curvature.sqrt()));
    let mut sum = Jet::constant(0.0);
    for (node, weight) in GAUSS {
        for s in [node * width, (1.0 - node) * width] {
            let Jet { value, by_a, by_b } = fall(s);
            sum = sum + Jet::new(1.0, -by_a, -by_b) * (weight * (-value).exp());
        }
    }
    Jet::constant(1.0 / width) / sum
}

/// ln(y^a e^-y / Γ(a)).
fn gamma_kernel(a: f64, y: f64, ln_y: f64) -> Jet {
    if a < 10.0 || y < 1e-300 {
        return Jet::new(a * ln_y - y - libm::lgamma(a), ln_y - digamma(a), 0.0);
    }
    let by_a = ln_ratio(y, a, y - a) - digamma_rest(a);
    Jet::new(-deviance(a, y, a - y) - lgamma_rest(a), by_a, 0.0)
}

/// The lower tail for a shape below 1, where it may be within rounding of 1. It is
/// exp(`lead`) / Γ(1 + a) times 1 + a Σ cₙ / (a + n), where cₙ = cₙ₋₁ `factor(n)` / n.
fn small_shape_tail(a: Jet, lead: Jet, kernel: f64, factor: impl Fn(f64) -> Jet) -> Tail {
    let (mut coefficient, mut sum) = (Jet::constant(1.0), Jet::constant(0.0));
    for n in 1..MOST_TERMS {
        let n = f64::from(n);
        coefficient = coefficient * factor(n) * (1.0 / n);
        let term = coefficient / (a + n);
        sum = sum + term;
        if term.is_negligible(sum) {
            break;
        }
    }
    let ln_factorial = Jet::new(lgamma_step(1.0, a.value), digamma(1.0 + a.value), 0.0);
    let rest = (a * sum).ln_1p();
    let by_ln = a.value * (kernel - rest.value).exp();
    let ln = lead - ln_factorial + rest;
    Tail { ln, by_ln }
}

fn gamma_tail(a: f64, y: f64, ln_y: f64, upper: bool) -> Tail {
    if !(a > 0.0 && a.is_finite() && y >= 0.0) {
        return Tail::invalid();
    }
    let shape = Jet::new(a, 1.0, 0.0);
    let found_upper = y > if a < LARGE_SHAPE { a + 1.0 } else { a };
    let side = if found_upper { 1.0 } else { -1.0 };
    let tail = if ln_y == f64::NEG_INFINITY || y == f64::INFINITY {
        Tail::flat(f64::NEG_INFINITY)
    } else if a < 1.0 && !found_upper {
        small_shape_tail(shape, shape * ln_y, -y, |_| Jet::constant(-y))
    } else {
        let hazard = if a >= LARGE_SHAPE {
            let slope = (y - a).abs();
            hazard_by_quadrature(slope, y, |s| Jet::new(slope * s + y * exp_m1_mx(side * s), -side * s, 0.0))
        } else if found_upper {
            let first = Jet::new(y - a + 1.0, -1.0, 0.0);
            continued_fraction(first, |m| ((shape + -m) * m, first + 2.0 * m))
        } else {
            let (mut term, mut sum) = (Jet::constant(1.0), Jet::constant(1.0));
            for n in 1..MOST_TERMS {
                term = term * y / (shape + f64::from(n));
                sum = sum + term;
                if term.is_negligible(sum) {
                    break;
                }
            }
            shape / sum
        };
        Tail::from_hazard(gamma_kernel(a, y, ln_y), hazard, side)
    };
    if upper == found_upper { tail } else { tail.complement() }
}

/// A probability and its complement, each with its logarithm and each to full relative accuracy.
#[derive(Clone, Copy)]
struct Split {
    x: f64,
    y: f64,
    ln_x: f64,
    ln_y: f64,
}

impl Split {
    fn from_odds(odds: f64, ln_odds: f64) -> Self {
        let least = odds.min(1.0 / odds);
        let ln_y = -least.ln_1p();
        let split = Self {
            x: least / (1.0 + least),
            y: 1.0 / (1.0 + least),
            ln_x: ln_y + if least < 1e-300 { -ln_odds.abs() } else { least.ln() },
            ln_y,
        };
        if odds > 1.0 { split.flip() } else { split }
    }

    fn flip(self) -> Self {
        Self { x: self.y, y: self.x, ln_x: self.ln_y, ln_y: self.ln_x }
    }
}

/// ln(x^a y^b / B(a, b)).
fn beta_kernel(a: f64, b: f64, at: Split) -> Jet {
    let n = a + b;
    if n < 20.0 || at.x.min(at.y) < 1e-300 {
        return Jet::new(
            a * at.ln_x + b * at.ln_y - lbeta(a, b),
            at.ln_x + digamma_step(a, b),
            at.ln_y + digamma_step(b, a),
        );
    }
    let gap = a * at.y - b * at.x;
    let rest = lgamma_rest(n) - lgamma_rest(a) - lgamma_rest(b);
    Jet::new(
        rest - deviance(a, n * at.x, gap) - deviance(b, n * at.y, -gap),
        digamma_rest(n) - digamma_rest(a) - ln_ratio(a, n * at.x, gap),
        digamma_rest(n) - digamma_rest(b) - ln_ratio(b, n * at.y, -gap),
    )
}

/// I(x; a, b) for x at or below the bulk.
fn lower_beta_tail(a: f64, b: f64, at: Split) -> Tail {
    let Split { x, y, ln_x, ln_y } = at;
    let (shape_a, shape_b) = (Jet::new(a, 1.0, 0.0), Jet::new(b, 0.0, 1.0));
    if ln_x == f64::NEG_INFINITY {
        return Tail::flat(ln_x);
    }
    if a < 1.0 {
        let rising = Jet::new(lgamma_step(b, a), digamma(a + b), digamma_step(b, a));
        let lead = shape_a * ln_x + rising;
        return small_shape_tail(shape_a, lead, b * ln_y, |n| (shape_b + -n) * -x);
    }
    let gap = shape_a * y - shape_b * x;
    let hazard = if a.min(b) >= LARGE_SHAPE {
        // At log odds lower by s, the density has fallen by gap s + (a + b) bend.
        hazard_by_quadrature(gap.value, (a + b) * x * y, |s| {
            let bend = if s < 30.0 {
                (y * exp_m1_mx(x * s) + x * exp_m1_mx(-y * s)).ln_1p()
            } else {
                x * s + (y + x * (-s).exp()).ln()
            };
            gap * s + (shape_a + shape_b) * bend
        })
    } else {
        // The even part of the usual fraction (DiDonato and Morris, 1992), in which x near 1 costs
        // no digits.
        let first = shape_a / (shape_a + 1.0) * (gap + 1.0);
        continued_fraction(first, |m| {
            let below = shape_a + (2.0 * m - 1.0);
            let shared = (shape_b + -m) * (m * x);
            let numerator = (shape_a + (m - 1.0)) / below * ((shape_a + shape_b + (m - 1.0)) * x / below) * shared;
            let last = (shape_a + m) / (below + 2.0) * (gap + (1.0 + m * (1.0 + y)));
            (numerator, shared / below + last + m)
        })
    };
    Tail::from_hazard(beta_kernel(a, b, at), hazard, -1.0)
}

fn beta_tail(a: f64, b: f64, odds: f64, ln_odds: f64) -> Tail {
    if !(a > 0.0 && b > 0.0 && (a + b).is_finite() && odds >= 0.0) {
        return Tail::invalid();
    }
    let at = Split::from_odds(odds, ln_odds);
    let margin = if a.min(b) < LARGE_SHAPE { 1.0 } else { 0.0 };
    if odds <= (a + margin) / (b + margin) {
        return lower_beta_tail(a, b, at);
    }
    let Tail { ln, by_ln } = lower_beta_tail(b, a, at.flip()).complement();
    let (ln, by_ln) = (Jet::new(ln.value, ln.by_b, ln.by_a), -by_ln);
    Tail { ln, by_ln }
}

/// The lower tail at z, with its derivatives in `nu` and in ln |z|.
fn student_tail(nu: f64, z: f64) -> Tail {
    let both = beta_tail(0.5 * nu, 0.5, nu / z / z, nu.ln() - 2.0 * z.abs().ln());
    let by_nu = 0.5 * both.ln.by_a + both.by_ln / nu;
    let outer = Tail { ln: Jet::new(both.ln.value - LN_2, by_nu, 0.0), by_ln: -2.0 * both.by_ln };
    if z < 0.0 { outer } else { outer.complement() }
}
