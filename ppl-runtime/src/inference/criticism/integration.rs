//! Leaves out a group that has latents of its own, by averaging its likelihood over them.
//!
//! Without its observations those latents would go back to their prior, which no weights on the fit's draws can imitate.
//! So each draw gets further values of them from that prior. With the draw's own among them, one over their mean
//! likelihood is an exact importance weight for the shared latents. Another such set then predicts the group.

use std::ops::Range;

use ppl_abi::{Element, Reach, Role, Treatment, Use};

use super::fitted::Fitted;
use super::units::{Grouping, Units};
use crate::backends::scorer::Scorer;
use crate::base::error::Result;
use crate::base::wording::quoted_list;
use crate::base::workers;
use crate::program::erased::ErasedModel;
use crate::program::info::{Axis, Drawable};
use crate::results::comparison::log_sum_exp;
use crate::results::comparison::rows::Rows;
use crate::results::comparison::smoothing::{Weights, greatest_good_k, tail_length};
use crate::results::comparison::tally::LeftOut;
use crate::run::initial::plan::Plan;
use crate::run::initial::starter::draw_start;

/// The fit is thinned to this many draws, since each is scored many times.
const MOST_DRAWS: usize = 1000;

/// The size of each set of values, in each attempt.
const SET_SIZES: [usize; 3] = [32, 128, 512];

/// An attempt after the first is made only if it scores no more events than this.
const MOST_EVENTS: f64 = 4e9;

/// The sets are large enough if a draw's own value has no more than this share of their likelihood, on average.
const OWN_SHARE: f64 = 0.1;

/// Above this share, the weights make too little of the group's pull on the shared latents.
const DOUBTFUL_SHARE: f64 = 0.3;

const GROUPS_AT_ONCE: usize = 10_000;

pub(super) struct Integration<'a> {
    pub model: &'a ErasedModel,
    pub fitted: &'a Fitted,
    pub units: &'a Units,
    pub latents: &'a [usize],
    pub seed: u64,
}

/// One group's log likelihoods at one draw.
#[derive(Clone, Copy)]
struct Sums {
    own: f64,
    /// Of each set, the first of which has `own` in it.
    sets: [f64; 2],
}

impl Integration<'_> {
    /// How many of the fit's draws are used.
    pub fn draws(&self) -> usize {
        self.fitted.draws().min(MOST_DRAWS)
    }

    /// There is a scorer for each thread. It may also give a warning.
    pub fn leave_each_out(&self, scorers: &mut [Box<dyn Scorer>]) -> Result<(Vec<LeftOut>, Option<String>)> {
        let (count, mut found) = (self.units.count(), Vec::new());
        let is_settled = |&(figures, own_share): &(LeftOut, f64)| {
            figures.is_reliable(greatest_good_k(self.draws())) && own_share <= OWN_SHARE
        };
        let events = 2.0 * self.draws() as f64 * self.units.groups.as_ref().map_or(0, Vec::len) as f64;
        for first in (0..count).step_by(GROUPS_AT_ONCE) {
            let (groups, mut attempt) = (first..count.min(first + GROUPS_AT_ONCE), Vec::new());
            for size in SET_SIZES {
                if !attempt.is_empty() && (attempt.iter().all(is_settled) || events * size as f64 > MOST_EVENTS) {
                    break;
                }
                let score = |scorer: &mut Box<dyn Scorer>, draw| self.score(&mut **scorer, draw, groups.clone(), size);
                let sums = workers::share(scorers, 0..self.draws(), score).into_iter().collect::<Result<Vec<_>>>()?;
                let of_group = |at: usize| leave_out(&Vec::from_iter(sums.iter().map(|draw| draw[at])), size);
                attempt = (0..groups.len()).map(of_group).collect();
            }
            found.extend(attempt);
        }
        let rows = Rows::new(self.units.layouts.clone(), &[]);
        let doubtful = quoted_list((0..count).filter(|&at| found[at].1 > DOUBTFUL_SHARE).map(|at| rows.name(at)));
        let warning = (!doubtful.is_empty()).then(|| {
            format!("few draws from the prior come near the data of {doubtful}, so elpd may be a little too high there")
        });
        Ok((found.into_iter().map(|(figures, _)| figures).collect(), warning))
    }

    fn score(&self, scorer: &mut dyn Scorer, draw: usize, groups: Range<usize>, size: usize) -> Result<Vec<Sums>> {
        let (Fitted { points, length, .. }, bound) = (self.fitted, &*self.model.bound);
        let mut batch = points[draw * self.fitted.draws() / self.draws() * length..][..*length].to_vec();
        let plan = Plan::redrawing(bound, &batch[..bound.dim()], self.latents);
        for value in 1..2 * size {
            batch.extend(draw_start(self.model, &plan, self.seed, "group", 2 * size * draw + value)?.0.position);
            batch.extend_from_within(bound.dim()..*length);
        }
        let mut logs = vec![0.0; groups.len() * 2 * size];
        scorer.score(&batch, &mut |value, score| {
            for (logs, group) in logs.chunks_mut(2 * size).zip(groups.clone()) {
                // Rounding may make a wild value NaN.
                logs[value] = self.units.log_likelihood(group, score.events).max(f64::MIN);
            }
        });
        let sums = |logs: &[f64]| Sums { own: logs[0], sets: [&logs[..size], &logs[size..]].map(log_sum_exp) };
        Ok(logs.chunks(2 * size).map(sums).collect())
    }
}

