//! Each cause on traces made to show it, and on others that only look alike.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::results::diagnostics::tests::series;
use crate::results::trace::array::Array;
use crate::results::trace::groups::Trace;
use crate::results::verdict::{Problem, ProblemKind, ProblemKind::*, Verdict};

const DRAWS: usize = 500;
const ALL: usize = 4 * DRAWS;

fn noise(seed: u64) -> Vec<f64> {
    series(seed, ALL, 0.0)
}

fn slow(seed: u64) -> Vec<f64> {
    series(seed, ALL, 0.998)
}

fn each(value: impl Fn(usize) -> f64) -> Vec<f64> {
    (0..ALL).map(value).collect()
}

/// That of a standard normal.
fn lp(seed: u64) -> Vec<f64> {
    noise(seed).iter().map(|z| -0.5 * z * z).collect()
}

fn verdict(posterior: &[(&str, &[f64])], stats: &[(&str, &[f64])]) -> Verdict {
    let arrays = [("posterior", posterior), ("sample_stats", stats)];
    let arrays = arrays.into_iter().flat_map(|(group, arrays)| arrays.iter().map(move |array| (group, array)));
    let add = |trace: Trace, (group, (name, values)): (&str, &(&str, &[f64]))| {
        let shape = [4, DRAWS, values.len() / ALL];
        let shape = if shape[2] == 1 { &shape[..2] } else { &shape };
        trace.with(group, Array::from_draws(name, shape, values.to_vec()).unwrap()).unwrap()
    };
    arrays.fold(Trace::new(), add).verdict()
}

fn causes(verdict: &Verdict) -> Vec<ProblemKind> {
    verdict.problems().iter().map(|problem| problem.kind).filter(|&kind| kind > Warning).collect()
}

#[track_caller]
fn only<'a>(verdict: &'a Verdict, kind: ProblemKind, words: &str) -> &'a Problem {
    assert_eq!(causes(verdict), [kind], "{verdict}");
    assert!(verdict.to_string().contains(words), "{verdict}");
    verdict.problem(kind).unwrap()
}

fn interleaved(columns: &[Vec<f64>]) -> Vec<f64> {
    (0..ALL).flat_map(|at| columns.iter().map(move |column| column[at])).collect()
}

#[test]
fn divergences_are_placed_among_many_elements() {
    let (z, crowd) = (series(1, ALL, 0.7), interleaved(&(100..200).map(noise).collect::<Vec<_>>()));
    let flags = each(|at| f64::from(z[at] < -1.5 && at % 3 == 0));
    for (tau, words) in [(each(|at| z[at].exp()), "at small `tau`: 7"), (each(|at| -z[at]), "at high `tau`: 7")] {
        let verdict = verdict(&[("crowd", &crowd), ("tau", &tau)], &[("diverging", &flags)]);
        let problem = verdict.problem(Divergences).unwrap();
        assert!(problem.finding.contains(words) && problem.elements == ["tau"], "{verdict}");
    }
}

/// The divergences come singly, in bursts, in one chain, or while the chain is caught at one point.
fn misplaced_divergences(seeds: std::ops::Range<u64>) -> usize {
    let is_placed = |&seed: &u64| {
        let (mut rng, correlation) = (Xoshiro256PlusPlus::seed_from_u64(seed), [0.0, 0.9, 0.995][seed as usize % 3]);
        let mut columns: Vec<_> = (0..6).map(|k| series(1000 + 10 * seed + k, ALL, correlation)).collect();
        let mood = series(!seed, ALL, 0.98);
        let chance = |at: usize| match seed % 4 {
            0 => 0.01,
            1 => 0.3 * f64::from(mood[at] > 1.0),
            2 => 0.1 * f64::from(at < DRAWS),
            _ => 0.002 + 0.7 * f64::from((600..800).contains(&at)),
        };
        let flags: Vec<f64> = (0..ALL).map(|at| f64::from(rng.random::<f64>() < chance(at) || at == 0)).collect();
        for column in columns.iter_mut().filter(|_| seed % 4 == 3) {
            let held = column[600];
            column[600..800].fill(held);
        }
        let scale: Vec<f64> = columns.pop().unwrap().into_iter().map(f64::exp).collect();
        let verdict = verdict(&[("x", &interleaved(&columns)), ("scale", &scale)], &[("diverging", &flags)]);
        !verdict.problem(Divergences).unwrap().elements.is_empty()
    };
    seeds.filter(is_placed).count()
}

