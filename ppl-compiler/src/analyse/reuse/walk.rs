//! Visits what each variable is made from, knowing the loops around each node.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Reach, Reuse, Use, pin_read_by, pinned};
use crate::elaborate::Model;
use crate::ir::{Buffer, Graph, Id, Kind, Op, Range, Symbol};
use crate::model::{Element, Role};

/// One statement's share of a buffer.
#[derive(Clone)]
pub(super) struct Definition {
    loops: Vec<Range>,
    /// The conditions under which it runs, then its values.
    pub values: Vec<Id>,
    index: Vec<Id>,
    joint_axes: Vec<Id>,
}

pub(super) struct Walk<'a> {
    pub graph: &'a mut Graph,
    pub model: &'a Model,
    pub found: Reuse,
    /// The first axis of each observed variable.
    pub rows: Vec<Id>,
    pub definitions: FxHashMap<Symbol, Vec<Definition>>,
    pub loops: Vec<Range>,
    /// Statistics are not recorded inside another, nor in the bounds of a loop.
    pub is_quiet: bool,
    variable: usize,
    seen: FxHashSet<(Id, Vec<Range>, bool)>,
    pub summaries: FxHashMap<(Id, Vec<Range>), Option<bool>>,
}

impl<'a> Walk<'a> {
    pub fn new(graph: &'a mut Graph, model: &'a Model) -> Self {
        let observed = model.data.iter().filter(|data| data.observed);
        let rows = observed.filter_map(|data| graph.arguments(data.buffer).first().copied()).collect();
        let (found, definitions, loops, seen, summaries) = Default::default();
        Walk { graph, model, found, rows, definitions, loops, is_quiet: false, variable: 0, seen, summaries }
    }

    pub fn run(mut self) -> Reuse {
        self.gather(self.model.body, &[]);
        self.record_pins();
        for (position, variable) in self.model.variables.iter().enumerate() {
            self.variable = position;
            self.seen.clear();
            self.definitions_of(variable.buffer, matches!(variable.element, Element::Index(_)));
            self.conditionals();
        }
        self.found
    }

    /// Notes whether the variable can be drawn given a part of itself, and along which points.
    fn conditionals(&mut self) {
        let events = Vec::from_iter(self.model.events_of(self.variable));
        if events.is_empty() || events.iter().any(|event| event.conditional.is_none()) {
            return;
        }
        self.note(Use::Conditional);
        for event in events.into_iter().filter(|event| event.family.is_process) {
            let dims = self.dims_in(self.graph.arguments(event.value)[0]);
            dims.into_iter().for_each(|dim| self.note(Use::Points(dim)));
        }
    }

    fn gather(&mut self, statement: Id, conditions: &[Id]) {
        let (kind, arguments) = self.graph.parts(statement);
        let (buffer, values, index, joint_axes) = match kind {
            Kind::Sequence => return arguments.iter().for_each(|&inner| self.gather(inner, conditions)),
            Kind::Scope => return self.gather(self.graph.body(statement), conditions),
            Kind::When => return self.gather(arguments[1], &[conditions, &arguments[..1]].concat()),
            Kind::For(_) => {
                self.loops.push(self.graph.range_of(statement));
                self.gather(arguments[3], conditions);
                self.loops.pop();
                return;
            }
            Kind::Write(_) => (arguments[0], vec![arguments[1]], arguments[2..].to_vec(), Vec::new()),
            Kind::Site(term) => match &self.model.terms[term].site {
                Some(site) => {
                    let mut inputs = site.inputs.clone();
                    // The user's own distribution may take a whole column, and summarise it itself.
                    let takes_rows = inputs.joint_axes.iter().any(|&axis| self.is_rows(axis));
                    if let Some(draw) = site.draw.filter(|_| takes_rows && site.family.is_custom) {
                        inputs.values.push(self.without_guard(draw));
                    }
                    (self.model.variables[site.variable].buffer, inputs.values, site.index.clone(), inputs.joint_axes)
                }
                _ => return,
            },
            _ => return,
        };
        let values = conditions.iter().chain(&values).map(|&id| pinned(self.graph, self.model, id)).collect();
        if let Some(symbol) = self.graph.symbol(buffer) {
            let definition = Definition { loops: self.loops.clone(), values, index, joint_axes };
            self.definitions.entry(symbol).or_default().push(definition);
        }
    }

