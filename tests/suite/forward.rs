//! Forward draws and forecasts against closed forms, on every CPU backend.

use ppl::Result;
use ppl::prelude::*;
use ppl::trace::Array;

use crate::expect::{
    BACKENDS, assert_covariance, assert_fails, assert_mean, assert_moments, assert_near, column, fit_of, fitted_vector,
};

model! {
    model Autoregression<const T: usize>(#[observed] y: [Option<f64>; T]) {
        rho ~ Uniform(0.0, 1.0);
        for t in 1..T {
            y[t] ~ Normal(rho * y[t - 1], 1.0);
        }
    }

    model Volatility<const T: usize>(#[observed] y: [f64; T]) {
        alpha ~ Flat();
        let mut variance = 1.0;
        for t in 0..T {
            y[t] ~ Normal(0.0, variance.sqrt());
            variance = 0.5 + alpha * y[t].powi(2) + 0.5 * variance;
        }
    }

    model Walk<const T: usize>(#[observed] y: [Option<f64>; T]) {
        step ~ Normal(1.0, 1.0);
        level: [f64; T];
        level[0] ~ Normal(0.0, 1.0);
        for t in 1..T {
            level[t] ~ Normal(level[t - 1], step);
        }
        y ~ Normal(level, 1.0);
    }

    model Medley<const K: usize>(a: [f64; K]) {
        pair ~ MvNormal([1.0, -1.0], [[4.0, 1.2], [1.2, 1.0]]);
        weight ~ Dirichlet(a);
        let centres = [-2.0, 3.0];
        mixed ~ Mixture([0.3, 0.7], |k| Normal(centres[k], 0.5));
        count ~ Poisson(3.0);
        hits ~ Binomial(count, 0.5);
        #[bounds(0.0..)]
        positive ~ Normal(0.0, 1.0);
        #[ordered]
        sorted: [f64; 3] ~ Normal(0.0, 1.0);
    }

    model Reweighted() {
        free ~ Normal(0.0, 1.0);
        parent ~ Normal(0.0, 1.0);
        child ~ Normal(parent, 1.0);
        shifted = child + 1.0;
        target += -shifted.powi(4);
        centre ~ Normal(0.0, 1.0);
        #[bounds(0.0..)]
        cut ~ Normal(centre, 1.0);
    }
}

const DRAWS: usize = 4000;

fn medley() -> Result<Medley> {
    Medley::new(vec![1.0, 3.0])
}

fn steps(count: usize) -> Data {
    Data::new().dim("T", count)
}

fn with_history(fit: Trace, y: &[f64]) -> Result<Trace> {
    fit.with("observed_data", Array::from_data("y", &[y.len()], y.to_vec())?.with_dims(&["T"])?)
}

#[test]
fn prior_draws_match_closed_forms() -> Result<()> {
    for &backend in BACKENDS {
        let prior = medley()?.prior_predictive().draws(DRAWS).backend(backend).seed(1).run()?;
        let draws = |name, element| column(prior.prior(name).unwrap(), element);
        assert_moments(&draws("pair", 0), 1.0, 4.0);
        assert_moments(&draws("pair", 1), -1.0, 1.0);
        assert_covariance((&draws("pair", 0), 1.0), (&draws("pair", 1), -1.0), 1.2);
        assert_moments(&draws("weight", 0), 0.25, 0.0375);
        assert_moments(&draws("mixed", 0), 1.5, 0.25 + 0.21 * 25.0);
        assert_moments(&draws("hits", 0), 1.5, 1.5);
        assert_covariance((&draws("hits", 0), 1.5), (&draws("count", 0), 3.0), 1.5);
        assert!(prior.prior("count")?.to_i64()?.iter().all(|&count| count >= 0));
        let half_mean = std::f64::consts::FRAC_2_PI.sqrt();
        assert_moments(&draws("positive", 0), half_mean, 1.0 - half_mean.powi(2));
        assert!(prior.prior("sorted")?.to_f64().chunks(3).all(<[f64]>::is_sorted));
        let largest = 1.5 / std::f64::consts::PI.sqrt();
        for (element, mean) in [-largest, 0.0, largest].into_iter().enumerate() {
            assert_mean(&draws("sorted", element), mean);
        }
        assert_covariance((&draws("pair", 0), 1.0), (&draws("sorted", 1), 0.0), 0.0);
    }
    Ok(())
}

