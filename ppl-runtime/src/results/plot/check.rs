//! Replicated data against the observed.

use super::band::{OUTER_SHADE, add_shades, stroke};
use super::density::LISTED_STATES;
use super::draws::Draws;
use super::figure::{Figure, Point};
use super::forest::{rows, state_shares};
use super::ink::Ink;
use super::interval::Interval;
use super::omissions::Omissions;
use super::options::Options;
use super::scale::Ticks;
use super::sheet::{Sheet, Swatch};
use super::text::percent;
use super::thinning::spaced;
use super::window::Window;
use crate::base::error::{Result, refusal};
use crate::base::sorting::Arrange;
use crate::base::wording::unknown;
use crate::results::diagnostics::circle;
use crate::results::trace::array::Array;
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;

const SIZE: Point = (440.0, 250.0);
const CURVES: usize = 30;
/// Frequencies get intervals, which need more data sets than curves do. Fewer are read if they are long.
const DATA_SETS: usize = 200;
const VALUES_READ: usize = 2_000_000;
const INTERVALS: usize = 150;
const INTERVAL_DRAWS: usize = 1000;
/// Up to this many observations each get a labelled row.
const LISTED: usize = 16;

/// Finds the variable among the posterior's replicates, or else the prior's.
pub(super) fn of_variable(trace: &Trace, variable: &str, options: &Options) -> Result<Sheet> {
    let names = &["posterior_predictive", "prior_predictive"][usize::from(options.is_prior)..];
    let Some(group) = names.iter().find_map(|name| trace.find(name)) else {
        let call = if options.is_prior { "prior_predictive()" } else { "posterior_predictive(&fit)" };
        return Err(refusal(format!(
            "the trace has no `{}`: add it with `fit.extend(model.{call}.run()?)?`",
            names[0]
        )));
    };
    let lack = || unknown(&format!("`{}` has no draws of", group.name()), variable, group.variables());
    let mut sheet =
        sheet(trace, group, group.find(variable).filter(|array| array.is_sampled()).ok_or_else(lack)?, options)?;
    let source = if group.name() == "prior_predictive" { "Prior" } else { "Posterior" };
    sheet.title = format!("{source} predictive check of {variable}");
    Ok(sheet)
}

/// The distribution of the data among those of replicated data sets, and each observation in its own interval.
pub(crate) fn sheet(trace: &Trace, group: &Group, array: &Array, options: &Options) -> Result<Sheet> {
    let data = trace.find("observed_data").and_then(|data| data.find(array.name()));
    let data = data.filter(|data| data.shape() == &array.shape()[2..]).map(Array::fetch).transpose()?;
    let mut observed = data.map_or(Vec::new(), |values| Vec::from_iter((0..values.len()).map(|at| values.real(at))));
    let mut seen = Vec::from_iter((0..observed.len()).filter(|&at| !observed[at].is_nan()));
    let has_data = !seen.is_empty();
    if !has_data {
        (observed, seen) = (Vec::new(), (0..array.draw_size()).collect());
    }
    let check = Check { draws: Draws::within(group, array), observed, seen, probability: options.probability() };
    let mut omissions = Omissions::default();
    omissions.of_chains(&check.draws);
    let (replicates, data) = check.data_sets()?;
    let pooled = Vec::from_iter(replicates.iter().flat_map(|values| spaced(values, 2000)).copied());
    let window = Window::around(&pooled).including(Window::around(&data));
    replicates.iter().for_each(|values| omissions.count(array.name(), values));
    omissions.outside(array.name(), [window.low, window.high], &pooled);
    let mut notes = omissions.notes()?;

    let ticks = Ticks::of(array);
    let has_frequencies = replicates.len() > 1 && (ticks.few_states(LISTED_STATES).is_some() || window.is_stepped());
    let mut first = if has_frequencies {
        check.frequencies(&replicates, &data, window)
    } else {
        check.curves(&replicates, &data, window)
    };
    options.finish(&mut first, Figure::vertical);
    // The interval of a flag or a state nearly always holds every value.
    let is_measured = !(matches!(ticks, Ticks::States(..)) || window.is_stepped() && window.high - window.low <= 1.0);
    let second = (has_data && check.seen.len() > 1 && is_measured).then(|| check.pointwise()).transpose()?;
    let has_intervals = second.is_some();

    let mut sheet = Sheet::new(2, [first].into_iter().chain(second));
    if has_data {
        sheet.key(if has_frequencies { Swatch::Dot } else { Swatch::LINE }, Ink::DARK, "observed");
    }
    if !has_frequencies {
        sheet.key(Swatch::LINE, Ink::MAIN.faded(0.6), "replicated");
    }
    if has_frequencies || has_intervals {
        add_shades(&mut sheet, Ink::MAIN, check.probability, true);
    }
    if has_data && (has_frequencies || has_intervals) {
        sheet.key(Swatch::Dot, Ink::ALARM, "outside its interval");
    }
    let beyond = data.iter().filter(|&&value| value < window.low || value > window.high).count();
    notes.extend((beyond > 0).then(|| format!("Beyond the first axis: {beyond} of {} observations.", data.len())));
    notes.extend((!has_data).then(|| "The trace holds no observed values to compare with.".to_owned()));
    sheet.notes = notes;
    Ok(sheet)
}

