//! One sheet's cells, which are read as a delimited table is, so that titles, gaps and totals are found alike.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

use calamine::{DataRef, ExcelDateTime};
use chrono::NaiveDate;

use super::package::Package;
use crate::base::error::Result;
use crate::data::calendar::Moment;
use crate::data::column::{File, Form, quoted};
use crate::data::entry::Entry;
use crate::data::named::Data;
use crate::data::read::records::is_number;
use crate::data::read::source::{Bytes, Source};
use crate::data::read::table;
use crate::data::spelling::folded;

/// Stands for a formula whose value was never saved.
const UNCALCULATED: &str = "#UNCALCULATED";

struct Cell {
    row: u32,
    column: u32,
    text: Range<usize>,
    is_number: bool,
}

/// The cells that are not empty, row by row.
#[derive(Default)]
pub(super) struct Sheet {
    cells: Vec<Cell>,
    text: String,
    /// The texts of its error cells.
    errors: HashSet<String>,
    formulas: usize,
    formulas_at_zero: usize,
}

impl Sheet {
    pub fn add(&mut self, (row, column): (u32, u32), value: &DataRef<'_>, is_formula: bool) {
        let start = self.text.len();
        let number = match *value {
            DataRef::Int(number) => Some(number as f64),
            DataRef::Float(number) => Some(number),
            DataRef::DateTime(span) if span.is_duration() => Some(span.as_f64()),
            _ => None,
        };
        match (number, value) {
            (Some(number), _) => _ = write!(self.text, "{number}"),
            (_, DataRef::String(text) | DataRef::DurationIso(text)) => self.text += text.trim(),
            (_, DataRef::SharedString(text)) => self.text += text.trim(),
            (_, DataRef::Bool(truth)) => self.text += if *truth { "TRUE" } else { "FALSE" },
            (_, DataRef::DateTime(date)) => self.text += &date_text(date),
            (_, DataRef::DateTimeIso(text)) => {
                self.text += &Moment::plain(text).map_or_else(|| text.clone(), |moment| moment.to_string());
            }
            (_, DataRef::Error(error)) => self.add_error(error.to_string()),
            _ if is_formula => self.add_error(UNCALCULATED.to_owned()),
            _ => {}
        }
        self.formulas += usize::from(is_formula);
        self.formulas_at_zero += usize::from(is_formula && number == Some(0.0));
        if self.text.len() > start {
            self.cells.push(Cell { row, column, text: start..self.text.len(), is_number: number.is_some() });
        }
    }

