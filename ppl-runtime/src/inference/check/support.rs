//! Whether the prior can be drawn from, alike on each backend, and within the support.

use std::sync::Arc;

use ppl_abi::Role;

use super::findings::OUR_FAULT;
use super::request::CheckRequest;
use crate::backends::choice::Backend;
use crate::backends::forward::plan::{Given, Plan};
use crate::base::error::Result;
use crate::program::bound::Bound;
use crate::program::info::Drawable;
use crate::run::forward::draw_all;
use crate::run::initial::plan::Plan as StartPlan;
use crate::run::initial::start::ChainStart;
use crate::run::initial::starter::draw_start;

/// About how many elements are drawn, so that a large model is checked as quickly as a small one.
const ELEMENTS: usize = 60_000;

/// One draw in this many may overflow, as happens far out in the tails of a wide prior.
const TOLERATED: usize = 20;

impl CheckRequest {
    pub(super) fn prior_draws(&self, point: &ChainStart) -> Result<Vec<String>> {
        let (bound, info) = (self.evaluators.bound(), self.bound().info);
        let variables = 0..info.variables.len();
        // What cannot be drawn stays at the point, and so must all that its support may depend on.
        let undrawable = variables
            .clone()
            .filter(|&v| info.variables[v].role == Role::Latent && matches!(info.variables[v].draw, Drawable::No(_)));
        let mut is_held = info.ancestry(undrawable, |_| true);
        for variable in variables.clone() {
            is_held[variable] |= matches!(info.variables[variable].draw, Drawable::No(_));
        }
        let is_random = |v: &usize| !info.variables[*v].role.is_deterministic();
        let given =
            variables.clone().map(|v| (is_held[v] && is_random(&v)).then(|| Given::whole(values_at(bound, point, v))));
        let outputs = variables.clone().filter(is_random).collect();
        let draws = (ELEMENTS / total_size(bound)).clamp(4, 400);
        let (streams, chains) = ((self.seed, "check"), Plan::single_chain(draws));
        let plan = Plan::new(bound.clone(), streams, given.collect(), outputs, chains);

        let (arrays, mut failed) = draw_all(&self.model, Backend::Scalar, &plan)?;
        failed.failures.retain(|failure| {
            failure.count * TOLERATED > draws && failure.count > 1 || self.is_custom(failure.variable)
        });
        let advice = ". Choose priors that keep them valid, or `.skip_draws()`";
        let messages = failed.messages(&plan).into_iter();
        let mut findings: Vec<_> = messages.map(|m| format!("under the prior, {m}{advice}")).collect();
        if let Some(backend) = self.other_backend() {
            let others = draw_all(&self.model, backend, &plan)?.0;
            findings.extend(
                first_disagreement(&plan, &arrays, &others)
                    .map(|name| format!("the scalar and {backend} backends draw `{name}` differently. {OUR_FAULT}")),
            );
        }

        let mut breaches: Vec<(usize, String)> = Vec::new();
        for draw in 0..draws {
            let mut values = vec![Vec::new(); variables.len()];
            for (&variable, array) in plan.outputs.iter().zip(&arrays) {
                let size = bound.size(variable);
                values[variable] = array[draw * size..][..size].to_vec();
            }
            if values.iter().flatten().all(|value| value.is_finite()) {
                breaches.extend(self.breach(&values)?.filter(|(variable, _)| !is_held[*variable]));
            }
        }
        for variable in variables {
            let mut own = breaches.iter().filter(|(found, _)| *found == variable);
            let count = own.clone().count();
            if let Some((_, cause)) = own.next()
                && (self.is_custom(variable) || count * TOLERATED > draws && count > 1)
            {
                let advice = match self.is_custom(variable) {
                    true => "Make its distribution's `draw` agree with its `support` and `logp`",
                    false => "Its prior is too extreme to compute with: narrow it, or `.skip_draws()`",
                };
                findings.push(format!(
                    "{count} of {draws} prior draws of `{}` have no density under its own \
                     distribution: {cause}. {advice}",
                    info.variables[variable].name
                ));
            }
        }
        Ok(findings)
    }

