//! Sums discrete unknowns out of the density, by variable elimination over whole arrays.
//!
//! The terms that read such unknowns are *factors*. The unknowns are laid out in *blocks*, each an array of states.
//! A *bucket* gathers the factors that read one block, and sums over that block's states: element by element, or
//! along a chain. What comes of it is one more factor, a *message*, which reads only blocks that are still to come.
//!
//! Where no order of buckets will do, elements are joined into larger states until one does. So every model has a
//! sum, and binding refuses those that are too large.

mod anchor;
mod block;
mod bucket;
mod domain;
mod draw;
mod factor;
mod local;
mod message;
mod pointwise;
mod size;
mod states;
mod threshold;

use crate::elaborate::Model;
use crate::ir::{Graph, Id, Step, Write};
use block::{Block, Layout};
use bucket::{Bucket, Change};
use domain::Domain;
use factor::{Factor, Source};

pub use pointwise::Observation;

/// Statements that write to `Graph::total_from` of a term, at the index of its event. They declare every buffer
/// that depends on a summed variable, but not those variables' own.
pub struct Stated {
    /// Each summed term's log density.
    pub terms: Id,
    /// The ends of the support, at each `~` of a summed variable.
    pub ends: [Id; 2],
}

pub struct Sums {
    domains: Vec<Domain>,
    blocks: Vec<Block>,
    /// In the order in which they are summed.
    buckets: Vec<Bucket>,
    /// What is left, which reads no state.
    factors: Vec<Factor>,
}

impl Sums {
    pub fn of(graph: &mut Graph, model: &Model, stated: &Stated) -> Self {
        let domains = domain::domains(graph, model, stated.ends);
        let written = factor::written(graph, stated.terms);
        let mut layout = Layout::apart(graph, model, &domains);
        loop {
            let blocks = layout.blocks(graph, model, &domains);
            let factors = factor::factors(graph, model, &blocks, &written);
            match eliminate(graph, model, &blocks, factors) {
                Ok((buckets, factors)) => return Sums { domains, blocks, buckets, factors },
                Err(change) => layout.make(change),
            }
        }
    }

    /// Adds the summed terms to what `target` gives for a term's position: a buffer, and an index in it.
    pub fn add(&self, graph: &mut Graph, target: impl Fn(&mut Graph, usize) -> (Id, Vec<Id>)) -> Id {
        let add = |factor: &Factor| {
            let (buffer, index) = target(graph, factor.origin);
            let write = graph.write(Write::Add, buffer, &index, factor.value);
            graph.under(&factor.steps, write)
        };
        let statements = self.factors.iter().map(add).collect();
        graph.sequence(statements)
    }

    /// A line of `explain()` for each sum.
    pub fn notes(&self, model: &Model) -> Vec<String> {
        let note = |bucket: &Bucket| {
            let block = &self.blocks[bucket.block];
            let how = match (bucket.chain, block.is_joint(), bucket.plate.is_empty()) {
                (Some(_), ..) => "along a chain, by the forward algorithm",
                (None, true, _) => "over every combination of the elements that are read together",
                (None, false, false) => "element by element",
                (None, false, true) => "over each value",
            };
            let is_running = bucket.entries.iter().any(|entry| entry.threshold.is_some());
            let running = if is_running { ", with running totals on each side of it" } else { "" };
            format!("the density sums out {} {how}{running}", block.names(model))
        };
        self.buckets.iter().map(note).collect()
    }
}

fn eliminate(
    graph: &mut Graph,
    model: &Model,
    blocks: &[Block],
    factors: Vec<Factor>,
) -> Result<(Vec<Bucket>, Vec<Factor>), Change> {
    let (mut pool, mut buckets) = (Vec::new(), Vec::<Bucket>::new());
    for factor in factors {
        factor::admit(graph, model, blocks, factor, &mut pool)?;
    }
    while buckets.len() < blocks.len() {
        let left = (0..blocks.len()).filter(|&block| buckets.iter().all(|done| done.block != block));
        let bucket = bucket::cheapest(graph, model, blocks, &pool, left.collect())?;
        pool.retain(|factor| !graph.uses(factor.value, blocks[bucket.block].buffer));
        let (value, plate) = (message::message(graph, blocks, &bucket), bucket.outer_plate());
        let origin = bucket.entries.iter().map(|entry| entry.factor.origin).max().unwrap_or(0);
        let steps = plate.into_iter().map(Step::Loop).collect();
        let message = Factor { steps, value, origin, source: Source::Message(buckets.len()) };
        factor::admit(graph, model, blocks, message, &mut pool)?;
        buckets.push(bucket);
    }
    Ok((buckets, pool))
}