    /// A draw without the test of its arguments, whose sums and extremes reach no valid result.
    fn without_guard(&mut self, draw: Id) -> Id {
        let shape = self.graph.shape(draw);
        self.graph.tabulate(&shape, |graph, at| {
            let element = graph.inline_part(draw, at);
            match graph.parts(element) {
                (Kind::If, sides) if graph.as_real(sides[2]).is_some_and(f64::is_nan) => sides[1],
                _ => element,
            }
        })
    }

    fn definitions_of(&mut self, buffer: Id, holds_codes: bool) {
        let definitions = self.graph.symbol(buffer).and_then(|symbol| self.definitions.get(&symbol));
        for Definition { loops, values, index, joint_axes } in definitions.cloned().unwrap_or_default() {
            let outer = std::mem::replace(&mut self.loops, loops);
            self.loops.clone().into_iter().for_each(|range| self.bounds(range));
            for value in values {
                if holds_codes { self.identity(value) } else { self.value(value) }
            }
            self.subscripts(buffer, &index);
            joint_axes.into_iter().for_each(|axis| self.reaches(axis, Reach::Others));
            self.loops = outer;
        }
    }

    pub fn note(&mut self, found: Use) {
        self.found.uses.insert((self.variable, found));
    }

    /// Visits a node whose value matters as a number.
    pub fn value(&mut self, id: Id) {
        if self.graph.arguments(id).is_empty() && !matches!(self.graph.kind(id), Kind::Buffer(..))
            || !self.seen.insert((id, self.loops.clone(), self.is_quiet))
        {
            return;
        }
        let was_quiet = self.is_quiet;
        self.is_quiet = was_quiet || self.record_if_statistic(id);
        let (kind, arguments) = self.graph.parts(id);
        if let Some(axis) = self.code_of(id) {
            self.reaches(axis, Reach::Position);
        }
        match kind {
            Kind::Index => self.element(id),
            Kind::Op(Op::ToReal) => {
                self.number(arguments[0]);
                self.value(arguments[0]);
            }
            Kind::Op(Op::Equal) if arguments.iter().all(|&side| self.is_identity(side)) => {
                arguments.into_iter().for_each(|side| self.identity(side));
            }
            Kind::Op(op @ (Op::Equal | Op::Less | Op::LessEqual)) => {
                self.comparison(op, arguments[0], arguments[1]);
                arguments.into_iter().for_each(|side| self.value(side));
            }
            Kind::Op(Op::Div) if self.is_mean_within_row(id) => {
                self.value(arguments[0]);
                self.quietly(arguments[1]);
            }
            Kind::Reduce(reduction) => {
                self.reduction(id, reduction);
                self.within(id, &[self.graph.range_of(id)], |walk| walk.value(arguments[3]));
            }
            Kind::Buffer(..) | Kind::Build | Kind::Call(_) | Kind::Result(_) => self.array(id),
            Kind::For(_) => self.within(id, &[self.graph.range_of(id)], |walk| walk.value(arguments[3])),
            Kind::Scope => self.value(self.graph.body(id)),
            Kind::Write(_) => self.value(arguments[1]),
            _ => arguments.into_iter().for_each(|inner| self.value(inner)),
        }
        self.is_quiet = was_quiet;
    }

    fn quietly(&mut self, id: Id) {
        let was_quiet = std::mem::replace(&mut self.is_quiet, true);
        self.value(id);
        self.is_quiet = was_quiet;
    }

    /// Visits a node that, if it is an index, only says which element is meant.
    pub fn identity(&mut self, id: Id) {
        match self.is_identity(id).then(|| self.unconverted(id)) {
            Some(read) if *self.graph.kind(read) == Kind::Index => self.element(read),
            Some(_) => {}
            None => self.value(id),
        }
    }

    fn element(&mut self, read: Id) {
        let arguments = self.graph.arguments(read).to_vec();
        self.subscripts(arguments[0], &arguments[1..]);
        self.array(arguments[0]);
    }

