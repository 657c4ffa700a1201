//! The options of `model.check()`.

use crate::backends::choice::Backend;
use crate::base::error::Result;
use crate::inference::check::request::CheckRequest;
use crate::program::erased::ErasedModel;
use crate::run::initial::initvals::Initvals;
use crate::run::initial::jitter::Jitter;

/// Options for [`Model::check`](crate::Model::check).
#[derive(Clone)]
#[must_use = "nothing is checked until `run` is called"]
pub struct Check {
    request: CheckRequest,
}

impl Check {
    pub(super) fn new(model: ErasedModel) -> Self {
        Self { request: CheckRequest::new(model) }
    }

    /// Picks other points and draws. The default is 0, so a test does the same each time.
    pub fn seed(mut self, seed: u64) -> Self {
        self.request.seed = seed;
        self
    }

    /// Holds this backend to the scalar one. The default is the fastest CPU backend.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.request.backend = Some(backend);
        self
    }

    /// The starts that the model will be sampled with.
    pub fn initvals(mut self, initvals: &Initvals) -> Self {
        self.request.initvals = initvals.clone();
        self
    }

    /// The jitter that the model will be sampled with.
    pub fn jitter(mut self, jitter: impl Into<Jitter>) -> Self {
        self.request.jitter = jitter.into();
        self
    }

    /// Accepts that nothing depends on these latents, as when they are predictions.
    pub fn allow_unused(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names = names.into_iter().map(|name| name.as_ref().to_owned());
        self.request.allowed_unused.extend(names);
        self
    }

    /// Leaves out the checks on forward draws, for a model that is only ever fitted.
    pub fn skip_draws(mut self) -> Self {
        self.request.skip_draws = true;
        self
    }

    /// Runs every check. The error lists all that failed, each with what to do about it.
    pub fn run(self) -> Result<()> {
        self.request.run()
    }
}
