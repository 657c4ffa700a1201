//! Runs the tutorial, and holds its page to its program.

#[allow(dead_code)]
#[path = "../../examples/tutorial.rs"]
mod program;

use crate::assert_within;

const PAGE: &str = include_str!("../../docs/tutorial.md");

#[test]
fn its_page_shows_the_code_that_runs() {
    let unindented = |text: &str| Vec::from_iter(text.lines().map(str::trim)).join("\n");
    let program = unindented(include_str!("../../examples/tutorial.rs"));
    for block in PAGE.split("```rust\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
        assert!(program.contains(&unindented(block)), "{block}");
    }
}

#[test]
fn it_finds_what_its_page_says() -> ppl::Result<()> {
    let out = tempfile::tempdir()?;
    let program::Findings { fit, ranking, gain } = program::analyse(out.path())?;
    assert!(fit.verdict().is_ok(), "{}", fit.verdict());
    for (name, truth) in [("elasticity", -2.0), ("wet", -0.3)] {
        assert_within(fit.posterior(name)?.mean().scalar()?, truth, 2.0 * fit.posterior(name)?.sd().scalar()?);
    }
    let worse = &ranking.rows()[1];
    assert!(worse.name == "pooled" && worse.difference < -7.0 * worse.difference_se, "{ranking}");
    assert!(gain.probability(|gain| gain > 0.0).scalar()? > 0.95);
    for picture in PAGE.split("](tutorial/").skip(1).map(|rest| rest.split(')').next().unwrap()) {
        assert!(out.path().join(picture).is_file(), "{picture}");
    }
    Ok(())
}
