//! Opens the backend that a request names.

use std::sync::Arc;

use ppl_abi::{Element, Role, Treatment};
use ppl_math::random::Stream;

use super::choice::{Backend, Gradient};
use super::cpu::duals::Forward;
use super::cpu::ensemble::EnsembleOnCpu;
use super::cpu::fallback::WithFallback;
use super::cpu::forward;
use super::cpu::reverse::Rows;
#[cfg(feature = "simd")]
use super::cpu::vector;
#[cfg(feature = "cuda")]
use super::cuda::density::DensityOnCard;
#[cfg(feature = "cuda")]
use super::cuda::ensemble::EnsembleOnCard;
#[cfg(feature = "cuda")]
use super::cuda::forward::ForwardOnCard;
#[cfg(feature = "cuda")]
use super::cuda::program::Program;
use super::ensemble::Ensemble;
use super::evaluator::Evaluator;
use super::forward::engine::Engine;
use super::forward::plan::Plan;
#[cfg(feature = "cuda")]
use super::forward::undrawn::Undrawn;
#[cfg(feature = "mpi")]
use super::mpi::density::ShardedDensity;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::workers;
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::program::info::Coordinates;

pub(crate) fn open_engine<'a>(model: &ErasedModel, backend: Backend, plan: &'a Plan) -> Result<Box<dyn Engine + 'a>> {
    // A program keeps its data on the card, and each plan may have other data.
    #[cfg(feature = "cuda")]
    if backend == Backend::Cuda {
        let undrawn = Undrawn::new(plan, Some(model.forward().scalar));
        return Ok(Box::new(ForwardOnCard::open(&Program::new(model.forward().cuda), plan, undrawn)?));
    }
    Ok(forward::open(model.forward(), backend, plan))
}

/// Opens evaluators of one model's density. Those on a card share one copy of the data.
#[derive(Clone)]
pub(crate) struct Evaluators {
    model: ErasedModel,
    #[cfg(feature = "cuda")]
    cuda: Program,
}

impl Evaluators {
    pub fn new(model: &ErasedModel) -> Self {
        Self {
            model: model.clone(),
            #[cfg(feature = "cuda")]
            cuda: Program::new(model.density().cuda),
        }
    }

    pub fn bound(&self) -> &Arc<Bound> {
        &self.model.bound
    }

    pub fn open(&self, backend: Backend, gradient: Gradient) -> Result<Box<dyn Evaluator>> {
        let (table, bound) = (self.model.density(), self.bound());
        bound.require_observed("the density")?;
        require_continuous(bound)?;
        #[cfg(feature = "mpi")]
        if let Some(sharding) = &bound.sharding {
            let open = |model: &ErasedModel| Self::new(model).open(backend, gradient);
            return Ok(Box::new(ShardedDensity::open(bound, sharding, (backend, gradient), open)?));
        }
        #[cfg(feature = "cuda")]
        if backend == Backend::Cuda {
            bound.refuse_gibbs("the cuda backend")?;
            if let Some(variable) = bound.info.latents().find(|&variable| bound.conditioned(variable).is_some()) {
                let name = bound.info.variables[variable].name;
                let message = format!("the cuda backend cannot condition on `{name}`: only the processor's can");
                return Err(Error::new(ErrorKind::Request, message));
            }
        }
        let reverse: Box<dyn Evaluator> = match (gradient, backend) {
            #[cfg(feature = "cuda")]
            (Gradient::Reverse, Backend::Cuda) => Box::new(DensityOnCard::open(&self.cuda, bound)?),
            #[cfg(feature = "cuda")]
            (Gradient::Forward, Backend::Cuda) => {
                let message = "forward-mode gradients run on the CPU backends only, not on cuda";
                return Err(Error::new(ErrorKind::Request, message));
            }
            (Gradient::Forward, _) => return Ok(Box::new(Forward::new(Arc::clone(bound), table.duals))),
            #[cfg(feature = "simd")]
            (Gradient::Reverse, Backend::Simd) if let Some(evaluator) = vector::open(table, bound) => evaluator,
            (Gradient::Reverse, _) => Box::new(Rows::new(Arc::clone(bound), 0.0, table.scalar)),
        };
        Ok(Box::new(WithFallback::new(reverse, Arc::clone(bound), table.duals)))
    }

    /// Chains that begin at `starts`, one after another. `open` must have accepted the same choices.
    pub fn open_ensemble(
        &self,
        backend: Backend,
        gradient: Gradient,
        starts: Vec<f64>,
        random: Stream,
    ) -> Result<Box<dyn Ensemble>> {
        #[cfg(feature = "cuda")]
        if backend == Backend::Cuda {
            return Ok(Box::new(EnsembleOnCard::open(&self.cuda, self.bound(), &starts, random)?));
        }
        let evaluators = (0..workers::available()).map(|_| self.open(backend, gradient));
        Ok(Box::new(EnsembleOnCpu::new(evaluators.collect::<Result<_>>()?, starts, random)))
    }
}

const REMEDY: &str = "to sum it out, put `#[sum_to(greatest)]` on its `~`; or put `#[gibbs]` there, to update it \
                      between NUTS steps";

fn require_continuous(bound: &Bound) -> Result<()> {
    let mut faults = bound.obstacles.clone();
    for (index, variable) in bound.info.variables.iter().enumerate() {
        let name = variable.name;
        if variable.treatment != Treatment::Moved {
            continue;
        }
        if variable.element == Element::Real {
            let is_unknown = bound.coordinates(index) > 0 || variable.role == Role::Latent && bound.size(index) > 0;
            let mut terms = bound.info.terms.iter();
            if is_unknown && terms.any(|term| term.atoms && term.variable == Some(index)) {
                faults.push(format!(
                    "`{name}` has point masses: sample the value before it is censored, and clamp that; for a hurdle, \
                     multiply it by a `Bernoulli` latent"
                ));
            }
            continue;
        }
        match (variable.role, variable.coordinates) {
            (Role::Latent, _) if variable.event_axes > 0 && bound.size(index) > 0 => faults.push(format!(
                "`{name}` is a discrete latent whose elements are drawn together, which cannot be summed out: \
write it as one count after another"
            )),
            (Role::Latent, _) if bound.size(index) > 0 => {
                faults.push(format!("`{name}` is a discrete latent with endlessly many values: {REMEDY}"))
            }
            (Role::Observed(_), Coordinates::Gaps) if bound.coordinates(index) > 0 => {
                faults.push(format!(
                    "`{name}` is discrete with endlessly many values, and other terms depend on its missing \
elements ({} of {}): {REMEDY}",
                    bound.coordinates(index),
                    bound.size(index)
                ));
            }
            _ => {}
        }
    }
    if faults.is_empty() {
        return Ok(());
    }
    let message = format!("{} has unknowns that a gradient cannot move. {}", bound.info.name, faults.join("; "));
    Err(Error::new(ErrorKind::Request, message))
}
