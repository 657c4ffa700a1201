//! Layer 3: named data, from code or from files, and its binding to a model.

mod bind;
pub(crate) mod column;
mod dimensions;
mod elements;
mod entry;
mod extents;
pub(crate) mod field;
pub(crate) mod input;
mod labels;
pub(crate) mod named;
mod order;
pub(crate) mod read;
mod spelling;
#[cfg(test)]
mod tests;
