//! The entry points of `ppl`'s macros.

#![forbid(unsafe_code)]

// The facade documents this macro, so that its example can be compiled.
#[proc_macro]
pub fn model(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    ppl_compiler::expand(input.into()).into()
}
