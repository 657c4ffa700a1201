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
mod pipeline;
mod schedule;
mod syntax;
#[cfg(test)]
mod tests;

///
/// A block holds one or more models, with the functions and distributions that they share.
#[proc_macro]
pub fn model(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    pipeline::expand(input.into()).into()
}
