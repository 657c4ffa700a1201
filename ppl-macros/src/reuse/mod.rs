//! What prediction must know to run a model on data other than the fit's: which statistics of the
//! data each variable reads, and along which dimensions it does more than take its own element.

mod axes;
mod statistics;
mod walk;

use std::collections::BTreeSet;

use crate::ir::{Buffer, Graph, Id, Kind, Memo, Op};
use crate::model::Model;

/// The compiler's side of the runtime's `Reuse`, which says what each part means.
#[derive(Default)]
pub struct Reuse {
    /// The model's pins come first, in their order.
    pub statistics: Vec<Statistic>,
    pub uses: BTreeSet<(usize, Use)>,
}

pub struct Statistic {
    /// `None` where no single array can be compared with the fit's.
    pub value: Option<Id>,
    /// Empty unless all of them are made of dimensions and literals.
    pub axes: Vec<Id>,
    pub data: BTreeSet<usize>,
    pub dims: BTreeSet<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Statistic(usize),
    Draws(usize),
    Observations(usize),
    Axis(usize, Reach),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    ByInteger,
    Position,
    Others,
    AllData,
    AllLatents,
}

pub fn analyse(graph: &mut Graph, model: &Model) -> Reuse {
    walk::Walk::new(graph, model).run()
}

/// A program as it is when no pin is filled in, as during a fit.
pub fn unpinned(graph: &mut Graph, model: &Model, id: Id) -> Id {
    settle_pins(graph, model, id, false)
}

fn settle_pins(graph: &mut Graph, model: &Model, id: Id, are_filled: bool) -> Id {
    if model.pins.is_empty() {
        return id;
    }
    graph.transform(id, &mut Memo::default(), &mut |graph, id| {
        if tests_a_pin(graph, model, id) { graph.bool(are_filled) } else { id }
    })
}

/// Whether a node is the condition that a pin is filled in.
pub fn tests_a_pin(graph: &Graph, model: &Model, id: Id) -> bool {
    graph.as_op(id, Op::Equal).is_some_and(|[read, same]| read == same && pin_read_by(graph, model, read).is_some())
}

/// The pin that a node is, or reads an element of.
fn pin_read_by(graph: &Graph, model: &Model, id: Id) -> Option<usize> {
    match *graph.kind(id) {
        Kind::Index => pin_read_by(graph, model, graph.arguments(id)[0]),
        Kind::Buffer(Buffer::Data(entry), _) => model.pins.iter().position(|pin| pin.entry == entry),
        _ => None,
    }
}
