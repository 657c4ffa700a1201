//! Reads the small files of a store, and says when they are damaged.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::path::Path;

use crate::base::error::{Error, Result, storage};

/// The most that a file of metadata, labels or checkpoint may hold.
pub(super) const LARGEST_SMALL_FILE: u64 = 1 << 30;

/// Sixteen hexadecimal digits that no other call gives.
pub(super) fn fresh_id() -> String {
    let unique = (std::process::id(), std::time::SystemTime::now());
    format!("{:016x}", RandomState::new().hash_one(unique))
}

/// The size of a file of the store. Opening anything but a plain file could block for ever.
pub(super) fn size_of_file(path: &Path) -> Result<u64> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() => Ok(found.len()),
        Ok(_) => Err(damaged(path, "is not a plain file")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(damaged(path, "is missing")),
        Err(error) => Err(storage(format!("`{}`: {error}", path.display()))),
    }
}

pub(super) fn read_small(path: &Path) -> Result<Vec<u8>> {
    if size_of_file(path)? > LARGEST_SMALL_FILE {
        return Err(damaged(path, "is larger than 1 GiB"));
    }
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(LARGEST_SMALL_FILE).read_to_end(&mut bytes));
    read.map_err(|error| storage(format!("`{}`: {error}", path.display())))?;
    Ok(bytes)
}

pub(super) fn read_json(path: &Path) -> Result<serde_json::Value> {
    let parsed = serde_json::from_slice(&read_small(path)?);
    parsed.map_err(|error| damaged(path, format!("is not valid JSON ({error})")))
}

pub(super) fn damaged(file: &Path, fault: impl std::fmt::Display) -> Error {
    storage(format!("the store is damaged: `{}` {fault}", file.display()))
}

pub(crate) fn during(action: &str, path: &Path, error: Error) -> Error {
    Error::new(error.kind(), format!("cannot {action} `{}`: {error}", path.display()))
}
