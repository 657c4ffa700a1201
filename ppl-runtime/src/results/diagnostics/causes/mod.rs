//! Why a fit is bad, in the user's own names, from the trace alone.

mod drift;
mod evidence;
mod figures;
mod gathering;
mod modes;
mod ridges;
mod stranded;
#[cfg(test)]
mod tests;
pub(super) mod transient;

pub(super) use evidence::Element;
use evidence::Evidence;

use crate::base::error::Result;
use crate::results::trace::group::Group;
use crate::results::verdict::{Problem, ProblemKind};

/// Adds what can be said of the causes of the `problems`. It reads nothing if there are none.
pub(super) fn explain(
    problems: &mut Vec<Problem>,
    posterior: &Group,
    stats: Option<&Group>,
    worst: &[Element],
) -> Result<()> {
    let divergences = problems.iter_mut().find(|problem| problem.kind == ProblemKind::Divergences);
    if let Some((divergences, stats)) = divergences.zip(stats) {
        gathering::locate(divergences, posterior, stats)?;
    }
    let causes = of_poor_mixing(posterior, stats, worst, problems)?;
    if !causes.is_empty() {
        let symptoms =
            problems.iter_mut().filter(|problem| matches!(problem.kind, ProblemKind::RHat | ProblemKind::Ess));
        symptoms
            .for_each(|symptom| "The chains have not mixed; a likely cause follows.".clone_into(&mut symptom.advice));
    }
    // No warm-up is long enough to reach the end of a drift or a ridge.
    if causes.iter().any(|cause| cause.kind == ProblemKind::Unidentified) {
        problems.retain(|problem| problem.kind != ProblemKind::ShortWarmup);
    }
    problems.extend(causes);
    Ok(())
}

/// They are sought among the `worst` elements.
fn of_poor_mixing(
    posterior: &Group,
    stats: Option<&Group>,
    worst: &[Element],
    symptoms: &[Problem],
) -> Result<Vec<Problem>> {
    use ProblemKind::{Ess, RHat, Stuck, TreeDepth};
    if !symptoms.iter().any(|problem| matches!(problem.kind, Stuck | RHat | Ess | TreeDepth)) {
        return Ok(Vec::new());
    }
    let mut evidence = Evidence::gather(posterior, stats, worst)?;
    // Then `lp` is without bound too, and comparing the chains by it means nothing.
    if let Some(problem) = drift::overflow(&evidence) {
        return Ok(vec![problem]);
    }
    let stuck = symptoms.iter().find(|problem| problem.kind == Stuck).map_or(&[][..], |problem| &problem.chains);
    let mut causes = stranded::problems(&evidence, stuck);
    let is_lost = |number: &usize| stuck.contains(number) || causes.iter().any(|cause| cause.chains.contains(number));
    evidence.chains.retain(|chain| !is_lost(&chain.number));
    if !evidence.chains.is_empty() {
        causes.extend(modes::problem(&evidence));
        let ridges = ridges::problem(&evidence);
        let drift = drift::problem(&evidence, ridges.as_ref().map_or(&[], |problem| &problem.elements));
        causes.extend(ridges.into_iter().chain(drift));
    }
    Ok(causes)
}
