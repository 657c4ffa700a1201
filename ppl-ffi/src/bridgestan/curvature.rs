//! Second derivatives, from central differences of the gradient.
//!
//! No one step suits every scale, so it shrinks until two successive differences agree.

use ppl_runtime::{Error, ErrorKind, Result};

use crate::fields::refusal;

/// How far the first step moves a coordinate, as a share of its size or of 1.
const FIRST_STEP: f64 = 1e-4;
const SHRINKAGE: f64 = 4.0;
/// A step that has shrunk further would be lost to rounding, and all differences would agree on zero.
const MOST_SHRINKS: usize = 10;

/// Differences that agree to this share of their largest element end the search.
const CLOSE: f64 = 1e-6;
/// If none do, as with a solver's noisy gradient, the best pair must agree to this share.
const TOLERABLE: f64 = 1e-3;
/// Or else to this amount, since along a flat direction the differences are nothing but noise.
const NEGLIGIBLE: f64 = 1e-6;

/// The Hessian at `position` times `vector`. `gradient` must give NaN where there is no density.
pub fn product(
    gradient: &mut impl FnMut(&[f64]) -> Result<Vec<f64>>,
    position: &[f64],
    vector: &[f64],
) -> Result<Vec<f64>> {
    if !vector.iter().all(|entry| entry.is_finite()) {
        return Err(refusal("the vector that multiplies the Hessian must be finite"));
    }
    let length = largest(vector.iter().copied());
    if length == 0.0 {
        return Ok(vec![0.0; vector.len()]);
    }
    let direction = Vec::from_iter(vector.iter().map(|entry| entry / length));
    let mut step = FIRST_STEP / largest(direction.iter().zip(position).map(|(d, x)| d / x.abs().max(1.0)));
    let mut coarse = Difference::new(gradient, position, &direction, step)?;
    let mut best = (f64::INFINITY, None);
    for _ in 0..MOST_SHRINKS {
        step /= SHRINKAGE;
        let fine = Difference::new(gradient, position, &direction, step)?;
        if let Some((coarse, fine)) = coarse.as_ref().zip(fine.as_ref()) {
            let (doubt, size) = (fine.distance_from(coarse), largest(fine.slopes.iter().copied()));
            if doubt < best.0 && doubt <= TOLERABLE * size + NEGLIGIBLE {
                best = (doubt, Some(fine.extrapolated(coarse)));
            }
            if doubt <= CLOSE * size {
                break;
            }
        }
        coarse = fine;
    }
    let message = "there is no Hessian here: the gradient is not finite, or not smooth, about this point";
    let slopes = best.1.ok_or_else(|| Error::new(ErrorKind::Run, message))?;
    Ok(slopes.into_iter().map(|slope| slope * length).collect())
}

/// The whole symmetric matrix.
pub fn hessian(gradient: &mut impl FnMut(&[f64]) -> Result<Vec<f64>>, position: &[f64]) -> Result<Vec<f64>> {
    let (dim, mut matrix) = (position.len(), Vec::new());
    if matrix.try_reserve_exact(dim.saturating_mul(dim)).is_err() {
        return Err(refusal(format!("a Hessian of side {dim} does not fit in memory")));
    }
    for row in 0..dim {
        matrix.extend(product(gradient, position, &Vec::from_iter((0..dim).map(|at| f64::from(at == row))))?);
    }
    for (row, column) in (0..dim).flat_map(|row| (0..row).map(move |column| (row, column))) {
        let mean = f64::midpoint(matrix[row * dim + column], matrix[column * dim + row]);
        (matrix[row * dim + column], matrix[column * dim + row]) = (mean, mean);
    }
    Ok(matrix)
}

struct Difference {
    slopes: Vec<f64>,
    /// How much of each slope the rounding of the gradient could explain.
    rounding: Vec<f64>,
}

impl Difference {
    /// `None` if the step leaves the region where the gradient is finite.
    fn new(
        gradient: &mut impl FnMut(&[f64]) -> Result<Vec<f64>>,
        position: &[f64],
        direction: &[f64],
        step: f64,
    ) -> Result<Option<Self>> {
        let mut moved = |by: f64| gradient(&Vec::from_iter(position.iter().zip(direction).map(|(x, d)| x + by * d)));
        let (ahead, behind) = (moved(step)?, moved(-step)?);
        let slopes = Vec::from_iter(ahead.iter().zip(&behind).map(|(a, b)| (a - b) / (2.0 * step)));
        let rounding = ahead.iter().map(|slope| 8.0 * f64::EPSILON * slope.abs() / step).collect();
        Ok(slopes.iter().all(|slope| slope.is_finite()).then_some(Self { slopes, rounding }))
    }

    fn distance_from(&self, coarse: &Self) -> f64 {
        let gaps = self.slopes.iter().zip(&coarse.slopes).map(|(own, other)| (own - other).abs());
        gaps.zip(&self.rounding).map(|(gap, rounding)| gap - rounding).fold(0.0, f64::max)
    }

    /// Richardson's rule, for an error that goes as the square of the step.
    fn extrapolated(&self, coarse: &Self) -> Vec<f64> {
        let pairs = self.slopes.iter().zip(&coarse.slopes);
        pairs.map(|(own, other)| own + (own - other) / (SHRINKAGE * SHRINKAGE - 1.0)).collect()
    }
}

fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values.map(f64::abs).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn curvature(slope: impl Fn(f64) -> f64, at: f64) -> Result<f64> {
        Ok(hessian(&mut |x: &[f64]| Ok(vec![slope(x[0])]), &[at])?[0])
    }

    #[test]
    fn any_scale_gets_six_digits() {
        for (centre, scale) in [(0.0, 1.0), (0.0, 1e-6), (0.0, 1e4), (1e4, 1.0), (1e8, 1e7)] {
            let found = curvature(|x| ((x - centre) / scale).tanh(), centre + 0.5 * scale).unwrap();
            assert!((found * scale * 0.5_f64.cosh().powi(2) - 1.0).abs() < 1e-6, "{centre}, {scale}: {found}");
        }
    }

    #[test]
    fn the_step_keeps_inside_the_support() {
        let found = curvature(|x| if x > 0.0 { x.recip() } else { f64::NAN }, 1e-5).unwrap();
        assert!((found / -1e10 - 1.0).abs() < 1e-6, "{found}");
    }

    #[test]
    fn a_kink_is_an_error_and_a_straight_line_is_not() {
        assert!(curvature(f64::signum, 0.0).is_err());
        assert!(curvature(f64::signum, 1e-6).unwrap().abs() < 1e-9);
        assert!(curvature(|x| (x + 3.0) * 0.1 - 0.1 * x, 0.7).unwrap().abs() < 1e-9);
    }
}
