//! Loops, and the mutable locals that they carry.

use super::blocks::Frame;
use super::window::Window;
use super::{Checked, Evaluator, Host, Stop};
use crate::ir::{Graph, Id, Kind, Op, Order, Range, Type, Write};
use crate::model::{Tensor, Value};
use crate::syntax::{Block, Loop, Statement, Visit, text};

/// A mutable local inside a loop. `history[pass]` is its value as that pass begins.
struct Carried {
    binding: usize,
    initial: Tensor,
    history: Id,
    current: Tensor,
}

/// A mutable array of which a loop assigns only some elements.
struct Windowed {
    binding: usize,
    initial: Tensor,
    window: Window,
}

/// The buffers that carry locals through a loop, and the statements that fill them.
#[derive(Default)]
struct Recurrence {
    buffers: Vec<Id>,
    starts: Vec<Id>,
    steps: Vec<Id>,
    /// Buffers that no pass needs from another, each with the array that it would hold.
    arrays: Vec<(Id, Id)>,
}

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub(super) fn repeat(&mut self, repeat: &'a Loop) -> Checked<()> {
        let range = self.evaluate_range(&repeat.range).inspect_err(|_| self.abandon(&repeat.body))?;
        let (assigned, defines) = self.effects(&repeat.body);
        let pure = !(defines && self.at_model_level());
        let (mut carried, mut windowed) = (Vec::new(), Vec::new());
        for binding in assigned {
            match self.carry_by_window(binding, repeat, range) {
                Some(state) => windowed.push(state),
                None => carried.extend(self.carry(binding, range)),
            }
        }

        // Nothing is drawn inside a loop that only updates locals, so it is an expression.
        self.effort.expression_depth += usize::from(pure);
        self.blocks.source_loops.push((self.blocks.ranges.len(), repeat));
        let (result, frame) = self.collect_loop(range, |evaluator| {
            evaluator.with_variable(&repeat.variable, range, |evaluator| evaluator.block(&repeat.body))
        });
        self.blocks.source_loops.pop();
        self.effort.expression_depth -= usize::from(pure);

        windowed.iter().for_each(|state| self.scope.bindings[state.binding].sink = None);
        let bindings = carried.iter().map(|state| state.binding).chain(windowed.iter().map(|state| state.binding));
        let next = bindings.map(|binding| match self.scope.bindings[binding].value {
            Some(Value::Tensor(next)) => Ok(next.node),
            _ => Err(Stop::Reported),
        });
        let next: Vec<Id> = next.collect::<Checked<_>>()?;
        self.close_loop(range, (&carried, &windowed), &next, frame, pure);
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
                    // An outer loop already collects its additions.
                    Some(position) if self.scope.bindings[position].sink.is_some() => {}
                    Some(position) if self.scope.bindings[position].mutable && !assigned.contains(&position) => {
                        assigned.push(position);
                    }
                    Some(_) => {}
                    None => defines |= name == "target" || self.variable(&name).is_some(),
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

    fn carry_by_window(&mut self, binding: usize, repeat: &'a Loop, range: Range) -> Option<Windowed> {
        let Some(Value::Tensor(initial)) = self.scope.bindings[binding].value else { return None };
        let (name, shape) = (self.scope.bindings[binding].name.clone(), self.graph.shape(initial.node));
        let footprint = self.footprint(&name, shape.len(), repeat, range).filter(|_| !shape.is_empty())?;
        let window = Window::new(&mut self.graph, footprint, &shape, range)?;
        self.scope.bindings[binding].sink = window.sink();
        if window.sink().is_none() {
            let pass = self.graph.sub(range.variable, range.start);
            self.scope.bindings[binding].value = Some(self.seen_through(&window, initial, pass).into());
        }
        Some(Windowed { binding, initial, window })
    }

    /// `next` holds the value of each carried local as a pass ends, and then of each windowed one.
    fn close_loop(
        &mut self,
        range: Range,
        (carried, windowed): (&[Carried], &[Windowed]),
        next: &[Id],
        mut frame: Frame,
        pure: bool,
    ) {
        let (zero, passes) = (self.graph.int(0), self.graph.passes(range));
        let pass = self.graph.sub(range.variable, range.start);
        let following = self.graph.offset(pass, 1);
        let (mut recurrence, mut finals) = (Recurrence::default(), Vec::new());
        for (position, (state, &value)) in carried.iter().zip(next).enumerate() {
            let others = next.iter().enumerate().filter(|&(other, _)| other != position).map(|(_, id)| id);
            let private = pure && !others.chain(&frame.statements).any(|&other| self.graph.uses(other, state.history));
            if private && let Some(step) = self.increment(state, value) {
                let total = self.graph.sum(range, step);
                finals.push(self.graph.add(state.initial.node, total));
                continue;
            }
            recurrence.buffers.push(state.history);
            recurrence.starts.push(self.graph.write(Write::Set, state.history, &[zero], state.initial.node));
            recurrence.steps.push(self.graph.write(Write::Set, state.history, &[following], value));
            finals.push(self.graph.part(state.history, &[passes]));
        }
        let buffers = carried.iter().map(|state| state.history).chain(windowed.iter().map(|state| state.window.buffer));
        let buffers = pure.then(|| Vec::from_iter(buffers));
        for (state, &value) in windowed.iter().zip(&next[carried.len()..]) {
            let is_changed = self.close_window(state, value, buffers.as_deref(), &mut frame, &mut recurrence);
            finals.push(
                if is_changed { self.seen_through(&state.window, state.initial, passes) } else { state.initial }.node,
            );
        }
        let Recurrence { buffers, mut starts, steps, arrays: mut pairs } = recurrence;
        if pure {
            let steps = self.graph.sequence(steps);
            starts.push(self.graph.repeat(Order::Forward, range, steps));
            let body = self.graph.sequence(starts);
            let body = self.graph.substitute(body, &pairs);
            let results = if buffers.is_empty() { Vec::new() } else { self.graph.results(&buffers, body) };
            pairs.extend(buffers.into_iter().zip(results));
            for id in finals.iter_mut().chain(&mut frame.statements) {
                *id = self.graph.substitute(*id, &pairs);
            }
        } else {
            self.frame().buffers.extend(buffers);
            self.frame().statements.extend(starts);
            frame.statements.extend(steps);
        }
        let statement = self.loop_statement(range, frame);
        self.emit(statement);
        for (state, &value) in carried.iter().zip(&finals) {
            let value = self.typed(value, state.initial.element);
            self.scope.bindings[state.binding].value = Some(self.hold(value).into());
        }
        for (state, &value) in windowed.iter().zip(&finals[carried.len()..]) {
            let value = self.hold(Tensor::new(value, state.initial.element));
            self.scope.named.insert(value.node);
            // An outer loop must not store the whole array in each of its passes.
            if value.node != state.initial.node && !self.blocks.ranges.is_empty() {
                self.scope.unstored.insert(value.node);
            }
            self.scope.bindings[state.binding].value = Some(value.into());
        }
    }

    /// Adds a window to the recurrence, and returns whether the loop writes to it. A loop that is an
    /// expression comes with the buffers of all that it carries.
    fn close_window(
        &mut self,
        Windowed { initial, window, .. }: &Windowed,
        next: Id,
        of_expression: Option<&[Id]>,
        frame: &mut Frame,
        recurrence: &mut Recurrence,
    ) -> bool {
        let [start, mut step] = self.fill_window(window, *initial, Tensor::new(next, initial.element));
        if window.sink().is_some() {
            let body = self.graph.sequence(frame.statements.clone());
            let additions = window.additions(&mut self.graph, body);
            if self.graph.is_nothing(additions) {
                return false;
            }
            if of_expression.is_some() {
                (step, frame.statements) = (additions, vec![window.without_additions(&mut self.graph, body)]);
            }
        } else if let Some(buffers) = of_expression
            && let Some(array) = window.as_array(&mut self.graph, step)
            && !buffers.iter().any(|&buffer| self.graph.uses(array, buffer))
        {
            recurrence.arrays.push((window.buffer, array));
            return true;
        }
        recurrence.buffers.push(window.buffer);
        recurrence.starts.push(start);
        recurrence.steps.push(step);
        true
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
