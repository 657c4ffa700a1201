//! The statistics of one element's draws.

use std::collections::BTreeMap;
use std::ops::Range;

use super::autocovariance::Centred;
use super::ranks::{Scores, Sorted};
use super::row::SummaryRow;
use super::scan::{Selection, sampled_arrays};
use super::{circle, moments, nesting};
use crate::base::error::Result;
use crate::results::trace::array::Array;
use crate::results::trace::group::Group;
use crate::results::trace::layout::Freedom;

pub(crate) const R_HAT_LIMIT: f64 = 1.01;
pub(super) const ESS_PER_CHAIN: f64 = 100.0;
/// Chains that share starts may be short, so of them a share of their draws is asked, but this many in all.
const LEAST_ESS_SHARE: f64 = 0.1;
const LEAST_NESTED_ESS: f64 = 400.0;
/// Among thousands of chains, one may well refuse a few moves in a row.
const FEWEST_STILL_DRAWS_IF_NESTED: usize = 32;

/// ArviZ's default interval, whose probability also sets the quantiles of the tail ESS.
const INTERVAL: f64 = 0.89;
pub(super) const TAILS: [f64; 2] = [1.0 - INTERVAL, INTERVAL];
pub(super) const FEWEST_DRAWS: usize = 4;

/// How the chains lie in a column of draws, and the equal halves that diagnostics compare.
pub(super) struct Halves {
    chains: Vec<Range<usize>>,
    /// Where each half begins; none if the chains are too short.
    starts: Vec<usize>,
    pub length: usize,
    pub scores: Scores,
    /// The halves in each superchain. It is empty unless chains share starts.
    superchains: Vec<Vec<usize>>,
}

/// The effective sample size below which the verdict complains.
pub(crate) fn least_ess(group: &Group) -> f64 {
    let lengths = Vec::from_iter(group.chains().iter().map(|chain| chain.draws).filter(|&draws| draws > 0));
    least_ess_of(lengths.len(), lengths.iter().sum(), nesting::superchains(group).is_some())
}

/// How many independent draws one draw is worth for a mean, averaged over a group's elements. `None` for a single chain.
pub(crate) fn mean_efficiency(group: &Group) -> Result<Option<f64>> {
    let selection = Selection::all(group);
    let halves = Halves::new(&selection.lengths());
    if halves.chain_count() < 2 {
        return Ok(None);
    }
    let efficiency = |estimator: &mut Estimator, _: &Array, _, draws: &[f64]| {
        let split = halves.of(draws, &mut estimator.halves);
        estimator.work.resize(split.len(), 0.0);
        ess_of(split, &halves, &mut estimator.work, |draw| draw) / draws.len() as f64
    };
    let of_arrays = selection.scan(&sampled_arrays(group), efficiency).into_iter().collect::<Result<Vec<_>>>()?;
    let known = Vec::from_iter(of_arrays.into_iter().flatten().filter(|efficiency| efficiency.is_finite()));
    Ok((!known.is_empty()).then(|| known.iter().sum::<f64>() / known.len() as f64))
}

fn least_ess_of(chains: usize, draws: usize, is_nested: bool) -> f64 {
    let usual = ESS_PER_CHAIN * chains as f64;
    if is_nested { usual.min((LEAST_ESS_SHARE * draws as f64).floor()).max(LEAST_NESTED_ESS) } else { usual }
}

impl Halves {
    /// Of unequal chains, takes the rectangle that holds the most draws.
    pub fn new(lengths: &[usize]) -> Self {
        let mut end = 0;
        let chains = lengths.iter().map(|length| {
            end += length;
            end - length..end
        });
        let chains: Vec<_> = chains.collect();
        let mut longest_first: Vec<_> = lengths.iter().filter(|&&n| n >= FEWEST_DRAWS).collect();
        longest_first.sort_unstable_by(|a, b| b.cmp(a));
        let best = longest_first.into_iter().zip(1..).max_by_key(|&(draws, count)| draws * count);
        let draws = best.map_or(usize::MAX, |(&draws, _)| draws);
        let length = best.map_or(0, |_| draws / 2);
        let long_enough = chains.iter().filter(|chain| chain.len() >= draws);
        let starts: Vec<_> = long_enough.flat_map(|c| [c.start, c.start + draws - length]).collect();
        let scores = Scores::new(starts.len() * length);
        Self { chains, starts, length, scores, superchains: Vec::new() }
    }

    /// The same for the chains of a group, which may share starts.
    pub fn of_group(group: &Group, lengths: &[usize]) -> Self {
        let halves = Self::new(lengths);
        let mut superchains: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (chain, superchain) in halves.chains.iter().zip(nesting::superchains(group).unwrap_or_default()) {
            if let Some(first) = halves.starts.binary_search(&chain.start).ok().filter(|_| !chain.is_empty()) {
                superchains.entry(superchain).or_default().extend([first, first + 1]);
            }
        }
        if superchains.len() < 2 { halves } else { Self { superchains: superchains.into_values().collect(), ..halves } }
    }

    pub fn is_nested(&self) -> bool {
        !self.superchains.is_empty()
    }

    pub fn least_ess(&self) -> f64 {
        least_ess_of(self.chain_count(), self.starts.len() * self.length, self.is_nested())
    }

    /// Nested R-hat, if chains share starts.
    fn nested_r_hat(&self, values: &[f64]) -> Option<f64> {
        self.is_nested().then(|| nesting::r_hat(values, self.length, &self.superchains))
    }

    /// How many chains are compared.
    pub fn chain_count(&self) -> usize {
        self.starts.len() / 2
    }

