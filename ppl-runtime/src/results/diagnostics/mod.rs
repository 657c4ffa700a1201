//! Summaries of draws, and the verdict on whether to trust them.
//!
//! The estimators are those of Vehtari et al. (2021), "Rank-normalization, folding, and
//! localization", with ArviZ's conventions.

mod autocovariance;
mod causes;
pub(crate) mod circle;
mod convergence;
pub(crate) mod estimates;
mod examine;
mod moments;
mod nesting;
pub(crate) mod ranks;
pub(crate) mod row;
pub(crate) mod scale;
pub(crate) mod scan;
mod screen;
pub(crate) mod summary;
mod table;
#[cfg(test)]
mod tests;
