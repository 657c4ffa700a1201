//! `model.density()`: the log density and its gradient, for the user's own algorithms.

use std::fmt;

use crate::backends::choice::{Backend, Gradient};
use crate::backends::evaluator::Evaluator;
use crate::backends::open::Evaluators;
use crate::base::error::{Error, ErrorKind, Result};

/// A model's log density, with all constants and log-Jacobians, as a function of the
/// unconstrained coordinates. It owns its scratch memory, so each thread needs its own.
///
/// A log density is never NaN: at an invalid point it is minus infinity, and the gradient there
/// means nothing. [`logp`](Self::logp) and [`logp_grad`](Self::logp_grad) return NaN only when the
/// call cannot be answered: a slice has the wrong length, observed data is absent, the model has
/// discrete unknowns, or the backend fails. [`try_logp`](Self::try_logp) and
/// [`try_logp_grad`](Self::try_logp_grad) say which.
pub struct Density {
    evaluators: Evaluators,
    backend: Backend,
    gradient: Gradient,
    evaluator: Option<Box<dyn Evaluator>>,
    unwanted_gradient: Vec<f64>,
}

impl Density {
    pub(super) fn new(evaluators: Evaluators) -> Self {
        Self {
            evaluators,
            backend: Backend::default(),
            gradient: Gradient::default(),
            evaluator: None,
            unwanted_gradient: Vec::new(),
        }
    }

    /// Chooses where the density is computed.
    #[must_use]
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, evaluator: None, ..self }
    }

    /// Chooses how the gradient is made.
    #[must_use]
    pub fn gradient(self, gradient: Gradient) -> Self {
        Self { gradient, evaluator: None, ..self }
    }

    /// The number of unconstrained coordinates.
    pub fn dim(&self) -> usize {
        self.evaluators.bound().dim()
    }

    /// The log density at `position`, or NaN where [`try_logp`](Self::try_logp) gives an error.
    pub fn logp(&mut self, position: &[f64]) -> f64 {
        self.try_logp(position).unwrap_or(f64::NAN)
    }

    /// The log density at `position`, with its gradient written to `gradient`. Both are NaN where
    /// [`try_logp_grad`](Self::try_logp_grad) gives an error.
    pub fn logp_grad(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        self.try_logp_grad(position, gradient).unwrap_or_else(|_| {
            gradient.fill(f64::NAN);
            f64::NAN
        })
    }

    /// The log density at `position`, or the reason why it cannot be computed.
    pub fn try_logp(&mut self, position: &[f64]) -> Result<f64> {
        let mut gradient = std::mem::take(&mut self.unwanted_gradient);
        gradient.resize(self.dim(), 0.0);
        let logp = self.try_logp_grad(position, &mut gradient);
        self.unwanted_gradient = gradient;
        logp
    }

    /// The log density at `position`, with its gradient written to `gradient`, or the reason why
    /// they cannot be computed.
    pub fn try_logp_grad(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let evaluator = self.evaluator(1, position, gradient)?;
        let logp = evaluator.logp_grad(position, gradient);
        if logp.is_nan() {
            evaluator.take_failure().map_or(Ok(()), Err)?;
        }
        Ok(logp)
    }

    /// Several points at once, as the samplers evaluate them. For tests and benchmarks.
    #[doc(hidden)]
    pub fn try_logp_grad_batch(&mut self, positions: &[f64], gradients: &mut [f64], logps: &mut [f64]) -> Result<()> {
        let evaluator = self.evaluator(logps.len(), positions, gradients)?;
        evaluator.logp_grad_batch(positions, gradients, logps);
        evaluator.take_failure().map_or(Ok(()), Err)
    }

    /// Opens the evaluator on first use, and checks that the slices hold this many points.
    #[inline]
    fn evaluator(&mut self, points: usize, position: &[f64], gradient: &[f64]) -> Result<&mut dyn Evaluator> {
        let evaluator = match &mut self.evaluator {
            Some(evaluator) => evaluator,
            unopened => {
                self.evaluators.bound().refuse_gibbs("a density by itself")?;
                unopened.insert(self.evaluators.open(self.backend, self.gradient)?)
            }
        };
        let bound = self.evaluators.bound();
        for (name, length) in [("position", position.len()), ("gradient", gradient.len())] {
            if length != points * bound.dim() {
                let message = format!(
                    "the {name} has {length} elements, but {} has {} unconstrained coordinates",
                    bound.info.name,
                    bound.dim()
                );
                return Err(Error::new(ErrorKind::Request, message));
            }
        }
        Ok(evaluator.as_mut())
    }
}

impl Clone for Density {
    fn clone(&self) -> Self {
        Self::new(self.evaluators.clone()).backend(self.backend).gradient(self.gradient)
    }
}

impl fmt::Debug for Density {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Density")
            .field("model", &self.evaluators.bound().info.name)
            .field("backend", &self.backend)
            .field("gradient", &self.gradient)
            .finish_non_exhaustive()
    }
}
