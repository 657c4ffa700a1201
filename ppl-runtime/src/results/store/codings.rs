//! Keeps what the numbers of an array of indices stand for.

use serde_json::{Map, Value, json};

use crate::results::trace::array::Array;
use crate::results::trace::coding::Coding;
use crate::results::trace::group::Group;

/// The attribute in which a store keeps the codings of a group's arrays. It is JSON text, since
/// netCDF, to which ArviZ converts, has no nested attributes.
pub(crate) const CODINGS: &str = "codings";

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

impl Coding {
    fn from_json(json: &Value) -> Option<Self> {
        let label = |label: &Value| label.as_str().map(str::to_owned);
        let categories = match &json["labels"] {
            Value::Null => None,
            labels => Some((label(&json["dim"])?, labels.as_array()?.iter().map(label).collect::<Option<_>>()?)),
        };
        Some(Self { one_based: json["first"].as_u64()? == 1, categories })
    }
}
