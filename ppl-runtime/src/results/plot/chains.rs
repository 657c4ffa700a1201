//! Density, trace and rank plots, chain by chain.

use super::density::{MOST_PANELS, WIDEST_NAME};
use super::divergences::Divergences;
use super::draws::Element;
use super::figure::{Figure, Point};
use super::ink::Ink;
use super::inputs::Given;
use super::omissions::Omissions;
use super::options::Options;
use super::scale::Ticks;
use super::series::Series;
use super::sheet::{Sheet, Swatch};
use super::text::Font;
use super::thinning::{extremes, spaced};
use super::window::{Window, sorted_finite};
use crate::base::error::{Result, refusal};
use crate::base::sorting::Arrange;
use crate::results::trace::chain::Chain;

/// With more elements than this there is room only for their traces.
const WITH_DENSITIES: usize = 20;
/// The points of all traces of a sheet together.
const POINTS: usize = 120_000;
/// A trace is there to show excursions, so it keeps much longer tails than a density.
const TAILS: f64 = 8.0;
const RANK_BINS: usize = 20;

/// The chains that get colours of their own. All the others are shown together, in grey.
pub(crate) struct Chains<'a> {
    /// The position of each.
    coloured: Vec<(usize, Ink)>,
    all: &'a [Chain],
    divergences: Option<&'a Divergences>,
}

impl<'a> Chains<'a> {
    pub fn new(all: &'a [Chain], divergences: Option<&'a Divergences>) -> Self {
        let drawn = Vec::from_iter((0..all.len()).filter(|&position| all[position].draws > 0));
        let most = if drawn.len() > Ink::SERIES.len() { 4 } else { drawn.len() };
        Self { coloured: drawn.into_iter().zip(Ink::SERIES).take(most).collect(), all, divergences }
    }

    fn has_others(&self) -> bool {
        self.all.iter().filter(|chain| chain.draws > 0).count() > self.coloured.len()
    }

    /// The entries of a legend.
    pub fn keys(&self) -> Vec<(Ink, String)> {
        let chains = self.coloured.iter().map(|&(position, ink)| (ink, format!("chain {}", self.all[position].number)));
        let others = self.has_others().then(|| (Ink::GREY.faded(0.25), format!("all {} chains", self.all.len())));
        let divergences = self.divergences.and_then(Divergences::label).map(|label| (Ink::ALARM, label));
        let outermost = self.has_others().then(|| (Ink::DARK, "the lowest and the highest".to_owned()));
        chains.chain(others).chain(outermost).chain(divergences).collect()
    }

    fn of<'b>(&self, element: &'b Element) -> impl Iterator<Item = (Ink, &'b [f64])> {
        let chains = Vec::from_iter(element.chains());
        self.coloured.iter().map(move |&(position, ink)| (ink, chains[position]))
    }

    /// Those with the least and the greatest mean, so that one which strays shows even among a thousand.
    fn outermost<'b>(&self, element: &'b Element) -> impl Iterator<Item = (Ink, &'b [f64])> {
        let mean = |draws: &[f64]| draws.iter().map(|draw| draw / draws.len() as f64).sum::<f64>();
        let chains = element.chains().filter(|draws| !draws.is_empty()).map(|draws| (mean(draws), draws));
        let mut chains = Vec::from_iter(chains.filter(|chain| !chain.0.is_nan()));
        chains.arrange_by(|a, b| a.0.total_cmp(&b.0));
        let ends = [chains.first().copied(), chains.last().copied()].into_iter().flatten();
        ends.take(if self.has_others() { 2 } else { 0 }).map(|(_, draws)| (Ink::DARK, draws))
    }

    pub fn densities(&self, element: &Element, size: Point, omissions: &mut Omissions) -> Figure {
        let (window, mut figure) = (Window::around(&element.values), Figure::new(size.0, size.1));
        omissions.outside(&element.name, [window.low, window.high], &element.values);
        figure.y.ticks = Ticks::None;
        figure.x.ticks = match &element.ticks {
            _ if window.low.is_nan() => Ticks::None,
            ticks => ticks.clone(),
        };
        if matches!(figure.x.ticks, Ticks::States(..)) {
            figure.x.span = Some([window.low, window.high]);
        }
        figure.reach((f64::NAN, 0.0));
        if self.has_others() {
            let floor = [(window.high, 0.0), (window.low, 0.0)];
            figure.area(Ink::GREY.faded(0.25), window.curve(&element.values).into_iter().chain(floor));
        }
        self.of(element).for_each(|(ink, draws)| figure.line(ink, 1.4, window.curve(draws)));
        figure
    }

    /// Each chain has at most `points` points.
    pub fn traces(&self, element: &Element, size: Point, points: usize, omissions: &mut Omissions) -> Figure {
        let (window, mut figure) = (Window::reaching(&element.values, TAILS), Figure::new(size.0, size.1));
        omissions.outside(&element.name, [window.low, window.high], &element.values);
        (figure.x.ticks, figure.y.span) = (Ticks::Whole, Some([window.low, window.high]));
        figure.y.ticks = if window.low.is_nan() { Ticks::None } else { element.ticks.clone() };
        let along = |at: usize| (at * element.stride) as f64;
        let longest = element.chains().map(<[f64]>::len).max().unwrap_or(0);
        [0, longest.max(2) - 1].into_iter().for_each(|at| figure.reach((along(at), f64::NAN)));
        if self.has_others() {
            let width = longest.div_ceil(points.div_ceil(2)).max(1);
            let edge = |outer: fn(f64, f64) -> f64| {
                (0..longest).step_by(width).flat_map(move |start| {
                    let draws = element.chains().flat_map(|chain| chain.iter().skip(start).take(width));
                    let end = draws.copied().fold(f64::NAN, outer);
                    [start, (start + width).min(longest.max(2) - 1)].map(|at| (along(at), end))
                })
            };
            figure.area(Ink::GREY.faded(0.25), edge(f64::max).chain(Vec::from_iter(edge(f64::min)).into_iter().rev()));
        }
        for (ink, draws) in self.outermost(element).chain(self.of(element)) {
            let width = if longest > 200 { 0.7 } else { 1.0 };
            figure.line(
                ink.faded(0.65),
                width,
                extremes(draws, points).into_iter().map(|(at, draw)| (along(at), draw)),
            );
        }
        let divergent = self.divergences.into_iter().flat_map(|found| spaced(&found.places, points / 5));
        figure.rug(Ink::ALARM, divergent.map(|place| place.1 as f64));
        figure
    }

    pub fn ranks(&self, element: &Element, size: Point) -> Figure {
        let (pooled, mut figure) = (sorted_finite(element.values.iter().copied()), Figure::new(size.0, size.1));
        (figure.x.ticks, figure.y.ticks) = (Ticks::None, Ticks::None);
        for ((ink, draws), level) in self.of(element).zip(0..) {
            draw_ranks(&mut figure, -f64::from(level), ink, draws, &pooled);
        }
        figure
    }
}

