//! Chooses among a few kinds of weights, by how nearly normal each makes the recent draws.

use ppl_abi::Spelling;

use super::remainder::Remainder;
use super::sample::Sample;
use crate::backends::centring::{CentringMap, Weights};

/// The map costs time, so it must shrink some coordinate's misfit by this factor.
const WORTHWHILE: f64 = 1.15;

/// The same, for a map that makes each step this many times as slow. Effective draws rise at least as
/// the square of that factor. Up to a doubling is allowed for, since fewer divergences are worth that.
pub(super) fn least_gain(slowing: f64) -> f64 {
    WORTHWHILE * (slowing / 2.0).max(1.0).sqrt()
}

/// A gain of this factor on some coordinate makes the step size worth finding afresh.
const LARGE: f64 = 1.3;

pub(super) struct Choice {
    /// `None` for the model's own coordinates.
    pub weights: Option<Weights>,
    pub is_large: bool,
}

struct Trial {
    weights: Weights,
    misfits: Vec<f64>,
    total: f64,
}

impl Trial {
    fn new(map: &mut CentringMap, sample: &Sample<'_>, weights: Weights) -> Self {
        let misfits = sample.misfits(map, Some(&weights));
        Self::of(weights, misfits)
    }

    fn of(weights: Weights, misfits: Vec<f64>) -> Self {
        Self { weights, total: misfits.iter().sum(), misfits }
    }

    /// A trial that overflowed has a total of NaN, and never wins.
    fn or_better(self, other: Self) -> Self {
        if other.total < self.total { other } else { self }
    }
}

/// The largest factor by which one coordinate improves.
fn gain(before: &[f64], after: &[f64]) -> f64 {
    before.iter().zip(after).map(|(before, after)| before / after).fold(1.0, f64::max)
}

/// `None` keeps the coordinates as they are. `budget` counts the gradients spent since the last choice:
/// only a chain that is slow anyway tries a different kind for each variable.
pub(super) fn choose(
    map: &mut CentringMap,
    sample: &Sample<'_>,
    current: Option<&Weights>,
    budget: usize,
    least_gain: f64,
) -> Option<Choice> {
    let (dim, blocks) = (map.dim(), map.blocks().to_vec());
    let remainder = Remainder::fit(map, sample, current);
    let mut kinds = vec![Weights::as_written(dim, &blocks), remainder.marginal(), remainder.conditional()];
    let is_spelled = |spelling| blocks.iter().any(|block| block.spelling == spelling);
    kinds.extend(is_spelled(Spelling::Centred).then(|| Weights::non_centred(dim)));
    kinds.extend(is_spelled(Spelling::NonCentred).then(|| Weights::centred(dim)));
    let as_written = sample.misfits(map, None);
    let mut best = Trial::of(kinds[0].clone(), as_written.clone());
    for kind in &kinds[1..] {
        best = best.or_better(Trial::new(map, sample, kind.clone()));
    }
    let mixtures =
        blocks.iter().filter(|_| blocks.len() > 1).flat_map(|block| kinds.iter().map(move |kind| (block, kind)));
    for (block, kind) in mixtures.take(budget / (2 * sample.work_to_compare())) {
        if best.weights.data[block.range.clone()] != kind.data[block.range.clone()] {
            let mut weights = best.weights.clone();
            weights.copy_block(kind, block);
            best = best.or_better(Trial::new(map, sample, weights));
        }
    }
    let is_worthwhile = gain(&as_written, &best.misfits) >= least_gain;
    let Some(current) = current else {
        let is_large = gain(&as_written, &best.misfits) >= LARGE;
        return is_worthwhile.then_some(Choice { weights: Some(best.weights), is_large });
    };
    let before = sample.misfits(map, Some(current));
    let is_better = best.total < before.iter().sum();
    if !is_better && gain(&as_written, &before) >= least_gain {
        return None;
    }
    let is_large = gain(&before, &best.misfits) >= LARGE;
    Some(Choice { weights: is_worthwhile.then_some(best.weights), is_large })
}
