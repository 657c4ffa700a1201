//! Lists of components and point masses at zero: nested, over the user's own distributions, and as priors.

use std::f64::consts::LN_2;

use ppl::prelude::*;

use super::assert_means;
use crate::support::assert_close;

model! {
    distribution Die() -> i64 {
        support -1..=4;
        fn logp(x) { -ln(6.0) }
        fn draw() { floor(6.0 * std_uniform()) - 1.0 }
    }

    model Scores<const N: usize, const K: usize>(weights: [f64; K], share: [f64; N], at: [f64; N]) {
        anchor ~ Normal(0.0, 1.0);
        let laplace = Laplace(0.0, 1.0);
        let parts = [Uniform(-2.0, at + 6.0), Exponential(1.0)];
        by_row = exp(Mixture(transpose([share, 1.0 - share]), parts).logp(at));
        cut = exp(Truncated(Mixture(weights, [laplace, Uniform(0.0, 4.0)]), 0.0..).logp(at));
        with_atom = exp(Mixture(weights, [laplace, Hurdle(0.5, Exponential(1.0))]).logp(at));
        kept_zero = exp(Truncated(ZeroInflated(0.5, laplace), 0.0..).logp(at));
        above_zero = exp(Truncated(ZeroInflated(0.5, laplace), 0.0..).logccdf(at));
        tobit = exp(ZeroInflated(0.5, Censored(laplace, 0.0..)).logp(at));
        positive = exp(Hurdle(0.5, Censored(laplace, 0.0..)).logp(at));
        own = exp(Hurdle(0.5, Die()).logp(at));
        signed = exp(Hurdle(0.5, DiscreteUniform(-1, 4)).logcdf(at));
    }

    model Drawn() {
        own ~ Hurdle(0.5, Die());
        rare ~ Hurdle(1.0, Mixture([0.999, 0.001], [Poisson(0.0), DiscreteUniform(-1, 3)]));
        listed ~ Mixture([0.25, 0.75], [Uniform(-2.0, 0.0), Exponential(0.5)]);
    }

    model Priors<const N: usize>(#[observed] rain: [f64; N], #[observed] seen: i64) {
        real ~ Mixture([0.25, 0.75], [Normal(-0.5, 1.0), Laplace(0.5, 1.0)]);
        positive ~ Mixture([0.25, 0.75], [Exponential(0.5), Gamma(3.0, 3.0)]);
        psi ~ Beta(1.0, 1.0);
        rate ~ Gamma(2.0, 1.0);
        rain ~ Hurdle(psi, Exponential(rate));
        present ~ ZeroInflated(0.5, Binomial(2, 0.5));
        seen ~ Binomial(present, 0.5);
    }
}

#[test]
fn nested_densities_have_their_closed_forms() -> ppl::Result<()> {
    let (share, at) = ([0.5, 0.25, 0.125], [-1.0, 0.0, 2.0]);
    let point = Scores::<3, DYN>::new(vec![0.25, 0.75], share, at)?.initial_point().run()?;
    let (one, two) = ((-1.0f64).exp(), (-2.0f64).exp());
    for (name, found, expected) in [
        ("by_row", point.by_row, [0.5 / 7.0, 0.25 / 8.0 + 0.75, 0.0125 + 0.875 * two]),
        ("cut", point.cut, [0.0, (0.125 + 0.1875) / 0.875, (0.125 * two + 0.1875) / 0.875]),
        ("with_atom", point.with_atom, [0.125 * one, 0.375, 0.5 * two]),
        ("kept_zero", point.kept_zero, [0.0, 0.5 / 0.75, 0.25 * two / 0.75]),
        ("above_zero", point.above_zero, [1.0, 0.25 / 0.75, 0.25 * two / 0.75]),
        ("tobit", point.tobit, [0.0, 0.75, 0.25 * two]),
        ("positive", point.positive, [0.0, 0.5, 0.5 * two]),
        ("own", point.own, [0.1, 0.5, 0.1]),
        ("signed", point.signed, [0.1, 0.6, 0.8]),
    ] {
        (0..3).for_each(|n| assert_close(found[n], expected[n], 1e-13, &format!("{name} at {}", at[n])));
    }
    let error = Scores::<3, DYN>::new(vec![0.25, 0.25, 0.5], share, at).err().unwrap();
    assert!(error.to_string().contains("has 2 components, but weights for `K`, which is 3"), "{error}");
    Ok(())
}

#[test]
fn draws_have_their_masses() -> ppl::Result<()> {
    let draws = Drawn::new()?.prior_predictive().draws(4000).seed(1).run()?;
    for (name, at, mass) in [
        ("own", -1.0, 0.1),
        ("own", 0.0, 0.6),
        ("rare", -1.0, 0.25),
        ("rare", 0.0, 0.25),
        ("rare", 2.0, 0.75),
        ("listed", -1.0, 0.125),
        ("listed", 2.0 * LN_2, 0.625),
    ] {
        let values = draws.get("prior", name)?.to_f64();
        let share = values.iter().filter(|&&value| value <= at).count() as f64 / 4000.0;
        assert!((share - mass).abs() < 4.0 * (mass * (1.0 - mass) / 4000.0).sqrt(), "{name} up to {at}: {share}");
    }
    Ok(())
}

#[test]
fn a_fit_has_the_exact_means() -> ppl::Result<()> {
    let model = Priors::new([0.0, 1.5, 0.0, 0.5, 0.0, 0.0, 2.0], 0)?;
    let fit = model.sample().chains(2).tune(400).draws(1000).seed(1).run()?;
    let present = (0.125 + 2.0 * 0.03125) / (0.625 + 0.125 + 0.03125);
    assert_means(&fit, &[("real", 0.25), ("positive", 1.25), ("psi", 4.0 / 9.0), ("rate", 1.0), ("present", present)]);
    Ok(())
}
