//! Tells the user what the compiler did to their model.

use ppl_abi::{LANES, SHARD, WorkPlan};

use super::bound::Bound;

pub(crate) fn explain(bound: &Bound) -> String {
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
    lines.join("\n")
}
