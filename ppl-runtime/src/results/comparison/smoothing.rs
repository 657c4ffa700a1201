//! Leaves one observation out by Pareto-smoothed importance sampling (Vehtari, Gelman and Gabry, 2017).
//!
//! A draw's weight is one over its likelihood. The largest weights are replaced by quantiles of a tail fitted to them.

use super::log_sum_exp;
use super::pareto::Pareto;

/// With fewer, the tail would have under five.
pub(super) const FEWEST_DRAWS: usize = 25;

/// What the draws say of one observation.
pub(super) struct LeftOut {
    /// Its log predictive density, given the other observations.
    pub elpd: f64,
    /// The same given all of them.
    pub fitted: f64,
    /// The shape of the tail of the weights; NaN if none could be fitted.
    pub pareto_k: f64,
}

/// How many of the largest weights count as the tail, where each draw is worth `efficiency` independent ones.
pub(super) fn tail_length(draws: usize, efficiency: f64) -> usize {
    ((3.0 * (draws as f64 / efficiency).sqrt()) as usize).clamp(FEWEST_DRAWS / 5, draws / 5)
}

/// The shape above which this many draws give no reliable estimate.
pub(super) fn greatest_good_k(draws: usize) -> f64 {
    (1.0 - 1.0 / (draws as f64).log10()).min(0.7)
}

/// Takes an observation's finite log likelihood at each draw, and reorders them.
pub(super) fn leave_out(log_likelihoods: &mut [f64], tail_length: usize) -> LeftOut {
    let draws = log_likelihoods.len() as f64;
    log_likelihoods.select_nth_unstable_by(tail_length, f64::total_cmp);
    let (tail, body) = log_likelihoods.split_at_mut(tail_length);
    tail.sort_unstable_by(|a, b| b.total_cmp(a));
    let (least, most) = (tail[tail_length - 1], body.iter().copied().fold(f64::NEG_INFINITY, f64::max));
    if least == most {
        return LeftOut { elpd: most, fitted: most, pareto_k: 0.0 };
    }

    // Weights and likelihoods are both scaled so that the largest is 1, which makes their product `span`.
    let (weight, span) = (|log_likelihood: f64| (least - log_likelihood).exp(), (least - most).exp());
    let add = |(weights, likelihoods): (f64, f64), &own: &f64| {
        let weight = weight(own);
        (weights + weight, likelihoods + if span.is_normal() { span / weight } else { (own - most).exp() })
    };
    let ((body_weight, body_likelihood), (tail_weight, tail_likelihood)) =
        (body.iter().fold((0.0, 0.0), add), tail.iter().fold((0.0, 0.0), add));
    let fitted = most + ((body_likelihood + tail_likelihood) / draws).ln();

    let cutoff = weight(body[0]);
    let Some(pareto) = Pareto::fit(&Vec::from_iter(tail.iter().map(|&own| weight(own) - cutoff))) else {
        return LeftOut { elpd: least + (draws / (body_weight + tail_weight)).ln(), fitted, pareto_k: f64::NAN };
    };
    let quantile = |rank: usize| (cutoff + pareto.quantile((rank as f64 + 0.5) / tail_length as f64)).min(1.0);
    let smoothed = Vec::from_iter((0..tail_length).map(quantile));
    let mut log_terms = Vec::from_iter(smoothed.iter().zip(tail).map(|(weight, own)| weight.ln() + *own));
    // Outside the tail, each weight times its likelihood is the same.
    log_terms.push(least + (body.len() as f64).ln());
    let elpd = log_sum_exp(&log_terms) - (body_weight + smoothed.iter().sum::<f64>()).ln();
    LeftOut { elpd, fitted, pareto_k: pareto.shape }
}
