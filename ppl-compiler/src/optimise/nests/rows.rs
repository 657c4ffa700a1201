//! Gives each pass of a loop its own row of an array, where no other pass touches that row.
//!
//! A model of many series then has one series in each lane, and no lane gathers its past.

use crate::ir::loops::{Accesses, accesses, is_recurrence};
use crate::ir::{Graph, Id, Kind, Memo};

pub(super) fn localise(graph: &mut Graph, root: Id) -> Id {
    let (Kind::Scope, mut buffers) = graph.parts(root) else { return root };
    let body = buffers.pop().unwrap_or(root);
    let mut statements = if *graph.kind(body) == Kind::Sequence { graph.arguments(body).to_vec() } else { vec![body] };
    buffers.retain(|&buffer| {
        let users = Vec::from_iter((0..statements.len()).filter(|&at| graph.uses(statements[at], buffer)));
        let &[user] = users.as_slice() else { return true };
        with_own_row(graph, statements[user], buffer).map(|changed| statements[user] = changed).is_none()
    });
    let body = graph.sequence(statements);
    graph.scope(&buffers, body)
}

fn with_own_row(graph: &mut Graph, repeat: Id, buffer: Id) -> Option<Id> {
    let (Kind::For(order), shape, symbol) = (graph.kind(repeat).clone(), graph.shape(buffer), graph.symbol(buffer)?)
    else {
        return None;
    };
    let (range, nodes) = (graph.range_of(repeat), graph.reachable(graph.body(repeat)));
    let Accesses { reads, writes } = accesses(graph, &nodes, symbol, range.variable)?;
    let carries = |&inner: &Id| is_recurrence(graph, inner) && graph.written_locals(inner).contains(&symbol);
    if shape.len() < 2
        || reads.iter().chain(&writes).any(|index| index[0] != range.variable)
        || !nodes.iter().any(carries)
    {
        return None;
    }
    let row = graph.local(&shape[1..]);
    let body = graph.transform(graph.body(repeat), &mut Memo::default(), &mut |graph, id| {
        let (kind, mut arguments) = graph.parts(id);
        if !matches!(kind, Kind::Index | Kind::Write(_)) || graph.symbol(arguments[0]) != Some(symbol) {
            return id;
        }
        arguments.remove(if kind == Kind::Index { 1 } else { 2 });
        arguments[0] = row;
        graph.make(kind, arguments)
    });
    // Rows of one pass share a scope, since they may depend on each other.
    let mut declared = if *graph.kind(body) == Kind::Scope { graph.arguments(body).to_vec() } else { vec![body] };
    declared.insert(0, row);
    let body = graph.make(Kind::Scope, declared);
    Some(graph.repeat(order, range, body))
}
