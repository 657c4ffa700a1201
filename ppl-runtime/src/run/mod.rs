//! Layer 6: what every algorithm needs in order to run: starts, the chain interface, the runner, and output.

pub(crate) mod apart;
pub(crate) mod chain;
mod collector;
pub(crate) mod conditioning;
pub(crate) mod contents;
pub(crate) mod forward;
pub(crate) mod identity;
pub(crate) mod initial;
mod interrupt;
mod invalid_states;
pub(crate) mod options;
pub(crate) mod output;
pub(crate) mod plan;
pub(crate) mod progress;
pub(crate) mod record;
pub(crate) mod runner;
#[cfg(feature = "mpi")]
pub(crate) mod sharding;
pub(crate) mod stats;
pub(crate) mod stop;
mod team;
pub(crate) mod together;
