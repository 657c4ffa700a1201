//! Bayesian models in Rust, compiled to fast static-shape code.

pub use ppl_macros::model;
pub use ppl_runtime::*;

/// The names that most programs need.
pub mod prelude {
    pub use ppl_macros::model;
    pub use ppl_runtime::prelude::*;
}
