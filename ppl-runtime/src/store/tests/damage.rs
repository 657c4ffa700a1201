//! Stores that are broken, false or from the future.

use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

/// Loads the specimen with one text replaced in some of its files.
fn load_edited(files: &[&str], from: &str, to: &str) -> crate::Result<Trace> {
    let (_folder, path) = scratch();
    specimen().save(&path).unwrap();
    for file in files {
        let text = fs::read_to_string(path.join(file)).unwrap();
        assert!(text.contains(from), "{text}");
        fs::write(path.join(file), text.replace(from, to)).unwrap();
    }
    Trace::load(&path)
}

#[test]
fn a_newer_format_asks_for_an_upgrade() {
    let newer = load_edited(&["zarr.json"], r#""ppl_format_version":1"#, r#""ppl_format_version":2"#);
    assert_fails(newer, "format version 2, which is newer than the 1 that this release reads");
}

#[test]
fn false_sizes_are_refused_before_any_memory_is_taken() {
    for shape in
        ["[2,4000000000000]", "[4000000000000,4]", "[18446744073709551615,18446744073709551615]", "[2,-4]", "[2]"]
    {
        let edited =
            load_edited(&["sample_stats/diverging/zarr.json"], r#""shape":[2,4]"#, &format!(r#""shape":{shape}"#));
        assert_fails(edited, "the store is damaged");
    }
    assert_fails(load_edited(&["zarr.json"], r#"\"draws\":4"#, r#"\"draws\":5"#), "does not fit the chains");
    assert_fails(load_edited(&["posterior/k/zarr.json"], "little", "big"), "unsupported `codecs`");
    assert_fails(load_edited(&["zarr.json"], r#"\"node\":\"k\""#, r#"\"node\":\"../k\""#), "invalid `ppl_manifest`");
}

#[test]
fn a_lost_or_cut_file_is_named() {
    let (_folder, path) = scratch();
    specimen().save(&path).unwrap();
    for file in [
        "posterior/alpha/c/1/0/0",
        "posterior/J/c/0",
        "posterior/k/zarr.json",
        "posterior/zarr.json",
        "constant_data/c/c",
    ] {
        let whole = fs::read(path.join(file)).unwrap();
        fs::write(path.join(file), &whole[..whole.len() - 1]).unwrap();
        assert_fails(Trace::open(&path), file);
        fs::remove_file(path.join(file)).unwrap();
        assert_fails(Trace::open(&path), &format!("{file}` is missing"));
        fs::write(path.join(file), whole).unwrap();
    }
}

const TOKENS: [&str; 12] = [
    "0",
    "1",
    "3",
    "5",
    "-1",
    "1e308",
    "4294967296",
    "1000000000000000",
    "18446744073709551615",
    "null",
    "[]",
    "[0,0]",
];

/// Cuts a file, changes a byte, or swaps a number for another value.
fn mutate(bytes: &mut Vec<u8>, how: u8, at: Index, with: u8) {
    // A root's own attributes come first, and the copy of all metadata after them is not read.
    let end = bytes.windows(12).position(|word| word == b"consolidated").unwrap_or(bytes.len());
    let follows_punctuation = |&at: &usize| bytes[at].is_ascii_digit() && b":[,".contains(&bytes[at - 1]);
    let numbers: Vec<usize> = (1..end).filter(follows_punctuation).collect();
    match how {
        _ if end == 0 => bytes.push(with),
        0 => bytes.truncate(at.index(end)),
        2.. if !numbers.is_empty() => {
            let start = *at.get(&numbers);
            let digits = bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            bytes.splice(start..start + digits, TOKENS[usize::from(with) % TOKENS.len()].bytes());
        }
        _ => bytes[at.index(end)] = with,
    }
}

#[test]
fn no_damage_makes_loading_panic() {
    let ((_folder, saved), (_other, streamed)) = (scratch(), scratch());
    specimen().save(&saved).unwrap();
    streaming::write_run(&streamed, 7);
    for path in [saved, streamed] {
        let files = files_under(&path);
        let config = Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let edit = (any::<Index>(), 0..6_u8, any::<Index>(), any::<u8>());
        let property = |edits: Vec<(Index, u8, Index, u8)>| {
            let mut originals = Vec::new();
            for (file, how, at, with) in edits {
                let file = if with % 4 == 0 { path.join("zarr.json") } else { file.get(&files).clone() };
                let mut bytes = fs::read(&file).unwrap();
                originals.push((file.clone(), bytes.clone()));
                mutate(&mut bytes, how, at, with / 4);
                fs::write(file, bytes).unwrap();
            }
            let lines = Trace::load(&path).map(|trace| format!("{}\n{}", trace.summary(), trace.verdict()));
            originals.into_iter().rev().for_each(|(file, bytes)| fs::write(file, bytes).unwrap());
            prop_assert!(
                lines
                    .map_or_else(|error| error.to_string().starts_with("cannot load"), |lines| lines.contains("r_hat"))
            );
            Ok(())
        };
        TestRunner::new(config).run(&prop::collection::vec(edit, 1..3), property).unwrap();
    }
}
