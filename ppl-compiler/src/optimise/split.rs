//! Takes out of a recurrence the work that is not carried from pass to pass, so that it runs in lanes.

use super::Pass;
use super::store::{Role, Store};
use crate::ir::{Graph, Id, Range};

pub const PASS: Pass = Pass { stores: Some(Store { applies, note }), ..Pass::named("split") };

/// Less work than this is not worth taking out.
const LEAST_SIZE: usize = 3;

fn applies(graph: &Graph, value: Id, loops: &[(Range, Role)]) -> bool {
    let (range, role) = loops[0];
    role == Role::Recurrence
        && graph.uses(value, range.variable)
        && (graph.is_costly(value) || graph.size(value) >= LEAST_SIZE)
}

fn note(subject: &str) -> String {
    format!("the part of a recurrence on {subject} that is not carried runs in lanes")
}
