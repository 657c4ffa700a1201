//! Reads delimited tables, Stan-style JSON and R's dumps.

mod dump;
mod encoding;
mod foreign;
mod json;
mod layout;
mod records;
mod row_names;
mod sample;
mod spaces;
mod table;
#[cfg(test)]
mod tests;
mod totals;

use std::fs;
use std::io::{self, BufRead, Read};
use std::ops::{Bound, RangeBounds};
use std::path::Path;

use encoding_rs::Encoding;

use super::column::File;
use super::spelling::Missing;
use super::{Data, invalid};
use crate::{Error, ErrorKind, Result};

impl Data {
    /// Reads a table (CSV and its relatives), a JSON object of arrays as Stan has them, or what R's
    /// `dump` and `dput` write.
    ///
    /// The format, encoding, delimiter, decimal mark and header are found from the content. What
    /// is ambiguous is an error that names the option of [`Data::reader`] that settles it.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::reader().read(path)
    }

    /// Options for reading a file, or text that is already in memory.
    pub fn reader() -> DataReader {
        DataReader::default()
    }
}

/// How to read a file. Each option replaces something that is otherwise found from the content.
///
/// Lines count from 1, as in an editor. Only [`missing`](Self::missing) applies to JSON and R's dumps.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DataReader {
    delimiter: Option<char>,
    decimal: Option<char>,
    header_line: Option<usize>,
    first_line: Option<usize>,
    last_line: Option<usize>,
    column_names: Option<Vec<String>>,
    missing: Missing,
    keep_empty_rows: Option<bool>,
}

impl DataReader {
    /// The ASCII character between cells. A space stands for any run of spaces and tabs.
    pub fn delimiter(mut self, delimiter: char) -> Self {
        self.delimiter = Some(delimiter);
        self
    }

    /// The decimal mark, `'.'` or `','`. The other one may then separate thousands.
    pub fn decimal(mut self, mark: char) -> Self {
        self.decimal = Some(mark);
        self
    }

    /// The line that names the columns. All above it is skipped.
    pub fn header_line(mut self, line: usize) -> Self {
        self.header_line = Some(line);
        self
    }

    /// The lines that hold rows: `3..` leaves out a line of units, and `..=50` a line of totals.
    pub fn data_lines(mut self, lines: impl RangeBounds<usize>) -> Self {
        self.first_line = match lines.start_bound() {
            Bound::Included(&line) => Some(line),
            Bound::Excluded(&line) => Some(line.saturating_add(1)),
            Bound::Unbounded => None,
        };
        self.last_line = match lines.end_bound() {
            Bound::Included(&line) => Some(line),
            Bound::Excluded(&line) => Some(line.saturating_sub(1)),
            Bound::Unbounded => None,
        };
        self
    }

    /// Names for the columns of a table that has no header. With
    /// [`header_line`](Self::header_line), they replace the names on that line.
    pub fn column_names(mut self, names: impl IntoIterator<Item = impl ToString>) -> Self {
        self.column_names = Some(names.into_iter().map(|name| name.to_string()).collect());
        self
    }

    /// The exact texts that mark a missing value, in place of `NA` and its cousins. An empty cell
    /// and `NaN` are always missing numbers.
    pub fn missing(mut self, markers: impl IntoIterator<Item = impl ToString>) -> Self {
        self.missing = Missing::Only(markers.into_iter().map(|text| text.to_string()).collect());
        self
    }

    /// Whether an empty row below the header is a row of missing values. By default it is
    /// skipped. Empty rows at the end of the file always are.
    pub fn keep_empty_rows(mut self, keep: bool) -> Self {
        self.keep_empty_rows = Some(keep);
        self
    }

