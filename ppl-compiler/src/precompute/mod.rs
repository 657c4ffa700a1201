//! Moves data-only work out of the density, into a cache that is filled when data is bound.

use ppl_abi::WORK_PLAN_ENTRY;
use rustc_hash::FxHashMap;

use crate::ir::loops::{inside, is_recurrence, loops_of, tabulate};
use crate::ir::{Buffer, Graph, Id, Kind, Order, Range, Routine, Type};
use crate::optimise::{Log, Pass};

/// It comes after the gradient is made, so that the gradient's data-only work is moved too.
pub const PASS: Pass = Pass::named("precompute");

/// After the work plan, the cache has one entry for all the scalars, and then one for each array.
const SCALARS: usize = WORK_PLAN_ENTRY + 1;
const FIRST_ARRAY: usize = SCALARS + 1;

/// The open loops, each marked if it could run in lanes.
type Context = Vec<(Range, bool)>;

#[derive(Default)]
pub struct Cache {
    scalars: Vec<Id>,
    arrays: Vec<Id>,
    variables: Vec<Id>,
    done: FxHashMap<(Id, Context), Id>,
    /// Whether to cache all that pays, and not only what other rewrites depend on.
    eager: bool,
}

fn position(entries: &mut Vec<Id>, id: Id) -> usize {
    entries.iter().position(|&known| known == id).unwrap_or_else(|| {
        entries.push(id);
        entries.len() - 1
    })
}

impl Cache {
    pub fn new(passes: &[&Pass]) -> Self {
        Cache { eager: passes.iter().any(|pass| pass.name == PASS.name), ..Cache::default() }
    }

    /// The statement with reads of the cache in place of its data-only work.
    pub fn take_from(&mut self, graph: &mut Graph, statement: Id, log: &mut Log) -> Id {
        let staged = self.visit(graph, statement, &[]);
        if self.eager && self.scalars.len() + self.arrays.len() > 0 {
            log.of(&PASS).note("what depends on data alone is computed when the data is bound");
        }
        staged
    }

    /// The statements that fill the cache.
    pub fn program(&self, graph: &mut Graph, work_plan: Id) -> Id {
        let scalars = self.scalars.iter().map(|&scalar| graph.as_number(scalar)).collect();
        let scalars = graph.make(Kind::List(vec![self.scalars.len() as i64]), scalars);
        let entries = [work_plan, scalars].into_iter().chain(self.arrays.iter().copied());
        let statements = entries.map(|array| graph.make(Kind::Publish, vec![array])).collect();
        graph.sequence(statements)
    }

    fn visit(&mut self, graph: &mut Graph, id: Id, context: &[(Range, bool)]) -> Id {
        if graph.arguments(id).is_empty() {
            return id;
        }
        let context = if graph.free(id).is_empty() { &[] } else { context };
        let key = (id, context.to_vec());
        if let Some(&done) = self.done.get(&key) {
            return done;
        }
        let result = self.cached(graph, id, context).unwrap_or_else(|| self.descend(graph, id, context));
        self.done.insert(key, result);
        result
    }

    fn descend(&mut self, graph: &mut Graph, id: Id, context: &[(Range, bool)]) -> Id {
        let (kind, mut arguments) = graph.parts(id);
        let (loops, mut inner) = (loops_of(graph, id), context.to_vec());
        let parallel = kind != Kind::For(Order::Leading) && !is_recurrence(graph, id);
        for (axis, &range) in loops.iter().enumerate() {
            let lanes =
                parallel && !graph.is_short(range) && loops[axis + 1..].iter().all(|&later| graph.is_short(later));
            inner = inside(graph, &inner, range, lanes);
        }
        let last = arguments.len() - 1;
        for (position, argument) in arguments.iter_mut().enumerate() {
            *argument = self.visit(graph, *argument, if position == last { &inner } else { context });
        }
        graph.make(kind, arguments)
    }

