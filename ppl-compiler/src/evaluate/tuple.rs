//! Tuples, which exist only while a model is compiled: each part is a value of its own.

use super::{Checked, Evaluator, Host, all};
use crate::diagnostics::Place;
use crate::model::{Tensor, Value};
use crate::syntax::{Expr, Type};

/// Bounds a tuple that doubles with each `let`.
const MAX_PARTS: usize = 256;

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub(super) fn tuple(&mut self, exprs: &'a [Expr]) -> Checked<Value<'a>> {
        let tuple = Value::Tuple(all(exprs.iter().map(|expr| {
            let part = self.evaluate(expr)?;
            self.numbers(part, expr.place)
        }))?);
        if count_parts(&tuple) > MAX_PARTS {
            let message = format!("a tuple has at most {MAX_PARTS} parts, with those of the tuples inside it");
            return self.fail(exprs[0].place, message);
        }
        Ok(tuple)
    }

    pub(super) fn tuple_part(&mut self, tuple: &'a Expr, position: usize, place: Place) -> Checked<Value<'a>> {
        match self.evaluate(tuple)? {
            Value::Tuple(mut parts) if position < parts.len() => Ok(parts.swap_remove(position)),
            Value::Tuple(parts) => self.fail(place, format!("the last part of `{tuple}` is `.{}`", parts.len() - 1)),
            _ => self.fail(place, format!("`{tuple}` is not a tuple; an array's element is `{tuple}[{position}]`")),
        }
    }

    /// Refuses all but a tensor or a tuple.
    pub(super) fn numbers(&mut self, value: Value<'a>, place: Place) -> Checked<Value<'a>> {
        self.map_parts(value, place, &mut |_, tensor| Ok(tensor))
    }

    /// Changes a tensor, or each tensor of a tuple.
    pub(super) fn map_parts(
        &mut self,
        value: Value<'a>,
        place: Place,
        change: &mut dyn FnMut(&mut Self, Tensor) -> Checked<Tensor>,
    ) -> Checked<Value<'a>> {
        match value {
            Value::Tuple(parts) => {
                all(parts.into_iter().map(|part| self.map_parts(part, place, change))).map(Value::Tuple)
            }
            other => {
                let tensor = self.tensor(other, place)?;
                change(self, tensor).map(Value::from)
            }
        }
    }

    /// Makes one value of those that the two branches of an `if` give, part by part.
    pub(super) fn merge_parts(
        &mut self,
        sides: [Value<'a>; 2],
        place: Place,
        merge: &mut dyn FnMut(&mut Self, Tensor, Tensor) -> Checked<Tensor>,
    ) -> Checked<Value<'a>> {
        match sides {
            [Value::Tensor(a), Value::Tensor(b)] => merge(self, a, b).map(Value::from),
            [Value::Tuple(a), Value::Tuple(b)] if a.len() == b.len() => {
                all(a.into_iter().zip(b).map(|(a, b)| self.merge_parts([a, b], place, merge))).map(Value::Tuple)
            }
            [a, b] => {
                let (a, b) = (self.describe_parts(&a), self.describe_parts(&b));
                self.fail(place, format!("one branch gives `{a}` and the other `{b}`"))
            }
        }
    }

    /// `conform`, for a type that may be a tuple.
    pub(super) fn conform_parts(
        &mut self,
        value: Value<'a>,
        ty: &'a Type,
        role: &str,
        place: Place,
    ) -> Checked<Value<'a>> {
        match self.numbers(value, place)? {
            Value::Tensor(tensor) if ty.parts.is_empty() => self.conform(tensor, ty, role).map(Value::from),
            Value::Tuple(parts) if parts.len() == ty.parts.len() => {
                let parts = parts.into_iter().zip(&ty.parts).enumerate();
                all(parts.map(|(at, (part, ty))| self.conform_parts(part, ty, &format!("`.{at}` of {role}"), place)))
                    .map(Value::Tuple)
            }
            other => {
                let (count, found) = (ty.parts.len(), self.describe_parts(&other));
                let declared = if count == 0 { "one value".to_owned() } else { format!("a tuple of {count}") };
                self.fail(ty.place, format!("{role} is declared as {declared}, but is `{found}`"))
            }
        }
    }

    pub(super) fn describe_parts(&mut self, value: &Value<'a>) -> String {
        match value {
            Value::Tensor(tensor) => self.describe(*tensor),
            Value::Tuple(parts) => {
                format!("({})", Vec::from_iter(parts.iter().map(|part| self.describe_parts(part))).join(", "))
            }
            Value::Range(..) => "Range".to_owned(),
            Value::Distribution(_) | Value::Components { .. } | Value::Listed(_) => "Distribution".to_owned(),
        }
    }
}

fn count_parts(value: &Value) -> usize {
    match value {
        Value::Tuple(parts) => parts.iter().map(|part| 1 + count_parts(part)).sum(),
        _ => 0,
    }
}