struct Check {
    draws: Draws,
    /// Empty if the trace has none.
    observed: Vec<f64>,
    /// Like is compared with like: no replicate counts where the data has a gap.
    seen: Vec<usize>,
    probability: f64,
}

impl Check {
    /// The replicated data sets and the observed one. The draws of a single value make one set.
    fn data_sets(&self) -> Result<(Vec<Vec<f64>>, Vec<f64>)> {
        let (array, mut replicates) = (&self.draws.array, Vec::new());
        let mut data = Vec::from_iter(self.seen.iter().filter_map(|&at| self.observed.get(at).copied()));
        if let [only] = self.seen[..] {
            replicates.push(self.draws.element(only)?.values);
        } else {
            let count = (VALUES_READ / array.draw_size().max(1)).clamp(CURVES, DATA_SETS);
            for &place in spaced(&self.draws.places(), count) {
                let values = self.draws.read(0..array.draw_size(), &[place])?;
                replicates.push(self.seen.iter().map(|&at| values[at]).collect());
            }
        }
        if array.layout.circular {
            let centre = circle::mean_direction(&replicates.concat());
            replicates.iter_mut().chain([&mut data]).flatten().for_each(|angle| *angle = circle::near(centre, *angle));
        }
        Ok((replicates, data))
    }

    fn curves(&self, replicates: &[Vec<f64>], data: &[f64], window: Window) -> Figure {
        let mut figure = Figure::new(SIZE.0, SIZE.1);
        (figure.x.ticks, figure.y.ticks) = (Ticks::of(&self.draws.array), Ticks::None);
        (figure.x.title, figure.y.title) = (self.draws.array.name().to_owned(), "density".to_owned());
        figure.reach((f64::NAN, 0.0));
        let (ink, width) = if replicates.len() == 1 { (Ink::MAIN, 1.8) } else { (Ink::MAIN.faded(0.3), 1.0) };
        spaced(replicates, CURVES).for_each(|values| figure.line(ink, width, window.curve(values)));
        match data {
            [only] => figure.vertical(Ink::DARK, 2.2, *only),
            _ => figure.line(Ink::DARK, 2.2, window.curve(data)),
        }
        figure
    }

