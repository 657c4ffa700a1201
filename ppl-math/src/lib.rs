//! The arithmetic under `ppl`, which knows nothing of models. It may change in any release.
//!
//! Whatever a hot loop calls is generic or `#[inline]`, so that it is compiled into its caller.

pub mod lanes;
pub mod linalg;
#[forbid(unsafe_code)]
pub mod random;
#[forbid(unsafe_code)]
pub mod rows;
#[forbid(unsafe_code)]
pub mod special;
