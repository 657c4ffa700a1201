//! One named array of a `Data`, and what its cells mean as numbers or labels.

use std::sync::Arc;

use super::calendar::Moment;
use super::column::{Cells, Column, Origin, Text, quoted};
use super::spelling::{Decimal, Readings, truth};
use crate::base::error::{Result, invalid};
use crate::program::preparation::Factor;

/// From here on, an `f64` cannot tell neighbouring integers apart.
pub(super) const INEXACT: f64 = (1u64 << 53) as f64;

#[derive(Clone, Debug)]
pub(super) struct Entry {
    /// One array, or the columns of a matrix. A matrix of no columns is one array.
    pub parts: Vec<Arc<Column>>,
    /// The names of a matrix's columns.
    pub column_names: Option<Vec<String>>,
    pub one_based: bool,
    pub categorical: bool,
    /// The group of each row, for a column of a joined table.
    pub groups: Option<Groups>,
    /// R's `names` or `dimnames`, for as many leading axes as have any.
    pub axis_names: Vec<Option<Arc<Vec<String>>>>,
    pub levels: Option<Arc<Levels>>,
    /// Whether its labels are dates, which go in time order.
    pub is_dates: bool,
    /// The date from which its numbers count days.
    pub days_since: Option<String>,
    /// What a matrix has dummies of, each with whether `Data::labels` listed its levels.
    pub factors: Vec<(Factor, bool)>,
    /// The leading axes that a pivot made.
    pub keys: Vec<Arc<Key>>,
}

/// The labels of a column that a pivot has made an axis of.
#[derive(Clone, Debug)]
pub(super) struct Key {
    pub name: String,
    pub labels: Vec<String>,
    /// Whether they were sorted for want of a given order.
    pub is_sorted: bool,
}

/// The levels of a factor from R or Arrow, in their order.
#[derive(Debug)]
pub(super) struct Levels {
    pub labels: Vec<String>,
    /// Whether the file says that the order has a meaning.
    pub is_ordered: bool,
}

impl Levels {
    /// R and pandas too sort labels unless they are told otherwise.
    pub fn is_merely_sorted(&self) -> bool {
        !self.is_ordered && labels_look_sorted(&self.labels)
    }
}

pub(super) fn labels_look_sorted(labels: &[String]) -> bool {
    labels.is_sorted() || labels.is_sorted_by_key(|label| label.to_lowercase())
}

#[derive(Clone, Debug)]
pub(super) struct Groups {
    /// The entry whose labels refer to these groups.
    pub key: String,
    pub labels: Arc<Vec<String>>,
}

impl From<Column> for Entry {
    fn from(column: Column) -> Self {
        Self {
            parts: vec![Arc::new(column)],
            column_names: None,
            one_based: false,
            categorical: false,
            groups: None,
            axis_names: Vec::new(),
            levels: None,
            is_dates: false,
            days_since: None,
            factors: Vec::new(),
            keys: Vec::new(),
        }
    }
}

impl Entry {
    pub fn shape(&self) -> Vec<usize> {
        let mut shape = self.parts[0].shape.clone();
        shape.extend(self.column_names.as_ref().map(Vec::len));
        shape
    }

    pub fn len(&self) -> usize {
        self.parts.len() * self.parts[0].cells.len()
    }

    pub fn origin(&self) -> Option<&Origin> {
        self.parts[0].origin.as_ref()
    }

    /// Where an element was read from, as the opening of a message.
    pub fn place(&self, flat: usize) -> String {
        self.parts[flat % self.parts.len()].place(flat / self.parts.len())
    }

    /// An element as text, if it is text.
    pub fn text(&self, flat: usize) -> Option<&str> {
        match &self.parts[flat % self.parts.len()].cells {
            Cells::Text(text) => Some(text.get(flat / self.parts.len())),
            Cells::Numbers(_) => None,
        }
    }

    /// Whether an element's text stands for a missing label.
    pub fn is_missing_label(&self, flat: usize, text: &str) -> bool {
        match &self.parts[flat % self.parts.len()].origin {
            Some(origin) => origin.file.missing.among_labels(text),
            None => text.is_empty(),
        }
    }

    /// Whether an element's text stands for a missing number or date.
    pub fn is_missing_number(&self, flat: usize, text: &str) -> bool {
        match &self.parts[flat % self.parts.len()].origin {
            Some(origin) => origin.file.missing.among_numbers(text),
            None => text.is_empty(),
        }
    }

    /// Each element as a label, and empty where it is missing.
    pub fn texts(&self, name: &str) -> Result<Vec<String>> {
        let mut entry = self.clone();
        entry.make_text(name)?;
        let text = |flat| entry.text(flat).filter(|text| !entry.is_missing_label(flat, text)).unwrap_or("").to_owned();
        Ok((0..entry.len()).map(text).collect())
    }

