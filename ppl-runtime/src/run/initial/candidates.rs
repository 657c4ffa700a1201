//! Chooses where a chain begins, among a few starts of its own.
//!
//! A chain takes its first start unless that leads to a negligible mode. To take the best would bring
//! all chains to one mode, and their disagreement is how a user learns of another.

use ppl_math::random;

use super::approach::landscape::Landscape;
use super::approach::{Arrival, approach};
use super::initvals::{Init, Initvals};
use super::jitter::Jitter;
use super::plan::Plan;
use super::start::ChainStart;
use super::starter::finite_start;
use crate::backends::centring::CentringMap;
use crate::backends::evaluator::Evaluator;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::program::erased::ErasedModel;
use crate::run::stop::Stop;

/// The share of the jitter that each candidate has. For some transforms the whole of it is far too wide.
const WIDTHS: [f64; 8] = [1.0, 1.0, 0.5, 1.0, 0.25, 1.0, 0.1, 1.0];

/// More than this many are tried only while they are cheap, or once they disagree.
const FEWEST: usize = 3;

/// A shorter warm-up begins at the start itself.
const SHORTEST_TUNE: usize = 20;

/// It passes over a start whose log density is this far below another's.
const HOPELESS: f64 = 1000.0;

/// The most gradients in one climb.
const LONGEST_CLIMB: usize = 300;

/// What decides one chain's start.
pub(crate) struct StartRequest<'a> {
    pub model: &'a ErasedModel,
    pub initvals: &'a Initvals,
    pub jitter: &'a Jitter,
    pub seed: u64,
    pub chain: usize,
}

/// A chain's start, and the point at which its sampler takes over.
#[derive(Clone, Debug)]
pub(crate) struct Departure {
    pub start: ChainStart,
    /// Its coordinates, and then the values of any `#[gibbs]` variables.
    pub position: Vec<f64>,
    /// A digest of the first candidate, which unlike the choice among them does not hang on rounding.
    pub identity: u64,
    /// Whether the user gave every value, so that any release would begin there.
    pub is_given: bool,
    /// Whether the run was stopped during the search, so that this is not where the chain will begin.
    pub was_stopped: bool,
}

impl StartRequest<'_> {
    fn plan(&self) -> Result<Plan<'_>> {
        Plan::new(&self.model.bound, self.initvals, Init::Moment, self.jitter)
    }

    fn candidate(&self, plan: &Plan<'_>, number: usize, evaluator: &mut dyn Evaluator) -> Result<ChainStart> {
        let purpose = if number == 0 { "start".to_owned() } else { format!("start {number}") };
        finite_start(self.model, &plan.narrowed(WIDTHS[number]), self.seed, (&purpose, self.chain), evaluator)
    }

    /// A point with a finite density and gradient, or an account of why there is none.
    pub fn first(&self, evaluator: &mut dyn Evaluator) -> Result<ChainStart> {
        self.candidate(&self.plan()?, 0, evaluator)
    }

    /// The same, or a later one if that is far out in the tails.
    pub fn hopeful(&self, evaluator: &mut dyn Evaluator) -> Result<ChainStart> {
        let plan = self.plan()?;
        let count = if plan.is_random(&self.model.bound) { FEWEST } else { 1 };
        Ok(self.first_with_hope(&plan, self.candidate(&plan, 0, evaluator)?, count, evaluator))
    }

    /// Without a climb, only a start far out in the tails can be passed over.
    fn first_with_hope(
        &self,
        plan: &Plan<'_>,
        first: ChainStart,
        count: usize,
        evaluator: &mut dyn Evaluator,
    ) -> ChainStart {
        let mut starts = vec![first];
        starts.extend((1..count).filter_map(|number| self.candidate(plan, number, evaluator).ok()));
        let mut gradient = vec![0.0; evaluator.dim()];
        let logps: Vec<f64> = starts.iter().map(|start| evaluator.logp_grad(&start.position, &mut gradient)).collect();
        let best = logps.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        starts.swap_remove(logps.iter().position(|&logp| logp >= best - HOPELESS).unwrap_or(0))
    }

    /// `tune` is the length of the warm-up that follows, which bounds the work.
    pub fn depart(
        &self,
        tune: usize,
        evaluator: &mut dyn Evaluator,
        map: Option<CentringMap>,
        stop: &Stop,
    ) -> Result<Departure> {
        let plan = self.plan()?;
        let first = self.candidate(&plan, 0, evaluator)?;
        let (identity, is_given) = (Digest::new().reals(&first.position).finish(), plan.is_given(&self.model.bound));
        let count = if plan.is_random(&self.model.bound) { WIDTHS.len() } else { 1 };
        let with_held =
            |position: &[f64], start: &ChainStart| [position, &self.model.bound.gibbs_values(&start.values)].concat();
        if tune < SHORTEST_TUNE || is_given || first.position.is_empty() {
            let start = self.first_with_hope(&plan, first, count, evaluator);
            return Ok(Departure {
                position: with_held(&start.position, &start),
                start,
                identity,
                is_given,
                was_stopped: false,
            });
        }
        let mut landscape = Landscape::new(evaluator, map);
        // With the same draws for all, much of the error in the masses is common to them.
        let key = random::key(self.seed, "approach", "", self.chain as u64, 0);
        let climb = |landscape: &mut Landscape<'_>, start: ChainStart| {
            (approach(landscape, &start.position, tune.min(LONGEST_CLIMB), key, &|| stop.is_due()), start)
        };
        let mut found = vec![climb(&mut landscape, first)];
        for number in 1..count {
            let all_agree = (0..found.len()).all(|at| !is_negligible(&found, at));
            if stop.is_due() || number >= FEWEST && all_agree && landscape.evaluations() > tune / 4 {
                break;
            }
            if let Ok(start) = self.candidate(&plan, number, landscape.evaluator) {
                found.push(climb(&mut landscape, start));
            }
        }
        let (arrival, start) = found.swap_remove((0..found.len()).find(|&at| !is_negligible(&found, at)).unwrap_or(0));
        Ok(Departure {
            position: with_held(&arrival.position, &start),
            start,
            identity,
            is_given,
            was_stopped: stop.is_due(),
        })
    }
}

fn is_negligible(found: &[(Arrival, ChainStart)], at: usize) -> bool {
    found.iter().any(|(other, _)| found[at].0.is_negligible_beside(other))
}
