//! Takes a start to the bulk of the posterior, after Pathfinder (Zhang and others 2022, arXiv:2108.03782).
//!
//! An optimiser climbs from the start, and at a few points of its path fits a normal distribution. The
//! chain begins at a draw from the fit that holds the most mass. The top itself may hold none, as in
//! the neck of a funnel.

pub(crate) mod climb;
pub(crate) mod curvature;
pub(crate) mod landscape;
pub(crate) mod normal;
#[cfg(test)]
mod tests;
pub(crate) mod vectors;

use climb::{Climb, Effort};
use landscape::Landscape;
use normal::Normal;
use ppl_math::random::std_normal;

const EFFORT: Effort = Effort { small_gain: 0.003, remembered: 8 };

/// The pairs of opposite draws that weigh each fit.
const PAIRS: usize = 2;

/// A draw this far below the path, for each coordinate and ten more, shows a fit that is of no use.
const USELESS_DROP: f64 = 5.0;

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
    let mut climb = Climb::new(landscape, start, EFFORT);
    let mut best = Arrival { position: start.to_vec(), mass: f64::NEG_INFINITY, height: f64::NEG_INFINITY };
    for steps in 1_usize.. {
        let is_last = !climb.step(landscape) || landscape.evaluations() >= limit || must_stop();
        if is_last || steps >= 4 && steps.is_power_of_two() {
            let (mass, position) = weigh(landscape, &climb, key);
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

/// The log of the mass by importance sampling, and the point to begin at: the draw with the largest
/// weight, or the climb's own if that draw fell off a cliff.
fn weigh(landscape: &mut Landscape<'_>, climb: &Climb, key: [f64; 2]) -> (f64, Vec<f64>) {
    let (normal, dim) = (Normal::new(climb.position(), climb.curvature()), climb.position().len());
    let (mut weights, mut gradient) = (Vec::new(), vec![0.0; dim]);
    let (mut largest, mut height, mut position) = (f64::NEG_INFINITY, f64::NEG_INFINITY, Vec::new());
    for pair in 0..PAIRS {
        let noise: Vec<f64> = (0..dim).map(|at| std_normal(key, (pair * dim + at) as u64)).collect();
        let rarity = 0.5 * noise.iter().map(|z| z * z).sum::<f64>();
        for draw in normal.opposite_draws(noise) {
            let own_height = landscape.height(&draw, &mut gradient);
            let weight = own_height + rarity + normal.log_volume();
            weights.push(weight);
            if weight > largest {
                (largest, height, position) = (weight, own_height, landscape.latest_in_model().to_vec());
            }
        }
    }
    let floor = climb.height() - USELESS_DROP * (dim + 10) as f64;
    if height < floor {
        landscape.height(climb.position(), &mut gradient);
        return (floor + normal.log_volume(), landscape.latest_in_model().to_vec());
    }
    (largest + weights.iter().map(|weight| (weight - largest).exp()).sum::<f64>().ln(), position)
}
