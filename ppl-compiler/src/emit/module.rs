//! The Rust module that a library becomes. It holds no code of the model language, only its text.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use crate::syntax::imports::{hidden_module, passed_on, reply};
use crate::syntax::module::{self, Module, constant_link, external_link};
use crate::syntax::{Body, Items};

/// Its text sees the Rust names around it, as that of a `model!` block does.
pub fn module(Module { attributes, visibility, name, .. }: &Module, contents: &TokenStream) -> TokenStream {
    quote! {
        #(#attributes)*
        #visibility mod #name {
            #[allow(unused_imports, clippy::wildcard_imports)]
            use super::*;

            #contents
        }
    }
}

/// The macro that hands over a module's text, and what lets that text reach the Rust of its own
/// scope from any other. A module with mistakes has no `sound` text.
pub fn hidden_items(name: &Ident, sound: Option<(&TokenStream, &Items)>) -> TokenStream {
    let (hidden, identity) = (hidden_module(Span::call_site()), identity(name));
    let reply = reply(&identity, name, sound.map(|(tokens, _)| tokens));
    let none = Items::default();
    let Items { imports, definitions, .. } = sound.map_or(&none, |(_, items)| items);
    let paths = imports.iter().map(|import| &import.path);
    let passed_on = Vec::from_iter((0..imports.len()).map(passed_on));
    let outer = Vec::from_iter(passed_on.iter().map(|name| format_ident!("__ppl_{name}")));
    let constants = module::constants(definitions).into_iter().enumerate().map(|(position, path)| {
        let (link, value) = (constant_link(position), quote_spanned!(path.span()=> ::ppl::__private::constant(#path)));
        quote!(pub fn #link() -> f64 { #value })
    });
    let externals = definitions.iter().filter_map(|definition| {
        let (Body::External(path), arity) = (&definition.body, definition.parameters.len()) else { return None };
        let (link, reals) = (external_link(definition), (0..arity).map(|_| quote!(f64)));
        if definition.derives_data() {
            let ty = super::derived::function_type(definition.parameters.iter().map(|own| own.ty.axes.is_empty()));
            return Some(quote!(pub const #link: #ty = #path;));
        }
        Some(quote!(pub const #link: fn(#(#reals),*) -> (f64, [f64; #arity]) = #path;))
    });
    quote! {
        #(
            #[doc(hidden)]
            #[allow(unused_imports, unreachable_pub)]
            pub use #paths::#hidden as #outer;
        )*

        #[doc(hidden)]
        #[allow(unused, unreachable_pub, non_local_definitions, clippy::all, clippy::pedantic)]
        pub mod #hidden {
            #(pub use super::#outer as #passed_on;)*

            #[derive(Clone, Copy, Debug)]
            pub struct Links;

            #[doc(hidden)]
            #[macro_export]
            macro_rules! #identity {
                ($($request:tt)*) => { ::ppl::__with_libraries! { $($request)* #reply } };
            }
            pub use #identity as tokens;
        }

        #[doc(hidden)]
        #[allow(unused, unreachable_pub, non_upper_case_globals, clippy::all, clippy::pedantic)]
        impl #hidden::Links {
            #(#constants)*
            #(#externals)*
        }
    }
}

/// A name that no other library has, since Rust exports every macro from the root of its crate.
fn identity(name: &Ident) -> Ident {
    let mut hasher = DefaultHasher::new();
    ["CARGO_CRATE_NAME", "CARGO_PKG_NAME", "CARGO_PKG_VERSION"].map(std::env::var_os).hash(&mut hasher);
    format!("{:?}", [name.span(), Span::call_site()]).hash(&mut hasher);
    format_ident!("__ppl_{}_{:016x}", name, hasher.finish(), span = Span::call_site())
}
