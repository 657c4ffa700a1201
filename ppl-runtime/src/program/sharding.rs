//! What a model knows of its rows when they are divided among processes.
//!
//! Such a model is bound to no rows at all, and its pins hold their values over all of them. So starts, draws and the
//! trace need nothing from other processes: only the density does.

use std::any::Any;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use super::terms::Terms;

pub(crate) struct Sharding {
    pub dim: usize,
    /// For each rank, how many rows it has, and a digest of them.
    pub parts: Vec<(usize, u64)>,
    /// The pins that are made from the rows, each with its entry of `Bound::data`.
    pub pins: Vec<(&'static str, usize)>,
    /// What `WorkPlan::cycles` comes to over all the ranks.
    pub cycles: f64,
    pub shards: Arc<dyn Shards>,
}

/// The way to the rows. A backend knows its type, and asks it for gradients.
pub(crate) trait Shards: Any + Send + Sync + UnwindSafe + RefUnwindSafe {
    /// Adds what the rows bring to the terms, at a position that has the coordinates of any conditioned latents.
    fn add_terms(&self, position: &[f64], terms: &mut Terms);
}

impl fmt::Debug for Sharding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sharding").field("dim", &self.dim).field("parts", &self.parts).finish_non_exhaustive()
    }
}
