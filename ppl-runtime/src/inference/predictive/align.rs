//! Matches a variable's elements to those of a fitted array, by label or else by position.

use std::collections::HashMap;

use ppl_abi::Role;

use crate::base::error::{Error, Result, refusal};
use crate::base::wording::quoted_list;
use crate::program::bound::Bound;
use crate::program::info::{Axis, Coordinates};
use crate::results::trace::array::Array;
use crate::results::trace::groups::Trace;

/// The dimensions along which the model may go beyond the fit.
#[derive(Default)]
pub(super) struct Growth {
    pub groups: Vec<usize>,
    pub time: Option<usize>,
    /// Those of `groups` along which the model's rows are new points, each with how many the fit had.
    pub points: Vec<(usize, usize)>,
    /// The variables of whose events any part can be drawn given the rest.
    pub conditional: Vec<usize>,
}

pub(super) fn spans(axis: &Axis, dim: usize) -> bool {
    axis.dims.iter().any(|&(spanned, _)| spanned == dim)
}

impl Growth {
    /// The first of these axes that runs along time.
    pub fn time_axis(&self, axes: &[Axis]) -> Option<usize> {
        axes.iter().position(|axis| self.is_time(axis))
    }

    fn is_time(&self, axis: &Axis) -> bool {
        self.time.is_some_and(|dim| spans(axis, dim))
    }

    /// Whether any of these axes runs along new points.
    pub fn has_points(&self, axes: &[Axis]) -> bool {
        self.points.iter().any(|&(dim, _)| axes.iter().any(|axis| spans(axis, dim)))
    }

    pub fn includes(&self, dim: usize) -> bool {
        self.time == Some(dim) || self.groups.contains(&dim)
    }

    pub fn allows(&self, axis: &Axis) -> bool {
        axis.dims.iter().any(|&(dim, _)| self.includes(dim))
    }
}

/// Where each position along each of a variable's axes lies in a fitted array, if it does.
pub(super) struct Alignment {
    pub axes: Vec<Vec<Option<usize>>>,
    pub fitted_shape: Vec<usize>,
}

/// Where each of `labels` is `among` others, if it is.
pub(super) fn places(labels: &[String], among: &[String]) -> Vec<Option<usize>> {
    let known: HashMap<&String, usize> = among.iter().zip(0..).collect();
    labels.iter().map(|label| known.get(label).copied()).collect()
}

impl Alignment {
    /// Of the same axes in two bindings of one model: by label where both have them.
    pub fn between(own: &Bound, other: &Bound, axes: &[Axis]) -> Self {
        let along = |axis: &Axis| match axis.dim().map(|dim| (&own.labels[dim], &other.labels[dim])) {
            Some((Some(labels), Some(among))) => places(labels, among),
            _ => {
                let extent = other.extent(axis);
                (0..own.extent(axis)).map(|at| (at < extent).then_some(at)).collect()
            }
        };
        Self { axes: axes.iter().map(along).collect(), fitted_shape: other.shape(axes) }
    }

    fn is_identity_along(&self, axis: usize) -> bool {
        let places = &self.axes[axis];
        places.iter().copied().eq((0..self.fitted_shape[axis]).map(Some))
    }

    pub fn is_identity(&self) -> bool {
        (0..self.axes.len()).all(|axis| self.is_identity_along(axis))
    }

    /// Each matched element with its place in one draw of the array, both row-major.
    pub fn columns(&self) -> Vec<(usize, usize)> {
        let mut columns = vec![(0, 0)];
        for (places, fitted) in self.axes.iter().zip(&self.fitted_shape) {
            let deeper = |(to, from): (usize, usize)| {
                let pairs = places.iter().enumerate();
                pairs.filter_map(move |(at, place)| Some((to * places.len() + at, from * fitted + (*place)?)))
            };
            columns = columns.into_iter().flat_map(deeper).collect();
        }
        columns
    }
}

