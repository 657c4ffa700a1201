//! Takes a start to the bulk of the posterior, after Pathfinder (Zhang and others 2022, arXiv:2108.03782).
//!
//! An optimiser climbs from the start, and at a few points of its path fits a normal distribution. The
//! chain begins at a draw from the fit that holds the most mass. The top itself may hold none, as in
//! the neck of a funnel.

mod climb;
mod curvature;
mod landscape;
mod normal;
#[cfg(test)]
mod tests;

use climb::Climb;
pub(super) use landscape::Landscape;
use normal::Normal;
use ppl_math::random::std_normal;

/// The pairs of opposite draws that weigh each fit.
const PAIRS: u64 = 2;

/// Where one start leads.
pub(super) struct Arrival {
    /// In the model's coordinates.
    pub position: Vec<f64>,
    /// The log of the mass around it, but for a constant. It is rough, and too low where the fit is poor.
    pub mass: f64,
    /// The highest log density on the path.
    pub height: f64,
}

impl Arrival {
    /// Neither measure is enough by itself: a wide mode is low, and the mass of a curved one is underrated.
    pub fn is_negligible_beside(&self, other: &Self) -> bool {
        let margin = 6.0 + (self.position.len() as f64).sqrt();
        self.mass + margin < other.mass && self.height + margin < other.height
    }
}

/// Climbs with about `budget` gradients at most. `key` fixes the draws.
pub(super) fn approach(
    landscape: &mut Landscape<'_>,
    start: &[f64],
    budget: usize,
    key: [f64; 2],
    must_stop: &dyn Fn() -> bool,
) -> Arrival {
    let limit = landscape.evaluations() + budget;
    let mut climb = Climb::new(landscape, start);
    let mut best = Arrival { position: start.to_vec(), mass: f64::NEG_INFINITY, height: f64::NEG_INFINITY };
    for steps in 1_usize.. {
        let is_last = !climb.step(landscape) || landscape.evaluations() >= limit || must_stop();
        if is_last || steps >= 4 && steps.is_power_of_two() {
            let (mass, position) = weigh(landscape, &Normal::new(climb.position(), climb.curvature()), key);
            if mass > best.mass {
                (best.mass, best.position) = (mass, position);
            }
        }
        if is_last {
            break;
        }
    }
    Arrival { height: climb.height(), ..best }
}

/// The log of the mass by importance sampling, and the draw with the largest weight.
fn weigh(landscape: &mut Landscape<'_>, normal: &Normal<'_>, key: [f64; 2]) -> (f64, Vec<f64>) {
    let dim = normal.dim() as u64;
    let (mut weights, mut best) = (Vec::new(), (f64::NEG_INFINITY, Vec::new()));
    for pair in 0..PAIRS {
        let noise: Vec<f64> = (0..dim).map(|at| std_normal(key, pair * dim + at)).collect();
        let rarity = 0.5 * noise.iter().map(|z| z * z).sum::<f64>();
        for draw in normal.opposite_draws(noise) {
            let weight = landscape.height(&draw, &mut vec![0.0; draw.len()]) + rarity + normal.log_volume();
            weights.push(weight);
            if weight > best.0 {
                best = (weight, landscape.latest_in_model().to_vec());
            }
        }
    }
    let shares = weights.iter().map(|weight| (weight - best.0).exp());
    (best.0 + shares.sum::<f64>().ln(), best.1)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add_multiple(total: &mut [f64], factor: f64, vector: &[f64]) {
    total.iter_mut().zip(vector).for_each(|(total, entry)| *total += factor * entry);
}