pub(super) fn sheet(given: &Given, options: &Options) -> Result<Sheet> {
    let (series, mut omissions) = (Series::all(given, options, MOST_PANELS)?.remove(0), Omissions::default());
    let numbers = |at: usize| series.arrays[at].chains().iter().map(|chain| (chain.number, chain.draws));
    if let Some(other) = (1..series.arrays.len()).find(|&at| !numbers(at).eq(numbers(0))) {
        let [first, other] = [0, other].map(|at| &series.arrays[at].array);
        return Err(refusal(format!("`{first:?}` and `{other:?}` have different chains, so they need a plot each")));
    }
    let (count, divergences) = (series.len(), series.divergences()?);
    let chains = Chains::new(series.arrays[0].chains(), divergences.as_ref());
    let (is_compact, points) = (count > WITH_DENSITIES, (POINTS / count / chains.coloured.len()).min(1000));
    let width = series.widest_name().clamp(if is_compact { 240.0 } else { 290.0 }, WIDEST_NAME);
    let (columns, height) = if is_compact { (4, 70.0) } else { (2, if count == 1 { 180.0 } else { 110.0 }) };
    let mut figures = Vec::new();
    for (at, name) in series.names(Font::HEADING, width).into_iter().enumerate() {
        let element = series.element(at, None, &mut omissions)?;
        let mut trace =
            chains.traces(&element, (if is_compact { width } else { 520.0 }, height), points, &mut omissions);
        if is_compact {
            trace.title = name;
        } else {
            let mut densities = chains.densities(&element, (width, height), &mut omissions);
            densities.title = name;
            options.add_references(&mut densities, Figure::vertical);
            figures.push(densities);
        }
        if at + if is_compact { columns } else { 1 } >= count {
            "draw".clone_into(&mut trace.x.title);
        }
        options.finish(&mut trace, Figure::horizontal);
        figures.push(trace);
    }
    let mut sheet = Sheet::new(columns, figures);
    chains.keys().iter().for_each(|(ink, label)| sheet.key(Swatch::Line { width: 4.0 }, *ink, label));
    sheet.notes = omissions.notes()?;
    Ok(sheet)
}

/// A histogram of one chain's ranks among all draws, standing on `floor` and at most 1 high.
fn draw_ranks(figure: &mut Figure, floor: f64, ink: Ink, draws: &[f64], pooled: &[f64]) {
    const LEVEL: f64 = 0.55;
    let mut heights = [0.0; RANK_BINS];
    for &draw in draws.iter().filter(|draw| draw.is_finite()) {
        // Equal draws spread evenly over the ranks that they share.
        let rank = |count: usize| (count * RANK_BINS) as f64 / pooled.len() as f64;
        let (from, to) = (rank(pooled.partition_point(|&x| x < draw)), rank(pooled.partition_point(|&x| x <= draw)));
        for (bin, height) in heights.iter_mut().enumerate().take(to.ceil() as usize).skip(from as usize) {
            let overlap = to.min(bin as f64 + 1.0) - from.max(bin as f64);
            *height += LEVEL * overlap / (to - from) * RANK_BINS as f64 / draws.len() as f64;
        }
    }
    let shrink = (0.95 / heights.iter().copied().fold(0.0, f64::max)).min(1.0);
    let bars = heights.iter().zip(0..).flat_map(|(height, bin)| {
        let (left, right, top) = (f64::from(bin) + 0.06, f64::from(bin) + 0.94, floor + shrink * height);
        [(left, floor), (left, top), (right, top), (right, floor)]
    });
    figure.area(ink.faded(0.75), bars);
    figure.line(Ink::DARK.faded(0.6), 0.7, [0.0, RANK_BINS as f64].map(|x| (x, floor + shrink * LEVEL)));
}
