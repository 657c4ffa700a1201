//! The examples and pictures of `docs/blocks.md`. As doc tests they would slow down every `cargo test`.

mod examples;
mod pictures;
mod svg;

#[test]
fn the_manual_shows_the_examples_that_are_compiled() {
    let blocks = include_str!("../../../docs/blocks.md").split("```rust\n").skip(1);
    let shown = Vec::from_iter(blocks.map(|rest| rest.split("```").next().unwrap()));
    let compiled = include_str!("examples.rs").split_once("use ppl::prelude::*;\n\n").unwrap().1;
    assert_eq!(shown.join("\n"), compiled);
}
