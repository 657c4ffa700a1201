//! Gives values to the states that an expression reads, and sums over them.

use crate::ir::{Graph, Id, Kind, Memo, Op, Range, Reduction};

/// A state with at most this many values, by a literal count, gets code of its own for each.
const MOST_CASES: i64 = 2;

/// Expressions larger than this, as trees, are not taken apart.
pub(super) const LARGEST_SPLIT: usize = 4096;

/// A read of one state, which runs from 0 up to `count`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct State {
    pub block: usize,
    pub read: Id,
    pub count: Id,
}

/// Reads, each with the integer that stands in for it.
pub(super) type Values = Vec<(Id, Id)>;

impl State {
    /// Its values, if it is written out case by case.
    pub fn cases(self, graph: &mut Graph) -> Option<Vec<Id>> {
        let count = graph.as_int(self.count).filter(|&count| count <= MOST_CASES)?;
        Some((0..count).map(|case| graph.int(case)).collect())
    }

    pub fn as_index(self, graph: &mut Graph) -> Id {
        graph.op(Op::ToInt, &[self.read])
    }

    /// An array with an element for each of its values.
    pub fn each(self, graph: &mut Graph, mut element: impl FnMut(&mut Graph, Id) -> Id) -> Id {
        let Some(cases) = self.cases(graph) else {
            return graph.tabulate(&[self.count], |graph, at| element(graph, at[0]));
        };
        let elements: Vec<Id> = cases.into_iter().map(|case| element(graph, case)).collect();
        graph.make(Kind::List(vec![elements.len() as i64]), elements)
    }
}

/// A state of 0 switches off what it multiplies, so that the rest of that case may depend on data alone.
pub(super) fn assign(graph: &mut Graph, id: Id, values: &[(Id, Id)]) -> Id {
    let mut memo: Memo = values.iter().map(|&(read, value)| (read, graph.as_number(value))).collect();
    graph.transform(id, &mut memo, &mut |graph, id| match graph.as_op(id, Op::Mul) {
        Some([zero, _]) if graph.as_real(zero) == Some(0.0) => zero,
        _ => id,
    })
}

/// Makes a table for some values of states, with an axis for each of some loops, and reads it at an index.
type Table<'a> = dyn FnMut(&mut Graph, &Values, &[Range], &[Id]) -> Id + 'a;

/// An expression of `states` that looks up a table. A few small states have no axes, and choose among tables instead.
pub(super) fn looked_up(graph: &mut Graph, states: &[State], table: &mut Table) -> Id {
    let (mut by_cases, mut values, mut loops, mut index) = (Vec::new(), Values::new(), Vec::new(), Vec::new());
    for &state in states {
        match state.cases(graph).filter(|_| by_cases.len() < 2) {
            Some(cases) => by_cases.push((state.read, cases)),
            None => {
                let range = graph.range(state.count);
                values.push((state.read, range.variable));
                loops.push(range);
                index.push(state.as_index(graph));
            }
        }
    }
    choose(graph, &by_cases, values, &mut |graph, values| table(graph, values, &loops, &index))
}

fn choose(
    graph: &mut Graph,
    by_cases: &[(Id, Vec<Id>)],
    values: Values,
    leaf: &mut dyn FnMut(&mut Graph, &Values) -> Id,
) -> Id {
    let Some(((read, cases), rest)) = by_cases.split_first() else { return leaf(graph, &values) };
    let mut chosen = None;
    for &case in cases {
        let own = choose(graph, rest, [&values[..], &[(*read, case)]].concat(), leaf);
        let is_case = graph.equal(*read, case);
        chosen = Some(chosen.map_or(own, |others| graph.select(is_case, own, others)));
    }
    chosen.unwrap_or_else(|| graph.real(f64::NEG_INFINITY))
}

