//! The modules of a `library!` block, and the Rust that their text refers to.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident};
use syn::parse::{ParseStream, Parser as _};
use syn::{Result, Token, braced};

use super::expression::at_last_token;
use super::{Body, Definition, ExprKind, Statement, Visit, is_in_capitals, split_items, text};
use crate::diagnostics::Diagnostics;

/// `mod name { .. }`, whose items are not yet parsed.
pub struct Module {
    pub attributes: Vec<syn::Attribute>,
    pub visibility: syn::Visibility,
    pub name: Ident,
    pub items: TokenStream,
}

pub fn parse(tokens: TokenStream, diagnostics: &mut Diagnostics) -> Vec<Module> {
    let parsed = split_items(tokens).into_iter().map(|item| module.parse2(item.clone()).map_err(|e| (e, item)));
    parsed.filter_map(|parsed| parsed.map_err(|(e, item)| diagnostics.push(at_last_token(e, &item))).ok()).collect()
}

fn module(input: ParseStream) -> Result<Module> {
    let (mut attributes, visibility) = (input.call(syn::Attribute::parse_outer)?, input.parse()?);
    if input.parse::<Option<Token![mod]>>()?.is_none() {
        return Err(input.error("`library!` holds modules: put this inside `pub mod name { .. }`"));
    }
    let name = input.parse()?;
    let content;
    braced!(content in input);
    for inner in content.call(syn::Attribute::parse_inner)? {
        attributes.push(syn::Attribute { style: syn::AttrStyle::Outer, ..inner });
    }
    Ok(Module { attributes, visibility, name, items: content.parse()? })
}

/// A library's text is inlined wherever it is used, so it could not keep an item to its own crate.
pub fn refuse_restricted_items(items: TokenStream, diagnostics: &mut Diagnostics) {
    for pair in Vec::from_iter(items).windows(2) {
        if let [TokenTree::Ident(word), TokenTree::Group(within)] = pair
            && word == "pub"
        {
            diagnostics.error(within.span(), "an item of a library is `pub` or private; restrict the whole module");
        }
    }
}

/// The Rust constants that a module's items name, each once.
pub fn constants(definitions: &[Definition]) -> Vec<TokenStream> {
    let mut found: Vec<TokenStream> = Vec::new();
    for definition in definitions {
        let own = own_names(definition);
        definition.walk(|visit| {
            let Visit::Expr(expr) = visit else { return };
            let tokens = match &expr.kind {
                ExprKind::Name(name) if is_in_capitals(&text(name)) && !own.contains(&name) => name.to_token_stream(),
                ExprKind::Path(path) => path.to_token_stream(),
                _ => return,
            };
            if !found.iter().any(|known| known.to_string() == tokens.to_string()) {
                found.push(tokens);
            }
        });
    }
    found
}

/// Every name that a definition binds, anywhere in it.
fn own_names(definition: &Definition) -> Vec<&Ident> {
    let mut names = Vec::from_iter(definition.dims.iter().chain(definition.parameters.iter().map(|own| &own.name)));
    if let Body::Distribution(body) = &definition.body {
        names.extend(body.methods.iter().flat_map(|method| &method.parameter));
    }
    definition.walk(|visit| match visit {
        Visit::Statement(Statement::Sample(target, _) | Statement::Assign(target, ..), _) => names.push(&target.name),
        Visit::Statement(Statement::Broken(meant), _) => names.extend(meant),
        other => names.extend(other.bound_names()),
    });
    names
}

/// The hidden function that gives the constant at this position among a module's.
pub fn constant_link(position: usize) -> Ident {
    format_ident!("constant_{position}")
}

/// The hidden constant that holds the Rust function of an `extern fn`.
pub fn external_link(definition: &Definition) -> Ident {
    format_ident!("external_{}", text(&definition.name))
}
