//! Densities, gradients and sampling.

use crate::models::{Stated, clusters, process, regression, series, spectral};
use crate::{assert_all_close, cuda, loops, wave};
use ppl::__private::with_teams_of;
use ppl::prelude::*;

/// Whether a warp computes each point, or the warps of several blocks.
#[track_caller]
pub fn assert_matches_scalar(model: &impl Model, points: usize) {
    assert_teams_match(model, points);
    with_teams_of(2, 4, || assert_teams_match(model, points.min(2)));
}

/// A batch must match the scalar backend, and each of its points must match itself alone, to the bit.
#[track_caller]
pub fn assert_teams_match(model: &impl Model, points: usize) {
    let (dim, mut density) = (model.dim(), model.density().backend(cuda()));
    let positions = wave(points * dim, 7);
    let (mut gradients, mut logps) = (vec![0.0; points * dim], vec![0.0; points]);
    density.try_logp_grad_batch(&positions, &mut gradients, &mut logps).unwrap();
    let (mut scalar, mut own) = (model.density().backend(Backend::Scalar), vec![0.0; dim]);
    for ((position, gradient), logp) in positions.chunks(dim).zip(gradients.chunks(dim)).zip(logps) {
        assert!(logp.is_finite());
        assert_all_close(&[logp], &[scalar.logp_grad(position, &mut own)], "logp");
        assert_all_close(gradient, &own, "gradient");
        assert_eq!((density.logp_grad(position, &mut own), &own[..]), (logp, gradient));
    }
}

#[test]
fn a_small_regression_matches() {
    assert_matches_scalar(&regression(75, 40, 50), 2);
}

#[test]
fn recurrences_and_gaps_match() {
    assert_matches_scalar(&series(45), 2);
}

#[test]
fn factorisations_match() {
    assert_matches_scalar(&process(35), 2);
}

#[test]
fn decompositions_and_exponentials_match() {
    assert_matches_scalar(&spectral(35), 2);
}

#[test]
fn branches_and_ragged_loops_match() {
    assert_matches_scalar(&clusters(41), 2);
}

#[test]
fn loops_of_every_shape_match() -> ppl::Result<()> {
    assert_matches_scalar(&<loops::Ragged>::from_data(&loops::data(37, 5))?, 1);
    assert_matches_scalar(&<loops::Panel>::from_data(&loops::data(35, 4))?, 1);
    assert_matches_scalar(&<loops::Tables>::from_data(&loops::data(2, 9))?, 1);
    Ok(())
}

#[test]
fn more_points_than_one_launch_takes_match() {
    assert_matches_scalar(&series(45), 67);
}

#[test]
fn an_invalid_point_is_minus_infinity_and_spoils_no_other() -> ppl::Result<()> {
    let (model, mut logps) = (Stated::<DYN>::new(Vec::<f64>::new())?, [0.0; 3]);
    let positions = [-1.0, 0.0, 1.0, 0.0, f64::NAN, 0.0];
    model.density().backend(cuda()).try_logp_grad_batch(&positions, &mut [0.0; 6], &mut logps)?;
    let expected = -0.5 - std::f64::consts::TAU.ln();
    assert_all_close(&logps, &[f64::NEG_INFINITY, expected, f64::NEG_INFINITY], "logp");
    Ok(())
}

ppl::model! {
    model Mean<const N: usize>(#[observed] y: [f64; N]) {
        mu ~ Normal(0.0, 1.0);
        y ~ Normal(mu, 1.0);
    }
}

#[test]
fn samplers_find_a_conjugate_posterior() -> ppl::Result<()> {
    let model = Mean::new([1.0, 2.0, 5.0])?;
    let samplers = [
        "nuts[cuda]",
        #[cfg(feature = "nutpie")]
        "nutpie[cuda]",
    ];
    cuda();
    for sampler in samplers {
        let fit = model.sample().sampler(sampler.parse()?).tune(200).draws(500).seed(1).run()?;
        let row = fit.summary().get("mu")?.clone();
        assert!((row.mean - 2.0).abs() < 4.5 * row.mcse_mean && (row.sd - 0.5).abs() < 0.05, "{sampler}: {row:?}");
    }
    Ok(())
}

#[test]
fn a_model_check_holds_the_card_to_the_scalar_backend() -> ppl::Result<()> {
    Mean::new([1.0, 2.0, 5.0])?.check().backend(cuda()).run()
}
