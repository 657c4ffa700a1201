//! Distributions in whole models, where the oracle has them one at a time.

mod matrices;
mod mixtures;
mod tails;

use ppl::prelude::*;

/// Each posterior mean must lie within four of its own standard errors of the exact one.
#[track_caller]
fn assert_means(fit: &Trace, exact: &[(&str, f64)]) {
    let summary = fit.summary();
    for &(name, exact) in exact {
        let row = summary.get(name).unwrap();
        assert!((row.mean - exact).abs() < 4.0 * row.mcse_mean && row.r_hat < 1.02, "{name} is {exact}: {row:?}");
    }
}
