//! A zero within a bracket, by inverse quadratic interpolation where that is safe and by halving elsewhere
//! (Chandrupatla, 1997). The last digits take only a step or two, so it always finds them all.

use super::formula::{Formula, Sheet};
use super::slopes::{Directions, solution};
use super::state::State;
use crate::ir::Problem;

/// A zero at 0 is found to within this share of the bracket.
const SMALLEST: f64 = 1e-30;

/// A change of sign is a pole or a jump if the value there is more than this share of that at the bracket's ends.
const MOST_LEFT: f64 = 1e-4;

pub(super) fn solve<'g>(sheet: Sheet<'g>, problem: &Problem) -> Formula<'g> {
    let value_at = |x| sheet.of(problem.body).given(&[(problem.scalar, x)]);
    let [low, high] = problem.ends.map(|end| sheet.of(end));
    let (at_low, at_high, mut state) = (value_at(low), value_at(high), State::new(sheet));
    // `a` is the newest point, `b` lies across the zero from it, and `c` has just left the bracket.
    let [a, b, c, fa, fb, fc] = [low, high, low, at_low, at_high, at_low].map(|first| state.variable(first));

    let is_a_best = fa.abs().below(fb.abs());
    let (best, left, width) = (is_a_best.pick(a, b), is_a_best.pick(fa, fb), (b - a).abs());
    let tolerance = 2.0 * f64::EPSILON * best.abs() + SMALLEST * (high - low).abs();
    let is_found = left.equals(0.0) | width.at_most(2.0 * tolerance);
    let is_bracket = fa.at_most(0.0) & fb.at_least(0.0) | fa.at_least(0.0) & fb.at_most(0.0);

    let (along, rise) = ((a - b) / (c - b), (fa - fb) / (fc - fb));
    let is_safe = (rise * rise).below(along) & ((1.0 - rise) * (1.0 - rise)).below(1.0 - along);
    let interpolated = fa / (fb - fa) * (fc / (fb - fc)) + (c - a) / (b - a) * (fa / (fc - fa)) * (fb / (fc - fb));
    let x = (a + is_safe.pick(interpolated, 0.5) * (b - a)).max(a.min(b) + tolerance).min(a.max(b) - tolerance);
    let value = value_at(x);
    let keeps_sign = value.below(0.0).equals(fa.below(0.0));
    for ([newest, across, dropped], new) in [([a, b, c], x), ([fa, fb, fc], value)] {
        state.update(newest, new);
        state.update(across, keeps_sign.pick(across, newest));
        state.update(dropped, keeps_sign.pick(newest, across));
    }
    let last = state.run(is_bracket & !is_found, problem.limits.max_steps);

    let [first, second] = [at_low, at_high].map(|value| value.is_finite().pick(value.abs(), 1.0));
    let is_zero = is_bracket & is_found & left.abs().at_most(MOST_LEFT * first.max(second)) & (high - low).is_finite();
    sheet.list(&[last(is_zero.pick(best, f64::NAN))])
}

/// By the implicit function theorem.
pub(super) fn slopes<'g>(sheet: Sheet<'g>, problem: &Problem) -> Formula<'g> {
    let (body, directions) = (sheet.of(problem.body), Directions::of(sheet, problem));
    let at_zero = [(problem.scalar, solution(sheet, problem).at(&[sheet.of(0)]))];
    let steepness = body.along(&[(problem.scalar, sheet.of(1.0))]);
    let slope = |p| body.tangent(&mut directions.tangents(p, &[])).weighing(-1.0 / steepness).given(&at_zero);
    sheet.of(1).array(|_| directions.count.array(slope))
}
