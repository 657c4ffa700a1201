//! Lists of names, as messages give them.

use super::error::{Error, refusal};

/// Names in backticks, the first twelve of them.
pub(crate) fn quoted_list<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    const SHOWN: usize = 12;
    let mut names = names.into_iter();
    let shown = names.by_ref().take(SHOWN);
    let shown: Vec<String> = shown.map(|name| format!("`{}`", name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// What to say after a name that is not among `known`: the nearest, or else the first few.
pub(crate) fn hint<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    // Edit distance is quadratic in the length.
    const COMPARED: usize = 200;
    let simplified = |name: &str| name.chars().take(COMPARED).collect::<String>().to_lowercase();
    let (known, wanted): (Vec<&str>, _) = (known.collect(), simplified(name));
    let distance = |other: &'a str| (strsim::osa_distance(&wanted, &simplified(other)), other);
    match known.iter().map(|other| distance(other)).min_by_key(|pair| pair.0) {
        None => "it has none".to_owned(),
        Some((edits, nearest)) if edits * 3 <= wanted.len() + 1 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("it has {}", quoted_list(known)),
    }
}

/// The error for a name that is not among `known`.
pub(crate) fn unknown<'a>(lack: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    refusal(format!("{lack} `{name}`; {}", hint(name, known)))
}

/// Keeps a label's line breaks and terminal escapes from acting.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
