//! Reverse-mode differentiation, from IR to IR.
//!
//! Nothing is taped. A loop that sums terms of the density gets its adjoint in the same pass; any
//! other loop is run again, and a recurrence backwards over the states that it kept.

mod eigh;
mod forward;
mod infinities;
mod replay;
mod rules;
mod ties;
mod transposes;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::ir::{Buffer, Graph, Id, Kind, Objective, Op, Order, Range, Reduction, Routine, Symbol, Type, Write};
use eigh::Decomposition;
pub use forward::Tangents;
use infinities::Infinities;
use replay::{Repeat, Replay, Seed, Source};
use rules::{as_square, routine_share, share};
use ties::{Ties, reads_decomposition};

/// The conditions under which an adjoint flows. Keeping them apart from its value is what stops
/// a branch that is not taken from leaking `0 * NaN`.
type Path = Vec<Id>;

/// A loop or scope that is being differentiated.
#[derive(Default)]
struct Level {
    binds: Vec<Symbol>,
    /// Adjoints that have yet to be passed on. Users have larger ids, and so go first.
    pending: BTreeMap<Id, Vec<(Path, Id)>>,
    /// Where the adjoints of this level's arrays, and of its scalars used in inner loops, add up.
    sums: FxHashMap<Id, Id>,
    /// Adjoints of whole arrays, which need no sum if they are the only ones.
    whole: FxHashMap<Id, Vec<(Path, Id)>>,
    /// The path under which the next level was opened.
    open: Path,
    source: Option<Source>,
    buffers: Vec<Id>,
    statements: Vec<Id>,
}

struct Reverse<'a> {
    graph: &'a mut Graph,
    levels: Vec<Level>,
    /// The adjoints of the buffers of recurrences.
    of_buffer: FxHashMap<Symbol, Id>,
    infinities: Infinities,
    ties: Ties,
    /// The sums whose weights read an eigendecomposition, each with a copy of it that has the ties broken.
    copies: Vec<(Id, Id)>,
    /// Set if this pass repeats a part of another.
    replay: Option<Replay>,
}

/// A statement that sets `Buffer::Total` to the objective, and adds its gradient to `Buffer::Gradient`.
pub fn differentiate(graph: &mut Graph, objective: &Objective) -> Id {
    let terms = transposes::in_products(graph, objective.statement);
    let source = Source::Objective(terms, objective.sums.clone());
    let statement = Reverse::new(graph).level_from(Vec::new(), &[], source);
    Objective { statement, sums: objective.sums.clone() }.declared(graph)
}

fn with(path: &[Id], condition: Id) -> Path {
    if path.contains(&condition) { path.to_vec() } else { [path, &[condition]].concat() }
}

impl<'a> Reverse<'a> {
    fn new(graph: &'a mut Graph) -> Self {
        let (levels, of_buffer, infinities, ties, copies) = Default::default();
        Self { graph, levels, of_buffer, infinities, ties, copies, replay: None }
    }

    fn current(&mut self) -> &mut Level {
        let last = self.levels.len() - 1;
        &mut self.levels[last]
    }

    fn level_of(&self, id: Id) -> usize {
        let free = self.graph.free(id);
        self.levels.iter().rposition(|level| level.binds.iter().any(|symbol| free.contains(symbol))).unwrap_or(0)
    }

    /// The statements that `body` and the adjoints which it starts give rise to.
    fn level(&mut self, binds: Vec<Symbol>, path: &[Id], body: impl FnOnce(&mut Self)) -> Id {
        if let Some(outer) = self.levels.last_mut() {
            outer.open = path.to_vec();
        }
        self.levels.push(Level { binds, ..Level::default() });
        body(self);
        self.flush();
        let level = self.levels.pop().unwrap_or_default();
        let statements = self.graph.sequence(level.statements);
        self.graph.scope(&level.buffers, statements)
    }

    fn level_from(&mut self, binds: Vec<Symbol>, path: &[Id], source: Source) -> Id {
        self.level(binds, path, |reverse| reverse.start(source))
    }

    /// Sends the first adjoints of the current level.
    fn start(&mut self, source: Source) {
        self.current().source = Some(source.clone());
        match source {
            Source::Objective(terms, sums) => self.objective(terms, &sums),
            Source::Terms(terms, weights) => self.fuse(terms, &[], &weights),
            Source::Element(ranges, seed) if ranges.is_empty() => self.send(seed.node, &seed.path, seed.adjoint),
            Source::Element(ranges, seed) => self.in_loops(&ranges, &[], seed),
            Source::Step(statement, path) => self.undo(statement, &path),
        }
    }

