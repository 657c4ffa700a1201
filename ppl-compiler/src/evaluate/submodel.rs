//! The scope of a submodel: its variables are the model's, under a longer name and behind an index.

use proc_macro2::Ident;

use super::scope::Origin;
use super::{Checked, Evaluator, Host, Stop};
use crate::ir::{Id, Type};
use crate::model::{Arguments, Callee, Distribution, Element, Tensor, Value};
use crate::syntax::{Body, Expr, ExprKind, text};

/// One use of a submodel. In `a[j] ~ Sub(..)`, its own `tau` is the model's `a.tau[j]`.
#[derive(Clone, Default)]
pub struct Instance {
    /// What its variables' names begin with, such as `a.`
    pub prefix: String,
    pub index: Vec<Id>,
    /// The axes that `index` runs over, which each of its variables has before its own.
    pub axes: Vec<Id>,
    /// The conditions that `index` lies in them.
    pub inside: Vec<Id>,
    /// How many loops are open around it.
    pub depth: usize,
}

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    /// The submodel whose own text is being evaluated. The model is one with no prefix and no index.
    pub fn instance(&self) -> Instance {
        self.scope.instances.last().cloned().unwrap_or_default()
    }

    /// The submodels that are being evaluated, outermost first.
    pub fn instances(&self) -> &[Instance] {
        &self.scope.instances
    }

    /// The variable that a name means here.
    pub(super) fn variable(&self, name: &str) -> Option<usize> {
        match self.scope.origin {
            Origin::Model | Origin::Submodel => self.host.variable_named(&(self.instance().prefix + name)),
            _ => None,
        }
    }

    /// The variable that `a.tau` or `a.b.tau` means here, and its last name.
    pub(super) fn dotted_variable(&self, expr: &'a Expr) -> Option<(usize, &'a Ident)> {
        let ExprKind::Field(_, last) = &expr.kind else { return None };
        let name = dotted_name(expr)?;
        let variable = self.variable(&name).filter(|_| !self.is_bound(name.split('.').next().unwrap_or_default()))?;
        Some((variable, last))
    }

    /// `at` holds the range of each leading index that is read.
    pub(super) fn read(&mut self, variable: usize, name: &Ident, at: &[(Id, Id)]) -> Checked<Value<'a>> {
        let index = self.instance().index;
        let mut ranges = Vec::from_iter(index.iter().map(|&at| (at, self.graph.offset(at, 1))));
        ranges.extend(at);
        let whole = H::read(self, variable, name, &ranges)?;
        Ok(if index.is_empty() { whole } else { self.part(whole, &index) }.into())
    }

    /// The integer that a dimension or a parameter of the current submodel stands for.
    pub fn size_of_submodel(&self, name: &Ident) -> Option<Id> {
        let definition = self.scope.calls.last()?;
        let signature = &self.scope.bindings[..definition.dims.len() + definition.parameters.len()];
        match signature.iter().find(|binding| binding.name == text(name))?.value {
            Some(Value::Tensor(size)) if self.graph.ty(size.node) == Type::Int => Some(size.node),
            _ => None,
        }
    }

    /// The arguments, with any dimension that they leave open taken from the trailing axes of `shape`.
    pub fn submodel_arguments(
        &mut self,
        callee: Callee<'a>,
        exprs: &'a [Expr],
        shape: &[Id],
    ) -> Checked<Arguments<'a>> {
        let mut arguments = self.evaluate_arguments(callee, exprs)?;
        let (definition, name) = (callee.definition, self.definitions.full_name(callee.definition));
        let result = definition.result.as_ref().filter(|ty| ty.parts.is_empty()).ok_or(Stop::Reported)?;
        if let Some(leading) = shape.len().checked_sub(result.axes.len()) {
            self.unify(callee, &mut arguments.dims, &result.axes, &shape[leading..])?;
        }
        self.take_dimensions_from_indices(definition, &mut arguments);
        if let Some(open) = arguments.dims.iter().position(Option::is_none) {
            let (dim, mut is_in_result) = (&definition.dims[open], false);
            for axis in &result.axes {
                axis.walk(|visit| is_in_result |= visit.name() == Some(dim));
            }
            let example = result.axes.iter().rev().fold(text(&result.name), |inner, axis| format!("[{inner}; {axis}]"));
            let message = match is_in_result {
                true => format!("`{name}` takes `{dim}` from the variable: write `x: {example} ~ {name}(..)`"),
                false => format!("no argument of `{name}` gives `{dim}`; make it a parameter, such as `size: i64`"),
            };
            return self.fail(callee.place, message);
        }
        arguments.values = arguments.values.into_iter().map(|value| self.hold_value(value)).collect();
        Ok(arguments)
    }

    /// The element type and shape of a submodel's value.
    pub fn submodel_type(&mut self, callee: Callee<'a>, arguments: &Arguments<'a>) -> Checked<(Element, Vec<Id>)> {
        let result = callee.definition.result.as_ref().ok_or(Stop::Reported)?;
        self.enter(callee, &arguments.dims, &arguments.values, |inner| inner.evaluate_type(result))
    }

    /// Runs a submodel's statements as the model's own, and gives its value.
    pub fn submodel_value(
        &mut self,
        callee: Callee<'a>,
        arguments: &Arguments<'a>,
        instance: Instance,
    ) -> Checked<Tensor> {
        let (Body::Submodel(block), Some(ty)) = (&callee.definition.body, &callee.definition.result) else {
            return Err(Stop::Reported);
        };
        self.scope.instances.push(instance);
        let result = self.enter(callee, &arguments.dims, &arguments.values, |evaluator| {
            evaluator.scope.origin = Origin::Submodel;
            let signature = evaluator.scope.bindings.len();
            let statements = evaluator.statements(&block.statements);
            let value = statements.and(evaluator.final_value(block));
            evaluator.scope.bindings.truncate(signature);
            let value = evaluator.required(value, block.place)?;
            let value = evaluator.tensor(value, block.place)?;
            evaluator.conform(value, ty, "the result")
        });
        self.scope.instances.pop();
        result
    }

    /// `prior.scale`: an argument of a distribution, which only the block that defines it can read.
    pub(super) fn argument_of(
        &mut self,
        distribution: &Distribution<'a>,
        owner: &'a Expr,
        field: &Ident,
    ) -> Checked<Value<'a>> {
        let Callee { definition, library, place } = distribution.callee;
        let is_own = !library && definition.home == self.home_position();
        match definition.parameters.iter().position(|parameter| parameter.name == *field) {
            Some(position) if is_own => Ok(distribution.arguments.values[position].clone()),
            _ if self.scope.calls.is_empty() => self.unknown_field(owner, field),
            _ => {
                let (subject, name) = (self.subject_of_message(), distribution.name());
                self.fail(place, format!("{subject}`{name}` is not the kind of distribution that `{owner}` must be"))
            }
        }
    }

    /// The error for a field that is neither a variable of a submodel nor an end of a range.
    pub(super) fn unknown_field<T>(&mut self, owner: &'a Expr, field: &Ident) -> Checked<T> {
        let (mut base, mut indices) = (owner, String::new());
        while let ExprKind::Index(array, index) = &base.kind {
            (base, indices) = (array, format!("[{index}]{indices}"));
        }
        let prefix = format!("{}{}.", self.instance().prefix, dotted_name(base).unwrap_or_default());
        let inner = self.host.variables().filter_map(|variable| variable.name.strip_prefix(&prefix));
        let inner = Vec::from_iter(inner.filter(|_| self.variable(&base.to_string()).is_some()));
        let message = if inner.contains(&text(field).as_str()) {
            format!("the index comes last: write `{base}.{field}{indices}`")
        } else if !inner.is_empty() {
            format!("`{base}` has no variable `{field}`; it has `{}`", inner.join("`, `"))
        } else if field == "T" {
            format!("no field `T`; write `transpose({owner})`")
        } else if field == "shape" || field == "size" {
            format!("no field `{field}`; write the dimension's name, or `len({owner})`")
        } else {
            format!("no field `{field}`; did you mean `{field}()`?")
        };
        self.fail(field, message)
    }
}

fn dotted_name(expr: &Expr) -> Option<String> {
    match &expr.kind {
        ExprKind::Field(owner, field) => Some(format!("{}.{}", dotted_name(owner)?, text(field))),
        _ => expr.name().map(text),
    }
}
