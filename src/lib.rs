//! Bayesian models in Rust, compiled to fast static-shape code.

pub use ppl_runtime::*;
