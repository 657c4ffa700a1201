//! Adds up the data of a sum that is needed whole, as one inside a `log_sum_exp` is, if its latents stay the same.

use crate::ir::loops::rewrite_in_loops;
use crate::ir::{Graph, Id, Kind, Op, Range, Reduction, Step};
use crate::optimise::Log;
use crate::optimise::terms::{Product, is_linear, multiply};

/// A larger body is not taken apart.
const MAX_SIZE: usize = 1024;

pub(super) fn out_of_inner_sums(graph: &mut Graph, statement: Id, log: &mut Log) -> Id {
    rewrite_in_loops(graph, statement, &mut |graph, id, around| {
        if *graph.kind(id) != Kind::Reduce(Reduction::Sum)
            || around.is_empty()
            || graph.is_data(id)
            || graph.size(id) > MAX_SIZE
        {
            return None;
        }
        let mut parts = Parts { range: graph.range_of(id), data: Vec::new(), weighted: Vec::new(), rest: Vec::new() };
        parts.add(graph, graph.body(id), 1.0, &[]);
        // A loop that must run anyway gains little by losing some addends.
        if parts.weighted.is_empty() || parts.rest.iter().any(|(guards, _)| guards.is_empty()) {
            return None;
        }
        log.note(format!("an inner sum over {} adds up its data beforehand", log.subject(graph, id)));
        Some(parts.total(graph))
    })
}

/// The addends of one pass.
struct Parts {
    range: Range,
    data: Vec<Id>,
    /// What is the same in every pass, and the data that multiplies it.
    weighted: Vec<(Id, Id)>,
    /// The others, each under its conditions on data.
    rest: Vec<(Vec<Step>, Id)>,
}

impl Parts {
    fn add(&mut self, graph: &mut Graph, value: Id, sign: f64, guards: &[Step]) {
        let (kind, arguments) = graph.parts(value);
        match kind {
            _ if graph.is_data(value) => {
                let signed = graph.scale(sign, value);
                self.data.push(graph.sum_under(guards, signed));
            }
            Kind::Op(op @ (Op::Add | Op::Sub))
                if graph.uses(value, self.range.variable) && !is_linear(graph, value) =>
            {
                self.add(graph, arguments[0], sign, guards);
                self.add(graph, arguments[1], if op == Op::Sub { -sign } else { sign }, guards);
            }
            Kind::If
                if graph.is_data(arguments[0])
                    && graph.uses(value, self.range.variable)
                    && self.can_gain(graph, value) =>
            {
                for (condition, side) in [(arguments[0], arguments[1]), (graph.not(arguments[0]), arguments[2])] {
                    self.add(graph, side, sign, &[guards, &[Step::Guard(condition)]].concat());
                }
            }
            _ => self.add_product(graph, value, sign, guards),
        }
    }

    /// Whether a branch has a side with no call in it, which is what the other side may be a rare stand-in for.
    fn can_gain(&self, graph: &Graph, branch: Id) -> bool {
        let is_work =
            |&id: &Id| graph.kind(id).is_costly() && graph.uses(id, self.range.variable) && !graph.is_data(id);
        graph.arguments(branch)[1..].iter().any(|&side| !graph.reachable(side).iter().any(is_work))
    }

    fn add_product(&mut self, graph: &mut Graph, value: Id, sign: f64, guards: &[Step]) {
        let Product { constant, factors } = Product::of(graph, value);
        let (data, latent): (Vec<_>, Vec<_>) = factors.into_iter().partition(|&(factor, _)| graph.is_data(factor));
        if latent.iter().any(|&(factor, _)| graph.uses(factor, self.range.variable)) {
            let signed = graph.scale(sign, value);
            return match self.rest.iter_mut().find(|(own, _)| own == guards) {
                Some((_, others)) => *others = graph.add(*others, signed),
                None => self.rest.push((guards.to_vec(), signed)),
            };
        }
        let (weight, steady) = (multiply(graph, &data), multiply(graph, &latent));
        let weight = graph.scale(sign * constant, weight);
        let weight = graph.sum_under(guards, weight);
        match self.weighted.iter_mut().find(|(own, _)| *own == steady) {
            Some((_, others)) => *others = graph.add(*others, weight),
            None => self.weighted.push((steady, weight)),
        }
    }

    fn total(self, graph: &mut Graph) -> Id {
        let (each, data, one) = ([Step::Loop(self.range)], graph.total(&self.data), graph.real(1.0));
        let mut parts = vec![graph.sum_under(&each, data)];
        for (steady, weight) in self.weighted {
            let weight = graph.sum_under(&each, weight);
            let (is_used, product) = (graph.op(Op::Nonzero, &[weight]), graph.mul(weight, steady));
            parts.push(graph.select_or(is_used, product, 0.0));
        }
        let (passes, values): (Vec<Id>, Vec<Id>) = self
            .rest
            .iter()
            .map(|(guards, value)| (graph.sum_under(guards, one), graph.sum_under(guards, *value)))
            .unzip();
        let [passes, rest] = [passes, values].map(|parts| {
            let total = graph.total(&parts);
            graph.sum(self.range, total)
        });
        let is_reached = graph.op(Op::Nonzero, &[passes]);
        parts.push(graph.select_or(is_reached, rest, 0.0));
        graph.total(&parts)
    }
}
