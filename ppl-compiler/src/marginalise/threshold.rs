//! Finds the factors that only ask on which side of some point a state lies, as those of a change point do.
//!
//! Such a factor has two values in each pass, however many states there are. So running totals over the points give
//! every state's sum at once.

use super::bucket::Entry;
use super::states::{State, addends, assign};
use crate::elaborate::Model;
use crate::ir::{Graph, Id, Kind, Memo, Op};

#[derive(Clone)]
pub(super) struct Threshold {
    /// The first state on the upper side, from 0 to the count of states.
    pub point: Id,
    /// The comparisons, each with its answer on the upper side.
    tests: Vec<(Id, bool)>,
}

impl Threshold {
    pub fn of(graph: &mut Graph, model: &Model, entry: &Entry, own: State) -> Option<Self> {
        let (value, read) = (entry.factor.value, entry.states[0].0);
        let (buffer, loops) = (graph.arguments(read)[0], entry.factor.loops());
        if own.cases(graph).is_some() || loops.iter().all(|range| entry.index.contains(&range.variable)) {
            return None;
        }
        let mut compared = graph.reachable(value);
        compared.retain(|&id| matches!(graph.kind(id), Kind::Op(Op::Less | Op::LessEqual)) && graph.uses(id, buffer));
        let found =
            Vec::from_iter(compared.into_iter().filter_map(|test| Some((test, turning_point(graph, test, read)?))));
        let &(_, (point, _)) = found.first()?;
        let is_outside = graph.free(point).iter().all(|symbol| graph.free(value).contains(symbol));
        let tests = found.iter().filter(|(_, own)| own.0 == point).map(|&(test, (_, holds))| (test, holds)).collect();
        let (zero, count) = (graph.real(0.0), graph.as_number(own.count));
        let raised = graph.op(Op::Max, &[point, zero]);
        let clamped = graph.op(Op::Min, &[raised, count]);
        let threshold = Threshold { point: graph.op(Op::ToInt, &[clamped]), tests };
        let is_all = threshold.sides(graph, value).iter().all(|&side| !graph.uses(side, buffer));
        (is_all && is_outside && model.is_fixed(graph, point)).then_some(threshold)
    }

    /// A value for the states below the point, and for the others.
    pub fn sides(&self, graph: &mut Graph, value: Id) -> [Id; 2] {
        [false, true].map(|is_upper| {
            let mut memo: Memo =
                self.tests.iter().map(|&(test, holds)| (test, graph.bool(holds == is_upper))).collect();
            let side = graph.transform(value, &mut memo, &mut |_, id| id);
            assign(graph, side, &[])
        })
    }
}

/// For a comparison of `read` with what does not depend on it: the least integer from which its answer stays the
/// same, and that answer.
fn turning_point(graph: &mut Graph, test: Id, read: Id) -> Option<(Id, bool)> {
    let (kind, sides) = graph.parts(test);
    let (gap, buffer) = (graph.sub(sides[1], sides[0]), graph.arguments(read)[0]);
    let (own, rest): (Vec<Id>, Vec<Id>) =
        addends(graph, gap).into_iter().partition(|&addend| graph.uses(addend, buffer));
    let rises = match own[..] {
        [only] if only == read => true,
        [only] if only == graph.neg(read) => false,
        _ => return None,
    };
    // In one order, so that `t < s` and `t >= s` give the same node.
    let mut rest = Vec::from_iter(rest.into_iter().map(|addend| if rises { graph.neg(addend) } else { addend }));
    rest.sort_unstable();
    let pivot = graph.total(&rest);
    let point = if rises == (kind == Kind::Op(Op::Less)) {
        let (floor, one) = (graph.op(Op::Floor, &[pivot]), graph.real(1.0));
        graph.add(floor, one)
    } else {
        [Op::Neg, Op::Floor, Op::Neg].into_iter().fold(pivot, |inner, op| graph.op(op, &[inner]))
    };
    Some((point, rises))
}
