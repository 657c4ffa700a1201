//! Matches arguments to the parameters of a function or a distribution.

use std::rc::Rc;

use super::scope::{Binding, Origin};
use super::{Checked, Evaluator, Host, all};
use crate::diagnostics::Place;
use crate::ir::{Id, Type};
use crate::model::{Arguments, Callee, Element, Tensor, Value};
use crate::syntax::{self, Definition, Expr, ExprKind, Trait, text};

const MAX_CALL_DEPTH: usize = 32;
pub(super) const TUPLE_PARAMETER: &str = "a parameter cannot be a tuple; give each part its own";

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    /// Runs `body` in the callee's own scope, where its dimensions and parameters are bound.
    pub(super) fn enter<T>(
        &mut self,
        callee: Callee<'a>,
        dims: &[Option<Id>],
        values: &[Value<'a>],
        body: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        let definition = callee.definition;
        if self.scope.calls.len() >= MAX_CALL_DEPTH {
            let name = &definition.name;
            let message = format!("`{name}` is recursive, or calls nest over {MAX_CALL_DEPTH} deep; use a loop");
            // Carrying on would reach this depth again along every other path of calls.
            self.effort.too_large = true;
            return self.fail(callee.place, message);
        }
        let origin = if callee.library { Origin::Library(callee.place) } else { Origin::UserItem };
        let outer_origin = std::mem::replace(&mut self.scope.origin, origin);
        let outer_bindings = std::mem::take(&mut self.scope.bindings);
        self.scope.calls.push(definition);
        for (name, extent) in definition.dims.iter().zip(dims) {
            let value = extent.map(|extent| Tensor::new(extent, Element::Int).into());
            self.scope.bindings.extend(value.map(|v| Binding {
                name: text(name),
                value: Some(v),
                mutable: false,
                sink: None,
            }));
        }
        for (parameter, value) in definition.parameters.iter().zip(values) {
            let value = self.with_all_axes(definition, dims, parameter, value);
            self.bind(text(&parameter.name), Some(value), false);
        }
        let outer_sealed = std::mem::take(&mut self.scope.sealed);
        let result = body(self);
        self.scope.calls.pop();
        (self.scope.origin, self.scope.bindings, self.scope.sealed) = (outer_origin, outer_bindings, outer_sealed);
        result
    }

    pub(super) fn evaluate_arguments(&mut self, callee: Callee<'a>, exprs: &'a [Expr]) -> Checked<Arguments<'a>> {
        let definition = callee.definition;
        let names: Vec<String> = definition.parameters.iter().map(|p| text(&p.name)).collect();
        self.refuse_keywords(&text(&definition.name), &names, exprs)?;
        if exprs.len() != definition.parameters.len() {
            let (name, count) = (&definition.name, names.len());
            let plural = if count == 1 { "" } else { "s" };
            let (names, given) = (names.join(", "), exprs.len());
            let message = format!("`{name}({names})` takes {count} argument{plural}, not {given}");
            return self.fail(callee.place, message);
        }
        let mut arguments =
            Arguments { values: Vec::new(), dims: vec![None; definition.dims.len()], batch: Vec::new() };
        all(definition.parameters.iter().zip(exprs).map(|(parameter, expr)| {
            let value = match (&expr.kind, parameter.ty.name == "Components") {
                (ExprKind::Closure(variable, body), true) => {
                    self.components_of_closure(callee, &arguments.dims, &parameter.ty, variable, body)?
                }
                _ => self.evaluate(expr)?,
            };
            self.accept(callee, &mut arguments, parameter, value, expr.place)
        }))?;
        Ok(arguments)
    }

    /// An `Idx<J>` gives `J`, where no axis has.
    pub(super) fn take_dimensions_from_indices(&self, definition: &Definition, arguments: &mut Arguments<'a>) {
        for (parameter, value) in definition.parameters.iter().zip(&arguments.values) {
            let dim = definition.dims.iter().position(|dim| Some(dim) == parameter.ty.argument.as_ref());
            if let (Some(dim), Value::Tensor(Tensor { element: Element::Index(axis), .. })) = (dim, value) {
                arguments.dims[dim].get_or_insert(*axis);
            }
        }
    }

    /// Checks one argument against its parameter and adds it to `arguments`.
    pub(super) fn accept(
        &mut self,
        callee: Callee<'a>,
        arguments: &mut Arguments<'a>,
        parameter: &'a syntax::Parameter,
        value: Value<'a>,
        place: Place,
    ) -> Checked<()> {
        let role = format!("`{}` of `{}`", parameter.name, callee.definition.name);
        let (value, batch) = match (text(&parameter.ty.name).as_str(), value) {
            ("Distribution", Value::Distribution(inner)) => {
                // A point mass of the library's lies at one number.
                let has_atoms = matches!(&callee.definition.body, syntax::Body::Distribution(own) if own.traits.contains(&Trait::Atoms));
                if callee.library && has_atoms && inner.event_rank() > 0 {
                    let message =
                        format!("{role} is a distribution of single numbers, which `{}` is not", inner.name());
                    return self.fail(place, message);
                }
                let batch = inner.arguments.batch.clone();
                (Value::Distribution(inner), batch)
            }
            ("Components", Value::Components { variable, extent, distribution }) => {
                let batch = distribution.arguments.batch.clone();
                (Value::Components { variable, extent, distribution }, batch)
            }
            ("Components", Value::Listed(members)) => {
                let batch = self.accept_list(callee, arguments, &parameter.ty, &members, place)?;
                (Value::Listed(members), batch)
            }
            ("Range", Value::Range(start, end)) => {
                let batch = self.common_shape(&[Tensor::real(start), Tensor::real(end)], place)?;
                (Value::Range(start, end), batch)
            }
            _ if !parameter.ty.parts.is_empty() => {
                return self.fail(parameter.ty.place, TUPLE_PARAMETER);
            }
            ("Distribution", _) => return self.fail(place, format!("{role} is a distribution")),
            ("Components", _) => {
                return self.fail(place, format!("{role} is a closure, `|k| D(..)`, or a list, `[D(..), E(..)]`"));
            }
            ("Range", _) => return self.fail(place, format!("{role} is a range: `a..b`, `a..` or `..b`")),
            (_, value) => {
                let tensor = self.tensor(value, place)?;
                let ty = self.type_for(callee.definition, &mut arguments.dims, parameter, tensor);
                let (tensor, batch) = self.accept_tensor(callee, &mut arguments.dims, ty, tensor, place, &role)?;
                (tensor.into(), batch)
            }
        };
        arguments.values.push(value);
        if arguments.batch.is_empty() {
            arguments.batch = batch;
        } else if !batch.is_empty() && batch != arguments.batch {
            let (own, other) = (self.type_text(Element::Real, &batch), self.type_text(Element::Real, &arguments.batch));
            return self
                .fail(place, format!("mismatched axes: {role} runs over `{own}`, an earlier argument over `{other}`"));
        }
        Ok(())
    }

    fn accept_tensor(
        &mut self,
        callee: Callee<'a>,
        dims: &mut [Option<Id>],
        ty: &'a syntax::Type,
        tensor: Tensor,
        place: Place,
        role: &str,
    ) -> Checked<(Tensor, Vec<Id>)> {
        let (mut batch, found) = (self.graph.shape(tensor.node), self.describe(tensor));
        let rank = ty.axes.len();
        // An array function that quietly mapped over rows would hide a mistake.
        let broadcasts =
            rank == 0 || matches!(callee.definition.body, syntax::Body::Distribution(_) | syntax::Body::Submodel(_));
        if batch.len() < rank || batch.len() > rank && !broadcasts {
            let wanted = ["a scalar", "a vector", "a matrix"].get(rank).unwrap_or(&"a deeper array");
            return self.fail(place, format!("{role} is {wanted}, but this is `{found}`"));
        }
        let own = batch.split_off(batch.len() - rank);
        if let Some(expected) = self.unify(callee, dims, &ty.axes, &own)? {
            let has_product = own.iter().chain(&expected).any(|&axis| self.is_product(axis));
            let hint = if has_product { format!("; {}", super::arrange::NAME_THE_PRODUCT) } else { String::new() };
            let expected = self.type_text(tensor.element, &expected);
            let message = format!("mismatched axes: {role} must be `{expected}`, but this is `{found}`{hint}");
            return self.fail(place, message);
        }
        let element = match (text(&ty.name).as_str(), tensor.element) {
            ("f64", _) => Element::Real,
            ("bool", Element::Bool) => Element::Bool,
            ("i64" | "usize" | "Idx", index @ Element::Index(_)) => index,
            ("i64" | "usize" | "Idx", Element::Int | Element::Bool) => Element::Int,
            ("i64" | "usize" | "Idx", Element::Real) if self.in_library() => Element::Int,
            ("i64" | "usize" | "Idx", Element::Constant) if self.graph.ty(tensor.node) != Type::Array => {
                return Ok((Tensor::new(self.integer(tensor, place, role)?, Element::Int), batch));
            }
            (name @ ("bool" | "i64" | "usize" | "Idx"), _) => {
                return self.fail(place, format!("{role} holds `{name}`, but this is `{found}`"));
            }
            (other, _) => return self.fail(ty.place, format!("unknown type `{other}`; use `f64`, `i64` or `bool`")),
        };
        Ok((self.typed(tensor.node, element), batch))
    }

    /// Solves for the callee's dimensions so that `axes` equal `shape`. If they cannot, returns
    /// what they are.
    pub(super) fn unify(
        &mut self,
        callee: Callee<'a>,
        dims: &mut [Option<Id>],
        axes: &'a [Expr],
        shape: &[Id],
    ) -> Checked<Option<Vec<Id>>> {
        let mut expected = Vec::new();
        for (axis, &actual) in axes.iter().zip(shape) {
            let stand_ins: Vec<Option<Id>> =
                dims.iter().map(|dim| Some(dim.unwrap_or_else(|| self.graph.variable()))).collect();
            let extent =
                self.enter(callee, &stand_ins, &[], |evaluator| evaluator.evaluate_integer(axis, "an axis"))?;
            let terms = self.graph.linear_terms(extent).0;
            let open =
                (0..dims.len()).find(|&d| dims[d].is_none() && stand_ins[d].is_some_and(|s| terms.contains(&(s, 1))));
            match open.and_then(|dim| Some((dim, stand_ins[dim]?))) {
                Some((dim, unknown)) => {
                    let rest = self.graph.sub(extent, unknown);
                    dims[dim] = Some(self.graph.sub(actual, rest));
                    expected.push(actual);
                }
                None => expected.push(extent),
            }
        }
        Ok((expected != shape).then_some(expected))
    }

    /// The arguments at one index of their batch.
    pub fn arguments_at(&mut self, definition: &Definition, arguments: &Arguments<'a>, at: &[Id]) -> Arguments<'a> {
        if arguments.batch.is_empty() {
            return arguments.clone();
        }
        let pick = |(value, parameter): (&Value<'a>, &syntax::Parameter)| match value {
            Value::Tensor(tensor) if self.graph.shape(tensor.node).len() > parameter.ty.axes.len() => {
                self.part(*tensor, at).into()
            }
            Value::Tensor(_) | Value::Tuple(_) => value.clone(),
            Value::Range(start, end) => {
                let [start, end] = [*start, *end].map(|side| self.part(Tensor::real(side), at).node);
                Value::Range(start, end)
            }
            Value::Distribution(inner) => Value::Distribution(Rc::new(self.distribution_at(inner, at))),
            Value::Listed(members) => {
                Value::Listed(members.iter().map(|one| Rc::new(self.distribution_at(one, at))).collect())
            }
            &Value::Components { variable, extent, ref distribution } => {
                Value::Components { variable, extent, distribution: Rc::new(self.distribution_at(distribution, at)) }
            }
        };
        let values = arguments.values.iter().zip(&definition.parameters).map(pick).collect();
        Arguments { values, dims: arguments.dims.clone(), batch: Vec::new() }
    }
}
