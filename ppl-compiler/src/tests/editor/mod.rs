//! What rust-analyzer is given. `tests/editor` in the repository's root tries the real program.

mod built_ins;
mod outline;
mod resolution;

use proc_macro2::{TokenStream, TokenTree};

use crate::editor::names::Names;
use crate::editor::resolve::resolve;
use crate::syntax::library::Library;

fn names_of(block: TokenStream) -> Names {
    resolve(&Library::default(), block)
}

/// The text of each `model!` block in some Rust, and of each module of its `library!` blocks.
fn blocks_in(rust: TokenStream) -> Vec<TokenStream> {
    let mut blocks = Vec::new();
    for three in Vec::from_iter(rust).windows(3) {
        match three {
            [TokenTree::Ident(name), _, TokenTree::Group(body)] if name == "model" || name == "mod" => {
                blocks.push(body.stream());
            }
            [TokenTree::Ident(name), _, TokenTree::Group(body)] if name == "library" => {
                blocks.extend(blocks_in(body.stream()));
            }
            _ => {}
        }
    }
    blocks
}
