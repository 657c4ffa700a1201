//! Tells the user what the compiler did to their model.

use ppl_abi::{LANES, SHARD, WorkPlan};

use super::bound::Bound;
use super::kernels::Costs;
use crate::base::sorting::Arrange;

/// Statements with a smaller share of the time, and loops with fewer passes, are not worth a line.
const LEAST_SHARE: f64 = 0.05;
const FEWEST_PASSES: f64 = 16.0;

pub(crate) fn explain(bound: &Bound, costs: fn(&Bound) -> Costs) -> String {
    let mut lines = vec![format!("{}: {} unconstrained coordinates", bound.info.name, bound.dim())];
    lines.extend(bound.info.rewrites.iter().map(|line| format!("  {line}")));
    // These two depend on the extents, so only the bound model knows.
    match bound.work_plan() {
        WorkPlan { shards: shards @ 2.., .. } => {
            lines.push(format!("  {SHARD}: long sums are cut into {shards} parts, which threads share"));
        }
        WorkPlan { points_in_lanes: true, .. } => {
            lines.push(format!("  {LANES}: most of the work is sequential, so chains share the vector lanes"));
        }
        _ => {}
    }
    lines.extend(bound.obstacles.iter().cloned());
    if bound.has_density() {
        lines.extend(where_time_goes(bound, &costs(bound)));
    }
    lines.join("\n")
}

fn where_time_goes(bound: &Bound, costs: &Costs) -> Vec<String> {
    let [cycles, passes] = costs.amounts.as_slice() else { return Vec::new() };
    let total: f64 = cycles.iter().sum();
    let mut shares = Vec::from_iter(cycles.iter().map(|cycles| cycles / total).zip(costs.statements));
    shares.arrange_by(|a, b| b.0.total_cmp(&a.0));
    let statements = shares.iter().enumerate().take_while(|(rank, (share, _))| *rank == 0 || *share >= LEAST_SHARE);
    let statements =
        statements.map(|(_, &(share, &term))| format!("  {:.0}% {}", 100.0 * share, bound.info.terms[term].text));
    let loops = passes.iter().zip(costs.scalar_loops).filter(|(passes, _)| **passes >= FEWEST_PASSES);
    let loops = loops.map(|(passes, text)| format!("  {passes:.0} passes {text}"));
    let sections =
        [("Time, estimated from the sizes:", Vec::from_iter(statements)), ("Not in vector lanes:", loops.collect())];
    let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
    sections.flat_map(|(heading, lines)| [heading.to_owned()].into_iter().chain(lines)).collect()
}
