//! What a backend must do for a density.

use crate::base::error::Error;

/// Computes a log density and its gradient. Slices must have the right length. A point's result
/// depends neither on its companions in a batch nor on the number of threads.
pub(crate) trait Evaluator: Send {
    fn dim(&self) -> usize;

    fn logp_grad(&mut self, position: &[f64], gradient: &mut [f64]) -> f64;

    /// How many points it would like at once.
    fn batch_width(&self) -> usize {
        1
    }

    /// Any number of points, one after another. The results may differ from those of `logp_grad`
    /// by rounding, so a chain must keep to one of the two.
    fn logp_grad_batch(&mut self, positions: &[f64], gradients: &mut [f64], logps: &mut [f64]) {
        let dim = self.dim();
        for (point, logp) in logps.iter_mut().enumerate() {
            let range = point * dim..(point + 1) * dim;
            *logp = self.logp_grad(&positions[range.clone()], &mut gradients[range]);
        }
    }

    /// Why a log density came back NaN, which only a failing device or rank can cause.
    fn take_failure(&mut self) -> Option<Error> {
        None
    }
}
