//! The options of `model.loo(..)` and `model.sensitivity(..)`.

use crate::backends::choice::Backend;
use crate::base::error::Result;
use crate::inference::criticism::loo::LooRequest;
use crate::inference::criticism::power::PowerRequest;
use crate::program::erased::ErasedModel;
use crate::results::comparison::loo::Loo;
use crate::results::comparison::sensitivity::Sensitivity;
use crate::results::trace::groups::Trace;

/// Options for [`Model::loo`](crate::Model::loo).
#[derive(Clone)]
#[must_use = "nothing is computed until `run` is called"]
pub struct CrossValidation<'a> {
    request: LooRequest,
    fit: &'a Trace,
}

impl<'a> CrossValidation<'a> {
    pub(super) fn new(model: ErasedModel, fit: &'a Trace) -> Self {
        let (backend, variable, grouping, matches_moments, seed) = Default::default();
        Self { request: LooRequest { model, backend, variable, grouping, matches_moments, seed }, fit }
    }

    /// Takes the observations of this variable alone.
    pub fn of(mut self, variable: &str) -> Self {
        self.request.variable = Some(variable.to_owned());
        self
    }

    /// Leaves out a whole group at a time. `groups` names data with each observation's group, or a dimension.
    pub fn leave_out(mut self, groups: &str) -> Self {
        self.request.grouping = Some(groups.to_owned());
        self
    }

    /// Whether to repair each estimate whose Pareto k is too high, by moving the draws towards the posterior without it.
    pub fn moment_match(mut self, on: bool) -> Self {
        self.request.matches_moments = on;
        self
    }

    /// Chooses other draws of the latents of a group that is left out. Without it they are the same in every run.
    pub fn seed(mut self, seed: u64) -> Self {
        self.request.seed = seed;
        self
    }

    /// Chooses where the likelihood is computed. The CUDA backend leaves that to the processor.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.request.backend = backend;
        self
    }

    /// Fails if the trace is not a fit of this model to this data, or lacks some of its latents.
    pub fn run(self) -> Result<Loo> {
        self.request.run(self.fit)
    }
}

/// Options for [`Model::sensitivity`](crate::Model::sensitivity).
#[derive(Clone)]
#[must_use = "nothing is computed until `run` is called"]
pub struct PowerScaling<'a> {
    request: PowerRequest,
    fit: &'a Trace,
}

impl<'a> PowerScaling<'a> {
    pub(super) fn new(model: ErasedModel, fit: &'a Trace) -> Self {
        Self { request: PowerRequest { model, priors: None, variables: None }, fit }
    }

    /// Scales only the priors of these latents. In a hierarchy, name those at the top.
    pub fn priors(mut self, latents: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.request.priors = Some(latents.into_iter().map(|name| name.as_ref().to_owned()).collect());
        self
    }

    /// Gives rows only to these variables. By default all have them, but for deterministics of over 1000 elements.
    pub fn variables(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.request.variables = Some(names.into_iter().map(|name| name.as_ref().to_owned()).collect());
        self
    }

    /// Fails if the trace is not a fit of this model to this data, or lacks some of its latents.
    pub fn run(self) -> Result<Sensitivity> {
        self.request.run(self.fit)
    }
}
