//! Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry, 2024).
//!
//! The largest weights are replaced by quantiles of a tail that is fitted to them, whose shape says how far they can be trusted.

use super::pareto::Pareto;
use crate::base::error::{Result, refuse};
use crate::results::verdict::GREATEST_GOOD_K;

/// With fewer, the tail would have under five.
const FEWEST_DRAWS: usize = 25;

/// A tail of log weights that spans less than this is as good as level, and its shape may be rounding error.
const EVEN: f64 = 1e-3;

pub(super) fn require_draws(draws: usize) -> Result<usize> {
    match draws {
        ..FEWEST_DRAWS => refuse(format!("reweighting needs at least {FEWEST_DRAWS} draws, but the trace has {draws}")),
        _ => Ok(draws),
    }
}

/// How many of the largest weights count as the tail, where each draw is worth `efficiency` independent ones.
pub(crate) fn tail_length(draws: usize, efficiency: f64) -> usize {
    ((3.0 * (draws as f64 / efficiency).sqrt()) as usize).clamp(FEWEST_DRAWS / 5, draws / 5)
}

/// The shape above which this many draws give no reliable estimate.
pub(crate) fn greatest_good_k(draws: usize) -> f64 {
    (1.0 - 1.0 / (draws as f64).log10()).min(GREATEST_GOOD_K)
}

/// Takes the largest weights in rising order, the last of them 1, and the next largest as `cutoff`. Gives the tail's
/// shape, or NaN if none can be fitted, in which case they stay as they are.
pub(super) fn smooth_tail(weights: &mut [f64], cutoff: f64) -> f64 {
    let Some(pareto) = Pareto::fit(&Vec::from_iter(weights.iter().map(|weight| weight - cutoff))) else {
        return f64::NAN;
    };
    let count = weights.len() as f64;
    for (rank, weight) in weights.iter_mut().enumerate() {
        *weight = (cutoff + pareto.quantile((rank as f64 + 0.5) / count)).min(1.0);
    }
    pareto.shape
}

/// Importance weights that add up to 1.
pub(crate) struct Weights {
    pub shares: Vec<f64>,
    /// Infinite if no tail could be fitted.
    pub pareto_k: f64,
}

impl Weights {
    /// From at least `FEWEST_DRAWS` log ratios, of which none is NaN.
    pub fn smoothed(log_ratios: &[f64], tail_length: usize) -> Self {
        let mut order = Vec::from_iter(0..log_ratios.len());
        let by_ratio = |a: &usize, b: &usize| log_ratios[*a].total_cmp(&log_ratios[*b]);
        let (_, &mut cutoff, tail) = order.select_nth_unstable_by(log_ratios.len() - tail_length - 1, by_ratio);
        tail.sort_unstable_by(by_ratio);
        let most = log_ratios[tail[tail_length - 1]];
        let mut shares = Vec::from_iter(log_ratios.iter().map(|ratio| (ratio - most).exp()));
        let mut largest = Vec::from_iter(tail.iter().map(|&draw| shares[draw]));
        let shape = smooth_tail(&mut largest, shares[cutoff]);
        let shape = if most - log_ratios[cutoff] < EVEN { 0.0 } else { shape };
        tail.iter().zip(largest).for_each(|(&draw, weight)| shares[draw] = weight);
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        Self { shares, pareto_k: if shape.is_nan() { f64::INFINITY } else { shape } }
    }
}