#[test]
fn divergences_that_gather_nowhere_are_not_placed() {
    assert_eq!(misplaced_divergences(0..12), 0);
}

#[test]
#[ignore = "slow"]
fn divergences_are_seldom_placed_by_chance() {
    let count = misplaced_divergences(0..600);
    println!("{count} of 600");
    assert!(count <= 6, "{count}");
}

#[test]
fn a_stranded_chain_is_named() {
    let (x, lp, walk) = (noise(1), lp(2), slow(3));
    let but_chain_2 =
        |usual: &[f64], odd: &dyn Fn(usize) -> f64| each(|at| if at / DRAWS == 2 { odd(at) } else { usual[at] });
    let far =
        verdict(&[("x", &but_chain_2(&x, &|at| 40.0 + x[at]))], &[("lp", &but_chain_2(&lp, &|at| lp[at] - 800.0))]);
    assert_eq!(only(&far, Stranded, "chain 2 stayed far below chain ").chains, [2]);
    let creeping = but_chain_2(&x, &|at| 1.0 + 1e-4 * walk[at]);
    let frozen = verdict(&[("x", &creeping)], &[("lp", &each(|at| -0.5 * creeping[at].powi(2)))]);
    assert_eq!(only(&frozen, Stranded, "chain 2 hardly moved").chains, [2]);
    let halting = verdict(&[("x", &but_chain_2(&x, &|at| x[at / 100]))], &[]);
    assert_eq!(only(&halting, Stranded, "chain 2 hardly moved.").chains, [2]);
}

#[test]
fn a_level_lp_alone_is_no_sign_of_a_stranded_chain() {
    let angle = Array::from_draws("angle", &[4, DRAWS], slow(1)).unwrap().circular();
    let lp = Array::from_draws("lp", &[4, DRAWS], vec![-1.8; ALL]).unwrap();
    let verdict = Trace::new().with("posterior", angle).unwrap().with("sample_stats", lp).unwrap().verdict();
    assert!(!verdict.is_ok() && causes(&verdict).is_empty(), "{verdict}");
}

#[test]
fn modes_are_told_apart_and_are_no_ridge() {
    let (a, b, lp) = (noise(1), noise(2), lp(3));
    let side = |at: usize| if at / DRAWS == 1 { -1.0 } else { 1.0 };
    let (a, b) = (each(|at| 5.0 * side(at) + 0.01 * a[at]), each(|at| -side(at) + 0.01 * b[at]));
    let mirrored = verdict(&[("b", &b), ("a", &a)], &[("lp", &lp)]);
    let mean = lp[DRAWS..2 * DRAWS].iter().sum::<f64>() / DRAWS as f64;
    let words = format!("2 modes: `a` is near -5.00 in chain 1 (mean `lp` {mean:.1}), near 5.00 in chains 0, 2, 3");
    let problem = only(&mirrored, Modes, &words);
    assert!(problem.advice.contains("labels") && problem.elements == ["a", "b"]);
    let unequal = verdict(&[("a", &a)], &[("lp", &each(|at| lp[at] + side(at)))]);
    assert!(!only(&unequal, Modes, "smc()").advice.contains("labels"));
}

