//! Assertions on draws and on error messages.

use ppl::prelude::*;
use ppl::trace::Array;

pub const BACKENDS: &[Backend] = &[
    Backend::Scalar,
    #[cfg(feature = "simd")]
    Backend::Simd,
];

/// One element's draws.
pub fn column(array: &Array, element: usize) -> Vec<f64> {
    let size = array.shape()[2..].iter().product();
    array.to_f64().into_iter().skip(element).step_by(size).collect()
}

/// The mean of independent draws is within 4.5 of its standard errors of `expected`.
#[track_caller]
pub fn assert_mean(draws: &[f64], expected: f64) {
    let count = draws.len() as f64;
    let mean = draws.iter().sum::<f64>() / count;
    let error = draws.iter().map(|x| (x - mean).powi(2)).sum::<f64>().sqrt() / count;
    assert!((mean - expected).abs() <= 4.5 * error + 1e-9, "the mean is {mean} +- {error}, not {expected}");
}

/// As `assert_mean`, for the product of the distances from known means.
#[track_caller]
pub fn assert_covariance(a: (&[f64], f64), b: (&[f64], f64), expected: f64) {
    let products = a.0.iter().zip(b.0).map(|(x, y)| (x - a.1) * (y - b.1));
    assert_mean(&products.collect::<Vec<_>>(), expected);
}

#[track_caller]
pub fn assert_moments(draws: &[f64], mean: f64, variance: f64) {
    assert_mean(draws, mean);
    assert_covariance((draws, mean), (draws, mean), variance);
}

#[track_caller]
pub fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

/// The result is an error whose message has each of `parts`.
#[track_caller]
pub fn assert_fails<T>(result: ppl::Result<T>, parts: &[&str]) {
    let Err(error) = result else {
        panic!("there is no error, where one should say {parts:?}");
    };
    let message = error.to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}

/// An array whose draws are all `values`.
fn repeated(name: &str, draws: usize, shape: &[usize], values: &[f64]) -> Array {
    let shape = [&[1, draws], shape].concat();
    Array::from_draws(name, &shape, values.repeat(draws)).unwrap()
}

/// A posterior with one chain, in which each of these scalars is constant.
pub fn fit_of(draws: usize, scalars: &[(&str, f64)]) -> Trace {
    let add =
        |fit: Trace, &(name, value): &(&str, f64)| fit.with("posterior", repeated(name, draws, &[], &[value])).unwrap();
    scalars.iter().fold(Trace::new(), add)
}

/// A vector over `dim` that is the same in every draw.
pub fn fitted_vector(name: &str, draws: usize, dim: &str, values: &[f64]) -> Array {
    let array = repeated(name, draws, &[values.len()], values);
    array.with_dims(&[dim]).unwrap()
}
