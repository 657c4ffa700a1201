//! What a block expands to for rust-analyzer, which runs the macro on every keystroke and never runs its code.
//!
//! It gets the block's mistakes and its types, but no kernels. In their place is an outline in which each
//! name of the block is a Rust name, so that hover, go-to-definition and rename work on it.

pub mod facts;
mod hover;
pub mod names;
pub mod outline;
pub mod point;
pub mod resolve;
mod tokens;

use std::sync::LazyLock;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};

use crate::diagnostics::Diagnostics;
use crate::emit;
use crate::syntax::imports::{Unparsed, hidden_module, parse_all};
use crate::syntax::library::Library;
use crate::syntax::text;
use facts::Facts;
use names::ItemKind;

/// Whether the macro is running in `rust-analyzer-proc-macro-srv`, which builds nothing.
///
/// `cfg(rust_analyzer)` would not do. A macro cannot see it, rustc warns of it, and it is not set in
/// dependencies, whose libraries need outlines too. Under another name, an editor gets what rustc does.
pub fn is_host() -> bool {
    static IS_HOST: LazyLock<bool> = LazyLock::new(|| {
        let program = std::env::current_exe().unwrap_or_default();
        program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("rust-analyzer"))
    });
    *IS_HOST
}

/// `module` is the block's name, if it is a module of `library!`. `blocks` is `None` if an import failed.
pub fn expand(
    module: Option<&Ident>,
    block: TokenStream,
    blocks: Option<&[Unparsed]>,
    diagnostics: &mut Diagnostics,
) -> TokenStream {
    let (library, alone) = (Library::default(), [Unparsed::alone(block.clone())]);
    let mut parsed = parse_all(blocks.unwrap_or(&alone), diagnostics);
    // Without its imports, a block would seem to be full of mistakes.
    let unreported = &mut Diagnostics::default();
    let facts =
        facts::learn(&library, &parsed, module.is_some(), if blocks.is_some() { diagnostics } else { unreported });
    diagnostics.forget_warnings();
    let (names, items) = (resolve::resolve(&library, block.clone()), &mut parsed[0].items);
    if let Some(name) = module {
        // Only kernels would use the links to their constants and functions.
        items.definitions.clear();
        let sound = (blocks.is_some() && diagnostics.error_count() == 0).then_some((&block, &*items));
        return TokenStream::from_iter([emit::hidden_items(name, sound), outline::of_module(&names, &facts)]);
    }
    let nothing = Facts::default();
    let models = names.items.iter().filter(|item| item.kind == ItemKind::Model).map(|item| {
        let source = items.models.iter().find(|model| model.name == item.name);
        point::model(item, source, facts.models.get(&text(&item.name)).unwrap_or(&nothing))
    });
    models.chain([outline::of_models(&names, &facts)]).collect()
}

/// The path of a library's macro. Its hidden module has the span of the import's name, for rustc's errors,
/// and an editor would take that name to mean it.
pub fn request(path: TokenStream) -> TokenStream {
    let hidden = hidden_module(Span::call_site());
    let one = |token| match token {
        TokenTree::Ident(name) if name == hidden => hidden.clone().into(),
        other => other,
    };
    path.into_iter().map(one).collect()
}

/// A function or a type for each declaration in the list of built-ins.
pub fn expand_built_ins(list: TokenStream) -> TokenStream {
    outline::of_built_ins(&resolve::resolve(&Library::default(), list))
}
