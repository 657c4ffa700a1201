//! Runs one kernel with no model type around it, so that a test of many models compiles little else.

use std::sync::Arc;

use super::density::DensityOnCard;
use super::forward::ForwardOnCard;
use super::program::Program;
use crate::backends::evaluator::Evaluator;
use crate::backends::forward::engine::Engine;
use crate::backends::forward::plan::{Given, Plan, Span};
use crate::backends::forward::undrawn::Undrawn;
use crate::base::error::Result;
use crate::program::bound::Bound;
use crate::program::cuda_source::CudaSource;

/// The log density and its gradient.
pub fn density_on_card(source: CudaSource, bound: &Bound, position: &[f64]) -> Result<(f64, Vec<f64>)> {
    let mut density = DensityOnCard::open(&Program::new(source), bound)?;
    let mut gradient = vec![0.0; position.len()];
    let logp = density.logp_grad(position, &mut gradient);
    density.take_failure().map_or(Ok((logp, gradient)), Err)
}

/// Each variable's `[draw][element]`. One whose entry of `given` is not empty is copied from it.
pub fn forward_on_card(
    source: CudaSource,
    bound: &Arc<Bound>,
    given: &[Vec<f64>],
    draws: usize,
) -> Result<Vec<Vec<f64>>> {
    let variables = 0..given.len();
    let given = given.iter().map(|values| (!values.is_empty()).then(|| Given::whole(values.clone()))).collect();
    let plan =
        Plan::new(Arc::clone(bound), (1, "direct"), given, variables.clone().collect(), Plan::single_chain(draws));
    let mut values: Vec<_> = variables.map(|variable| vec![0.0; draws * bound.size(variable)]).collect();
    let mut outputs: Vec<_> = values.iter_mut().map(Vec::as_mut_slice).collect();
    ForwardOnCard::open(&Program::new(source), &plan, Undrawn::new(&plan, None))?
        .draw(&Span { chain: 0, draws: 0..draws }, &mut outputs)?;
    Ok(values)
}
