//! Splits a table into lines and cells.
//!
//! The `csv` crate does not serve here: it skips empty lines unseen, miscounts lines after them,
//! and lets an unclosed quote swallow the rest of a file without an error.

use std::io::BufRead;
use std::ops::Range;

use super::source::{Source, unreadable};
use crate::base::error::{Error, Result, invalid};
use crate::data::spelling::Readings;

/// The most bytes in one row: enough for a million columns.
const MAX_ROW: usize = 32 << 20;

/// What separates cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Delimiter {
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
    /// The table has one column.
    None,
}

impl Delimiter {
    fn find(self, text: &str) -> Option<usize> {
        match self {
            Self::Byte(byte) => memchr::memchr(byte, text.as_bytes()),
            Self::Spaces => text.find([' ', '\t']),
            Self::None => None,
        }
    }
}

/// One row: a line, or several where a quoted cell spans them.
#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    /// The line on which it begins.
    pub line: usize,
    /// Its lines, and the content of quoted cells.
    text: String,
    cells: Vec<Range<usize>>,
    has_quotes: bool,
}

impl Record {
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The cells, without quotes or surrounding space.
    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator {
        (0..self.len()).map(|column| self.cell(column))
    }

    /// A cell; empty past the end of the row.
    pub fn cell(&self, column: usize) -> &str {
        let cell = (self.cells.get(column)).map_or("", |range| &self.text[range.clone()]);
        match cell.as_bytes() {
            [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] => cell,
            _ => cell.trim_matches(|c: char| c.is_whitespace() || is_invisible(c)),
        }
    }

    pub fn is_quoted(&self, column: usize) -> bool {
        self.has_quotes && self.cells.get(column).is_some_and(|range| self.text[..range.start].ends_with('"'))
    }

    pub fn is_all_quoted(&self) -> bool {
        (0..self.reach()).all(|column| self.is_quoted(column))
    }

    pub fn has_number(&self) -> bool {
        self.cells().any(is_number)
    }

    pub fn is_all_numbers(&self) -> bool {
        self.cells().all(|cell| cell.is_empty() || is_number(cell))
    }

    /// Whether it reads as a remark, where spaces have split it into words.
    pub fn is_prose(&self) -> bool {
        !self.has_number() || self.cell(0).ends_with(':')
    }

    pub fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    /// The number of cells up to the last that is not empty.
    pub fn reach(&self) -> usize {
        (self.cells().rposition(|cell| !cell.is_empty())).map_or(0, |last| last + 1)
    }

    /// A lone `""` is not blank: that is how programs write a missing value in a single column.
    pub fn is_blank(&self) -> bool {
        self.reach() == 0 && !(self.has_quotes && self.len() == 1)
    }

    pub fn is_comment(&self) -> bool {
        let first = self.cell(0);
        // Spreadsheets write errors as `#N/A` and `#DIV/0!`, and people number things `#1`.
        first == "#" || first.starts_with("# ") || first.starts_with("##")
    }
}

pub(super) fn is_number(cell: &str) -> bool {
    // "Inf" and "Nan" may be names.
    cell.contains(|c: char| c.is_ascii_digit()) && Readings::of(cell).is_number()
}

/// Zero-width marks that pasting leaves behind, and the end-of-file mark of DOS.
fn is_invisible(character: char) -> bool {
    matches!(character, '\u{feff}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{1a}')
}

pub(super) struct Records<'a> {
    name: &'a str,
    bytes: Box<dyn BufRead + 'a>,
    delimiter: Delimiter,
    /// How many lines have been read.
    lines: usize,
    after_carriage_return: bool,
    line: Vec<u8>,
}

impl<'a> Records<'a> {
    pub fn open(source: &Source<'a>, delimiter: Delimiter) -> Result<Self> {
        Ok(Self {
            name: source.name,
            bytes: source.open()?,
            delimiter,
            lines: 0,
            after_carriage_return: false,
            line: Vec::new(),
        })
    }

    /// Passes over the lines before this one, whatever they hold.
    pub fn skip_to(&mut self, line: usize) -> Result<()> {
        while self.lines + 1 < line && self.read_line()? {}
        Ok(())
    }

    pub fn next_line_number(&self) -> usize {
        self.lines + 1
    }

