//! Calls the `extern fn`s that make data from data.

use proc_macro2::TokenStream;
use quote::quote;

use crate::evaluate::{Derivation, DerivationInput};

/// The type of such a function, given whether each parameter is a size.
pub(super) fn function_type(are_sizes: impl Iterator<Item = bool>) -> TokenStream {
    let parameters = are_sizes.map(|is_size| if is_size { quote!(usize) } else { quote!(&[f64]) });
    quote!(fn(#(#parameters),*) -> ::std::result::Result<::std::vec::Vec<f64>, ::std::string::String>)
}

/// A function that stands where the user's paths have their meaning, and the member of `impl Kernels` that calls it.
pub(super) fn derive(derivations: &[Derivation]) -> [TokenStream; 2] {
    if derivations.is_empty() {
        return Default::default();
    }
    let call = |Derivation { entry, function, inputs, subject }: &Derivation| {
        let ty = function_type(inputs.iter().map(|input| matches!(input, DerivationInput::Size(..))));
        let arguments = inputs.iter().map(|input| match input {
            DerivationInput::Data(data) => quote!(&__data[#data]),
            DerivationInput::Size(terms, constant) => {
                let (dims, times): (Vec<usize>, Vec<i64>) = terms.iter().copied().unzip();
                quote!(::ppl::__private::size(#constant #(+ #times * __dims[#dims] as i64)*))
            }
        });
        let read =
            inputs.iter().filter_map(|input| if let DerivationInput::Data(data) = input { Some(data) } else { None });
        quote! {
            if #(!__absent.contains(&#read) &&)* true {
                let __function: #ty = #function;
                __data[#entry] = __function(#(#arguments),*).map_err(|__error| ::std::format!("{}{}", #subject, __error))?;
            }
        }
    };
    let calls = derivations.iter().map(call);
    let signature = quote! {
        (__dims: &[usize], __absent: &[usize], __data: &mut [::std::vec::Vec<f64>])
            -> ::std::result::Result<(), ::std::string::String>
    };
    let outer = quote! {
        #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
        fn __derive #signature {
            #(#calls)*
            ::std::result::Result::Ok(())
        }
    };
    [outer, quote!(fn derive #signature { __derive(__dims, __absent, __data) })]
}
