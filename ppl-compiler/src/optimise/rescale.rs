//! Runs a recurrence of `log_sum_exp`s on the exponentials of its state, which needs neither `exp`
//! nor `ln` in the carried part.
//!
//! It applies where adding a constant to the state adds the same to the next state. Each state
//! can then be divided by its total, whose logarithms are added back at the end. If a number comes
//! near underflow, the recurrence runs again as it was written.

use super::{Log, Pass};
use crate::ir::{Graph, Id, Kind, Memo, Op, Range, Reduction, Write};

pub const PASS: Pass = Pass { on_statements: Some(rescale), ..Pass::named("rescale") };

/// With states above this and factors below the next, what underflows is below 1e-60 of the rest.
const SMALLEST_STATE: f64 = 1e-100;
const LARGEST_EXPONENT: f64 = 100.0;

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
        let reads: Vec<Id> = nodes
            .iter()
            .copied()
            .filter(|&user| *graph.kind(result) == Kind::Result(0) && graph.arguments(user).contains(&result))
            .collect();
        let of_one_state = |&read: &Id| matches!(graph.arguments(read), &[_, pass, _] if *graph.kind(read) == Kind::Index && graph.free(pass).is_empty());
        if reads.is_empty()
            || graph.is_data(result)
            || !graph.free(result).is_empty()
            || !reads.iter().all(of_one_state)
        {
            continue;
        }
        let scope = graph.arguments(result)[0];
        let Some((scaled, shift)) = recognise(graph, scope).and_then(|recurrence| scaled(graph, &recurrence)) else {
            continue;
        };
        log.note(format!("the log-space recurrence on {} runs on rescaled exponentials", log.subject(graph, result)));
        let safe = is_safe(graph, scaled);
        let (unsafe_here, history) = (graph.not(safe), graph.arguments(scope)[0]);
        let body = graph.when(unsafe_here, graph.body(scope));
        let fallback = graph.results(&[history], body)[0];
        for read in reads {
            let index = graph.arguments(read)[1..].to_vec();
            let (state, scale) = (graph.index(scaled, &index), log_scale(graph, scaled, index[0], shift));
            let logarithm = graph.op(Op::Ln, &[state]);
            let (fast, exact) = (graph.add(logarithm, scale), graph.index(fallback, &index));
            done.insert(read, graph.select(safe, fast, exact));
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
    let (zero, pass, count) = (graph.int(0), graph.sub(passes.variable, passes.start), graph.passes(passes));
    let (following, rows) = (graph.offset(pass, 1), graph.offset(count, 1));
    let row = |statement: Id, row: Id| {
        let range = matches!(graph.kind(statement), Kind::For(_)).then(|| graph.range_of(statement))?;
        let write = graph.body(statement);
        let whole =
            *graph.kind(write) == Kind::Write(Write::Set) && graph.arguments(write)[2..] == [row, range.variable];
        (whole && range.start == zero && shape == [rows, range.end]).then(|| (range, graph.arguments(write)[1]))
    };
    Some(Recurrence { history, first: row(start, zero)?, passes, next: row(graph.body(repeat), following)? })
}

/// The history of rescaled exponentials, and what was taken off the first state.
fn scaled(graph: &mut Graph, recurrence: &Recurrence) -> Option<(Id, Id)> {
    let &Recurrence { history, first: (across, first), passes, next: (states, next) } = recurrence;
    let (shape, pass) = (graph.shape(history), graph.sub(passes.variable, passes.start));
    let scaled = graph.local(&shape);
    let next = Exponential { graph, history, scaled, pass }.of(next)?;
    let greatest = graph.reduce(Reduction::Max, across, first);
    let shift = graph.op(Op::Detach, &[greatest]);
    let first = graph.sub(first, shift);
    let first = graph.op(Op::Exp, &[first]);
    let first = graph.write(Write::Set, scaled, &[across.start, across.variable], first);
    let (total, one, following) = (total(graph, scaled, pass), graph.real(1.0), graph.offset(pass, 1));
    let reciprocal = graph.div(one, total);
    let reciprocal = graph.op(Op::Detach, &[reciprocal]);
    let next = graph.mul(next, reciprocal);
    let next = graph.write(Write::Set, scaled, &[following, states.variable], next);
    let next = graph.nest(&[states], next);
    let body = vec![graph.nest(&[across], first), graph.nest(&[passes], next)];
    let body = graph.sequence(body);
    Some((graph.results(&[scaled], body)[0], shift))
}

fn total(graph: &mut Graph, history: Id, pass: Id) -> Id {
    let extent = graph.shape(history)[1];
    let states = graph.range(extent);
    let state = graph.index(history, &[pass, states.variable]);
    graph.sum(states, state)
}

