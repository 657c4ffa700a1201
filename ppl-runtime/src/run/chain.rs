//! The interface between the runner and a sampler.
//!
//! A sampler knows how to move one chain. The runner owns all else: threads, the density's
//! evaluators, progress, stores and stopping.

use super::plan::{Description, Plan};
use super::stats::DrawStats;
use crate::backends::evaluator::Evaluator;
use crate::base::error::Result;
use crate::results::trace::attribute::Attribute;

/// What the trace records of one finished chain, such as the metric that it chose.
pub(crate) type Facts = Vec<(&'static str, Attribute)>;

/// A sampler with its options.
pub(crate) trait Method: Sync {
    type Chain<'a>: MarkovChain;

    /// Whether its chains always say where they want the density. Several then advance in lockstep,
    /// with their gradients in one batch.
    const LOCKSTEP: bool;

    fn description(&self) -> Description;

    /// Refuses options that are invalid, or that do not suit this many coordinates.
    fn validate(&self, dim: usize) -> Result<()>;

    /// A chain that has made no draws. The density and its gradient are finite at `start`.
    fn start<'a>(
        &self,
        plan: &'a Plan,
        number: usize,
        start: &[f64],
        evaluator: &mut dyn Evaluator,
    ) -> Result<Self::Chain<'a>>;
}

/// One chain, which the runner advances a step at a time.
pub(crate) trait MarkovChain {
    /// The position at which the next step needs the density, and where its gradient goes. Until that
    /// step it gives the same ones. `None` if the chain evaluates the density for itself.
    fn wanted(&mut self) -> Option<(&[f64], &mut [f64])>;

    /// Takes the log density at the wanted position, if there was one. Returns the draw's statistics
    /// if this step ends a draw.
    fn step(&mut self, logp: Option<f64>) -> Result<Option<DrawStats>>;

    /// The number of draws so far, warm-up included.
    fn done(&self) -> usize;

    /// The latest draw: the model's unconstrained coordinates, and then the values of any `#[gibbs]` variables.
    fn position(&self) -> &[f64];

    /// The log density there.
    fn logp(&self) -> f64;

    /// The same, computed anew.
    fn logp_again(&mut self, evaluator: &mut dyn Evaluator) -> f64 {
        evaluator.logp_grad(self.position(), &mut vec![0.0; self.position().len()])
    }

    /// The whole state. A transition that is under way is given up.
    ///
    /// It is empty if the sampler cannot save. A resumed chain then runs again from its start.
    fn save(&mut self) -> Vec<u8>;

    /// Whether `saved` was the state of a chain with the same settings, which this new one now is.
    fn restore(&mut self, saved: &[u8]) -> bool;

    fn facts(&self) -> Facts;
}
