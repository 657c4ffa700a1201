//! Densities stay right where a value rounds to the edge of its support.

use std::f64::consts::{LN_2, PI};

use ppl::prelude::*;

use crate::gradients::{assert_density, assert_follows, standard_normal};
use crate::support::assert_close;

model! {
    model Shape() {
        a ~ LogNormal(0.0, 1.0);
        r ~ Gamma(a, 1.0);
    }

    model Rate<const N: usize>(shape: f64, exposure: [f64; N], #[observed] y: [i64; N]) {
        r ~ Gamma(shape, shape);
        mu = r * exposure;
        y ~ Poisson(mu);
    }

    model Shares<const N: usize>(a: f64, b: f64, trials: i64, #[observed] y: [i64; N]) {
        p: [f64; N] ~ Beta(a, b);
        y ~ Binomial(trials, p);
    }

    model Parts<const K: usize>(a: [f64; K], #[observed] pick: Idx<K>) {
        p ~ Dirichlet(a);
        pick ~ Categorical(p);
    }

    model Tails(least: f64) {
        a ~ LogNormal(0.0, 1000.0);
        b ~ InverseGamma(0.001, 1.0);
        c ~ HalfCauchy(1.0);
        d ~ Weibull(0.5, 1.0);
        e ~ Pareto(0.001, 1.0);
        #[bounds(least..)]
        f ~ ChiSquared(1.0);
        target += Exponential(d).logp(1.0);
    }

    model Sorted() {
        #[ordered]
        rate: [f64; 2] ~ Gamma(0.5, 1.0);
        #[ordered]
        share: [f64; 1] ~ Beta(0.5, 0.5);
    }

    model Correlation(eta: f64) {
        l: [[f64; 2]; 2] ~ LkjCholesky(eta);
    }

    distribution Spherical<const K: usize>(mu: [f64; K]) -> [f64; K] {
        fn logp(x) { -0.5 * dot(x - mu, x - mu) }
        fn moment() { mu }
    }

    model Unscored<const N: usize>(#[observed] y: [[Option<f64>; 2]; N]) {
        mu ~ Normal(0.0, 1.0);
        y ~ Spherical([mu, mu]);
    }

    model Pairs<const N: usize>(form: i64, #[observed] y: [[Option<f64>; 2]; N]) {
        mu ~ Normal(0.0, 1.0);
        let scale = [[4.0, 1.0], [1.0, 1.0]];
        for n in 0..N {
            if form == 0 {
                y[n] ~ MvNormal([mu, mu], scale);
            } else if form == 1 {
                y[n] ~ MvNormalCholesky([mu, mu], cholesky(scale));
            } else if form == 2 {
                y[n] ~ MvStudentT(1.0, [mu, mu], scale);
            } else {
                y[n] ~ Mixture([0.25, 0.75], |k| MvNormal([mu + k, mu + k], scale));
            }
        }
    }
}

#[test]
fn a_positive_latent_that_underflows() -> ppl::Result<()> {
    assert_density(&Shape::new()?, &[0.5_f64.ln(), -800.0], -401.731530, &[-398.325098, 0.5]);
    assert_density(&Shape::new()?, &[0.0, -800.0], standard_normal(0.0) - 800.0, &[-800.0 + 0.5772156649, 1.0]);
    assert_density(&Rate::new(1.0, [2.0, 0.0], [1, 0])?, &[-800.0], -1600.0 + LN_2, &[2.0]);
    Ok(())
}

#[test]
fn a_probability_that_rounds_to_0_or_1() -> ppl::Result<()> {
    let prior = Shares::new(0.5, 0.5, 0, [0])?;
    assert_density(&prior, &[-800.0], -401.144730, &[0.5]);
    assert_density(&prior, &[40.0], -21.144730, &[-0.5]);
    assert_density(&prior, &[0.0], -PI.ln() - LN_2, &[0.0]);
    let two_of_five = Shares::new(0.5, 0.5, 5, [2])?;
    assert_density(&two_of_five, &[40.0], -21.144730 - 120.0 + 10.0_f64.ln(), &[-3.5]);
    assert_density(&two_of_five, &[-800.0], -401.144730 - 1600.0 + 10.0_f64.ln(), &[2.5]);
    // B(n, 1) is 1 / n.
    assert_density(&Shares::new(1000.0, 1.0, 0, [0])?, &[35.0], 1000.0_f64.ln() - 35.0, &[-1.0]);
    // With many trials the mass takes its saddle-point form.
    let one_miss = Shares::new(1.0, 1.0, 1000, [999])?;
    assert_density(&one_miss, &[40.0], 1000.0_f64.ln() - 80.0, &[-2.0]);
    Ok(())
}

#[test]
fn a_part_of_a_simplex_that_underflows() -> ppl::Result<()> {
    // The log ratio of the two parts is the coordinate times the root of 2.
    let root = 2.0_f64.sqrt();
    assert_follows(&Parts::new([0.5, 0.5], 0)?, &[-800.0], |u| 1.5 * root * u[0] - PI.ln() + 0.5 * LN_2);
    assert_follows(&Parts::new([1.0, 1000.0], 0)?, &[-800.0], |u| 2.0 * root * u[0] + 1000.0_f64.ln() + 0.5 * LN_2);
    Ok(())
}

