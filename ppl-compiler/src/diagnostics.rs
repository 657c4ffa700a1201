//! Errors and warnings, collected so that the user sees all of them at once.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

/// A run of tokens. Stable Rust cannot join spans, so both ends are kept.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    first: Span,
    last: Span,
}

impl Place {
    pub fn to(self, end: Place) -> Place {
        Place { first: self.first, last: end.last }
    }
}

impl From<Span> for Place {
    fn from(span: Span) -> Self {
        Place { first: span, last: span }
    }
}

impl From<&Ident> for Place {
    fn from(name: &Ident) -> Self {
        name.span().into()
    }
}

#[derive(Default)]
pub struct Diagnostics {
    errors: Vec<syn::Error>,
    seen: Vec<String>,
    warnings: Vec<(Span, String)>,
}

impl Diagnostics {
    pub fn error(&mut self, place: impl Into<Place>, message: impl Into<String>) {
        self.push(error_at(place.into(), message.into()));
    }

    /// A helper that is inlined twice makes the same mistake twice, but is reported once.
    pub fn push(&mut self, error: syn::Error) {
        let identity = format!("{:?} {error}", error.span());
        if !self.seen.contains(&identity) {
            self.seen.push(identity);
            self.errors.push(error);
        }
    }

    pub fn warn(&mut self, span: Span, message: String) {
        self.warnings.push((span, message));
    }

    pub fn forget_warnings(&mut self) {
        self.warnings.clear();
    }

    pub fn error_count(&self) -> usize {
        self.errors.len()
    }

    #[cfg(test)]
    pub fn messages(&self) -> Vec<String> {
        self.errors.iter().map(ToString::to_string).collect()
    }

    pub fn into_tokens(self) -> TokenStream {
        let errors = self.errors.into_iter().map(syn::Error::into_compile_error);
        // Using a deprecated item is the only way for a macro to warn on stable Rust.
        let warnings = self.warnings.into_iter().map(|(span, note)| {
            let usage = quote_spanned!(span=> UNUSED_DATA);
            quote! {
                const _: () = {
                    #[deprecated(note = #note)]
                    const UNUSED_DATA: () = ();
                    #usage
                };
            }
        });
        quote!(#(#errors)* #(#warnings)*)
    }
}

pub fn error_at(place: Place, message: String) -> syn::Error {
    let (first, last) = (quote_spanned!(place.first=> _), quote_spanned!(place.last=> _));
    syn::Error::new_spanned(quote!(#first #last), message)
}

/// A name without its case and underscores, which other languages choose differently.
pub fn plain(name: &str) -> String {
    name.to_lowercase().replace('_', "")
}

/// "; did you mean `x`?" for the closest candidate, or nothing if none is close.
pub fn suggestion<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let distance = |other: &str| strsim::damerau_levenshtein(&plain(name), &plain(other));
    candidates
        .into_iter()
        .map(|candidate| (distance(candidate), candidate))
        .filter(|&(distance, _)| distance <= (name.len() + 1) / 3)
        .min()
        .map_or_else(String::new, |(_, best)| format!("; did you mean `{best}`?"))
}
