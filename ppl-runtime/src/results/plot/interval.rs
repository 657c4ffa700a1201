//! A point estimate within an equal-tailed interval.

use super::text::percent;
use super::window::are_whole;
use crate::results::diagnostics::ranks::quantile;
use crate::results::diagnostics::row::SummaryRow;

/// The share of the draws in the inner interval.
pub(super) const INNER: f64 = 0.5;

#[derive(Clone, Copy)]
pub(crate) struct Interval {
    pub outer: [f64; 2],
    pub inner: Option<[f64; 2]>,
    pub centre: f64,
    pub mean: f64,
    is_of_whole_numbers: bool,
}

impl Interval {
    pub fn new(centre: f64, outer: [f64; 2]) -> Self {
        Self { outer, inner: None, centre, mean: centre, is_of_whole_numbers: false }
    }

    /// About the median. NaN is left out, but an infinite draw has its place in the order.
    pub fn of(values: &[f64], probability: f64) -> Self {
        let mut sorted = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
        sorted.sort_unstable_by(f64::total_cmp);
        let ends = |share: f64| [0.5 - 0.5 * share, 0.5 + 0.5 * share].map(|end| quantile(&sorted, end));
        let mean = sorted.iter().map(|value| value / sorted.len() as f64).reduce(|a, b| a + b).unwrap_or(f64::NAN);
        let inner = (probability > INNER).then(|| ends(INNER));
        Self {
            outer: ends(probability),
            inner,
            centre: quantile(&sorted, 0.5),
            mean,
            is_of_whole_numbers: are_whole(values),
        }
    }

    pub fn of_row(row: &SummaryRow) -> Self {
        Self::new(row.mean, [row.eti89_lb, row.eti89_ub])
    }
}

/// Moves the centres of whole numbers to their means, since the median of a flag or a small count hardly moves. It does
/// not if a heavy tail carries any mean away from its interval. Gives what the centres then are.
pub(super) fn centre_whole_numbers(series: &mut [Vec<Interval>]) -> &'static str {
    let is_astray = |one: &Interval| one.mean < one.outer[0] - 1.0 || one.mean > one.outer[1] + 1.0;
    if series.iter().flatten().any(|one| !one.is_of_whole_numbers || is_astray(one)) {
        return "median";
    }
    series.iter_mut().flatten().for_each(|interval| interval.centre = interval.mean);
    "mean"
}

/// What a legend calls an interval.
pub(super) fn label(probability: f64) -> String {
    format!("{} interval", percent(probability))
}
