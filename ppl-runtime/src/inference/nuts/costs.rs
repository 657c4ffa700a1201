//! What a richer metric would cost and save. The figures are rough nanoseconds worked out from
//! sizes alone: a clock would make the draws depend on the machine's load.

use super::whitening::Whitening;
use crate::inference::metric::directions::Direction;

/// One cycle of the processor.
const CYCLE: f64 = 0.3;

/// One vectorised multiply-add.
const MULTIPLY_ADD: f64 = 0.05;

#[derive(Clone, Copy)]
pub(crate) struct Costs {
    dim: usize,
    /// A leapfrog step under a diagonal metric, with its gradient.
    plain_step: f64,
}

impl Costs {
    pub fn new(dim: usize, gradient_cycles: f64) -> Self {
        let plain_step = 60.0 + 1.5 * dim as f64 + CYCLE * gradient_cycles;
        Self { dim, plain_step }
    }

    pub fn step(&self, rank: usize) -> f64 {
        let work = Whitening::correction_work(self.dim, rank) as f64;
        let latency = if rank > 0 { 10.0 } else { 0.0 };
        self.plain_step + 2.0 * (latency + MULTIPLY_ADD * work)
    }

    /// How many times as long a step takes with that many more cycles.
    pub fn slowing(&self, cycles: f64) -> f64 {
        1.0 + CYCLE * cycles / self.plain_step
    }

    /// Fitting `rank` directions to `draws` draws.
    pub fn fit(&self, rank: usize, draws: usize) -> f64 {
        let (dim, rank, draws) = (self.dim as f64, rank as f64, draws as f64);
        5000.0 + (4.0 * rank + 150.0) * rank * rank + (3.0 + 0.4 * rank) * dim * draws
    }

    /// How many of `directions`, most extreme first, give the most effective draws for the work.
    pub fn best_rank(&self, directions: &[Direction]) -> usize {
        let cost = |rank: usize| self.step(rank) * steps_per_draw(self.dim, &directions[rank..]);
        let best = (0..=directions.len()).min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(0);
        // The estimate of steps is exact only for a normal posterior, so a small gain is no gain.
        if cost(best) * 1.1 < cost(0) { best } else { 0 }
    }
}

/// The reciprocal of the step size that `uncorrected` directions allow, up to a constant.
pub(super) fn stiffness(dim: usize, uncorrected: &[Direction]) -> f64 {
    let fourth_powers = uncorrected.iter().map(|direction| direction.variance.powi(-2));
    (fourth_powers.sum::<f64>() + (dim - uncorrected.len()) as f64).powf(0.25)
}

/// A trajectory must cross the widest direction in steps that the narrow ones allow (Langmore and
/// others, arXiv:1905.09813).
fn steps_per_draw(dim: usize, uncorrected: &[Direction]) -> f64 {
    let variances = uncorrected.iter().map(|direction| direction.variance);
    variances.fold(1.0, f64::max).sqrt() * stiffness(dim, uncorrected)
}
