//! Finds costly terms that read only one column of data, such as `lgamma(count + shape)`.
//!
//! A column of counts has few distinct values, even where no two rows are alike.

use super::special_functions;
use crate::ir::loops::is_looked_up;
use crate::ir::{Graph, Id, Kind};
use crate::optimise::terms::Term;

/// The costly terms of one such column, and all the rest. `None` unless the rest read more.
pub(super) fn split_off(graph: &Graph, row: Id, terms: &[Term]) -> Option<(Vec<Term>, Vec<Term>)> {
    let costly_column = |term: &Term| match reads(graph, term, row)[..] {
        [column] if graph.is_data(column) && graph.free(column).len() == 1 => {
            (!special_functions(graph, term, row).is_empty()).then_some(column)
        }
        _ => None,
    };
    terms.iter().filter_map(costly_column).find_map(|column| {
        let (own, rest): (Vec<Term>, Vec<Term>) =
            terms.iter().cloned().partition(|term| costly_column(term) == Some(column));
        let [own_calls, other_calls] = [&own, &rest]
            .map(|terms| Vec::from_iter(terms.iter().flat_map(|term| special_functions(graph, term, row))));
        let reads_more = rest.iter().any(|term| reads(graph, term, row).iter().any(|&read| read != column));
        (reads_more && own_calls.iter().all(|call| !other_calls.contains(call))).then_some((own, rest))
    })
}

/// The elements that a term finds by the row's number.
fn reads(graph: &Graph, term: &Term, row: Id) -> Vec<Id> {
    let by_row = |&at: &Id| graph.uses(at, row) && !is_looked_up(graph, at);
    let reached = term.guards().chain([term.value]).flat_map(|id| graph.reachable(id));
    let mut reads = Vec::from_iter(
        reached.filter(|&id| *graph.kind(id) == Kind::Index && graph.arguments(id)[1..].iter().any(by_row)),
    );
    reads.sort_unstable();
    reads.dedup();
    reads
}
