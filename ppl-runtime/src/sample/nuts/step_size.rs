//! Step-size adaptation: a Robbins-Monro search for the target acceptance rate.
//!
//! The gain falls only when the error changes sign (Kesten 1958), so a step size that is far off is
//! corrected at a steady rate. Dual averaging swings more widely, and each swing to a small step
//! is paid for with a long trajectory.

use crate::sample::archive::Archive;

pub(super) struct StepSize {
    target: f64,
    log_step: f64,
    /// How often the acceptance rate has crossed the target.
    crossings: f64,
    was_above: bool,
    log_mean: f64,
    mean_weight: f64,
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
        }
    }

    pub fn current(&self) -> f64 {
        self.log_step.exp()
    }

    /// The recent step sizes' geometric mean, which is the one to sample with.
    pub fn mean(&self) -> f64 {
        self.log_mean.exp()
    }

    pub fn update(&mut self, acceptance_rate: f64) {
        let error = acceptance_rate - self.target;
        if (error > 0.0) != self.was_above {
            self.was_above = !self.was_above;
            self.crossings += 1.0;
        }
        // Near 1 the rate responds less to the step size, so the gain must be larger.
        let gain = 0.4 / (1.0 - self.target) / (1.0 + self.crossings / 3.0);
        self.log_step = (self.log_step + (gain * error).clamp(-1.5, 0.7)).clamp(-200.0, 20.0);
        // Weights grow linearly, so the search's first steps fade from the mean.
        self.mean_weight += 1.0;
        self.log_mean += (self.log_step - self.log_mean) * 2.0 / (self.mean_weight + 1.0);
    }

    /// Searches afresh under a new metric, which calls for a step about `factor` times the old one.
    pub fn restart(&mut self, factor: f64, draws_so_far: usize) {
        self.log_step += factor.ln();
        self.log_mean = self.log_step;
        self.mean_weight = 0.0;
        let settled = (draws_so_far as f64 / 16.0).min(12.0);
        self.crossings = self.crossings.min(settled);
    }

    pub fn visit(&mut self, archive: &mut Archive<'_>) {
        archive.real(&mut self.log_step);
        archive.real(&mut self.crossings);
        archive.flag(&mut self.was_above);
        archive.real(&mut self.log_mean);
        archive.real(&mut self.mean_weight);
    }
}
