//! The estimators against ArviZ and plain definitions, and the verdict on traces made to order.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::estimates::{ESS_PER_CHAIN, Estimator, Halves, R_HAT_LIMIT};
use super::ranks::{Scores, Sorted};
use super::row::COLUMNS;
use super::screen::Screen;
use crate::results::trace::array::Array;
use crate::results::trace::chain::{Chain, ChainStatus};
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;
use crate::results::trace::layout::Freedom;
use crate::results::verdict::ProblemKind;

/// A stationary autoregression with unit variance.
pub(super) fn series(seed: u64, count: usize, correlation: f64) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut state: f64 = rng.sample(StandardNormal);
    let mut step = || {
        let noise: f64 = rng.sample(StandardNormal);
        state = correlation * state + (1.0 - correlation * correlation).sqrt() * noise;
        state
    };
    (0..count).map(|_| step()).collect()
}

fn array(name: &str, shape: &[usize], values: Vec<f64>) -> Array {
    Array::from_draws(name, shape, values).unwrap()
}

fn posterior(arrays: impl IntoIterator<Item = Array>) -> Trace {
    Trace::new().with_group(Group::new("posterior").with_arrays(arrays))
}

fn kinds(trace: &Trace) -> Vec<ProblemKind> {
    trace.verdict().problems().iter().map(|problem| problem.kind).collect()
}

#[test]
fn summaries_agree_with_arviz() {
    let text = include_str!("../../../tests/fixtures/arviz_summaries.json");
    let cases: serde_json::Value = serde_json::from_str(text).unwrap();
    assert!(cases.as_array().unwrap().len() >= 12);
    for case in cases.as_array().unwrap() {
        let size = |key: &str| case[key].as_u64().unwrap() as usize;
        let values = case["values"].as_array().unwrap().iter().map(|x| x.as_f64().unwrap());
        let trace = posterior([array("x", &[size("chains"), size("draws")], values.collect())]);
        for (column, found) in COLUMNS.iter().zip(trace.summary().get("x").unwrap().values()) {
            let expected = case["summary"][column].as_f64().unwrap_or(f64::NAN);
            let agree = (found - expected).abs() <= 1e-10 * expected.abs() || (found.is_nan() && expected.is_nan());
            assert!(agree, "{} {column}: {found} against {expected}", case["name"]);
        }
    }
}

#[test]
fn scores_invert_the_normal_cdf() {
    for count in [1, 2, 4, 9, 130, 300, 4000, 50_001] {
        let scores = Scores::new(count);
        for position in 0..2 * count - 1 {
            let expected = (position as f64 / 2.0 + 0.625) / (count as f64 + 0.25);
            let found = 0.5 * libm::erfc(-scores.of_run(0, position + 1) / 2_f64.sqrt());
            assert!((found / expected - 1.0).abs() < 1e-12, "{position} of {count}: {found} {expected}");
        }
    }
}

#[test]
fn sorting_survives_outliers_ties_and_extremes() {
    let shapes: [fn(f64) -> f64; 6] =
        [|x| x, |x| (60.0 * x).exp(), |x| x.round(), |x| x * 1e-320, |x| x * 1e308, |x| 1e9 + x * 1e-6];
    for shape in shapes {
        let mut values: Vec<f64> = series(1, 1025, 0.0).into_iter().map(shape).collect();
        let mut sorted = Sorted::default();
        sorted.sort(&values);
        values.sort_by(f64::total_cmp);
        for (position, value) in values.iter().enumerate() {
            assert_eq!(sorted.quantile(position as f64 / 1024.0), *value);
        }
    }
}

/// Counts the cases that the screen clears, and checks each against the exact figures.
fn screen_cases(seeds: std::ops::Range<u64>) -> usize {
    let (mut screen, mut estimator, mut cleared) = (Screen::default(), Estimator::default(), 0);
    for seed in seeds {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (chains, draws) = (rng.random_range(1..6), rng.random_range(300..1500));
        let mut sometimes = |most: f64| {
            if rng.random() { rng.random::<f64>() * most } else { 0.0 }
        };
        let (shift, stretch, drift, skew) = (sometimes(0.4), sometimes(0.4), sometimes(0.3), sometimes(0.8));
        let fast = series(seed, chains * draws, sometimes(1.4) - 0.5);
        let slow = series(!seed, chains * draws, 0.99);
        let values = fast.iter().zip(slow).enumerate().map(|(at, (fast, slow))| {
            let x = if at < draws { fast * (1.0 + stretch) + shift } else { *fast } + drift * slow;
            x + (skew * x).exp()
        });
        let (values, halves) = (values.collect::<Vec<_>>(), Halves::new(&vec![draws; chains]));
        if screen.clears(&halves, &values) {
            let mixing = estimator.mixing(&halves, &values);
            let ess = mixing.ess_bulk.min(mixing.ess_tail) / chains as f64;
            assert!(mixing.r_hat <= R_HAT_LIMIT && ess >= ESS_PER_CHAIN, "seed {seed}: {mixing:?}");
            cleared += 1;
        }
    }
    cleared
}