    /// Reads a file.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Data> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if path.is_file() {
            return self.load(&name, Bytes::File(path), &extension);
        }
        // A table is read more than once, which a pipe does not allow.
        let bytes = fs::read(path).map_err(|error| unreadable(&name, &error))?;
        self.load(&name, Bytes::Memory(&bytes), &extension)
    }

    /// Reads what a file would hold, from memory.
    pub fn parse(&self, content: impl AsRef<[u8]>) -> Result<Data> {
        self.load("the input", Bytes::Memory(content.as_ref()), "")
    }

    fn load(&self, name: &str, bytes: Bytes<'_>, extension: &str) -> Result<Data> {
        let refuse = |message| Err(Error::new(ErrorKind::Request, message));
        if let Some(mark) = self.decimal.filter(|mark| !matches!(mark, '.' | ',')) {
            return refuse(format!("the decimal mark is '.' or ',', not {mark:?}"));
        }
        let is_unusable = |c: &char| !c.is_ascii() || matches!(c, '"' | '\n' | '\r');
        if let Some(delimiter) = self.delimiter.filter(is_unusable) {
            return refuse(format!("{delimiter:?} cannot be a delimiter"));
        }
        if self.header_line == Some(0) {
            return refuse("lines count from 1, so the header cannot be on line 0".to_owned());
        }
        let source = &Source::new(name, bytes).map_err(|error| unreadable(name, &error))?;
        let file = File { name: source.name.to_owned(), missing: self.missing.clone(), ..File::default() };
        match source.first_characters()?[..] {
            [] => Err(invalid(format!("{} is empty", source.name))),
            [b'{', b'"' | b'}'] | [b'[', b'{'] => json::read(source, file),
            _ if extension == "json" => json::read(source, file),
            _ if self.describes_table() => table::read(source, self, file),
            _ => match dump::read(source, &self.missing, matches!(extension, "r" | "rdump"))? {
                Some(data) => Ok(data),
                None => table::read(source, self, file),
            },
        }
    }

    fn describes_table(&self) -> bool {
        self.delimiter.is_some() || self.header_line.is_some() || self.column_names.is_some()
    }
}

enum Bytes<'a> {
    File(&'a Path),
    Memory(&'a [u8]),
}

impl<'a> Bytes<'a> {
    fn open(&self) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match *self {
            Self::File(path) => Box::new(fs::File::open(path)?),
            Self::Memory(bytes) => Box::new(bytes),
        })
    }
}

/// Content that can be read from its start any number of times.
struct Source<'a> {
    name: &'a str,
    bytes: Bytes<'a>,
    encoding: &'static Encoding,
}

impl<'a> Source<'a> {
    fn new(name: &'a str, bytes: Bytes<'a>) -> io::Result<Self> {
        let mut head = Vec::new();
        bytes.open()?.take(foreign::HEAD).read_to_end(&mut head)?;
        if let Some(kind) = foreign::kind(&head) {
            return Err(io::Error::new(io::ErrorKind::InvalidData, format!("it is {kind}")));
        }
        Ok(Self { name, encoding: encoding::detect(bytes.open()?)?, bytes })
    }

    /// The content as UTF-8.
    fn open(&self) -> Result<Box<dyn BufRead + 'a>> {
        let opened = self.bytes.open().and_then(|bytes| encoding::decode(bytes, self.encoding));
        opened.map_err(|error| unreadable(self.name, &error))
    }

    /// The first two bytes that are not white space.
    fn first_characters(&self) -> Result<Vec<u8>> {
        let bytes = self.open()?.bytes();
        let printed = bytes.filter(|byte| !byte.as_ref().is_ok_and(u8::is_ascii_whitespace));
        (printed.take(2).collect::<Result<_, _>>()).map_err(|error| unreadable(self.name, &error))
    }
}

fn unreadable(name: &str, error: &io::Error) -> Error {
    let kind = match error.kind() {
        io::ErrorKind::InvalidData => ErrorKind::Data,
        _ => ErrorKind::Storage,
    };
    Error::new(kind, format!("cannot read {name}: {error}"))
}
