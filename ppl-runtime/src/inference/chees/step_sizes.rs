//! The step size that the chains share, and the smaller ones that bring stragglers to them in warm-up.

use crate::backends::ensemble::Outcome;

/// A chain counts as accepting at least this often, or one divergence would bring the harmonic mean to 0.
const LEAST_ACCEPTANCE: f64 = 0.01;
/// Leapfrog steps on a standard normal are unstable beyond this.
const LARGEST_STEP: f64 = 2.0;
const SMALLEST_STEP: f64 = 1e-150;
/// So many failures in a row are seldom chance.
const FAILURES_OF_A_STRAGGLER: i32 = 3;
/// This takes a step down by a factor of about a million.
const MOST_FAILURES: i32 = 24;

pub(super) struct StepSizes {
    target: f64,
    log_step: f64,
    /// The sum of the values that `settle` will average, and their number.
    log_steps: (f64, f64),
    /// For each chain, its recent failures less its successes.
    failures: Vec<i32>,
}

impl StepSizes {
    pub fn new(target: f64, dim: usize, chains: usize) -> Self {
        let log_step = (0.25 / (dim as f64).powf(0.25)).ln();
        Self { target, log_step, log_steps: (0.0, 0.0), failures: vec![0; chains] }
    }

    pub fn shared(&self) -> f64 {
        self.log_step.exp()
    }

    /// One chain among a thousand hardly moves the shared step, and would stay for ever where that is too large.
    pub fn each(&self) -> Vec<f64> {
        let own = |&failures: &i32| self.shared() * 0.5_f64.powi((failures - FAILURES_OF_A_STRAGGLER + 1).max(0));
        self.failures.iter().map(own).collect()
    }

    /// `age` is the number of draws under the present metric.
    pub fn learn(&mut self, age: usize, outcomes: &[Outcome]) {
        let mut tries = 0.0;
        for (failures, outcome) in self.failures.iter_mut().zip(outcomes) {
            let has_failed = outcome.acceptance < LEAST_ACCEPTANCE;
            let is_straggler = *failures >= FAILURES_OF_A_STRAGGLER;
            tries += if has_failed || is_straggler { LEAST_ACCEPTANCE } else { outcome.acceptance }.recip();
            *failures = if has_failed { MOST_FAILURES.min(*failures + 1) } else { 0.max(*failures - 1) };
        }
        let gain = 0.35 / (1.0 - self.target) * (1.0 + age as f64 / 10.0).sqrt().recip().max(0.15);
        let change = (gain * (outcomes.len() as f64 / tries - self.target)).clamp(-0.7, 0.7);
        self.log_step = (self.log_step + change).clamp(SMALLEST_STEP.ln(), LARGEST_STEP.ln());
    }

    /// Counts the shared step towards the one to sample with.
    pub fn note(&mut self) {
        self.log_steps = (self.log_steps.0 + self.log_step, self.log_steps.1 + 1.0);
    }

    /// From here on no step may depend on a chain's past, or its draws would be biased.
    pub fn settle(&mut self) {
        self.log_step = self.log_steps.0 / self.log_steps.1;
        self.failures.fill(0);
    }
}
