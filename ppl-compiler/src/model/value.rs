//! What an expression of the model language can be: numbers, a range, a distribution or a tuple.

use std::rc::Rc;

use super::Element;
use crate::diagnostics::Place;
use crate::ir::Id;
use crate::syntax::{self, Body, Definition, Trait, text};

#[derive(Clone)]
pub enum Value<'a> {
    Tensor(Tensor),
    Distribution(Rc<Distribution<'a>>),
    /// `|k| D(..)`: a distribution in terms of a variable, and that variable's extent.
    Components {
        variable: Id,
        extent: Id,
        distribution: Rc<Distribution<'a>>,
    },
    /// `[D(..), E(..)]`, which is never empty.
    Listed(Vec<Rc<Distribution<'a>>>),
    /// Reals or arrays of them; an open end is infinite.
    Range(Id, Id),
    /// Its parts are tensors or tuples. It is never an argument.
    Tuple(Vec<Value<'a>>),
}

impl<'a> Value<'a> {
    /// The distributions that it is or holds.
    pub fn distributions(&self) -> &[Rc<Distribution<'a>>] {
        match self {
            Value::Distribution(one) | Value::Components { distribution: one, .. } => std::slice::from_ref(one),
            Value::Listed(members) => members,
            _ => &[],
        }
    }

    pub fn distributions_mut(&mut self) -> &mut [Rc<Distribution<'a>>] {
        match self {
            Value::Distribution(one) | Value::Components { distribution: one, .. } => std::slice::from_mut(one),
            Value::Listed(members) => members,
            _ => &mut [],
        }
    }
}

/// A scalar or an array.
#[derive(Clone, Copy)]
pub struct Tensor {
    pub node: Id,
    pub element: Element,
    /// It holds NaN for `None`, as a real, and cannot be used until that is dealt with.
    pub optional: bool,
}

impl Tensor {
    pub fn new(node: Id, element: Element) -> Self {
        Tensor { node, element, optional: false }
    }

    pub fn real(node: Id) -> Self {
        Self::new(node, Element::Real)
    }

    pub fn is_integer(self) -> bool {
        matches!(self.element, Element::Int | Element::Index(_))
    }
}

impl From<Tensor> for Value<'_> {
    fn from(tensor: Tensor) -> Self {
        Value::Tensor(tensor)
    }
}

/// The type that can hold both.
pub fn join(a: Element, b: Element) -> Element {
    match (a, b) {
        _ if a == b => a,
        (Element::Real, _) | (_, Element::Real) => Element::Real,
        (Element::Constant, _) | (_, Element::Constant) => Element::Constant,
        _ => Element::Int,
    }
}

#[derive(Clone, Copy)]
pub struct Callee<'a> {
    pub definition: &'a Definition,
    pub library: bool,
    /// Where the user's text calls it.
    pub place: Place,
}

/// Arguments that fit a callee.
#[derive(Clone)]
pub struct Arguments<'a> {
    pub values: Vec<Value<'a>>,
    /// Each of the callee's dimensions, if the arguments settle it.
    pub dims: Vec<Option<Id>>,
    /// The leading axes that some arguments have beyond their parameters'.
    pub batch: Vec<Id>,
}

#[derive(Clone)]
pub struct Distribution<'a> {
    pub callee: Callee<'a>,
    pub arguments: Arguments<'a>,
    /// The arguments as the user wrote them.
    pub texts: Vec<String>,
    /// It is part of another, which answers for its arguments.
    pub wrapped: bool,
}

impl<'a> Distribution<'a> {
    pub fn new(callee: Callee<'a>, mut arguments: Arguments<'a>, texts: Vec<String>) -> Self {
        for inner in arguments.values.iter_mut().flat_map(Value::distributions_mut) {
            Rc::make_mut(inner).wrapped = true;
        }
        Distribution { callee, arguments, texts, wrapped: false }
    }

    pub fn name(&self) -> String {
        text(&self.callee.definition.name)
    }

    pub fn body(&self) -> &'a syntax::Distribution {
        match &self.callee.definition.body {
            Body::Distribution(body) => body,
            _ => unreachable!("only distribution items make distribution values"),
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Rc<Distribution<'a>>> {
        self.arguments.values.iter().flat_map(Value::distributions)
    }

    /// The position of the argument whose values this wrapper shares.
    pub fn base_position(&self) -> Option<usize> {
        let definition = self.callee.definition;
        definition.parameters.iter().position(|p| definition.result.as_ref().is_some_and(|ty| ty.name == p.name))
    }

    /// The distributions in that argument.
    pub fn bases(&self) -> &[Rc<Distribution<'a>>] {
        self.base_position().and_then(|position| self.arguments.values.get(position)).map_or(&[], Value::distributions)
    }

    pub fn event_rank(&self) -> usize {
        let own = || self.callee.definition.result.as_ref().map_or(0, |ty| ty.axes.len());
        self.bases().first().map_or_else(own, |base| base.event_rank())
    }

    pub fn is_of_integers(&self) -> bool {
        let own = || self.callee.definition.result.as_ref().is_some_and(|ty| ty.name != "f64");
        self.bases().first().map_or_else(own, |base| base.is_of_integers())
    }

    /// Whether its own definition declares a trait.
    pub fn is(&self, declared: Trait) -> bool {
        self.body().traits.contains(&declared)
    }

    /// Whether it is continuous but for some point masses.
    pub fn has_atoms(&self) -> bool {
        !self.is_of_integers() && (self.is(Trait::Atoms) || self.bases().iter().any(|base| base.has_atoms()))
    }

    /// The nodes of its arguments, and of those of the distributions that it wraps.
    pub fn expressions(&self) -> Vec<Id> {
        let of_value = |value: &Value| match value {
            Value::Tensor(tensor) => vec![tensor.node],
            &Value::Range(start, end) => vec![start, end],
            _ => value.distributions().iter().flat_map(|inner| inner.expressions()).collect(),
        };
        self.arguments.values.iter().flat_map(of_value).collect()
    }

    pub fn is_custom(&self) -> bool {
        !self.callee.library || self.parts().any(|part| part.is_custom())
    }

    pub fn has(&self, function: &str) -> bool {
        self.body().methods.iter().any(|method| method.name == function)
            && self.bases().iter().all(|base| base.has(function))
    }
}