pub(super) struct Matcher<'a> {
    pub bound: &'a Bound,
    pub fit: &'a Trace,
    pub growth: &'a Growth,
}

impl Matcher<'_> {
    pub fn align(&self, variable: usize, array: &Array) -> Result<Alignment> {
        let info = &self.bound.info.variables[variable];
        let fitted_shape = array.shape()[array.leading()..].to_vec();
        if fitted_shape.len() != info.axes.len() {
            return Err(refusal(format!(
                "`{}` has shape {:?} in the model, but {fitted_shape:?} in the trace",
                info.name,
                self.bound.shape(info.axes)
            )));
        }
        self.check_axis_order(variable, array)?;
        let axes = (0..info.axes.len()).map(|axis| self.align_axis(variable, array, axis));
        let axes = axes.collect::<Result<_>>()?;
        let alignment = Alignment { axes, fitted_shape };
        self.check_joint(variable, &alignment)?;
        Ok(alignment)
    }

    /// Another model may name its dimensions otherwise, but the same names must not be transposed.
    fn check_axis_order(&self, variable: usize, array: &Array) -> Result<()> {
        let info = &self.bound.info.variables[variable];
        let own = self.bound.dim_names(info.name, info.axes);
        let fitted = &array.dims()[array.leading()..];
        if own != fitted && own.iter().all(|dim| fitted.contains(dim)) {
            return Err(refusal(format!("`{}` has axes {own:?} in the model, but {fitted:?} in the trace", info.name)));
        }
        Ok(())
    }

    fn align_axis(&self, variable: usize, array: &Array, at: usize) -> Result<Vec<Option<usize>>> {
        let bound = self.bound;
        let info = &bound.info.variables[variable];
        let (name, axis) = (info.name, &info.axes[at]);
        let (extent, fitted) = (bound.extent(axis), array.shape()[array.leading() + at]);
        let dim = axis.dims.first().map(|&(dim, _)| bound.info.dims[dim]);
        let along = dim.map_or_else(|| format!("axis {at}"), |dim| format!("`{dim}`"));
        let remedy = |otherwise: &str| match dim {
            Some(dim) => format!(
                "Ask for `.new_groups([{dim:?}])` to draw them from their prior, or \
                 `.forecast({dim:?})` if they continue a series{otherwise}"
            ),
            None => format!("Give it the same extent{otherwise}"),
        };
        let redraw = format!(", or `.redraw([{name:?}])` to draw all of it afresh");
        let labels = axis.dim().and_then(|dim| bound.labels[dim].as_deref());
        let fitted_labels = array.layout.labels[array.leading() + at].as_deref();
        let places: Vec<_> = match (labels, fitted_labels) {
            (Some(labels), Some(fitted_labels)) => {
                let found = places(labels, fitted_labels);
                let new = labels.iter().zip(&found).filter(|pair| pair.1.is_none()).map(|pair| pair.0);
                if new.clone().next().is_some() && !self.growth.allows(axis) {
                    return Err(refusal(format!(
                        "the trace has no `{name}` for these labels of {along}: {}. {}",
                        quoted_list(new),
                        remedy("")
                    )));
                }
                found
            }
            (Some(_), None) if extent > 0 => {
                return Err(refusal(format!(
                    "`{name}` has labels along {along} in the model but none in the trace, so they \
                     cannot be matched. Bind both with labels or both with indices{redraw}"
                )));
            }
            _ => {
                self.check_derived_axis(name, axis)?;
                if extent < fitted || extent > fitted && !self.growth.allows(axis) {
                    let advice = if extent < fitted {
                        format!("Give the model the fitted extent, or labels to match by{redraw}")
                    } else {
                        remedy(&redraw)
                    };
                    return Err(refusal(format!(
                        "`{name}` has {extent} elements along {along} in the model, but {fitted} \
                         in the trace. {advice}"
                    )));
                }
                (0..extent).map(|at| (at < fitted).then_some(at)).collect()
            }
        };
        if (self.growth.is_time(axis) || self.is_recurrence(variable)) && !continues(&places, fitted) {
            return Err(out_of_order(name, dim.unwrap_or_default()));
        }
        Ok(places)
    }

    /// Whether a variable is a vector whose elements follow from its earlier ones.
    pub fn is_recurrence(&self, variable: usize) -> bool {
        let info = self.bound.info;
        let parents = info.variables[variable].parents.iter().copied();
        info.variables[variable].axes.len() == 1 && info.ancestry(parents, |_| true)[variable]
    }

    /// An axis such as `K - 1` has no labels, so those of `K` must be where they were.
    fn check_derived_axis(&self, name: &str, axis: &Axis) -> Result<()> {
        for &(dim, _) in axis.dims.iter().filter(|_| axis.dim().is_none()) {
            let dim_name = self.bound.info.dims[dim];
            let fitted = ["posterior", "constant_data", "observed_data"]
                .into_iter()
                .filter_map(|group| self.fit.find(group))
                .flat_map(|group| &group.arrays)
                .find_map(|array| array.labels(dim_name));
            if let (Some(labels), Some(fitted)) = (&self.bound.labels[dim], fitted)
                && !labels.starts_with(fitted)
            {
                return Err(refusal(format!(
                    "`{name}` is matched by position, but the labels of `{dim_name}` differ from \
                     the fit's. Give the fit's labels first, in their order, with `Data::labels`"
                )));
            }
        }
        Ok(())
    }

    /// Part of a joint draw cannot be drawn given the rest, nor can a factor's rows be moved.
    fn check_joint(&self, variable: usize, alignment: &Alignment) -> Result<()> {
        let info = &self.bound.info.variables[variable];
        let is_factor = matches!(info.coordinates, Coordinates::Triangles(..));
        let rank = info.axes.len();
        for axis in rank.saturating_sub(info.event_axes)..rank {
            let has_new = alignment.axes[axis].contains(&None) && !self.growth.conditional.contains(&variable);
            if has_new || is_factor && !alignment.is_identity_along(axis) {
                let remedy = match info.role {
                    Role::Latent => {
                        format!("Write it in terms of independent latents, or `.redraw([{:?}])`", info.name)
                    }
                    _ => "Keep that dimension as it was".to_owned(),
                };
                return Err(refusal(format!(
                    "the elements of `{}` along axis {axis} are drawn jointly, so they cannot be \
                     rearranged or added to. {remedy}",
                    info.name
                )));
            }
        }
        Ok(())
    }
}

