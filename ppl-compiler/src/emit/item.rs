//! The types that the user sees, around the generated kernels.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::Implementation;
use crate::evaluate::Links;
use crate::syntax::{Model, text};

pub fn item(source: &Model, implementation: &Implementation, links: &Links) -> Option<TokenStream> {
    let Model { visibility, name, dims, .. } = source;
    let point = format_ident!("{}Point", name, span = Span::call_site());
    let kernels: TokenStream = implementation.kernels.parse().ok()?;
    let positions: Vec<usize> = implementation.fields.iter().map(|field| field.0).collect();
    let fields = field_names(&Vec::from_iter(implementation.fields.iter().map(|field| field.1.as_str())));
    let types: Vec<TokenStream> =
        implementation.fields.iter().map(|field| field.2.parse().ok()).collect::<Option<_>>()?;
    let docs = implementation.fields.iter().map(|field| format!("The value of `{}`.", field.1));
    let members = fields.iter().zip(types).zip(docs).map(|((name, ty), doc)| quote!(#[doc = #doc] pub #name: #ty));
    let definition = self::point(&name.to_string(), &visibility.to_token_stream(), &point, members);
    let count = implementation.variables;
    let constants = links.constants.iter().map(|path| quote_spanned!(path.span()=> ::ppl::__private::constant(#path)));
    let externals = links.externals.iter().enumerate().map(|(position, (path, arity))| {
        let (wrapper, arguments) =
            (format_ident!("__external_{position}"), Vec::from_iter((0..*arity).map(|at| format_ident!("__x{at}"))));
        let reals = arguments.iter().map(|_| quote!(f64));
        quote! {
            fn #wrapper([#(#arguments),*]: [f64; #arity]) -> (f64, [f64; #arity]) {
                let function: fn(#(#reals),*) -> (f64, [f64; #arity]) = #path;
                function(#(#arguments),*)
            }
        }
    });
    let [derivations, derive] = super::derived::derive(&links.derivations);
    let members = quote! {
        type Point = #point;

        fn point_from_values(bound: &rt::Bound, values: &[::std::vec::Vec<f64>]) -> #point {
            #point { #(#fields: rt::Field::from_values(&bound.shape(bound.info().variables[#positions].axes), &values[#positions])),* }
        }

        fn point_to_values(point: &#point) -> ::std::vec::Vec<rt::Shaped> {
            let mut values = ::std::vec![::std::option::Option::None; #count];
            #(values[#positions] = ::std::option::Option::Some(rt::Field::to_values(&point.#fields));)*
            values
        }
    };
    let shell = shell(source, &members);
    Some(quote! {
        #shell
        #definition

        const _: () = {
            #(#externals)*
            #derivations

            fn __constants() -> ::std::vec::Vec<f64> {
                ::std::vec![#(#constants),*]
            }

            // The user's paths stay outside this block, whose imports could hide them.
            const _: () = {
                use ::ppl::__private as rt;
                use ::std::option::Option::{None, Some};

                #[automatically_derived]
                #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
                impl<#(const #dims: usize),*> rt::Kernels for #name<#({ #dims }),*> {
                    const EXTENTS: &'static [usize] = &[#(#dims),*];

                    fn constants() -> ::std::vec::Vec<f64> {
                        __constants()
                    }

                    #derive
                    #kernels
                }
            };
        };
    })
}

pub fn point(
    model: &str,
    visibility: &TokenStream,
    name: &Ident,
    fields: impl Iterator<Item = TokenStream>,
) -> TokenStream {
    let doc = format!("The variables of [`{model}`] at one point.");
    quote! {
        #[doc = #doc]
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        #[allow(non_snake_case)]
        #visibility struct #name {
            #(#fields,)*
        }
    }
}

/// A submodel's `a.tau` is `a_tau`, with more underscores at its end if that is taken.
pub fn field_names(variables: &[&str]) -> Vec<Ident> {
    let mut taken = Vec::from_iter(variables.iter().map(|&name| name.to_owned()));
    let field = |&variable: &&str| {
        let mut name = variable.replace('.', "_");
        if name != variable {
            while taken.contains(&name) {
                name.push('_');
            }
            taken.push(name.clone());
        }
        Ident::new_raw(&name, Span::call_site())
    };
    variables.iter().map(field).collect()
}

/// Stands in for a model with mistakes, so that the code which uses it adds no errors of its own.
pub fn stand_in(source: &Model) -> TokenStream {
    without_kernels(source, &quote!(::ppl::__stand_in!(Model);))
}

/// The model's type, for code that will never run. `members` are those of `impl Model` that concern its point.
pub fn without_kernels(source: &Model, members: &TokenStream) -> TokenStream {
    let Model { name, dims, .. } = source;
    let distinct = |names: Vec<&Ident>| names.iter().enumerate().all(|(at, name)| !names[..at].contains(name));
    if !distinct(dims.iter().chain(source.data.iter().map(|data| &data.name)).collect()) {
        return TokenStream::new();
    }
    let shell = shell(source, members);
    quote! {
        #shell
        const _: () = {
            use ::ppl::__private as rt;
            impl<#(const #dims: usize),*> rt::Kernels for #name<#({ #dims }),*> {
                ::ppl::__stand_in!(Kernels);
            }
        };
    }
}

/// Each dimension is in braces where it is an argument, or Rust would take it for any type of its name.
fn shell(source: &Model, members: &TokenStream) -> TokenStream {
    let Model { passed_on, visibility, name, dims, data, .. } = source;
    // The macro's own span keeps lints about names, such as `X` for a matrix, out of the user's crate.
    let arguments: Vec<Ident> = data.iter().map(|data| Ident::new_raw(&text(&data.name), Span::mixed_site())).collect();
    let shapes = data.iter().map(|data| {
        data.ty.axes.iter().rev().fold(quote!(rt::Leaf), |inner, axis| {
            match axis.name().filter(|name| dims.contains(name)) {
                Some(dim) => quote!(rt::Along<rt::Named<{ #dim }>, #inner>),
                None => quote!(rt::Along<rt::Unnamed, #inner>),
            }
        })
    });
    // Rust cannot infer a dimension that nothing mentions, and its error quotes these names and no more of ours.
    let hints = Vec::from_iter(dims.iter().map(|dim| format_ident!("DYN_for_{}_or_use_bind", dim)));
    quote! {
        #passed_on
        #[derive(Clone)]
        #visibility struct #name<#(const #dims: usize = { ::ppl::DYN }),*> {
            bound: ::std::sync::Arc<::ppl::__private::Bound>,
        }

        const _: () = {
            use ::ppl::__private as rt;

            #[allow(non_snake_case, dead_code, clippy::too_many_arguments)]
            impl<#(const #dims: usize),*> #name<#({ #dims }),*> {
                /// Binds data, given in the order of the model's header.
                ///
                /// # Errors
                ///
                /// If the data does not fit the model.
                pub fn new(#(#arguments: impl rt::Input<#shapes>),*) -> ::ppl::Result<Self> {
                    rt::Bound::from_columns::<Self>(::std::vec![#(rt::Input::into_column(#arguments)),*]).map(|bound| Self { bound })
                }
            }

            #[allow(non_upper_case_globals, dead_code)]
            impl<#(const #hints: usize),*> #name<#(#hints),*> {
                /// Binds data by name. `#[observed]` data may be absent. Each dimension must be
                /// given, as a number or `DYN`; `bind` takes them all from the data.
                ///
                /// # Errors
                ///
                /// If the data does not fit the model.
                pub fn from_data(data: &::ppl::Data) -> ::ppl::Result<Self> {
                    rt::Bound::from_data::<Self>(data).map(|bound| Self { bound })
                }
            }

            #[automatically_derived]
            impl rt::Dynamic for #name {}

            #[automatically_derived]
            impl<#(const #dims: usize),*> ::std::fmt::Debug for #name<#({ #dims }),*> {
                fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                    rt::describe(&self.bound, f)
                }
            }

            #[automatically_derived]
            impl<#(const #dims: usize),*> ::ppl::Model for #name<#({ #dims }),*> {
                fn bound(&self) -> &::std::sync::Arc<rt::Bound> {
                    &self.bound
                }

                fn from_bound(bound: ::std::sync::Arc<rt::Bound>) -> Self {
                    Self { bound }
                }

                #members
            }
        };
    }
}
