//! The CUDA backend. The compiler prints a model's kernels as CUDA C, and this module wraps them
//! in the device library, compiles them on first use with the extents as constants, and runs them.

#![allow(unsafe_code, reason = "NVIDIA's libraries are called through C")]

mod compile;
mod density;
mod direct;
mod driver;
mod forward;
mod program;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod tiles;

pub(crate) use density::DensityOnCard;
pub use direct::{density_on_card, forward_on_card};
pub(crate) use forward::ForwardOnCard;
pub use forward::forward_kernel_time;
pub(crate) use program::Program;
pub use program::{CudaKernels, CudaSource};
