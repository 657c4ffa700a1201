//! The part of the verdict that reads the posterior's draws.

use std::collections::BTreeSet;

use super::causes::Element;
use super::circle;
use super::estimates::{Estimator, FEWEST_DRAWS, Halves, Mixing, R_HAT_LIMIT, has_nan, is_constant, must_move};
use super::scan::{Selection, sampled_arrays};
use super::screen::Screen;
use crate::base::sorting::Arrange;
use crate::results::trace::array::Array;
use crate::results::trace::group::Group;
use crate::results::trace::layout::Freedom;
use crate::results::verdict::{Problem, ProblemKind, chain_list};

/// Longer chains are thinned to this, which bounds time and memory. A chain that mixes slowly
/// enough to break a limit loses almost nothing by it.
const MOST_DRAWS: usize = 4096;

#[derive(Default)]
struct Finding {
    still_chains: Vec<usize>,
    strays: Vec<usize>,
    has_nan: bool,
    /// `None` where there is no cause to look closer.
    mixing: Option<Mixing>,
}

/// An element that breaks a limit, and by what figure.
struct Offender<'a> {
    array: &'a Array,
    element: usize,
    figure: f64,
}

/// Also gives the elements that mix too slowly, the worst first.
pub(super) fn problems(posterior: &Group) -> (Vec<Problem>, Vec<Element<'_>>) {
    let selection = Selection::thinned(posterior, MOST_DRAWS);
    let halves = Halves::of_group(posterior, &selection.lengths());
    if halves.chain_count() == 0 {
        let finding = format!("No chain has the {FEWEST_DRAWS} draws that diagnostics need.");
        return (vec![Problem::new(ProblemKind::Ess, finding, "Take more draws.")], Vec::new());
    }
    let arrays = sampled_arrays(posterior);
    let examine = |(screen, estimator): &mut (Screen, Estimator), array: &Array, _, draws: &[f64]| {
        if has_nan(draws) {
            return Finding { has_nan: true, ..Finding::default() };
        }
        let mut angles = Vec::new();
        if array.layout.circular {
            angles.extend_from_slice(draws);
            circle::unwrap(&mut angles);
        }
        let draws = if array.layout.circular { &angles } else { draws };
        let doubtful = !is_constant(draws) && !screen.clears(&halves, draws);
        let mixing = doubtful.then(|| estimator.mixing(&halves, draws));
        Finding {
            still_chains: halves.still_chains(draws).collect(),
            strays: halves.strays(draws),
            has_nan: false,
            mixing,
        }
    };

    let least_ess = halves.least_ess();
    let (mut problems, mut stuck_chains, mut strays) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    let [mut stuck, mut undefined, mut apart, mut slow, mut astray] = [const { Vec::new() }; 5];
    for (&array, findings) in arrays.iter().zip(selection.scan(&arrays, examine)) {
        let findings = findings.unwrap_or_else(|error| {
            problems.push(Problem::unreadable(&error));
            Vec::new()
        });
        // Most elements of data with gaps are constant, but in each chain some must move.
        let all_still = |chain: &usize| {
            array.layout.freedom == Freedom::Gaps && findings.iter().all(|finding| finding.still_chains.contains(chain))
        };
        for (element, finding) in findings.iter().enumerate() {
            let offender = |figure| Offender { array, element, figure };
            let counts = |chain: &&usize| must_move(array, element) || (element == 0 && all_still(chain));
            let chains: Vec<_> = finding.still_chains.iter().filter(counts).collect();
            if !chains.is_empty() {
                stuck.push(offender(0.0));
                stuck_chains.extend(chains.into_iter().map(|&at| posterior.chains()[at].number));
            }
            if !finding.strays.is_empty() {
                astray.push(offender(0.0));
                strays.extend(finding.strays.iter().map(|&at| posterior.chains()[at].number));
            }
            if finding.has_nan {
                undefined.push(offender(0.0));
            }
            if let Some(Mixing { r_hat, ess_bulk, ess_tail }) = finding.mixing {
                if r_hat > R_HAT_LIMIT {
                    apart.push(offender(r_hat));
                }
                if ess_bulk.min(ess_tail) < least_ess {
                    slow.push(offender(ess_bulk.min(ess_tail)));
                }
            }
        }
    }
    apart.arrange_by(|a, b| b.figure.total_cmp(&a.figure));
    slow.arrange_by(|a, b| a.figure.total_cmp(&b.figure));

    let [stuck_chains, strays] = [stuck_chains, strays].map(Vec::from_iter);
    let mut report = |kind, offenders: &[Offender], opening: String, places, advice| {
        if !offenders.is_empty() {
            let mut problem = Problem::new(kind, format!("{opening} {}.", list(offenders, places)), advice);
            problem.elements = offenders.iter().map(|o| o.array.element_name(o.element)).collect();
            problem.chains = match kind {
                ProblemKind::Stuck => stuck_chains.clone(),
                ProblemKind::Stranded => strays.clone(),
                _ => Vec::new(),
            };
            problems.push(problem);
        }
    };
    report(
        ProblemKind::Stuck,
        &stuck,
        format!("Stuck: {} never moved", chain_list(&stuck_chains)),
        None,
        "These are not draws from the posterior. Look for a start on a boundary, a jump in the \
         density, or parameters on very different scales.",
    );
    report(
        ProblemKind::Stranded,
        &astray,
        format!("Stranded: {} stayed far from the others in", chain_list(&strays)),
        None,
        "Such draws distort means and standard deviations. Tune for longer, or look for another mode.",
    );
    report(
        ProblemKind::NotANumber,
        &undefined,
        "Some draws are NaN in".to_owned(),
        None,
        "Look for the logarithm or root of a negative number, or 0 / 0, in its definition.",
    );
    let statistic = match halves.chain_count() {
        _ if halves.is_nested() => "Nested R-hat",
        1 => "R-hat of the chain's two halves",
        _ => "R-hat",
    };
    report(
        ProblemKind::RHat,
        &apart,
        format!("{statistic} is above {R_HAT_LIMIT} for"),
        Some(3),
        "The chains have not mixed. Tune and draw for longer; if they still disagree, look for \
         several modes or parameters that the data cannot tell apart.",
    );
    report(
        ProblemKind::Ess,
        &slow,
        format!("The effective sample size is below {least_ess} for"),
        Some(0),
        "Means and intervals are imprecise. Take more draws, or reparameterise.",
    );
    // What breaks both limits is listed once.
    let is_apart: BTreeSet<_> = apart.iter().map(|o| (o.array.name(), o.element)).collect();
    let worst = apart.iter().chain(slow.iter().filter(|o| !is_apart.contains(&(o.array.name(), o.element))));
    (problems, worst.map(|o| Element { array: o.array, index: o.element }).collect())
}

/// Names the first few, with their figures to so many places.
fn list(offenders: &[Offender], places: Option<usize>) -> String {
    const NAMED: usize = 4;
    let named = offenders.iter().take(NAMED).map(|Offender { array, element, figure }| {
        let name = array.element_name(*element);
        match places {
            Some(_) if *figure >= 1e6 => format!("{name} ({figure:.1e})"),
            Some(places) => format!("{name} ({figure:.places$})"),
            None => name,
        }
    });
    let named = named.collect::<Vec<_>>().join(", ");
    match offenders.len().saturating_sub(NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
