//! Facts about a run, kept beside its draws.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

/// A fact about a group or a chain, such as the sampler that made it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Attribute {
    /// Text. An integer too large for `i64`, as a seed may be, is kept as its digits.
    Text(String),
    /// A whole number.
    Integer(i64),
    /// A finite real number.
    Real(f64),
    /// A flag.
    Bool(bool),
    /// Several values.
    List(Vec<Attribute>),
}

pub(crate) type Attributes = BTreeMap<String, Attribute>;

impl Attribute {
    /// The text, if it is text.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The value, if it is a number.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Integer(value) => Some(value as f64),
            Self::Real(value) => Some(value),
            _ => None,
        }
    }

    /// The value, if it is a count or a seed.
    pub fn as_u64(&self) -> Option<u64> {
        match self {
            Self::Integer(value) => u64::try_from(*value).ok(),
            Self::Text(digits) => digits.parse().ok(),
            _ => None,
        }
    }
}

impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Real(value) => value.fmt(f),
            Self::Bool(value) => value.fmt(f),
            Self::List(items) => {
                let items: Vec<_> = items.iter().map(Self::to_string).collect();
                f.pad(&items.join(", "))
            }
        }
    }
}

impl From<String> for Attribute {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Attribute {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<i64> for Attribute {
    fn from(value: i64) -> Self {
        Self::Integer(value)
    }
}

impl From<u64> for Attribute {
    fn from(value: u64) -> Self {
        i64::try_from(value).map_or_else(|_| Self::Text(value.to_string()), Self::Integer)
    }
}

impl From<usize> for Attribute {
    fn from(value: usize) -> Self {
        Self::from(value as u64)
    }
}

/// JSON has no infinity or NaN, so those become text.
impl From<f64> for Attribute {
    fn from(value: f64) -> Self {
        if value.is_finite() { Self::Real(value) } else { Self::Text(value.to_string()) }
    }
}

impl From<bool> for Attribute {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl<T: Into<Attribute>> From<Vec<T>> for Attribute {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

/// What ArviZ's conventions ask of every group.
pub(super) fn conventional() -> Attributes {
    // Python reads a `Z` for the zone only from version 3.11.
    let now = humantime::format_rfc3339_seconds(SystemTime::now().max(UNIX_EPOCH)).to_string().replace('Z', "+00:00");
    let entries = [
        ("created_at", now),
        ("inference_library", "ppl".into()),
        ("inference_library_version", env!("CARGO_PKG_VERSION").into()),
    ];
    entries.map(|(name, text)| (name.to_owned(), Attribute::Text(text))).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_seed_survives() {
        assert_eq!(Attribute::from(u64::MAX).as_u64(), Some(u64::MAX));
        assert_eq!(Attribute::from(7_u64).as_u64(), Some(7));
    }
}
