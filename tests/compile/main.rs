//! Tests that run the Rust compiler on programs with models in them.

mod generator;
mod states;
// It is also a module here, so that clippy sees it.
mod strict;

use std::path::Path;

/// `PPL_GENERATOR_SEED` tries other models, and `TRYBUILD=overwrite` accepts changed messages.
#[test]
#[ignore = "slow"]
fn programs() -> std::io::Result<()> {
    let seed = std::env::var("PPL_GENERATOR_SEED").map_or(1, |seed| seed.parse().expect("the seed is a number"));
    let generated = Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated.rs");
    std::fs::write(&generated, generator::program(seed, 24))?;
    let with_states = generated.with_file_name("with_states.rs");
    std::fs::write(&with_states, states::program(seed, 10))?;
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/ui/*.rs");
    cases.pass("tests/compile/strict.rs");
    cases.pass(generated);
    cases.pass(with_states);
    Ok(())
}

#[test]
fn awkward_names() -> ppl::Result<()> {
    strict::main()
}
