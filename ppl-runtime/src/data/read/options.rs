//! The options of reading a table.

use std::ops::{Bound, RangeBounds};

use crate::data::spelling::Missing;

/// How to read a file. Each option replaces something that is otherwise found from the content.
///
/// Lines count from 1, as in an editor, and a sheet's rows are its lines. Of the options for tables, only
/// [`missing`](Self::missing) applies to JSON and R's dumps, and [`decimal`](Self::decimal) too to Parquet and Arrow.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DataReader {
    pub(super) delimiter: Option<char>,
    pub(super) decimal: Option<char>,
    pub(super) header_line: Option<usize>,
    pub(super) first_line: Option<usize>,
    pub(super) last_line: Option<usize>,
    pub(super) column_names: Option<Vec<String>>,
    pub(super) missing: Missing,
    pub(super) keep_empty_rows: Option<bool>,
    pub(super) sheet: Option<String>,
    pub(super) expansion_limit: Option<u64>,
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

    /// The sheet of a workbook. By default it is the first visible one that has rows of numbers.
    pub fn sheet(mut self, name: &str) -> Self {
        self.sheet = Some(name.to_owned());
        self
    }

    /// The most bytes that a gzip, Excel, Parquet or Arrow file may expand to. By default it is 1 GiB,
    /// or 50 times the file's size if that is more.
    pub fn expansion_limit(mut self, bytes: u64) -> Self {
        self.expansion_limit = Some(bytes);
        self
    }
}
