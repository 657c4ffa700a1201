//! `model.laplace()` and `model.pathfinder()`.

use ppl::ProblemKind;
use ppl::prelude::*;

use crate::modes::{Product, Shaped};
use crate::*;

model! {
    model TwoModes() {
        #[initval(random)]
        x ~ Normal(0.0, 10.0);
        target += log_sum_exp([ln(0.8) - 2.0 * (x + 4.0) * (x + 4.0), ln(0.2) - 2.0 * (x - 4.0) * (x - 4.0)]);
    }
}

fn pareto_k(fit: &Trace) -> f64 {
    fit.attribute("pareto_k").and_then(|k| k.as_f64()).unwrap()
}

#[test]
fn a_normal_posterior_is_matched_exactly() -> ppl::Result<()> {
    for columns in [4, 40] {
        let (model, mean, covariance) = regression(100, columns, 2.0);
        for fit in [model.laplace().draws(2000).seed(1).run()?, model.pathfinder().draws(2000).seed(1).run()?] {
            assert!(fit.verdict().is_ok(), "{}", fit.verdict());
            let b = |at: usize| fit.posterior("b")?.at("K", at);
            for at in [0, columns - 1] {
                assert_normal(&b(at)?, (mean[at], covariance[(at, at)].sqrt()), 2000.0);
            }
            let variance = covariance[(0, 0)] + 4.0 * covariance[(1, 1)] + 4.0 * covariance[(0, 1)];
            assert_normal(&(&b(0)? + &(&b(1)? * 2.0)?)?, (mean[0] + 2.0 * mean[1], variance.sqrt()), 2000.0);
            // The ratio of the two densities is the same everywhere.
            let ratio = (fit.sample_stats("lp")? - fit.sample_stats("log_approximation")?)?;
            assert!(ratio.sd().scalar()? < 0.02);
        }
    }
    Ok(())
}

#[test]
fn laplace_is_normal_in_the_coordinates_and_pathfinder_mends_the_skew() -> ppl::Result<()> {
    let y = normals(60, 1);
    let mean = y.iter().sum::<f64>() / 60.0;
    let squares = y.iter().map(|y| (y - mean).powi(2)).sum::<f64>();
    let model = Sample::<DYN>::new(y)?;
    let normal = model.laplace().draws(20_000).seed(1).quiet(true).run()?;
    assert_normal(normal.posterior("log_sd")?, (0.5 * (squares / 60.0).ln(), (1.0_f64 / 120.0).sqrt()), 2e4);
    // The precision is Gamma(59 / 2, squares / 2).
    let mended = model.pathfinder().draws(20_000).seed(1).quiet(true).run()?;
    let precision = mended.posterior("sd")?.map(|sd| sd.powi(-2));
    assert_normal(&precision, (59.0 / squares, 118.0_f64.sqrt() / squares), 1e4);
    assert_eq!(model.pathfinder().draws(50).seed(2).run()?, model.pathfinder().draws(50).seed(2).run()?);
    Ok(())
}

#[test]
fn each_mode_gets_its_own_mass() -> ppl::Result<()> {
    let fit = TwoModes::new()?.pathfinder().paths(20).draws(2000).seed(1).run()?;
    assert_within(fit.posterior("x")?.probability(|x| x < 0.0).scalar()?, 0.8, 0.01);
    let mode = TwoModes::new()?.optimise().starts(20).seed(1).quiet(true).run()?;
    assert_warns(mode.warnings(), "several modes: the next is 1.386 lower");
    assert_within(mode.point.x, -4.0 / 1.0025, 1e-6);
    Ok(())
}

#[test]
fn a_poor_approximation_has_a_bad_verdict_which_a_store_keeps() -> ppl::Result<()> {
    let (model, folder) = (Product::new(5.0, 20.0)?, tempfile::tempdir()?);
    for fit in [model.laplace().seed(1).quiet(true).run()?, model.pathfinder().seed(1).quiet(true).run()?] {
        assert!(
            pareto_k(&fit) > 0.7 && fit.verdict().problem(ProblemKind::PoorApproximation).is_some(),
            "{}",
            pareto_k(&fit)
        );
        fit.save(folder.path().join("rough.zarr"))?;
        assert_eq!(Trace::load(folder.path().join("rough.zarr"))?.verdict(), fit.verdict());
    }
    Ok(())
}

#[test]
fn a_normal_distribution_at_a_kink_is_never_passed() -> ppl::Result<()> {
    for seed in 0..10 {
        let fit = Shaped::new(0.3, 1.0, 1.0)?.laplace().seed(seed).quiet(true).run();
        assert!(fit.is_err() || !fit?.verdict().is_ok());
    }
    Ok(())
}

#[test]
fn only_pathfinder_does_without_a_mode() -> ppl::Result<()> {
    assert_refused(schools().laplace().seed(1).run(), "has no mode");
    assert_refused(Shaped::new(0.0, 0.0, 1.0)?.laplace().seed(1).run(), "flat or curves up along `");
    assert!(!Shaped::new(1.0, 0.0, 1.0)?.pathfinder().seed(1).quiet(true).run()?.verdict().is_ok());
    let rough = schools().pathfinder().draws(4000).seed(1).quiet(true).run()?;
    assert_within(rough.posterior("mu")?.mean().scalar()?, 4.3968, 0.5);
    assert_within(rough.posterior("tau")?.mean().scalar()?, 3.5977, 0.5);
    Ok(())
}
