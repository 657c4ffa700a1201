//! Gathers the factors that read one block, and chooses which block to sum next.

use super::block::Block;
use super::factor::Factor;
use super::states::State;
use super::threshold::Threshold;
use crate::elaborate::Model;
use crate::ir::{Graph, Id, Memo, Range};

/// What the layout needs before the sums can be done.
#[derive(Clone, Copy)]
pub(super) enum Change {
    /// One state must span this axis of a block.
    Span { block: usize, axis: usize },
    /// Two blocks with the same axes must be one. The earlier comes first.
    Join(usize, usize),
}

pub(super) struct Bucket {
    pub block: usize,
    /// A loop over each axis of the block. The states below are in terms of these.
    pub plate: Vec<Range>,
    /// The axis along which factors read neighbours.
    pub chain: Option<usize>,
    pub own: State,
    pub previous: Option<State>,
    /// Those of other blocks.
    pub others: Vec<State>,
    pub entries: Vec<Entry>,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub factor: Factor,
    /// The element of the block that each pass belongs to: of two neighbours, the later.
    pub index: Vec<Id>,
    /// Each of the factor's reads, and the bucket's state that it is.
    pub states: Vec<(Id, State)>,
    pub threshold: Option<Threshold>,
}

impl Bucket {
    /// The loops that the message runs in.
    pub fn outer_plate(&self) -> Vec<Range> {
        self.without_chain(&self.plate)
    }

    pub fn without_chain<T: Copy>(&self, axes: &[T]) -> Vec<T> {
        (0..axes.len()).filter(|&axis| Some(axis) != self.chain).map(|axis| axes[axis]).collect()
    }

    pub fn place(&self) -> Vec<Id> {
        self.plate.iter().map(|axis| axis.variable).collect()
    }

    /// All that its factors read: the others, the previous one, and its own.
    pub fn states(&self) -> Vec<State> {
        self.others.iter().copied().chain(self.previous).chain([self.own]).collect()
    }
}

/// The bucket that leaves the smallest message, among those of the blocks that are `left`.
pub(super) fn cheapest(
    graph: &mut Graph,
    model: &Model,
    blocks: &[Block],
    pool: &[Factor],
    left: Vec<usize>,
) -> Result<Bucket, Change> {
    let (mut ready, mut waiting) = (Vec::new(), Vec::new());
    for block in left {
        let mut bucket = gather(graph, blocks, pool, block)?;
        match relate(graph, blocks, &mut bucket) {
            Some(()) => ready.push(bucket),
            None => waiting.push(bucket),
        }
    }
    let cost = |bucket: &Bucket| (bucket.others.len(), usize::MAX - bucket.plate.len(), usize::MAX - bucket.block);
    let Some(mut bucket) = ready.into_iter().min_by_key(cost) else { return Err(way_out(graph, blocks, &waiting)) };
    for entry in bucket.entries.iter_mut().filter(|_| bucket.chain.is_none()) {
        entry.threshold = Threshold::of(graph, model, entry, bucket.own);
    }
    Ok(bucket)
}

/// Chains that run side by side become one. Failing that, an axis is given up.
fn way_out(graph: &Graph, blocks: &[Block], waiting: &[Bucket]) -> Change {
    for (position, later) in waiting.iter().enumerate().filter(|(_, bucket)| bucket.chain.is_some()) {
        let is_beside = |earlier: &&Bucket| {
            let [own, other] = [earlier.block, later.block].map(|block| blocks[block].buffer);
            earlier.chain == later.chain
                && graph.arguments(own) == graph.arguments(other)
                && later.entries.iter().any(|entry| graph.uses(entry.factor.value, own))
        };
        if let Some(earlier) = waiting[..position].iter().find(is_beside) {
            return Change::Join(earlier.block, later.block);
        }
    }
    // A block with no axes waits only for one that has some.
    let with_axes = waiting.iter().filter(|bucket| !bucket.plate.is_empty());
    let bucket = with_axes.min_by_key(|bucket| (bucket.chain.is_some(), bucket.plate.len())).unwrap_or(&waiting[0]);
    let axis = (0..bucket.plate.len()).rfind(|&axis| Some(axis) != bucket.chain).unwrap_or(0);
    Change::Span { block: bucket.block, axis }
}

