//! Decides how a density's work is spread: long sums over threads, or several points over lanes.
//!
//! The decisions depend on the extents alone, never on the machine, so a seed gives the same
//! draws on any number of threads.

use super::hoist::is_recurrence;
use super::sums::Objective;
use super::{Log, Pass};
use crate::ir::{Buffer, Graph, Id, Kind, Op, Range, Setting, Type};

/// Fewer rows than this do not repay handing them to another thread.
const ROWS_PER_SHARD: f64 = 32_768.0;
const MAX_SHARDS: u32 = 16;
/// Every shard repeats the work outside the long sums, which must be this many times less.
const REPEATED_SHARE: f64 = 32.0;
/// Points go in lanes when at least one part in this many of the work is sequential.
const SEQUENTIAL_SHARE: f64 = 4.0;

pub(super) struct Plan {
    /// The outermost loops of the objective, with the buffers that each adds to.
    loops: Vec<(Range, Vec<Buffer>)>,
    shards: Id,
    /// The passes of the loops that shards divide, and a measure of the work that each repeats.
    work: [Id; 2],
    /// When it pays, if it ever can.
    pub points_in_lanes: Option<Id>,
}

fn outermost_loops(graph: &Graph, statement: Id) -> Vec<Id> {
    match graph.kind(statement) {
        Kind::For(_) => vec![statement],
        Kind::When => outermost_loops(graph, graph.body(statement)),
        Kind::Sequence => graph.arguments(statement).iter().flat_map(|&inner| outermost_loops(graph, inner)).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn plan(graph: &mut Graph, objective: &Objective, log: &mut Log) -> Plan {
    let loops = outermost_loops(graph, objective.statement);
    let mut loops: Vec<(Range, Vec<Buffer>)> =
        loops.into_iter().map(|id| (graph.range_of(id), graph.written(id))).collect();
    let passes: Vec<Id> = loops.iter().map(|&(range, _)| graph.passes(range)).collect();
    let rows = graph.total(&passes);
    let (mut repeated, mut sequential) = (Vec::new(), Vec::new());
    for id in graph.reachable(objective.statement) {
        if graph.is_data(id) || !graph.free(id).is_empty() || matches!(graph.ty(id), Type::Statement) {
            continue;
        }
        let shape = match graph.kind(id) {
            Kind::Reduce(_) => vec![graph.passes(graph.range_of(id))],
            _ if graph.ty(id) == Type::Array => graph.shape(id),
            _ => continue,
        };
        let size = graph.volume(&shape);
        repeated.push(size);
        match graph.kind(id) {
            Kind::Call(_) => sequential.push(size),
            Kind::Result(_) if has_recurrence(graph, graph.arguments(id)[0]) => sequential.push(size),
            _ => {}
        }
    }
    if !log.allows(Pass::Shard) {
        loops.clear();
    }
    let (repeated, least) = (graph.total(&repeated), graph.real(ROWS_PER_SHARD));
    let divided = loops.iter().map(|&(range, _)| {
        let (long, passes) = (parts(graph, range).0, graph.passes(range));
        graph.select_or(long, passes, 0.0)
    });
    let divided: Vec<Id> = divided.collect();
    let divided = graph.total(&divided);
    let undivided = graph.sub(rows, divided);
    let work = [divided, graph.add(repeated, undivided)];
    let repeated = graph.scale(REPEATED_SHARE / 2.0, repeated);
    let least = graph.op(Op::Max, &[repeated, least]);
    let mut shards = graph.real(1.0);
    for count in (1..=MAX_SHARDS.ilog2()).map(|power| f64::from(1 << power)).filter(|_| !loops.is_empty()) {
        let (needed, count) = (graph.scale(count, least), graph.real(count));
        let enough = graph.at_most(needed, rows);
        shards = graph.select(enough, count, shards);
    }
    let points_in_lanes = (!sequential.is_empty() && log.allows(Pass::Lanes)).then(|| {
        let sequential = graph.total(&sequential);
        let weighted = graph.scale(SEQUENTIAL_SHARE, sequential);
        graph.at_most(rows, weighted)
    });
    Plan { loops, shards, work, points_in_lanes }
}

fn has_recurrence(graph: &Graph, statement: Id) -> bool {
    match graph.kind(statement) {
        Kind::Sequence => graph.arguments(statement).iter().any(|&inner| has_recurrence(graph, inner)),
        Kind::Scope | Kind::When => has_recurrence(graph, graph.body(statement)),
        _ => is_recurrence(graph, statement),
    }
}

/// How many parts a loop is cut into. One that is known to be short keeps its constant bounds.
fn parts(graph: &mut Graph, range: Range) -> (Id, Id) {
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
                self.loops.iter().find(|(_, written)| name.is_some_and(|name| written.contains(&name)))
            {
                let (long, count) = parts(graph, range);
                let times = graph.select_or(long, count, 1.0);
                *weight = graph.mul(*weight, times);
            }
        }
        objective
    }

    /// Restricts each long sum to the rows of the current shard.
    pub fn narrow(&self, graph: &mut Graph, statement: Id) -> Id {
        let (kind, mut arguments) = graph.parts(statement);
        match kind {
            Kind::For(_) if self.loops.iter().any(|(range, _)| range.variable == arguments[0]) => {
                let range = graph.range_of(statement);
                let ((long, count), passes) = (parts(graph, range), graph.sub(range.end, range.start));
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
                arguments[first..].iter_mut().for_each(|inner| *inner = self.narrow(graph, *inner));
            }
            _ => return statement,
        }
        graph.make(kind, arguments)
    }

    /// The first entry of the cache: the number of shards, whether points go in lanes, and the work.
    pub fn header(&self, graph: &mut Graph) -> Id {
        let lanes = self.points_in_lanes.unwrap_or_else(|| graph.bool(false));
        let entries = vec![self.shards, graph.as_number(lanes), self.work[0], self.work[1]];
        graph.make(Kind::List(vec![4]), entries)
    }
}
