//! Step-size adaptation: a Robbins-Monro search for the target acceptance rate.
//!
//! The gain falls only when the error changes sign (Kesten 1958), so a step size that is far off is
//! corrected at a steady rate. Dual averaging swings more widely, and each swing to a small step
//! is paid for with a long trajectory.

use super::phase::Step;
use crate::base::archive::Archive;

/// Under a fitted metric, three steps of this size make half an orbit. Larger ones would save no
/// gradients, and would only send each draw to its mirror image.
const LARGEST_WHITENED: f64 = 1.0;

/// An energy error above this shows a region where the step size is unstable. It is far below a
/// divergence, because those are too rare in one warm-up to be counted.
const UNSTABLE: f64 = 15.0;

/// With this share of draws from unstable trajectories, the tolerated rejection rate is divided by 4.
const UNSTABLE_SHARE: f64 = 0.008;

/// The most that it is divided by.
const MOST_CAUTION: f64 = 16.0;

/// The search follows the region that the chain is in, and warm-up may end in an easy one. So after this
/// many unstable trajectories, the step to sample with stays below a share of their typical one.
const FEWEST_UNSTABLE: f64 = 4.0;
const SHARE_OF_UNSTABLE_STEP: f64 = 0.5;

pub(super) struct StepSize {
    target: f64,
    log_step: f64,
    /// How often the acceptance rate has crossed the target.
    crossings: f64,
    was_above: bool,
    log_mean: f64,
    mean_weight: f64,
    /// Whether the metric has been fitted, so that the posterior's scale is about 1.
    whitened: bool,
    watched: f64,
    unstable: f64,
    /// The sum of the logarithms of their step sizes.
    log_unstable_steps: f64,
}

impl StepSize {
    pub fn new(step_size: f64, target: f64) -> Self {
        Self {
            target,
            log_step: step_size.ln(),
            crossings: 0.0,
            was_above: false,
            log_mean: step_size.ln(),
            mean_weight: 0.0,
            whitened: false,
            watched: 0.0,
            unstable: 0.0,
            log_unstable_steps: 0.0,
        }
    }

    fn step(&self, log_size: f64) -> Step {
        match self.whitened {
            true => Step::balanced(log_size.exp()),
            false => Step::plain(log_size.exp()),
        }
    }

    pub fn current(&self) -> Step {
        self.step(self.log_step)
    }

    /// The recent step sizes' geometric mean, unless that was unstable. It is the one to sample with.
    pub fn mean(&self) -> Step {
        if self.unstable < FEWEST_UNSTABLE {
            return self.step(self.log_mean);
        }
        self.step(self.log_mean.min(self.log_unstable_steps / self.unstable + SHARE_OF_UNSTABLE_STEP.ln()))
    }

    /// Whether steps are about as large as they can be, which takes a nearly normal posterior.
    pub fn is_near_largest(&self) -> bool {
        self.whitened && self.log_mean > (0.92 * LARGEST_WHITENED).ln()
    }

    /// Notes a trajectory's largest energy error. The mean acceptance rate hardly feels a small
    /// region of high curvature, yet that is where a chain diverges and sticks.
    pub fn watch(&mut self, energy_error: f64) {
        self.watched += 1.0;
        if energy_error > UNSTABLE {
            self.unstable += 1.0;
            self.log_unstable_steps += self.log_step;
        }
    }

    pub fn update(&mut self, acceptance_rate: f64, transitions_per_draw: usize) {
        let share = transitions_per_draw as f64 * self.unstable / (self.watched + 100.0);
        let caution = (1.0 + share / UNSTABLE_SHARE).powi(2);
        let rejection = (1.0 - self.target) / caution.min(MOST_CAUTION);
        let error = acceptance_rate - (1.0 - rejection);
        if (error > 0.0) != self.was_above {
            self.was_above = !self.was_above;
            self.crossings += 1.0;
        }
        // Near 1 the rate responds less to the step size, so the gain must be larger.
        let gain = 0.4 / rejection / (1.0 + self.crossings / 3.0);
        self.shift((gain * error).clamp(-1.5, 0.7));
        // Weights grow linearly, so the search's first steps fade from the mean.
        self.mean_weight += 1.0;
        self.log_mean += (self.log_step - self.log_mean) * 2.0 / (self.mean_weight + 1.0);
    }

    fn shift(&mut self, change: f64) {
        let largest = if self.whitened { LARGEST_WHITENED } else { 1e9 };
        self.log_step = (self.log_step + change).clamp(-200.0, largest.ln());
    }

    /// Searches afresh under a new metric, which calls for a step about `factor` times the old one.
    pub fn restart(&mut self, factor: f64, draws_so_far: usize) {
        self.whitened = true;
        self.shift(factor.ln());
        self.log_unstable_steps += self.unstable * factor.ln();
        self.log_mean = self.log_step;
        self.mean_weight = 0.0;
        let settled = (draws_so_far as f64 / 16.0).min(12.0);
        self.crossings = self.crossings.min(settled);
    }

    /// Drops what was learnt in other coordinates.
    pub fn forget(&mut self) {
        (self.crossings, self.watched, self.unstable, self.log_unstable_steps) = (0.0, 0.0, 0.0, 0.0);
    }

    pub fn visit(&mut self, archive: &mut Archive<'_>) {
        archive.real(&mut self.log_step);
        archive.real(&mut self.crossings);
        archive.flag(&mut self.was_above);
        archive.real(&mut self.log_mean);
        archive.real(&mut self.mean_weight);
        archive.flag(&mut self.whitened);
        archive.real(&mut self.watched);
        archive.real(&mut self.unstable);
    }

    /// What the checkpoint of an earlier release lacks. Without it there is no limit on the step.
    pub fn visit_unstable_steps(&mut self, archive: &mut Archive<'_>) {
        match archive.has_ended() {
            true => self.log_unstable_steps = f64::INFINITY,
            false => archive.real(&mut self.log_unstable_steps),
        }
    }
}