    fn objective(&mut self, terms: Id, sums: &[(Id, Id)]) {
        let weights = Vec::from_iter(sums.iter().map(|&(buffer, weight)| {
            if reads_decomposition(self.graph, weight) {
                let copy = self.graph.local(&[]);
                self.current().buffers.push(copy);
                self.copies.push((buffer, copy));
            }
            (buffer, self.ties.broken(self.graph, weight))
        }));
        self.fuse(terms, &[], &weights);
        for (buffer, weight) in weights {
            let sum = self.graph.index(self.copy_of(buffer).unwrap_or(buffer), &[]);
            self.send_unless_zero(weight, &[], sum);
        }
    }

    fn open(&mut self, id: Id) -> (Kind, Vec<Id>) {
        let levels = &self.levels;
        self.graph.avoid(id, |symbol| levels.iter().any(|level| level.binds.contains(&symbol)))
    }

    fn emit(&mut self, path: &[Id], statement: Id) {
        let statement = path.iter().rev().fold(statement, |inner, &condition| self.graph.when(condition, inner));
        self.current().statements.push(statement);
    }

    /// Each loop is a level of its own, so that what a row's elements share is undone once.
    fn in_loops(&mut self, ranges: &[Range], path: &[Id], seed: Seed) {
        let Some((&range, inner)) = ranges.split_first() else {
            let statement = self.level_from(Vec::new(), path, Source::Element(Vec::new(), seed));
            return self.emit(path, statement);
        };
        let binds = self.graph.symbol(range.variable).into_iter().collect();
        let statement = self.level_from(binds, path, Source::Element(inner.to_vec(), seed));
        let leads = inner.iter().any(|&inner| !self.graph.is_short(inner));
        let statement = self.graph.repeat(if leads { Order::Leading } else { Order::Forward }, range, statement);
        self.emit(path, statement);
    }

    /// Keeps the statements of the objective, each followed by its adjoint.
    fn fuse(&mut self, statement: Id, path: &[Id], weights: &[(Id, Id)]) {
        let (kind, arguments) = self.graph.parts(statement);
        match kind {
            Kind::When => self.fuse(arguments[1], &with(path, arguments[0]), weights),
            Kind::For(order) => {
                let range = self.graph.range_of(statement);
                let binds = self.graph.symbol(range.variable).into_iter().collect();
                let body = self.level_from(binds, path, Source::Terms(arguments[3], weights.to_vec()));
                let fused = self.graph.repeat(order, range, body);
                self.emit(path, fused);
            }
            Kind::Write(mode) => {
                if self.replay.is_none() {
                    self.emit(path, statement);
                }
                let term = self.ties.broken(self.graph, arguments[1]);
                if let Some(copy) = self.copy_of(arguments[0]) {
                    let write = self.graph.write(mode, copy, &[], term);
                    self.emit(path, write);
                }
                for &(_, weight) in weights.iter().filter(|(buffer, _)| *buffer == arguments[0]) {
                    let seed = if mode == Write::AddLog { self.graph.div(weight, term) } else { weight };
                    self.send(term, path, seed);
                }
            }
            _ => arguments.iter().for_each(|&inner| self.fuse(inner, path, weights)),
        }
    }

    fn copy_of(&self, sum: Id) -> Option<Id> {
        self.copies.iter().find(|pair| pair.0 == sum).map(|pair| pair.1)
    }

    /// Whether this pass has no use for a node's adjoint.
    fn is_constant(&mut self, node: Id) -> bool {
        self.graph.is_data(node)
            || self.replay.as_mut().is_some_and(|replay| !replay.follows(self.graph, node, &self.of_buffer))
    }

    fn send(&mut self, node: Id, path: &[Id], adjoint: Id) {
        let is_constant = self.is_constant(node) || *self.graph.kind(node) == Kind::Op(Op::Detach);
        if self.graph.ty(node) == Type::Real && !is_constant && self.graph.as_real(adjoint) != Some(0.0) {
            self.current().pending.entry(node).or_default().push((path.to_vec(), adjoint));
        }
    }

    /// Sends an adjoint that may be zero only because nothing used the value.
    fn send_unless_zero(&mut self, node: Id, path: &[Id], adjoint: Id) {
        let used = self.graph.op(Op::Nonzero, &[adjoint]);
        self.send(node, &with(path, used), adjoint);
    }

