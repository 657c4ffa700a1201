//! Branches and loops, and the mutable locals that they carry.

use super::blocks::Frame;
use super::scope::Binding;
use super::{Checked, Evaluator, Host, Stop};
use crate::diagnostics::Place;
use crate::ir::{Graph, Id, Kind, Op, Order, Range, Type, Write};
use crate::model::{Element, Tensor, Value};
use crate::syntax::{Block, Branch, Loop, Statement, Visit, text};

/// A mutable local inside a loop. `history[pass]` is its value as that pass begins.
struct Carried {
    binding: usize,
    initial: Tensor,
    history: Id,
    current: Tensor,
}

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
        self.graph.as_bool(condition).filter(|_| !self.scope.calls.is_empty())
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
                self.scope.bindings[position].value = Some(merged.into());
            }
        }
        Ok([then?, otherwise?])
    }

    pub(super) fn repeat(&mut self, repeat: &'a Loop) -> Checked<()> {
        let range = self.evaluate_range(&repeat.range).inspect_err(|_| self.abandon(&repeat.body))?;
        let (assigned, defines) = self.effects(&repeat.body);
        let pure = !(defines && self.at_model_level());
        let carried: Vec<Carried> = assigned.into_iter().filter_map(|binding| self.carry(binding, range)).collect();

        // Nothing is drawn inside a loop that only updates locals, so it is an expression.
        self.effort.expression_depth += usize::from(pure);
        self.blocks.source_loops.push(repeat);
        let (result, frame) = self.collect_loop(range, |evaluator| {
            evaluator.with_variable(&repeat.variable, range, |evaluator| evaluator.block(&repeat.body))
        });
        self.blocks.source_loops.pop();
        self.effort.expression_depth -= usize::from(pure);

        let next = carried.iter().map(|state| match self.scope.bindings[state.binding].value {
            Some(Value::Tensor(next)) => Ok(next.node),
            _ => Err(Stop::Reported),
        });
        let next: Vec<Id> = next.collect::<Checked<_>>()?;
        self.close_loop(range, &carried, &next, frame, pure);
        result
    }

    /// The mutable bindings that a block assigns, and whether it defines anything for the model.
    fn effects(&self, block: &'a Block) -> (Vec<usize>, bool) {
        let (mut assigned, mut defines) = (Vec::new(), false);
        block.walk(|visit| match visit {
            Visit::Statement(Statement::Sample(..) | Statement::Declare(_), _) => defines = true,
            Visit::Statement(Statement::Assign(target, ..), _) => {
                let name = text(&target.name);
                match self.scope.bindings.iter().rposition(|binding| binding.name == name) {
                    Some(position) if self.scope.bindings[position].mutable && !assigned.contains(&position) => {
                        assigned.push(position);
                    }
                    Some(_) => {}
                    None => defines |= name == "target" || self.host.variable_named(&name).is_some(),
                }
            }
            _ => {}
        });
        (assigned, defines)
    }

    fn carry(&mut self, binding: usize, range: Range) -> Option<Carried> {
        let Some(Value::Tensor(initial)) = self.scope.bindings[binding].value else { return None };
        let passes = self.graph.passes(range);
        let shape = [vec![self.graph.offset(passes, 1)], self.graph.shape(initial.node)].concat();
        let (history, pass) = (self.graph.local(&shape), self.graph.sub(range.variable, range.start));
        let current = self.part(Tensor::new(history, initial.element), &[pass]);
        self.scope.bindings[binding].value = Some(current.into());
        Some(Carried { binding, initial, history, current })
    }

    fn close_loop(&mut self, range: Range, carried: &[Carried], next: &[Id], mut frame: Frame, pure: bool) {
        let (zero, passes) = (self.graph.int(0), self.graph.passes(range));
        let pass = self.graph.sub(range.variable, range.start);
        let following = self.graph.offset(pass, 1);
        let (mut histories, mut starts, mut steps, mut finals) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (position, (state, &value)) in carried.iter().zip(next).enumerate() {
            let others = next.iter().enumerate().filter(|&(other, _)| other != position).map(|(_, id)| id);
            let private = pure && !others.chain(&frame.statements).any(|&other| self.graph.uses(other, state.history));
            if private && let Some(step) = self.increment(state, value) {
                let total = self.graph.sum(range, step);
                finals.push(self.graph.add(state.initial.node, total));
                continue;
            }
            histories.push(state.history);
            starts.push(self.graph.write(Write::Set, state.history, &[zero], state.initial.node));
            steps.push(self.graph.write(Write::Set, state.history, &[following], value));
            finals.push(self.graph.part(state.history, &[passes]));
        }
        if pure {
            let steps = self.graph.sequence(steps);
            starts.push(self.graph.repeat(Order::Forward, range, steps));
            let body = self.graph.sequence(starts);
            let results = if histories.is_empty() { Vec::new() } else { self.graph.results(&histories, body) };
            let pairs: Vec<(Id, Id)> = histories.into_iter().zip(results).collect();
            for id in finals.iter_mut().chain(&mut frame.statements) {
                *id = self.graph.substitute(*id, &pairs);
            }
        } else {
            self.frame().buffers.extend(histories);
            self.frame().statements.extend(starts);
            frame.statements.extend(steps);
        }
        let statement = self.loop_statement(range, frame);
        self.emit(statement);
        for (state, value) in carried.iter().zip(finals) {
            let value = self.typed(value, state.initial.element);
            self.scope.bindings[state.binding].value = Some(self.hold(value).into());
        }
    }

    /// What a pass adds to a scalar, if that is all that it does with it: the loop is then a sum.
    fn increment(&mut self, state: &Carried, next: Id) -> Option<Id> {
        if matches!(self.graph.ty(next), Type::Array | Type::Bool) {
            return None;
        }
        let (current, next) = (self.graph.as_number(state.current.node), self.graph.as_number(next));
        increment(&mut self.graph, state.history, current, next)
    }
}

fn increment(graph: &mut Graph, history: Id, current: Id, next: Id) -> Option<Id> {
    if next == current {
        return Some(graph.real(0.0));
    }
    let (kind, mut arguments) = graph.parts(next);
    let carrying: Vec<usize> = (0..arguments.len()).filter(|&at| graph.uses(arguments[at], history)).collect();
    match (&kind, carrying.as_slice()) {
        (Kind::Op(Op::Add), [_]) | (Kind::Op(Op::Sub), [0]) | (Kind::If, [1, 2]) if graph.size(next) < 4096 => {}
        _ => return None,
    }
    for at in carrying {
        arguments[at] = increment(graph, history, current, arguments[at])?;
    }
    Some(graph.make(kind, arguments))
}
