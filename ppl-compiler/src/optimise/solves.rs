//! Writes out as loops a triangular solve that many rows make with one matrix.
//!
//! A call would copy the matrix into every lane, and work out its pivots and its adjoint anew for each row.

use super::{Log, Pass};
use crate::ir::loops::rewrite_in_loops;
use crate::ir::{Graph, Id, Kind, Op, Order, Range, Routine, Write};

pub const PASS: Pass = Pass { on_sums: Some(write_out), ..Pass::named("solves") };

fn write_out(graph: &mut Graph, root: Id, log: &mut Log) -> Id {
    rewrite_in_loops(graph, root, &mut |graph, id, around| {
        if *graph.kind(id) != Kind::Call(Routine::SolveLower) || graph.is_data(id) || graph.reads_locals(id) {
            return None;
        }
        let (matrix, vector) = (graph.arguments(id)[0], graph.arguments(id)[1]);
        let shares_matrix = |range: &Range| graph.uses(vector, range.variable) && !graph.uses(matrix, range.variable);
        if !around.iter().any(shares_matrix) || graph.shape(vector).len() > 1 {
            return None;
        }
        log.note(format!("the triangular solves over {} share their matrix", log.subject(graph, vector)));
        Some(forward_substitution(graph, matrix, vector))
    })
}

fn forward_substitution(graph: &mut Graph, matrix: Id, vector: Id) -> Id {
    let side = graph.shape(vector)[0];
    let (solution, rows) = (graph.local(&[side]), graph.range(side));
    let (row, earlier) = (rows.variable, graph.range(rows.variable));
    let (weight, known) = (graph.inline(matrix, &[row, earlier.variable]), graph.index(solution, &[earlier.variable]));
    let product = graph.mul(weight, known);
    let (own, taken) = (graph.inline(vector, &[row]), graph.sum(earlier, product));
    let (rest, reciprocal) = (graph.sub(own, taken), reciprocal_of_pivot(graph, matrix, side, row));
    let value = graph.mul(rest, reciprocal);
    let write = graph.write(Write::Set, solution, &[row], value);
    let body = graph.repeat(Order::Forward, rows, write);
    graph.results(&[solution], body)[0]
}

/// NaN if any pivot is zero or not finite, so that the whole solution fails as the call's does.
fn reciprocal_of_pivot(graph: &mut Graph, matrix: Id, side: Id, row: Id) -> Id {
    let all = graph.range(side);
    let each = graph.inline(matrix, &[all.variable; 2]);
    let conditions = [graph.is_finite(each), graph.op(Op::Nonzero, &[each])];
    let is_pivot = graph.all(&conditions);
    let (is_sound, pivot, one) = (graph.always(&[all], is_pivot), graph.inline(matrix, &[row; 2]), graph.real(1.0));
    let reciprocal = graph.div(one, pivot);
    graph.select_or(is_sound, reciprocal, f64::NAN)
}
