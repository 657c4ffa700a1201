use rand::SeedableRng;
use rand_distr::{Distribution, Normal};
use serde_json::{Value, from_value};

use super::loo::Loo;
use super::ranking::compare;
use super::sensitivity::Sensitivity;
use super::stacking;
use super::tally::Tally;
use crate::base::error::Result;
use crate::results::trace::array::Array;
use crate::results::trace::groups::Trace;

const Y: [f64; 10] = [0.3, -1.2, 0.8, 1.9, -0.4, 0.1, -2.1, 0.6, 1.1, 4.5];

/// Each one's name, draws, centre and standard deviation.
const MODELS: [(&str, usize, f64, f64); 3] =
    [("narrow", 2000, 0.2, 0.8), ("wide", 1000, 1.0, 2.5), ("off", 120, -3.0, 1.5)];

fn log_normal(x: f64, mean: f64, sd: f64) -> f64 {
    -0.5 * ((x - mean) / sd).powi(2) - (sd * std::f64::consts::TAU.sqrt()).ln()
}

/// Four chains of a mean, and observations that are normal about it.
fn fit(means: &[f64], sd: f64, y: &[f64]) -> Result<Trace> {
    let draws = means.len() / 4;
    let pointwise = Vec::from_iter(means.iter().flat_map(|&mean| y.iter().map(move |&y| log_normal(y, mean, sd))));
    let pointwise = Array::from_draws("y", &[4, draws, y.len()], pointwise)?.with_dims(&["N"])?;
    Trace::new()
        .with("posterior", Array::from_draws("mean", &[4, draws], means.to_vec())?)?
        .with("log_likelihood", pointwise.with_labels("N", (0..y.len()).map(|row| format!("row {row}")))?)?
        .with("observed_data", Array::from_data("y", &[y.len()], y.to_vec())?)
}

/// The correlated draws of `tests/arviz/make_loo.py`.
fn wandering(count: usize, centre: f64) -> Vec<f64> {
    let (mut state, mut value) = (1_u64, 0.0);
    let next = |_| {
        state = state * 48271 % 2_147_483_647;
        value = 0.5 * value + 0.15 * (state as f64 / (2_147_483_647 - state) as f64).ln();
        centre + value
    };
    (0..count).map(next).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &Value, tolerance: f64) {
    let expected: Vec<f64> = from_value(expected.clone()).unwrap();
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < tolerance), "{found:?} is not {expected:?}");
}

#[test]
fn figures_are_arvizs() -> Result<()> {
    let cases: Value = serde_json::from_str(include_str!("../../../tests/fixtures/loo.json")).unwrap();
    let loos =
        MODELS.map(|(name, draws, centre, sd)| (name, fit(&wandering(draws, centre), sd, &Y).unwrap().loo().unwrap()));
    let comparison = compare(loos.iter().map(|(name, loo)| (*name, loo)))?;
    assert_eq!(Vec::from_iter(comparison.rows().iter().map(|row| &row.name)), ["wide", "narrow", "off"]);
    for row in comparison.rows() {
        let (case, loo) = (&cases[&row.name], &row.loo);
        assert_close(&loo.pointwise.to_f64(), &case["pointwise"], 1e-9);
        assert_close(&loo.pareto_k.to_f64(), &case["pareto_k"], 1e-9);
        assert_close(&[loo.elpd, loo.se, loo.p_loo, row.difference, row.difference_se], &case["totals"], 1e-9);
        // ArviZ's optimiser stops early.
        assert_close(&[row.weight], &case["weight"], 1e-3);
    }
    Ok(())
}

#[test]
fn sensitivity_is_arvizs() -> Result<()> {
    let cases: Value = serde_json::from_str(include_str!("../../../tests/fixtures/loo.json")).unwrap();
    for (name, draws, centre, sd) in MODELS {
        let means = wandering(draws, centre);
        let priors = Vec::from_iter(means.iter().map(|&mean| log_normal(mean, 2.0, 0.7)));
        let likelihoods = Vec::from_iter(means.iter().map(|&mean| Y.iter().map(|&y| log_normal(y, mean, sd)).sum()));
        let fit = fit(&means, sd, &Y)?;
        let sensitivity = Sensitivity::of(&fit, &[fit.posterior("mean")?], [&priors, &likelihoods])?;
        let row = sensitivity.get("mean")?;
        assert_close(&[row.prior, row.likelihood], &cases[name]["sensitivity"], 1e-9);
    }
    Ok(())
}

