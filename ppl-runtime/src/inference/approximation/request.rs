//! What the user asked of a quick answer.

use crate::backends::choice::{Backend, Gradient};
use crate::backends::evaluator::Evaluator;
use crate::backends::open::Evaluators;
use crate::base::error::{Result, refuse};
use crate::base::seed::fresh_seed;
use crate::data::setting::Setting;
use crate::program::erased::ErasedModel;
use crate::run::conditioning::conditioned;
use crate::run::initial::candidates::StartRequest;
use crate::run::initial::initvals::Initvals;
use crate::run::initial::jitter::Jitter;

/// The most climbs in one request.
pub(super) const MOST_CLIMBS: usize = 10_000;

#[derive(Clone)]
pub(crate) struct Request {
    /// It needs the capabilities `density`, `initial`, `record` and `reference`.
    pub model: ErasedModel,
    pub seed: Option<u64>,
    pub backend: Backend,
    pub gradient: Gradient,
    pub initvals: Initvals,
    pub jitter: Jitter,
    pub conditions: Vec<Setting>,
    pub max_steps: usize,
    pub quiet: bool,
}

impl Request {
    pub fn new(model: ErasedModel, max_steps: usize) -> Self {
        let (seed, backend, gradient, initvals, jitter, conditions, quiet) = Default::default();
        Self { model, seed, backend, gradient, initvals, jitter, conditions, max_steps, quiet }
    }

    /// `method` is its name in messages.
    pub(super) fn settle(&self, method: &str) -> Result<Search<'_>> {
        let model = conditioned(&self.model, &self.conditions)?;
        model.bound.refuse_gibbs(method)?;
        let (seed, backend) = (self.seed.unwrap_or_else(fresh_seed), self.backend.in_fits());
        let search = Search { request: self, evaluators: Evaluators::new(&model), model, seed, backend };
        search.open()?;
        if search.model.bound.dim() == 0 {
            return refuse(format!("{} has no continuous latents for {method} to move", self.model.bound.info.name));
        }
        Ok(search)
    }
}

/// A request that can be run.
pub(super) struct Search<'a> {
    pub request: &'a Request,
    /// With the request's conditions.
    pub model: ErasedModel,
    pub seed: u64,
    pub backend: Backend,
    evaluators: Evaluators,
}

impl Search<'_> {
    pub fn open(&self) -> Result<Box<dyn Evaluator>> {
        self.evaluators.open(self.backend, self.request.gradient)
    }

    /// Where the climb with this number begins.
    pub fn start(&self, number: usize, evaluator: &mut dyn Evaluator) -> Result<Vec<f64>> {
        let Request { initvals, jitter, .. } = self.request;
        let request = StartRequest { model: &self.model, initvals, jitter, seed: self.seed, chain: number };
        let start = request.hopeful(evaluator).map_err(|error| self.model.bound.warnings.explain(error))?;
        Ok(start.position)
    }
}
