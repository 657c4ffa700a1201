//! The options of `model.calibration()`.

use crate::backends::choice::Backend;
use crate::base::error::Result;
use crate::inference::calibration::CalibrationRequest;
use crate::inference::sampler::Sampler;
use crate::program::erased::ErasedModel;

/// Options for [`Model::calibration`](crate::Model::calibration).
#[derive(Clone)]
#[must_use = "nothing is checked until `run` is called"]
pub struct Calibration {
    request: CalibrationRequest,
}

impl Calibration {
    pub(super) fn new(model: ErasedModel) -> Self {
        Self { request: CalibrationRequest::new(model) }
    }

    /// How many data sets to simulate and fit, 200 by default. More find smaller faults.
    pub fn simulations(mut self, simulations: usize) -> Self {
        self.request.simulations = simulations;
        self
    }

    /// The warm-up of each fit, 400 by default.
    pub fn tune(mut self, tune: usize) -> Self {
        self.request.tune = tune;
        self
    }

    /// The draws of each fit, 400 by default.
    pub fn draws(mut self, draws: usize) -> Self {
        self.request.draws = draws;
        self
    }

    /// Picks other simulations. The default is 0, so a test does the same each time.
    pub fn seed(mut self, seed: u64) -> Self {
        self.request.seed = seed;
        self
    }

    /// Chooses where the data is simulated and fitted.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.request.backend = Some(backend);
        self
    }

    /// The sampler under test.
    pub fn sampler(mut self, sampler: Sampler) -> Self {
        self.request.sampler = sampler;
        self
    }

    /// Fails if the true values do not rank uniformly among their posterior draws. A sound model
    /// and sampler fail for about one seed in a thousand.
    pub fn run(self) -> Result<()> {
        self.request.run()
    }
}
