//! Finds the labels of a dimension, and turns labels into positions.

use std::collections::{HashMap, HashSet};

use super::column::{Cells, Form, listed, quoted};
use super::entry::Entry;
use super::spelling::{Readings, is_code, skeleton};
use crate::base::error::{Result, invalid};

pub(super) fn first_repeat(labels: &[String]) -> Option<usize> {
    let mut seen = HashSet::new();
    labels.iter().position(|label| !seen.insert(label))
}

pub(super) fn positions(labels: &[String]) -> HashMap<&str, usize> {
    labels.iter().map(String::as_str).zip(0..).collect()
}

/// The labels that are not missing, each with its row-major position.
fn present(entry: &Entry) -> impl Iterator<Item = (usize, &str)> {
    let cells = (0..entry.len()).filter_map(|flat| Some((flat, entry.text(flat)?)));
    cells.filter(|(flat, text)| !entry.is_missing_label(*flat, text))
}

/// Whether an entry that is bound to an `Idx` holds labels, as opposed to positions.
pub(super) fn holds_labels(name: &str, entry: &Entry) -> Result<bool> {
    let has_text = (entry.parts.iter()).any(|part| matches!(part.cells, Cells::Text(_)));
    if entry.categorical || !has_text {
        return Ok(entry.categorical);
    }
    if entry.origin().is_none() {
        return Ok(true);
    }
    let (mut numbers, mut words, mut first_word, mut has_code) = (0, 0, None, false);
    for (flat, text) in present(entry) {
        if Readings::of(text).is_number() {
            numbers += 1;
            has_code |= is_code(text);
        } else {
            words += 1;
            first_word.get_or_insert((flat, text));
        }
    }
    match first_word {
        // A slip in a column of positions must not turn them all into labels.
        Some((flat, word)) if numbers >= words => Err(invalid(format!(
            "{}{} is text among the numbers of `{name}`; if they are all labels, say so with \
             `.categorical({name:?})`",
            entry.place(flat),
            quoted(word)
        ))),
        Some(_) => Ok(true),
        // Digits that JSON puts in quotes, or that Arrow holds as strings, are meant as text.
        None => Ok(has_code || entry.origin().is_some_and(|at| at.column.is_none() || at.file.form == Form::Typed)),
    }
}

/// The distinct labels of some entries, sorted.
pub(super) fn distinct(entries: &[(&str, &Entry)]) -> Result<Vec<String>> {
    let mut seen = HashSet::new();
    let mut spellings = HashMap::new();
    for (name, entry) in entries {
        let typed_by_hand = entry.origin().is_some() && !entry.categorical;
        for (flat, label) in present(entry).filter(|(_, label)| seen.insert(*label)) {
            if typed_by_hand && let Some(other) = spellings.insert(skeleton(label), label) {
                return Err(invalid(format!(
                    "{}the labels {} and {} differ only in letter case, spacing or a full stop; \
                     spell them alike, or keep them apart with `.categorical({name:?})`",
                    entry.place(flat),
                    quoted(label),
                    quoted(other)
                )));
            }
        }
    }
    Ok(sorted(seen))
}

/// Each label once: numbers by value, then the rest by code point.
pub(super) fn sorted<'a>(labels: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let value = |label: &str| label.parse().ok().filter(|n: &f64| n.is_finite());
    let keyed = |label| (value(label).unwrap_or(f64::INFINITY), label);
    let mut sorted: Vec<_> = labels.into_iter().map(keyed).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1)));
    sorted.dedup_by_key(|(_, label)| *label);
    sorted.into_iter().map(|(_, label)| label.into()).collect()
}

/// A warning if a label was spoilt by reading, in one encoding, a file that mixes two.
pub(super) fn garbled(dim: &str, labels: &[String]) -> Option<String> {
    let is_garbled = |label: &&String| {
        let (bytes, _, is_foreign) = encoding_rs::WINDOWS_1252.encode(label);
        label.contains(char::REPLACEMENT_CHARACTER)
            || !is_foreign && str::from_utf8(&bytes).is_ok_and(|text| text != *label)
    };
    let label = quoted(labels.iter().filter(|label| !label.is_ascii()).find(is_garbled)?);
    Some(format!(
        "the label {label} of `{dim}` looks garbled, as when a file mixes encodings, so groups may be \
         split or merged; save the whole file as UTF-8"
    ))
}

/// The label of each row of a table of groups.
pub(super) fn of_rows(key: &str, mut entry: Entry) -> Result<Vec<String>> {
    entry.make_text(key)?;
    let texts = (0..entry.len()).filter_map(|row| entry.text(row));
    let labels: Vec<_> = texts.map(str::to_owned).collect();
    let complaint = if entry.shape().len() != 1 {
        format!("`{key}` is not a column")
    } else if let Some(row) = labels.iter().position(String::is_empty) {
        format!("{}`{key}[{row}]` is missing", entry.place(row))
    } else if let Some(row) = first_repeat(&labels) {
        let label = quoted(&labels[row]);
        format!("{}`{key}[{row}]` repeats {label}", entry.place(row))
    } else {
        return Ok(labels);
    };
    Err(invalid(format!("{complaint}; a joined table has one labelled row for each group")))
}

/// Each element's position among the labels of `dim`, or NaN where it is missing.
pub(super) fn encode(
    entry: &Entry,
    dim: &str,
    labels: &[String],
    element_name: impl Fn(usize) -> String,
) -> Result<Vec<f64>> {
    let positions = positions(labels);
    let encode = |flat| {
        let text = entry.text(flat).unwrap_or_default();
        match positions.get(text) {
            Some(&at) => Ok(at as f64),
            None if entry.is_missing_label(flat, text) => Ok(f64::NAN),
            None => Err(invalid(format!(
                "{}`{}` is {}, which is not a label of `{dim}`; those are {}",
                entry.place(flat),
                element_name(flat),
                quoted(text),
                listed(labels.iter().map(String::as_str))
            ))),
        }
    };
    let mut values = Vec::with_capacity(entry.len());
    for flat in 0..entry.len() {
        values.push(encode(flat)?);
    }
    Ok(values)
}

/// For each label of `dim`, the row of a joined table that has it.
pub(super) fn rows_of(name: &str, rows: &[String], dim: &str, labels: &[String]) -> Result<Vec<usize>> {
    let rows = positions(rows);
    let row = |label: &String| {
        rows.get(label.as_str()).copied().ok_or_else(|| {
            let label = quoted(label);
            invalid(format!("the table that `{name}` comes from has no row for {label}, a label of `{dim}`"))
        })
    };
    labels.iter().map(row).collect()
}
