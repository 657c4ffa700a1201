//! The one estimator of a metric, which NUTS and SMC share.

pub(crate) mod directions;
pub(crate) mod estimator;
