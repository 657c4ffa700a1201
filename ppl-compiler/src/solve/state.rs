//! The values that an iteration changes from pass to pass.

use super::formula::{Formula, Operand, Sheet};
use crate::ir::{Id, Kind};

pub(super) struct State<'g> {
    sheet: Sheet<'g>,
    parts: Vec<Part>,
}

struct Part {
    buffer: Id,
    /// How a pass reads it.
    current: Id,
    first: Id,
    changes_if: Id,
    next: Id,
}

impl<'g> State<'g> {
    pub fn new(sheet: Sheet<'g>) -> Self {
        State { sheet, parts: Vec::new() }
    }

    /// A real or an array that starts as `first`, as a pass finds it.
    pub fn variable(&mut self, first: impl Operand) -> Formula<'g> {
        let first = self.sheet.of(first);
        let buffer = self.sheet.buffer(&first.shape());
        let (current, changes_if) = (buffer.at(&[]), false.id(self.sheet));
        self.parts.push(Part { buffer: buffer.id, current: current.id, first: first.id, changes_if, next: current.id });
        current
    }

    pub fn update(&mut self, variable: Formula<'g>, next: impl Operand) {
        self.update_if(true, variable, next);
    }

    pub fn update_if(&mut self, condition: impl Operand, variable: Formula<'g>, next: impl Operand) {
        let update = (condition.id(self.sheet), next.id(self.sheet));
        for part in self.parts.iter_mut().filter(|part| part.current == variable.id) {
            (part.changes_if, part.next) = update;
        }
    }

    /// Makes passes for as long as `goes_on` holds, up to `most`. It returns what finds a formula's value after them.
    pub fn run(self, goes_on: Formula<'g>, most: Id) -> impl Fn(Formula<'g>) -> Formula<'g> {
        let all = |field: fn(&Part) -> Id| Vec::from_iter(self.parts.iter().map(field));
        let (buffers, step) =
            (all(|part| part.buffer), [vec![goes_on.id], all(|part| part.changes_if), all(|part| part.next)]);
        let results = self.sheet.with(|graph| {
            let step = graph.make(Kind::Step, step.concat());
            graph.iterate(&buffers, &all(|part| part.first), most, step)
        });
        let pairs = Vec::from_iter(buffers.into_iter().zip(results.into_iter().map(|result| self.sheet.of(result))));
        move |formula| formula.given(&pairs)
    }
}
