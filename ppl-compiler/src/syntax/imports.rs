//! `use`, and the modules of `library!` that a block reaches through it.
//!
//! A macro cannot read another item's text. So each module holds a `macro_rules!` which calls the
//! compiler again with the module's tokens appended, and a block asks these in turn until it has them all.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::parse::{ParseStream, Parser as _};
use syn::spanned::Spanned;
use syn::{Result, Token, braced, token};

use super::{Import, Items, is_in_capitals, split_items, text};
use crate::diagnostics::Diagnostics;

/// Each costs two levels of Rust's own limit on nested macros, which is 128.
const MAX_IMPORTS: usize = 48;

/// The text of the block being compiled, or of a module that it reaches.
pub struct Unparsed {
    pub name: String,
    pub tokens: TokenStream,
    /// How the block being compiled can name the module's hidden items. It has none of its own.
    pub hidden: Option<TokenStream>,
    /// The name and the position of each module that it imports.
    pub imports: Vec<(String, usize)>,
    identity: String,
}

impl Unparsed {
    pub fn alone(tokens: TokenStream) -> Self {
        Unparsed { name: String::new(), tokens, hidden: None, imports: Vec::new(), identity: String::new() }
    }
}

/// The items of an `Unparsed`.
pub struct Parsed<'s> {
    pub source: &'s Unparsed,
    pub items: Items,
}

pub fn parse_all<'s>(blocks: &'s [Unparsed], diagnostics: &mut Diagnostics) -> Vec<Parsed<'s>> {
    let parse = |(home, source): (usize, &'s Unparsed)| {
        let mut items = super::parse(source.tokens.clone(), false, diagnostics);
        items.definitions.iter_mut().for_each(|definition| definition.home = home);
        for (position, Import { name, .. }) in items.imports.iter().enumerate() {
            if items.imports[..position].iter().any(|earlier| earlier.name == *name) {
                diagnostics.error(name, format!("`{name}` is imported twice; rename one with `as`"));
            }
        }
        Parsed { source, items }
    };
    blocks.iter().enumerate().map(parse).collect()
}

pub enum Gathered {
    /// The block comes first.
    All(Vec<Unparsed>),
    /// The macro to ask next.
    Next(TokenStream),
    /// A module has mistakes, which were reported where it is defined.
    Broken,
    Refused(syn::Error),
}

/// The hidden module inside a library's own. Rust names it when a `use` leads to something else.
pub fn hidden_module(span: Span) -> Ident {
    Ident::new("__ppl_library", span)
}

/// The name by which a hidden module passes on that of an import.
pub fn passed_on(position: usize) -> Ident {
    format_ident!("import_{position}")
}

/// What a module's macro appends to the compiler's input. One with mistakes has no tokens to give.
pub fn reply(identity: &Ident, name: &Ident, tokens: Option<&TokenStream>) -> TokenStream {
    tokens.map_or_else(|| quote!(()), |tokens| quote!((#identity #name { #tokens })))
}

/// Matches the replies so far to the imports that asked for them, which always come in the same order.
pub fn gather(block: TokenStream, mut replies: impl Iterator<Item = TokenTree>) -> Gathered {
    let mut found = vec![Unparsed::alone(block)];
    let (mut next, mut count) = (0, 0);
    while let Some(Unparsed { tokens, hidden: outer, .. }) = found.get(next) {
        let outer = outer.clone();
        for (position, Import { path, name }) in imports_of(tokens.clone()).into_iter().enumerate() {
            count += 1;
            if count > MAX_IMPORTS {
                let message = format!("a block has at most {MAX_IMPORTS} imports, with those of its libraries");
                return Gathered::Refused(syn::Error::new(outer.map_or(name.span(), |path| path.span()), message));
            }
            let (module, passed_on) = (hidden_module(name.span()), passed_on(position));
            let hidden = match &outer {
                Some(outer) => quote!(#outer::#passed_on),
                None => quote_spanned!(name.span()=> #path::#module),
            };
            let Some(reply) = replies.next() else { return Gathered::Next(quote!(#hidden::tokens)) };
            let Some(module) = read_reply(reply, hidden) else { return Gathered::Broken };
            let at = found.iter().position(|known| known.identity == module.identity).unwrap_or_else(|| {
                found.push(module);
                found.len() - 1
            });
            found[next].imports.push((text(&name), at));
        }
        next += 1;
    }
    Gathered::All(found)
}

fn read_reply(reply: TokenTree, hidden: TokenStream) -> Option<Unparsed> {
    let TokenTree::Group(reply) = reply else { return None };
    let [identity, name, TokenTree::Group(body)] = &Vec::from_iter(reply.stream())[..] else { return None };
    let (identity, name) = (identity.to_string(), name.to_string());
    Some(Unparsed { name, tokens: body.stream(), hidden: Some(hidden), imports: Vec::new(), identity })
}

/// The sound imports of a block, without the cost of parsing the rest.
pub fn imports_of(block: TokenStream) -> Vec<Import> {
    let items = split_items(block).into_iter().filter(|item| is_import(item.clone()));
    let is_use = |token: &TokenTree| matches!(token, TokenTree::Ident(word) if word == "use");
    let items = items.map(|item| item.into_iter().skip_while(|token| !is_use(token)).collect());
    items.filter_map(|item| parse_import.parse2(item).ok()).flatten().collect()
}

pub(super) fn is_import(item: impl IntoIterator<Item = TokenTree>) -> bool {
    let first_word = item.into_iter().find_map(|token| match token {
        TokenTree::Ident(word) if word != "pub" => Some(word),
        _ => None,
    });
    first_word.is_some_and(|word| word == "use")
}

/// `use path;`, `use path as name;` or `use path::{a, b as c};`
pub(super) fn parse_import(input: ParseStream) -> Result<Vec<Import>> {
    input.parse::<Token![use]>()?;
    let mut before = Vec::new();
    while !input.is_empty() && !input.peek(token::Brace) && !input.peek(Token![;]) {
        before.push(input.parse::<TokenTree>()?);
    }
    let mut paths = Vec::new();
    if input.peek(token::Brace) {
        let content;
        braced!(content in input);
        let listed = Vec::from_iter(content.parse::<TokenStream>()?);
        let parts = listed.split(|token| matches!(token, TokenTree::Punct(comma) if comma.as_char() == ','));
        paths.extend(parts.filter(|part| !part.is_empty()).map(|part| [&before, part].concat()));
    } else {
        paths.push(before);
    }
    input.parse::<Token![;]>()?;
    paths.into_iter().map(|tokens| one_import.parse2(tokens.into_iter().collect())).collect()
}

fn one_import(input: ParseStream) -> Result<Import> {
    let form = "a `use` here names a whole library, as in `use crate::parts;`, and its items are then `parts::name`";
    let first = input.span();
    let path = input.call(syn::Path::parse_mod_style).map_err(|_| syn::Error::new(first, form))?;
    let last = path.segments.last().map(|segment| segment.ident.clone()).ok_or_else(|| syn::Error::new(first, form))?;
    if is_in_capitals(&text(&last)) {
        let message = "a `use` here names a library; import a Rust constant outside the macro, or write its whole path";
        return Err(syn::Error::new(last.span(), message));
    }
    let name = if input.parse::<Option<Token![as]>>()?.is_some() { input.parse()? } else { last };
    if input.is_empty() { Ok(Import { path, name }) } else { Err(input.error(form)) }
}
