//! Layer 8: the `Model` trait, and the builders that its methods return.

pub(crate) mod approximation;
mod assertions;
pub(crate) mod calibration;
pub(crate) mod check;
pub(crate) mod criticism;
pub(crate) mod density;
pub(crate) mod model;
pub(crate) mod predictive;
#[cfg(feature = "mpi")]
pub(crate) mod ranks;
pub(crate) mod sampling;
pub(crate) mod smc;
pub(crate) mod transforms;
pub(crate) mod untyped;
