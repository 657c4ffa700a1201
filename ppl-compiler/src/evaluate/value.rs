//! Conversions between values, and work on arrays element by element.

use super::arrange::NAME_THE_PRODUCT;
use super::{Checked, Evaluator, Host};
use crate::diagnostics::Place;
use crate::ir::{Id, Kind, Op, Type};
use crate::model::{Class, Element, Tensor, Value, join};

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    /// A scalar whose element type follows from its node.
    pub(super) fn scalar(&self, node: Id) -> Tensor {
        let element = match self.graph.ty(node) {
            Type::Int => Element::Int,
            Type::Bool => Element::Bool,
            _ => Element::Real,
        };
        Tensor::new(node, element)
    }

    /// Gives a scalar node the representation that its element type calls for.
    pub fn typed(&mut self, node: Id, element: Element) -> Tensor {
        let node = match (self.graph.ty(node), element) {
            (Type::Array, _) | (Type::Bool, Element::Bool) => node,
            (Type::Int, Element::Int | Element::Index(_)) => node,
            (_, Element::Real | Element::Constant) => self.graph.as_number(node),
            (_, Element::Bool) => self.graph.op(Op::Nonzero, &[node]),
            _ => self.graph.op(Op::ToInt, &[node]),
        };
        Tensor::new(node, element)
    }

    /// The element or sub-array at some leading indices. A scalar is the same at every index.
    pub fn part(&mut self, tensor: Tensor, indices: &[Id]) -> Tensor {
        if self.graph.ty(tensor.node) != Type::Array {
            return tensor;
        }
        let (shape, is_unstored) = (self.graph.shape(tensor.node), self.scope.unstored.contains(&tensor.node));
        if is_unstored && (1..shape.len()).contains(&indices.len()) {
            return self.unstored(&shape[indices.len()..], tensor.element, |evaluator, at| {
                evaluator.graph.inline(tensor.node, &[indices, at].concat())
            });
        }
        let node = if shape.len() == indices.len() && (is_unstored || !self.scope.named.contains(&tensor.node)) {
            self.graph.inline(tensor.node, indices)
        } else {
            self.graph.part(tensor.node, indices)
        };
        if tensor.optional { Tensor { node, ..tensor } } else { self.typed(node, tensor.element) }
    }

    pub fn tensor(&mut self, value: Value<'a>, place: Place) -> Checked<Tensor> {
        match value {
            Value::Tensor(tensor) if tensor.optional => self.fail(
                place,
                "this may be missing: use `.unwrap_or(..)` or `.is_some()`, or mark it \
                 `#[observed]` and give it a `~`",
            ),
            Value::Tensor(tensor) => Ok(tensor),
            Value::Tuple(_) => self.fail(
                place,
                "expected a number or an array, found a tuple; take it apart with `let (a, b) = ..;` or `.0`, or \
                 write an array as `[a, b]`",
            ),
            Value::Listed(_) => self.fail(
                place,
                "expected a number or an array, found a list of distributions; it goes in `Mixture(weights, ..)`",
            ),
            Value::Range(..) => self.fail(place, "expected a number or an array, found a range"),
            _ => self.fail(
                place,
                "expected a number or an array, found a distribution; write `x ~ D(..)` for a \
                 random variable, or `D(..).logp(x)` for a density",
            ),
        }
    }

    pub(super) fn integer(&mut self, tensor: Tensor, place: Place, role: &str) -> Checked<Id> {
        let scalar = self.graph.ty(tensor.node) != Type::Array;
        if scalar && tensor.is_integer() {
            return Ok(tensor.node);
        }
        if !scalar || !(tensor.element == Element::Constant || self.in_library()) {
            let found = self.describe(tensor);
            return self.fail(place, format!("{role} is an integer, but this is `{found}`"));
        }
        if !self.in_library() {
            let whole = self.is_whole(tensor.node);
            let message = format!("{role} is an integer, but a Rust constant makes it {{0}}");
            self.expect(Class::Structure, message, whole, &[tensor.node]);
        }
        Ok(self.graph.op(Op::ToInt, &[tensor.node]))
    }

    pub(super) fn is_whole(&mut self, number: Id) -> Id {
        let floor = self.graph.op(Op::Floor, &[number]);
        self.graph.equal(floor, number)
    }

    /// The type as the user would write it.
    pub fn describe(&mut self, tensor: Tensor) -> String {
        let shape = self.graph.shape(tensor.node);
        self.type_text(tensor.element, &shape)
    }

    pub fn type_text(&self, element: Element, shape: &[Id]) -> String {
        let element = match element {
            Element::Real | Element::Constant => "f64".to_owned(),
            Element::Int => "i64".to_owned(),
            Element::Bool => "bool".to_owned(),
            Element::Index(axis) if self.graph.as_int(axis).is_some() => "i64".to_owned(),
            Element::Index(axis) => format!("Idx<{}>", self.axis_text(axis)),
        };
        shape.iter().rev().fold(element, |inner, &axis| format!("[{inner}; {}]", self.axis_text(axis)))
    }

    pub(super) fn axis_text(&self, axis: Id) -> String {
        let (mut terms, constant) = self.graph.linear_terms(axis);
        terms.sort_by_key(|&(_, times)| times < 0);
        let name = |id: Id| match self.graph.kind(id) {
            Kind::Dim(dim) => self.host.dims()[*dim].clone(),
            _ => self.product_text(id).unwrap_or_else(|| "_".to_owned()),
        };
        let mut parts: Vec<(bool, String)> = Vec::new();
        for (id, times) in terms {
            let multiple = if times.abs() == 1 { String::new() } else { format!("{} * ", times.abs()) };
            parts.push((times < 0, format!("{multiple}{}", name(id))));
        }
        if constant != 0 || parts.is_empty() {
            parts.push((constant < 0, constant.unsigned_abs().to_string()));
        }
        parts.iter().fold(String::new(), |text, (negative, part)| match (text.is_empty(), negative) {
            (true, false) => part.clone(),
            (true, true) => format!("-{part}"),
            (false, _) => format!("{text} {} {part}", if *negative { '-' } else { '+' }),
        })
    }

    /// Whether an extent is made of dimensions and literals alone.
    pub fn is_axis(&self, extent: Id) -> bool {
        let is_dim = |&(id, _): &(Id, i64)| matches!(self.graph.kind(id), Kind::Dim(_));
        self.graph.linear_terms(extent).0.iter().all(is_dim)
    }

    /// The common shape of operands, among which only scalars broadcast.
    pub(super) fn common_shape(&mut self, operands: &[Tensor], place: Place) -> Checked<Vec<Id>> {
        let mut first: Option<Tensor> = None;
        for &operand in operands {
            if self.graph.ty(operand.node) != Type::Array {
                continue;
            }
            let other = *first.get_or_insert(operand);
            let (ours, theirs) = (self.graph.shape(operand.node), self.graph.shape(other.node));
            if ours != theirs {
                let (a, b) = (self.describe(other), self.describe(operand));
                let why = if ours.iter().chain(&theirs).any(|&axis| self.is_product(axis)) {
                    NAME_THE_PRODUCT
                } else if ours.len() == theirs.len() {
                    "axes match by name, not by size"
                } else {
                    "only scalars broadcast"
                };
                return self.fail(place, format!("mismatched axes: `{a}` and `{b}`; {why}"));
            }
        }
        Ok(first.map_or_else(Vec::new, |array| self.graph.shape(array.node)))
    }

    /// An array whose element at each index of `shape` is what `element` gives.
    pub(super) fn tabulate(
        &mut self,
        shape: &[Id],
        element: impl FnOnce(&mut Self, &[Id]) -> Checked<Tensor>,
    ) -> Checked<Tensor> {
        if shape.is_empty() {
            return element(self, &[]);
        }
        self.over_shape(shape, |evaluator, indices| {
            let tensor = element(evaluator, indices)?;
            Ok(Tensor { node: evaluator.graph.build(indices, shape, tensor.node), ..tensor })
        })
    }

    pub(super) fn elementwise(
        &mut self,
        operands: &[Tensor],
        place: Place,
        scalar: impl FnOnce(&mut Self, &[Tensor]) -> Checked<Tensor>,
    ) -> Checked<Tensor> {
        let shape = self.common_shape(operands, place)?;
        self.tabulate(&shape, |evaluator, indices| {
            let elements: Vec<Tensor> = operands.iter().map(|&o| evaluator.part(o, indices)).collect();
            scalar(evaluator, &elements)
        })
    }

    /// One of two scalars, or of two arrays with the same axes.
    pub(super) fn choose(&mut self, condition: Id, a: Tensor, b: Tensor, place: Place) -> Checked<Tensor> {
        let mixed = (a.element == Element::Bool) != (b.element == Element::Bool);
        if mixed || self.graph.shape(a.node) != self.graph.shape(b.node) {
            let (a, b) = (self.describe(a), self.describe(b));
            return self.fail(place, format!("one branch gives `{a}` and the other `{b}`"));
        }
        let element = join(a.element, b.element);
        self.elementwise(&[a, b], place, |evaluator, sides| {
            let node = evaluator.graph.select(condition, sides[0].node, sides[1].node);
            Ok(evaluator.typed(node, element))
        })
    }
}