#[test]
fn a_tally_gives_the_same_in_any_room() {
    let draws = Vec::from_iter(wandering(1000, 0.0).iter().map(|mean| log_normal(9.0, *mean, 1.0)));
    let [whole, least] = [1000, 96].map(|room| {
        let mut tally = Tally::new(95, room);
        draws.iter().for_each(|&draw| tally.add(draw));
        tally.finish(1000)
    });
    assert_close(
        &[least.elpd, least.fitted, least.pareto_k],
        &vec![whole.elpd, whole.fitted, whole.pareto_k].into(),
        1e-9,
    );
    assert_close(&[least.fitted], &vec![super::log_sum_exp(&draws) - 1000_f64.ln()].into(), 1e-9);
}

#[test]
fn it_is_near_exact_leave_one_out_for_a_normal_mean() -> Result<()> {
    // With a flat prior and a known sd of 2, each observation is normal about the mean of the others.
    let (count, total) = (Y.len() as f64, Y.iter().sum::<f64>());
    let posterior = Normal::new(total / count, 2.0 / count.sqrt()).unwrap();
    let means = Vec::from_iter(posterior.sample_iter(rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1)).take(40_000));
    let loo = fit(&means, 2.0, &Y)?.loo()?;
    let exact = Y.map(|y| log_normal(y, (total - y) / (count - 1.0), 2.0 * (count / (count - 1.0)).sqrt()));
    assert_close(&loo.pointwise.to_f64(), &exact.into(), 0.02);
    assert_eq!(loo.warnings(), [""; 0]);
    Ok(())
}

#[test]
fn heavy_tails_are_named_however_far_the_likelihoods_spread() -> Result<()> {
    let loo = fit(&wandering(2000, 0.0), 2.0, &[0.1, 40.0, 1e5, 0.2])?.loo()?;
    assert!(loo.to_string().contains("2 of 4 observations, so elpd may be too high: `y[row 2]`, `y[row 1]`."), "{loo}");
    assert!(loo.elpd.is_finite() && loo.p_loo > 0.0);
    assert!(loo.pareto_k.select("N", "row 1")?.scalar()? > 0.7);
    Ok(())
}

#[test]
fn rows_beside_gaps_are_named_once() -> Result<()> {
    let pointwise = Array::from_draws("y", &[1, 30, 1], vec![f64::NAN; 30])?.with_labels("y_dim_0", ["y[4]"])?;
    let message = Trace::new().with("log_likelihood", pointwise)?.loo().unwrap_err().to_string();
    assert!(message.contains("of `y[4]` is NaN"), "{message}");
    Ok(())
}

#[test]
fn several_variables_share_one_axis() -> Result<()> {
    let fit = fit(&wandering(400, 0.0), 2.0, &Y)?
        .with("log_likelihood", Array::from_draws("coin", &[4, 100], vec![-0.7; 400])?)?;
    let (both, one) = (fit.loo()?, fit.loo_of("y")?);
    assert!((both.elpd - one.elpd + 0.7).abs() < 1e-12);
    assert_eq!(both.pareto_k.labels("observation").unwrap()[..2], ["coin", "y[row 0]"]);
    assert_eq!(both.pareto_k.to_f64()[0], 0.0);
    Ok(())
}

#[test]
fn what_cannot_be_estimated_or_compared_is_refused() -> Result<()> {
    let loo_of = |draws, y: &[f64]| fit(&wandering(draws, 0.0), 1.0, y)?.loo();
    let versus = |other: Loo| compare([("a", &loo_of(400, &[1.0, 2.0])?), ("b", &other)]).map(drop);
    for (outcome, expected) in [
        (Trace::new().loo().map(drop), "`.log_likelihood(true)`"),
        (loo_of(24, &Y).map(drop), "at least 25 draws"),
        (loo_of(400, &[0.0, f64::INFINITY]).map(drop), "`y[row 1]` is -inf"),
        (loo_of(400, &[]).map(drop), "no observations"),
        (versus(loo_of(400, &[1.0])?), "predicts 2 observations, and the second 1"),
        (versus(loo_of(400, &[1.0, 2.5])?), "`y[1]` is 2 in the first and `y[1]` is 2.5 in the second"),
        (compare([("a", &loo_of(400, &Y)?)]).map(drop), "at least two"),
        (compare([("a", &loo_of(400, &Y)?); 2]).map(drop), "are called `a`"),
    ] {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    Ok(())
}

#[test]
fn models_that_each_predict_their_own_rows_get_their_share_of_the_rows() {
    let only =
        |own: std::ops::Range<usize>| Vec::from_iter((0..10).map(|row| if own.contains(&row) { -900.0 } else { -5e3 }));
    let weights = stacking::weights(&[only(0..1), only(1..4), only(4..10), only(0..0)]);
    assert_close(&weights, &[0.1, 0.3, 0.6, 0.0].into(), 1e-8);
}