    /// A matrix of other columns, over the same rows.
    pub fn with_columns(&self, names: Vec<String>, parts: Vec<Arc<Column>>) -> Self {
        if !parts.is_empty() {
            return Self { parts, column_names: Some(names), ..self.clone() };
        }
        let empty = Column { shape: vec![self.shape()[0], 0], ..self.parts[0].with_cells(Cells::Numbers(Vec::new())) };
        Self { parts: vec![Arc::new(empty)], column_names: None, ..self.clone() }
    }

    pub fn is_all_missing(&self) -> bool {
        self.parts.iter().all(|part| match &part.cells {
            Cells::Numbers(numbers) => numbers.iter().all(|number| number.is_nan()),
            Cells::Text(text) => text.iter().all(str::is_empty),
        })
    }

    /// Makes every element text, so that numbers too are labels.
    pub fn make_text(&mut self, name: &str) -> Result<()> {
        for part in &mut self.parts {
            let Cells::Numbers(numbers) = &part.cells else {
                continue;
            };
            if let Some(at) = numbers.iter().position(|number| number.abs() >= INEXACT) {
                return Err(invalid(format!(
                    "{}`{name}` holds {:e}, which is too large to be an exact label; give it as text",
                    part.place(at),
                    numbers[at]
                )));
            }
            *part = Arc::new(part.with_cells(Cells::Text(Text::from_numbers(numbers))));
        }
        Ok(())
    }

    /// The elements as numbers, NaN where missing. An array that nothing shares is moved out.
    pub fn take_numbers(&mut self, name: &str) -> Result<Vec<f64>> {
        if let [only] = &mut self.parts[..]
            && let Some(Cells::Numbers(numbers)) = Arc::get_mut(only).map(|only| &mut only.cells)
        {
            return Ok(std::mem::take(numbers));
        }
        let mut values = vec![0.0; self.len()];
        for (offset, part) in self.parts.iter().enumerate() {
            let slots = values.iter_mut().skip(offset).step_by(self.parts.len());
            match &part.cells {
                Cells::Numbers(numbers) => slots.zip(numbers).for_each(|(to, from)| *to = *from),
                Cells::Text(text) => parse(name, part, text, slots)?,
            }
        }
        Ok(values)
    }
}

fn parse<'a>(name: &str, column: &Column, text: &Text, slots: impl Iterator<Item = &'a mut f64>) -> Result<()> {
    let Some(origin) = &column.origin else {
        return Err(invalid(format!(
            "`{name}` is text, categories or dates, but must be numbers; only an `Idx` takes labels, and \
             `Data::days_since` turns dates into numbers"
        )));
    };
    let is_missing = |cell| origin.file.missing.among_numbers(cell);
    // One "no" among measurements is a slip, not a zero.
    let all_truths = (text.iter()).all(|cell| truth(cell).is_some() || is_missing(cell));
    for (at, (slot, cell)) in slots.zip(text.iter()).enumerate() {
        let number = if is_missing(cell) {
            Some(f64::NAN)
        } else if all_truths {
            truth(cell)
        } else {
            origin.decimal.parse(cell)
        };
        *slot = number.ok_or_else(|| {
            let (place, cause) = (column.place(at), not_a_number(name, cell, origin));
            invalid(format!("{place}{} {cause}", quoted(cell)))
        })?;
    }
    Ok(())
}

fn not_a_number(name: &str, cell: &str, origin: &Origin) -> String {
    const SETTLE: &str = "`Data::reader().decimal('.')` or `.decimal(',')` says which mark is the \
                          decimal one";
    let readings = Readings::of(cell);
    match (readings.point, readings.comma) {
        (Some(_), Some(_)) if origin.column.is_none() => {
            "is a number in quotes that can be read in two ways; drop the quotes".to_owned()
        }
        (Some(point), Some(comma)) => format!("could be {point} or {comma}; {SETTLE}"),
        (None, None) if Moment::plain(cell).is_some() => {
            format!("is a date, and not a number, as `{name}` must be; `.days_since({name:?}, ..)` makes it one")
        }
        (None, None) if origin.column.is_none() => format!("is not a number, as `{name}` must be"),
        (None, None) if cell.contains(['%', '$', '€', '£', '¥']) => {
            format!("is not a plain number, as `{name}` must be; save the column without its unit")
        }
        (None, None) if Readings::of(cell.trim_matches(['(', ')', '-'])).is_number() => {
            format!("is not a plain number, as `{name}` must be; save negative numbers with a minus sign in front")
        }
        (None, None) if cell.contains(|c: char| c.is_numeric() && !c.is_ascii()) => {
            format!("is not a plain number, as `{name}` must be; save it with the digits 0 to 9")
        }
        (None, None) => format!(
            "is not a number, as `{name}` must be; if it marks a missing value, list it in \
             `Data::reader().missing([..])`; if its line is not data, set `.data_lines(..)`; if \
             the column holds labels, declare it as an `Idx`"
        ),
        _ => {
            let mark = match origin.decimal {
                Decimal::Comma => "comma",
                _ => "point",
            };
            format!("is not a number in a column that is read with a decimal {mark}; {SETTLE}")
        }
    }
}
