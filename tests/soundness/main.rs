//! Inputs on which a plausible answer would be wrong, each with the right one.
//!
//! These compile many models, so a plain `cargo test` leaves them out: run `cargo test --test soundness`.

#[allow(dead_code, reason = "the suite uses the rest")]
#[path = "../suite/support.rs"]
mod support;

mod causes;
mod convergence;
mod data;
mod default_starts;
mod edges;
mod families;
mod gradients;
mod loops;
mod matrices;
mod prediction;
mod rows;
mod stores;
mod summaries;
