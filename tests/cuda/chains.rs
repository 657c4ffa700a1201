//! Chains that move together, whose whole transitions run on the card.

use ppl::__private::with_teams_of;
use ppl::prelude::*;

use crate::models::{regression, series};
use crate::{assert_all_close, cuda};

/// Rounding grows from one draw to the next, so the run is short. Its warm-up passes on all that the card reports.
#[track_caller]
fn assert_same_chains(model: &impl Model) -> Trace {
    let request = model.sample().sampler("chees".parse().unwrap()).chains(9).tune(4).draws(2).seed(1).quiet(true);
    let [expected, found] =
        [Backend::Scalar, cuda()].map(|on| request.clone().save_warmup(true).backend(on).run().unwrap());
    for name in ["warmup_posterior", "warmup_sample_stats", "posterior", "sample_stats"] {
        for variable in expected.group(name).unwrap().variables() {
            let [found, expected] = [&found, &expected].map(|trace| trace.get(name, variable).unwrap().to_f64());
            assert_all_close(&found, &expected, variable);
        }
    }
    found
}

#[test]
fn transitions_match_the_processors() {
    assert_same_chains(&series(12));
    with_teams_of(2, 4, || assert_same_chains(&regression(75, 3, 40)));
}

model! {
    model Ridge<const K: usize>(x: [f64; K]) {
        b: [f64; K] ~ Normal(0.0, 1.0);
        target += -0.5 * (dot(b, x) / 0.05).powi(2);
    }
}

/// Draws part ways over a whole warm-up, so these are held to the posterior. Of its variance, 1 / (1 + |x|² / 0.05²)
/// is left along `x`.
#[test]
fn a_metric_with_directions_finds_a_ridge() -> ppl::Result<()> {
    let x = [1.0, -2.0, 0.5, 1.0, 1.0];
    let request = Ridge::new(x)?.sample().sampler("chees".parse()?).chains(16).tune(150).draws(100);
    let fit = request.seed(1).quiet(true).backend(cuda()).run()?;
    assert!(fit.chains()[0].attribute("metric_rank").and_then(|rank| rank.as_u64()) > Some(0));
    let draws = fit.posterior("b")?.to_f64();
    let along = |b: &[f64]| b.iter().zip(x).map(|(b, x)| b * x).sum::<f64>().powi(2) / 7.25;
    let mean = |square: &dyn Fn(&[f64]) -> f64| draws.chunks(5).map(square).sum::<f64>() / 1600.0;
    assert!((mean(&along) * (1.0 + 7.25 / 0.0025) - 1.0).abs() < 0.25);
    assert!((mean(&|b| b.iter().map(|b| b * b).sum::<f64>() - along(b)) / 4.0 - 1.0).abs() < 0.15);
    assert!(fit.sample_stats("n_steps")?.to_f64().iter().all(|&steps| steps <= 12.0));
    Ok(())
}

model! {
    model Walled() {
        x ~ Normal(0.0, 1.0);
        target += if abs(x) < 0.8 { 0.0 } else { ln(0.0) };
    }
}

#[test]
fn divergences_match_the_processors() -> ppl::Result<()> {
    let diverging = assert_same_chains(&Walled::new()?).get("warmup_sample_stats", "diverging")?.to_f64();
    assert!(diverging.contains(&1.0) && diverging.contains(&0.0));
    Ok(())
}
