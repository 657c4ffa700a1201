//! Waits for writes to reach the disk, with as few of the slow waits as each system allows.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Hands a file's contents to the drive. On macOS they may then lie in the drive's cache until the
/// next [`File::sync_all`] of any file, which empties that cache and is many times slower.
pub(super) fn flush(file: &File) -> io::Result<()> {
    #[cfg(target_os = "macos")]
    return Ok(rustix::fs::fsync(file)?);
    #[cfg(not(target_os = "macos"))]
    file.sync_data()
}

/// The same for the names in a folder, on the systems that can open one.
pub(super) fn flush_folder(path: &Path) {
    _ = File::open(path).and_then(|folder| flush(&folder));
}

/// Makes the names in a folder, and all that was flushed before, survive a power cut.
pub(super) fn sync_folder(path: &Path) {
    _ = File::open(path).and_then(|folder| folder.sync_all());
}

/// Makes everything under a folder survive a power cut.
pub(super) fn sync_tree(root: &Path) -> io::Result<()> {
    // One call covers the whole file system. A sandbox may forbid it.
    #[cfg(target_os = "linux")]
    if rustix::fs::syncfs(File::open(root)?).is_ok() {
        return Ok(());
    }
    flush_tree(root)?;
    sync_folder(root);
    Ok(())
}

fn flush_tree(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        // Windows flushes only a file that is open for writing.
        if path.is_dir() { flush_tree(&path) } else { flush(&File::options().write(true).open(path)?) }?;
    }
    flush_folder(folder);
    Ok(())
}
