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
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    let entries = [
        ("created_at", iso_time(now.map_or(0, |now| now.as_secs()))),
        ("inference_library", "ppl".into()),
        ("inference_library_version", env!("CARGO_PKG_VERSION").into()),
    ];
    entries.map(|(name, text)| (name.to_owned(), Attribute::Text(text))).into()
}

fn iso_time(unix_seconds: u64) -> String {
    let (mut days, seconds) = (unix_seconds / 86_400, unix_seconds % 86_400);
    let (mut year, mut month) = (1970_u64, 1);
    loop {
        let leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let length = match month {
            2 => 28 + u64::from(leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if days < length {
            break;
        }
        days -= length;
        (year, month) = if month == 12 { (year + 1, 1) } else { (year, month + 1) };
    }
    let (day, hour, minute, second) = (days + 1, seconds / 3600, seconds / 60 % 60, seconds % 60);
    format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}+00:00")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_iso_8601() {
        assert_eq!(iso_time(0), "1970-01-01T00:00:00+00:00");
        assert_eq!(iso_time(951_868_799), "2000-02-29T23:59:59+00:00");
        assert_eq!(iso_time(1_700_000_000), "2023-11-14T22:13:20+00:00");
    }

    #[test]
    fn every_seed_survives() {
        assert_eq!(Attribute::from(u64::MAX).as_u64(), Some(u64::MAX));
        assert_eq!(Attribute::from(7_u64).as_u64(), Some(7));
    }
}
