//! Runs a recurrence of `log_sum_exp`s on the exponentials of its state, which needs neither `exp`
//! nor `ln` in the carried part.
//!
//! It applies where adding a constant to the state adds the same to the next state. Each state
//! can then be divided by its total, whose logarithms are added back at the end. If a number comes
//! near underflow, the recurrence runs again as it was written.

mod step;

use super::{Log, Pass};
use crate::ir::{Graph, Id, Kind, Memo, Op, Range, Reduction, Write};
use step::Step;

pub const PASS: Pass = Pass { on_statements: Some(rescale), ..Pass::named("rescale") };

/// While every state is reached with at least this share, a weight that underflows is below 1e-30 of
/// what it would be added to.
const SMALLEST_SHARE: f64 = 1e-100;
const MODERATE: f64 = 1e31;

/// `history[0][k] = first`, and then `history[pass + 1][k] = next` in each pass.
struct Recurrence {
    history: Id,
    first: (Range, Id),
    passes: Range,
    next: (Range, Id),
}

fn rescale(graph: &mut Graph, root: Id, log: &mut Log) -> Id {
    let mut done = Memo::default();
    let nodes = graph.reachable(root);
    for &result in &nodes {
        if *graph.kind(result) != Kind::Result(0) || graph.is_data(result) || graph.reads_locals(result) {
            continue;
        }
        let reads = Vec::from_iter(nodes.iter().copied().filter(|&user| graph.arguments(user).contains(&result)));
        let is_of_one_state = |&read: &Id| match *graph.arguments(read) {
            [_, pass, _] => {
                *graph.kind(read) == Kind::Index && graph.free(pass).iter().all(|s| graph.free(result).contains(s))
            }
            _ => false,
        };
        let scope = graph.arguments(result)[0];
        let recurrence = reads.iter().all(is_of_one_state).then(|| recognise(graph, scope)).flatten();
        let Some(scaled) = recurrence.and_then(|recurrence| Scaled::new(graph, recurrence)) else { continue };
        log.note(format!("the log-space recurrence on {} runs on rescaled exponentials", log.subject(graph, result)));
        let safe = scaled.is_safe(graph);
        let unsafe_here = graph.not(safe);
        let body = graph.when(unsafe_here, graph.body(scope));
        let fallback = graph.results(&[scaled.written.history], body)[0];
        let mut rows = Memo::default();
        for read in reads {
            let index = graph.arguments(read)[1..].to_vec();
            let row = *rows.entry(index[0]).or_insert_with(|| {
                graph.tabulate(&[scaled.written.next.0.end], |graph, state| {
                    let (fast, exact) =
                        (scaled.logarithm(graph, index[0], state[0]), graph.index(fallback, &[index[0], state[0]]));
                    graph.select(safe, fast, exact)
                })
            });
            done.insert(read, graph.index(row, &index[1..]));
        }
    }
    graph.transform(root, &mut done, &mut |_, id| id)
}

fn recognise(graph: &mut Graph, scope: Id) -> Option<Recurrence> {
    let &[history, body] = graph.arguments(scope) else { return None };
    let &[start, repeat] = graph.arguments(body) else { return None };
    if *graph.kind(body) != Kind::Sequence || !matches!(graph.kind(repeat), Kind::For(_)) {
        return None;
    }
    let (passes, shape) = (graph.range_of(repeat), graph.shape(history));
    let (zero, pass) = (graph.int(0), graph.sub(passes.variable, passes.start));
    let following = graph.offset(pass, 1);
    let row = |statement: Id, row: Id| {
        let range = matches!(graph.kind(statement), Kind::For(_)).then(|| graph.range_of(statement))?;
        let write = graph.body(statement);
        let whole =
            *graph.kind(write) == Kind::Write(Write::Set) && graph.arguments(write)[2..] == [row, range.variable];
        (whole && range.start == zero && shape[1..] == [range.end]).then(|| (range, graph.arguments(write)[1]))
    };
    let (first, next) = (row(start, zero)?, row(graph.body(repeat), following)?);
    (!graph.uses(first.1, history)).then_some(Recurrence { history, first, passes, next })
}

struct Scaled {
    written: Recurrence,
    step: Step,
    /// The buffer in terms of which `step` is written, and what it comes to hold.
    buffer: Id,
    weights: Id,
    /// `step.own` for each state and pass.
    own: Id,
    /// What was taken off the first state, and off each pass's own terms.
    first_shift: Id,
    shifts: Id,
}

