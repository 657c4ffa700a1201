//! The density as a list of terms, each with the loops and conditions around it.

pub use crate::ir::Step;
use crate::ir::{Buffer, Graph, Id, Kind, Op, Range, Write};

/// Expressions larger than this, as trees, are not taken apart.
pub(super) const MAX_SIZE: usize = 4096;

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
        self.steps.iter().filter_map(Step::as_loop)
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

/// One term for each write.
pub(super) fn of_statements(graph: &mut Graph, statement: Id) -> Vec<Term> {
    let writes = graph.writes(statement).into_iter();
    let term = |(steps, write): (Vec<Step>, Id)| {
        let arguments = graph.arguments(write);
        Term::new(graph.origin(arguments[0]), steps, 1.0, arguments[1])
    };
    writes.map(term).collect()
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
        graph.under(&term.steps, write)
    };
    let statements = terms.iter().map(statement).collect();
    graph.sequence(statements)
}

/// A difference such as `y - mu` may cancel exactly, which summing its sides apart would spoil.
pub(super) fn is_linear(graph: &Graph, id: Id) -> bool {
    let arguments = graph.arguments(id);
    match graph.kind(id) {
        _ if graph.is_data(id) => true,
        Kind::Index => true,
        Kind::Op(Op::Add | Op::Sub | Op::Neg) => arguments.iter().all(|&inner| is_linear(graph, inner)),
        Kind::Op(Op::Mul) => {
            arguments.iter().any(|&inner| graph.is_data(inner))
                && arguments.iter().all(|&inner| is_linear(graph, inner))
        }
        _ => false,
    }
}
