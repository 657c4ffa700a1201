//! Indices, slices, gathers, and the ranges of loops.

use super::scope::Origin;
use super::{Checked, Evaluator, Host, all};
use crate::diagnostics::Place;
use crate::ir::{Id, Kind, Range, Type};
use crate::model::{Class, Element, Tensor, Value};
use crate::syntax::{Expr, ExprKind};

const FIXED_EXTENT: &str = "loop bounds, slices and sizes may use data, but not latents";

enum Subscript {
    One(Tensor),
    Gather(Tensor),
    /// The end is open if it is `None`.
    Slice(Id, Option<Id>),
}

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    /// An integer that sizes a loop or an array, and so is the same for every draw.
    pub(super) fn evaluate_extent(&mut self, expr: &'a Expr) -> Checked<Id> {
        let extent = self.evaluate_integer(expr, "a bound of a range")?;
        let place = self.blame(expr.place);
        self.tables.must_be_fixed.push((extent, place, FIXED_EXTENT));
        if self.host.variables().any(|variable| variable.is_drawn_in(&self.graph, extent)) {
            let message = "loop bounds, slices and sizes cannot use observed data after its `~`, where \
                           forward sampling has replaced it; read it before, or pass a copy as plain data";
            return self.fail(expr.place, message);
        }
        Ok(extent)
    }

    /// Refuses a negative size, now if it is a literal and otherwise when data is bound.
    pub(super) fn check_size(&mut self, extent: Id, written: &Expr) -> Checked<()> {
        if self.in_library() {
            return Ok(());
        }
        if self.graph.as_int(extent).is_some_and(|size| size < 0) && self.is_unconditional() {
            return self.fail(written.place, "an array cannot have a negative size");
        }
        let zero = self.graph.int(0);
        let holds = self.graph.at_most(zero, extent);
        let message = format!("`{written}` gives an array the size {{0}}").replace("{ .. }", "..");
        self.expect(Class::Structure, message, holds, &[extent]);
        Ok(())
    }

    pub(super) fn evaluate_size(&mut self, expr: &'a Expr) -> Checked<Id> {
        let extent = self.evaluate_extent(expr)?;
        self.check_size(extent, expr).map(|()| extent)
    }

    pub(super) fn evaluate_range(&mut self, expr: &'a Expr) -> Checked<Range> {
        let ExprKind::Range { start: Some(start), end: Some(end), inclusive } = &expr.kind else {
            return self.fail(expr.place, "expected a range with both ends, such as `0..N`; to go through an array, index it: `for i in 0..N { .. x[i] .. }`");
        };
        let (start, end) = (self.evaluate_extent(start), self.evaluate_extent(end));
        let end = self.graph.offset(end?, i64::from(*inclusive));
        Ok(self.next_range(start?, end))
    }

    /// A loop's variable, which over `0..J` indexes `J` axes.
    pub(super) fn loop_value(&self, range: Range) -> Value<'a> {
        let from_zero = self.graph.as_int(range.start) == Some(0);
        Tensor::new(range.variable, if from_zero { Element::Index(range.end) } else { Element::Int }).into()
    }

    pub(super) fn indexed(&mut self, expr: &'a Expr) -> Checked<Tensor> {
        let (mut base, mut chain) = (expr, Vec::new());
        // A slice or a gather makes an array of its own, which the next index applies to.
        while let ExprKind::Index(array, index) = &base.kind {
            chain.insert(0, (&**array, &**index));
            base = array;
        }
        let subscripts = all(chain.iter().map(|(_, index)| self.subscript(index)));
        let value = match (base.name(), &subscripts) {
            (Some(name), Ok(subscripts)) => {
                let extent = self.read_extent(subscripts);
                self.look_up(name, &extent)
            }
            (None, Ok(subscripts)) if let Some((variable, name)) = self.dotted_variable(base) => {
                let extent = self.read_extent(subscripts);
                self.read(variable, name, &extent)
            }
            _ => self.evaluate(base),
        };
        let (value, subscripts) = (value?, subscripts?);
        let mut tensor = match value {
            Value::Tensor(tensor) => tensor,
            other => self.tensor(other, base.place)?,
        };
        for (subscript, (array, index)) in subscripts.into_iter().zip(chain) {
            let Some(&axis) = self.graph.shape(tensor.node).first() else {
                let found = self.describe(tensor);
                return self.fail(index.place, format!("`{array}` is `{found}`, which has no axis to index"));
            };
            // Indexing never computes an element in place: the array may be read many times.
            self.scope.named.insert(tensor.node);
            let array = array.to_string();
            tensor = match subscript {
                Subscript::One(at) => self.element(tensor, axis, at, &array, index)?,
                Subscript::Gather(indices) => {
                    let shape = self.graph.shape(indices.node);
                    self.tabulate(&shape, |evaluator, at| {
                        let at = evaluator.part(indices, at);
                        evaluator.element(tensor, axis, at, &array, index)
                    })?
                }
                Subscript::Slice(start, end) => {
                    let end = end.unwrap_or(axis);
                    self.check_slice(start, end, axis, &array, index)?;
                    let extent = self.graph.sub(end, start);
                    self.tabulate(&[extent], |evaluator, at| {
                        let at = evaluator.graph.add(start, at[0]);
                        Ok(evaluator.part(tensor, &[at]))
                    })?
                }
            };
        }
        Ok(tensor)
    }

    /// The range of each leading axis that some subscripts read.
    fn read_extent(&mut self, subscripts: &[Subscript]) -> Vec<(Id, Id)> {
        let mut extent = Vec::new();
        for subscript in subscripts {
            match *subscript {
                Subscript::One(at) if at.is_integer() => extent.push((at.node, self.graph.offset(at.node, 1))),
                Subscript::Slice(start, Some(end)) => return [extent, vec![(start, end)]].concat(),
                _ => break,
            }
        }
        extent
    }

    fn subscript(&mut self, index: &'a Expr) -> Checked<Subscript> {
        if let ExprKind::Range { start, end, inclusive } = &index.kind {
            let start = start.as_ref().map(|start| self.evaluate_extent(start)).transpose();
            let end = end.as_ref().map(|end| self.evaluate_extent(end)).transpose()?;
            let end = end.map(|end| self.graph.offset(end, i64::from(*inclusive)));
            return Ok(Subscript::Slice(start?.unwrap_or_else(|| self.graph.int(0)), end));
        }
        let tensor = self.evaluate_tensor(index)?;
        if self.graph.ty(tensor.node) == Type::Array {
            return Ok(Subscript::Gather(tensor));
        }
        self.index_value(tensor, index.place).map(Subscript::One)
    }

    pub fn index_value(&mut self, tensor: Tensor, place: Place) -> Checked<Tensor> {
        if tensor.element == Element::Real && !self.in_library() {
            let message = "an index is an integer, but this is `f64`; declare index data as `Idx<J>`, \
                           and divide integers with `div_euclid`";
            return self.fail(place, message);
        }
        let node = self.integer(tensor, place, "an index")?;
        Ok(if tensor.is_integer() { tensor } else { Tensor::new(node, Element::Int) })
    }

    fn element(&mut self, array: Tensor, axis: Id, at: Tensor, name: &str, index: &Expr) -> Checked<Tensor> {
        let at = self.index_value(at, index.place)?;
        let inside = self.check_index(at, axis, name, index)?;
        let part = self.part(array, &[at.node]);
        if self.graph.is_data(inside) || array.optional {
            return Ok(part);
        }
        // An index that is drawn cannot be checked in advance, and must not reach another row.
        self.elementwise(&[part], index.place, |evaluator, x| {
            let number = evaluator.graph.as_number(x[0].node);
            let guarded = evaluator.graph.select_or(inside, number, f64::NAN);
            Ok(evaluator.typed(guarded, array.element))
        })
    }

    /// Returns the condition that `at` lies in `axis`, having arranged to check it.
    pub fn check_index(&mut self, at: Tensor, axis: Id, name: &str, index: &Expr) -> Checked<Id> {
        let always = self.graph.bool(true);
        if self.in_library() {
            return Ok(always);
        }
        if let Element::Index(own) = at.element {
            if self.graph.difference(axis, own).is_some_and(|spare| spare >= 0) {
                return Ok(always);
            }
            if matches!(self.graph.kind(own), Kind::Dim(_)) && !self.host.is_trial() {
                let named = matches!(self.graph.kind(axis), Kind::Dim(_));
                let (own, axis) = (self.axis_text(own), self.axis_text(axis));
                let hint = if named {
                    format!("; data of type `[Idx<{axis}>; {own}]` leads from one to the other")
                } else {
                    String::new()
                };
                let message = format!(
                    "`{index}` indexes `{own}`, but this axis of `{name}` is `{axis}`{hint}; if the positions do \
                     correspond, write `{index} as usize`, which is checked when data is bound"
                );
                return self.fail(index.place, message);
            }
        }
        let zero = self.graph.int(0);
        let sides = [self.graph.at_most(zero, at.node), self.graph.less(at.node, axis)];
        let inside = self.graph.all(&sides);
        if self.graph.as_bool(inside) == Some(false) && self.is_unconditional() {
            let axis = self.axis_text(axis);
            return self.fail(index.place, format!("`{index}` is outside `0..{axis}`, this axis of `{name}`"));
        }
        let mut numbers = vec![at.node, axis];
        let message = format!("in `{name}[{index}]`, the index is {{0}}{}", self.passes_behind(at.node, &mut numbers));
        self.expect(Class::Structure, message + ", outside the allowed range 0..{1}", inside, &numbers);
        Ok(inside)
    }

    /// For a message: the pass of each open loop that a value depends on. Their variables are added to `numbers`.
    pub(super) fn passes_behind(&self, value: Id, numbers: &mut Vec<Id>) -> String {
        let mut passes = String::new();
        for range in
            self.blocks.ranges.iter().filter(|range| range.variable != value && self.graph.uses(value, range.variable))
        {
            let is_counter =
                |value: &Option<Value>| matches!(value, Some(Value::Tensor(own)) if own.node == range.variable);
            let bound = self.scope.bindings.iter().rfind(|binding| is_counter(&binding.value));
            passes += &format!(" at {} = {{{}}}", bound.map_or("row", |binding| &binding.name), numbers.len());
            numbers.push(range.variable);
        }
        passes
    }

    fn check_slice(&mut self, start: Id, end: Id, axis: Id, name: &str, index: &Expr) -> Checked<()> {
        if self.in_library() {
            return Ok(());
        }
        let zero = self.graph.int(0);
        let order = [(zero, start), (start, end), (end, axis)].map(|(a, b)| self.graph.at_most(a, b));
        let inside = self.graph.all(&order);
        if self.graph.as_bool(inside) == Some(false) && self.is_unconditional() {
            let axis = self.axis_text(axis);
            return self.fail(index.place, format!("`{index}` is not within `0..{axis}`, this axis of `{name}`"));
        }
        let message = format!("in `{name}[{index}]`, the slice {{0}}..{{1}} is not within 0..{{2}}");
        self.expect(Class::Structure, message, inside, &[start, end, axis]);
        Ok(())
    }

    fn is_unconditional(&self) -> bool {
        self.blocks.branches.is_empty() && !matches!(self.scope.origin, Origin::Library(_))
    }
}