/// Whether any new steps follow an unbroken run of fitted ones that ends with the last.
pub(super) fn continues(places: &[Option<usize>], fitted: usize) -> bool {
    let kept = places.iter().flatten().count();
    let is_tail = || (places[..kept].iter().copied()).eq((fitted - kept..fitted).map(Some));
    kept == places.len() || (kept > 0 || fitted == 0) && is_tail()
}

pub(super) fn out_of_order(variable: &str, dim: &str) -> Error {
    refusal(format!(
        "`{variable}` is a series along `{dim}`, so its fitted steps must come first, in their order and up to the \
         last, and the new steps after them. `Data::labels` sets the order"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_follow_each_axis() {
        let alignment =
            Alignment { axes: vec![vec![Some(1), None, Some(0)], vec![Some(2), Some(0)]], fitted_shape: vec![2, 3] };
        assert_eq!(alignment.columns(), [(0, 5), (1, 3), (4, 2), (5, 0)]);
        assert!(!alignment.is_identity());
    }

    #[test]
    fn a_series_continues_only_from_its_last_step() {
        assert!(continues(&[Some(0), Some(1), None], 2));
        assert!(continues(&[Some(4), None, None], 5));
        assert!(!continues(&[Some(3), None], 5));
        assert!(!continues(&[Some(0), None, Some(1)], 2));
        assert!(!continues(&[None, None], 2));
    }
}
