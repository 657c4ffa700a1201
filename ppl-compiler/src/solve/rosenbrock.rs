//! A step of Rodas, a linearly implicit pair of orders 4 and 3 for stiff equations (Hairer and Wanner, 1996).
//!
//! Each stage is one linear system, so there is no inner iteration for lanes to disagree about.

use super::dormand_prince::combination;
use super::formula::Formula;
use super::ode::{Equation, Step};
use super::space::Space;
use crate::differentiate::Tangents;

const GAMMA: f64 = 0.25;
const TIMES: [f64; 4] = [0.0, 0.386, 0.21, 0.63];
/// What each stage takes of the slope's rate of change with time alone.
const DRIFTS: [f64; 4] = [0.25, -0.1043, 0.1035, -0.0362];

/// The state at which the fifth stage is taken. The sixth, and the new state, each add the stage before.
const FIFTH: [f64; 6] = [1.221224509226641, 6.019134481288629, 12.53708332932087, -0.687886036105895, 1.0, 1.0];
const STATES: [&[f64]; 4] = [
    &[],
    &[1.544],
    &[0.9466785280815826, 0.2557011698983284],
    &[3.314825187068521, 2.896124015972201, 0.9986419139977817],
];

const COUPLINGS: [&[f64]; 6] = [
    &[],
    &[-5.6688],
    &[-2.430093356833875, -0.2063599157091915],
    &[-0.1073529058151375, -9.594562251023355, -20.47028614809616],
    &[7.496443313967647, -10.24680431464352, -33.99990352819905, 11.7089089320616],
    &[8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136, -6.058818238834054],
];

/// The linear systems of a step.
pub(super) struct Implicit<'g> {
    jacobian: Formula<'g>,
    inverse: Formula<'g>,
    /// Each right side, and its solution.
    stages: Vec<[Formula<'g>; 2]>,
}

pub(super) fn step<'g>(equation: &Equation<'g>, t: Formula<'g>, y: Formula<'g>, end: Formula<'g>) -> Step<'g> {
    let (space, h) = (equation.space, end - t);
    let ([jacobian, drift], per_step) = (equation.derivatives(t, y), 1.0 / h);
    let shifted = space.matrix(|i| space.vector(|j| i.equals(j).pick(per_step / GAMMA, 0.0) - jacobian.at(&[i, j])));
    let (inverse, mut solutions, mut stages) = (space.inverse(shifted), Vec::new(), Vec::new());
    let state =
        |weights: &[f64], solutions: &[Formula<'g>]| space.vector(|i| y.at(&[i]) + combination(weights, solutions, i));
    for (stage, couplings) in COUPLINGS.into_iter().enumerate() {
        let time = TIMES.get(stage).map_or(end, |&share| if share == 0.0 { t } else { t + share * h });
        let slope = equation.slope(time, state(STATES.get(stage).copied().unwrap_or(&FIFTH), &solutions));
        let right = space.vector(|i| {
            let own = slope.at(&[i]) + per_step * combination(couplings, &solutions, i);
            DRIFTS.get(stage).map_or(own, |&share| own + share * h * drift.at(&[i]))
        });
        solutions.push(space.product(inverse, right));
        stages.push([right, solutions[stage]]);
    }
    Step {
        next: state(&FIFTH, &solutions),
        error: solutions[5],
        implicit: Some(Implicit { jacobian, inverse, stages }),
    }
}

impl<'g> Implicit<'g> {
    /// Tells `tangents` how each stage changes, which takes no second inverse.
    pub fn differentiate(&self, space: Space<'g>, tangents: &mut Tangents) {
        let change = self.jacobian.tangent(tangents);
        for &[right, solution] in &self.stages {
            let (direct, through_matrix) = (right.tangent(tangents), space.product(change, solution));
            let moved = space.product(self.inverse, space.vector(|i| direct.at(&[i]) + through_matrix.at(&[i])));
            space.each_part(solution, moved, |part, tangent| tangents.assume(part.id, tangent.id));
        }
    }
}