#[test]
fn long_tails_on_the_log_scale() -> ppl::Result<()> {
    let ln_gamma_of_a_thousandth = 6.907178885383854;
    assert_follows(&Tails::new(0.0)?, &[-800.0, 800.0, 800.0, -800.0, 800.0, -800.0], |u| {
        let terms = [
            standard_normal(u[0] / 1000.0) - 1000.0_f64.ln(),
            -0.001 * u[1] - ln_gamma_of_a_thousandth,
            (2.0 / PI).ln() - u[2],
            0.5 * u[3] - LN_2 + u[3],
            0.001_f64.ln() - 0.001 * u[4],
            0.5 * u[5] - 0.5 * (2.0 * PI).ln(),
        ];
        terms.iter().sum()
    });
    Ok(())
}

#[test]
fn ordered_latents_at_their_bounds() -> ppl::Result<()> {
    for share in [-800.0, 50.0] {
        assert_follows(&Sorted::new()?, &[-800.0, -801.0, share], |u| {
            let second = u[0] + (u[1] - u[0]).exp().ln_1p();
            0.5 * u[0] - 0.5 * second + u[1] - 0.5 * u[2].abs() - 2.0 * PI.ln()
        });
    }
    Ok(())
}

#[test]
fn a_correlation_that_rounds_to_1() -> ppl::Result<()> {
    // The density of the correlation is (1 - r²)^(eta - 1) / B(eta, 1/2), and 1 - r² is sech².
    assert_follows(&Correlation::new(0.5)?, &[800.0], |u| LN_2 - u[0] - PI.ln());
    Ok(())
}

#[test]
fn random_starts_reach_past_the_nearest_number() -> ppl::Result<()> {
    let one_in = |trace: Trace, name: &str, edge: f64| -> ppl::Result<f64> {
        let draws = trace.posterior(name)?.to_f64();
        Ok(draws.iter().filter(|&&draw| draw == edge).count() as f64 / draws.len() as f64)
    };
    // P(r < x) is about (0.001 x)^0.001 / Γ(1.001), and exp(u) is 0 below u = -745.13.
    let prior =
        Rate::<DYN>::new(0.001, Vec::<f64>::new(), Vec::<i64>::new())?.smc().chains(1).particles(4000).seed(1).run()?;
    assert_close(one_in(prior, "r", 0.0)?, 0.4717, 0.035, "the share that underflows");
    Ok(())
}

#[test]
#[ignore = "slow"]
fn evidence_under_very_small_shapes() -> ppl::Result<()> {
    let evidence = |model: &dyn Fn() -> ppl::Smc| -> ppl::Result<f64> {
        let fit = model().chains(8).particles(20_000).seed(1).run()?;
        let logs = fit.get("sample_stats", "log_marginal_likelihood")?.to_f64();
        Ok((logs.iter().map(|log| log.exp()).sum::<f64>() / logs.len() as f64).ln())
    };
    let (rate, share) = (Rate::new(0.001, [1.0], [1])?, Shares::new(0.02, 0.02, 5, [5])?);
    let parts = Parts::new([0.001, 0.002, 0.003], 0)?;
    assert_close(evidence(&|| rate.smc())? + 6.915664, 0.0, 0.04, "the error under a gamma");
    assert_close(evidence(&|| share.smc())? + 0.733981, 0.0, 0.015, "the error under a beta");
    assert_close(evidence(&|| parts.smc())? + 6.0_f64.ln(), 0.0, 0.02, "the error under a Dirichlet");
    Ok(())
}

#[test]
fn a_partly_missing_row_has_the_likelihood_of_what_was_seen() -> ppl::Result<()> {
    let rows = [[Some(1.0), Some(2.0)], [Some(3.0), None], [None, None], [None, Some(-1.0)]];
    for form in 0..4 {
        let fit = Pairs::new(form, rows)?.sample().chains(1).tune(20).draws(5).log_likelihood(true).seed(1).run()?;
        let marginal = |z: f64, sd: f64| match form {
            2 => -(PI * sd * (1.0 + (z / sd).powi(2))).ln(),
            3 => (0.25 * standard_normal(z / sd).exp() + 0.75 * standard_normal((z - 1.0) / sd).exp()).ln() - sd.ln(),
            _ => standard_normal(z / sd) - sd.ln(),
        };
        let (mus, scores) = (fit.posterior("mu")?.to_f64(), fit.get("log_likelihood", "y")?.to_f64());
        assert_eq!(scores.len(), 3 * mus.len());
        for (mu, scores) in mus.iter().zip(scores.chunks(3)) {
            assert_close(scores[1], marginal(3.0 - mu, 2.0), 1e-12, "the first column");
            assert_close(scores[2], marginal(-1.0 - mu, 1.0), 1e-12, "the second column");
        }
    }
    Ok(())
}

#[test]
fn a_partly_missing_row_without_a_marginal_is_named() -> ppl::Result<()> {
    let model = Unscored::new([[Some(1.0), Some(2.0)], [None, None], [Some(3.0), None]])?;
    let fit = model.sample().chains(1).tune(20).draws(5).log_likelihood(true).seed(1).run()?;
    let warnings = format!("{:?}", fit.attribute("warnings"));
    assert!(warnings.contains("such as `y[2]` have no pointwise log likelihood"), "{warnings}");
    Ok(())
}
