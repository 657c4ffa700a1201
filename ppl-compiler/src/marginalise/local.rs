//! The sum of a bucket's factors at one element of its block, as an expression of the bucket's states.

use super::anchor::{Anchor, within};
use super::bucket::{Bucket, Entry};
use super::states::{State, assign, looked_up};
use super::threshold::Threshold;
use crate::ir::{Graph, Id, Memo, Range, Step, Write};

/// `change` gives what is summed in place of each factor's value.
pub(super) fn local<'a>(
    graph: &mut Graph,
    bucket: &Bucket,
    entries: impl IntoIterator<Item = &'a Entry>,
    change: fn(&mut Graph, Id) -> Id,
) -> Id {
    let of_entry = |entry: &Entry| {
        let value = change(graph, entry.factor.value);
        match &entry.threshold {
            Some(threshold) => by_running_totals(graph, bucket, entry, threshold, value),
            None => gathered(graph, bucket, entry, value).unwrap_or_else(|| {
                scattered(graph, &entry.factor.steps, value, &entry.states, &entry.index, &bucket.plate)
            }),
        }
    };
    let parts: Vec<Id> = entries.into_iter().map(of_entry).collect();
    let total = graph.total(&parts);
    within(graph, total, &bucket.plate)
}

/// Where each element knows its own passes, it runs them itself.
fn gathered(graph: &mut Graph, bucket: &Bucket, entry: &Entry, value: Id) -> Option<Id> {
    let anchor = Anchor::of(graph, &entry.factor.steps, &entry.index, &bucket.plate)?;
    let mut memo: Memo = entry.states.iter().map(|&(read, state)| (read, state.read)).collect();
    let value = graph.transform(value, &mut memo, &mut |_, id| id);
    let value = graph.substitute(value, &anchor.places);
    Some(graph.sum_under(&anchor.steps, value))
}

/// Otherwise all passes run first, and add to a table at `index`.
fn scattered(
    graph: &mut Graph,
    steps: &[Step],
    value: Id,
    states: &[(Id, State)],
    index: &[Id],
    plate: &[Range],
) -> Id {
    let own = Vec::from_iter(states.iter().map(|pair| pair.1));
    looked_up(graph, &own, &mut |graph, values, loops, of_states| {
        let as_read = |&(read, state): &(Id, State)| Some((read, values.iter().find(|pair| pair.0 == state.read)?.1));
        let value = assign(graph, value, &Vec::from_iter(states.iter().filter_map(as_read)));
        if graph.as_real(value) == Some(0.0) {
            return value;
        }
        let table = graph.local(&Vec::from_iter(loops.iter().chain(plate).map(|axis| axis.end)));
        let at = Vec::from_iter(loops.iter().map(|axis| axis.variable).chain(index.iter().copied()));
        let add = graph.write(Write::Add, table, &at, value);
        let add = graph.nest(loops, add);
        let fill = graph.under(steps, add);
        let table = graph.results(&[table], fill)[0];
        graph.index(table, &Vec::from_iter(of_states.iter().copied().chain(plate.iter().map(|axis| axis.variable))))
    })
}

/// A state has the lower value of each pass whose point lies above it, and the upper value of the rest.
fn by_running_totals(graph: &mut Graph, bucket: &Bucket, entry: &Entry, threshold: &Threshold, value: Id) -> Id {
    let (count, state) = (bucket.own.count, bucket.own.as_index(graph));
    let (points, last) = (graph.offset(count, 1), graph.offset(count, -1));
    let points = graph.range(points);
    let (index, plate) = ([&entry.index[..], &[threshold.point]].concat(), [&bucket.plate[..], &[points]].concat());
    let [lower, upper] = threshold
        .sides(graph, value)
        .map(|side| scattered(graph, &entry.factor.steps, side, &entry.states[1..], &index, &plate));
    let (backwards, from_the_end) = (graph.sub(count, points.variable), graph.sub(last, state));
    let lower = graph.substitute(lower, &[(points.variable, backwards)]);
    let totals = [(lower, from_the_end), (upper, state)].map(|(at_point, place)| {
        let by_point = graph.build(&[points.variable], &[count], at_point);
        let totals = graph.running_totals(by_point);
        graph.inline(totals, &[place])
    });
    graph.total(&totals)
}
