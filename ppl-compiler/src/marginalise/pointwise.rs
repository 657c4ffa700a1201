//! The log likelihood of each observation in the summed model: its probability given all the others.
//!
//! That is the whole sum over the same sum without the observation. Leaving a factor out takes a subtraction, which
//! minus infinity would spoil, so the factors that rule a state out are counted apart from the rest.

use super::Sums;
use super::bucket::{Bucket, Entry};
use super::factor::Source;
use super::local::local;
use super::states::{State, assign, log_add, log_sum};
use super::threshold::Threshold;
use crate::ir::{Graph, Id, Op, Order, Range, Step, Write};

/// One observed event.
pub struct Observation<'a> {
    /// Its term, by position.
    pub origin: usize,
    pub index: &'a [Id],
    pub log_likelihood: Id,
}

impl Sums {
    /// Runs the statement that `report` makes, for each observed event that is inside a sum.
    pub fn pointwise(&self, graph: &mut Graph, report: &mut dyn FnMut(&mut Graph, Observation) -> Id) -> Id {
        // For each bucket, the log weight that all else gives to the other states that it reads.
        let outside = self.buckets.iter().map(|bucket| {
            let extents = bucket.outer_plate().into_iter().map(|axis| axis.end);
            graph.local(&Vec::from_iter(extents.chain(bucket.others.iter().map(|state| state.count))))
        });
        let (outside, mut statements): (Vec<Id>, _) = (outside.collect(), Vec::new());
        for factor in &self.factors {
            if let Source::Observation { index, rest } = &factor.source {
                let log_likelihood = graph.add(*rest, factor.value);
                let statement = report(graph, Observation { origin: factor.origin, index, log_likelihood });
                statements.push(graph.under(&factor.steps, statement));
            }
        }
        for (position, bucket) in self.buckets.iter().enumerate().rev() {
            let tables = Tables::of(graph, bucket, outside[position]);
            for entry in &bucket.entries {
                let statement = match &entry.factor.source {
                    Source::Observation { index, rest } => {
                        let ratio = tables.log_ratio(graph, entry);
                        let log_likelihood = graph.add(*rest, ratio);
                        report(graph, Observation { origin: entry.factor.origin, index, log_likelihood })
                    }
                    &Source::Message(child) => tables.pass_down(graph, entry, &self.buckets[child], outside[child]),
                    Source::Written(_) | Source::Other => continue,
                };
                statements.push(graph.under(&entry.factor.steps, statement));
            }
        }
        let body = graph.sequence(statements);
        graph.scope(&outside, body)
    }
}

fn is_possible(graph: &mut Graph, value: Id) -> Id {
    let never = graph.real(f64::NEG_INFINITY);
    graph.less(never, value)
}

fn finite_part(graph: &mut Graph, value: Id) -> Id {
    let is_possible = is_possible(graph, value);
    graph.select_or(is_possible, value, 0.0)
}

fn vetoes(graph: &mut Graph, value: Id) -> Id {
    let is_possible = is_possible(graph, value);
    let is_veto = graph.not(is_possible);
    graph.as_number(is_veto)
}

fn log_sum_over(graph: &mut Graph, ranges: &[Range], weight: Id) -> Id {
    ranges.iter().rev().fold(weight, |inner, &range| log_sum(graph, range, inner))
}

fn variables(ranges: &[Range]) -> Vec<Id> {
    ranges.iter().map(|range| range.variable).collect()
}

fn table(graph: &mut Graph, axes: &[Range], element: Id) -> Id {
    graph.build(&variables(axes), &Vec::from_iter(axes.iter().map(|axis| axis.end)), element)
}

/// The log weight of the whole model, at each element of a bucket's plate and each value of its states.
struct Tables<'a> {
    bucket: &'a Bucket,
    /// Without the factors that rule the states out.
    finite: Id,
    /// How many of the bucket's own factors do that.
    vetoes: Id,
}

