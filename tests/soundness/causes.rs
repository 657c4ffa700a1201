//! The verdict names the cause of a bad fit, and none for a good one.

use ppl::prelude::*;
use ppl::{ProblemKind, Result, Verdict};

model! {
    model Far<const N: usize>(#[observed] y: [f64; N]) {
        mu ~ Normal(0.0, 1000.0);
        y ~ Normal(mu, 1.0);
    }

    /// Each row can be fitted exactly, so the likelihood makes a funnel.
    model Neck<const N: usize>(#[observed] y: [f64; N]) {
        other: [f64; 5] ~ Normal(0.0, 1.0);
        tau ~ HalfNormal(1.0);
        theta: [f64; N] ~ Normal(0.0, 3.0);
        y ~ Normal(theta, tau);
    }

    model Squared(#[observed] y: f64) {
        x ~ Normal(0.0, 2.0);
        y ~ Normal(x * x, 0.1);
    }

    model Product(#[observed] y: f64) {
        a ~ HalfNormal(10.0);
        b ~ Normal(0.0, 10.0);
        y ~ Normal(a * b, 0.001);
    }

    model Separated<const N: usize>(x: [f64; N], #[observed] y: [i64; N]) {
        other ~ Normal(0.0, 1.0);
        slope ~ Flat();
        y ~ BernoulliLogit(slope * x);
    }
}

#[track_caller]
fn assert_says(verdict: Verdict, kind: ProblemKind, words: &str) {
    assert!(verdict.problem(kind).is_some_and(|problem| problem.finding.contains(words)), "{verdict}");
}

#[test]
fn a_short_warm_up_never_passes_with_a_wrong_sd() -> Result<()> {
    let model = Far::<DYN>::new((0..100).map(|row| 999.0 + f64::from(row % 3)).collect::<Vec<_>>())?;
    for seed in 1..=10 {
        for tune in [0, 5, 10] {
            let fit = model.sample().tune(tune).seed(seed).quiet(true).run()?;
            assert!(!fit.verdict().is_ok() || fit.summary().get("mu")?.sd < 0.11, "tune {tune}, seed {seed}");
        }
        assert!(model.sample().seed(seed).quiet(true).run()?.verdict().problem(ProblemKind::ShortWarmup).is_none());
    }
    Ok(())
}

#[test]
fn divergences_are_placed_in_the_neck() -> Result<()> {
    let fit = Neck::new([1.0, -2.0, 0.5])?.sample().seed(1).quiet(true).run()?;
    assert_says(fit.verdict(), ProblemKind::Divergences, "at small `tau`");
    Ok(())
}

#[test]
fn mirrored_modes_are_named() -> Result<()> {
    let starts = [2.0, -2.0, 2.0, 2.0].map(|x| Initvals::new().set("x", x));
    let fit = Squared::new(4.0)?.sample().initvals(&starts).seed(1).quiet(true).run()?;
    assert_says(fit.verdict(), ProblemKind::Modes, "`x` is near -2.00 in chain 1");
    Ok(())
}

#[test]
fn unidentified_parameters_are_named() -> Result<()> {
    let fit = Product::new(2.0)?.sample().tune(300).draws(300).seed(1).quiet(true).run()?;
    assert_says(fit.verdict(), ProblemKind::Unidentified, "`a * b`");
    let model = Separated::new([-1.0, -0.5, 0.5, 2.0], [0, 0, 1, 1])?;
    let fit = model.sample().chains(2).tune(200).draws(100).seed(1).quiet(true).run()?;
    assert_says(fit.verdict(), ProblemKind::Unidentified, "hold `slope`");
    Ok(())
}
