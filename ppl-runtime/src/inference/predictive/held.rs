//! Observed variables that a request holds at their bound values, and those that it should.

use ppl_abi::Use;

use super::request::Request;
use crate::backends::forward::plan::{Given, Plan};
use crate::base::error::{Error, ErrorKind, Result, refusal};
use crate::program::bound::Bound;
use crate::program::names::no_such_variable;

impl Request {
    /// The variables of `.given(..)`, each with its values. Their gaps are left to be drawn.
    pub(super) fn held(&self, bound: &Bound) -> Result<Vec<(usize, Given)>> {
        let info = bound.info;
        let is_observed = |&variable: &usize| info.variables[variable].role.is_observed();
        let hold = |name: &String| {
            let Some(variable) = info.variable_named(name).filter(is_observed) else {
                return Err(refusal(no_such_variable(info, name, "observed variable", |v| is_observed(&v))));
            };
            if self.redraw.contains(name) {
                return Err(refusal(format!("`{name}` cannot be both given and redrawn")));
            }
            let Some(values) = bound.observations(variable) else {
                let message = format!("`.given([{name:?}])` needs the values of `{name}`, but {}", bound.absent_note);
                return Err(Error::new(ErrorKind::Data, message));
            };
            let own = &info.variables[variable];
            let event: usize = bound.shape(&own.axes[own.axes.len() - own.event_axes..]).iter().product();
            let is_mixed = |event: &[f64]| event.iter().any(|value| value.is_nan() != event[0].is_nan());
            let is_conditional = self.model.statistics().reuse.uses.contains(&(variable, Use::Conditional));
            if let Some(at) = values.chunks(event.max(1)).position(is_mixed).filter(|_| !is_conditional) {
                return Err(refusal(format!(
                    "`{}` begins a joint observation that is only partly missing, and the rest of it cannot be drawn \
                     given that part",
                    bound.name_of(variable, at * event)
                )));
            }
            let is_whole = !values.iter().any(|value| value.is_nan());
            Ok((variable, Given { constant: values.to_vec(), fitted: None, is_whole }))
        };
        self.given.iter().map(hold).collect()
    }

    /// A warning for each variable whose supplied values are replaced by draws that something reads.
    pub(super) fn ignored_values(&self, plan: &Plan) -> Vec<String> {
        let (bound, uses) = (&self.model.bound, self.model.statistics().reuse.uses);
        let warning = |variable: usize| {
            let name = bound.info.variables[variable].name;
            let is_supplied = bound.observations(variable)?.iter().any(|value| !value.is_nan());
            let is_meant = self.follows[variable] || self.redraw.iter().any(|redrawn| redrawn == name);
            if !is_supplied || plan.given[variable].is_some() || is_meant {
                return None;
            }
            let readers = uses.iter().filter(|&&(v, found)| found == Use::Draws(variable) && plan.needed[v]);
            let reader = readers.map(|found| found.0).filter(|&v| plan.is_open(v)).min_by_key(|&v| v == variable)?;
            let (reader, or_else) = match reader == variable {
                true => ("its later elements follow".to_owned(), ", `.forecast(..)` to continue from them"),
                false => (format!("`{}` follows", bound.info.variables[reader].name), ""),
            };
            Some(format!(
                "the values given for `{name}` are replaced by fresh draws, and {reader} those. Ask for \
                 `.given([{name:?}])` to keep them{or_else}, or `.redraw([{name:?}])` if this is meant"
            ))
        };
        plan.drawn().filter_map(warning).collect()
    }
}
