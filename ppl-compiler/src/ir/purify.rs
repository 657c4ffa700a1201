//! Replaces buffers by expressions, leaving only the statements that add to the density.
//!
//! Each group of buffers that depend on one another gets its own copy of the loops around it. So
//! element-wise and whole-array spellings meet, and a recurrence keeps only what it carries.

use super::{Buffer, Graph, Id, Kind};

pub fn purify(graph: &mut Graph, statement: Id) -> Id {
    let (kind, mut arguments) = graph.parts(statement);
    let first = match kind {
        Kind::Sequence => 0,
        Kind::For(_) | Kind::When | Kind::Scope => arguments.len() - 1,
        _ => return statement,
    };
    arguments[first..].iter_mut().for_each(|inner| *inner = purify(graph, *inner));
    if kind == Kind::Scope { scope(graph, &arguments[..first], arguments[first]) } else { graph.make(kind, arguments) }
}

fn names(graph: &Graph, buffers: &[Id]) -> Vec<Buffer> {
    buffers.iter().filter_map(|&buffer| graph.symbol(buffer).map(Buffer::Local)).collect()
}

fn scope(graph: &mut Graph, buffers: &[Id], body: Id) -> Id {
    let own = names(graph, buffers);
    let mut unfinished = graph.written_locals(body);
    unfinished.retain(|&symbol| !own.contains(&Buffer::Local(symbol)));
    let (mut pairs, mut kept) = (Vec::new(), Vec::<Id>::new());
    for group in groups(graph, buffers, body) {
        let part = graph.slice(body, &names(graph, &group));
        let part = graph.substitute(part, &pairs);
        let waits = kept.iter().any(|&buffer| graph.uses(part, buffer));
        match as_expression(graph, &group, part) {
            Some(value) if !waits => pairs.push((group[0], value)),
            // Running all its passes at once would read elements that are not yet written.
            _ if waits || graph.free(part).iter().any(|symbol| unfinished.contains(symbol)) => kept.extend(group),
            _ => {
                let part = purify(graph, part);
                let results = graph.results(&group, part);
                pairs.extend(group.into_iter().zip(results));
            }
        }
    }
    if pairs.is_empty() {
        return graph.scope(buffers, body);
    }
    let mut wanted = names(graph, &kept);
    wanted.extend(graph.written(body).into_iter().filter(|buffer| !own.contains(buffer)));
    let rest = graph.slice(body, &wanted);
    let rest = graph.substitute(rest, &pairs);
    let rest = purify(graph, rest);
    graph.scope(&kept, rest)
}

/// The strongly connected groups of buffers, each after those that it reads.
fn groups(graph: &mut Graph, buffers: &[Id], body: Id) -> Vec<Vec<Id>> {
    let direct = |&buffer: &Id| {
        let part = graph.slice(body, &names(graph, &[buffer]));
        Vec::from_iter((0..buffers.len()).filter(|&other| graph.uses(part, buffers[other])))
    };
    let direct: Vec<Vec<usize>> = buffers.iter().map(direct).collect();
    let reach = |start: usize| {
        let (mut reached, mut pending) = (vec![false; buffers.len()], vec![start]);
        while let Some(next) = pending.pop() {
            if !std::mem::replace(&mut reached[next], true) {
                pending.extend(&direct[next]);
            }
        }
        reached
    };
    let reach: Vec<Vec<bool>> = (0..buffers.len()).map(reach).collect();
    let members = |of: usize| Vec::from_iter((0..buffers.len()).filter(|&other| reach[of][other] && reach[other][of]));
    let mut groups: Vec<Vec<usize>> =
        (0..buffers.len()).map(members).enumerate().filter(|(of, all)| all[0] == *of).map(|(_, all)| all).collect();
    groups.sort_by_cached_key(|group| reach[group[0]].iter().filter(|&&reached| reached).count());
    groups.into_iter().map(|group| group.into_iter().map(|member| buffers[member]).collect()).collect()
}

/// The value of a buffer that one write fills, from loops over exactly its axes.
fn as_expression(graph: &mut Graph, group: &[Id], mut statement: Id) -> Option<Id> {
    let (&[buffer], mut ranges) = (group, Vec::new()) else { return None };
    loop {
        match graph.kind(statement) {
            Kind::For(_) => ranges.push(graph.range_of(statement)),
            // The value is only ever read where the condition holds.
            Kind::When => {}
            Kind::Write(_) => break,
            _ => return None,
        }
        statement = graph.body(statement);
    }
    let (arguments, shape) = (graph.arguments(statement).to_vec(), graph.shape(buffer));
    let (value, index) = (arguments[1], &arguments[2..]);
    let spans = |(&at, &extent): (&Id, &Id)| {
        ranges.iter().any(|r| r.variable == at && r.end == extent && graph.as_int(r.start) == Some(0))
    };
    let fills = ranges.len() == index.len()
        && index.iter().zip(&shape).all(spans)
        && ranges.iter().all(|r| index.contains(&r.variable));
    (fills && !graph.uses(value, buffer)).then(|| graph.build(index, &shape, value))
}
