//! Parameters that nothing holds in place, as under an improper posterior.

use super::evidence::{Element, Evidence, Series};
use super::figures::rounded;
use crate::base::sorting::Arrange;
use crate::results::verdict::{Problem, ProblemKind, first_few};

/// No sound model has a parameter this large.
const ABSURD: f64 = 1e100;
/// Warm-up keeps lengthening the steps of a parameter that meets no resistance, so it soon passes this.
const VAST: f64 = 1e8;

/// The parameters that have run past the largest float.
pub(super) fn overflow(evidence: &Evidence) -> Option<Problem> {
    let elements: Vec<String> = evidence.overflowed.iter().map(Element::name).collect();
    (!elements.is_empty()).then(|| unbounded(elements, "infinity"))
}

/// Elements that are `explained` by a ridge are left out.
pub(super) fn problem(evidence: &Evidence, explained: &[String]) -> Option<Problem> {
    let mut drifting = Vec::new();
    for (suspect, element) in evidence.suspects.iter().enumerate() {
        let ends = evidence.series(suspect).flat_map(|series| [series.low, series.high]);
        let furthest = ends.max_by(|a, b| a.abs().total_cmp(&b.abs()))?;
        let unsettled = evidence.series(suspect).filter(|series| !series.has_settled()).count();
        let runs_away = 2 * unsettled >= evidence.chains.len() && evidence.series(suspect).any(|s| s.width() > VAST);
        let drifts = furthest.abs() > ABSURD || runs_away || wanders_at_no_cost(evidence, suspect);
        if drifts && element.is_parameter() && !explained.contains(&element.name()) {
            drifting.push((furthest, element.name()));
        }
    }
    drifting.arrange_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    let furthest = rounded(drifting.first()?.0);
    Some(unbounded(drifting.into_iter().map(|(_, name)| name).collect(), &furthest))
}

fn unbounded(elements: Vec<String>, furthest: &str) -> Problem {
    let names = first_few(elements.iter().map(|name| format!("`{name}`")));
    let finding = format!("Nothing seems to hold {names} in place: the draws drift as far as {furthest}.");
    let advice = "Under a flat or very vague prior the posterior may be improper, as when no data bears on a \
                  parameter or a predictor separates the outcomes. Give it a proper prior of a plausible scale.";
    Problem { elements, ..Problem::new(ProblemKind::Unidentified, finding, advice) }
}

/// Whether every chain is a random walk in this suspect, while `lp` takes no notice.
fn wanders_at_no_cost(evidence: &Evidence, suspect: usize) -> bool {
    let is_walk = |series: &Series| series.draws.len() >= 500 && series.mixing.ess_bulk < 10.0;
    let is_steady = |lp: &Series| lp.has_settled() || lp.width() == 0.0;
    evidence.chains.len() > 1
        && evidence.series(suspect).all(is_walk)
        && evidence.chains.iter().all(|chain| chain.lp.as_ref().is_some_and(is_steady))
}
