//! A step of the explicit pair of orders 5 and 4 (Dormand and Prince, 1980).

use super::formula::Formula;
use super::ode::{Equation, Step};

const TIMES: [f64; 4] = [1.0 / 5.0, 3.0 / 10.0, 4.0 / 5.0, 8.0 / 9.0];

/// The last stage is taken at the new state.
const STAGES: [&[f64]; 6] = [
    &[1.0 / 5.0],
    &[3.0 / 40.0, 9.0 / 40.0],
    &[44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0],
    &[19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0],
    &[9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0],
    &[35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0],
];

const ERRORS: [f64; 7] =
    [71.0 / 57600.0, 0.0, -71.0 / 16695.0, 71.0 / 1920.0, -17253.0 / 339200.0, 22.0 / 525.0, -1.0 / 40.0];

pub(super) fn step<'g>(equation: &Equation<'g>, t: Formula<'g>, y: Formula<'g>, end: Formula<'g>) -> Step<'g> {
    let (space, h) = (equation.space, end - t);
    let (mut slopes, mut next) = (vec![equation.slope(t, y)], y);
    for (stage, weights) in STAGES.into_iter().enumerate() {
        next = space.vector(|i| y.at(&[i]) + h * combination(weights, &slopes, i));
        slopes.push(equation.slope(TIMES.get(stage).map_or(end, |&share| t + share * h), next));
    }
    Step { next, error: space.vector(|i| h * combination(&ERRORS, &slopes, i)), implicit: None }
}

/// Element `i` of a weighted sum of vectors.
pub(super) fn combination<'g>(weights: &[f64], vectors: &[Formula<'g>], i: Formula<'g>) -> Formula<'g> {
    let terms = weights.iter().zip(vectors).filter(|(weight, _)| **weight != 0.0);
    terms.fold(i.sheet.of(0.0), |total, (&weight, vector)| total + weight * vector.at(&[i]))
}
