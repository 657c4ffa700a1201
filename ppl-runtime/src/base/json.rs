//! Reading back what was written as JSON.

use serde_json::Value;

/// `None` unless it is a list of strings.
pub(crate) fn texts(list: &Value) -> Option<Vec<String>> {
    list.as_array()?.iter().map(|text| text.as_str().map(str::to_owned)).collect()
}
