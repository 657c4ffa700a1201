//! Draws, as groups of named arrays, and what is made from them.

pub(crate) mod array;
pub(crate) mod attribute;
mod bound_data;
pub(crate) mod chain;
pub(crate) mod coding;
pub(crate) mod comparison;
pub(crate) mod dimensions;
pub(crate) mod group;
pub(crate) mod groups;
pub(crate) mod layout;
mod merge;
pub(crate) mod provenance;
pub(crate) mod shards;
#[cfg(test)]
mod tests;
pub(crate) mod values;
