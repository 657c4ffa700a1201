//! The model of every example, as the example states it.

// Each example has a `main`, and several share one module.
#![allow(dead_code, clippy::duplicate_mod)]

#[path = "../../examples/eight_schools.rs"]
mod eight_schools;
#[path = "../../examples/forecast.rs"]
mod forecast;
#[path = "../../examples/instrumental.rs"]
mod instrumental;
#[path = "../../examples/kalman.rs"]
mod kalman;
#[path = "../../examples/ordinal.rs"]
mod ordinal;
#[path = "../../examples/survival.rs"]
mod survival;

use crate::density::assert_matches_scalar;
use crate::forward::assert_same_draws;
use crate::wave;
use ppl::prelude::*;

const ROWS: usize = 37;

#[track_caller]
fn assert_matches(model: &impl Model) {
    assert_matches_scalar(model, 2);
    assert_same_draws(|backend| model.prior_predictive().draws(40).seed(1).ignore_potentials().backend(backend).run());
}

fn positive(seed: usize) -> Vec<f64> {
    wave(ROWS, seed).into_iter().map(f64::exp).collect()
}

fn pairs(seed: usize) -> Vec<[f64; 2]> {
    wave(2 * ROWS, seed).as_chunks().0.to_vec()
}

#[test]
fn every_example_matches() -> ppl::Result<()> {
    assert_matches(&eight_schools::EightSchools::<DYN>::new(positive(1), wave(ROWS, 2))?);
    assert_matches(&forecast::Sales::<DYN>::new(wave(ROWS, 1))?);
    assert_matches(&instrumental::Instrumental::<DYN>::new(wave(ROWS, 1), wave(ROWS, 2), pairs(3))?);
    assert_matches(&kalman::Tracking::<DYN>::new(wave(ROWS, 1))?);
    assert_matches(&ordinal::Ratings::<DYN, 2, 4>::new(pairs(1), Vec::from_iter((0..ROWS).map(|row| row % 4)))?);
    let times: Vec<_> = positive(1).into_iter().zip(positive(2)).map(|(end, time)| time.min(end)).collect();
    assert_matches(&survival::Survival::<DYN>::new(wave(ROWS, 3), positive(1), times)?);
    Ok(())
}
