//! The distribution of each element, in a panel of its own.

use super::draws::Element;
use super::figure::{Figure, Point};
use super::forest::{level, rows, state_shares};
use super::ink::Ink;
use super::inputs::Given;
use super::omissions::Omissions;
use super::options::Options;
use super::scale::Ticks;
use super::series::{Series, across, add_keys};
use super::sheet::{Sheet, Swatch};
use super::text::Font;
use super::thinning::spaced;
use super::window::Window;
use crate::base::error::Result;

pub(super) const MOST_PANELS: usize = 500;
/// Panels grow up to this width for their headings.
pub(super) const WIDEST_NAME: f64 = 340.0;
/// Up to this many labelled states each get a row.
pub(super) const LISTED_STATES: usize = 24;
/// How many times its own width is shown on each side of a narrow curve that lies within a wide one.
const SURROUNDINGS: f64 = 2.0;

pub(super) fn sheet(given: &Given, options: &Options) -> Result<Sheet> {
    let (series, mut omissions) = (Series::all(given, options, MOST_PANELS)?, Omissions::default());
    let (count, divergences) = (series[0].len(), series[0].divergences()?);
    let (columns, (width, height)): (usize, Point) = match count {
        1 => (1, (520.0, 260.0)),
        2 | 4 => (2, (330.0, 170.0)),
        3 | 5..=9 => (3, (260.0, 140.0)),
        10..=24 => (4, (220.0, 110.0)),
        _ => (6, (170.0, 80.0)),
    };
    // Long names get wider panels, and so fewer.
    let size = (series[0].widest_name().min(WIDEST_NAME).max(width), height);
    let (columns, mut figures) = ((columns as f64 * width / size.0).ceil() as usize, Vec::new());
    for (at, name) in series[0].names(Font::HEADING, size.0).iter().enumerate() {
        let mut figure = figure(&mut across(&series, at, divergences.as_ref(), &mut omissions)?, size, &mut omissions);
        if count == 1 && figure.x.title.is_empty() {
            figure.x.title.clone_from(name);
        } else {
            figure.title.clone_from(name);
        }
        if count == 1 && figure.y.ticks == Ticks::None {
            "density".clone_into(&mut figure.y.title);
        }
        options.finish(&mut figure, Figure::vertical);
        figures.push(figure);
    }
    let mut sheet = Sheet::new(columns, figures);
    add_keys(&mut sheet, &series, options);
    if let Some(label) =
        divergences.and_then(|found| found.label()).filter(|_| series[0].ticks().few_states(LISTED_STATES).is_none())
    {
        sheet.key(Swatch::LINE, Ink::ALARM, &label);
    }
    sheet.notes = omissions.notes()?;
    Ok(sheet)
}

/// One element, as one or more series have it: curves, or bars for states and a few whole numbers.
pub(crate) fn figure(series: &mut [(Ink, Element)], size: Point, omissions: &mut Omissions) -> Figure {
    if let Some(direction) = series[0].1.direction {
        series[1..].iter_mut().for_each(|(_, element)| element.turn_to(direction));
    }
    let ticks = &series[0].1.ticks;
    if let Some((first, labels)) = ticks.few_states(LISTED_STATES) {
        return states(series, first, labels, size);
    }
    let windows = Vec::from_iter(series.iter().map(|(_, element)| Window::around(&element.values)));
    let all = windows.iter().copied().fold(windows[0], Window::including);
    let mut figure = Figure::new(size.0, size.1);
    figure.reach((f64::NAN, 0.0));
    figure.x.ticks = ticks.clone();
    let shown = if all.is_stepped() && (all.low < all.high || *ticks != Ticks::Numbers) {
        bars(&mut figure, series, all);
        [all.low, all.high]
    } else {
        curves(&mut figure, series, &windows, all)
    };
    if all.low.is_nan() {
        (figure.x.ticks, figure.x.title) = (Ticks::None, "no finite draws".to_owned());
    } else if matches!(ticks, Ticks::States(..)) {
        figure.x.span = Some(shown);
    }
    figure.rug(Ink::ALARM, spaced(&series[0].1.divergent, (size.0 / 6.0) as usize).copied());
    for ((_, element), own) in series.iter().zip(windows) {
        let drawn = if all.is_stepped() { shown } else { [shown[0].max(own.low), shown[1].min(own.high)] };
        omissions.outside(&element.name, drawn, &element.values);
    }
    figure
}

