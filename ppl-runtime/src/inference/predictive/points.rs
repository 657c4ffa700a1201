//! Prediction from a process, such as a Gaussian process, at points other than the fit's.
//!
//! Its new values depend on the fitted ones, so the model runs on the fit's rows followed by its own. The
//! fit's rows keep their latents and observations, and the results are cut back to the model's own.

use std::sync::Arc;

use ppl_abi::{Element, Reach, Use};

use super::align::{Alignment, Growth, Matcher, places, spans};
use super::relabel::{fill_from_fit, fitted_data};
use super::request::{Purpose, Request};
use crate::backends::forward::plan::{Given, Plan};
use crate::base::error::{Result, refusal};
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::program::info::{DYN, DataInfo};
use crate::program::reuse::Reuse;
use crate::results::trace::dimensions::{Dimensions, Labels};
use crate::results::trace::groups::Trace;

impl Request {
    /// Adds each dimension of a process along which the model's rows do not stand for the fit's.
    pub(super) fn find_new_points(&self, bound: &Bound, fit: &Trace, growth: &mut Growth) -> Result<()> {
        let info = bound.info;
        let needed = info.ancestry(self.outputs(|_| true)?, |_| true);
        for &(variable, found) in self.model.statistics().reuse.uses {
            let (Use::Points(dim), own) = (found, &info.variables[variable]) else { continue };
            let is_known = growth.points.iter().any(|points| points.0 == dim);
            if is_known || !needed[variable] || self.redraw.iter().any(|name| name == own.name) {
                continue;
            }
            let (name, dim_name, is_observed) = (own.name, info.dims[dim], own.role.is_observed());
            let stored = fit.find(if is_observed { "observed_data" } else { "posterior" });
            let Some(&fitted) = stored.and_then(|group| group.find(name)?.shape().last()) else {
                if is_observed && self.purpose == Purpose::Prediction {
                    return Err(refusal(format!(
                        "`{name}` is predicted given its fitted values, which the trace's `observed_data` lacks"
                    )));
                }
                continue;
            };
            let is_forecast = growth.time == Some(dim);
            // No latent holds what was learnt about an observed process, so only its observations can.
            let needs_observations = is_observed && self.purpose == Purpose::Prediction && !is_forecast;
            let is_held = self.given.iter().any(|given| given == name);
            // An intervention must not turn a replication into a prediction that is given the observations.
            let points = self.unchanged.as_deref().filter(|_| is_observed && !needs_observations).unwrap_or(bound);
            if (!needs_observations || is_held) && has_fitted_points(points, fit, (dim, fitted), growth)? {
                continue;
            }
            if is_forecast {
                return Err(refusal(format!(
                    "the data along `{dim_name}` does not begin with the fit's, so `{name}` cannot be continued. Leave \
                     out `.forecast({dim_name:?})` to predict at these points"
                )));
            }
            if self.model.binding().extents[dim] != DYN {
                return Err(refusal(format!(
                    "`{name}` is predicted at new points together with the fit's, but the model's type fixes \
                     `{dim_name}` at {}. Make it `DYN`, as `bind` does",
                    bound.dims[dim]
                )));
            }
            growth.points.push((dim, fitted));
            growth.groups.push(dim);
        }
        Ok(())
    }
}

