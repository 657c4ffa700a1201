//! Every test that compiles a model, in one binary.

mod support;

mod design;
mod traces;
