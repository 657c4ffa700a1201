//! Forward-mode differentiation, from IR to IR, for the closures and the steps of solvers.

use rustc_hash::FxHashMap;

use super::rules::share;
use crate::ir::{Graph, Id, Kind, Op, Range, Reduction, Routine, Symbol, Type, Write};

/// How fast values change along one direction. `None` stands for a tangent that is known to be zero.
#[derive(Default)]
pub struct Tangents {
    of_buffer: FxHashMap<Symbol, Id>,
    known: FxHashMap<Id, Option<Id>>,
}

impl Tangents {
    /// Each buffer comes with its tangent, which is a number if it has no axes.
    pub fn new(graph: &Graph, seeds: &[(Id, Id)]) -> Self {
        let of_buffer = seeds.iter().filter_map(|&(buffer, seed)| Some((graph.symbol(buffer)?, seed))).collect();
        Tangents { of_buffer, known: FxHashMap::default() }
    }

    /// Gives a node a tangent, in place of the one that its formula has.
    pub fn assume(&mut self, id: Id, tangent: Id) {
        self.known.insert(id, Some(tangent));
    }

    /// Treats a node as a constant.
    pub fn hold(&mut self, id: Id) {
        self.known.insert(id, None);
    }

    /// The tangent of a real or an array.
    pub fn of(&mut self, graph: &mut Graph, id: Id) -> Id {
        self.unless_zero(graph, id).unwrap_or_else(|| {
            let shape = graph.shape(id);
            graph.tabulate(&shape, |graph, _| graph.real(0.0))
        })
    }

    fn unless_zero(&mut self, graph: &mut Graph, id: Id) -> Option<Id> {
        let moves = graph.free(id).iter().any(|symbol| self.of_buffer.contains_key(symbol));
        if !moves || !matches!(graph.ty(id), Type::Real | Type::Array) {
            return None;
        }
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let tangent = self.find(graph, id).filter(|&tangent| graph.as_real(tangent) != Some(0.0));
        self.known.insert(id, tangent);
        tangent
    }

    fn find(&mut self, graph: &mut Graph, id: Id) -> Option<Id> {
        let (kind, mut arguments) = graph.parts(id);
        match kind {
            Kind::Buffer(..) => self.of_buffer.get(&graph.symbol(id)?).copied(),
            Kind::Index => {
                let array = self.unless_zero(graph, arguments[0])?;
                // A seed's element is a comparison, which is cheaper than a read.
                let is_seed = matches!(graph.kind(arguments[0]), Kind::Buffer(..));
                Some(if is_seed {
                    graph.inline_part(array, &arguments[1..])
                } else {
                    graph.part(array, &arguments[1..])
                })
            }
            Kind::If => Some(self.either(graph, arguments[0], arguments[1], arguments[2])),
            Kind::Op(op @ (Op::Max | Op::Min)) => {
                let (a, b) = (arguments[0], arguments[1]);
                let second = if op == Op::Max { graph.less(a, b) } else { graph.less(b, a) };
                Some(self.either(graph, second, b, a))
            }
            Kind::Op(op) => self.operation(graph, id, op),
            Kind::Build | Kind::Reduce(Reduction::Sum) => {
                let last = arguments.len() - 1;
                arguments[last] = self.unless_zero(graph, arguments[last])?;
                Some(graph.make(kind, arguments))
            }
            Kind::Reduce(Reduction::Max | Reduction::First) => {
                let own = graph.avoid(id, |_| true).1;
                let (range, tangent) =
                    (Range { variable: own[0], start: own[1], end: own[2] }, self.unless_zero(graph, own[3])?);
                let is_chosen = graph.equal(own[3], id);
                let parts = [graph.select_or(is_chosen, tangent, 0.0), graph.as_number(is_chosen)];
                let [total, ties] = parts.map(|part| graph.sum(range, part));
                Some(graph.div(total, ties))
            }
            Kind::List(_) => Some(graph.map(id, |graph, element| self.of(graph, element))),
            Kind::Call(routine) => self.routine(graph, id, routine),
            Kind::Result(position) => Some(self.recurrence(graph, arguments[0])[position]),
            _ => unreachable!("{kind:?} is not a real or an array that can change"),
        }
    }

    fn either(&mut self, graph: &mut Graph, condition: Id, then: Id, otherwise: Id) -> Id {
        let (then, otherwise) = (self.of(graph, then), self.of(graph, otherwise));
        graph.select(condition, then, otherwise)
    }

    fn operation(&mut self, graph: &mut Graph, id: Id, op: Op) -> Option<Id> {
        // Only a stiff solver asks for second derivatives, and its control of errors makes up for those that it lacks.
        let is_opaque = match op {
            Op::Primitive(primitive) => graph.primitives[primitive].derivative.is_none(),
            Op::External { output, .. } => output > 0,
            _ => matches!(op, Op::Detach | Op::Draw { .. }),
        };
        if is_opaque {
            return None;
        }
        let (one, mut terms) = (graph.real(1.0), Vec::new());
        for (position, argument) in graph.parts(id).1.into_iter().enumerate() {
            let Some(tangent) = self.unless_zero(graph, argument) else { continue };
            // The slope is the same for all directions, so they share its divisions.
            let Some(slope) = share(graph, id, op, position, one) else { continue };
            let term = graph.mul(slope, tangent);
            // Where such a function has levelled off, its argument may be infinite and have no tangent.
            terms.push(match (op, position) {
                (Op::Exp | Op::Primitive(_), _) | (Op::Div, 1) => {
                    let is_sloping = graph.op(Op::Nonzero, &[slope]);
                    graph.select_or(is_sloping, term, 0.0)
                }
                _ => term,
            });
        }
        Some(graph.total(&terms))
    }

