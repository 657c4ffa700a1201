//! The folder that each group, variable and dimension gets, and so the name that ArviZ shows.
//!
//! The choice is the same on every system, since a store is often written on one and read on another.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use crate::base::sorting::Arrange;
use crate::results::trace::group::Group;

const LONGEST_NODE: usize = 120;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Group,
    Variable,
    Dim,
}

pub(super) struct Node {
    pub name: String,
    /// A dimension without labels needs no folder, and goes without if that lets it keep its name.
    pub has_folder: bool,
}

/// A name, and the folders that must hold it: one for each group, and last the root.
struct Claim<'a> {
    key: (Kind, &'a str),
    folders: Vec<usize>,
    needs_folder: bool,
}

/// A name gets the same node in every group, since ArviZ pairs the groups' variables by name.
pub(super) fn choose_nodes(groups: &[Group]) -> HashMap<(Kind, &str), Node> {
    let mut taken = Taken { names: HashSet::new(), folders: HashSet::new() };
    let (mut nodes, mut displaced) = (HashMap::new(), Vec::new());
    for claim in claims(groups) {
        let name = escape(claim.key.1);
        if taken.take(&claim, &name, true) {
            nodes.insert(claim.key, Node { name, has_folder: true });
        } else if !claim.needs_folder && taken.take(&claim, &name, false) {
            nodes.insert(claim.key, Node { name, has_folder: false });
        } else {
            displaced.push((claim, name));
        }
    }
    // These come last, so that they take no name that is another's own.
    for (claim, base) in displaced {
        let name = (2..).map(|count| format!("{base}_{count}")).find(|name| taken.take(&claim, name, true));
        nodes.extend(name.map(|name| (claim.key, Node { name, has_folder: true })));
    }
    nodes
}

/// In order of precedence. Variables go before dimensions, except one of the very same name.
fn claims(groups: &[Group]) -> Vec<Claim<'_>> {
    let (mut claims, mut places) = (Vec::new(), HashMap::new());
    let mut claim = |key, folder, needs_folder| {
        let place = *places.entry(key).or_insert(claims.len());
        if place == claims.len() {
            claims.push(Claim { key, folders: Vec::new(), needs_folder });
        }
        claims[place].needs_folder |= needs_folder;
        if claims[place].folders.last() != Some(&folder) {
            claims[place].folders.push(folder);
        }
    };
    for (folder, group) in groups.iter().enumerate() {
        claim((Kind::Group, group.name()), groups.len(), true);
        for array in &group.arrays {
            claim((Kind::Variable, array.name()), folder, true);
            for (dim, labels) in array.dims().iter().zip(&array.layout.labels) {
                claim((Kind::Dim, dim.as_str()), folder, labels.is_some());
            }
        }
    }
    claims.arrange_by_key(|claim| match claim.key {
        (Kind::Dim, "chain" | "draw") | (Kind::Group, _) => 0,
        (Kind::Variable, name) if !places.contains_key(&(Kind::Dim, name)) => 1,
        (Kind::Dim, _) => 2,
        (Kind::Variable, _) => 3,
    });
    claims
}

struct Taken {
    names: HashSet<(usize, String)>,
    /// As [`fold`] gives them.
    folders: HashSet<(usize, String)>,
}

impl Taken {
    /// Whether the name was free wherever the claim needs it.
    fn take(&mut self, claim: &Claim<'_>, name: &str, with_folder: bool) -> bool {
        let everywhere = |name: String| claim.folders.iter().map(move |&folder| (folder, name.clone()));
        let folded = fold(name);
        let clashes = everywhere(name.to_owned()).any(|name| self.names.contains(&name))
            || with_folder && (is_device(&folded) || everywhere(folded.clone()).any(|key| self.folders.contains(&key)));
        if !clashes {
            self.names.extend(everywhere(name.to_owned()));
            self.folders.extend(everywhere(folded).filter(|_| with_folder));
        }
        !clashes
    }
}

/// The same for any two names that Windows or macOS may take for one file.
pub(super) fn fold(name: &str) -> String {
    // Going both ways joins the letters that share only a capital, such as the two small sigmas.
    name.nfd().flat_map(char::to_lowercase).flat_map(char::to_uppercase).nfd().collect()
}

/// Windows keeps these names for devices, in every folder.
fn is_device(folded: &str) -> bool {
    let port = folded.strip_prefix("COM").or(folded.strip_prefix("LPT"));
    matches!(folded, "CON" | "PRN" | "AUX" | "NUL")
        || port.is_some_and(|number| number.parse().is_ok_and(|digit| matches!(digit, '0'..='9' | '¹' | '²' | '³')))
}

fn is_plain(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '-'
}

/// Whether a node from a manifest is unable to lead out of its folder.
pub(super) fn is_safe(node: &str) -> bool {
    may_keep_dots(node) || !node.is_empty() && node.chars().all(|character| is_plain(character) || character == '%')
}

/// Whether it is plain words with dots between, as a submodel's `a.tau` is, and no file that means something else.
fn may_keep_dots(name: &str) -> bool {
    let is_reserved = fold(name) == "ZARR.JSON" || name.split('.').next().is_some_and(|stem| is_device(&fold(stem)));
    !is_reserved && name.split('.').all(|word| !word.is_empty() && word.chars().all(is_plain))
}

/// A name that is safe as a folder and in Zarr, which reserves those that begin with `__`.
fn escape(name: &str) -> String {
    if may_keep_dots(name) && name.len() <= LONGEST_NODE && !name.starts_with("__") {
        return name.to_owned();
    }
    let mut node = String::new();
    for character in name.chars() {
        if node.len() >= LONGEST_NODE {
            break;
        } else if is_plain(character) && !(node == "_" && character == '_') {
            node.push(character);
        } else {
            let bytes = character.encode_utf8(&mut [0; 4]).as_bytes().to_vec();
            node.extend(bytes.iter().map(|byte| format!("%{byte:02X}")));
        }
    }
    if node.is_empty() { "%".to_owned() } else { node }
}
