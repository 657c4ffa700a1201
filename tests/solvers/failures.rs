//! Solves that cannot be done, and data that asks for one.

use ppl::prelude::*;

use crate::{assert_density, assert_fails};

model! {
    // The test would hide a NaN.
    model Explosion<const N: usize>(times: [f64; N]) {
        rate ~ Flat();
        level = ode(1.0, 0.0, times, |t, y| rate * y * y);
        target += sum(if level > 0.0 { level } else { 0.0 });
        ahead = ode(1.0, 0.0, 1000.0, |t, y| rate * y * y);
    }

    model Stalling(most: i64) {
        p: [f64; 2] ~ Flat();
        #[solver(max_steps = most)]
        target += ode(1.0, 0.0, 2.0, |t, y| if y > 0.0 { -p[0] * y - p[1] } else { p[1] });
    }
}

#[test]
fn a_solution_that_blows_up_is_impossible_only_if_the_density_reads_it() -> ppl::Result<()> {
    let model = Explosion::<DYN>::new(vec![0.5, 1.0])?;
    assert_density(&model, &[0.5], 1e-6, |rate| 1.0 / (1.0 - 0.5 * rate[0]) + 1.0 / (1.0 - rate[0]));
    for rate in [1.5, 1e300, f64::INFINITY] {
        assert_fails(&model, &[rate]);
    }
    assert_density(&Explosion::<DYN>::new(Vec::<f64>::new())?, &[1.5], 0.0, |_| 0.0);
    Ok(())
}

#[test]
fn a_solve_that_stalls_stops() -> ppl::Result<()> {
    let model = Stalling::new(500)?;
    assert_density(&model, &[1.0, 0.0], 1e-6, |p| (1.0 + p[1] / p[0]) * (-2.0 * p[0]).exp() - p[1] / p[0]);
    // At 0, the slope points back from either side.
    assert_fails(&model, &[1.0, 1.0]);
    assert_fails(&Stalling::new(3)?, &[1.0, 0.0]);
    Ok(())
}

#[test]
fn bad_times_and_limits_are_refused_when_data_is_bound() {
    let refusal = |times: [f64; 3]| Explosion::<DYN>::new(times.to_vec()).unwrap_err().to_string();
    assert!(refusal([1.0, 3.0, 2.0]).contains("element 2 of `times` is 2, after 3"));
    assert!(refusal([-1.0, 1.0, 2.0]).contains("element 0 of `times` is -1, before the start at 0"));
    assert!(refusal([1.0, 2.0, f64::INFINITY]).contains("element 2 of `times` is inf"));
    assert!(Stalling::new(0).unwrap_err().to_string().contains("`max_steps` must be from"));
}