/// Expressions whose sum is `id`.
pub(super) fn addends(graph: &mut Graph, id: Id) -> Vec<Id> {
    let (kind, arguments) = graph.parts(id);
    let scaled = |graph: &mut Graph, factor: f64, inner: Id| {
        Vec::from_iter(addends(graph, inner).into_iter().map(|addend| graph.scale(factor, addend)))
    };
    match (kind, graph.as_real(*arguments.first().unwrap_or(&id))) {
        _ if graph.size(id) > LARGEST_SPLIT => vec![id],
        (Kind::Op(Op::Add), _) => [addends(graph, arguments[0]), addends(graph, arguments[1])].concat(),
        (Kind::Op(Op::Sub), _) => [addends(graph, arguments[0]), scaled(graph, -1.0, arguments[1])].concat(),
        (Kind::Op(Op::Neg), _) => scaled(graph, -1.0, arguments[0]),
        (Kind::Op(Op::Mul), Some(factor)) if factor.is_finite() => scaled(graph, factor, arguments[1]),
        _ => vec![id],
    }
}

/// A log weight as a sum over states takes it. An invalid one is minus infinity, and passes on no slope.
pub(super) fn log_weight(graph: &mut Graph, id: Id) -> Id {
    let (mut addends, never) = (addends(graph, id), graph.real(f64::NEG_INFINITY));
    if addends.iter().any(|&addend| graph.as_real(addend).is_some_and(|x| x.is_nan() || x == f64::NEG_INFINITY)) {
        return never;
    }
    // Those that change in the same loops are added first, so that their sum can leave the other loops.
    let loops = |graph: &Graph, addend: Id| {
        let variables = Vec::from_iter(graph.free(addend).iter().copied().filter(|&symbol| !graph.is_buffer(symbol)));
        (variables.len(), variables, !graph.is_data(addend))
    };
    addends.sort_by_cached_key(|&addend| loops(graph, addend));
    let groups = Vec::from_iter(addends.chunk_by(|&a, &b| loops(graph, a) == loops(graph, b)));
    let totals = Vec::from_iter(groups.into_iter().map(|group| graph.total(group)));
    let total = graph.total(&totals);
    let is_possible = graph.less(never, total);
    graph.select(is_possible, total, never)
}

/// The logarithm of the sum over a state of the exponential of `weight`, in the form that the library's
/// `log_sum_exp` and `log_add_exp` have, which the optimiser knows.
pub(super) fn log_total(graph: &mut Graph, state: State, mut weight: impl FnMut(&mut Graph, Id) -> Id) -> Id {
    match state.cases(graph).as_deref() {
        Some(&[only]) => weight(graph, only),
        Some(&[first, second]) => {
            let weights = [first, second].map(|case| weight(graph, case));
            log_add(graph, weights)
        }
        _ => {
            let range = graph.range(state.count);
            let weight = weight(graph, range.variable);
            log_sum(graph, range, weight)
        }
    }
}

pub(super) fn log_sum(graph: &mut Graph, range: Range, weight: Id) -> Id {
    let weights = graph.build(&[range.variable], &[range.end], weight);
    let weight = graph.index(weights, &[range.variable]);
    let greatest = graph.reduce(Reduction::Max, range, weight);
    let shift = graph.op(Op::Detach, &[greatest]);
    let share = shifted_exponential(graph, weight, shift);
    let total = graph.sum(range, share);
    let logarithm = graph.op(Op::Ln, &[total]);
    unshifted(graph, shift, logarithm)
}

pub(super) fn log_add(graph: &mut Graph, weights: [Id; 2]) -> Id {
    let greatest = graph.op(Op::Max, &weights);
    if weights.iter().any(|&weight| graph.as_real(weight) == Some(f64::NEG_INFINITY)) {
        return greatest;
    }
    let gap = graph.sub(weights[0], weights[1]);
    let logarithm = [Op::Abs, Op::Neg, Op::Exp, Op::Ln1p].into_iter().fold(gap, |inner, op| graph.op(op, &[inner]));
    unshifted(graph, greatest, logarithm)
}

pub(super) fn shifted_exponential(graph: &mut Graph, weight: Id, shift: Id) -> Id {
    let rest = graph.sub(weight, shift);
    graph.op(Op::Exp, &[rest])
}

fn unshifted(graph: &mut Graph, shift: Id, logarithm: Id) -> Id {
    let (is_finite, sum) = (graph.is_finite(shift), graph.add(shift, logarithm));
    graph.select(is_finite, sum, shift)
}
