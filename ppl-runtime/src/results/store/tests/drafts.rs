//! What killed writers leave behind, and what living ones hold.

use std::fs;

use super::*;
use crate::results::store::place::Replacement;

fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_save_clears_abandoned_drafts_and_nothing_else() {
    let (folder, path) = scratch();
    let at = |name: &str| folder.path().join(name);
    for draft in [".ppl-partial-killed", ".ppl-partial-0123456789abcdef", ".ppl-partial-my notes", "partial"] {
        fs::create_dir_all(at(draft).join("posterior")).unwrap();
    }
    for file in [".ppl-lock-killed", ".ppl-lock-early", ".ppl-partial-csv"] {
        fs::write(at(file), "").unwrap();
    }
    let living = Replacement::begin(&at("other.zarr")).unwrap();
    fs::write(living.draft.path.join("zarr.json"), "").unwrap();
    specimen().save(&path).unwrap();
    assert_eq!(names_in(&living.draft.path), ["zarr.json"]);
    living.commit().unwrap();
    assert_eq!(names_in(folder.path()), [".ppl-partial-my notes", "fit.zarr", "other.zarr", "partial"]);
}

#[test]
fn writers_in_one_folder_leave_each_other_alone() {
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let path = folder.path().join(format!("{writer}.csv"));
            scope.spawn(move || (0..25).for_each(|_| specimen().save_csv(&path).unwrap()));
        }
    });
    assert_eq!(names_in(folder.path()), ["0.csv", "1.csv", "2.csv", "3.csv"]);
}

#[test]
fn a_draft_that_was_taken_for_abandoned_replaces_nothing() {
    let (folder, path) = scratch();
    specimen().save(&path).unwrap();
    let replacement = Replacement::begin(&path).unwrap();
    let lock = names_in(folder.path()).into_iter().find(|name| name.starts_with(".ppl-lock-")).unwrap();
    // Under Wine, a file that is removed while it is open keeps its name.
    fs::rename(folder.path().join(lock), folder.path().join("cleared")).unwrap();
    assert_fails(replacement.commit(), "abandoned");
    assert_eq!(Trace::load(&path).unwrap(), specimen());
}

#[test]
#[cfg(target_os = "linux")]
#[should_panic(expected = "is open")]
fn these_tests_notice_a_rename_that_windows_would_refuse() {
    let (_folder, path) = scratch();
    specimen().save(&path).unwrap();
    let _open = fs::File::open(path.join("zarr.json")).unwrap();
    _ = specimen().save(&path);
}
