//! The density as a list of terms, each with the loops and conditions around it.

use crate::ir::{Buffer, Graph, Id, Kind, Op, Order, Range, Write};

/// Expressions larger than this, as trees, are not taken apart.
pub(super) const MAX_SIZE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Loop(Range),
    Guard(Id),
}

/// `coefficient * value`, summed over some loops where some conditions hold.
#[derive(Clone)]
pub struct Term {
    pub steps: Vec<Step>,
    pub coefficient: f64,
    pub value: Id,
    /// The same amount, if it is to be summed as a product.
    pub logarithm: Option<Logarithm>,
    /// The statement that it comes from, by its position in the model's table.
    pub origin: usize,
}

/// `weight * ln(argument)`. The weight is finite, and the same in every pass.
#[derive(Clone, Copy)]
pub struct Logarithm {
    pub weight: Id,
    pub argument: Id,
}

/// A product, with each factor marked if it divides.
pub(super) struct Product {
    pub constant: f64,
    pub factors: Vec<(Id, bool)>,
}

impl Term {
    pub fn new(origin: usize, steps: Vec<Step>, coefficient: f64, value: Id) -> Self {
        Term { steps, coefficient, value, logarithm: None, origin }
    }

    pub fn guards(&self) -> impl Iterator<Item = Id> {
        self.steps.iter().filter_map(|step| if let Step::Guard(condition) = step { Some(*condition) } else { None })
    }

    pub fn loops(&self) -> impl Iterator<Item = Range> {
        self.steps.iter().filter_map(|step| if let Step::Loop(range) = step { Some(*range) } else { None })
    }
}

impl Product {
    pub fn of(graph: &Graph, id: Id) -> Self {
        let mut product = Product { constant: 1.0, factors: Vec::new() };
        product.include(graph, id, false);
        product
    }

    fn include(&mut self, graph: &Graph, id: Id, divides: bool) {
        let arguments = graph.arguments(id);
        match (graph.kind(id), graph.as_real(id)) {
            (_, Some(value)) if (1e-30..1e30).contains(&value.abs()) => {
                self.constant *= if divides { value.recip() } else { value }
            }
            _ if graph.is_data(id) || self.factors.len() > 32 || graph.size(id) > MAX_SIZE => {
                self.factors.push((id, divides))
            }
            (Kind::Op(Op::Neg), _) => {
                self.constant = -self.constant;
                self.include(graph, arguments[0], divides);
            }
            (Kind::Op(op @ (Op::Mul | Op::Div)), _) => {
                self.include(graph, arguments[0], divides);
                self.include(graph, arguments[1], divides != (*op == Op::Div));
            }
            _ => self.factors.push((id, divides)),
        }
    }
}

pub(super) fn multiply(graph: &mut Graph, factors: &[(Id, bool)]) -> Id {
    let one = graph.real(1.0);
    factors
        .iter()
        .fold(one, |so_far, &(factor, divides)| graph.op(if divides { Op::Div } else { Op::Mul }, &[so_far, factor]))
}

/// One term for each write. Every loop gets a variable of its own.
pub(super) fn of_statements(graph: &mut Graph, statement: Id) -> Vec<Term> {
    let mut terms = Vec::new();
    collect(graph, statement, &[], &mut terms);
    terms
}

fn collect(graph: &mut Graph, statement: Id, steps: &[Step], terms: &mut Vec<Term>) {
    let (kind, arguments) = graph.parts(statement);
    match kind {
        Kind::For(_) => {
            let range = Range { variable: graph.variable(), ..graph.range_of(statement) };
            let body = graph.substitute(arguments[3], &[(arguments[0], range.variable)]);
            collect(graph, body, &[steps, &[Step::Loop(range)]].concat(), terms);
        }
        Kind::When => collect(graph, arguments[1], &[steps, &[Step::Guard(arguments[0])]].concat(), terms),
        Kind::Write(_) => terms.push(Term::new(graph.origin(arguments[0]), steps.to_vec(), 1.0, arguments[1])),
        _ => arguments.iter().for_each(|&inner| collect(graph, inner, steps, terms)),
    }
}

/// The terms as they stand, for a watcher to look at.
pub(super) fn as_statements(graph: &mut Graph, terms: &[Term]) -> Id {
    let total = graph.buffer(Buffer::Total, &[]);
    let statement = |term: &Term| {
        let (weight, value) = match term.logarithm {
            Some(Logarithm { weight, argument }) => (weight, graph.op(Op::Ln, &[argument])),
            None => (graph.real(term.coefficient), term.value),
        };
        let value = graph.mul(weight, value);
        let write = graph.write(Write::Add, total, &[], value);
        term.steps.iter().rev().fold(write, |body, step| match *step {
            Step::Loop(range) => graph.repeat(Order::Forward, range, body),
            Step::Guard(condition) => graph.when(condition, body),
        })
    };
    let statements = terms.iter().map(statement).collect();
    graph.sequence(statements)
}
