//! Questions about the loops that a node opens, and arrays over them.

use super::{Graph, Id, Kind, Range};

/// The loops around a node, with one more. An outer loop of the same variable is hidden by it.
pub fn inside<T: Copy>(graph: &mut Graph, context: &[(Range, T)], range: Range, role: T) -> Vec<(Range, T)> {
    let mut context = context.to_vec();
    for (outer, _) in context.iter_mut().filter(|(outer, _)| outer.variable == range.variable) {
        outer.variable = graph.variable();
    }
    context.push((range, role));
    context
}

/// The loops that a node opens around its last argument.
pub fn loops_of(graph: &mut Graph, id: Id) -> Vec<Range> {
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
pub fn is_recurrence(graph: &Graph, id: Id) -> bool {
    let written = if matches!(graph.kind(id), Kind::For(_)) { graph.written_locals(id) } else { return false };
    let reads = |&inner: &Id| {
        *graph.kind(inner) == Kind::Index
            && graph.symbol(graph.arguments(inner)[0]).is_some_and(|s| written.contains(&s))
    };
    !written.is_empty() && graph.reachable(id).iter().any(reads)
}

/// An array of `value` over `ranges`, and the index at which it is the value of the current pass.
pub fn tabulate(graph: &mut Graph, value: Id, ranges: &[Range], pool: &mut Vec<Id>) -> (Id, Vec<Id>) {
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