    fn array(&mut self, id: Id) {
        let (kind, arguments) = self.graph.parts(id);
        match kind {
            Kind::Buffer(..) => self.buffer(id),
            Kind::Build => {
                let (rank, start) = (arguments.len() / 2, self.graph.int(0));
                let range = |axis: usize| Range { variable: arguments[axis], start, end: arguments[rank + axis] };
                let body = arguments[2 * rank];
                self.within(id, &Vec::from_iter((0..rank).map(range)), |walk| match walk.code_of(body) {
                    Some(_) => walk.identity(body),
                    None => walk.value(body),
                });
            }
            Kind::Call(routine) => {
                self.routine(id, routine);
                self.within(id, &[], |walk| arguments.into_iter().for_each(|inner| walk.value(inner)));
            }
            _ => self.within(id, &[], |walk| arguments.into_iter().for_each(|inner| walk.value(inner))),
        }
    }

    fn buffer(&mut self, buffer: Id) {
        if let Some(pin) = pin_read_by(self.graph, self.model, buffer) {
            // A pin inside another counts where new groups leave the outer one to be computed.
            let within = self.graph.reachable(self.model.pins[pin].value);
            let inner: Vec<usize> =
                within.into_iter().filter_map(|id| pin_read_by(self.graph, self.model, id)).collect();
            return inner.into_iter().chain([pin]).for_each(|pin| self.note(Use::Statistic(pin)));
        }
        if let Kind::Buffer(Buffer::Data(entry), _) = *self.graph.kind(buffer) {
            self.data(entry);
        }
        let Some(position) = self.variable_in(buffer) else {
            // No node is its own loop, so this marks the buffer without hiding any node.
            let mark = vec![Range { variable: buffer, start: buffer, end: buffer }];
            if self.seen.insert((buffer, mark, self.is_quiet)) {
                self.definitions_of(buffer, false);
            }
            return;
        };
        let variable = &self.model.variables[position];
        if let Role::Observed { early, data } = variable.role {
            self.data(data);
            let is_early = self.graph.symbol(early) == self.graph.symbol(buffer);
            if is_early || variable.needs_marks || !variable.covered {
                self.note(Use::Observations(position));
            }
            if !is_early {
                self.note(Use::Draws(position));
            }
        }
    }

    /// Notes a read of an entry of the bound data. One that a Rust function made stands for its inputs.
    fn data(&mut self, entry: usize) {
        match self.model.derived.iter().find(|derived| derived.entry == entry) {
            Some(derived) => derived.data.iter().for_each(|&input| self.data(input)),
            None if entry < self.model.data.len() && !self.is_quiet => self.note(Use::Data(entry)),
            None => {}
        }
    }

    /// The variable whose values a buffer holds.
    pub fn variable_in(&self, buffer: Id) -> Option<usize> {
        let symbol = Some(self.graph.symbol(buffer)?);
        self.model.variables.iter().position(|variable| {
            self.graph.symbol(variable.buffer) == symbol
                || matches!(variable.role, Role::Observed { early, .. } if self.graph.symbol(early) == symbol)
        })
    }

    /// The open loops that a node uses, with those that their bounds use.
    pub fn loops_of(&self, id: Id) -> Vec<Range> {
        let mut used: Vec<Range> = Vec::new();
        for &range in self.loops.iter().rev() {
            let mut users = used.iter().flat_map(|inner| [inner.start, inner.end]).chain([id]);
            let is_shadowed = used.iter().any(|inner| inner.variable == range.variable);
            if !is_shadowed && users.any(|user| self.graph.uses(user, range.variable)) {
                used.insert(0, range);
            }
        }
        used
    }

    /// Enters a node's own loops. Those that it does not use are dropped, so that an array which is
    /// read in many places is visited once.
    fn within(&mut self, id: Id, own: &[Range], body: impl FnOnce(&mut Self)) {
        let used = self.loops_of(id);
        let outer = std::mem::replace(&mut self.loops, used);
        own.iter().for_each(|&range| self.bounds(range));
        self.loops.extend(own);
        body(self);
        self.loops = outer;
    }

    fn bounds(&mut self, range: Range) {
        self.quietly(range.start);
        self.quietly(range.end);
    }
}
