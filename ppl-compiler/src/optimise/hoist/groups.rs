//! Computes once for each group what depends on the row only through its group, and gathers once for
//! each row what inner loops gather many times.

use rustc_hash::FxHashSet;

use crate::ir::loops::{Stride, is_looked_up, rewrite_in_loops, stride, tabulate};
use crate::ir::{Graph, Id, Kind, Memo, Op, Range, Type};
use crate::optimise::Log;

pub(super) fn by_group(graph: &mut Graph, statement: Id, log: &mut Log) -> Id {
    let mut pool = Vec::new();
    rewrite_in_loops(graph, statement, &mut |graph, id, around| {
        if graph.ty(id) != Type::Real && !is_call(graph, id) || around.is_empty() || graph.reads_locals(id) {
            return None;
        }
        if *graph.kind(id) == Kind::Index {
            return gathered_once(graph, id, around, &mut pool);
        }
        let stored = through_its_key(graph, id, around, &mut pool)?;
        log.note(format!("what depends on the row only through {} is computed once for each", log.subject(graph, id)));
        Some(stored)
    })
}

fn is_call(graph: &Graph, id: Id) -> bool {
    matches!(graph.kind(id), Kind::Call(_))
}

/// How a value depends on the loops around it.
struct Dependence<'a> {
    around: &'a [Range],
    /// An index that is looked up or adds several variables, and the extent of its axis.
    key: Option<(Id, Id)>,
    /// The reads of latents at that index.
    gathers: usize,
    /// The variables that it uses in any other way.
    bare: Vec<Id>,
    seen: FxHashSet<Id>,
}

impl Dependence<'_> {
    /// `None` if there is a second key.
    fn find(&mut self, graph: &mut Graph, id: Id) -> Option<()> {
        if self.around.iter().all(|range| !graph.uses(id, range.variable)) || !self.seen.insert(id) {
            return Some(());
        }
        let (kind, arguments) = graph.parts(id);
        if matches!(kind, Kind::Variable(_)) {
            self.bare.push(id);
        }
        let shape = if kind == Kind::Index { graph.shape(arguments[0]) } else { Vec::new() };
        for (position, &argument) in arguments.iter().enumerate() {
            let variables = self.around.iter().filter(|range| graph.uses(argument, range.variable)).count();
            let is_index = kind == Kind::Index && position > 0 && graph.is_data(argument);
            if is_index && variables == graph.free(argument).len() && (variables > 1 || is_looked_up(graph, argument)) {
                let key = (argument, shape[position - 1]);
                (*self.key.get_or_insert(key) == key).then_some(())?;
                self.gathers += usize::from(!graph.is_data(id));
            } else {
                self.find(graph, argument)?;
            }
        }
        Some(())
    }
}

fn through_its_key(graph: &mut Graph, value: Id, around: &[Range], pool: &mut Vec<Id>) -> Option<Id> {
    // Looking through a large expression from each of its nodes would take quadratic time.
    const MAX_SIZE: usize = 512;
    let mut dependence = Dependence { around, key: None, gathers: 0, bare: Vec::new(), seen: FxHashSet::default() };
    (graph.size(value) <= MAX_SIZE).then(|| dependence.find(graph, value))??;
    let (key, extent) = dependence.key?;
    let last = around.iter().rposition(|range| graph.uses(key, range.variable))?;
    let mut ranges =
        Vec::from_iter(around[last + 1..].iter().copied().filter(|range| dependence.bare.contains(&range.variable)));
    // The cache holds data for each row, which is better than a gather.
    let pays = match graph.is_data(value) {
        true => graph.is_costly(value) && graph.free(key).len() > 1,
        // Rows that were only sorted are each a group of their own.
        false if dependence.gathers == 0 && is_from_a_table(graph, key) => false,
        false => graph.is_costly(value) || is_call(graph, value) || dependence.gathers > 1,
    };
    let groups = graph.range(extent);
    if !pays
        || graph.shape(value).iter().any(|&extent| !graph.free(extent).is_empty())
        || ranges.len() < dependence.bare.len()
        || !ranges.iter().chain([&groups]).all(|&range| graph.is_fixed(range))
    {
        return None;
    }
    let of_group = graph.transform(value, &mut Memo::from_iter([(key, groups.variable)]), &mut |_, id| id);
    ranges.insert(0, groups);
    let (array, mut index) = tabulate(graph, of_group, &ranges, pool);
    index[0] = key;
    Some(graph.part(array, &index))
}

fn is_from_a_table(graph: &Graph, key: Id) -> bool {
    let read = graph.as_op(key, Op::ToInt).filter(|&[read]| *graph.kind(read) == Kind::Index);
    read.is_some_and(|[read]| matches!(graph.kind(graph.arguments(read)[0]), Kind::Call(_)))
}

/// Keeps a row of latents that lanes must gather, where a loop between would gather it in every pass.
fn gathered_once(graph: &mut Graph, read: Id, around: &[Range], pool: &mut Vec<Id>) -> Option<Id> {
    let (rows, arguments) = (around[0].variable, graph.arguments(read).to_vec());
    let between = around.iter().position(|range| !graph.uses(read, range.variable))?;
    let ranges = Vec::from_iter(around[between..].iter().copied().filter(|range| graph.uses(read, range.variable)));
    let is_gather =
        between > 0 && !graph.is_data(read) && stride(graph, arguments[0], &arguments[1..], rows) == Stride::Elsewhere;
    if !is_gather || !graph.free(arguments[0]).is_empty() || !ranges.iter().all(|&range| graph.is_fixed(range)) {
        return None;
    }
    let (row, index) = tabulate(graph, read, &ranges, pool);
    let row = graph.stored(row);
    Some(graph.index(row, &index))
}
