//! Renames files and folders that other programs may be reading.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

const PATIENCE: Duration = Duration::from_secs(10);

/// Windows refuses while a reader, or a virus scanner, has either side open. That soon passes, and must not end a long run.
pub(super) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let began = Instant::now();
    loop {
        let outcome = fs::rename(from, to);
        let code = outcome.as_ref().err().and_then(io::Error::raw_os_error);
        if !(cfg!(windows) && matches!(code, Some(ACCESS_DENIED | SHARING_VIOLATION))) || began.elapsed() > PATIENCE {
            return outcome;
        }
        thread::sleep(Duration::from_millis(5));
    }
}
