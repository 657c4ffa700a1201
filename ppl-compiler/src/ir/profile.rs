//! A model of how long loops take, as expressions that binding the data gives values to.
//!
//! The figures are rough processor cycles. They only have to tell apart choices that differ by a half
//! or more, and a clock would make the draws depend on the machine.

use rustc_hash::FxHashSet;

use super::loops::{Stride, is_looked_up, is_recurrence, stride};
use super::{Graph, Id, Kind, Op, Order, Range, Routine, Symbol, Type};

const LANES: f64 = 8.0;
/// Masking the last pass of a loop in lanes, and adding up its lanes.
const LANES_SETUP: f64 = 20.0;
const LOOP_SETUP: f64 = 3.0;
/// How long a pass of a recurrence waits for the one before.
const CARRY: f64 = 8.0;
const GATHER: f64 = 10.0;
const SCATTER: f64 = 24.0;
/// Lanes wait for the longest of their inner loops.
const RAGGED: f64 = 1.5;
/// Each column of a table is a stream from memory. With this many, every load takes twice as long.
const STREAMS: f64 = 200.0;

/// One loop, or the top level.
pub struct Profile {
    /// The loop's node, and its range.
    pub repeat: Option<(Id, Range)>,
    /// What is computed once in each pass.
    pub work: Vec<Id>,
    pub inner: Vec<Profile>,
    /// The mean number of passes.
    passes: Id,
    binds: Vec<Symbol>,
    seen: FxHashSet<Id>,
}

/// Why a loop cannot run in lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    Recurrence,
    Short,
    RaggedMatrices,
}

impl Profile {
    /// All that `root` computes, apart from what could leave the loops `around` it.
    pub fn of(graph: &mut Graph, root: Id, around: &[Range]) -> Self {
        let mut open = vec![Profile::new(None, graph.real(1.0), Vec::new())];
        visit(graph, root, around, &mut open);
        open.remove(0)
    }

    /// A profile for each root, without what those before it compute outside their loops.
    pub fn of_each(graph: &mut Graph, roots: &[Id]) -> Vec<Self> {
        let mut seen = FxHashSet::default();
        let profile = |&root: &Id| {
            let mut open =
                vec![Profile { seen: std::mem::take(&mut seen), ..Profile::new(None, graph.real(1.0), Vec::new()) }];
            visit(graph, root, &[], &mut open);
            seen = std::mem::take(&mut open[0].seen);
            open.remove(0)
        };
        roots.iter().map(profile).collect()
    }

    fn new(repeat: Option<(Id, Range)>, passes: Id, binds: Vec<Symbol>) -> Self {
        Profile { repeat, work: Vec::new(), inner: Vec::new(), passes, binds, seen: FxHashSet::default() }
    }

    pub fn passes(&self) -> Id {
        self.passes
    }

    /// The same loops, with the number of passes that `guess` gives for each range and depth.
    pub fn supposing(&self, graph: &mut Graph, depth: usize, guess: &dyn Fn(&Graph, Range, usize) -> f64) -> Self {
        let passes = match self.repeat {
            Some((_, range)) if graph.as_real(self.passes).is_none() => graph.real(guess(graph, range, depth)),
            _ => self.passes,
        };
        let inner = self.inner.iter().map(|inner| inner.supposing(graph, depth + 1, guess)).collect();
        Profile { work: self.work.clone(), inner, ..Profile::new(self.repeat, passes, Vec::new()) }
    }

    pub fn obstacle(&self, graph: &mut Graph) -> Option<Obstacle> {
        let (id, range) = self.repeat?;
        if is_recurrence(graph, id) {
            Some(Obstacle::Recurrence)
        } else if graph.is_short(range) {
            Some(Obstacle::Short)
        } else {
            self.has_ragged_call(graph, range.variable).then_some(Obstacle::RaggedMatrices)
        }
    }

