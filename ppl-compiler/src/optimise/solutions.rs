//! Keeps what a solver finds in each pass of a loop, so that the terms and the gradient which read it solve once.

use super::Pass;
use super::store::Store;

pub const PASS: Pass = Pass {
    stores: Some(Store {
        applies: |graph, value, _| graph.problem_of(value).is_some(),
        note: |subject| format!("the solves over {subject} are kept for all that reads them"),
    }),
    ..Pass::named("solutions")
};
