//! The parameter in whose tail the divergences gather.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::f64::consts::FRAC_1_SQRT_2;

use super::evidence::{Element, are_aligned};
use super::figures::figure;
use crate::base::error::Result;
use crate::base::sorting::Arrange;
use crate::results::diagnostics::estimates::{has_nan, is_constant};
use crate::results::diagnostics::ranks::{Scores, Sorted};
use crate::results::diagnostics::scan::{Selection, sampled_arrays, statistic};
use crate::results::trace::group::Group;
use crate::results::trace::layout::Freedom;
use crate::results::verdict::Problem;

/// How often any element at all is named when the divergences have nothing to do with any.
const FALSE_ALARMS: f64 = 0.008;
/// How many elements get the full test.
const CANDIDATES: usize = 12;
/// Of longer runs, only each chain's first draws are read.
const MOST_DRAWS: usize = 100_000;

/// Adds the place to the problem that counts the divergences, if there is one.
pub(super) fn locate(problem: &mut Problem, posterior: &Group, stats: &Group) -> Result<()> {
    let Some(flags) = statistic(stats, "diverging").filter(|_| are_aligned(posterior, stats)) else {
        return Ok(());
    };
    let selection = Selection::first(posterior, (MOST_DRAWS / posterior.chains().len().max(1)).max(1000));
    let diverged: Vec<bool> = selection.column(flags, 0)?.into_iter().map(|flag| flag > 0.0).collect();
    let episodes = episodes(&diverged);
    if episodes.len() < 2 {
        return Ok(());
    }
    let mut candidates = candidates(posterior, &selection, &episodes)?;
    let [mut variables, mut scales] = [BTreeSet::new(), BTreeSet::new()];
    for Candidate { element, is_positive, .. } in &candidates {
        variables.insert(element.array.name());
        scales.extend(is_positive.then_some(element.array.name()));
    }
    candidates.arrange_by_key(|candidate| Reverse(candidate.leaning));

    let (table, mut sorted, mut scores) = (Scores::new(diverged.len()), Sorted::default(), vec![0.0; diverged.len()]);
    let mut found = Vec::new();
    for Candidate { element, is_positive, .. } in candidates.into_iter().take(CANDIDATES) {
        let draws = selection.column(element.array, element.index)?;
        sorted.sort(&draws);
        sorted.scores(&table, &mut scores);
        let z = z_score(&scores, &episodes);
        // Half the false alarms are spent on both tails of every variable, and half on the usual culprit:
        // the lower tail of a positive one. A variable's elements share its part.
        let as_scale = if is_positive && z < 0.0 { 0.5 / scales.len() as f64 } else { 0.0 };
        let part = (0.25 / variables.len() as f64 + as_scale) / element.array.draw_size() as f64;
        if 0.5 * libm::erfc(z.abs() * FRAC_1_SQRT_2) < FALSE_ALARMS * part {
            found.extend(Region::of(&draws, &diverged, z < 0.0).map(|region| (z.abs(), element, region)));
        }
    }
    found.arrange_by(|a, b| b.0.total_cmp(&a.0));
    if let Some((_, element, region)) = found.first() {
        problem.finding += &region.finding(&element.name());
        problem.advice = region.advice(&element.name());
        problem.elements = found.iter().map(|(_, element, _)| element.name()).collect();
    }
    Ok(())
}

/// One draw from each burst of divergences. A chain that is caught somewhere diverges there again and
/// again, which is one piece of evidence.
fn episodes(diverged: &[bool]) -> Vec<usize> {
    let places: Vec<usize> = (0..diverged.len()).filter(|&at| diverged[at]).collect();
    let pause = (diverged.len() / (2 * places.len()).max(1)).clamp(1, 10);
    places.chunk_by(|a, b| b - a <= pause).map(|burst| burst[burst.len() / 2]).collect()
}

struct Candidate<'a> {
    element: Element<'a>,
    /// A rough measure of how far to one side the episodes lie, which needs no sorting.
    leaning: i32,
    is_positive: bool,
}

