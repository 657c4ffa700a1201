//! What the approximations share: their noise, and the trace of their draws.

use std::time::Instant;

use ppl_math::random::{Stream, std_normal};

use super::request::Search;
use crate::base::error::{Result, refuse};
use crate::base::warnings::Warnings;
use crate::results::comparison::smoothing::Weights;
use crate::results::trace::chain::{Chain, ChainStatus};
use crate::results::trace::groups::Trace;
use crate::results::trace::provenance::{EFFECTIVE_SHARE, PARETO_K};
use crate::results::trace::values::DataType;
use crate::run::contents::{Contents, Keep};
use crate::run::initial::approach::vectors::dot;
use crate::run::output::{Arrays, Outcome};
use crate::run::progress;
use crate::run::stats::Stat;

const STATS: [Stat; 2] = [("lp", DataType::Real), ("log_approximation", DataType::Real)];

/// At least this many draws are weighed, however few are kept.
pub(super) const FEWEST_WEIGHED: usize = 1000;

/// How many draws are made at a time.
pub(super) const BATCH: usize = 64;

const MOST_DRAWS: usize = 100_000_000;

/// Stands for any greater Pareto k, since a store cannot hold an infinite attribute.
const HOPELESS_K: f64 = 99.0;

/// Standard normal noise for one draw.
pub(super) fn noise(stream: &Stream, dim: usize, (source, draw): (usize, usize)) -> impl Iterator<Item = f64> + use<> {
    let key = stream.key(source as u64, draw as u64);
    (0..dim as u64).map(move |counter| std_normal(key, counter))
}

/// The log density of a normal distribution, from a draw's squared distance and the log volume.
pub(super) fn log_normal(dim: usize, squared_distance: f64, log_volume: f64) -> f64 {
    -0.5 * (squared_distance + dim as f64 * std::f64::consts::TAU.ln()) - log_volume
}

/// What share of so many equal draws these weights are worth.
pub(super) fn effective_share(shares: &[f64]) -> f64 {
    let share = (dot(shares, shares) * shares.len() as f64).recip();
    if share.is_nan() { 0.0 } else { share }
}

/// A draw in the model's coordinates.
pub(super) struct Draw {
    pub position: Vec<f64>,
    pub logp: f64,
    pub log_approximation: f64,
}

pub(super) struct Output<'a> {
    search: &'a Search<'a>,
    method: &'static str,
    contents: Contents,
    pub draws: usize,
    began: Instant,
}

impl<'a> Output<'a> {
    pub fn new(search: &'a Search<'a>, method: &'static str, keep: &Keep, draws: usize) -> Result<Self> {
        if !(1..=MOST_DRAWS).contains(&draws) {
            return refuse(format!("the number of draws must be from 1 to {MOST_DRAWS}, not {draws}"));
        }
        let contents = Contents::new(&search.model, search.backend, keep, &STATS, draws)?;
        Ok(Self { search, method, contents, draws, began: Instant::now() })
    }

    /// Room for the draws, which is refused before they are made if there is too little memory.
    pub fn arrays(&self) -> Result<Arrays> {
        let Search { request, seed, .. } = self.search;
        Arrays::new(
            self.contents.groups(self.contents.posterior(self.method, request.backend, request.gradient, *seed)),
            1,
        )
    }

    pub fn record(&self, arrays: &mut Arrays, draws: impl Iterator<Item = Draw>) {
        let (mut recorder, mut row, mut share) =
            (self.contents.recorder.clone(), Vec::new(), arrays.shares().remove(0));
        for (number, draw) in draws.enumerate() {
            recorder.record(&draw.position, self.search.seed, 0, number);
            for group in 0..self.contents.group_count() {
                if self.contents.fill_row(group, false, &recorder, &[draw.logp, draw.log_approximation], &mut row) {
                    share.push(group, &row);
                }
            }
        }
    }

    pub fn finish(self, mut arrays: Arrays, weights: &Weights, doubts: &Warnings) -> Trace {
        let mut warnings = self.contents.warnings();
        warnings.keep(doubts.iter());
        arrays.warn(&warnings);
        let chain = Chain::new(0, 0, ChainStatus::Complete);
        let outcome = Outcome { chain, rows: vec![self.draws; self.contents.group_count()] };
        let mut trace =
            arrays.into_trace(&[outcome], self.began.elapsed().as_secs_f64()).with_data(&self.search.model.bound);
        for posterior in trace.groups.iter_mut().filter(|group| group.name == "posterior") {
            posterior.attributes.insert(PARETO_K.to_owned(), weights.pareto_k.min(HOPELESS_K).into());
            posterior.attributes.insert(EFFECTIVE_SHARE.to_owned(), effective_share(&weights.shares).into());
        }
        if !self.search.request.quiet {
            progress::say_verdict(&trace);
        }
        trace
    }
}
