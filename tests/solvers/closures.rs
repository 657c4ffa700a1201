//! What a solver's closure and its arguments can be, against closed forms.

use nalgebra::{DMatrix, DVector};
use ppl::prelude::*;

use crate::assert_density;
use crate::support::wave;

model! {
    model Subjects<const J: usize, const N: usize>(times: [[f64; N]; J], dose: [f64; J]) {
        rate: [f64; J] ~ Flat();
        for j in 0..J {
            level[j] = ode(dose[j], 0.0, times[j], |t, y| -rate[j] * y * y);
        }
        target += sum(level);
    }

    model Ragged<const J: usize, const N: usize>(times: [f64; N], first: [i64; J + 1]) {
        rate: [f64; J] ~ Flat();
        for j in 0..J {
            target += sum(ode(1.0, 0.0, times[first[j]..first[j + 1]], |t, y| -rate[j] * y * y));
        }
    }

    model LatentTimes<const N: usize>(day: [f64; N]) {
        p: [f64; 3] ~ Flat();
        target += sum(ode(2.0, p[0], day * p[1], |t, y| -p[2] * t * y));
    }

    // It starts at rest, so its own steps would be as long as they like.
    model AtRest() {
        p: [f64; 3] ~ Flat();
        target += ode(p[0], 0.0, 3.0, |t, y| p[2] * (p[1] - y));
    }

    model Linear<const K: usize>(start: [f64; K]) {
        rates: [[f64; K]; K] ~ Flat();
        target += ode(start, 0.0, 0.7, |t, y| matvec(rates, y))[0];
        #[solver(stiff)]
        target += ode(start, 0.0, 0.4, |t, y| matvec(rates, y))[1];
    }

    model Table<const A: usize>(start: [[f64; 2]; A]) {
        rate: [f64; A] ~ Flat();
        let state = ode(start, 0.0, [0.5, 1.0], |t, y| array(0..A, |a| [-rate[a] * y[a][0], rate[a] * y[a][0]]));
        target += sum(0..A, |a| state[1][a][1]);
    }

    // The slope is `-(p[0] + p[1]) * y` by a long way round.
    model Roundabout() {
        p: [f64; 2] ~ Flat();
        target += ode(1.0, 0.0, 0.5, |t, y| {
            let mut power = 1.0;
            for k in 0..5 { power *= y; }
            let square = [[y * y + 1.0, y], [y, 2.0]];
            let kept = cholesky(square)[1][0] * sqrt(square[0][0]) + solve(square, matvec(square, [y, 1.0]))[0]
                + exp(log_det(matrix_exp(square * 0.1)) * 10.0 - y * y - 3.0) * max([y, 0.5 * y, -1.0, -2.0, -3.0]);
            -p[0] * power.powf(0.2) - root(0.0..9.0, |x| x * x * x - (p[1] * kept / 3.0).powi(3))
        });
    }

    model Shooting() {
        goal ~ Flat();
        #[solver(rtol = 1e-10)]
        target += root(0.0..5.0, |rate| ode(1.0, 0.0, 2.0, |t, y| -rate * y) - goal);
    }

    // A Hill curve that is written with a division by the concentration, which starts at 0.
    model Saturating() {
        p: [f64; 2] ~ Flat();
        target += ode([0.0, 0.0], 0.0, 2.0, |t, y| [p[0], 1.0 / (1.0 + (p[1] / y[0]).powf(2.0 + 0.0 * t))])[1];
    }
}

#[test]
fn each_subject_has_a_solve_of_its_own() -> ppl::Result<()> {
    let times = Vec::from_iter((0..11).map(|j| [0.5, 1.0 + j as f64, 20.0]));
    let doses = Vec::from_iter((0..11).map(|j| j as f64));
    let rates = Vec::from_iter(wave(11, 1).into_iter().map(f64::exp));
    assert_density(&Subjects::<DYN, 3>::new(times.clone(), doses.clone())?, &rates, 1e-6, |rate| {
        (0..11).flat_map(|j| times[j].map(|t| doses[j] / (1.0 + doses[j] * rate[j] * t))).sum()
    });

    let (times, first) = ([1.0, 2.0, 0.5, 0.5, 3.0, 9.0, 0.0], [0, 2, 2, 6, 7]);
    assert_density(&Ragged::<4, 7>::new(times, first)?, &rates[..4], 1e-6, |rate| {
        (0..4)
            .flat_map(|j| {
                times[first[j] as usize..first[j + 1] as usize].iter().map(move |t| 1.0 / (1.0 + rate[j] * t))
            })
            .sum()
    });
    Ok(())
}

#[test]
fn times_may_depend_on_latents() -> ppl::Result<()> {
    assert_density(&LatentTimes::new([1.0, 2.0, 2.0])?, &[0.3, 0.9, 0.7], 1e-6, |p| {
        [1.0, 2.0, 2.0].map(|day: f64| 2.0 * (-0.5 * p[2] * ((day * p[1]).powi(2) - p[0] * p[0])).exp()).iter().sum()
    });
    Ok(())
}

#[test]
fn slopes_are_right_where_the_state_does_not_move() -> ppl::Result<()> {
    assert_density(&AtRest::new()?, &[2.0, 2.0, 1.5], 1e-6, |p| p[1] + (p[0] - p[1]) * (-3.0 * p[2]).exp());
    Ok(())
}

#[test]
fn a_state_may_have_any_axes() -> ppl::Result<()> {
    let start = wave(5, 2);
    assert_density(&Linear::<DYN>::new(start.clone())?, &wave(25, 3), 1e-6, |rates| {
        let after = |t: f64| (DMatrix::from_row_slice(5, 5, rates) * t).exp() * DVector::from_row_slice(&start);
        after(0.7)[0] + after(0.4)[1]
    });
    let start = [[1.0, 0.5], [2.0, 0.0], [3.0, 1.0]];
    assert_density(&Table::<DYN>::new(start.to_vec())?, &[0.3, 1.1, 2.0], 1e-6, |rate| {
        (0..3).map(|a| start[a][1] + start[a][0] * (1.0 - (-rate[a]).exp())).sum()
    });
    Ok(())
}

#[test]
fn a_closure_may_hold_loops_matrices_and_other_solvers() -> ppl::Result<()> {
    assert_density(&Roundabout::new()?, &[0.4, 0.9], 1e-6, |p| (-0.5 * (p[0] + p[1])).exp());
    assert_density(&Shooting::new()?, &[0.2], 1e-8, |goal| -0.5 * goal[0].ln());
    Ok(())
}

#[test]
fn an_infinity_on_the_way_to_a_finite_slope_does_no_harm() -> ppl::Result<()> {
    assert_density(&Saturating::new()?, &[1.5, 0.8], 1e-6, |p| 2.0 - p[1] / p[0] * (2.0 * p[0] / p[1]).atan());
    Ok(())
}
