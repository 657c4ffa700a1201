//! Puts a finished store in its place, without harm to another writer or to other people's files.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};

use super::draft::{Draft, is_temporary};
use super::durable::{sync_folder, sync_tree};
use super::files::fresh_id;
use super::lock::{self, Lock, PRIVATE, contested};
use super::manifest::Manifest;
use super::names::fold;
use super::zarr::METADATA;
use crate::base::error::{Result, storage};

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
    pub draft: Draft,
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
            old = Some(Lock::take(&target, &manifest)?);
        }
        let draft = Draft::beside(&target)?;
        fs::create_dir(&draft.path)?;
        Ok(Self { target, draft, old })
    }

    pub fn commit(mut self) -> Result<()> {
        let (draft, target) = (&self.draft.path, &self.target);
        sync_tree(draft)?;
        if !self.draft.is_held() {
            return Err(storage("another process took the unfinished store for an abandoned one, and removed it"));
        }
        // Windows cannot rename a folder that holds an open file, so the old lock goes first. For the
        // same reason a writer that takes it just then stops the rename there; elsewhere it is undone.
        if self.old.take().map(drop).is_none() {
            // Neither call touches a folder that someone has filled meanwhile.
            _ = fs::remove_dir(target);
            rename(draft, target).map_err(|error| match target.exists() {
                true => storage(format!("something else has taken its place ({error})")),
                false => error.into(),
            })?;
        } else if !exchange(draft, target) {
            replace_in_two_steps(draft, target)?;
        } else if lock::is_taken(draft) && exchange(draft, target) {
            return Err(contested());
        }
        sync_folder(target.parent().unwrap_or(target));
        Ok(())
    }
}

/// A crash between the steps leaves the old trace whole under its name and a suffix.
pub(super) fn replace_in_two_steps(draft: &Path, target: &Path) -> Result<()> {
    let aside = target.with_added_extension(format!("old-{}", fresh_id()));
    rename(target, &aside)?;
    let outcome = if lock::is_taken(&aside) { Err(contested()) } else { rename(draft, target).map_err(Into::into) };
    _ = rename(&aside, if outcome.is_ok() { draft } else { target });
    outcome
}

fn rename(from: &Path, to: &Path) -> std::io::Result<()> {
    #[cfg(test)]
    crate::results::store::tests::assert_nothing_is_open_in(from);
    super::renaming::rename(from, to)
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(a: &Path, b: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    #[cfg(test)]
    [a, b].into_iter().for_each(crate::results::store::tests::assert_nothing_is_open_in);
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
            if !(known(&text) || text == METADATA || text == ".DS_Store" || is_temporary(&text)) {
                return Ok(Some(folder.join(name)));
            }
        }
        Ok(None)
    };
    // Some file systems give names back in another Unicode form.
    let is_group = |name: &str| manifest.groups.iter().any(|group| fold(&group.node) == fold(name));
    let mut found = stray(root, &|name| name == PRIVATE || is_group(name))?;
    for group in &manifest.groups {
        let folder = root.join(&group.node);
        let nodes: HashSet<String> = group.nodes().map(|node| fold(node)).collect();
        found = found.or(stray(&folder, &|name| nodes.contains(&fold(name)))?);
        for node in group.nodes() {
            found = found.or(stray(&folder.join(node), &|name| name == "c")?);
        }
    }
    Ok(found)
}