impl<'a> Tables<'a> {
    fn of(graph: &mut Graph, bucket: &'a Bucket, outside: Id) -> Self {
        let ranges = Vec::from_iter(bucket.states().iter().map(|state| graph.range(state.count)));
        let values = Vec::from_iter(bucket.states().iter().map(|state| state.read).zip(variables(&ranges)));
        let axes = [&bucket.plate[..], &ranges].concat();
        let [finite, vetoes] = [finite_part, vetoes].map(|part| {
            let sum = local(graph, bucket, &bucket.entries, part);
            let sum = assign(graph, sum, &values);
            table(graph, &axes, sum)
        });
        let own = Tables { bucket, finite, vetoes };
        let outer = [&bucket.outer_plate()[..], &ranges[..bucket.others.len()]].concat();
        let mut parts = vec![graph.index(finite, &variables(&axes)), graph.index(outside, &variables(&outer))];
        if let Some(axis) = bucket.chain {
            parts.extend([true, false].map(|is_before| own.along_chain(graph, &axes, axis, &outer, is_before)));
        }
        let whole = graph.total(&parts);
        Tables { finite: table(graph, &axes, whole), ..own }
    }

    /// The log weight at an index, if just `allowed` factors rule it out.
    fn weight(&self, graph: &mut Graph, index: &[Id], allowed: Id) -> Id {
        let (finite, vetoes) = (graph.index(self.finite, index), graph.index(self.vetoes, index));
        let is_allowed = graph.equal(vetoes, allowed);
        graph.select_or(is_allowed, finite, f64::NEG_INFINITY)
    }

    /// The log weight of the steps before one, given its previous state; or of those after, given its own.
    fn along_chain(&self, graph: &mut Graph, axes: &[Range], axis: usize, outer: &[Range], is_before: bool) -> Id {
        let (steps, [previous, own]) = (axes[axis], [axes[axes.len() - 2], axes[axes.len() - 1]]);
        let (kept, summed) = if is_before { (own, previous) } else { (previous, own) };
        let (last, rows, zero) = (graph.offset(steps.end, -1), graph.offset(steps.end, 1), graph.real(0.0));
        let buffer = graph.local(&Vec::from_iter(outer.iter().map(|axis| axis.end).chain([rows, own.end])));
        let at = |row: Id, state: Range| [variables(outer), vec![row, state.variable]].concat();
        // The first step has no previous state, so all of them weigh the same there, which no ratio sees.
        let start = graph.write(Write::Set, buffer, &at(steps.start, kept), zero);
        let (step, next) =
            (if is_before { steps.variable } else { graph.sub(last, steps.variable) }, graph.offset(steps.variable, 1));
        let mut index = variables(axes);
        index[axis] = step;
        let (weight, so_far) = (self.weight(graph, &index, zero), graph.index(buffer, &at(steps.variable, summed)));
        let path = graph.add(so_far, weight);
        let total = log_sum(graph, summed, path);
        let write = graph.write(Write::Set, buffer, &at(next, kept), total);
        let statements = vec![graph.nest(&[kept], start), graph.nest(&[steps, kept], write)];
        let statements = graph.sequence(statements);
        let fill = graph.nest(outer, statements);
        let filled = graph.results(&[buffer], fill)[0];
        graph.index(filled, &at(step, summed))
    }

    /// An entry's value and the weight of all else, where the bucket's states have these values.
    fn without(&self, graph: &mut Graph, entry: &Entry, values: &[Id]) -> (Id, Id) {
        let value = self.assigned(graph, entry, entry.factor.value, values);
        let (own_vetoes, own) = (vetoes(graph, value), finite_part(graph, value));
        let weight = self.weight(graph, &[&entry.index[..], values].concat(), own_vetoes);
        (value, graph.sub(weight, own))
    }

    fn assigned(&self, graph: &mut Graph, entry: &Entry, value: Id, values: &[Id]) -> Id {
        let states = self.bucket.states();
        let of_read = |&(read, state): &(Id, State)| Some((read, values[states.iter().position(|&own| own == state)?]));
        assign(graph, value, &Vec::from_iter(entry.states.iter().filter_map(of_read)))
    }

