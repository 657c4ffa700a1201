//! What a sharded fit records in place of its rows.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::group::Group;
use crate::program::bound::Bound;

/// The pins that were made from the rows, as JSON text.
const PINS: &str = "sharded_pins";

impl Group {
    /// Resuming and merging compare attributes, and so refuse other rows.
    pub(super) fn with_shards(self, bound: &Bound) -> Self {
        let Some(sharding) = &bound.sharding else { return self };
        let pin = |&(name, entry): &(&str, usize)| json!({"name": name, "entry": entry, "values": bound.data[entry]});
        let parts = || sharding.parts.iter();
        self.with_attribute("sharded_dim", bound.info.dims[sharding.dim])
            .with_attribute("sharded_rows", Vec::from_iter(parts().map(|part| part.0)))
            .with_attribute("sharded_data", Vec::from_iter(parts().map(|part| format!("{:016x}", part.1))))
            .with_attribute(PINS, Value::from_iter(sharding.pins.iter().map(pin)).to_string())
    }

    /// The values of those pins, by their entries in the bound data of the model that was fitted.
    pub(crate) fn sharded_pins(&self) -> BTreeMap<usize, Vec<f64>> {
        let text = self.attribute(PINS).and_then(|pins| pins.as_str());
        let pins: Vec<Value> = text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        let read = |pin: &Value| {
            let values = pin["values"].as_array()?.iter().map(Value::as_f64).collect::<Option<_>>()?;
            Some((usize::try_from(pin["entry"].as_u64()?).ok()?, values))
        };
        pins.iter().filter_map(read).collect()
    }
}
