//! A summary as text.

use std::fmt;
use std::ops::Range;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::row::{COLUMNS, SummaryRow};
use super::summary::Summary;
use crate::base::wording::printable;

const WIDTH: usize = 120;
const ROWS: usize = 100;
/// Rather than leave names less room than this, the columns are split into blocks.
const NAME_ROOM: usize = 20;
/// The first columns are estimates, and the rest diagnostics.
const ESTIMATES: usize = 4;
const GAP: usize = 2;
/// Enough to tell any two `f64`s apart.
const MOST_DIGITS: i32 = 17;

impl SummaryRow {
    /// The values for reading: estimates to the place of the third digit of the sd.
    pub(crate) fn cells(&self) -> [String; 9] {
        // A heavy tail can make the sd far wider than the interval.
        let width = self.eti89_ub - self.eti89_lb;
        let end = |value| rounded(value, if width > 0.0 { width.min(self.sd) } else { self.sd }, 3);
        let fixed = |value: f64, places: usize| match value {
            _ if value.is_nan() => "-".to_owned(),
            1e9.. => format!("{value:.1e}"),
            _ => format!("{value:.places$}"),
        };
        [
            rounded(self.mean, self.sd, 3),
            rounded(self.sd, self.sd, 3),
            end(self.eti89_lb),
            end(self.eti89_ub),
            fixed(self.ess_bulk, 0),
            fixed(self.ess_tail, 0),
            if self.stuck { "stuck".to_owned() } else { fixed(self.r_hat, 3) },
            rounded(self.mcse_mean, self.mcse_mean, 2),
            rounded(self.mcse_sd, self.mcse_sd, 2),
        ]
    }
}

/// `value`, down to the place of the last of the first `digits` digits of `scale`, or of its own
/// if `scale` has none.
fn rounded(value: f64, scale: f64, digits: i32) -> String {
    let exponent = |x: f64| (x != 0.0 && x.is_finite()).then(|| x.abs().log10().floor() as i32);
    let Some(leading) = exponent(value) else {
        return if value.is_nan() { "-".to_owned() } else { value.to_string() };
    };
    let places = (digits - 1 - exponent(scale).unwrap_or(leading)).min(MOST_DIGITS - 1 - leading);
    let plain = format!("{value:.*}", places.max(0) as usize);
    let scientific = format!("{value:.*e}", (leading + places).max(0) as usize);
    if (places <= 7 && value.abs() < 1e9) || plain.len() <= scientific.len() { plain } else { scientific }
}

enum Line {
    Row(String, Vec<String>),
    Note(String),
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (limit, share) = (f.width().unwrap_or(WIDTH), if f.alternate() { usize::MAX } else { self.share_of(ROWS) });
        let mut lines = vec![Line::Row(String::new(), COLUMNS.map(str::to_owned).into())];
        for (name, rows) in self.by_variable() {
            lines.extend(rows.iter().take(share).map(|row| Line::Row(printable(&row.name), row.cells().into())));
            if rows.len() > share {
                let (name, hidden) = (printable(name), rows.len() - share);
                lines.push(Line::Note(format!("... and {hidden} more of {name} ({{:#}} prints all)")));
            }
        }
        let mut text = lay_out(&lines, limit);
        let angles: Vec<&str> = self.angles().collect();
        if !angles.is_empty() {
            text.extend(folded(&printable(&format!("Circular statistics, in radians: {}", angles.join(", "))), limit));
        }
        text.extend(self.failures.iter().map(|failure| printable(failure)));
        f.write_str(&text.join("\n"))
    }
}

impl fmt::Debug for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Nothing is cut to fit: a long name gets lines of its own, and wide numbers further blocks.
fn lay_out(lines: &[Line], limit: usize) -> Vec<String> {
    let rows =
        || lines.iter().filter_map(|line| if let Line::Row(name, cells) = line { Some((name, cells)) } else { None });
    let widths: [usize; 9] =
        std::array::from_fn(|column| rows().map(|(_, cells)| GAP + cells[column].len()).max().unwrap_or(0));
    let longest_name = |room: usize| rows().map(|(name, _)| name.width()).filter(|&width| width <= room).max();
    let room = limit.saturating_sub(longest_name(usize::MAX).unwrap_or(0).min(NAME_ROOM));
    let mut text = Vec::new();
    for block in blocks(&widths, room) {
        if block.start > 0 {
            text.push(String::new());
        }
        let name_width = longest_name(limit.saturating_sub(widths[block.clone()].iter().sum())).unwrap_or(0);
        for line in lines {
            let (name, cells) = match line {
                Line::Row(name, cells) => (name.as_str(), cells),
                Line::Note(note) => {
                    text.extend(folded(note, limit));
                    continue;
                }
            };
            let mut row = match name_width.checked_sub(name.width()) {
                Some(spare) => name.to_owned() + &" ".repeat(spare),
                None => {
                    text.extend(folded(name, limit));
                    " ".repeat(name_width)
                }
            };
            row.extend(block.clone().map(|column| format!("{:>1$}", cells[column], widths[column])));
            text.push(row);
        }
    }
    text
}

/// Runs of columns that each fit in `room`. If there are several, the diagnostics begin one.
fn blocks(widths: &[usize], room: usize) -> Vec<Range<usize>> {
    let fits = |columns: Range<usize>| widths[columns].iter().sum::<usize>() <= room;
    let mut blocks: Vec<Range<usize>> = Vec::new();
    for column in 0..widths.len() {
        let breaks = column == ESTIMATES && !fits(0..widths.len());
        match blocks.last_mut().filter(|block| !breaks && fits(block.start..column + 1)) {
            Some(block) => block.end += 1,
            None => blocks.push(column..column + 1),
        }
    }
    blocks
}

/// The text in lines that take at most `limit` cells of a terminal.
fn folded(text: &str, limit: usize) -> Vec<String> {
    let (mut lines, mut line, mut taken) = (Vec::new(), String::new(), 0);
    for character in text.chars() {
        let width = character.width().unwrap_or(0);
        if taken + width > limit && taken > 0 {
            lines.push(std::mem::take(&mut line));
            taken = 0;
        }
        line.push(character);
        taken += width;
    }
    lines.push(line);
    lines
}
