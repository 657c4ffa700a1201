//! The scales of the moves, from the spread of the particles and of their gradients.
//!
//! Positions alone would make moves as wide as the gap between modes. The geometric mean of their
//! covariance with the inverse of the gradients' is exact for a Gaussian, and nearer to a single
//! mode's scale otherwise.

use nalgebra::{DMatrix, SymmetricEigen};

use super::particles::Particles;

/// A dense factor costs the square of the dimension at each step.
const LARGEST_DENSE: usize = 128;
const PARTICLES_PER_DENSE_COORDINATE: usize = 8;

/// A matrix `A`, where positions move by `A` times a standard normal momentum.
pub(super) struct Metric {
    scales: Vec<f64>,
    /// If present, `A` is `diag(scales)` times this row-major matrix.
    rotation: Option<Vec<f64>>,
}

impl Metric {
    pub fn fit(particles: &Particles, beta: f64) -> Self {
        let (dim, count) = (particles.dim, particles.len());
        let positions = particles.iter().flat_map(|p| p.position).copied();
        let gradients = particles.iter().flat_map(|p| p.tempered_gradient(beta));
        Self::of(DMatrix::from_iterator(dim, count, positions), DMatrix::from_iterator(dim, count, gradients))
    }

    /// Each column is a particle.
    fn of(mut positions: DMatrix<f64>, mut gradients: DMatrix<f64>) -> Self {
        let (dim, count) = positions.shape();
        let usable = |scale: &f64| scale.is_normal();
        let pairs = centre(&mut positions).into_iter().zip(centre(&mut gradients));
        let scale = |(position, gradient): (f64, f64)| {
            let candidates = [(position / gradient).sqrt(), position, gradient.recip()];
            candidates.into_iter().find(usable).unwrap_or(1.0)
        };
        let scales: Vec<f64> = pairs.map(scale).collect();
        let is_dense = (2..=LARGEST_DENSE).contains(&dim) && count >= PARTICLES_PER_DENSE_COORDINATE * dim;
        let rotation = is_dense.then(|| {
            for (coordinate, &scale) in scales.iter().enumerate() {
                positions.row_mut(coordinate).unscale_mut(scale);
                gradients.row_mut(coordinate).scale_mut(scale);
            }
            dense_factor(covariance(&positions), covariance(&gradients))
        });
        let rotation = rotation.flatten();
        Self { scales, rotation }
    }

    /// `position += step * A * momentum`.
    pub fn drift(&self, position: &mut [f64], momentum: &[f64], step: f64) {
        for (row, (position, scale)) in position.iter_mut().zip(&self.scales).enumerate() {
            let velocity = match &self.rotation {
                Some(rotation) => {
                    let row = &rotation[row * momentum.len()..];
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
            match &self.rotation {
                Some(rotation) => {
                    let row = &rotation[row * momentum.len()..];
                    (momentum.iter_mut().zip(row)).for_each(|(p, a)| *p += push * a);
                }
                None => momentum[row] += push,
            }
        }
    }
}

/// Subtracts each row's mean, and returns its standard deviation.
fn centre(columns: &mut DMatrix<f64>) -> Vec<f64> {
    let (mean, count) = (columns.column_mean(), columns.ncols() as f64);
    let mut squares = vec![0.0; mean.len()];
    for mut column in columns.column_iter_mut() {
        column -= &mean;
        (squares.iter_mut().zip(&column)).for_each(|(sum, x)| *sum += x * x);
    }
    squares.iter().map(|sum| (sum / count).sqrt()).collect()
}

/// With a small ridge, since resampling leaves copies.
fn covariance(centred: &DMatrix<f64>) -> DMatrix<f64> {
    let mut covariance = centred * centred.transpose() / centred.ncols() as f64;
    for at in 0..covariance.nrows() {
        covariance[(at, at)] += 1e-9 * (1.0 + covariance[(at, at)]);
    }
    covariance
}

/// With `positions = L L'` and `L' gradients L = U D U'`, the factor is `L U D^(-1/4)`.
fn dense_factor(positions: DMatrix<f64>, gradients: DMatrix<f64>) -> Option<Vec<f64>> {
    let lower = positions.cholesky()?.unpack();
    let inner = lower.transpose() * gradients * &lower;
    inner.iter().all(|x| x.is_finite()).then_some(())?;
    let eigen = SymmetricEigen::try_new(inner, f64::EPSILON, 10_000)?;
    let roots = DMatrix::from_diagonal(&eigen.eigenvalues.map(|value| value.powf(-0.25)));
    let factor = (lower * eigen.eigenvectors * roots).transpose();
    (factor.iter().all(|x| x.is_finite())).then(|| factor.as_slice().to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_points_of_a_gaussian_give_its_covariance() {
        let covariance = DMatrix::from_row_slice(2, 2, &[4.0, 19.0, 19.0, 100.0]);
        let positions = DMatrix::from_fn(2, 20, |i, j| ((3 * i + 1) as f64 * j as f64).sin());
        let gradients = -covariance.clone().cholesky().unwrap().solve(&positions);
        let metric = Metric::of(positions, gradients);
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