    fn cached(&mut self, graph: &mut Graph, id: Id, context: &[(Range, bool)]) -> Option<Id> {
        let is_table = |id: Id| matches!(graph.kind(id), Kind::Call(Routine::Collapse | Routine::Merge));
        let required = is_table(id) || *graph.kind(id) == Kind::Length;
        if !graph.is_data(id) || !(self.eager || required) {
            return None;
        }
        let stored = match (graph.ty(id), graph.free(id).is_empty()) {
            (Type::Statement, _) | (Type::Array, false) => return None,
            (Type::Array, true) if matches!(graph.kind(id), Kind::Buffer(..)) => return None,
            (Type::Array, true) => return Some(self.array(graph, id)),
            (_, true) if required || is_worth_storing(graph, id) || reads_computed_array(graph, id) => {
                // Reads have no use for the length, which is not known yet.
                let (scalars, at) = (graph.int(0), graph.int(position(&mut self.scalars, id) as i64));
                let scalars = graph.buffer(Buffer::Cache(SCALARS), &[scalars]);
                graph.index(scalars, &[at])
            }
            (Type::Int, _) | (_, true) => return None,
            _ => self.by_row(graph, id, context)?,
        };
        Some(graph.restore(stored, graph.ty(id)))
    }

    fn array(&mut self, graph: &mut Graph, id: Id) -> Id {
        let shape: Vec<Id> = graph.shape(id).into_iter().map(|extent| self.visit(graph, extent, &[])).collect();
        graph.buffer(Buffer::Cache(FIRST_ARRAY + position(&mut self.arrays, id)), &shape)
    }

    /// A value for each pass of the loops that it uses, laid out so that lanes load neighbours.
    fn by_row(&mut self, graph: &mut Graph, id: Id, context: &[(Range, bool)]) -> Option<Id> {
        let lanes = context.iter().find(|&&(_, lanes)| lanes).map(|(range, _)| range.variable);
        let mut ranges: Vec<Range> =
            context.iter().map(|&(range, _)| range).filter(|range| graph.uses(id, range.variable)).collect();
        let rectangular =
            ranges.iter().all(|range| graph.free(range.start).is_empty() && graph.free(range.end).is_empty());
        let reads: Vec<Id> =
            graph.reachable(id).into_iter().filter(|&inner| *graph.kind(inner) == Kind::Index).collect();
        // The cache must not outgrow the data, as every pair of two long axes would.
        let no_larger =
            ranges.len() == 1 || reads.iter().any(|&read| ranges.iter().all(|range| graph.uses(read, range.variable)));
        let strided = *graph.kind(id) == Kind::Index && {
            let index = &graph.arguments(id)[1..];
            lanes.is_some_and(|lanes| index[..index.len().saturating_sub(1)].iter().any(|&at| graph.uses(at, lanes)))
        };
        let gathers =
            *graph.kind(id) == Kind::Index && (graph.size(id) > 0 || !graph.free(graph.arguments(id)[0]).is_empty());
        if !(rectangular && no_larger && (strided || gathers || is_worth_storing(graph, id))) {
            return None;
        }
        ranges.sort_by_key(|range| Some(range.variable) == lanes);
        let (array, index) = tabulate(graph, id, &ranges, &mut self.variables);
        let array = if matches!(graph.kind(array), Kind::Buffer(..)) { array } else { self.array(graph, array) };
        let index: Vec<Id> = index.into_iter().map(|at| self.visit(graph, at, context)).collect();
        Some(graph.index(array, &index))
    }
}

fn reads_computed_array(graph: &Graph, id: Id) -> bool {
    *graph.kind(id) == Kind::Index && !matches!(graph.kind(graph.arguments(id)[0]), Kind::Buffer(..))
}

/// Arithmetic on dimensions alone is left for the Rust compiler to fold.
fn is_worth_storing(graph: &Graph, id: Id) -> bool {
    let reads = || graph.reachable(id).iter().any(|&inner| matches!(graph.kind(inner), Kind::Index | Kind::Length));
    graph.is_costly(id) || graph.size(id) > 1 && reads()
}