impl Scaled {
    fn new(graph: &mut Graph, written: Recurrence) -> Option<Self> {
        let Recurrence { history, first: (across, first), passes, next: (states, next) } = written;
        let (count, pass) = (graph.passes(passes), graph.sub(passes.variable, passes.start));
        let (rows, following) = (graph.offset(count, 1), graph.offset(pass, 1));
        let buffer = graph.local(&[rows, states.end]);
        let step = Step::of(graph, next, history, buffer, pass)?;

        // The passes are the long axis, and so the last.
        let own = graph.tabulate(&[states.end, count], |graph, at| {
            let place = graph.add(passes.start, at[1]);
            graph.substitute(step.own, &[(states.variable, at[0]), (passes.variable, place)])
        });
        let shifts = graph.tabulate(&[count], |graph, at| {
            let term = graph.index(own, &[states.variable, at[0]]);
            greatest(graph, states, term)
        });
        let factors = graph.tabulate(&[states.end, count], |graph, at| {
            let (term, shift) = (graph.index(own, at), graph.index(shifts, &at[1..]));
            shifted_exponential(graph, term, shift)
        });
        let first_shift = greatest(graph, across, first);
        let first = shifted_exponential(graph, first, first_shift);
        let first = graph.write(Write::Set, buffer, &[across.start, across.variable], first);

        let (total, one) = (total(graph, buffer, pass), graph.real(1.0));
        let (reciprocal, least) = (graph.div(one, total), graph.scale(SMALLEST_SHARE, total));
        let is_moderate = is_moderate(graph, total);
        let reciprocal = graph.select(is_moderate, one, reciprocal);
        // NaN reaches every later state, so the last one tells whether all were safe.
        let is_reached = graph.less(least, step.reached);
        let reciprocal = graph.select_or(is_reached, reciprocal, f64::NAN);
        let (reciprocal, factor) =
            (graph.op(Op::Detach, &[reciprocal]), graph.index(factors, &[states.variable, pass]));
        let next = graph.mul(step.reached, factor);
        let next = graph.mul(next, reciprocal);
        let next = graph.write(Write::Set, buffer, &[following, states.variable], next);
        let next = graph.nest(&[states], next);
        let body = vec![graph.nest(&[across], first), graph.nest(&[passes], next)];
        let body = graph.sequence(body);
        Some(Scaled { weights: graph.results(&[buffer], body)[0], written, step, buffer, own, first_shift, shifts })
    }

    fn is_safe(&self, graph: &mut Graph) -> Id {
        let last = graph.passes(self.written.passes);
        let total = total(graph, self.weights, last);
        graph.is_finite(total)
    }

    /// A state as it was written. Its weight may have underflowed, so it is found from the pass before.
    fn logarithm(&self, graph: &mut Graph, row: Id, state: Id) -> Id {
        let Recurrence { first: (across, first), passes, next: (states, _), .. } = self.written;
        let (before, zero) = (graph.offset(row, -1), graph.int(0));
        let (reached, place) = (graph.op(Op::Ln, &[self.step.reached]), graph.add(passes.start, before));
        let places = [(self.buffer, self.weights), (passes.variable, place), (states.variable, state)];
        let parts = [
            graph.substitute(reached, &places),
            graph.index(self.own, &[state, before]),
            self.log_scale(graph, before),
        ];
        let (later, first) = (graph.total(&parts), graph.substitute(first, &[(across.variable, state)]));
        let is_later = graph.less(zero, row);
        graph.select(is_later, later, first)
    }

    /// The logarithm of all that a row of weights has been divided by. It cancels in the gradient.
    fn log_scale(&self, graph: &mut Graph, row: Id) -> Id {
        let (earlier, [of_totals, of_shifts]) = (graph.range(row), [(); 2].map(|()| graph.local(&[])));
        let (total, shift) =
            (total(graph, self.weights, earlier.variable), graph.index(self.shifts, &[earlier.variable]));
        let (is_moderate, one) = (is_moderate(graph, total), graph.real(1.0));
        let divisor = graph.select(is_moderate, one, total);
        let adds =
            vec![graph.write(Write::AddLog, of_totals, &[], divisor), graph.write(Write::Add, of_shifts, &[], shift)];
        let adds = graph.sequence(adds);
        let body = graph.nest(&[earlier], adds);
        let sums = graph.results(&[of_totals, of_shifts], body);
        let mut sums = Vec::from_iter(sums.into_iter().map(|sum| graph.index(sum, &[])));
        sums.push(self.first_shift);
        let sum = graph.total(&sums);
        graph.op(Op::Detach, &[sum])
    }
}

/// Weights with such a total are left as they are, since the next pass would wait for the division.
fn is_moderate(graph: &mut Graph, total: Id) -> Id {
    let [least, most] = [MODERATE.recip(), MODERATE].map(|bound| graph.real(bound));
    let within = [graph.less(least, total), graph.less(total, most)];
    graph.all(&within)
}

fn greatest(graph: &mut Graph, range: Range, term: Id) -> Id {
    let greatest = graph.reduce(Reduction::Max, range, term);
    graph.op(Op::Detach, &[greatest])
}

fn shifted_exponential(graph: &mut Graph, term: Id, shift: Id) -> Id {
    let rest = graph.sub(term, shift);
    graph.op(Op::Exp, &[rest])
}

fn total(graph: &mut Graph, weights: Id, row: Id) -> Id {
    let extent = graph.shape(weights)[1];
    let states = graph.range(extent);
    let weight = graph.index(weights, &[row, states.variable]);
    graph.sum(states, weight)
}