    /// The path of an adjoint from a function that is finite and level where `node` is infinite.
    fn path_from_plateau(&mut self, node: Id, path: &[Id], adjoint: Id) -> Path {
        match self.infinities.spoil_zero(self.graph, node) {
            true => with(path, self.graph.op(Op::Nonzero, &[adjoint])),
            false => path.to_vec(),
        }
    }

    fn flush(&mut self) {
        while let Some((node, parts)) = self.current().pending.pop_last() {
            if self.graph.ty(node) != Type::Real {
                let path = shared_conditions(&parts);
                self.array(node, &path);
                continue;
            }
            self.current().sums.remove(&node);
            let (path, adjoint) = self.gather(&parts);
            if self.level_of(node) + 1 < self.levels.len() {
                let sum = self.sum_for(node, node, &path);
                self.add_to(sum, &[], &path, adjoint);
            } else {
                self.scalar(node, &path, adjoint);
            }
        }
    }

    /// Adds up adjoints, under the conditions that they share.
    fn gather(&mut self, parts: &[(Path, Id)]) -> (Path, Id) {
        let shared = shared_conditions(parts);
        let mut terms = Vec::new();
        let mut always = false;
        let beyond =
            |path: &Path| Path::from_iter(path.iter().copied().filter(|condition| !shared.contains(condition)));
        for (path, adjoint) in parts {
            let own = beyond(path);
            let opposite: Path = own.iter().map(|&condition| self.graph.not(condition)).collect();
            always |= own.is_empty() || own.len() == 1 && parts.iter().any(|(other, _)| beyond(other) == opposite);
            terms
                .push(own.iter().rev().fold(*adjoint, |inner, &condition| self.graph.select_or(condition, inner, 0.0)));
        }
        let total = self.graph.total(&terms);
        if always { (shared, total) } else { (with(&shared, self.graph.op(Op::Nonzero, &[total])), total) }
    }

    /// The buffer for the adjoint of `node`, which `owner` will pass on at its own level.
    fn sum_for(&mut self, node: Id, owner: Id, path: &[Id]) -> Id {
        let depth = self.level_of(owner);
        let mut paths =
            self.levels[depth..self.levels.len() - 1].iter().map(|level| level.open.as_slice()).chain([path]);
        let mut path = paths.next().unwrap_or_default().to_vec();
        // A condition met further in still applies, if it is the same throughout.
        path.extend(
            paths
                .flatten()
                .filter(|&&condition| !self.graph.reads_locals(condition) && self.level_of(condition) <= depth),
        );
        let is_new = !self.levels[depth].sums.contains_key(&node);
        if is_new {
            let shape = self.graph.shape(node);
            let buffer = self.graph.local(&shape);
            self.levels[depth].buffers.push(buffer);
            self.levels[depth].sums.insert(node, buffer);
        }
        let buffer = self.levels[depth].sums[&node];
        if self.graph.ty(node) != Type::Real {
            self.levels[depth].pending.entry(owner).or_default().push((path, buffer));
        } else if is_new {
            // Later loops may add to it under other paths, so only its own value can guard it.
            let total = self.graph.index(buffer, &[]);
            path = vec![self.graph.op(Op::Nonzero, &[total])];
            self.levels[depth].pending.entry(owner).or_default().push((path, total));
        }
        buffer
    }

    fn add_to(&mut self, buffer: Id, index: &[Id], path: &[Id], adjoint: Id) {
        let (on_value, on_index): (Path, Path) = path.iter().partition(|&&condition| {
            *self.graph.kind(condition) == Kind::Op(Op::Nonzero) && !self.graph.is_data(condition)
        });
        let adjoint =
            on_value.iter().rev().fold(adjoint, |inner, &condition| self.graph.select_or(condition, inner, 0.0));
        let add = self.graph.write(Write::Add, buffer, index, adjoint);
        self.emit(&on_index, add);
    }

