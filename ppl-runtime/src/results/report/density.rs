//! Density curves of samples.

use super::figure::Point;
use crate::results::diagnostics::ranks::quantile;
use crate::results::diagnostics::scale::unit_for;

const GRID: usize = 96;
/// Past this, an `f64` cannot hold the halves at which steps rise and fall.
const LARGEST_STEPPED: f64 = 1e15;

/// Where several curves are drawn.
#[derive(Clone, Copy)]
pub(super) struct Window {
    low: f64,
    high: f64,
    /// Whether the values are a few integers, each of which gets its own step.
    pub discrete: bool,
}

impl Window {
    /// The range of sorted finite values, less any far tails that would squash the rest.
    pub fn around(sorted: &[f64]) -> Self {
        let at = |probability| quantile(sorted, probability);
        let reach = 2.0 * (at(0.95) - at(0.05));
        let (low, high) = match reach > 0.0 {
            true => (at(0.0).max(at(0.05) - reach), at(1.0).min(at(0.95) + reach)),
            false => (at(0.0), at(1.0)),
        };
        let discrete =
            high - low <= 60.0 && high.abs() < LARGEST_STEPPED && sorted.iter().all(|value| value.fract() == 0.0);
        if discrete { Self { low: low.floor(), high: high.ceil(), discrete } } else { Self { low, high, discrete } }
    }

    /// The smallest window that holds both.
    pub fn including(self, other: Self) -> Self {
        let (low, high) = (self.low.min(other.low), self.high.max(other.high));
        Self { low, high, discrete: self.discrete && other.discrete && high - low <= 60.0 }
    }

    /// Steps of frequencies, or a Gaussian kernel estimate that is reflected at the window's edges,
    /// so that it does not sag at a bound. Heights are comparable within one window.
    pub fn curve(self, sorted: &[f64]) -> Vec<Point> {
        let Self { low, high, discrete } = self;
        let unit = if discrete { 1.0 } else { unit_for(low, high) };
        let step = if discrete { 1.0 } else { (high / unit - low / unit) / GRID as f64 };
        if sorted.is_empty() || !step.is_finite() {
            return Vec::new();
        }
        if step == 0.0 {
            return vec![(low, 0.0), (low, 1.0)];
        }
        let mut shares = vec![0.0; if discrete { (high - low) as usize + 1 } else { GRID }];
        let last = shares.len() - 1;
        for value in sorted.iter().filter(|value| (low..=high).contains(value)) {
            shares[(((value / unit - low / unit) / step) as usize).min(last)] += 1.0 / sorted.len() as f64;
        }
        if discrete {
            let steps = shares.iter().zip(0..).map(|(&share, at)| (low + f64::from(at), share));
            let steps = steps.flat_map(|(x, share)| [(x - 0.5, share), (x + 0.5, share)]);
            return [(low - 0.5, 0.0)].into_iter().chain(steps).chain([(high + 0.5, 0.0)]).collect();
        }
        // Silverman's rule, with two robust estimates of the standard deviation.
        let spread = |tail: f64| quantile(sorted, 1.0 - tail) / unit - quantile(sorted, tail) / unit;
        let deviation = (spread(0.25) / 1.35).min(spread(0.05) / 3.29);
        let bandwidth = (1.06 * deviation * (sorted.len() as f64).powf(-0.2) / step).clamp(0.8, GRID as f64 / 4.0);
        let kernel: Vec<f64> =
            (0..=2 * GRID).map(|gap| (-0.5 * (gap as f64 / bandwidth).powi(2)).exp() / bandwidth).collect();
        let height = |at: usize| {
            let images = |bin: usize| kernel[at.abs_diff(bin)] + kernel[at + bin + 1] + kernel[2 * GRID - 1 - at - bin];
            shares.iter().enumerate().map(|(bin, share)| share * images(bin)).sum()
        };
        (0..GRID).map(|at| ((low / unit + (at as f64 + 0.5) * step) * unit, height(at))).collect()
    }
}
