//! A model's type and its point as an editor sees them: with no kernels, and with fields that are the model's variables.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};

use super::facts::Facts;
use super::hover;
use super::names::Item;
use super::outline::{allow_everything, field, is_in_point, rust_type, uses, without_spans};
use crate::emit;
use crate::syntax::{Model, text};

/// A model whose header does not parse has no `source`, and then only its point.
pub fn model(item: &Item, source: Option<&Model>, facts: &Facts) -> TokenStream {
    let point = format_ident!("{}Point", item.name, span = Span::call_site());
    let own = Vec::from_iter(item.bindings.iter().filter(|binding| is_in_point(item, binding)));
    let own_fields = own.iter().map(|own| field(own, facts, field_type(hover::type_of(own, facts))));
    let variables = &facts.notes.variables;
    let names = emit::field_names(&Vec::from_iter(variables.iter().map(|variable| variable.name.as_str())));
    let of_submodels = variables.iter().zip(names).filter(|(own, _)| own.name.contains('.')).map(|(own, name)| {
        let (docs, ty) = (format!("The value of `{}`.", own.name), field_type(own.ty.as_deref()));
        quote!(#[doc = #docs] pub #name: #ty)
    });
    let visibility = source.map_or_else(|| quote!(pub), |source| without_spans(source.visibility.to_token_stream()));
    let definition = emit::point(&text(&item.name), &visibility, &point, own_fields.chain(of_submodels));
    let members = quote! {
        type Point = #point;

        fn point_from_values(_: &rt::Bound, _: &[::std::vec::Vec<f64>]) -> #point { loop {} }

        fn point_to_values(_: &#point) -> ::std::vec::Vec<rt::Shaped> { loop {} }
    };
    let shell = source.map(|source| named(without_spans(emit::without_kernels(source, &members)), &item.name));
    let (uses, allow) = (own.iter().map(|binding| uses(&point, binding)), allow_everything());
    quote! {
        #shell
        #definition
        #allow
        const _: () = { #(#uses)* };
    }
}

/// Gives the user's span back to the name of the struct.
fn named(shell: TokenStream, name: &Ident) -> TokenStream {
    let mut tokens = Vec::from_iter(shell);
    let keyword = tokens.iter().position(|token| matches!(token, TokenTree::Ident(word) if word == "struct"));
    if let Some(keyword) = keyword {
        tokens[keyword + 1] = name.clone().into();
    }
    tokens.into_iter().collect()
}

/// The Rust type in which a point holds a value of this type of the model language.
fn field_type(ty: Option<&str>) -> TokenStream {
    let Some(ty) = ty else { return rust_type(None) };
    let element = ty.trim_start_matches('[');
    let is_real = element.trim_start_matches("Option<").starts_with("f64");
    rust_type(Some(&emit::field_type(is_real, ty.len() - element.len())))
}
