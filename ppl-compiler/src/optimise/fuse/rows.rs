//! Computes each row of a table in the loop that reads it, where a row needs arrays of its own.
//!
//! Several tables may be made from the same row, as a simplex and its logarithm are. In one loop, they
//! share that work.

use rustc_hash::FxHashSet;

use crate::ir::{Graph, Id, Kind, Memo, Range, Type};

pub(super) fn inline(graph: &mut Graph, root: Id) -> Id {
    let mut tables = FxHashSet::from_iter(graph.reachable(root).into_iter().filter(|&id| has_work_by_row(graph, id)));
    while !tables.is_empty() {
        let inlined = in_outermost_loops(graph, root, &tables);
        // A table that is also read in some other way would be computed twice.
        let left = FxHashSet::from_iter(graph.reachable(inlined));
        if tables.is_disjoint(&left) {
            return inlined;
        }
        tables.retain(|table| !left.contains(table));
    }
    root
}

fn has_work_by_row(graph: &Graph, table: Id) -> bool {
    let (Kind::Build, arguments) = (graph.kind(table), graph.arguments(table)) else { return false };
    let (row, columns) = (arguments[0], &arguments[1..arguments.len() / 2]);
    let is_of_row = |&inner: &Id| {
        graph.ty(inner) == Type::Array
            && graph.uses(inner, row)
            && columns.iter().all(|&column| !graph.uses(inner, column))
    };
    !columns.is_empty() && !graph.is_data(table) && graph.reachable(graph.body(table)).iter().any(is_of_row)
}

fn in_outermost_loops(graph: &mut Graph, statement: Id, tables: &FxHashSet<Id>) -> Id {
    let (kind, mut arguments) = graph.parts(statement);
    match kind {
        Kind::Sequence => graph.map(statement, |graph, inner| in_outermost_loops(graph, inner, tables)),
        Kind::For(_) => {
            let rows = graph.range_of(statement);
            arguments[3] = Reader { rows, tables, done: Memo::default() }.visit(graph, arguments[3]);
            graph.make(kind, arguments)
        }
        _ => statement,
    }
}

struct Reader<'a> {
    rows: Range,
    tables: &'a FxHashSet<Id>,
    done: Memo,
}

impl Reader<'_> {
    fn visit(&mut self, graph: &mut Graph, id: Id) -> Id {
        let (row, arguments) = (self.rows.variable, graph.arguments(id));
        if !graph.uses(id, row) || arguments[..graph.kind(id).bindings(arguments.len())].contains(&row) {
            return id;
        }
        if let Some(&done) = self.done.get(&id) {
            return done;
        }
        let mut result = graph.map(id, |graph, argument| self.visit(graph, argument));
        if let (Kind::Index, parts) = graph.parts(result)
            && self.tables.contains(&parts[0])
            && parts[1] == row
            && graph.as_int(self.rows.start) == Some(0)
            && graph.shape(parts[0])[0] == self.rows.end
        {
            result = graph.inline(parts[0], &parts[1..]);
        }
        self.done.insert(id, result);
        result
    }
}
