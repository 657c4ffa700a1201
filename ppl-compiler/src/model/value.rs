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
    /// Reals or arrays of them; an open end is infinite.
    Range(Id, Id),
    /// Its parts are tensors or tuples. It is never an argument.
    Tuple(Vec<Value<'a>>),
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
        for value in &mut arguments.values {
            if let Value::Distribution(inner) | Value::Components { distribution: inner, .. } = value {
                Rc::make_mut(inner).wrapped = true;
            }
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
        self.arguments.values.iter().filter_map(|value| match value {
            Value::Distribution(inner) | Value::Components { distribution: inner, .. } => Some(inner),
            _ => None,
        })
    }

    /// The position of the argument whose values this wrapper shares.
    pub fn base_position(&self) -> Option<usize> {
        let definition = self.callee.definition;
        definition.parameters.iter().position(|p| definition.result.as_ref().is_some_and(|ty| ty.name == p.name))
    }

    pub fn base(&self) -> Option<&Rc<Distribution<'a>>> {
        match self.arguments.values.get(self.base_position()?)? {
            Value::Distribution(inner) | Value::Components { distribution: inner, .. } => Some(inner),
            _ => None,
        }
    }

    pub fn event_rank(&self) -> usize {
        let own = || self.callee.definition.result.as_ref().map_or(0, |ty| ty.axes.len());
        self.base().map_or_else(own, |base| base.event_rank())
    }

    /// Whether its own definition declares a trait.
    pub fn is(&self, declared: Trait) -> bool {
        self.body().traits.contains(&declared)
    }

    pub fn has_atoms(&self) -> bool {
        self.is(Trait::Atoms) || self.base().is_some_and(|base| base.has_atoms())
    }

    /// The nodes of its arguments, and of those of the distributions that it wraps.
    pub fn expressions(&self) -> Vec<Id> {
        let of_value = |value: &Value| match value {
            Value::Tensor(tensor) => vec![tensor.node],
            &Value::Range(start, end) => vec![start, end],
            Value::Tuple(_) => Vec::new(),
            Value::Distribution(inner) | Value::Components { distribution: inner, .. } => inner.expressions(),
        };
        self.arguments.values.iter().flat_map(of_value).collect()
    }

    pub fn is_custom(&self) -> bool {
        !self.callee.library || self.parts().any(|part| part.is_custom())
    }

    pub fn has(&self, function: &str) -> bool {
        self.body().methods.iter().any(|method| method.name == function)
            && self.base().is_none_or(|base| base.has(function))
    }
}
