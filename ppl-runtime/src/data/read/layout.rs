//! Finds a table's delimiter and header from its first rows.

use super::records::{Delimiter, Record, Records};
use super::sample::Sample;
use super::{DataReader, Source, spaces};
use crate::Result;

/// In order of preference, where several fit equally well. A comma is the likeliest to be content.
const DELIMITERS: [u8; 4] = *b"\t;|,";

pub(super) struct Layout {
    pub delimiter: Delimiter,
    /// `None` where the caller names the columns of a table that has no header.
    pub header_line: Option<usize>,
    /// Whether each row begins with its name, for which the header has no cell.
    pub has_row_names: bool,
    /// The first line after any `sep=` line.
    pub first_line: usize,
}

pub(super) fn find(source: &Source<'_>, options: &DataReader) -> Result<Layout> {
    let announced = announced_delimiter(source);
    let first_line = 1 + usize::from(announced.is_some());
    let sample = |delimiter| Sample::take(source, options, delimiter, first_line);
    let chosen = match options.delimiter.map(|c| c as u8).or(announced) {
        Some(b' ') => sample(Delimiter::Spaces)?,
        Some(byte) => sample(Delimiter::Byte(byte))?,
        None => {
            let samples = DELIMITERS.iter().rev().map(|&d| sample(Delimiter::Byte(d)));
            let samples = samples.collect::<Result<Vec<_>>>()?;
            let scored = samples.into_iter().filter_map(|s| Some((s.fit()?, s)));
            match (scored.max_by_key(|(score, _)| *score), sample(Delimiter::Spaces)?) {
                (Some((_, best)), spaced) if !spaces::explain_more(&spaced, &best) => best,
                (Some((_, best)), spaced) => {
                    spaces::check_against_row_names(&spaced, &best, source.name).map(|()| spaced)?
                }
                (None, spaced) if spaces::align(&spaced) || spaces::nearly_align(&spaced) => spaced,
                _ => sample(Delimiter::None)?,
            }
        }
    };
    let (delimiter, has_row_names) = (chosen.delimiter, chosen.has_row_names);
    Ok(Layout { delimiter, header_line: chosen.header_line(source.name)?, has_row_names, first_line })
}

/// Excel's first line `sep=;`.
fn announced_delimiter(source: &Source<'_>) -> Option<u8> {
    let mut record = Record::default();
    let mut records = Records::open(source, Delimiter::None).ok()?;
    records.read(&mut record).ok()?;
    match record.cell(0).strip_prefix("sep=")?.as_bytes() {
        [] => Some(b'\t'),
        [byte, ..] => byte.is_ascii_punctuation().then_some(*byte),
    }
}