    /// The halves end to end, copied only if they leave draws out.
    pub fn of<'a>(&self, draws: &'a [f64], buffer: &'a mut Vec<f64>) -> &'a [f64] {
        if self.starts.len() * self.length == draws.len() {
            return draws;
        }
        buffer.clear();
        self.starts.iter().for_each(|&at| buffer.extend_from_slice(&draws[at..at + self.length]));
        buffer
    }

    /// The positions of the chains that lie far from the others, where R-hat is nested and cannot show it.
    pub fn strays(&self, draws: &[f64]) -> Vec<usize> {
        nesting::strays(self.chains.iter().filter(|_| self.is_nested()).map(|chain| &draws[chain.clone()]))
    }

    /// The positions of the chains along which the draws never change.
    pub fn still_chains(&self, draws: &[f64]) -> impl Iterator<Item = usize> {
        let chains = self.chains.iter().map(|chain| &draws[chain.clone()]).enumerate();
        let fewest = if self.is_nested() { FEWEST_STILL_DRAWS_IF_NESTED } else { FEWEST_DRAWS };
        let still = chains.filter(move |(_, draws)| draws.len() >= fewest && is_constant(draws));
        still.map(|(position, _)| position)
    }
}

pub(super) fn is_constant(draws: &[f64]) -> bool {
    draws.iter().all(|&draw| draw == draws[0])
}

pub(super) fn has_nan(draws: &[f64]) -> bool {
    draws.iter().fold(false, |found, draw| found | draw.is_nan())
}

/// Whether a sampler that works changes this element.
pub(super) fn must_move(array: &Array, element: usize) -> bool {
    match (array.layout.freedom, array.shape()) {
        (Freedom::Free, _) => true,
        (Freedom::LowerTriangle, &[.., rows, columns]) => element % columns < element / columns % rows,
        _ => false,
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mixing {
    /// Of the halves, so it exists for one chain too.
    pub r_hat: f64,
    pub ess_bulk: f64,
    pub ess_tail: f64,
}

#[derive(Default)]
pub(super) struct Estimator {
    sorted: Sorted,
    halves: Vec<f64>,
    work: Vec<f64>,
    copy: Vec<f64>,
}

impl Estimator {
    /// Needs halves, and draws that are not NaN. Leaves all the draws sorted.
    pub fn mixing(&mut self, halves: &Halves, draws: &[f64]) -> Mixing {
        let Self { sorted, work, .. } = self;
        let split = halves.of(draws, &mut self.halves);
        work.resize(split.len(), 0.0);
        sorted.sort(split);
        sorted.scores(&halves.scores, work);
        let nested = halves.nested_r_hat(work);
        let bulk = Centred::new(work, halves.length);
        let (bulk_r_hat, ess_bulk) = (nested.unwrap_or_else(|| bulk.r_hat()), bulk.ess());
        sorted.folded_scores(&halves.scores, work);
        let r_hat =
            bulk_r_hat.max(halves.nested_r_hat(work).unwrap_or_else(|| Centred::new(work, halves.length).r_hat()));
        if split.len() != draws.len() {
            sorted.sort(draws);
        }
        let [low, high] = TAILS.map(|probability| {
            let cut = sorted.cut_at(probability);
            ess_of(split, halves, work, |draw| if draw <= cut { 1.0 } else { 0.0 })
        });
        Mixing { r_hat, ess_bulk, ess_tail: low.min(high) }
    }

    pub fn summarise(&mut self, halves: &Halves, array: &Array, element: usize, draws: &[f64]) -> SummaryRow {
        let mut row = SummaryRow::unknown(array, element);
        if draws.is_empty() || has_nan(draws) {
            return row;
        }
        row.stuck = must_move(array, element) && halves.still_chains(draws).next().is_some();
        if is_constant(draws) {
            (row.mean, row.eti89_lb, row.eti89_ub) = (draws[0], draws[0], draws[0]);
            if draws.len() > 1 {
                row.sd = 0.0;
            }
            if halves.chain_count() > 0 && !row.stuck {
                (row.mcse_mean, row.mcse_sd) = (0.0, 0.0);
            }
            return row;
        }
        let mut copy = std::mem::take(&mut self.copy);
        draws.clone_into(&mut copy);
        let direction = (row.circular && draws.iter().all(|draw| draw.is_finite())).then(|| circle::unwrap(&mut copy));
        if halves.chain_count() == 0 {
            self.sorted.sort(&copy);
        } else {
            let mixing = self.mixing(halves, &copy);
            (row.ess_bulk, row.ess_tail) = (mixing.ess_bulk, mixing.ess_tail);
            if halves.chain_count() > 1 {
                row.r_hat = mixing.r_hat;
            }
        }
        let edge = (1.0 - INTERVAL) / 2.0;
        (row.eti89_lb, row.eti89_ub) = (self.sorted.quantile(edge), self.sorted.quantile(1.0 - edge));
        let mut ess = |values: &[f64], function: fn(f64) -> f64| match halves.chain_count() {
            0 => f64::NAN,
            _ => ess_of(halves.of(values, &mut self.halves), halves, &mut self.work, function),
        };
        match direction {
            Some(direction) => moments::on_a_circle(&mut row, direction, &mut copy, &mut ess),
            None => moments::on_a_line(&mut row, &mut copy, &mut ess),
        }
        self.copy = copy;
        row
    }
}

fn ess_of(split: &[f64], halves: &Halves, work: &mut [f64], function: impl Fn(f64) -> f64) -> f64 {
    work.iter_mut().zip(split).for_each(|(slot, &draw)| *slot = function(draw));
    Centred::new(work, halves.length).ess()
}
