//! Layer 3: named data, from code or from files, and its binding to a model.

mod bind;
pub(crate) mod calendar;
pub(crate) mod column;
mod dimensions;
mod dropped;
mod elements;
mod entry;
mod extents;
pub(crate) mod field;
pub(crate) mod flat;
pub(crate) mod input;
mod labels;
mod matrix;
pub(crate) mod named;
mod order;
mod picking;
mod prepare;
pub(crate) mod read;
pub(crate) mod setting;
#[cfg(feature = "mpi")]
pub(crate) mod shards;
mod spelling;
#[cfg(test)]
mod tests;
mod timeline;
