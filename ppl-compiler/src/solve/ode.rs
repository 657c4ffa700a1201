//! Takes an ODE from each time to the next, in steps whose length follows an estimate of their error.
//!
//! The slopes are the tangents of those steps, which solve the sensitivity equations by the same method. One loop
//! takes every direction through a whole step, so that lanes can share it.

use super::formula::{Formula, Sheet};
use super::rosenbrock::Implicit;
use super::slopes::{Directions, call};
use super::space::Space;
use super::state::State;
use super::switches::{Point, Switches};
use super::{dormand_prince, rosenbrock};
use crate::ir::{Problem, Write};

/// States up to these sizes are unrolled. A stiff step has work for each pair of elements.
const MOST_UNROLLED: usize = 16;
const MOST_UNROLLED_IF_STIFF: usize = 6;

/// Each step may use this share of the tolerance, since the errors of steps add up. The stiff method overstates its own.
const SHARE_OF_TOLERANCE: f64 = 0.1;
const SHARE_IF_STIFF: f64 = 1.0;

/// A solve has stalled once its step is this share of the time, which rounding could no longer tell from others.
const SHORTEST: f64 = 16.0 * f64::EPSILON;

/// The step that crosses a switch, as a share of the usual one.
const TINY: f64 = 1e-11;
/// How much longer it may grow, where rounding keeps it from moving the state.
const MOST_STRETCH: f64 = 1e5;
/// A level that is flat for long, and then rises to its switch and falls again, is seen only by looking often.
const FEWEST_STEPS_IF_BENDING: f64 = 32.0;

pub(super) struct Equation<'g> {
    pub space: Space<'g>,
    time: Formula<'g>,
    state: Formula<'g>,
    body: Formula<'g>,
}

pub(super) struct Step<'g> {
    pub next: Formula<'g>,
    pub error: Formula<'g>,
    pub implicit: Option<Implicit<'g>>,
}

impl<'g> Equation<'g> {
    pub fn slope(&self, t: Formula<'g>, y: Formula<'g>) -> Formula<'g> {
        self.body.given(&[(self.time.id, t), (self.state.id, y)])
    }

    /// Those of the slope along the state, and along time.
    pub fn derivatives(&self, t: Formula<'g>, y: Formula<'g>) -> [Formula<'g>; 2] {
        let both = [self.space.jacobian(self.body, self.state), self.body.along(&[(self.time.id, t.sheet.of(1.0))])];
        // An infinite one, as of a root at 0, would stall the solver. Without it the steps are only shorter.
        let finite = |x: Formula<'g>| x.is_finite().pick(x, 0.0);
        let [jacobian, drift] = both.map(|own| own.given(&[(self.time.id, t), (self.state.id, y)]));
        let space = self.space;
        [space.matrix(|i| space.vector(|j| finite(jacobian.at(&[i, j])))), space.vector(|i| finite(drift.at(&[i])))]
    }
}

/// What passes from one time to the next. A solve that has failed has NaN for its step.
#[derive(Clone, Copy)]
struct Progress<'g> {
    t: Formula<'g>,
    step: Formula<'g>,
    y: Formula<'g>,
    /// A row for each element of the state, and a column for each direction.
    slopes: Formula<'g>,
}

struct Solver<'g> {
    sheet: Sheet<'g>,
    equation: Equation<'g>,
    is_stiff: bool,
    switches: Switches<'g>,
    directions: Directions<'g>,
    weights: Formula<'g>,
    rtol: Formula<'g>,
    atol: Formula<'g>,
    max_steps: Formula<'g>,
    /// The longest step, where there are switches.
    longest: Formula<'g>,
}

/// A step that may be taken.
struct Trial<'g> {
    step: Step<'g>,
    end: Formula<'g>,
    length: Formula<'g>,
    ends: [Point<'g>; 2],
    /// By how much the slope falls, if it is the tiny step across a switch.
    jump: Formula<'g>,
}

