//! Computes array elements where they are read, unless that would repeat real work.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Graph, Id, Kind, Memo, Op, Type};
use crate::optimise::Log;

/// An element of at most this many cheap operations is computed again at each use.
const CHEAP: usize = 4;

pub(super) fn inline(graph: &mut Graph, root: Id, log: &mut Log) -> Id {
    let mut uses = Uses::default();
    uses.count(graph, root, None);
    let fused = rewrite(graph, root, &uses.of_array, &mut Memo::default());
    if fused != root {
        log.note("intermediate arrays are computed inside the loops that read them");
    }
    fused
}

#[derive(Default)]
struct Uses {
    seen: FxHashSet<(Id, Option<Id>)>,
    of_array: FxHashMap<Id, usize>,
}

impl Uses {
    /// The same read in two loops is two uses.
    fn count(&mut self, graph: &Graph, id: Id, around: Option<Id>) {
        let around = around.filter(|_| !graph.free(id).is_empty());
        if !self.seen.insert((id, around)) {
            return;
        }
        let arguments = graph.arguments(id);
        let around = if graph.kind(id).bindings(arguments.len()) > 0 { Some(id) } else { around };
        for &argument in arguments {
            if *graph.kind(argument) == Kind::Build {
                *self.of_array.entry(argument).or_default() += 1;
            }
            self.count(graph, argument, around);
        }
    }
}

fn rewrite(graph: &mut Graph, id: Id, uses: &FxHashMap<Id, usize>, memo: &mut Memo) -> Id {
    if let Some(&done) = memo.get(&id) {
        return done;
    }
    let only_use = graph.arguments(id).first().is_some_and(|array| uses.get(array) == Some(&1));
    let was_read = *graph.kind(id) == Kind::Index;
    let mut result = graph.map(id, |graph, argument| rewrite(graph, argument, uses, memo));
    if let Some((array, index)) = built_element(graph, result).filter(|_| was_read) {
        let body = graph.body(array);
        let direct = index.iter().all(|&at| graph.size(at) == 0);
        let is_cheap = !graph.is_costly(body) && graph.size(body) <= CHEAP && !has_own_arrays(graph, array);
        if direct && (only_use && !shares_work(graph, array) || is_cheap) {
            result = graph.inline(array, &index);
        }
    }
    if let Some([argument]) = graph.as_op(result, Op::Ln) {
        result = logarithm(graph, argument).unwrap_or(result);
    }
    memo.insert(id, result);
    result
}

/// Whether an array must be made as a whole: no later pass would keep its reader from computing
/// the same data-only element, or the same inner array, over and over.
fn shares_work(graph: &Graph, array: Id) -> bool {
    let variables = &graph.arguments(array)[..graph.arguments(array).len() / 2];
    let per_row = |&inner: &Id| {
        let used = variables.iter().filter(|&&variable| graph.uses(inner, variable)).count();
        graph.ty(inner) == Type::Array && 0 < used && used < variables.len()
    };
    graph.is_data(array) && graph.is_costly(graph.body(array))
        || variables.len() > 1 && graph.reachable(graph.body(array)).iter().any(per_row)
}

/// Whether an element needs an array that changes from one element to another.
fn has_own_arrays(graph: &Graph, array: Id) -> bool {
    let variables = &graph.arguments(array)[..graph.arguments(array).len() / 2];
    let is_own =
        |&inner: &Id| graph.ty(inner) == Type::Array && variables.iter().any(|&variable| graph.uses(inner, variable));
    graph.reachable(graph.body(array)).iter().any(is_own)
}

fn built_element(graph: &Graph, id: Id) -> Option<(Id, Vec<Id>)> {
    let (&array, index) = graph.arguments(id).split_first()?;
    (*graph.kind(id) == Kind::Index && graph.ty(array) == Type::Array && *graph.kind(array) == Kind::Build)
        .then(|| (array, index.to_vec()))
}

/// A cheaper `ln(argument)`, if there is one.
fn logarithm(graph: &mut Graph, argument: Id) -> Option<Id> {
    if let Some([square]) = graph.as_op(argument, Op::Sqrt) {
        let whole = graph.op(Op::Ln, &[square]);
        return Some(graph.scale(0.5, whole));
    }
    let (array, index) = built_element(graph, argument)?;
    graph.as_op::<1>(graph.body(array), Op::Exp).filter(|_| !has_own_arrays(graph, array))?;
    let element = graph.inline(array, &index);
    Some(graph.op(Op::Ln, &[element]))
}
