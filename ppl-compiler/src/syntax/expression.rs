//! Parses expressions. Blocks may hold `~`, so `syn`'s expression parser cannot be used.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Result, Token, bracketed, parenthesized, token};

use super::foreign::{iterator_advice, refuse_operator, refuse_subscript};
use super::{Binary, Expr, ExprKind};
use crate::diagnostics::{Diagnostics, Place};

/// How deep an expression or block may be, counting each operator of a chain as a level.
const MAX_DEPTH: usize = 256;
pub const NOT_RUST: &str = "a model cannot call Rust directly: declare the function beside it with \
                            `extern fn name(x: f64) -> f64 = path;`, or import a `library!` there with \
                            `use path::parts;` and call `parts::name(..)`";

pub(super) struct Parser<'a> {
    pub diagnostics: &'a mut Diagnostics,
    pub depth: usize,
    pub functions: Vec<String>,
}

impl Parser<'_> {
    pub fn descend(&mut self, input: ParseStream) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            let message = format!("this is more than {MAX_DEPTH} levels deep; name a part of it with `let`");
            return Err(input.error(message));
        }
        Ok(())
    }

    pub fn expression(&mut self, input: ParseStream) -> Result<Expr> {
        let depth = self.depth;
        self.descend(input)?;
        let expression = self.range(input)?;
        self.depth = depth;
        Ok(expression)
    }

    pub fn list(&mut self, input: ParseStream) -> Result<Vec<Expr>> {
        let mut items = Vec::new();
        while !input.is_empty() {
            let is_named = input.peek2(Token![=]) && !input.peek2(Token![==])
                || input.peek2(Token![:]) && !input.peek2(Token![::]);
            items.push(if input.peek(syn::Ident) && is_named { self.keyword(input)? } else { self.expression(input)? });
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(items)
    }

    fn keyword(&mut self, input: ParseStream) -> Result<Expr> {
        let name: Ident = input.parse()?;
        input.parse::<proc_macro2::Punct>()?;
        let value = match input.parse::<Option<syn::LitStr>>()? {
            // Only the name matters to the error that follows.
            Some(string) => Expr { kind: ExprKind::Bool(true), place: string.span().into() },
            None => self.expression(input)?,
        };
        Ok(Expr { place: (&name).into(), kind: ExprKind::Keyword(name, value.into()) })
    }

    fn range(&mut self, input: ParseStream) -> Result<Expr> {
        let start = if input.peek(Token![..]) { None } else { Some(self.binary(input, 0)?) };
        let start = match start {
            Some(alone) if !input.peek(Token![..]) => return Ok(alone),
            start => start.map(Box::new),
        };
        let dots = Place::from(input.span());
        let inclusive = input.parse::<Option<Token![..=]>>()?.is_some();
        if !inclusive {
            input.parse::<Token![..]>()?;
        }
        let open = input.is_empty() || input.peek(Token![,]) || input.peek(Token![;]) || input.peek(token::Brace);
        let end = if open { None } else { Some(Box::new(self.binary(input, 0)?)) };
        let place = |side: &Option<Box<Expr>>| side.as_ref().map_or(dots, |side| side.place);
        let place = place(&start).to(place(&end));
        Ok(Expr { kind: ExprKind::Range { start, end, inclusive }, place })
    }

    fn binary(&mut self, input: ParseStream, weakest: u8) -> Result<Expr> {
        let depth = self.depth;
        let mut left = self.unary(input)?;
        loop {
            if input.parse::<Option<Token![as]>>()?.is_some() {
                self.descend(input)?;
                let ty: Ident = input.parse()?;
                let place = left.place.to((&ty).into());
                left = Expr { kind: ExprKind::Cast(Box::new(left), ty), place };
                continue;
            }
            refuse_operator(input)?;
            let Some(operator) = peek_operator(input).filter(|op| op.precedence() > weakest) else {
                self.depth = depth;
                return Ok(left);
            };
            for _ in operator.symbol().chars() {
                input.parse::<proc_macro2::Punct>()?;
            }
            if operator == Binary::Mul && input.peek(Token![*]) {
                return Err(input.error("`**` is not a power; write `x.powi(2)` or `x.powf(y)`"));
            }
            self.descend(input)?;
            let right = self.binary(input, operator.precedence())?;
            let place = left.place.to(right.place);
            left = Expr { kind: ExprKind::Binary(operator, left.into(), right.into()), place };
        }
    }

    fn unary(&mut self, input: ParseStream) -> Result<Expr> {
        let first = Place::from(input.span());
        let wrap = if input.parse::<Option<Token![-]>>()?.is_some() {
            ExprKind::Negate
        } else if input.parse::<Option<Token![!]>>()?.is_some() {
            ExprKind::Not
        } else if input.peek(Token![&]) || input.peek(Token![*]) {
            return Err(input.error("a model has no references; pass the value itself, with no `&` or `*`"));
        } else {
            return self.postfix(input);
        };
        self.descend(input)?;
        let operand = self.unary(input)?;
        Ok(Expr { place: first.to(operand.place), kind: wrap(operand.into()) })
    }

    fn postfix(&mut self, input: ParseStream) -> Result<Expr> {
        let mut left = self.primary(input)?;
        loop {
            let (first, content);
            first = left.place;
            let (kind, last) = if input.peek(token::Bracket) {
                let last = bracketed!(content in input).span.close();
                (ExprKind::Index(left.into(), self.index(&content)?.into()), last)
            } else if input.peek(Token![.]) && !input.peek(Token![..]) {
                input.parse::<Token![.]>()?;
                if input.peek(syn::Lit) {
                    left = self.parts_of(input, left)?;
                    continue;
                }
                if input.peek(Token![*]) || input.peek(Token![/]) {
                    return Err(input.error("`*` and `/` already work element by element; leave out the `.`"));
                }
                let name: Ident = input.parse()?;
                let is_foreign = input.peek(token::Paren) && !self.functions.contains(&name.to_string());
                if let Some(advice) = iterator_advice(&name).filter(|_| is_foreign) {
                    return Err(syn::Error::new(name.span(), advice));
                }
                if input.peek(token::Paren) {
                    let last = parenthesized!(content in input).span.close();
                    let mut arguments = self.list(&content)?;
                    arguments.insert(0, left);
                    (ExprKind::Method(name, arguments), last)
                } else {
                    let last = name.span();
                    (ExprKind::Field(left.into(), name), last)
                }
            } else {
                return Ok(left);
            };
            self.descend(input)?;
            left = Expr { kind, place: first.to(last.into()) };
        }
    }

    pub fn index(&mut self, input: ParseStream) -> Result<Expr> {
        refuse_subscript(input)?;
        let index = self.expression(input)?;
        refuse_subscript(input)?;
        finish(input).map(|()| index)
    }

    fn primary(&mut self, input: ParseStream) -> Result<Expr> {
        let mut place = Place::from(input.span());
        let content;
        let kind = if let Some(inner) = self.invisible_group(input)? {
            return Ok(inner);
        } else if input.peek(syn::Lit) {
            literal(&input.parse()?)?
        } else if input.peek(token::Paren) {
            self.parenthesised(input)?
        } else if input.peek(Token![_]) {
            ExprKind::Name(loop_variable(input)?)
        } else if input.peek(token::Bracket) {
            bracketed!(content in input);
            self.array(&content)?
        } else if input.peek(token::Brace) {
            ExprKind::Block(self.block(input)?)
        } else if input.peek(Token![if]) {
            ExprKind::If(self.branch(input)?.into())
        } else if input.parse::<Option<Token![|]>>()?.is_some() {
            return self.closure(input, place);
        } else {
            let path = input
                .call(syn::Path::parse_mod_style)
                .map_err(|error| syn::Error::new(error.span(), "expected an expression"))?;
            let name = path.segments.last().map(|segment| segment.ident.clone());
            let name = name.ok_or_else(|| input.error("expected an expression"))?;
            place = place.to((&name).into());
            let alone = path.get_ident().is_some();
            if input.peek(token::Paren) {
                let module = path.segments.first().map(|first| first.ident.clone()).filter(|_| !alone);
                if path.segments.len() > 2 || path.leading_colon.is_some() {
                    return Err(syn::Error::new_spanned(path, NOT_RUST));
                }
                place = place.to(parenthesized!(content in input).span.close().into());
                match module {
                    Some(module) if module != "f64" => ExprKind::Imported(module, name, self.list(&content)?),
                    _ => ExprKind::Call(name, self.list(&content)?),
                }
            } else if alone {
                ExprKind::Name(name)
            } else {
                ExprKind::Path(path)
            }
        };
        Ok(Expr { kind, place })
    }

    /// What follows the first `|`.
    fn closure(&mut self, input: ParseStream, place: Place) -> Result<Expr> {
        self.descend(input)?;
        if input.peek(token::Bracket) || input.peek(token::Paren) || input.peek2(Token![:]) {
            return Err(input.error("a closure's parameters are names with no type or pattern, as in `|t, y| -y[0]`"));
        }
        let variable = loop_variable(input)?;
        let body = match input.parse::<Option<Token![,]>>()? {
            Some(_) => self.closure(input, input.span().into())?,
            None => input.parse::<Token![|]>().and_then(|_| self.expression(input))?,
        };
        Ok(Expr { place: place.to(body.place), kind: ExprKind::Closure(variable, body.into()) })
    }

    /// An `$expr` fragment from a `macro_rules!` around the block keeps its grouping.
    fn invisible_group(&mut self, input: ParseStream) -> Result<Option<Expr>> {
        if input.cursor().group(proc_macro2::Delimiter::None).is_none() {
            return Ok(None);
        }
        let TokenTree::Group(group) = input.parse()? else {
            return Err(input.error("expected an expression"));
        };
        let inner = |content: ParseStream| self.expression(content);
        syn::parse::Parser::parse2(inner, group.stream()).map(Some)
    }

    fn array(&mut self, input: ParseStream) -> Result<ExprKind> {
        if input.is_empty() {
            return Err(input.error("an array needs at least one element"));
        }
        let first = self.expression(input)?;
        if input.parse::<Option<Token![;]>>()?.is_some() {
            let extent = self.expression(input)?;
            return finish(input).map(|()| ExprKind::Repeat(first.into(), extent.into()));
        }
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        let mut items = self.list(input)?;
        items.insert(0, first);
        Ok(ExprKind::Array(items))
    }
}

