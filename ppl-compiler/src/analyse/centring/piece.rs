//! Takes statements apart into the writes that define arrays, each with the condition under which it runs.

use crate::ir::{Graph, Id, Kind, Range, Write};

/// Branches that share nodes can be exponentially many, so a value of this many nodes stays whole.
const LARGEST_SPLIT: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub write: Id,
    pub condition: Id,
    /// What its loops say of its index, where they cover only part of an axis.
    pub within: Id,
}

impl Piece {
    pub fn buffer(self, graph: &Graph) -> Id {
        graph.arguments(self.write)[0]
    }

    pub fn value(self, graph: &Graph) -> Id {
        graph.arguments(self.write)[1]
    }

    pub fn recurs(self, graph: &Graph) -> bool {
        graph.uses(self.value(graph), self.buffer(graph))
    }

    /// The piece in the pass that sets the element at `index`, as far as its own index tells which that is.
    pub fn in_pass_of(self, graph: &mut Graph, index: &[Id]) -> Self {
        let ((_, arguments), mut pairs) = (graph.parts(self.write), Vec::new());
        for (&own, &wanted) in arguments[2..].iter().zip(index) {
            let (terms, offset) = graph.linear_terms(own);
            if let [(variable, 1)] = terms[..]
                && matches!(graph.kind(variable), Kind::Variable(_))
            {
                pairs.push((variable, graph.offset(wanted, -offset)));
            }
        }
        let [write, condition, within] =
            [self.write, self.condition, self.within].map(|part| graph.substitute(part, &pairs));
        Self { write, condition, within }
    }
}

/// The recurrences come first. A value that is chosen by `if` gives a piece for each branch.
pub(super) fn pieces_of(graph: &mut Graph, statement: Id) -> Vec<Piece> {
    let (mut pieces, always) = (Vec::new(), graph.bool(true));
    collect(graph, statement, always, &[], &mut pieces);
    pieces.sort_by_key(|piece| !piece.recurs(graph));
    pieces
}

fn collect(graph: &mut Graph, statement: Id, condition: Id, loops: &[Range], pieces: &mut Vec<Piece>) {
    let (kind, mut arguments) = graph.parts(statement);
    match kind {
        Kind::Sequence => arguments.into_iter().for_each(|inner| collect(graph, inner, condition, loops, pieces)),
        Kind::For(_) => {
            let loops = [loops, &[graph.range_of(statement)]].concat();
            collect(graph, graph.body(statement), condition, &loops, pieces);
        }
        Kind::Scope => collect(graph, graph.body(statement), condition, loops, pieces),
        Kind::When => {
            let both = graph.all(&[condition, arguments[0]]);
            collect(graph, arguments[1], both, loops, pieces);
        }
        Kind::Write(Write::Set) => match graph.parts(arguments[1]) {
            (Kind::If, choice) if graph.is_data(choice[0]) && graph.size(arguments[1]) < LARGEST_SPLIT => {
                for (holds, value) in [(choice[0], choice[1]), (graph.not(choice[0]), choice[2])] {
                    arguments[1] = value;
                    let (branch, both) = (graph.make(kind.clone(), arguments.clone()), graph.all(&[condition, holds]));
                    collect(graph, branch, both, loops, pieces);
                }
            }
            _ => pieces.push(Piece { write: statement, condition, within: within(graph, statement, loops) }),
        },
        _ => {}
    }
}

fn within(graph: &mut Graph, write: Id, loops: &[Range]) -> Id {
    let ((_, arguments), mut conditions) = (graph.parts(write), Vec::new());
    for (&at, extent) in arguments[2..].iter().zip(graph.shape(arguments[0])) {
        let (terms, offset) = graph.linear_terms(at);
        let Some(range) = loops.iter().find(|range| terms[..] == [(range.variable, 1)]) else { continue };
        if graph.as_int(range.start) != Some(-offset) {
            conditions.push(graph.at_most(range.start, range.variable));
        }
        if graph.difference(extent, range.end) != Some(offset) {
            conditions.push(graph.less(range.variable, range.end));
        }
    }
    graph.all(&conditions)
}
