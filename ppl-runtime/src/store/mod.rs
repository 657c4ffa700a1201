//! Traces on disk, as uncompressed Zarr v3 that ArviZ opens.

mod attributes;
mod chunk;
mod draft;
mod durable;
mod files;
mod gaps;
mod lock;
mod manifest;
mod names;
mod place;
mod progress;
mod read;
mod same_run;
mod stored;
mod stream;
mod write;
mod writer;
mod zarr;

#[cfg(test)]
mod tests;

use std::path::Path;

pub(crate) use files::write_whole;
pub(crate) use stream::{Stream, StreamGroup, StreamPlan};
pub(crate) use writer::ChainWriter;

use crate::trace::Trace;
use crate::{Error, ErrorKind, Result};

impl Trace {
    /// Writes every group to a Zarr store, which ArviZ opens with `from_zarr`.
    ///
    /// The store appears whole or not at all. It replaces an earlier trace or an empty folder;
    /// anything else at `path` is an error, and is left alone.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        write::save(self, path).map_err(|error| during("save a trace to", path, error))
    }

    /// Reads a whole store into memory. Of an unfinished run it gives the committed draws.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        read::load(path).map_err(|error| during("load", path, error))
    }

    /// Opens a store, but reads each variable only when it is first asked for.
    ///
    /// The store must stay in place. Summaries, reports and exports read it piece by piece, so it
    /// may be larger than memory.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let opened = read::open(path).map_err(|error| during("open", path, error))?;
        Ok(opened.into_trace())
    }
}

fn storage(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Storage, message)
}

fn damaged(file: &Path, fault: impl std::fmt::Display) -> Error {
    storage(format!("the store is damaged: `{}` {fault}", file.display()))
}

pub(crate) fn during(action: &str, path: &Path, error: Error) -> Error {
    Error::new(error.kind(), format!("cannot {action} `{}`: {error}", path.display()))
}
