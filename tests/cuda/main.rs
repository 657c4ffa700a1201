//! The CUDA backend against the scalar one, on a card if there is one and otherwise on the emulator.

#![cfg(all(feature = "cuda", target_os = "linux"))]

mod blocks;
mod chains;
mod crews;
mod density;
#[path = "../../ppl-runtime/tests/emulator/mod.rs"]
mod emulator;
mod examples;
mod forward;
#[path = "../soundness/loops/models.rs"]
mod loops;
mod mixed_up;
mod models;
mod refusals;
mod requests;
mod solvers;
mod states;

use ppl::Backend;

fn cuda() -> Backend {
    emulator::provide_card();
    Backend::Cuda
}

/// Irregular numbers between -1 and 1.
fn wave(length: usize, seed: usize) -> Vec<f64> {
    (0..length).map(|at| ((at * at % 9973 + 13 * seed) as f64 * 1.37 + at as f64).sin()).collect()
}

#[track_caller]
fn assert_all_close(found: &[f64], expected: &[f64], what: &str) {
    assert_eq!(found.len(), expected.len(), "{what}");
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        let is_near = expected.is_finite() && (found - expected).abs() <= 1e-9 * expected.abs().max(1.0);
        let is_same = found == expected || found.is_nan() && expected.is_nan();
        assert!(is_near || is_same, "{what}[{at}] is {found}, not {expected}");
    }
}
