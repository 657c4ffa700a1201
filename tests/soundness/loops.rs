//! The rewrites of loops against the unoptimised density, at sizes on both sides of each choice.

mod models;

use ppl::Result;
use ppl::prelude::*;

use crate::support::{agrees_at, assert_close, wave};
use models::{Panel, Ragged, Tables, data};

const SIZES: [(usize, usize); 8] = [(0, 3), (1, 1), (1, 19), (2, 33), (7, 2), (8, 8), (17, 5), (35, 2)];

/// Also with a point in each lane, where the model has that kernel.
pub fn agrees(model: &impl Model, tolerance: f64) -> Result<()> {
    let (dim, mut density) = (model.dim(), model.density());
    let (positions, mut gradients, mut logps) = (wave(3 * dim, 1), vec![0.0; 3 * dim], [0.0; 3]);
    agrees_at(model, &positions[..dim], tolerance)?;
    density.try_logp_grad_batch(&positions, &mut gradients, &mut logps)?;
    let mut alone = vec![0.0; dim];
    assert_close(logps[2], density.logp_grad(&positions[2 * dim..], &mut alone), tolerance, "logp in a batch");
    let scale = alone.iter().fold(1.0f64, |scale, slope| scale.max(slope.abs()));
    for (together, alone) in gradients[2 * dim..].iter().zip(alone).filter(|_| logps[2].is_finite()) {
        assert_close(together / scale, alone / scale, tolerance, "a slope in a batch");
    }
    Ok(())
}

#[test]
fn ragged_loops_agree() -> Result<()> {
    let sizes = SIZES.into_iter().chain([(3, 150), (70, 9)]);
    sizes.into_iter().try_for_each(|(rows, width)| agrees(&<Ragged>::from_data(&data(rows, width))?, 1e-11))
}

#[test]
fn recurrences_side_by_side_agree() -> Result<()> {
    SIZES.into_iter().try_for_each(|(rows, width)| agrees(&<Panel>::from_data(&data(rows, width))?, 1e-10))
}

#[test]
fn tables_and_groups_agree() -> Result<()> {
    let sizes = [(0, 3), (1, 1), (2, 9), (9, 2), (17, 3)];
    sizes.into_iter().try_for_each(|(rows, width)| agrees(&<Tables>::from_data(&data(rows, width))?, 1e-11))
}

model! {
    model Powers<const N: usize>(base: [f64; N], power: [f64; N]) {
        a ~ Normal(0.0, 1.0);
        k ~ LogNormal(0.0, 1.0);
        target += sum(sin(abs(base).powf(k)) + sin((a * (base + 0.25)).powf(power)));
    }

    /// A hidden Markov model for each series, with the emission inside the sum.
    model Inside<const N: usize, const W: usize, const K: usize>(to: [i64; N], x: [[f64; W]; N], spread: f64) {
        step: [[f64; K]; K] ~ Normal(0.0, 1.0);
        mu: [f64; K] ~ Normal(0.0, 1.0);
        for i in 0..N {
            let mut alpha = mu;
            for t in 0..to[i] {
                alpha = array(0..K, |k| {
                    log_sum_exp(array(0..K, |j| alpha[j] + step[j][k] - (spread * (x[i][t] - mu[k])).powi(2)))
                });
            }
            target += log_sum_exp(alpha) + 0.5 * alpha[0];
        }
    }

    model TwoStates<const N: usize>(long: [f64; N], spread: f64) {
        step: [f64; 4] ~ Normal(0.0, 1.0);
        let mut alpha = [step[0], step[1]];
        for t in 0..N {
            let miss = -(spread * (long[t] - step[3])).powi(2);
            alpha = [log_add_exp(alpha[0] + step[0], alpha[1] + step[1]) + miss, log_add_exp(alpha[0], alpha[1] + step[2])];
        }
        target += alpha[0] + alpha[1];
    }

    model Sharded<const N: usize, const W: usize>(x: [[f64; W]; N]) {
        a: [f64; W] ~ Normal(0.0, 1.0);
        for i in 0..N {
            target += -sum(0..W, |k| a[k] * x[i][k]).abs();
        }
    }

    /// The same sum with the short axis outermost, and over a whole table.
    model Turned<const N: usize, const W: usize>(x: [[f64; W]; N]) {
        a: [f64; W] ~ Normal(0.0, 1.0);
        target += -sum(0..W, |k| sum(0..N, |i| (a[k] * x[i][k]).abs()));
        target += -sum(0..N, |i| sum(0..W, |k| (a[0] + x[i][k]).abs()));
    }
}

#[test]
fn powers_hold_for_zero_and_negative_bases() -> Result<()> {
    let base = Vec::from_iter(wave(21, 1).iter().enumerate().map(|(at, &x)| if at % 5 == 0 { 0.0 } else { x }));
    let model = <Powers>::new(base, Vec::from_iter((0..21).map(|at| f64::from(at % 6 - 2))))?;
    assert!(model.explain().contains("powers: "));
    agrees(&model, 1e-11)
}

#[test]
fn log_space_recurrences_agree_in_each_spelling_and_at_any_spread() -> Result<()> {
    for spread in [1.0, 12.0, 1000.0] {
        for (rows, width, states) in [(1, 30, 2), (11, 6, 3), (2, 9, 9)] {
            let model = <Inside>::from_data(&data(rows, width).with("spread", spread).dim("K", states))?;
            assert!(model.explain().contains("rescale: "));
            agrees(&model, 1e-9)?;
        }
        for length in [0, 1, 2, 300] {
            let model = <TwoStates>::new(wave(length, 2), spread)?;
            assert!(model.explain().contains("rescale: "));
            agrees(&model, 1e-9)?;
        }
    }
    Ok(())
}

#[test]
fn both_forms_of_a_nest_add_up_in_shards() -> Result<()> {
    for (rows, width) in [(70_001, 2), (3, 500)] {
        let data = data(rows, width);
        agrees(&<Sharded>::from_data(&data)?, 1e-10)?;
        agrees(&<Turned>::from_data(&data)?, 1e-10)?;
    }
    Ok(())
}

#[test]
fn the_explanation_names_the_costly_statement_and_the_loop_that_stays_scalar() -> Result<()> {
    let explained = <TwoStates>::new(wave(300, 2), 1.0)?.explain();
    let after =
        |heading: &str| explained.split_once(heading).and_then(|(_, rest)| rest.lines().nth(1)).unwrap_or_default();
    assert!(after("Time, estimated").ends_with("% target += alpha[0] + alpha[1]"), "{explained}");
    assert_eq!(after("Not in vector lanes"), "  300 passes over `long`, `spread`: each needs the one before");
    assert!(!<Sharded>::from_data(&data(100, 3))?.explain().contains("Not in vector lanes"));
    Ok(())
}
