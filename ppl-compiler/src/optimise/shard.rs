//! Cuts long sums into shards, which threads share.

use super::Pass;
use super::plan::{Plan, ROWS_PER_SHARD, Workload, parts};
use crate::ir::{Graph, Id, Op};

pub const PASS: Pass = Pass { on_plan: Some(shard), ..Pass::named(ppl_abi::SHARD) };

const MAX_SHARDS: u32 = 16;
/// Every shard repeats the work outside the long sums, which must be this many times less.
const REPEATED_SHARE: f64 = 32.0;

fn shard(graph: &mut Graph, workload: &Workload, plan: &mut Plan) {
    let divided = workload.loops.iter().map(|&(range, _)| {
        let (long, passes) = (parts(graph, range).0, graph.passes(range));
        graph.select_or(long, passes, 0.0)
    });
    let divided: Vec<Id> = divided.collect();
    plan.entries.divided_rows = graph.total(&divided);
    let undivided = graph.sub(workload.rows, plan.entries.divided_rows);
    plan.entries.repeated_work = graph.add(workload.outside, undivided);

    let (repeated, least) = (graph.scale(REPEATED_SHARE / 2.0, workload.outside), graph.real(ROWS_PER_SHARD));
    let least = graph.op(Op::Max, &[repeated, least]);
    for count in (1..=MAX_SHARDS.ilog2()).map(|power| f64::from(1 << power)).filter(|_| !workload.loops.is_empty()) {
        let (needed, count) = (graph.scale(count, least), graph.real(count));
        let enough = graph.at_most(needed, workload.rows);
        plan.entries.shards = graph.select(enough, count, plan.entries.shards);
    }
    plan.sharded.clone_from(&workload.loops);
}
