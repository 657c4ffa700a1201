//! The compiler behind `ppl::model!`: parse, check, lower, optimise, differentiate, schedule, emit.

mod check;
mod diagnostics;
mod differentiate;
mod emit;
mod ir;
mod library;
mod lower;
mod model;
mod optimise;
mod order;
mod pipeline;
mod reuse;
mod schedule;
mod source;
mod syntax;
#[cfg(test)]
mod tests;

// The facade documents this macro, so that its example can be compiled.
#[proc_macro]
pub fn model(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    pipeline::expand(input.into()).into()
}
