//! What the evaluator may know of the model whose text it is evaluating.

use proc_macro2::Ident;

use super::{Checked, Evaluator};
use crate::ir::{Graph, Id};
use crate::model::{Data, Role, Tensor};
use crate::syntax::{Expr, Target};

/// A variable, whose buffer is made once its shape is known.
pub struct Declared<'h> {
    pub name: &'h str,
    pub role: Role,
    pub buffer: Option<Id>,
}

/// A statement that belongs to the model itself. Variables are known by their positions.
#[derive(Clone, Copy)]
pub enum ModelStatement<'a> {
    /// `x: [f64; N];`
    Shape(usize),
    /// `x = e;`
    Deterministic(usize, &'a Expr),
    /// `x ~ D(..);`
    Site(usize, &'a Expr),
    /// `target += e;`, or `-=` if it is negated.
    Potential { negated: bool, value: &'a Expr },
}

/// Only the model's own text reads variables and defines them. Functions and distributions cannot,
/// so a host that evaluates nothing else needs only the first three functions.
pub trait Host<'a>: Sized {
    fn dims(&self) -> &[String];

    fn data(&self) -> &[Data];

    fn variables(&self) -> impl Iterator<Item = Declared<'_>>;

    /// `at` holds the range of each leading index that is read.
    fn read(_: &mut Evaluator<'a, Self>, _variable: usize, _name: &Ident, _at: &[(Id, Id)]) -> Checked<Tensor> {
        unreachable!("only the model's own text reads its variables")
    }

    fn define(_: &mut Evaluator<'a, Self>, _target: &'a Target, _statement: ModelStatement<'a>) -> Checked<()> {
        unreachable!("only the model's own text has its statements")
    }

    /// The value that a local of the model keeps.
    fn hold(_: &mut Evaluator<'a, Self>, tensor: Tensor) -> Tensor {
        tensor
    }

    /// Whether it is trying a library's item with no caller, which might have made a literal of any size.
    fn is_trial(&self) -> bool {
        false
    }

    /// Gives up on a variable whose definition has a mistake, so that it raises no more errors.
    fn abandon(&mut self, _variable: usize) {}

    fn variable_named(&self, name: &str) -> Option<usize> {
        self.variables().position(|variable| variable.name == name)
    }

    fn data_named(&self, name: &str) -> Option<usize> {
        self.data().iter().position(|data| data.name == name)
    }
}

impl Declared<'_> {
    /// Whether it is observed, and `node` reads it where forward sampling may have drawn it.
    pub fn is_drawn_in(&self, graph: &Graph, node: Id) -> bool {
        matches!(self.role, Role::Observed { .. }) && self.buffer.is_some_and(|buffer| graph.uses(node, buffer))
    }
}