#[test]
fn draws_depend_on_the_seed_alone() -> Result<()> {
    for &backend in BACKENDS {
        let request = || medley().unwrap().prior_predictive().draws(301).backend(backend).seed(5);
        let all = request().run()?;
        let hits = all.prior("hits")?.to_f64();
        assert_eq!(request().variables(["hits"]).run()?.prior("hits")?.to_f64(), hits);
        assert_eq!(request().draws(13).run()?.prior("hits")?.to_f64(), hits[..13]);
        assert_ne!(request().seed(6).run()?.prior("hits")?.to_f64(), hits);
        assert!(request().variables(["hits"]).run()?.prior("count").is_err());
        #[cfg(feature = "parallel")]
        {
            let summaries = request().summarise()?;
            for threads in [1, 4] {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                assert_eq!(pool.install(|| request().run())?, all);
                assert_eq!(pool.install(|| request().summarise())?, summaries);
            }
        }
    }
    assert_fails(medley()?.prior_predictive().draws(0).run(), &["at least 1"]);
    assert_fails(medley()?.prior_predictive().draws(usize::MAX).run(), &["memory", "summarise"]);
    Ok(())
}

#[test]
fn summaries_are_those_of_the_draws() -> Result<()> {
    let request = medley()?.prior_predictive().draws(333).seed(7);
    let (summaries, prior) = (request.clone().summarise()?, request.run()?);
    for element in 0..3 {
        let draws = column(prior.prior("sorted")?, element);
        let mean = draws.iter().sum::<f64>() / 333.0;
        let sd = (draws.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 332.0).sqrt();
        let [min, max] = [f64::min, f64::max].map(|pick| draws.iter().copied().reduce(pick).unwrap());
        let found =
            [summaries.mean("sorted")?, summaries.sd("sorted")?, summaries.min("sorted")?, summaries.max("sorted")?];
        assert_near(&found.map(|array| array.to_f64()[element]), &[mean, sd, min, max], 1e-12);
    }
    assert_eq!(summaries.count("weight")?.dims(), ["K"]);
    Ok(())
}

#[test]
fn an_autoregression_reads_its_own_fresh_draws() -> Result<()> {
    let model = Autoregression::<DYN>::new(vec![Some(8.0), Some(100.0), Some(100.0), Some(100.0)])?;
    let fit = fit_of(DRAWS, &[("rho", 0.5)]);
    for &backend in BACKENDS {
        let drawn = model.posterior_predictive(&fit).backend(backend).seed(1).run()?;
        let y = |step| column(drawn.posterior_predictive("y").unwrap(), step);
        assert_eq!(y(0), [8.0; DRAWS]);
        assert_moments(&y(1), 4.0, 1.0);
        assert_moments(&y(3), 1.0, 1.3125);
        assert_covariance((&y(2), 2.0), (&y(3), 1.0), 0.625);
    }
    let absent = Autoregression::<DYN>::from_data(&steps(4))?;
    assert_fails(absent.prior_predictive().run(), &["`y` was not given"]);
    Ok(())
}

