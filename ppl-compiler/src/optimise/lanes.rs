//! Puts several points in the lanes, where the rows of one cannot fill them.

use super::Pass;
use super::plan::{Plan, Workload};
use crate::ir::Graph;

pub const PASS: Pass = Pass { on_plan: Some(points_in_lanes), ..Pass::named(ppl_abi::LANES) };

/// Four points must take at most this many times as long as one. Any less than four is a gain on one core,
/// but the plan cannot know that there are no more.
const MOST_SLOWING: f64 = 3.0;

fn points_in_lanes(graph: &mut Graph, workload: &Workload, plan: &mut Plan) {
    if !workload.is_partly_sequential {
        return;
    }
    let (together, alone) = (workload.profile.time_of_points(graph), workload.profile.best_time(graph));
    let allowed = graph.scale(MOST_SLOWING, alone);
    plan.entries.points_in_lanes = graph.at_most(together, allowed);
    plan.has_points_in_lanes = graph.as_bool(plan.entries.points_in_lanes) != Some(false);
}
