//! Written types.

use super::{Checked, Evaluator, Host, all};
use crate::ir::Id;
use crate::model::{Element, Value};
use crate::syntax::{self, text};

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub fn evaluate_type(&mut self, ty: &'a syntax::Type) -> Checked<(Element, Vec<Id>)> {
        if ty.optional {
            return self.fail(ty.place, "only data in the header can be an `Option`");
        }
        self.evaluate_plain_type(ty)
    }

    pub fn evaluate_plain_type(&mut self, ty: &'a syntax::Type) -> Checked<(Element, Vec<Id>)> {
        if !ty.parts.is_empty() {
            return self.fail(ty.place, "only a `let` or a function's result can be a tuple; give each part a name");
        }
        let shape = all(ty.axes.iter().map(|axis| match self.evaluate_extent(axis)? {
            extent if self.graph.as_int(extent).is_some_and(|n| n < 0) => {
                self.fail(axis.place, "an axis cannot be negative")
            }
            extent => Ok(extent),
        }))?;
        let element = match (text(&ty.name).as_str(), &ty.argument) {
            ("f64", None) => Element::Real,
            ("i64", None) => Element::Int,
            ("bool", None) => Element::Bool,
            ("Idx", Some(dim)) => {
                let bound = self.scope.bindings.iter().find(|binding| binding.name == text(dim));
                let is_dim = self.scope.calls.last().map_or(self.host.dims().contains(&text(dim)), |inner| {
                    inner.dims.contains(dim)
                        || inner
                            .parameters
                            .iter()
                            .any(|own| own.name == *dim && own.ty.name == "usize" && own.ty.axes.is_empty())
                });
                match bound.and_then(|binding| binding.value.as_ref()) {
                    Some(Value::Tensor(extent)) if is_dim => Element::Index(extent.node),
                    _ => return self.fail(dim, format!("`{dim}` is not a dimension; add `const {dim}: usize`")),
                }
            }
            (other, _) => {
                return self
                    .fail(&ty.name, format!("a model has no type `{other}`; use `f64`, `i64`, `bool` or `Idx<J>`"));
            }
        };
        Ok((element, shape))
    }
}
