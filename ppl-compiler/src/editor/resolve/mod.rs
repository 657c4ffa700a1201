//! Finds what each identifier of a block means.
//!
//! It reads tokens and not the syntax tree, which lacks every statement and item that does not parse.
//! While the user types there is nearly always one, and a rename must reach into it too.

mod expression;
mod statement;

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};

use super::names::{Binding, Imported, Item, ItemKind, Kind, Names};
use super::tokens::Token::{self, Colons, Curly, Mark, Round, Word};
use super::tokens::{docs, read, split_at, split_attributes, split_type, type_text};
use crate::syntax::imports::imports_of;
use crate::syntax::library::{Library, TYPES};
use crate::syntax::{is_in_capitals, text};

/// Reads one item.
struct Resolver<'a> {
    library: &'a Library,
    names: &'a mut Names,
    item: usize,
    /// The positions of the bindings that the text can see here, apart from variables.
    scope: Vec<usize>,
    /// The other names that were read, with any dotted names after them. A loop may define a variable further down.
    open: Vec<(Ident, Vec<Ident>)>,
    /// The `scale` of each `prior.scale` in the block, by the positions of the item and of `prior`.
    arguments: &'a mut BTreeMap<(usize, usize), Vec<Ident>>,
}

pub fn resolve(library: &Library, block: TokenStream) -> Names {
    let imported = |import| Imported { import, uses: Vec::new(), calls: Vec::new() };
    let (libraries, tokens) = (imports_of(block.clone()).into_iter().map(imported).collect(), read(block));
    let (items, texts): (Vec<Item>, Vec<&[Token]>) = items(&tokens).into_iter().unzip();
    let (mut names, mut arguments) = (Names { items, libraries, ..Names::default() }, BTreeMap::new());
    for (item, tokens) in texts.into_iter().enumerate() {
        let (names, arguments) = (&mut names, &mut arguments);
        Resolver { library, names, item, scope: Vec::new(), open: Vec::new(), arguments }.item(tokens);
    }
    arguments.into_values().for_each(|arguments| settle_arguments(&mut names, arguments));
    names
}

/// Only a caller says which distribution a parameter holds. It is taken to be the one that has all the
/// arguments that are read from it, if only one has.
fn settle_arguments(names: &mut Names, arguments: Vec<Ident>) {
    let position = |item: &Item, argument: &Ident| {
        item.bindings.iter().position(|own| own.kind == Kind::Parameter && text(&own.name) == text(argument))
    };
    let distributions = names.items.iter_mut().filter(|item| item.kind == ItemKind::Distribution);
    let fitting = distributions.filter(|item| arguments.iter().all(|argument| position(item, argument).is_some()));
    let [only] = &mut Vec::from_iter(fitting)[..] else { return };
    for argument in arguments {
        if let Some(parameter) = position(only, &argument) {
            only.bindings[parameter].uses.push(argument);
        }
    }
}

/// Each item, with the tokens after its name. One ends where the next begins, since it may be unfinished.
fn items(mut tokens: &[Token]) -> Vec<(Item, &[Token])> {
    let mut found = Vec::new();
    while !tokens.is_empty() {
        let (attributes, rest) = split_attributes(tokens);
        let (_, rest) = split_at(rest, |rest| !matches!(rest[0], Round(_)) && !is_qualifier(&rest[0]));
        tokens = match (heading(rest), rest) {
            (Some((kind, name)), _) => {
                let (own, rest) = split_at(&rest[2..], |rest| heading(rest).is_some() || matches!(rest[0], Mark('#')));
                let (name, docs) = (name.clone(), docs(&attributes));
                found.push((Item { kind, name, docs, result: None, calls: Vec::new(), bindings: Vec::new() }, own));
                rest
            }
            (None, _) => rest.get(1..).unwrap_or_default(),
        };
    }
    found
}

fn is_qualifier(token: &Token) -> bool {
    token.is("pub") || token.is("extern")
}

fn heading(tokens: &[Token]) -> Option<(ItemKind, &Ident)> {
    let [Word(keyword), Word(name), rest @ ..] = tokens else { return None };
    let kind = match keyword.to_string().as_str() {
        "model" => ItemKind::Model,
        "submodel" => ItemKind::Submodel,
        "fn" => ItemKind::Function,
        "distribution" => ItemKind::Distribution,
        "type" => ItemKind::Type,
        _ => return None,
    };
    // A keyword that still lacks its name is followed by a word of the next item.
    matches!(rest, [] | [Mark('<' | ';') | Round(_) | Curly(_), ..]).then_some((kind, name)).filter(|_| can_name(name))
}

