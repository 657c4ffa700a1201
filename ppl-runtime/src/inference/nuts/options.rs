//! The options of NUTS.

use super::trajectory;
use crate::base::error::{Result, refuse};

/// The options of the default sampler, the No-U-Turn Sampler.
///
/// ```
/// # use ppl_runtime::{Metric, Nuts, Sampler};
/// let careful: Sampler = Nuts::new().target_accept(0.95).metric(Metric::Diagonal).into();
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nuts {
    pub(super) target_accept: f64,
    pub(super) max_depth: usize,
    pub(super) metric: Metric,
    pub(super) step_size: Option<f64>,
    pub(super) centring: bool,
    pub(super) thin: Option<usize>,
}

/// The form of the metric (the inverse mass matrix) that warm-up fits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// Whichever form promises the most effective draws for the work, judged from warm-up.
    #[default]
    Auto,
    /// One scale for each coordinate.
    Diagonal,
    /// The scales, corrected in up to 32 directions. Its cost is linear in the dimension.
    LowRank,
    /// The scales, corrected in any number of directions. It is low-rank until warm-up has seen
    /// more draws than there are dimensions, and is refused above 4,096 dimensions.
    Dense,
}

impl Default for Nuts {
    fn default() -> Self {
        Self::new()
    }
}

impl Nuts {
    /// The default options.
    pub fn new() -> Self {
        Self { target_accept: 0.8, max_depth: 10, metric: Metric::Auto, step_size: None, centring: true, thin: None }
    }

    /// The mean acceptance rate that the step size is tuned to, between 0 and 1 (default 0.8).
    /// A higher rate takes smaller steps, which diverge less often. The rate reached is higher
    /// where warm-up met unstable trajectories, or where larger steps would save no work.
    #[must_use]
    pub fn target_accept(mut self, rate: f64) -> Self {
        self.target_accept = rate;
        self
    }

    /// The most doublings of a trajectory, from 1 to 24 (default 10).
    #[must_use]
    pub fn max_depth(mut self, depth: usize) -> Self {
        self.max_depth = depth;
        self
    }

    /// The form of the metric (default [`Metric::Auto`]).
    #[must_use]
    pub fn metric(mut self, metric: Metric) -> Self {
        self.metric = metric;
        self
    }

    /// The step size that warm-up begins with, and so the only one under `tune(0)`. By default it
    /// is found by trial.
    #[must_use]
    pub fn initial_step_size(mut self, step_size: f64) -> Self {
        self.step_size = Some(step_size);
        self
    }

    /// Whether warm-up chooses, for each element of a latent such as `theta ~ Normal(mu, tau)`, how far
    /// to centre it (default true). That changes how well chains mix, and nothing in what a trace means.
    #[must_use]
    pub fn centring(mut self, on: bool) -> Self {
        self.centring = on;
        self
    }

    /// How many transitions make one kept draw, from 1 to 10,000. By default each chain chooses from 1 to 8
    /// in warm-up, and takes more than 1 only if it mixes too slowly for R-hat to settle otherwise.
    #[must_use]
    pub fn thin(mut self, transitions: usize) -> Self {
        self.thin = Some(transitions);
        self
    }

    /// The options, as the trace records them.
    pub(super) fn describe(&self) -> String {
        let metric = match self.metric {
            Metric::Auto => "auto",
            Metric::Diagonal => "diagonal",
            Metric::LowRank => "low_rank",
            Metric::Dense => "dense",
        };
        let mut text = format!("metric={metric}, target_accept={}, max_depth={}", self.target_accept, self.max_depth);
        if let Some(step_size) = self.step_size {
            text += &format!(", initial_step_size={step_size}");
        }
        if !self.centring {
            text += ", centring=false";
        }
        if let Some(transitions) = self.thin {
            text += &format!(", thin={transitions}");
        }
        text
    }
}

pub(crate) fn validate_target_accept(rate: f64) -> Result<()> {
    if rate > 0.0 && rate < 1.0 {
        return Ok(());
    }
    refuse(format!("target_accept must lie strictly between 0 and 1, but is {rate}"))
}

pub(crate) fn validate_tree(target_accept: f64, max_depth: usize) -> Result<()> {
    validate_target_accept(target_accept)?;
    if !(1..=trajectory::DEEPEST).contains(&max_depth) {
        return refuse(format!("max_depth must be from 1 to {}, but is {max_depth}", trajectory::DEEPEST));
    }
    Ok(())
}

pub(crate) fn validate_positive(option: &str, value: f64) -> Result<()> {
    if value > 0.0 && value.is_finite() {
        return Ok(());
    }
    refuse(format!("{option} must be positive and finite, but is {value}"))
}
