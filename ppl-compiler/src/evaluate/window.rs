//! Carries an array through a loop by keeping only what each pass assigns.
//!
//! The IR sets each element of a buffer once, so a loop keeps the state of every pass. For a whole array
//! that would cost its size in each pass. A window keeps only the elements in the loop's footprint, and
//! a read looks up which pass last assigned its element.

use super::elements::Sink;
use super::footprint::{Footprint, Reach};
use super::{Evaluator, Host};
use crate::ir::{Buffer, Graph, Id, Kind, Op, Order, Range, Reduction, Write};
use crate::model::Tensor;

pub(super) struct Window {
    pub buffer: Id,
    /// At most one is `Moving`. The buffer ends with those that are `Any`.
    axes: Vec<Reach>,
    keeps: Keeps,
    range: Range,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Keeps {
    /// The total that has been added to each element.
    Additions,
    /// A slot for each pass and each index on the moving axis, with the value as that pass ends.
    Slots,
    /// The value as each pass begins, and after the last.
    History,
}

impl Window {
    /// `None` if it would be no smaller than the whole array.
    pub fn new(graph: &mut Graph, footprint: Footprint, shape: &[Id], range: Range) -> Option<Self> {
        let Footprint { mut axes, only_adds, updates } = footprint;
        let has_steps = |graph: &Graph, indices: &[Id]| indices.iter().all(|&at| step(graph, at, range).is_some());
        let suits = |(reach, &extent): (&Reach, &Id)| match reach {
            Reach::Moving(indices) if only_adds => matches!(indices[..], [only] if step(graph, only, range).is_some()),
            // Updates through a lookup mostly return to a few elements, and then a search is slower than a history.
            Reach::Moving(indices) => has_steps(graph, indices) || !updates || extent == range.end,
            _ => false,
        };
        let moving = axes.iter().zip(shape).position(suits);
        for (axis, reach) in axes.iter_mut().enumerate() {
            if matches!(reach, Reach::Moving(_)) && Some(axis) != moving {
                *reach = Reach::Any;
            }
        }
        let passes = graph.passes(range);
        let (keeps, leading) = match moving.map(|axis| &axes[axis]) {
            Some(Reach::Moving(indices)) => (Keeps::Slots, Some(slot(graph, passes, indices.len(), 0))),
            _ if only_adds => (Keeps::Additions, None),
            _ if axes.iter().all(|reach| *reach == Reach::Any) => return None,
            _ => (Keeps::History, Some(graph.offset(passes, 1))),
        };
        let own = Vec::from_iter(leading.into_iter().chain(open(&axes, shape)));
        Some(Window { buffer: graph.local(&own), axes, keeps, range })
    }

    pub fn sink(&self) -> Option<Sink> {
        let has_axis = self.axes.iter().map(|reach| *reach == Reach::Any).collect();
        (self.keeps == Keeps::Additions).then_some(Sink { buffer: self.buffer, has_axis })
    }

    /// The part of a loop's body that adds to the buffer.
    pub fn additions(&self, graph: &mut Graph, body: Id) -> Id {
        graph.slice(body, &Vec::from_iter(graph.symbol(self.buffer).map(Buffer::Local)))
    }

    pub fn without_additions(&self, graph: &mut Graph, body: Id) -> Id {
        graph.map_leaves(body, &mut |graph, leaf| if graph.uses(leaf, self.buffer) { graph.nothing() } else { leaf })
    }

    /// The buffer's contents as an expression, if `step` fills one slot in each pass.
    pub fn as_array(&self, graph: &mut Graph, mut step: Id) -> Option<Id> {
        let mut variables = vec![self.range.variable];
        while let Kind::For(_) = graph.kind(step) {
            variables.push(graph.arguments(step)[0]);
            step = graph.body(step);
        }
        if self.keeps != Keeps::Slots || !matches!(graph.kind(step), Kind::Write(_)) {
            return None;
        }
        let (counter, shape) = (graph.add(self.range.start, self.range.variable), graph.shape(self.buffer));
        let element = graph.substitute(graph.arguments(step)[1], &[(self.range.variable, counter)]);
        Some(graph.build(&variables, &shape, element))
    }

