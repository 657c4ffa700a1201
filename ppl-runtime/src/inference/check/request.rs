//! What the user asked to have checked.

use crate::backends::choice::Backend;
use crate::backends::open::Evaluators;
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::run::initial::initvals::Initvals;
use crate::run::initial::jitter::Jitter;

#[derive(Clone)]
pub(crate) struct CheckRequest {
    pub model: ErasedModel,
    pub evaluators: Evaluators,
    pub seed: u64,
    pub backend: Option<Backend>,
    pub initvals: Initvals,
    pub jitter: Jitter,
    pub allowed_unused: Vec<String>,
    pub skip_draws: bool,
}

impl CheckRequest {
    /// The model needs the capabilities of a Markov chain sampler, and `forward`.
    pub fn new(model: ErasedModel) -> Self {
        let model = model.holding_its_own();
        Self {
            evaluators: Evaluators::new(&model),
            model,
            seed: 0,
            backend: None,
            initvals: Initvals::new(),
            jitter: Jitter::default(),
            allowed_unused: Vec::new(),
            skip_draws: false,
        }
    }

    pub(super) fn bound(&self) -> &Bound {
        self.evaluators.bound()
    }

    /// The backend to hold to the scalar one, if that is another.
    pub(super) fn other_backend(&self) -> Option<Backend> {
        Some(self.backend.unwrap_or_default()).filter(|&backend| backend != Backend::Scalar)
    }
}