#[test]
fn ridges_are_written_out() {
    let (u, v, e) = (slow(1), slow(2), noise(3));
    let ridge =
        |b: Vec<f64>, words| only(&verdict(&[("a", &u), ("b", &b), ("c", &v)], &[]), Unidentified, words).clone();
    assert_eq!(ridge(each(|at| 3.0 - u[at] + 0.01 * e[at]), "`a + b` stays").elements, ["a", "b"]);
    assert_eq!(ridge(each(|at| 0.5 * u[at] + 0.01 * e[at]), "`a - 2.00 * b` stays").elements, ["a", "b"]);
    assert_eq!(ridge(each(|at| 0.01 * e[at] - u[at] - v[at]), "`a + b + c` stays").elements, ["a", "b", "c"]);
    let (a, b) = (each(|at| u[at].exp()), each(|at| (0.01 * e[at] - u[at]).exp()));
    only(&verdict(&[("a", &a), ("b", &b)], &[]), Unidentified, "`a * b` stays");

    let effect = |seed| noise(seed).iter().zip(&u).map(|(own, level)| 0.01 * own - level).collect();
    let effects = interleaved(&(10..70).map(effect).collect::<Vec<_>>());
    only(&verdict(&[("effect", &effects), ("level", &u)], &[]), Unidentified, "] + level` stays");
}

#[test]
fn what_only_looks_like_a_ridge_is_not_named() {
    let walks = interleaved(&(0..30).map(slow).collect::<Vec<_>>());
    assert_eq!(causes(&verdict(&[("x", &walks)], &[])), []);
    let (u, e, f) = (slow(1), noise(2), noise(3));
    assert_eq!(causes(&verdict(&[("w", &interleaved(&[u.clone(), each(|at| 1.0 - u[at])]))], &[])), []);
    let jumping = |own: &[f64]| each(|at| f64::from(at / 170 % 2 == 0) + 0.01 * own[at]);
    assert_eq!(causes(&verdict(&[("a", &jumping(&e)), ("b", &jumping(&f))], &[])), []);
    // A ridge that the sampler copes with is no problem.
    assert!(verdict(&[("a", &e), ("b", &each(|at| 0.01 * f[at] - e[at]))], &[]).is_ok());
}

#[test]
fn a_drifting_parameter_is_named() {
    let walk = slow(1);
    let verdict = verdict(&[("a", &each(|at| 1e12 * walk[at])), ("b", &noise(2))], &[("lp", &lp(2))]);
    assert_eq!(only(&verdict, Unidentified, "hold `a` in place").elements, ["a"]);
}

#[test]
fn an_overflow_is_a_drift_and_not_a_stranded_chain() {
    let verdict = verdict(&[("a", &each(|_| f64::INFINITY))], &[("lp", &each(|at| 1e20 * at as f64))]);
    assert_eq!(only(&verdict, Unidentified, "as far as infinity").elements, ["a"]);
}

#[test]
fn a_transient_is_caught() {
    let mut lp = lp(1);
    lp[DRAWS..DRAWS + 3].copy_from_slice(&[-5000.0, -400.0, -30.0]);
    let verdict = verdict(&[], &[("lp", &lp)]);
    assert_eq!(
        only(&verdict, ShortWarmup, "up to 5000 below its later draws, and is low as late as draw 2.").chains,
        [1]
    );
}

#[test]
fn settled_chains_show_no_transient() {
    // One dimension, a funnel, a very heavy tail, and a low mode that is seldom visited.
    let shapes: [fn(f64) -> f64; 4] =
        [|z| -0.5 * z * z, |z| -13.5 * z, |z| -3.0 * z * z, |z| z - 30.0 * f64::from(z < -1.8)];
    for (seed, shape) in (0..).zip(shapes) {
        let values = series(seed, 200 * 400, 0.6).into_iter().map(shape).collect::<Vec<_>>();
        let trace = Trace::new().with("sample_stats", Array::from_draws("lp", &[200, 400], values).unwrap()).unwrap();
        assert!(trace.verdict().is_ok(), "{}", trace.verdict());
    }
}

#[test]
fn odd_draws_never_panic() {
    let specials = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, 1e308, -1e308, 5e-324, 1.0];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..40 {
        let [a, b, lp, flags] = [(); 4].map(|()| {
            let choices = [(); 2].map(|()| specials[rng.random_range(0..specials.len())]);
            let run = rng.random_range(1..700);
            each(|at| choices[at / run % 2])
        });
        assert!(!verdict(&[("a", &a), ("b", &b)], &[("lp", &lp), ("diverging", &flags)]).to_string().is_empty());
    }
}
