//! Stores that are broken, false or from the future.

use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;
use crate::base::error::Result;
use crate::results::trace::values::Values;

/// Loads the specimen with one text replaced in some of its files.
fn load_edited(files: &[&str], from: &str, to: &str) -> Result<Trace> {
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
    let newer = load_edited(&["zarr.json"], r#""ppl_format_version":2"#, r#""ppl_format_version":3"#);
    assert_fails(newer, "format version 3, which is newer than the 2 that this release reads");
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
    assert_fails(
        load_edited(&["zarr.json"], r#"\"draws\":4"#, r#"\"draws\":5"#),
        "`ppl_manifest` that fails its checksum",
    );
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

/// A saved store, and a streamed one whose chains stopped at different draws within a chunk.
fn saved_and_streamed() -> [(tempfile::TempDir, PathBuf); 2] {
    let stores = [scratch(), scratch()];
    specimen()
        .with("observed_data", Array::from_data("n", &[2], vec![3, Values::MISSING]).unwrap())
        .unwrap()
        .save(&stores[0].1)
        .unwrap();
    streaming::abandon_run(&stores[1].1, [5, 3]);
    stores
}

fn is_chunk(store: &Path, file: &Path) -> bool {
    file.strip_prefix(store).unwrap().iter().skip(2).any(|part| part == "c") && !file.ends_with("zarr.json")
}

fn name_in(store: &Path, file: &Path) -> String {
    with_slashes(&format!("{}`", file.strip_prefix(store).unwrap().display()))
}

#[test]
fn one_flipped_bit_in_any_chunk_or_record_is_named() {
    for (_folder, path) in saved_and_streamed() {
        let is_record = |file: &Path| file.file_name().unwrap().to_string_lossy().starts_with("chain-");
        let files: Vec<_> =
            files_under(&path).into_iter().filter(|file| is_chunk(&path, file) || is_record(file)).collect();
        assert!(files.len() > 12);
        for file in files {
            let whole = fs::read(&file).unwrap();
            for at in [0, whole.len() / 2, whole.len() - 5, whole.len() - 1] {
                let mut flipped = whole.clone();
                flipped[at] ^= 0x10;
                fs::write(&file, flipped).unwrap();
                assert_fails(Trace::load(&path), &format!("{} fails its checksum", name_in(&path, &file)));
            }
            fs::write(&file, whole).unwrap();
        }
    }
}

#[test]
fn a_whole_file_in_the_wrong_place_is_named() {
    let [(_saved_folder, saved), (_streamed_folder, streamed)] = saved_and_streamed();
    for (path, a, b) in [
        (&saved, "posterior/alpha/c/0/0/0", "posterior/alpha/c/1/0/0"),
        (&saved, "posterior/k/c/0/0", "posterior/draw/c/0"),
        (&saved, "posterior/alpha/zarr.json", "posterior/k/zarr.json"),
        (&streamed, "posterior/x/c/0/0/0", "posterior/x/c/1/0/0"),
        (&streamed, ".ppl/chain-0", ".ppl/chain-1"),
    ] {
        let swap = || {
            let [first, second] = [a, b].map(|file| fs::read(path.join(file)).unwrap());
            fs::write(path.join(a), second).and(fs::write(path.join(b), first)).unwrap();
        };
        swap();
        let message = message_of(Trace::load(path));
        assert!(message.contains("damaged") && (message.contains(a) || message.contains(b)), "{message}");
        swap();
        Trace::load(path).unwrap();
    }
}

#[test]
fn damage_reaches_every_reader_of_an_open_trace() {
    let (folder, path) = scratch();
    specimen().save(&path).unwrap();
    let (open, file) = (Trace::open(&path).unwrap(), "posterior/alpha/c/0/0/0");
    let mut bytes = fs::read(path.join(file)).unwrap();
    bytes[9] ^= 1;
    fs::write(path.join(file), bytes).unwrap();
    assert_fails(open.posterior("alpha"), file);
    assert_fails(open.summary().get("alpha[Aitkin]"), file);
    assert_fails(open.save_csv(folder.path().join("draws.csv")), file);
    assert_fails(open.save(folder.path().join("copy.zarr")), file);
    assert!(with_slashes(&open.verdict().to_string()).contains(file));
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
