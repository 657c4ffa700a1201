//! Gives the transposes that products read to the runtime, whose exchange of blocks is several times faster than the
//! gathers of a `Build`. It comes after the rewrites, which can see through a `Build` but not through a routine.

use crate::ir::{Graph, Id, Kind, Memo, Routine};

/// The same statement, in which each factor that runs down another array's columns is a routine's result.
pub(super) fn in_products(graph: &mut Graph, statement: Id) -> Id {
    graph.transform(statement, &mut Memo::default(), &mut |graph, id| {
        if *graph.kind(id) != Kind::Call(Routine::Matmul) {
            return id;
        }
        graph.map(id, |graph, factor| {
            if !runs_down_columns(graph, factor) || !is_worth_a_call(graph, factor) {
                return factor;
            }
            let source = graph.transpose(factor);
            graph.call(Routine::Transpose, &[source])
        })
    })
}

/// The transpose of a matrix that is in memory.
pub(super) fn transposed(graph: &mut Graph, matrix: Id) -> Id {
    if *graph.kind(matrix) == Kind::Call(Routine::Transpose) {
        return graph.arguments(matrix)[0];
    }
    match is_worth_a_call(graph, matrix) {
        true => graph.call(Routine::Transpose, &[matrix]),
        false => graph.transpose(matrix),
    }
}

/// Short loops unroll, and data is transposed only once.
fn is_worth_a_call(graph: &mut Graph, matrix: Id) -> bool {
    let axes = graph.each_element(matrix).0;
    !graph.is_data(matrix) && !axes.into_iter().any(|axis| graph.is_short(axis))
}

fn runs_down_columns(graph: &Graph, matrix: Id) -> bool {
    let (Kind::Build, &[row, _, _, _, body]) = (graph.kind(matrix), graph.arguments(matrix)) else { return false };
    *graph.kind(body) == Kind::Index && graph.arguments(body).last() == Some(&row) && !graph.has_array_by_row(matrix)
}