/// Whether each row that would be matched to one of the fit's has that row's data.
fn has_fitted_points(bound: &Bound, fit: &Trace, (dim, fitted): (usize, usize), growth: &Growth) -> Result<bool> {
    let (extent, dimensions) = (bound.dims[dim], Dimensions::of(fit));
    let are_others = match (&bound.labels[dim], dimensions.labels(bound.info.dims[dim])) {
        (Some(own), Labels::Known(known)) => !growth.includes(dim) && places(own, &known).iter().all(Option::is_none),
        _ => extent < fitted || extent > fitted && !growth.includes(dim),
    };
    if are_others {
        return Ok(false);
    }
    for (at, data) in bound.info.data.iter().enumerate() {
        let is_along = !data.observed && data.axes.iter().any(|axis| spans(axis, dim));
        if is_along && !agrees_with_fit(bound, at, fit)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Compares the elements that both have.
fn agrees_with_fit(bound: &Bound, at: usize, fit: &Trace) -> Result<bool> {
    let data = &bound.info.data[at];
    let Some((array, values)) = fitted_data(fit, data)? else { return Ok(true) };
    let axes = data.axes.iter().enumerate().map(|(at, axis)| {
        match (axis.dim().and_then(|dim| bound.labels[dim].as_deref()), &array.layout.labels[at]) {
            (Some(labels), Some(fitted)) => places(labels, fitted),
            _ => (0..bound.extent(axis)).map(|place| (place < array.shape()[at]).then_some(place)).collect(),
        }
    });
    let columns = Alignment { axes: axes.collect(), fitted_shape: array.shape().to_vec() }.columns();
    let recoded = match data.element {
        Element::Index(dim) => match (&bound.labels[dim], Dimensions::of(fit).labels(bound.info.dims[dim])) {
            (Some(labels), Labels::Known(fitted)) => Some(places(labels, &fitted)),
            _ => None,
        },
        _ => None,
    };
    Ok(columns.into_iter().all(|(to, from)| match (bound.data[at][to], values[from], &recoded) {
        (own, fitted, _) if own.is_nan() => fitted.is_nan(),
        (own, fitted, Some(recoded)) => recoded[own as usize].is_some_and(|code| code as f64 == fitted),
        (own, fitted, None) => own == fitted,
    }))
}

/// The model with no labels on its new points, which would otherwise be matched to the fit's.
pub(super) fn unlabelled(model: &ErasedModel, growth: &Growth) -> ErasedModel {
    let mut bound = Arc::clone(&model.bound);
    growth.points.iter().for_each(|&(dim, _)| Bound::edit(&mut bound).labels[dim] = None);
    model.with_bound(bound)
}

/// Puts the fit's rows of a dimension, of which it has `fitted`, before the model's own.
pub(super) fn follow_fitted(bound: &mut Bound, fit: &Trace, dim: usize, fitted: usize) -> Result<()> {
    let own_shapes = Vec::from_iter(bound.info.data.iter().map(|data| bound.shape(data.axes)));
    (bound.dims[dim], bound.labels[dim]) = (fitted + bound.dims[dim], None);
    for (at, data) in bound.info.data.iter().enumerate() {
        if data.element == Element::Index(dim) {
            bound.data[at].iter_mut().for_each(|code| *code += fitted as f64);
        }
        if bound.absent.contains(&at) || !data.axes.iter().any(|axis| spans(axis, dim)) {
            continue;
        }
        let shape = bound.shape(data.axes);
        let mut laid_out = vec![None; shape.iter().product()];
        fill_from_fit(&mut laid_out, bound, data, fit, Some(dim))?;
        let moved = |(&whole, &own): (&usize, &usize)| (0..whole).map(|place| place.checked_sub(whole - own)).collect();
        let axes = shape.iter().zip(&own_shapes[at]).map(moved).collect();
        for (to, from) in (Alignment { axes, fitted_shape: own_shapes[at].clone() }).columns() {
            laid_out[to] = Some(bound.data[at][from]);
        }
        bound.data[at] = Option::from_iter(laid_out).ok_or_else(|| refusal(cannot_join(bound, data, dim)))?;
    }
    bound.count_coordinates();
    Ok(())
}

fn cannot_join(bound: &Bound, data: &DataInfo, dim: usize) -> String {
    format!(
        "new points along `{0}` are predicted together with the fit's, but `{1}` is not known for both. It needs one \
         axis `{0}`, and the trace must hold the fit's `{1}` with its other axes the same",
        bound.info.dims[dim], data.name
    )
}

/// New points come after the fit's, so their positions are not those that the user gave them.
pub(super) fn check_positions(plan: &Plan, reuse: Reuse, growth: &Growth) -> Result<()> {
    let info = plan.bound.info;
    for &(dim, _) in &growth.points {
        let goes_by_position = |&variable: &usize| {
            let has = |reach| reuse.uses.contains(&(variable, Use::Axis(dim, reach)));
            has(Reach::Position) || has(Reach::ByInteger) || info.variables[variable].element == Element::Index(dim)
        };
        let mut computed = (0..info.variables.len()).filter(|&v| plan.needed[v] && plan.is_open(v));
        if let Some(variable) = computed.find(goes_by_position) {
            return Err(refusal(format!(
                "`{}` goes by position along `{1}`, where new points follow the fit's. Give the positions as data and \
                 index with `Idx<{1}>`, or put the fit's rows first and ask for `.forecast({1:?})`",
                info.variables[variable].name, info.dims[dim]
            )));
        }
    }
    Ok(())
}

impl Matcher<'_> {
    pub(super) fn observations_at_fitted_points(&self, variable: usize) -> Result<Option<Given>> {
        let Some((constant, _)) = self.fitted_observations(variable)? else { return Ok(None) };
        Ok(Some(Given { fitted: self.fitted_gaps(variable, &constant)?, constant, is_whole: false }))
    }
}
