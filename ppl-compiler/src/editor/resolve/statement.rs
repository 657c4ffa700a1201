//! The statements that bind and define names.

use proc_macro2::Ident;

use super::{Resolver, can_name};
use crate::editor::names::{Binding, Callee, ItemKind, Kind};
use crate::editor::tokens::Token::{self, Colons, Curly, Mark, Round, Square, Update, Word};
use crate::editor::tokens::{docs, split_at, split_attributes, split_type, type_text};
use crate::syntax::text;

impl Resolver<'_> {
    pub(super) fn block(&mut self, mut tokens: &[Token]) {
        let depth = self.scope.len();
        while !tokens.is_empty() {
            tokens = self.statement(tokens);
        }
        self.scope.truncate(depth);
    }

    /// Like each function here that gives tokens back, it reads the first of them and gives the rest.
    pub(super) fn statement<'t>(&mut self, tokens: &'t [Token]) -> &'t [Token] {
        let (attributes, tokens) = split_attributes(tokens);
        self.attributes(&attributes);
        match tokens {
            [] => tokens,
            [first, rest @ ..] if first.is("let") => self.local(rest, &docs(&attributes)),
            [first, Word(variable), rest @ ..] if first.is("for") && !defines(&tokens[1..]) => {
                self.repeat(variable, rest)
            }
            _ if defines(tokens) => self.definition(tokens, &docs(&attributes)),
            [first, rest @ ..] if ends_value(tokens) || first.is("require") && has_message(rest) => rest,
            _ => self.value(tokens),
        }
    }

    pub(super) fn attributes(&mut self, attributes: &[&[Token]]) {
        for attribute in attributes {
            let [Word(name), Round(arguments)] = attribute else { continue };
            match (name.to_string().as_str(), arguments.as_slice()) {
                ("allow" | "expect" | "deprecated" | "doc", _) => {}
                ("initval", [strategy]) if strategy.is("random") || strategy.is("moment") => {}
                ("solver", options) => {
                    let options = options.split(|token| matches!(token, Mark(',')));
                    options.for_each(|option| self.expression(option.get(1..).unwrap_or_default()));
                }
                (_, arguments) => self.expression(arguments),
            }
        }
    }

    fn value<'t>(&mut self, tokens: &'t [Token]) -> &'t [Token] {
        let (value, rest) = split_at(tokens, ends_value);
        self.expression(value);
        rest
    }

    fn local<'t>(&mut self, tokens: &'t [Token], docs: &str) -> &'t [Token] {
        let (pattern, rest) = match tokens {
            // A `let` with nothing after it yet, and then the next statement.
            [Word(_), Mark('~') | Square(_), ..] => return tokens,
            [first, Word(_), ..] if first.is("mut") => tokens.split_at(2),
            [Word(word), ..] if !can_name(word) && word != "_" => return tokens,
            [Word(_) | Round(_), ..] => tokens.split_at(1),
            _ => return tokens,
        };
        let (ty, rest) = split_type(rest);
        self.expression(ty);
        let rest = if let [Mark('='), value @ ..] = rest { self.value(value) } else { rest };
        self.pattern(pattern, docs, type_text(ty));
        rest
    }

    fn pattern(&mut self, tokens: &[Token], docs: &str, ty: Option<String>) {
        for token in tokens {
            match token {
                Word(name) => self.bind(Binding::new(Kind::Local, name, docs, ty.clone())),
                Round(parts) => self.pattern(parts, docs, None),
                _ => {}
            }
        }
    }

    fn repeat<'t>(&mut self, variable: &Ident, tokens: &'t [Token]) -> &'t [Token] {
        let (range, rest) = split_at(tokens, |rest| matches!(rest[0], Curly(_)) || ends_value(rest));
        self.expression(range);
        let [Curly(body), rest @ ..] = rest else { return rest };
        let depth = self.scope.len();
        self.bind(Binding::new(Kind::LoopVariable, variable, "", None));
        self.block(body);
        self.scope.truncate(depth);
        rest
    }

    fn definition<'t>(&mut self, tokens: &'t [Token], docs: &str) -> &'t [Token] {
        let (indices, rest) = split_at(&tokens[1..], |rest| !matches!(rest[0], Square(_)));
        let (ty, rest) = split_type(rest);
        self.expression(indices);
        self.expression(ty);
        match (&tokens[0], rest) {
            (Word(name), [Update, ..]) => {
                // `target +=` adds to the density, whatever data has that name.
                if name != "target" || self.in_scope(name).is_some_and(|own| own.kind == Kind::Local) {
                    self.read(name, Vec::new());
                }
            }
            (Word(name), _) => {
                let callee = if let [Mark('~'), value @ ..] = rest { self.callee(value) } else { None };
                self.define(name, docs, type_text(ty).filter(|_| indices.is_empty()), callee);
            }
            (parts, _) => self.define_parts(std::slice::from_ref(parts), docs),
        }
        if let [Mark('~' | '=') | Update, value @ ..] = rest { self.value(value) } else { rest }
    }

    /// The left side of `(a, b[i]) = ..`.
    fn define_parts(&mut self, tokens: &[Token], docs: &str) {
        for token in tokens {
            match token {
                Word(name) => self.define(name, docs, None, None),
                Round(parts) => self.define_parts(parts, docs),
                Square(index) => self.expression(index),
                _ => {}
            }
        }
    }

    /// The first statement to define a variable is where it is named, and the others are uses.
    fn define(&mut self, name: &Ident, docs: &str, ty: Option<String>, callee: Option<Callee>) {
        if let Some(binding) = self.in_scope(name) {
            binding.uses.push(name.clone());
        } else if let Some(variable) = self.variable(name) {
            variable.uses.push(name.clone());
            variable.callee = variable.callee.take().or(callee);
            if variable.docs.is_empty() {
                docs.clone_into(&mut variable.docs);
            }
        } else if matches!(self.own().kind, ItemKind::Model | ItemKind::Submodel) && can_name(name) {
            self.own().bindings.push(Binding { callee, ..Binding::new(Kind::Variable, name, docs, ty) });
        }
    }

    fn callee(&self, value: &[Token]) -> Option<Callee> {
        let (library, name) = match value {
            [Word(library), Colons, Word(name), ..] => (Some(self.names.library(library)?), name),
            [Word(name), ..] if self.names.items[self.names.callable(name)?].kind == ItemKind::Submodel => (None, name),
            _ => return None,
        };
        Some(Callee { library, name: text(name) })
    }
}

/// Whether the left side of a `~`, an assignment or a declaration comes next.
fn defines(tokens: &[Token]) -> bool {
    match tokens {
        [Word(_), rest @ ..] => {
            matches!(rest.iter().find(|token| !matches!(token, Square(_))), Some(Mark('~' | '=' | ':') | Update))
        }
        [Round(_), Mark('='), ..] => true,
        _ => false,
    }
}

/// A value whose `;` is not typed yet ends where the next statement begins.
fn ends_value(tokens: &[Token]) -> bool {
    matches!(tokens[0], Mark(';' | '#'))
        || ["let", "for", "fn"].iter().any(|word| tokens[0].is(word))
        || defines(tokens)
}

/// `require` is no keyword, so it may also be the name of a value.
fn has_message(tokens: &[Token]) -> bool {
    split_at(tokens, ends_value).0.iter().any(|token| matches!(token, Mark(',')))
}