#[test]
fn the_screen_clears_only_what_the_exact_figures_clear() {
    assert!(screen_cases(0..150) > 40);
}

#[test]
#[ignore = "slow"]
fn the_screen_holds_over_many_cases() {
    assert!(screen_cases(0..20_000) > 5_000);
}

#[test]
fn a_stuck_parameter_is_flagged_and_has_no_ess() {
    let trace = posterior([array("a", &[4, 500], vec![0.1; 2000]), array("b", &[4, 500], series(1, 2000, 0.0))]);
    let verdict = trace.verdict();
    assert_eq!(kinds(&trace), [ProblemKind::Stuck]);
    assert_eq!(verdict.problems()[0].finding, "Stuck: chains 0, 1, 2, 3 never moved a.");
    assert!(verdict.into_result().is_err());
    let row = trace.summary().get("a").unwrap().clone();
    assert!(row.stuck && row.ess_bulk.is_nan() && row.ess_tail.is_nan() && row.mcse_mean.is_nan());
    assert_eq!((row.mean, row.sd), (0.1, 0.0));
}

#[test]
fn one_stuck_chain_is_named() {
    let mut values = series(2, 2000, 0.0);
    values[1000..1500].fill(0.0);
    let verdict = posterior([array("a", &[4, 500], values)]).verdict();
    assert_eq!(verdict.problem(ProblemKind::Stuck).unwrap().chains, [2]);
}

#[test]
fn structural_constants_raise_no_alarm_and_hide_nothing() {
    let factor = |correlations: Vec<f64>| {
        let rows = correlations.iter().flat_map(|r| [1.0, 0.0, r.tanh(), 1.0 / r.cosh()]);
        let mut factor = array("corr", &[4, 500, 2, 2], rows.collect());
        factor.layout.freedom = Freedom::LowerTriangle;
        factor
    };
    let constant = array("two", &[4, 500], vec![2.0; 2000]).deterministic();
    let healthy = posterior([factor(series(3, 2000, 0.0)), constant]);
    assert_eq!(healthy.verdict().to_string(), "No problems found.");
    assert!(healthy.summary().rows().iter().all(|row| !row.stuck));

    let mut apart = series(4, 2000, 0.0);
    apart[..500].iter_mut().for_each(|x| *x += 2.0);
    let verdict = healthy.with("posterior", array("b", &[4, 500], apart)).unwrap().verdict();
    assert_eq!(verdict.problem(ProblemKind::RHat).unwrap().elements, ["b"]);
    assert!(verdict.problem(ProblemKind::Stuck).is_none());

    let verdict = posterior([factor(vec![0.5; 2000])]).verdict();
    assert_eq!(verdict.problem(ProblemKind::Stuck).unwrap().elements, ["corr[1, 0]"]);
}

#[test]
fn data_with_gaps_is_stuck_only_if_no_gap_moves() {
    let with_gap = |gap: Vec<f64>| {
        let mut y = array("y", &[2, 500, 2], gap.into_iter().flat_map(|gap| [3.0, gap]).collect());
        y.layout.freedom = Freedom::Gaps;
        kinds(&posterior([y]))
    };
    assert_eq!(with_gap(series(5, 1000, 0.0)), []);
    assert_eq!(with_gap(vec![1.0; 1000]), [ProblemKind::Stuck]);
}

#[test]
fn sampler_statistics_are_checked() {
    let flags = |name, set: &[usize]| {
        let flags: Vec<bool> = (0..1000).map(|draw| set.contains(&draw)).collect();
        Array::from_draws(name, &[2, 500], flags).unwrap()
    };
    // The E-BFMI of an autoregression is 2 (1 - correlation).
    let energy = [series(6, 500, 0.0), series(7, 500, 0.95)].concat();
    let stats =
        [flags("diverging", &[3, 4, 5]), flags("reached_max_treedepth", &[700]), array("energy", &[2, 500], energy)];
    let verdict = Trace::new().with_group(Group::new("sample_stats").with_arrays(stats)).verdict();
    let found: Vec<_> = verdict.problems().iter().map(|p| (p.kind, p.chains.clone())).collect();
    use ProblemKind::*;
    assert_eq!(found, [(Divergences, vec![0]), (Energy, vec![1]), (TreeDepth, vec![1])]);
    assert_eq!(verdict.problems()[0].finding, "3 of 1000 draws diverged, in chain 0.");
}

#[test]
fn padding_is_never_read_as_draws() {
    let draws = series(8, 1000, 0.0);
    let padded = [&draws[..500], &[f64::NAN; 700], &draws[500..], &[f64::NAN; 100]].concat();
    let chains = vec![
        Chain::new(0, 500, ChainStatus::Incomplete),
        Chain::new(1, 0, ChainStatus::Failed("no start".into())),
        Chain::new(7, 500, ChainStatus::Incomplete),
    ];
    let group = Group::new("posterior").with_arrays([array("x", &[3, 600], padded)]).with_chains(chains);
    let trace = Trace::new().with_group(group);
    assert_eq!(trace.summary().rows(), posterior([array("x", &[2, 500], draws)]).summary().rows());
    let verdict = trace.verdict();
    assert_eq!(kinds(&trace), [ProblemKind::FailedChain, ProblemKind::IncompleteChain]);
    assert_eq!(verdict.problems()[0].finding, "Failed: chain 1: no start");
    assert_eq!(verdict.problems()[1].chains, [0, 7]);
}

