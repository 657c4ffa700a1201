//! Each identifier of a block gets its meaning, and the right one.

use std::collections::BTreeMap;
use std::path::Path;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;

use super::{blocks_in, names_of};
use crate::editor::names::Names;
use crate::editor::{facts, outline, point};
use crate::syntax::text;

/// The words that name nothing.
const KEYWORDS: &str = "_ as const distribution else extern false fn for if in let model mut pub submodel true use \
    bool f64 i64 usize Option require support atoms process may_be_infinite target start end \
    admits conditional marginal simplex zero_sum \
    doc bounds broadcast generated gibbs initval observed ordered pinned solver sum_to rtol atol stiff max_steps";

fn words(tokens: TokenStream) -> Vec<Ident> {
    let one = |token| match token {
        TokenTree::Ident(word) => vec![word],
        TokenTree::Group(group) => words(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(one).collect()
}

fn mentions(names: &Names) -> Vec<Ident> {
    let mut all = names.built_ins.clone();
    all.extend(names.rust.iter().cloned().flat_map(words));
    for library in &names.libraries {
        all.extend(words(library.import.path.to_token_stream()));
        all.extend([&library.import.name].into_iter().chain(&library.uses).chain(&library.calls).cloned());
    }
    for item in &names.items {
        all.extend([&item.name].into_iter().chain(&item.calls).cloned());
        for own in &item.bindings {
            all.extend([&own.name].into_iter().chain(&own.uses).chain(own.dotted.iter().flatten()).cloned());
        }
    }
    all
}

fn blocks_under(folder: &str) -> Vec<TokenStream> {
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder)).unwrap();
    let files = files.map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    // Two of its distributions have the same parameters, so its `system.mean` may mean either.
    let files = files.filter(|path| !path.ends_with("series.rs"));
    let blocks =
        Vec::from_iter(files.flat_map(|path| blocks_in(std::fs::read_to_string(path).unwrap().parse().unwrap())));
    assert!(!blocks.is_empty(), "{folder}");
    blocks
}

#[test]
fn no_name_of_a_sound_block_is_lost() {
    let mut lost = Vec::new();
    for block in ["tests/editor/fixture", "src/blocks"].into_iter().flat_map(blocks_under) {
        let (mut counts, names) = (BTreeMap::<String, i32>::new(), names_of(block.clone()));
        words(block).iter().for_each(|word| *counts.entry(text(word)).or_default() += 1);
        mentions(&names).iter().for_each(|word| *counts.entry(text(word)).or_default() -= 1);
        counts.retain(|word, count| *count > 0 && !KEYWORDS.split(' ').any(|keyword| keyword == word));
        lost.extend(counts.into_keys().map(|word| format!("`{word}` near `{}`", names.items[0].name)));
    }
    assert_eq!(lost, [""; 0]);
}

/// Each binding's kind, name and number of uses.
fn bindings(block: &str) -> String {
    let names = names_of(block.parse().unwrap());
    let all = names.items.iter().flat_map(|item| &item.bindings);
    Vec::from_iter(all.map(|own| format!("{:?} {} {}", own.kind, own.name, own.uses.len()))).join(", ")
}

#[test]
fn names_keep_to_their_scopes() {
    for (body, expected) in [
        ("let a = 1.0; let a = a + a; b = a;", "Local a 2, Local a 1, Variable b 0"),
        ("let a = 1.0; b = { let a = a; a + a } + a;", "Local a 2, Variable b 0, Local a 2"),
        ("let i = 1; for i in 0..i { b[i] = i; } c = i;", "Local i 2, LoopVariable i 2, Variable b 0, Variable c 0"),
        ("let i = 1; b = f(|i| i, i, i);", "Local i 2, Variable b 0, ClosureParameter i 1"),
        ("let exp = 1.0; b = exp(exp).exp();", "Local exp 1, Variable b 0"),
        ("for t in 0..2 { a[t] = b[t]; b[t] = 1.0; }", "LoopVariable t 3, Variable a 0, Variable b 1"),
        ("let (mut a, _) = p; (a, b) = (a, a);", "Local a 3, Variable b 0"),
        ("let rtol = 1.0; #[solver(rtol = rtol)] b = 1.0;", "Local rtol 1, Variable b 0"),
        ("random ~ D(); #[initval(random)] b ~ D(random);", "Variable random 1, Variable b 0"),
        ("target ~ D(); target += target;", "Variable target 1"),
    ] {
        assert_eq!(bindings(&format!("model M() {{ {body} }}")), expected, "{body}");
    }
}

#[test]
fn unfinished_text_keeps_its_names() {
    for (block, expected) in [
        ("model M(x: f64) { a ~ D(x * , x) b ~ D(a); }", "Data x 2, Variable a 1, Variable b 0"),
        ("model M(x: f64) { let c = x. b ~ D(c); }", "Data x 1, Local c 1, Variable b 0"),
        ("model M(x: f64) { let b ~ D(x); for c = b; }", "Data x 1, Variable b 1, Variable c 0"),
        ("model M(x: f64 z) { b = x + z; }", "Data x 1, Data z 1, Variable b 0"),
        ("fn f(u: f64) pub model M(x: f64) { b = x; }", "Parameter u 0, Data x 1, Variable b 0"),
    ] {
        assert_eq!(bindings(block), expected, "{block}");
    }
}

/// The block without each of its tokens in turn.
fn deletions(tokens: &[TokenTree]) -> Vec<TokenStream> {
    let mut all = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let with = |own: Option<TokenTree>| tokens[..at].iter().chain(&own).chain(&tokens[at + 1..]).cloned().collect();
        all.push(with(None));
        if let TokenTree::Group(group) = token {
            let inner = deletions(&Vec::from_iter(group.stream())).into_iter();
            all.extend(inner.map(|inner| with(Some(proc_macro2::Group::new(group.delimiter(), inner).into()))));
        }
    }
    all
}

#[test]
fn a_missing_token_costs_only_the_names_near_it() {
    let block: TokenStream = "
        use a::b as c;
        distribution D<const K: usize>(p: [f64; K]) -> Idx<K> { require p[0] > 0.0; let q = p; fn logp(x) { q[x] } }
        model M<const N: usize>(#[observed] y: [Option<f64>; N]) {
            #[initval(f64::NAN)] s: f64 ~ c::S(::d::E);
            for n in 0..=N { let (u, mut v) = (s.t, 1); v += sum(0..n, |i| i); y[n] ~ D(u); }
        }
        model Last(z: f64) { w ~ Normal(z, z); }"
        .parse()
        .unwrap();
    let tokens = Vec::from_iter(block);
    let (edited, last) = tokens.split_at(tokens.len() - 4);
    for mut block in deletions(edited) {
        block.extend(last.iter().cloned());
        let (names, facts) = (names_of(block.clone()), facts::Facts::default());
        let printed = outline::of_models(&names, &facts::AllFacts::default()).to_string();
        assert_eq!(printed.matches("it . z ;").count(), 2, "{block}");
        let points = String::from_iter(names.items.iter().map(|item| point::model(item, None, &facts).to_string()));
        assert!(points.contains("pub w :"), "{block}");
    }
}