    fn scalar(&mut self, node: Id, path: &[Id], adjoint: Id) {
        let (kind, arguments) = self.graph.parts(node);
        match kind {
            Kind::If => self.either(arguments[0], arguments[1], arguments[2], path, adjoint),
            Kind::Op(op @ (Op::Max | Op::Min)) => {
                let (a, b) = (arguments[0], arguments[1]);
                let second = if op == Op::Max { self.graph.less(a, b) } else { self.graph.less(b, a) };
                self.either(second, b, a, path, adjoint);
            }
            Kind::Op(Op::Mul) if let Some((factor, root)) = as_square(self.graph, node) => {
                let scaled = self.graph.scale(2.0 * factor, adjoint);
                let share = self.graph.mul(scaled, root);
                self.send(root, path, share);
            }
            Kind::Op(op) => {
                for (position, &argument) in arguments.iter().enumerate() {
                    if !self.graph.is_data(argument) {
                        let Some(share) = share(self.graph, node, op, position, adjoint) else { continue };
                        let levels_off = matches!((op, position), (Op::Exp | Op::Primitive(_), _) | (Op::Div, 1));
                        let path =
                            if levels_off { self.path_from_plateau(argument, path, share) } else { path.to_vec() };
                        self.send(argument, &path, share);
                    }
                }
            }
            Kind::Index => {
                let (array, shape) = (arguments[0], self.graph.shape(arguments[0]));
                if self.is_constant(array) {
                    return;
                }
                let buffer = match *self.graph.kind(array) {
                    Kind::Buffer(Buffer::Held(_), _) => return,
                    Kind::Buffer(Buffer::Position(variable), _) => {
                        self.graph.buffer(Buffer::Gradient(variable), &shape)
                    }
                    Kind::Buffer(Buffer::Local(symbol), _) => self.of_buffer[&symbol],
                    Kind::Result(_) => self.sum_for(array, self.graph.arguments(array)[0], path),
                    _ => self.sum_for(array, array, path),
                };
                self.add_to(buffer, &arguments[1..], path, adjoint);
            }
            Kind::Reduce(reduction) => {
                let arguments = self.open(node).1;
                let (range, body) =
                    (Range { variable: arguments[0], start: arguments[1], end: arguments[2] }, arguments[3]);
                let (inner, adjoint) = match reduction {
                    Reduction::Sum => (Vec::new(), adjoint),
                    Reduction::Max | Reduction::First => {
                        let greatest = self.graph.equal(body, node);
                        let ties = self.graph.as_number(greatest);
                        let ties = self.graph.sum(range, ties);
                        (vec![greatest], self.graph.div(adjoint, ties))
                    }
                };
                self.in_loops(&[range], path, Seed { node: body, path: inner, adjoint });
            }
            Kind::Real(_) | Kind::Setting(_) => {}
            Kind::Int(_) | Kind::Bool(_) | Kind::Dim(_) | Kind::Variable(_) | Kind::Affine(..) | Kind::Length => {
                unreachable!("only reals are sent adjoints")
            }
            Kind::Buffer(..) | Kind::Build | Kind::List(_) | Kind::Call(_) | Kind::Result(_) => {
                unreachable!("an array is not a scalar")
            }
            Kind::Scope | Kind::Sequence | Kind::For(_) | Kind::When => unreachable!("a statement has no value"),
            Kind::Iterate | Kind::Step => unreachable!("a solver is written out only after this"),
            Kind::Write(_) | Kind::Check(_) | Kind::Site(_) | Kind::Publish => unreachable!("a statement has no value"),
        }
    }

    fn either(&mut self, condition: Id, then: Id, otherwise: Id, path: &[Id], adjoint: Id) {
        let opposite = self.graph.not(condition);
        self.send(then, &with(path, condition), adjoint);
        self.send(otherwise, &with(path, opposite), adjoint);
    }

