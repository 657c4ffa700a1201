//! Moves the point of differentiation off ties between eigenvalues.
//!
//! A density that is smooth at a tie has a slope that no first derivative of `eigh` there can give. So the density
//! keeps the true eigenvalues, and its adjoints start from a copy that reads them moved slightly apart. The gradient
//! is then that at a matrix close by, and is unchanged if there are no ties. `eigh.rs` mends it where they moved too
//! little.

use crate::ir::{Graph, Id, Kind, Memo, Routine};

/// Rows of the table that `Routine::Eigh` makes.
pub(super) const VALUES: i64 = 0;
pub(super) const VALUES_APART: i64 = 1;
pub(super) const VECTORS: i64 = 2;

#[derive(Default)]
pub(super) struct Ties {
    memo: Memo,
}

impl Ties {
    /// The same expression, of eigenvalues that have no ties.
    pub fn broken(&mut self, graph: &mut Graph, id: Id) -> Id {
        graph.transform(id, &mut self.memo, &mut |graph, id| match (graph.kind(id), graph.arguments(id)) {
            (Kind::Index, &[table, row, at]) if is_decomposition(graph, table) && graph.as_int(row) == Some(VALUES) => {
                let row = graph.int(VALUES_APART);
                graph.index(table, &[row, at])
            }
            _ => id,
        })
    }
}

pub(super) fn reads_decomposition(graph: &Graph, id: Id) -> bool {
    graph.reachable(id).into_iter().any(|inner| is_decomposition(graph, inner))
}

fn is_decomposition(graph: &Graph, id: Id) -> bool {
    *graph.kind(id) == Kind::Call(Routine::Eigh) && !graph.is_data(id)
}
