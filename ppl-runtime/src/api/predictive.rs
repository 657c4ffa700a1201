//! The options of forward sampling.

use crate::backends::choice::Backend;
use crate::base::error::Result;
use crate::data::input::DataValue;
use crate::data::setting::Setting;
use crate::inference::predictive::request::{Purpose, Request};
use crate::inference::predictive::summaries::ElementSummaries;
use crate::program::erased::ErasedModel;
use crate::results::trace::groups::Trace;

/// Options for [`Model::prior_predictive`](crate::Model::prior_predictive).
#[derive(Clone)]
#[must_use = "nothing is drawn until `run` is called"]
pub struct PriorPredictive {
    pub(super) request: Request,
    pub(super) draws: usize,
}

/// Options for [`Model::posterior_predictive`](crate::Model::posterior_predictive) and
/// [`Model::predictions`](crate::Model::predictions), which make one draw for each of the fit's.
#[derive(Clone)]
#[must_use = "nothing is drawn until `run` is called"]
pub struct PosteriorPredictive<'a> {
    request: Request,
    fit: &'a Trace,
}

fn owned(names: impl IntoIterator<Item = impl AsRef<str>>) -> impl Iterator<Item = String> {
    names.into_iter().map(|name| name.as_ref().to_owned())
}

macro_rules! forward_options {
    () => {
        /// Fixes the draws. Without a seed, each run differs, and records the seed that it took.
        pub fn seed(mut self, seed: u64) -> Self {
            self.request.seed = Some(seed);
            self
        }

        /// Chooses where the draws are made.
        pub fn backend(mut self, backend: Backend) -> Self {
            self.request.backend = backend;
            self
        }

        /// Keeps only these variables. The choice changes none of their draws.
        pub fn variables(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
            self.request.variables = Some(owned(names).collect());
            self
        }

        /// Holds these observed variables at their bound values, in place of drawing them. What
        /// reads them follows those values, but nothing learns from them. Gaps are still drawn.
        pub fn given(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
            self.request.given.extend(owned(names));
            self
        }

        /// Sets data or a variable to this value, whatever would have caused it: one value for all its elements, or
        /// an array of its shape. All that depends on it is drawn afresh, latents too. Repeat the call for several.
        pub fn intervene(mut self, name: &str, value: impl DataValue) -> Self {
            Setting::add(&mut self.request.interventions, name, value);
            self
        }

        /// Draws as if the model had no `target +=`, where a potential would be an error. This
        /// suits a potential that is a likelihood, when it is the priors that are being checked.
        pub fn ignore_potentials(mut self) -> Self {
            self.request.ignore_potentials = true;
            self
        }
    };
}

impl PriorPredictive {
    pub(crate) fn new(model: ErasedModel) -> Self {
        Self { request: Request::new(model, Purpose::Prior), draws: 1000 }
    }

    /// The number of draws, 1000 by default.
    pub fn draws(mut self, draws: usize) -> Self {
        self.draws = draws;
        self
    }

    forward_options!();

    /// One chain: observed variables in `prior_predictive`, and the others in `prior`.
    pub fn run(self) -> Result<Trace> {
        self.request.intervened(None)?.prior(self.draws)?.into_trace()
    }

    /// Summarises each element of the draws that `run` would give, without keeping them.
    pub fn summarise(self) -> Result<ElementSummaries> {
        self.request.intervened(None)?.prior(self.draws)?.into_summaries()
    }
}

impl<'a> PosteriorPredictive<'a> {
    pub(crate) fn new(model: ErasedModel, purpose: Purpose, fit: &'a Trace) -> Self {
        let request = Request::new(model, purpose);
        Self { request, fit }
    }

    forward_options!();

    /// Makes these variables afresh, from this model, in place of taking them from the fit.
    pub fn redraw(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.request.redraw.extend(owned(names));
        self
    }

    /// Allows groups along these dimensions that the fit has not seen. Their latents are drawn
    /// from their prior, given the fitted ones.
    pub fn new_groups(mut self, dims: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.request.new_groups.extend(owned(dims));
        self
    }

    /// Continues the fit along a time dimension, which is longer in this model.
    ///
    /// Latents keep their fitted steps and draw the rest. Observed series keep their history, and
    /// draw what is missing. The history is this model's data, or the fit's where that is absent.
    pub fn forecast(mut self, dim: impl Into<String>) -> Self {
        self.request.forecast = Some(dim.into());
        self
    }

    /// A trace with the group `posterior_predictive` or `predictions`. Its attributes `reused`,
    /// `recomputed` and `drawn` list where each variable came from.
    pub fn run(self) -> Result<Trace> {
        self.request.intervened(Some(self.fit))?.posterior(self.fit)?.into_trace()
    }

    /// Summarises each element of the draws that `run` would give, without keeping them.
    pub fn summarise(self) -> Result<ElementSummaries> {
        self.request.intervened(Some(self.fit))?.posterior(self.fit)?.into_summaries()
    }
}