fn states(series: &[(Ink, Element)], first: f64, labels: &[String], (width, height): Point) -> Figure {
    let (mut figure, half) = (rows(labels, 0.6 * width, series.len()), 0.38 / series.len() as f64);
    figure.size = (0.75 * width, figure.size.1.min(height).max(15.0 * labels.len() as f64));
    "probability".clone_into(&mut figure.x.title);
    for (at, (ink, element)) in series.iter().enumerate() {
        for (row, (_, share)) in state_shares(&element.values, first, labels.len()).into_iter().enumerate() {
            let level = level(row, at, series.len());
            figure.bar(ink.faded(0.8), (0.0, level - half), (share, level + half));
        }
    }
    figure
}

fn bars(figure: &mut Figure, series: &[(Ink, Element)], window: Window) {
    let width = 0.8 / series.len() as f64;
    if figure.x.ticks == Ticks::Numbers {
        figure.x.ticks = Ticks::Whole;
    }
    "probability".clone_into(&mut figure.y.title);
    [window.low - 0.6, window.high + 0.6].into_iter().for_each(|end| figure.reach((end, f64::NAN)));
    for (at, (ink, element)) in series.iter().enumerate() {
        for (value, share) in window.frequencies(&element.values).into_iter().filter(|(_, share)| *share > 0.0) {
            let left = value - 0.4 + width * at as f64;
            figure.bar(ink.faded(0.8), (left, 0.0), (left + width, share));
        }
    }
}

/// Each curve has its own grid, so that a posterior keeps its shape beside a prior that is far wider. Gives the
/// ends of what is shown.
fn curves(figure: &mut Figure, series: &[(Ink, Element)], windows: &[Window], all: Window) -> [f64; 2] {
    figure.y.ticks = Ticks::None;
    let spread = windows.iter().filter(|window| window.low < window.high);
    let narrowest = spread.min_by(|a, b| a.half_bin().total_cmp(&b.half_bin())).unwrap_or(&all);
    let (middle, reach) = (narrowest.low.midpoint(narrowest.high), SURROUNDINGS * (narrowest.high - narrowest.low));
    // Curves that disagree are all shown whole.
    let shown =
        match windows.iter().all(|window| window.low < middle && middle < window.high) && !narrowest.is_stepped() {
            true => [all.low.max(narrowest.low - reach), all.high.min(narrowest.high + reach)],
            false => [all.low, all.high],
        };
    for ((ink, element), window) in series.iter().zip(windows).rev() {
        if window.low == window.high {
            figure.vertical(*ink, 2.5, window.low);
            continue;
        }
        // Bins too small for an `f64` give NaN here.
        let scale = Some(narrowest.half_bin() / window.half_bin()).filter(|scale| scale.is_finite()).unwrap_or(1.0);
        let mut curve =
            Vec::from_iter(window.curve(&element.values).into_iter().map(|(x, height)| (x, scale * height)));
        if window.low < shown[0] || window.high > shown[1] {
            curve = cut(&curve, shown);
        }
        let floor = [curve.last(), curve.first()].into_iter().flatten().map(|point| (point.0, 0.0));
        figure.area(ink.faded(0.15), curve.iter().copied().chain(floor));
        figure.line(*ink, 1.8, curve);
    }
    shown
}

/// The part of a curve between two values.
fn cut(curve: &[Point], [low, high]: [f64; 2]) -> Vec<Point> {
    let at = |x: f64| {
        let pair = curve.windows(2).find(|pair| pair[0].0 < x && x <= pair[1].0)?;
        Some((x, pair[0].1 + (pair[1].1 - pair[0].1) * ((x - pair[0].0) / (pair[1].0 - pair[0].0))))
    };
    let within = curve.iter().copied().filter(|point| (low..=high).contains(&point.0));
    at(low).into_iter().chain(within).chain(at(high)).collect()
}
