//! Gives a model the values of a request's interventions.

use std::collections::BTreeMap;
use std::sync::Arc;

use ppl_abi::{CheckKind, Element, Role};

use super::align::{places, spans};
use super::recode::like_the_fit;
use super::relabel::relabel;
use super::request::{Purpose, Request};
use crate::base::error::{Error, ErrorKind, Result, refuse};
use crate::base::wording::unknown;
use crate::data::setting::Setting;
use crate::program::bound::Bound;
use crate::program::info::{Axis, DYN};
use crate::results::trace::dimensions::{Dimensions, Labels};
use crate::results::trace::groups::Trace;

/// The steps of a forecast that have already happened.
struct Past {
    dim: usize,
    steps: Vec<bool>,
}

impl Request {
    /// Changes the data, and lists the variables that are held. Values are read with the columns and labels of any fit.
    pub(super) fn apply_interventions(&mut self, fit: Option<&Trace>) -> Result<()> {
        if let Some(fit) = fit {
            self.model = like_the_fit(&self.model, fit)?;
            self.make_room_for_labels(fit)?;
        }
        let (bound, past) = (Arc::clone(&self.model.bound), fit.and_then(|fit| self.past(fit)));
        let (info, mut inputs, mut observed) = (bound.info, BTreeMap::new(), Vec::new());
        for setting in &self.interventions {
            let (data, name) = (setting.data(&bound), &setting.name);
            let variable = info.variable_named(data.map_or(name, |data| info.data[data].name));
            if variable.is_some_and(|variable| self.redraw.iter().any(|own| own == info.variables[variable].name)) {
                return refuse(format!("`{name}` cannot be both intervened on and redrawn"));
            }
            match (data, variable) {
                (Some(data), _) => {
                    let mut values = setting.for_data(&bound, data)?;
                    keep_past(past.as_ref(), setting, &bound, data, &mut values)?;
                    if let Some(variable) = variable {
                        observed.push((variable, values));
                        self.replaced.push(info.data[data].name);
                        self.given.push(info.data[data].name.to_owned());
                    } else {
                        inputs.insert(data, values);
                    }
                }
                (None, Some(variable)) => {
                    self.fixed.push((variable, values_of(setting, &bound, variable)?));
                    continue;
                }
                (None, None) => {}
            }
            // The same column of a file may be both an argument and part of a matrix.
            if !set_columns(setting, &bound, past.as_ref(), &mut inputs)? && data.is_none() {
                let variables = info.variables.iter().filter(|own| !own.role.is_observed()).map(|own| own.name);
                let names = info.data.iter().map(|data| data.name).chain(variables);
                return Err(unknown(&format!("{} has no data, column or variable", info.name), name, names));
            }
        }
        self.replaced.extend(inputs.keys().map(|&data| info.data[data].name));
        self.unchanged = Some(bound);
        self.replace_data(inputs, observed)
    }

    /// One value for all of some data holds for the fit's other groups too, which `whole` has taken in.
    pub(super) fn extend_single_values(&self, whole: &mut Arc<Bound>) {
        let own = &self.model.bound;
        for data in
            self.interventions.iter().filter(|setting| setting.is_single()).filter_map(|setting| setting.data(own))
        {
            let (info, time) = (&own.info.data[data], self.forecast.as_deref());
            let is_series =
                info.axes.iter().any(|axis| axis.dims.iter().any(|term| Some(own.info.dims[term.0]) == time));
            let is_longer = whole.data[data].len() > own.data[data].len() && !matches!(info.element, Element::Index(_));
            if let Some(&value) = own.data[data].first().filter(|_| is_longer && !is_series) {
                Bound::edit(whole).data[data].fill(value);
            }
        }
    }

    /// An index may be set to a group that the model's own rows lack: one of the fit's, or a new one if those are allowed.
    fn make_room_for_labels(&mut self, fit: &Trace) -> Result<()> {
        let (own, mut wanted) = (&self.model.bound, vec![None; self.model.bound.dims.len()]);
        for (setting, data) in self.interventions.iter().filter_map(|setting| Some((setting, setting.data(own)?))) {
            let Element::Index(dim) = own.info.data[data].element else { continue };
            let (name, is_free) = (own.info.dims[dim], self.model.binding().extents[dim] == DYN);
            let (Some(labels), Labels::Known(fitted)) = (&own.labels[dim], Dimensions::of(fit).labels(name)) else {
                continue;
            };
            let may_be_new = self.new_groups.iter().any(|grown| grown == name);
            for label in setting.labels().into_iter().filter(|_| is_free && own.given_as.text[data]) {
                let all: &Vec<String> = wanted[dim].as_ref().unwrap_or(labels);
                if !all.contains(&label) && (may_be_new || fitted.contains(&label)) {
                    wanted[dim].get_or_insert_with(|| labels.clone()).push(label);
                }
            }
        }
        self.model = match relabel(own, &wanted, fit)? {
            Ok(bound) => self.model.with_bound(bound),
            Err((dim, data)) => {
                let dim = own.info.dims[dim];
                return refuse(format!("the intervention names a label of `{dim}` for which `{data}` has no value"));
            }
        };
        Ok(())
    }

