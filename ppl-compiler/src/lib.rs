//! The compiler behind `ppl::model!` and `ppl::library!`. Use it through `ppl`; it may change in any release.
//!
//! Its stages are the folders below, in order, and each imports only those before it.

#![forbid(unsafe_code)]

// What every stage may use.
mod diagnostics;

mod ir;

// The stages that see tokens, with the model IR and the evaluator that they share.
mod syntax;

mod model;

mod evaluate;

mod check;

mod transform;

mod elaborate;

// The stages that do not.
mod analyse;

mod marginalise;

mod lower;

mod optimise;

mod differentiate;

mod precompute;

mod solve;

mod schedule;

mod emit;

// What puts them together.
mod passes;

mod pipeline;

mod editor;

mod expand;

#[cfg(test)]
mod tests;

pub use expand::{expand, expand_built_ins, expand_library, expand_with_libraries};