    /// Reads the next row, or returns false at the end.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        record.text.clear();
        record.cells.clear();
        record.has_quotes = false;
        if !self.append_line(record)? {
            return Ok(false);
        }
        record.line = self.lines;
        let mut start = 0;
        loop {
            let is_padding = |byte: &u8| matches!(byte, b' ' | b'\t') && self.delimiter != Delimiter::Byte(*byte);
            start += record.text[start..].bytes().take_while(is_padding).count();
            if start == record.text.len() && self.delimiter == Delimiter::Spaces {
                return Ok(true);
            }
            let mut from = start;
            let mut cell = None;
            if record.text[start..].starts_with('"') {
                (from, cell) = self.quoted_cell(record, start)?;
            }
            let next = self.delimiter.find(&record.text[from..]);
            let end = next.map_or(record.text.len(), |offset| from + offset);
            record.cells.push(cell.unwrap_or(start..end));
            if next.is_none() {
                return Ok(true);
            }
            start = end + 1;
        }
    }

    /// Reads the cell whose quote opens at `start`. Returns where the rest of the row begins, and
    /// the content, unless the quotes are just part of a longer cell.
    fn quoted_cell(&mut self, record: &mut Record, start: usize) -> Result<(usize, Option<Range<usize>>)> {
        record.has_quotes = true;
        let opened = self.lines;
        let mut at = start + 1;
        // How a quote inside the cell is written, if there is one.
        let mut escape = None;
        let close = loop {
            match record.text[at..].find('"') {
                Some(offset)
                    if at == start + 1
                        && record.text[..at + offset].ends_with('\\')
                        && let Some(close) = self.close_after_backslashes(&record.text[at..]) =>
                {
                    escape = Some("\\\"");
                    break at + close;
                }
                Some(offset) if record.text[at + offset + 1..].starts_with('"') => {
                    at += offset + 2;
                    escape = Some("\"\"");
                }
                Some(offset) => break at + offset,
                None => {
                    at = record.text.len();
                    record.text.push('\n');
                    if record.text.len() > MAX_ROW || !self.append_line(record)? {
                        return Err(self.unclosed(opened, record));
                    }
                }
            }
        };
        let rest = &record.text[close + 1..];
        let trailing = &rest[..self.delimiter.find(rest).unwrap_or(rest.len())];
        if !trailing.trim().is_empty() {
            return match self.lines == opened {
                true => Ok((close + 1, None)),
                false => Err(self.unclosed(opened, record)),
            };
        }
        let mut end = close;
        if let Some(escape) = escape {
            // Padding keeps the length, so that the rest of the row stays where it is.
            let mut unquoted = record.text[start + 1..close].replace(escape, "\"");
            end = start + 1 + unquoted.len();
            unquoted.extend(std::iter::repeat_n(' ', close - end));
            record.text.replace_range(start + 1..close, &unquoted);
        }
        Ok((close + 1, Some(start + 1..end)))
    }

    /// Where a quoted cell ends if its own quotes are written `\"`, as R's `write.table` has them.
    fn close_after_backslashes(&self, text: &str) -> Option<usize> {
        let (close, _) = text.match_indices('"').find(|(at, _)| !text[..*at].ends_with('\\'))?;
        let rest = &text[close + 1..];
        (rest.is_empty() || self.delimiter.find(rest) == Some(0)).then_some(close)
    }

    fn unclosed(&self, line: usize, record: &Record) -> Error {
        let (name, column) = (self.name, record.len() + 1);
        invalid(format!(
            "{name}, line {line}, column {column}: a quote opens here and is not closed; a quote \
             inside a quoted cell is written twice"
        ))
    }

    fn append_line(&mut self, record: &mut Record) -> Result<bool> {
        let found = self.read_line()?;
        let line = str::from_utf8(&self.line).map_err(|error| unreadable(self.name, &std::io::Error::other(error)))?;
        record.text.push_str(line);
        Ok(found)
    }

    /// Reads up to LF, CRLF or CR.
    fn read_line(&mut self) -> Result<bool> {
        self.line.clear();
        loop {
            let buffer = (self.bytes.fill_buf()).map_err(|error| unreadable(self.name, &error))?;
            if buffer.is_empty() {
                self.lines += usize::from(!self.line.is_empty());
                return Ok(!self.line.is_empty());
            }
            if std::mem::take(&mut self.after_carriage_return) && buffer[0] == b'\n' {
                self.bytes.consume(1);
                continue;
            }
            let end = memchr::memchr3(b'\n', b'\r', 0, buffer);
            let ending = end.map(|end| buffer[end]);
            let length = end.unwrap_or(buffer.len());
            self.line.extend_from_slice(&buffer[..length]);
            self.bytes.consume(length + usize::from(end.is_some()));
            let complaint = match ending {
                _ if self.line.len() > MAX_ROW => "is longer than the limit of 32 MiB",
                Some(0) => "has a zero byte, so this is not a text file",
                Some(ending) => {
                    self.after_carriage_return = ending == b'\r';
                    self.lines += 1;
                    return Ok(true);
                }
                None => continue,
            };
            let (name, line) = (self.name, self.lines + 1);
            return Err(invalid(format!("{name}: line {line} {complaint}")));
        }
    }
}

/// Whether a line with as many words as the next is plainly a title: "Crop yields" above `site y`.
pub(super) fn is_title(row: &Record, next: &Record) -> bool {
    let is_sentence = row.cell(0).starts_with(char::is_uppercase)
        && row.cells().skip(1).any(|word| word.chars().all(char::is_lowercase));
    let are_units = next.cells().any(|cell| cell.starts_with(['(', '[']) || cell.contains(['/', '%']));
    !row.is_quoted(0) && (next.is_all_quoted() || (is_sentence && !are_units))
}
