//! Fits, forward requests and checks of models with discrete unknowns.

use ppl::ProblemKind;
use ppl::prelude::*;

use super::support::{assert_close, wave};

model! {
    model Switch<const T: usize>(#[observed] count: [i64; T]) {
        early ~ Exponential(1.0);
        late ~ Exponential(1.0);
        s ~ DiscreteUniform(0, T - 1);
        for t in 0..T {
            count[t] ~ Poisson(if t < s { early } else { late });
        }
        last_early = s - 1;
        #[generated]
        next ~ Poisson(late);
        #[generated]
        noise ~ Normal(next, 1.0);
        unread ~ Geometric(0.25);
    }

    model Count(cap: i64, #[observed] y: f64) {
        #[sum_to(cap)]
        k ~ Poisson(3.0);
        y ~ Normal(k, 1.0);
    }

    /// The moment of `n` is 0, which is not a valid shape.
    model Claims(#[observed] y: f64) {
        #[sum_to(20)]
        n ~ Poisson(0.8);
        total ~ Gamma(n, 1.0);
        y ~ Normal(total, 1.0);
    }

    model FromOne<const N: usize>(#[observed] y: [f64; N]) {
        mu: [f64; 2] ~ Normal(0.0, 1.0);
        z: [i64; N] ~ DiscreteUniform(1, 2);
        y ~ Normal(mu[z], 1.0);
    }

    model Seen(#[observed] count: i64) {
        p ~ Beta(1.0, 1.0);
        #[sum_to(10)]
        n ~ Poisson(8.0);
        count ~ Binomial(n, p);
    }

    model Endless(#[observed] y: f64) {
        k ~ Poisson(3.0);
        y ~ Normal(k, 1.0);
    }

    model Clusters<const N: usize, const K: usize>(centre: [f64; K], #[observed] y: [f64; N]) {
        weight ~ Dirichlet([2.0; K]);
        spread ~ LogNormal(-1.0, 0.2);
        z: [Idx<K>; N] ~ Categorical(weight);
        u ~ Normal(centre[z], spread);
        y ~ Normal(u, 0.5);
    }

    model Selection<const N: usize, const K: usize>(x: [[f64; K]; N], #[observed] y: [f64; N]) {
        tau ~ HalfNormal(1.0);
        b: [f64; K] ~ Normal(0.0, tau);
        keep: [i64; K] ~ Bernoulli(0.3);
        y ~ Normal(matvec(x, b * keep), 1.0);
    }

    model SelectionByGibbs<const N: usize, const K: usize>(x: [[f64; K]; N], #[observed] y: [f64; N]) {
        tau ~ HalfNormal(1.0);
        b: [f64; K] ~ Normal(0.0, tau);
        #[gibbs]
        keep: [i64; K] ~ Bernoulli(0.3);
        y ~ Normal(matvec(x, b * keep), 1.0);
    }

    /// Given `n`, `rate` has a gamma posterior. `extra` is summed beside it, and the gaps are updated too.
    model Thinned<const N: usize>(#[observed] seen: i64, #[observed] lag: [Option<i64>; N]) {
        rate ~ Gamma(40.0, 0.5);
        #[gibbs]
        n ~ Poisson(rate);
        seen ~ Binomial(n, 0.25);
        #[gibbs]
        lag ~ Poisson(2.0);
        extra ~ Bernoulli(0.5);
        target += extra - sum(lag);
    }

    model Crossing<const T: usize>(#[observed] y: [f64; T]) {
        s ~ DiscreteUniform(0, T - 1);
        for t in 0..T {
            y[t] ~ Normal(abs(t - s), 1.0);
        }
    }

    distribution Skewed(p: f64) -> i64 {
        support 0..=2;
        fn logp(x) { if x == 0 { ln(p) } else { ln(0.5 * (1.0 - p)) } }
        fn draw() { floor(3.0 * std_uniform()) }
    }

    model WrongSampler<const N: usize>(#[observed] y: [f64; N]) {
        mu ~ Normal(0.0, 1.0);
        z: [i64; N] ~ Skewed(0.8);
        y ~ Normal(mu * z, 1.0);
    }
}

fn mean_of(fit: &Trace, name: &str, element: usize) -> ppl::Result<f64> {
    let array = fit.posterior(name)?;
    let (values, size) = (array.to_f64(), array.shape()[2..].iter().product());
    Ok(values[element..].iter().step_by(size).sum::<f64>() * size as f64 / values.len() as f64)
}

