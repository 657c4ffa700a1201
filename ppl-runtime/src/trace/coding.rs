//! What the numbers of an array of indices stand for.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{Array, Group, Layout};

/// The attribute in which a store keeps the codings of a group's arrays. It is JSON text, since
/// netCDF, to which ArviZ converts, has no nested attributes.
pub(crate) const CODINGS: &str = "codings";

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Coding {
    /// Whether the values count from 1, as the user's data did.
    pub one_based: bool,
    /// The dimension that the values index, with its labels.
    pub categories: Option<(String, Arc<[String]>)>,
}

impl Coding {
    /// The value that stands for the first category.
    pub fn first(&self) -> f64 {
        f64::from(self.one_based)
    }

    /// The position of the category that a value stands for.
    pub fn position(&self, value: f64) -> Option<usize> {
        (value >= self.first()).then(|| (value - self.first()) as usize)
    }

    fn from_json(json: &Value) -> Option<Self> {
        let label = |label: &Value| label.as_str().map(str::to_owned);
        let categories = match &json["labels"] {
            Value::Null => None,
            labels => Some((label(&json["dim"])?, labels.as_array()?.iter().map(label).collect::<Option<_>>()?)),
        };
        Some(Self { one_based: json["first"].as_u64()? == 1, categories })
    }
}

impl Group {
    /// The text of [`CODINGS`], if any array has a coding.
    pub(crate) fn codings(&self) -> Option<String> {
        let coded = self.arrays.iter().filter(|array| array.layout.coding != Coding::default());
        let entry = |array: &Array| {
            let Coding { one_based, categories } = &array.layout.coding;
            let (dim, labels) = categories.as_ref().map(|(dim, labels)| (dim, &labels[..])).unzip();
            (array.name().to_owned(), json!({"first": u8::from(*one_based), "dim": dim, "labels": labels}))
        };
        let codings: Map<String, Value> = coded.map(entry).collect();
        (!codings.is_empty()).then(|| Value::Object(codings).to_string())
    }

    /// Moves the attribute [`CODINGS`] into the arrays. `None` if it is malformed.
    pub(crate) fn restore_codings(&mut self) -> Option<()> {
        let Some(text) = self.attributes.remove(CODINGS) else {
            return Some(());
        };
        let codings: Value = serde_json::from_str(text.as_str()?).ok()?;
        for Array { layout, .. } in &mut self.arrays {
            if let Some(coding) = codings.get(&layout.name) {
                layout.coding = Coding::from_json(coding)?;
            }
        }
        Some(())
    }
}

impl Layout {
    /// Whether two layouts describe the same array. Older traces have no categories, and call an
    /// axis such as `K - 1` after its variable.
    pub fn matches(&self, other: &Self) -> bool {
        let is_unnamed = |dim: &str| dim.strip_prefix(&self.name).is_some_and(|rest| rest.starts_with("_dim_"));
        let categories = self.coding.categories.as_ref().zip(other.coding.categories.as_ref());
        (&self.name, &self.shape, &self.labels) == (&other.name, &other.shape, &other.labels)
            && (self.data_type, self.freedom) == (other.data_type, other.freedom)
            && self.coding.one_based == other.coding.one_based
            && categories.is_none_or(|(own, other)| own == other)
            && self
                .dims
                .iter()
                .zip(&other.dims)
                .all(|(own, other)| own == other || is_unnamed(own) || is_unnamed(other))
    }
}

impl Array {
    /// Whether two arrays hold the same data. Older traces hold one-based data counted from 0.
    pub(crate) fn is_same_data(&self, other: &Self) -> bool {
        let shift = self.layout.coding.first() - other.layout.coding.first();
        let coding = Coding { one_based: self.layout.coding.one_based, ..other.layout.coding.clone() };
        if !self.layout.matches(&Layout { coding, ..other.layout.clone() }) {
            return false;
        }
        let (Ok(own), Ok(other)) = (self.fetch(), other.fetch()) else {
            return false;
        };
        let same =
            |at: usize| own.real(at) == other.real(at) + shift || own.real(at).is_nan() && other.real(at).is_nan();
        if shift == 0.0 { own == other } else { (0..own.len()).all(same) }
    }
}
