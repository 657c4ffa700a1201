//! What the user asked of SMC, and what is refused.

use crate::backends::choice::{Backend, Gradient};
use crate::base::error::{Result, refuse};
use crate::program::erased::ErasedModel;
use crate::program::info::Drawable;
use crate::run::contents::Keep;

#[derive(Clone)]
pub(crate) struct SmcRequest {
    pub model: ErasedModel,
    pub keep: Keep,
    pub particles: usize,
    pub chains: usize,
    pub ess_share: f64,
    pub seed: Option<u64>,
    pub backend: Backend,
    pub gradient: Gradient,
    pub quiet: bool,
}

/// Fewer particles cannot tell the scales of the moves.
const FEWEST_PARTICLES: usize = 16;

impl SmcRequest {
    /// The model needs the capabilities of a Markov chain sampler, and `prior_density`.
    pub fn new(model: ErasedModel) -> Self {
        Self {
            model,
            keep: Keep::default(),
            particles: 2000,
            chains: 4,
            ess_share: 0.6,
            seed: None,
            backend: Backend::default(),
            gradient: Gradient::default(),
            quiet: false,
        }
    }

    pub(super) fn validate(&self) -> Result<()> {
        let bound = &self.model.bound;
        if self.particles < FEWEST_PARTICLES || self.chains == 0 {
            return refuse(format!(
                "SMC needs at least one chain of {FEWEST_PARTICLES} particles, but was given {} of {}",
                self.chains, self.particles
            ));
        }
        if !(0.01..=0.99).contains(&self.ess_share) {
            let share = self.ess_share;
            return refuse(format!("`ess_share` must be from 0.01 to 0.99, not {share}"));
        }
        bound.refuse_gibbs("SMC")?;
        let info = bound.info;
        for variable in (0..info.variables.len()).filter(|&v| bound.coordinates(v) > 0) {
            let own = &info.variables[variable];
            let inputs = info.random_inputs(own.parents.iter().copied());
            let unknown = inputs.into_iter().find(|&v| bound.coordinates(v) > 0);
            match (own.draw, unknown) {
                (Drawable::No(distribution), _) => {
                    return refuse(format!(
                        "SMC starts from the prior, but `{}` cannot be drawn, since {distribution} \
                         has no sampler. Give it a proper prior: under an improper one the marginal \
                         likelihood is not defined",
                        own.name
                    ));
                }
                (Drawable::GivenParents, Some(parent)) => {
                    return refuse(format!(
                        "SMC starts from the prior, which cannot be drawn exactly: `{}` is bounded \
                         or ordered without being renormalised, and the mass that is cut off \
                         depends on `{}`. Use `Truncated(..)` in place of #[bounds], or order a \
                         latent whose prior is fixed",
                        own.name, info.variables[parent].name
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
