//! Comparisons of densities.

use ppl::prelude::*;

/// A point that is the same in every run, with no two coordinates alike.
pub fn position(dim: usize) -> Vec<f64> {
    (0..dim).map(|at| 0.8 * (1.0 + 2.3 * at as f64).sin()).collect()
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * (1.0 + expected.abs()), "{found} is not {expected}");
}

/// The density and its gradient at `position`.
pub fn evaluate(model: &impl Model) -> (f64, Vec<f64>) {
    let mut gradient = vec![0.0; model.dim()];
    (model.density().logp_grad(&position(model.dim()), &mut gradient), gradient)
}

#[track_caller]
pub fn assert_same_density(model: &impl Model, written_out: &impl Model) {
    let ((value, gradient), (expected, expected_gradient)) = (evaluate(model), evaluate(written_out));
    assert_eq!(gradient.len(), expected_gradient.len());
    assert_close(value, expected, 1e-12);
    gradient.iter().zip(expected_gradient).for_each(|(&found, expected)| assert_close(found, expected, 1e-12));
}

/// Compares the density with a Rust function of the position, and the gradient with its central differences.
#[track_caller]
pub fn assert_density(model: &impl Model, expected: impl Fn(&[f64]) -> f64) {
    let ((value, gradient), at) = (evaluate(model), position(model.dim()));
    assert_close(value, expected(&at), 1e-12);
    for (coordinate, slope) in gradient.into_iter().enumerate() {
        let [above, below] = [1e-5, -1e-5].map(|step| {
            let mut moved = at.clone();
            moved[coordinate] += step;
            expected(&moved)
        });
        assert_close(slope, (above - below) / 2e-5, 1e-6);
    }
}
