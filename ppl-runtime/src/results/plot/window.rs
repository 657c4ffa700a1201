//! Density curves of samples.

use super::canvas::Point;
use super::thinning::spaced;
use crate::results::diagnostics::ranks::quantile;
use crate::results::diagnostics::scale::unit_for;

const GRID: usize = 96;
/// The longest range of whole numbers of which each gets its own step.
const MOST_STEPS: f64 = 60.0;
/// Past this, an `f64` cannot hold the halves at which steps rise and fall.
const LARGEST_STEPPED: f64 = 1e15;
/// This many values place a window and set a bandwidth well enough. All of them count in the heights.
const SORTED: usize = 4000;

/// Where a curve is drawn. Its ends are NaN if there is nothing to draw.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    pub low: f64,
    pub high: f64,
    is_whole: bool,
}

impl Window {
    /// The range of the finite values, less any far tails that would squash the rest.
    pub fn around(values: &[f64]) -> Self {
        Self::reaching(values, 1.0)
    }

    /// The same, with tails that may be so many times as long.
    pub fn reaching(values: &[f64], times: f64) -> Self {
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        let (low, high) = (finite().fold(f64::NAN, f64::min), finite().fold(f64::NAN, f64::max));
        let is_whole = are_whole(values);
        let (whole, sorted) = (Self { low, high, is_whole }, sorted_sample(values));
        let at = |probability| quantile(&sorted, probability);
        let reaches = [2.0 * (at(0.95) - at(0.05)), 3.0 * (at(0.75) - at(0.25))];
        match reaches.into_iter().filter(|&reach| reach > 0.0).reduce(f64::min) {
            Some(reach) if !whole.is_stepped() => {
                let (low, high) = (low.max(at(0.05) - times * reach), high.min(at(0.95) + times * reach));
                if is_whole {
                    Self { low: low.floor(), high: high.ceil(), is_whole }
                } else {
                    Self { low, high, is_whole }
                }
            }
            _ => whole,
        }
    }

    /// The smallest window that holds both.
    pub fn including(self, other: Self) -> Self {
        match (self.low.is_nan(), other.low.is_nan()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self {
                low: self.low.min(other.low),
                high: self.high.max(other.high),
                is_whole: self.is_whole && other.is_whole,
            },
        }
    }

    /// Whether the values are a few integers, each of which gets its own step.
    pub fn is_stepped(self) -> bool {
        self.is_whole && self.high - self.low <= MOST_STEPS
    }

    /// Half the width of a bin, which unlike the whole cannot overflow.
    pub fn half_bin(self) -> f64 {
        if self.is_stepped() { 0.5 } else { (0.5 * self.high - 0.5 * self.low) / GRID as f64 }
    }

    /// The share of the values in each bin. NaN does not count.
    fn shares(self, values: &[f64]) -> Vec<f64> {
        let (unit, step) = self.unit_and_step();
        let mut counts = vec![0.0; if self.is_stepped() { (self.high - self.low) as usize + 1 } else { GRID }];
        let (last, total) = (counts.len() - 1, values.iter().filter(|value| !value.is_nan()).count() as f64);
        for value in values.iter().filter(|value| (self.low..=self.high).contains(value)) {
            counts[(((value / unit - self.low / unit) / step) as usize).min(last)] += 1.0;
        }
        counts.into_iter().map(|count| count / total).collect()
    }

    /// Each whole number of a stepped window, with its share of the values.
    pub fn frequencies(self, values: &[f64]) -> Vec<Point> {
        self.shares(values).into_iter().zip(0..).map(|(share, at)| (self.low + f64::from(at), share)).collect()
    }

    fn unit_and_step(self) -> (f64, f64) {
        let unit = unit_for(self.low, self.high);
        if self.is_stepped() { (1.0, 1.0) } else { (unit, (self.high / unit - self.low / unit) / GRID as f64) }
    }

    /// Steps of frequencies, or a Gaussian kernel estimate that is reflected at the window's edges,
    /// so that it does not sag at a bound. A height is the share of the values in one bin.
    pub fn curve(self, values: &[f64]) -> Vec<Point> {
        let (Self { low, high, is_whole }, (unit, step), sorted) = (self, self.unit_and_step(), sorted_sample(values));
        if sorted.is_empty() || !step.is_finite() {
            return Vec::new();
        }
        if low == high {
            return vec![(low, 0.0), (low, 1.0)];
        }
        if self.is_stepped() {
            let steps =
                self.frequencies(values).into_iter().flat_map(|(x, share)| [(x - 0.5, share), (x + 0.5, share)]);
            return [(low - 0.5, 0.0)].into_iter().chain(steps).chain([(high + 0.5, 0.0)]).collect();
        }
        // Silverman's rule, with two robust estimates of the standard deviation.
        let spread = |tail: f64| quantile(&sorted, 1.0 - tail) / unit - quantile(&sorted, tail) / unit;
        let deviation = (spread(0.25) / 1.35).min(spread(0.05) / 3.29);
        // Whole numbers fall unevenly into the bins, which must not show as a ripple.
        let narrowest = if is_whole { 1.6 } else { 0.8 };
        let by_rule = 1.06 * deviation * (values.len() as f64).powf(-0.2) / step;
        let bandwidth = by_rule.max(narrowest).min(widest_bandwidth(&sorted, unit, step).max(narrowest));
        let weight =
            |gap: usize| (-0.5 * (gap as f64 / bandwidth).powi(2)).exp() / bandwidth / std::f64::consts::TAU.sqrt();
        let (kernel, shares) = (Vec::from_iter((0..=2 * GRID).map(weight)), self.shares(values));
        let height = |at: usize| {
            let images = |bin: usize| kernel[at.abs_diff(bin)] + kernel[at + bin + 1] + kernel[2 * GRID - 1 - at - bin];
            shares.iter().enumerate().filter(|(_, share)| **share > 0.0).map(|(bin, share)| share * images(bin)).sum()
        };
        let inner = (0..GRID).map(|at| ((low / unit + (at as f64 + 0.5) * step) * unit, height(at)));
        [(low, height(0))].into_iter().chain(inner).chain([(high, height(GRID - 1))]).collect()
    }
}

/// Silverman's rule takes far modes for one wide one, and would smear them. The narrowest stretch that holds a
/// quarter of the values is as wide as one mode allows: 0.64 standard deviations of a normal.
fn widest_bandwidth(sorted: &[f64], unit: f64, step: f64) -> f64 {
    // So few values have narrow stretches by chance.
    const FEWEST: usize = 100;
    let stretches = sorted.iter().zip(&sorted[sorted.len() / 4..]).map(|(low, high)| high / unit - low / unit);
    let of_mode = stretches.fold(f64::INFINITY, f64::min) / 0.64 * 2.0 * (sorted.len() as f64).powf(-0.2) / step;
    if sorted.len() < FEWEST { f64::INFINITY } else { of_mode }.min(GRID as f64 / 4.0)
}

/// Whether all that are finite are integers.
pub(super) fn are_whole(values: &[f64]) -> bool {
    values.iter().all(|value| !value.is_finite() || value.fract() == 0.0 && value.abs() < LARGEST_STEPPED)
}

fn sorted_sample(values: &[f64]) -> Vec<f64> {
    let finite = Vec::from_iter(values.iter().copied().filter(|value| value.is_finite()));
    sorted_finite(spaced(&finite, SORTED).copied())
}

pub(crate) fn sorted_finite(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}
