//! Chains whose first kept draws were still on their way to the posterior.
//!
//! Ranks hide a few far draws from R-hat and the effective sample size, but not from a mean.

use super::evidence::FEWEST_DRAWS;
use super::figures::rounded;
use crate::base::error::Result;
use crate::results::diagnostics::ranks::quantile;
use crate::results::diagnostics::scan::{for_each_draw, statistic};
use crate::results::trace::array::Block;
use crate::results::trace::group::Group;
use crate::results::verdict::{Problem, ProblemKind, chain_list};

/// How many later draws stand for a chain's bulk.
const MOST_DRAWS: usize = 2048;
/// The lower tail of `lp` falls off about exponentially, on a scale of 1 or more. So a settled chain begins
/// this far below its median, or this many times further than its 10% quantile, about once in a million.
const LEAST_DROP: f64 = 15.0;
const TAIL_LENGTHS: f64 = 10.0;

pub(crate) fn problem(stats: &Group) -> Result<Option<Problem>> {
    // Particles have no order.
    let Some(lp) = statistic(stats, "lp").filter(|_| stats.find("log_marginal_likelihood").is_none()) else {
        return Ok(None);
    };
    let (mut chains, mut longest, mut deepest, mut draws) = (Vec::new(), 1, 0.0_f64, Vec::new());
    for (position, chain) in stats.chains().iter().enumerate().filter(|(_, chain)| chain.draws >= FEWEST_DRAWS) {
        let half = chain.draws / 2;
        let rows = vec![(position, 0..1), (position, half..chain.draws)];
        lp.read_block(&Block { elements: 0..1, chains: rows, stride: half.div_ceil(MOST_DRAWS) }, &mut draws)?;
        let (first, later) = (draws[0], &mut draws[1..]);
        if !later.iter().all(|&lp| lp > first) {
            continue;
        }
        later.sort_unstable_by(f64::total_cmp);
        let (lowest, median) = (later[0], quantile(later, 0.5));
        // The last term allows for a low mode that is seldom visited.
        let allowed = LEAST_DROP.max(TAIL_LENGTHS * (median - quantile(later, 0.1))).max(2.0 * (median - lowest));
        if median - first > allowed {
            let mut length = 0;
            for_each_draw(lp, position, half, |draw, lp| length += usize::from(draw == length && lp < lowest))?;
            chains.push(chain.number);
            (longest, deepest) = (longest.max(length), deepest.max(median - first));
        }
    }
    let finding = format!(
        "Warm-up was too short: in {}, `lp` begins up to {} below its later draws, and is low as late as draw {}.",
        chain_list(&chains),
        rounded(deepest),
        longest - 1,
    );
    let advice = "Those draws distort means and standard deviations. Raise `tune`, or start nearer with `initvals`.";
    Ok((!chains.is_empty()).then(|| Problem { chains, ..Problem::new(ProblemKind::ShortWarmup, finding, advice) }))
}