    fn log_ratio(&self, graph: &mut Graph, entry: &Entry) -> Id {
        let mut ranges = Vec::from_iter(self.bucket.states().iter().map(|state| graph.range(state.count)));
        let with_and_without = |graph: &mut Graph, (value, rest): (Id, Id)| {
            let value = graph.never_nan(value);
            [graph.add(value, rest), rest]
        };
        let weights = match &entry.threshold {
            Some(threshold) => {
                let [lower, upper] =
                    self.on_each_side(graph, entry, threshold, &ranges).map(|side| with_and_without(graph, side));
                ranges.pop();
                [0, 1].map(|at| log_add(graph, [lower[at], upper[at]]))
            }
            None => {
                let parts = self.without(graph, entry, &variables(&ranges));
                with_and_without(graph, parts)
            }
        };
        let [with, without] = weights.map(|weight| log_sum_over(graph, &ranges, weight));
        graph.sub(with, without)
    }

    /// `without` for all the states below a threshold together, and for all the others.
    fn on_each_side(&self, graph: &mut Graph, entry: &Entry, threshold: &Threshold, ranges: &[Range]) -> [(Id, Id); 2] {
        let (count, others) = (self.bucket.own.count, variables(&ranges[..ranges.len() - 1]));
        let (sides, above) = (threshold.sides(graph, entry.factor.value), graph.sub(count, threshold.point));
        [(sides[0], threshold.point, false), (sides[1], above, true)].map(|(value, states, is_upper)| {
            let value = self.assigned(graph, entry, value, &variables(ranges));
            let (own_vetoes, own, totals) =
                (vetoes(graph, value), finite_part(graph, value), self.running(graph, is_upper));
            let own_vetoes = graph.op(Op::ToInt, &[own_vetoes]);
            let weight = graph.index(totals, &[&entry.index[..], &others, &[own_vetoes, states]].concat());
            (value, graph.sub(weight, own))
        })
    }

    /// The log total weight of the first or the last so many own states, among those with no veto or with one.
    fn running(&self, graph: &mut Graph, from_the_end: bool) -> Id {
        let (own, two, never) = (self.bucket.own, graph.int(2), graph.real(f64::NEG_INFINITY));
        let others = Vec::from_iter(self.bucket.others.iter().map(|state| graph.range(state.count)));
        let (outer, allowed, passes) =
            ([&self.bucket.plate[..], &others].concat(), graph.range(two), graph.range(own.count));
        let (rows, last, next) =
            (graph.offset(own.count, 1), graph.offset(own.count, -1), graph.offset(passes.variable, 1));
        let buffer = graph.local(&Vec::from_iter(outer.iter().map(|axis| axis.end).chain([two, rows])));
        let at = |row: Id| [variables(&outer), vec![allowed.variable, row]].concat();
        let state = if from_the_end { graph.sub(last, passes.variable) } else { passes.variable };
        let vetoes = graph.as_number(allowed.variable);
        let weights = [
            graph.index(buffer, &at(passes.variable)),
            self.weight(graph, &[variables(&outer), vec![state]].concat(), vetoes),
        ];
        let total = log_add(graph, weights);
        let step = graph.write(Write::Set, buffer, &at(next), total);
        let statements =
            vec![graph.write(Write::Set, buffer, &at(passes.start), never), graph.repeat(Order::Forward, passes, step)];
        let statements = graph.sequence(statements);
        let fill = graph.nest(&[&outer[..], &[allowed]].concat(), statements);
        graph.results(&[buffer], fill)[0]
    }

    /// Fills in the weight of all else for the bucket whose message is this entry.
    fn pass_down(&self, graph: &mut Graph, entry: &Entry, child: &Bucket, outside: Id) -> Id {
        let kept = Vec::from_iter(child.others.iter().map(|state| graph.range(state.count)));
        let (mut values, mut summed) = (Vec::new(), Vec::new());
        for state in self.bucket.states() {
            let is_same = |other: &State| entry.states.contains(&(other.read, state));
            values.push(match child.others.iter().position(is_same) {
                Some(position) => kept[position].variable,
                None => {
                    summed.push(graph.range(state.count));
                    summed[summed.len() - 1].variable
                }
            });
        }
        let rest = self.without(graph, entry, &values).1;
        let total = log_sum_over(graph, &summed, rest);
        let add = graph.write(Write::Add, outside, &variables(&[&child.outer_plate()[..], &kept].concat()), total);
        graph.under(&Vec::from_iter(kept.into_iter().map(Step::Loop)), add)
    }
}
