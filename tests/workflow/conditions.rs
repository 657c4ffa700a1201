//! `.condition(..)`.

use ppl::prelude::*;

use crate::support::{assert_close, backends};
use crate::*;

model! {
    model Awkward<const T: usize>(#[observed] count: [i64; T], #[observed] y: [f64; T]) {
        rate: [f64; 2] ~ Exponential(1.0);
        #[gibbs]
        switch ~ DiscreteUniform(0, T - 1);
        share: [f64; 3] ~ Dirichlet([2.0; 3]);
        limit ~ Gamma(3.0, 1.0);
        below ~ Uniform(0.0, limit);
        flag ~ Bernoulli(0.5);
        twice = 2.0 * limit;
        for t in 0..T {
            count[t] ~ Poisson(if t < switch { rate[0] } else { rate[1] });
        }
        y ~ Normal(flag + below, 1.0);
    }

    model Walk<const T: usize>(#[observed] y: [f64; T]) {
        keep ~ Uniform(-1.0, 1.0);
        step ~ HalfNormal(1.0);
        noise ~ HalfNormal(1.0);
        let mut level = 0.0;
        for t in 0..T {
            y[t] ~ Normal(level, noise);
            level = keep * level + step * tanh(y[t] - level);
        }
    }
}

/// Given `tau`: the mean and standard deviation of `mu`, and of the first `theta`.
fn given_tau(tau: f64) -> [(f64, f64); 2] {
    let precisions = SIGMA.map(|sigma| 1.0 / (sigma * sigma + tau * tau));
    let variance = 1.0 / (precisions.iter().sum::<f64>() + 1.0 / 25.0);
    let mean = variance * precisions.iter().zip(EFFECTS).map(|(precision, y)| precision * y).sum::<f64>();
    let pooled = SIGMA[0].powi(2) * precisions[0];
    let spread = (pooled * tau * tau + pooled * pooled * variance).sqrt();
    [(mean, variance.sqrt()), (pooled * mean + (1.0 - pooled) * EFFECTS[0], spread)]
}

#[test]
fn a_conditioned_scale_gives_the_normal_posterior() -> ppl::Result<()> {
    let model = schools();
    for (tau, sampler) in [(0.01, "nuts"), (2.0, "nuts"), (20.0, "chees")] {
        let request = model.sample().condition("tau", 99.0).condition("tau", tau).sampler(sampler.parse()?);
        let fit = request.chains(8).draws(500).seed(1).quiet(true).run()?;
        assert!(fit.verdict().is_ok(), "{}", fit.verdict());
        assert!(fit.posterior("tau")?.to_f64().iter().all(|&draw| draw == tau));
        let [mu, first] = given_tau(tau);
        assert_normal(fit.posterior("mu")?, mu, 1000.0);
        assert_normal(&fit.posterior("theta")?.at("J", 0)?, first, 1000.0);
    }
    Ok(())
}

#[test]
fn a_conditioned_latent_still_informs_its_parents() -> ppl::Result<()> {
    let fit = schools().sample().condition("theta", EFFECTS).condition("tau", 4.0).seed(1).run()?;
    let variance: f64 = 1.0 / (8.0 / 16.0 + 1.0 / 25.0);
    assert_normal(fit.posterior("mu")?, (variance * 70.0 / 16.0, variance.sqrt()), 1000.0);
    let ahead = schools().posterior_predictive(&fit).seed(2).run()?;
    assert_normal(&ahead.posterior_predictive("y")?.at("J", 0)?, (28.0, 15.0), 4000.0);
    Ok(())
}

#[test]
fn its_density_has_no_jacobian() -> ppl::Result<()> {
    let prior_of_tau = (2.0 / (std::f64::consts::PI * 5.0 * (1.0 + 0.16))).ln();
    for (backend, gradient) in
        backends().into_iter().map(|own| (own, Gradient::Reverse)).chain([(Backend::Scalar, Gradient::Forward)])
    {
        for jacobian in [false, true] {
            let request = schools().optimise().condition("tau", 2.0).jacobian(jacobian);
            let mode = request.backend(backend).gradient(gradient).seed(1).run()?;
            let SchoolsPoint { mu, tau, theta } = &mode.point;
            assert_eq!(*tau, 2.0);
            assert_close(*mu, given_tau(2.0)[0].0, 1e-8, "mu");
            let school = |j: usize| log_normal(theta[j], *mu, 2.0) + log_normal(EFFECTS[j], theta[j], SIGMA[j]);
            let expected = log_normal(*mu, 0.0, 5.0) + prior_of_tau + (0..8).map(school).sum::<f64>();
            assert_close(mode.log_density, expected, 1e-12, "the log density");
        }
    }
    Ok(())
}

