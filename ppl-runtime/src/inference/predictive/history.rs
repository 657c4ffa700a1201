//! The observations that a prediction keeps: gaps that were fitted, and a forecast's history.

use std::sync::Arc;

use ppl_abi::Role;

use super::align::Matcher;
use crate::backends::forward::plan::{Fitted, Given, Plan};
use crate::base::error::{Result, refusal};
use crate::results::trace::array::Array;
use crate::results::trace::values::Values;

impl Matcher<'_> {
    fn fitted_array(&self, group: &str, variable: usize) -> Result<Option<&Array>> {
        let name = self.bound.info.variables[variable].name;
        let group = self.fit.find(group).filter(|g| g.find(name).is_some());
        group.map(|group| group.get(name)).transpose()
    }

    /// The fit's observations on this model's axes, NaN beyond them, and which elements it had.
    pub(super) fn fitted_observations(&self, variable: usize) -> Result<Option<(Vec<f64>, Vec<bool>)>> {
        let Some(array) = self.fitted_array("observed_data", variable)? else {
            return Ok(None);
        };
        let size = self.bound.size(variable);
        let (mut values, mut covered) = (vec![f64::NAN; size], vec![false; size]);
        for (to, from) in self.align(variable, array)?.columns() {
            (values[to], covered[to]) = (array.values().real(from) - array.layout.coding.first(), true);
        }
        Ok(Some((values, covered)))
    }

    /// The fit's draws of the gaps in `values`, if those are the observations that it saw.
    pub(super) fn fitted_gaps(&self, variable: usize, values: &[f64]) -> Result<Option<Fitted>> {
        // Its gaps are drawn again with the rest, given whatever is kept.
        if self.growth.conditional.contains(&variable) {
            return Ok(None);
        }
        let array = self.fitted_array("posterior", variable)?;
        let Some(array) = array.filter(|array| array.is_sampled()) else {
            return Ok(None);
        };
        // Observations of another shape are other observations, whose gaps are simply drawn.
        let Ok(alignment) = self.align(variable, array) else {
            return Ok(None);
        };
        if let Ok(Some((seen, covered))) = self.fitted_observations(variable) {
            let same = |at: usize| seen[at] == values[at] || seen[at].is_nan() && values[at].is_nan();
            if !(0..values.len()).all(|at| !covered[at] || same(at)) {
                return Ok(None);
            }
        }
        let mut columns = alignment.columns();
        columns.retain(|&(to, _)| values[to].is_nan());
        let values = match array.layout.coding.one_based {
            true => Arc::new(Values::Real(array.to_f64().iter().map(|code| code - 1.0).collect())),
            false => array.fetch()?,
        };
        Ok((!columns.is_empty()).then_some(Fitted { values, width: array.draw_size(), columns: Some(columns) }))
    }

    /// What a forecast keeps of an observed series: the model's own values, or else the fit's.
    pub(super) fn history(&self, variable: usize) -> Result<Option<Given>> {
        let info = &self.bound.info.variables[variable];
        let constant = match self.bound.observations(variable) {
            Some(values) => values.to_vec(),
            None => match self.fitted_observations(variable)? {
                Some((values, _)) => values,
                None if self.is_read(variable) => {
                    return Err(refusal(format!(
                        "a forecast needs the history of `{}`, which neither the model's data nor \
                         the trace's `observed_data` holds",
                        info.name
                    )));
                }
                None => return Ok(None),
            },
        };
        let mut given = Given { fitted: self.fitted_gaps(variable, &constant)?, constant, is_whole: false };
        given.is_whole = !kept(&given, self.bound.size(variable)).contains(&false);
        Ok(Some(given))
    }

    fn is_read(&self, variable: usize) -> bool {
        let mut variables = self.bound.info.variables.iter();
        variables.any(|info| info.parents.contains(&variable))
    }

    /// Forward sampling cannot learn from a kept observation that follows something drawn.
    pub(super) fn check_forecast(&self, plan: &Plan) -> Result<()> {
        let (bound, info) = (self.bound, self.bound.info);
        let Some(dim) = self.growth.time else {
            return Ok(());
        };
        let shows_data = plan.outputs.iter().any(|&v| info.variables[v].role.is_observed());
        if shows_data && plan.drawn().next().is_none() {
            return Err(refusal(format!(
                "there is nothing to forecast: make `{}` longer than in the fit, and leave the \
                 observed data out or give its future as `None`",
                info.dims[dim]
            )));
        }
        let steps = |variable: usize| {
            let axes = info.variables[variable].axes;
            let (axis, shape) = (self.growth.time_axis(axes)?, bound.shape(axes));
            let given = plan.given[variable].as_ref()?;
            Some(Steps {
                kept: kept(given, bound.size(variable)),
                length: shape[axis],
                stride: shape[axis + 1..].iter().product(),
            })
        };
        for variable in (0..plan.needed.len()).filter(|&v| plan.needed[v]) {
            let own = &info.variables[variable];
            let (Role::Observed(_), Some(series)) = (own.role, steps(variable)) else {
                continue;
            };
            let shape = bound.shape(own.axes);
            let event: usize = shape[shape.len() - own.event_axes..].iter().product();
            let is_mixed = |event: &[bool]| event.contains(&true) && event.contains(&false);
            let mixed = series.kept.chunks(event.max(1)).position(is_mixed);
            if let Some(at) = mixed.filter(|_| !self.growth.conditional.contains(&variable)) {
                return Err(refusal(format!(
                    "`{}` begins a joint observation that is only partly missing, and the rest of \
                     it cannot be drawn given that part",
                    bound.name_of(variable, at * event)
                )));
            }
            let inputs = info.ancestry(own.parents.iter().copied(), |v| {
                info.variables[v].role.is_deterministic() && plan.is_open(v)
            });
            for input in (0..inputs.len()).filter(|&v| inputs[v]) {
                let clash = match steps(input) {
                    Some(_) if input == variable => series.kept_after_own_gap(),
                    Some(other) => series.kept_after(&other, info.variables[input].role),
                    None => None,
                };
                if let Some((kept, drawn)) = clash {
                    return Err(refusal(format!(
                        "the forecast would draw `{}` without learning from the later observation \
                         `{}`. Fit the model to all the observations first, or leave that one out",
                        bound.name_of(input, drawn),
                        bound.name_of(variable, kept)
                    )));
                }
            }
        }
        Ok(())
    }
}

