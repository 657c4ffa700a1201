//! Keeps a running total, where each pass of a loop sums all that came before it.

use super::{Log, Pass};
use crate::ir::loops::rewrite_in_loops;
use crate::ir::{Graph, Id, Kind, Op, Range, Reduction};

pub const PASS: Pass = Pass { on_statements: Some(running), ..Pass::named("running") };

fn running(graph: &mut Graph, root: Id, log: &mut Log) -> Id {
    rewrite_in_loops(graph, root, &mut |graph, id, around| {
        let total = as_running_total(graph, id, *around.last()?)?;
        log.note(format!("the sums over all earlier elements of {} are one running total", log.subject(graph, id)));
        Some(total)
    })
}

fn as_running_total(graph: &mut Graph, sum: Id, outer: Range) -> Option<Id> {
    // Data that also varies with other loops is cached element by element, which would redo the total.
    let is_cached_apart = graph.is_data(sum) && graph.free(sum).len() > 1;
    if *graph.kind(sum) != Kind::Reduce(Reduction::Sum) || graph.reads_locals(sum) || is_cached_apart {
        return None;
    }
    let (range, body, lead) =
        (graph.range_of(sum), graph.body(sum), graph.sub(graph.range_of(sum).end, outer.variable));
    let is_shadowed = range.variable == outer.variable;
    if is_shadowed
        || graph.is_short(outer)
        || [range.start, body, lead].iter().any(|&id| graph.uses(id, outer.variable))
    {
        return None;
    }
    let last = graph.offset(outer.end, -1);
    let [shortest, longest] = [outer.start, last].map(|pass| Range { end: graph.add(pass, lead), ..range });
    let length = graph.passes(longest);
    let terms = graph.tabulate(&[length], |graph, at| {
        let place = graph.add(range.start, at[0]);
        graph.substitute(body, &[(range.variable, place)])
    });
    let (totals, in_order) = (graph.running_totals(terms), graph.op(Op::LessEqual, &[shortest.start, shortest.end]));
    let count =
        if graph.as_bool(in_order) == Some(true) { graph.sub(range.end, range.start) } else { graph.passes(range) };
    // The totals are a view, which has the empty sum before its first element.
    let at = graph.offset(count, -1);
    Some(graph.inline(totals, &[at]))
}
