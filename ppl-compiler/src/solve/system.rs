//! A zero of a vector function, by Newton's method with damping.
//!
//! A step is kept if it shortens the next Newton step (Deuflhard, 2004), which is a test that the units of the
//! equations do not change. Where the Jacobian is singular, as it often is at a guess of zeros, or no step helps,
//! the point is nudged.

use super::formula::{Formula, Sheet};
use super::slopes::{Directions, solution};
use super::space::Space;
use super::state::State;
use crate::ir::Problem;

const MOST_UNROLLED: usize = 6;
const LEAST_DAMPING: f64 = 1e-8;
const STALLED: f64 = 1e-3;
const NUDGE: f64 = 0.1;

/// An unknown that should be 0 is left with about this share of the largest, by rounding.
const ROUNDING: f64 = 1e-14;

pub(super) fn solve<'g>(sheet: Sheet<'g>, problem: &Problem) -> Formula<'g> {
    let [unknowns, body, rtol, atol] =
        [problem.vector, problem.body, problem.limits.rtol, problem.limits.atol].map(|id| sheet.of(id));
    let (space, mut state) = (Space::of(unknowns, MOST_UNROLLED), State::new(sheet));
    let (x, damping, found) = (state.variable(problem.start), state.variable(1.0), state.variable(0.0));

    let [residuals, jacobian] = [body, space.jacobian(body, unknowns)].map(|own| own.given(&[(unknowns.id, x)]));
    let inverse = space.inverse(jacobian);
    let newton = space.product(inverse, residuals);
    let is_regular = space.squared_length(newton).is_finite() & damping.above(LEAST_DAMPING);

    // An unknown may be far smaller than `atol`, so that settles it only once steps have stopped helping.
    let (noise, size) = (atol + ROUNDING * space.largest(|i| x.at(&[i])), |i| x.at(&[i]).abs());
    let slack = damping.below(STALLED).pick(noise, 0.0);
    let is_close = space.sum(|i| newton.at(&[i]).abs().at_most(slack + rtol * size(i)).pick(0.0, 1.0)).equals(0.0);
    let is_exact = space.largest(|i| residuals.at(&[i])).equals(0.0);
    let share = is_close.pick(1.0, damping);
    let nudge = |i: Formula<'g>| x.at(&[i]).equals(0.0).pick(1.0, x.at(&[i])) * NUDGE / (i + 1.0).sqrt();
    let trial = space.vector(|i| x.at(&[i]) + (is_regular | is_close).pick(-share * newton.at(&[i]), nudge(i)));
    let next = space.product(inverse, body.given(&[(unknowns.id, trial)]));
    let relative = |step: Formula<'g>| {
        space.squared_length(space.vector(|i| step.at(&[i]) / (size(i) + newton.at(&[i]).abs() + noise)))
    };
    let is_better = relative(next).below((1.0 - 0.5 * damping) * relative(newton));

    state.update_if(!is_exact & (is_close | is_better | !is_regular), x, trial);
    state.update(damping, is_regular.pick(is_better.pick((4.0 * damping).min(1.0), 0.5 * damping), 1.0));
    state.update(found, (is_exact | is_close).pick(1.0, 0.0));
    let last = state.run(found.equals(0.0), problem.limits.max_steps);
    let (x, is_found) = (last(x), last(found).equals(1.0));
    space.vector(|i| is_found.pick(x.at(&[i]), f64::NAN))
}

/// By the implicit function theorem.
pub(super) fn slopes<'g>(sheet: Sheet<'g>, problem: &Problem) -> Formula<'g> {
    let (unknowns, body, directions) =
        (sheet.of(problem.vector), sheet.of(problem.body), Directions::of(sheet, problem));
    let (space, at_zero) = (Space::of(unknowns, MOST_UNROLLED), [(unknowns.id, solution(sheet, problem))]);
    let (inverse, slopes) =
        (space.inverse(space.jacobian(body, unknowns).given(&at_zero)), sheet.buffer(&[space.size, directions.count]));
    let fill = directions.count.repeat(|p| {
        let change = space.product(inverse, body.tangent(&mut directions.tangents(p, &[])).given(&at_zero));
        space.repeat(|i| slopes.set(&[i, p], -change.at(&[i])))
    });
    sheet.results([slopes], fill)[0]
}
