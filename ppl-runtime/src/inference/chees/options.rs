//! The options of ChEES-HMC.

use crate::base::error::{Result, refuse};
use crate::inference::nuts::options::validate_target_accept;

const USUAL_SUPERCHAINS: usize = 16;
/// A transition cannot be stopped once it has begun.
const MOST_STEPS: usize = 1 << 16;

/// The options of ChEES-HMC, a sampler for hundreds or thousands of short chains that move in lockstep.
/// On a card, each whole transition runs there.
///
/// ```
/// # use ppl_runtime::{Chees, Sampler};
/// let careful: Sampler = Chees::new().target_accept(0.9).superchains(32).into();
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chees {
    pub(super) target_accept: f64,
    pub(super) max_steps: usize,
    superchains: Option<usize>,
}

impl Default for Chees {
    fn default() -> Self {
        Self::new()
    }
}

impl Chees {
    /// The default options.
    pub fn new() -> Self {
        Self { target_accept: 0.7, max_steps: 1000, superchains: None }
    }

    /// What the step size is tuned to, between 0 and 1 (default 0.7): the harmonic mean of the chains'
    /// acceptance rates, which their worst pulls down. A higher rate takes smaller steps, which diverge less often.
    #[must_use]
    pub fn target_accept(mut self, rate: f64) -> Self {
        self.target_accept = rate;
        self
    }

    /// The most leapfrog steps in a transition, from 1 to 65,536 (default 1,000).
    #[must_use]
    pub fn max_steps(mut self, steps: usize) -> Self {
        self.max_steps = steps;
        self
    }

    /// How many starts the chains share, from 2 to half their number (default 16, or that half if it is less).
    /// The chains with one start are a superchain, and nested R-hat compares those.
    #[must_use]
    pub fn superchains(mut self, count: usize) -> Self {
        self.superchains = Some(count);
        self
    }

    pub(super) fn validate(&self) -> Result<()> {
        if !(1..=MOST_STEPS).contains(&self.max_steps) {
            return refuse(format!("max_steps must be from 1 to {MOST_STEPS}, but is {}", self.max_steps));
        }
        validate_target_accept(self.target_accept)
    }

    /// There are none if the user lists a start for each chain.
    pub(super) fn superchains_among(&self, chains: usize, are_listed: bool) -> Result<Option<usize>> {
        match self.superchains {
            None => Ok((!are_listed).then_some(USUAL_SUPERCHAINS.min(chains / 2))),
            Some(_) if are_listed => refuse(
                "the chains of a superchain share a start, so `.superchains(..)` cannot go with a list of initvals",
            ),
            Some(count) if (2..=chains / 2).contains(&count) => Ok(Some(count)),
            Some(count) => {
                refuse(format!("{chains} chains can have from 2 to {} superchains, not {count}", chains / 2))
            }
        }
    }

    pub(super) fn describe(&self) -> String {
        format!("target_accept={}, max_steps={}", self.target_accept, self.max_steps)
    }
}
