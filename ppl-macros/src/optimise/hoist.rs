//! Stores in an array what would otherwise be computed again, or computed one pass at a time.
//!
//! The scheduler already lifts a value out of the inner loops that it does not use. This pass
//! deals with outer ones, with the work in a recurrence that is not carried, and with divisions.

use rustc_hash::FxHashMap;

use super::reciprocal::reciprocals;
use super::{Log, Pass};
use crate::ir::{Graph, Id, Kind, Op, Range, Reduction, Type};

/// Less work than this is not worth taking out of a recurrence.
const SPLIT_SIZE: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Parallel,
    Recurrence,
    /// A sum that the gradient runs a second time.
    Repeated,
    /// An axis of an array, which the gradient also runs over again.
    Element,
}

type Context = Vec<(Range, Role)>;

struct Hoister<'a, 'b> {
    graph: &'a mut Graph,
    log: &'a mut Log<'b>,
    done: FxHashMap<(Id, Context), Id>,
    /// Arrays made from the same variables are shared by the loops that need them.
    variables: Vec<Id>,
}

pub(super) fn hoist(graph: &mut Graph, mut statement: Id, log: &mut Log) -> Id {
    if log.allows(Pass::Hoist) {
        statement = reciprocals(graph, statement);
    }
    Hoister { graph, log, done: FxHashMap::default(), variables: Vec::new() }.visit(statement, &[])
}

/// The loops around a node, with one more. An outer loop of the same variable is hidden by it.
pub(super) fn inside<T: Copy>(graph: &mut Graph, context: &[(Range, T)], range: Range, role: T) -> Vec<(Range, T)> {
    let mut context = context.to_vec();
    for (outer, _) in context.iter_mut().filter(|(outer, _)| outer.variable == range.variable) {
        outer.variable = graph.variable();
    }
    context.push((range, role));
    context
}

/// The loops that a node opens around its last argument.
pub(super) fn loops_of(graph: &mut Graph, id: Id) -> Vec<Range> {
    let (kind, arguments) = graph.parts(id);
    match kind {
        Kind::Reduce(_) | Kind::For(_) => vec![graph.range_of(id)],
        Kind::Build => {
            let (rank, start) = (arguments.len() / 2, graph.int(0));
            (0..rank).map(|axis| Range { variable: arguments[axis], start, end: arguments[rank + axis] }).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether a loop reads a buffer that it writes.
pub(super) fn is_recurrence(graph: &Graph, id: Id) -> bool {
    let written = if matches!(graph.kind(id), Kind::For(_)) { graph.written_locals(id) } else { return false };
    let reads = |&inner: &Id| {
        *graph.kind(inner) == Kind::Index
            && graph.symbol(graph.arguments(inner)[0]).is_some_and(|s| written.contains(&s))
    };
    !written.is_empty() && graph.reachable(id).iter().any(reads)
}

/// An array of `value` over `ranges`, and the index at which it is the value of the current pass.
pub(super) fn tabulate(graph: &mut Graph, value: Id, ranges: &[Range], pool: &mut Vec<Id>) -> (Id, Vec<Id>) {
    let mut variables = Vec::new();
    for position in 0.. {
        if variables.len() == ranges.len() {
            break;
        }
        if position == pool.len() {
            pool.push(graph.variable());
        }
        if !graph.uses(value, pool[position]) || ranges.iter().any(|range| range.variable == pool[position]) {
            variables.push(pool[position]);
        }
    }
    let pairs: Vec<(Id, Id)> =
        ranges.iter().zip(&variables).map(|(range, &own)| (range.variable, graph.add(range.start, own))).collect();
    let shape: Vec<Id> = ranges.iter().map(|range| graph.sub(range.end, range.start)).collect();
    let body = graph.substitute(value, &pairs);
    (graph.build(&variables, &shape, body), ranges.iter().map(|range| graph.sub(range.variable, range.start)).collect())
}

impl Hoister<'_, '_> {
    fn visit(&mut self, id: Id, mut context: &[(Range, Role)]) -> Id {
        let graph = &*self.graph;
        if graph.ty(id) != Type::Statement && (graph.is_data(id) || graph.arguments(id).is_empty()) {
            return id;
        }
        if !graph.reads_locals(id) {
            context = &context
                [..context.iter().rposition(|(range, _)| graph.uses(id, range.variable)).map_or(0, |last| last + 1)];
        }
        let key = (id, context.to_vec());
        if let Some(&done) = self.done.get(&key) {
            return done;
        }
        let result = self.store(id, context).unwrap_or_else(|| self.descend(id, context));
        self.done.insert(key, result);
        result
    }

    fn descend(&mut self, id: Id, context: &[(Range, Role)]) -> Id {
        let (kind, mut arguments) = self.graph.parts(id);
        let role = match kind {
            Kind::Reduce(Reduction::Sum) => Role::Repeated,
            Kind::Build if *self.graph.kind(self.graph.body(id)) != Kind::Op(Op::Exp) => Role::Element,
            _ if is_recurrence(self.graph, id) => Role::Recurrence,
            _ => Role::Parallel,
        };
        let inner = loops_of(self.graph, id)
            .into_iter()
            .fold(context.to_vec(), |outer, range| inside(self.graph, &outer, range, role));
        let last = arguments.len().saturating_sub(1);
        for (position, argument) in arguments.iter_mut().enumerate() {
            *argument = self.visit(*argument, if position == last { &inner } else { context });
        }
        self.graph.make(kind, arguments)
    }

    fn store(&mut self, id: Id, context: &[(Range, Role)]) -> Option<Id> {
        let graph = &*self.graph;
        if graph.ty(id) != Type::Real
            || graph.reads_locals(id)
            || matches!(graph.kind(id), Kind::Index | Kind::Op(Op::Neg))
        {
            return None;
        }
        let (from, pass) = context.iter().enumerate().find_map(|(depth, &(range, role))| {
            let pass = match role {
                _ if !graph.uses(id, range.variable) => Pass::Hoist,
                Role::Recurrence if graph.is_costly(id) || graph.size(id) >= SPLIT_SIZE => Pass::Split,
                Role::Repeated if depth + 1 == context.len() && *graph.kind(id) == Kind::Op(Op::Exp) => Pass::Logs,
                Role::Element
                    if context[depth..].iter().all(|open| open.1 == role) && *graph.kind(id) == Kind::Op(Op::Exp) =>
                {
                    Pass::Logs
                }
                _ => return None,
            };
            self.log.allows(pass).then_some((depth, pass))
        })?;
        let mut used: Vec<(Range, Role)> =
            context[from..].iter().copied().filter(|(range, _)| graph.uses(id, range.variable)).collect();
        let ragged = |end: Id| context[from..].iter().any(|(range, _)| graph.uses(end, range.variable));
        if used.iter().any(|(range, _)| ragged(range.start) || ragged(range.end)) {
            return None;
        }
        let subject = self.log.subject(self.graph, id);
        self.log.note(
            pass,
            match pass {
                Pass::Split => format!("the part of a recurrence on {subject} that is not carried runs in lanes"),
                Pass::Logs => "exponentials are kept for the gradient".to_owned(),
                _ => format!("what depends on {subject} but not on the row is computed once"),
            },
        );
        // Lanes run along the last axis, and a recurrence is the long one.
        used.sort_by_key(|&(_, role)| role == Role::Recurrence);
        let ranges: Vec<Range> = used.iter().map(|&(range, _)| range).collect();
        let (array, index) = tabulate(self.graph, id, &ranges, &mut self.variables);
        let array = self.visit(array, &context[..from]);
        Some(self.graph.index(array, &index))
    }
}
