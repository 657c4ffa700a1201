//! Decides where each node is computed: once, in the outermost loop that has what it needs.

mod carry;
mod iterate;
mod join;
mod kernel;
mod lanes;
mod ragged;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::loops::{is_recurrence, owns_what_it_rereads};
use crate::ir::{Buffer, Graph, Id, Kind, Op, Order, Range, Reduction, Routine, Setting, Symbol, Type, Write};
use crate::lower::Program;
use kernel::is_heavy;

pub use kernel::{Array, ArrayInfo, Constant, Instruction, Kernel, Lanes, Loop, Rhs, Spread, Value, ValueInfo, walk};

/// Adding to this zero changes no number, so the Rust compiler drops the first addition.
const NOTHING_ADDED: f64 = -0.0;

#[derive(Clone)]
enum Computed {
    Value(Value),
    Arrays(Vec<Array>),
}

/// The kernel's top level, or a pass of a loop.
#[derive(Default)]
struct Level {
    /// What changes from pass to pass: its variable, and the buffers that it writes.
    binds: Vec<Symbol>,
    /// Whether it is a pass of a `Kind::Iterate`.
    iterates: bool,
    guards: Vec<Value>,
    instructions: Vec<(Vec<Value>, Instruction)>,
    /// Each node's results, with the guards under which they were computed.
    computed: FxHashMap<Id, Vec<(Vec<Value>, Computed)>>,
    /// Nodes that are sure to be needed under this many of the guards, whatever the others say.
    certain: FxHashMap<Id, usize>,
}

struct Scheduler<'a> {
    graph: &'a mut Graph,
    kernel: Kernel,
    levels: Vec<Level>,
    buffers: FxHashMap<Buffer, Array>,
    constants: FxHashMap<Id, Value>,
}

/// With `joins_loops`, neighbouring loops over the same range become one.
pub fn schedule(graph: &mut Graph, program: &Program, lanes: Lanes, joins_loops: bool) -> Kernel {
    let (buffers, constants) = Default::default();
    let mut scheduler =
        Scheduler { graph, kernel: Kernel::default(), levels: vec![Level::default()], buffers, constants };
    for &(local, output) in &program.outputs {
        let array = scheduler.external(output);
        scheduler.buffers.extend(scheduler.graph.symbol(local).map(|symbol| (Buffer::Local(symbol), array)));
    }
    scheduler.region(program.body, |scheduler| scheduler.statement(program.body));
    let mut kernel = Kernel { has_rows_in_lanes: lanes == Lanes::Rows, ..scheduler.kernel };
    let mut body = nest_guards(scheduler.levels.remove(0).instructions, 0);
    if joins_loops {
        join::join(&mut kernel, &mut body);
    }
    carry::carry(&mut kernel, &mut body);
    kernel.body = body;
    lanes::assign(&mut kernel, lanes);
    kernel
}

/// Gathers each run of instructions with the same condition into a guard.
fn nest_guards(instructions: Vec<(Vec<Value>, Instruction)>, depth: usize) -> Vec<Instruction> {
    let (mut nested, mut rest) = (Vec::new(), instructions.into_iter().peekable());
    while let Some((guards, instruction)) = rest.next() {
        let Some(&condition) = guards.get(depth) else {
            nested.push(instruction);
            continue;
        };
        let mut run = vec![(guards, instruction)];
        run.extend(std::iter::from_fn(|| rest.next_if(|(next, _)| next.get(depth) == Some(&condition))));
        nested.push(Instruction::Guard { condition, body: nest_guards(run, depth + 1) });
    }
    nested
}

