//! Start points as the model's own typed struct, and back to coordinates.

use super::fresh_seed;
use super::initvals::{Init, Initvals, Scale};
use super::jitter::Jitter;
use super::plan::Plan;
use super::starter::Initialiser;
use super::value::Shaped;
use crate::model::Model;
use crate::model::bound::Bound;
use crate::{Error, ErrorKind, Result};

/// Options for [`Model::initial_point`].
#[must_use = "nothing is computed until `run` is called"]
pub struct InitialPoint<M: Model> {
    request: Request,
    convert: fn(&Bound, &[Vec<f64>]) -> M::Point,
}

/// Options for [`Model::initial_points`].
#[must_use = "nothing is computed until `run` is called"]
pub struct InitialPoints<M: Model> {
    request: Request,
    convert: fn(&Bound, &[Vec<f64>]) -> M::Point,
    count: usize,
}

struct Request {
    initialiser: Initialiser,
    seed: Option<u64>,
    initvals: Initvals,
    default: Init,
    jitter: Jitter,
}

impl Request {
    fn new(initialiser: Initialiser) -> Self {
        Self { initialiser, seed: None, initvals: Initvals::new(), default: Init::Moment, jitter: Jitter::off() }
    }

    fn run(&self, count: usize, keep: &mut dyn FnMut(&Bound, &[Vec<f64>])) -> Result<()> {
        let bound = &self.initialiser.bound;
        let plan = Plan::new(bound, &self.initvals, self.default, &self.jitter)?;
        let seed = self.seed.unwrap_or_else(fresh_seed);
        for index in 0..count {
            let start = self.initialiser.search(&plan, seed, ("start", index), &mut |_| None)?;
            keep(bound, &start.values);
        }
        Ok(())
    }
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
    pub(crate) fn new(model: &M) -> Self {
        Self { request: Request::new(Initialiser::new(model)), convert: M::point_from_values }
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
    pub(crate) fn new(model: &M, count: usize) -> Self {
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

/// The unconstrained coordinates of the latents among `fields`. Gaps take their moments.
pub(crate) fn unconstrain(
    initialiser: &Initialiser,
    mut fields: Vec<Option<(Vec<usize>, Vec<f64>)>>,
) -> Result<Vec<f64>> {
    let bound = &initialiser.bound;
    let mut plan = Plan::uniform(bound, Init::Moment);
    for variable in bound.info.latents() {
        if let Some((shape, values)) = fields[variable].take() {
            let value = Shaped {
                ragged: shape.iter().try_fold(1, |n: usize, &m| n.checked_mul(m)) != Some(values.len()),
                shape,
                values,
            };
            plan.give(bound, variable, Scale::Constrained, value)?;
        }
    }
    let (start, validity) = initialiser.draw(&plan, 0, "start", 0)?;
    validity.map(|()| start.position)
}