    /// Whether one of the first `done` passes has assigned index `at` of the moving axis, and its last slot.
    fn last_slot(&self, graph: &mut Graph, indices: &[Id], (at, extent): (Id, Id), done: Id) -> (Id, Id) {
        let Some(steps) = Option::<Vec<i64>>::from_iter(indices.iter().map(|&own| step(graph, own, self.range))) else {
            return self.look_up_slot(graph, indices, (at, extent), done);
        };
        let found = Vec::from_iter(indices.iter().zip(steps).enumerate().map(|(position, (&index, step))| {
            let (reached, pass) = self.pass_that_reaches(graph, (index, step), (at, extent), done);
            (reached, slot(graph, pass, indices.len(), position))
        }));
        if let [only] = found[..] {
            return only;
        }
        let none = graph.int(-1);
        let last = found.into_iter().fold(none, |last, (reached, slot)| {
            let own = graph.select(reached, slot, none);
            graph.op(Op::Max, &[last, own])
        });
        (graph.less(none, last), last)
    }

    fn pass_that_reaches(
        &self,
        graph: &mut Graph,
        (index, step): (Id, i64),
        (at, extent): (Id, Id),
        done: Id,
    ) -> (Id, Id) {
        let Range { variable, start, end } = self.range;
        let [first, beyond] = [start, end].map(|pass| graph.substitute(index, &[(variable, pass)]));
        let (zero, size) = (graph.int(0), graph.int(step.saturating_abs()));
        if step == 0 {
            let conditions = [graph.equal(at, index), graph.less(zero, done)];
            return (graph.all(&conditions), graph.offset(done, -1));
        }
        let distance = if step > 0 { graph.sub(at, first) } else { graph.sub(first, at) };
        let pass = graph.op(Op::Quotient, &[distance, size]);
        let covered = graph.mul(pass, size);
        let mut conditions = vec![graph.equal(covered, distance)];
        // A read lies in its axis, so an end of the loop that is also the axis's needs no test.
        let ends = if step > 0 { [zero, extent] } else { [graph.offset(extent, -1), graph.int(-1)] };
        if first != ends[0] {
            conditions.push(graph.at_most(zero, distance));
        }
        if beyond != ends[1] || done != graph.passes(self.range) {
            conditions.push(graph.less(pass, done));
        }
        (graph.all(&conditions), pass)
    }

    /// A table gives the slot of an element that the loop assigns once. Any other needs a search.
    fn look_up_slot(&self, graph: &mut Graph, indices: &[Id], (at, extent): (Id, Id), done: Id) -> (Id, Id) {
        let (counts, slots, passes) = (graph.local(&[extent]), graph.local(&[extent]), graph.passes(self.range));
        let (each, one, none) = (graph.range(passes), graph.real(1.0), graph.real(-1.0));
        let (counter, mut writes, mut match_in_pass) = (graph.add(self.range.start, each.variable), Vec::new(), none);
        for (position, &index) in indices.iter().enumerate() {
            let index = graph.substitute(index, &[(self.range.variable, counter)]);
            let own = slot(graph, each.variable, indices.len(), position);
            let (following, here) = (graph.offset(own, 1), graph.equal(index, at));
            writes.push(graph.write(Write::Add, counts, &[index], one));
            writes.push(graph.write(Write::Add, slots, &[index], following));
            match_in_pass = graph.select(here, own, match_in_pass);
        }
        let writes = graph.sequence(writes);
        let fill = graph.repeat(Order::Forward, each, writes);
        let table = graph.results(&[counts, slots], fill);
        let [count, following] = [table[0], table[1]].map(|column| graph.index(column, &[at]));
        let is_repeated = graph.less(one, count);
        let earlier = graph.only_if(is_repeated, Range { end: done, ..each });
        let (searched, only) = (graph.reduce(Reduction::Max, earlier, match_in_pass), graph.sub(following, one));
        let (last, limit) = (graph.select(is_repeated, searched, only), slot(graph, done, indices.len(), 0));
        let conditions = [graph.less(none, last), graph.less(last, limit)];
        let last = graph.op(Op::Max, &[last, none]);
        (graph.all(&conditions), graph.op(Op::ToInt, &[last]))
    }
}

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    /// The array after `done` passes. Additions are only known after the last.
    pub(super) fn seen_through(&mut self, window: &Window, initial: Tensor, done: Id) -> Tensor {
        let shape = self.graph.shape(initial.node);
        self.unstored(&shape, initial.element, |evaluator, at| {
            let (graph, mut conditions) = (&mut evaluator.graph, Vec::new());
            let mut leading = (window.keeps == Keeps::History).then_some(done);
            for ((reach, &at), &extent) in window.axes.iter().zip(at).zip(&shape) {
                match reach {
                    Reach::Fixed(index) => conditions.push(graph.equal(at, *index)),
                    Reach::Moving(indices) => {
                        let (is_assigned, slot) = window.last_slot(graph, indices, (at, extent), done);
                        conditions.push(is_assigned);
                        leading = Some(slot);
                    }
                    Reach::Any => {}
                }
            }
            let mut kept =
                graph.index(window.buffer, &Vec::from_iter(leading.into_iter().chain(open(&window.axes, at))));
            let is_kept = graph.all(&conditions);
            if window.keeps == Keeps::Additions {
                let before = evaluator.part(initial, at).node;
                kept = evaluator.graph.add(before, kept);
            }
            evaluator.choose_element(is_kept, kept, initial, at)
        })
    }