    fn array(&mut self, node: Id, path: &[Id]) {
        if *self.graph.kind(node) == Kind::Scope {
            return self.recurrence(node, path);
        }
        if self.replay.as_ref().is_some_and(|replay| replay.table == node) {
            return;
        }
        let Some(adjoint) = self.adjoint_of(node) else { return };
        let (kind, arguments) = self.open(node);
        let shape = self.graph.shape(node);
        match kind {
            Kind::Build => {
                let (at, body, zero) = (&arguments[..shape.len()], arguments[2 * shape.len()], self.graph.int(0));
                let ranges: Vec<Range> =
                    at.iter().zip(&shape).map(|(&variable, &end)| Range { variable, start: zero, end }).collect();
                let own = self.graph.inline(adjoint, at);
                let used = vec![self.graph.op(Op::Nonzero, &[own])];
                // The stored result is the exponential's own derivative.
                let seed = match self.graph.as_op(body, Op::Exp) {
                    Some([exponent]) => {
                        let stored = self.graph.index(node, at);
                        let share = self.graph.mul(own, stored);
                        Seed { node: exponent, path: self.path_from_plateau(exponent, &used, share), adjoint: share }
                    }
                    None => Seed { node: body, path: used, adjoint: own },
                };
                self.in_loops(&ranges, path, seed);
            }
            Kind::List(_) => {
                let count = self.graph.int(arguments.len() as i64);
                let flat = self.graph.make(self.graph.kind(adjoint).clone(), vec![count]);
                for (position, &element) in arguments.iter().enumerate() {
                    let position = self.graph.int(position as i64);
                    let own = self.graph.index(flat, &[position]);
                    self.send_unless_zero(element, path, own);
                }
            }
            Kind::Call(Routine::Solver(_)) => {
                let (ranges, own) = self.graph.each_element(adjoint);
                let at = Vec::from_iter(ranges.iter().map(|range| range.variable));
                let moving = self.graph.moving_arguments(node, |argument| self.graph.is_data(argument));
                let (change, used) =
                    (self.graph.change_of_solution(node, &moving, &at), self.graph.op(Op::Nonzero, &[own]));
                self.in_loops(&ranges, path, Seed { node: change, path: vec![used], adjoint: own });
            }
            Kind::Call(routine) => {
                let ranges: Vec<Range> = shape.iter().map(|&extent| self.graph.range(extent)).collect();
                let own = self.graph.index(adjoint, &Vec::from_iter(ranges.iter().map(|range| range.variable)));
                let size = self.graph.op(Op::Abs, &[own]);
                let size = ranges.iter().rev().fold(size, |inner, &range| self.graph.sum(range, inner));
                let path = with(path, self.graph.op(Op::Nonzero, &[size]));
                if routine == Routine::Eigh
                    && let Some(share) = self.share_past_ties(node, &path, adjoint)
                {
                    return self.send_array(arguments[0], &path, share);
                }
                for (position, &argument) in arguments.iter().enumerate() {
                    if !self.is_constant(argument)
                        && let Some(share) = routine_share(self.graph, node, routine, position, adjoint)
                    {
                        self.send_array(argument, &path, share);
                    }
                }
            }
            _ => {}
        }
    }

    /// What the matrix of a decomposition gets, if repeating a part of this pass can improve it.
    fn share_past_ties(&mut self, table: Id, path: &[Id], adjoint: Id) -> Option<Id> {
        let source = self.current().source.clone().filter(|_| self.replay.is_none())?;
        let (shape, is_partial) = (self.graph.shape(table), matches!(source, Source::Element(..) | Source::Step(..)));
        let buffer = self.graph.local(&shape);
        let binds = self.levels.iter().flat_map(|level| level.binds.iter().copied()).collect();
        let replay = Some(Replay::new(table, self.of_buffer.keys().copied()));
        let mut again = Reverse { of_buffer: self.of_buffer.clone(), replay, ..Reverse::new(self.graph) };
        let statement = again.level(binds, &[], |again| {
            again.current().sums.insert(table, buffer);
            again.start(source);
        });
        let repeat = Repeat { table, statement, buffer, is_partial };
        if !repeat.is_of_use(self.graph) {
            return None;
        }
        let (decomposition, middle) =
            (Decomposition::new(self.graph, table, adjoint), self.graph.local(&[shape[1]; 2]));
        let set_middle = decomposition.set_middle(self.graph, middle, &repeat);
        self.current().buffers.push(middle);
        self.emit(path, set_middle);
        Some(decomposition.share_given(self.graph, middle))
    }

    /// The only whole array that a node was sent, or else the sum of all that it was.
    fn adjoint_of(&mut self, node: Id) -> Option<Id> {
        let whole = self.current().whole.remove(&node).unwrap_or_default();
        let sum = self.current().sums.remove(&node);
        if let (None, &[(_, only)]) = (sum, whole.as_slice()) {
            return Some(only);
        }
        let sum = sum.or_else(|| {
            let shape = self.graph.shape(node);
            let fresh = (!whole.is_empty()).then(|| self.graph.local(&shape));
            self.current().buffers.extend(fresh);
            fresh
        })?;
        for (path, adjoint) in whole {
            let shape = self.graph.shape(node);
            let add = self.graph.for_each(&shape, |graph, at| {
                let share = graph.inline(adjoint, at);
                graph.write(Write::Add, sum, at, share)
            });
            self.emit(&path, add);
        }
        Some(sum)
    }

