//! Start points that the user asks for, and the coordinates of a given point.

use super::initvals::{Init, Initvals, Scale};
use super::jitter::Jitter;
use super::plan::Plan;
use super::starter::{draw_start, search};
use super::value::Shaped;
use crate::base::error::Result;
use crate::base::seed::fresh_seed;
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;

pub(crate) struct PointsRequest {
    pub model: ErasedModel,
    pub seed: Option<u64>,
    pub initvals: Initvals,
    pub default: Init,
    pub jitter: Jitter,
}

impl PointsRequest {
    pub fn new(model: ErasedModel) -> Self {
        Self { model, seed: None, initvals: Initvals::new(), default: Init::Moment, jitter: Jitter::off() }
    }

    pub fn run(&self, count: usize, keep: &mut dyn FnMut(&Bound, &[Vec<f64>])) -> Result<()> {
        let bound = &self.model.bound;
        let plan = Plan::new(bound, &self.initvals, self.default, &self.jitter)?;
        let seed = self.seed.unwrap_or_else(fresh_seed);
        for index in 0..count {
            let start = search(&self.model, &plan, seed, ("start", index), &mut |_| None)?;
            keep(bound, &start.values);
        }
        Ok(())
    }
}

/// The unconstrained coordinates of the latents among `fields`. Gaps take their moments.
pub(crate) fn unconstrain(model: &ErasedModel, mut fields: Vec<Option<(Vec<usize>, Vec<f64>)>>) -> Result<Vec<f64>> {
    let bound = &model.bound;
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
    let (start, validity) = draw_start(model, &plan, 0, "start", 0)?;
    validity.map(|()| start.position)
}

/// The position at which the `given` variables have those row-major values, and the others their coordinates in `rest`.
/// Observed data is given whole, with its gaps filled in.
pub(crate) fn unconstrain_some(model: &ErasedModel, given: Vec<(usize, Vec<f64>)>, rest: &[f64]) -> Result<Vec<f64>> {
    let bound = &model.bound;
    let mut plan = Plan::at_position(bound, Init::Moment, rest, &[]);
    for (variable, values) in given {
        let shape = bound.shape(bound.info.variables[variable].axes);
        let ragged = values.len() != bound.size(variable);
        plan.give(bound, variable, Scale::Constrained, Shaped { shape, values, ragged })?;
    }
    let (start, validity) = draw_start(model, &plan, 0, "start", 0)?;
    validity.map(|()| start.position)
}
