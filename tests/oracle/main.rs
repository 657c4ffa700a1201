//! Holds every distribution to the oracle's values on each backend. See README.md.

mod cases;
mod docs;
mod draws;
#[cfg(all(feature = "cuda", target_os = "linux"))]
#[path = "../../ppl-runtime/tests/emulator/mod.rs"]
mod emulator;
mod kernels;
mod models;
mod table;

use ppl::Backend;
use serde_json::Value;

const BACKENDS: &[Backend] = &[
    Backend::Scalar,
    #[cfg(feature = "simd")]
    Backend::Simd,
];

#[cfg(all(feature = "cuda", target_os = "linux"))]
fn cuda() -> Backend {
    emulator::provide_card();
    Backend::Cuda
}

/// Each of the oracle's distributions, with its models.
fn paired() -> Vec<(Value, models::Entry)> {
    let mut entries = models::entries();
    let pair = |distribution: Value| {
        let at = entries.iter().position(|e| distribution["name"] == e.name);
        (distribution, entries.swap_remove(at.unwrap()))
    };
    let pairs: Vec<_> = table::distributions().into_iter().map(pair).collect();
    assert!(entries.is_empty(), "a distribution has models, but no rows in the oracle");
    pairs
}
