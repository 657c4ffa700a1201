//! Runs the initial kernel, and tries again until a point will do.

use ppl_abi::Strategy;
use ppl_math::random;

use super::diagnosis::{self, Fault};
use super::initvals::{Earlier, Init, Initvals};
use super::jitter::Jitter;
use super::plan::{Plan, checked};
use super::start::ChainStart;
use crate::backends::evaluator::Evaluator;
use crate::base::error::{Error, Result};
use crate::program::erased::ErasedModel;
use crate::program::kernels::{Failures, Frame, Scratch, Start};

/// The share of the jitter that each attempt uses. Shrinking finds a narrow region around the
/// plain start; going back to the full width finds a region that the plain start lies outside.
fn jitter_shares() -> impl Iterator<Item = f64> {
    let shrinking = (1..=30).map(|halvings| 0.5_f64.powi(halvings));
    let full = |count| std::iter::repeat_n(1.0, count);
    full(10).chain(shrinking).chain([0.0]).chain(full(159))
}

/// The first point of a stream that is valid and in which `judge` finds no fault.
pub(super) fn search(
    model: &ErasedModel,
    plan: &Plan<'_>,
    seed: u64,
    (purpose, index): (&str, usize),
    judge: &mut dyn FnMut(&ChainStart) -> Option<Fault>,
) -> Result<ChainStart> {
    let attempts = if plan.is_random(&model.bound) { usize::MAX } else { 1 };
    let mut plainest = None;
    let mut tried = 0;
    for share in jitter_shares().take(attempts) {
        let keys = keys(model, seed, purpose, index, tried);
        let (start, fault) = attempt(model, plan, &keys, share)?;
        let Some(fault) = fault.or_else(|| judge(&start)) else {
            return Ok(start);
        };
        if share == 0.0 || plainest.is_none() {
            plainest = Some((start, fault));
        }
        tried += 1;
    }
    let (start, fault) = plainest.expect("at least one point is tried");
    Err(diagnosis::explain(model, plan, &start, &fault, tried))
}

/// One point, however it turns out, and whether it lies in the support.
pub(crate) fn draw_start(
    model: &ErasedModel,
    plan: &Plan<'_>,
    seed: u64,
    purpose: &str,
    index: usize,
) -> Result<(ChainStart, Result<()>)> {
    let (start, fault) = attempt(model, plan, &keys(model, seed, purpose, index, 0), 1.0)?;
    let explain = |fault| Err(diagnosis::explain(model, plan, &start, &fault, 1));
    let validity = fault.map_or(Ok(()), explain);
    Ok((start, validity))
}

fn keys(model: &ErasedModel, seed: u64, purpose: &str, index: usize, attempt: usize) -> Vec<[f64; 2]> {
    let key = |name| random::key(seed, purpose, name, index as u64, attempt as u64);
    let variables = model.bound.info.variables;
    variables.iter().map(|info| key(info.name)).collect()
}

/// The kernel is pure, so each closure is served by one more run: nothing that it may read
/// depends on the provisional start that its own variable, or a later one, has until then.
fn attempt(model: &ErasedModel, plan: &Plan<'_>, keys: &[[f64; 2]], share: f64) -> Result<(ChainStart, Option<Fault>)> {
    let bound = &*model.bound;
    let (mut starts, mut given) = (plan.starts.clone(), plan.given.clone());
    starts.iter_mut().for_each(|start| start.jitter *= share);
    for &(variable, ..) in &plan.closures {
        starts[variable].strategy = Strategy::Moment;
    }
    for &(variable, scale, closure) in &plan.closures {
        let (start, failures) = run(model, &starts, &given, keys);
        let earlier = Earlier { bound, variable, values: &start.values };
        let value = closure(&earlier).map_err(|error| {
            let name = bound.info.variables[variable].name;
            let message = format!("the closure that starts `{name}` failed: {error}");
            Error::new(error.kind(), message)
        });
        match value.and_then(|value| checked(bound, variable, scale, value)) {
            Ok(values) => given[variable] = values,
            Err(error) => {
                // A closure that was handed an invalid start is not the one to blame.
                let own = &bound.info.variables[variable];
                let earlier = (0..own.earlier).filter(|v| !own.unfinished.contains(v));
                return match diagnosis::first_invalid(bound, &start, earlier) {
                    Some(_) => {
                        let fault = diagnosis::fault_of_values(bound, &start, &failures);
                        Ok((start, fault))
                    }
                    None => Err(error),
                };
            }
        }
        starts[variable].strategy = scale.strategy();
    }
    let (start, failures) = run(model, &starts, &given, keys);
    let fault = diagnosis::fault_of_values(bound, &start, &failures);
    Ok((start, fault))
}

fn run(model: &ErasedModel, starts: &[Start], given: &[Vec<f64>], keys: &[[f64; 2]]) -> (ChainStart, Failures) {
    let bound = &*model.bound;
    let buffer = |v: usize| vec![f64::NAN; usize::from(bound.is_written(v)) * bound.size(v)];
    let mut start =
        ChainStart { position: vec![f64::NAN; bound.dim()], values: (0..starts.len()).map(buffer).collect() };
    let mut failures = Failures::default();
    let frame = Frame {
        needed: &vec![true; starts.len()],
        starts,
        given,
        keys,
        values: &mut start.values,
        unconstrained: &mut start.position,
        failures: Some(&mut failures),
        ..Frame::default()
    };
    (model.initial().kernel)(bound, frame, &mut Scratch::default());
    (start, failures)
}

/// Checks names, shapes and kinds of number, which needs no point.
pub(crate) fn validate_starts(model: &ErasedModel, initvals: &Initvals, jitter: &Jitter) -> Result<()> {
    Plan::new(&model.bound, initvals, Init::Moment, jitter).map(drop)
}

/// A point with a finite density and gradient, or an account of why there is none.
pub(super) fn finite_start(
    model: &ErasedModel,
    plan: &Plan<'_>,
    seed: u64,
    stream: (&str, usize),
    evaluator: &mut dyn Evaluator,
) -> Result<ChainStart> {
    let mut gradient = vec![0.0; model.bound.dim()];
    search(model, plan, seed, stream, &mut |start| {
        model.bound.hold(&model.bound.gibbs_values(&start.values));
        let logp = evaluator.logp_grad(&start.position, &mut gradient);
        diagnosis::fault_of_density(logp, &gradient)
    })
}