    fn add_error(&mut self, text: String) {
        self.text += &text;
        self.errors.insert(text);
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The bytes that it holds.
    pub fn size(&self) -> u64 {
        (self.text.len() + size_of::<Cell>() * self.cells.len()) as u64
    }

    fn rows(&self) -> impl DoubleEndedIterator<Item = &[Cell]> {
        self.cells.chunk_by(|a, b| a.row == b.row)
    }

    /// Whether it has rows of numbers, as a cover or a page of notes does not.
    pub fn has_values(&self) -> bool {
        let is_value = |cell: &Cell| cell.is_number || is_number(&self.text[cell.text.clone()]);
        self.rows().filter(|row| row.iter().any(is_value)).nth(1).is_some()
    }

    /// Whether one of its rows has most of these names, as another year of the same table would.
    pub fn has_header(&self, names: &HashSet<String>) -> bool {
        let is_name = |cell: &&Cell| !cell.is_number && names.contains(&folded(&self.text[cell.text.clone()]));
        self.rows().any(|row| 2 * row.iter().filter(is_name).count() > names.len())
    }

    /// `others` are the names of the workbook's other sheets.
    pub fn into_data(mut self, package: &Package<'_>, name: &str, others: Vec<String>) -> Result<Data> {
        self.cells.sort_by_key(|cell| (cell.row, cell.column));
        self.cells.dedup_by_key(|cell| (cell.row, cell.column));
        if package.options.last_line.is_none() {
            self.drop_notes();
        }
        let columns = || self.cells.iter().map(|cell| cell.column as usize);
        let columns = columns().min().unwrap_or(0)..columns().max().map_or(0, |last| last + 1);
        let height = self.cells.last().map_or(0, |cell| u64::from(cell.row));
        let filled_rows =
            if package.options.keep_empty_rows == Some(true) { height } else { self.rows().count() as u64 };
        package.allow(height.saturating_add(filled_rows.saturating_mul(8 * columns.len() as u64)))?;

        let name = format!("{}, sheet {}", package.name, quoted(name));
        let form = Form::Sheet { first_column: columns.start, others };
        let mut file = File { name: name.clone(), form, missing: package.options.missing.clone(), ..File::default() };
        if self.formulas > 1 && self.formulas_at_zero == self.formulas {
            file.warnings.raise([format!(
                "{name}: all its {} formulas have the value 0, as when a program wrote them and nothing has calculated \
                 them; open the workbook in a spreadsheet, recalculate it and save it",
                self.formulas
            )]);
        }
        let text = self.delimited(columns);
        let source = Source::of_text(&name, Bytes::Memory(text.as_bytes()));
        let mut data = table::read(&source, &package.options.clone().delimiter('\t'), file)?;
        for (_, slot) in &mut data.entries {
            if let Some(problem) = slot.as_ref().ok().and_then(|entry| self.first_error(entry)) {
                *slot = Err(problem);
            }
        }
        Ok(data)
    }

    /// Drops the lines of text that stand alone under a gap at the end, if they have sentences or lie beside the table.
    fn drop_notes(&mut self) {
        let lone = self.rows().rev().take_while(|row| matches!(row, [cell] if !cell.is_number)).count();
        let table = &self.cells[..self.cells.len() - lone];
        if !table.windows(2).any(|pair| pair[0].row == pair[1].row) {
            return;
        }
        let is_note = |cell: &Cell| {
            self.text[cell.text.clone()].contains([' ', ':']) || table.iter().all(|other| other.column != cell.column)
        };
        let is_under_gap = |&at: &usize| self.cells[at].row > self.cells[at - 1].row + 1;
        let first = (table.len()..self.cells.len()).find(is_under_gap);
        if let Some(first) = first.filter(|&first| self.cells[first..].iter().take(100).any(is_note)) {
            self.cells.truncate(first);
        }
    }

    /// A line for each row, with tabs between its cells. Numbers alone have no quotes.
    fn delimited(&self, columns: Range<usize>) -> String {
        let (mut text, mut line) = (String::new(), 0);
        for row in self.rows() {
            text.extend(std::iter::repeat_n('\n', (row[0].row - line) as usize));
            line = row[0].row;
            let mut column = columns.start;
            for cell in row {
                text.extend(std::iter::repeat_n('\t', cell.column as usize - column));
                column = cell.column as usize;
                match &self.text[cell.text.clone()] {
                    number if cell.is_number => text += number,
                    words => {
                        let one_line = words.replace("\r\n", " ").replace(['\t', '\r', '\n', '\0'], " ");
                        _ = write!(text, "\"{}\"", one_line.replace('"', "\"\""));
                    }
                }
            }
            text.extend(std::iter::repeat_n('\t', columns.end - 1 - column));
        }
        text
    }

    /// An error cell must not pass for a label.
    fn first_error(&self, entry: &Entry) -> Option<String> {
        let cells = (0..entry.len()).map_while(|row| Some((row, entry.text(row)?)));
        let (row, text) =
            cells.into_iter().find(|&(row, text)| self.errors.contains(text) && !entry.is_missing_label(row, text))?;
        let complaint = match text {
            UNCALCULATED => {
                "this formula has no saved value; open the workbook in a spreadsheet and save it".to_owned()
            }
            _ => format!(
                "the cell holds the error {text}; mend it, or if it marks a missing value, list it in \
                 `Data::reader().missing([..])`"
            ),
        };
        Some(entry.place(row) + &complaint)
    }
}

fn date_text(date: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, milli) = date.to_ymd_hms_milli();
    let clock = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into())
        .and_then(|date| date.and_hms_milli_opt(hour.into(), minute.into(), second.into(), milli.into()));
    // Calamine clamps what is out of range to the first or last date, and 29 February 1900 never was.
    match (clock, date.as_f64()) {
        (Some(clock), 0.0..1.0) => clock.time().to_string(),
        (Some(clock), 1.0..2_958_466.0) => Moment { clock, offset: None }.to_string(),
        (_, serial) => format!("day {serial} of the workbook"),
    }
}