    fn has_ragged_call(&self, graph: &mut Graph, variable: Id) -> bool {
        let is_ragged = |graph: &mut Graph, call: Id| {
            let extents = Vec::from_iter(graph.parts(call).1.into_iter().flat_map(|array| graph.shape(array)));
            extents.into_iter().any(|extent| graph.uses(extent, variable))
        };
        // A solver is written out as loops, which lanes can share.
        let is_routine =
            |graph: &Graph, id: Id| matches!(graph.kind(id), Kind::Call(_)) && graph.problem_of(id).is_none();
        self.work.iter().any(|&id| is_routine(graph, id) && is_ragged(graph, id))
            || self.inner.iter().any(|inner| inner.has_ragged_call(graph, variable))
    }

    /// With the lanes wherever they do most good.
    pub fn best_time(&self, graph: &mut Graph) -> Id {
        let Some((id, _)) = self.repeat.filter(|_| self.obstacle(graph).is_none()) else {
            return self.time_leading(graph);
        };
        let in_lanes = self.time_in_lanes(graph);
        if self.inner.is_empty() || !matches!(graph.kind(id), Kind::For(_)) {
            return in_lanes;
        }
        let leading = self.time_leading(graph);
        graph.op(Op::Min, &[in_lanes, leading])
    }

    /// Whether the scheduler gives it the lanes, if no loop around it has them.
    pub fn takes_lanes(&self, graph: &mut Graph) -> bool {
        self.repeat.is_some_and(|(id, _)| *graph.kind(id) != Kind::For(Order::Leading))
            && self.obstacle(graph).is_none()
    }

    /// One pass at a time, with the lanes in inner loops.
    pub fn time_leading(&self, graph: &mut Graph) -> Id {
        self.time_by_pass(graph, false, Self::best_time)
    }

    /// With a point in each lane, so that every loop runs one pass at a time.
    pub fn time_of_points(&self, graph: &mut Graph) -> Id {
        self.time_by_pass(graph, true, Self::time_of_points)
    }

    fn time_by_pass(&self, graph: &mut Graph, is_wide: bool, of_inner: fn(&Self, &mut Graph) -> Id) -> Id {
        let mut parts = vec![self.own_time(graph, is_wide, None)];
        if self.repeat.is_some_and(|(id, _)| is_recurrence(graph, id)) {
            parts.push(graph.real(CARRY));
        }
        parts.extend(self.inner.iter().map(|inner| of_inner(inner, graph)));
        let (pass, setup) = (graph.total(&parts), graph.real(LOOP_SETUP));
        let all = graph.mul(self.passes, pass);
        graph.add(all, setup)
    }

    pub fn time_in_lanes(&self, graph: &mut Graph) -> Id {
        let lanes = self.repeat.map(|(_, range)| range.variable);
        let (pass, negated) = (self.vector_pass(graph, lanes), graph.scale(-1.0 / LANES, self.passes));
        let (negated, setup) = (graph.op(Op::Floor, &[negated]), graph.real(LANES_SETUP));
        let negated = graph.mul(negated, pass);
        graph.sub(setup, negated)
    }

    fn vector_pass(&self, graph: &mut Graph, lanes: Option<Id>) -> Id {
        let mut parts = vec![self.own_time(graph, true, lanes)];
        let varies = |graph: &Graph, id: Id| lanes.is_some_and(|lanes| graph.uses(id, lanes));
        for inner in &self.inner {
            let (mut passes, pass) = (inner.passes, inner.vector_pass(graph, lanes));
            let Some((_, range)) = inner.repeat else { continue };
            let is_column = |&id: &Id| graph.is_data(id) && varies(graph, id) && graph.uses(id, range.variable);
            if inner.work.iter().any(is_column) && !inner.work.iter().any(|&id| graph.kind(id).is_costly()) {
                let (share, [one, most]) = (graph.scale(1.0 / STREAMS, passes), [1.0, 3.0].map(|x| graph.real(x)));
                let slowing = graph.add(one, share);
                let slowing = graph.op(Op::Min, &[slowing, most]);
                passes = graph.mul(passes, slowing);
            }
            if [range.start, range.end].iter().any(|&bound| varies(graph, bound) && is_looked_up(graph, bound)) {
                passes = graph.scale(RAGGED, passes);
            }
            parts.push(graph.mul(passes, pass));
        }
        graph.total(&parts)
    }

