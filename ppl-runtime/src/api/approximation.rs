//! The options of `model.optimise()`, `model.laplace()` and `model.pathfinder()`.

use std::borrow::Borrow;

use crate::backends::choice::{Backend, Gradient};
use crate::base::error::Result;
use crate::data::input::DataValue;
use crate::data::setting::Setting;
use crate::inference::approximation::laplace::laplace;
use crate::inference::approximation::mode::{Mode, optimise};
use crate::inference::approximation::pathfinder::pathfinder;
use crate::inference::approximation::request::Request;
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::results::trace::groups::Trace;
use crate::run::contents::Keep;
use crate::run::initial::initvals::Initvals;
use crate::run::initial::jitter::Jitter;

const STEPS_TO_A_MODE: usize = 10_000;
const STEPS_OF_A_PATH: usize = 1000;

/// Options for [`Model::optimise`](crate::Model::optimise).
#[derive(Clone)]
#[must_use = "nothing is computed until `run` is called"]
pub struct Optimise<Point> {
    request: Request,
    starts: usize,
    jacobian: bool,
    convert: fn(&Bound, &[Vec<f64>]) -> Point,
}

/// Options for [`Model::laplace`](crate::Model::laplace).
#[derive(Clone)]
#[must_use = "nothing is computed until `run` is called"]
pub struct Laplace {
    request: Request,
    starts: usize,
    keep: Keep,
    draws: usize,
}

/// Options for [`Model::pathfinder`](crate::Model::pathfinder).
#[derive(Clone)]
#[must_use = "nothing is computed until `run` is called"]
pub struct Pathfinder {
    request: Request,
    paths: usize,
    keep: Keep,
    draws: usize,
}

macro_rules! climb_options {
    () => {
        /// Fixes the result. Without a seed, each run differs.
        pub fn seed(mut self, seed: u64) -> Self {
            self.request.seed = Some(seed);
            self
        }

        /// Starts that take the place of the model's own.
        pub fn initvals(mut self, initvals: impl Borrow<Initvals>) -> Self {
            self.request.initvals = initvals.borrow().clone();
            self
        }

        /// The noise on start values, as in [`Sampling::jitter`](crate::Sampling::jitter).
        pub fn jitter(mut self, jitter: impl Into<Jitter>) -> Self {
            self.request.jitter = jitter.into();
            self
        }

        /// Makes a latent an observation, as [`Sampling::condition`](crate::Sampling::condition) does.
        pub fn condition(mut self, name: &str, value: impl DataValue) -> Self {
            Setting::add(&mut self.request.conditions, name, value);
            self
        }

        /// The most steps in one climb: by default 10,000, or 1000 for a path.
        pub fn max_steps(mut self, steps: usize) -> Self {
            self.request.max_steps = steps;
            self
        }

        /// Chooses where the density is computed.
        pub fn backend(mut self, backend: Backend) -> Self {
            self.request.backend = backend;
            self
        }

        /// Chooses how the gradient is made.
        pub fn gradient(mut self, gradient: Gradient) -> Self {
            self.request.gradient = gradient;
            self
        }

        /// Whether to keep warnings off the standard error stream. The result still holds them.
        pub fn quiet(mut self, on: bool) -> Self {
            self.request.quiet = on;
            self
        }
    };
}

macro_rules! mode_options {
    () => {
        climb_options!();

        /// Climbs from this many starts, 1 by default, and takes the highest mode.
        pub fn starts(mut self, starts: usize) -> Self {
            self.starts = starts;
            self
        }
    };
}

macro_rules! draw_options {
    () => {
        /// The number of draws, 1000 by default. They make one chain.
        pub fn draws(mut self, draws: usize) -> Self {
            self.draws = draws;
            self
        }

        /// Keeps only these latents and deterministics.
        pub fn variables(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
            self.keep.variables = Some(names.into_iter().map(|name| name.as_ref().to_owned()).collect());
            self
        }

        /// Whether to keep the pointwise log likelihood.
        pub fn log_likelihood(mut self, on: bool) -> Self {
            self.keep.log_likelihood = on;
            self
        }
    };
}

impl<Point> Optimise<Point> {
    pub(super) fn new(model: ErasedModel, convert: fn(&Bound, &[Vec<f64>]) -> Point) -> Self {
        Self { request: Request::new(model, STEPS_TO_A_MODE), starts: 1, jacobian: false, convert }
    }

    mode_options!();

    /// Whether to find the mode of the unconstrained coordinates, whose density has the transforms' log Jacobians. By
    /// default it is that of the constrained values.
    pub fn jacobian(mut self, on: bool) -> Self {
        self.jacobian = on;
        self
    }

    /// Fails if the density has no highest point. Doubts about the one that it finds are printed, and kept in the result.
    pub fn run(self) -> Result<Mode<Point>> {
        let mode = optimise(&self.request, self.starts, self.jacobian)?;
        Ok(mode.map(|values| (self.convert)(&self.request.model.bound, &values)))
    }
}

impl Laplace {
    pub(super) fn new(model: ErasedModel) -> Self {
        Self { request: Request::new(model, STEPS_TO_A_MODE), starts: 1, keep: Keep::default(), draws: 1000 }
    }

    mode_options!();
    draw_options!();

    /// Fails if there is no mode that curves down in every direction. The verdict says if the approximation is poor.
    pub fn run(self) -> Result<Trace> {
        laplace(&self.request, self.starts, &self.keep, self.draws)
    }
}

impl Pathfinder {
    pub(super) fn new(model: ErasedModel) -> Self {
        Self { request: Request::new(model, STEPS_OF_A_PATH), paths: 4, keep: Keep::default(), draws: 1000 }
    }

    climb_options!();
    draw_options!();

    /// The number of climbs, from 1 to 100 (default 4).
    pub fn paths(mut self, paths: usize) -> Self {
        self.paths = paths;
        self
    }

    /// Equally weighted draws, some of which may be repeats. The verdict says if the approximation is poor.
    pub fn run(self) -> Result<Trace> {
        pathfinder(&self.request, self.paths, &self.keep, self.draws)
    }
}
