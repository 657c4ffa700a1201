//! `Truncated`, `Censored` and `Mixture` over discrete, multivariate and wrapped distributions.

use std::f64::consts::TAU;

use ppl::prelude::*;

model! {
    /// Each quantity at the values `at`, for a mean of `mu`.
    model Scores<const N: usize>(mu: f64, at: [i64; N]) {
        anchor ~ Normal(0.0, 1.0);
        for n in 0..N {
            cut[n] = Truncated(Poisson(mu), 2..6).logp(at[n]);
            cut_below[n] = Truncated(Poisson(mu), 2..6).logcdf(at[n]);
            cut_above[n] = Truncated(Poisson(mu), 2..6).logccdf(at[n]);
            clamped[n] = Censored(Poisson(mu), 2..6).logp(at[n]);
            mixed[n] = Mixture([0.25, 0.75], |k| Poisson(mu + k)).logp(at[n]);
            mixed_below[n] = Mixture([0.25, 0.75], |k| Poisson(mu + k)).logcdf(at[n]);
            apart[n] = Mixture([0.25, 0.75], |k| Uniform(4.0 * k, 4.0 * k + 2.0)).logp(at[n]);
            paired[n] = Mixture([0.25, 0.75], |k| MvNormalCholesky([mu * k, 0.0], [[1.0, 0.0], [0.0, 2.0]]))
                .logp([1.0 * at[n], 2.0]);
            named[n] = TruncatedNormal(mu, 2.0, 1.0, f64::INFINITY).logp(at[n]);
            generic[n] = Truncated(Normal(mu, 2.0), 1.0..).logp(at[n]);
        }
    }

    model Drawn(mu: f64) {
        cut ~ Truncated(Poisson(mu), 2..6);
        far ~ Truncated(Geometric(0.5), 5000..);
        clamped ~ Censored(Poisson(mu), 2..6);
        mixed ~ Mixture([0.25, 0.75], |k| Poisson(mu + k));
        paired ~ Mixture([0.25, 0.75], |k| MvNormalCholesky([100.0 * k, -100.0 * k], [[1.0, 0.0], [0.0, 2.0]]));
        nested ~ Truncated(Mixture([0.25, 0.75], |k| Exponential(1.0 + k)), 50.0..);
    }
}

fn poisson(mu: f64, k: i64) -> f64 {
    (1..=k).fold((-mu).exp(), |mass, i| mass * mu / i as f64)
}

fn poisson_between(mu: f64, first: i64, last: i64) -> f64 {
    (first..=last).map(|k| poisson(mu, k)).sum()
}

fn truncated(mu: f64, first: i64, last: i64) -> f64 {
    poisson_between(mu, first.max(2), last.min(6)) / poisson_between(mu, 2, 6)
}

fn censored(mu: f64, k: i64) -> f64 {
    match k {
        2 => poisson_between(mu, 0, 2),
        3..6 => poisson(mu, k),
        6 => poisson_between(mu, 6, 300),
        _ => 0.0,
    }
}

fn mixed(component: impl Fn(f64) -> f64) -> f64 {
    0.25 * component(0.0) + 0.75 * component(1.0)
}

#[test]
fn densities_match_sums_of_masses() {
    let at: Vec<i64> = (0..9).collect();
    for mu in [1e-6, 3.5, 90.0] {
        let model = Scores::<DYN>::new(mu, &at).unwrap();
        let point = model.initial_point().run().unwrap();
        for (n, &x) in at.iter().enumerate() {
            let check = |name: &str, got: f64, mass: f64| {
                let close = got == mass.ln() || (got - mass.ln()).abs() < 1e-10;
                assert!(close, "{name} at {x} for {mu}: {got}, not {}", mass.ln());
            };
            let real = x as f64;
            check("cut", point.cut[n], truncated(mu, x, x));
            check("cut_below", point.cut_below[n], truncated(mu, 0, x));
            check("cut_above", point.cut_above[n], truncated(mu, x + 1, 6));
            check("clamped", point.clamped[n], censored(mu, x));
            check("mixed", point.mixed[n], mixed(|k| poisson(mu + k, x)));
            check("mixed_below", point.mixed_below[n], mixed(|k| poisson_between(mu + k, 0, x)));
            let uniform = |k: f64| 0.5 * f64::from((4.0 * k..=4.0 * k + 2.0).contains(&real));
            check("apart", point.apart[n], mixed(uniform));
            let normal = |k: f64| (-0.5 * (real - mu * k).powi(2) - 0.5).exp() / (2.0 * TAU);
            check("paired", point.paired[n], mixed(normal));
            assert_eq!(point.named[n], point.generic[n]);
        }
    }
}

#[test]
fn draws_match_their_masses() {
    const DRAWS: usize = 2000;
    // At a mean of 30, rejection all but never reaches the interval.
    for mu in [3.5, 30.0] {
        let model = Drawn::new(mu).unwrap();
        let prior = model.prior_predictive().draws(DRAWS).seed(1).run().unwrap();
        let draws = |name| prior.prior(name).unwrap().to_f64();
        let check = |name: &str, count: usize, p: f64| {
            let (want, spread) = (DRAWS as f64 * p, (DRAWS as f64 * p * (1.0 - p)).sqrt());
            let allowed = 5.0 * spread + f64::from(p > 0.0);
            assert!((count as f64 - want).abs() <= allowed, "{name}: {count}, not {want}");
        };
        let count = |name, x: i64| draws(name).iter().filter(|&&draw| draw == x as f64).count();
        for x in 0..9 {
            check("cut", count("cut", x), truncated(mu, x, x));
            check("clamped", count("clamped", x), censored(mu, x));
            check("mixed", count("mixed", x), mixed(|k| poisson(mu + k, x)));
            let halving = if x > 0 { 0.5f64.powi(x as i32) } else { 0.0 };
            check("far", count("far", 4999 + x), halving);
        }

        let pairs = draws("paired");
        assert!(pairs.chunks(2).all(|pair| (pair[0] + pair[1]).abs() < 15.0));
        check("paired", pairs.chunks(2).filter(|pair| pair[0] > 50.0).count(), 0.75);

        // So far out, only the slower component is left.
        let nested = draws("nested");
        assert!(nested.iter().all(|&x| x >= 50.0));
        check("nested", nested.iter().filter(|&&x| x > 51.0).count(), (-1f64).exp());
    }
}
