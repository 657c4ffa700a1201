//! A model's density, as nuts-rs wants it.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use nuts_rs::{CpuLogpFunc, CpuMathError, HasDims, LogpError};

use crate::backends::evaluator::Evaluator;
use crate::base::error::{Error, Result};
use crate::program::erased::ErasedModel;
use crate::program::solvers::FailedSolvers;
use crate::run::stop::Stop;

/// nuts-rs refuses a start where an element of the gradient is 0, and takes its first scales from
/// the elements' sizes. At the start alone, such an element is reported as this. A leapfrog step
/// is reversible for any force that depends only on position, so the draws stay exact.
const SLOPE_IN_PLACE_OF_ZERO: f64 = 1.0;

pub(super) struct Target<'a> {
    pub evaluator: Box<dyn Evaluator>,
    pub stop: &'a Stop,
    pub start: Vec<f64>,
    pub model: &'a ErasedModel,
    /// nuts-rs owns the target, so its chain collects these through a copy of the pointer.
    pub failed_solvers: Rc<Cell<FailedSolvers>>,
}

#[derive(Debug)]
pub(super) enum Fault {
    /// A divergence.
    NotFinite,
    Stopped,
    Device(Error),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFinite => f.write_str("the log density or its gradient is not finite"),
            Self::Stopped => f.write_str("the run was stopped"),
            Self::Device(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Fault {}

impl LogpError for Fault {
    fn is_recoverable(&self) -> bool {
        matches!(self, Self::NotFinite)
    }
}

impl HasDims for Target<'_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::new()
    }
}

impl CpuLogpFunc for Target<'_> {
    type LogpError = Fault;
    type FlowParameters = ();
    type ExpandedVector = ();

    fn dim(&self) -> usize {
        self.start.len()
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Fault> {
        if self.stop.is_due() {
            return Err(Fault::Stopped);
        }
        let logp = self.evaluator.logp_grad(position, gradient);
        if !(logp.is_finite() && gradient.iter().all(|slope| slope.is_finite())) {
            let mut failed = self.failed_solvers.get();
            failed.note(self.model, position, logp);
            self.failed_solvers.set(failed);
            return Err(self.evaluator.take_failure().map_or(Fault::NotFinite, Fault::Device));
        }
        if position == self.start {
            for slope in gradient.iter_mut().filter(|slope| !slope.is_normal()) {
                *slope = SLOPE_IN_PLACE_OF_ZERO;
            }
        }
        Ok(logp)
    }

    fn expand_vector<R: rand::Rng + ?Sized>(&mut self, _: &mut R, _: &[f64]) -> Result<(), CpuMathError> {
        Ok(())
    }
}
