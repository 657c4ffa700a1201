//! Means and intervals of the elements of arrays.

use super::figure::{Figure, Ink, Side};
use super::fit::{Fit, spaced};
use super::html::{Page, name};
use crate::base::error::Result;
use crate::results::diagnostics::row::SummaryRow;
use crate::results::trace::array::Array;

const VARIABLES: usize = 16;
/// Up to this many elements each get a line and a label.
const LISTED: usize = 100;
const EXTREMES: usize = 12;
const BAND_POINTS: usize = 500;

pub(super) fn section(page: &mut Page, fit: &Fit) -> Result<()> {
    let arrays: Vec<_> = fit.variables().filter(|(_, rows)| rows.len() > 1).collect();
    if arrays.is_empty() {
        return Ok(());
    }
    page.section("Intervals");
    let rest = match arrays.len() {
        ..=VARIABLES => String::new(),
        all => format!(" Shown: the first {VARIABLES} of {all} arrays."),
    };
    page.note(format!("Means and 89% intervals.{rest}"));
    page.add("<div class=\"grid\">");
    for &(array, rows) in arrays.iter().take(VARIABLES) {
        figures(page, array, rows)?;
    }
    page.add("</div>");
    Ok(())
}

/// A short array is listed. A long one is a band: in its own order if it has no labels, as a series
/// has not; otherwise sorted, and with its extremes listed.
pub(super) fn figures(page: &mut Page, array: &Array, rows: &[SummaryRow]) -> Result<()> {
    let title = name(array.name());
    let labelled = array.layout.labels.iter().any(Option::is_some);
    let mut rows: Vec<&SummaryRow> = rows.iter().collect();
    if rows.len() <= if labelled { LISTED } else { 2 * EXTREMES } {
        page.figure(&title, &forest(array, &rows)?);
    } else if labelled {
        rows.sort_by(|a, b| a.mean.total_cmp(&b.mean));
        page.figure(&format!("{title}<small>{} elements, sorted by mean</small>", rows.len()), &band(&rows).svg()?);
        let extremes = [&rows[..EXTREMES], &rows[rows.len() - EXTREMES..]].concat();
        page.figure(&format!("{title}<small>the {EXTREMES} lowest and highest</small>"), &forest(array, &extremes)?);
    } else {
        page.figure(&format!("{title}<small>{} elements, in order</small>", rows.len()), &band(&rows).svg()?);
    }
    Ok(())
}

fn forest(array: &Array, rows: &[&SummaryRow]) -> Result<String> {
    let label = |row: &&SummaryRow| {
        let index = row.name.strip_prefix(array.name()).and_then(|rest| rest.strip_prefix('[')?.strip_suffix(']'));
        index.unwrap_or(&row.name).to_owned()
    };
    let mut figure = Figure::new(540, 32 + 16 * rows.len() as u32, Side::Labels(rows.iter().map(label).collect()));
    for (row, level) in rows.iter().zip(0..) {
        let level = -f64::from(level);
        figure.line(Ink::MAIN.faded(0.55), 2.5, [(row.eti89_lb, level), (row.eti89_ub, level)]);
        figure.dots(Ink::MAIN, 3.0, [(row.mean, level)]);
    }
    figure.svg()
}

/// Where there are more elements than points, the band covers all that each point stands for.
fn band(rows: &[&SummaryRow]) -> Figure {
    let width = rows.len().div_ceil(BAND_POINTS).max(1);
    let edge = |end: fn(&SummaryRow) -> f64, outer: fn(f64, f64) -> f64| {
        let ends = rows.chunks(width).map(|rows| rows.iter().map(|row| end(row)).fold(f64::NAN, outer));
        ends.enumerate().map(|(at, end)| ((at * width) as f64, end)).collect::<Vec<_>>()
    };
    let (low, high) = (edge(|row| row.eti89_lb, f64::min), edge(|row| row.eti89_ub, f64::max));
    let mut figure = Figure::new(540, 220, Side::Numbers);
    figure.x_whole = true;
    figure.area(Ink::MAIN.faded(0.22), low.into_iter().chain(high.into_iter().rev()));
    let means = spaced(rows, BAND_POINTS).enumerate().map(|(at, row)| ((at * width) as f64, row.mean));
    figure.line(Ink::MAIN, 1.3, means);
    figure
}
