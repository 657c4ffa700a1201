//! Summaries are right at any scale, and on a circle.

#[path = "summaries/angles.rs"]
mod angles;
#[path = "summaries/scales.rs"]
mod scales;
#[path = "summaries/table.rs"]
mod table;

use ppl::prelude::*;
use ppl::trace::Array;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

fn normals(seed: u64, count: usize) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| rng.sample(rand_distr::StandardNormal)).collect()
}

fn draws(chains: usize, values: Vec<f64>) -> Array {
    Array::from_draws("x", &[chains, values.len() / chains], values).unwrap()
}

fn posterior(array: Array) -> Trace {
    Trace::new().with("posterior", array).unwrap()
}

fn row(array: Array) -> ppl::SummaryRow {
    posterior(array).summary().rows()[0].clone()
}

fn report(fit: &Trace) -> String {
    let folder = tempfile::tempdir().unwrap();
    fit.report(folder.path().join("fit.html")).unwrap();
    std::fs::read_to_string(folder.path().join("fit.html")).unwrap()
}

#[track_caller]
fn assert_within(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "found {found:e}, expected {expected:e} ± {tolerance:e}");
}
