//! Finds out whether a solver's failure is why a density is minus infinity.

use ppl_abi::SOLVERS;

use super::erased::ErasedModel;
use super::info::ModelInfo;

/// For each of `SOLVERS`, whether it has failed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct FailedSolvers(pub [bool; SOLVERS.len()]);

/// The positions in `SOLVERS` of those that a model calls.
pub(crate) fn solvers_of(info: &ModelInfo) -> Vec<usize> {
    (0..SOLVERS.len()).filter(|&solver| info.checks.iter().any(|check| check.solver == Some(solver))).collect()
}

impl FailedSolvers {
    /// Adds those that fail at a position whose log density is `logp`.
    #[inline]
    pub fn note(&mut self, model: &ErasedModel, position: &[f64], logp: f64) {
        if logp == f64::NEG_INFINITY {
            self.examine(model, position);
        }
    }

    #[cold]
    fn examine(&mut self, model: &ErasedModel, position: &[f64]) {
        let checks = model.bound.info.checks;
        // A trajectory that has flown off to infinity is no solver's fault.
        if checks.iter().any(|check| check.solver.is_some()) && position.iter().all(|x| x.is_finite()) {
            model.terms(position).failed_solvers.into_iter().for_each(|solver| self.0[solver] = true);
        }
    }

    pub fn include(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }
}
