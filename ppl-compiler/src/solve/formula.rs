//! Nodes with operators, so that a numerical method reads as its formulas do.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use crate::differentiate::Tangents;
use crate::ir::{Graph, Id, Kind, Op, Order, Range, Reduction, Routine, Write};

/// The graph that formulas are written in.
#[derive(Clone, Copy)]
pub(super) struct Sheet<'g>(pub &'g RefCell<Graph>);

/// A number, a truth value, an array or a statement.
#[derive(Clone, Copy)]
pub(super) struct Formula<'g> {
    pub sheet: Sheet<'g>,
    pub id: Id,
}

/// A formula, or a constant that can become one.
pub(super) trait Operand: Copy {
    fn id(self, sheet: Sheet) -> Id;
}

impl Operand for Formula<'_> {
    fn id(self, _: Sheet) -> Id {
        self.id
    }
}

impl Operand for Id {
    fn id(self, _: Sheet) -> Id {
        self
    }
}

impl Operand for f64 {
    fn id(self, sheet: Sheet) -> Id {
        sheet.0.borrow_mut().real(self)
    }
}

impl Operand for usize {
    fn id(self, sheet: Sheet) -> Id {
        sheet.0.borrow_mut().int(self as i64)
    }
}

impl Operand for bool {
    fn id(self, sheet: Sheet) -> Id {
        sheet.0.borrow_mut().bool(self)
    }
}

pub(super) fn ids(formulas: &[Formula]) -> Vec<Id> {
    formulas.iter().map(|formula| formula.id).collect()
}

impl<'g> Sheet<'g> {
    pub fn of(self, operand: impl Operand) -> Formula<'g> {
        Formula { sheet: self, id: operand.id(self) }
    }

    pub fn with<T>(self, work: impl FnOnce(&mut Graph) -> T) -> T {
        work(&mut self.0.borrow_mut())
    }

    pub fn make(self, node: impl FnOnce(&mut Graph) -> Id) -> Formula<'g> {
        self.of(self.with(node))
    }

    pub fn buffer(self, shape: &[Formula]) -> Formula<'g> {
        self.make(|graph| graph.local(&ids(shape)))
    }

    pub fn list(self, elements: &[Formula]) -> Formula<'g> {
        self.make(|graph| graph.make(Kind::List(vec![elements.len() as i64]), ids(elements)))
    }

    pub fn sequence(self, statements: &[Formula]) -> Formula<'g> {
        self.make(|graph| graph.sequence(ids(statements)))
    }

    /// What the buffers hold once the statement has run.
    pub fn results<const N: usize>(self, buffers: [Formula; N], statement: Formula) -> [Formula<'g>; N] {
        let results = self.with(|graph| graph.results(&ids(&buffers), statement.id));
        std::array::from_fn(|position| self.of(results[position]))
    }

    pub fn call(self, routine: Routine, arguments: &[Formula]) -> Formula<'g> {
        self.make(|graph| graph.call(routine, &ids(arguments)))
    }
}

/// Ranges. Each of these runs from 0 up to the integer that it is a method of.
impl<'g> Formula<'g> {
    fn over(self, body: impl FnOnce(Self) -> Self, close: impl FnOnce(&mut Graph, Range, Id) -> Id) -> Self {
        let range = self.sheet.with(|graph| graph.range(self.id));
        let body = body(self.sheet.of(range.variable));
        self.sheet.make(|graph| close(graph, range, body.id))
    }

    pub fn array(self, element: impl FnOnce(Self) -> Self) -> Self {
        self.over(element, |graph, range, body| graph.build(&[range.variable], &[range.end], body))
    }

    pub fn reduce(self, reduction: Reduction, term: impl FnOnce(Self) -> Self) -> Self {
        self.over(term, |graph, range, body| graph.reduce(reduction, range, body))
    }

    pub fn repeat(self, statement: impl FnOnce(Self) -> Self) -> Self {
        self.over(statement, |graph, range, body| graph.repeat(Order::Forward, range, body))
    }
}