    pub(super) fn is_custom(&self, variable: usize) -> bool {
        let mut terms = self.bound().info.terms.iter();
        terms.any(|term| term.custom && term.variable == Some(variable))
    }

    /// The first variable whose drawn values are impossible, and why.
    fn breach(&self, values: &[Vec<f64>]) -> Result<Option<(usize, String)>> {
        let bound = self.bound();
        let plan = StartPlan::at_values(bound, values);
        let (start, validity) = draw_start(&self.model, &plan, self.seed, "check", 0)?;
        if let Some(at) = start.position.iter().position(|x| !x.is_finite()) {
            let (variable, name) = bound.name_of_coordinate(at);
            let is_latent = bound.info.variables[variable].role == Role::Latent;
            // A draw that rounds to the edge of its support is as near as a float can get.
            let is_outside = is_latent && start.position[at].is_nan();
            let cause = validity.err().and_then(|error| Some(error.to_string().lines().nth(1)?.trim().to_owned()));
            let cause = cause.unwrap_or_else(|| format!("`{name}` is outside the support"));
            return Ok(is_outside.then_some((variable, cause)));
        }
        let (completed, position) = complete(bound, &start.position, |v| values[v].clone());
        let terms = self.model.with_bound(Arc::new(completed)).joint_terms(&position, values);
        let mut pairs = bound.info.terms.iter().zip(&terms.values);
        Ok(pairs.find_map(|(term, &value)| {
            let variable = term.variable.filter(|_| value == f64::NEG_INFINITY)?;
            let plain = || format!("`{}` has log density -inf", term.text);
            Some((variable, terms.broken.first().cloned().unwrap_or_else(plain)))
        }))
    }
}

/// The number of elements of all variables, and at least 1.
pub(super) fn total_size(bound: &Bound) -> usize {
    let sizes = (0..bound.info.variables.len()).map(|variable| bound.size(variable));
    sizes.sum::<usize>().max(1)
}

/// A random variable's values at a point, with any gaps filled.
pub(super) fn values_at(bound: &Bound, point: &ChainStart, variable: usize) -> Vec<f64> {
    match bound.observations(variable) {
        Some(values) if !bound.is_written(variable) => values.to_vec(),
        _ => point.values[variable].clone(),
    }
}

/// The model with these observations, which have no gaps, and its share of a position.
pub(super) fn complete(bound: &Bound, position: &[f64], observations: impl Fn(usize) -> Vec<f64>) -> (Bound, Vec<f64>) {
    let observed = (0..bound.info.variables.len()).filter(|&v| bound.observations(v).is_some());
    let completed = bound.with_observed(observed.map(|v| (v, observations(v))).collect());
    let mut kept = Vec::new();
    for variable in 0..bound.info.variables.len() {
        kept.extend(&position[bound.offsets[variable]..][..completed.coordinates(variable)]);
    }
    (completed, kept)
}

/// Rounding may flip a rejection step or grow along a recurrence, so only each variable's first
/// element is compared, and only in most draws.
fn first_disagreement(plan: &Plan, arrays: &[Vec<f64>], others: &[Vec<f64>]) -> Option<String> {
    let mut triples = plan.outputs.iter().zip(arrays).zip(others);
    triples.find_map(|((&variable, array), other)| {
        let size = plan.bound.size(variable).max(1);
        let pairs = array.iter().zip(other).step_by(size);
        let differs = |&(a, b): &(&f64, &f64)| (a - b).abs() > 1e-6 * (1.0 + a.abs()) || a.is_nan() != b.is_nan();
        (2 * pairs.filter(differs).count() > plan.draws).then(|| plan.bound.name_of(variable, 0))
    })
}
