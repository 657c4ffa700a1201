//! Puts a finished store in its place, and keeps two writers and other people's files apart.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};

use super::files::{TEMPORARY_PREFIX, fresh_id, sync_folder, temporary_beside};
use super::manifest::Manifest;
use super::storage;
use super::zarr::METADATA;
use crate::Result;

/// The folder of a store that is not part of its Zarr hierarchy.
pub(super) const PRIVATE: &str = ".ppl";

/// The sole right to write to a store. The system releases it if the process dies.
pub(super) struct Lock(File);

impl Lock {
    pub fn take(root: &Path) -> Result<Self> {
        fs::create_dir_all(root.join(PRIVATE))?;
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).open(root.join(PRIVATE).join("lock"))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(storage("another run is writing to it")),
            // Some cluster file systems have no locks. Refusing them would refuse every run there.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Self(file)),
        }
    }

    /// Locks the store that `manifest` came from, unless it has been replaced since.
    pub fn take_on(root: &Path, manifest: &Manifest) -> Result<Self> {
        let lock = Self::take(root)?;
        if Manifest::read(root)?.id != manifest.id {
            return Err(storage("another run is writing to it"));
        }
        Ok(lock)
    }
}

/// A child process that is being spawned shares the file, so closing it would not be enough.
impl Drop for Lock {
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

/// Whether nothing, or only an empty folder, is there.
pub(super) fn is_vacant(path: &Path) -> Result<bool> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == NotFound => Ok(true),
        Err(error) => Err(error.into()),
        Ok(_) => Ok(fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none())),
    }
}

/// A store being built beside the place that it will take. Dropping it removes what is left over.
pub(super) struct Replacement {
    pub target: PathBuf,
    pub draft: PathBuf,
    /// The lock on the trace that is there now.
    pub old: Option<Lock>,
}

impl Replacement {
    pub fn begin(path: &Path) -> Result<Self> {
        let target = match (fs::canonicalize(path), path.parent(), path.file_name()) {
            (Ok(target), ..) => target,
            (Err(error), Some(parent), Some(name)) if error.kind() == NotFound => {
                let parent = fs::canonicalize(Path::new(".").join(parent));
                parent.map_err(|_| storage("the folder that is to hold it does not exist"))?.join(name)
            }
            (Err(error), ..) => return Err(error.into()),
        };
        let mut old = None;
        if !is_vacant(&target)? {
            let refusal = |reason| storage(format!("{reason}; what is there is left alone, so choose another path"));
            let manifest = Manifest::read(&target).map_err(|error| refusal(error.to_string()))?;
            if let Some(file) = foreign_entry(&target, &manifest)? {
                return Err(refusal(format!("`{}` is not part of the trace there", file.display())));
            }
            old = Some(Lock::take_on(&target, &manifest)?);
        }
        let draft = temporary_beside(&target);
        fs::create_dir(&draft)?;
        Ok(Self { target, draft, old })
    }

    pub fn commit(self) -> Result<()> {
        sync_folder(&self.draft);
        if self.old.is_none() {
            // Neither call touches a folder that someone has filled meanwhile.
            _ = fs::remove_dir(&self.target);
            fs::rename(&self.draft, &self.target).map_err(|error| match self.target.exists() {
                true => storage(format!("something else has taken its place ({error})")),
                false => error.into(),
            })?;
        } else if !exchange(&self.draft, &self.target) {
            self.replace_in_two_steps()?;
        }
        sync_folder(self.target.parent().unwrap_or(&self.target));
        Ok(())
    }

    /// A crash between the steps leaves the old trace whole under its name and a suffix.
    pub(super) fn replace_in_two_steps(&self) -> Result<()> {
        let aside = self.target.with_added_extension(format!("old-{}", fresh_id()));
        fs::rename(&self.target, &aside)?;
        if let Err(error) = fs::rename(&self.draft, &self.target) {
            _ = fs::rename(&aside, &self.target);
            return Err(error.into());
        }
        _ = fs::rename(&aside, &self.draft);
        Ok(())
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        self.old = None;
        _ = fs::remove_dir_all(&self.draft);
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(a: &Path, b: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE).is_ok()
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> bool {
    false
}

/// Something in a store that ppl did not put there.
fn foreign_entry(root: &Path, manifest: &Manifest) -> Result<Option<PathBuf>> {
    let stray = |folder: &Path, known: &dyn Fn(&str) -> bool| -> Result<Option<PathBuf>> {
        if !folder.is_dir() {
            return Ok(None);
        }
        for entry in fs::read_dir(folder)? {
            let name = entry?.file_name();
            let text = name.to_string_lossy();
            if !(known(&text) || text == METADATA || text == ".DS_Store" || text.starts_with(TEMPORARY_PREFIX)) {
                return Ok(Some(folder.join(name)));
            }
        }
        Ok(None)
    };
    let is_group = |name: &str| manifest.groups.iter().any(|group| group.node == name);
    let mut found = stray(root, &|name| name == PRIVATE || is_group(name))?;
    for group in &manifest.groups {
        let folder = root.join(&group.node);
        let nodes: std::collections::HashSet<&str> = group.nodes().map(String::as_str).collect();
        found = found.or(stray(&folder, &|name| nodes.contains(name))?);
        for node in nodes {
            found = found.or(stray(&folder.join(node), &|name| name == "c")?);
        }
    }
    Ok(found)
}
