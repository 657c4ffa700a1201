//! Tests of the whole pipeline that need no Rust compiler.

mod limits;
mod mutations;
mod order;
mod pins;

use crate::check::{Namespace, check};
use crate::diagnostics::Diagnostics;
use crate::syntax::{Definition, parse, text};
use crate::{library, lower, pipeline};

thread_local! {
    static LIBRARY: Vec<Definition> = library::parse(&mut Diagnostics::default());
}

fn errors(source: &str) -> Vec<String> {
    let mut diagnostics = Diagnostics::default();
    LIBRARY.with(|library| pipeline::expand_with(library, source.parse().unwrap(), &mut diagnostics));
    diagnostics.messages()
}

#[test]
fn a_small_density_prints_as_checked_in() {
    let source = "model Mean<const N: usize>(#[observed] y: [f64; N]) { mu ~ Flat(); y ~ Normal(mu, 1.0); }";
    let mut diagnostics = Diagnostics::default();
    let (items, library) = (parse(source.parse().unwrap(), false, &mut diagnostics), library::parse(&mut diagnostics));
    let library: Namespace = library.iter().map(|definition| (text(&definition.name), definition)).collect();
    let (mut graph, model, _) = check(&items.models[0], &library, &Namespace::default(), &mut diagnostics).unwrap();
    let density = lower::objective(&mut graph, &model, |_| true);
    let printed = graph.print(density);
    assert!(printed == include_str!("mean.ir"), "mean.ir differs from:\n{printed}");
}
