use std::time::Duration;

use ppl::Result;
use ppl::prelude::*;
use ppl::trace::Array;

use super::models::{EFFECTS, SIGMA, Schools, Steps, Walk, WrittenOut, for_each_model};
use crate::support::{assert_close, wave};

model! {
    model Funnel() {
        v ~ Normal(0.0, 3.0);
        x: [f64; 9] ~ Normal(0.0, exp(v / 2.0));
        deep = if v < -6.0 { 1.0 } else { 0.0 };
    }
}

fn fit(model: &impl Model) -> Sampling {
    model.sample().seed(1).quiet(true)
}

fn total(fit: &Trace, statistic: &str) -> Result<f64> {
    Ok(fit.sample_stats(statistic)?.to_f64().iter().sum())
}

fn is_adapted(fit: &Trace) -> Vec<bool> {
    fit.chains().iter().map(|chain| chain.attribute("centring") == Some(&"adapted".into())).collect()
}

#[track_caller]
fn assert_mean(fit: &Trace, name: &str, exact: f64) {
    let summary = fit.summary();
    let row = summary.get(name).unwrap();
    assert!((row.mean - exact).abs() < 4.0 * row.mcse_mean && row.ess_bulk > 1000.0, "{row:?}");
}

#[test]
fn eight_schools_has_its_exact_means_in_either_spelling() -> Result<()> {
    for fit in [fit(&Schools::new(SIGMA, EFFECTS)?).run()?, fit(&WrittenOut::new(SIGMA, EFFECTS)?).run()?] {
        fit.verdict().into_result()?;
        // By quadrature over `tau`, with the rest integrated in closed form.
        assert_mean(&fit, "mu", 4.3968);
        assert_mean(&fit, "tau", 3.5977);
    }
    Ok(())
}

#[test]
fn the_neck_of_a_funnel_gets_its_share() -> Result<()> {
    let fit = fit(&Funnel::new()?).run()?;
    fit.verdict().into_result()?;
    assert_mean(&fit, "deep", 0.02275);
    Ok(())
}

#[test]
fn strong_data_are_sampled_centred_in_either_spelling() -> Result<()> {
    let sigma = SIGMA.map(|sigma| sigma / 100.0);
    let (centred, written_out) =
        (fit(&Schools::new(sigma, EFFECTS)?).run()?, fit(&WrittenOut::new(sigma, EFFECTS)?).run()?);
    assert_eq!((is_adapted(&centred), is_adapted(&written_out)), (vec![false; 4], vec![true; 4]));
    written_out.verdict().into_result()?;
    assert!(total(&written_out, "n_steps")? < 1.5 * total(&centred, "n_steps")?);
    Ok(())
}

#[test]
fn a_walk_that_may_stand_still_converges_only_with_centring() -> Result<()> {
    let y: Vec<f64> = wave(60, 1).iter().map(|y| 0.5 * y).collect();
    let model = Walk::<DYN>::new(y)?;
    let is_good = |fit: Trace| -> Result<bool> {
        let has_mixed = fit.summary().rows().iter().all(|row| row.r_hat <= 1.01);
        Ok(has_mixed && total(&fit, "diverging")? < 0.005 * 4000.0)
    };
    assert!(is_good(fit(&model).run()?)?);
    // Without centring a chain takes the longest trajectories that it may, which is slow in an unoptimised build.
    let run = |centring| fit(&model).sampler(Nuts::new().max_depth(6).centring(centring).into()).run();
    assert!(is_good(run(true)?)?);
    assert!(!is_good(run(false)?)?);
    Ok(())
}

/// The mean of `step` in `Steps`, by quadrature over the likelihood that a Kalman filter gives.
fn exact_step(y: &[f64]) -> f64 {
    let weight = |step: f64| {
        let (mut mean, mut variance, mut logp) = (0.0, 1.0, -2.0 * step * step);
        for y in y {
            variance += step * step;
            let spread = variance + 0.25;
            logp -= 0.5 * (spread.ln() + (y - mean).powi(2) / spread);
            (mean, variance) = (mean + variance / spread * (y - mean), variance * 0.25 / spread);
        }
        logp.exp()
    };
    let grid = || (0..2000).map(|at| (f64::from(at) + 0.5) / 200.0);
    grid().map(|step| step * weight(step)).sum::<f64>() / grid().map(weight).sum::<f64>()
}

#[test]
fn a_walk_that_is_written_by_its_steps_is_centred_on_strong_data() -> Result<()> {
    let y: Vec<f64> = wave(30, 1).iter().map(|y| 4.0 * y).collect();
    let fit = fit(&Steps::<DYN>::new(&y)?).run()?;
    fit.verdict().into_result()?;
    assert_mean(&fit, "step", exact_step(&y));
    assert!(total(&fit, "n_steps")? < 8.0 * 4000.0);
    Ok(())
}

#[test]
fn centring_can_be_switched_off() -> Result<()> {
    let model = Schools::new(SIGMA, EFFECTS)?;
    let by_method = fit(&model).tune(200).draws(50).centring(false).run()?;
    let by_option = fit(&model).tune(200).draws(50).sampler(Nuts::new().centring(false).into()).run()?;
    assert_eq!(is_adapted(&by_method), [false; 4]);
    assert_eq!(by_method.posterior("tau")?.to_f64(), by_option.posterior("tau")?.to_f64());
    Ok(())
}

#[test]
fn lp_is_the_density_of_the_model_as_written() -> Result<()> {
    let model = Schools::new(SIGMA, EFFECTS)?;
    let fit = fit(&model).chains(1).tune(200).draws(20).save_warmup(true).run()?;
    assert_eq!(is_adapted(&fit), [true]);
    for stage in ["", "warmup_"] {
        let values = |group: &str, name: &str| fit.group(&format!("{stage}{group}"))?.get(name).map(Array::to_f64);
        let [mu, tau, theta] = ["mu", "tau", "theta"].map(|name| values("posterior", name).unwrap());
        for (draw, lp) in values("sample_stats", "lp")?.into_iter().enumerate() {
            let position = [&[mu[draw], tau[draw].ln()], &theta[8 * draw..][..8]].concat();
            assert_close(lp, model.density().logp(&position), 1e-8, "lp");
        }
    }
    Ok(())
}

fn resumes_to_the_same_draws(model: &impl Model) -> Result<()> {
    let (request, folder) = (|| fit(model).chains(2).tune(150).draws(30), tempfile::tempdir()?);
    let mut limit = Duration::from_millis(2);
    let resumed = loop {
        let part = request().resume(folder.path().join("fit.zarr")).time_limit(limit).run()?;
        if part.is_complete() {
            break part;
        }
        limit = limit.mul_f64(1.2);
    };
    assert_eq!(resumed.sample_stats("energy")?.to_f64(), request().run()?.sample_stats("energy")?.to_f64());
    Ok(())
}

#[test]
fn a_run_that_is_stopped_again_and_again_gives_the_same_draws() -> Result<()> {
    for_each_model!(resumes_to_the_same_draws)
}
