//! `root` and `solve_system`, against closed forms.

use nalgebra::{DMatrix, DVector};
use ppl::prelude::*;

use crate::support::wave;
use crate::{assert_density, assert_fails};

model! {
    model Roots<const N: usize>(x: [f64; N]) {
        p: [f64; 2] ~ Flat();
        target += sum(array(0..N, |n| root(0.0..1e3, |z| z.powf(p[0]) - p[1] * x[n])));
    }

    model Awkward() {
        p ~ Flat();
        target += 1e14 * root(0.0..1.0, |h| h * h - 1e-28 * p);
        target += root(1.0..0.0, |z| logit(z) - p);
        target += root(-1.0..2.0, |z| z.powi(3) * p);
        target += root(0.0..5.0, |z| cbrt(z - 1.0) + z - 1.0 - p.powi(3) - p);
    }

    model Broken() {
        p: [f64; 2] ~ Flat();
        target += root(-1.0..2.0, |z| if p[0] == 0.0 { z * z + p[1] } else if p[0] == 1.0 { 1.0 / (z - p[1]) } else { signum(z - p[1]) });
    }

    model Circle(guess: [f64; 2]) {
        p: [f64; 2] ~ Flat();
        let point = solve_system(guess, |x| [1e9 * (x[0] * x[0] + x[1] * x[1] - p[0]), x[1] - p[1] * x[0]]);
        target += abs(point[0] + 2.0 * point[1]);
    }

    model Scales() {
        p ~ Flat();
        let x = solve_system([1e3, 1e-12, 0.5], |x| [x[0] * x[0] - 1e6 * p, x[1] * x[1] - 1e-22 * p, exp(x[2] + 0.1) - exp(0.1)]);
        target += 1e-3 * x[0] + 1e11 * x[1] + x[2];
    }

    model Coupled<const K: usize>(matrix: [[f64; K]; K]) {
        b: [f64; K] ~ Flat();
        target += sum(solve_system([0.0; K], |x| matvec(matrix, sinh(x)) - b));
        // From this far out, Newton's method needs damping.
        target += solve_system(10.0, |x| atan(x - b[0]));
    }
}

#[test]
fn a_root_is_found_for_each_row() -> ppl::Result<()> {
    let x = Vec::from_iter(wave(19, 0).into_iter().map(|x| (3.0 * x).exp()));
    assert_density(&Roots::<DYN>::new(x.clone())?, &[2.5, 1.7], 1e-13, |p| {
        x.iter().map(|x| (p[1] * x).powf(1.0 / p[0])).sum()
    });
    Ok(())
}

#[test]
fn a_root_may_be_tiny_or_flat_and_its_ends_infinite() -> ppl::Result<()> {
    assert_density(&Awkward::new()?, &[0.7], 1e-13, |p| p[0].sqrt() + 1.0 / (1.0 + (-p[0]).exp()) + 1.0 + p[0].powi(3));
    Ok(())
}

#[test]
fn no_change_of_sign_a_pole_and_a_jump_are_no_roots() -> ppl::Result<()> {
    for kind in [0.0, 1.0, 2.0] {
        assert_fails(&Broken::new()?, &[kind, 0.3]);
    }
    Ok(())
}

#[test]
fn a_system_is_solved_whatever_the_units_of_its_equations() -> ppl::Result<()> {
    // At all but the first guess the Jacobian is singular.
    for guess in [[30.0, 1.0], [1.0, -0.5], [0.0, 0.0]] {
        assert_density(&Circle::new(guess)?, &[3.0, 2.0], 1e-13, |p| {
            (1.0 + 2.0 * p[1]) * (p[0] / (1.0 + p[1] * p[1])).sqrt()
        });
    }
    assert_fails(&Circle::new([1.0, 1.0])?, &[-3.0, 2.0]);
    Ok(())
}

#[test]
fn unknowns_may_be_large_tiny_or_zero() -> ppl::Result<()> {
    assert_density(&Scales::new()?, &[1.7], 1e-12, |p| 2.0 * p[0].sqrt());
    Ok(())
}

#[test]
fn a_system_may_have_any_size() -> ppl::Result<()> {
    let matrix = DMatrix::from_row_slice(7, 7, &wave(49, 1)) + DMatrix::identity(7, 7) * 4.0;
    let rows = Vec::from_iter(matrix.row_iter().map(|row| Vec::from_iter(row.iter().copied())));
    assert_density(&Coupled::<DYN>::new(rows)?, &wave(7, 2), 1e-12, |b| {
        matrix.clone().lu().solve(&DVector::from_row_slice(b)).unwrap().map(f64::asinh).sum() + b[0]
    });
    Ok(())
}
