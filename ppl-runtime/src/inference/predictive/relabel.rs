//! Lays a model's data out along other labels, taking what it lacks from the fit.

use std::sync::Arc;

use ppl_abi::Element;

use super::align::{Alignment, places, spans};
use crate::base::error::Result;
use crate::program::bound::Bound;
use crate::program::info::DataInfo;
use crate::results::trace::array::Array;
use crate::results::trace::dimensions::{Dimensions, Labels};
use crate::results::trace::groups::Trace;

/// A dimension, and the data that neither the model nor the fit has along all of it.
type Lack = (usize, &'static str);

/// The model with the `wanted` labels, each list of which includes its own.
pub(super) fn relabel(
    own: &Arc<Bound>,
    wanted: &[Option<Vec<String>>],
    fit: &Trace,
) -> Result<Result<Arc<Bound>, Lack>> {
    let mut shared = own.clone();
    if wanted.iter().all(Option::is_none) {
        return Ok(Ok(shared));
    }
    let bound = Bound::edit(&mut shared);
    for (dim, labels) in wanted.iter().enumerate() {
        if let Some(labels) = labels {
            (bound.dims[dim], bound.labels[dim]) = (labels.len(), Some(labels.clone()));
        }
    }
    for (at, data) in own.info.data.iter().enumerate().filter(|(at, _)| !own.absent.contains(at)) {
        let mut values = std::mem::take(&mut bound.data[at]);
        if let Element::Index(dim) = data.element {
            recode(&mut values, own.labels[dim].as_deref(), bound, dim);
        }
        let moved =
            || (0..wanted.len()).filter(|&dim| wanted[dim].is_some() && data.axes.iter().any(|a| spans(a, dim)));
        // An axis such as `K - 1` has no labels to move its elements by.
        let is_derived = |&dim: &usize| data.axes.iter().any(|axis| spans(axis, dim) && axis.dim().is_none());
        if let Some(dim) = moved().find(is_derived) {
            return Ok(Err((dim, data.name)));
        }
        if moved().next().is_some() {
            let size = bound.shape(data.axes).iter().product();
            let mut laid_out = vec![None; size];
            if size > values.len() {
                fill_from_fit(&mut laid_out, bound, data, fit, None)?;
            }
            for (to, from) in Alignment::between(bound, own, data.axes).columns() {
                laid_out[to] = Some(values[from]);
            }
            let lacks = laid_out.contains(&None) && !(data.observed && data.optional);
            if let Some(dim) = moved().find(|&dim| lacks && bound.dims[dim] > own.dims[dim]) {
                return Ok(Err((dim, data.name)));
            }
            values = laid_out.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect();
        }
        bound.data[at] = values;
    }
    bound.count_coordinates();
    Ok(Ok(shared))
}

/// Turns positions among `labels` into positions in a dimension of `bound`, or NaN.
fn recode(codes: &mut [f64], labels: Option<&[String]>, bound: &Bound, dim: usize) {
    let moved = labels.zip(bound.labels[dim].as_deref()).map(|(from, to)| places(from, to));
    for code in codes.iter_mut().filter(|code| !code.is_nan()) {
        let place = match &moved {
            Some(moved) => moved.get(*code as usize).copied().flatten(),
            None => Some(*code as usize).filter(|&place| place < bound.dims[dim]),
        };
        *code = place.map_or(f64::NAN, |place| place as f64);
    }
}

/// The fit's array for some data, if it has one of that rank, and its values counted from 0.
pub(super) fn fitted_data<'a>(fit: &'a Trace, data: &DataInfo) -> Result<Option<(&'a Array, Vec<f64>)>> {
    let found = ["constant_data", "observed_data"].into_iter().find_map(|group| fit.find(group)?.find(data.name));
    let Some(array) = found.filter(|array| array.leading() == 0 && array.shape().len() == data.axes.len()) else {
        return Ok(None);
    };
    let (values, first) = (array.fetch()?, array.layout.coding.first());
    Ok(Some((array, (0..values.len()).map(|at| values.real(at) - first).collect())))
}

/// `continued` is a dimension that begins with the fit's rows.
pub(super) fn fill_from_fit(
    laid_out: &mut [Option<f64>],
    bound: &Bound,
    data: &DataInfo,
    fit: &Trace,
    continued: Option<usize>,
) -> Result<()> {
    let Some((array, mut values)) = fitted_data(fit, data)? else {
        return Ok(());
    };
    if let Element::Index(dim) = data.element {
        let fitted = Dimensions::of(fit).labels(bound.info.dims[dim]);
        match (&fitted, &bound.labels[dim]) {
            _ if continued == Some(dim) => {}
            (Labels::Known(labels), _) => recode(&mut values, Some(labels), bound, dim),
            (_, None) => recode(&mut values, None, bound, dim),
            _ => return Ok(()),
        }
    }
    let mut axes = Vec::new();
    for (at, axis) in data.axes.iter().enumerate() {
        let (extent, fitted) = (bound.extent(axis), array.shape()[at]);
        // The new rows are not the fit's, even where there are as many.
        let is_rows = |dim: usize| {
            at == 0 && continued != Some(dim) && !bound.info.variables.iter().any(|info| info.is_latent_along(dim))
        };
        axes.push(match (axis.dim().and_then(|dim| bound.labels[dim].as_deref()), &array.layout.labels[at]) {
            (Some(labels), Some(fitted)) => places(labels, fitted),
            (None, _) if extent >= fitted && !axis.dim().is_some_and(is_rows) => {
                (0..extent).map(|place| (place < fitted).then_some(place)).collect()
            }
            _ => return Ok(()),
        });
    }
    for (to, from) in (Alignment { axes, fitted_shape: array.shape().to_vec() }).columns() {
        laid_out[to] = Some(values[from]).filter(|value| data.optional || !value.is_nan());
    }
    Ok(())
}
