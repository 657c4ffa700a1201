//! The summary of one element.

use crate::results::trace::array::Array;

pub(crate) const COLUMNS: [&str; 9] =
    ["mean", "sd", "eti89_lb", "eti89_ub", "ess_bulk", "ess_tail", "r_hat", "mcse_mean", "mcse_sd"];

/// The statistics of one element. What cannot be estimated is NaN.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SummaryRow {
    /// The element, such as `mu`, `theta[0]`, `alpha[Aitkin]` or `corr[1, 0]`.
    pub name: String,
    /// The mean of all draws.
    pub mean: f64,
    /// Their standard deviation.
    pub sd: f64,
    /// The lower end of the equal-tailed 89% interval.
    pub eti89_lb: f64,
    /// Its upper end.
    pub eti89_ub: f64,
    /// The effective sample size of the ranks. NaN if all draws are equal.
    pub ess_bulk: f64,
    /// The lesser effective sample size of the 11% and 89% quantiles. NaN if all draws are equal.
    pub ess_tail: f64,
    /// The rank-normalised split R-hat, nested if chains share starts. NaN for one chain, or if all draws are equal.
    pub r_hat: f64,
    /// The Monte Carlo standard error of the mean.
    pub mcse_mean: f64,
    /// The Monte Carlo standard error of the standard deviation.
    pub mcse_sd: f64,
    /// Whether it is a free parameter that some chain never moved.
    pub stuck: bool,
    /// Whether it is an angle. Its mean and standard deviation are then the circular ones, and its
    /// interval lies around that mean, so an end may be beyond ±π.
    pub circular: bool,
}

impl SummaryRow {
    pub(super) fn unknown(array: &Array, element: usize) -> Self {
        let nan = f64::NAN;
        Self {
            name: array.element_name(element),
            mean: nan,
            sd: nan,
            eti89_lb: nan,
            eti89_ub: nan,
            ess_bulk: nan,
            ess_tail: nan,
            r_hat: nan,
            mcse_mean: nan,
            mcse_sd: nan,
            stuck: false,
            circular: array.layout.circular,
        }
    }

    /// In the order of `COLUMNS`.
    pub(crate) fn values(&self) -> [f64; 9] {
        let Self { mean, sd, eti89_lb, eti89_ub, ess_bulk, ess_tail, r_hat, mcse_mean, mcse_sd, .. } = *self;
        [mean, sd, eti89_lb, eti89_ub, ess_bulk, ess_tail, r_hat, mcse_mean, mcse_sd]
    }
}
