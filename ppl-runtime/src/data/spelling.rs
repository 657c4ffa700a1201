//! How people write numbers, truth values, missing values and names.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decimal {
    Point,
    Comma,
    /// Nothing in the file tells, so 1.234 and 1,234 are both ambiguous.
    Unknown,
    /// Nothing in the file tells, but its kind has points by custom. Only 1,234 is ambiguous.
    Customary,
}

impl Decimal {
    /// The number that some text is, unless it is none or could be two.
    pub fn parse(self, text: &str) -> Option<f64> {
        if matches!(self, Self::Point | Self::Customary)
            && let Ok(number) = text.parse()
        {
            return Some(number);
        }
        match self {
            Self::Point => grouped(text, '.'),
            Self::Comma => plain_with_comma(text).or_else(|| Readings::of(text).comma),
            Self::Unknown | Self::Customary => {
                let readings = Readings::of(text);
                (readings.point.or(readings.comma)).filter(|_| !readings.is_ambiguous())
            }
        }
    }
}

/// What some text is worth under each decimal mark, the other mark separating thousands.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Readings {
    pub point: Option<f64>,
    pub comma: Option<f64>,
}

impl Readings {
    pub fn of(text: &str) -> Self {
        let (point, comma) = match text.parse::<f64>() {
            Ok(number) => match text.bytes().position(|byte| byte == b'.') {
                None => (Some(number), Some(number)),
                Some(at) if text.len() - at == 4 => (Some(number), grouped(text, ',')),
                Some(_) => (Some(number), None),
            },
            Err(_) => match plain_with_comma(text) {
                // One comma separates thousands only in as short a number as "-123,456e-300".
                Some(number) if text.len() > 13 => (None, Some(number)),
                Some(number) => (grouped(text, '.'), Some(number)),
                None => (grouped(text, '.'), grouped(text, ',')),
            },
        };
        Self { point, comma }
    }

    pub fn is_number(self) -> bool {
        self.point.or(self.comma).is_some()
    }

    pub fn is_ambiguous(self) -> bool {
        matches!((self.point, self.comma), (Some(a), Some(b)) if a.to_bits() != b.to_bits())
    }
}

/// The decimal places of a number such as `12` or `-1.25`, and `None` for anything else.
pub(crate) fn plain_places(text: &str) -> Option<usize> {
    let bytes = text.strip_prefix('-').unwrap_or(text).as_bytes();
    match bytes.split_at(bytes.iter().take_while(|byte| byte.is_ascii_digit()).count()) {
        ([_, ..], []) => Some(0),
        ([_, ..], [b'.', places @ ..]) if !places.is_empty() && places.iter().all(u8::is_ascii_digit) => {
            Some(places.len())
        }
        _ => None,
    }
}

/// The common case of a decimal comma, with no groups.
fn plain_with_comma(text: &str) -> Option<f64> {
    let mut buffer = [0; 32];
    let plain = buffer.get_mut(..text.len())?;
    plain.copy_from_slice(text.as_bytes());
    *plain.iter_mut().find(|byte| **byte == b',')? = b'.';
    str::from_utf8(plain).ok()?.parse().ok()
}

/// Reads a number whose whole part may be in groups: 1,234,567 or, as in India, 12,34,567.
fn grouped(text: &str, mark: char) -> Option<f64> {
    let mut plain = [0; 96];
    let mut length = 0;
    let mut separator = None;
    let mut group = 0;
    let mut in_whole_part = true;
    let mut leading_zero = None;
    for character in text.chars() {
        let byte = match character {
            '0'..='9' => {
                leading_zero.get_or_insert(character == '0');
                group += 1;
                character as u8
            }
            '-' | '\u{2212}' | '\u{2013}' => b'-',
            '+' => b'+',
            _ if character == mark || matches!(character, 'e' | 'E') => {
                if in_whole_part && separator.is_some() && group != 3 {
                    return None;
                }
                in_whole_part = false;
                if character == mark { b'.' } else { b'e' }
            }
            '.' | ',' | ' ' | '\'' | '\u{2019}' | '\u{a0}' | '\u{2009}' | '\u{202f}' => {
                let fits = match separator.replace(character) {
                    None => (1..=3).contains(&group) && leading_zero == Some(false),
                    Some(',') => character == ',' && (2..=3).contains(&group),
                    Some(earlier) => character == earlier && group == 3,
                };
                if !(fits && in_whole_part) {
                    return None;
                }
                group = 0;
                continue;
            }
            _ => return None,
        };
        *plain.get_mut(length)? = byte;
        length += 1;
    }
    if in_whole_part && separator.is_some() && group != 3 {
        return None;
    }
    str::from_utf8(&plain[..length]).ok()?.parse().ok()
}

