//! The distributions and functions that every model can use, written in the model language.

use std::cell::OnceCell;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Definition;
use crate::diagnostics::Diagnostics;

/// An item starts at the margin, and its other lines are indented or close a bracket.
pub const SOURCES: &[&str] = &[
    include_str!("../../library/builtins.ppl"),
    include_str!("../../library/arrays.ppl"),
    include_str!("../../library/transforms.ppl"),
    include_str!("../../library/special.ppl"),
    include_str!("../../library/real_line.ppl"),
    include_str!("../../library/positive.ppl"),
    include_str!("../../library/bounded.ppl"),
    include_str!("../../library/counts.ppl"),
    include_str!("../../library/categories.ppl"),
    include_str!("../../library/multivariate.ppl"),
    include_str!("../../library/matrices.ppl"),
    include_str!("../../library/skewed.ppl"),
    include_str!("../../library/extremes.ppl"),
    include_str!("../../library/lifetimes.ppl"),
    include_str!("../../library/rice.ppl"),
    include_str!("../../library/wiener.ppl"),
    include_str!("../../library/hypergeometric.ppl"),
    include_str!("../../library/wrappers.ppl"),
    include_str!("../../library/mixtures.ppl"),
];

/// The built-ins that have no definition in the model language.
pub const DECLARATIONS: &str = include_str!("../../library/intrinsics.ppl");
pub static INTRINSICS: LazyLock<Vec<&str>> = LazyLock::new(|| declared("pub intrinsic "));
pub static BUILT_IN_METHODS: LazyLock<Vec<&str>> = LazyLock::new(|| declared("pub method "));
pub static TYPES: LazyLock<Vec<&str>> = LazyLock::new(|| declared("pub type "));

fn declared(keywords: &str) -> Vec<&'static str> {
    DECLARATIONS.lines().filter_map(|line| line.strip_prefix(keywords)?.split(['(', '<', ';']).next()).collect()
}

/// The text of each item, by name.
static TEXTS: LazyLock<FxHashMap<&str, (usize, &str)>> = LazyLock::new(|| {
    let items = SOURCES.iter().flat_map(|source| named_texts(source));
    items.enumerate().map(|(position, (name, text))| (name, (position, text))).collect()
});

/// Tokens do not outlive a macro call, so each call parses anew, but only the items that it reaches.
pub struct Library {
    parsed: Vec<OnceCell<Box<Definition>>>,
}

impl Default for Library {
    fn default() -> Self {
        Library { parsed: TEXTS.iter().map(|_| OnceCell::new()).collect() }
    }
}

impl Library {
    pub fn get(&self, name: &str) -> Option<&Definition> {
        let &(position, text) = TEXTS.get(name)?;
        Some(self.parsed[position].get_or_init(|| Box::new(parse_item(text))))
    }

    /// This parses every item, so it is for hints and tests.
    pub fn iter(&self) -> impl Iterator<Item = &Definition> {
        TEXTS.keys().filter_map(|name| self.get(name))
    }
}

/// Finds the items without making tokens. Each text runs on through the comments of the next item.
fn named_texts(source: &str) -> Vec<(&str, &str)> {
    let (mut starts, mut attributes, mut offset) = (Vec::new(), None, 0);
    for line in source.split('\n') {
        match line.as_bytes() {
            [b'#', ..] => attributes = attributes.or(Some(offset)),
            [b'a'..=b'z', ..] => {
                let name = line.split(['(', '<']).next().and_then(|header| header.rsplit(' ').next());
                starts.push((name.unwrap_or_default(), attributes.take().unwrap_or(offset)));
            }
            _ => {}
        }
        offset += line.len() + 1;
    }
    let ends = starts.iter().skip(1).map(|&(_, start)| start).chain([source.len()]);
    starts.iter().zip(ends).map(|(&(name, start), end)| (name, &source[start..end])).collect()
}

fn parse_item(text: &str) -> Definition {
    let mut diagnostics = Diagnostics::default();
    // The next item's documentation would be tokens with no item.
    let tokens = text.split("\n///").next().unwrap_or_default().parse().unwrap_or_default();
    match super::parse(tokens, true, &mut diagnostics).definitions.pop() {
        Some(definition) if diagnostics.error_count() == 0 => definition,
        _ => unreachable!("a test parses the whole library, yet {text} gives {}", diagnostics.into_tokens()),
    }
}
