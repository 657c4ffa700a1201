//! What each macro expands to: a request for the next library that it imports, or else its Rust.

use std::panic::{AssertUnwindSafe, catch_unwind};

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::quote;

use crate::diagnostics::Diagnostics;
use crate::editor;
use crate::emit;
use crate::pipeline::{BUG, compile_models, compile_module};
use crate::syntax::imports::{Gathered, gather};
use crate::syntax::library::Library;
use crate::syntax::{self, module};

/// The Rust that a `model!` block stands for, or its errors.
pub fn expand(input: TokenStream) -> TokenStream {
    with_errors(|diagnostics| advance(None, input, TokenStream::new(), diagnostics))
}

/// The Rust that a `library!` block stands for, or its errors.
pub fn expand_library(input: TokenStream) -> TokenStream {
    with_errors(|diagnostics| {
        let expand_module = |module: &module::Module| {
            let (name, items) = (Some(module.name.clone()), module.items.clone());
            emit::module(module, &with_errors(|diagnostics| advance(name, items, TokenStream::new(), diagnostics)))
        };
        module::parse(input, diagnostics).iter().map(expand_module).collect()
    })
}

/// Carries on with either, once a library has added its reply to the request.
pub fn expand_with_libraries(request: TokenStream) -> TokenStream {
    with_errors(|diagnostics| {
        let mut tokens = request.into_iter();
        let (module, block) = match tokens.next() {
            Some(TokenTree::Ident(name)) => (Some(name), tokens.next()),
            first => (None, first),
        };
        let Some(TokenTree::Group(block)) = block else {
            diagnostics.error(Span::call_site(), "only `model!` and `library!` call this macro");
            return TokenStream::new();
        };
        advance(module, block.stream(), tokens.collect(), diagnostics)
    })
}

/// What lets an editor find the built-ins. A build has no use for it.
pub fn expand_built_ins(list: TokenStream) -> TokenStream {
    if editor::is_host() { editor::expand_built_ins(list) } else { TokenStream::new() }
}

/// `module` is the block's name, if it is a module of `library!`.
fn advance(
    module: Option<Ident>,
    block: TokenStream,
    replies: TokenStream,
    diagnostics: &mut Diagnostics,
) -> TokenStream {
    match (gather(block.clone(), replies.clone().into_iter()), &module) {
        (Gathered::Next(ask), _) => {
            let ask = if editor::is_host() { editor::request(ask) } else { ask };
            return quote!(#ask! { #module { #block } #replies });
        }
        (Gathered::All(blocks), _) if editor::is_host() => {
            return editor::expand(module.as_ref(), block, Some(&blocks), diagnostics);
        }
        (Gathered::All(blocks), None) => return compile_models(&Library::default(), &blocks, diagnostics),
        (Gathered::All(blocks), Some(name)) => {
            return compile_module(&Library::default(), name, &blocks, diagnostics);
        }
        (Gathered::Refused(error), _) => diagnostics.push(error),
        (Gathered::Broken, _) => {}
    }
    match module {
        _ if editor::is_host() => editor::expand(module.as_ref(), block, None, diagnostics),
        Some(name) => emit::hidden_items(&name, None),
        None => syntax::parse(block, false, diagnostics).models.iter().map(emit::stand_in).collect(),
    }
}

fn with_errors(expansion: impl FnOnce(&mut Diagnostics) -> TokenStream) -> TokenStream {
    let mut diagnostics = Diagnostics::default();
    let mut output = catch_unwind(AssertUnwindSafe(|| expansion(&mut diagnostics))).unwrap_or_else(|_| {
        diagnostics.error(Span::call_site(), BUG);
        TokenStream::new()
    });
    output.extend(diagnostics.into_tokens());
    output
}
