//! The manual's example of each family of building blocks.

use ppl::prelude::*;

use crate::density::assert_teams_match;
use crate::forward::assert_same_draws;
use crate::wave;

#[allow(dead_code, reason = "the manual also fits its models")]
#[path = "../blocks/manual/examples.rs"]
mod manual;

const ROWS: usize = 45;

#[track_caller]
fn assert_matches(model: &impl Model) {
    assert_teams_match(model, 2);
    assert_same_draws(|backend| model.prior_predictive().draws(20).seed(1).backend(backend).run());
}

fn counts() -> Vec<i64> {
    wave(ROWS, 3).iter().map(|x| (5.0 + 4.0 * x) as i64).collect()
}

fn groups(count: usize) -> Vec<usize> {
    (0..ROWS).map(|row| row % count).collect()
}

#[test]
#[ignore = "slow to compile"]
fn gaussian_processes_match() -> ppl::Result<()> {
    let x = Vec::from_iter((0..ROWS).map(|row| 0.4 * row as f64));
    assert_teams_match(&manual::Curve::<DYN>::new(&x, wave(ROWS, 1))?, 2);
    assert_matches(&manual::Counts::<DYN>::new(&x, counts())?);
    Ok(())
}

#[test]
#[ignore = "slow to compile"]
fn bases_match() -> ppl::Result<()> {
    let [age, dose, day, y] = [1, 2, 3, 4].map(|seed| wave(ROWS, seed));
    assert_matches(&manual::Additive::<DYN, 5>::new(age, dose, day, groups(5), y)?);
    Ok(())
}

#[test]
#[ignore = "slow to compile"]
fn series_match() -> ppl::Result<()> {
    assert_matches(&manual::Visits::<DYN>::new(counts())?);
    let with_gaps = Vec::from_iter(wave(ROWS, 1).into_iter().map(|y| (y < 0.8).then_some(y)));
    assert_matches(&manual::Track::<DYN>::new(with_gaps)?);
    Ok(())
}

#[test]
#[ignore = "slow to compile"]
fn a_map_matches() -> ppl::Result<()> {
    let (from, to): (Vec<usize>, Vec<usize>) = (1..ROWS).map(|area| (area / 2, area)).unzip();
    assert_matches(&manual::Disease::<DYN, DYN>::new(from, to, vec![8.0; ROWS], counts())?);
    Ok(())
}

#[test]
#[ignore = "slow to compile"]
fn priors_match() -> ppl::Result<()> {
    let x = Vec::from_iter((0..ROWS).map(|row| wave(4, row)));
    assert_matches(&manual::Sparse::<DYN, 4, 6>::new(x, wave(ROWS, 1), groups(6), wave(ROWS, 2))?);
    Ok(())
}
