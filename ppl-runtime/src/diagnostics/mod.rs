//! Summaries of draws, and the verdict on whether to trust them.
//!
//! The estimators are those of Vehtari et al. (2021), "Rank-normalization, folding, and
//! localization", with ArviZ's conventions.

mod autocovariance;
pub(crate) mod circle;
mod convergence;
mod estimates;
mod moments;
mod ranks;
pub(crate) mod scale;
pub(crate) mod scan;
mod screen;
mod summary;
mod table;
mod verdict;

#[cfg(test)]
mod tests;

pub(crate) use estimates::{ESS_PER_CHAIN, R_HAT_LIMIT};
pub(crate) use ranks::quantile;
pub(crate) use summary::COLUMNS;
pub use summary::{Summary, SummaryRow};
pub use verdict::{Problem, ProblemKind, Verdict};
