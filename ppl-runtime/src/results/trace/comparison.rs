//! Whether the attributes of two groups describe the same run.

use super::attribute::{Attribute, Attributes};
use super::provenance::{self, DIMENSIONS};

/// The attributes that may differ between two runs of the same request.
const INCIDENTAL: [&str; 6] =
    ["created_at", "data_notes", "dropped_rows", "inference_library_version", "sampling_time", "warnings"];

/// Says how the first attribute that is not incidental differs, as in "its `seed` is 1, not 2".
pub(crate) fn describe_difference(found: &Attributes, expected: &Attributes) -> Option<String> {
    if let Some(difference) = provenance::describe_model_difference(found, expected) {
        return Some(difference);
    }
    let is_compared = |name: &&str| !INCIDENTAL.contains(name) && !provenance::ALL.contains(name);
    let mut names = found.keys().chain(expected.keys()).map(String::as_str).filter(is_compared);
    let is_older = |name: &str| name == DIMENSIONS && found.get(name).and(expected.get(name)).is_none();
    let name = names.find(|name| !is_older(name) && found.get(*name) != expected.get(*name))?;
    if name == DIMENSIONS {
        return Some("its dimensions have other extents or labels, or its data is coded otherwise".to_owned());
    }
    let show = |set: &Attributes| set.get(name).map_or("absent".to_owned(), Attribute::to_string);
    Some(format!("its `{name}` is {}, not {}", show(found), show(expected)))
}