impl Scheduler<'_> {
    fn current(&mut self) -> &mut Level {
        let last = self.levels.len() - 1;
        &mut self.levels[last]
    }

    fn push(&mut self, instruction: Instruction) {
        let level = self.current();
        level.instructions.push((level.guards.clone(), instruction));
    }

    fn new_value(&mut self, ty: Type, constant: Option<Constant>) -> Value {
        self.kernel.values.push(ValueInfo { ty, spread: Spread::Uniform, constant });
        Value(self.kernel.values.len() - 1)
    }

    fn define(&mut self, ty: Type, rhs: Rhs) -> Value {
        let value = self.new_value(ty, None);
        self.push(Instruction::Let(value, rhs));
        value
    }

    fn new_array(&mut self, external: Option<Buffer>, scalar: bool, sized_by_dims: bool) -> Array {
        self.kernel.arrays.push(ArrayInfo { external, scalar, varying: false, sized_by_dims });
        Array(self.kernel.arrays.len() - 1)
    }

    fn external(&mut self, buffer: Buffer) -> Array {
        self.buffers.get(&buffer).copied().unwrap_or_else(|| {
            let array = self.new_array(Some(buffer), buffer == Buffer::Total, false);
            self.buffers.insert(buffer, array);
            array
        })
    }

    fn allocate(&mut self, shape: &[Id], fill: Option<f64>) -> Array {
        let zero = self.graph.int(0);
        let extents: Vec<Id> = shape.iter().map(|&extent| self.graph.op(Op::Max, &[extent, zero])).collect();
        let size = self.graph.volume(&extents);
        let length = (!shape.is_empty()).then(|| self.value(size));
        let plain = |&id: &Id| !matches!(self.graph.kind(id), Kind::Index | Kind::Length | Kind::Variable(_));
        let array = self.new_array(None, shape.is_empty(), self.graph.reachable(size).iter().all(plain));
        self.push(Instruction::Allocate { array, length, fill });
        array
    }

    fn level_of(&self, id: Id) -> usize {
        let free = self.graph.free(id);
        let binds = |level: &Level| level.binds.iter().any(|symbol| free.binary_search(symbol).is_ok());
        if free.is_empty() { 0 } else { self.levels.iter().rposition(binds).unwrap_or(0) }
    }

    fn known(&self, id: Id, depth: usize) -> Option<&Computed> {
        let level = &self.levels[depth];
        let usable = |(guards, _): &&(Vec<Value>, Computed)| guards.iter().all(|guard| level.guards.contains(guard));
        level.computed.get(&id)?.iter().find(usable).map(|(_, computed)| computed)
    }

    /// Computes a node at its own level, before any inner loops that are open.
    fn place(&mut self, id: Id, compute: impl FnOnce(&mut Self) -> Computed) -> Computed {
        let depth = self.level_of(id);
        if let Some(known) = self.known(id, depth) {
            return known.clone();
        }
        let inner = self.levels.split_off(depth + 1);
        let level = self.current();
        let needless = level
            .guards
            .split_off(level.certain.get(&id).map_or(level.guards.len(), |&count| count.min(level.guards.len())));
        let computed = compute(self);
        let level = self.current();
        level.computed.entry(id).or_default().push((level.guards.clone(), computed.clone()));
        level.guards.extend(needless);
        self.levels.extend(inner);
        computed
    }

    /// Runs `body` knowing what `root` is sure to need, so that a branch which needs the same does
    /// not compute a copy of its own.
    fn region<T>(&mut self, root: Id, body: impl FnOnce(&mut Self) -> T) -> T {
        let mut needed = FxHashSet::default();
        let last = self.levels.len() - 1;
        find_certain(self.graph, root, &self.levels[last].certain, &mut needed, 0);
        let level = self.current();
        level.certain.extend(needed.iter().map(|&id| (id, level.guards.len())));
        let result = body(self);
        for id in &needed {
            self.current().certain.remove(id);
        }
        result
    }

    fn value(&mut self, id: Id) -> Value {
        let constant = match *self.graph.kind(id) {
            Kind::Real(bits) => Constant::Real(f64::from_bits(bits)),
            Kind::Int(value) => Constant::Int(value),
            Kind::Bool(value) => Constant::Bool(value),
            Kind::Dim(dim) => Constant::Dim(dim),
            Kind::Setting(setting) => Constant::Setting(setting),
            _ => match self.place(id, |scheduler| Computed::Value(scheduler.compute_value(id))) {
                Computed::Value(value) => return value,
                Computed::Arrays(_) => unreachable!("a scalar is computed as a value"),
            },
        };
        self.constants.get(&id).copied().unwrap_or_else(|| {
            let value = self.new_value(self.graph.ty(id), Some(constant));
            self.constants.insert(id, value);
            value
        })
    }

    fn values(&mut self, ids: &[Id]) -> Vec<Value> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    fn compute_value(&mut self, id: Id) -> Value {
        let (kind, arguments) = self.graph.parts(id);
        let rhs = match kind {
            Kind::Op(op) => Rhs::Op(op, self.values(&arguments)),
            Kind::Affine(multiples, constant) => {
                Rhs::Affine(self.values(&arguments).into_iter().zip(multiples).collect(), constant)
            }
            Kind::If => {
                let (condition, opposite) = (self.value(arguments[0]), self.graph.not(arguments[0]));
                Rhs::Select(condition, self.branch(arguments[0], arguments[1]), self.branch(opposite, arguments[2]))
            }
            Kind::Index => {
                let array = self.array(arguments[0]);
                Rhs::Load(array, self.address(array, arguments[0], &arguments[1..]))
            }
            Kind::Length => Rhs::Length(self.array(arguments[0])),
            Kind::Reduce(reduction) => Rhs::Load(self.reduce(id, reduction), None),
            other => unreachable!("{other:?} is not a scalar in scope"),
        };
        self.define(self.graph.ty(id), rhs)
    }

    fn address(&mut self, array: Array, node: Id, index: &[Id]) -> Option<Value> {
        let shape = self.graph.shape(node);
        let flat = self.graph.flatten(&shape, index);
        (!self.kernel.arrays[array.0].scalar).then(|| self.value(flat))
    }

    /// A branch is skipped where it is not taken, unless computing it is cheaper than testing.
    fn branch(&mut self, condition: Id, value: Id) -> Value {
        // The Rust compiler drops a side that cannot run before it spends any time on it.
        let is_settled = *self.graph.kind(condition) == Kind::Setting(Setting::ExtentsAreKnown);
        if is_settled || self.needs_work(value, &mut FxHashSet::default()) {
            self.guarded(condition, value, |s| s.value(value))
        } else {
            self.value(value)
        }
    }

    fn needs_work(&self, id: Id, seen: &mut FxHashSet<Id>) -> bool {
        let (depth, kind) = (self.level_of(id), self.graph.kind(id));
        let is_input = matches!(kind, Kind::Buffer(..)) || self.graph.arguments(id).is_empty();
        if is_input
            || depth + 1 < self.levels.len()
            || self.known(id, depth).is_some()
            || self.levels[depth].certain.contains_key(&id)
            || !seen.insert(id)
        {
            return false;
        }
        kind.is_costly()
            || self.graph.ty(id) == Type::Array
            || self.graph.arguments(id).iter().any(|&inner| self.needs_work(inner, seen))
    }

    fn guarded<T>(&mut self, condition: Id, root: Id, body: impl FnOnce(&mut Self) -> T) -> T {
        let (condition, depth) = (self.value(condition), self.current().guards.len());
        if !self.current().guards.contains(&condition) {
            self.current().guards.push(condition);
        }
        let result = self.region(root, body);
        self.current().guards.truncate(depth);
        result
    }

    /// The node, with new symbols in place of any that are in use.
    fn open(&mut self, id: Id) -> (Kind, Vec<Id>) {
        let (levels, buffers) = (&self.levels, &self.buffers);
        let taken = |symbol| {
            buffers.contains_key(&Buffer::Local(symbol)) || levels.iter().any(|level| level.binds.contains(&symbol))
        };
        self.graph.avoid(id, taken)
    }

    fn repeat(&mut self, id: Id, order: Order, until: Option<Array>, body: impl FnOnce(&mut Self, Id)) {
        // Where passes keep apart, a read that is the same in all of them is of an element that none writes.
        let keeps_apart = !is_recurrence(self.graph, id);
        let (mut binds, arguments) =
            (if keeps_apart { Vec::new() } else { self.graph.written_locals(id) }, self.open(id).1);
        let range = Range { variable: arguments[0], start: arguments[1], end: arguments[2] };
        let (start, end, variable) = (self.value(range.start), self.value(range.end), self.new_value(Type::Int, None));
        binds.extend(self.graph.symbol(range.variable));
        let computed = FxHashMap::from_iter([(range.variable, vec![(Vec::new(), Computed::Value(variable))])]);
        self.levels.push(Level { binds, computed, ..Level::default() });
        self.region(arguments[3], |scheduler| body(scheduler, arguments[3]));
        let body = nest_guards(self.levels.pop().unwrap_or_default().instructions, 0);
        // The loop over a solver's directions is short, but each pass is a whole step.
        let is_in_solver = self.levels.iter().any(|level| level.iterates);
        let is_step = is_in_solver && is_heavy(&body);
        let is_few =
            if is_step { self.graph.difference(range.end, range.start) == Some(1) } else { self.graph.is_short(range) };
        let order = if order == Order::Forward && is_few { Order::Leading } else { order };
        let owns_rereads = keeps_apart && cfg!(feature = "cuda") && owns_what_it_rereads(self.graph, id);
        self.push(Instruction::Loop(Loop {
            variable,
            start,
            end,
            order,
            independent: false,
            keeps_apart,
            in_lanes: false,
            owns_rereads,
            is_ordered: true,
            is_carried: false,
            is_in_solver,
            rereads: false,
            until,
            body,
        }));
    }

    fn reduce(&mut self, id: Id, reduction: Reduction) -> Array {
        let (mode, empty) = match reduction {
            Reduction::Sum => (Write::Add, NOTHING_ADDED),
            Reduction::Max => (Write::Max, f64::NEG_INFINITY),
            Reduction::First => (Write::First, f64::NAN),
        };
        let array = self.allocate(&[], Some(empty));
        self.repeat(id, Order::Forward, (mode == Write::First).then_some(array), |scheduler, body| {
            let value = scheduler.value(body);
            scheduler.push(Instruction::Write { mode, array, at: None, value });
        });
        array
    }

    fn array(&mut self, id: Id) -> Array {
        let (owner, position) = match *self.graph.kind(id) {
            Kind::Buffer(local @ Buffer::Local(_), _) => return self.buffers[&local],
            Kind::Buffer(external, _) => return self.external(external),
            Kind::Result(position) => (self.graph.arguments(id)[0], position),
            _ => (id, 0),
        };
        match self.place(owner, |scheduler| Computed::Arrays(scheduler.compute_arrays(owner))) {
            Computed::Arrays(arrays) => arrays[position],
            Computed::Value(_) => unreachable!("an array is computed as one"),
        }
    }

    fn compute_arrays(&mut self, id: Id) -> Vec<Array> {
        let (kind, arguments) = self.graph.parts(id);
        let shape = self.graph.shape(id);
        match kind {
            Kind::Scope => self.scope(id),
            Kind::Iterate => self.iterate(id),
            Kind::Call(Routine::Solver(_)) => {
                let solution = crate::solve::written_out(self.graph, id);
                vec![self.array(solution)]
            }
            Kind::Call(routine) => vec![self.call(routine, &arguments, &shape)],
            Kind::List(_) => {
                let array = self.allocate(&shape, None);
                for (position, element) in arguments.into_iter().enumerate() {
                    let position = self.graph.int(position as i64);
                    let (at, value) = (Some(self.value(position)), self.value(element));
                    self.push(Instruction::Write { mode: Write::Set, array, at, value });
                }
                vec![array]
            }
            _ => {
                let stored = self.graph.stored(id);
                self.scope(self.graph.arguments(stored)[0])
            }
        }
    }

    fn call(&mut self, routine: Routine, arguments: &[Id], shape: &[Id]) -> Array {
        let (arrays, counts): (Vec<Id>, Vec<Id>) =
            arguments.iter().partition(|&&argument| self.graph.ty(argument) == Type::Array);
        let inputs = arrays.iter().map(|&array| self.flat_array(array)).collect();
        let first = self.graph.shape(arrays[0]);
        let columns = shape.get(1).copied().unwrap_or_else(|| self.graph.int(1));
        let sizes = match routine {
            Routine::Collapse | Routine::Merge => [counts, vec![first[0]]].concat(),
            Routine::Matmul => vec![first[0], first[1], columns],
            Routine::Transpose => first.clone(),
            Routine::Solve | Routine::SolveLower | Routine::SolveLowerTransposed => vec![first[0], columns],
            _ => vec![first[0]],
        };
        let sizes = self.values(&sizes);
        let output = match routine {
            Routine::Collapse | Routine::Merge => self.new_array(None, false, false),
            _ => self.allocate(shape, None),
        };
        let work = match routine {
            Routine::Solve | Routine::LogDet | Routine::CholeskyAdjoint | Routine::Eigh => Some(first),
            Routine::MatrixExp => Some([vec![self.graph.int(6)], first].concat()),
            Routine::MatrixExpAdjoint => Some([vec![self.graph.int(12)], first].concat()),
            _ => None,
        };
        let work = work.map(|shape| self.allocate(&shape, None));
        self.push(Instruction::Call { routine, sizes, inputs, output, work });
        output
    }

    /// An array for a routine. An input may be absent, and so shorter than its shape, but a copy is not.
    fn flat_array(&mut self, id: Id) -> Array {
        let array = self.array(id);
        if !matches!(
            self.kernel.arrays[array.0].external,
            Some(Buffer::Data(_) | Buffer::Values(_) | Buffer::Given(_) | Buffer::Held(_))
        ) {
            return array;
        }
        let shape = self.graph.shape(id);
        let copy = self.graph.local(&shape);
        let write = self.graph.write(Write::Set, copy, &[], id);
        let copy = self.graph.results(&[copy], write)[0];
        self.array(copy)
    }

    fn scope(&mut self, id: Id) -> Vec<Array> {
        let mut buffers = self.open(id).1;
        let body = buffers.pop().unwrap_or(id);
        let mut set = FxHashSet::default();
        set_buffers(self.graph, body, &mut set);
        let mut arrays = Vec::new();
        for buffer in buffers {
            let (shape, symbol) = (self.graph.shape(buffer), self.graph.symbol(buffer));
            let is_set = symbol.is_some_and(|symbol| set.contains(&symbol));
            // Outside loops arrays may be long, and plain zeros are faster to fill in.
            let zero = if self.levels.len() > 1 { NOTHING_ADDED } else { 0.0 };
            let array = self.allocate(&shape, (shape.is_empty() || !is_set).then_some(zero));
            self.buffers.extend(symbol.map(|symbol| (Buffer::Local(symbol), array)));
            self.current().binds.extend(symbol);
            arrays.push(array);
        }
        self.statement(body);
        arrays
    }

    fn statement(&mut self, id: Id) {
        let (kind, arguments) = self.graph.parts(id);
        match kind {
            Kind::Scope => drop(self.scope(id)),
            Kind::When => self.guarded(arguments[0], arguments[1], |scheduler| scheduler.statement(arguments[1])),
            Kind::For(order) => self.repeat(id, order, None, Self::statement),
            Kind::Write(mode) => {
                let (value, array) = (self.value(arguments[1]), self.array(arguments[0]));
                let at = self.address(array, arguments[0], &arguments[2..]);
                self.push(Instruction::Write { mode, array, at, value });
            }
            Kind::Check(check) => {
                let (holds, numbers) = (self.value(arguments[0]), self.values(&arguments[1..]));
                self.push(Instruction::Report { check, holds, numbers });
            }
            Kind::Publish => {
                let array = self.array(arguments[0]);
                self.push(Instruction::Publish { array });
            }
            _ => arguments.into_iter().for_each(|inner| self.statement(inner)),
        }
    }
}

