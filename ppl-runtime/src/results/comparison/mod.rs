//! How well fits predict observations that they have not seen, which does so best, and how much they owe to their priors.

pub(crate) mod loo;
mod pareto;
pub(crate) mod parts;
pub(crate) mod ranking;
pub(crate) mod rows;
pub(crate) mod sensitivity;
pub(crate) mod smoothing;
mod stacking;
pub(crate) mod tally;
#[cfg(test)]
mod tests;

/// The sum of one term for each observation, and its standard error over samples of observations.
///
/// The variance is divided by their number less `correction`, for which ArviZ takes 1 for a fit and 0 for a difference.
fn total_with_error(terms: &[f64], correction: f64) -> (f64, f64) {
    let total: f64 = terms.iter().sum();
    let count = terms.len() as f64;
    let variance = terms.iter().map(|term| (term - total / count).powi(2)).sum::<f64>() / (count - correction);
    (total, (count * variance).sqrt())
}

pub(crate) fn log_sum_exp(terms: &[f64]) -> f64 {
    let most = terms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    most + terms.iter().map(|term| (term - most).exp()).sum::<f64>().ln()
}
