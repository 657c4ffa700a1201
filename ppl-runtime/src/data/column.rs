//! An array of numbers or text, with where it came from.

use std::fmt::Write;
use std::sync::Arc;

use super::spelling::{Decimal, Missing};
use crate::base::warnings::Warnings;

/// One argument's values, row-major, before they are checked against a model.
#[derive(Debug)]
pub struct Column {
    /// After an extent of 0 the rest are unknown, and may be left out.
    pub(crate) shape: Vec<usize>,
    pub(crate) cells: Cells,
    pub(crate) origin: Option<Origin>,
    /// Where its rows were, if any have been dropped or moved.
    pub(crate) kept: Option<Arc<Kept>>,
}

/// The position of a cell that no row gave, as a pivot leaves them.
pub(crate) const ABSENT: usize = usize::MAX;

#[derive(Debug)]
pub(crate) struct Kept {
    /// How many rows there were at first.
    pub of: usize,
    /// Which of those each row was; after a pivot, each cell.
    pub rows: Vec<usize>,
}

#[derive(Debug)]
pub(crate) enum Cells {
    /// A missing number is NaN.
    Numbers(Vec<f64>),
    /// Missing text is empty. What text means depends on the type that it is bound to.
    Text(Text),
}

/// Many short strings in one allocation.
#[derive(Debug, Default)]
pub(crate) struct Text {
    joined: String,
    ends: Vec<usize>,
}

impl Text {
    pub fn with_capacity(cells: usize, bytes: usize) -> Self {
        Self { joined: String::with_capacity(bytes), ends: Vec::with_capacity(cells) }
    }

    pub fn push(&mut self, cell: &str) {
        self.joined.push_str(cell);
        self.ends.push(self.joined.len());
    }

    pub fn get(&self, at: usize) -> &str {
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.joined[start..self.ends[at]]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len()).map(|at| self.get(at))
    }

    pub fn from_numbers(numbers: &[f64]) -> Self {
        let mut text = Self::default();
        numbers.iter().for_each(|&number| text.push_number(number));
        text
    }

    fn push_number(&mut self, number: f64) {
        if !number.is_nan() {
            // Adding zero turns -0 into 0, so that the two are one label.
            let _ = write!(self.joined, "{}", number + 0.0);
        }
        self.ends.push(self.joined.len());
    }
}

impl Cells {
    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Text(text) => text.ends.len(),
        }
    }

    /// The cells at some positions, and a missing one for [`ABSENT`].
    pub fn picked(&self, positions: impl Iterator<Item = usize>) -> Self {
        match self {
            Self::Numbers(numbers) => {
                Self::Numbers(positions.map(|at| if at == ABSENT { f64::NAN } else { numbers[at] }).collect())
            }
            Self::Text(text) => {
                let mut picked = Text::default();
                positions.for_each(|at| picked.push(if at == ABSENT { "" } else { text.get(at) }));
                Self::Text(picked)
            }
        }
    }

    pub fn push_number(&mut self, number: f64) {
        match self {
            Self::Numbers(numbers) => numbers.push(number),
            Self::Text(text) => text.push_number(number),
        }
    }

    pub fn push_text(&mut self, cell: &str) {
        if let Self::Numbers(numbers) = self {
            *self = Self::Text(Text::from_numbers(numbers));
        }
        if let Self::Text(text) = self {
            text.push(cell);
        }
    }
}

/// What the columns of one file share.
#[derive(Debug, Default)]
pub(crate) struct File {
    pub name: String,
    pub form: Form,
    pub missing: Missing,
    /// The line that names a table's columns.
    pub header_line: Option<usize>,
    /// A row with its line, wherever that is not the line after the previous row's.
    pub lines: Vec<(usize, usize)>,
    /// A skipped line of a one-column table, which may have stood for a missing value.
    pub doubtful_blank: Option<usize>,
    /// Whether a single value is also a vector of one element, as in R.
    pub lacks_scalars: bool,
    /// What was printed when it was read.
    pub warnings: Warnings,
}

/// How a file holds a table.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Form {
    #[default]
    Text,
    /// A sheet, whose rows count as lines. `others` are the rest of the workbook's.
    #[cfg_attr(not(feature = "excel"), expect(dead_code))]
    Sheet { first_column: usize, others: Vec<String> },
    /// Columns that each have a type, as in Arrow.
    Typed,
}

impl File {
    pub fn line(&self, row: usize) -> usize {
        let run = self.lines.partition_point(|&(first, _)| first <= row);
        let (first, line) = self.lines[..run].last().copied().unwrap_or((0, 0));
        line + row - first
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub file: Arc<File>,
    /// The column's name as the file has it.
    pub name: String,
    /// The position of a table's column, from 1; `None` in JSON and R's dumps.
    pub column: Option<usize>,
    pub decimal: Decimal,
}

impl Column {
    pub(crate) fn new(shape: Vec<usize>, cells: Cells, origin: Option<Origin>) -> Self {
        Self { shape, cells, origin, kept: None }
    }

    /// Other cells in the same places.
    pub(crate) fn with_cells(&self, cells: Cells) -> Self {
        Self { shape: self.shape.clone(), cells, origin: self.origin.clone(), kept: self.kept.clone() }
    }

