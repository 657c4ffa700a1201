//! A model as another tool's sampler sees it: a density, and the maps between values and coordinates.

use std::sync::Arc;

use super::density::Density;
use super::model::Model;
use crate::backends::choice::Backend;
use crate::backends::open::Evaluators;
use crate::base::error::Result;
use crate::program::bound::Bound;
use crate::program::erased::{ErasedModel, Eraser};
use crate::program::kernels::Scratch;
use crate::results::trace::layout::Layout;
use crate::run::initial::points;
use crate::run::record::Recorder;

/// Positions must have `Bound::dim` coordinates. Variables are positions in `ModelInfo::variables`.
#[derive(Clone)]
pub struct Driven {
    model: ErasedModel,
}

impl Driven {
    /// Fails if the model has no density that a gradient alone can explore.
    pub fn new<M: Model>(model: &M) -> Result<Self> {
        let driven = Self { model: Eraser::<M>::new(model.bound()).density().jacobian().initial().record().finish() };
        driven.density().try_logp_grad_batch(&[], &mut [], &mut [])?;
        Ok(driven)
    }

    pub fn bound(&self) -> &Bound {
        &self.model.bound
    }

    pub fn density(&self) -> Density {
        Density::new(Evaluators::new(&self.model))
    }

    /// The transforms' share of the density, with its gradient written to `gradient`.
    pub fn log_jacobian(&self, position: &[f64], gradient: &mut [f64], scratch: &mut Scratch<f64>) -> f64 {
        (self.model.jacobian().kernel)(0.0, &self.model.bound, position, gradient, scratch)
    }

    pub fn constrainer(&self) -> Constrainer {
        Constrainer(Recorder::new(&self.model, Backend::default()))
    }

    /// The position at which some variables have these row-major values. The others keep their coordinates in `rest`.
    pub fn unconstrain(&self, given: Vec<(usize, Vec<f64>)>, rest: &[f64]) -> Result<Vec<f64>> {
        points::unconstrain_some(&self.model, given, rest)
    }

    /// The name and any labels that a trace gives to each axis of a variable.
    pub fn axes(&self, variable: usize) -> Vec<(String, Option<Arc<[String]>>)> {
        let layout = Layout::of_variable(self.bound(), variable);
        layout.dims.into_iter().zip(layout.labels).collect()
    }
}

/// Finds the values of all that a fit would keep, at one position after another.
pub struct Constrainer(Recorder);

impl Constrainer {
    pub fn variables(&self) -> &[usize] {
        self.0.variables()
    }

    /// `seed` and `draw` fix the draws of what the position does not settle.
    pub fn move_to(&mut self, position: &[f64], seed: u64, draw: usize) {
        self.0.record(position, seed, 0, draw);
    }

    /// Row-major, with indices from 0.
    pub fn values(&self, variable: usize) -> &[f64] {
        self.0.values(variable)
    }

    /// The same as a trace holds them.
    pub fn coded_values(&self, variable: usize) -> impl Iterator<Item = f64> {
        self.0.coded_values(variable)
    }
}