    /// One pass without its inner loops.
    fn own_time(&self, graph: &mut Graph, is_wide: bool, lanes: Option<Id>) -> Id {
        let (mut cycles, mut calls) = (1.0, Vec::new());
        for &id in &self.work {
            match *graph.kind(id) {
                Kind::Call(Routine::Solver(_)) => calls.push(time_of_solve(graph, id, is_wide)),
                Kind::Call(routine) => calls.push(time_of_call(graph, id, routine, is_wide)),
                _ => cycles += cycles_of(graph, id, is_wide, lanes),
            }
        }
        calls.push(graph.real(cycles));
        graph.total(&calls)
    }
}

fn visit(graph: &mut Graph, id: Id, around: &[Range], open: &mut Vec<Profile>) {
    let is_statement = graph.ty(id) == Type::Statement;
    let is_inside = |level: &Profile| level.binds.iter().any(|symbol| graph.free(id).contains(symbol));
    let depth = if is_statement { open.len() - 1 } else { open.iter().rposition(is_inside).unwrap_or(0) };
    if graph.arguments(id).is_empty() || matches!(graph.kind(id), Kind::Buffer(..)) || !open[depth].seen.insert(id) {
        return;
    }
    if !is_statement && graph.is_data(id) {
        // It comes from the cache.
        return open[depth].work.extend(Some(id).filter(|_| graph.ty(id) != Type::Array));
    }
    let (deeper, (kind, arguments)) = (open.split_off(depth + 1), graph.parts(id));
    match kind {
        Kind::Build => {
            let stored = graph.stored(id);
            visit(graph, graph.arguments(stored)[0], around, open);
        }
        Kind::Reduce(_) | Kind::For(_) => {
            let (range, mut binds) = (graph.range_of(id), graph.written_locals(id));
            binds.extend(graph.symbol(range.variable));
            let outer = open.iter().filter_map(|level| Some(level.repeat?.1));
            let passes = mean_passes(graph, range, &Vec::from_iter(around.iter().copied().chain(outer)));
            open.push(Profile::new(Some((id, range)), passes, binds));
            visit(graph, arguments[3], around, open);
            let finished = open.pop();
            open[depth].inner.extend(finished);
        }
        _ => {
            let declared = &arguments[..kind.bindings(arguments.len())];
            open[depth].binds.extend(declared.iter().filter_map(|&buffer| graph.symbol(buffer)));
            open[depth].work.push(id);
            arguments.into_iter().for_each(|argument| visit(graph, argument, around, open));
        }
    }
    open.extend(deeper);
}

fn mean_passes(graph: &mut Graph, range: Range, around: &[Range]) -> Id {
    let passes = graph.passes(range);
    let mut mean = graph.as_number(passes);
    for &outer in around.iter().rev() {
        if graph.uses(mean, outer.variable) {
            let (total, count, one) = (graph.sum(outer, mean), graph.passes(outer), graph.int(1));
            let count = graph.op(Op::Max, &[count, one]);
            mean = graph.div(total, count);
        }
    }
    // A bound that the kernel computes for itself is not known when data is bound.
    if graph.is_data(mean) && graph.free(mean).is_empty() { mean } else { graph.real(2.0 * LANES) }
}