#[test]
fn an_autoregression_continues_from_its_history() -> Result<()> {
    let fit = with_history(fit_of(DRAWS, &[("rho", 0.5)]), &[1.0, 8.0])?;
    let bind = Autoregression::<DYN>::new;
    let models = [
        bind(vec![Some(1.0), Some(8.0), None, None])?,
        bind(vec![Some(1.0), Some(2.0), Some(8.0), None, None])?,
        bind(vec![Some(8.0), None, None])?,
        Autoregression::from_data(&steps(4))?,
    ];
    for (model, &backend) in models.iter().flat_map(|m| BACKENDS.iter().map(move |b| (m, b))) {
        let ahead = model.predictions(&fit).forecast("T").backend(backend).seed(2).run()?;
        let y = ahead.predictions("y")?;
        let last = y.shape()[2] - 1;
        assert_eq!(column(y, last - 2), [8.0; DRAWS]);
        assert_moments(&column(y, last - 1), 4.0, 1.0);
        assert_moments(&column(y, last), 2.0, 1.25);
    }
    let forecast = |y| bind(y)?.predictions(&fit).forecast("T").run();
    assert_fails(forecast(vec![Some(1.0), Some(8.0)]), &["nothing to forecast"]);
    assert_fails(forecast(vec![Some(1.0), None, Some(2.0), None]), &["`y[1]`", "`y[2]`"]);
    let forgetful = fit_of(4, &[("rho", 0.5)]);
    assert_fails(models[3].predictions(&forgetful).forecast("T").run(), &["history of `y`"]);
    Ok(())
}

#[test]
fn a_forecast_takes_gaps_in_its_history_from_the_fit() -> Result<()> {
    let fit =
        fit_of(DRAWS, &[("rho", 0.5)]).with("posterior", fitted_vector("y", DRAWS, "T", &[1.0, 3.0, 2.0, 6.0]))?;
    let fit = with_history(fit, &[1.0, f64::NAN, 2.0, f64::NAN])?;
    let model = Autoregression::<DYN>::from_data(&steps(5))?;
    let ahead = model.predictions(&fit).forecast("T").seed(2).run()?;
    assert_eq!(ahead.predictions("y")?.to_f64()[..4], [1.0, 3.0, 2.0, 6.0]);
    assert_moments(&column(ahead.predictions("y")?, 4), 3.0, 1.0);
    Ok(())
}

#[test]
fn garch_variances_follow_their_recursion() -> Result<()> {
    let fit = with_history(fit_of(DRAWS, &[("alpha", 0.2)]), &[3.0, 4.0])?;
    let model = Volatility::<DYN>::from_data(&steps(4))?;
    for &backend in BACKENDS {
        let request = model.predictions(&fit).backend(backend).seed(3);
        let (fresh, ahead) = (request.clone().run()?, request.forecast("T").run()?);
        for (step, variance) in [1.0, 1.2, 1.34, 1.438].into_iter().enumerate() {
            assert_moments(&column(fresh.predictions("y")?, step), 0.0, variance);
        }
        // The history gives variances of 1, 2.8 and 5.1.
        assert_moments(&column(ahead.predictions("y")?, 2), 0.0, 5.1);
        assert_moments(&column(ahead.predictions("y")?, 3), 0.0, 0.5 + 0.7 * 5.1);
    }
    Ok(())
}

#[test]
fn a_state_continues_from_its_last_fitted_value() -> Result<()> {
    let level = fitted_vector("level", DRAWS, "T", &[1.0, 7.0]);
    let fit = fit_of(DRAWS, &[("step", 2.0)]).with("posterior", level)?;
    let model = Walk::<DYN>::new(vec![Some(0.5), Some(6.0), None, None])?;
    assert_fails(model.predictions(&fit).run(), &["`level` has 4", "forecast(\"T\")"]);
    for &backend in BACKENDS {
        let ahead = model.predictions(&fit).forecast("T").backend(backend).seed(4).run()?;
        let (level, y) = (ahead.predictions("level")?, ahead.predictions("y")?);
        assert_eq!((column(level, 1), column(y, 1)), (vec![7.0; DRAWS], vec![6.0; DRAWS]));
        assert_moments(&column(level, 2), 7.0, 4.0);
        assert_moments(&column(y, 3), 7.0, 9.0);
    }
    let unlearnt = Walk::<DYN>::new(vec![Some(0.5), Some(6.0), Some(9.0), None])?;
    assert_fails(unlearnt.predictions(&fit).forecast("T").run(), &["`level[2]`", "`y[2]`"]);

    let level = fitted_vector("level", 4, "T", &[1.0, 7.0]).with_labels("T", ["may", "june"])?;
    let fit = fit_of(4, &[("step", 1e-9)]).with("posterior", level)?;
    let forecast = |months: &[&str]| {
        let model = Walk::<DYN>::from_data(&Data::new().labels("T", months))?;
        model.predictions(&fit).forecast("T").seed(4).run()
    };
    assert_near(&forecast(&["june", "july"])?.predictions("level")?.to_f64(), &[7.0; 8], 1e-7);
    assert_fails(forecast(&["july", "june", "may"]), &["`level` is a series"]);
    Ok(())
}