/// Whether these are digits that a number would not give back, such as a postcode or a long key.
pub(crate) fn is_code(text: &str) -> bool {
    (text.len() > 15 || (text.len() > 1 && text.starts_with('0'))) && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(crate) fn is_among(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

pub(crate) fn truth(text: &str) -> Option<f64> {
    if is_among(text, &["1", "true", "yes", "t", "y"]) {
        Some(1.0)
    } else {
        is_among(text, &["0", "false", "no", "f", "n"]).then_some(0.0)
    }
}

/// The words that stand for a missing value. An empty cell always does.
#[derive(Clone, Debug, Default)]
pub(crate) enum Missing {
    #[default]
    Usual,
    Only(Vec<String>),
}

impl Missing {
    pub fn among_labels(&self, text: &str) -> bool {
        match self {
            Self::Usual => is_among(text, &["", "NA", "N/A", "#N/A", "<NA>", "NaN", "null"]),
            Self::Only(words) => text.is_empty() || words.iter().any(|word| word == text),
        }
    }

    /// Among numbers more words are safe to take as missing: "None" may well name a treatment.
    pub fn among_numbers(&self, text: &str) -> bool {
        const MORE: &[&str] = &[".", "-", "--", "\u{2013}", "\u{2014}", "?", "None", "nil", "missing", "n.a.", "\\N"];
        match self {
            Self::Usual if text.ends_with(|c: char| c.is_ascii_digit()) => false,
            Self::Usual => self.among_labels(text) || is_among(text, MORE),
            // A marker -999 also stands for -999.0.
            Self::Only(_) => {
                let whole = text.trim_end_matches('0').strip_suffix(['.', ',']);
                self.among_labels(text) || whole.is_some_and(|w| !w.is_empty() && self.among_labels(w))
            }
        }
    }

    /// Whether a number is listed as a marker.
    pub fn marks(&self, number: f64) -> bool {
        matches!(self, Self::Only(words) if words.iter().any(|word| word.parse() == Ok(number)))
    }
}

/// Text with each accented letter in one piece, since macOS and some editors write them in two.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    match text.is_ascii() || unicode_normalization::is_nfc(text) {
        true => Cow::Borrowed(text),
        false => Cow::Owned(text.nfc().collect()),
    }
}

/// What is left of a label without its letter case, letter width, spaces and final full stop.
pub(crate) fn skeleton(label: &str) -> String {
    let letters = label.trim_end_matches('.').nfkc();
    let printed = letters.filter(|letter| !letter.is_whitespace());
    printed.flat_map(char::to_lowercase).collect()
}

/// A name without its letter case, and with one underscore for each run of separators.
pub(crate) fn folded(name: &str) -> String {
    let separates = |c: char| c.is_whitespace() || matches!(c, '_' | '-' | '.');
    let name = composed(name);
    let words = name.split(separates).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

/// The candidate that `name` is most likely a slip for.
pub(crate) fn nearest<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let name = folded(name);
    let distance = |candidate: &str| {
        let candidate = folded(candidate);
        let contains = |long: &str, short: &str| long.split('_').any(|word| word == short);
        let edits = strsim::osa_distance(&name, &candidate);
        let allowed = name.len().max(candidate.len()).div_ceil(3);
        let replaced_whole = edits >= name.len().max(candidate.len());
        let near = edits <= allowed && !replaced_whole;
        (near || contains(&name, &candidate) || contains(&candidate, &name)).then_some(edits)
    };
    let scored = candidates.filter_map(|candidate| Some((distance(candidate)?, candidate)));
    scored.min().map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_under_each_mark() {
        for (text, point, comma) in [
            ("12", Some(12.0), Some(12.0)),
            ("-1.5", Some(-1.5), None),
            ("\u{2212}1,5", None, Some(-1.5)),
            ("1.234", Some(1.234), Some(1234.0)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("0,234", None, Some(0.234)),
            ("1234.567", Some(1234.567), None),
            ("1,234.5", Some(1234.5), None),
            ("1.234.567,5", None, Some(1_234_567.5)),
            ("12,34,567", Some(1_234_567.0), None),
            ("1\u{a0}234,5", None, Some(1234.5)),
            ("1'234", Some(1234.0), Some(1234.0)),
            ("1,5E-3", None, Some(0.0015)),
            ("1.2e3", Some(1200.0), None),
            ("-Inf", Some(f64::NEG_INFINITY), Some(f64::NEG_INFINITY)),
            ("01.02.2024", None, None),
            ("2024-01-02", None, None),
            ("1 2", None, None),
            ("12%", None, None),
            ("", None, None),
        ] {
            assert_eq!(Readings::of(text), Readings { point, comma }, "{text}");
        }
    }

    #[test]
    fn slips_of_a_name_are_found() {
        let names = ["x", "log_raddon", "y_obs"];
        assert_eq!(nearest("log_radon", names.into_iter()), Some("log_raddon"));
        assert_eq!(nearest("y", names.into_iter()), Some("y_obs"));
        assert_eq!(nearest("z", names.into_iter()), None);
    }
}