/// The local buffers that a statement sets, as opposed to adding to them.
fn set_buffers(graph: &Graph, statement: Id, set: &mut FxHashSet<Symbol>) {
    let arguments = graph.arguments(statement);
    match graph.kind(statement) {
        Kind::Write(Write::Set) => set.extend(graph.symbol(arguments[0])),
        Kind::Sequence => arguments.iter().for_each(|&inner| set_buffers(graph, inner, set)),
        Kind::For(_) | Kind::When | Kind::Scope => set_buffers(graph, graph.body(statement), set),
        _ => {}
    }
}

/// Adds what `id` needs on every path to `found`, apart from what is `known` already.
fn find_certain(graph: &Graph, id: Id, known: &FxHashMap<Id, usize>, found: &mut FxHashSet<Id>, branches: usize) {
    // Looking into every level of nested branches would take exponential time.
    const MAX_BRANCHES: usize = 3;
    let arguments = graph.arguments(id);
    if arguments.is_empty() || known.contains_key(&id) || !found.insert(id) {
        return;
    }
    let conditional = matches!(graph.kind(id), Kind::If | Kind::When);
    for &argument in if conditional { &arguments[..1] } else { arguments } {
        find_certain(graph, argument, known, found, branches);
    }
    if *graph.kind(id) == Kind::If
        && branches < MAX_BRANCHES
        && arguments[1..].iter().all(|&side| graph.is_costly(side))
    {
        let [then, otherwise] = [arguments[1], arguments[2]].map(|side| {
            let mut own = FxHashSet::default();
            find_certain(graph, side, known, &mut own, branches + 1);
            own
        });
        found.extend(then.intersection(&otherwise));
    }
}
