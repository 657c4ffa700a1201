//! Default starts lie in the bulk of their priors, whatever the scale and shape.

use ppl::prelude::*;

model! {
    /// The log of the prior's mass below each default start.
    model Families(shape: f64, scale: f64) {
        anchor ~ Normal(0.0, 1.0);
        below = [
            Normal(shape, scale).logcdf(Normal(shape, scale).moment()),
            StudentT(shape, 1.0, scale).logcdf(StudentT(shape, 1.0, scale).moment()),
            Cauchy(shape, scale).logcdf(Cauchy(shape, scale).moment()),
            Laplace(shape, scale).logcdf(Laplace(shape, scale).moment()),
            Logistic(shape, scale).logcdf(Logistic(shape, scale).moment()),
            Gumbel(shape, scale).logcdf(Gumbel(shape, scale).moment()),
            HalfNormal(scale).logcdf(HalfNormal(scale).moment()),
            HalfStudentT(shape, scale).logcdf(HalfStudentT(shape, scale).moment()),
            HalfCauchy(scale).logcdf(HalfCauchy(scale).moment()),
            LogNormal(ln(scale), shape).logcdf(LogNormal(ln(scale), shape).moment()),
            Exponential(scale).logcdf(Exponential(scale).moment()),
            Gamma(shape, scale).logcdf(Gamma(shape, scale).moment()),
            ChiSquared(shape).logcdf(ChiSquared(shape).moment()),
            InverseGamma(shape, scale).logcdf(InverseGamma(shape, scale).moment()),
            Weibull(shape, scale).logcdf(Weibull(shape, scale).moment()),
            Pareto(shape, scale).logcdf(Pareto(shape, scale).moment()),
            Wald(scale, scale * shape * shape).logcdf(Wald(scale, scale * shape * shape).moment()),
            Uniform(-scale, shape).logcdf(Uniform(-scale, shape).moment()),
            Beta(shape, 1.0 + scale).logcdf(Beta(shape, 1.0 + scale).moment()),
        ];
    }

    model Restricted(mu: f64, sigma: f64, lower: f64, upper: f64) {
        named ~ TruncatedNormal(mu, sigma, lower, upper);
        wrapped ~ Truncated(Logistic(mu, sigma), lower..upper);
        #[bounds(lower..)]
        bounded ~ Normal(mu, sigma);
        #[ordered]
        cuts: [f64; 4] ~ Normal(mu, sigma);
        #[ordered]
        #[bounds(lower..)]
        rising: [f64; 3] ~ Normal(mu, sigma);
        below = [
            TruncatedNormal(mu, sigma, lower, upper).logcdf(named),
            Truncated(Logistic(mu, sigma), lower..upper).logcdf(wrapped),
            ln_1p(-exp(Normal(mu, sigma).logccdf(bounded) - Normal(mu, sigma).logccdf(lower))),
            ln_1p(-exp(Normal(mu, sigma).logccdf(rising[0]) - Normal(mu, sigma).logccdf(lower))),
            ln_1p(-exp(Normal(mu, sigma).logccdf(rising[2]) - Normal(mu, sigma).logccdf(lower))),
            Normal(mu, sigma).logcdf(cuts[0]),
            Normal(mu, sigma).logcdf(cuts[3]),
        ];
    }

    model Follows() {
        sigma ~ HalfNormal(0.01);
        x ~ Normal(TruncatedNormal(0.0, sigma, 0.0, f64::INFINITY).moment(), 1.0);
    }

    model Unusual() {
        vague ~ Gamma(0.001, 0.001);
        #[bounds(..1000.0)]
        capped ~ Gamma(0.001, 0.001);
        count ~ Truncated(Poisson(3.0), 10..1000);
        small ~ TruncatedNormal(0.05, 0.05, 0.0, f64::INFINITY);
    }
}

fn assert_in_the_bulk(log_masses: &[f64], case: &[f64]) {
    for (row, mass) in log_masses.iter().map(|log| log.exp()).enumerate() {
        assert!(mass > 0.02 && mass < 0.98, "row {row} has {mass} below its start, for {case:?}");
    }
}

#[test]
fn each_family_starts_in_its_bulk() -> ppl::Result<()> {
    for shape in [0.01, 0.05, 0.19, 0.2, 0.5, 1.0, 1.001, 1.15, 3.0, 3.1, 10.0, 1000.0] {
        for scale in [1e-6, 0.05, 1.0, 1e6] {
            assert_in_the_bulk(&Families::new(shape, scale)?.initial_point().run()?.below, &[shape, scale]);
        }
    }
    Ok(())
}

#[test]
fn bounded_and_ordered_latents_start_in_their_bulk() -> ppl::Result<()> {
    for (mu, sigma) in [(0.0, 1e-6), (0.05, 0.05), (0.0, 1.0), (-300.0, 20.0), (5.0, 1e6)] {
        for from in [-1000.0, -1.0, -0.001, 0.0, 2.0, 30.0] {
            for width in [0.01, 4.0, 1e4, 1e12] {
                let (lower, upper) = (mu + from * sigma, mu + (from + width) * sigma);
                let start = Restricted::new(mu, sigma, lower, upper)?.initial_point().run()?;
                assert_in_the_bulk(&start.below, &[mu, sigma, lower, upper]);
            }
        }
    }
    Ok(())
}

#[test]
fn vague_gammas_keep_their_means_and_truncations_take_their_medians() -> ppl::Result<()> {
    let start = Unusual::new()?.initial_point().run()?;
    assert_eq!((start.vague, start.capped, start.count), (1.0, 1.0, 10));
    // The normal quantile of (1 + Φ(-1)) / 2 is 0.200174.
    assert!((start.small - 0.05 * 1.200174).abs() < 1e-7, "{}", start.small);
    Ok(())
}

#[test]
fn a_median_in_a_density_has_its_gradient() -> ppl::Result<()> {
    let (mut density, mut gradient) = (Follows::new()?.density(), [0.0; 2]);
    density.logp_grad(&[0.01_f64.ln(), 2.0], &mut gradient);
    // The median is 0.67449 sigma, and sigma's own prior is level here.
    let median = 0.006_744_897_5;
    assert!((gradient[0] - (2.0 - median) * median).abs() < 1e-9, "{gradient:?}");
    Ok(())
}
