//! A model's text in a standard form, by which a stored run tells whether its model was edited.
//!
//! Stores hold a digest of this text, so it must stay the same in later releases. It is made from
//! tokens and not from the syntax tree, so that new syntax is covered and old syntax is unaffected.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::imports::Unparsed;
use super::{split_items, text};

/// The attributes that have no bearing on what a model means.
const INCIDENTAL: [&str; 5] = ["doc", "allow", "expect", "deprecated", "without"];

/// One item of a block.
#[derive(Default)]
struct Item {
    words: Vec<String>,
    /// The names that stand before arguments.
    calls: BTreeSet<String>,
    /// Those of them that follow another name and `::`, each after that name.
    imported_calls: BTreeSet<(String, String)>,
}

/// A Rust path in the same standard form.
pub fn standard_path(path: &TokenStream) -> String {
    Item::of(path.clone()).words.concat()
}

/// The items of a block, and then of each module that it imports.
pub struct Sources(Vec<Items>);

/// The items of one block, by name.
#[derive(Default)]
struct Items {
    models: BTreeMap<String, Item>,
    definitions: BTreeMap<String, Item>,
    imports: BTreeMap<String, usize>,
}

impl Sources {
    pub fn of(blocks: &[Unparsed]) -> Self {
        let by_name = |block: &Unparsed| {
            let mut items = Items { imports: block.imports.iter().cloned().collect(), ..Items::default() };
            for (keyword, name, item) in split_items(block.tokens.clone()).into_iter().filter_map(named_item) {
                match keyword.as_str() {
                    "use" => None,
                    "model" => items.models.insert(name, item),
                    _ => items.definitions.insert(name, item),
                };
            }
            items
        };
        Sources(blocks.iter().map(by_name).collect())
    }

    /// The model, and then by name each definition that it reaches, a line each. One from a module
    /// begins with the names of the imports that first led there.
    pub fn standard_text(&self, model: &str) -> String {
        let own = self.0[0].models.get(model);
        let (mut reached, mut waiting) = (BTreeMap::new(), Vec::from_iter(own.map(|item| (0, item))));
        let mut routes = BTreeMap::from([(0, String::new())]);
        while let Some((home, caller)) = waiting.pop() {
            let mut callees = Vec::from_iter(caller.calls.iter().map(|name| (home, name)));
            for (module, name) in &caller.imported_calls {
                let Some(&other) = self.0[home].imports.get(module) else { continue };
                let route = format!("{}{module} :: ", routes[&home]);
                routes.entry(other).or_insert(route);
                callees.push((other, name));
            }
            for (home, name) in callees {
                if let Some(item) = self.0[home].definitions.get(name)
                    && reached.insert((routes[&home].clone(), name), item).is_none()
                {
                    waiting.push((home, item));
                }
            }
        }
        let callees = reached.into_iter().map(|((route, _), item)| route + &item.words.join(" "));
        own.map(|item| item.words.join(" ")).into_iter().chain(callees).collect::<Vec<_>>().join("\n")
    }
}

/// An item's keyword and name, and the item without its visibility.
fn named_item(tokens: TokenStream) -> Option<(String, String, Item)> {
    let mut item = Item::of(tokens);
    let mut depth = 0;
    let mut is_outside = |word: &String| {
        depth += i32::from(matches!(word.as_str(), "(" | "[")) - i32::from(matches!(word.as_str(), ")" | "]"));
        depth == 0
    };
    let outer: Vec<usize> = (0..item.words.len()).filter(|&at| is_outside(&item.words[at])).collect();
    let is_keyword = |at: &&usize| !matches!(item.words[**at].as_str(), "#" | "]" | ")" | "pub" | "extern");
    let keyword = *outer.iter().find(is_keyword)?;
    let (kind, name) = (item.words[keyword].clone(), item.words.get(keyword + 1)?.clone());
    // Only attributes, which end with a bracket, stay in front.
    let attributes = outer.iter().rfind(|&&at| at < keyword && item.words[at] == "]").map_or(0, |at| at + 1);
    item.words.drain(attributes..keyword);
    Some((kind, name, item))
}

impl Item {
    fn of(tokens: TokenStream) -> Self {
        let mut item = Self::default();
        item.extend(tokens);
        item
    }

