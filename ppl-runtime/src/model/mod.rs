//! A model with its data bound, and the contract between generated code and the runtime.

pub(crate) mod bound;
mod explain;
pub(crate) mod graph;
pub(crate) mod info;
pub(crate) mod kernels;
mod rebind;
pub(crate) mod reference;
pub(crate) mod reuse;
pub(crate) mod support;

use crate::predictive::{ForwardSource, Purpose};
use bound::Bound;
use kernels::Kernels;

/// The extent of a dimension whose size is fixed when data is bound.
pub const DYN: usize = usize::MAX;

/// What every model can do. [`model!`](../ppl/macro.model.html) implements it.
pub trait Model: Kernels + Clone + Send + Sync {
    /// The model's latents and deterministics at one point, each a field.
    type Point: Clone + std::fmt::Debug + Send;

    #[doc(hidden)]
    fn bound(&self) -> &std::sync::Arc<Bound>;

    #[doc(hidden)]
    fn from_bound(bound: std::sync::Arc<Bound>) -> Self;

    /// Makes a point from row-major values, one entry per `ModelInfo::variables`.
    #[doc(hidden)]
    fn point_from_values(bound: &Bound, values: &[Vec<f64>]) -> Self::Point;

    /// Each variable's shape and row-major values; `None` for one that is not a field.
    #[doc(hidden)]
    fn point_to_values(point: &Self::Point) -> Vec<Option<(Vec<usize>, Vec<f64>)>>;

    /// What the compiler did to the density, a line for each rewrite. Each line begins with the
    /// name by which `#[without(..)]` switches that rewrite off.
    fn explain(&self) -> String {
        explain::explain(self.bound())
    }

    /// The number of unconstrained coordinates.
    fn dim(&self) -> usize {
        self.bound().dim()
    }

    /// The point that the model's start values give, without jitter unless it is asked for.
    fn initial_point(&self) -> crate::InitialPoint<Self> {
        crate::InitialPoint::new(self)
    }

    /// `count` start points, which differ where starts are random or jittered.
    fn initial_points(&self, count: usize) -> crate::InitialPoints<Self> {
        crate::InitialPoints::new(self, count)
    }

    /// A point's [`dim`](Self::dim) unconstrained coordinates: its latents, in order of definition.
    /// Missing observations that have coordinates take their moments.
    fn unconstrain(&self, point: &Self::Point) -> crate::Result<Vec<f64>> {
        let initialiser = crate::initial::Initialiser::new(self);
        crate::initial::unconstrain(&initialiser, Self::point_to_values(point))
    }

    /// Draws from the posterior by Markov chain Monte Carlo.
    fn sample(&self) -> crate::Sampling {
        crate::Sampling::new(self)
    }

    /// Draws every variable from the prior, observed ones included.
    fn prior_predictive(&self) -> crate::PriorPredictive {
        crate::PriorPredictive::new(ForwardSource::new(self))
    }

    /// Draws the observed variables again, once for each of a fit's draws.
    fn posterior_predictive<'a>(&self, fit: &'a crate::Trace) -> crate::PosteriorPredictive<'a> {
        crate::PosteriorPredictive::new(ForwardSource::new(self), Purpose::Replication, fit)
    }

    /// Runs this model on its own data with the latents of a fit, which may be another model's,
    /// and keeps all that is drawn or recomputed.
    fn predictions<'a>(&self, fit: &'a crate::Trace) -> crate::PosteriorPredictive<'a> {
        crate::PosteriorPredictive::new(ForwardSource::new(self), Purpose::Prediction, fit)
    }

    /// Samples the posterior by sequential Monte Carlo, which copes with separate modes and
    /// estimates the marginal likelihood.
    fn smc(&self) -> crate::Smc {
        crate::Smc::new(self)
    }

    /// Checks the model's start, gradient, transforms and draws, for use in a test.
    fn check(&self) -> crate::Check {
        crate::Check::new(self)
    }

    /// Simulation-based calibration: fits data simulated from the prior, many times, and checks
    /// that the true values rank uniformly among the draws.
    fn calibration(&self) -> crate::Calibration {
        crate::Calibration::new(self)
    }

    /// The log density and its gradient, as a function of the unconstrained coordinates.
    fn density(&self) -> crate::Density {
        crate::Density::new(crate::density::DensitySource::new(self))
    }
}
