//! Repeats the part of the reverse pass that leads to one matrix's eigenvectors, with other eigenvalues.
//!
//! Only the level that holds the decomposition is repeated. Adjoints that reach it from outside stay as they were,
//! which is right if what leaves the level does not depend on the choice of vectors at a tie.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Path;
use super::ties::{VALUES, VALUES_APART};
use crate::ir::{Graph, Id, Kind, Memo, Range, Symbol};

/// Where the adjoints of a level start.
#[derive(Clone)]
pub(super) enum Source {
    /// The whole density: a statement, and the sums that it adds to, with their weights.
    Objective(Id, Vec<(Id, Id)>),
    /// One pass of a loop in it.
    Terms(Id, Vec<(Id, Id)>),
    /// A value at each pass of some loops.
    Element(Vec<Range>, Seed),
    /// A statement of a recurrence.
    Step(Id, Path),
}

#[derive(Clone)]
pub(super) struct Seed {
    pub node: Id,
    pub path: Path,
    pub adjoint: Id,
}

/// Which nodes a repeated pass sends adjoints to.
pub(super) struct Replay {
    pub table: Id,
    /// The buffers of the recurrences around the level, whose adjoints are finished.
    finished: FxHashSet<Symbol>,
    reads_vectors: FxHashMap<Id, bool>,
}

impl Replay {
    pub fn new(table: Id, finished: impl IntoIterator<Item = Symbol>) -> Self {
        Self { table, finished: finished.into_iter().collect(), reads_vectors: FxHashMap::default() }
    }

    /// `of_buffer` has the buffers of all the recurrences that are being undone.
    pub fn follows(&mut self, graph: &Graph, id: Id, of_buffer: &FxHashMap<Symbol, Id>) -> bool {
        let is_unfinished = |symbol| of_buffer.contains_key(symbol) && !self.finished.contains(symbol);
        graph.free(id).iter().any(is_unfinished) || self.reads_vectors(graph, id)
    }

    fn reads_vectors(&mut self, graph: &Graph, id: Id) -> bool {
        if let Some(&known) = self.reads_vectors.get(&id) {
            return known;
        }
        let reads = id == self.table
            || value_read(graph, id, self.table).is_none()
                && graph.arguments(id).iter().any(|&inner| self.reads_vectors(graph, inner));
        self.reads_vectors.insert(id, reads);
        reads
    }
}

/// What a repeated pass made: a statement that adds the adjoint of the table's vectors to a buffer.
pub(super) struct Repeat {
    pub table: Id,
    pub statement: Id,
    pub buffer: Id,
    /// Whether it starts from adjoints that the first pass found.
    pub is_partial: bool,
}

impl Repeat {
    /// It is not if the vectors go unused, or meet the values only after they have left the level.
    pub fn is_of_use(&self, graph: &Graph) -> bool {
        let is_value = |id: Id| value_read(graph, id, self.table).is_some();
        graph.uses(self.statement, self.buffer)
            && (!self.is_partial || graph.reachable(self.statement).into_iter().any(is_value))
    }

    /// A new buffer, and the statement that fills it as if the eigenvalues were `values`.
    pub fn at(&self, graph: &mut Graph, values: Id) -> (Id, Id) {
        let shape = graph.shape(self.buffer);
        let buffer = graph.local(&shape);
        let statement = graph.substitute(self.statement, &[(self.buffer, buffer)]);
        (buffer, with_values(graph, statement, self.table, values, &mut Memo::default()))
    }
}

/// Which of the table's eigenvalues `id` is, if it is one.
fn value_read(graph: &Graph, id: Id, table: Id) -> Option<Id> {
    let (Kind::Index, &[array, row, at]) = (graph.kind(id), graph.arguments(id)) else { return None };
    (array == table && matches!(graph.as_int(row), Some(VALUES | VALUES_APART))).then_some(at)
}

/// The same node, reading `values` in place of the table's own.
fn with_values(graph: &mut Graph, id: Id, table: Id, values: Id, memo: &mut Memo) -> Id {
    if let Some(&done) = memo.get(&id) {
        return done;
    }
    // Inside another loop over the same variable, the same node is the table of another pass.
    let arguments = graph.arguments(id);
    if arguments[..graph.kind(id).bindings(arguments.len())].iter().any(|&binding| graph.uses(table, binding)) {
        return id;
    }
    let result = match value_read(graph, id, table) {
        Some(at) => graph.inline(values, &[at]),
        None => graph.map(id, |graph, inner| with_values(graph, inner, table, values, memo)),
    };
    memo.insert(id, result);
    result
}
