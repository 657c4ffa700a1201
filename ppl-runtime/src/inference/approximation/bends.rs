//! How a log density curves at a point, from differences of its gradient.

use std::collections::VecDeque;

use ppl_math::linalg::eigh;
use ppl_math::random::{key, std_normal};

use crate::run::initial::approach::climb::Point;
use crate::run::initial::approach::landscape::Landscape;
use crate::run::initial::approach::vectors::{add_multiple, along, difference, dot};

/// Gradients are taken this many standard deviations apart.
const STEP: f64 = 1e-4;

/// Up to this many coordinates, every direction is examined.
const FEW_COORDINATES: usize = 32;

/// With more, this many are, by the method of Lanczos, which finds those that curve most and least.
const DIRECTIONS: usize = 12;

/// Minus the Hessian, with each coordinate in units of its scale.
pub(super) struct Precision {
    pub scales: Vec<f64>,
    /// Row-major. Its diagonal is 1 wherever the density curves down.
    pub matrix: Vec<f64>,
}

impl Precision {
    /// `guesses` are at the standard deviations. `None` if the density ends just beside the point.
    pub fn at(landscape: &mut Landscape<'_>, position: &[f64], guesses: &[f64]) -> Option<Self> {
        let (dim, mut scales, mut matrix) = (position.len(), guesses.to_vec(), Vec::new());
        let mut axis = vec![0.0; dim];
        for (at, scale) in scales.iter_mut().enumerate() {
            axis[at] = 1.0;
            for tries_left in (0..4).rev() {
                let size = position[at].abs();
                let step = (STEP * *scale).clamp(1e-10 * size, 1e-3 * size.max(1.0));
                let row = fall_of_gradient(landscape, position, step, &axis)?;
                let (guess, found) = (*scale, row[at].abs().sqrt().recip());
                *scale = if found.is_normal() { found } else { guess.max(1.0) };
                if tries_left == 0 || (0.1..10.0).contains(&(*scale / guess)) {
                    matrix.extend(row);
                    break;
                }
            }
            axis[at] = 0.0;
        }
        for (row, column) in (0..dim).flat_map(|row| (0..=row).map(move |column| (row, column))) {
            let mean = 0.5 * (matrix[row * dim + column] + matrix[column * dim + row]) * scales[row] * scales[column];
            (matrix[row * dim + column], matrix[column * dim + row]) = (mean, mean);
        }
        Some(Self { scales, matrix })
    }

    pub fn bends(&self) -> Option<Vec<Bend>> {
        let unscaled = |vector: Vec<f64>| vector.iter().zip(&self.scales).map(|(entry, scale)| entry * scale).collect();
        Bend::of_matrix(self.scales.len(), &self.matrix, unscaled)
    }
}

/// A direction along which the log density is `-curvature * length^2 / 2`, whatever is moved along the other bends.
pub(super) struct Bend {
    pub curvature: f64,
    pub direction: Vec<f64>,
}

impl Bend {
    fn of_matrix(side: usize, matrix: &[f64], direction: impl Fn(Vec<f64>) -> Vec<f64>) -> Option<Vec<Self>> {
        let mut parts = vec![0.0; (side + 2) * side];
        eigh(0.0, side, matrix, &mut parts);
        let vector = |at: usize| parts[2 * side + at..].iter().step_by(side).copied().collect();
        let bends = (0..side).map(|at| Self { curvature: parts[at], direction: direction(vector(at)) });
        parts.iter().all(|part| part.is_finite()).then(|| bends.collect())
    }
}

pub(super) struct Bends {
    /// The flattest first.
    pub bends: Vec<Bend>,
    /// If every direction was examined.
    pub precision: Option<Precision>,
}

impl Bends {
    pub fn at(landscape: &mut Landscape<'_>, point: &Point, scales: &[f64]) -> Option<Self> {
        if point.position.len() > FEW_COORDINATES {
            return Some(Self { bends: extreme_bends(landscape, point, scales)?, precision: None });
        }
        let precision = Precision::at(landscape, &point.position, scales)?;
        Some(Self { bends: precision.bends()?, precision: Some(precision) })
    }
}

fn extreme_bends(landscape: &mut Landscape<'_>, point: &Point, scales: &[f64]) -> Option<Vec<Bend>> {
    let scaled = |vector: &[f64]| Vec::from_iter(vector.iter().zip(scales).map(|(entry, scale)| entry * scale));
    let arbitrary = (0..scales.len() as u64).map(|at| std_normal(key(0, "bends", "", 0, 0), at));
    let (mut basis, mut images) = (Vec::<Vec<f64>>::new(), Vec::<Vec<f64>>::new());
    // The gradient leads to what is left to gain, and an arbitrary direction to a way off a saddle.
    let mut pending = VecDeque::from([scaled(&point.gradient), arbitrary.collect()]);
    while let Some(mut next) = pending.pop_front().filter(|_| basis.len() < DIRECTIONS) {
        let before = dot(&next, &next);
        for earlier in basis.iter().chain(&basis) {
            let share = dot(earlier, &next);
            add_multiple(&mut next, -share, earlier);
        }
        let left = dot(&next, &next);
        if left > 1e-12 * before {
            next.iter_mut().for_each(|entry| *entry /= left.sqrt());
            images.push(scaled(&fall_of_gradient(landscape, &point.position, STEP, &scaled(&next))?));
            pending.extend(images.last().cloned());
            basis.push(next);
        }
    }
    let side = basis.len();
    let entry =
        |at: usize| 0.5 * (dot(&basis[at / side], &images[at % side]) + dot(&basis[at % side], &images[at / side]));
    Bend::of_matrix(side, &Vec::from_iter((0..side * side).map(entry)), |shares| {
        let mut total = vec![0.0; scales.len()];
        shares.iter().zip(&basis).for_each(|(&share, vector)| add_multiple(&mut total, share, vector));
        scaled(&total)
    })
}

/// Minus the Hessian times `direction`.
fn fall_of_gradient(landscape: &mut Landscape<'_>, position: &[f64], step: f64, direction: &[f64]) -> Option<Vec<f64>> {
    let [behind, ahead] = [-step, step].map(|step| Point::at(landscape, along(position, step, direction)));
    let mut fall = difference(&behind.gradient, &ahead.gradient);
    // Rounding may have moved the points.
    let length = dot(&difference(&ahead.position, &behind.position), direction) / dot(direction, direction);
    fall.iter_mut().for_each(|entry| *entry /= length);
    ((behind.height + ahead.height).is_finite() && length > 0.0).then_some(fall)
}