pub(super) fn solve<'g>(sheet: Sheet<'g>, problem: &Problem, is_stiff: bool) -> Formula<'g> {
    let [time, state, body] = [problem.scalar, problem.vector, problem.body].map(|id| sheet.of(id));
    let space = Space::of(state, if is_stiff { MOST_UNROLLED_IF_STIFF } else { MOST_UNROLLED });
    let (directions, limits) = (Directions::of(sheet, problem), problem.limits);
    let share = if is_stiff { SHARE_IF_STIFF } else { SHARE_OF_TOLERANCE };
    let (times, switches) = (sheet.of(problem.parameters[0]), Switches::of(sheet, problem));
    let span = times.at(&[times.shape()[0] - 1]) - problem.ends[0];
    let solver = Solver {
        sheet,
        equation: Equation { space, time, state, body },
        is_stiff,
        longest: if switches.may_bend() { span / FEWEST_STEPS_IF_BENDING } else { sheet.of(f64::INFINITY) },
        switches,
        weights: directions.weights(),
        rtol: share * sheet.of(limits.rtol),
        atol: share * sheet.of(limits.atol),
        // Slopes can need more steps than the solution, and should not fail where it does not.
        max_steps: sheet.of(limits.max_steps) * if directions.is_empty() { 1 } else { 4 },
        directions,
    };
    let [states, slopes] = solver.histories(times, solver.start(problem, span));
    let has_own_time = problem.along.first().is_some_and(|&first| problem.is_times(first));
    times.shape()[0].array(|row| {
        let (y, slopes) = (states.at(&[row + 1]), slopes.at(&[row + 1]));
        if problem.along.is_empty() {
            return y;
        }
        let (own, count) = (solver.equation.slope(times.at(&[row]), y), solver.directions.count);
        let first = usize::from(has_own_time);
        space.size.array(|i| {
            (count + first + 1).array(|p| {
                let rest = p.below(count + first).pick(slopes.at(&[i, p - first]), y.at(&[i]));
                if has_own_time { p.equals(0).pick(own.at(&[i]), rest) } else { rest }
            })
        })
    })
}

/// The solution, from the end of each row of its slopes.
pub(super) fn beside_slopes<'g>(sheet: Sheet<'g>, problem: &Problem) -> Formula<'g> {
    let both =
        call(sheet, Problem { along: problem.shares_slopes.clone(), shares_slopes: Vec::new(), ..problem.clone() });
    let shape = both.shape();
    shape[0].array(|row| shape[1].array(|i| both.at(&[row, i, shape[2] - 1])))
}

