//! Writes a file so that it appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::Path;

use super::draft::{DRAFT_PREFIX, Draft};
use super::durable::flush;
use super::files::{during, fresh_id};
use super::lock::PRIVATE;
use super::renaming::rename;
use crate::base::error::{Result, storage};

/// The root of a store that is being written.
#[derive(Clone, Copy)]
pub(super) enum Site<'a> {
    /// No reader sees it yet, and it is sent to disk as a whole.
    Draft(&'a Path),
    /// It is in place and locked, so each file must change in one step.
    Live(&'a Path),
}

impl<'a> Site<'a> {
    pub fn root(self) -> &'a Path {
        let (Self::Draft(root) | Self::Live(root)) = self;
        root
    }

    pub fn write<T>(self, path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> Result<T>) -> Result<T> {
        let Self::Live(root) = self else {
            return Ok(write_new(path, fill)?.0);
        };
        let temporary = root.join(PRIVATE).join(format!("{DRAFT_PREFIX}{}", fresh_id()));
        replace(path, &temporary, flush, fill).inspect_err(|_| _ = fs::remove_file(&temporary))
    }
}

fn write_new<T>(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> Result<T>) -> Result<(T, File)> {
    let mut writer = BufWriter::with_capacity(1 << 16, File::create_new(path)?);
    Ok((fill(&mut writer)?, writer.into_inner().map_err(io::Error::from)?))
}

/// Makes or replaces a file in one step, once `wait` has sent the new contents to disk.
fn replace<T>(
    path: &Path,
    temporary: &Path,
    wait: fn(&File) -> io::Result<()>,
    fill: impl FnOnce(&mut BufWriter<File>) -> Result<T>,
) -> Result<T> {
    let (result, file) = write_new(temporary, fill)?;
    wait(&file)?;
    drop(file);
    rename(temporary, path)?;
    Ok(result)
}

fn replace_through_draft(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
    replace(path, &Draft::beside(path)?.path, File::sync_data, fill)
}

/// Writes a file that the user named: in one step and through any link, or straight into a pipe.
pub(crate) fn write_whole(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
    let outcome = match fs::metadata(path) {
        Ok(found) if found.is_dir() => Err(storage("it is a folder")),
        Ok(found) if found.is_file() => (|| {
            replace_through_draft(&fs::canonicalize(path)?, |writer| {
                _ = writer.get_ref().set_permissions(found.permissions());
                fill(writer)
            })
        })(),
        Ok(_) => (|| {
            let mut writer = BufWriter::new(File::options().write(true).open(path)?);
            fill(&mut writer)?;
            Ok(io::Write::flush(&mut writer)?)
        })(),
        Err(_) => replace_through_draft(path, fill),
    };
    outcome.map_err(|error| during("write", path, error))
}
