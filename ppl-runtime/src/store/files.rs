//! Files that are written whole or not at all, and read within limits.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Read};
use std::path::{Path, PathBuf};

use super::{damaged, storage};
use crate::Result;

/// The most that a file of metadata, labels or checkpoint may hold.
pub(super) const LARGEST_SMALL_FILE: u64 = 1 << 30;

/// Sixteen hexadecimal digits that no other call gives.
pub(super) fn fresh_id() -> String {
    let unique = (std::process::id(), std::time::SystemTime::now());
    format!("{:016x}", RandomState::new().hash_one(unique))
}

pub(super) const TEMPORARY_PREFIX: &str = ".ppl-partial-";

/// An unused name in the same folder, from which a rename is atomic.
pub(super) fn temporary_beside(path: &Path) -> PathBuf {
    path.with_file_name(format!("{TEMPORARY_PREFIX}{}", fresh_id()))
}

/// Makes a file that is not there yet, and waits until its contents are on disk.
pub(super) fn write_new(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
    let mut writer = BufWriter::with_capacity(1 << 16, File::create_new(path)?);
    fill(&mut writer)?;
    Ok(writer.into_inner().map_err(io::Error::from)?.sync_data()?)
}

/// Makes or replaces a file in one step.
pub(super) fn replace(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
    let temporary = temporary_beside(path);
    let outcome = write_new(&temporary, fill).and_then(|()| Ok(fs::rename(&temporary, path)?));
    if outcome.is_err() {
        _ = fs::remove_file(&temporary);
    }
    outcome
}

/// Writes a file that the user named: in one step and through any link, or straight into a pipe.
pub(crate) fn write_whole(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
    let outcome = match fs::metadata(path) {
        Ok(found) if found.is_dir() => Err(storage("it is a folder")),
        Ok(found) if found.is_file() => (|| {
            replace(&fs::canonicalize(path)?, |writer| {
                _ = writer.get_ref().set_permissions(found.permissions());
                fill(writer)
            })
        })(),
        Ok(_) => (|| {
            let mut writer = BufWriter::new(File::options().write(true).open(path)?);
            fill(&mut writer)?;
            Ok(io::Write::flush(&mut writer)?)
        })(),
        Err(_) => replace(path, fill),
    };
    outcome.map_err(|error| super::during("write", path, error))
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

/// Makes renames in a folder survive a power cut, on the systems that allow it.
pub(super) fn sync_folder(path: &Path) {
    _ = File::open(path).and_then(|folder| folder.sync_all());
}
