//! Judges a fit by reweighting its draws, with the model at hand: cross-validation, and sensitivity to the prior.

mod fitted;
mod integration;
pub(crate) mod loo;
mod matching;
pub(crate) mod power;
mod stream;
mod units;
