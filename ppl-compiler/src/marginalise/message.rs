//! Sums a bucket over its own states.

use super::anchor::within;
use super::block::Block;
use super::bucket::{Bucket, Entry};
use super::local::local;
use super::states::{State, addends, assign, log_total, log_weight, looked_up};
use crate::ir::{Graph, Id, Memo, Order, Range, Write};

/// The sum for one pass of the bucket's outer plate, as an expression of the other states.
pub(super) fn message(graph: &mut Graph, blocks: &[Block], bucket: &Bucket) -> Id {
    let sum = Sum::of(graph, bucket);
    looked_up(graph, &bucket.others, &mut |graph, others, loops, index| {
        let total = match sum {
            Sum::Apart(weight) => of_element(graph, &blocks[bucket.block], bucket, weight, others),
            Sum::Chain(chain) => chain.total(graph, others),
        };
        if loops.is_empty() {
            return total;
        }
        let (variables, shape): (Vec<Id>, Vec<Id>) = loops.iter().map(|axis| (axis.variable, axis.end)).unzip();
        let table = graph.build(&variables, &shape, total);
        graph.index(table, index)
    })
}

#[derive(Clone, Copy)]
pub(super) enum Sum {
    /// The log weight of the bucket's states.
    Apart(Id),
    Chain(Chain),
}

impl Sum {
    pub fn of(graph: &mut Graph, bucket: &Bucket) -> Self {
        let (Some(axis), Some(previous)) = (bucket.chain, bucket.previous) else {
            return Sum::Apart(local(graph, bucket, &bucket.entries, |_, value| value));
        };
        let steps = Range { start: graph.int(1), ..bucket.plate[axis] };
        let is_alone = |entry: &&Entry| entry.states.iter().all(|pair| pair.1 != previous);
        let first = local(graph, bucket, bucket.entries.iter().filter(is_alone), |_, value| value);
        let later = local(graph, bucket, &bucket.entries, |_, value| value);
        let later = within(graph, later, &[steps]);
        let (linking, arriving): (Vec<Id>, Vec<Id>) =
            addends(graph, later).into_iter().partition(|&addend| graph.reachable(addend).contains(&previous.read));
        let [linking, arriving] = [linking, arriving].map(|addends| graph.total(&addends));
        Sum::Chain(Chain { own: bucket.own, previous, steps, first, linking, arriving })
    }
}

pub(super) fn weight_of(graph: &mut Graph, weight: Id, others: &[(Id, Id)], own: &[(Id, Id)]) -> Id {
    let assigned = assign(graph, weight, &[others, own].concat());
    log_weight(graph, assigned)
}

/// An element of observed data needs a sum only if it is a gap.
fn of_element(graph: &mut Graph, block: &Block, bucket: &Bucket, weight: Id, others: &[(Id, Id)]) -> Id {
    let at = |graph: &mut Graph, weight: Id, state: Id| weight_of(graph, weight, others, &[(bucket.own.read, state)]);
    let Some(data) = block.members[0].domain.data.filter(|_| !block.is_joint()) else {
        return log_total(graph, bucket.own, |graph, state| at(graph, weight, state));
    };
    let (known, first) = (graph.index(data, &bucket.place()), graph.int(0));
    let is_present = graph.is_number(known);
    let [present, missing] = [true, false].map(|holds| {
        let mut memo = Memo::from_iter([(is_present, graph.bool(holds))]);
        graph.transform(weight, &mut memo, &mut |_, id| id)
    });
    let (present, missing) =
        (at(graph, present, first), log_total(graph, bucket.own, |graph, state| at(graph, missing, state)));
    graph.select(is_present, present, missing)
}

/// The log weights of a chain.
#[derive(Clone, Copy)]
pub(super) struct Chain {
    pub own: State,
    pub previous: State,
    /// All but the first.
    pub steps: Range,
    first: Id,
    /// The parts of a later step that read the previous state, and the rest.
    pub linking: Id,
    arriving: Id,
}

impl Chain {
    /// The forward algorithm: for each step and state, the log weight of all paths that end there.
    pub fn forward(&self, graph: &mut Graph, others: &[(Id, Id)]) -> Id {
        let Chain { own, previous, steps, .. } = *self;
        let (passes, zero, before) = (graph.passes(steps), graph.int(0), graph.offset(steps.variable, -1));
        let rows = graph.offset(passes, 1);
        let history = graph.local(&[rows, own.count]);
        let first = own.each(graph, |graph, state| {
            let assigned = assign(graph, self.first, &[others, &[(own.read, state)]].concat());
            let at_start = graph.substitute(assigned, &[(steps.variable, zero)]);
            log_weight(graph, at_start)
        });
        let next = own.each(graph, |graph, state| {
            let reached = log_total(graph, previous, |graph, from| {
                let link = weight_of(graph, self.linking, others, &[(own.read, state), (previous.read, from)]);
                let so_far = graph.index(history, &[before, from]);
                if graph.as_real(link) == Some(f64::NEG_INFINITY) { link } else { graph.add(so_far, link) }
            });
            let arrival = weight_of(graph, self.arriving, others, &[(own.read, state)]);
            graph.add(reached, arrival)
        });
        let [first, next] = [(zero, first), (steps.variable, next)]
            .map(|(row, values)| graph.write(Write::Set, history, &[row], values));
        let statements = vec![first, graph.repeat(Order::Forward, steps, next)];
        let statements = graph.sequence(statements);
        graph.results(&[history], statements)[0]
    }

    fn total(&self, graph: &mut Graph, others: &[(Id, Id)]) -> Id {
        let (history, last, zero) = (self.forward(graph, others), graph.passes(self.steps), graph.int(0));
        let total = log_total(graph, self.own, |graph, state| graph.index(history, &[last, state]));
        let has_any = graph.less(zero, self.steps.end);
        graph.select_or(has_any, total, 0.0)
    }
}
