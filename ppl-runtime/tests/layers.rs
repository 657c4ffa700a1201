//! The runtime's files import only from their own layer and earlier ones, and never in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const LAYERS: [&str; 8] = ["base", "program", "data", "results", "backends", "run", "inference", "api"];

/// A path from the root of the crate.
type Module = Vec<String>;

/// What one file says, tests apart.
#[derive(Default)]
struct Contents {
    /// Every path that begins with `crate`, `super`, `self` or one of the file's own modules.
    paths: Vec<Module>,
    types: BTreeSet<String>,
    /// The type and the name of each function in an `impl` block without a trait.
    methods: Vec<(String, String)>,
    /// The names that follow a dot or `::`.
    members_used: BTreeSet<String>,
}

fn children(token: Option<&TokenTree>, delimiter: Delimiter) -> Option<Vec<TokenTree>> {
    match token {
        Some(TokenTree::Group(group)) if group.delimiter() == delimiter => Some(group.stream().into_iter().collect()),
        _ => None,
    }
}

/// A token's text, and nothing for a bracketed group or past the end.
fn text(tokens: &[TokenTree], at: usize) -> String {
    tokens.get(at).filter(|token| !matches!(token, TokenTree::Group(_))).map(ToString::to_string).unwrap_or_default()
}

fn is_separator(tokens: &[TokenTree], at: usize) -> bool {
    text(tokens, at) == ":" && text(tokens, at + 1) == ":"
}

/// Follows the path at the front of `tokens`, into each branch of `{..}`.
fn follow(tokens: &[TokenTree], mut path: Module, paths: &mut Vec<Module>) {
    if let Some(branches) = children(tokens.first(), Delimiter::Brace) {
        let branches = branches.split(|token| token.to_string() == ",").filter(|branch| !branch.is_empty());
        return branches.for_each(|branch| follow(branch, path.clone(), paths));
    }
    match text(tokens, 0).as_str() {
        "crate" => path.clear(),
        "super" => drop(path.pop()),
        "self" | "*" => {}
        name => path.push(name.to_owned()),
    }
    if is_separator(tokens, 1) { follow(&tokens[3..], path, paths) } else { paths.push(path) }
}

/// The type and functions of the `impl` block at the front of `tokens`, unless it implements a trait.
fn inherent_methods(tokens: &[TokenTree]) -> Option<Vec<(String, String)>> {
    let end = (0..tokens.len()).find(|&at| children(tokens.get(at), Delimiter::Brace).is_some())?;
    let (mut depth, mut name) = (0, String::new());
    for word in (1..end).map(|at| text(tokens, at)) {
        match word.as_str() {
            "<" => depth += 1,
            ">" => depth -= 1,
            "for" => return None,
            "where" => break,
            _ if depth == 0 => name = word,
            _ => {}
        }
    }
    let body = children(tokens.get(end), Delimiter::Brace)?;
    let functions = (0..body.len()).filter(|&at| text(&body, at) == "fn");
    Some(functions.map(|at| (name.clone(), text(&body, at + 1))).collect())
}

fn read(tokens: &[TokenTree], module: &Module, all: &BTreeSet<&Module>, contents: &mut Contents) {
    for (at, token) in tokens.iter().enumerate() {
        let before = |back: usize| at.checked_sub(back).map(|at| text(tokens, at)).unwrap_or_default();
        let inner = |name: String| [module.clone(), vec![name]].concat();
        match token {
            TokenTree::Group(_) if before(2) == "mod" && before(1) == "tests" => {}
            TokenTree::Group(group) => {
                let module = if before(2) == "mod" { inner(before(1)) } else { module.clone() };
                read(&Vec::from_iter(group.stream()), &module, all, contents);
            }
            TokenTree::Ident(name) if before(1) == "." || at >= 2 && is_separator(tokens, at - 2) => {
                contents.members_used.insert(name.to_string());
            }
            TokenTree::Ident(name) => {
                let name = name.to_string();
                let is_root = ["crate", "super", "self"].contains(&name.as_str()) || all.contains(&inner(name.clone()));
                // `$crate` is in a macro that is expanded in the user's crate.
                if is_root && (is_separator(tokens, at + 1) || text(tokens, at + 1) == "as") && before(1) != "$" {
                    follow(&tokens[at..], module.clone(), &mut contents.paths);
                } else if name == "struct" || name == "enum" {
                    contents.types.insert(text(tokens, at + 1));
                } else if name == "impl" && ["", ";"].contains(&before(1).as_str()) {
                    contents.methods.extend(inherent_methods(&tokens[at..]).unwrap_or_default());
                }
            }
            _ => {}
        }
    }
}

fn layer(module: &Module) -> Option<usize> {
    LAYERS.iter().position(|layer| module.first().is_some_and(|first| first == layer))
}

