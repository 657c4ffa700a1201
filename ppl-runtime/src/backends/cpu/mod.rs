//! The scalar and SIMD backends.

pub(crate) mod duals;
pub(crate) mod ensemble;
pub(crate) mod fallback;
pub(crate) mod forward;
pub(crate) mod reverse;
#[cfg(feature = "simd")]
pub(crate) mod vector;
