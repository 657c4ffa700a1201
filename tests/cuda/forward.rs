//! Forward sampling, which makes the scalar backend's draws up to rounding.

use crate::models::{Fragile, Series, clusters, process, regression, series, spectral};
use crate::{assert_all_close, cuda, wave};
use ppl::__private::with_teams_of;
use ppl::prelude::*;

#[track_caller]
pub fn assert_same_draws(run: impl Fn(Backend) -> ppl::Result<Trace>) -> Trace {
    let (expected, found) = (run(Backend::Scalar).unwrap(), run(cuda()).unwrap());
    let mut compared = 0;
    for name in ["prior", "prior_predictive", "posterior_predictive", "predictions"] {
        let Ok(group) = expected.group(name) else {
            continue;
        };
        for variable in group.variables() {
            let [found, expected] = [&found, &expected].map(|trace| trace.get(name, variable).unwrap().to_f64());
            assert_all_close(&found, &expected, variable);
            compared += found.len();
        }
    }
    assert!(compared > 0);
    assert_eq!(found.attribute("failed_draws"), expected.attribute("failed_draws"));
    found
}

#[track_caller]
fn assert_same_prior(model: &impl Model, draws: usize) -> Trace {
    let draw = |draws, backend| model.prior_predictive().draws(draws).seed(1).backend(backend).run();
    with_teams_of(3, 2, || assert_same_draws(|backend| draw(draws.min(9), backend)));
    assert_same_draws(|backend| draw(draws, backend))
}

#[test]
fn scans_match() {
    assert_same_prior(&series(45), 70);
}

#[test]
fn decompositions_and_exponentials_match() {
    assert_same_prior(&spectral(7), 33);
}

#[test]
fn multivariate_normals_match() {
    assert_same_prior(&process(35), 33);
}

#[test]
fn mixtures_and_truncated_draws_match() {
    assert_same_prior(&clusters(41), 40);
}

#[test]
fn draws_depend_on_neither_their_number_nor_the_variables_kept() -> ppl::Result<()> {
    let model = regression(75, 40, 50);
    let few = assert_same_prior(&model, 5).prior("effect")?.to_f64();
    let many = model.prior_predictive().draws(1500).seed(1).variables(["effect"]).backend(cuda()).run()?;
    assert_eq!(few, many.prior("effect")?.to_f64()[..few.len()]);
    Ok(())
}

#[test]
fn failed_draws_are_reported_as_on_the_cpu() -> ppl::Result<()> {
    let trace = assert_same_prior(&Fragile::<DYN>::new(wave(5, 1))?, 100);
    assert!(trace.prior("x")?.to_f64().iter().any(|x| x.is_nan()));
    Ok(())
}

#[test]
fn predictions_take_latents_from_a_fit() -> ppl::Result<()> {
    let fitted = series(20);
    let fit = fitted.sample().chains(2).tune(50).draws(37).seed(1).run()?;
    assert_same_draws(|backend| fitted.posterior_predictive(&fit).seed(2).backend(backend).run());
    let longer = Series::<45>::from_data(&Data::new())?;
    assert_same_draws(|backend| longer.predictions(&fit).forecast("T").seed(2).backend(backend).run());
    Ok(())
}

ppl::model! {
    model Extremes<const N: usize>(offset: [f64; N], scale: [f64; N]) {
        z ~ Uniform(-1.0, 1.0);
        x = offset + scale * z;
        angle ~ VonMises(3.1, 20.0);
    }
}

#[test]
fn summaries_of_angles_and_extreme_scales_match() -> ppl::Result<()> {
    // The card summarises the first tile of elements, and the host the second.
    let offset = [vec![1e9; 32], vec![0.0; 3]].concat();
    let scale = [vec![0.5_f64.powi(10); 32], vec![1e-170, 1e170, 1e308]].concat();
    let request = Extremes::<DYN>::new(offset, scale)?.prior_predictive().draws(300).seed(1);
    let (found, expected) =
        (request.clone().backend(cuda()).summarise()?, request.backend(Backend::Scalar).summarise()?);
    for name in ["x", "angle"] {
        let figures =
            |of: &ppl::ElementSummaries| [of.mean(name).unwrap().to_f64(), of.sd(name).unwrap().to_f64()].concat();
        let ratios: Vec<f64> =
            figures(&found).iter().zip(figures(&expected)).map(|(found, expected)| found / expected).collect();
        assert_all_close(&ratios, &vec![1.0; ratios.len()], name);
    }
    Ok(())
}

/// On the emulator's small card, this takes several batches.
#[test]
fn batches_of_draws_and_of_summaries_match() -> ppl::Result<()> {
    let model = series(2_000);
    assert_same_prior(&model, 700);
    let summarise = |backend| model.prior_predictive().draws(700).seed(1).backend(backend).summarise();
    let (found, expected) = (summarise(cuda())?.into_trace(), summarise(Backend::Scalar)?.into_trace());
    for statistic in ["mean", "sd", "min", "max", "count"] {
        for variable in ["drift", "level", "y"] {
            let group = format!("prior_predictive_{statistic}");
            let [found, expected] = [&found, &expected].map(|trace| trace.get(&group, variable).unwrap().to_f64());
            assert_all_close(&found, &expected, statistic);
        }
    }
    Ok(())
}
