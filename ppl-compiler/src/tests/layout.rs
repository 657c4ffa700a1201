//! The source tree keeps the shape that `lib.rs` describes.

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

use super::LIBRARY;
use crate::diagnostics::Diagnostics;
use crate::passes::PASSES;
use crate::syntax::library::SOURCES;
use crate::syntax::{self, Body, text};
use crate::transform::TRANSFORMS;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn stages() -> Vec<&'static str> {
    include_str!("../lib.rs").lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect()
}

/// Each file of a module, with its depth below the crate's root and its tokens without their brackets.
fn files(path: &Path, depth: usize) -> Vec<(PathBuf, usize, Vec<String>)> {
    if !path.is_dir() {
        let file = path.with_extension("rs");
        let depth = depth - usize::from(file.ends_with("mod.rs"));
        return vec![(file.clone(), depth, words(fs::read_to_string(file).unwrap().parse().unwrap()))];
    }
    fs::read_dir(path).unwrap().flat_map(|entry| files(&entry.unwrap().path(), depth + 1)).collect()
}

fn words(tokens: TokenStream) -> Vec<String> {
    let word = |token| match token {
        TokenTree::Group(group) => [vec!["{".to_owned()], words(group.stream())].concat(),
        TokenTree::Punct(punct) if punct.as_char() == ':' => Vec::new(),
        other => vec![other.to_string()],
    };
    tokens.into_iter().flat_map(word).collect()
}

#[test]
fn each_stage_imports_only_those_before_it() {
    let stages = stages();
    for (position, stage) in stages.iter().enumerate().take_while(|(_, stage)| **stage != "tests") {
        for (file, depth, words) in files(&root().join(stage), 1) {
            let words = &words[..words.windows(2).position(|pair| pair == ["mod", "tests"]).unwrap_or(words.len())];
            for at in 1..words.len() {
                let from_root =
                    words[at - 1] == "crate" || at >= depth && words[at - depth..at].iter().all(|word| word == "super");
                let is_visibility = at >= 3 && words[at - 3..at - 1] == ["pub", "{"];
                let is_earlier = stages[..=position].contains(&words[at].as_str());
                assert!(!from_root || is_visibility || is_earlier, "{} imports `{}`", file.display(), words[at]);
            }
        }
    }
}

#[test]
fn each_pass_is_in_the_file_of_its_name() {
    let exists = |path: PathBuf| path.is_dir() || path.with_extension("rs").is_file();
    for pass in PASSES {
        assert!(
            ["optimise", "lower", ""].iter().any(|stage| exists(root().join(stage).join(pass.name))),
            "{}",
            pass.name
        );
    }
    for (name, _) in TRANSFORMS {
        assert!(exists(root().join("transform").join(name)), "{name}");
    }
}

#[test]
fn no_stage_knows_a_distribution_by_name() {
    let names: Vec<String> = LIBRARY.with(|library| {
        let distributions = library.iter().filter(|definition| matches!(definition.body, Body::Distribution(_)));
        distributions.map(|definition| format!("{:?}", text(&definition.name))).collect()
    });
    for stage in stages().into_iter().take_while(|&stage| stage != "tests") {
        for (file, _, words) in files(&root().join(stage), 1) {
            assert_eq!(words.iter().find(|word| names.contains(word)), None, "in {}", file.display());
        }
    }
}

#[test]
fn the_library_finds_each_of_its_items_by_name() {
    let (mut diagnostics, mut count) = (Diagnostics::default(), 0);
    LIBRARY.with(|library| {
        for source in SOURCES {
            for whole in syntax::parse(source.parse().unwrap(), true, &mut diagnostics).definitions {
                let found = library.get(&text(&whole.name)).unwrap();
                assert_eq!((&found.name, &found.other_names), (&whole.name, &whole.other_names));
                count += 1;
            }
        }
        assert_eq!(diagnostics.messages(), [""; 0]);
        assert_eq!(library.iter().count(), count, "a name is defined twice");
    });
}
