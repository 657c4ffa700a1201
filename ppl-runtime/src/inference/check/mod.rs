//! Checks of a model, each one line in a test.

mod derivatives;
pub(crate) mod findings;
mod finiteness;
pub(crate) mod request;
mod run;
mod samplers;
mod structure;
mod subjects;
mod support;
mod ties;