    fn send_array(&mut self, array: Id, path: &[Id], adjoint: Id) {
        let is_made_here = self.level_of(array) + 1 == self.levels.len() && !self.graph.reads_locals(array);
        if is_made_here && matches!(self.graph.kind(array), Kind::Build | Kind::Call(_)) {
            self.current().whole.entry(array).or_default().push((path.to_vec(), adjoint));
            return self.current().pending.entry(array).or_default().push((path.to_vec(), adjoint));
        }
        let ranges: Vec<Range> = self.graph.shape(array).into_iter().map(|extent| self.graph.range(extent)).collect();
        let at: Vec<Id> = ranges.iter().map(|range| range.variable).collect();
        let (element, share) = (self.graph.index(array, &at), self.graph.inline(adjoint, &at));
        self.in_loops(&ranges, path, Seed { node: element, path: Vec::new(), adjoint: share });
    }

    fn recurrence(&mut self, scope: Id, path: &[Id]) {
        let mut original = self.graph.arguments(scope).to_vec();
        let body = original.pop().unwrap_or(scope);
        let results = self.graph.results(&original, body);
        let mut buffers = self.graph.avoid(scope, |_| true).1;
        let body = buffers.pop().unwrap_or(scope);
        let adjoints: Vec<Option<Id>> = results.iter().map(|result| self.current().sums.remove(result)).collect();
        let statement = self.undo_scope(&buffers, &adjoints, body, path);
        let statement = self.graph.substitute(statement, &Vec::from_iter(buffers.into_iter().zip(results)));
        self.emit(path, statement);
    }

    fn undo_scope(&mut self, buffers: &[Id], adjoints: &[Option<Id>], body: Id, path: &[Id]) -> Id {
        let symbols: Vec<Symbol> = buffers.iter().filter_map(|&buffer| self.graph.symbol(buffer)).collect();
        self.level(symbols.clone(), path, |reverse| {
            for (position, (&buffer, symbol)) in buffers.iter().zip(symbols).enumerate() {
                let adjoint = adjoints.get(position).copied().flatten().unwrap_or_else(|| {
                    let shape = reverse.graph.shape(buffer);
                    let fresh = reverse.graph.local(&shape);
                    reverse.current().buffers.push(fresh);
                    fresh
                });
                reverse.of_buffer.insert(symbol, adjoint);
            }
            reverse.undo(body, &[]);
        })
    }

    /// Runs the statements of a recurrence backwards.
    fn undo(&mut self, statement: Id, path: &[Id]) {
        let (kind, arguments) = self.graph.parts(statement);
        match kind {
            Kind::When => self.undo(arguments[1], &with(path, arguments[0])),
            Kind::For(order) => {
                let arguments = self.open(statement).1;
                let range = Range { variable: arguments[0], start: arguments[1], end: arguments[2] };
                let mut binds = self.graph.written_locals(statement);
                binds.extend(self.graph.symbol(range.variable));
                let body = self.level(binds, path, |reverse| reverse.undo(arguments[3], &[]));
                let order =
                    if order == Order::Leading && !self.reads_own_writes(statement) { order } else { Order::Backward };
                let undone = self.graph.repeat(order, range, body);
                self.emit(path, undone);
            }
            Kind::Scope => {
                // Its buffers did not outlast the pass, so they are filled again first.
                let (body, buffers) = (self.graph.body(statement), &arguments[..arguments.len() - 1]);
                let own: Vec<Buffer> =
                    buffers.iter().filter_map(|&buffer| self.graph.symbol(buffer).map(Buffer::Local)).collect();
                let both = vec![self.graph.slice(body, &own), self.undo_scope(buffers, &[], body, path)];
                let both = self.graph.sequence(both);
                let again = self.graph.scope(buffers, both);
                self.emit(path, again);
            }
            Kind::Write(_) => {
                if let Some(symbol) = self.graph.symbol(arguments[0]) {
                    let own = self.graph.index(self.of_buffer[&symbol], &arguments[2..]);
                    self.send_unless_zero(arguments[1], path, own);
                }
            }
            _ => return arguments.iter().rev().for_each(|&inner| self.undo(inner, path)),
        }
        self.current().source = Some(Source::Step(statement, path.to_vec()));
        self.flush();
    }

    fn reads_own_writes(&self, statement: Id) -> bool {
        let written = self.graph.written_locals(statement);
        let reads = |id: &Id| {
            *self.graph.kind(*id) == Kind::Index && self.graph.free(*id).iter().any(|symbol| written.contains(symbol))
        };
        self.graph.reachable(statement).iter().any(reads)
    }
}

fn shared_conditions(parts: &[(Path, Id)]) -> Path {
    parts[0].0.iter().copied().filter(|condition| parts.iter().all(|(path, _)| path.contains(condition))).collect()
}
