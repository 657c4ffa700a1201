//! The `Model` trait. Each of its methods erases the model's type, and keeps the capabilities that it needs.

use super::approximation::{Laplace, Optimise, Pathfinder};
use super::calibration::Calibration;
use super::check::Check;
use super::criticism::{CrossValidation, PowerScaling};
use super::density::Density;
use super::predictive::{PosteriorPredictive, PriorPredictive};
use super::sampling::Sampling;
use super::smc::Smc;
use crate::backends::open::Evaluators;
use crate::base::error::{Error, ErrorKind, Result};
use crate::data::named::Data;
use crate::inference::predictive::request::Purpose;
use crate::program::bound::Bound;
use crate::program::erased::Eraser;
use crate::program::explain;
use crate::program::kernels::Kernels;
use crate::results::trace::groups::Trace;
use crate::run::initial::initvals::{Init, Initvals};
use crate::run::initial::jitter::Jitter;
use crate::run::initial::points::{self, PointsRequest};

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

    /// Binds data by name, and takes every dimension from it: `Radon::bind(&data)` is
    /// `Radon::<DYN, DYN>::from_data(&data)`. `#[observed]` data may be absent.
    ///
    /// # Errors
    ///
    /// If the data does not fit the model.
    fn bind(data: &Data) -> Result<Self>
    where
        Self: Dynamic,
    {
        Bound::from_data::<Self>(data).map(Self::from_bound)
    }

    /// What the compiler did to the density, a line for each rewrite, which begins with the
    /// name by which `#[without(..)]` switches that rewrite off, after one for each discrete latent that is
    /// summed out. Then come the statements that take
    /// the time, and the long loops that cannot use the vector lanes, with the reason.
    fn explain(&self) -> String {
        explain::explain(self.bound(), Self::costs)
    }

    /// The number of unconstrained coordinates.
    fn dim(&self) -> usize {
        self.bound().dim()
    }

    /// The point that the model's start values give, without jitter unless it is asked for.
    fn initial_point(&self) -> InitialPoint<Self> {
        InitialPoint::new(self)
    }

    /// `count` start points, which differ where starts are random or jittered.
    fn initial_points(&self, count: usize) -> InitialPoints<Self> {
        InitialPoints::new(self, count)
    }

    /// A point's [`dim`](Self::dim) unconstrained coordinates: its latents, in order of definition.
    /// Missing observations that have coordinates take their moments.
    fn unconstrain(&self, point: &Self::Point) -> Result<Vec<f64>> {
        points::unconstrain(&erase(self).initial().finish(), Self::point_to_values(point))
    }

    /// Draws from the posterior by Markov chain Monte Carlo.
    fn sample(&self) -> Sampling {
        Sampling::new(for_sampling(erase(self)).finish())
    }

    /// Draws every variable from the prior, observed ones included.
    fn prior_predictive(&self) -> PriorPredictive {
        PriorPredictive::new(for_forward(erase(self)).finish())
    }

    /// Draws the observed variables again, once for each of a fit's draws.
    fn posterior_predictive<'a>(&self, fit: &'a Trace) -> PosteriorPredictive<'a> {
        PosteriorPredictive::new(for_forward(erase(self)).finish(), Purpose::Replication, fit)
    }

    /// Runs this model on its own data with the latents of a fit, which may be another model's,
    /// and keeps all that is drawn or recomputed.
    fn predictions<'a>(&self, fit: &'a Trace) -> PosteriorPredictive<'a> {
        PosteriorPredictive::new(for_forward(erase(self)).finish(), Purpose::Prediction, fit)
    }

    /// Samples the posterior by sequential Monte Carlo, which copes with separate modes and
    /// estimates the marginal likelihood.
    fn smc(&self) -> Smc {
        Smc::new(for_sampling(erase(self)).prior_density().finish())
    }

    /// Finds the mode of the posterior.
    fn optimise(&self) -> Optimise<Self::Point> {
        Optimise::new(for_climbing(erase(self)).jacobian().finish(), Self::point_from_values)
    }

    /// Draws from the normal distribution that has the posterior's mode and curvature, in the unconstrained coordinates.
    fn laplace(&self) -> Laplace {
        Laplace::new(for_climbing(erase(self)).finish())
    }

    /// Draws from the best normal distributions along a few climbs towards the mode, reweighted towards the posterior.
    fn pathfinder(&self) -> Pathfinder {
        Pathfinder::new(for_sampling(erase(self)).finish())
    }

    /// Estimates how well a fit of this model predicts each observation from the others. It needs no stored log
    /// likelihood.
    fn loo<'a>(&self, fit: &'a Trace) -> CrossValidation<'a> {
        CrossValidation::new(erase(self).initial().reference().scores().statistics().finish(), fit)
    }

    /// Estimates how far a fit of this model would move with a stronger or weaker prior, and likelihood.
    fn sensitivity<'a>(&self, fit: &'a Trace) -> PowerScaling<'a> {
        PowerScaling::new(erase(self).initial().record().reference().scores().finish(), fit)
    }

    /// Checks the model's start, gradient, transforms and draws, for use in a test.
    fn check(&self) -> Check {
        Check::new(for_sampling(erase(self)).forward().finish())
    }

    /// Simulation-based calibration: fits data simulated from the prior, many times, and checks
    /// that the true values rank uniformly among the draws.
    fn calibration(&self) -> Calibration {
        Calibration::new(for_forward(for_sampling(erase(self))).finish())
    }

    /// The log density and its gradient, as a function of the unconstrained coordinates.
    fn density(&self) -> Density {
        Density::new(Evaluators::new(&erase(self).density().finish()))
    }
}

