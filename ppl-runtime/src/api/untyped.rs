//! A model's points as lists of values, for callers in other languages, which have no `Point` type.

use std::sync::Arc;

use ppl_abi::Role;

use super::approximation::Optimise;
use super::model::for_climbing;
use crate::backends::choice::Backend;
use crate::base::error::{Result, refuse};
use crate::program::bound::Bound;
use crate::program::erased::{ErasedModel, Eraser};
use crate::program::kernels::Kernels;
use crate::run::initial::initvals::{Init, Initvals};
use crate::run::initial::jitter::Jitter;
use crate::run::initial::plan::Plan;
use crate::run::initial::points::PointsRequest;
use crate::run::initial::starter::draw_start;
use crate::run::record::Recorder;

/// Row-major values, with an entry for each of `ModelInfo::variables`.
pub type UntypedPoint = Vec<Vec<f64>>;

/// [`Model::optimise`](crate::Model::optimise), whose point is the same type for every model.
pub fn optimise_untyped<K: Kernels>(bound: &Arc<Bound>) -> Optimise<UntypedPoint> {
    Optimise::new(for_climbing(Eraser::<K>::new(bound)).jacobian().finish(), |_, values| values.to_vec())
}

/// Makes start points, and goes between points and their coordinates.
pub struct Points(ErasedModel);

/// The options of [`Model::initial_points`](crate::Model::initial_points).
pub struct StartOptions {
    pub seed: Option<u64>,
    pub initvals: Initvals,
    pub default: Init,
    pub jitter: Jitter,
}

impl Points {
    pub fn of<K: Kernels>(bound: &Arc<Bound>) -> Self {
        Self(Eraser::<K>::new(bound).initial().record().finish())
    }

    pub fn initial(&self, count: usize, options: StartOptions) -> Result<Vec<UntypedPoint>> {
        let StartOptions { seed, initvals, default, jitter } = options;
        let mut points = Vec::new();
        if points.try_reserve_exact(count).is_err() {
            return refuse(format!("{count} initial points do not fit in memory"));
        }
        let request = PointsRequest { model: self.0.clone(), seed, initvals, default, jitter };
        request.run(count, &mut |_, values| points.push(values.to_vec()))?;
        Ok(points)
    }

    /// An entry may be empty unless it is of a latent that has coordinates. Gaps without values take their moments.
    pub fn unconstrain(&self, mut point: UntypedPoint) -> Result<Vec<f64>> {
        let bound = &*self.0.bound;
        let mut plan = Plan::uniform(bound, Init::Moment);
        point.resize(bound.info.variables.len(), Vec::new());
        for ((variable, info), values) in bound.info.variables.iter().enumerate().zip(point) {
            let (name, size, has_coordinates) = (info.name, bound.size(variable), bound.coordinates(variable) > 0);
            if values.is_empty() && info.role == Role::Latent && has_coordinates {
                return refuse(format!("the point has no value for `{name}`"));
            } else if values.is_empty() || info.role != Role::Latent && !has_coordinates {
                continue;
            } else if values.len() != size {
                return refuse(format!("`{name}` has {size} elements, but the point has {}", values.len()));
            } else if let Some(at) = values.iter().position(|value| value.is_nan()) {
                return refuse(format!("`{}` is NaN in the point", bound.name_of(variable, at)));
            }
            plan.start_at(variable, values);
        }
        let (start, validity) = draw_start(&self.0, &plan, 0, "start", 0)?;
        validity.map(|()| start.position)
    }

    pub fn constrainer(&self) -> Result<Constrainer> {
        let bound = &self.0.bound;
        bound.require_observed("constraining a position")?;
        bound.refuse_gibbs("constraining a position")?;
        if let Some(obstacle) = bound.obstacles.first() {
            return refuse(obstacle.clone());
        }
        Ok(Constrainer(Recorder::new(&self.0, Backend::default())))
    }
}

/// Finds the values at unconstrained coordinates. It owns its scratch memory, so each thread needs its own.
pub struct Constrainer(Recorder);

impl Constrainer {
    /// Gives `keep` each variable that a fit would record, as a position in `ModelInfo::variables`, and its values as
    /// a trace would hold them. `seed` and `draw` fix what has no coordinates and is drawn.
    pub fn constrain(
        &mut self,
        position: &[f64],
        seed: u64,
        draw: usize,
        keep: &mut dyn FnMut(usize, &mut dyn Iterator<Item = f64>),
    ) -> Result<()> {
        let bound = &self.0.model().bound;
        if position.len() != bound.dim() {
            let (found, name, dim) = (position.len(), bound.info.name, bound.dim());
            return refuse(format!(
                "the position has {found} elements, but {name} has {dim} unconstrained coordinates"
            ));
        }
        self.0.record(position, seed, 0, draw);
        self.0.variables().iter().for_each(|&variable| keep(variable, &mut self.0.coded_values(variable)));
        Ok(())
    }
}

/// The labels of one of `ModelInfo::dims`, if it has any.
pub fn labels_of(bound: &Bound, dim: usize) -> Option<&[String]> {
    bound.labels[dim].as_deref()
}

/// Whether one evaluation of the density is shared among threads.
pub fn is_sharded(bound: &Bound) -> bool {
    bound.work_plan().shards > 1
}
