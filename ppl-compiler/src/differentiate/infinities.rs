//! Finds where a zero in the data can make a value infinite on the way to a finite density.
//!
//! In `inv_logit(a + b * ln(dose))` at a dose of 0, the adjoint of the sum is 0, and passing it on
//! would give `b` the product of 0 and infinity. Testing every adjoint for zero would slow all models
//! down, so only these are tested. What this misses, the runtime computes again with dual numbers.

use rustc_hash::FxHashMap;

use crate::ir::{Graph, Id, Kind, Op, Routine, Type};

#[derive(Clone, Copy, Default)]
struct Extremes {
    may_be_zero: bool,
    may_be_infinite: bool,
    /// Where it is infinite, a derivative inside it is too.
    spoils_zero: bool,
}

#[derive(Default)]
pub(super) struct Infinities {
    known: FxHashMap<Id, Extremes>,
}

impl Infinities {
    /// Whether an adjoint of zero could turn into NaN inside `id`.
    pub fn spoil_zero(&mut self, graph: &Graph, id: Id) -> bool {
        self.of(graph, id).spoils_zero
    }

    fn of(&mut self, graph: &Graph, id: Id) -> Extremes {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let mut found = self.find(graph, id);
        found.spoils_zero &= !graph.is_data(id);
        self.known.insert(id, found);
        found
    }

    fn of_any(&mut self, graph: &Graph, ids: &[Id]) -> Extremes {
        ids.iter().map(|&id| self.of(graph, id)).fold(Extremes::default(), |all, next| Extremes {
            may_be_zero: all.may_be_zero || next.may_be_zero,
            may_be_infinite: all.may_be_infinite || next.may_be_infinite,
            spoils_zero: all.spoils_zero || next.spoils_zero,
        })
    }

    fn find(&mut self, graph: &Graph, id: Id) -> Extremes {
        let arguments = graph.arguments(id);
        let curved =
            |may_be_zero, may_be_infinite| Extremes { may_be_zero, may_be_infinite, spoils_zero: may_be_infinite };
        match graph.kind(id) {
            _ if matches!(graph.ty(id), Type::Bool) => Extremes::default(),
            Kind::Real(_) => Extremes { may_be_zero: graph.as_real(id) == Some(0.0), ..Extremes::default() },
            Kind::Variable(_) => curved(true, false),
            // One number that is zero is a mistake far more often than a row that is.
            Kind::Buffer(..) => curved(graph.is_data(id) && !arguments.is_empty(), false),
            Kind::Index | Kind::Result(_) | Kind::Call(Routine::Merge) => self.of(graph, arguments[0]),
            Kind::Reduce(_) if graph.is_data(id) && graph.free(id).is_empty() => Extremes::default(),
            Kind::Build | Kind::Reduce(_) | Kind::Scope | Kind::For(_) | Kind::When => self.of(graph, graph.body(id)),
            Kind::Write(_) => self.of(graph, arguments[1]),
            Kind::If => self.of_any(graph, &arguments[1..]),
            Kind::Op(Op::Add | Op::Sub) => {
                let may_be_zero = arguments.iter().all(|&side| self.of(graph, side).may_be_zero);
                Extremes { may_be_zero, ..self.of_any(graph, arguments) }
            }
            Kind::Op(Op::Mul) if graph.as_real(arguments[0]).is_some() => self.of(graph, arguments[1]),
            Kind::Op(Op::Mul | Op::Sqrt) => {
                let any = self.of_any(graph, arguments);
                curved(any.may_be_zero, any.may_be_infinite)
            }
            Kind::Op(Op::Div) => {
                let (top, bottom) = (self.of(graph, arguments[0]), self.of(graph, arguments[1]));
                curved(top.may_be_zero || bottom.may_be_infinite, top.may_be_infinite || bottom.may_be_zero)
            }
            Kind::Op(Op::Exp) => {
                let is_extreme = self.of(graph, arguments[0]).may_be_infinite;
                curved(is_extreme, is_extreme)
            }
            Kind::Op(Op::Ln1p) => curved(false, self.of(graph, arguments[0]).may_be_infinite),
            // Among the primitives are powers, which take 0 to itself or to infinity.
            Kind::Op(op @ (Op::Ln | Op::Primitive(_))) => {
                let first = self.of(graph, arguments[0]);
                let is_extreme = first.may_be_zero || first.may_be_infinite;
                curved(is_extreme && *op != Op::Ln, is_extreme)
            }
            Kind::Sequence | Kind::List(_) | Kind::Op(_) => self.of_any(graph, arguments),
            _ => Extremes::default(),
        }
    }
}