/// A model whose every dimension is `DYN`. Each model has one such type, which Rust can therefore infer.
///
/// `model!` implements it. Code that calls [`Model::bind`] for any model asks for `M: Model + Dynamic`.
#[diagnostic::on_unimplemented(
    message = "`bind` makes every dimension `DYN`, so it cannot make a `{Self}`",
    label = "leave out the dimensions, or call `from_data`"
)]
pub trait Dynamic {}

fn erase<M: Model>(model: &M) -> Eraser<M> {
    Eraser::new(model.bound())
}

fn for_sampling<K: Kernels>(model: Eraser<K>) -> Eraser<K> {
    for_climbing(model).centring()
}

pub(super) fn for_climbing<K: Kernels>(model: Eraser<K>) -> Eraser<K> {
    model.density().initial().record().reference()
}

fn for_forward<K: Kernels>(model: Eraser<K>) -> Eraser<K> {
    model.forward().statistics().binding()
}

// The next two builders give the model's own `Point`, so they name `Model` as it names them.

/// Options for [`Model::initial_point`].
#[must_use = "nothing is computed until `run` is called"]
pub struct InitialPoint<M: Model> {
    request: PointsRequest,
    convert: fn(&Bound, &[Vec<f64>]) -> M::Point,
}

/// Options for [`Model::initial_points`].
#[must_use = "nothing is computed until `run` is called"]
pub struct InitialPoints<M: Model> {
    request: PointsRequest,
    convert: fn(&Bound, &[Vec<f64>]) -> M::Point,
    count: usize,
}

macro_rules! start_options {
    () => {
        /// Fixes the random draws and the jitter. Without a seed, each run differs.
        pub fn seed(mut self, seed: u64) -> Self {
            self.request.seed = Some(seed);
            self
        }

        /// Starts that take the place of the model's own.
        pub fn initvals(mut self, initvals: &Initvals) -> Self {
            self.request.initvals = initvals.clone();
            self
        }

        /// How to start the latents for which neither the model nor `initvals` says.
        pub fn default_init(mut self, init: Init) -> Self {
            self.request.default = init;
            self
        }

        /// Adds noise, which is off by default here. `true` is the jitter that samplers use.
        pub fn jitter(mut self, jitter: impl Into<Jitter>) -> Self {
            self.request.jitter = jitter.into();
            self
        }
    };
}

impl<M: Model> InitialPoint<M> {
    fn new(model: &M) -> Self {
        Self { request: PointsRequest::new(erase(model).initial().finish()), convert: M::point_from_values }
    }

    start_options!();

    /// Makes the point. Every latent is strictly inside its support.
    pub fn run(self) -> Result<M::Point> {
        let mut point = None;
        self.request.run(1, &mut |bound, values| {
            point = Some((self.convert)(bound, values));
        })?;
        Ok(point.expect("one point was asked for"))
    }
}

impl<M: Model> InitialPoints<M> {
    fn new(model: &M, count: usize) -> Self {
        let InitialPoint { request, convert } = InitialPoint::new(model);
        Self { request, convert, count }
    }

    start_options!();

    /// Makes the points. With one seed, a longer batch begins with a shorter one.
    pub fn run(self) -> Result<Vec<M::Point>> {
        let mut points = Vec::new();
        if points.try_reserve_exact(self.count).is_err() {
            let message = format!("{} initial points do not fit in memory", self.count);
            return Err(Error::new(ErrorKind::Request, message));
        }
        self.request.run(self.count, &mut |bound, values| {
            points.push((self.convert)(bound, values));
        })?;
        Ok(points)
    }
}
