//! The normal distribution that has the curvature of a log density at a point.

use ppl_math::linalg::{cholesky, solve_lower, solve_lower_transposed, transpose};

use super::bends::Precision;
use super::summit::FLAT;
use crate::run::initial::approach::vectors::{add_multiple, dot};

pub(super) struct Dense {
    pub mean: Vec<f64>,
    scales: Vec<f64>,
    /// The Cholesky factor of the precision, in units of the scales.
    factor: Vec<f64>,
    /// The log determinant of the map from noise to draws.
    pub log_volume: f64,
}

impl Dense {
    /// `None` unless the density curves down in every direction.
    pub fn new(mean: &[f64], Precision { scales, matrix }: &Precision) -> Option<Self> {
        let (dim, mut factor) = (mean.len(), vec![0.0; matrix.len()]);
        cholesky::<f64, false>(0.0, dim, matrix, &mut factor);
        let pivots = || factor.iter().step_by(dim + 1);
        let log_volume = scales.iter().zip(pivots()).map(|(scale, pivot)| (scale / pivot).ln()).sum();
        let is_curved = pivots().all(|pivot| pivot * pivot > FLAT);
        is_curved.then(|| Self { mean: mean.to_vec(), scales: scales.clone(), factor, log_volume })
    }

    /// Moves the mean to the top of the parabola that has this gradient there.
    pub fn at_the_top(mut self, gradient: &[f64]) -> Self {
        let scaled = Vec::from_iter(gradient.iter().zip(&self.scales).map(|(slope, scale)| slope * scale));
        let mut top = vec![0.0; scaled.len()];
        solve_lower::<f64, false>(0.0, scaled.len(), 1, &self.factor, &scaled, &mut top);
        self.place(&mut top);
        self.mean = top;
        self
    }

    /// Turns rows of standard normal noise into draws.
    pub fn place(&self, rows: &mut [f64]) {
        let (dim, count) = (self.mean.len(), rows.len() / self.mean.len());
        let (mut columns, mut solved) = (vec![0.0; rows.len()], vec![0.0; rows.len()]);
        transpose::<f64, false>(0.0, count, dim, rows, &mut columns);
        solve_lower_transposed::<f64, false>(0.0, dim, count, &self.factor, &columns, &mut solved);
        transpose::<f64, false>(0.0, dim, count, &solved, rows);
        for row in rows.chunks_mut(dim) {
            row.iter_mut()
                .zip(&self.scales)
                .zip(&self.mean)
                .for_each(|((own, scale), mean)| *own = mean + scale * *own);
        }
    }

    /// The squared length of the noise that would give this draw.
    pub fn squared_distance(&self, draw: &[f64]) -> f64 {
        let mut noise = vec![0.0; draw.len()];
        for (at, row) in self.factor.chunks(draw.len()).enumerate() {
            add_multiple(&mut noise, (draw[at] - self.mean[at]) / self.scales[at], &row[..=at]);
        }
        dot(&noise, &noise)
    }
}
