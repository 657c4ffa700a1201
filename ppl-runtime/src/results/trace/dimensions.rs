//! What a fit records of how its data was coded, so that a prediction can mean the same.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::group::Group;
use super::groups::Trace;
use super::provenance::DIMENSIONS;
use crate::base::json::texts;
use crate::program::bound::Bound;
use crate::program::preparation::{Design, Factor, Preparation};

/// What a trace knows of a dimension's labels.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Labels {
    Known(Vec<String>),
    /// It had none.
    Positions,
    Unknown,
}

impl Group {
    /// Records each dimension's extent and labels, how the data was coded and which rows were dropped.
    pub(crate) fn with_dimensions(self, bound: &Bound) -> Self {
        let info = bound.info;
        let entry = |(dim, name): (usize, &&str)| {
            // The labels of rows may be many, and the data that spans them holds them already.
            let is_spanned = info.data.iter().flat_map(|data| data.axes).any(|axis| axis.dim() == Some(dim));
            let labels = bound.labels[dim].as_ref();
            let entry = json!({
                // A prediction sizes arrays by these, and has no room for all the rows of a sharded fit.
            "extent": (bound.sharded_dim() != Some(dim)).then_some(bound.dims[dim]),
                "labelled": labels.is_some(),
                "labels": labels.filter(|_| !is_spanned),
            });
            ((*name).to_owned(), entry)
        };
        let dims: Map<String, Value> = info.dims.iter().enumerate().map(entry).collect();
        let one_based = info.data.iter().zip(&bound.given_as.one_based).filter(|pair| *pair.1);
        let one_based: Vec<&str> = one_based.map(|(data, _)| data.name).collect();
        let mut record = json!({"dims": dims, "one_based": one_based});
        let Preparation { designs, origins, dropped_rows, notes } = &bound.given_as.preparation;
        for (at, design) in designs {
            let factors = design.factors.iter().map(|factor| json!({"name": factor.name, "levels": factor.levels}));
            record["dummies"][info.data[*at].name] =
                json!({"columns": design.columns, "factors": Value::from_iter(factors)});
        }
        for (at, origin) in origins {
            record["days_since"][info.data[*at].name] = json!(origin);
        }
        let mut group = self.with_attribute(DIMENSIONS, record.to_string()).with_shards(bound);
        if *dropped_rows > 0 {
            group = group.with_attribute("dropped_rows", *dropped_rows);
        }
        if !notes.is_empty() {
            group = group.with_attribute("data_notes", Vec::from_iter(notes.iter().map(String::as_str)));
        }
        group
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
        match (self.axis(dim), texts(&entry["labels"])) {
            (Some((_, Some(labels))), _) => Labels::Known(labels.to_vec()),
            (None, Some(labels)) => Labels::Known(labels),
            (None, None) if entry["labelled"] != false => Labels::Unknown,
            _ => Labels::Positions,
        }
    }

    pub fn is_one_based(&self, data: &str) -> bool {
        self.record["one_based"].as_array().is_some_and(|names| names.iter().any(|name| name == data))
    }

    /// The date from which some data counted days.
    pub fn origin(&self, data: &str) -> Option<&str> {
        self.record["days_since"][data].as_str()
    }

    /// The dummies of this name. Another model's fit may have another name for those of the same factors.
    pub fn design(&self, data: &str, like: &Design) -> Option<Design> {
        let names = |design: &Design| BTreeSet::from_iter(design.factors.iter().map(|factor| factor.name.clone()));
        let designs = self.record["dummies"].as_object()?;
        match designs.get(data) {
            Some(record) => design(record),
            None => designs.values().filter_map(design).find(|found| names(found) == names(like)),
        }
    }
}

/// `None` if the record is damaged.
fn design(record: &Value) -> Option<Design> {
    let factor =
        |factor: &Value| Some(Factor { name: factor["name"].as_str()?.to_owned(), levels: texts(&factor["levels"])? });
    let factors: Vec<_> = record["factors"].as_array()?.iter().map(factor).collect::<Option<_>>()?;
    let columns = texts(&record["columns"])?;
    let is_whole = factors.iter().flat_map(Factor::columns).all(|column| columns.contains(&column));
    is_whole.then_some(Design { columns, factors })
}