    fn extend(&mut self, tokens: TokenStream) {
        let mut previous = None;
        for token in tokens {
            match (&token, &previous) {
                (TokenTree::Group(group), Some(TokenTree::Punct(hash)))
                    if hash.as_char() == '#' && is_incidental(group.stream()) =>
                {
                    self.words.pop();
                }
                (TokenTree::Group(group), _) => {
                    let (open, close) = match group.delimiter() {
                        Delimiter::Brace => ("{", "}"),
                        Delimiter::Bracket => ("[", "]"),
                        // What another macro passed on is one operand, as if it were in parentheses.
                        Delimiter::None if group.stream().into_iter().count() <= 1 => ("", ""),
                        Delimiter::Parenthesis | Delimiter::None => ("(", ")"),
                    };
                    if group.delimiter() == Delimiter::Parenthesis {
                        self.note_call();
                    }
                    self.push(open);
                    self.extend(group.stream());
                    self.push(close);
                }
                (TokenTree::Ident(name), _) => self.push(&text(name)),
                (TokenTree::Punct(punct), _) => self.push(&punct.to_string()),
                (TokenTree::Literal(literal), _) => {
                    // Another macro may pass a negative number on as one token.
                    let value = number(syn::Lit::new(literal.clone())).unwrap_or_else(|| literal.to_string());
                    self.push(if value.starts_with('-') { "-" } else { "" });
                    self.push(value.trim_start_matches('-'));
                }
            }
            previous = Some(token);
        }
    }

    fn note_call(&mut self) {
        self.calls.extend(self.words.last().cloned());
        if let [.., module, first, second, name] = &self.words[..]
            && [first, second] == [":", ":"]
        {
            self.imported_calls.insert((module.clone(), name.clone()));
        }
    }

    fn push(&mut self, word: &str) {
        if matches!(word, ")" | "]" | "}" | ">") {
            self.words.pop_if(|last| last == ",");
        }
        if !word.is_empty() {
            self.words.push(word.to_owned());
        }
    }
}

fn is_incidental(attribute: TokenStream) -> bool {
    let words = Item::of(attribute).words;
    words.iter().find(|word| *word != "(").is_some_and(|name| INCIDENTAL.contains(&name.as_str()))
}

/// The same for every way to write one number, such as `1e3` and `1_000.0`.
fn number(literal: syn::Lit) -> Option<String> {
    let digits = match &literal {
        syn::Lit::Int(integer) if !integer.suffix().starts_with('f') => {
            return Some(integer.base10_digits().to_owned());
        }
        syn::Lit::Int(integer) => integer.base10_digits(),
        syn::Lit::Float(real) => real.base10_digits(),
        _ => return None,
    };
    let value: f64 = digits.parse().ok()?;
    Some(format!("{}f{:x}", if value.is_sign_negative() { "-" } else { "" }, value.abs().to_bits()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLOCK: &str = "
        fn twice(x: f64) -> f64 { 2.0 * x }
        fn unused(x: f64) -> f64 { x + 7.0 }
        distribution Bump(m: f64) { fn logp(x) { -(x - m).twice().abs() } }
        extern fn call(x: f64) -> f64 = in_rust;
        model Other() { z ~ Normal(0.0, 9.0); }
        model M<const N: usize>(#[observed] y: [f64; N]) {
            let unused = 1e3;
            #[bounds(0.5..)] a ~ Normal(0.0, unused);
            y ~ Bump(call(a));
        }";

    fn after(from: &str, to: &str) -> String {
        assert!(BLOCK.contains(from), "{from}");
        standard_text(&BLOCK.replace(from, to))
    }

    fn standard_text(block: &str) -> String {
        Sources::of(&[Unparsed::alone(block.parse().unwrap())]).standard_text("M")
    }

    #[test]
    fn the_form_is_fixed() {
        let block =
            "#[initval(random)] pub model M(x: f64,) { a ~ D(-2, r#f(1.5)); } pub extern fn f(x: f64) -> f64 = g;";
        assert_eq!(
            standard_text(block),
            "# [ initval ( random ) ] model M ( x : f64 ) { a ~ D ( - 2 , f ( f3ff8000000000000 ) ) ; }\n\
             fn f ( x : f64 ) - > f64 = g ;"
        );
    }

    #[test]
    fn every_edit_of_meaning_shows() {
        for (from, to) in [
            ("1e3", "1000.0000000001"),
            ("2.0 * x", "2.0 + x"),
            (".abs()", ".exp()"),
            ("in_rust", "other_rust"),
            ("0.5..", "..0.5"),
            ("#[bounds(0.5..)]", ""),
            ("#[observed]", ""),
            ("model M", "#[initval(random)] model M"),
            ("(x - m).twice()", "x - m.twice()"),
            ("fn unused", "fn abs"),
        ] {
            assert_ne!(after(from, to), after("", ""), "{from} to {to}");
        }
    }

    #[test]
    fn nothing_else_does() {
        for (from, to) in [
            ("1e3", "1_000.0_f64 /* wide */"),
            ("x + 7.0", "x + 8.0"),
            ("9.0", "10.0"),
            ("model M", "/// A model.\n#[allow(dead_code)] #[without(collapse)] pub(crate) model M"),
            ("fn twice", "/** Doubles. */ pub fn twice"),
            ("let unused", "/// A scale.\nlet r#unused"),
            ("usize>", "usize,\n>"),
            ("N])", "N],)"),
            ("2.0 * x", "2.*x"),
        ] {
            assert_eq!(after(from, to), after("", ""), "{from} to {to}");
        }
    }
}
