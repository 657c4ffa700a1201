//! What a model says of itself.

use ppl_runtime::__foreign::labels_of;
use ppl_runtime::__private::{Axis, Element, ModelInfo, Role};
use serde_json::{Value, json};

use crate::model::Model;

fn element(element: Element) -> &'static str {
    match element {
        Element::Real => "real",
        Element::Integer => "integer",
        Element::Bool => "bool",
        Element::Index(_) => "index",
    }
}

/// What is known before any data is bound. An axis that is not exactly one dimension is `null`.
pub(crate) fn header(info: &ModelInfo) -> Value {
    let dim_of = |axis: &Axis| axis.dim().map(|dim| info.dims[dim]);
    let data = info.data.iter().map(|data| {
        json!({
            "name": data.name,
            "element": element(data.element),
            "indexes": if let Element::Index(dim) = data.element { Some(info.dims[dim]) } else { None },
            "axes": Value::from_iter(data.axes.iter().map(dim_of)),
            "observed": data.observed,
        })
    });
    json!({"name": info.name, "dims": info.dims, "data": Value::from_iter(data)})
}

/// The dimensions, and the variables that `constrain` gives.
pub(crate) fn bound(model: &Model) -> Value {
    let (bound, info) = (&*model.bound, model.bound.info());
    let dim = |(at, name)| json!({"name": name, "extent": bound.dims()[at], "labels": labels_of(bound, at)});
    let variable = |at: usize| {
        let own = &info.variables[at];
        json!({
            "name": own.name,
            "role": match own.role {
                Role::Latent => "latent",
                Role::Deterministic { .. } => "deterministic",
                Role::Observed(_) => "observed",
            },
            "element": element(own.element),
            "shape": bound.shape(own.axes),
            "dims": bound.dim_names(own.name, own.axes),
            "axes": Value::from_iter(own.axes.iter().map(|axis| axis.dim().map(|dim| info.dims[dim]))),
            "coordinates": [bound.offsets()[at], bound.offsets()[at + 1]],
        })
    };
    json!({
        "name": info.name,
        "dim": model.dim(),
        "dims": Value::from_iter(info.dims.iter().enumerate().map(dim)),
        "variables": Value::from_iter(model.recorded().map(variable)),
    })
}