pub(super) fn finish(input: ParseStream) -> Result<()> {
    if input.is_empty() { Ok(()) } else { Err(input.error("unexpected token")) }
}

/// `syn` blames the whole macro call when a run of tokens ends too soon.
pub(super) fn at_last_token(error: syn::Error, tokens: &TokenStream) -> syn::Error {
    let is_call_site = format!("{:?}", error.span()) == format!("{:?}", Span::call_site());
    let span = match tokens.clone().into_iter().last() {
        Some(TokenTree::Group(group)) if is_call_site => group.span_close(),
        Some(token) if is_call_site => token.span(),
        _ => return error,
    };
    match error.to_string().trim_start_matches("unexpected end of input, ") {
        expected if expected.starts_with("expected") => syn::Error::new(span, format!("{expected} after this")),
        other => syn::Error::new(span, other),
    }
}

pub(super) fn loop_variable(input: ParseStream) -> Result<Ident> {
    match input.parse::<Option<Token![_]>>()? {
        Some(underscore) => Ok(Ident::new("_", underscore.span())),
        None => input.parse(),
    }
}

fn literal(literal: &syn::Lit) -> Result<ExprKind> {
    match literal {
        syn::Lit::Int(number) if number.suffix().starts_with('f') => number.base10_parse().map(ExprKind::Real),
        syn::Lit::Int(number) => match number.base10_parse::<i64>() {
            Ok(value) if value.unsigned_abs() <= 1 << 53 => Ok(ExprKind::Int(value)),
            _ => Err(syn::Error::new(number.span(), "integers go up to 2^53; write it as a real")),
        },
        syn::Lit::Float(number) => number.base10_parse().map(ExprKind::Real),
        syn::Lit::Bool(truth) => Ok(ExprKind::Bool(truth.value)),
        syn::Lit::Str(string) => {
            let message =
                "a model has no strings; a variable takes the name on its left: write `x ~ D(..);` or `x = value;`";
            Err(syn::Error::new(string.span(), message))
        }
        other => Err(syn::Error::new(other.span(), "a model has only numbers and truth values")),
    }
}

fn peek_operator(input: ParseStream) -> Option<Binary> {
    input.cursor().punct()?;
    // Two-character operators come before their prefixes.
    [
        (input.peek(Token![||]), Binary::Or),
        (input.peek(Token![&&]), Binary::And),
        (input.peek(Token![==]), Binary::Equal),
        (input.peek(Token![!=]), Binary::NotEqual),
        (input.peek(Token![<=]), Binary::LessEqual),
        (input.peek(Token![>=]), Binary::GreaterEqual),
        (input.peek(Token![<]), Binary::Less),
        (input.peek(Token![>]), Binary::Greater),
        (input.peek(Token![+]), Binary::Add),
        (input.peek(Token![-]), Binary::Sub),
        (input.peek(Token![*]), Binary::Mul),
        (input.peek(Token![/]), Binary::Div),
        (input.peek(Token![%]), Binary::Rem),
    ]
    .into_iter()
    .find_map(|(found, operator)| found.then_some(operator))
}
