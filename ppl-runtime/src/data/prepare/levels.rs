//! A column as categories, from which dummies and pivots make an axis.

use crate::base::error::{Result, invalid};
use crate::base::sorting::Arrange;
use crate::data::entry::Entry;
use crate::data::named::Data;
use crate::data::{calendar, labels};

/// The most cells that dummies or a pivot may make: 2 GiB of numbers.
pub(super) const MAX_CELLS: usize = 1 << 28;

pub(super) struct Categories {
    /// The column, as text.
    pub entry: Entry,
    pub levels: Vec<String>,
    /// Each row's position among the levels.
    pub codes: Vec<usize>,
    /// Whether the levels were sorted for want of a given order.
    pub is_sorted: bool,
}

impl Data {
    /// An entry that has one value for each row.
    pub(super) fn column(&self, name: &str) -> Result<&Entry> {
        let entry = self.entry(self.position(name)?)?;
        match &entry.shape()[..] {
            [_] => Ok(entry),
            shape => Err(invalid(format!("`{name}` has shape {shape:?}, and so is not a column"))),
        }
    }

    /// The levels are those `listed`, or else those that occur.
    pub(super) fn categories(&self, name: &str, listed: Option<&[String]>) -> Result<Categories> {
        let mut entry = self.column(name)?.clone();
        entry.make_text(name)?;
        let mut is_sorted = false;
        let levels = match (listed, &entry.levels) {
            (Some(listed), _) => listed.to_vec(),
            (None, factor) => {
                let mut found = labels::distinct(&[(name, &entry)])?;
                match factor {
                    _ if entry.is_dates => calendar::sort_by_time(&mut found),
                    Some(factor) => {
                        let order = labels::positions(&factor.labels);
                        found.arrange_by_key(|label| order.get(label.as_str()).copied());
                        is_sorted = factor.is_merely_sorted();
                    }
                    None => is_sorted = true,
                }
                found
            }
        };
        let codes = labels::encode(&entry, name, &levels, |row| format!("{name}[{row}]"))?;
        if let Some(row) = codes.iter().position(|code| code.is_nan()) {
            return Err(invalid(format!(
                "{}`{name}[{row}]` is missing; drop such rows first, with `.drop_missing([{name:?}])`",
                entry.place(row)
            )));
        }
        Ok(Categories { entry, levels, codes: codes.into_iter().map(|code| code as usize).collect(), is_sorted })
    }
}
