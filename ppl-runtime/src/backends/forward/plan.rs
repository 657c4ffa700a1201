//! What one forward run copies, computes and keeps. It says nothing of backends.

use std::ops::Range;
use std::sync::Arc;

use ppl_abi::Role;
use ppl_math::random::Stream;

use crate::program::bound::Bound;
use crate::results::trace::chain::{Chain, ChainStatus};
use crate::results::trace::values::Values;

pub(crate) struct Plan {
    pub bound: Arc<Bound>,
    /// Each variable's random stream. A draw's key is `key(chain.number, draw)`.
    pub streams: Vec<Stream>,
    /// What each variable copies in place of drawing.
    pub given: Vec<Option<Given>>,
    /// The outputs, and all that they are drawn or computed from.
    pub needed: Vec<bool>,
    /// The variables that are kept, in the model's order.
    pub outputs: Vec<usize>,
    pub chains: Vec<Chain>,
    /// The length of the `draw` axis. A shorter chain is padded.
    pub draws: usize,
}

/// The elements of a variable that are not drawn.
pub(crate) struct Given {
    /// Row-major values that all draws share, NaN where there is none. Empty if there are none.
    pub constant: Vec<f64>,
    /// Elements that differ from draw to draw.
    pub fitted: Option<Fitted>,
    /// Whether nothing is left to draw.
    pub is_whole: bool,
}

/// An array of a trace, over `[chain, draw, ..]` with the plan's chains and draws.
pub(crate) struct Fitted {
    pub values: Arc<Values>,
    /// The number of elements in one of its draws.
    pub width: usize,
    /// Pairs of an element of the variable and its place in a draw. `None` if they all coincide.
    pub columns: Option<Vec<(usize, usize)>>,
}

/// Consecutive draws of one chain.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    /// A position in `Plan::chains`.
    pub chain: usize,
    pub draws: Range<usize>,
}

impl Given {
    /// The same values, for every element, in all draws.
    pub fn whole(constant: Vec<f64>) -> Self {
        Self { constant, fitted: None, is_whole: true }
    }
}

impl Plan {
    pub fn new(
        bound: Arc<Bound>,
        (seed, purpose): (u64, &str),
        given: Vec<Option<Given>>,
        outputs: Vec<usize>,
        (chains, draws): (Vec<Chain>, usize),
    ) -> Self {
        let variables = bound.info.variables;
        let stream = |name| Stream::new(seed, purpose, name);
        let mut plan = Self {
            streams: variables.iter().map(|info| stream(info.name)).collect(),
            needed: Vec::new(),
            bound,
            given,
            outputs,
            chains,
            draws,
        };
        let roots = plan.outputs.iter().copied();
        plan.needed = plan.bound.info.ancestry(roots, |v| plan.is_open(v));
        plan
    }

    /// One chain of draws.
    pub fn single_chain(draws: usize) -> (Vec<Chain>, usize) {
        let chain = Chain::new(0, draws, ChainStatus::Complete);
        (vec![chain], draws)
    }

    /// Whether some of a variable would be drawn or computed, were it needed.
    pub fn is_open(&self, variable: usize) -> bool {
        !(self.given[variable].as_ref()).is_some_and(|given| given.is_whole)
    }

    /// Whether this run draws some of a random variable.
    pub fn draws_from(&self, variable: usize) -> bool {
        let role = self.bound.info.variables[variable].role;
        self.needed[variable] && self.is_open(variable) && !role.is_deterministic()
    }

    /// The variables of which this run draws some elements.
    pub fn drawn(&self) -> impl Iterator<Item = usize> {
        (0..self.needed.len()).filter(|&variable| self.draws_from(variable))
    }

    /// The scalars that a variable reads, directly or through what this run computes.
    pub fn scalar_parents(&self, variable: usize) -> impl Iterator<Item = usize> {
        let info = self.bound.info;
        let parents = info.variables[variable].parents.iter().copied();
        let is_computed = |v: usize| info.variables[v].role.is_deterministic();
        let inputs = info.ancestry(parents, |v| is_computed(v) && self.is_open(v));
        (0..inputs.len()).filter(move |&v| inputs[v] && v != variable && info.variables[v].axes.is_empty())
    }

    /// Marks the observed variables, and all that reaches one through variables that `passes` accepts.
    pub fn feeding_observations(&self, passes: impl Fn(usize) -> bool) -> Vec<bool> {
        let variables = self.bound.info.variables;
        // A model that only predicts may draw its outcomes as latents.
        let is_outcome = |&v: &usize| match variables[v].role {
            Role::Latent => self.given[v].is_none(),
            role => role.is_observed(),
        };
        self.bound.info.ancestry((0..variables.len()).filter(is_outcome), passes)
    }

    pub fn total_draws(&self) -> usize {
        self.chains.iter().map(|chain| chain.draws).sum()
    }

    /// Every draw, in order, in spans of at most `length`.
    pub fn spans(&self, length: usize) -> impl Iterator<Item = Span> + Send {
        let counts = self.chains.iter().map(|chain| chain.draws);
        counts.enumerate().flat_map(move |(chain, count)| {
            let draws = 0..count;
            Span { chain, draws }.split(length)
        })
    }
}

impl Span {
    pub fn split(&self, length: usize) -> impl Iterator<Item = Self> + use<> {
        let (chain, end) = (self.chain, self.draws.end);
        self.draws.clone().step_by(length).map(move |first| {
            let draws = first..end.min(first.saturating_add(length));
            Self { chain, draws }
        })
    }
}
