//! A log density that is ready to be differentiated.

use super::{Buffer, Graph, Id, Write};

/// A statement that adds to some scalar buffers, whose weighted sum is the log density.
#[derive(Clone)]
pub struct Objective {
    pub statement: Id,
    /// Each buffer, with its weight.
    pub sums: Vec<(Id, Id)>,
}

impl Objective {
    /// The statement with its buffers declared, followed by one that sets `Buffer::Total`.
    pub fn declared(&self, graph: &mut Graph) -> Id {
        let weighted = self.sums.iter().map(|&(buffer, weight)| {
            let sum = graph.index(buffer, &[]);
            graph.mul(weight, sum)
        });
        let weighted: Vec<Id> = weighted.collect();
        let (total, output) = (graph.total(&weighted), graph.buffer(Buffer::Total, &[]));
        let total = graph.never_nan(total);
        let finish = graph.write(Write::Set, output, &[], total);
        let body = graph.sequence(vec![self.statement, finish]);
        graph.scope(&Vec::from_iter(self.sums.iter().map(|&(buffer, _)| buffer)), body)
    }
}
