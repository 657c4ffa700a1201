//! Means and intervals of the elements of arrays.

use super::fit::{Fit, PLOTTED_DRAWS};
use super::html::{HALF, Page, name};
use crate::base::error::Result;
use crate::base::sorting::Arrange;
use crate::results::diagnostics::row::SummaryRow;
use crate::results::plot::draws::{Draws, index_of};
use crate::results::plot::figure::Figure;
use crate::results::plot::ink::Ink;
use crate::results::plot::interval::Interval;
use crate::results::plot::scale::Ticks;
use crate::results::plot::sheet::Sheet;
use crate::results::plot::{band, forest};
use crate::results::trace::array::Array;
use crate::results::trace::group::Group;

const VARIABLES: usize = 16;
/// Up to this many elements each get a line and a label.
const LISTED: usize = 100;
const EXTREMES: usize = 12;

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
        figures(page, fit.group, array, rows)?;
    }
    page.add("</div>");
    Ok(())
}

/// A short array is listed. A long one is a band: in its own order if it has no labels, as a series
/// has not; otherwise sorted, and with its extremes listed.
pub(super) fn figures(page: &mut Page, group: &Group, array: &Array, rows: &[SummaryRow]) -> Result<()> {
    let title = name(array.name());
    let labelled = array.layout.labels.iter().any(Option::is_some);
    let (all, mut rows) = (rows.len(), Vec::from_iter(rows.iter().map(Interval::of_row).enumerate()));
    if let Some(sheet) = (all <= LISTED).then(|| states(group, array)).transpose()?.flatten() {
        page.figure(&format!("{title}<small>the probability of each state, by width</small>"), HALF, sheet)
    } else if all <= if labelled { LISTED } else { 2 * EXTREMES } {
        page.figure(&title, HALF, listed(array, &rows))
    } else if labelled {
        rows.arrange_by(|a, b| a.1.centre.total_cmp(&b.1.centre));
        page.figure(&format!("{title}<small>{all} elements, sorted by mean</small>"), HALF, joined(&rows))?;
        let extremes = [&rows[..EXTREMES], &rows[all - EXTREMES..]].concat();
        page.figure(&format!("{title}<small>the {EXTREMES} lowest and highest</small>"), HALF, listed(array, &extremes))
    } else {
        page.figure(&format!("{title}<small>{all} elements, in order</small>"), HALF, joined(&rows))
    }
}

fn labelled_rows(array: &Array, elements: impl Iterator<Item = usize>) -> Figure {
    let label = |element| index_of(array, element).unwrap_or_else(|| array.name().to_owned());
    forest::rows(&Vec::from_iter(elements.map(label)), 200.0, 1)
}

/// `None` unless the values are a few labelled states.
fn states(group: &Group, array: &Array) -> Result<Option<Sheet>> {
    let (ticks, draws) = (Ticks::of(array), Draws::within(group, array));
    let Some((first, labels)) = ticks.few_states(forest::MOST_STATES) else {
        return Ok(None);
    };
    let mut figure = labelled_rows(array, 0..array.draw_size());
    for element in 0..array.draw_size() {
        let shares = forest::state_shares(&draws.thinned(element, PLOTTED_DRAWS, None)?.values, first, labels.len());
        forest::draw_states(&mut figure, Ink::MAIN, forest::level(element, 0, 1), &shares);
    }
    figure.x.ticks = ticks;
    Ok(Some(Sheet::new(1, [figure])))
}

fn listed(array: &Array, rows: &[(usize, Interval)]) -> Sheet {
    let mut figure = labelled_rows(array, rows.iter().map(|row| row.0));
    for (row, (_, interval)) in rows.iter().enumerate() {
        forest::draw(&mut figure, Ink::MAIN, forest::level(row, 0, 1), interval);
    }
    Sheet::new(1, [figure])
}

/// Where there are more elements than steps, the band covers all that each step stands for.
fn joined(rows: &[(usize, Interval)]) -> Sheet {
    let width = rows.len().div_ceil(band::MOST_STEPS).max(1);
    let step = |(at, rows): (usize, &[(usize, Interval)])| {
        let end =
            |side: usize, outer: fn(f64, f64) -> f64| rows.iter().map(|row| row.1.outer[side]).fold(f64::NAN, outer);
        ((at * width) as f64, Interval::new(rows[0].1.centre, [end(0, f64::min), end(1, f64::max)]))
    };
    let mut figure = Figure::new(HALF, 190.0);
    figure.x.ticks = Ticks::Whole;
    band::draw(&mut figure, Ink::MAIN, &Vec::from_iter(rows.chunks(width).enumerate().map(step)));
    Sheet::new(1, [figure])
}
