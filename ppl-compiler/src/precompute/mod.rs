//! Moves data-only work out of the density, into a cache that is filled when data is bound.

mod rows;

use ppl_abi::WORK_PLAN_ENTRY;
use rustc_hash::FxHashMap;

use crate::ir::loops::{inside, is_recurrence, loops_of};
use crate::ir::{Buffer, Graph, Id, Kind, Op, Order, Range, Routine, Setting, Type};
use crate::optimise::{Log, Pass};

/// It comes after the gradient is made, so that the gradient's data-only work is moved too.
pub const PASS: Pass = Pass::named("precompute");

/// After the work plan, the cache has one entry for all the scalars, and then one for each array.
const SCALARS: usize = WORK_PLAN_ENTRY + 1;
const FIRST_ARRAY: usize = SCALARS + 1;

/// A condition on extents with more operations than this is cached, unless they are all constants.
const LONG_CONDITION: usize = 8;

/// The open loops, each marked if it could run in lanes.
type Context = Vec<(Range, bool)>;

#[derive(Default)]
pub struct Cache {
    scalars: Vec<Id>,
    arrays: Vec<Id>,
    /// When each array is read at all.
    needs: FxHashMap<Id, Id>,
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
        let arrays = Vec::from_iter(self.arrays.iter().map(|array| empty_unless(graph, self.needs[array], *array)));
        let entries = [work_plan, scalars].into_iter().chain(arrays);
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
            (Type::Array, true) => {
                let always = graph.bool(true);
                return Some(self.array(graph, id, always));
            }
            (_, true) if required || is_worth_storing(graph, id) || reads_computed_array(graph, id) => {
                self.scalar(graph, id)
            }
            (Type::Bool, true) if graph.size(id) > LONG_CONDITION => {
                let (stored, are_known) = (self.scalar(graph, id), graph.leaf(Kind::Setting(Setting::ExtentsAreKnown)));
                let stored = graph.restore(stored, Type::Bool);
                return Some(graph.select(are_known, id, stored));
            }
            (Type::Int, _) | (_, true) => return None,
            _ => return self.by_row(graph, id, context),
        };
        Some(graph.restore(stored, graph.ty(id)))
    }

    fn scalar(&mut self, graph: &mut Graph, id: Id) -> Id {
        // Reads have no use for the length, which is not known yet.
        let (scalars, at) = (graph.int(0), graph.int(position(&mut self.scalars, id) as i64));
        let scalars = graph.buffer(Buffer::Cache(SCALARS), &[scalars]);
        graph.index(scalars, &[at])
    }

    /// An array that is read only if `is_needed`, which depends on data alone.
    fn array(&mut self, graph: &mut Graph, id: Id, is_needed: Id) -> Id {
        let so_far = self.needs.get(&id).copied().unwrap_or(is_needed);
        self.needs.insert(id, graph.op(Op::Or, &[so_far, is_needed]));
        let shape: Vec<Id> = graph.shape(id).into_iter().map(|extent| self.visit(graph, extent, &[])).collect();
        graph.buffer(Buffer::Cache(FIRST_ARRAY + position(&mut self.arrays, id)), &shape)
    }
}

fn empty_unless(graph: &mut Graph, is_needed: Id, array: Id) -> Id {
    let ((Kind::Build, mut arguments), zero) = (graph.parts(array), graph.int(0)) else { return array };
    let first = arguments.len() / 2;
    arguments[first] = graph.select(is_needed, arguments[first], zero);
    graph.make(Kind::Build, arguments)
}

fn reads_computed_array(graph: &Graph, id: Id) -> bool {
    *graph.kind(id) == Kind::Index && !matches!(graph.kind(graph.arguments(id)[0]), Kind::Buffer(..))
}

/// Arithmetic on dimensions alone is left for the Rust compiler to fold.
fn is_worth_storing(graph: &Graph, id: Id) -> bool {
    let is_read = |&inner: &Id| match graph.kind(inner) {
        Kind::Op(Op::Quotient) => !graph.free(inner).is_empty(),
        kind => matches!(kind, Kind::Index | Kind::Length),
    };
    let reads = || graph.reachable(id).iter().any(is_read);
    graph.is_costly(id) || graph.size(id) > 1 && reads()
}
