//! Solvers in whole models: fits, verdicts, forward draws and prediction.

use ppl::ProblemKind;
use ppl::prelude::*;

use crate::assert_density;
use crate::support::{assert_close, backends};

library! {
    mod kinetics {
        pub fn decayed<const N: usize>(start: f64, rate: f64, times: [f64; N]) -> [f64; N] {
            ode(start, 0.0, times, |t, y| -rate * y)
        }
    }
}

model! {
    use self::kinetics;

    model Decay<const N: usize>(time: [f64; N], #[observed] seen: [f64; N]) {
        rate ~ Normal(0.5, 0.2);
        #[solver(rtol = 1e-8)]
        level = kinetics::decayed(3.0, rate, time);
        seen ~ Normal(ln(level), 0.1);
    }

    // A row either gives a dose or has a measurement.
    model Events<const N: usize>(t: [f64; N], dose: [f64; N], #[observed] y: [Option<f64>; N]) {
        rate ~ LogNormal(0.0, 0.3);
        let (mut level, mut now) = (0.0, 0.0);
        for n in 0..N {
            level = ode(level, now, t[n], |t, y| -rate * y) + dose[n];
            now = t[n];
            if dose[n] == 0.0 {
                y[n] ~ Normal(level, 1.0);
            }
        }
    }

    model Cliff() {
        p ~ Normal(0.5, 0.4);
        target += 0.0 * root(0.0..1.0, |x| x - p);
    }

    distribution Exponentialish(rate: f64) -> f64 {
        require rate > 0.0;
        support 0.0..;
        fn logp(x) { -rate * x - ln(integral(0.0.., |s| exp(-rate * s))) }
    }

    model Normalised<const N: usize>(#[observed] wait: [f64; N]) {
        rate ~ Flat();
        wait ~ Exponentialish(rate);
    }

    model Responders<const N: usize>(#[observed] seen: [f64; N]) {
        rate ~ Flat();
        responds: [i64; N] ~ Bernoulli(0.3);
        for n in 0..N {
            seen[n] ~ Normal(ode(1.0, 0.0, 2.0, |t, y| -rate * (1 + responds[n]) * y), 1.0);
        }
    }
}

#[test]
fn a_fit_is_right_and_predicts_at_new_times() -> ppl::Result<()> {
    let (time, seen) = (vec![0.5, 1.0, 2.0], vec![0.8, 0.3, -0.25]);
    let model = Decay::<DYN>::new(time.clone(), seen.clone())?;
    model.check().seed(1).run()?;
    let fit = model.sample().chains(2).tune(200).draws(500).seed(1).quiet(true).run()?;
    fit.verdict().into_result()?;
    // The logarithm of the level is linear in the rate, so the posterior is normal.
    let precision = 25.0 + 100.0 * time.iter().map(|t| t * t).sum::<f64>();
    let mean = (12.5 + 100.0 * time.iter().zip(&seen).map(|(t, y)| t * (3f64.ln() - y)).sum::<f64>()) / precision;
    let rates = fit.posterior("rate")?.to_f64();
    assert_close(rates.iter().sum::<f64>() / 1000.0, mean, 0.25 / precision.sqrt(), "the mean rate");

    let later = [1.5, 4.0, 4.0, 9.0];
    let ahead = Decay::<DYN>::bind(&Data::new().with("time", later.to_vec()))?
        .predictions(&fit)
        .variables(["level", "seen"])
        .seed(2)
        .run()?;
    ahead.verdict().into_result()?;
    for (levels, rate) in ahead.predictions("level")?.to_f64().chunks(4).zip(rates) {
        levels.iter().zip(later).for_each(|(&level, t)| assert_close(level, 3.0 * (-rate * t).exp(), 1e-8, "a level"));
    }
    Ok(())
}

#[test]
fn each_forward_draw_has_its_own_solve() -> ppl::Result<()> {
    let model = Decay::<DYN>::new(vec![0.5, 7.0], vec![0.0; 2])?;
    for backend in backends() {
        let prior = model.prior_predictive().draws(37).backend(backend).seed(1).run()?;
        for (levels, rate) in prior.prior("level")?.to_f64().chunks(2).zip(prior.prior("rate")?.to_f64()) {
            assert_close(levels[1], 3.0 * (-7.0 * rate).exp(), 1e-8, "the last level");
        }
    }
    Ok(())
}

#[test]
fn a_table_of_events_may_have_gaps_with_no_distribution() -> ppl::Result<()> {
    let (dose, y) = ([2.0, 0.0, 1.0, 0.0], [None, Some(0.7), None, Some(0.4)]);
    let model = Events::new([0.0, 1.0, 1.0, 2.0], dose, y)?;
    model.check().seed(1).run()?;
    let prior = model.prior_predictive().draws(5).seed(1).run()?;
    assert!(prior.groups().iter().all(|group| group.attribute("warnings").is_none()));
    let gaps = Vec::from_iter(prior.prior_predictive("y")?.to_f64().into_iter().map(f64::is_nan));
    assert_eq!(gaps, [true, false].repeat(10));

    let refusal = Events::new([0.0, 1.0, 4.0, 3.0], dose, y).unwrap_err().to_string();
    assert!(refusal.contains("at n = 3 element 0 of `t[n]` is 3, before the start at 4"), "{refusal}");
    Ok(())
}

#[test]
fn the_verdict_counts_failed_solves() -> ppl::Result<()> {
    let model = Cliff::new()?;
    let fit = model.sample().chains(2).tune(100).draws(200).seed(1).quiet(true).run()?;
    let (verdict, failed) = (fit.verdict(), fit.sample_stats("root_failed")?.to_f64());
    assert_eq!(failed, fit.sample_stats("diverging")?.to_f64());
    let (first, count) = (&verdict.problems()[0], failed.iter().sum::<f64>());
    assert_eq!(first.kind, ProblemKind::FailedSolves);
    assert!(first.finding.starts_with(&format!("{count} of 400 draws met a point where `root` failed")), "{verdict}");
    assert!(fit.posterior("p")?.to_f64().iter().all(|p| (0.0..=1.0).contains(p)));

    let verdict = model.smc().particles(200).chains(2).seed(1).quiet(true).run()?.verdict();
    assert!(verdict.to_string().contains("`root` failed at"), "{verdict}");
    Ok(())
}

#[test]
fn a_solver_may_be_in_a_distribution_or_read_a_discrete_latent() -> ppl::Result<()> {
    assert_density(&Normalised::new([0.5, 2.0, 1.0])?, &[1.3], 1e-8, |rate| 3.0 * rate[0].ln() - 3.5 * rate[0]);
    let seen = [0.1, 0.7, -0.4];
    assert_density(&Responders::new(seen)?, &[0.4], 1e-6, |rate| {
        let given = |y: f64, times: f64| {
            (-0.5 * (y - (-2.0 * times * rate[0]).exp()).powi(2)).exp() / std::f64::consts::TAU.sqrt()
        };
        seen.iter().map(|&y| (0.7 * given(y, 1.0) + 0.3 * given(y, 2.0)).ln()).sum()
    });
    Ok(())
}