impl<'g> Solver<'g> {
    fn start(&self, problem: &Problem, span: Formula<'g>) -> Progress<'g> {
        let (sheet, space) = (self.sheet, self.equation.space);
        let (t, y) = (sheet.of(problem.ends[0]), sheet.of(problem.start));
        let slope = self.equation.slope(t, y);
        let natural = (space.largest(|i| y.at(&[i])) + self.atol) / space.largest(|i| slope.at(&[i]));
        let slopes = sheet.buffer(&[space.size, self.directions.count]);
        let fill = self.directions.count.repeat(|p| {
            let tangents = &mut self.directions.tangents(p, &[]);
            let (direct, later) = (y.tangent(tangents), t.tangent(tangents));
            space.repeat(|i| slopes.set(&[i, p], direct.at(&[i]) - later.weighing(slope.at(&[i]))))
        });
        Progress {
            t,
            step: (0.1 * natural).max(1e-3 * span + 100.0 * SHORTEST * t.abs()),
            y,
            slopes: sheet.results([slopes], fill)[0],
        }
    }

    /// The states and their slopes, at the start and then at each time.
    fn histories(&self, times: Formula<'g>, start: Progress<'g>) -> [Formula<'g>; 2] {
        let (sheet, space, count) = (self.sheet, self.equation.space, times.shape()[0]);
        let history = |own: Formula<'g>| sheet.buffer(&[vec![count + 1], own.shape()].concat());
        let [clocks, steps, states, slopes] = [start.t, start.step, start.y, start.slopes].map(history);
        let keep = |row: Formula<'g>, progress: Progress<'g>, is_sound: Formula<'g>| {
            let sound = |x: Formula<'g>| is_sound.pick(x, f64::NAN);
            let mut writes = vec![clocks.set(&[row], progress.t), steps.set(&[row], sound(progress.step))];
            writes.push(space.repeat(|i| states.set(&[row, i], sound(progress.y.at(&[i])))));
            if !self.directions.is_empty() {
                let column = |p| space.repeat(|i| slopes.set(&[row, i, p], sound(progress.slopes.at(&[i, p]))));
                writes.push(self.directions.count.repeat(column));
            }
            sheet.sequence(&writes)
        };
        let all = count.repeat(|row| {
            let [t, step, y, slopes] = [clocks, steps, states, slopes].map(|history| history.at(&[row]));
            let goal = times.at(&[row]);
            let reached = self.advance(Progress { t, step, y: space.vector(|i| y.at(&[i])), slopes }, goal);
            keep(row + 1, reached, reached.t.equals(goal))
        });
        let all = sheet.sequence(&[keep(sheet.of(0), start, sheet.of(true)), all]);
        let [_, _, states, slopes] = sheet.results([clocks, steps, states, slopes], all);
        [states, slopes]
    }

    fn advance(&self, from: Progress<'g>, goal: Formula<'g>) -> Progress<'g> {
        let (sheet, space, mut state) = (self.sheet, self.equation.space, State::new(self.sheet));
        let [t, step, y] = [from.t, from.step, from.y].map(|first| state.variable(first));
        let slopes = if self.directions.is_empty() { from.slopes } else { state.variable(from.slopes) };
        let now = Progress { t, step, y, slopes };

        // A step that nearly reaches the goal is stretched, to spare a short one after it.
        let rest = goal - t;
        let mut length = (1.05 * step).at_least(rest).pick(rest, step);
        let approach = (!self.switches.is_empty()).then(|| [f64::INFINITY, 1.0].map(|first| state.variable(first)));
        let (slope, mut is_tiny) = (self.equation.slope(t, y), sheet.of(false));
        let here = self.switches.point(&[t, y], &[sheet.of(1.0), slope]);
        if let Some([limit, stretch]) = approach {
            let tiny = stretch * (TINY * step.min(goal - from.t) + 4.0 * f64::EPSILON * t.abs());
            let limit = limit.min(self.switches.next_by_clock(&here) - 0.5 * tiny);
            is_tiny = limit.at_most(tiny);
            length = is_tiny.pick(tiny.min(rest), length.min(limit).min(self.longest));
        }
        let end = length.at_least(rest).pick(goal, t + length);
        let trial = self.trial(now, here, end, is_tiny);
        let (next, length, [here, there]) = (trial.step.next, trial.length, &trial.ends);

