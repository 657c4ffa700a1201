//! `integral`, against closed forms.

use std::f64::consts::PI;

use ppl::prelude::*;

use crate::{assert_density, assert_fails};

model! {
    model Hazard<const N: usize>(time: [f64; N]) {
        p: [f64; 3] ~ Flat();
        target += sum(integral(p[2]..time, |s| p[0] * exp(p[1] * s)));
    }

    model Power(from: f64, to: f64) {
        p ~ Flat();
        target += integral(from..to, |x| abs(x).powf(p));
    }

    model Bump(from: f64, to: f64) {
        p: [f64; 2] ~ Flat();
        target += integral(from..to, |x| x * x * exp(Normal(p[0], p[1]).logp(x)));
    }

    model Hard() {
        p ~ Flat();
        target += integral(0.0..1.0, |x| p / sqrt(x * (1.0 - x)));
        // Past 710 this is infinity over infinity.
        target += integral(.., |x| p * exp(x) / (1.0 + exp(x)).powi(2));
        target += integral(0.0..20.0, |x| cos(9.0 * p * x));
        target += integral(0.0..p, |x| integral(0.0..x, |y| x * y));
    }

    model Undefined() {
        p ~ Flat();
        target += integral(-p..p, |x| sqrt(1.0 - x * x));
    }
}

#[test]
fn each_row_has_its_own_ends_in_either_order() -> ppl::Result<()> {
    let time = [0.1, 0.5, 2.0, 3.0, 7.0, 0.0, 30.0, 1.0, 4.0, 0.7];
    assert_density(&Hazard::<DYN>::new(time.to_vec())?, &[0.3, -0.8, 0.5], 1e-8, |p| {
        time.iter().map(|t| p[0] / p[1] * ((p[1] * t).exp() - (p[1] * p[2]).exp())).sum()
    });
    Ok(())
}

#[test]
fn an_end_may_be_singular_or_infinite() -> ppl::Result<()> {
    for (from, to) in [(0.0, 1.0), (-1.0, 0.0)] {
        for power in [-0.96, -0.5, 0.3] {
            assert_density(&Power::new(from, to)?, &[power], 1e-8, |p| 1.0 / (1.0 + p[0]));
        }
        assert_fails(&Power::new(from, to)?, &[-1.0]);
    }
    for (from, to) in [(1.0, f64::INFINITY), (f64::NEG_INFINITY, -1.0)] {
        for power in [-1.2, -2.0, -30.0] {
            assert_density(&Power::new(from, to)?, &[power], 1e-8, |p| -1.0 / (1.0 + p[0]));
        }
        assert_fails(&Power::new(from, to)?, &[-1.0]);
    }
    Ok(())
}

#[test]
fn a_narrow_peak_is_found_far_from_the_middle() -> ppl::Result<()> {
    for (from, to) in [(f64::NEG_INFINITY, f64::INFINITY), (0.0, f64::INFINITY), (0.0, 1e4)] {
        for peak in [[3.0, 0.2], [100.0, 1.0], [1000.0, 2.0], [5e3, 300.0]] {
            let model = Bump::new(from, to)?;
            let slopes = [2.0 * peak[0], 2.0 * peak[1]];
            for (logp, gradient) in crate::evaluations(&model, &peak) {
                let expected = peak[0] * peak[0] + peak[1] * peak[1];
                assert!((logp / expected - 1.0).abs() < 1e-8, "{logp} at {peak:?} on {from}..{to}");
                assert!(
                    (0..2).all(|at| (gradient[at] - slopes[at]).abs() < 1e-8 * expected),
                    "{gradient:?} at {peak:?}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn overflow_waves_and_nesting_are_handled() -> ppl::Result<()> {
    assert_density(&Hard::new()?, &[0.8], 1e-7, |p| {
        (PI + 1.0) * p[0] + (180.0 * p[0]).sin() / (9.0 * p[0]) + p[0].powi(4) / 8.0
    });
    Ok(())
}

#[test]
fn an_integrand_with_no_value_inside_the_range_fails() -> ppl::Result<()> {
    assert_density(&Undefined::new()?, &[0.5], 1e-8, |p| p[0].asin() + p[0] * (1.0 - p[0] * p[0]).sqrt());
    assert_fails(&Undefined::new()?, &[2.0]);
    Ok(())
}