    /// How often each state or whole number comes up.
    fn frequencies(&self, replicates: &[Vec<f64>], data: &[f64], window: Window) -> Figure {
        let ticks = Ticks::of(&self.draws.array);
        let states = ticks.few_states(LISTED_STATES);
        let shares = |values: &[f64]| match states {
            Some((first, labels)) => state_shares(values, first, labels.len()),
            None => window.frequencies(values),
        };
        let (replicated, seen) = (Vec::from_iter(replicates.iter().map(|values| shares(values))), shares(data));
        let interval =
            |at: usize| Interval::of(&Vec::from_iter(replicated.iter().map(|set| set[at].1)), self.probability);
        let pairs = Vec::from_iter(seen.iter().enumerate().map(|(at, &(_, share))| (interval(at), share)));
        let title = "share of observations".to_owned();
        if let Some((_, labels)) = states {
            let mut figure = listed(labels, &pairs);
            figure.reach((0.0, f64::NAN));
            figure.x.title = title;
            return figure;
        }
        let mut figure = upright(window.low, &pairs);
        figure.reach((f64::NAN, 0.0));
        (figure.x.title, figure.y.title) = (self.draws.array.name().to_owned(), title);
        figure.x.ticks = if ticks == Ticks::Numbers { Ticks::Whole } else { ticks };
        figure
    }

    fn pointwise(&self) -> Result<Figure> {
        let (draws, mut pairs) = (&self.draws, Vec::new());
        for &at in spaced(&self.seen, INTERVALS) {
            let element = draws.thinned(at, (INTERVAL_DRAWS / draws.chains().len()).max(1), None)?;
            let value =
                element.direction.map_or(self.observed[at], |direction| circle::near(direction, self.observed[at]));
            pairs.push((Interval::of(&element.values, self.probability), value));
        }
        let mut figure = if self.seen.len() <= LISTED {
            let mut figure = listed(&Vec::from_iter(self.seen.iter().filter_map(|&at| draws.index(at))), &pairs);
            draws.array.name().clone_into(&mut figure.x.title);
            figure
        } else {
            pairs.arrange_by(|(a, _), (b, _)| a.centre.total_cmp(&b.centre).then(a.mean.total_cmp(&b.mean)));
            let mut figure = upright(0.0, &pairs);
            (figure.x.ticks, figure.y.ticks) = (Ticks::None, Ticks::of(&draws.array));
            (figure.x.title, figure.y.title) =
                ("observations, by predicted median".to_owned(), draws.array.name().to_owned());
            figure
        };
        let (inside, all) = (pairs.iter().filter(|pair| is_inside(pair)).count(), pairs.len());
        let picked = if all < self.seen.len() { " picked" } else { "" };
        figure.title =
            format!("{inside} of {all}{picked} observations lie in their {} intervals", percent(self.probability));
        Ok(figure)
    }
}

fn is_inside((interval, value): &(Interval, f64)) -> bool {
    (interval.outer[0]..=interval.outer[1]).contains(value)
}

fn ink_of(pair: &(Interval, f64)) -> Ink {
    if is_inside(pair) { Ink::DARK } else { Ink::ALARM }
}

/// Values against their intervals, side by side from `first` on.
fn upright(first: f64, pairs: &[(Interval, f64)]) -> Figure {
    let (mut figure, width) = (Figure::new(SIZE.0, SIZE.1), (0.7 * SIZE.0 / pairs.len() as f64).min(28.0));
    [first - 0.5, first + pairs.len() as f64 - 0.5].into_iter().for_each(|end| figure.reach((end, f64::NAN)));
    for (pair, at) in pairs.iter().zip(0..) {
        stroke(&mut figure, Ink::MAIN, width, first + f64::from(at), &pair.0);
        figure.dots(ink_of(pair), (0.5 * width).clamp(1.8, 3.2), [(first + f64::from(at), pair.1)]);
    }
    figure
}

/// The same on labelled rows.
fn listed(labels: &[String], pairs: &[(Interval, f64)]) -> Figure {
    let mut figure = rows(labels, 180.0, 1);
    for (pair, level) in pairs.iter().zip((0..).map(|row| -f64::from(row))) {
        for ends in [Some(pair.0.outer), pair.0.inner].into_iter().flatten() {
            figure.line(Ink::MAIN.faded(OUTER_SHADE), 10.0, ends.map(|end| (end, level)));
        }
        figure.dots(ink_of(pair), 3.2, [(pair.1, level)]);
    }
    figure
}
