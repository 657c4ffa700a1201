//! What a fit records of how its data was coded, so that a prediction can mean the same.

use serde_json::{Map, Value, json};

use super::group::Group;
use super::groups::Trace;
use super::provenance::DIMENSIONS;
use crate::program::bound::Bound;

/// What a trace knows of a dimension's labels.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Labels {
    Known(Vec<String>),
    /// It had none.
    Positions,
    Unknown,
}

impl Group {
    /// Records each dimension's extent and labels, and which data counted from 1.
    pub(crate) fn with_dimensions(self, bound: &Bound) -> Self {
        let info = bound.info;
        let entry = |(dim, name): (usize, &&str)| {
            // The labels of rows may be many, and the data that spans them holds them already.
            let is_spanned = info.data.iter().flat_map(|data| data.axes).any(|axis| axis.dim() == Some(dim));
            let labels = bound.labels[dim].as_ref();
            let entry = json!({
                "extent": bound.dims[dim],
                "labelled": labels.is_some(),
                "labels": labels.filter(|_| !is_spanned),
            });
            ((*name).to_owned(), entry)
        };
        let dims: Map<String, Value> = info.dims.iter().enumerate().map(entry).collect();
        let one_based = info.data.iter().zip(&bound.given_as.one_based).filter(|pair| *pair.1);
        let one_based: Vec<&str> = one_based.map(|(data, _)| data.name).collect();
        self.with_attribute(DIMENSIONS, json!({"dims": dims, "one_based": one_based}).to_string())
    }
}

/// A fit's dimensions: from its record, or else from the axes of its arrays.
pub(crate) struct Dimensions<'a> {
    fit: &'a Trace,
    record: Value,
}

impl<'a> Dimensions<'a> {
    pub fn of(fit: &'a Trace) -> Self {
        let text = fit.find("posterior").and_then(|posterior| posterior.attribute(DIMENSIONS)?.as_str());
        Self { fit, record: text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default() }
    }

    /// The extent and labels of the first axis of this name.
    fn axis(&self, dim: &str) -> Option<(usize, Option<&'a [String]>)> {
        let groups = ["posterior", "initial_point", "constant_data", "observed_data"];
        let mut arrays = groups.into_iter().filter_map(|group| self.fit.find(group)).flat_map(|group| &group.arrays);
        arrays.find_map(|array| {
            let axis = array.dims().iter().position(|name| name == dim)?;
            Some((array.shape()[axis], array.layout.labels[axis].as_deref()))
        })
    }

    pub fn extent(&self, dim: &str) -> Option<usize> {
        let recorded = self.record["dims"][dim]["extent"].as_u64().and_then(|extent| i32::try_from(extent).ok());
        self.axis(dim).map(|axis| axis.0).or(recorded.map(|extent| extent as usize))
    }

    pub fn labels(&self, dim: &str) -> Labels {
        let entry = &self.record["dims"][dim];
        let label = |label: &Value| label.as_str().map(str::to_owned);
        let recorded = entry["labels"].as_array().and_then(|labels| labels.iter().map(label).collect());
        match (self.axis(dim), recorded) {
            (Some((_, Some(labels))), _) => Labels::Known(labels.to_vec()),
            (None, Some(labels)) => Labels::Known(labels),
            (None, None) if entry["labelled"] != false => Labels::Unknown,
            _ => Labels::Positions,
        }
    }

    pub fn is_one_based(&self, data: &str) -> bool {
        self.record["one_based"].as_array().is_some_and(|names| names.iter().any(|name| name == data))
    }
}
