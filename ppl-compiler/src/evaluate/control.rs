//! Branches, and the mutable locals that they assign.

use super::scope::{Binding, Origin};
use super::{Checked, Evaluator, Host};
use crate::diagnostics::Place;
use crate::ir::{Id, Type};
use crate::model::{Element, Value};
use crate::syntax::{Block, Branch};

type Bindings<'a> = Vec<Option<Value<'a>>>;

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub(super) fn if_expression(&mut self, branch: &'a Branch, place: Place) -> Checked<Value<'a>> {
        let Some(otherwise) = &branch.otherwise else {
            return self.fail(place, "an `if` with a value needs an `else`");
        };
        let value = |evaluator: &mut Self, block: &'a Block| {
            let value = evaluator.block_value(block)?;
            evaluator.numbers(value, block.place)
        };
        let condition = self.evaluate_tensor(&branch.condition)?;
        if condition.element == Element::Bool && self.graph.ty(condition.node) == Type::Array {
            return self.if_by_element(condition, [&branch.then, otherwise], place);
        }
        let condition = self.condition(condition, branch.condition.place)?;
        if let Some(holds) = self.settled(condition) {
            return value(self, if holds { &branch.then } else { otherwise });
        }
        let sides = self.both_ways(condition, branch, |evaluator, holds| {
            value(evaluator, if holds { &branch.then } else { otherwise })
        })?;
        self.merge_parts(sides, place, &mut |evaluator, a, b| evaluator.choose(condition, a, b, place))
    }

    pub(super) fn if_statement(&mut self, branch: &'a Branch) -> Checked<()> {
        let run = |evaluator: &mut Self, holds: bool| match (holds, &branch.otherwise) {
            (true, _) => evaluator.block(&branch.then),
            (false, Some(otherwise)) => evaluator.block(otherwise),
            (false, None) => Ok(()),
        };
        match self.evaluate_condition(&branch.condition) {
            Ok(condition) => match self.settled(condition) {
                Some(holds) => run(self, holds),
                None => self.both_ways(condition, branch, run).map(drop),
            },
            Err(stop) => {
                self.abandon(&branch.then);
                branch.otherwise.iter().for_each(|block| self.abandon(block));
                Err(stop)
            }
        }
    }

    /// In a function or distribution, the branch that cannot be taken may not even make sense.
    fn settled(&self, condition: Id) -> Option<bool> {
        self.graph.as_bool(condition).filter(|_| !matches!(self.scope.origin, Origin::Model | Origin::Submodel))
    }

    /// Evaluates each side of a branch, then merges the locals that either assigned.
    fn both_ways<T>(
        &mut self,
        condition: Id,
        branch: &Branch,
        side: impl Fn(&mut Self, bool) -> Checked<T>,
    ) -> Checked<[T; 2]> {
        let place = branch.condition.place;
        let condition = self.hold(self.scalar(condition)).node;
        let before: Bindings = self.scope.bindings.iter().map(|binding| binding.value.clone()).collect();
        let then = self.in_branch(condition, place, |evaluator| side(evaluator, true));
        let swap = |(binding, old): (&mut Binding<'a>, _)| std::mem::replace(&mut binding.value, old);
        let after_then: Bindings = self.scope.bindings.iter_mut().zip(before).map(swap).collect();
        let opposite = self.graph.not(condition);
        let otherwise = self.in_branch(opposite, place, |evaluator| side(evaluator, false));
        for (position, then) in after_then.into_iter().enumerate() {
            if let (Some(Value::Tensor(a)), &Some(Value::Tensor(b))) = (then, &self.scope.bindings[position].value)
                && a.node != b.node
            {
                let merged = self.choose(condition, a, b, place)?;
                self.scope.named.insert(merged.node);
                if self.scope.unstored.contains(&a.node) || self.scope.unstored.contains(&b.node) {
                    self.scope.unstored.insert(merged.node);
                }
                self.scope.bindings[position].value = Some(merged.into());
            }
        }
        Ok([then?, otherwise?])
    }
}
