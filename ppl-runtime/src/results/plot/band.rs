//! Intervals along a covariate, with the data over them.

use super::density::LISTED_STATES;
use super::figure::{Figure, Point};
use super::ink::Ink;
use super::inputs::Given;
use super::interval::{self, INNER, Interval, centre_whole_numbers};
use super::omissions::Omissions;
use super::options::Options;
use super::scale::Ticks;
use super::series::{Series, add_keys};
use super::sheet::{Sheet, Swatch};
use super::thinning::{positions, with_outliers};
use crate::base::error::{Result, refusal};
use crate::results::diagnostics::circle;
use crate::results::trace::array::Array;

/// About one for each pixel. Values of x that are closer than that share their interval.
pub(crate) const MOST_STEPS: usize = 500;
/// The most draws behind an interval that several elements share.
const POOLED_DRAWS: usize = 8000;
const DOTS: usize = 2500;
pub(super) const OUTER_SHADE: f64 = 0.2;

/// A band through intervals in the order of x. It breaks where one is unknown.
pub(crate) fn draw(figure: &mut Figure, ink: Ink, steps: &[(f64, Interval)]) {
    for run in steps.split(|(_, interval)| interval.outer.iter().any(|end| end.is_nan())) {
        if let [(x, interval)] = run {
            stroke(figure, ink, 16.0, *x, interval);
            figure.dots(ink, 3.5, [(*x, interval.centre)]);
            continue;
        }
        for ends in [|one: &Interval| Some(one.outer), |one: &Interval| one.inner] {
            let edge = |side: usize| run.iter().filter_map(move |(x, interval)| Some((*x, ends(interval)?[side])));
            figure.area(ink.faded(OUTER_SHADE), edge(0).chain(edge(1).rev()));
        }
        figure.line(ink, 1.8, run.iter().map(|(x, interval)| (*x, interval.centre)));
    }
}

/// One upright interval, shaded like a band.
pub(super) fn stroke(figure: &mut Figure, ink: Ink, width: f64, x: f64, interval: &Interval) {
    for ends in [Some(interval.outer), interval.inner].into_iter().flatten() {
        figure.line(ink.faded(OUTER_SHADE), width, ends.map(|end| (x, end)));
    }
}

/// The legend of the shades, of which the inner lies over the outer.
pub(super) fn add_shades(sheet: &mut Sheet, ink: Ink, probability: f64, has_inner: bool) {
    if has_inner && probability > INNER {
        sheet.key(Swatch::AREA, ink.faded(0.36), &interval::label(INNER));
    }
    sheet.key(Swatch::AREA, ink.faded(OUTER_SHADE), &interval::label(probability));
}

pub(super) fn sheet(x: &Array, given: &Given, options: &Options) -> Result<Sheet> {
    let (series, mut omissions) = (Series::all(given, options, usize::MAX)?, Omissions::default());
    let [draws] = &series[0].arrays[..] else {
        return Err(refusal("it takes one array: add others with `overlay`"));
    };
    let along = coordinates("x", x)?;
    check_aligned(x, &draws.array)?;
    let (groups, mut notes) = (groups(&along), Vec::new());
    let placed: usize = groups.iter().map(|group| group.1.len()).sum();
    if placed == 0 {
        return Err(refusal("x has no finite values"));
    }
    let left_out = along.len() - placed;
    notes.extend(
        (left_out > 0).then(|| format!("Left out for want of a finite x: {left_out} of {} rows.", along.len())),
    );
    notes.extend(
        (groups.len() < placed)
            .then(|| format!("The draws of {placed} rows are pooled at {} values of x.", groups.len())),
    );

    let mut intervals =
        Vec::from_iter(series.iter().map(|one| pooled(one, &groups, options.probability(), &mut omissions)));
    let ticks = series[0].ticks();
    let centre = centre_whole_numbers(&mut intervals);
    let mut figure = Figure::new(600.0, 330.0);
    (figure.x.ticks, figure.y.ticks) = (Ticks::of(x), if ticks == Ticks::Whole { Ticks::Numbers } else { ticks });
    (if x.name().is_empty() { "x" } else { x.name() }).clone_into(&mut figure.x.title);
    draws.array.name().clone_into(&mut figure.y.title);
    options.finish(&mut figure, Figure::horizontal);

    let points = points(options, &mut notes)?;
    let (shown, is_crowded) = (with_outliers(&points, DOTS), points.len() > 300);
    notes.extend(
        (shown.len() < points.len())
            .then(|| format!("Shown: {} of {} points, with the outlying ones.", shown.len(), points.len())),
    );
    // A crowd of points would hide the band.
    if is_crowded {
        figure.dots(Ink::GREY.faded(0.25), 1.5, shown.iter().copied());
    }
    for (one, mut intervals) in series.iter().zip(intervals).rev() {
        // Inner shades of several colours would blur together.
        intervals.iter_mut().filter(|_| series.len() > 1).for_each(|interval| interval.inner = None);
        let steps = Vec::from_iter(groups.iter().map(|group| group.0).zip(intervals));
        // Nothing lies between two categories.
        let joined = if figure.x.ticks.few_states(LISTED_STATES).is_some() { 1 } else { steps.len() };
        steps.chunks(joined).for_each(|steps| draw(&mut figure, one.ink, steps));
        for side in (0..2).filter(|_| is_crowded && joined > 1) {
            figure.line(one.ink, 0.8, steps.iter().map(|(x, interval)| (*x, interval.outer[side])));
        }
    }
    if !is_crowded {
        figure.dots(Ink::DARK.faded(0.75), 2.5, shown);
    }

    let (mut sheet, ink) = (Sheet::new(1, [figure]), if series.len() > 1 { Ink::GREY } else { Ink::MAIN });
    add_keys(&mut sheet, &series, options);
    sheet.key(Swatch::LINE, ink, centre);
    add_shades(&mut sheet, ink, options.probability(), series.len() == 1);
    if !options.points.is_empty() {
        sheet.key(Swatch::Dot, Ink::DARK.faded(0.75), "observed");
    }
    sheet.notes = [omissions.notes()?, notes].concat();
    Ok(sheet)
}