/// A chain of imports from the last file of `trail` back to a file on it.
fn find_cycle<'a>(
    imports: &BTreeMap<&'a Module, BTreeSet<&'a Module>>,
    trail: &mut Vec<&'a Module>,
    cleared: &mut BTreeSet<&'a Module>,
) -> Option<String> {
    let here = *trail.last()?;
    for &next in &imports[here] {
        if let Some(first) = trail.iter().position(|&module| module == next) {
            let names: Vec<_> = trail[first..].iter().chain([&next]).map(|module| module.join("::")).collect();
            return Some(format!("a cycle: {}", names.join(" -> ")));
        }
        if !cleared.contains(next) {
            trail.push(next);
            if let Some(cycle) = find_cycle(imports, trail, cleared) {
                return Some(cycle);
            }
            trail.pop();
        }
    }
    cleared.insert(here);
    None
}

fn faults(sources: &BTreeMap<Module, String>) -> Vec<String> {
    let all: BTreeSet<&Module> = sources.keys().collect();
    let mut files = BTreeMap::new();
    for (module, source) in sources {
        let tokens = Vec::from_iter(source.parse::<TokenStream>().expect("the source is Rust"));
        read(&tokens, module, &all, files.entry(module).or_default());
    }
    let (mut faults, mut imports) = (Vec::new(), BTreeMap::new());
    for (&module, contents) in &files {
        let (name, own) = (module.join("::"), layer(module));
        let imported: &mut BTreeSet<_> = imports.entry(module).or_default();
        if own.is_none() {
            faults.push(format!("{name} is in no layer"));
        }
        for path in &contents.paths {
            if layer(path).is_none() {
                faults.push(format!("{name} goes through the root for `{}`: name its own module", path.join("::")));
            } else if layer(path) > own {
                faults.push(format!("{name} uses {}, of a later layer", path.join("::")));
            } else {
                // Whoever imports a folder can reach all that is in it.
                let home = all.iter().rfind(|file| path.starts_with(file));
                let within = all.iter().filter(|file| file.starts_with(path));
                imported.extend(within.chain(home).copied().filter(|&file| file != module));
            }
        }
        // A method needs no import, so one that is added to an earlier layer's type is looked for by name.
        for (owner, method) in contents.methods.iter().filter(|(owner, _)| !contents.types.contains(owner)) {
            let homes = files.iter().filter(|(home, other)| other.types.contains(owner) && layer(home) <= own);
            let first = homes.map(|(home, _)| layer(home)).max().unwrap_or(own);
            for (&user, other) in files.iter().filter(|(user, _)| (first..own).contains(&layer(user))) {
                if other.members_used.contains(method) {
                    faults.push(format!("{} calls `{owner}::{method}`, which {name} defines", user.join("::")));
                }
            }
        }
    }
    let mut cleared = BTreeSet::new();
    faults.extend(all.iter().find_map(|&module| find_cycle(&imports, &mut vec![module], &mut cleared)));
    faults
}

fn gather(folder: &Path, module: &Module, sources: &mut BTreeMap<Module, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let inner = if name == "mod" { module.clone() } else { [module.clone(), vec![name.to_owned()]].concat() };
        if name == "tests" || inner == ["lib"] {
            continue;
        } else if path.is_dir() {
            gather(&path, &inner, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            sources.insert(inner, fs::read_to_string(path).unwrap());
        }
    }
}

#[test]
fn imports_point_one_way() {
    let mut sources = BTreeMap::new();
    gather(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &Vec::new(), &mut sources);
    assert!(LAYERS.iter().all(|&layer| sources.contains_key(&vec![layer.to_owned()])));
    let faults = faults(&sources);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_way_round_is_found() {
    let faults_with = |source: &str| {
        let files = [
            ("data", "mod first; mod second;"),
            ("data::first", source),
            ("data::second", "use super::first::Early;"),
            ("run::later", "impl Early { fn late(&self) {} }"),
        ];
        let file = |(module, source): (&str, &str)| {
            let early = if module == "data::first" { "struct Early;" } else { "" };
            (module.split("::").map(str::to_owned).collect(), format!("{early} {source}"))
        };
        faults(&files.map(file).into()).join("\n")
    };
    assert_eq!(faults_with("use crate::base::error::Error; mod tests { use crate::run::later; }"), "");
    for (source, fault) in [
        ("use crate::{base::Error, run::{self, later::Late}};", "of a later layer"),
        ("fn f() { assert!(super::super::run::later::g()); }", "of a later layer"),
        ("use crate::Trace;", "through the root"),
        ("use crate::*;", "through the root"),
        ("use crate as root;", "through the root"),
        ("use super::second::Thing;", "data::first -> data::second -> data::first"),
        ("mod inner { use super::super::second; }", "a cycle"),
        ("use crate::data;", "a cycle"),
        ("fn f(early: Early) { early.late(); }", "calls `Early::late`"),
    ] {
        assert!(faults_with(source).contains(fault), "{source}: {}", faults_with(source));
    }
}
