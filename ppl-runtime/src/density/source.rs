//! A model's density kernels with the model's type erased, and the evaluators made from them.

use super::Gradient;
use super::forward::{Forward, ReferenceKernel, reference};
use super::mended::Mended;
use super::reverse::{Rows, RowsKernel, rows};
use crate::backend::Backend;
use crate::error::{Error, ErrorKind, Result};
use crate::lanes::Dual;
use crate::model::Model;
use crate::model::bound::Bound;
use crate::model::info::{Coordinates, Element, Role};
use std::sync::Arc;

/// Computes a log density and its gradient. Slices must have the right length. A point's result
/// depends neither on its companions in a batch nor on the number of threads.
pub(crate) trait Evaluator: Send {
    fn dim(&self) -> usize;

    fn logp_grad(&mut self, position: &[f64], gradient: &mut [f64]) -> f64;

    /// How many points it would like at once.
    fn batch_width(&self) -> usize {
        1
    }

    /// Any number of points, one after another. The results may differ from those of `logp_grad`
    /// by rounding, so a chain must keep to one of the two.
    fn logp_grad_batch(&mut self, positions: &[f64], gradients: &mut [f64], logps: &mut [f64]) {
        let dim = self.dim();
        for (point, logp) in logps.iter_mut().enumerate() {
            let range = point * dim..(point + 1) * dim;
            *logp = self.logp_grad(&positions[range.clone()], &mut gradients[range]);
        }
    }

    /// Why a log density came back NaN, which only a failing device can cause.
    fn take_failure(&mut self) -> Option<Error> {
        None
    }
}

/// Makes evaluators of one bound model.
#[derive(Clone)]
pub(crate) struct DensitySource {
    bound: Arc<Bound>,
    scalar: RowsKernel<f64>,
    duals: ReferenceKernel<Dual>,
    #[cfg(feature = "cuda")]
    cuda: crate::cuda::Program,
    #[cfg(feature = "simd")]
    vector: super::vector::VectorKernels,
}

impl DensitySource {
    pub(crate) fn new<M: Model>(model: &M) -> Self {
        Self {
            bound: Arc::clone(model.bound()),
            scalar: rows::<M, f64>,
            duals: reference::<M, Dual>,
            #[cfg(feature = "cuda")]
            cuda: crate::cuda::Program::new(M::CUDA.density),
            #[cfg(feature = "simd")]
            vector: super::vector::VectorKernels::new::<M>(),
        }
    }

    pub(crate) fn bound(&self) -> &Arc<Bound> {
        &self.bound
    }

    /// `Kernels::reference` on duals. Using this copy saves compiling another.
    pub(crate) fn dual_kernel(&self) -> ReferenceKernel<Dual> {
        self.duals
    }

    pub(crate) fn open(&self, backend: Backend, gradient: Gradient) -> Result<Box<dyn Evaluator>> {
        self.bound.require_observed("the density")?;
        require_continuous(&self.bound)?;
        let bound = Arc::clone(&self.bound);
        let reverse: Box<dyn Evaluator> = match (gradient, backend) {
            #[cfg(feature = "cuda")]
            (Gradient::Reverse, Backend::Cuda) => Box::new(crate::cuda::DensityOnCard::open(&self.cuda, &bound)?),
            #[cfg(feature = "cuda")]
            (Gradient::Forward, Backend::Cuda) => {
                let message = "forward-mode gradients run on the CPU backends only, not on cuda";
                return Err(Error::new(ErrorKind::Request, message));
            }
            (Gradient::Forward, _) => return Ok(Box::new(Forward::new(bound, self.duals))),
            #[cfg(feature = "simd")]
            (Gradient::Reverse, Backend::Simd) if let Some(evaluator) = self.vector.open(&bound) => evaluator,
            (Gradient::Reverse, _) => Box::new(Rows::new(bound, 0.0, self.scalar)),
        };
        Ok(Box::new(Mended::new(reverse, Arc::clone(&self.bound), self.duals)))
    }
}

fn require_continuous(bound: &Bound) -> Result<()> {
    let mut faults = Vec::new();
    for (index, variable) in bound.info.variables.iter().enumerate() {
        let name = variable.name;
        if variable.element == Element::Real {
            let is_unknown = bound.coordinates(index) > 0 || variable.role == Role::Latent && bound.size(index) > 0;
            let mut terms = bound.info.terms.iter();
            if is_unknown && terms.any(|term| term.atoms && term.variable == Some(index)) {
                faults
                    .push(format!("`{name}` has point masses: sample the value before it is censored, and clamp that"));
            }
            continue;
        }
        match (variable.role, variable.coordinates) {
            (Role::Latent, _) if bound.size(index) > 0 => {
                faults.push(format!("`{name}` is a discrete latent: sum it out, with `Mixture` or `log_sum_exp`"))
            }
            (Role::Observed(_), Coordinates::Gaps) if bound.coordinates(index) > 0 => {
                faults.push(format!(
                    "`{name}` is discrete, and other terms depend on its missing elements ({} of {}): \
                     fill them in or drop those rows",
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
