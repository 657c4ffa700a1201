//! Layer 8: the `Model` trait, and the builders that its methods return.

mod assertions;
pub(crate) mod calibration;
pub(crate) mod check;
pub(crate) mod density;
pub(crate) mod model;
pub(crate) mod predictive;
pub(crate) mod sampling;
pub(crate) mod smc;
