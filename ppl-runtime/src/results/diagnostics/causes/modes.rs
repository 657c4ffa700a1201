//! Chains that each mix well, but in different places.

use super::evidence::{ChainDraws, Evidence};
use super::figures::figure;
use crate::base::sorting::Arrange;
use crate::results::diagnostics::autocovariance::mean_of;
use crate::results::verdict::{Problem, ProblemKind, chain_list, first_few};

/// How one suspect divides the chains.
struct Split<'a> {
    suspect: usize,
    groups: Vec<Vec<&'a ChainDraws>>,
    /// The narrowest gap between groups, and that gap over the widest chain's own range.
    gap: f64,
    clearness: f64,
}

pub(super) fn problem(evidence: &Evidence) -> Option<Problem> {
    let mut splits: Vec<Split> = (0..evidence.suspects.len()).filter_map(|suspect| split(evidence, suspect)).collect();
    let merit = |split: &Split| (evidence.suspects[split.suspect].is_parameter(), split.groups.len());
    splits.arrange_by(|a, b| merit(b).cmp(&merit(a)).then(b.clearness.total_cmp(&a.clearness)));
    let elements: Vec<String> = splits.iter().map(|split| evidence.suspects[split.suspect].name()).collect();
    let Split { suspect, groups, gap, .. } = splits.first()?;

    let mean_lp = |group: &Vec<&ChainDraws>| {
        let means = group.iter().map(|chain| Some(mean_of(&chain.lp.as_ref()?.draws, |lp| lp) / group.len() as f64));
        means.sum::<Option<f64>>()
    };
    let places = groups.iter().map(|group| {
        let value = group.iter().map(|chain| chain.series[*suspect].median / group.len() as f64).sum();
        let lp = mean_lp(group).map(|lp| format!(" (mean `lp` {lp:.1})")).unwrap_or_default();
        format!("near {} in {}{lp}", figure(value, *gap), chain_list(&numbers(group)))
    });
    let finding = format!("The chains are in {} modes: `{}` is {}.", groups.len(), elements[0], first_few(places));

    // A tenth of the range is a third of a standard deviation.
    let widths = evidence.chains.iter().filter_map(|chain| Some(chain.lp.as_ref()?.width()));
    let tolerance = 0.1 * widths.fold(0.0, f64::max);
    let agrees = |group| mean_lp(group).zip(mean_lp(&groups[0])).is_some_and(|(a, b)| (a - b).abs() <= tolerance);
    let advice = if groups.iter().all(agrees) {
        "They fit equally well, as when labels can be switched or signs flipped. If so, pick one with \
         `#[ordered]` or `#[bounds(0.0..)]`. If not, `smc()` can weigh the modes."
    } else {
        "The number of chains in a mode says nothing of its mass, and more draws will not help. Use `smc()` \
         to weigh the modes, or priors that rule out those that make no sense."
    };
    let mut chains: Vec<usize> = groups.iter().flat_map(|group| numbers(group)).collect();
    chains.sort_unstable();
    Some(Problem { elements, chains, ..Problem::new(ProblemKind::Modes, finding, advice) })
}

fn numbers(group: &[&ChainDraws]) -> Vec<usize> {
    let mut numbers: Vec<usize> = group.iter().map(|chain| chain.number).collect();
    numbers.sort_unstable();
    numbers
}

/// Groups the chains that have settled, wherever their central ranges do not overlap.
fn split<'a>(evidence: &'a Evidence, suspect: usize) -> Option<Split<'a>> {
    let mut chains: Vec<_> = evidence.chains.iter().filter(|chain| chain.series[suspect].has_settled()).collect();
    // Among many wandering chains, a few look settled by chance.
    if 4 * chains.len() < 3 * evidence.chains.len() {
        return None;
    }
    chains.arrange_by(|a, b| a.series[suspect].low.total_cmp(&b.series[suspect].low));
    let mut groups: Vec<Vec<&ChainDraws>> = Vec::new();
    let (mut reach, mut gap, mut widest) = (f64::NEG_INFINITY, f64::INFINITY, 0.0_f64);
    for chain in chains {
        let series = &chain.series[suspect];
        match groups.last_mut() {
            Some(group) if series.low <= reach => group.push(chain),
            _ => {
                gap = gap.min(series.low - reach);
                groups.push(vec![chain]);
            }
        }
        (reach, widest) = (reach.max(series.high), widest.max(series.width()));
    }
    (groups.len() > 1).then_some(Split { suspect, groups, gap, clearness: gap / widest })
}
