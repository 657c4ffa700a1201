//! The options of `model.sample()`.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use crate::backends::choice::{Backend, Gradient};
use crate::base::error::Result;
use crate::data::input::DataValue;
use crate::data::setting::Setting;
use crate::inference::sampler::Sampler;
use crate::program::erased::ErasedModel;
use crate::results::trace::groups::Trace;
use crate::run::conditioning::conditioned;
use crate::run::initial::jitter::Jitter;
use crate::run::initial::per_chain::ChainInitvals;
use crate::run::options::{MOST_CHAINS, Options, Store};
use crate::run::stop::CancelHandle;

/// A request for posterior draws, made by [`Model::sample`](crate::Model::sample).
///
/// By default it runs 4 chains of [`Nuts`](crate::Nuts), each with 1000 draws of warm-up and 1000
/// that are kept.
#[derive(Clone)]
#[must_use = "nothing is sampled until `.run()`"]
pub struct Sampling {
    model: ErasedModel,
    sampler: Sampler,
    target_accept: Option<f64>,
    centring: Option<bool>,
    conditions: Vec<Setting>,
    options: Options,
}

impl Sampling {
    pub(super) fn new(model: ErasedModel) -> Self {
        let (sampler, target_accept, centring, conditions, options) = Default::default();
        Self { model, sampler, target_accept, centring, conditions, options }
    }

    /// The number of chains, from 1 to 10,000 (default 4).
    pub fn chains(mut self, chains: usize) -> Self {
        self.options.chains = Some(chains);
        self
    }

    /// Runs only the chains with these numbers, which count from 0. It needs a [`seed`](Self::seed).
    ///
    /// A chain's draws depend on its number and not on its companions, so separate processes can
    /// run some each, and [`Trace::merge`] gives the trace that one process would have made.
    pub fn chain_numbers(mut self, numbers: impl IntoIterator<Item = usize>) -> Self {
        self.options.chain_numbers = Some(numbers.into_iter().take(MOST_CHAINS + 1).collect());
        self
    }

    /// The number of warm-up draws in each chain (default 1000).
    pub fn tune(mut self, tune: usize) -> Self {
        self.options.tune = tune;
        self
    }

    /// The number of draws that each chain keeps (default 1000).
    pub fn draws(mut self, draws: usize) -> Self {
        self.options.draws = draws;
        self
    }

