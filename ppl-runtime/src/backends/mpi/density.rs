//! The density over the rows of all ranks.
//!
//! Each rank computes the whole model on its own rows. All that does not run along the rows is then counted once for
//! each rank, and the model on no rows is exactly that.

use std::any::Any;
use std::sync::Arc;

use super::leader::Leader;
use crate::backends::choice::{Backend, Gradient};
use crate::backends::evaluator::Evaluator;
use crate::base::error::{Error, Result, refusal};
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::program::sharding::Sharding;

pub(crate) struct ShardedDensity {
    bound: Arc<Bound>,
    leader: Arc<Leader>,
    choice: (Backend, Gradient),
    own: Box<dyn Evaluator>,
    no_rows: Box<dyn Evaluator>,
    /// These three have the coordinates of any conditioned latents, of which only this rank knows.
    position: Vec<f64>,
    gradient: Vec<f64>,
    shared_gradient: Vec<f64>,
    failure: Option<Error>,
}

impl ShardedDensity {
    /// `open` gives an evaluator in this process.
    pub fn open(
        bound: &Arc<Bound>,
        sharding: &Sharding,
        choice: (Backend, Gradient),
        open: impl Fn(&ErasedModel) -> Result<Box<dyn Evaluator>>,
    ) -> Result<Self> {
        #[cfg(feature = "cuda")]
        if choice.0 == Backend::Cuda {
            return Err(refusal("the cuda backend cannot run a sharded model: only the processor's can"));
        }
        let shards: Arc<dyn Any + Send + Sync> = sharding.shards.clone();
        let leader = shards.downcast::<Leader>().map_err(|_| refusal("the model is not sharded by MPI"))?;
        let (own, no_rows) = (open(&leader.own)?, open(&leader.no_rows)?);
        let [position, gradient, shared_gradient] = [(); 3].map(|()| vec![0.0; own.dim()]);
        let bound = Arc::clone(bound);
        Ok(Self { bound, leader, choice, own, no_rows, position, gradient, shared_gradient, failure: None })
    }

    fn evaluate(&mut self) -> Result<f64> {
        let reply = self.leader.ask(self.choice.0, self.choice.1, &self.position)?;
        let own = self.own.logp_grad(&self.position, &mut self.gradient);
        let repeats = (self.leader.world.count - 1) as f64;
        let shared =
            if repeats > 0.0 { self.no_rows.logp_grad(&self.position, &mut self.shared_gradient) } else { 0.0 };
        let (others, their_gradient) = self.leader.answer(&reply)?;
        for ((total, theirs), shared) in self.gradient.iter_mut().zip(their_gradient).zip(&self.shared_gradient) {
            *total += theirs - repeats * shared;
        }
        let logp = own + (others - repeats * shared);
        Ok(if logp.is_nan() || !shared.is_finite() { f64::NEG_INFINITY } else { logp })
    }
}

impl Evaluator for ShardedDensity {
    fn dim(&self) -> usize {
        self.bound.dim()
    }

    fn logp_grad(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        self.bound.whole_position(position, &mut self.position);
        let logp = self.evaluate().unwrap_or_else(|error| {
            self.failure = Some(error);
            f64::NAN
        });
        let Some(conditions) = &self.bound.conditions else {
            gradient.copy_from_slice(&self.gradient);
            return logp;
        };
        conditions.contract(&self.gradient, gradient);
        logp - conditions.log_jacobian()
    }

    fn take_failure(&mut self) -> Option<Error> {
        self.failure.take()
    }
}
