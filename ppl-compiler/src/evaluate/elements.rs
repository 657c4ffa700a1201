//! `a[i] = e;` on a `let mut` array.
//!
//! The local becomes a new array that differs from the old at one index. That array is never stored:
//! each read of it chooses between the new value and a read of the old array.

use super::{Checked, Evaluator, Host, all};
use crate::ir::{Id, Type, Write};
use crate::model::{Element, Tensor, join};
use crate::syntax::{Binary, Expr, ExprKind, Target, text};

/// Where the additions to a local go, in a loop that does nothing else with it.
#[derive(Clone)]
pub(super) struct Sink {
    pub buffer: Id,
    /// For each axis of the local, whether the buffer has it too.
    pub has_axis: Vec<bool>,
}

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    /// The local at `position` after the assignment.
    pub(super) fn assign_element(
        &mut self,
        position: usize,
        old: Tensor,
        target: &'a Target,
        operator: Option<Binary>,
        (value, expr): (Tensor, &Expr),
    ) -> Checked<Tensor> {
        let shape = self.graph.shape(old.node);
        let (index, inside) = self.index_of_target(old, &shape, target)?;
        let (rest, own) = (&shape[index.len()..], self.graph.shape(value.node));
        let element = match operator {
            Some(Binary::Div) => Element::Real,
            Some(_) => join(value.element, Element::Int),
            None => value.element,
        };
        let narrows = join(old.element, element) != old.element;
        if narrows || !own.is_empty() && own != rest {
            let hint = if narrows && old.is_integer() { "; start it from reals, such as `[0.0; N]`" } else { "" };
            let (wanted, found) = (self.type_text(old.element, rest), self.type_text(element, &own));
            return self.fail(expr.place, format!("`{target}` is `{wanted}`, but this is `{found}`{hint}"));
        }
        if let Some(sink) = self.scope.bindings[position].sink.clone() {
            self.add_to_sink(&sink, (&index, inside), rest, value, operator == Some(Binary::Sub));
            return Ok(old);
        }
        let value = match operator {
            Some(operator) => {
                let before = self.part(old, &index);
                self.operate(operator, before, value, expr.place)?
            }
            None => value,
        };
        let value = self.hold(value);
        self.scope.named.insert(value.node);
        Ok(self.unstored(&shape, old.element, |evaluator, at| {
            let same = Vec::from_iter(at.iter().zip(&index).map(|(&at, &own)| evaluator.graph.equal(at, own)));
            let (here, new) = (evaluator.graph.all(&same), evaluator.part(value, &at[index.len()..]));
            evaluator.choose_element(here, new.node, old, at)
        }))
    }

    /// The indices, and the condition that they lie in their axes.
    fn index_of_target(&mut self, array: Tensor, shape: &[Id], target: &'a Target) -> Checked<(Vec<Id>, Id)> {
        let name = text(&target.name);
        if let Some(extra) = target.indices.get(shape.len()) {
            let found = self.describe(array);
            return self.fail(extra.place, format!("`{name}` is `{found}`, which has no axis for this index"));
        }
        let checked = all(target.indices.iter().zip(shape).map(|(index, &axis)| {
            let at = if let ExprKind::Range { .. } = index.kind { None } else { Some(self.evaluate_tensor(index)?) };
            let Some(at) = at.filter(|at| self.graph.ty(at.node) != Type::Array) else {
                let message =
                    format!("one element or row is assigned at a time: write `for i in 0..N {{ {name}[i] = value; }}`");
                return self.fail(index.place, message);
            };
            let at = self.index_value(at, index.place)?;
            let inside = self.check_index(at, axis, &name, index)?;
            Ok((self.hold(at).node, inside))
        }))?;
        let (index, inside): (Vec<Id>, Vec<Id>) = checked.into_iter().unzip();
        Ok((index, self.graph.all(&inside)))
    }

    fn add_to_sink(&mut self, sink: &Sink, (index, inside): (&[Id], Id), rest: &[Id], value: Tensor, negated: bool) {
        // An index that is drawn cannot be checked in advance, and must not reach another row.
        let inside = if self.graph.is_data(inside) { self.graph.bool(true) } else { inside };
        self.over_shape(rest, |evaluator, at| {
            let element = evaluator.part(value, at).node;
            let element = if negated { evaluator.graph.neg(element) } else { element };
            let kept = index.iter().chain(at).zip(&sink.has_axis).filter(|(_, has)| **has).map(|(&at, _)| at);
            let add = evaluator.graph.write(Write::Add, sink.buffer, &Vec::from_iter(kept), element);
            let add = evaluator.graph.when(inside, add);
            evaluator.emit(add);
        });
    }

    /// An array whose elements are worked out wherever they are read.
    pub(super) fn unstored(
        &mut self,
        shape: &[Id],
        element: Element,
        at: impl FnOnce(&mut Self, &[Id]) -> Id,
    ) -> Tensor {
        let variables = Vec::from_iter(shape.iter().map(|_| self.graph.variable()));
        let body = at(self, &variables);
        let node = self.graph.build(&variables, shape, body);
        self.scope.unstored.insert(node);
        self.typed(node, element)
    }

    /// `new` where the condition holds, and elsewhere the element of `old`.
    pub(super) fn choose_element(&mut self, condition: Id, new: Id, old: Tensor, at: &[Id]) -> Id {
        let old = self.part(old, at).node;
        let [new, old] = [new, old].map(|side| self.graph.as_number(side));
        self.graph.select(condition, new, old)
    }
}
