//! Merges the equal counts of one row, where a sum over them is needed whole and so cannot join the table of rows.

use crate::ir::loops::rewrite_in_loops;
use crate::ir::{Graph, Id, Kind, Memo, Op, Range, Reduction, Routine, Write};
use crate::optimise::Log;

pub(super) fn within_rows(graph: &mut Graph, statement: Id, log: &mut Log) -> Id {
    rewrite_in_loops(graph, statement, &mut |graph, id, around| {
        let (count, rows) = only_count(graph, id, around, log)?;
        log.note(format!("equal elements in a row of {} count once", log.subject(graph, count)));
        Some(by_distinct_value(graph, id, count, rows))
    })
}

/// The one read of whole numbers through which a costly sum depends on its pass, and the loop over its rows.
fn only_count(graph: &mut Graph, sum: Id, around: &[Range], log: &Log) -> Option<(Id, Range)> {
    if *graph.kind(sum) != Kind::Reduce(Reduction::Sum) || graph.is_data(sum) || graph.reads_locals(sum) {
        return None;
    }
    let (range, nodes) = (graph.range_of(sum), graph.reachable(graph.body(sum)));
    let is_work = |&id: &Id| graph.kind(id).is_costly() && graph.uses(id, range.variable) && !graph.is_data(id);
    let users = Vec::from_iter(nodes.iter().copied().filter(|&id| graph.arguments(id).contains(&range.variable)));
    let &[count] = users.as_slice() else { return None };
    let &[rows] = Vec::from_iter(around.iter().copied().filter(|outer| graph.uses(count, outer.variable))).as_slice()
    else {
        return None;
    };
    let is_box = [rows, range].iter().all(|&own| graph.is_fixed(own) && graph.as_int(own.start) == Some(0));
    let is_count =
        *graph.kind(count) == Kind::Index && log.holds_counts(graph, graph.arguments(count)[0]) && graph.is_data(count);
    (is_box && is_count && graph.free(count).len() == 2 && rows.variable != range.variable && nodes.iter().any(is_work))
        .then_some((count, rows))
}

fn by_distinct_value(graph: &mut Graph, sum: Id, count: Id, rows: Range) -> Id {
    let (range, row) = (graph.range_of(sum), rows.variable);
    let unsorted = graph.build(&[range.variable], &[range.end], count);
    let (sorted, before) = (graph.call(Routine::Sort, &[unsorted]), graph.offset(range.variable, -1));
    let [value, previous] = [range.variable, before].map(|at| graph.index(sorted, &[at]));
    let differs = [graph.equal(range.variable, range.start), graph.less(previous, value)];
    let is_new = graph.op(Op::Or, &differs);
    let firsts = graph.build(&[range.variable], &[range.end], is_new);
    let so_far = graph.running_totals(firsts);
    let so_far = graph.index(so_far, &[range.variable]);
    let place = graph.op(Op::ToInt, &[so_far]);
    let (at, one) = ([graph.offset(place, -1), row], graph.real(1.0));

    // The rows come last, since the lanes run along them.
    let buffers = [graph.local(&[range.end, rows.end]), graph.local(&[range.end, rows.end]), graph.local(&[rows.end])];
    let once = graph.select_or(is_new, value, 0.0);
    let writes = vec![
        graph.write(Write::Add, buffers[0], &at, once),
        graph.write(Write::Add, buffers[1], &at, one),
        graph.write(Write::Add, buffers[2], &[row], is_new),
    ];
    let writes = graph.sequence(writes);
    let fill = graph.nest(&[rows, range], writes);
    let tables = graph.results(&buffers, fill);

    let distinct = graph.index(tables[2], &[row]);
    let distinct = graph.op(Op::ToInt, &[distinct]);
    let merged = graph.range(distinct);
    let [value, weight] = [0, 1].map(|table| graph.index(tables[table], &[merged.variable, row]));
    let term = graph.transform(graph.body(sum), &mut Memo::from_iter([(count, value)]), &mut |_, id| id);
    let weighted = graph.mul(weight, term);
    graph.sum(merged, weighted)
}
