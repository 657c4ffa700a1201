//! Divides once by what many values are divided by, and not at all by an exponential.
//!
//! That changes last digits, which could flip a comparison or a rounding, so what feeds those stays
//! exact.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Graph, Id, Kind, Op, Type};

pub(super) fn reciprocals(graph: &mut Graph, statement: Id) -> Id {
    let mut rewriter = Rewriter::default();
    rewriter.find_exact(graph, statement, false);
    rewriter.visit(graph, statement, false)
}

#[derive(Default)]
struct Rewriter {
    /// Each node, with whether it is needed exactly.
    needed: FxHashSet<(Id, bool)>,
    /// How many divisions each divisor has.
    divisions: FxHashMap<Id, usize>,
    done: FxHashMap<(Id, bool), Id>,
}

impl Rewriter {
    fn find_exact(&mut self, graph: &Graph, id: Id, exact: bool) {
        if self.needed.insert((id, exact)) {
            if let Some([_, bottom]) = graph.as_op(id, Op::Div).filter(|_| !exact) {
                *self.divisions.entry(bottom).or_default() += 1;
            }
            let exact = needs_exact_arguments(graph, id, exact);
            graph.arguments(id).iter().for_each(|&argument| self.find_exact(graph, argument, exact));
        }
    }

    fn is_shared(&self, graph: &Graph, division: Id) -> bool {
        graph
            .as_op(division, Op::Div)
            .is_some_and(|[_, bottom]| self.divisions.get(&bottom).is_some_and(|&count| count > 1))
    }

    fn visit(&mut self, graph: &mut Graph, id: Id, exact: bool) -> Id {
        if graph.is_data(id) && graph.ty(id) != Type::Statement {
            return id;
        }
        // A second copy of an array would cost more than its divisions.
        let exact = exact || graph.ty(id) == Type::Array && self.needed.contains(&(id, true));
        if let Some(&done) = self.done.get(&(id, exact)) {
            return done;
        }
        let inner = needs_exact_arguments(graph, id, exact);
        let mut result = graph.map(id, |graph, argument| self.visit(graph, argument, inner));
        if let Some([top, bottom]) = graph.as_op(result, Op::Div).filter(|_| !exact) {
            let is_once = graph.is_data(bottom) || graph.free(bottom).len() < graph.free(result).len();
            if let Some([exponent]) =
                graph.as_op(bottom, Op::Exp).filter(|_| !is_once && !graph.free(bottom).is_empty())
            {
                // The gradient would divide a second time, and has no need to with this.
                let negated = graph.neg(exponent);
                let reciprocal = graph.op(Op::Exp, &[negated]);
                result = graph.mul(top, reciprocal);
            } else if is_once || self.is_shared(graph, id) {
                let one = graph.real(1.0);
                let reciprocal = graph.div(one, bottom);
                result = graph.mul(top, reciprocal);
            }
        }
        self.done.insert((id, exact), result);
        result
    }
}

fn needs_exact_arguments(graph: &Graph, id: Id, exact: bool) -> bool {
    let decides = matches!(graph.ty(id), Type::Bool | Type::Int)
        || matches!(graph.kind(id), Kind::Op(Op::Floor | Op::Primitive(_)));
    // The last digits of these differ between backends anyway.
    let is_approximate = matches!(graph.kind(id), Kind::Op(Op::Exp) | Kind::Call(_));
    (exact || decides) && !is_approximate && !is_range_test(graph, id)
}

/// A test for NaN, overflow or underflow, which should see the very value that it protects.
fn is_range_test(graph: &Graph, id: Id) -> bool {
    let is_extreme = |&side: &Id| graph.as_real(side).is_some_and(|x| x != 0.0 && !(1e-30..1e30).contains(&x.abs()));
    match (graph.kind(id), graph.arguments(id)) {
        (Kind::Op(Op::Equal), [a, b]) if a == b => true,
        (Kind::Op(Op::Less | Op::LessEqual | Op::Equal), sides) => sides.iter().any(is_extreme),
        _ => false,
    }
}
