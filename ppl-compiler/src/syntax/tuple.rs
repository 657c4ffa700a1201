//! Parses tuples: their values, types and patterns.

use proc_macro2::Ident;
use quote::format_ident;
use syn::parse::ParseStream;
use syn::{Result, Token, parenthesized, token};

use super::expression::Parser;
use super::{Expr, ExprKind, Pattern, Statement, Target, Type};
use crate::diagnostics::{Place, error_at};

impl Parser<'_> {
    /// `(a)` or `(a, b)`.
    pub fn parenthesised(&mut self, input: ParseStream) -> Result<ExprKind> {
        let content;
        parenthesized!(content in input);
        let first = self.expression(&content)?;
        if content.is_empty() {
            return Ok(first.kind);
        }
        content.parse::<Token![,]>().map_err(|_| content.error("unexpected token"))?;
        let mut parts = self.list(&content)?;
        parts.insert(0, first);
        Ok(ExprKind::Tuple(parts))
    }

    /// The number after the dot of `pair.0`. Rust reads the end of `pair.0.1` as one real.
    pub fn parts_of(&mut self, input: ParseStream, tuple: Expr) -> Result<Expr> {
        let literal: proc_macro2::Literal = input.parse()?;
        let place = tuple.place.to(literal.span().into());
        literal.to_string().split('.').try_fold(tuple, |tuple, digits| {
            self.descend(input)?;
            let position = digits.parse().map_err(|_| syn::Error::new(literal.span(), "expected `.0` or a name"))?;
            Ok(Expr { kind: ExprKind::Part(tuple.into(), position), place })
        })
    }

    pub fn tuple_type(&mut self, input: ParseStream) -> Result<Type> {
        let content;
        let span = parenthesized!(content in input).span.join();
        let mut parts = Vec::new();
        while !content.is_empty() {
            parts.push(self.ty(&content)?);
            if content.is_empty() && parts.len() == 1 {
                return Ok(parts.remove(0));
            }
            if !content.is_empty() {
                content.parse::<Token![,]>()?;
            }
        }
        if parts.is_empty() {
            return Err(syn::Error::new(span, "a tuple needs at least one part"));
        }
        Ok(Type { parts, ..Type::named(Ident::new("tuple", span)) })
    }

    /// `(a, b) = value;` is a `let` of hidden names, and then an assignment from each.
    pub fn assignment_of_parts(&mut self, left: Expr, input: ParseStream) -> Result<Vec<Statement>> {
        input.parse::<Token![=]>()?;
        let value = self.expression(input)?;
        input.parse::<Token![;]>()?;
        let mut statements = Vec::new();
        let pattern = hidden_pattern(left, &mut statements)?;
        statements.insert(0, Statement::Let { pattern, pinned: false, ty: None, value });
        Ok(statements)
    }
}

pub(super) fn pattern(input: ParseStream) -> Result<Pattern> {
    if input.parse::<Option<Token![_]>>()?.is_some() {
        return Ok(Pattern::Ignored);
    }
    if input.peek(token::Bracket) {
        return Err(input.error("only a tuple is taken apart: write `let (a, b) = (x[0], x[1]);`"));
    }
    if !input.peek(token::Paren) {
        let mutable = input.parse::<Option<Token![mut]>>()?.is_some();
        if input.peek(token::Paren) {
            return Err(input.error("`mut` goes on each name: write `let (mut a, mut b)`"));
        }
        return Ok(Pattern::Name { name: input.parse()?, mutable });
    }
    let content;
    let place = parenthesized!(content in input).span.join().into();
    let parts = content.parse_terminated(pattern, Token![,])?;
    let is_tuple = parts.len() != 1 || parts.trailing_punct();
    let mut parts = Vec::from_iter(parts);
    Ok(if is_tuple { Pattern::Tuple(parts, place) } else { parts.remove(0) })
}

fn hidden_pattern(mut left: Expr, assignments: &mut Vec<Statement>) -> Result<Pattern> {
    let (place, mut indices): (Place, _) = (left.place, Vec::new());
    loop {
        match left.kind {
            ExprKind::Tuple(parts) if indices.is_empty() => {
                let parts = parts.into_iter().map(|part| hidden_pattern(part, assignments));
                return Ok(Pattern::Tuple(parts.collect::<Result<_>>()?, place));
            }
            ExprKind::Index(array, index) => {
                indices.insert(0, *index);
                left = *array;
            }
            ExprKind::Name(name) if name == "_" => return Ok(Pattern::Ignored),
            ExprKind::Name(name) => {
                let hidden = format_ident!("__part_{}", assignments.len(), span = name.span());
                let value = Expr { kind: ExprKind::Name(hidden.clone()), place };
                let target = Target { attributes: Vec::new(), name, indices, ty: None, place };
                assignments.push(Statement::Assign(target, None, value));
                return Ok(Pattern::Name { name: hidden, mutable: false });
            }
            _ => return Err(error_at(place, "the left side of `=` holds names, or elements of them".into())),
        }
    }
}
