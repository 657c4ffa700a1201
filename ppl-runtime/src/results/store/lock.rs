//! Keeps two writers of one store apart.

use std::fs::{self, File, TryLockError};
use std::path::Path;

use super::manifest::Manifest;
use crate::base::error::{Error, Result, storage};

/// The folder of a store that is not part of its Zarr hierarchy.
pub(super) const PRIVATE: &str = ".ppl";
const FILE: &str = "lock";

/// The sole right to write to something. The system releases it if the process dies.
pub(super) struct Lock(File);

impl Lock {
    /// `None` if someone else holds the file.
    pub fn of(file: File) -> Option<Self> {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => None,
            // Some cluster file systems have no locks. Refusing them would refuse every run there.
            Ok(()) | Err(TryLockError::Error(_)) => Some(Self(file)),
        }
    }

    /// Locks the store that `manifest` came from, unless it has been replaced since.
    pub fn take(root: &Path, manifest: &Manifest) -> Result<Self> {
        fs::create_dir_all(root.join(PRIVATE))?;
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).open(root.join(PRIVATE).join(FILE))?;
        let lock = Self::of(file).ok_or_else(contested)?;
        if Manifest::read(root)?.id == manifest.id { Ok(lock) } else { Err(contested()) }
    }
}

/// A child process that is being spawned shares the file, so closing it would not be enough.
impl Drop for Lock {
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

/// Whether a writer holds the store at `root`.
pub(super) fn is_taken(root: &Path) -> bool {
    let file = File::open(root.join(PRIVATE).join(FILE));
    file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

pub(super) fn contested() -> Error {
    storage("another run is writing to it")
}