#[test]
fn a_failed_draw_is_reported_and_loses_nothing_else() -> Result<()> {
    let model = Walk::<DYN>::from_data(&steps(3))?;
    for &backend in BACKENDS {
        let prior = model.prior_predictive().draws(200).backend(backend).seed(5).run()?;
        let (step, y) = (prior.prior("step")?.to_f64(), prior.prior_predictive("y")?);
        assert!(column(y, 0).iter().all(|y| y.is_finite()));
        assert!(step.iter().zip(column(y, 2)).all(|(step, y)| y.is_nan() == (*step <= 0.0)));
        let failed = step.iter().filter(|step| **step <= 0.0).count();
        assert!(failed > 0);
        assert_eq!(prior.attribute("failed_draws").unwrap().as_u64(), Some(failed as u64));
        let first = step.iter().position(|step| *step <= 0.0).unwrap();
        let warning = prior.attribute("warnings").unwrap().to_string();
        let place = format!("`level[1]` in chain 0, draw {first}, with step = -");
        assert!(warning.contains(&place), "{warning}");
    }
    Ok(())
}

#[test]
fn what_would_not_be_exact_is_refused_by_name() -> Result<()> {
    let model = Reweighted::new()?;
    let prior = |name| model.prior_predictive().variables([name]).seed(1);
    prior("free").run()?;
    assert_fails(prior("parent").run(), &["target +=", "`parent`"]);
    assert_fails(prior("shifted").run(), &["target +=", "`child`"]);
    assert_moments(&prior("shifted").ignore_potentials().run()?.prior("shifted")?.to_f64(), 1.0, 2.0);
    assert_fails(prior("cut").run(), &["`cut`", "`centre`", "Truncated"]);
    assert_fails(prior("centre").run(), &["`cut`", "`centre`"]);

    let fit = fit_of(DRAWS, &[("parent", 0.0), ("child", 1.0), ("centre", 0.0)]);
    let redraw = |name| model.predictions(&fit).redraw([name]).variables([name]).seed(1).run();
    assert_mean(&redraw("cut")?.predictions("cut")?.to_f64(), std::f64::consts::FRAC_2_PI.sqrt());
    assert_fails(redraw("child"), &["target +=", "`child`"]);

    let fit = Trace::new().with("posterior", fitted_vector("weight", 4, "K", &[1.0]))?;
    let grown = medley()?.predictions(&fit).new_groups(["K"]).variables(["weight"]).run();
    assert_fails(grown, &["`weight`", "drawn jointly"]);
    Ok(())
}

#[test]
fn prior_assertions_pass_and_fail() -> Result<()> {
    let prior = || medley().unwrap().prior_predictive();
    prior().assert_within("positive", 0.0..2.5, 0.95)?;
    prior().assert_that("sorted", <[f64]>::is_sorted, 1.0)?;
    assert_fails(prior().assert_within("hits", ..1.0, 0.95), &["`hits`", "95%", "`count`"]);
    assert_fails(prior().assert_that("pair", |pair| pair[0] < pair[1], 0.5), &["`pair`", "50%"]);
    assert_fails(prior().assert_within("hits", .., 95.0), &["between 0 and 1"]);
    Ok(())
}