    /// Up to the last observation that the model holds, or else those that the fit has.
    fn past(&self, fit: &Trace) -> Option<Past> {
        let (bound, time, fitted) = (&*self.model.bound, self.forecast.as_deref()?, Dimensions::of(fit));
        let dim = bound.info.dims.iter().position(|dim| *dim == time)?;
        let last_seen = |variable: usize| {
            let (own, values) = (&bound.info.variables[variable], bound.observations(variable)?);
            let step_of = step_of(bound, own.axes, dim).filter(|_| !self.intervenes_on(own.name))?;
            (0..values.len()).filter(|&at| !values[at].is_nan()).map(step_of).max()
        };
        let steps = match (
            (0..bound.info.variables.len()).filter_map(last_seen).max(),
            &bound.labels[dim],
            fitted.labels(time),
        ) {
            (Some(last), ..) => (0..bound.dims[dim]).map(|step| step <= last).collect(),
            (None, Some(own), Labels::Known(fitted)) => places(own, &fitted).iter().map(Option::is_some).collect(),
            _ => (0..bound.dims[dim]).map(|step| Some(step) < fitted.extent(time)).collect(),
        };
        Some(Past { dim, steps })
    }

    fn replace_data(&mut self, inputs: BTreeMap<usize, Vec<f64>>, observed: Vec<(usize, Vec<f64>)>) -> Result<()> {
        let mut bound = self.model.bound.with_observed(observed);
        if self.purpose == Purpose::Prior {
            // With no fit, pins keep what the model's own data gives. One along the new values must follow them.
            let changed = bound.info.data.iter().filter(|data| self.intervenes_on(data.name));
            let dims = Vec::from_iter(changed.filter_map(|data| data.axes.first()?.dim()));
            let follows = |axis: &_| dims.iter().any(|&dim| spans(axis, dim));
            self.fill_own_pins(&mut bound, |statistic| !statistic.axes.iter().any(follows));
        }
        inputs.into_iter().for_each(|(data, values)| bound.data[data] = values);
        self.model.binding().derive_data(&mut bound)?;
        self.check_inputs(&bound)?;
        self.model = self.model.with_bound(bound.into());
        Ok(())
    }

    /// The observations were not made under the intervention, so they need not be possible under it.
    fn check_inputs(&self, bound: &Bound) -> Result<()> {
        let (mut inputs, info) = (bound.copy(), bound.info);
        inputs.absent = (0..info.data.len()).filter(|&data| info.data[data].observed).collect();
        inputs.absent.iter().for_each(|&data| inputs.data[data].clear());
        let failures = (self.model.binding().validate)(&inputs);
        let mut failed = failures.found.iter().zip(failures.messages(info));
        match failed.find(|((check, _), _)| info.checks[*check].kind == CheckKind::Invalid) {
            Some((_, message)) => Err(Error::new(ErrorKind::Data, format!("under the intervention, {message}"))),
            None => Ok(()),
        }
    }
}

/// From the row-major position of an element to its position along a dimension, if that is one of the axes.
fn step_of(bound: &Bound, axes: &[Axis], dim: usize) -> Option<impl Fn(usize) -> usize + use<>> {
    let axis = axes.iter().position(|axis| axis.dim() == Some(dim))?;
    let (inner, steps) = (bound.shape(&axes[axis + 1..]).iter().product::<usize>(), bound.dims[dim]);
    Some(move |element| element / inner % steps)
}

/// Puts the bound values back in the steps that have happened, whose observations were made under those.
fn keep_past(past: Option<&Past>, setting: &Setting, bound: &Bound, data: usize, values: &mut [f64]) -> Result<()> {
    let (info, old) = (&bound.info.data[data], &bound.data[data]);
    let Some((past, step_of)) = past.and_then(|past| Some((past, step_of(bound, info.axes, past.dim)?))) else {
        return Ok(());
    };
    for at in (0..values.len()).filter(|&at| past.steps[step_of(at)]) {
        match old.get(at) {
            Some(&old) if setting.is_single() && !old.is_nan() => values[at] = old,
            Some(&old) if values[at] == old || old.is_nan() => {}
            None if !setting.is_single() => {}
            _ => {
                return refuse(format!(
                    "a forecast cannot change the past, so `{}` must be bound, and keep its value",
                    bound.element_name(info.name, info.axes, at)
                ));
            }
        }
    }
    Ok(())
}

/// Sets the columns that it names in each matrix of `inputs`, or else of the bound data. False if it names none.
fn set_columns(
    setting: &Setting,
    bound: &Bound,
    past: Option<&Past>,
    inputs: &mut BTreeMap<usize, Vec<f64>>,
) -> Result<bool> {
    let mut is_found = false;
    for data in (0..bound.info.data.len()).filter(|&data| !bound.info.data[data].observed) {
        for (column, values) in setting.for_columns(bound, data)? {
            let matrix = inputs.entry(data).or_insert_with(|| bound.data[data].clone());
            let rows = matrix.chunks_mut(bound.extent(&bound.info.data[data].axes[1]));
            rows.zip(values).for_each(|(row, value)| row[column] = value);
            keep_past(past, setting, bound, data, matrix)?;
            is_found = true;
        }
    }
    Ok(is_found)
}

fn values_of(setting: &Setting, bound: &Bound, variable: usize) -> Result<Vec<f64>> {
    let info = bound.info;
    let is_random = info.random_inputs([variable]).iter().any(|&input| info.variables[input].role == Role::Latent);
    if !is_random && info.variables[variable].role != (Role::Deterministic { pinned: true }) {
        return refuse(format!("`{}` is computed from data alone: intervene on that data", setting.name));
    }
    setting.for_variable(bound, variable)
}
