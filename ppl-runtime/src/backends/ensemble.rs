//! What a backend must do to move many chains by the same Hamiltonian transition.

use std::sync::Arc;

use ppl_math::linalg::dot;

use crate::base::error::Result;

/// A larger rise in energy is a divergence.
pub(crate) const DIVERGENCE: f64 = 1000.0;

/// A warp holds one number for each of a metric's directions.
pub(crate) const MOST_DIRECTIONS: usize = 32;

/// The shape that the posterior is taken to have, under which momenta are standard normals.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    /// Each coordinate's unit.
    pub scales: Vec<f64>,
    /// Unit vectors at right angles, one after another, in those units.
    pub directions: Vec<f64>,
    /// The variance along each of them. In all other directions it is 1.
    pub variances: Vec<f64>,
}

impl Shape {
    /// Multiplies a vector's part along each direction by `factor` of that direction's variance.
    pub fn stretch(&self, vector: &mut [f64], factor: impl Fn(f64) -> f64) {
        for (direction, &variance) in self.directions.chunks(vector.len()).zip(&self.variances) {
            let extra = (factor(variance) - 1.0) * dot(direction, vector);
            vector.iter_mut().zip(direction).for_each(|(own, along)| *own += extra * along);
        }
    }
}

/// One transition of every chain: a fresh momentum, leapfrog steps, and a test of where they end.
#[derive(Clone, Debug)]
pub(crate) struct Transition {
    /// With a chain's number, it fixes the random numbers.
    pub number: usize,
    pub steps: usize,
    /// One for each chain.
    pub step_sizes: Vec<f64>,
    pub shape: Arc<Shape>,
    /// The point from which distances are measured.
    pub centre: Vec<f64>,
    /// What each coordinate is multiplied by in a distance, before the shape's directions are allowed for.
    pub weights: Vec<f64>,
    /// What each coordinate is multiplied by in a projection.
    pub axis: Vec<f64>,
}

/// What a transition did to one chain.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    /// The log density and the energy where the chain now is.
    pub logp: f64,
    pub energy: f64,
    /// That energy less the one with which it set out.
    pub energy_error: f64,
    /// The largest such error in size along the trajectory. It is infinite where the density was not finite.
    pub max_energy_error: f64,
    /// Fewer than were asked for if the trajectory diverged.
    pub steps: usize,
    /// The chance that the trajectory's end was taken.
    pub acceptance: f64,
    /// The change in the squared distance from the centre, times half its rate of change at the end.
    pub gain: f64,
    /// Of where the chain now is, less the centre, on the axis.
    pub projection: f64,
}

impl Outcome {
    pub fn has_diverged(&self) -> bool {
        self.max_energy_error > DIVERGENCE
    }
}

/// Sums over the chains for one coordinate. Each chain counts less the first, so that nothing cancels far from zero.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    /// The first chain's position.
    pub origin: f64,
    pub position: f64,
    pub position_squared: f64,
    pub slope: f64,
    pub slope_squared: f64,
    pub position_by_projection: f64,
}

/// Chains that move together. They begin with a log density of minus infinity and a gradient of zero, so a
/// first transition of one step of size 0 finds both.
pub(crate) trait Ensemble {
    /// Sets the chains going. On a card it returns at once.
    fn begin(&mut self, transition: Transition) -> Result<()>;

    /// Waits for that transition, and writes each chain's outcome and, unless it is empty, each coordinate's `totals`.
    fn end(&mut self, outcomes: &mut [Outcome], totals: &mut [Totals]) -> Result<()>;

    /// Makes `positions` those after the transition that has just ended.
    fn fetch_positions(&mut self) -> Result<()>;

    /// One chain after another. They can be read while the next transition runs.
    fn positions(&self) -> &[f64];

    /// The gradients of the first so many chains, after the transition that has just ended.
    fn gradients(&mut self, chains: usize) -> Result<Vec<f64>>;
}
