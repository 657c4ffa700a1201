//! What a sampler says about each draw, under ArviZ's names.

use crate::program::solvers::FailedSolvers;
use crate::results::trace::values::DataType;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct DrawStats {
    pub lp: f64,
    pub step_size: f64,
    pub n_steps: usize,
    pub energy_error: f64,
    pub diverging: bool,
    pub energy: f64,
    pub max_energy_error: f64,
    pub acceptance_rate: f64,
    pub step_size_bar: f64,
    pub tree_depth: usize,
    pub reached_max_treedepth: bool,
    /// Those that failed on the way to the draw, where the sampler evaluates the density for itself.
    pub failed_solvers: FailedSolvers,
}

/// The name and type of a statistic.
pub(crate) type Stat = (&'static str, DataType);

/// In the order of [`DrawStats::values`].
pub(crate) const STATS: [Stat; 11] = [
    ("lp", DataType::Real),
    ("step_size", DataType::Real),
    ("n_steps", DataType::Integer),
    ("energy_error", DataType::Real),
    ("diverging", DataType::Bool),
    ("energy", DataType::Real),
    ("max_energy_error", DataType::Real),
    ("acceptance_rate", DataType::Real),
    ("step_size_bar", DataType::Real),
    ("tree_depth", DataType::Integer),
    ("reached_max_treedepth", DataType::Bool),
];

/// How many of [`STATS`] mean something for a sampler with no tree and no accept step.
#[cfg(feature = "nutpie")]
pub(crate) const TREELESS_STATS: usize = 5;

/// How many mean something for one with an accept step, but no tree.
pub(crate) const HAMILTONIAN_STATS: usize = 8;

impl DrawStats {
    pub fn values(&self) -> [f64; STATS.len()] {
        [
            self.lp,
            self.step_size,
            self.n_steps as f64,
            self.energy_error,
            f64::from(self.diverging),
            self.energy,
            self.max_energy_error,
            self.acceptance_rate,
            self.step_size_bar,
            self.tree_depth as f64,
            f64::from(self.reached_max_treedepth),
        ]
    }
}