    /// Fixes the draws on a given backend and processor, whatever the number of threads. Without a
    /// seed each run differs; the trace's `seed` attribute says which was used.
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = Some(seed);
        self
    }

    /// Overrides the model's start values: one [`Initvals`](crate::Initvals) for all chains, or a list of
    /// one each.
    pub fn initvals(mut self, initvals: impl ChainInitvals) -> Self {
        self.options.initvals = initvals.to_starts();
        self
    }

    /// Makes a latent an observation with this value: one for all its elements, or an array of its shape. Its `~`
    /// still counts, so the other latents learn from it. Repeat the call for several latents.
    pub fn condition(mut self, name: &str, value: impl DataValue) -> Self {
        Setting::add(&mut self.conditions, name, value);
        self
    }

    /// The noise on start values: `false` for none, or a [`Jitter`]. By default only `moment`
    /// starts are jittered.
    pub fn jitter(mut self, jitter: impl Into<Jitter>) -> Self {
        self.options.jitter = jitter.into();
        self
    }

    /// Sets the acceptance rate of whichever sampler runs, in place of its own
    /// ([`Nuts::target_accept`](crate::Nuts::target_accept)). Raise it when a few draws diverge.
    pub fn target_accept(mut self, rate: f64) -> Self {
        self.target_accept = Some(rate);
        self
    }

    /// Switches [`Nuts::centring`](crate::Nuts::centring) on or off.
    pub fn centring(mut self, on: bool) -> Self {
        self.centring = Some(on);
        self
    }

    /// Where the density runs. If the sampler names a backend too, they must agree.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.options.backend = Some(backend);
        self
    }

    /// How the gradient is made (default [`Gradient::Reverse`]).
    pub fn gradient(mut self, gradient: Gradient) -> Self {
        self.options.gradient = gradient;
        self
    }

    /// The sampler: `"nutpie[simd]".parse()?`, or `Nuts::new().target_accept(0.9).into()`.
    pub fn sampler(mut self, sampler: Sampler) -> Self {
        self.sampler = sampler;
        self
    }

    /// Keeps only these latents and deterministics. The others cost no memory, and the draws do not
    /// change.
    pub fn variables(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names = names.into_iter().map(|name| name.as_ref().to_owned());
        self.options.keep.variables = Some(names.collect());
        self
    }

    /// Whether to keep the warm-up draws, in `warmup_posterior` and `warmup_sample_stats`.
    pub fn save_warmup(mut self, on: bool) -> Self {
        self.options.save_warmup = on;
        self
    }

    /// Whether to keep the pointwise log likelihood, which LOO needs, in `log_likelihood`.
    pub fn log_likelihood(mut self, on: bool) -> Self {
        self.options.keep.log_likelihood = on;
        self
    }

    /// Whether to keep each latent's log prior, which tests of prior sensitivity need, in `log_prior`.
    /// It is the density of the constrained value, so it has no Jacobian.
    pub fn log_prior(mut self, on: bool) -> Self {
        self.options.keep.log_prior = on;
        self
    }

    /// Whether to print nothing: no progress bars, notes or bad verdict. [`Trace::verdict`] still
    /// gives the verdict.
    pub fn quiet(mut self, on: bool) -> Self {
        self.options.quiet = on;
        self
    }

    /// Streams the draws to a Zarr store, in memory that does not grow with their number. What is
    /// at `path` is replaced only if it is a complete trace.
    pub fn store(mut self, path: impl AsRef<Path>) -> Self {
        let (path, resume) = (path.as_ref().to_owned(), false);
        self.options.store = Some(Store { path, resume });
        self
    }

    /// Like [`store`](Self::store), but continues the run at `path` if there is one, to the draws
    /// that an unbroken run would have made. Another model, other data or other options are refused.
    pub fn resume(mut self, path: impl AsRef<Path>) -> Self {
        let (path, resume) = (path.as_ref().to_owned(), true);
        self.options.store = Some(Store { path, resume });
        self
    }

    /// Stops, with an incomplete trace, when `handle` is cancelled.
    pub fn cancel_with(mut self, handle: &CancelHandle) -> Self {
        self.options.cancel = handle.clone();
        self
    }

    /// Stops, with an incomplete trace, once the run has taken this long.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.options.time_limit = Some(limit);
        self
    }

    /// Whether Ctrl-C stops the run, with an incomplete trace, in place of ending the process. A
    /// second press ends the process. The previous handler is put back afterwards.
    pub fn cancel_on_ctrl_c(mut self, on: bool) -> Self {
        self.options.ctrl_c = on;
        self
    }

    /// Samples, and prints the verdict to standard error if it is bad.
    ///
    /// A cancelled run returns what it has: see [`Trace::is_complete`]. If a chain fails the others
    /// still finish, and the result is an error whose [`trace`](crate::Error::trace) holds every draw.
    pub fn run(mut self) -> Result<Trace> {
        if let Some(rate) = self.target_accept {
            self.sampler.set_target_accept(rate);
        }
        if let Some(on) = self.centring {
            self.sampler.set_centring(on)?;
        }
        self.sampler.sample(conditioned(&self.model, &self.conditions)?, self.options)
    }
}

impl fmt::Debug for Sampling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sampling")
            .field("model", &self.model.bound.info.name)
            .field("sampler", &self.sampler)
            .field("target_accept", &self.target_accept)
            .field("centring", &self.centring)
            .field("conditions", &self.conditions)
            .field("options", &self.options)
            .finish()
    }
}
