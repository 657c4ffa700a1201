//! Computes again, with dual numbers, the slopes that reverse mode could not.
//!
//! An intermediate value that overflows, or infinite data, can put `0 * inf` into the gradient of a
//! finite density. The compiler guards the places that it foresees. Guarding every product would slow
//! all models down, so the rest are left to dual numbers, which do guard every one.

use std::sync::Arc;

use ppl_math::lanes::Dual;

use super::duals::Forward;
use crate::backends::evaluator::Evaluator;
use crate::base::error::Error;
use crate::program::bound::Bound;
use crate::program::tables::FrameKernel;

/// Below this log density no sampler goes on, so a large model is not worth many passes.
const HOPELESS: f64 = -1e100;
const COORDINATES_WHEN_HOPELESS: usize = 64;

pub(crate) struct WithFallback {
    bound: Arc<Bound>,
    kernel: FrameKernel<Dual>,
    /// Made on first use, which for most models never comes.
    duals: Option<Forward>,
    reverse: Box<dyn Evaluator>,
}

impl WithFallback {
    pub fn new(reverse: Box<dyn Evaluator>, bound: Arc<Bound>, kernel: FrameKernel<Dual>) -> Self {
        Self { bound, kernel, duals: None, reverse }
    }

    #[inline]
    fn repair(&mut self, position: &[f64], logp: f64, gradient: &mut [f64]) {
        // Only a finite number times zero is a zero. Unlike a search, this runs in vector lanes.
        let bits = gradient.iter().fold(0, |bits, slope| bits | (slope * 0.0).to_bits());
        if bits << 1 != 0 && logp.is_finite() {
            self.compute_again(position, logp, gradient);
        }
    }

    #[cold]
    fn compute_again(&mut self, position: &[f64], logp: f64, gradient: &mut [f64]) {
        let duals = self.duals.get_or_insert_with(|| Forward::new(Arc::clone(&self.bound), self.kernel));
        let most = if logp < HOPELESS { COORDINATES_WHEN_HOPELESS } else { usize::MAX };
        let spoilt: Vec<usize> = (0..gradient.len()).filter(|&at| !gradient[at].is_finite()).take(most).collect();
        for coordinates in spoilt.chunks(Dual::TANGENTS) {
            let total = duals.pass(position, coordinates.iter().copied());
            if !total.value.is_finite() || total.tangents.iter().any(|slope| !slope.is_finite()) {
                return;
            }
            coordinates.iter().zip(total.tangents).for_each(|(&at, slope)| gradient[at] = slope);
        }
    }
}

impl Evaluator for WithFallback {
    fn dim(&self) -> usize {
        self.reverse.dim()
    }

    fn logp_grad(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        let logp = self.reverse.logp_grad(position, gradient);
        self.repair(position, logp, gradient);
        logp
    }

    fn batch_width(&self) -> usize {
        self.reverse.batch_width()
    }

    fn logp_grad_batch(&mut self, positions: &[f64], gradients: &mut [f64], logps: &mut [f64]) {
        self.reverse.logp_grad_batch(positions, gradients, logps);
        let dim = self.dim();
        for (point, &logp) in logps.iter().enumerate() {
            let range = point * dim..(point + 1) * dim;
            self.repair(&positions[range.clone()], logp, &mut gradients[range]);
        }
    }

    fn take_failure(&mut self) -> Option<Error> {
        self.reverse.take_failure()
    }
}