/// Whether Rust takes it as the name of a field or a function.
fn can_name(word: &Ident) -> bool {
    syn::parse2::<Ident>(quote::quote!(#word)).is_ok()
}

impl Resolver<'_> {
    fn own(&mut self) -> &mut Item {
        &mut self.names.items[self.item]
    }

    fn item(mut self, tokens: &[Token]) {
        let (dimensions, rest) = split_at(tokens, |rest| matches!(rest[0], Round(_) | Curly(_) | Mark(';')));
        for token in dimensions {
            if let (Word(name), false) = (token, token.is("usize")) {
                self.bind(Binding::new(Kind::Dimension, name, "", Some("usize".to_owned())));
            }
        }
        let kind = self.own().kind;
        let rest = self.parameters(rest, if kind == ItemKind::Model { Kind::Data } else { Kind::Parameter });
        let (result, rest) = split_type(rest);
        self.own().result = type_text(result);
        self.expression(result);
        match split_at(rest, |rest| matches!(rest[0], Curly(_) | Mark('=' | ';'))).1 {
            [Curly(body), ..] if kind == ItemKind::Distribution => self.distribution(body),
            [Curly(body), ..] => self.block(body),
            [Mark('='), path @ ..] if matches!(path, [Word(_) | Colons, ..]) => drop(self.path(path)),
            _ => {}
        }
        self.close();
    }

    /// Binds the parameters in the brackets that come next, and gives what follows those.
    fn parameters<'t>(&mut self, tokens: &'t [Token], kind: Kind) -> &'t [Token] {
        let [Round(list), after @ ..] = tokens else { return tokens };
        let (mut list, mut written) = (list.as_slice(), Vec::new());
        while !list.is_empty() {
            let (attributes, rest) = split_attributes(list);
            let (ty, next) = split_type(rest.get(1..).unwrap_or_default());
            if let [Word(name), ..] = rest {
                let is_observed = attributes.iter().any(|own| matches!(own, [only] if only.is("observed")));
                let ty = type_text(ty).or_else(|| self.own().result.clone().filter(|_| kind == Kind::Outcome));
                self.bind(Binding::new(if is_observed { Kind::Observed } else { kind }, name, &docs(&attributes), ty));
            }
            written.push((attributes, ty));
            list = next;
        }
        // An axis may be a later parameter.
        for (attributes, ty) in written {
            self.attributes(&attributes);
            self.expression(ty);
        }
        after
    }

    fn distribution(&mut self, mut tokens: &[Token]) {
        let mut others = Vec::new();
        while !tokens.is_empty() {
            let (_, rest) = split_attributes(tokens);
            tokens = match rest {
                [first, ..] if first.is("let") => self.statement(tokens),
                [first @ Word(_), rest @ ..] => {
                    let ends =
                        |rest: &[Token]| rest[0].is("fn") || rest[0].is("let") || matches!(rest[0], Mark(';' | '#'));
                    let (own, rest) = match split_at(rest, |rest| ends(rest) || matches!(rest[0], Curly(_))) {
                        (header, [Curly(_), ..]) if first.is("fn") => rest.split_at(header.len() + 1),
                        _ => split_at(rest, ends),
                    };
                    others.push((first.is("fn"), own));
                    rest
                }
                _ => rest.get(1..).unwrap_or_default(),
            };
        }
        // They see every `let`, also one that is written after them.
        for (is_function, tokens) in others {
            if is_function { self.function_of_distribution(tokens) } else { self.expression(tokens) }
        }
    }

    fn function_of_distribution(&mut self, tokens: &[Token]) {
        let [Word(name), rest @ ..] = tokens else { return };
        self.built_in_method(name);
        let depth = self.scope.len();
        let rest = self.parameters(rest, Kind::Outcome);
        self.expression(rest);
        self.scope.truncate(depth);
    }

    fn bind(&mut self, binding: Binding) {
        if can_name(&binding.name) {
            let position = self.own().bindings.len();
            self.own().bindings.push(binding);
            self.scope.push(position);
        }
    }

    fn in_scope(&mut self, name: &Ident) -> Option<&mut Binding> {
        self.position_in_scope(name).map(|position| &mut self.own().bindings[position])
    }

    fn position_in_scope(&self, name: &Ident) -> Option<usize> {
        let (bindings, name) = (&self.names.items[self.item].bindings, text(name));
        self.scope.iter().copied().rfind(|&position| text(&bindings[position].name) == name)
    }

    fn variable(&mut self, name: &Ident) -> Option<&mut Binding> {
        let name = text(name);
        self.own().bindings.iter_mut().find(|own| own.kind == Kind::Variable && text(&own.name) == name)
    }

    /// Settles the open names. What is left over is a keyword or a mistake.
    fn close(&mut self) {
        for (name, dotted) in std::mem::take(&mut self.open) {
            if let Some(variable) = self.variable(&name) {
                variable.uses.push(name);
                variable.dotted.extend((!dotted.is_empty()).then_some(dotted));
            } else if is_in_capitals(&text(&name)) {
                self.names.rust.push(quote::quote!(#name));
            } else if TYPES.contains(&text(&name).as_str()) {
                self.names.built_ins.push(name);
            }
        }
    }
}