        let mut error = space.largest(|i| trial.step.error.at(&[i]) / self.tolerance(&[y.at(&[i]), next.at(&[i])]));
        let moved = (!self.directions.is_empty()).then(|| self.move_slopes(now, &trial));
        error = moved.map_or(error, |[_, worst]| error.max(worst.at(&[])));
        let is_finite = space.largest(|i| next.at(&[i])).is_finite();
        let (is_accurate, crosses) = (error.at_most(1.0) & is_finite, self.switches.any_between(here, there));
        let bends = self.switches.any_bends(here, end);
        let is_overshoot = (crosses | bends) & !is_tiny;
        let is_taken = is_accurate & !is_overshoot;
        // Errors go as the fourth or fifth power of the length, and a fourth root is quick.
        let growth = (is_finite & error.equals(error)).pick((0.85 / error.sqrt().sqrt()).max(0.1).min(5.0), 0.1);
        // A step that was cut short says little about how long one could be.
        let proposed = (is_accurate & length.below(0.99 * step)).pick(step.max(growth * length), growth * length);
        state.update(step, is_overshoot.pick(step, proposed));
        state.update(t, is_taken.pick(end, t));
        state.update_if(is_taken, y, next);
        moved.into_iter().for_each(|[moved, _]| state.update_if(is_taken, slopes, moved));
        if let Some([limit, stretch]) = approach {
            let shorter = bends.pick(0.4 * length, self.switches.shorter_step(here, there, length));
            state.update(limit, is_overshoot.pick(shorter, crosses.pick(f64::INFINITY, limit.max(3.0 * length))));
            state.update_if(is_tiny, stretch, crosses.pick(1.0, (4.0 * stretch).min(MOST_STRETCH)));
        }
        let last = state.run(t.below(goal) & step.above(SHORTEST * t.abs()), self.max_steps.id);
        Progress { t: last(t), step: last(step), y: last(y), slopes: last(slopes) }
    }

    fn tolerance(&self, sizes: &[Formula<'g>]) -> Formula<'g> {
        self.atol + self.rtol * sizes[1..].iter().fold(sizes[0].abs(), |largest, size| largest.max(size.abs()))
    }

    fn trial(
        &self,
        Progress { t, y, .. }: Progress<'g>,
        here: Point<'g>,
        end: Formula<'g>,
        is_tiny: Formula<'g>,
    ) -> Trial<'g> {
        let (equation, space, length) = (&self.equation, self.equation.space, end - t);
        let mut step = if self.is_stiff { rosenbrock::step } else { dormand_prince::step }(equation, t, y, end);
        // Euler's rule sees only the near side of a switch.
        let slope = equation.slope(t, y);
        step.next = space.vector(|i| is_tiny.pick(y.at(&[i]) + length * slope.at(&[i]), step.next.at(&[i])));
        step.error = space.vector(|i| is_tiny.pick(0.0, step.error.at(&[i])));
        let (beyond, there) = (equation.slope(end, step.next), self.switches.point(&[end, step.next], &[]));
        let jump = space.vector(|i| is_tiny.pick(slope.at(&[i]) - beyond.at(&[i]), 0.0));
        Trial { step, end, length, ends: [here, there], jump }
    }

    /// The slopes after a step, and the greatest of their errors as a share of the tolerance.
    fn move_slopes(&self, Progress { y, slopes, .. }: Progress<'g>, trial: &Trial<'g>) -> [Formula<'g>; 2] {
        let (sheet, space, [here, there]) = (self.sheet, self.equation.space, &trial.ends);
        let (moved, worst) = (sheet.buffer(&slopes.shape()), sheet.buffer(&[]));
        let fill = self.directions.count.repeat(|p| {
            let tangents = &mut self.directions.tangents(p, &[(y.id, space.vector(|i| slopes.at(&[i, p])))]);
            // The steps are the solver's own choice, and no part of what is differentiated.
            tangents.hold(trial.end.id);
            trial.step.implicit.iter().for_each(|implicit| implicit.differentiate(space, tangents));
            let (next, error) = (trial.step.next.tangent(tangents), trial.step.error.tangent(tangents));
            let (delay, weight) = (self.switches.delay(here, there, trial.length, tangents), self.weights.at(&[p]));
            let write = space.repeat(|i| moved.set(&[i, p], next.at(&[i]) + delay.weighing(trial.jump.at(&[i]))));
            let own = space.largest(|i| {
                weight * error.at(&[i])
                    / self.tolerance(&[y.at(&[i]), weight * slopes.at(&[i, p]), weight * next.at(&[i])])
            });
            sheet.sequence(&[write, worst.write(Write::Max, &[], own)])
        });
        sheet.results([moved, worst], fill)
    }
}
