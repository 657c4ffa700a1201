//! The requests and options that build on a density or on forward draws.

use ppl::prelude::*;

use crate::forward::assert_same_draws;
use crate::{assert_all_close, cuda, wave};

model! {
    model Trial<const N: usize, const G: usize>(
        clinic: [Idx<G>; N], age: [f64; N], #[observed] dose: [f64; N], #[observed] y: [f64; N],
    ) {
        slope ~ Normal(0.0, 1.0);
        level: [f64; G] ~ Normal(slope, 1.0);
        #[pinned]
        let centre = mean(age);
        dose ~ Normal(age - centre, 1.0);
        y ~ Normal(level[clinic] + slope * dose, 1.0);
    }
}

model! {
    use ppl::blocks::gp;

    model Curve<const N: usize>(x: [f64; N], #[observed] y: [f64; N]) {
        lengthscale ~ LogNormal(0.0, 0.3);
        y ~ gp::Marginal(0.0, gp::exp_quad(x, 1.0, lengthscale), 0.3);
    }
}

fn trial(clinics: &[&str], seed: usize) -> ppl::Result<Trial> {
    let [age, dose, y] = [1, 2, 3].map(|column| wave(clinics.len(), seed + column));
    Trial::bind(&Data::new().with("clinic", clinics).with("age", age).with("dose", dose).with("y", y))
}

fn fitted() -> ppl::Result<(Trial, Trace)> {
    let model = trial(&["a", "b", "c"].repeat(12), 0)?;
    let fit = model.sample().chains(2).tune(50).draws(37).seed(1).quiet(true).run()?;
    Ok((model, fit))
}

#[test]
fn interventions_match() -> ppl::Result<()> {
    let (model, fit) = fitted()?;
    let ahead = |backend| model.predictions(&fit).seed(2).backend(backend);
    let dosed = assert_same_draws(|backend| ahead(backend).intervene("dose", 50.0).intervene("slope", 2.0).run());
    assert!(dosed.predictions("y")?.to_f64().iter().all(|y| (y - 102.0).abs() < 10.0));
    assert_same_draws(|backend| ahead(backend).given(["dose"]).intervene("clinic", "b").run());
    assert_same_draws(|backend| model.prior_predictive().draws(9).intervene("age", 3.0).seed(2).backend(backend).run());
    Ok(())
}

#[test]
fn new_rows_keep_the_fits_pins_and_draw_new_groups() -> ppl::Result<()> {
    let (fit, others) = (fitted()?.1, trial(&["c", "z", "a", "z"], 5)?);
    assert_same_draws(|backend| others.predictions(&fit).new_groups(["G"]).seed(2).backend(backend).run());
    Ok(())
}

#[test]
#[ignore = "slow to compile"]
fn new_points_of_a_process_match() -> ppl::Result<()> {
    let fit = Curve::<DYN>::new(wave(7, 1), wave(7, 2))?.sample().tune(50).draws(9).seed(1).quiet(true).run()?;
    let grid = Curve::bind(&Data::new().with("x", wave(5, 3)))?;
    assert_same_draws(|backend| grid.predictions(&fit).seed(2).backend(backend).run());
    Ok(())
}

/// The posterior is normal, so the normal approximations of both backends are the same one.
#[test]
fn the_mode_and_laplace_match() -> ppl::Result<()> {
    let model = trial(&["a", "b", "c"].repeat(12), 0)?;
    let answers = |backend| -> ppl::Result<Vec<f64>> {
        let mode = model.optimise().seed(1).backend(backend).run()?.point;
        let normal = model.laplace().draws(5).seed(1).backend(backend).run()?;
        Ok([mode.level, normal.posterior("level")?.to_f64()].concat())
    };
    for (found, expected) in answers(cuda())?.into_iter().zip(answers(Backend::Scalar)?) {
        // A curvature is a difference of gradients, which magnifies their rounding.
        assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
    }
    Ok(())
}

/// Pathfinder is exact here whether it centres or not, so rounding chooses, and the backends' draws need not be the same.
#[test]
fn pathfinder_finds_the_exact_posterior() -> ppl::Result<()> {
    let y = [1.5, -0.5, 2.0];
    let data = Data::new().with("clinic", ["a", "b", "c"]).with("age", [0.0; 3]).with("dose", [0.0; 3]).with("y", y);
    let fit = Trial::bind(&data)?.pathfinder().paths(1).draws(1000).seed(1).backend(cuda()).run()?;
    let slopes = fit.posterior("slope")?.to_f64();
    // With no dose, each y is Normal(slope, √2), which gives the slope a precision of 1 + 3 / 2.
    let (mean, variance, count) = (y.iter().sum::<f64>() / 5.0, 0.4, slopes.len() as f64);
    let gaps = Vec::from_iter(slopes.iter().map(|slope| (slope - mean) / f64::sqrt(variance)));
    let [first, second] = [1, 2].map(|power| gaps.iter().map(|gap| gap.powi(power)).sum::<f64>() / count);
    assert!(first.abs() < 4.0 / count.sqrt(), "the mean is {first} standard deviations off");
    assert!((second - 1.0).abs() < 4.0 * (2.0 / count).sqrt(), "the variance is {second} times the exact one");
    Ok(())
}

#[test]
fn groups_are_left_out_as_on_the_cpu() -> ppl::Result<()> {
    let (model, fit) = fitted()?;
    let by_clinic = |backend| model.loo(&fit).of("y").leave_out("clinic").backend(backend).run();
    assert_all_close(&by_clinic(cuda())?.pointwise.to_f64(), &by_clinic(Backend::Scalar)?.pointwise.to_f64(), "elpd");
    Ok(())
}

#[test]
fn conditioning_is_refused_by_name() -> ppl::Result<()> {
    let model = trial(&["a", "b"], 0)?;
    let errors = [
        model.sample().condition("slope", 1.0).backend(cuda()).run().err(),
        model.sample().condition("slope", 1.0).sampler("chees[cuda]".parse()?).run().err(),
        model.optimise().condition("slope", 1.0).backend(cuda()).run().err(),
    ];
    for error in errors.map(|error| error.expect("it is refused").to_string()) {
        assert!(error.contains("cannot condition on `slope`"), "{error}");
    }
    Ok(())
}
