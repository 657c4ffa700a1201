//! SMC against closed-form evidence and mode weights.

use std::f64::consts::{PI, TAU};

use ppl::Result;
use ppl::prelude::*;

use crate::expect::{BACKENDS, assert_fails, assert_near, column};

model! {
    model Conjugate<const K: usize>(noise: f64, #[observed] y: [f64; K], #[observed] hits: i64) {
        #[initval(0.5)]
        p ~ Beta(2.0, 2.0);
        mu: [f64; K] ~ Normal(0.0, 3.0);
        y ~ Normal(mu, noise);
        hits ~ Binomial(10, p);
    }

    model TwoModes<const K: usize>(centre: [f64; K]) {
        x: [f64; K] ~ Normal(0.0, 5.0);
        let left = sum(0..K, |k| Normal(-centre[k], 0.1).logp(x[k]));
        let right = sum(0..K, |k| Normal(centre[k], 0.3).logp(x[k]));
        target += log_sum_exp([ln(0.2) + left, ln(0.8) + right]);
    }

    model Restricted(#[observed] y: [Option<f64>; 3], #[observed] reach: f64) {
        #[bounds(0.0..)]
        mu ~ Normal(0.0, 1.0);
        y[0] ~ Normal(mu, 1.0);
        for t in 1..3 {
            y[t] ~ Normal(y[t - 1], 1.0);
        }
        limit ~ Uniform(0.0, 4.0);
        reach ~ Uniform(0.0, limit);
    }

    model Improper(#[observed] y: f64) {
        mu ~ Flat();
        y ~ Normal(mu, 1.0);
    }

    model Tilted() {
        centre ~ Normal(0.0, 1.0);
        #[bounds(0.0..)]
        cut ~ Normal(centre, 1.0);
    }
}

fn normal(x: f64, variance: f64) -> f64 {
    -0.5 * (x * x / variance + (TAU * variance).ln())
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn evidence(fit: &Trace) -> Result<f64> {
    Ok(mean(&fit.sample_stats("log_marginal_likelihood")?.to_f64()))
}

/// The model and its log evidence. Seven hits in ten have a beta-binomial probability of 16 / 143.
fn conjugate(noise: f64, y: &[f64]) -> Result<(Conjugate, f64)> {
    let normals: f64 = y.iter().map(|&y| normal(y, 9.0 + noise * noise)).sum();
    Ok((Conjugate::new(noise, y, 7)?, normals + (16.0_f64 / 143.0).ln()))
}

// A stage of n particles adds a variance of about (1 / 0.6 - 1) / n to the log evidence, if the
// moves mix. Each tolerance on it below is about five of the standard errors that follow.

#[test]
fn evidence_and_posterior_match_a_conjugate_model() -> Result<()> {
    let (model, exact) = conjugate(1.0, &[2.0])?;
    for &backend in BACKENDS {
        let run = model.smc().chains(2).particles(1000).backend(backend);
        let fit = run.log_likelihood(true).seed(1).run()?;
        assert_near(&[evidence(&fit)?], &[exact], 0.16);
        assert_near(&[mean(&fit.posterior("mu")?.to_f64())], &[1.8], 0.11);
        assert_near(&[mean(&fit.posterior("p")?.to_f64())], &[9.0 / 14.0], 0.015);
        assert_eq!(fit.log_likelihood("y")?.shape(), [2, 1000, 1]);
    }
    Ok(())
}

#[test]
fn evidence_is_under_the_renormalised_prior_with_gaps_and_impossible_draws() -> Result<()> {
    let model = Restricted::new([Some(0.0), None, Some(1.0)], 2.0)?;
    let fit = model.smc().chains(2).particles(1000).seed(2).run()?;
    // At y = 0 the half-normal prior gives what the whole normal does, by symmetry.
    let exact = -(2.0 * PI.sqrt()).ln() + normal(1.0, 2.0) + (2.0_f64.ln() / 4.0).ln();
    assert_near(&[evidence(&fit)?], &[exact], 0.2);
    assert_near(&[mean(&column(fit.posterior("y")?, 1))], &[0.5], 0.1);
    assert!(fit.posterior("limit")?.to_f64().iter().all(|limit| *limit >= 2.0));
    Ok(())
}

#[test]
#[cfg(feature = "parallel")]
fn the_result_does_not_depend_on_the_threads() -> Result<()> {
    let (model, _) = conjugate(1.0, &[2.0, -1.0])?;
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| model.smc().chains(1).particles(200).seed(3).quiet(true).run())
    };
    assert_eq!(run(1)?, run(3)?);
    Ok(())
}

#[test]
fn what_has_no_evidence_is_refused_by_name() -> Result<()> {
    assert_fails(Improper::new(1.0)?.smc().run(), &["`mu`", "Flat", "proper prior"]);
    assert_fails(Tilted::new()?.smc().run(), &["`cut`", "`centre`", "Truncated"]);
    let impossible = Restricted::new([Some(0.0); 3], 5.0)?;
    assert_fails(impossible.smc().particles(100).run(), &["only 0 of 100"]);
    assert_fails(impossible.smc().particles(1).run(), &["16 particles"]);
    assert_fails(impossible.smc().ess_share(f64::NAN).run(), &["ess_share"]);
    assert_fails(impossible.smc().particles(1 << 50).run(), &["memory"]);
    Ok(())
}

#[test]
#[ignore = "slow"]
fn evidence_holds_far_from_the_prior_in_many_dimensions() -> Result<()> {
    let y: Vec<f64> = (0..30).map(|k| f64::from(k % 7) - 3.0).collect();
    let (model, exact) = conjugate(0.01, &y)?;
    let fit = model.smc().seed(4).run()?;
    assert_near(&[evidence(&fit)?], &[exact], 0.35);
    assert_near(&[fit.summary().get("mu[3]")?.sd], &[0.01], 5e-4);
    fit.verdict().into_result()
}

#[test]
#[ignore = "slow"]
fn separate_modes_get_their_weights() -> Result<()> {
    let fit = TwoModes::new([4.0, -4.0, 4.0])?.smc().particles(4000).seed(5).run()?;
    let left = 0.2 * (3.0 * normal(4.0, 25.01)).exp();
    let right = 0.8 * (3.0 * normal(4.0, 25.09)).exp();
    assert_near(&[evidence(&fit)?], &[(left + right).ln()], 0.1);
    let is_left: Vec<f64> = column(fit.posterior("x")?, 0).iter().map(|&x| f64::from(x < 0.0)).collect();
    assert_near(&[mean(&is_left)], &[left / (left + right)], 0.04);
    Ok(())
}
