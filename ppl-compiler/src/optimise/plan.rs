//! How a density's work is spread: long sums over threads, or several points over lanes.
//!
//! The plan depends on the extents alone, never on the machine, so a seed gives the same draws on
//! any number of threads.

use ppl_abi::WorkPlan;

use super::Pass;
use crate::ir::loops::is_recurrence;
use crate::ir::profile::Profile;
use crate::ir::{Buffer, Graph, Id, Kind, Objective, Op, Range, Routine, Setting, Type};

/// Fewer rows than this do not repay handing them to another thread.
pub(super) const ROWS_PER_SHARD: f64 = 32_768.0;

/// How many times as long a density takes with its gradient.
const WITH_GRADIENT: f64 = 2.5;

/// How much work of each kind a density does, in terms of its extents.
pub struct Workload {
    /// The outermost loops, with the buffers that each adds to.
    pub loops: Vec<(Range, Vec<Buffer>)>,
    /// Their passes in all.
    pub rows: Id,
    /// The elements of the arrays and sums outside those loops.
    pub outside: Id,
    /// Whether a recurrence or a matrix routine makes any of them.
    pub is_partly_sequential: bool,
    /// The loops without their gradient.
    pub profile: Profile,
}

pub struct Plan {
    /// The loops that are cut into shards where they are long.
    pub(super) sharded: Vec<(Range, Vec<Buffer>)>,
    pub(super) entries: WorkPlan<Id, Id, Id>,
    /// Whether points in lanes can ever pay, so that they need a kernel.
    pub has_points_in_lanes: bool,
}

pub fn plan(graph: &mut Graph, objective: &Objective, passes: &[&Pass]) -> Plan {
    let workload = measure(graph, objective.statement);
    let alone = workload.profile.best_time(graph);
    let entries = WorkPlan {
        shards: graph.real(1.0),
        points_in_lanes: graph.bool(false),
        divided_rows: graph.real(0.0),
        repeated_work: graph.add(workload.outside, workload.rows),
        cycles: graph.scale(WITH_GRADIENT, alone),
        centring_cycles: graph.real(0.0),
    };
    let mut plan = Plan { sharded: Vec::new(), entries, has_points_in_lanes: false };
    passes.iter().filter_map(|pass| pass.on_plan).for_each(|decide| decide(graph, &workload, &mut plan));
    plan
}

fn measure(graph: &mut Graph, statement: Id) -> Workload {
    let loops = outermost_loops(graph, statement);
    let loops: Vec<(Range, Vec<Buffer>)> =
        loops.into_iter().map(|id| (graph.range_of(id), graph.written(id))).collect();
    let passes: Vec<Id> = loops.iter().map(|&(range, _)| graph.passes(range)).collect();
    let (mut outside, mut is_partly_sequential) = (Vec::new(), false);
    for id in graph.reachable(statement) {
        if graph.is_data(id) || !graph.free(id).is_empty() || matches!(graph.ty(id), Type::Statement) {
            continue;
        }
        let shape = match graph.kind(id) {
            Kind::Reduce(_) => vec![graph.passes(graph.range_of(id))],
            _ if graph.ty(id) == Type::Array => graph.shape(id),
            _ => continue,
        };
        outside.push(graph.volume(&shape));
        is_partly_sequential |= match *graph.kind(id) {
            Kind::Call(routine) => routine != Routine::Matmul,
            Kind::Result(_) => has_recurrence(graph, graph.arguments(id)[0]),
            _ => false,
        };
    }
    let profile = Profile::of(graph, statement, &[]);
    Workload { loops, rows: graph.total(&passes), outside: graph.total(&outside), is_partly_sequential, profile }
}

fn outermost_loops(graph: &Graph, statement: Id) -> Vec<Id> {
    match graph.kind(statement) {
        Kind::For(_) => vec![statement],
        Kind::When => outermost_loops(graph, graph.body(statement)),
        Kind::Sequence => graph.arguments(statement).iter().flat_map(|&inner| outermost_loops(graph, inner)).collect(),
        _ => Vec::new(),
    }
}

fn has_recurrence(graph: &Graph, statement: Id) -> bool {
    match graph.kind(statement) {
        Kind::Sequence => graph.arguments(statement).iter().any(|&inner| has_recurrence(graph, inner)),
        Kind::Scope | Kind::When => has_recurrence(graph, graph.body(statement)),
        _ => is_recurrence(graph, statement),
    }
}

/// How many parts a loop is cut into. One that is known to be short keeps its constant bounds.
pub(super) fn parts(graph: &mut Graph, range: Range) -> (Id, Id) {
    let (passes, least) = (graph.sub(range.end, range.start), graph.int(ROWS_PER_SHARD as i64));
    (graph.at_most(least, passes), graph.leaf(Kind::Setting(Setting::ShardCount)))
}

impl Plan {
    /// The runtime averages the shards, so what only one of them adds counts that many times.
    pub fn weigh(&self, graph: &mut Graph, objective: &Objective) -> Objective {
        let mut objective = objective.clone();
        for (buffer, weight) in &mut objective.sums {
            let name = graph.symbol(*buffer).map(Buffer::Local);
            if let Some(&(range, _)) =
                self.sharded.iter().find(|(_, written)| name.is_some_and(|name| written.contains(&name)))
            {
                let (long, count) = parts(graph, range);
                let times = graph.select_or(long, count, 1.0);
                *weight = graph.mul(*weight, times);
            }
        }
        objective
    }

    /// Restricts each long sum to the rows of the current shard. `cached` takes a value from the cache.
    pub fn narrow(&self, graph: &mut Graph, statement: Id, cached: &mut dyn FnMut(&mut Graph, Id) -> Id) -> Id {
        let (kind, mut arguments) = graph.parts(statement);
        match kind {
            Kind::For(_)
                if let Some(&(planned, _)) = self.sharded.iter().find(|sum| sum.0.variable == arguments[0]) =>
            {
                // Later passes may have changed its bounds, but the weights go by those that were planned.
                let range = graph.range_of(statement);
                let ((long, count), passes) = (parts(graph, planned), graph.sub(range.end, range.start));
                let long = cached(graph, long);
                let shard = graph.leaf(Kind::Setting(Setting::ShardIndex));
                for (bound, shard) in arguments[1..3].iter_mut().zip([shard, graph.offset(shard, 1)]) {
                    let scaled = graph.mul(passes, shard);
                    let offset = graph.op(Op::Quotient, &[scaled, count]);
                    let cut = graph.add(range.start, offset);
                    *bound = graph.select(long, cut, *bound);
                }
            }
            Kind::Sequence | Kind::When | Kind::Scope => {
                let first = if kind == Kind::Sequence { 0 } else { arguments.len() - 1 };
                arguments[first..].iter_mut().for_each(|inner| *inner = self.narrow(graph, *inner, cached));
            }
            _ => return statement,
        }
        graph.make(kind, arguments)
    }

    /// Notes the cost of a centring map, which each step runs once alone and once with its gradient.
    pub fn count_centring(&mut self, graph: &mut Graph, map: Id) {
        let alone = Profile::of(graph, map, &[]).best_time(graph);
        self.entries.centring_cycles = graph.scale(1.0 + WITH_GRADIENT, alone);
    }

    /// The plan as an array, which the runtime reads back as a `WorkPlan`.
    pub fn as_array(&self, graph: &mut Graph) -> Id {
        let entries = self.entries.into_entries().map(|entry| graph.as_number(entry));
        graph.make(Kind::List(vec![entries.len() as i64]), entries.to_vec())
    }
}
