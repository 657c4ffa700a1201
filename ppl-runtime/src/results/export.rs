//! Draws and summaries as CSV.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use super::diagnostics::row::COLUMNS;
use super::diagnostics::scan::sampled_arrays;
use super::diagnostics::summary::Summary;
use super::store::site::write_whole;
use super::trace::array::Array;
use super::trace::group::Group;
use super::trace::groups::Trace;
use super::trace::values::Values;
use crate::base::error::{Error, ErrorKind, Result, refusal};

const VALUES_AT_ONCE: usize = 1 << 18;

impl Trace {
    /// Writes the posterior (or else the first group of draws) as CSV, a row for each draw.
    ///
    /// The columns are `chain`, `draw`, each element, and then the sampler's statistics, whose
    /// names end in `__`. An index into a dimension with labels is written as its label.
    pub fn save_csv(&self, path: impl AsRef<Path>) -> Result<()> {
        let Some(group) = self.main_group() else {
            return Err(refusal("the trace holds no draws to export".to_owned()));
        };
        let lengths = |group: &Group| group.chains.iter().map(|chain| chain.draws).collect::<Vec<_>>();
        let belongs = |stats: &&Group| group.name == "posterior" && lengths(stats) == lengths(group);
        save_draws(group, self.find("sample_stats").filter(belongs), path.as_ref())
    }
}

impl Group {
    /// Writes its draws as CSV, a row for each: `chain`, `draw`, and a column for each element.
    pub fn save_csv(&self, path: impl AsRef<Path>) -> Result<()> {
        save_draws(self, None, path.as_ref())
    }
}

impl Summary {
    /// Writes every row as CSV, at full precision.
    pub fn save_csv(&self, path: impl AsRef<Path>) -> Result<()> {
        if let Some(failure) = self.failures.first() {
            return Err(Error::new(ErrorKind::Storage, failure));
        }
        write_whole(path.as_ref(), |out| {
            mark_encoding(out, self.rows().iter().map(|row| row.name.as_str()))?;
            writeln!(out, "name,{}", COLUMNS.join(","))?;
            for row in self.rows() {
                write!(out, "{}", text_cell(&row.name))?;
                row.values().into_iter().try_for_each(|value| write_real(out, value))?;
                writeln!(out)?;
            }
            Ok(())
        })
    }
}

fn save_draws(group: &Group, stats: Option<&Group>, path: &Path) -> Result<()> {
    let (mut arrays, mut names): (Vec<&Array>, _) = (Vec::new(), Vec::new());
    for (source, suffix) in [(group, "")].into_iter().chain(stats.map(|stats| (stats, "__"))) {
        for array in sampled_arrays(source) {
            let clashes = ["chain", "draw"].contains(&array.name());
            let suffix = if clashes { "_" } else { suffix };
            names.extend((0..array.draw_size()).map(|element| array.element_name(element) + suffix));
            arrays.push(array);
        }
    }
    if names.is_empty() {
        return Err(refusal(format!("`{}` holds no draws to export", group.name)));
    }
    let step = (VALUES_AT_ONCE / names.len()).max(1);
    let cells: Vec<Vec<Cow<'_, str>>> = arrays.iter().map(|array| category_cells(array)).collect();
    write_whole(path, |out| {
        mark_encoding(out, names.iter().map(String::as_str).chain(cells.iter().flatten().map(AsRef::as_ref)))?;
        write!(out, "chain,draw")?;
        names.iter().try_for_each(|name| write!(out, ",{}", text_cell(name)))?;
        writeln!(out)?;
        for (position, chain) in group.chains.iter().enumerate() {
            for first in (0..chain.draws).step_by(step) {
                let draws = first..chain.draws.min(first + step);
                let blocks = arrays.iter().map(|array| array.rows(position, draws.clone()));
                let blocks = blocks.collect::<Result<Vec<_>>>()?;
                for draw in draws.clone() {
                    write!(out, "{},{draw}", chain.number)?;
                    for (((values, range), array), cells) in blocks.iter().zip(&arrays).zip(&cells) {
                        let size = range.len() / draws.len();
                        let start = range.start + (draw - first) * size;
                        for index in start..start + size {
                            match array.layout.coding.position(values.real(index)).and_then(|at| cells.get(at)) {
                                Some(label) => write!(out, ",{label}")?,
                                None => write_value(out, values, index)?,
                            }
                        }
                    }
                    writeln!(out)?;
                }
            }
        }
        Ok(())
    })
}

/// The cell for each category of an array. A label that is a short whole number is written as one.
fn category_cells(array: &Array) -> Vec<Cow<'_, str>> {
    let is_number = |label: &str| label.parse::<i32>().is_ok_and(|number| number.to_string() == label);
    let labels = array.layout.coding.categories.iter().flat_map(|(_, labels)| labels.iter());
    labels.map(|label| if is_number(label) { label.into() } else { text_cell(label) }).collect()
}

/// Without a byte-order mark, spreadsheets take UTF-8 for their system's old encoding.
fn mark_encoding<'a>(out: &mut impl Write, mut texts: impl Iterator<Item = &'a str>) -> io::Result<()> {
    if texts.all(str::is_ascii) { Ok(()) } else { write!(out, "\u{feff}") }
}

/// Text that a spreadsheet could take for a formula, number or date gets a leading apostrophe. So
/// does what follows a semicolon, tab or line break, where some split a line whatever its quotes.
fn text_cell(text: &str) -> Cow<'_, str> {
    let is_separator = |character| matches!(character, ',' | ';' | '\t' | '\r' | '\n');
    let begins_as_word = text.starts_with(|first: char| first.is_alphabetic() || first == '_');
    if begins_as_word && !text.contains(|character| is_separator(character) || character == '"') {
        return text.into();
    }
    let mut cell = String::from(if begins_as_word { "\"" } else { "\"'" });
    let mut may_begin_cell = false;
    for character in text.chars() {
        if may_begin_cell && "=+-@".contains(character) {
            cell.push('\'');
        }
        may_begin_cell = (is_separator(character) && character != ',') || (may_begin_cell && " \"".contains(character));
        cell.extend(std::iter::repeat_n(character, 1 + usize::from(character == '"')));
    }
    (cell + "\"").into()
}

fn write_value(out: &mut impl Write, values: &Values, index: usize) -> io::Result<()> {
    match values {
        Values::Integer(all) if all[index] != Values::MISSING => write!(out, ",{}", all[index]),
        Values::Bool(all) => write!(out, ",{}", u8::from(all[index])),
        _ => write_real(out, values.real(index)),
    }
}

/// The shortest digits that read back exactly.
fn write_real(out: &mut impl Write, value: f64) -> io::Result<()> {
    write!(out, ",{value:?}")
}
