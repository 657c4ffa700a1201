//! Parses blocks, statements, attributes and types, carrying on after a mistake.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser as _};
use syn::{Result, Token, braced, bracketed, parenthesized, token};

use super::expression::{Parser, at_last_token, finish, loop_variable};
use super::require::is_require;
use super::tuple::pattern;
use super::{Attribute, Binary, Block, Branch, Expr, ExprKind, Loop, Statement, Target, Type};
use crate::diagnostics::{Place, error_at};

const MAX_STATEMENTS: usize = 2000;
const MAX_RANK: usize = 8;

enum Entry {
    Statement(Statement),
    Several(Vec<Statement>),
    Value(Expr),
}

impl Parser<'_> {
    pub fn block(&mut self, input: ParseStream) -> Result<Block> {
        let depth = self.depth;
        self.descend(input)?;
        let content;
        let place = braced!(content in input).span.join().into();
        let mut block = Block { statements: Vec::new(), value: None, place };
        while !content.is_empty() {
            if block.statements.len() >= MAX_STATEMENTS {
                return Err(content.error(format!("a block has at most {MAX_STATEMENTS} statements")));
            }
            let tokens = take_statement(&content)?;
            let last = content.is_empty();
            match (|input: ParseStream| self.entry(input, last)).parse2(tokens.clone()) {
                Ok(Entry::Statement(statement)) => block.statements.push(statement),
                Ok(Entry::Several(statements)) => block.statements.extend(statements),
                Ok(Entry::Value(value)) => block.value = Some(value.into()),
                Err(error) => {
                    self.diagnostics.push(at_last_token(error, &tokens));
                    block.statements.push(Statement::Broken(defined_names(tokens)));
                }
            }
            self.depth = depth + 1;
        }
        self.depth = depth;
        Ok(block)
    }

    fn entry(&mut self, input: ParseStream, last: bool) -> Result<Entry> {
        let (attributes, _) = self.attributes(input)?;
        let (tunings, attributes): (Vec<_>, Vec<_>) = attributes.into_iter().partition(|own| own.name == "solver");
        let mut tunings = tunings.into_iter();
        let Some(tuning) = tunings.next() else { return self.untuned_entry(input, attributes, last) };
        if let Some(second) = tunings.next() {
            return Err(syn::Error::new(second.name.span(), "`#[solver]` is given twice; list all its options in one"));
        }
        match self.untuned_entry(input, attributes, last)? {
            Entry::Statement(inner @ (Statement::Let { .. } | Statement::Sample(..) | Statement::Assign(..))) => {
                Ok(Entry::Statement(Statement::Tuned(tuning, inner.into())))
            }
            _ => Err(syn::Error::new(tuning.name.span(), "`#[solver]` goes on a `let`, an assignment or a `~`")),
        }
    }

    fn untuned_entry(&mut self, input: ParseStream, attributes: Vec<Attribute>, last: bool) -> Result<Entry> {
        if input.peek(syn::Ident) && defines(input) {
            return self.definition(input, attributes).map(Entry::Statement);
        }
        if input.peek(Token![let]) {
            return self.binding(input, &attributes).map(Entry::Statement);
        }
        if let Some(attribute) = attributes.first() {
            let message = "an attribute goes on a `~` statement, a deterministic or a `let`";
            return Err(syn::Error::new(attribute.name.span(), message));
        }
        if is_require(input) {
            return Ok(Entry::Statement(Statement::Require(self.require(input)?)));
        }
        if input.parse::<Option<Token![for]>>()?.is_some() {
            if input.peek(token::Paren) {
                return Err(input.error("a loop is `for i in 0..N { .. }`, which counts from 0 and leaves out `N`"));
            }
            let variable = loop_variable(input)?;
            input.parse::<Token![in]>()?;
            let (range, body) = (self.expression(input)?, self.block(input)?);
            input.parse::<Option<Token![;]>>()?;
            return Ok(Entry::Statement(Statement::For(Loop { variable, range, body })));
        }
        if input.peek(Token![while]) || input.peek(Token![loop]) {
            return Err(input.error("the only loop in a model is `for i in a..b`"));
        }
        if input.peek(Token![return]) || input.peek(Token![break]) || input.peek(Token![continue]) {
            return Err(input.error("a model cannot jump; use `if` and `else`"));
        }
        let value = self.expression(input)?;
        if matches!(value.kind, ExprKind::Tuple(_)) && input.peek(Token![=]) {
            return self.assignment_of_parts(value, input).map(Entry::Several);
        }
        if input.peek(Token![~]) {
            let message = "the left side of `~` is a name or an element of one; for the density \
                           of an expression write `target += D(..).logp(expression)`";
            return Err(error_at(value.place, message.into()));
        }
        let ended = input.parse::<Option<Token![;]>>()?.is_some();
        finish(input)?;
        match value.kind {
            ExprKind::If(branch) if branch.then.value.is_none() => Ok(Entry::Statement(Statement::If(branch))),
            _ if last && !ended => Ok(Entry::Value(value)),
            _ => Err(error_at(value.place, "this value is not used".into())),
        }
    }

    pub fn binding(&mut self, input: ParseStream, attributes: &[Attribute]) -> Result<Statement> {
        input.parse::<Token![let]>()?;
        let (pattern, pinned) = (pattern(input)?, !attributes.is_empty());
        for Attribute { name, arguments } in attributes {
            if name != "pinned" || !arguments.is_empty() {
                return Err(syn::Error::new(name.span(), "a `let` takes only `#[pinned]` and `#[solver]`"));
            } else if pattern.names().iter().any(|&(_, mutable)| mutable) {
                let message = "a `let mut` cannot be pinned; pin its last value, as in `#[pinned] let total = total;`";
                return Err(syn::Error::new(name.span(), message));
            }
        }
        let ty = self.annotation(input)?;
        if input.peek(Token![~]) {
            return Err(input.error("`~` defines its own variable; remove `let`"));
        }
        input.parse::<Token![=]>()?;
        let value = self.expression(input)?;
        input.parse::<Token![;]>()?;
        Ok(Statement::Let { pattern, pinned, ty, value })
    }

    fn definition(&mut self, input: ParseStream, attributes: Vec<Attribute>) -> Result<Statement> {
        let name: Ident = input.parse()?;
        let mut place = Place::from(&name);
        let mut indices = Vec::new();
        while input.peek(token::Bracket) {
            let content;
            place = place.to(bracketed!(content in input).span.close().into());
            indices.push(self.index(&content)?);
        }
        let target = Target { attributes, name, indices, ty: self.annotation(input)?, place };
        let statement = if input.peek(Token![;]) {
            Statement::Declare(target)
        } else if input.parse::<Option<Token![~]>>()?.is_some() {
            Statement::Sample(target, self.expression(input)?)
        } else {
            let operator = compound_operator(input);
            if operator.is_some() {
                input.parse::<proc_macro2::Punct>()?;
            }
            input.parse::<Token![=]>()?;
            Statement::Assign(target, operator, self.expression(input)?)
        };
        input.parse::<Token![;]>()?;
        Ok(statement)
    }

    pub fn branch(&mut self, input: ParseStream) -> Result<Branch> {
        input.parse::<Token![if]>()?;
        let (condition, then) = (self.expression(input)?, self.block(input)?);
        let otherwise = if input.parse::<Option<Token![else]>>()?.is_none() {
            None
        } else if input.peek(Token![if]) {
            let place = Place::from(input.span());
            self.descend(input)?;
            let nested = Box::new(self.branch(input)?);
            Some(if nested.then.value.is_some() {
                let value = Some(Expr { kind: ExprKind::If(nested), place }.into());
                Block { statements: Vec::new(), value, place }
            } else {
                Block { statements: vec![Statement::If(nested)], value: None, place }
            })
        } else {
            Some(self.block(input)?)
        };
        Ok(Branch { condition, then, otherwise })
    }

    /// The language's own attributes, and the tokens of those that are Rust's.
    pub fn attributes(&mut self, input: ParseStream) -> Result<(Vec<Attribute>, TokenStream)> {
        let (mut own, mut passed_on) = (Vec::new(), TokenStream::new());
        while input.parse::<Option<Token![#]>>()?.is_some() {
            let (content, arguments);
            bracketed!(content in input);
            let name: Ident = content.parse()?;
            if ["doc", "allow", "expect", "deprecated"].iter().any(|rust| name == rust) {
                let rest: TokenStream = content.parse()?;
                passed_on.extend(quote!(#[#name #rest]));
            } else if content.is_empty() {
                own.push(Attribute { name, arguments: Vec::new() });
            } else {
                parenthesized!(arguments in content);
                own.push(Attribute { name, arguments: self.list(&arguments)? });
            }
        }
        Ok((own, passed_on))
    }

    pub fn annotation(&mut self, input: ParseStream) -> Result<Option<Type>> {
        input.parse::<Option<Token![:]>>()?.map(|_| self.ty(input)).transpose()
    }

    pub fn ty(&mut self, input: ParseStream) -> Result<Type> {
        let depth = self.depth;
        self.descend(input)?;
        let place = Place::from(input.span());
        let ty = if input.peek(token::Bracket) {
            let content;
            bracketed!(content in input);
            let mut inner = self.ty(&content)?;
            content.parse::<Token![;]>()?;
            if !inner.parts.is_empty() {
                return Err(error_at(inner.place, "an array cannot hold tuples; use an array for each part".into()));
            }
            inner.axes.insert(0, self.expression(&content)?);
            finish(&content)?;
            if inner.axes.len() > MAX_RANK {
                return Err(error_at(place, format!("an array has at most {MAX_RANK} axes")));
            }
            Type { place, ..inner }
        } else if input.peek(token::Paren) {
            self.tuple_type(input)?
        } else {
            self.element_type(input)?
        };
        self.depth = depth;
        Ok(ty)
    }

    fn element_type(&mut self, input: ParseStream) -> Result<Type> {
        let name: Ident = input.parse()?;
        let place = Place::from(&name);
        let mut ty = Type::named(name);
        if input.parse::<Option<Token![<]>>()?.is_none() {
            return Ok(ty);
        }
        if ty.name == "Option" {
            ty = Type { optional: true, ..self.ty(input)? };
            if !ty.axes.is_empty() {
                let message = "elements can be missing, arrays cannot: write `[Option<f64>; N]`";
                return Err(error_at(ty.place, message.into()));
            }
        } else if ty.name == "Vec" {
            let message = "write `[f64; N]` with a `const N: usize` dimension, which can be `DYN`";
            return Err(error_at(place, message.into()));
        } else {
            ty.argument = Some(input.parse()?);
        }
        ty.place = place.to(input.parse::<Token![>]>()?.span.into());
        Ok(ty)
    }
}

/// The tokens up to the next `;`, or to the end of a `for` or an `if`.
fn take_statement(input: ParseStream) -> Result<TokenStream> {
    let ends_at_brace = input.peek(Token![for]) || input.peek(Token![if]) || input.peek(Token![while]);
    let mut tokens = Vec::new();
    while !input.is_empty() {
        let token: TokenTree = input.parse()?;
        let in_attribute = matches!(tokens.last(), Some(TokenTree::Punct(punct)) if punct.as_char() == '#');
        let done = match &token {
            TokenTree::Punct(punct) => punct.as_char() == ';',
            TokenTree::Group(group) if ends_at_brace && group.delimiter() == Delimiter::Brace => {
                let continues = input.cursor().punct().is_some() && !input.peek(Token![#]);
                !(input.peek(Token![else]) || continues && input.peek(Token![;]))
            }
            TokenTree::Group(group) if group.delimiter() == Delimiter::None => false,
            // Only a forgotten `;` puts a name after a value, and the next statement may be sound.
            TokenTree::Group(_) | TokenTree::Literal(_) if !ends_at_brace && !in_attribute => starts_statement(input),
            _ => false,
        };
        tokens.push(token);
        if done {
            break;
        }
    }
    Ok(tokens.into_iter().collect())
}

fn starts_statement(input: ParseStream) -> bool {
    input.peek(Token![#])
        || input.peek(Token![let])
        || input.peek(Token![for])
        || input.peek(syn::Ident) && defines(input)
}

/// Whether a name and its indices come next, and then `~`, `:` or an assignment.
fn defines(input: ParseStream) -> bool {
    let ahead = input.fork();
    let _ = ahead.parse::<Ident>();
    while ahead.peek(token::Bracket) {
        let _ = ahead.parse::<TokenTree>();
    }
    ahead.peek(Token![~])
        || ahead.peek(Token![:]) && !ahead.peek(Token![::])
        || ahead.peek(Token![=]) && !ahead.peek(Token![==])
        || compound_operator(&ahead).is_some()
}

fn compound_operator(input: ParseStream) -> Option<Binary> {
    [
        (input.peek(Token![+=]), Binary::Add),
        (input.peek(Token![-=]), Binary::Sub),
        (input.peek(Token![*=]), Binary::Mul),
        (input.peek(Token![/=]), Binary::Div),
    ]
    .into_iter()
    .find_map(|(found, operator)| found.then_some(operator))
}

/// The names that a broken statement meant to define, so that their uses raise no further errors.
fn defined_names(tokens: TokenStream) -> Vec<Ident> {
    let follows_let = matches!(tokens.clone().into_iter().next(), Some(TokenTree::Ident(word)) if word == "let");
    let first = tokens.into_iter().find_map(|token| match token {
        TokenTree::Ident(name) if name != "let" && name != "mut" => Some(vec![name]),
        TokenTree::Group(tuple) if tuple.delimiter() == Delimiter::Parenthesis || follows_let => {
            Some(tuple.stream().into_iter().flat_map(|part| defined_names(part.into())).collect())
        }
        _ => None,
    });
    first.unwrap_or_default()
}