/// Whether each element is copied.
fn kept(given: &Given, size: usize) -> Vec<bool> {
    let mut kept: Vec<bool> = given.constant.iter().map(|x| !x.is_nan()).collect();
    kept.resize(size, given.is_whole);
    match given.fitted.as_ref().map(|fitted| &fitted.columns) {
        Some(Some(columns)) => columns.iter().for_each(|&(to, _)| kept[to] = true),
        Some(None) => kept.fill(true),
        None => {}
    }
    kept
}

/// Which of a variable's elements are copied, and how they lie along time.
struct Steps {
    kept: Vec<bool>,
    length: usize,
    stride: usize,
}

impl Steps {
    fn time(&self, element: usize) -> usize {
        element / self.stride % self.length
    }

    /// A kept element, and the drawn one just before it in the same series.
    fn kept_after_own_gap(&self) -> Option<(usize, usize)> {
        let mut kept = (0..self.kept.len()).filter(|&at| self.kept[at] && self.time(at) > 0);
        let element = kept.find(|&at| !self.kept[at - self.stride])?;
        Some((element, element - self.stride))
    }

    /// The latest kept element, and an element of `other` that is drawn before it. Series whose
    /// lengths differ, such as `T` and `T - 1`, are taken to end together.
    fn kept_after(&self, other: &Self, role: Role) -> Option<(usize, usize)> {
        let kept = (0..self.kept.len()).filter(|&at| self.kept[at]);
        let latest = kept.max_by_key(|&at| self.time(at))?;
        let mut drawn = (0..other.kept.len()).filter(|&at| !other.kept[at]);
        let earliest = match role {
            Role::Observed(_) => drawn.min_by_key(|&at| other.time(at))?,
            // A new group is drawn at every step, which says nothing of where the fit ends.
            _ => {
                let fitted = (0..other.kept.len()).filter(|&at| other.kept[at]);
                let end = fitted.map(|at| other.time(at) + 1).max().unwrap_or(0);
                drawn.find(|&at| other.time(at) == end)?
            }
        };
        let steps_left = (self.length - self.time(latest), other.length - other.time(earliest));
        (steps_left.0 <= steps_left.1).then_some((latest, earliest))
    }
}
