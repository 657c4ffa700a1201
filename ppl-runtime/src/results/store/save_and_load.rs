//! The methods by which a user saves and opens a trace.

use std::path::Path;

use super::files::during;
use super::{read, write};
use crate::base::error::Result;
use crate::results::trace::groups::Trace;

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
