//! The metric of the moves, fitted to the particles and their gradients.
//!
//! Positions alone would make moves as wide as the gap between modes. With the gradients, the fit is
//! exact for a Gaussian, and nearer to a single mode's scale otherwise.

use super::particles::Particles;
use crate::inference::metric::directions::{self, Direction};
use crate::inference::metric::estimator::Estimator;

/// A dense factor costs the square of the dimension at each step.
const LARGEST_DENSE: usize = 128;
const PARTICLES_PER_DENSE_COORDINATE: usize = 8;

/// A matrix `A`, where positions move by `A` times a standard normal momentum.
pub(super) struct Preconditioner {
    scales: Vec<f64>,
    /// If present, `A` is `diag(scales)` times this row-major matrix.
    correction: Option<Vec<f64>>,
}

impl Preconditioner {
    pub fn fit(particles: &Particles, beta: f64) -> Self {
        let points = particles.iter().map(|particle| (particle.position, particle.tempered_gradient(beta).collect()));
        Self::of(particles.dim, particles.len(), points)
    }

    /// Each of the `count` points is a position and its gradient.
    fn of<'a>(dim: usize, count: usize, points: impl Iterator<Item = (&'a [f64], Vec<f64>)>) -> Self {
        let is_dense = (2..=LARGEST_DENSE).contains(&dim) && count >= PARTICLES_PER_DENSE_COORDINATE * dim;
        let mut estimator = Estimator::new(dim, if is_dense { count } else { 0 });
        points.for_each(|(position, gradient)| estimator.add(position, &gradient, count));
        let mut scales = vec![1.0; dim];
        estimator.fit_scale(&mut scales);
        // Widening the fit to the spread of the particles would span the gaps between modes.
        let found = is_dense.then(|| directions::dense(&estimator.cloud(&scales), f64::INFINITY)).flatten();
        let correction = found.filter(|found| !found.is_empty()).map(|found| correction(dim, &found));
        Self { scales, correction }
    }

    /// `position += step * A * momentum`.
    pub fn drift(&self, position: &mut [f64], momentum: &[f64], step: f64) {
        for (row, (position, scale)) in position.iter_mut().zip(&self.scales).enumerate() {
            let velocity = match &self.correction {
                Some(correction) => {
                    let row = &correction[row * momentum.len()..];
                    row.iter().zip(momentum).map(|(a, p)| a * p).sum()
                }
                None => momentum[row],
            };
            *position += step * scale * velocity;
        }
    }

    /// `momentum += step * A' * gradient`.
    pub fn kick(&self, momentum: &mut [f64], gradient: impl Iterator<Item = f64>, step: f64) {
        for (row, (slope, scale)) in gradient.zip(&self.scales).enumerate() {
            let push = step * scale * slope;
            match &self.correction {
                Some(correction) => {
                    let row = &correction[row * momentum.len()..];
                    (momentum.iter_mut().zip(row)).for_each(|(p, a)| *p += push * a);
                }
                None => momentum[row] += push,
            }
        }
    }
}

/// The symmetric matrix that gives each direction its variance, and leaves the others alone.
fn correction(dim: usize, directions: &[Direction]) -> Vec<f64> {
    let entry = |row: usize, column: usize| {
        let stretch = |Direction { unit, variance }: &Direction| (variance.sqrt() - 1.0) * unit[row] * unit[column];
        f64::from(row == column) + directions.iter().map(stretch).sum::<f64>()
    };
    (0..dim * dim).map(|at| entry(at / dim, at % dim)).collect()
}

#[cfg(test)]
mod tests {
    use nalgebra::DMatrix;

    use super::*;

    #[test]
    fn any_points_of_a_gaussian_give_its_covariance() {
        let covariance = DMatrix::from_row_slice(2, 2, &[4.0, 19.0, 19.0, 100.0]);
        let positions = DMatrix::from_fn(2, 20, |i, j| ((3 * i + 1) as f64 * j as f64).sin());
        let gradients = -covariance.clone().cholesky().unwrap().solve(&positions);
        let points = positions.as_slice().chunks(2).zip(gradients.as_slice().chunks(2).map(<[f64]>::to_vec));
        let metric = Preconditioner::of(2, 20, points);
        for (column, unit) in [[1.0, 0.0], [0.0, 1.0]].into_iter().enumerate() {
            let (mut momentum, mut moved) = ([0.0; 2], [0.0; 2]);
            metric.kick(&mut momentum, unit.into_iter(), 1.0);
            metric.drift(&mut moved, &momentum, 1.0);
            for (row, moved) in moved.into_iter().enumerate() {
                assert!((moved / covariance[(row, column)] - 1.0).abs() < 1e-5);
            }
        }
    }
}
