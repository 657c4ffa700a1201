//! Finds a table's delimiter and header from its first rows.

use super::records::{Delimiter, Record, Records};
use super::{DataReader, Source};
use crate::data::column::quoted;
use crate::data::invalid;
use crate::data::spelling::Readings;
use crate::{Error, Result};

/// In order of preference, where several fit equally well. A comma is the likeliest to be content.
const DELIMITERS: [u8; 4] = *b"\t;|,";
const SAMPLE_ROWS: usize = 200;
const SAMPLE_CELLS: usize = 200_000;

pub(super) struct Layout {
    pub delimiter: Delimiter,
    /// `None` where the caller names the columns of a table that has no header.
    pub header_line: Option<usize>,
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
            match scored.max_by_key(|(score, _)| *score) {
                Some((_, best)) => best,
                None => match sample(Delimiter::Spaces)? {
                    aligned if aligned.is_aligned() => aligned,
                    _ => sample(Delimiter::None)?,
                },
            }
        }
    };
    Ok(Layout { delimiter: chosen.delimiter, header_line: chosen.header_line(source.name)?, first_line })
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

fn is_number(cell: &str) -> bool {
    // "Inf" and "Nan" may be names.
    cell.contains(|c: char| c.is_ascii_digit()) && Readings::of(cell).is_number()
}

fn has_number(row: &Record) -> bool {
    row.cells().any(is_number)
}

fn is_all_numbers(row: &Record) -> bool {
    row.cells().all(|cell| cell.is_empty() || is_number(cell))
}

/// The first rows that are not blank, as one delimiter splits them.
struct Sample<'a> {
    options: &'a DataReader,
    delimiter: Delimiter,
    rows: Vec<Record>,
    /// The commonest number of cells, among rows that have more than one if any do.
    width: usize,
    /// Why the sample ended early. With the wrong delimiter, quotes may not pair up.
    failure: Option<Error>,
}

impl<'a> Sample<'a> {
    fn take(source: &Source<'_>, options: &'a DataReader, delimiter: Delimiter, first_line: usize) -> Result<Self> {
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
        let widths = rows.iter().map(Record::len).filter(|&width| width > 1);
        let width = widths.max_by_key(|width| (count(width), *width));
        Ok(Self { options, delimiter, width: width.unwrap_or(1), rows, failure })
    }

    /// How many rows this delimiter explains, unless it is plainly not the file's.
    fn fit(&self) -> Option<usize> {
        if self.width < 2 {
            return None;
        }
        if let Some(names) = &self.options.column_names {
            let fits = |row: &&Record| (row.reach()..=row.len()).contains(&names.len());
            return Some(self.rows.iter().filter(fits).count()).filter(|&count| count > 0);
        }
        let at = self.header()?;
        let (header, table) = (&self.rows[at], &self.rows[at..]);
        let split = table.iter().filter(|row| row.len() > 1).count();
        // A name above lines such as "1,5" heads a single column with decimal commas.
        let is_one_column = at > 0 && header.len() == 2 && is_all_numbers(header);
        let is_table = header.len() > 1 && (2 * split > table.len() || table.len() == 2);
        let fits = |row: &&Record| row.len() == self.width || row.len() == header.len();
        let lone_title = split == 1 && table.len() == 2 && !has_number(&table[1]);
        (is_table && !is_one_column && !lone_title).then(|| table.iter().filter(fits).count())
    }

    /// Whether runs of spaces make a table. They are in labels too, so every row must agree.
    fn is_aligned(&self) -> bool {
        let start = match self.options.column_names {
            Some(_) => Some(0),
            None => self.header(),
        };
        let table = start.map_or(&[][..], |at| &self.rows[at..]);
        let is_whole = |row: &Record| row.len() == self.width || row.is_comment();
        self.fit().is_some() && table.iter().all(is_whole) && table.iter().any(has_number)
    }

    /// The position of the row that most likely names the columns.
    fn header(&self) -> Option<usize> {
        if self.options.header_line.is_some() {
            return (!self.rows.is_empty()).then_some(0);
        }
        let full_rows = || self.rows.iter().filter(|row| row.len() == self.width);
        let is_used = |&column: &usize| full_rows().any(|row| !row.cell(column).is_empty());
        let used: Vec<_> = (0..self.width).filter(is_used).collect();
        let (&first, &last) = (used.first()?, used.last()?);
        // R and pandas leave the column of row names unnamed.
        let filled = |row: &Record| row.filled() + usize::from(row.cell(first).is_empty());
        let spans = |row: &Record| row.len() > last && 2 * filled(row) > used.len();
        let mut at = self.rows.iter().position(spans)?;
        while let Some(next) = self.rows.get(at + 1) {
            let row = &self.rows[at];
            let is_title =
                has_number(row) || row.is_comment() || next.filled() > row.filled() || next.line > row.line + 1;
            let is_comment_on_words = row.is_comment() && !has_number(next);
            if !(is_comment_on_words || (is_title && self.names_numbers(at + 1).is_some())) {
                break;
            }
            at += 1;
        }
        // Words right above a row of values are a header that is too short, not a title.
        let above = at.checked_sub(1).map(|above| &self.rows[above]);
        let is_short_header =
            above.is_some_and(|above| above.filled() > 1 && !has_number(above) && above.line + 1 == self.rows[at].line);
        Some(at - usize::from(is_short_header && has_number(&self.rows[at])))
    }

    /// A column in which this row has a word above numbers, if the row has no numbers itself.
    fn names_numbers(&self, at: usize) -> Option<usize> {
        let row = self.rows.get(at).filter(|row| !has_number(row))?;
        let is_word = |cell: &str| !self.options.missing.among_numbers(cell) && !Readings::of(cell).is_number();
        let heads_numbers = |&column: &usize| {
            let below = self.rows[at + 1..].iter().map(|row| row.cell(column));
            let (words, numbers) = (below.clone().filter(|cell| is_word(cell)), below);
            is_word(row.cell(column)) && numbers.filter(|c| is_number(c)).count() > words.count()
        };
        (0..row.len()).find(heads_numbers).filter(|_| !row.is_comment())
    }

    fn header_line(self, name: &str) -> Result<Option<usize>> {
        let options = self.options;
        if options.header_line.is_some() || options.column_names.is_some() {
            return Ok(options.header_line);
        }
        let Some(at) = self.header() else {
            let empty = || invalid(format!("{name} has no header and no rows"));
            return Err(self.failure.unwrap_or_else(empty));
        };
        let line = self.rows[at].line;
        if is_all_numbers(&self.rows[at]) {
            return Err(invalid(format!(
                "{name}, line {line}: the table begins with numbers, not names; name its columns \
                 with `Data::reader().column_names([..])`, or use `.header_line({line})` if these \
                 are the names"
            )));
        }
        if let Some(column) = self.names_numbers(at + 1)
            && options.first_line.is_none()
            && !self.rows[at + 1].cells().eq(self.rows[at].cells())
        {
            let next = &self.rows[at + 1];
            return Err(invalid(format!(
                "{name}, line {0}, column {1}: {2} is a word above numbers, so the header could \
                 be line {line} or line {0}; `Data::reader().header_line(..)` says which, and \
                 `.data_lines({3}..)` skips a line of units",
                next.line,
                column + 1,
                quoted(next.cell(column)),
                next.line + 1
            )));
        }
        Ok(Some(line))
    }
}
