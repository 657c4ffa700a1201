//! Tuples, libraries, submodels and assignment by element, each against a closed form or a model without them.

mod binding;
mod elements;
mod libraries;
mod submodels;
mod support;
mod tuples;