/// Also gives the mean share of a draw's own value in the likelihood of its set.
fn leave_out(sums: &[Sums], size: usize) -> (LeftOut, f64) {
    let (draws, log_size) = (sums.len() as f64, (size as f64).ln());
    let weights = Weights::smoothed(&Vec::from_iter(sums.iter().map(|own| -own.sets[0])), tail_length(sums.len(), 1.0));
    let weighted = Vec::from_iter(sums.iter().zip(&weights.shares).map(|(own, share)| own.sets[1] + share.ln()));
    let fitted = log_sum_exp(&Vec::from_iter(sums.iter().map(|own| own.sets[1]))) - draws.ln();
    let figures =
        LeftOut { elpd: log_sum_exp(&weighted) - log_size, fitted: fitted - log_size, pareto_k: weights.pareto_k };
    let own_share = sums.iter().map(|own| (own.own - own.sets[0]).exp()).sum::<f64>() / draws;
    (figures, own_share)
}

/// The latents that have an element for each group, if each element bears on its own group's observations, which are
/// among `observed`, and on nothing else. Otherwise there are none.
pub(super) fn own_latents(model: &ErasedModel, fitted: &Fitted, grouping: &Grouping, observed: &[usize]) -> Vec<usize> {
    let (bound, info) = (&*model.bound, model.bound.info);
    let Some(dim) = grouping.dim else { return Vec::new() };
    let is_own =
        |&v: &usize| info.variables[v].is_latent_along(dim) && bound.coordinates(v) > 0 && !fitted.conditioned[v];
    let own = Vec::from_iter(info.latents().filter(is_own));
    let reads_own = |roots: &[usize]| {
        let inputs = info.ancestry(roots.iter().copied(), |_| true);
        own.iter().any(|&latent| inputs[latent])
    };
    let stays_in_its_group = |v: usize| {
        let variable = &info.variables[v];
        let along = |axes: &[Axis]| axes.iter().filter(|axis| axis.dim() == Some(dim)).count();
        let events = &variable.axes[variable.axes.len() - variable.event_axes..];
        let crosses = [Reach::Others, Reach::AllLatents, Reach::ByInteger].map(|reach| (v, Use::Axis(dim, reach)));
        let suits_its_role = match variable.role {
            _ if variable.treatment == Treatment::Generated => true,
            Role::Latent => {
                let inputs = info.random_inputs(variable.parents.iter().copied());
                let is_placed = |&input: &usize| info.variables[input].treatment == Treatment::Moved;
                let is_drawable = variable.draw == Drawable::Yes && inputs.iter().all(is_placed);
                own.contains(&v) && along(variable.axes) == 1 && is_drawable
            }
            Role::Observed(_) => observed.contains(&v) && bound.coordinates(v) == 0,
            Role::Deterministic { .. } => true,
        };
        let is_across = crosses.iter().any(|found| model.statistics().reuse.uses.contains(found));
        suits_its_role && along(variable.axes) <= 1 && along(events) == 0 && !is_across
    };
    let other_indices = (0..info.data.len()).filter(|&at| Some(at) != grouping.data).map(|at| info.data[at].element);
    let mut indices = other_indices.chain(info.variables.iter().map(|variable| variable.element));
    let is_separate = (0..info.variables.len()).filter(|&v| reads_own(&[v])).all(stays_in_its_group)
        && !info.terms.iter().any(|term| term.variable.is_none() && reads_own(term.reads))
        && !indices.any(|element| element == Element::Index(dim));
    if is_separate { own } else { Vec::new() }
}
