//! Building blocks for models, which a [`model!`](crate::model) block imports with `use ppl::blocks::gp;`.
//!
//! Each module is a [`library!`](crate::library), written in the model language. Rust sees none of its
//! items, so its own page lists them. `docs/blocks.md` in the repository has examples.

mod graph;

// Each file declares the module of its own name. An editor cannot follow a name into `include!`.
#[path = "basis.rs"]
mod basis_file;
#[path = "gp.rs"]
mod gp_file;
#[path = "kalman.rs"]
mod kalman_file;
#[path = "priors.rs"]
mod priors_file;
#[path = "series.rs"]
mod series_file;
#[path = "spatial.rs"]
mod spatial_file;

pub use basis_file::basis;
pub use gp_file::gp;
use kalman_file::kalman;
pub use priors_file::priors;
pub use series_file::series;
pub use spatial_file::spatial;
