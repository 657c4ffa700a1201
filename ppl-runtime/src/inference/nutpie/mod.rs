//! The samplers of the nuts-rs crate, which is the engine of nutpie.

mod chain;
pub(crate) mod options;
mod target;