    /// What fills the window's buffer before the loop, and what does as each pass ends with `next`.
    pub(super) fn fill_window(&mut self, window: &Window, initial: Tensor, next: Tensor) -> [Id; 2] {
        let (pass, nothing) = (self.graph.sub(window.range.variable, window.range.start), self.graph.nothing());
        let moving = window.axes.iter().find_map(|reach| if let Reach::Moving(own) = reach { Some(own) } else { None });
        match (window.keeps, moving) {
            (Keeps::Additions, _) => [nothing; 2],
            (_, Some(indices)) => {
                let writes = Vec::from_iter(indices.iter().enumerate().map(|(position, &index)| {
                    let slot = slot(&mut self.graph, pass, indices.len(), position);
                    self.copy_to_window(window, slot, next, index)
                }));
                [nothing, self.graph.sequence(writes)]
            }
            (_, None) => [(self.graph.int(0), initial), (self.graph.offset(pass, 1), next)]
                .map(|(slot, array)| self.copy_to_window(window, slot, array, slot)),
        }
    }

    /// `moving` is the index on the moving axis, if there is one.
    fn copy_to_window(&mut self, window: &Window, slot: Id, array: Tensor, moving: Id) -> Id {
        let (mut ranges, mut at) = (Vec::new(), Vec::new());
        for (reach, extent) in window.axes.iter().zip(self.graph.shape(array.node)) {
            at.push(match reach {
                Reach::Fixed(index) => *index,
                Reach::Moving(_) => moving,
                Reach::Any => {
                    ranges.push(self.graph.range(extent));
                    ranges[ranges.len() - 1].variable
                }
            });
        }
        let element = self.part(array, &at).node;
        let index = Vec::from_iter([slot].into_iter().chain(open(&window.axes, &at)));
        let write = self.graph.write(Write::Set, window.buffer, &index, element);
        self.graph.nest(&ranges, write)
    }
}

/// Those of `items`, one for each axis, whose axes the buffer has.
fn open<'i>(axes: &'i [Reach], items: &'i [Id]) -> impl Iterator<Item = Id> + 'i {
    axes.iter().zip(items).filter(|(reach, _)| **reach == Reach::Any).map(|(_, &item)| item)
}

fn slot(graph: &mut Graph, pass: Id, per_pass: usize, position: usize) -> Id {
    let per_pass = graph.int(per_pass as i64);
    let first = graph.mul(pass, per_pass);
    graph.offset(first, position as i64)
}

/// How far an index moves in each pass, if that is a constant.
fn step(graph: &Graph, index: Id, range: Range) -> Option<i64> {
    let mut terms = graph.linear_terms(index).0;
    terms.retain(|&(term, _)| graph.uses(term, range.variable));
    match terms[..] {
        [] => Some(0),
        [(only, times)] if only == range.variable => Some(times),
        _ => None,
    }
}
