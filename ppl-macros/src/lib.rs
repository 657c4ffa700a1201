//! The entry points of `ppl`'s macros.

#![forbid(unsafe_code)]

// The facade documents this macro, so that its example can be compiled.
#[proc_macro]
pub fn model(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    ppl_compiler::expand(input.into()).into()
}

// The facade documents this one too.
#[proc_macro]
pub fn library(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    ppl_compiler::expand_library(input.into()).into()
}

/// What a library's hidden macro calls, to hand its text to a block that imports it.
#[doc(hidden)]
#[proc_macro]
pub fn __with_libraries(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    ppl_compiler::expand_with_libraries(input.into()).into()
}

/// Declares the built-ins, for editors.
#[doc(hidden)]
#[proc_macro]
pub fn __built_ins(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    ppl_compiler::expand_built_ins(input.into()).into()
}
