//! Refuses a plan whose draws would not follow the model.

use ppl_abi::{Reach, Role, Use};

use super::align::Growth;
use crate::backends::forward::plan::Plan;
use crate::base::error::{Error, ErrorKind, Result, refusal};
use crate::base::wording::quoted_list;
use crate::program::info::Drawable;
use crate::program::reuse::Reuse;

/// `hint` says how the caller can leave a variable out or supply it.
pub(super) fn check_drawable(plan: &Plan, hint: &str) -> Result<()> {
    let variables = plan.bound.info.variables;
    for variable in plan.drawn().filter(|&v| plan.bound.size(v) > 0) {
        if let Drawable::No(distribution) = variables[variable].draw {
            return Err(refusal(format!(
                "`{}` cannot be drawn, since {distribution} has no sampler. {hint}",
                variables[variable].name
            )));
        }
    }
    Ok(())
}

/// `has_pins` says that pins hold the fit's values, and so read none of this model's data.
pub(super) fn check_observed(plan: &Plan, reuse: Reuse, has_pins: bool) -> Result<()> {
    let (bound, variables) = (&plan.bound, plan.bound.info.variables);
    let has_pins = has_pins && reuse.statistics.iter().any(|statistic| statistic.pin.is_some());
    for variable in (0..variables.len()).filter(|&v| plan.needed[v] && plan.is_open(v)) {
        let parents = variables[variable].parents;
        let is_read = |parent: usize| !has_pins || reuse.uses.contains(&(variable, Use::Observations(parent)));
        if let Some(&absent) = parents.iter().find(|&&v| bound.needs_observed.contains(&v) && is_read(v)) {
            return Err(Error::new(
                ErrorKind::Data,
                format!(
                    "`{}` reads observed values of `{}`, but {}",
                    variables[variable].name, variables[absent].name, bound.absent_note
                ),
            ));
        }
    }
    Ok(())
}

/// A longer dimension must not change what the fit says of the groups or steps that it had.
pub(super) fn check_growth(plan: &Plan, reuse: Reuse, growth: &Growth) -> Result<()> {
    let info = plan.bound.info;
    // The fitted part of a variable stays as it is, whatever the rest is drawn from.
    let passes = |v: usize| plan.given[v].is_none() || info.variables[v].role.is_observed() && plan.is_open(v);
    let feeds = plan.feeding_observations(passes);
    for &(variable, found) in reuse.uses.iter().filter(|&&(v, _)| plan.needed[v] && passes(v) && feeds[v]) {
        let (dim, added) = match found {
            Use::Axis(dim, Reach::AllData | Reach::AllLatents) if growth.groups.contains(&dim) => (dim, "groups"),
            Use::Axis(dim, Reach::AllLatents) if growth.time == Some(dim) => (dim, "steps"),
            _ => continue,
        };
        let has_grown =
            |&v: &usize| info.variables[v].is_latent_along(dim) && plan.given[v].is_some() && plan.is_open(v);
        if let Some(latent) = info.latents().find(has_grown) {
            return Err(refusal(format!(
                "`{}` works across all of `{}`, so new {added} of `{}` would change what it gives for the fitted \
                 ones. Make the part that does so `#[pinned]`, as in `#[pinned] centre = mean(..);`, or leave the new \
                 {added} out",
                info.variables[variable].name, info.dims[dim], info.variables[latent].name
            )));
        }
    }
    Ok(())
}

/// The drawn variables whose distribution changes when a factor that reads `reads` is left out.
fn reweighted(plan: &Plan, reads: &[usize]) -> Option<String> {
    let info = plan.bound.info;
    let touched = info.ancestry(reads.iter().copied(), |v| plan.is_open(v));
    let mut names = plan.drawn().filter(|&v| touched[v]).peekable();
    names.peek()?;
    Some(quoted_list(names.map(|v| info.variables[v].name)))
}

pub(super) fn check_potentials(plan: &Plan) -> Result<()> {
    for term in plan.bound.info.terms.iter().filter(|term| term.variable.is_none()) {
        if let Some(names) = reweighted(plan, term.reads) {
            return Err(refusal(format!(
                "the potential `{}` changes the distribution of {names}, which forward sampling \
                 cannot honour. State it as a distribution, or ask to `.ignore_potentials()`",
                term.text
            )));
        }
    }
    Ok(())
}

/// The mass that a bound cuts off weighs the parents as a potential would, needed or not.
pub(super) fn check_bounds(plan: &Plan) -> Result<()> {
    for (variable, info) in plan.bound.info.variables.iter().enumerate() {
        if info.role == Role::Latent
            && info.draw == Drawable::GivenParents
            && plan.is_open(variable)
            && let Some(names) = reweighted(plan, info.parents)
        {
            return Err(refusal(format!(
                "`{}` is bounded or ordered without being renormalised, which changes the \
                 distribution of {names}, and forward sampling cannot honour that. Use \
                 `Truncated(..)` in place of #[bounds], or take {names} from a trace",
                info.name
            )));
        }
    }
    Ok(())
}