#[test]
fn long_chains_are_judged_by_their_mixing() {
    let verdict = |correlation| kinds(&posterior([array("x", &[1, 40_000], series(9, 40_000, correlation))]));
    // The effective sample sizes are about 1000 and 10.
    assert_eq!(verdict(0.95), []);
    assert!(verdict(0.9995).contains(&ProblemKind::Ess));
}

#[test]
fn odd_draws_never_panic() {
    let specials = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0, 1e308, -1e308, 5e-324, 1.0];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(10);
    for case in 0..400 {
        let (chains, draws) = (rng.random_range(0..3), if case % 20 == 0 { 300 } else { rng.random_range(0..9) });
        let choices: Vec<f64> = (0..3).map(|_| specials[rng.random_range(0..specials.len())]).collect();
        let values: Vec<f64> = (0..chains * draws).map(|_| choices[rng.random_range(0..3)]).collect();
        let any_nan = values.iter().any(|value| value.is_nan());
        let trace = posterior([array("x", &[chains, draws], values)]);
        assert_eq!(trace.summary().to_string().lines().count(), 2);
        assert!(!(any_nan && trace.verdict().is_ok()));
        assert!(!trace.verdict().to_string().is_empty());
    }
}

#[test]
fn the_table_is_labelled_and_abridged() {
    let values = (1..=8).flat_map(|draw| [f64::from(draw), 1000.0 + f64::from(draw % 3) / 1000.0]);
    let alpha = array("alpha", &[2, 4, 2], values.collect()).with_dims(&["J"]).unwrap();
    let alpha = alpha.with_labels("J", ["Aitkin", "Anoka"]).unwrap();
    let summary = posterior([alpha, array("z", &[2, 4, 30, 10], series(11, 2400, 0.0))]).summary();
    let table = summary.to_string();
    let words = |line: usize| table.lines().nth(line).unwrap().split_whitespace().take(5).collect::<Vec<_>>();
    assert_eq!(words(1), ["alpha[Aitkin]", "4.50", "2.45", "1.39", "7.62"]);
    assert_eq!(words(2)[..3], ["alpha[Anoka]", "1000.001125", "0.000835"]);
    assert!(table.ends_with("... and 202 more of z ({:#} prints all)"));
    assert_eq!(format!("{summary:#}").lines().count(), 303);
    assert_eq!(summary.get("z[2,3]").unwrap(), &summary.variable("z").unwrap()[23]);
    let miss = summary.get("alpha[aitken]").unwrap_err().to_string();
    assert!(miss.ends_with("did you mean `alpha[Aitkin]`?"), "{miss}");
}

fn nested(superchains: usize, shape: &[usize], values: Vec<f64>) -> Trace {
    let mut x = array("x", shape, values);
    x.layout.freedom = Freedom::Free;
    Trace::new().with_group(Group::new("posterior").with_arrays([x]).with_attribute("superchains", superchains))
}

/// The figures are those of `rhat_nested` in arviz-stats 1.3.3.
#[test]
fn nested_r_hat_agrees_with_arviz() {
    for (shift, scale, expected) in
        [(0.0, 0.0, 1.025798117892078), (0.3, 0.0, 1.15023025457159), (0.0, 0.9, 1.2286528679118618)]
    {
        let draw = |at: usize| {
            let superchain = (at / 11 % 3) as f64;
            (1.37 * (at * at % 997) as f64).sin() * (1.0 + scale * superchain) + shift * superchain + 1e-9 * at as f64
        };
        let found = nested(3, &[12, 11], (0..132).map(draw).collect()).summary().get("x").unwrap().r_hat;
        assert!((found - expected).abs() < 1e-12, "{found} against {expected}");
    }
}

#[test]
fn many_short_chains_pass_unless_a_start_is_remembered_or_a_chain_strays() {
    let (chains, draws) = (512, 20);
    let sound = Vec::from_iter((0..chains).flat_map(|chain| series(chain as u64, draws, 0.5)));
    assert!(kinds(&posterior([array("x", &[chains, draws], sound.clone())])).contains(&ProblemKind::RHat));
    let verdict = |shift: fn(usize) -> f64| {
        let values = sound.iter().enumerate().map(|(at, x)| x + shift(at / draws));
        nested(8, &[chains, draws], values.collect()).verdict()
    };
    assert!(verdict(|_| 0.0).is_ok());
    let remembered = verdict(|chain| if chain % 8 == 3 { 0.6 } else { 0.0 });
    assert!(remembered.problem(ProblemKind::RHat).unwrap().finding.starts_with("Nested R-hat"));
    let stray = verdict(|chain| if chain == 77 { 12.0 } else { 0.0 });
    assert_eq!(stray.problem(ProblemKind::Stranded).unwrap().chains, [77]);
}
