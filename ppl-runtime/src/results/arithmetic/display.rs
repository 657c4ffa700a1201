//! Prints an array's values.

use std::fmt;

use crate::base::wording::printable;
use crate::results::trace::array::Array;

const MOST_LINES: usize = 100;

/// An array with no axes prints as its number, and one of draws as its summary. Any other has a line for each element:
/// at most 100, or all with `{:#}`.
impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.dims().iter().any(|dim| dim == "draw") {
            return self.summary().fmt(f);
        }
        let values = self.values();
        if self.dims().is_empty() {
            return values.real(0).fmt(f);
        }
        let shown = if f.alternate() { values.len() } else { values.len().min(MOST_LINES) };
        let names = Vec::from_iter((0..shown).map(|place| printable(&self.indexed_name(0, place))));
        let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        for (place, name) in names.iter().enumerate() {
            write!(f, "{}{name:width$}  ", if place == 0 { "" } else { "\n" })?;
            values.real(place).fmt(f)?;
        }
        if shown < values.len() { write!(f, "\nand {} more", values.len() - shown) } else { Ok(()) }
    }
}
