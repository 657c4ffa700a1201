//! Questions about the loops that a node opens, and arrays over them.

use rustc_hash::FxHashMap;

use super::{Graph, Id, Kind, Range, Symbol};

/// The loops around a node, with one more. An outer loop of the same variable is hidden by it.
pub fn inside<T: Copy>(graph: &mut Graph, context: &[(Range, T)], range: Range, role: T) -> Vec<(Range, T)> {
    let mut context = context.to_vec();
    for (outer, _) in context.iter_mut().filter(|(outer, _)| outer.variable == range.variable) {
        outer.variable = graph.variable();
    }
    context.push((range, role));
    context
}

/// The loops that a node opens around its last argument.
pub fn loops_of(graph: &mut Graph, id: Id) -> Vec<Range> {
    let (kind, arguments) = graph.parts(id);
    match kind {
        Kind::Reduce(_) | Kind::For(_) => vec![graph.range_of(id)],
        Kind::Build => {
            let (rank, start) = (arguments.len() / 2, graph.int(0));
            (0..rank).map(|axis| Range { variable: arguments[axis], start, end: arguments[rank + axis] }).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether one pass of a loop may read what another writes.
pub fn is_recurrence(graph: &Graph, id: Id) -> bool {
    any_read_and_write(graph, id, |read, write| {
        !read.iter().zip(write).any(|(&read, &write)| keeps_passes_apart(graph, id, read, write))
    })
}

/// Whether a loop reads what it writes, and each pass does both in a place of its own.
pub fn owns_what_it_rereads(graph: &Graph, id: Id) -> bool {
    let is_own = |(&read, &write): (&Id, &Id)| {
        keeps_passes_apart(graph, id, read, write) && graph.uses(write, graph.arguments(id)[0])
    };
    any_read_and_write(graph, id, |_, _| true)
        && !any_read_and_write(graph, id, |read, write| !read.iter().zip(write).any(is_own))
}

/// Whether `test` may hold for the indices of some read and some write that a loop makes of one buffer.
fn any_read_and_write(graph: &Graph, id: Id, test: impl Fn(&[Id], &[Id]) -> bool) -> bool {
    let written = if matches!(graph.kind(id), Kind::For(_)) { graph.written_locals(id) } else { return false };
    if written.is_empty() {
        return false;
    }
    let (variable, nodes) = (graph.arguments(id)[0], graph.reachable(graph.body(id)));
    written.into_iter().any(|symbol| {
        let Some(Accesses { reads, writes }) = accesses(graph, &nodes, symbol, variable) else { return true };
        reads.iter().any(|read| writes.iter().any(|write| test(read, write)))
    })
}

/// The indices at which a buffer is read and written.
pub struct Accesses<'a> {
    pub reads: Vec<&'a [Id]>,
    pub writes: Vec<&'a [Id]>,
}

/// `None` if the buffer is used whole, or where `variable` means something else.
pub fn accesses<'a>(graph: &'a Graph, nodes: &[Id], buffer: Symbol, variable: Id) -> Option<Accesses<'a>> {
    let mut found = Accesses { reads: Vec::new(), writes: Vec::new() };
    for &node in nodes.iter().filter(|&&node| graph.free(node).contains(&buffer)) {
        let (kind, arguments) = (graph.kind(node), graph.arguments(node));
        let is_user = arguments.iter().any(|&argument| graph.symbol(argument) == Some(buffer));
        match kind {
            Kind::Index if is_user => found.reads.push(&arguments[1..]),
            Kind::Write(_) if is_user => found.writes.push(&arguments[2..]),
            _ if is_user || arguments[..kind.bindings(arguments.len())].contains(&variable) => return None,
            _ => {}
        }
    }
    Some(found)
}

