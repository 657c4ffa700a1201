//! Draws the states exactly, given the continuous unknowns: the block that was summed last comes first.

use super::Sums;
use super::block::{Block, Member};
use super::bucket::Bucket;
use super::message::{Chain, Sum, weight_of};
use super::states::{State, assign, log_weight, shifted_exponential};
use crate::elaborate::Model;
use crate::ir::{Buffer, Graph, Id, Op, Order, Reduction, Write};

/// A value is near a cap if it lies within this share of it.
const NEAR: f64 = 0.02;

impl Sums {
    /// Writes each summed variable's `Buffer::Values`, and in `Buffer::Terms` whether any element of it is near
    /// its cap. `uniform` is the position of that sampler.
    pub fn draw(&self, graph: &mut Graph, model: &Model, uniform: usize) -> Id {
        let mut statements = Vec::new();
        for bucket in self.buckets.iter().rev() {
            let block = &self.blocks[bucket.block];
            let drawer = Drawer { block, bucket, uniforms: uniforms(graph, block, uniform) };
            let draw = match Sum::of(graph, bucket) {
                Sum::Apart(weight) => drawer.write(graph, &bucket.place(), |graph, state| {
                    weight_of(graph, weight, &[], &[(bucket.own.read, state)])
                }),
                Sum::Chain(chain) => drawer.backwards(graph, chain),
            };
            statements.push(graph.nest(&bucket.outer_plate(), draw));
            statements.extend(block.members.iter().map(|member| publish(graph, model, block, member)));
        }
        let body = graph.sequence(statements);
        graph.scope(&Vec::from_iter(self.blocks.iter().map(|block| block.buffer)), body)
    }
}

/// One for each state. They have loops of their own, which unlike the rest cannot run in lanes.
fn uniforms(graph: &mut Graph, block: &Block, sampler: usize) -> Id {
    let (shape, start) = (graph.shape(block.buffer), graph.int(0));
    let (buffer, ranges) = (graph.local(&shape), Vec::from_iter(shape.iter().map(|&extent| graph.range(extent))));
    let index = Vec::from_iter(ranges.iter().map(|range| range.variable));
    let counter = index.iter().fold(start, |counter, &at| graph.op(Op::Count, &[counter, at]));
    let draw = graph.op(Op::Draw { sampler, variable: block.members[0].domain.variable }, &[counter]);
    let write = graph.write(Write::Set, buffer, &index, draw);
    let fill = ranges.iter().rev().fold(write, |body, &range| graph.repeat(Order::Leading, range, body));
    graph.results(&[buffer], fill)[0]
}

struct Drawer<'a> {
    block: &'a Block,
    bucket: &'a Bucket,
    uniforms: Id,
}

impl Drawer<'_> {
    fn write(&self, graph: &mut Graph, index: &[Id], weight: impl FnMut(&mut Graph, Id) -> Id) -> Id {
        let (weights, uniform) = (self.bucket.own.each(graph, weight), graph.index(self.uniforms, index));
        let state = pick(graph, self.bucket.own, weights, uniform);
        graph.write(Write::Set, self.block.buffer, index, state)
    }

    /// The last state follows the forward weights, and each before it those weights and its successor.
    fn backwards(&self, graph: &mut Graph, chain: Chain) -> Id {
        let (history, passes, step) = (chain.forward(graph, &[]), graph.range(chain.steps.end), chain.steps.variable);
        let following = graph.sub(passes.end, passes.variable);
        let (here, has_successor) = (graph.offset(following, -1), graph.less(passes.start, passes.variable));
        let index = Vec::from_iter(self.bucket.place().into_iter().map(|at| if at == step { here } else { at }));
        let write = self.write(graph, &index, |graph, state| {
            let link = assign(graph, chain.linking, &[(chain.previous.read, state)]);
            let link = graph.substitute(link, &[(step, following)]);
            let link = log_weight(graph, link);
            let (link, so_far) = (graph.select_or(has_successor, link, 0.0), graph.index(history, &[here, state]));
            graph.add(so_far, link)
        });
        graph.repeat(Order::Forward, passes, write)
    }
}

/// The first state at which the running total of the weights reaches a share of the whole.
fn pick(graph: &mut Graph, state: State, log_weights: Id, share: Id) -> Id {
    let range = graph.range(state.count);
    let own = graph.index(log_weights, &[range.variable]);
    let greatest = graph.reduce(Reduction::Max, range, own);
    let weights = state.each(graph, |graph, at| {
        let own = graph.index(log_weights, &[at]);
        shifted_exponential(graph, own, greatest)
    });
    let totals = match state.cases(graph) {
        None => graph.running_totals(weights),
        Some(_) => {
            let mut so_far = graph.real(0.0);
            state.each(graph, |graph, at| {
                let own = graph.index(weights, &[at]);
                so_far = graph.add(so_far, own);
                so_far
            })
        }
    };
    let last = graph.offset(state.count, -1);
    let [whole, own] = [last, range.variable].map(|at| graph.index(totals, &[at]));
    let goal = graph.mul(share, whole);
    let is_short = graph.less(own, goal);
    let passed = graph.as_number(is_short);
    graph.sum(range, passed)
}

fn publish(graph: &mut Graph, model: &Model, block: &Block, member: &Member) -> Id {
    let (variable, values) = (member.domain.variable, block.values(graph, model, member));
    let shape = graph.shape(values);
    let output = graph.buffer(Buffer::Values(variable), &shape);
    let write = graph.write(Write::Set, output, &[], values);
    let Some(cap) = model.variables[variable].cap else { return write };
    let ((ranges, value), cap) = (graph.each_element(values), model.as_bound(graph, cap));
    let (size, distance) = (graph.op(Op::Abs, &[cap]), graph.sub(cap, value));
    let margin = graph.scale(NEAR, size);
    let mut is_clear = graph.less(margin, distance);
    if let Some(data) = member.domain.data {
        let known = graph.index(data, &Vec::from_iter(ranges.iter().map(|range| range.variable)));
        let is_present = graph.is_number(known);
        is_clear = graph.op(Op::Or, &[is_present, is_clear]);
    }
    let all_clear = graph.always(&ranges, is_clear);
    let is_near = [member.domain.is_cut, graph.not(all_clear)];
    let (is_near, [count, place]) =
        (graph.all(&is_near), [model.variables.len(), variable].map(|number| graph.int(number as i64)));
    let flags = graph.buffer(Buffer::Terms, &[count]);
    let flag = graph.write(Write::Set, flags, &[place], is_near);
    graph.sequence(vec![write, flag])
}
