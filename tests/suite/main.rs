//! Every test that compiles a model, in one binary.

mod support;

mod checks;
mod chees;
mod data;
mod design;
mod expect;
mod forward;
mod language;
mod linear_algebra;
mod long_runs;
mod memory;
mod plots;
mod prediction;
mod preparing;
mod rewrites;
mod sampling;
mod smc;
mod starts;
mod traces;
mod transforms;
mod wrappers;