    /// The row that an element was given in, counted from 0.
    pub(crate) fn source_row(&self, at: usize) -> Option<usize> {
        let row_of = |rows: usize| at / (self.cells.len() / rows.max(1)).max(1);
        match &self.kept {
            None => Some(row_of(self.shape.first().copied().unwrap_or(1))),
            Some(kept) => kept.rows.get(row_of(kept.rows.len())).copied().filter(|&row| row != ABSENT),
        }
    }

    /// The number by which the user knows that row, in units of [`Self::row_unit`].
    pub(crate) fn row_number(&self, at: usize) -> Option<usize> {
        let row = self.source_row(at)?;
        Some(match &self.origin {
            Some(origin) if !origin.file.lines.is_empty() => origin.file.line(row),
            _ => row + 1,
        })
    }

    pub(crate) fn row_unit(&self) -> &'static str {
        match &self.origin {
            Some(origin) if origin.column.is_some() && origin.file.form == Form::Text => "line",
            _ => "row",
        }
    }

    /// Where an element was read from, as the opening of a message; empty for values from code that are as given.
    pub(crate) fn place(&self, at: usize) -> String {
        let row = self.row_number(at);
        let Some(origin) = &self.origin else {
            return row.filter(|_| self.kept.is_some()).map_or_else(String::new, |row| format!("row {row} as given: "));
        };
        let (file, name) = (&origin.file.name, quoted(&origin.name));
        match (row, origin.column, &origin.file.form) {
            (Some(row), Some(column), Form::Sheet { first_column, .. }) => {
                format!("{file}, cell {}{row} ({name}): ", column_letters(first_column + column))
            }
            (Some(row), Some(column), _) => format!("{file}, {} {row}, column {column} ({name}): ", self.row_unit()),
            (None, Some(_), _) => format!("{file} has no row for this {name}: "),
            (Some(row), None, _) if self.kept.is_some() => format!("{file}, field {name}, row {row}: "),
            (_, None, _) => format!("{file}, field {name}: "),
        }
    }
}

/// A spreadsheet's name for a column that is counted from 1.
fn column_letters(column: usize) -> String {
    match column.checked_sub(1) {
        None => String::new(),
        Some(before) => format!("{}{}", column_letters(before / 26), char::from(b'A' + (before % 26) as u8)),
    }
}

/// Gathers nested arrays into a column, and checks that they are rectangular.
#[derive(Debug)]
pub struct Collector {
    /// The extent of each level, once an array of that level has ended.
    extents: Vec<Option<usize>>,
    /// How many items each unfinished array has so far.
    open: Vec<usize>,
    /// The depth of the elements, once one has been seen.
    rank: Option<usize>,
    cells: Cells,
    problem: Option<String>,
}

impl Collector {
    pub(crate) fn new() -> Self {
        Self { extents: Vec::new(), open: Vec::new(), rank: None, cells: Cells::Numbers(Vec::new()), problem: None }
    }

    pub(crate) fn begin(&mut self) {
        if self.rank.is_some_and(|rank| self.open.len() >= rank) {
            self.refuse("is an array, but earlier items at its depth are single values");
        }
        self.open.push(0);
        if self.extents.len() < self.open.len() {
            self.extents.push(None);
        }
    }

    pub(crate) fn end(&mut self) {
        let count = self.open.pop().unwrap_or(0);
        let expected = *self.extents[self.open.len()].get_or_insert(count);
        if count != expected {
            self.refuse(&format!(
                "has length {count}, but earlier ones have length {expected}; \
                 rows of an array must be equally long"
            ));
        }
        self.advance();
    }

    pub(crate) fn number(&mut self, number: f64) {
        self.cells.push_number(number);
        self.element();
    }

    pub(crate) fn text(&mut self, text: &str) {
        self.cells.push_text(text);
        self.element();
    }

    pub(crate) fn holds_numbers(&self) -> bool {
        matches!(&self.cells, Cells::Numbers(numbers) if numbers.last().is_some_and(|n| !n.is_nan()))
    }

    /// Records what is wrong with the current item, unless something earlier was.
    pub(crate) fn refuse(&mut self, complaint: &str) {
        if self.problem.is_none() {
            let path: String = self.open.iter().map(|at| format!("[{at}]")).collect();
            let subject = if path.is_empty() { "it" } else { "item " };
            self.problem = Some(format!("{subject}{path} {complaint}"));
        }
    }

    fn element(&mut self) {
        if self.open.len() < self.extents.len() {
            self.refuse("is a single value, but earlier items at its depth are arrays");
        }
        self.rank = Some(self.open.len());
        self.advance();
    }

    fn advance(&mut self) {
        if let Some(count) = self.open.last_mut() {
            *count += 1;
        }
    }

    pub(crate) fn finish(self) -> Result<Column, String> {
        match self.problem {
            Some(problem) => Err(problem),
            None => Ok(Column::new(self.extents.into_iter().flatten().collect(), self.cells, None)),
        }
    }
}

/// A user's text as a message shows it: quoted, escaped, and cut short if long.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first few of some names, for a message.
pub(crate) fn listed<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 12;
    let hidden = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).map(quoted).collect::<Vec<_>>().join(", ");
    match hidden {
        0 if shown.is_empty() => "nothing".to_owned(),
        0 => shown,
        _ => format!("{shown} and {hidden} more"),
    }
}
