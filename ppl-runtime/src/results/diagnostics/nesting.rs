//! Nested R-hat (Margossian and others 2024), for many short chains that share starts.
//!
//! Ordinary R-hat stays high until each chain is long. This one asks only whether the chains have forgotten
//! where they began: whether superchains, each the chains of one start, differ by more than chance.

use super::autocovariance::{mean_of, sum_pairs};
use super::ranks::{quantile, range};
use crate::results::trace::chain::SUPERCHAINS;
use crate::results::trace::group::Group;

/// A shorter chain may lie in a heavy tail by chance.
const FEWEST_DRAWS_OF_A_STRAY: usize = 16;

/// Each chain's superchain, if the group's chains share starts.
pub(super) fn superchains(group: &Group) -> Option<Vec<usize>> {
    let count = usize::try_from(group.attribute(SUPERCHAINS)?.as_u64()?).ok();
    let count = count.filter(|count| (2..=group.chains().len()).contains(count))?;
    Some(group.chains().iter().map(|chain| chain.number % count).collect())
}

/// The mean and the variance of two or more numbers.
fn moments(values: &[f64]) -> (f64, f64) {
    let mean = mean_of(values, |value| value);
    (mean, sum_pairs(values, values, |value, _| (value - mean).powi(2)) / (values.len() - 1) as f64)
}

/// `superchains` lists the sequences in each: two or more lists of two or more. NaN if all values are equal.
pub(super) fn r_hat(values: &[f64], length: usize, superchains: &[Vec<usize>]) -> f64 {
    let (mut means, mut within) = (Vec::new(), 0.0);
    for sequences in superchains {
        let (own, variances): (Vec<f64>, Vec<f64>) =
            sequences.iter().map(|sequence| moments(&values[sequence * length..][..length])).unzip();
        let (mean, between) = moments(&own);
        means.push(mean);
        within += (between + mean_of(&variances, |variance| variance)) / superchains.len() as f64;
    }
    (1.0 + moments(&means).1 / within).sqrt()
}

/// The positions of the chains whose draws all lie far from the usual chain's. One among a thousand is lost in
/// R-hat and in ranks, but not in a mean or a standard deviation.
pub(super) fn strays<'a>(chains: impl Iterator<Item = &'a [f64]>) -> Vec<usize> {
    let long_enough = chains.enumerate().filter(|(_, draws)| draws.len() >= FEWEST_DRAWS_OF_A_STRAY);
    let ranges = Vec::from_iter(long_enough.map(|(position, draws)| (position, range(draws))));
    if ranges.is_empty() {
        return Vec::new();
    }
    let sorted = |end: fn((f64, f64)) -> f64| {
        let mut ends = Vec::from_iter(ranges.iter().map(|own| end(own.1)));
        ends.sort_unstable_by(f64::total_cmp);
        ends
    };
    // Short chains cover little each, so this takes in how they spread as well.
    let (low, high) = (quantile(&sorted(|ends| ends.0), 0.05), quantile(&sorted(|ends| ends.1), 0.95));
    let margin = 0.5 * (high - low);
    ranges.iter().filter(|(_, own)| own.0 > high + margin || own.1 < low - margin).map(|own| own.0).collect()
}