/// A bucket whose entries know only the block's own states.
fn gather(graph: &mut Graph, blocks: &[Block], pool: &[Factor], block: usize) -> Result<Bucket, Change> {
    let plate = Vec::from_iter(graph.shape(blocks[block].buffer).into_iter().map(|extent| graph.range(extent)));
    let own = blocks[block].state(graph, block, &Vec::from_iter(plate.iter().map(|axis| axis.variable)));
    let mut bucket = Bucket { block, plate, chain: None, own, previous: None, others: Vec::new(), entries: Vec::new() };
    for factor in pool {
        let reads = super::factor::reads_of(graph, factor.value, blocks[block].buffer);
        let indices = Vec::from_iter(reads.iter().map(|&read| graph.arguments(read)[1..].to_vec()));
        let Some(first) = indices.first() else { continue };
        let differing =
            Vec::from_iter((0..first.len()).filter(|&axis| indices.iter().any(|index| index[axis] != first[axis])));
        let mut states = vec![(reads[0], own)];
        if let Some(&axis) = differing.last() {
            let step = graph.difference(indices[1][axis], first[axis]).filter(|step| step.abs() == 1);
            if step.is_none() || reads.len() > 2 || differing.len() > 1 || *bucket.chain.get_or_insert(axis) != axis {
                return Err(Change::Span { block, axis: farthest_axis(graph, &indices, &differing) });
            }
            let mut before = bucket.place();
            before[axis] = graph.offset(before[axis], -1);
            let (previous, later) = (blocks[block].state(graph, block, &before), usize::from(step == Some(1)));
            (bucket.previous, states) = (Some(previous), vec![(reads[later], own), (reads[1 - later], previous)]);
        }
        let index = graph.arguments(states[0].0)[1..].to_vec();
        bucket.entries.push(Entry { factor: factor.clone(), index, states, threshold: None });
    }
    Ok(bucket)
}

/// One of the `differing` axes, and if there is one along which the indices are not just neighbours, that one.
fn farthest_axis(graph: &mut Graph, indices: &[Vec<Id>], differing: &[usize]) -> usize {
    let is_far = |&axis: &usize| {
        let pairs = indices.iter().flat_map(|one| indices.iter().map(move |other| (one[axis], other[axis])));
        Vec::from_iter(pairs).into_iter().any(|(one, other)| graph.difference(one, other).is_none_or(|step| step > 1))
    };
    differing.iter().copied().find(is_far).unwrap_or(differing[differing.len() - 1])
}

/// Finds the states of other blocks in terms of the plate. `None` if one element of this block meets many of theirs.
fn relate(graph: &mut Graph, blocks: &[Block], bucket: &mut Bucket) -> Option<()> {
    let place = bucket.place();
    // An entry such as that of `z[0]` does not show which states go with which, so it follows the others.
    bucket.entries.sort_by_key(|entry| entry.index.iter().filter(|&&at| graph.free(at).is_empty()).count());
    for entry in &mut bucket.entries {
        let at_entry = Vec::from_iter(place.iter().copied().zip(entry.index.iter().copied()));
        for state in entry.factor.states(graph, blocks).into_iter().filter(|state| state.block != bucket.block) {
            let known =
                bucket.others.iter().copied().find(|other| graph.substitute(other.read, &at_entry) == state.read);
            let other = known.or_else(|| {
                let axes =
                    graph.shape(blocks[state.block].buffer).into_iter().zip(graph.arguments(state.read)[1..].to_vec());
                let index = axes
                    .map(|(extent, at)| on_plate(graph, entry, &bucket.plate, at, extent))
                    .collect::<Option<Vec<Id>>>()?;
                Some(blocks[state.block].state(graph, state.block, &index))
            })?;
            bucket.others.extend(known.is_none().then_some(other));
            entry.states.push((state.read, other));
        }
    }
    let along_chain = |other: &State| bucket.chain.is_some_and(|axis| graph.uses(other.read, place[axis]));
    (!bucket.others.iter().any(along_chain)).then_some(())
}

/// An index into an axis of `extent`, as a function of the element that an entry's pass belongs to.
fn on_plate(graph: &mut Graph, entry: &Entry, plate: &[Range], at: Id, extent: Id) -> Option<Id> {
    let loops = entry.factor.loops();
    let moves = |graph: &Graph, id: Id| loops.iter().any(|range| graph.uses(id, range.variable));
    for (&own, axis) in entry.index.iter().zip(plate) {
        let gap = graph.sub(at, own);
        let follows =
            if moves(graph, own) { !moves(graph, gap) } else { axis.end == extent && graph.as_int(gap) == Some(0) };
        if follows {
            return Some(graph.add(axis.variable, gap));
        }
    }
    let keys = entry.index.iter().zip(plate).filter(|&(&own, _)| moves(graph, own));
    let mut memo: Memo = keys.map(|(&own, axis)| (own, axis.variable)).collect();
    let replaced = graph.transform(at, &mut memo, &mut |_, id| id);
    (!moves(graph, replaced)).then_some(replaced)
}
