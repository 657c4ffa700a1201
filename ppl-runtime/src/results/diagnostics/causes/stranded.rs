//! Chains that never reached the bulk of the posterior, or hardly move.

use super::evidence::{ChainDraws, Element, Evidence, Series};
use super::figures::{figure, rounded};
use crate::results::verdict::{Problem, ProblemKind, chain_list};

/// Those that are `stuck` have been reported as not moving already.
pub(super) fn problems(evidence: &Evidence, stuck: &[usize]) -> Vec<Problem> {
    // A flag, or the `lp` of a flat density, may rightly keep its value while the chain moves.
    let shows_moves = evidence.suspects.iter().any(Element::is_parameter);
    let halts = |chain: &ChainDraws| shows_moves && mostly_repeats(chain);
    let moving = evidence.chains.iter().filter(|chain| !halts(chain));
    // The neck of a funnel is high and empty, so a chain that has settled is the better yardstick.
    let best = moving.filter_map(|chain| Some((chain.number, chain.lp.as_ref()?))).max_by(|(_, a), (_, b)| {
        let is_sound = |lp: &Series| lp.has_settled() && lp.width() > 0.5;
        is_sound(a).cmp(&is_sound(b)).then(a.median.total_cmp(&b.median))
    });
    let (mut low, mut slow, mut highest) = (Vec::new(), Vec::new(), f64::NEG_INFINITY);
    for chain in &evidence.chains {
        match chain.lp.as_ref().zip(best) {
            Some((lp, (_, best))) if is_far_below(lp, best) => {
                low.push(chain.number);
                highest = highest.max(lp.median);
            }
            _ if stuck.contains(&chain.number) => {}
            Some((lp, (_, best))) if is_frozen(lp, best) => slow.push(chain.number),
            _ if halts(chain) => slow.push(chain.number),
            _ => {}
        }
    }
    let mut problems = Vec::new();
    if let Some((number, best)) = best.filter(|_| !low.is_empty()) {
        let finding = format!(
            "Stranded: {} stayed far below chain {number}, with `lp` {} {} against {}.",
            chain_list(&low),
            if low.len() == 1 { "near" } else { "at best near" },
            figure(highest, best.median - highest),
            figure(best.median, best.median - highest),
        );
        let advice = "Such draws spoil every summary. Start near a better chain's draws with `initvals`, tighten \
                      vague priors on scales, or tune for longer. If it is a mode, `smc()` can weigh it.";
        problems.push(Problem { chains: low, ..Problem::new(ProblemKind::Stranded, finding, advice) });
    }
    if !slow.is_empty() {
        let first = evidence.chains.iter().find(|chain| chain.number == slow[0]).and_then(|chain| chain.lp.as_ref());
        let place = first.filter(|_| slow.len() == 1).map(|lp| format!(", with `lp` near {}", rounded(lp.median)));
        let finding = format!("Stranded: {} hardly moved{}.", chain_list(&slow), place.unwrap_or_default());
        let advice = "The step size does not suit that region. Raise `target_accept`, tune for longer, or start \
                      elsewhere with `initvals`.";
        problems.push(Problem { chains: slow, ..Problem::new(ProblemKind::Stranded, finding, advice) });
    }
    problems
}

fn is_far_below(lp: &Series, best: &Series) -> bool {
    // Chains that are still wandering may yet cross a modest gap.
    let margin = if best.has_settled() { lp.width().clamp(10.0, 100.0) } else { 1000.0 };
    lp.high < best.low - margin
}

fn is_frozen(lp: &Series, best: &Series) -> bool {
    best.has_settled() && best.width() > 0.5 && !lp.has_settled() && lp.width() < 0.05 * best.width()
}

/// Whether nine draws in ten are the same as the one before.
fn mostly_repeats(chain: &ChainDraws) -> bool {
    let all = || chain.series.iter().chain(&chain.lp);
    all().next().is_some_and(|first| {
        let moves = (1..first.draws.len()).filter(|&at| all().any(|series| series.draws[at] != series.draws[at - 1]));
        10 * moves.count() < first.draws.len()
    })
}
