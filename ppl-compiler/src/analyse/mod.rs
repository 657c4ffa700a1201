//! Learns what the runtime must know of how a model uses its data. Nothing here changes the model.

pub mod centring;
pub mod order;
pub mod reuse;
#[cfg(feature = "mpi")]
pub mod sharding;
