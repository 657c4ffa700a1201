//! The options of `model.smc()`.

use crate::backends::choice::{Backend, Gradient};
use crate::base::error::Result;
use crate::inference::smc::fit::fit;
use crate::inference::smc::request::SmcRequest;
use crate::program::erased::ErasedModel;
use crate::results::trace::groups::Trace;

/// Options for [`Model::smc`](crate::Model::smc).
#[derive(Clone)]
#[must_use = "nothing is sampled until `run` is called"]
pub struct Smc {
    request: SmcRequest,
}

impl Smc {
    pub(super) fn new(model: ErasedModel) -> Self {
        Self { request: SmcRequest::new(model) }
    }

    /// The number of particles in each chain, which become its draws. 2000 by default.
    pub fn particles(mut self, particles: usize) -> Self {
        self.request.particles = particles;
        self
    }

    /// The number of independent runs, 4 by default. Their agreement is the check on the result.
    pub fn chains(mut self, chains: usize) -> Self {
        self.request.chains = chains;
        self
    }

    /// The effective share of the particles that each step in temperature keeps, 0.6 by default.
    /// A larger share takes more and smaller steps, and is more accurate.
    pub fn ess_share(mut self, share: f64) -> Self {
        self.request.ess_share = share;
        self
    }

    /// Fixes the result. Without a seed, each run differs, and records the seed that it took.
    pub fn seed(mut self, seed: u64) -> Self {
        self.request.seed = Some(seed);
        self
    }

    /// Chooses where the density is computed.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.request.backend = backend;
        self
    }

    /// Chooses how the posterior's gradient is made.
    pub fn gradient(mut self, gradient: Gradient) -> Self {
        self.request.gradient = gradient;
        self
    }

    /// Keeps only these latents and deterministics.
    pub fn variables(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names = names.into_iter().map(|name| name.as_ref().to_owned());
        self.request.keep.variables = Some(names.collect());
        self
    }

    /// Whether to keep the pointwise log likelihood.
    pub fn log_likelihood(mut self, on: bool) -> Self {
        self.request.keep.log_likelihood = on;
        self
    }

    /// Whether to keep each latent's log prior, which has no Jacobian.
    pub fn log_prior(mut self, on: bool) -> Self {
        self.request.keep.log_prior = on;
        self
    }

    /// Whether to keep a bad verdict off the standard error stream.
    pub fn quiet(mut self, on: bool) -> Self {
        self.request.quiet = on;
        self
    }

    /// Equally weighted draws. In `sample_stats`, `log_marginal_likelihood` holds each chain's
    /// estimate at every draw, and `lp` the log density.
    pub fn run(self) -> Result<Trace> {
        fit(&self.request)
    }
}
