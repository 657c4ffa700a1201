//! Takes it as known that the elements of a softmax are not negative and sum to 1, where a density asks.
//!
//! That fails only if all of them are NaN, and so is a density that uses any.

use super::{Log, Pass};
use crate::ir::{Graph, Id, Kind, Memo, Op, Range, Reduction};

pub const PASS: Pass = Pass { on_statements: Some(shares), ..Pass::named("shares") };

fn shares(graph: &mut Graph, root: Id, log: &mut Log) -> Id {
    graph.transform(root, &mut Memo::default(), &mut |graph, id| {
        let Some(known) = whole_sum(graph, id).or_else(|| none_negative(graph, id)) else { return id };
        log.note(format!("the shares that {} give need no test", log.subject(graph, id)));
        known
    })
}

fn whole_sum(graph: &mut Graph, sum: Id) -> Option<Id> {
    let (range, element) = parts_of(graph, sum, Reduction::Sum)?;
    as_share(graph, range, element)?;
    let has_any = graph.less(range.start, range.end);
    Some(graph.as_number(has_any))
}

/// The least element is the negated greatest of the negated elements.
fn none_negative(graph: &mut Graph, test: Id) -> Option<Id> {
    let [_, least] = graph.as_op(test, Op::LessEqual).filter(|&[bound, _]| graph.as_real(bound) == Some(0.0))?;
    let [greatest] = graph.as_op(least, Op::Neg)?;
    let (range, negated) = parts_of(graph, greatest, Reduction::Max)?;
    let [element] = graph.as_op(negated, Op::Neg)?;
    as_share(graph, range, element)?;
    Some(graph.bool(true))
}

fn parts_of(graph: &Graph, id: Id, reduction: Reduction) -> Option<(Range, Id)> {
    (*graph.kind(id) == Kind::Reduce(reduction)).then(|| (graph.range_of(id), graph.body(id)))
}

/// `Some` if it is `exp(x - max(x))` over the sum of those, and not data, which is tested only once.
fn as_share(graph: &mut Graph, range: Range, element: Id) -> Option<()> {
    if graph.is_data(element) {
        return None;
    }
    let [weight, total] = operands(graph, element, Op::Div)?;
    let [shifted] = operands(graph, weight, Op::Exp)?;
    let [own, shift] = operands(graph, shifted, Op::Sub)?;
    let [greatest] = graph.as_op(shift, Op::Detach)?;
    (reduces(graph, total, Reduction::Sum, range, weight) && reduces(graph, greatest, Reduction::Max, range, own))
        .then_some(())
}

/// Those of an operation, or of the one that computes this element of an array.
fn operands<const COUNT: usize>(graph: &mut Graph, id: Id, op: Op) -> Option<[Id; COUNT]> {
    let (Kind::Index, arguments) = graph.parts(id) else { return graph.as_op(id, op) };
    let array = arguments[0];
    if *graph.kind(array) != Kind::Build || *graph.kind(graph.body(array)) != Kind::Op(op) {
        return None;
    }
    let element = graph.inline(array, &arguments[1..]);
    graph.as_op(element, op)
}

/// Whether `whole` is this reduction of `element` over `range`.
fn reduces(graph: &mut Graph, whole: Id, reduction: Reduction, range: Range, element: Id) -> bool {
    parts_of(graph, whole, reduction).is_some_and(|(own, body)| {
        (own.start, own.end) == (range.start, range.end)
            && !graph.uses(whole, range.variable)
            && graph.substitute(body, &[(own.variable, range.variable)]) == element
    })
}
