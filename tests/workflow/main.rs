//! What is done before and after sampling: quick answers, asking what if, and judging a fit.

mod approximations;
mod conditions;
mod cross_validation;
mod interventions;
mod modes;
mod sensitivity;
#[allow(dead_code)]
#[path = "../suite/support.rs"]
mod support;
mod tutorial;

use ppl::prelude::*;
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use rand_distr::StandardNormal;

model! {
    pub model Schools<const J: usize>(sigma: [f64; J], #[observed] y: [f64; J]) {
        mu ~ Normal(0.0, 5.0);
        tau ~ HalfCauchy(5.0);
        theta: [f64; J] ~ Normal(mu, tau);
        y ~ Normal(theta, sigma);
    }

    /// Its posterior is normal.
    pub model Regression<const N: usize, const K: usize>(x: [[f64; K]; N], scale: f64, #[observed] y: [f64; N]) {
        b: [f64; K] ~ Normal(0.0, scale);
        y ~ Normal(matvec(x, b), 1.0);
    }

    /// Flat in the mean and the log of the standard deviation, so that each prediction is a Student t.
    pub model Sample<const N: usize>(#[observed] y: [Option<f64>; N]) {
        mu ~ Flat();
        log_sd ~ Flat();
        sd = exp(log_sd);
        y ~ Normal(mu, sd);
    }
}

const SIGMA: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];

fn schools() -> Schools<DYN> {
    Schools::new(SIGMA.to_vec(), EFFECTS.to_vec()).unwrap()
}

/// With `columns` strongly correlated predictors. Also gives the exact posterior mean and covariance.
fn regression(rows: usize, columns: usize, scale: f64) -> (Regression<DYN, DYN>, Vec<f64>, nalgebra::DMatrix<f64>) {
    let (shared, own) = (normals(rows, 1), normals(rows * columns, 2));
    let x = nalgebra::DMatrix::from_fn(rows, columns, |row, at| {
        (shared[row] + 0.2 * own[row * columns + at]) * (at + 1) as f64
    });
    let y = nalgebra::DVector::from_vec(normals(rows, 3)) + x.column(0);
    let covariance =
        (x.transpose() * &x + nalgebra::DMatrix::identity(columns, columns) / (scale * scale)).try_inverse().unwrap();
    let mean = &covariance * x.transpose() * &y;
    (Regression::new(x, scale, y).unwrap(), mean.as_slice().to_vec(), covariance)
}

fn normals(count: usize, seed: u64) -> Vec<f64> {
    let mut rng = SmallRng::seed_from_u64(seed);
    (0..count).map(|_| rng.sample(StandardNormal)).collect()
}

fn log_normal(x: f64, mean: f64, sd: f64) -> f64 {
    -0.5 * ((x - mean) / sd).powi(2) - (sd * std::f64::consts::TAU.sqrt()).ln()
}

#[track_caller]
fn assert_within(found: f64, expected: f64, margin: f64) {
    assert!((found - expected).abs() <= margin, "found {found}, expected {expected} to within {margin}");
}

/// The mean of a scalar is within four standard errors of `effective` draws, and so is its standard deviation.
#[track_caller]
fn assert_normal(draws: &Array, (mean, sd): (f64, f64), effective: f64) {
    assert_within(draws.mean().scalar().unwrap(), mean, 4.0 * sd / effective.sqrt());
    assert_within(draws.sd().scalar().unwrap(), sd, 4.0 * sd / (2.0 * effective).sqrt());
}

#[track_caller]
fn assert_refused<T>(result: ppl::Result<T>, words: &str) {
    let message = result.err().expect("it is refused").to_string();
    assert!(message.contains(words), "{message}");
}

#[track_caller]
fn assert_warns(warnings: &[String], words: &str) {
    assert!(warnings.iter().any(|warning| warning.contains(words)), "{warnings:?}");
}