    /// The tangents of a scope's buffers, from a copy of it that keeps them beside the values.
    fn recurrence(&mut self, graph: &mut Graph, scope: Id) -> Vec<Id> {
        let (buffers, body) = self.scope(graph, scope);
        graph.results(&buffers, body).split_off(buffers.len() / 2)
    }

    fn scope(&mut self, graph: &mut Graph, scope: Id) -> (Vec<Id>, Id) {
        let (mut buffers, body) = (graph.parts(scope).1, graph.body(scope));
        buffers.pop();
        for buffer in buffers.clone() {
            let shape = graph.shape(buffer);
            buffers.extend(
                graph.symbol(buffer).map(|own| *self.of_buffer.entry(own).or_insert_with(|| graph.local(&shape))),
            );
        }
        (buffers, self.statement(graph, body))
    }

    fn statement(&mut self, graph: &mut Graph, statement: Id) -> Id {
        let (kind, mut arguments) = graph.parts(statement);
        match kind {
            Kind::Scope => {
                let (buffers, body) = self.scope(graph, statement);
                graph.scope(&buffers, body)
            }
            Kind::Write(Write::Set | Write::Add) => {
                [arguments[0], arguments[1]] = [arguments[0], arguments[1]].map(|part| self.of(graph, part));
                let write = graph.make(kind, arguments);
                graph.sequence(vec![statement, write])
            }
            _ => graph.map(statement, |graph, inner| match graph.ty(inner) {
                Type::Statement => self.statement(graph, inner),
                _ => inner,
            }),
        }
    }

    /// Giles, "Collected matrix derivative results", 2008.
    fn routine(&mut self, graph: &mut Graph, id: Id, routine: Routine) -> Option<Id> {
        let (arguments, shape) = (graph.parts(id).1, graph.shape(id));
        if let Some(problem) = graph.problem_of(id) {
            let is_of_slopes = !problem.along.is_empty();
            let changes = Vec::from_iter(arguments.iter().map(|&argument| self.unless_zero(graph, argument)));
            return (!is_of_slopes)
                .then(|| graph.tabulate(&shape, |graph, at| graph.change_of_solution(id, &changes, at)));
        }
        let (matrix, change) = (arguments[0], self.of(graph, arguments[0]));
        Some(match routine {
            Routine::Matmul => {
                let other = self.of(graph, arguments[1]);
                let [left, right] =
                    [[change, arguments[1]], [matrix, other]].map(|factors| graph.call(routine, &factors));
                by_element(graph, Op::Add, left, right)
            }
            Routine::Solve | Routine::SolveLower => {
                let change = if routine == Routine::Solve { change } else { lower_part(graph, change, 1.0) };
                let (given, moved) = (self.of(graph, arguments[1]), product(graph, change, id));
                let rest = by_element(graph, Op::Sub, given, moved);
                graph.call(routine, &[matrix, rest])
            }
            Routine::Cholesky => {
                let half = graph.call(Routine::SolveLower, &[id, change]);
                let half = graph.transpose(half);
                let whitened = graph.call(Routine::SolveLower, &[id, half]);
                let lower = lower_part(graph, whitened, 0.5);
                product(graph, id, lower)
            }
            Routine::LogDet => {
                let (ratio, side) = (graph.call(Routine::Solve, &[matrix, change]), graph.shape(matrix)[0]);
                let range = graph.range(side);
                let diagonal = graph.index(ratio, &[range.variable; 2]);
                graph.tabulate(&shape, |graph, _| graph.sum(range, diagonal))
            }
            // The derivative of the exponential at a matrix is the adjoint of that at its transpose.
            Routine::MatrixExp => {
                let transposed = graph.transpose(matrix);
                graph.call(Routine::MatrixExpAdjoint, &[transposed, change])
            }
            Routine::MatrixExpAdjoint | Routine::Sort => return None,
            _ => unreachable!("a solver's closure has no {routine:?} of what changes"),
        })
    }
}

fn by_element(graph: &mut Graph, op: Op, a: Id, b: Id) -> Id {
    let shape = graph.shape(a);
    graph.tabulate(&shape, |graph, at| {
        let operands = [graph.inline(a, at), graph.inline(b, at)];
        graph.op(op, &operands)
    })
}

/// Of a square matrix and a vector or a matrix.
fn product(graph: &mut Graph, matrix: Id, other: Id) -> Id {
    let shape = graph.shape(other);
    let inner = graph.range(shape[0]);
    graph.tabulate(&shape, |graph, at| {
        let (left, right) = (
            graph.index(matrix, &[at[0], inner.variable]),
            graph.index(other, &[&[inner.variable], &at[1..]].concat()),
        );
        let term = graph.mul(left, right);
        graph.sum(inner, term)
    })
}

/// The lower triangle, with this share of the diagonal.
fn lower_part(graph: &mut Graph, matrix: Id, diagonal: f64) -> Id {
    let shape = graph.shape(matrix);
    graph.tabulate(&shape, |graph, at| {
        let (entry, is_below, is_on) = (graph.index(matrix, at), graph.less(at[1], at[0]), graph.equal(at[0], at[1]));
        let scaled = graph.scale(diagonal, entry);
        let rest = graph.select_or(is_on, scaled, 0.0);
        graph.select(is_below, entry, rest)
    })
}
