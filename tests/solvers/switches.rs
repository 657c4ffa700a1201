//! Slopes and integrands that jump.

use ppl::prelude::*;

use crate::assert_density;

model! {
    model Lockdown() {
        p: [f64; 3] ~ Flat();
        target += ode(1.0, 0.0, 4.0, |t, y| if t < p[0] { p[1] * y } else { p[2] * y });
        #[solver(stiff)]
        target += ode(1.0, 0.0, 4.0, |t, y| y * if t >= p[0] { p[2] } else { p[1] });
    }

    model Infusions<const D: usize>(from: [f64; D]) {
        p: [f64; 2] ~ Flat();
        target += ode(0.0, 0.0, 100.0, |t, y| {
            let mut inflow = 0.0;
            for d in 0..D {
                if t > from[d] && t < from[d] + p[0] { inflow += 1000.0; }
            }
            inflow - p[1] * y
        });
    }

    model Periodic() {
        p: [f64; 2] ~ Flat();
        target += ode(0.0, 0.0, 10.0, |t, y| if t % p[0] < p[1] { 1.0 } else { 0.0 });
        target += ode(0.0, 0.0, 50.0, |t, y| if abs(t - 31.0) < p[1] { 1.0 } else { 0.0 });
    }

    // None of these moves the state in a way that would shorten the steps.
    model Cycles() {
        p: [f64; 2] ~ Flat();
        let turn = std::f64::consts::TAU / 24.0;
        target += ode(0.0, 0.0, 240.0, |t, y| if sin(turn * t) > p[0] { 1.0 } else { 0.0 });
        target += ode(0.0, 0.0, array(1..11, |day| 24.0 * day), |t, y| max(0.0, -cos(turn * t) - p[0]))[9];
        target += ode(0.0, 0.0, 100.0, |t, y| if exp(-(t - 50.0).powi(2) / 8.0) > p[1] { 1.0 } else { 0.0 });
        target += integral(0.0..240.0, |t| if sin(turn * t) > p[0] { 1.0 } else { 0.0 });
        target += integral(0.0.., |t| exp(-t) * abs(sin(t)));
    }

    model Weekly<const W: usize>(day: f64) {
        rate: [f64; W] ~ Flat();
        target += ode(1.0, 0.0, day, |t, y| rate[(t / 7.0) as usize] * y);
    }

    // It grows until it reaches `p[0]`, and after that adds `p[1]` in each unit of time.
    model Threshold() {
        p: [f64; 2] ~ Flat();
        target += ode(1.0, 0.0, 3.0, |t, y| if y < p[0] { y } else { p[1] });
        target += ode([p[0], 0.0], 0.0, 30.0, |t, y| if y[0] > 0.0 { [-p[1], 1.0] } else { [0.0, 0.0] })[1];
    }

    model Steps() {
        p: [f64; 2] ~ Flat();
        target += integral(0.0..3.0, |x| if x < p[0] { x } else { p[1] });
        target += integral(.., |x| if x > -p[1] { exp(-x) } else { 0.0 });
        target += integral(0.0..2.0, |x| abs(x - p[0]));
    }
}

#[test]
fn a_switch_at_a_latent_time_has_a_slope() -> ppl::Result<()> {
    assert_density(&Lockdown::new()?, &[1.3, 0.6, -0.2], 1e-6, |p| 2.0 * (p[1] * p[0] + p[2] * (4.0 - p[0])).exp());
    Ok(())
}

#[test]
fn no_short_pulse_is_missed() -> ppl::Result<()> {
    let from = [0.0, 17.0, 40.5, 41.0, 63.0, 90.0];
    assert_density(&Infusions::<DYN>::new(from.to_vec())?, &[0.01, 0.03], 1e-6, |p| {
        from.iter().map(|from| 1000.0 / p[1] * (p[1] * p[0]).exp_m1() * (p[1] * (from - 100.0)).exp()).sum()
    });
    assert_density(&Periodic::new()?, &[2.3, 0.05], 1e-6, |p| 7.0 * p[1]);
    assert_density(&Periodic::new()?, &[2.3, 1.0], 1e-6, |p| 6.0 * p[1] + 10.0 - 4.0 * p[0]);
    Ok(())
}

#[test]
fn no_cycle_is_stepped_over() -> ppl::Result<()> {
    use std::f64::consts::{PI, TAU};
    for threshold in [0.01, 0.5, 0.99] {
        assert_density(&Cycles::new()?, &[threshold, 0.5], 1e-6, |p| {
            let (angle, hours) = (p[0].acos(), 240.0 / TAU);
            4.0 * angle * hours
                + 2.0 * (angle.sin() - p[0] * angle) * hours
                + 2.0 * (-8.0 * p[1].ln()).sqrt()
                + 0.5 / (0.5 * PI).tanh()
        });
    }
    Ok(())
}

#[test]
fn a_rate_may_be_looked_up_by_the_time() -> ppl::Result<()> {
    let rates = [0.2, -0.1, 0.05];
    assert_density(&Weekly::<3>::new(21.0)?, &rates, 1e-6, |rate| (7.0 * rate.iter().sum::<f64>()).exp());
    crate::assert_fails(&Weekly::<3>::new(22.0)?, &rates);
    Ok(())
}

#[test]
fn a_switch_may_depend_on_the_state() -> ppl::Result<()> {
    assert_density(&Threshold::new()?, &[4.0, 0.5], 1e-6, |p| p[0] + p[1] * (3.0 - p[0].ln()) + p[0] / p[1]);
    Ok(())
}

#[test]
fn an_integrand_may_jump_at_a_latent_place() -> ppl::Result<()> {
    assert_density(&Steps::new()?, &[1.1, 0.4], 1e-8, |p| {
        p[0] * p[0] + p[1] * (3.0 - p[0]) + p[1].exp() + 0.5 * (2.0 - p[0]).powi(2)
    });
    Ok(())
}
