//! A file or folder under construction beside its place, and the clearing of abandoned ones.
//!
//! The draft `.ppl-partial-ID` exists only while its writer locks the file `.ppl-lock-ID`. The system
//! releases that lock if the writer dies. It lies outside the draft because Windows cannot rename or
//! remove a folder that holds an open file.

use std::fs::{self, File};
use std::io;
use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::files::fresh_id;
use super::lock::{self, Lock};

pub(super) const DRAFT_PREFIX: &str = ".ppl-partial-";
const LOCK_PREFIX: &str = ".ppl-lock-";
const ID_LENGTH: usize = 16;

/// Dropping it removes whatever is still at `path`.
pub(super) struct Draft {
    /// Nothing is there at first. A rename from it to a neighbour is atomic.
    pub path: PathBuf,
    // Fields drop in order, so the file is closed before it is removed.
    _lock: Lock,
    lock_file: TempPath,
}

impl Draft {
    /// Also clears the drafts in that folder that no living writer holds.
    pub fn beside(place: &Path) -> io::Result<Self> {
        let place = std::path::absolute(place)?;
        let folder = place.parent().unwrap_or(&place);
        let draft = loop {
            let mut names = tempfile::Builder::new();
            let made = names.prefix(LOCK_PREFIX).rand_bytes(ID_LENGTH).make_in(folder, |path| File::create_new(path));
            let (file, lock_file) = made?.into_parts();
            // Until it is locked, another writer may take the file for an abandoned one.
            if let Some(lock) = Lock::of(file)
                && lock_file.try_exists()?
            {
                let id = id_after(LOCK_PREFIX, &lock_file).unwrap_or_default();
                break Self { path: folder.join(format!("{DRAFT_PREFIX}{id}")), _lock: lock, lock_file };
            }
        };
        clear_abandoned(folder);
        Ok(draft)
    }

    /// False if a writer that could not see the lock, on another machine, has cleared the draft.
    pub fn is_held(&self) -> bool {
        self.lock_file.exists()
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

fn remove(path: &Path) {
    #[cfg(test)]
    crate::results::store::tests::assert_nothing_is_open_in(path);
    _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

fn id_after<'a>(prefix: &str, path: &'a Path) -> Option<&'a str> {
    let id = path.file_name()?.to_str()?.strip_prefix(prefix)?;
    id.bytes().all(|byte| byte.is_ascii_alphanumeric()).then_some(id)
}

/// Whether an entry of a folder is a draft, or the lock of one.
pub(super) fn is_temporary(name: &str) -> bool {
    name.starts_with(DRAFT_PREFIX) || name.starts_with(LOCK_PREFIX)
}

/// What cannot be shown to be abandoned, or cannot be removed, stays.
pub(super) fn clear_abandoned(folder: &Path) {
    let paths: Vec<PathBuf> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    for path in &paths {
        if id_after(LOCK_PREFIX, path).is_some() && path.is_file() {
            // Removing it under a lock keeps a writer that is just starting from relying on it.
            _ = File::open(path).map(|file| file.try_lock_shared().map(|()| fs::remove_file(path)));
        }
    }
    for path in &paths {
        let Some(id) = id_after(DRAFT_PREFIX, path) else { continue };
        let lock = fs::symlink_metadata(folder.join(format!("{LOCK_PREFIX}{id}")));
        // A stream of the first release locks its draft from within.
        if lock.is_err_and(|error| error.kind() == NotFound) && !lock::is_taken(path) {
            // A writer that lives after all then fails, and cannot put half a store in place.
            let doomed = folder.join(format!("{DRAFT_PREFIX}{}", fresh_id()));
            _ = fs::rename(path, &doomed).map(|()| remove(&doomed));
        }
    }
}
