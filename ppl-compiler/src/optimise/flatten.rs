//! Makes one loop of a nest that takes whole arrays element by element, so that no axis is too short
//! for the lanes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::terms::{Step, Term};
use super::{Log, Pass};
use crate::ir::loops::{is_looked_up, is_recurrence, rewrite_in_loops};
use crate::ir::{Graph, Id, Kind, Op, Order, Range, Reduction, Type};

pub const PASS: Pass = Pass { on_terms: Some(of_terms), on_gradient: Some(of_statement), ..Pass::named("flatten") };

const NOTE: &str = "nested loops over whole arrays are one loop";

fn of_terms(graph: &mut Graph, mut terms: Vec<Term>, log: &mut Log) -> Vec<Term> {
    // Terms that share loops also share work, so all of them change or none does.
    let mut nests: FxHashMap<Vec<Range>, Option<Flat>> = FxHashMap::default();
    for position in 0..terms.len() {
        let loops = Vec::from_iter(terms[position].loops());
        let flat = nests.entry(loops.clone()).or_insert_with(|| {
            let alike = terms.iter().filter(|term| term.loops().eq(loops.iter().copied()));
            let parts = Vec::from_iter(alike.flat_map(|term| term.guards().chain([term.value])));
            let variable = graph.variable();
            Flat::new(graph, &loops, &parts, variable)
        });
        let Some(Flat { range, places }) = flat else { continue };
        log.note(NOTE);
        let term = &mut terms[position];
        let guards = Vec::from_iter(term.guards().map(|guard| graph.substitute(guard, places)));
        let (inner, outer): (Vec<Id>, Vec<Id>) = guards.iter().partition(|&&guard| graph.uses(guard, range.variable));
        let [inner, outer] = [inner, outer].map(|guards| guards.into_iter().map(Step::Guard));
        term.steps = outer.chain([Step::Loop(*range)]).chain(inner).collect();
        term.value = graph.substitute(term.value, places);
    }
    terms
}

fn of_statement(graph: &mut Graph, root: Id, log: &mut Log) -> Id {
    rewrite_in_loops(graph, root, &mut |graph, id, _| {
        if graph.ty(id) != Type::Statement && graph.is_data(id) {
            return None;
        }
        let flat = match *graph.kind(id) {
            Kind::Build => {
                let stored = graph.stored(id);
                let scope = graph.arguments(stored)[0];
                let body = one_loop(graph, graph.body(scope))?;
                graph.results(&[graph.arguments(scope)[0]], body)[0]
            }
            _ => one_loop(graph, id)?,
        };
        log.note(NOTE);
        Some(flat)
    })
}

fn one_loop(graph: &mut Graph, nest: Id) -> Option<Id> {
    let kind = match *graph.kind(nest) {
        Kind::For(_) => Kind::For(Order::Forward),
        Kind::Reduce(reduction @ (Reduction::Sum | Reduction::Max)) => Kind::Reduce(reduction),
        _ => return None,
    };
    let (mut loops, mut body) = (Vec::new(), nest);
    while matches!(graph.kind(body), Kind::For(_)) || *graph.kind(body) == kind {
        if is_recurrence(graph, body) {
            return None;
        }
        loops.push(graph.range_of(body));
        body = graph.body(body);
    }
    // A loop that is cut into shards is known by its variable.
    let Flat { range, places } = Flat::new(graph, &loops, &[body], loops[0].variable)?;
    let body = graph.substitute(body, &places);
    Some(graph.make(kind, vec![range.variable, range.start, range.end, body]))
}

/// The one loop, and each old variable in terms of its own.
struct Flat {
    range: Range,
    places: Vec<(Id, Id)>,
}

impl Flat {
    fn new(graph: &mut Graph, loops: &[Range], parts: &[Id], variable: Id) -> Option<Self> {
        let mut nest = Nest { loops, seen: FxHashSet::default(), spans_an_array: false };
        let is_box = loops.iter().all(|range| graph.as_int(range.start) == Some(0) && !nest.varies(graph, range.end));
        let is_distinct =
            (0..loops.len()).all(|at| loops[..at].iter().all(|outer| outer.variable != loops[at].variable));
        // Without an array of that size, what the loop caches could be far larger than the model.
        if !(loops.len() > 1
            && is_box
            && is_distinct
            && parts.iter().all(|&part| nest.allows(graph, part))
            && nest.spans_an_array)
        {
            return None;
        }
        let (mut places, mut rest) = (Vec::new(), variable);
        for range in loops[1..].iter().rev() {
            let quotient = graph.op(Op::Quotient, &[rest, range.end]);
            let whole = graph.mul(quotient, range.end);
            places.push((range.variable, graph.sub(rest, whole)));
            rest = quotient;
        }
        places.push((loops[0].variable, rest));
        let extents = Vec::from_iter(loops.iter().map(|&range| graph.passes(range)));
        Some(Flat { range: Range { variable, start: loops[0].start, end: graph.volume(&extents) }, places })
    }
}

struct Nest<'a> {
    loops: &'a [Range],
    seen: FxHashSet<Id>,
    spans_an_array: bool,
}

impl Nest<'_> {
    fn varies(&self, graph: &Graph, id: Id) -> bool {
        self.loops.iter().any(|range| graph.uses(id, range.variable))
    }

    /// Whether the last indices are the loops' variables, over axes of the loops' lengths.
    fn runs_through(&self, graph: &mut Graph, array: Id, index: &[Id]) -> bool {
        let (Some(first), shape) = (index.len().checked_sub(self.loops.len()), graph.shape(array)) else {
            return false;
        };
        !self.varies(graph, array)
            && index[..first].iter().all(|&at| !self.varies(graph, at))
            && index[first..].iter().eq(self.loops.iter().map(|range| &range.variable))
            && shape[first + 1..].iter().eq(self.loops[1..].iter().map(|range| &range.end))
    }

    /// Whether one loop could compute `id` without asking for its row or column, other than in the cache.
    fn allows(&mut self, graph: &mut Graph, id: Id) -> bool {
        if !self.varies(graph, id) || !self.seen.insert(id) {
            return true;
        }
        let (kind, arguments) = graph.parts(id);
        if graph.ty(id) != Type::Statement && graph.is_data(id) {
            for read in graph.reachable(id) {
                let (kind, parts) = graph.parts(read);
                self.spans_an_array |= kind == Kind::Index && self.runs_through(graph, parts[0], &parts[1..]);
            }
            return graph.ty(id) != Type::Array;
        }
        let (values, index) = match kind {
            Kind::Index => (&[][..], &arguments[1..]),
            Kind::Write(_) => (&arguments[1..2], &arguments[2..]),
            Kind::Op(_) | Kind::If | Kind::When | Kind::Sequence => {
                return arguments.iter().all(|&inner| self.allows(graph, inner));
            }
            _ => return false,
        };
        let runs_through = self.runs_through(graph, arguments[0], index);
        self.spans_an_array |= runs_through;
        let is_own_key =
            |at: Id| is_looked_up(graph, at) && self.loops.iter().all(|range| graph.uses(at, range.variable));
        let is_gather =
            !self.varies(graph, arguments[0]) && index.iter().all(|&at| !self.varies(graph, at) || is_own_key(at));
        (runs_through || is_gather && index.iter().all(|&at| self.allows(graph, at)))
            && values.iter().all(|&value| self.allows(graph, value))
    }
}
