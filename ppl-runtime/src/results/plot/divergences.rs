//! The draws at which the sampler diverged.

use super::thinning::spaced;
use crate::base::error::Result;
use crate::results::diagnostics::scan::for_each_draw;
use crate::results::trace::array::Array;
use crate::results::trace::chain::Chain;

const MARKED: usize = 200;

pub(crate) struct Divergences {
    /// For each chain.
    pub counts: Vec<usize>,
    /// The chain's position and the draw of some of them, spread over the run.
    pub places: Vec<(usize, usize)>,
}

impl Divergences {
    pub fn find(flags: &Array, chains: &[Chain]) -> Result<Self> {
        let (mut counts, mut places) = (Vec::new(), Vec::new());
        for (position, chain) in chains.iter().enumerate() {
            let mut draws = Vec::new();
            for_each_draw(flags, position, chain.draws, |draw, flag| draws.extend((flag > 0.0).then_some(draw)))?;
            counts.push(draws.len());
            places.extend(spaced(&draws, MARKED).map(|&draw| (position, draw)));
        }
        Ok(Self { counts, places: spaced(&places, MARKED).copied().collect() })
    }

    pub fn total(&self) -> usize {
        self.counts.iter().sum()
    }

    /// What a legend calls them, if there are any.
    pub fn label(&self) -> Option<String> {
        match self.total() {
            0 => None,
            1 => Some("1 divergence".to_owned()),
            total if total == self.places.len() => Some(format!("{total} divergences")),
            total => Some(format!("{} of {total} divergences", self.places.len())),
        }
    }
}
