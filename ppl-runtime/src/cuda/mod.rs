//! The CUDA backend. The compiler prints a model's kernels as CUDA C, and this module wraps them
//! in the device library, compiles them on first use with the extents as constants, and runs them.

mod compile;
mod driver;
#[cfg(all(test, target_os = "linux"))]
mod tests;
