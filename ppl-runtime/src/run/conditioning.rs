//! Checks the values of `.condition(..)`, and finds the coordinates that stand for them.

use ppl_abi::{Role, Treatment};

use super::initial::initvals::Init;
use super::initial::plan::Plan;
use super::initial::start::ChainStart;
use super::initial::starter::draw_start;
use crate::base::error::{Result, refusal, refuse};
use crate::data::setting::Setting;
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::program::kernels::{Frame, Scratch};
use crate::program::names::no_such_variable;

/// A value that comes back from its coordinates further off than this, in proportion, was not in the support.
const ROUND_TRIP: f64 = 1e-8;

/// The model in which these latents are observations. It needs the capabilities `initial` and `reference`.
pub(crate) fn conditioned(model: &ErasedModel, settings: &[Setting]) -> Result<ErasedModel> {
    if settings.is_empty() {
        return Ok(model.clone());
    }
    let bound = &*model.bound;
    bound.require_observed("conditioning")?;
    let (mut values, mut plan) = (vec![None; bound.info.variables.len()], Plan::uniform(bound, Init::Moment));
    for setting in settings {
        let variable = latent_named(bound, &setting.name)?;
        let own = setting.for_variable(bound, variable)?;
        plan.start_at(variable, own.clone());
        values[variable] = Some(own);
    }
    // The other variables are at their moments, which need not be valid.
    let (start, _) = draw_start(model, &plan, 0, "condition", 0)?;
    let (back, _) = draw_start(model, &Plan::redrawing(bound, &start.position, &[]), 0, "condition", 0)?;
    let mut jacobians = Vec::new();
    for variable in (0..values.len()).filter(|&v| values[v].is_some() && bound.coordinates(v) > 0) {
        check_bounds_are_fixed(bound, variable, &values)?;
        check_inside(bound, variable, &start, &back)?;
        jacobians.extend(log_jacobian(model, variable, &start));
    }
    Ok(model.conditioned(values, start.position, jacobians))
}

fn latent_named(bound: &Bound, name: &str) -> Result<usize> {
    let info = bound.info;
    if info.data.iter().any(|data| data.name == name) {
        return refuse(format!("`{name}` is data, so it cannot be conditioned on: bind the model with other values"));
    }
    let is_latent = |variable: usize| info.variables[variable].role == Role::Latent;
    let variable =
        info.variable_named(name).ok_or_else(|| refusal(no_such_variable(info, name, "latent", is_latent)))?;
    match info.variables[variable].treatment {
        _ if bound.is_sharded(info.variables[variable].axes) => {
            refuse(format!("`{name}` runs along the sharded rows, so it cannot be conditioned on"))
        }
        _ if !is_latent(variable) => refuse(format!(
            "`{name}` is a deterministic, which has no density to condition on: give the latents that it is made from"
        )),
        Treatment::Moved | Treatment::Gibbs => Ok(variable),
        Treatment::Generated => refuse(format!("`{name}` is `#[generated]`, so it is no part of the density")),
        Treatment::Summed | Treatment::Drawn => {
            refuse(format!("`{name}` is summed out of the density. To condition on it, put `#[gibbs]` on its `~`"))
        }
    }
}

fn check_bounds_are_fixed(bound: &Bound, variable: usize, values: &[Option<Vec<f64>>]) -> Result<()> {
    let (info, own) = (bound.info, &bound.info.variables[variable]);
    let is_unknown = |v: usize| info.variables[v].role == Role::Latent || bound.gaps(v).next().is_some();
    let mut inputs = info.random_inputs(own.parents.iter().copied()).into_iter();
    match inputs.find(|&v| own.has_moving_bounds && is_unknown(v) && values[v].is_none()) {
        None => Ok(()),
        Some(input) => refuse(format!(
            "`{0}` cannot be conditioned on, since its bounds depend on other unknowns. Condition on `{1}` too, or make \
             `{0}` an `#[observed]` argument of the model",
            own.name, info.variables[input].name
        )),
    }
}

/// `back` is what the coordinates of `start` give.
fn check_inside(bound: &Bound, variable: usize, start: &ChainStart, back: &ChainStart) -> Result<()> {
    let (values, coordinates) = (&start.values[variable], bound.offsets[variable]..bound.offsets[variable + 1]);
    let has_returned = |(there, back): (&f64, &f64)| (there - back).abs() <= ROUND_TRIP * there.abs().max(1.0);
    let outside = match start.position[coordinates].iter().position(|coordinate| !coordinate.is_finite()) {
        None => values.iter().zip(&back.values[variable]).position(|pair| !has_returned(pair)),
        found => found,
    };
    let Some(at) = outside else { return Ok(()) };
    let own = &bound.info.variables[variable];
    refuse(match own.event_axes {
        0 => format!(
            "`{}` = {} cannot be conditioned on, since it is not strictly inside its support. In place of a value on the \
             edge, give one just inside, such as 1e-9 for a scale of 0",
            bound.name_of(variable, at),
            values[at]
        ),
        _ => format!(
            "the value of `{}` cannot be conditioned on, since it is not strictly inside its support. Any sum, order or \
             symmetry that its `~` demands must hold to 8 digits",
            own.name
        ),
    })
}

/// A term of a variable, with its log Jacobian: what its terms hold beyond its log prior.
fn log_jacobian(model: &ErasedModel, variable: usize, start: &ChainStart) -> Option<(usize, f64)> {
    let (bound, info) = (&*model.bound, model.bound.info);
    let (mut priors, mut terms) = (vec![Vec::new(); info.variables.len()], vec![0.0; info.terms.len()]);
    priors[variable] = vec![0.0; bound.size(variable)];
    let (position, given) = (&start.position[..], &start.values[..]);
    let frame = Frame { position, given, values: &mut priors, terms: &mut terms, ..Frame::default() };
    model.reference().score_jointly(bound, frame, &mut Scratch::default());
    let mut own = (0..terms.len()).filter(|&term| info.terms[term].variable == Some(variable));
    let total = own.clone().map(|term| terms[term]).sum::<f64>() - priors[variable].iter().sum::<f64>();
    own.next().zip(total.is_finite().then_some(total))
}
