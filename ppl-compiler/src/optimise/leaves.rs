//! Puts stand-ins in place of a row's data, so that the same expression can run over the rows of a table.

use super::table::Table;
use crate::ir::loops::loops_of;
use crate::ir::{Graph, Id, Memo, Range};

/// An expression of a row's data, and the buffer that stands in for it.
pub(super) struct Leaf {
    /// The inner loop along which it has a value for each pass.
    pub block: Option<Range>,
    pub value: Id,
    pub stand_in: Id,
}

pub(super) struct Leaves<'a> {
    pub graph: &'a mut Graph,
    pub row: Id,
    /// The loops between the row's and the expression in hand.
    pub inner: Vec<Range>,
    pub found: Vec<Leaf>,
}

impl Leaves<'_> {
    /// `None` if one column, or one block of columns, cannot hold the value.
    pub fn stand_in(&mut self, value: Id) -> Option<Id> {
        let graph = &mut *self.graph;
        let is_the_row = graph.linear_terms(value).0.iter().any(|&(term, _)| term == self.row);
        let block = self.inner.iter().rfind(|range| graph.uses(value, range.variable)).copied();
        if is_the_row || graph.free(value).len() > 2 || block.is_some_and(|block| !graph.is_fixed(block)) {
            return None;
        }
        let known = self.found.iter().find(|leaf| (leaf.block, leaf.value) == (block, value)).map(|leaf| leaf.stand_in);
        let stand_in = known.unwrap_or_else(|| {
            let shape = Vec::from_iter(block.map(|block| graph.passes(block)));
            let stand_in = graph.local(&shape);
            self.found.push(Leaf { block, value, stand_in });
            stand_in
        });
        let at = Vec::from_iter(block.map(|block| graph.sub(block.variable, block.start)));
        let stored = graph.index(stand_in, &at);
        Some(graph.restore(stored, graph.ty(value)))
    }

    /// The node with `change` applied to each argument, by its position. `None` if the node has a loop
    /// whose bounds change with the row.
    pub fn descend(
        &mut self,
        id: Id,
        memo: &mut Memo,
        mut change: impl FnMut(&mut Self, usize, Id, &mut Memo) -> Option<Id>,
    ) -> Option<Id> {
        let ((kind, mut arguments), loops) = (self.graph.parts(id), loops_of(self.graph, id));
        if loops.iter().any(|range| self.graph.uses(range.start, self.row) || self.graph.uses(range.end, self.row)) {
            return None;
        }
        let (depth, mut own) = (self.inner.len(), Memo::default());
        let memo = if loops.is_empty() { memo } else { &mut own };
        self.inner.extend(loops);
        for (position, argument) in arguments.iter_mut().enumerate() {
            *argument = change(self, position, *argument, memo)?;
        }
        self.inner.truncate(depth);
        Some(self.graph.make(kind, arguments))
    }
}

/// Each stand-in, and its values in one row of `source`. The table's first entries are the leaves.
pub(super) fn read(graph: &mut Graph, leaves: &[Leaf], table: &Table, source: Id, row: Id) -> Vec<(Id, Id)> {
    let read = |(entry, leaf): (usize, &Leaf)| {
        let shape = graph.shape(leaf.stand_in);
        let values = graph.tabulate(&shape, |graph, at| {
            let column = at.iter().fold(table.starts[entry], |start, &within| graph.add(start, within));
            graph.index(source, &[column, row])
        });
        (leaf.stand_in, values)
    };
    leaves.iter().enumerate().map(read).collect()
}
