//! The input of the runtime's routines on rows.

use crate::ir::{Graph, Id, Order, Range, Write};

/// Data-only expressions of some rows, stored column by column.
pub(super) struct Table {
    pub array: Id,
    /// The first column of each entry, then the number of columns.
    pub starts: Vec<Id>,
}

impl Table {
    /// An entry with a range has a column for each of its passes.
    pub fn new(graph: &mut Graph, rows: &[Range], entries: &[(Option<Range>, Id)]) -> Self {
        let mut starts = vec![graph.int(0)];
        for (block, _) in entries {
            let width = match block {
                Some(block) => graph.passes(*block),
                None => graph.int(1),
            };
            starts.push(graph.add(starts[starts.len() - 1], width));
        }
        let extents: Vec<Id> = rows.iter().map(|&range| graph.passes(range)).collect();
        let offsets: Vec<Id> = rows.iter().map(|range| graph.sub(range.variable, range.start)).collect();
        let (count, row) = (graph.volume(&extents), graph.flatten(&extents, &offsets));
        let mut table = Table { array: graph.local(&[starts[entries.len()], count]), starts };
        let writes = entries.iter().enumerate().map(|(position, &(block, value))| {
            let column = table.column(graph, position, block);
            let write = graph.write(Write::Set, table.array, &[column, row], value);
            block.map_or(write, |block| graph.repeat(Order::Forward, block, write))
        });
        let writes = writes.collect();
        let writes = graph.sequence(writes);
        let body = graph.nest(rows, writes);
        table.array = graph.results(&[table.array], body)[0];
        table
    }

    fn column(&self, graph: &mut Graph, entry: usize, block: Option<Range>) -> Id {
        let Some(block) = block else { return self.starts[entry] };
        let within = graph.sub(block.variable, block.start);
        graph.add(self.starts[entry], within)
    }

    /// An entry of `source`, which has this table's columns.
    pub fn read(&self, graph: &mut Graph, source: Id, entry: usize, block: Option<Range>, row: Id) -> Id {
        let column = self.column(graph, entry, block);
        graph.index(source, &[column, row])
    }
}
