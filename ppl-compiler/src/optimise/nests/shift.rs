//! Counts an inner loop from zero, where lanes that start in different places would never be in step.

use crate::ir::loops::{is_looked_up, is_recurrence, rewrite_in_loops};
use crate::ir::{Graph, Id, Kind, Range};

pub(super) fn shift(graph: &mut Graph, root: Id) -> Id {
    rewrite_in_loops(graph, root, &mut |graph, id, _| {
        let (kind @ (Kind::For(_) | Kind::Reduce(_)), arguments) = graph.parts(id) else { return None };
        let range = graph.range_of(id);
        if graph.free(range.start).is_empty() || !graph.is_data(range.start) || graph.uses(range.start, range.variable)
        {
            return None;
        }
        let (length, zero) = (graph.sub(range.end, range.start), graph.int(0));
        let is_window = graph.free(length).is_empty();
        let is_segment = is_looked_up(graph, range.start) && !runs_along_a_table(graph, range, arguments[3]);
        if !(is_window || is_segment || is_recurrence(graph, id)) {
            return None;
        }
        let place = graph.add(range.start, range.variable);
        let body = graph.substitute(arguments[3], &[(range.variable, place)]);
        Some(graph.make(kind, vec![range.variable, zero, length, body]))
    })
}

/// Whether the loop takes part of a row of some table. Lanes then do best to stay in one column.
fn runs_along_a_table(graph: &Graph, range: Range, body: Id) -> bool {
    let picks_row = |&at: &Id| {
        !graph.uses(at, range.variable) && graph.free(at).iter().any(|symbol| graph.free(range.start).contains(symbol))
    };
    graph.reachable(body).into_iter().filter(|&id| *graph.kind(id) == Kind::Index).any(|read| {
        let index = &graph.arguments(read)[1..];
        index.iter().any(picks_row) && index.iter().any(|&at| graph.uses(at, range.variable))
    })
}
