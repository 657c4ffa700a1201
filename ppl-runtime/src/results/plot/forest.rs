//! An interval for each element, on a labelled row.

use super::figure::Figure;
use super::ink::Ink;
use super::inputs::Given;
use super::interval::{self, INNER, Interval, centre_whole_numbers};
use super::omissions::Omissions;
use super::options::Options;
use super::scale::Ticks;
use super::series::{Series, add_keys};
use super::sheet::{Sheet, Swatch};
use super::text::Font;
use crate::base::error::Result;
use crate::base::sorting::Arrange;

const MOST_ELEMENTS: usize = 1000;
/// A longer list is cut into blocks, so that an axis is never far from a row.
const ROWS_IN_BLOCK: usize = 50;
const WIDEST_LABEL: f64 = 420.0;
/// More states than this are taken to have an order, as the steps of a series have.
pub(crate) const MOST_STATES: usize = 12;
const OUTER_WIDTH: f64 = 1.5;
const INNER_WIDTH: f64 = 4.5;

/// An empty figure with a row for each label, and room on it for so many series.
pub(crate) fn rows(labels: &[String], label_room: f64, series: usize) -> Figure {
    let height = (9.0 + 9.0 * series as f64).max(150.0 / (labels.len() as f64 + 3.0));
    let mut figure = Figure::new(460.0, height * (labels.len() as f64 + 0.2));
    figure.y.ticks = Ticks::Rows(Font::LABEL.fitted_apart(labels, label_room));
    figure
}

/// Where one of so many series lies on a row.
pub(crate) fn level(row: usize, series: usize, of: usize) -> f64 {
    -(row as f64) - 0.8 * ((series as f64 + 0.5) / of as f64 - 0.5)
}

pub(crate) fn draw(figure: &mut Figure, ink: Ink, level: f64, interval: &Interval) {
    let widths = [(Some(interval.outer), OUTER_WIDTH), (interval.inner, INNER_WIDTH)];
    for (ends, width) in widths.into_iter().filter_map(|(ends, width)| Some((ends?, width))) {
        figure.line(ink, width, ends.map(|end| (end, level)));
    }
    figure.dots(ink, 3.6, [(interval.centre, level)]);
    if interval.inner.is_some() {
        figure.dots(Ink::PAPER, 2.0, [(interval.centre, level)]);
    }
}

pub(super) fn sheet(given: &Given, options: &Options) -> Result<Sheet> {
    let (series, mut omissions) = (Series::all(given, options, MOST_ELEMENTS)?, Omissions::default());
    let (first, ticks) = (&series[0], series[0].ticks());
    let states = ticks.few_states(MOST_STATES);
    let (mut intervals, mut shares) = (vec![Vec::new(); series.len()], vec![Vec::new(); series.len()]);
    for (at, one) in series.iter().enumerate() {
        for element in 0..one.len() {
            let values = one.element(element, None, &mut omissions)?.values;
            intervals[at].push(Interval::of(&values, options.probability()));
            shares[at].extend(states.map(|(first, labels)| state_shares(&values, first, labels.len())));
        }
    }
    let centre = centre_whole_numbers(&mut intervals);
    let mut order = Vec::from_iter(0..first.len());
    if options.is_sorted {
        order.arrange_by(|&a, &b| intervals[0][b].centre.total_cmp(&intervals[0][a].centre));
    }

    let (labels, names) = labels(first);
    let labels = Font::LABEL.fitted_apart(&labels, WIDEST_LABEL);
    let widest = labels.iter().map(|label| Font::LABEL.width(label)).fold(0.0, f64::max);
    let blocks = order.len().div_ceil(ROWS_IN_BLOCK);
    let (length, columns) = (order.len().div_ceil(blocks), if widest > 150.0 || blocks == 4 { 2 } else { 3 });
    let ends = intervals.iter().flatten().flat_map(|one| [one.outer[0], one.centre, one.outer[1]]);
    let ends = ends.filter(|end| end.is_finite());
    let span = [ends.clone().fold(f64::NAN, f64::min), ends.fold(f64::NAN, f64::max)];
    let block = |elements: &[usize]| {
        let mut own = Vec::from_iter(elements.iter().map(|&element| labels[element].clone()));
        own.resize(length, String::new());
        let mut figure = rows(&own, WIDEST_LABEL, series.len());
        if blocks > 1 {
            figure.size.0 = 280.0;
        }
        (figure.x.title, figure.x.span) = (names.clone(), Some(span).filter(|_| states.is_none()));
        figure.x.ticks = if ticks == Ticks::Whole { Ticks::Numbers } else { ticks.clone() };
        options.finish(&mut figure, Figure::vertical);
        for (at, one) in series.iter().enumerate() {
            for (row, &element) in elements.iter().enumerate() {
                let level = level(row, at, series.len());
                match shares[at].get(element) {
                    Some(shares) => draw_states(&mut figure, one.ink, level, shares),
                    None => draw(&mut figure, one.ink, level, &intervals[at][element]),
                }
            }
        }
        figure
    };

    let mut sheet = Sheet::new(columns, order.chunks(length).map(block));
    add_keys(&mut sheet, &series, options);
    let ink = if series.len() > 1 { Ink::GREY } else { Ink::MAIN };
    if states.is_some() {
        sheet.key(Swatch::AREA, ink, "probability of the state, by width");
    } else {
        sheet.key(Swatch::Dot, ink, centre);
        if options.probability() > INNER {
            sheet.key(Swatch::Line { width: INNER_WIDTH }, ink, &interval::label(INNER));
        }
        sheet.key(Swatch::Line { width: OUTER_WIDTH }, ink, &interval::label(options.probability()));
    }
    sheet.notes = omissions.notes()?;
    Ok(sheet)
}

/// The label of each row, and that of the axis. The name of an only array need not be repeated on its rows.
fn labels(series: &Series) -> (Vec<String>, String) {
    let places = (0..series.len()).map(|at| series.place(at));
    match &series.arrays[..] {
        [only] if only.index(0).is_some() => {
            (places.filter_map(|(draws, element)| draws.index(element)).collect(), only.array.name().to_owned())
        }
        _ => (series.whole_names(), "value".to_owned()),
    }
}

/// Each state, with its share of the draws.
pub(crate) fn state_shares(values: &[f64], first: f64, count: usize) -> Vec<(f64, f64)> {
    let total = values.iter().filter(|value| !value.is_nan()).count() as f64;
    let states = (0..count).map(|at| first + at as f64);
    states.map(|state| (state, values.iter().filter(|&&value| value == state).count() as f64 / total)).collect()
}

/// States have no order, so an interval of them would mean nothing.
pub(crate) fn draw_states(figure: &mut Figure, ink: Ink, level: f64, shares: &[(f64, f64)]) {
    for &(state, share) in shares.iter().filter(|(_, share)| *share > 0.0) {
        figure.line(ink, 7.0, [state - 0.47 * share, state + 0.47 * share].map(|end| (end, level)));
    }
}