fn coordinates(role: &str, array: &Array) -> Result<Vec<f64>> {
    match array.dims().iter().any(|dim| dim == "chain" || dim == "draw") {
        true => Err(refusal(format!("{role} must be data, but `{array:?}` has draws: take their `mean()`"))),
        false => Ok(array.to_f64()),
    }
}

/// Elements are paired by position, which is wrong if their labels or axes say otherwise.
fn check_aligned(x: &Array, y: &Array) -> Result<()> {
    let name =
        |array: &Array, role: &str| if array.name().is_empty() { role.to_owned() } else { format!("`{array:?}`") };
    let (x_name, y_name, leading) = (name(x, "x"), name(y, "y"), y.leading());
    if x.draw_size() != y.draw_size() {
        return Err(refusal(format!("{x_name} has {} values, but {y_name} has {}", x.draw_size(), y.draw_size())));
    }
    for (axis, dim) in x.dims().iter().enumerate() {
        let Some(other) = y.dims()[leading..].iter().position(|own| own == dim) else { continue };
        let labels = Option::zip(x.labels(dim), y.labels(dim));
        if axis != other || labels.is_some_and(|(own, theirs)| own != theirs) {
            return Err(refusal(format!("{x_name} and {y_name} differ in the place or the labels of `{dim}`")));
        }
    }
    Ok(())
}

/// Each step's x and its elements, in rising order.
fn groups(x: &[f64]) -> Vec<(f64, Vec<usize>)> {
    let mut order = Vec::from_iter((0..x.len()).filter(|&at| x[at].is_finite()));
    order.sort_unstable_by(|&a, &b| x[a].total_cmp(&x[b]));
    let mut groups = Vec::from_iter(order.chunk_by(|&a, &b| x[a] == x[b]));
    if groups.len() > MOST_STEPS {
        let (low, high) = (0.5 * x[order[0]], 0.5 * x[order[order.len() - 1]]);
        let step = |at: usize| (((0.5 * x[at] - low) / (high - low) * MOST_STEPS as f64) as usize).min(MOST_STEPS - 1);
        groups = order.chunk_by(|&a, &b| step(a) == step(b)).collect();
    }
    groups.into_iter().map(|group| (x[group[group.len() / 2]], group.to_vec())).collect()
}

/// For each group, the interval of all its elements' draws together.
fn pooled(series: &Series, groups: &[(f64, Vec<usize>)], probability: f64, omissions: &mut Omissions) -> Vec<Interval> {
    let draws = series.place(0).0;
    let (array, places) = (&draws.array, draws.places());
    let (values, length, size) = (array.values(), array.shape()[1], array.draw_size());
    omissions.of_chains(draws);
    let of_group = |(_, elements): &(f64, Vec<usize>)| {
        let picks = positions(elements.len() * places.len(), POOLED_DRAWS.max(places.len()));
        let mut pool = Vec::from_iter(picks.map(|pick| {
            let ((chain, draw), element) = (places[pick % places.len()], series.place(elements[pick / places.len()]).1);
            values.real((chain * length + draw) * size + element)
        }));
        if array.layout.circular {
            circle::unwrap(&mut pool);
        }
        omissions.count(array.name(), &pool);
        Interval::of(&pool, probability)
    };
    groups.iter().map(of_group).collect()
}

fn points(options: &Options, notes: &mut Vec<String>) -> Result<Vec<Point>> {
    let mut points = Vec::new();
    for [x, y] in &options.points {
        let pairs = coordinates("the x of `points`", x)?.into_iter().zip(coordinates("the y of `points`", y)?);
        check_aligned(x, y).map_err(|error| refusal(format!("in `points`, {error}")))?;
        points.extend(pairs);
    }
    let all = points.len();
    points.retain(|(x, y)| x.is_finite() && y.is_finite());
    notes.extend(
        (points.len() < all)
            .then(|| format!("Missing or infinite, and left out: {} of {all} points.", all - points.len())),
    );
    Ok(points)
}