#[test]
fn chains_in_lanes_see_the_condition() -> ppl::Result<()> {
    // With no step the level stays at 0, whatever is kept of it.
    let y = normals(40, 1);
    let model = Walk::<DYN>::new(y.clone())?;
    for backend in backends() {
        let fit = model
            .laplace()
            .condition("step", 1e-300)
            .condition("keep", 0.5)
            .backend(backend)
            .seed(1)
            .quiet(true)
            .run()?;
        let (noise, lp) = (fit.posterior("noise")?.to_f64(), fit.sample_stats("lp")?.to_f64());
        for (&noise, lp) in noise.iter().zip(lp).take(9) {
            let priors = 2.0_f64.ln() + log_normal(0.0, 0.0, 1.0) + log_normal(noise, 0.0, 1.0) + noise.ln();
            assert_close(lp, priors + y.iter().map(|&y| log_normal(y, 0.0, noise)).sum::<f64>(), 1e-12, "lp");
        }
    }
    Ok(())
}

#[test]
fn a_discrete_latent_and_a_simplex_can_be_given() -> ppl::Result<()> {
    let model = Awkward::<DYN>::new(vec![4, 5, 3, 0, 1, 0], vec![1.0; 6])?;
    let request = model.sample().condition("switch", 3).condition("share", [0.2, 0.3, 0.5]);
    let fit = request.condition("limit", 2.0).condition("below", 0.5).seed(1).run()?;
    assert!(fit.posterior("switch")?.to_i64()?.iter().all(|&switch| switch == 3));
    assert_eq!(fit.posterior("share")?.to_f64()[..3], [0.2, 0.3, 0.5]);
    // The rates are Gamma(13, 4) and Gamma(2, 4), and the data is as near to one flag as to the other.
    let summary = fit.summary();
    for (name, mean) in [("rate[0]", 3.25), ("rate[1]", 0.5), ("flag", 0.5)] {
        assert_within(summary.get(name)?.mean, mean, 4.0 * summary.get(name)?.mcse_mean);
    }
    Ok(())
}

#[test]
fn what_cannot_be_conditioned_on_is_named() -> ppl::Result<()> {
    let model = Awkward::<DYN>::new(vec![1; 6], vec![1.0; 6])?;
    let run = |name: &str, value: f64| model.sample().condition(name, value).run();
    assert_refused(run("limt", 1.0), "did you mean `limit`?");
    assert_refused(run("y", 1.0), "`y` is data");
    assert_refused(run("twice", 1.0), "`twice` is a deterministic");
    assert_refused(run("flag", 1.0), "put `#[gibbs]`");
    assert_refused(run("below", 1.0), "Condition on `limit` too");
    assert_refused(run("limit", 0.0), "`limit` = 0 cannot be conditioned on");
    assert_refused(run("limit", -1.0), "not strictly inside its support");
    assert_refused(run("limit", f64::NAN), "must be finite");
    assert_refused(run("switch", 1.5), "must be a whole number");
    assert_refused(run("share", 0.5), "the value of `share`");
    assert_refused(model.sample().condition("rate", [1.0; 3]).run(), "an array of shape [2], not one of shape [3]");
    let started = model.sample().condition("limit", 1.0).initvals(Initvals::new().set("limit", 2.0));
    assert_refused(started.run(), "which is conditioned on");
    Ok(())
}

#[test]
fn a_store_is_resumed_only_under_its_own_condition() -> ppl::Result<()> {
    let folder = tempfile::tempdir()?;
    let request =
        schools().sample().chains(1).tune(20).draws(10).seed(1).quiet(true).resume(folder.path().join("fit.zarr"));
    let fit = request.clone().condition("tau", 2.0).run()?;
    assert_eq!(request.clone().condition("tau", 2.0).run()?, fit);
    assert_refused(request.clone().condition("tau", 3.0).run(), "conditioned");
    assert_refused(request.run(), "conditioned");
    Ok(())
}
