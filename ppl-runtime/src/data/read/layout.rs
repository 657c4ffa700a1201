//! Finds a table's delimiter and header from its first rows.

use super::options::DataReader;
use super::records::{Delimiter, Record, Records};
use super::sample::Sample;
use super::source::Source;
use super::{row_names, spaces};
use crate::base::error::Result;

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

impl<'a> Sample<'a> {
    pub fn take(source: &Source<'_>, options: &'a DataReader, delimiter: Delimiter, first_line: usize) -> Result<Self> {
        let mut records = Records::open(source, delimiter)?;
        let headless = options.first_line.filter(|_| options.column_names.is_some());
        records.skip_to(options.header_line.or(headless).unwrap_or(first_line))?;
        let (mut rows, mut cells, mut failure) = (Vec::<Record>::new(), 0, None);
        let mut record = Record::default();
        while rows.len() < SAMPLE_ROWS && (cells < SAMPLE_CELLS || rows.len() < 8) {
            match records.read(&mut record) {
                Ok(true) if record.line <= options.last_line.unwrap_or(usize::MAX) => {}
                result => {
                    failure = result.err();
                    break;
                }
            }
            // Of a run of comments only the last is kept, as that may be the header.
            if record.is_comment() && options.header_line.is_none() {
                rows.pop_if(|row| row.is_comment());
            }
            if !record.is_blank() {
                cells += record.len();
                rows.push(record.clone());
            }
        }
        let count = |width: &usize| rows.iter().filter(|row| row.len() == *width).count();
        // Spaces split titles too, and those may outnumber the rows of a short table.
        let are_words = delimiter == Delimiter::Spaces && !rows.iter().all(Record::is_prose);
        let widths =
            rows.iter().filter(|row| !(are_words && row.is_prose())).map(Record::len).filter(|&width| width > 1);
        let width = widths.max_by_key(|width| (count(width), *width)).unwrap_or(1);
        let mut sample = Self { options, delimiter, width, rows, header: None, has_row_names: false, failure };
        let above_row_names = row_names::header(&sample);
        (sample.header, sample.has_row_names) =
            (above_row_names.or_else(|| sample.find_header()), above_row_names.is_some());
        Ok(sample)
    }
}

const SAMPLE_ROWS: usize = 200;

const SAMPLE_CELLS: usize = 200_000;
