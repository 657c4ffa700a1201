//! Layer 5: runs a model's density and forward kernels on the processor or on a card.

pub(crate) mod centring;
pub(crate) mod choice;
mod cpu;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
pub(crate) mod ensemble;
pub(crate) mod evaluator;
pub(crate) mod forward;
#[cfg(feature = "mpi")]
pub(crate) mod mpi;
pub(crate) mod open;
pub(crate) mod scorer;
pub(crate) mod states;
pub(crate) mod ties;