/// Every parameter that varies.
fn candidates<'a>(posterior: &'a Group, selection: &Selection, episodes: &[usize]) -> Result<Vec<Candidate<'a>>> {
    const COMPARED: usize = 48;
    let mut arrays = sampled_arrays(posterior);
    arrays.retain(|array| !array.layout.circular);
    if arrays.iter().any(|array| array.layout.freedom != Freedom::Derived) {
        arrays.retain(|array| array.layout.freedom != Freedom::Derived);
    }
    let results = selection.scan(&arrays, |others: &mut Vec<f64>, _, _, draws| {
        others.clear();
        others.extend(draws.iter().step_by(draws.len().div_ceil(COMPARED)));
        let side = |own: f64| others.iter().map(|&other| i32::from(own > other) - i32::from(own < other)).sum::<i32>();
        let total: i32 = episodes.iter().step_by(episodes.len().div_ceil(COMPARED)).map(|&at| side(draws[at])).sum();
        (!has_nan(draws) && !is_constant(draws)).then(|| (total.abs(), draws.iter().all(|&draw| draw > 0.0)))
    });
    let mut candidates = Vec::new();
    for (array, result) in arrays.into_iter().zip(results) {
        for (index, found) in result?.into_iter().enumerate() {
            let element = Element { array, index };
            candidates.extend(found.map(|(leaning, is_positive)| Candidate { element, leaning, is_positive }));
        }
    }
    Ok(candidates)
}

/// The sum of the normal scores at the episodes, over its standard deviation. That comes from sliding the
/// episodes along the draws, which keeps the autocorrelation of both and the differences between chains.
fn z_score(scores: &[f64], episodes: &[usize]) -> f64 {
    const SHIFTS: usize = 256;
    let total = |shift: usize| episodes.iter().map(|at| scores[(at + shift) % scores.len()]).sum::<f64>();
    let shifts = (1..SHIFTS).map(|step| step * scores.len() / SHIFTS);
    let variance = shifts.map(|shift| total(shift).powi(2)).sum::<f64>() / (SHIFTS - 1) as f64;
    total(0) / variance.max(episodes.len() as f64).sqrt()
}

/// The tail that holds three quarters of the divergences.
struct Region {
    is_low: bool,
    is_positive: bool,
    edge: f64,
    /// How far the edge is from the far quartile of all draws, which sets the digits worth showing.
    distance: f64,
    /// The shares of the divergent draws and of the others that lie in it.
    shares: [f64; 2],
}

impl Region {
    /// `None` if the other draws are there nearly as often.
    fn of(draws: &[f64], diverged: &[bool], is_low: bool) -> Option<Self> {
        let sign = if is_low { 1.0 } else { -1.0 };
        let [divergent, others] = [true, false].map(|wanted| {
            let chosen = draws.iter().zip(diverged).filter(|(_, flag)| **flag == wanted);
            let mut values: Vec<f64> = chosen.map(|(draw, _)| sign * draw).collect();
            values.sort_unstable_by(f64::total_cmp);
            values
        });
        let edge = *divergent.get(3 * divergent.len() / 4)?;
        let distance = (others.get(3 * others.len() / 4)? - edge).abs();
        let shares = [divergent, others].map(|all| all.partition_point(|&x| x <= edge) as f64 / all.len() as f64);
        let is_positive = draws.iter().all(|&draw| draw > 0.0);
        (shares[1] < 0.6 * shares[0]).then_some(Self { is_low, is_positive, edge: sign * edge, distance, shares })
    }

    fn finding(&self, name: &str) -> String {
        let (size, side) = match (self.is_low, self.is_positive) {
            (true, true) => ("small", "below"),
            (true, false) => ("low", "below"),
            (false, true) => ("large", "above"),
            (false, false) => ("high", "above"),
        };
        let [divergent, others] = self
            .shares
            .map(|share| if share < 0.01 { "under 1%".to_owned() } else { format!("{:.0}%", 100.0 * share) });
        let edge = figure(self.edge, 0.1 * self.distance);
        format!(
            " They gather at {size} `{name}`: {divergent} are {side} {edge}, where {others} of the other draws lie."
        )
    }

    fn advice(&self, name: &str) -> String {
        let remedy = if self.is_low && self.is_positive {
            format!("give `{name}` a prior that keeps it off 0, such as a `LogNormal` or a `Gamma` of shape 2")
        } else {
            format!("give `{name}` a prior with less mass there; if the density ends there, say so with `#[bounds]`")
        };
        format!(
            "The posterior curves too sharply there, so part of it may be missed. Raise `target_accept`, or {remedy}."
        )
    }
}
