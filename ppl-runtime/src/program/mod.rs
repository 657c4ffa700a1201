//! Layer 2: what the compiler generates for a model, and that model with its data bound.

pub(crate) mod bound;
pub(crate) mod cache;
mod conditioned;
pub(crate) mod conditions;
#[cfg(feature = "cuda")]
pub(crate) mod cuda_source;
pub(crate) mod erased;
pub(crate) mod explain;
pub(crate) mod external;
pub(crate) mod held;
pub(crate) mod info;
pub(crate) mod kernels;
pub(crate) mod names;
pub(crate) mod preparation;
mod rebind;
mod reference;
pub(crate) mod reuse;
pub(crate) mod sharding;
pub(crate) mod solvers;
mod stack;
pub(crate) mod support;
pub(crate) mod tables;
pub(crate) mod terms;
mod units;
