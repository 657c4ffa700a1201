//! What prediction must know to run a model on data other than the fit's: which statistics of the
//! data each variable reads, and along which dimensions it does more than take its own element.

mod axes;
mod statistics;
mod walk;

use std::collections::BTreeSet;

use ppl_abi::{Reach, Use};

use crate::elaborate::Model;
use crate::ir::{Buffer, Graph, Id, Kind, Memo, Op};

/// `ppl_abi::Reuse` with nodes in place of axes. That type says what each part means.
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

pub fn analyse(graph: &mut Graph, model: &Model) -> Reuse {
    walk::Walk::new(graph, model).run()
}

/// A program as it is when no pin is filled in, as during a fit.
pub fn unpinned(graph: &mut Graph, model: &Model, id: Id) -> Id {
    unpinned_but(graph, model, id, &[])
}

/// The same, except that the `kept` pins are read if they are filled in, which they are whole or not at all.
pub fn unpinned_but(graph: &mut Graph, model: &Model, id: Id, kept: &[usize]) -> Id {
    let id = settle_pins(graph, model, id, |pin| (!kept.contains(&pin)).then_some(false));
    if kept.is_empty() {
        return id;
    }
    // A pin that is not filled in has one element, and a vector that is read past it need not be NaN.
    graph.transform(id, &mut Memo::default(), &mut |graph, id| {
        if pin_tested_by(graph, model, id).is_none() {
            return id;
        }
        let (pin, zero) = (graph.arguments(graph.arguments(id)[0])[0], graph.int(0));
        let first = graph.index(pin, &vec![zero; graph.arguments(pin).len()]);
        graph.is_number(first)
    })
}

/// A node as it is in a prediction. A pin that reads latents has no one value to be filled in with,
/// so both it and its definition are left in.
fn pinned(graph: &mut Graph, model: &Model, id: Id) -> Id {
    let is_fixed: Vec<bool> = model.pins.iter().map(|pin| model.is_fixed(graph, pin.value)).collect();
    settle_pins(graph, model, id, |pin| is_fixed[pin].then_some(true))
}

pub fn settle_pins(graph: &mut Graph, model: &Model, id: Id, is_filled: impl Fn(usize) -> Option<bool>) -> Id {
    if model.pins.is_empty() {
        return id;
    }
    graph.transform(id, &mut Memo::default(), &mut |graph, id| {
        pin_tested_by(graph, model, id).and_then(&is_filled).map_or(id, |holds| graph.bool(holds))
    })
}

/// The pin that a condition tests for being filled in.
pub fn pin_tested_by(graph: &Graph, model: &Model, id: Id) -> Option<usize> {
    let [read, _] = graph.as_op(id, Op::Equal).filter(|[read, same]| read == same)?;
    pin_read_by(graph, model, read)
}

/// The pin that a node is, or reads an element of.
pub fn pin_read_by(graph: &Graph, model: &Model, id: Id) -> Option<usize> {
    match *graph.kind(id) {
        Kind::Index => pin_read_by(graph, model, graph.arguments(id)[0]),
        Kind::Buffer(Buffer::Data(entry), _) => model.pins.iter().position(|pin| pin.entry == entry),
        _ => None,
    }
}
