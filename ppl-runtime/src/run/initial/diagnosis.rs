//! Says why a point cannot be a start, and where its values came from.

use std::fmt::Write;

use super::plan::Plan;
use super::start::ChainStart;
use crate::base::error::{Error, start_error};
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;

use crate::program::kernels::Failures;

/// How many lines of one kind, and how many elements of an array, a message shows.
const SHOWN: usize = 8;

/// What is wrong with a point.
pub(super) enum Fault {
    /// A value is outside its support, or on its edge.
    Value { reasons: Vec<String>, variable: Option<usize> },
    /// The costly search for the cause waits until the fault is reported.
    Density { logp: f64 },
    /// The density is finite, but not these coordinates of its gradient.
    Gradient { logp: f64, bad: Vec<(usize, f64)> },
}

/// The first of these latents with a value or a coordinate that is not finite, and a sentence on it.
pub(super) fn first_invalid(
    bound: &Bound,
    start: &ChainStart,
    variables: impl Iterator<Item = usize>,
) -> Option<(usize, String)> {
    // The density reads the start of no variable that is drawn afterwards.
    let is_random = |&variable: &usize| {
        let own = &bound.info.variables[variable];
        !own.role.is_deterministic() && !own.treatment.is_drawn_afterwards()
    };
    variables.filter(is_random).find_map(|variable| {
        let values = &start.values[variable];
        let is_latent = bound.info.latents().any(|latent| latent == variable);
        if is_latent && let Some(flat) = values.iter().position(|value| !value.is_finite()) {
            let name = bound.name_of(variable, flat);
            return Some((variable, format!("`{name}` is {}", values[flat])));
        }
        let mut coordinates = bound.offsets[variable]..bound.offsets[variable + 1];
        let coordinate = coordinates.find(|&at| !start.position[at].is_finite())?;
        let name = bound.name_of_coordinate(coordinate).1;
        let reason =
            format!("`{name}` is not strictly inside its support: unconstrained, it is {}", start.position[coordinate]);
        Some((variable, reason))
    })
}

pub(super) fn fault_of_values(bound: &Bound, start: &ChainStart, failures: &Failures) -> Option<Fault> {
    let mut reasons = failures.messages(bound.info);
    // Later breaches follow from the first, since an invalid value spreads to its descendants.
    reasons.truncate(1);
    let invalid = first_invalid(bound, start, 0..start.values.len());
    let variable = invalid.as_ref().map(|(variable, _)| *variable);
    if reasons.is_empty() {
        reasons.push(invalid?.1);
    }
    Some(Fault::Value { reasons, variable })
}

pub(super) fn fault_of_density(logp: f64, gradient: &[f64]) -> Option<Fault> {
    if !logp.is_finite() {
        return Some(Fault::Density { logp });
    }
    let slopes = gradient.iter().copied().enumerate();
    let bad: Vec<_> = slopes.filter(|(_, slope)| !slope.is_finite()).collect();
    (!bad.is_empty()).then_some(Fault::Gradient { logp, bad })
}

pub(super) fn explain(
    model: &ErasedModel,
    plan: &Plan<'_>,
    start: &ChainStart,
    fault: &Fault,
    attempts: usize,
) -> Error {
    let (bound, info) = (&*model.bound, model.bound.info);
    let mut suspects = Vec::new();
    let mut lines = Vec::new();
    let headline = match fault {
        Fault::Value { reasons, variable } => {
            lines.extend_from_slice(reasons);
            match variable {
                Some(variable) => {
                    suspects.push(*variable);
                    suspects.extend(info.variables[*variable].parents);
                }
                None => suspects.extend(info.latents()),
            }
            "a start value is invalid".to_owned()
        }
        Fault::Density { logp } => {
            let terms = model.terms(&start.position);
            lines.extend(terms.broken.into_iter().take(SHOWN));
            let pairs = info.terms.iter().zip(terms.values);
            for (term, value) in pairs.filter(|(_, value)| !value.is_finite()).take(SHOWN) {
                lines.push(format!("`{}` has log density {value}", term.text));
                suspects.extend(term.variable.iter().chain(term.reads));
            }
            format!("the log density at the start is {logp}")
        }
        Fault::Gradient { logp, bad } => {
            for &(coordinate, slope) in bad.iter().take(SHOWN) {
                let (variable, name) = bound.name_of_coordinate(coordinate);
                lines.push(format!("the gradient in `{name}` is {slope}"));
                suspects.push(variable);
            }
            if bad.len() > SHOWN {
                lines.push(format!("and so are {} more", bad.len() - SHOWN));
            }
            format!("the log density at the start is finite ({logp}), but its gradient is not")
        }
    };
    let mut message = format!("{}: {headline}", info.name);
    for line in lines {
        let _ = write!(message, "\n  {line}");
    }
    let matters = |v: usize| matches!(fault, Fault::Value { .. }) || !info.variables[v].treatment.is_drawn_afterwards();
    let started = |&v: &usize| (info.latents().any(|l| l == v) || bound.coordinates(v) > 0) && matters(v);
    let suspects = info.random_inputs(suspects);
    for name in
        suspects.iter().filter(|&&v| info.variables[v].is_capped && !matters(v)).map(|&v| info.variables[v].name)
    {
        let _ = write!(
            message,
            "\nIf the data needs a greater `{name}` than its #[sum_to] allows, no start can help: raise that cap."
        );
    }
    let suspects = suspects.into_iter().filter(started);
    for (place, variable) in suspects.take(2 * SHOWN).enumerate() {
        if place == 0 {
            message.push_str("\nThe starts involved:");
        }
        let (name, origin) = (info.variables[variable].name, plan.origins[variable]);
        let values = show(bound, variable, plan.shown(variable, start));
        let _ = write!(message, "\n  {name} = {values} ({origin})");
    }
    if attempts > 1 {
        let _ = write!(message, "\nNone of {attempts} random attempts was valid; this is the one without jitter.");
    }
    message.push_str("\nGive other starts with `Initvals`, or with #[initval(..)] in the model.");
    start_error(message)
}

impl Plan<'_> {
    /// What the user gave, since the kernel may have made an invalid value NaN.
    fn shown<'s>(&'s self, variable: usize, start: &'s ChainStart) -> &'s [f64] {
        let given = &self.given[variable];
        let strategy = self.starts[variable].strategy;
        if strategy == ppl_abi::Strategy::Constrained && !given.is_empty() { given } else { &start.values[variable] }
    }
}

fn show(bound: &Bound, variable: usize, values: &[f64]) -> String {
    match values {
        [value] if bound.info.variables[variable].axes.is_empty() => format!("{value:?}"),
        _ if values.len() <= SHOWN => format!("{values:?}"),
        _ => {
            let head = format!("{:?}", &values[..SHOWN]);
            let more = values.len() - SHOWN;
            format!("{}, and {more} more]", head.trim_end_matches(']'))
        }
    }
}