/// Whether two indices on one axis are either the pass's own place, or two places that stay put.
fn keeps_passes_apart(graph: &Graph, repeat: Id, read: Id, write: Id) -> bool {
    let ((terms, offset), (other_terms, other_offset)) = (graph.linear_terms(read), graph.linear_terms(write));
    let stays =
        |term: Id| graph.is_data(term) && graph.free(term).iter().all(|symbol| graph.free(repeat).contains(symbol));
    let variable = graph.arguments(repeat)[0];
    let moves = terms.iter().any(|&(term, _)| term == variable);
    terms == other_terms
        && terms.iter().all(|&(term, _)| term == variable || stays(term) && !graph.uses(term, variable))
        && moves == (offset == other_offset)
}

/// Where the next pass of a loop finds its element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stride {
    Same,
    Next,
    Elsewhere,
}

pub fn stride(graph: &mut Graph, array: Id, index: &[Id], variable: Id) -> Stride {
    let shape = graph.shape(array);
    let address = graph.flatten(&shape, index);
    let mut moving = graph.linear_terms(address).0;
    moving.retain(|&(term, _)| graph.uses(term, variable));
    match moving[..] {
        [] => Stride::Same,
        [only] if only == (variable, 1) => Stride::Next,
        _ => Stride::Elsewhere,
    }
}

/// Whether an index or a bound is read from an array.
pub fn is_looked_up(graph: &Graph, id: Id) -> bool {
    graph.reachable(id).iter().any(|&inner| *graph.kind(inner) == Kind::Index && !graph.free(inner).is_empty())
}

/// How many of the loops around a node it cannot leave.
pub fn depth_in(graph: &Graph, id: Id, loops: impl DoubleEndedIterator<Item = Range> + ExactSizeIterator) -> usize {
    loops.enumerate().rfind(|(_, range)| graph.uses(id, range.variable)).map_or(0, |(last, _)| last + 1)
}

/// What a node should become, given the loops that it cannot leave.
pub type Rule<'a> = dyn FnMut(&mut Graph, Id, &[Range]) -> Option<Id> + 'a;

/// Applies `rule` to every node, and then to the arguments of what it has become.
pub fn rewrite_in_loops(graph: &mut Graph, root: Id, rule: &mut Rule) -> Id {
    fn visit(
        graph: &mut Graph,
        id: Id,
        around: &[Range],
        rule: &mut Rule,
        done: &mut FxHashMap<(Id, Vec<Range>), Id>,
    ) -> Id {
        if graph.arguments(id).is_empty() {
            return id;
        }
        let around = &around[..depth_in(graph, id, around.iter().copied())];
        let key = (id, around.to_vec());
        if let Some(&done) = done.get(&key) {
            return done;
        }
        let changed = rule(graph, id, around).unwrap_or(id);
        let marked = Vec::from_iter(around.iter().map(|&range| (range, ())));
        let inner = loops_of(graph, changed).into_iter().fold(marked, |outer, range| inside(graph, &outer, range, ()));
        let (inner, mut left) =
            (Vec::from_iter(inner.into_iter().map(|(range, ())| range)), graph.arguments(changed).len());
        let result = graph.map(changed, |graph, argument| {
            left -= 1;
            visit(graph, argument, if left == 0 { &inner } else { around }, rule, done)
        });
        done.insert(key, result);
        result
    }
    visit(graph, root, &[], rule, &mut FxHashMap::default())
}

/// An array of `value` over `ranges`, and the index at which it is the value of the current pass.
pub fn tabulate(graph: &mut Graph, value: Id, ranges: &[Range], pool: &mut Vec<Id>) -> (Id, Vec<Id>) {
    let mut variables = Vec::new();
    for position in 0.. {
        if variables.len() == ranges.len() {
            break;
        }
        if position == pool.len() {
            pool.push(graph.variable());
        }
        if !graph.uses(value, pool[position]) || ranges.iter().any(|range| range.variable == pool[position]) {
            variables.push(pool[position]);
        }
    }
    let pairs: Vec<(Id, Id)> =
        ranges.iter().zip(&variables).map(|(range, &own)| (range.variable, graph.add(range.start, own))).collect();
    let shape: Vec<Id> = ranges.iter().map(|range| graph.sub(range.end, range.start)).collect();
    let body = graph.substitute(value, &pairs);
    (graph.build(&variables, &shape, body), ranges.iter().map(|range| graph.sub(range.variable, range.start)).collect())
}
