//! What a backend must do to move many chains by the same Hamiltonian transition.

use crate::base::error::Result;

/// A larger rise in energy is a divergence.
pub(crate) const DIVERGENCE: f64 = 1000.0;

/// One transition of every chain: a fresh momentum, leapfrog steps, and a test of where they end.
#[derive(Clone, Debug)]
pub(crate) struct Transition {
    /// With a chain's number, it fixes the random numbers.
    pub number: usize,
    pub steps: usize,
    pub step_size: f64,
    /// For each coordinate, the unit in which the momentum is a standard normal.
    pub scales: Vec<f64>,
    /// The point from which distances are measured.
    pub centre: Vec<f64>,
    /// What each coordinate is multiplied by, in a distance.
    pub weights: Vec<f64>,
    /// The same for a projection.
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
}