/// Arrays.
impl<'g> Formula<'g> {
    /// The element or the sub-array at some leading indices. With none, a buffer with no axes gives its number.
    pub fn at(self, index: &[Self]) -> Self {
        self.sheet.make(|graph| graph.part(self.id, &ids(index)))
    }

    pub fn shape(self) -> Vec<Self> {
        self.sheet.with(|graph| graph.shape(self.id)).into_iter().map(|extent| self.sheet.of(extent)).collect()
    }

    pub fn write(self, mode: Write, index: &[Self], value: impl Operand) -> Self {
        let value = value.id(self.sheet);
        self.sheet.make(|graph| graph.write(mode, self.id, &ids(index), value))
    }

    pub fn set(self, index: &[Self], value: impl Operand) -> Self {
        self.write(Write::Set, index, value)
    }

    /// With each stand-in replaced by what is paired with it.
    pub fn given(self, pairs: &[(Id, Self)]) -> Self {
        let pairs = Vec::from_iter(pairs.iter().map(|&(stand_in, value)| (stand_in, value.id)));
        self.sheet.make(|graph| graph.substitute(self.id, &pairs))
    }

    pub fn tangent(self, tangents: &mut Tangents) -> Self {
        self.sheet.make(|graph| tangents.of(graph, self.id))
    }

    /// The tangent where each of these buffers changes at the rate that is paired with it.
    pub fn along(self, seeds: &[(Id, Self)]) -> Self {
        let seeds = Vec::from_iter(seeds.iter().map(|&(buffer, seed)| (buffer, seed.id)));
        self.sheet.make(|graph| Tangents::new(graph, &seeds).of(graph, self.id))
    }
}

/// Scalars.
impl Formula<'_> {
    pub fn unary(self, op: Op) -> Self {
        self.sheet.make(|graph| graph.op(op, &[self.id]))
    }

    fn binary(self, op: Op, other: impl Operand) -> Self {
        let other = other.id(self.sheet);
        self.sheet.make(|graph| graph.op(op, &[self.id, other]))
    }

    pub fn abs(self) -> Self {
        self.unary(Op::Abs)
    }

    pub fn sqrt(self) -> Self {
        self.unary(Op::Sqrt)
    }

    pub fn exp(self) -> Self {
        self.unary(Op::Exp)
    }

    pub fn max(self, other: impl Operand) -> Self {
        self.binary(Op::Max, other)
    }

    pub fn min(self, other: impl Operand) -> Self {
        self.binary(Op::Min, other)
    }

    pub fn below(self, other: impl Operand) -> Self {
        self.binary(Op::Less, other)
    }

    pub fn above(self, other: impl Operand) -> Self {
        self.sheet.of(other).below(self)
    }

    pub fn at_most(self, other: impl Operand) -> Self {
        self.binary(Op::LessEqual, other)
    }

    pub fn at_least(self, other: impl Operand) -> Self {
        self.sheet.of(other).at_most(self)
    }

    pub fn equals(self, other: impl Operand) -> Self {
        self.binary(Op::Equal, other)
    }

    pub fn is_finite(self) -> Self {
        self.abs().below(f64::INFINITY)
    }

    /// `then` where this condition holds.
    pub fn pick(self, then: impl Operand, otherwise: impl Operand) -> Self {
        let (then, otherwise) = (then.id(self.sheet), otherwise.id(self.sheet));
        self.sheet.make(|graph| graph.select(self.id, then, otherwise))
    }

    /// The product, which is 0 where this is even if the other is not finite.
    pub fn weighing(self, other: Self) -> Self {
        self.equals(0.0).pick(0.0, self * other)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl<T: Operand> $name<T> for Formula<'_> {
            type Output = Self;
            fn $method(self, other: T) -> Self {
                self.binary(Op::$op, other)
            }
        }

        impl<'g> $name<Formula<'g>> for f64 {
            type Output = Formula<'g>;
            fn $method(self, other: Formula<'g>) -> Formula<'g> {
                other.sheet.of(self).binary(Op::$op, other)
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or);

impl Neg for Formula<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        self.unary(Op::Neg)
    }
}

impl Not for Formula<'_> {
    type Output = Self;
    fn not(self) -> Self {
        self.unary(Op::Not)
    }
}
