//! Moves out of a loop what does not depend on its variable.
//!
//! The scheduler already lifts a value out of the innermost loops that it does not use. This pass
//! deals with outer ones, with whole terms, with groups and with divisions.

mod groups;
mod inner;
mod reciprocal;
mod terms;

use super::Pass;
use super::store::Store;

pub const PASS: Pass = Pass {
    on_terms: Some(terms::out_of_loops),
    on_sums: Some(|graph, statement, log| {
        let statement = inner::out_of_inner_sums(graph, statement, log);
        let statement = groups::by_group(graph, statement, log);
        reciprocal::reciprocals(graph, statement)
    }),
    stores: Some(Store {
        applies: |graph, value, loops| !graph.uses(value, loops[0].0.variable),
        note: |subject| format!("what depends on {subject} but not on the row is computed once"),
    }),
    ..Pass::named("hoist")
};
