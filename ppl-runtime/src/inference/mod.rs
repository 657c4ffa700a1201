//! Layer 7: the algorithms. Each takes an erased model, and none is generic over one.

pub(crate) mod approximation;
pub(crate) mod calibration;
pub(crate) mod check;
pub(crate) mod chees;
pub(crate) mod criticism;
mod gibbs;
mod metric;
#[cfg(feature = "nutpie")]
pub(crate) mod nutpie;
pub(crate) mod nuts;
pub(crate) mod predictive;
pub(crate) mod sampler;
pub(crate) mod smc;
