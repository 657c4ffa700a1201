//! The normal distribution that has a climb's estimate of the covariance.
//!
//! Its factor is the diagonal one times `I - step * tilt'` for each secant, which is the product form
//! of the BFGS update (Brodlie, Gourlay and Greenstadt 1973).

use super::curvature::{Curvature, Secant};
use super::vectors::{add_multiple, along, difference, dot};

struct Shear<'a> {
    step: &'a [f64],
    tilt: Vec<f64>,
    determinant: f64,
}

pub(crate) struct Normal<'a> {
    mean: &'a [f64],
    variances: &'a [f64],
    shears: Vec<Shear<'a>>,
    log_volume: f64,
}

impl<'a> Normal<'a> {
    pub fn new(mean: &'a [f64], Curvature { variances, secants, .. }: &'a Curvature) -> Self {
        let log_volume = variances.iter().map(|variance| 0.5 * variance.ln()).sum();
        let mut normal = Self { mean, variances, shears: Vec::new(), log_volume };
        for Secant { step, fall, product } in secants {
            let mut tilt = normal.precision_times(step);
            let determinant = (dot(step, &tilt) / product).sqrt();
            if determinant.is_normal() {
                tilt.iter_mut().zip(fall).for_each(|(tilt, fall)| *tilt = (fall - *tilt / determinant) / product);
                normal.shears.push(Shear { step, tilt, determinant });
                normal.log_volume += determinant.ln();
            }
        }
        normal
    }

    /// The log determinant of the factor.
    pub fn log_volume(&self) -> f64 {
        self.log_volume
    }

    fn unsheared(&self, mut vector: Vec<f64>) -> Vec<f64> {
        for Shear { step, tilt, determinant } in self.shears.iter().rev() {
            let share = dot(tilt, &vector) / determinant;
            add_multiple(&mut vector, share, step);
        }
        vector
    }

    fn precision_times(&self, vector: &[f64]) -> Vec<f64> {
        let mut result = self.unsheared(vector.to_vec());
        result.iter_mut().zip(self.variances).for_each(|(entry, variance)| *entry /= variance);
        for Shear { step, tilt, determinant } in &self.shears {
            let share = dot(step, &result) / determinant;
            add_multiple(&mut result, share, tilt);
        }
        result
    }

    /// The squared length of the noise that would give this draw.
    pub fn squared_distance(&self, draw: &[f64]) -> f64 {
        let offset = self.unsheared(difference(draw, self.mean));
        offset.iter().zip(self.variances).map(|(entry, variance)| entry * entry / variance).sum()
    }

    /// The draws that standard normal `noise` and its negation give.
    pub fn opposite_draws(&self, noise: Vec<f64>) -> [Vec<f64>; 2] {
        let offset = self.offset(noise);
        [1.0, -1.0].map(|sign| along(self.mean, sign, &offset))
    }

    /// How far standard normal `noise` puts a draw from the mean.
    pub fn offset(&self, mut noise: Vec<f64>) -> Vec<f64> {
        noise.iter_mut().zip(self.variances).for_each(|(entry, variance)| *entry *= variance.sqrt());
        for Shear { step, tilt, .. } in &self.shears {
            let share = dot(tilt, &noise);
            add_multiple(&mut noise, -share, step);
        }
        noise
    }
}