fn cycles_of(graph: &mut Graph, id: Id, is_wide: bool, lanes: Option<Id>) -> f64 {
    let (kind, arguments) = graph.parts(id);
    let is_scattered = |graph: &mut Graph, index: &[Id]| {
        lanes.is_some_and(|lanes| stride(graph, arguments[0], index, lanes) == Stride::Elsewhere)
    };
    match kind {
        _ if graph.ty(id) == Type::Int => 0.0,
        // The cache has data in the order of the lanes, unless that would leave great holes.
        Kind::Index if graph.is_data(id) => {
            let is_ragged = |&at: &Id| graph.free(at).len() > 1 && is_looked_up(graph, at);
            if arguments[1..].iter().any(is_ragged) && is_scattered(graph, &arguments[1..]) { GATHER } else { 0.7 }
        }
        _ if graph.ty(id) != Type::Statement && graph.is_data(id) => 0.7,
        Kind::Index if is_scattered(graph, &arguments[1..]) => GATHER,
        Kind::Write(_) if is_scattered(graph, &arguments[2..]) => SCATTER,
        Kind::Write(_) if arguments.len() > 2 => 1.5,
        Kind::Op(Op::Div | Op::Sqrt) => [5.0, 14.0][usize::from(is_wide)],
        Kind::Op(Op::Exp) => [22.0, 12.0][usize::from(is_wide)],
        Kind::Op(Op::Ln | Op::Ln1p) => 28.0,
        Kind::Op(Op::Primitive(_)) => 60.0,
        Kind::Op(Op::External { .. }) => 40.0 * if is_wide { LANES } else { 1.0 },
        Kind::Op(Op::Detach) | Kind::Sequence | Kind::Scope | Kind::Result(_) => 0.0,
        _ => 0.6,
    }
}

/// An extent that changes from pass to pass has no value outside its loop, and so is guessed.
fn typical_shape(graph: &mut Graph, array: Id) -> Vec<Id> {
    let guess = graph.int(LANES as i64);
    graph.shape(array).into_iter().map(|extent| if graph.free(extent).is_empty() { extent } else { guess }).collect()
}

/// A routine has the lanes to itself, unless it `is_wide` and they are taken.
fn time_of_call(graph: &mut Graph, call: Id, routine: Routine, is_wide: bool) -> Id {
    let (first, own) = (typical_shape(graph, graph.arguments(call)[0]), typical_shape(graph, call));
    let (columns, share, by_row) = match routine {
        Routine::Matmul => (own[1], 1.0, 2.0),
        Routine::Cholesky => (first[0], 1.0 / 6.0, 60.0),
        Routine::CholeskyAdjoint | Routine::LogDet | Routine::Solve => (first[0], 0.4, 60.0),
        Routine::Transpose => (graph.int(0), 0.0, 2.0),
        Routine::Eigh => (first[0], 8.0, 300.0),
        Routine::MatrixExp => (first[0], 9.0, 40.0),
        Routine::MatrixExpAdjoint => (first[0], 27.0, 80.0),
        _ => (own.get(1).copied().unwrap_or_else(|| graph.int(1)), 0.5, 20.0),
    };
    let area = graph.volume(&first);
    let steps = graph.mul(area, columns);
    let parts = [(if is_wide { share } else { share / LANES }, steps), (1.0, area), (by_row, first[0])];
    let parts = parts.map(|(cycles, count)| graph.scale(cycles, count));
    graph.total(&parts)
}

/// How many steps it will take is not known, so this only says that a solve outweighs the work around it.
fn time_of_solve(graph: &mut Graph, call: Id, is_wide: bool) -> Id {
    const SETUP: f64 = 2000.0;
    const BY_ELEMENT: f64 = 500.0;
    let shape = typical_shape(graph, call);
    let elements = graph.volume(&shape);
    let parts = [graph.real(SETUP), graph.scale(BY_ELEMENT, elements)];
    let alone = graph.total(&parts);
    // Lanes wait for the slowest, and the slopes can no longer have them.
    graph.scale(if is_wide { 2.0 } else { 1.0 }, alone)
}
