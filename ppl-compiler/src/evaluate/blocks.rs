//! The loops and branches that are open, and the statements that each has so far.

use super::{Evaluator, Host};
use crate::diagnostics::Place;
use crate::ir::{Id, Kind, Order, Range};
use crate::model::{Class, Condition};
use crate::syntax::Loop;

#[derive(Default)]
pub struct Blocks<'a> {
    pub(super) frames: Vec<Frame>,
    pub ranges: Vec<Range>,
    /// Those of `ranges` that the source wrote with `for`, each after its position there.
    pub source_loops: Vec<(usize, &'a Loop)>,
    pub branches: Vec<(Id, Place)>,
}

/// The statements of an open loop or branch, and the buffers that they need.
#[derive(Default)]
pub struct Frame {
    pub buffers: Vec<Id>,
    pub statements: Vec<Id>,
}

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    /// Evaluates `body`, and returns as one statement all that it emitted.
    pub fn collect<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> (T, Id) {
        self.blocks.frames.push(Frame::default());
        let result = body(self);
        let frame = self.blocks.frames.pop().unwrap_or_default();
        let statements = self.graph.sequence(frame.statements);
        (result, self.graph.scope(&frame.buffers, statements))
    }

    pub fn frame(&mut self) -> &mut Frame {
        let last = self.blocks.frames.len() - 1;
        &mut self.blocks.frames[last]
    }

    pub fn emit(&mut self, statement: Id) {
        self.frame().statements.push(statement);
    }

    pub(super) fn check_statement(&mut self, class: Class, message: String, holds: Id, numbers: &[Id]) -> Id {
        let check = Kind::Check(self.tables.conditions.len());
        if self.graph.as_bool(holds) != Some(true) {
            self.tables.conditions.push(Condition { message, class });
        }
        let numbers = numbers.iter().map(|&number| self.graph.as_number(number));
        let arguments = [holds].into_iter().chain(numbers).collect();
        self.graph.make(check, arguments)
    }

    /// Asks for a condition to be checked when data is bound.
    pub fn expect(&mut self, class: Class, message: String, holds: Id, numbers: &[Id]) {
        let check = self.check_statement(class, message, holds, numbers);
        self.emit(check);
    }

    pub(super) fn next_range(&mut self, start: Id, end: Id) -> Range {
        Range { variable: self.graph.loop_variable(self.blocks.ranges.len()), start, end }
    }

    /// Evaluates `body` inside a loop, and returns the loop's statements unemitted.
    pub(super) fn collect_loop<T>(&mut self, range: Range, body: impl FnOnce(&mut Self) -> T) -> (T, Frame) {
        self.blocks.ranges.push(range);
        self.blocks.frames.push(Frame::default());
        let result = body(self);
        self.blocks.ranges.pop();
        (result, self.blocks.frames.pop().unwrap_or_default())
    }

    pub(super) fn loop_statement(&mut self, range: Range, frame: Frame) -> Id {
        let body = self.graph.sequence(frame.statements);
        let body = self.graph.scope(&frame.buffers, body);
        self.graph.repeat(Order::Forward, range, body)
    }

    pub fn in_loop<T>(&mut self, range: Range, body: impl FnOnce(&mut Self) -> T) -> T {
        let (result, frame) = self.collect_loop(range, body);
        let statement = self.loop_statement(range, frame);
        self.emit(statement);
        result
    }

    /// Evaluates `body` at each index of `shape`.
    pub fn over_shape<T>(&mut self, shape: &[Id], body: impl FnOnce(&mut Self, &[Id]) -> T) -> T {
        let mut ranges = Vec::new();
        for &extent in shape {
            let zero = self.graph.int(0);
            let range = self.next_range(zero, extent);
            self.blocks.ranges.push(range);
            ranges.push(range);
        }
        self.blocks.frames.push(Frame::default());
        let indices: Vec<Id> = ranges.iter().map(|range| range.variable).collect();
        let result = body(self, &indices);
        self.blocks.ranges.truncate(self.blocks.ranges.len() - shape.len());
        let frame = self.blocks.frames.pop().unwrap_or_default();
        let statement = self.graph.sequence(frame.statements);
        let statement = self.graph.nest(&ranges, statement);
        self.emit(statement);
        result
    }

    /// `over_shape`, for a body that may hold any statement of a model.
    pub fn in_loops<T>(&mut self, shape: &[Id], body: &mut dyn FnMut(&mut Self, &[Id]) -> T) -> T {
        let Some((&extent, inner)) = shape.split_first() else { return body(self, &[]) };
        let zero = self.graph.int(0);
        let range = self.next_range(zero, extent);
        self.in_loop(range, |evaluator| {
            evaluator.in_loops(inner, &mut |evaluator, at| body(evaluator, &[&[range.variable], at].concat()))
        })
    }

    pub fn in_branch<T>(&mut self, condition: Id, place: Place, body: impl FnOnce(&mut Self) -> T) -> T {
        self.blocks.branches.push((condition, place));
        self.blocks.frames.push(Frame::default());
        let result = body(self);
        self.blocks.branches.pop();
        let frame = self.blocks.frames.pop().unwrap_or_default();
        // A local that the branch assigns is read after it, so its buffers outlive the branch.
        self.frame().buffers.extend(frame.buffers);
        let statement = self.graph.sequence(frame.statements);
        let statement = self.graph.when(condition, statement);
        self.emit(statement);
        result
    }
}
