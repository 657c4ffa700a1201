//! Saving and loading, damage, and streams that stop at the worst moments.

mod damage;
mod drafts;
mod portability;
mod saving;
mod streaming;

use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::results::trace::array::Array;
use crate::results::trace::chain::{Chain, ChainStatus};
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;
use crate::results::trace::layout::{Freedom, Layout};
use crate::results::trace::values::DataType;

/// A small trace with one of everything. Each store in `tests/fixtures` holds it.
fn specimen() -> Trace {
    let chains = vec![
        Chain::new(0, 4, ChainStatus::Complete).with_attribute("metric", "dense"),
        Chain::new(3, 1, ChainStatus::Failed("no \"luck\"".into())),
    ];
    let padded = |size: usize, step: f64| -> Vec<f64> {
        (0..8 * size).map(|at| if at < 5 * size { at as f64 * step } else { f64::NAN }).collect()
    };
    let labels = ["Aitkin".to_owned(), "Åland".to_owned()];
    let alpha = Layout { freedom: Freedom::Free, ..Layout::scalar("alpha", DataType::Real) };
    let posterior = Group::new("posterior").with_chains(chains.clone()).with_arrays([
        alpha.axis("J", 2, Some(labels.into())).draws(2, 4, padded(2, 0.1)),
        Layout::scalar("k", DataType::Integer).draws(2, 4, padded(1, -2.0)),
    ]);
    let posterior = posterior
        .with_attribute("seed", u64::MAX)
        .with_attribute("rate", 2.0)
        .with_warnings(&["Mind."].into_iter().collect());
    let diverging = Layout::scalar("diverging", DataType::Bool).draws(2, 4, padded(1, 1.0));
    let data = Group::new("constant_data").with_arrays([Array::from_data("c", &[], vec![f64::INFINITY]).unwrap()]);
    let mut groups = vec![posterior, Group::new("sample_stats").with_chains(chains).with_arrays([diverging]), data];
    for group in &mut groups {
        group.attributes.insert("inference_library_version".into(), "0.1.0".into());
    }
    Trace::from_groups(groups)
}

/// A folder that lives as long as the first value, and a path for a store in it.
fn scratch() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("fit.zarr");
    (folder, path)
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, words: &str) {
    let message = message_of(result);
    assert!(message.contains(words), "{message}");
}

fn message_of<T>(result: Result<T>) -> String {
    with_slashes(&result.err().expect("an error").to_string())
}

/// Spells paths the same on every system.
fn with_slashes(text: &str) -> String {
    text.replace(std::path::MAIN_SEPARATOR, "/")
}

/// Windows refuses to rename or remove a folder that holds an open file. Linux can show whether it does.
pub(super) fn assert_nothing_is_open_in(folder: &Path) {
    let descriptors = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    for open in descriptors.filter_map(|descriptor| std::fs::read_link(descriptor.path()).ok()) {
        assert!(!open.starts_with(folder), "`{}` is open", open.display());
    }
}
