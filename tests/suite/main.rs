//! Every test that compiles a model, in one binary.

mod support;

mod design;
mod language;
mod linear_algebra;
mod memory;
mod traces;
mod checks;
mod expect;
mod forward;
mod prediction;
mod smc;
mod starts;
mod transforms;
mod wrappers;
mod rewrites;
mod long_runs;
mod sampling;
