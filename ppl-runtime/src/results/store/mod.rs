//! Traces on disk, as uncompressed Zarr v3 that ArviZ opens.

mod attributes;
mod chunk;
mod codings;
mod draft;
mod durable;
mod files;
mod from_tree;
mod gaps;
mod lock;
mod manifest;
mod names;
mod place;
mod progress;
mod read;
mod renaming;
mod same_run;
mod save_and_load;
pub(crate) mod site;
mod stored;
pub(crate) mod stream;
#[cfg(test)]
mod tests;
pub(crate) mod tree;
mod write;
pub(crate) mod writer;
mod zarr;
