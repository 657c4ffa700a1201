//! The names in expressions and types.

use proc_macro2::Ident;
use quote::quote;

use super::{Resolver, can_name};
use crate::editor::names::{Binding, Kind};
use crate::editor::tokens::Token::{self, Colons, Curly, Mark, Round, Square, Word};
use crate::editor::tokens::split_at;
use crate::syntax::library::{BUILT_IN_METHODS, INTRINSICS};
use crate::syntax::text;

impl Resolver<'_> {
    /// Also a list of them, whose commas end the bodies of closures.
    pub(super) fn expression(&mut self, mut tokens: &[Token]) {
        let depth = self.scope.len();
        while let [first, rest @ ..] = tokens {
            tokens = match (first, rest) {
                (Mark('|'), _) => self.closure(rest),
                (Word(_), [Colons, ..]) if !first.is("if") && !first.is("in") => self.path(tokens),
                (Colons, _) => self.path(tokens),
                (Mark('.'), [Word(name), after @ ..]) => {
                    if matches!(after, [Round(_), ..]) && !self.built_in_method(name) {
                        self.call(name);
                    }
                    after
                }
                (Word(name), [Round(_), ..]) => {
                    self.call(name);
                    rest
                }
                (Word(name), _) => self.dotted_name(name, rest),
                (other, _) => {
                    match other {
                        Mark(',' | ';') => self.scope.truncate(depth),
                        Round(inner) | Square(inner) => self.expression(inner),
                        Curly(body) => self.block(body),
                        _ => {}
                    }
                    rest
                }
            };
        }
        self.scope.truncate(depth);
    }

    /// What follows the first `|`.
    fn closure<'t>(&mut self, tokens: &'t [Token]) -> &'t [Token] {
        let (parameters, rest) = split_at(tokens, |rest| !matches!(rest[0], Word(_) | Mark(',')));
        let [Mark('|'), body @ ..] = rest else { return tokens };
        for parameter in parameters {
            if let Word(name) = parameter {
                self.bind(Binding::new(Kind::ClosureParameter, name, "", None));
            }
        }
        body
    }

    fn dotted_name<'t>(&mut self, name: &Ident, mut tokens: &'t [Token]) -> &'t [Token] {
        let mut dotted = Vec::new();
        while let [Mark('.'), Word(field), rest @ ..] = tokens
            && !matches!(rest, [Round(_), ..])
            && can_name(field)
        {
            dotted.push(field.clone());
            tokens = rest;
        }
        self.read(name, dotted);
        tokens
    }

    pub(super) fn read(&mut self, name: &Ident, dotted: Vec<Ident>) {
        let Some(position) = self.position_in_scope(name) else { return self.open.push((name.clone(), dotted)) };
        let binding = &mut self.own().bindings[position];
        binding.uses.push(name.clone());
        // A local may also be a range.
        let is_end = dotted.iter().any(|field| field == "start" || field == "end");
        if !dotted.is_empty() && (binding.has_type("Distribution") || binding.kind == Kind::Local && !is_end) {
            self.arguments.entry((self.item, position)).or_default().extend(dotted);
        }
    }

    /// A local does not hide a function of its name, unless it holds components, which are called.
    fn call(&mut self, name: &Ident) {
        let key = text(name);
        if self.in_scope(name).is_some_and(|binding| binding.has_type("Components")) {
            self.read(name, Vec::new());
        } else if let Some(item) = self.names.callable(name) {
            self.names.items[item].calls.push(name.clone());
        } else if INTRINSICS.contains(&key.as_str()) || self.library.get(&key).is_some_and(|item| item.public) {
            self.names.built_ins.push(name.clone());
        } else if let Some(binding) = self.in_scope(name) {
            binding.uses.push(name.clone());
        }
    }

    /// Gives whether it is one.
    pub(super) fn built_in_method(&mut self, name: &Ident) -> bool {
        let is_built_in = BUILT_IN_METHODS.contains(&text(name).as_str());
        self.names.built_ins.extend(is_built_in.then(|| name.clone()));
        is_built_in
    }

    pub(super) fn path<'t>(&mut self, tokens: &'t [Token]) -> &'t [Token] {
        let (root, mut rest) = if let [Colons, rest @ ..] = tokens { (quote!(::), rest) } else { (quote!(), tokens) };
        let mut segments = Vec::new();
        while let [Word(segment), Colons, after @ ..] = rest {
            segments.push(segment);
            rest = after;
        }
        let library = segments.first().and_then(|&first| self.names.library(first));
        match (&segments[..], library, rest) {
            ([module], _, [Word(name), Round(_), ..]) if *module == "f64" => self.call(name),
            (&[module], Some(library), [Word(name), Round(_), ..]) => {
                self.names.libraries[library].uses.push(module.clone());
                self.names.libraries[library].calls.extend(can_name(name).then(|| name.clone()));
            }
            (_, _, [Word(_), Round(_), ..]) => {}
            (_, _, [Word(name), ..]) if can_name(name) => self.names.rust.push(quote!(#root #(#segments::)* #name)),
            _ => return rest,
        }
        &rest[1..]
    }
}
