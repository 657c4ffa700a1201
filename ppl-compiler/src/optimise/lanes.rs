//! Puts several points in the lanes, where the rows of one cannot fill them.

use super::Pass;
use super::plan::{Plan, Workload};
use crate::ir::Graph;

pub const PASS: Pass = Pass { on_plan: Some(points_in_lanes), ..Pass::named(ppl_abi::LANES) };

/// It pays when at least one part in this many of the work is sequential.
const SEQUENTIAL_SHARE: f64 = 4.0;

fn points_in_lanes(graph: &mut Graph, workload: &Workload, plan: &mut Plan) {
    let Some(sequential) = workload.sequential else { return };
    let weighted = graph.scale(SEQUENTIAL_SHARE, sequential);
    plan.entries.points_in_lanes = graph.at_most(workload.rows, weighted);
    plan.has_points_in_lanes = true;
}
