//! Tests of the whole pipeline that need no Rust compiler.

mod arrays;
mod centring;
mod data_functions;
mod editor;
mod elements;
mod foreign;
mod layout;
mod libraries;
mod limits;
mod mixtures;
mod mutations;
mod order;
mod pins;
#[cfg(feature = "mpi")]
mod sharding;
mod snapshots;
mod steps;
mod tuples;

use crate::diagnostics::Diagnostics;
use crate::pipeline;
use crate::syntax::imports::Unparsed;
use crate::syntax::library::Library;

thread_local! {
    static LIBRARY: Library = Library::default();
}

fn errors(source: &str) -> Vec<String> {
    let mut diagnostics = Diagnostics::default();
    let blocks = [Unparsed::alone(source.parse().unwrap())];
    LIBRARY.with(|library| pipeline::compile_models(library, &blocks, &mut diagnostics));
    diagnostics.messages()
}

#[track_caller]
fn assert_one_error(source: &str, expected: &str) {
    let errors = errors(source);
    assert!(errors.len() == 1 && errors[0].contains(expected), "{source}: {errors:#?}");
}
