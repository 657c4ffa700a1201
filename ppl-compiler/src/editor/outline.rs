//! Prints a block's names as Rust that only an editor reads.
//!
//! Each item is a function with no body. Each name of a value is a field, since a field can have
//! documentation and a `let` cannot. Each mention is an expression of its own that names one of those.
//! An identifier of the user's appears once. Its other copies have the macro's span, or the editor
//! would take the user's to mean them all.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};

use super::facts::{AllFacts, Facts};
use super::hover;
use super::names::{Binding, Callee, Imported, Item, ItemKind, Kind, Names};
use crate::syntax::text;

/// The outline of `model!`, apart from the variables of its models, which are fields of their points.
pub fn of_models(names: &Names, facts: &AllFacts) -> TokenStream {
    let (outer, inner, allow) = (outer_names(names), own_names(names, facts), allow_everything());
    quote! {
        #allow
        const _: () = {
            #outer
            const _: () = { #inner };
        };
    }
}

/// That of a module of `library!`, whose items other blocks must be able to name.
pub fn of_module(names: &Names, facts: &AllFacts) -> TokenStream {
    let (outer, inner, allow) = (outer_names(names), own_names(names, facts), allow_everything());
    let libraries = (0..names.libraries.len()).map(names_of_library);
    quote! {
        #outer

        #[doc(hidden)]
        #allow
        pub mod __ppl_names {
            #(use super::#libraries;)*
            #inner
        }
    }
}

/// That of the list of built-ins.
pub fn of_built_ins(names: &Names) -> TokenStream {
    names.items.iter().map(declaration).collect()
}

pub fn allow_everything() -> TokenStream {
    quote!(#[allow(warnings, unused, deprecated, non_snake_case, non_camel_case_types, non_upper_case_globals)])
}

/// The mentions of libraries and of Rust, which stay outside the scope of the block's own items.
fn outer_names(names: &Names) -> TokenStream {
    let (libraries, rust) = (names.libraries.iter().enumerate().map(|(at, own)| library(at, own)), &names.rust);
    quote! {
        #(#libraries)*
        const _: () = { #(let _ = #rust;)* };
    }
}

fn library(position: usize, Imported { import, uses, calls }: &Imported) -> TokenStream {
    let (path, name, names) = (&import.path, &import.name, names_of_library(position));
    let copy = without_spans(path.to_token_stream());
    let mentions = if path.segments.last().is_some_and(|last| last.ident == *name) {
        let mut parent = Vec::from_iter(copy.clone());
        parent.pop();
        let parent = TokenStream::from_iter(parent);
        quote!(#(use #parent #uses as _;)*)
    } else {
        // rust-analyzer does not rename the `as` of a `use`, so this name is an item.
        let docs = format!("The library `{}`.", copy.to_string().replace(' ', ""));
        let allow = allow_everything();
        quote!(const _: () = { #[doc = #docs] #allow mod #name {} #(use #uses as _;)* };)
    };
    quote! {
        use #path::__ppl_names as #names;
        const _: () = {
            #mentions
            #(use #names::#calls as _;)*
        };
    }
}

fn names_of_library(position: usize) -> Ident {
    format_ident!("__ppl_names_{position}")
}

fn own_names(names: &Names, facts: &AllFacts) -> TokenStream {
    let (built_ins, nothing) = (&names.built_ins, Facts::default());
    let items = names.items.iter().map(|item| {
        let known = if item.kind == ItemKind::Model { &facts.models } else { &facts.definitions };
        one_item(item, known.get(&text(&item.name)).unwrap_or(&nothing))
    });
    quote! {
        use ::ppl::built_ins::*;
        #(use ::ppl::built_ins::#built_ins as _;)*
        #(#items)*
    }
}

fn one_item(item: &Item, facts: &Facts) -> TokenStream {
    let (owner, dimensions) = (copy(&item.name), dimensions(item));
    let mut output = declaration(item);
    output.extend(item.calls.iter().map(|call| quote!(const _: () = { let _ = #call; };)));
    if item.kind == ItemKind::Submodel {
        output.extend(variables_of_submodel(item, facts));
    }
    // A struct for each, since two may have the same name.
    for binding in item.bindings.iter().filter(|own| own.kind != Kind::Variable && !is_in_point(item, own)) {
        let (field, uses) = (field(binding, facts, rust_type(hover::type_of(binding, facts))), uses(&owner, binding));
        output.extend(quote!(const _: () = { struct #owner<#(const #dimensions: usize = 0),*> { #field } #uses };));
    }
    for binding in &item.bindings {
        output.extend(binding.callee.iter().map(|callee| dotted_uses(callee, &binding.dotted)));
    }
    output
}

fn declaration(item: &Item) -> TokenStream {
    let (name, docs, dimensions, allow) = (&item.name, hover::of_item(item), dimensions(item), allow_everything());
    let parameters = item.bindings_of(Kind::Parameter).map(|parameter| {
        let (name, ty) = (copy(&parameter.name), without_axes(rust_type(parameter.written_type.as_deref())));
        // Without this, Rust would take it for any constant of its name.
        let binds = text(&name).starts_with(char::is_uppercase).then(|| quote!(mut));
        quote!(#binds #name: #ty)
    });
    let result = without_axes(rust_type(item.result.as_deref().or(Some("f64"))));
    match item.kind {
        ItemKind::Model => TokenStream::new(),
        ItemKind::Type => quote!(#[doc = #docs] #allow pub struct #name<#(const #dimensions: usize),*> {}),
        _ => quote!(#[doc = #docs] #allow pub fn #name(#(#parameters),*) -> #result { loop {} }),
    }
}

/// In a signature, rust-analyzer shows `[f64; N]` as `[f64; {const}]`. `[f64]` is easier to read.
fn without_axes(ty: TokenStream) -> TokenStream {
    let element = ty.into_iter().take_while(|token| !matches!(token, TokenTree::Punct(end) if end.as_char() == ';'));
    let one = |token| match token {
        TokenTree::Group(group) => Group::new(group.delimiter(), without_axes(group.stream())).into(),
        other => other,
    };
    element.map(one).collect()
}

/// Whether it is a field of a model's point: a variable, or observed data that may have gaps.
pub fn is_in_point(item: &Item, binding: &Binding) -> bool {
    let has_gaps =
        binding.kind == Kind::Observed && binding.written_type.as_ref().is_some_and(|ty| ty.contains("Option<"));
    item.kind == ItemKind::Model && (binding.kind == Kind::Variable || has_gaps)
}

/// The struct in which `a.tau` finds `tau`. A field such as `__inside_b` leads on to the `tau` of `a.b.tau`.
fn variables_of_submodel(item: &Item, facts: &Facts) -> TokenStream {
    let (owner, dimensions) = (variables_of(&text(&item.name)), dimensions(item));
    let variables = || item.bindings_of(Kind::Variable);
    let fields = variables().map(|own| field(own, facts, rust_type(hover::type_of(own, facts))));
    let inner = variables().filter_map(|own| {
        let (name, ty) = (inside(&own.name), variables_of_callee(own.callee.as_ref()?));
        Some(quote!(pub #name: #ty,))
    });
    let uses = variables().map(|own| uses(&owner, own));
    quote! {
        pub struct #owner<#(const #dimensions: usize = 0),*> { #(#fields,)* #(#inner)* }
        #(#uses)*
    }
}

fn dotted_uses(callee: &Callee, dotted: &[Vec<Ident>]) -> TokenStream {
    let mentions = dotted.iter().flat_map(|names| {
        names.iter().enumerate().map(|(at, name)| {
            let before = names[..at].iter().map(inside);
            quote!(let _ = it #(.#before)* .#name;)
        })
    });
    let owner = variables_of_callee(callee);
    if dotted.is_empty() { TokenStream::new() } else { quote!(const _: fn(#owner) = |it: #owner| { #(#mentions)* };) }
}

fn variables_of(submodel: &str) -> Ident {
    format_ident!("{submodel}Variables")
}

fn variables_of_callee(Callee { library, name }: &Callee) -> TokenStream {
    let (library, name) = (library.map(names_of_library).into_iter(), variables_of(name));
    quote!(#(#library::)* #name)
}

fn inside(variable: &Ident) -> Ident {
    format_ident!("__inside_{}", text(variable))
}

/// That of a variable is public, since the user's Rust or another block may read it.
pub fn field(binding: &Binding, facts: &Facts, ty: TokenStream) -> TokenStream {
    let (name, docs) = (&binding.name, hover::of_binding(binding, facts));
    let visibility = matches!(binding.kind, Kind::Variable | Kind::Observed).then(|| quote!(pub));
    quote!(#[doc = #docs] #visibility #name: #ty)
}

pub fn uses(owner: &Ident, binding: &Binding) -> TokenStream {
    let uses = &binding.uses;
    quote!(const _: fn(#owner) = |it: #owner| { #(let _ = it.#uses;)* };)
}

fn dimensions(item: &Item) -> Vec<Ident> {
    item.bindings_of(Kind::Dimension).map(|dimension| copy(&dimension.name)).collect()
}

/// Nothing defines `__Unknown`, so rust-analyzer shows it as `{unknown}`, and lets any use of it pass.
pub fn rust_type(text: Option<&str>) -> TokenStream {
    let ty = text.and_then(|text| syn::parse_str::<syn::Type>(text).ok());
    ty.map_or_else(|| quote!(__Unknown), ToTokens::into_token_stream)
}

fn copy(name: &Ident) -> Ident {
    let mut copy = name.clone();
    copy.set_span(Span::call_site());
    copy
}

pub fn without_spans(tokens: TokenStream) -> TokenStream {
    let one = |mut token: TokenTree| {
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), without_spans(group.stream())).into();
        }
        // Its span is what says which crate it is.
        if !matches!(&token, TokenTree::Ident(name) if name == "$crate") {
            token.set_span(Span::call_site());
        }
        token
    };
    tokens.into_iter().map(one).collect()
}