fn is_safe(graph: &mut Graph, scaled: Id) -> Id {
    let ranges: Vec<Range> = graph.shape(scaled).into_iter().map(|extent| graph.range(extent)).collect();
    let (state, smallest) =
        (graph.index(scaled, &[ranges[0].variable, ranges[1].variable]), graph.real(SMALLEST_STATE));
    let large_enough = graph.less(smallest, state);
    graph.always(&ranges, large_enough)
}

/// The logarithm of all that a state has been divided by. The divisors cancel in the gradient.
fn log_scale(graph: &mut Graph, scaled: Id, pass: Id, shift: Id) -> Id {
    let (earlier, sum) = (graph.range(pass), graph.local(&[]));
    let divisor = total(graph, scaled, earlier.variable);
    let add = graph.write(Write::AddLog, sum, &[], divisor);
    let body = graph.nest(&[earlier], add);
    let sum = graph.results(&[sum], body)[0];
    let sum = graph.index(sum, &[]);
    let sum = graph.op(Op::Detach, &[sum]);
    graph.add(sum, shift)
}

struct Exponential<'a> {
    graph: &'a mut Graph,
    history: Id,
    scaled: Id,
    pass: Id,
}

impl Exponential<'_> {
    /// `exp(id)`, if that is linear in the exponentials of the current state.
    fn of(&mut self, id: Id) -> Option<Id> {
        let (mut carried, mut others) = (Vec::new(), Vec::new());
        self.split(id, &mut carried, &mut others);
        let &[carried] = carried.as_slice() else { return None };
        let linear = match *self.graph.arguments(carried) {
            [array, pass, state]
                if (array, pass) == (self.history, self.pass) && !self.graph.uses(state, self.history) =>
            {
                self.graph.index(self.scaled, &[pass, state])
            }
            [_, shifted_log, shift]
                if *self.graph.kind(carried) == Kind::If && *self.graph.kind(shift) == Kind::Op(Op::Detach) =>
            {
                let sides: [Id; 2] = self.graph.as_op(shifted_log, Op::Add)?;
                let [sum] = self.graph.as_op(sides[1 - sides.iter().position(|&side| side == shift)?], Op::Ln)?;
                self.of_sum(sum, shift)?
            }
            _ => return None,
        };
        // Scaled up, the comparison reads as a test for overflow, and so needs no exact copy.
        let (exponent, largest) = (self.graph.total(&others), self.graph.real(LARGEST_EXPONENT * 1e40));
        let (magnified, zero) = (self.graph.scale(1e40, exponent), self.graph.real(0.0));
        let modest = self.graph.less(magnified, largest);
        let spoiler = self.graph.select_or(modest, zero, f64::NAN);
        let exponent = self.graph.add(exponent, spoiler);
        let factor = self.graph.op(Op::Exp, &[exponent]);
        Some(self.graph.mul(linear, factor))
    }

    /// A sum of `exp(x - shift)`, without the shift.
    fn of_sum(&mut self, id: Id, shift: Id) -> Option<Id> {
        let (kind, mut arguments) = self.graph.parts(id);
        match kind {
            Kind::Op(Op::Exp) => {
                let [exponent, _] = self.graph.as_op(arguments[0], Op::Sub).filter(|&[_, taken]| taken == shift)?;
                return self.of(exponent);
            }
            Kind::Op(Op::Add) => arguments = vec![self.of_sum(arguments[0], shift)?, self.of_sum(arguments[1], shift)?],
            Kind::Reduce(Reduction::Sum) => arguments[3] = self.of_sum(arguments[3], shift)?,
            _ => return None,
        }
        Some(self.graph.make(kind, arguments))
    }

    fn split(&mut self, id: Id, carried: &mut Vec<Id>, others: &mut Vec<Id>) {
        let (kind, arguments) = self.graph.parts(id);
        match kind {
            _ if !self.graph.uses(id, self.history) => others.push(id),
            Kind::Op(Op::Add) if carried.len() < 2 => {
                arguments.into_iter().for_each(|side| self.split(side, carried, others))
            }
            Kind::Op(Op::Sub) if !self.graph.uses(arguments[1], self.history) => {
                others.push(self.graph.neg(arguments[1]));
                self.split(arguments[0], carried, others);
            }
            Kind::Index if *self.graph.kind(arguments[0]) == Kind::Build => {
                let element = self.graph.inline(arguments[0], &arguments[1..]);
                self.split(element, carried, others);
            }
            _ => carried.push(id),
        }
    }
}
