//! A table's first rows under one delimiter: how well that fits, and which row is the header.

use super::options::DataReader;
use super::records::{Delimiter, Record, is_number, is_title};
use crate::base::error::{Error, Result, invalid};
use crate::data::column::quoted;
use crate::data::spelling::Readings;

/// The first rows that are not blank, as one delimiter splits them.
pub(super) struct Sample<'a> {
    pub options: &'a DataReader,
    pub delimiter: Delimiter,
    pub rows: Vec<Record>,
    /// The commonest number of cells, among rows that have more than one if any do.
    pub width: usize,
    /// The position of the row that most likely names the columns.
    pub header: Option<usize>,
    /// Whether the header is one cell short, because each row begins with its name.
    pub has_row_names: bool,
    /// Why the sample ended early. With the wrong delimiter, quotes may not pair up.
    pub(super) failure: Option<Error>,
}

impl<'a> Sample<'a> {
    /// How many rows this delimiter explains, unless it is plainly not the file's.
    pub fn fit(&self) -> Option<usize> {
        if self.width < 2 {
            return None;
        }
        if let Some(names) = &self.options.column_names {
            let fits = |row: &&Record| (row.reach()..=row.len()).contains(&names.len()) || self.has_row_names;
            return Some(self.rows.iter().filter(fits).count()).filter(|&count| count > 0);
        }
        let at = self.header?;
        let (header, table) = (&self.rows[at], &self.rows[at..]);
        let fits = |row: &&Record| row.len() == self.width || row.len() == header.len();
        if self.has_row_names {
            return Some(table.iter().filter(fits).count());
        }
        let split = table.iter().filter(|row| row.len() > 1).count();
        // A name above lines such as "1,5" heads a single column with decimal commas.
        let is_one_column = at > 0 && header.len() == 2 && header.is_all_numbers();
        let is_table = header.len() > 1 && (2 * split > table.len() || table.len() == 2);
        let lone_title = split == 1 && table.len() == 2 && !table[1].has_number();
        (is_table && !is_one_column && !lone_title).then(|| table.iter().filter(fits).count())
    }

    /// Whether the header is beyond doubt: it has words above numbers, or it leaves out row names.
    pub fn has_sound_header(&self) -> bool {
        self.has_row_names || self.header.is_some_and(|at| self.names_numbers(at).is_some())
    }

    /// The first row that could be the header. Between spaces, a title may have any number of cells.
    fn first_candidate(&self, spans: impl Fn(&Record) -> bool) -> Option<usize> {
        let is_full = |at: usize| self.rows.get(at).is_some_and(|row| row.len() == self.width);
        let above_values = (0..self.rows.len()).take_while(|&at| {
            !(is_full(at) && is_full(at + 1) && self.rows[at].has_number() && self.rows[at + 1].has_number())
        });
        let mut candidates =
            above_values.filter(|&at| self.delimiter == Delimiter::Spaces && is_full(at) && is_full(at + 1));
        candidates.find(|&at| self.names_numbers(at).is_some()).or_else(|| self.rows.iter().position(spans))
    }

    pub(super) fn find_header(&self) -> Option<usize> {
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
        let mut at = self.first_candidate(spans)?;
        while let Some(next) = self.rows.get(at + 1) {
            let row = &self.rows[at];
            let is_title = row.has_number()
                || row.is_comment()
                || next.filled() > row.filled()
                || next.line > row.line + 1
                || (self.delimiter == Delimiter::Spaces && is_title(row, next));
            let is_comment_on_words = row.is_comment() && !next.has_number();
            if !(is_comment_on_words || (is_title && self.names_numbers(at + 1).is_some())) {
                break;
            }
            at += 1;
        }
        // Words right above a row of values are a header that is too short, not a title.
        let above = at.checked_sub(1).map(|above| &self.rows[above]);
        let is_short_header = above
            .is_some_and(|above| above.filled() > 1 && !above.has_number() && above.line + 1 == self.rows[at].line);
        Some(at - usize::from(is_short_header && self.rows[at].has_number()))
    }

    pub fn is_word(&self, cell: &str) -> bool {
        !self.options.missing.among_numbers(cell) && !Readings::of(cell).is_number()
    }

    /// A column in which this row has a word above numbers, if the row has no numbers itself.
    fn names_numbers(&self, at: usize) -> Option<usize> {
        let row = self.rows.get(at).filter(|row| !row.has_number())?;
        let heads_numbers = |&column: &usize| {
            let below = self.rows[at + 1..].iter().map(|row| row.cell(column));
            let (words, numbers) = (below.clone().filter(|cell| self.is_word(cell)), below);
            self.is_word(row.cell(column)) && numbers.filter(|c| is_number(c)).count() > words.count()
        };
        (0..row.len()).find(heads_numbers).filter(|_| !row.is_comment())
    }

    pub fn header_line(self, name: &str) -> Result<Option<usize>> {
        let options = self.options;
        if options.header_line.is_some() || options.column_names.is_some() {
            return Ok(options.header_line);
        }
        let Some(at) = self.header else {
            let empty = || invalid(format!("{name} has no header and no rows"));
            return Err(self.failure.unwrap_or_else(empty));
        };
        let line = self.rows[at].line;
        if self.has_row_names {
            return Ok(Some(line));
        }
        if self.rows[at].is_all_numbers() {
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
