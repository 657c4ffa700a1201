//! The true density and its slopes from dual numbers, where eigenvalues are tied or close.
//!
//! Eigenvectors turn at a speed that goes as one over the gap, and a density that is smooth at the tie cancels that.
//! Rounding spoils the cancellation if the gap is narrow, and moving the values spoils the slope if it is wide. So the
//! gaps are widened step by step, for as long as rounding explains how each slope changes (Lepski's method).

use ppl_math::lanes::Dual;
use ppl_math::linalg::ties::{Seen, Treatment, treating};

/// How many times wider each step makes the gaps.
const WIDENING: f64 = 4.0;

/// Enough to go from the square of the rounding error to far beyond the largest eigenvalue.
const MOST_STEPS: usize = 80;

/// The most that rounding changes a slope by, as a share of the speed times the size of the vectors' adjoint.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// An error of this share of a slope is not worth another pass.
const NEGLIGIBLE: f64 = 1e-10;

/// Sets the terms of a density at a position.
pub(crate) type Pass<'a> = &'a mut dyn FnMut(&[Dual], &mut [Dual]);

/// Sets `terms` as `pass` does, but with true values and the best slopes. Returns what the decompositions held before
/// any widening. A density that has none takes one pass.
pub(crate) fn settle(pass: Pass<'_>, position: &[Dual], terms: &mut [Dual]) -> Seen {
    let first = treating(Treatment::Apart(0.0), || pass(position, terms));
    if first.least_gap == f64::INFINITY {
        return first;
    }
    let mut latest = terms.to_vec();
    let rounding = ROUNDING * response(pass, Treatment::Shaken, position, &mut latest);
    terms.iter_mut().zip(&latest).for_each(|(term, exact)| term.value = exact.value);
    latest.copy_from_slice(terms);

    let (mut gap, mut seen) = (first.least_gap.max(f64::EPSILON.powi(2)), first);
    let mut open = Vec::from_iter(0..Dual::TANGENTS);
    for _ in 0..MOST_STEPS {
        let (before, errors) = (latest.clone(), seen.speeds.map(|speed| rounding * speed));
        open.retain(|&direction| errors[direction] > NEGLIGIBLE * (1.0 + slope(&before, direction).abs()));
        if open.is_empty() {
            break;
        }
        gap *= WIDENING;
        seen = treating(Treatment::Apart(gap), || pass(position, &mut latest));
        open.retain(|&direction| (slope(&latest, direction) - slope(&before, direction)).abs() <= errors[direction]);
        // The bound on rounding is generous, so the last step within it has already gone too far.
        for &direction in &open {
            terms.iter_mut().zip(&before).for_each(|(term, best)| term.tangents[direction] = best.tangents[direction]);
        }
    }
    first
}

/// How fast the density changes when nothing moves but the eigenvectors. It leaves the true values in `terms`.
pub(crate) fn response(pass: Pass<'_>, treatment: Treatment, position: &[Dual], terms: &mut [Dual]) -> f64 {
    let still = Vec::from_iter(position.iter().map(|x| Dual::constant(x.value)));
    treating(treatment, || pass(&still, terms));
    (0..Dual::TANGENTS).fold(0.0, |most, direction| slope(terms, direction).abs().max(most))
}

fn slope(terms: &[Dual], direction: usize) -> f64 {
    terms.iter().map(|term| term.tangents[direction]).sum()
}
