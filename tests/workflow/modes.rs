//! `model.optimise()`.

use ppl::prelude::*;

use crate::support::assert_close;
use crate::*;

model! {
    model Supports(shape: f64, a: f64) {
        rate ~ Gamma(shape, 2.0);
        p ~ Beta(a, 3.0);
        share: [f64; 3] ~ Dirichlet([2.0, 3.0, 5.0]);
        limit ~ Gamma(5.0, 1.0);
        below ~ Truncated(Normal(0.0, 1.0), -limit..limit);
        twice = 2.0 * rate;
    }

    pub model Product(spread: f64, #[observed] y: f64) {
        a ~ Normal(0.0, spread);
        b ~ Normal(0.0, spread);
        y ~ Normal(a * b, 1.0);
    }

    pub model Shaped(slope: f64, kink: f64, apart: f64) {
        x ~ Flat();
        w ~ Flat();
        target += slope * x - kink * abs(x - 3.0) - apart * (x - w) * (x - w);
    }

    model Logistic<const N: usize>(x: [f64; N], #[observed] y: [bool; N]) {
        a ~ Flat();
        b ~ Flat();
        y ~ BernoulliLogit(a + b * x);
    }
}

#[test]
fn modes_are_those_of_the_constrained_values_unless_asked() -> ppl::Result<()> {
    let model = Supports::new(3.0, 2.0)?;
    for (jacobian, rate, p, share) in [(false, 1.0, 1.0 / 3.0, 4.0 / 7.0), (true, 1.5, 0.4, 0.5)] {
        let mode = model.optimise().jacobian(jacobian).seed(1).run()?;
        assert_eq!(mode.warnings(), [""; 0]);
        let SupportsPoint { twice, below, limit, .. } = mode.point;
        for (found, expected) in [(twice, 2.0 * rate), (mode.point.p, p), (mode.point.share[2], share), (below, 0.0)] {
            assert_close(found, expected, 1e-8, "the mode");
        }
        // The truncation's mass is all but 1 there, and its Jacobian is in proportion to `limit`.
        assert_within(limit, if jacobian { 6.0 } else { 4.0 }, 0.005);
        if jacobian {
            assert_close(mode.log_density, model.density().logp(&model.unconstrain(&mode.point)?), 1e-12, "the height");
        }
    }
    Ok(())
}

#[test]
fn an_ill_conditioned_regression_has_its_least_squares_mode() -> ppl::Result<()> {
    for (columns, tolerance) in [(5, 1e-7), (60, 2e-3)] {
        let (model, mean, covariance) = regression(200, columns, 100.0);
        let mode = model.optimise().seed(1).run()?;
        assert_eq!(mode.warnings(), [""; 0]);
        (0..columns).for_each(|at| assert_within(mode.point.b[at], mean[at], tolerance * covariance[(at, at)].sqrt()));
    }
    Ok(())
}

#[test]
fn predictors_that_are_far_from_zero_are_no_fault_of_the_model() -> ppl::Result<()> {
    // The data lies on the curve, so under so wide a prior the mode has its coefficients.
    let (years, minutes) = ((1990.0, 1.0), (1.7e9, 60.0));
    let cases = [(years, &[-1e7, 5000.0][..]), (minutes, &[-1.7e7, 0.01]), (years, &[80_400.5, -80.2, 0.02])];
    for (((first, step), b), seed) in cases.into_iter().flat_map(|case| (0..5).map(move |seed| (case, seed))) {
        let powers = |x: f64| Vec::from_iter((0..b.len()).map(|power| x.powi(power as i32)));
        let x = Vec::from_iter((0..31).map(|row| powers(first + step * f64::from(row))));
        let y = Vec::from_iter(x.iter().map(|row| row.iter().zip(b).map(|(x, b)| x * b).sum::<f64>()));
        let mode = Regression::<DYN, DYN>::new(x, 1e12, y)?.optimise().seed(seed).quiet(true).run()?;
        assert!(mode.warnings().iter().all(|warning| warning.contains("centre it")), "{mode:?}");
        mode.point.b.iter().zip(b).for_each(|(found, b)| assert_within(*found, *b, 1e-3 * b.abs()));
    }
    // Beside them, a scale that is far from 1.
    let mode = Sample::<DYN>::new(vec![-1e7 - 2e4, -1e7 + 2e4])?.optimise().seed(1).run()?;
    assert_within(mode.point.sd, 2e4, 0.1);
    Ok(())
}

#[test]
fn data_on_any_scale_gives_its_mean_and_deviation() -> ppl::Result<()> {
    for (centre, spread) in [(0.0, 1.0), (3e8, 2e6), (1.0, 1e-6)] {
        let y = [Some(centre - spread), None, Some(centre + spread)];
        let mode = Sample::<DYN>::new(y.to_vec())?.optimise().seed(1).run()?;
        assert_eq!(mode.warnings(), [""; 0]);
        assert_within(mode.point.mu, centre, 1e-6 * spread);
        assert_within(mode.point.sd, spread, 1e-6 * spread);
    }
    Ok(())
}

#[test]
fn an_unbounded_density_is_an_error_that_names_the_cause() -> ppl::Result<()> {
    for seed in 0..40 {
        assert_refused(schools().optimise().seed(seed).run(), "unbounded, for it kept rising as `tau` went to");
        assert_refused(Supports::new(0.5, 2.0)?.optimise().seed(seed).run(), "as `rate` went to");
        assert_refused(Supports::new(2.0, 0.5)?.optimise().seed(seed).run(), "as `p` went to");
        assert_refused(Shaped::new(1.0, 0.0, 1.0)?.optimise().seed(seed).run(), "unbounded");
        assert_refused(Sample::<DYN>::new(vec![2.0; 3])?.optimise().seed(seed).run(), "as `log_sd` went to");
        let separated = Logistic::<DYN>::new(vec![-2.0, -1.0, 1.0, 2.0], vec![false, false, true, true])?;
        assert_refused(separated.optimise().seed(seed).run(), "never falls as `b` went to");
    }
    Ok(())
}

#[test]
fn a_saddle_is_left_and_reported() -> ppl::Result<()> {
    let mode = Product::new(1.0, 5.0)?.optimise().jitter(false).quiet(true).run()?;
    assert_warns(mode.warnings(), "saddle");
    assert_close(mode.point.a.abs(), 2.0, 1e-8, "a");
    assert_close(mode.point.a * mode.point.b, 4.0, 1e-8, "the product");
    Ok(())
}

#[test]
fn edges_ridges_kinks_and_unfinished_climbs_are_told_apart() -> ppl::Result<()> {
    for seed in 0..40 {
        let edge = Supports::new(1.0, 2.0)?.optimise().seed(seed).quiet(true).run()?;
        assert_eq!(edge.warnings(), ["the mode is on the edge of the support of `rate`"]);
        assert!(edge.point.rate < 1e-6);
        let ridge = Shaped::new(0.0, 0.0, 1.0)?.optimise().seed(seed).quiet(true).run()?;
        assert_warns(ridge.warnings(), "flat, or all but, along `");
        let kink = Shaped::new(0.5, 1.0, 1.0)?.optimise().seed(seed).quiet(true).run()?;
        assert_within(kink.point.w, 3.0, 1e-3);
    }
    assert_warns(
        regression(200, 60, 100.0).0.optimise().max_steps(5).seed(1).quiet(true).run()?.warnings(),
        "after 5 steps",
    );
    assert_refused(schools().optimise().starts(0).run(), "from 1 to");
    Ok(())
}
