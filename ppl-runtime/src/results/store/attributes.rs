//! Attributes as JSON: exactly, and in the forms that netCDF, to which ArviZ converts, can hold.

use serde_json::{Value, json};

use crate::results::trace::attribute::{Attribute, Attributes};

fn exact(attribute: &Attribute) -> Value {
    match attribute {
        Attribute::Text(text) => json!(text),
        Attribute::Integer(value) => json!(value),
        Attribute::Real(value) => json!(value),
        Attribute::Bool(value) => json!(value),
        Attribute::List(items) => items.iter().map(exact).collect(),
    }
}

/// What takes the place of an attribute that netCDF cannot hold. It has numbers, text without a zero
/// byte, and flat lists of one of the two.
fn substitute(attribute: &Attribute) -> Option<Value> {
    let is_text = |item: &Attribute| item.as_str().is_some_and(|text| !text.contains('\0'));
    let is_number = |item: &Attribute| item.as_f64().is_some();
    match attribute {
        Attribute::Bool(flag) => Some(json!(u8::from(*flag))),
        Attribute::List(items) if items.iter().all(is_text) || items.iter().all(is_number) => None,
        single if is_text(single) || is_number(single) => None,
        other => Some(json!(exact(other).to_string())),
    }
}

pub(super) fn to_json(attributes: &Attributes) -> Value {
    attributes.iter().map(|(name, value)| (name.as_str(), exact(value))).collect()
}

pub(super) fn to_portable_json(attributes: &Attributes) -> Value {
    attributes.iter().map(|(name, value)| (name.as_str(), substitute(value).unwrap_or_else(|| exact(value)))).collect()
}

/// The attributes that [`to_portable_json`] alters.
pub(super) fn unportable(attributes: &Attributes) -> Attributes {
    attributes.clone().into_iter().filter(|(_, value)| substitute(value).is_some()).collect()
}

/// What has no counterpart, as an object that another tool added, is kept as its text.
pub(super) fn from_json(json: &Value) -> Option<Attributes> {
    fn convert(json: &Value) -> Attribute {
        match (json, json.as_i64(), json.as_f64()) {
            (_, Some(integer), _) => Attribute::Integer(integer),
            (_, _, Some(real)) => Attribute::Real(real),
            (Value::String(text), ..) => Attribute::Text(text.clone()),
            (Value::Bool(flag), ..) => Attribute::Bool(*flag),
            (Value::Array(items), ..) => Attribute::List(items.iter().map(convert).collect()),
            _ => Attribute::Text(json.to_string()),
        }
    }
    Some(json.as_object()?.iter().map(|(name, value)| (name.clone(), convert(value))).collect())
}
