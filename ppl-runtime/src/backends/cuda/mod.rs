//! The CUDA backend. The compiler prints a model's kernels as CUDA C, and this module wraps them
//! in the device library, compiles them on first use with the extents as constants, and runs them.

#![allow(unsafe_code, reason = "NVIDIA's libraries are called through C")]

pub(crate) mod compile;
pub(crate) mod density;
pub(crate) mod direct;
mod download;
mod driver;
pub(crate) mod ensemble;
pub(crate) mod forward;
mod nvrtc;
pub(crate) mod program;
pub(crate) mod teams;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod tiles;
