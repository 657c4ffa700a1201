//! Building blocks for models, which a [`model!`](crate::model) block imports with `use ppl::blocks::gp;`.
//!
//! Each module is a [`library!`](crate::library), written in the model language. Rust sees none of its
//! items, so its own page lists them. `docs/blocks.md` in the repository has examples.

use crate::library;

mod graph;

// Each file declares the module of its own name.
include!("basis.rs");
include!("gp.rs");
include!("kalman.rs");
include!("priors.rs");
include!("series.rs");
include!("spatial.rs");
