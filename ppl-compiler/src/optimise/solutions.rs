//! Keeps what a solver finds in each pass of a loop, so that the terms and the gradient which read it solve once.

use super::store::Store;
use super::{Log, Pass};
use crate::ir::{Graph, Id, Kind, Memo, Write};

pub const PASS: Pass = Pass {
    on_loops: Some(in_scopes),
    stores: Some(Store { applies: |graph, value, _| graph.problem_of(value).is_some(), note }),
    ..Pass::named("solutions")
};

fn note(subject: &str) -> String {
    format!("the solves over {subject} are kept for all that reads them")
}

/// A solve that starts from the last pass's state becomes part of that recurrence. A term that read the new state
/// would otherwise work it out again from the old.
fn in_scopes(graph: &mut Graph, statement: Id, log: &mut Log) -> Id {
    let (kind, mut arguments) = graph.parts(statement);
    let first = match kind {
        Kind::Sequence => 0,
        Kind::For(_) | Kind::When | Kind::Scope => arguments.len() - 1,
        _ => return statement,
    };
    arguments[first..].iter_mut().for_each(|inner| *inner = in_scopes(graph, *inner, log));
    if kind == Kind::Scope {
        let (body, mut buffers) = (arguments[first], arguments[..first].to_vec());
        let body = Vec::from_iter(parts(graph, body).into_iter().map(|inner| in_loop(graph, inner, &mut buffers, log)));
        let body = graph.sequence(body);
        return graph.scope(&buffers, body);
    }
    graph.make(kind, arguments)
}

fn parts(graph: &Graph, statement: Id) -> Vec<Id> {
    if *graph.kind(statement) == Kind::Sequence { graph.arguments(statement).to_vec() } else { vec![statement] }
}

/// Adds a buffer to those of the scope around the loop for each solve that it keeps.
fn in_loop(graph: &mut Graph, repeat: Id, buffers: &mut Vec<Id>, log: &mut Log) -> Id {
    let Kind::For(order) = *graph.kind(repeat) else { return repeat };
    let (range, written) = (graph.range_of(repeat), graph.written_locals(repeat));
    let carried = Vec::from_iter(
        buffers.iter().copied().filter(|&own| graph.symbol(own).is_some_and(|own| written.contains(&own))),
    );
    let is_own = |graph: &Graph, id: Id| {
        let is_outside = |symbol| graph.free(repeat).contains(symbol) || graph.symbol(range.variable) == Some(*symbol);
        graph.problem_of(id).is_some()
            && graph.free(id).iter().all(is_outside)
            && carried.iter().any(|&own| graph.uses(id, own))
    };
    let (mut kept, mut statements) = (Memo::default(), Vec::new());
    for statement in parts(graph, graph.body(repeat)) {
        let mut solves = Vec::from_iter(graph.reachable(statement).into_iter().filter(|&id| is_own(graph, id)));
        // One that another reads has the smaller id.
        solves.sort_unstable();
        for solve in solves {
            let shape = graph.shape(solve);
            if kept.contains_key(&solve) || shape.iter().any(|&extent| graph.uses(extent, range.variable)) {
                continue;
            }
            log.note(note(&log.subject(graph, solve)));
            let (passes, pass) = (graph.passes(range), graph.sub(range.variable, range.start));
            let (buffer, value) = (graph.local(&[vec![passes], shape].concat()), replaced(graph, solve, &kept));
            buffers.push(buffer);
            statements.push(graph.write(Write::Set, buffer, &[pass], value));
            kept.insert(solve, graph.part(buffer, &[pass]));
        }
        statements.push(replaced(graph, statement, &kept));
    }
    let body = graph.sequence(statements);
    graph.repeat(order, range, body)
}

fn replaced(graph: &mut Graph, id: Id, kept: &Memo) -> Id {
    if kept.is_empty() { id } else { graph.transform(id, &mut kept.clone(), &mut |_, id| id) }
}