#[track_caller]
fn assert_refused<T>(result: ppl::Result<T>, words: &[&str]) {
    let message = result.err().expect("it is refused").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

const COUNTS: [i64; 12] = [4, 5, 3, 6, 2, 3, 1, 0, 2, 0, 1, 1];

/// The mean change point, the mean late rate and the log evidence, with the rates integrated in closed form.
fn exact_switch() -> [f64; 3] {
    let factorial = |n: i64| (1..=n).map(|k| k as f64).product::<f64>();
    let side = |counts: &[i64]| {
        factorial(counts.iter().sum()) / (counts.len() as f64 + 1.0).powi(counts.iter().sum::<i64>() as i32 + 1)
    };
    let weights = Vec::from_iter((0..12).map(|s| side(&COUNTS[..s]) * side(&COUNTS[s..])));
    let total: f64 = weights.iter().sum();
    let mean = |value: &dyn Fn(usize) -> f64| (0..12).map(|s| weights[s] * value(s)).sum::<f64>() / total;
    let late = |s: usize| (COUNTS[s..].iter().sum::<i64>() + 1) as f64 / (13 - s) as f64;
    [mean(&|s| s as f64), mean(&late), (total / 12.0 / COUNTS.map(factorial).iter().product::<f64>()).ln()]
}

#[test]
fn every_sampler_finds_the_exact_change_point() -> ppl::Result<()> {
    let (model, [s, late, evidence]) = (Switch::new(COUNTS)?, exact_switch());
    let particles = model.smc().particles(1000).chains(2).seed(1).quiet(true).run()?;
    assert_close(particles.sample_stats("log_marginal_likelihood")?.to_f64()[0], evidence, 0.01, "evidence");
    let fits = [
        particles,
        model.sample().tune(300).seed(1).quiet(true).run()?,
        #[cfg(feature = "nutpie")]
        model.sample().sampler(Nutpie::new().into()).seed(1).quiet(true).run()?,
    ];
    for fit in fits {
        assert!(fit.verdict().is_ok(), "{}", fit.verdict());
        for (name, expected) in
            [("s", s), ("last_early", s - 1.0), ("late", late), ("next", late), ("noise", late), ("unread", 4.0)]
        {
            assert_close(mean_of(&fit, name, 0)?, expected, 0.08, name);
        }
        let (s, last) = (fit.posterior("s")?.to_f64(), fit.posterior("last_early")?.to_f64());
        assert!(s.iter().zip(last).all(|(s, last)| s - 1.0 == last));
    }
    Ok(())
}

#[test]
fn forward_requests_and_checks_take_the_states() -> ppl::Result<()> {
    let model = Switch::<DYN>::new(COUNTS.to_vec())?;
    model.check().allow_unused(["unread"]).run()?;
    let fit = model.sample().tune(200).draws(500).log_likelihood(true).log_prior(true).seed(1).quiet(true).run()?;
    assert!(fit.group("log_prior")?.get("s")?.to_f64().iter().all(|&prior| (prior + 12f64.ln()).abs() < 1e-12));
    assert_eq!(fit.log_likelihood("count")?.shape(), [4, 500, 12]);
    let again = model.posterior_predictive(&fit).seed(2).run()?;
    let last = again.posterior_predictive("count")?.to_f64().into_iter().skip(11).step_by(12).sum::<f64>() / 2000.0;
    assert_close(last, exact_switch()[1], 0.12, "the last count");
    let ahead = model.predictions(&fit).seed(3).run()?;
    assert_ne!(ahead.predictions("noise")?.to_f64(), fit.posterior("noise")?.to_f64());
    let only = model.sample().tune(200).draws(500).variables(["next", "last_early"]).seed(1).quiet(true).run()?;
    for name in ["next", "last_early"] {
        assert_eq!(only.posterior(name)?.to_f64(), fit.posterior(name)?.to_f64());
    }
    Ok(())
}

#[test]
fn states_have_their_labels_and_are_calibrated() -> ppl::Result<()> {
    let data = Data::new().with("centre", [-2.0, 2.0]).with("y", [-2.1, 1.7, 0.1, 2.5]).labels("K", ["low", "high"]);
    let model = Clusters::<DYN, DYN>::from_data(&data)?;
    model.check().run()?;
    let fit = model.sample().chains(1).tune(100).draws(50).seed(1).quiet(true).run()?;
    assert_eq!(fit.posterior("z")?.to_labels().unwrap()[..2], [Some("low"), Some("high")]);
    let model = Clusters::<3, 2>::new([-0.5, 0.5], [0.0; 3])?;
    model.calibration().simulations(60).tune(100).draws(96).run()
}

#[test]
fn a_check_finds_a_wrong_sampler_of_states() -> ppl::Result<()> {
    assert_refused(WrongSampler::<DYN>::new(wave(3, 1))?.check().run(), &["`Skewed`", "disagrees"]);
    Ok(())
}

#[test]
fn a_cap_that_matters_is_in_the_verdict() -> ppl::Result<()> {
    let weight =
        |k: i32| 3f64.powi(k) / (1..=k).map(f64::from).product::<f64>() * (-0.5 * (5.0 - f64::from(k)).powi(2)).exp();
    let exact = (0..40).map(|k| f64::from(k) * weight(k)).sum::<f64>() / (0..40).map(weight).sum::<f64>();
    let fit = Count::new(30, 5.0)?.sample().seed(1).quiet(true).run()?;
    assert!(fit.verdict().is_ok(), "{}", fit.verdict());
    assert_close(mean_of(&fit, "k", 0)?, exact, 0.015, "k");
    let verdict = Count::new(6, 5.0)?.sample().seed(1).quiet(true).run()?.verdict();
    assert!(verdict.problem(ProblemKind::Warning).unwrap().finding.contains("`k` is at or near the cap"));
    let particles = Count::new(30, 5.0)?.smc().seed(1).quiet(true).run()?;
    assert_close(mean_of(&particles, "k", 0)?, exact, 0.015, "k by SMC");
    Count::new(30, 5.0)?.check().run()
}

#[test]
fn an_invalid_state_stops_no_fit_and_is_in_the_verdict() -> ppl::Result<()> {
    let warning = |request: Sampling| -> ppl::Result<String> {
        let verdict = request.chains(1).tune(50).draws(50).seed(1).quiet(true).run()?.verdict();
        Ok(verdict.problem(ProblemKind::Warning).map(|problem| problem.finding.clone()).unwrap_or_default())
    };
    assert!(warning(Claims::new(3.0)?.sample())?.contains("`shape` (`n`) is 0"));
    assert!(warning(FromOne::new([0.1, 0.2])?.sample())?.contains("`mu[z]`"));
    // Data that rules a state out is no fault.
    assert!(!warning(Seen::new(7)?.sample())?.contains("invalid"));
    assert_refused(Seen::new(14)?.sample().run(), &["greater `n` than its #[sum_to]"]);
    Ok(())
}

fn design(rows: usize, columns: usize) -> Vec<Vec<f64>> {
    wave(rows * columns, 3).chunks(columns).map(<[f64]>::to_vec).collect()
}

#[test]
fn a_sum_that_cannot_be_done_is_refused_with_its_size_and_the_remedy() -> ppl::Result<()> {
    assert_refused(Endless::new(1.0)?.sample().run(), &["`k`", "#[sum_to(", "#[gibbs]"]);
    let wide = Selection::<DYN, DYN>::new(design(5, 40), wave(5, 1))?;
    assert_refused(wide.sample().run(), &["`keep`", "2^40", "#[gibbs]"]);
    assert_refused(wide.smc().run(), &["`keep`", "2^40"]);
    assert_eq!(wide.prior_predictive().draws(3).run()?.prior("keep")?.shape(), [1, 3, 40]);
    assert!(wide.explain().contains("2^40"));
    assert_refused(Crossing::<DYN>::new(wave(100_000, 1))?.sample().run(), &["`s`", "10000100000 terms", "#[gibbs]"]);
    assert_refused(Count::new(1_i64 << 40, 5.0)?.sample().run(), &["`k`", "terms"]);
    Ok(())
}

#[test]
fn gibbs_updates_agree_with_the_sum() -> ppl::Result<()> {
    let x = design(12, 3);
    let y = Vec::from_iter(x.iter().zip(wave(12, 1)).map(|(row, noise)| 0.9 * row[0] + 0.4 * row[1] + 0.5 * noise));
    let summed = Selection::<DYN, DYN>::new(&x, &y)?.sample().tune(400).draws(1500).seed(1).quiet(true).run()?;
    let model = SelectionByGibbs::<DYN, DYN>::new(&x, &y)?;
    let updated = model.sample().tune(400).draws(1500).log_likelihood(true).seed(1).quiet(true).run()?;
    for (name, element) in [("keep", 0), ("keep", 1), ("keep", 2), ("b", 0), ("b", 1), ("tau", 0)] {
        assert_close(mean_of(&updated, name, element)?, mean_of(&summed, name, element)?, 0.06, name);
    }
    model.check().run()?;
    assert_refused(model.smc().run(), &["SMC", "`keep`", "nuts"]);
    assert_refused(model.density().try_logp(&[0.0; 4]), &["`keep`"]);
    Ok(())
}

#[test]
fn gibbs_updates_reach_endless_supports_and_resume() -> ppl::Result<()> {
    let model = Thinned::new(30, [Some(7), None])?;
    let request = || model.sample().chains(2).tune(200).draws(2000).seed(1).quiet(true);
    let fit = request().run()?;
    // What is seen is Poisson with a quarter of the rate, and the rest with three quarters.
    let rate = 70.0 / 0.75;
    let e = 1f64.exp();
    for (name, element, expected) in [("rate", 0, rate), ("n", 0, 30.0 + 0.75 * rate), ("lag", 0, 7.0)] {
        assert_close(mean_of(&fit, name, element)?, expected, 0.025, name);
    }
    assert_close(mean_of(&fit, "lag", 1)?, 2.0 / e, 0.08, "the gap");
    assert_close(mean_of(&fit, "extra", 0)?, e / (1.0 + e), 0.03, "extra");

    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("fit.zarr");
    drop(request().store(&store).time_limit(std::time::Duration::from_millis(150)).run()?);
    assert_eq!(request().resume(&store).run()?.posterior("n")?.to_f64(), fit.posterior("n")?.to_f64());
    Ok(())
}
