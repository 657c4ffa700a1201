//! Turns a long table into a wide one.

use std::sync::Arc;

use super::levels::{Categories, MAX_CELLS};
use crate::base::error::{Result, invalid};
use crate::data::column::{ABSENT, Cells, Column, quoted};
use crate::data::entry::{Entry, Key};
use crate::data::named::Data;
use crate::data::picking::Picker;

impl Data {
    /// A wide table, in which `values` is a matrix with a row for each label in the column `rows` and a
    /// column for each label in `columns`. Those labels are the dimensions' too. A pair that no row
    /// has is missing, and a pair that two rows have is an error.
    ///
    /// Another column becomes an array over the first axis if it has one value for each of its labels,
    /// or else likewise over the second, or else a matrix too.
    #[must_use]
    pub fn pivot(&self, values: &str, rows: &str, columns: &str) -> Self {
        self.clone().edit("pivot", |data| data.widen(values, [rows, columns]))
    }

    fn widen(&mut self, values: &str, keys: [&str; 2]) -> Result<()> {
        let [value_at, row_at, column_at] = [self.position(values)?, self.position(keys[0])?, self.position(keys[1])?];
        if value_at == row_at || value_at == column_at || row_at == column_at {
            return Err(invalid("the values, the rows and the columns must be three different entries"));
        }
        let length = self.column(values)?.len();
        let is_long =
            |entry: &Entry| entry.groups.is_none() && entry.keys.is_empty() && entry.shape().first() == Some(&length);
        for name in [values, keys[0], keys[1]] {
            if !is_long(self.column(name)?) {
                return Err(invalid(format!(
                    "`{name}` is not a column of a long table with the {length} rows of `{values}`"
                )));
            }
        }
        let axes = [self.axis_of(keys[0])?, self.axis_of(keys[1])?];
        let cells = cells(&axes)?;
        let mut pickers = axes.each_ref().map(|axis| Picker::new(&axis.firsts));
        let (mut spreader, mut room) = (Picker::new(&cells), MAX_CELLS - cells.len());
        for (at, (_, slot)) in self.entries.iter_mut().enumerate() {
            let Some(entry) = slot.as_mut().ok().filter(|entry| is_long(entry)) else { continue };
            entry.axis_names.iter_mut().take(1).for_each(|names| *names = None);
            let along = match [row_at, column_at].iter().position(|&key| key == at) {
                Some(axis) => {
                    entry.categorical = true;
                    Some(axis)
                }
                None => axes.iter().position(|axis| at != value_at && axis.decides(entry)),
            };
            if let Some(axis) = along {
                pickers[axis].pick(entry, 0);
                entry.keys = vec![axes[axis].key.clone()];
            } else if at == value_at || entry.shape().len() == 1 && cells.len() <= room {
                room -= if at == value_at { 0 } else { cells.len() };
                spreader.pick(entry, 0);
                entry.keys = axes.iter().map(|axis| axis.key.clone()).collect();
                entry.axis_names.clear();
                if let Some(matrix) = Arc::get_mut(&mut entry.parts[0]) {
                    matrix.shape = axes.iter().map(|axis| axis.firsts.len()).collect();
                }
            } else {
                let [rows, columns] = keys;
                *slot =
                    Err(format!("it varies with both `{rows}` and `{columns}`, and is too large to be pivoted too"));
            }
        }
        Ok(())
    }

    fn axis_of(&self, name: &str) -> Result<WideAxis> {
        let Categories { entry, levels, codes, is_sorted } = self.categories(name, None)?;
        let mut firsts = vec![ABSENT; levels.len()];
        codes.iter().enumerate().rev().for_each(|(row, &code)| firsts[code] = row);
        Ok(WideAxis { key: Arc::new(Key { name: name.to_owned(), labels: levels, is_sorted }), entry, codes, firsts })
    }
}

struct WideAxis {
    key: Arc<Key>,
    entry: Entry,
    /// Each long row's position along the axis, and each position's first long row.
    codes: Vec<usize>,
    firsts: Vec<usize>,
}

impl WideAxis {
    /// Whether all the rows of each label agree in an entry.
    fn decides(&self, entry: &Entry) -> bool {
        let agrees = |part: &Arc<Column>| {
            let width = part.cells.len() / self.codes.len().max(1);
            (0..part.cells.len()).all(|at| {
                let first = self.firsts[self.codes[at / width]] * width + at % width;
                match &part.cells {
                    Cells::Numbers(cells) => cells[at] == cells[first] || cells[at].is_nan() && cells[first].is_nan(),
                    Cells::Text(cells) => cells.get(at) == cells.get(first),
                }
            })
        };
        entry.parts.iter().all(agrees)
    }
}

/// The long row of each cell of the wide table, row-major.
fn cells([rows, columns]: &[WideAxis; 2]) -> Result<Vec<usize>> {
    let (height, width) = (rows.firsts.len(), columns.firsts.len());
    if height.saturating_mul(width) > MAX_CELLS {
        return Err(invalid(format!(
            "{height} labels of `{}` by {width} of `{}` are over the limit of {MAX_CELLS} cells; keep the table long, \
             and declare both as an `Idx`",
            rows.key.name, columns.key.name
        )));
    }
    let mut cells = vec![ABSENT; height * width];
    for (at, (&row, &column)) in rows.codes.iter().zip(&columns.codes).enumerate() {
        let earlier = std::mem::replace(&mut cells[row * width + column], at);
        if earlier != ABSENT {
            let source = &rows.entry.parts[0];
            return Err(invalid(format!(
                "{}`{}` is {} and `{}` is {}, as in {} {}; a cell of the wide table holds only one value",
                source.place(at),
                rows.key.name,
                quoted(&rows.key.labels[row]),
                columns.key.name,
                quoted(&columns.key.labels[column]),
                source.row_unit(),
                source.row_number(earlier).unwrap_or(0)
            )));
        }
    }
    Ok(cells)
}
