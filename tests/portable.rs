//! A little of everything that depends on the processor or the system, small enough to optimise and to emulate.

#[allow(dead_code, reason = "it serves a larger suite")]
#[path = "suite/support.rs"]
mod support;

use ppl::prelude::*;
use support::{agrees_everywhere, wave};

model! {
    model Schools<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
        mu ~ Normal(0.0, 5.0);
        tau ~ HalfCauchy(5.0);
        theta: [f64; J] ~ Normal(mu, tau);
        y ~ Normal(theta, sigma);
    }

    /// It has gathers, masks, special functions and a recurrence.
    model Counts<const N: usize, const G: usize>(group: [Idx<G>; N], x: [f64; N], #[observed] count: [i64; N]) {
        level: [f64; G] ~ StudentT(4.0, 0.0, 1.0);
        memory ~ Beta(2.0, 2.0);
        let mut trend = 0.0;
        for i in 0..N {
            count[i] ~ Poisson(exp(level[group[i]] + trend));
            trend = memory * trend + 0.1 * x[i];
        }
    }
}

const SIGMA: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
const Y: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];

/// The posterior means of `mu` and `tau`. Given `tau` all else is normal, which leaves one integral.
fn exact_means() -> [f64; 2] {
    let (mut mass, mut mu, mut tau) = (0.0, 0.0, 0.0);
    for scale in (0..20_000).map(|step| 0.01 * (f64::from(step) + 0.5)) {
        let weights = SIGMA.map(|sigma| (sigma * sigma + scale * scale).recip());
        let moment = |power: i32| weights.iter().zip(Y).map(|(weight, y)| weight * y.powi(power)).sum::<f64>();
        let precision = moment(0) + 1.0 / 25.0;
        let likelihood = (weights.iter().product::<f64>() / precision).sqrt()
            * (0.5 * (moment(1).powi(2) / precision - moment(2))).exp();
        let density = likelihood / (25.0 + scale * scale);
        (mass, mu, tau) = (mass + density, mu + density * moment(1) / precision, tau + density * scale);
    }
    [mu / mass, tau / mass]
}

#[test]
fn a_fit_on_this_platform_has_the_exact_means() -> ppl::Result<()> {
    let summary = Schools::new(SIGMA, Y)?.sample().chains(4).tune(400).draws(400).seed(1).quiet(true).run()?.summary();
    for (name, exact) in ["mu", "tau"].into_iter().zip(exact_means()) {
        let row = summary.get(name)?;
        assert!((row.mean - exact).abs() < 4.0 * row.mcse_mean && row.mcse_mean < 0.3, "{row:?} against {exact}");
    }
    Ok(())
}

#[test]
fn the_lanes_on_this_platform_give_the_gradient_and_the_draws() -> ppl::Result<()> {
    let data = Data::new()
        .dim("G", 5)
        .with("group", Vec::from_iter((0..23).map(|row| row % 5)))
        .with("x", wave(23, 1))
        .with("count", Vec::from_iter((0..23).map(|row| row * row % 7)));
    let model = Counts::bind(&data)?;
    agrees_everywhere(&model)?;
    let draws = |backend| model.prior_predictive().draws(9).seed(1).backend(backend).run()?.prior("level").cloned();
    for (plain, in_lanes) in draws(Backend::Scalar)?.to_f64().into_iter().zip(draws(Backend::default())?.to_f64()) {
        support::assert_close(in_lanes, plain, 1e-12, "a draw");
    }
    Ok(())
}

#[test]
fn a_store_on_this_platform_streams_resumes_and_is_replaced() -> ppl::Result<()> {
    let (model, folder) = (Schools::new(SIGMA, Y)?, tempfile::tempdir()?);
    let (request, path) = (|| model.sample().tune(30).draws(20).seed(1).quiet(true), folder.path().join("fit é.zarr"));
    let draws = |fit: Trace| fit.posterior("theta").map(|theta| theta.to_f64());
    let expected = draws(request().run()?)?;
    assert_eq!(draws(request().store(&path).run()?)?, expected);
    assert_eq!(draws(request().resume(&path).run()?)?, expected);
    request().run()?.save(&path)?;
    assert_eq!(draws(Trace::load(&path)?)?, expected);
    Ok(())
}
