//! What every test runs over: the backends, and each distribution with its models.

use ppl::Backend;
use serde_json::Value;

use crate::{families, models, table};

pub const BACKENDS: &[Backend] = &[
    Backend::Scalar,
    #[cfg(feature = "simd")]
    Backend::Simd,
];

#[cfg(all(feature = "cuda", target_os = "linux"))]
pub fn cuda() -> Backend {
    crate::emulator::provide_card();
    Backend::Cuda
}

/// Each of the oracle's distributions, with its models.
pub fn paired() -> Vec<(Value, models::Entry)> {
    let mut entries = families::entries();
    let pair = |distribution: Value| {
        let at = entries.iter().position(|e| distribution["name"] == e.name);
        (distribution, entries.swap_remove(at.unwrap()))
    };
    let pairs: Vec<_> = table::distributions().into_iter().map(pair).collect();
    assert!(entries.is_empty(), "a distribution has models, but no rows in the oracle");
    pairs
}
