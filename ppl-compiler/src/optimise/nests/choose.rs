//! Gives the lanes to a loop or to those inside it, whichever is faster.
//!
//! That often depends on extents which only the data gives. The loop is then kept in both forms, and
//! one of them gets no passes.

use rustc_hash::FxHashMap;

use crate::ir::loops::{depth_in, inside, is_recurrence, loops_of};
use crate::ir::profile::Profile;
use crate::ir::{Buffer, Graph, Id, Kind, Op, Order, Range, Type};
use crate::optimise::Log;

/// Passes of an outer loop and of those inside it, at which the two forms are compared beforehand.
const TRIALS: [[f64; 2]; 5] = [[2.0, 200.0], [200.0, 2.0], [8.0, 8.0], [200.0, 16.0], [1000.0, 1000.0]];
const LONG: f64 = 200.0;
/// A form that is never more than this many times slower is the only one compiled.
const TOLERATED: f64 = 1.7;
/// Work on latents alone is seldom most of a density.
const TOLERATED_WITHOUT_DATA: f64 = 3.5;

/// The loops around a node, each marked if it has the lanes.
type Context = Vec<(Range, bool)>;

pub(super) fn choose(graph: &mut Graph, root: Id, log: &mut Log) -> Id {
    let long = axes_of_series(graph, root);
    let mut chooser = Chooser { graph, long, done: FxHashMap::default(), has_both: false };
    let chosen = chooser.visit(root, &[]);
    if chooser.has_both {
        log.note("the extents decide which of nested loops runs in lanes");
    }
    chosen
}

fn reads_data(graph: &Graph, id: Id) -> bool {
    graph.reachable(id).iter().any(|&inner| matches!(graph.kind(inner), Kind::Buffer(Buffer::Data(_), _)))
}

/// The dimensions along which a recurrence works through data.
fn axes_of_series(graph: &Graph, root: Id) -> Vec<Id> {
    let series = graph.reachable(root).into_iter().filter(|&id| is_recurrence(graph, id) && reads_data(graph, id));
    series.flat_map(|id| dimensions(graph, graph.range_of(id))).collect()
}

/// Those that a loop's length is made of, unless it changes with an outer loop.
fn dimensions(graph: &Graph, range: Range) -> Vec<Id> {
    let parts = if graph.free(range.end).is_empty() { graph.reachable(range.end) } else { Vec::new() };
    parts.into_iter().filter(|&id| matches!(graph.kind(id), Kind::Dim(_))).collect()
}

struct Chooser<'a> {
    graph: &'a mut Graph,
    /// The dimensions that are taken to be long.
    long: Vec<Id>,
    done: FxHashMap<(Id, Context), Id>,
    has_both: bool,
}

impl Chooser<'_> {
    fn visit(&mut self, id: Id, mut around: &[(Range, bool)]) -> Id {
        let is_statement = self.graph.ty(id) == Type::Statement;
        if self.graph.arguments(id).is_empty() || !is_statement && self.graph.is_data(id) {
            return id;
        }
        if !is_statement {
            around = &around[..depth_in(self.graph, id, around.iter().map(|pair| pair.0))];
        }
        let key = (id, around.to_vec());
        if let Some(&done) = self.done.get(&key) {
            return done;
        }
        let result = match self.graph.kind(id) {
            _ if around.iter().any(|&(_, has_lanes)| has_lanes) => self.descend(id, around, false),
            Kind::Build => {
                let stored = self.graph.stored(id);
                self.visit(stored, around)
            }
            Kind::For(_) | Kind::Reduce(_) => self.repeat(id, around),
            _ => self.descend(id, around, false),
        };
        self.done.insert(key, result);
        result
    }

    fn descend(&mut self, id: Id, around: &[(Range, bool)], has_lanes: bool) -> Id {
        let loops = loops_of(self.graph, id);
        let inner =
            loops.into_iter().fold(around.to_vec(), |outer, range| inside(self.graph, &outer, range, has_lanes));
        let (kind, mut arguments) = self.graph.parts(id);
        let last = arguments.len() - 1;
        for (position, argument) in arguments.iter_mut().enumerate() {
            *argument = self.visit(*argument, if position == last { &inner } else { around });
        }
        self.graph.make(kind, arguments)
    }

    fn repeat(&mut self, id: Id, around: &[(Range, bool)]) -> Id {
        let (range, body) = (self.graph.range_of(id), self.graph.body(id));
        let top = Profile::of(self.graph, id, &Vec::from_iter(around.iter().map(|pair| pair.0)));
        let own = top.inner.iter().find(|inner| inner.repeat.is_some_and(|(node, _)| node == id));
        let Some(own) = own.filter(|own| own.obstacle(self.graph).is_none()) else {
            return self.descend(id, around, false);
        };
        if own.inner.is_empty() || !matches!(self.graph.kind(id), Kind::For(_)) {
            let has_lanes = own.takes_lanes(self.graph);
            return self.descend(id, around, has_lanes);
        }
        let keeps_lanes = decide(self.graph, own, range, &self.long);
        self.has_both |= self.graph.as_bool(keeps_lanes).is_none();
        let forms = [(Order::Forward, keeps_lanes), (Order::Leading, self.graph.not(keeps_lanes))];
        let forms = forms.map(|(order, is_chosen)| {
            if self.graph.as_bool(is_chosen) == Some(false) {
                return self.graph.nothing();
            }
            // With the old range as its context, what both forms lift out of the loop stays one node.
            let inner = inside(self.graph, around, range, order == Order::Forward);
            let (body, chosen) = (self.visit(body, &inner), self.graph.only_if(is_chosen, range));
            self.graph.repeat(order, chosen, body)
        });
        self.graph.sequence(forms.to_vec())
    }
}

/// Whether the loop itself should have the lanes.
fn decide(graph: &mut Graph, own: &Profile, range: Range, long: &[Id]) -> Id {
    let mut worst = [1.0f64; 2];
    for [outer, inner] in TRIALS {
        let guess = |graph: &Graph, other: Range, depth: usize| {
            let passes = if depth == 0 || other.end == range.end { outer } else { inner };
            if dimensions(graph, other).iter().any(|dim| long.contains(dim)) { passes.max(LONG) } else { passes }
        };
        let trial = own.supposing(graph, 0, &guess);
        let times = [trial.time_in_lanes(graph), trial.time_leading(graph)].map(|time| graph.as_real(time));
        let ratio = if let [Some(in_lanes), Some(leading)] = times { in_lanes / leading } else { 1.0 };
        worst = [worst[0].max(ratio), worst[1].max(ratio.recip())];
    }
    // The tables that other passes make hold their rows side by side, which suits only the outer loop.
    let is_table = graph.as_op(range.end, Op::Quotient).is_some_and(|[length, _]| *graph.kind(length) == Kind::Length);
    let is_on_data = own.repeat.is_some_and(|(id, _)| reads_data(graph, id));
    if is_table || worst[0].min(worst[1]) <= if is_on_data { TOLERATED } else { TOLERATED_WITHOUT_DATA } {
        return graph.bool(is_table || worst[0] <= worst[1]);
    }
    let (in_lanes, leading) = (own.time_in_lanes(graph), own.time_leading(graph));
    let is_faster = graph.at_most(in_lanes, leading);
    if graph.free(is_faster).is_empty() && graph.is_data(is_faster) { is_faster } else { graph.bool(true) }
}
