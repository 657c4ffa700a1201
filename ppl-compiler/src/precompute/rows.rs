//! Caches a value for each pass of the loops that it uses, laid out so that lanes load neighbours.

use super::{Cache, is_worth_storing};
use crate::ir::loops::{Stride, stride, tabulate};
use crate::ir::{Graph, Id, Kind, Op, Range, Reduction};

/// A cache that may outgrow the data, as every pair of two long axes would, has at most this many
/// elements, which is 128 MB. A larger one is left empty, and its values are computed each time.
const MAX_ELEMENTS: f64 = (1 << 24) as f64;

/// The numbers in a line of the processor's cache.
const LINE: i64 = 8;

impl Cache {
    pub(super) fn by_row(&mut self, graph: &mut Graph, id: Id, context: &[(Range, bool)]) -> Option<Id> {
        let lanes = context.iter().find(|&&(_, lanes)| lanes).map(|(range, _)| range.variable);
        let around = Vec::from_iter(context.iter().map(|&(range, _)| when_it_runs(graph, range).0));
        let ranges = Vec::from_iter(around.iter().copied().filter(|range| graph.uses(id, range.variable)));
        let is_box = ranges.iter().all(|&range| graph.is_fixed(range));
        let (kind, arguments) = graph.parts(id);
        let is_plain_read = kind == Kind::Index && graph.size(id) == 0 && graph.free(arguments[0]).is_empty();
        let stored = if is_plain_read {
            let lanes =
                lanes.filter(|&lanes| stride(graph, arguments[0], &arguments[1..], lanes) == Stride::Elsewhere)?;
            match self.turned(graph, arguments[0], &arguments[1..], lanes, context) {
                Some(turned) => turned,
                None if is_box && has_own_axes(graph, id, &ranges) => {
                    self.tabulated(graph, id, ranges, Some(lanes), context)
                }
                None => return None,
            }
        } else {
            let is_contiguous = |graph: &mut Graph| {
                let is_next =
                    lanes.is_none_or(|lanes| stride(graph, arguments[0], &arguments[1..], lanes) != Stride::Elsewhere);
                is_next && graph.free(arguments[0]).is_empty()
            };
            if !(if kind == Kind::Index { !is_contiguous(graph) } else { is_worth_storing(graph, id) }) {
                return None;
            }
            let spans = |&read: &Id| *graph.kind(read) == Kind::Index && has_own_axes(graph, read, &ranges);
            let is_bounded = is_box && ranges.len() == 1 || graph.reachable(id).iter().any(spans);
            let (value, ranges) = hull(graph, id, &ranges, &around)?;
            match is_bounded {
                true => self.tabulated(graph, value, ranges, lanes, context),
                false if graph.is_costly(id) => {
                    return Some(self.if_it_fits(graph, [id, value], ranges, lanes, context));
                }
                false => return None,
            }
        };
        Some(graph.restore(stored, graph.ty(id)))
    }

    fn tabulated(
        &mut self,
        graph: &mut Graph,
        value: Id,
        mut ranges: Vec<Range>,
        lanes: Option<Id>,
        context: &[(Range, bool)],
    ) -> Id {
        ranges.sort_by_key(|range| Some(range.variable) == lanes);
        let (array, index) = tabulate(graph, value, &ranges, &mut self.variables);
        self.element(graph, array, &index, context)
    }

    fn element(&mut self, graph: &mut Graph, array: Id, index: &[Id], context: &[(Range, bool)]) -> Id {
        let conditions = Vec::from_iter(context.iter().map(|&(range, _)| when_it_runs(graph, range).1));
        let is_needed = graph.all(&conditions);
        let array =
            if matches!(graph.kind(array), Kind::Buffer(..)) { array } else { self.array(graph, array, is_needed) };
        let index = Vec::from_iter(index.iter().map(|&at| self.visit(graph, at, context)));
        graph.index(array, &index)
    }

    fn if_it_fits(
        &mut self,
        graph: &mut Graph,
        [id, value]: [Id; 2],
        mut ranges: Vec<Range>,
        lanes: Option<Id>,
        context: &[(Range, bool)],
    ) -> Id {
        let (one, most) = (graph.real(1.0), graph.real(MAX_ELEMENTS));
        let elements = ranges.iter().fold(one, |so_far, &range| {
            let passes = graph.passes(range);
            graph.mul(so_far, passes)
        });
        let fits = graph.at_most(elements, most);
        ranges[0] = graph.only_if(fits, ranges[0]);
        let stored = self.tabulated(graph, value, ranges, lanes, context);
        // The parts of a value that is computed each time would not fit either.
        let (stored, fits) = (graph.restore(stored, graph.ty(id)), self.visit(graph, fits, &[]));
        let computed = self.only_closed(graph, id);
        graph.select(fits, stored, computed)
    }

    /// The value, with what uses no loop variable taken from the cache.
    fn only_closed(&mut self, graph: &mut Graph, id: Id) -> Id {
        let nodes = graph.reachable(id).into_iter().filter(|&node| !graph.free(node).is_empty());
        let closed = Vec::from_iter(
            nodes.flat_map(|node| graph.arguments(node)).copied().filter(|&part| graph.free(part).is_empty()),
        );
        let mut memo = closed.into_iter().map(|part| (part, self.visit(graph, part, &[]))).collect();
        graph.transform(id, &mut memo, &mut |_, id| id)
    }

    /// A read from a copy of the array in which the lanes' axis comes last, and runs their way.
    fn turned(
        &mut self,
        graph: &mut Graph,
        array: Id,
        index: &[Id],
        lanes: Id,
        context: &[(Range, bool)],
    ) -> Option<Id> {
        let &[axis] = Vec::from_iter((0..index.len()).filter(|&axis| graph.uses(index[axis], lanes))).as_slice() else {
            return None;
        };
        let step = graph.linear_terms(index[axis]).0.into_iter().find(|&(term, _)| term == lanes)?.1;
        let (mut shape, mut index) = (graph.shape(array), index.to_vec());
        let last = graph.offset(shape[axis], -1);
        let along = |graph: &mut Graph, at: Id| if step < 0 { graph.sub(last, at) } else { at };
        index[axis] = along(graph, index[axis]);
        shape[axis..].rotate_left(1);
        index[axis..].rotate_left(1);
        // A vector that straddles two lines of the processor's cache loads at half speed.
        if let [_, .., length] = shape.as_mut_slice() {
            let (longer, line) = (graph.offset(*length, LINE - 1), graph.int(LINE));
            let lines = graph.op(Op::Quotient, &[longer, line]);
            *length = graph.mul(lines, line);
        }
        while self.variables.len() < shape.len() {
            self.variables.push(graph.variable());
        }
        let mut at = self.variables[..shape.len()].to_vec();
        at[axis..].rotate_right(1);
        at[axis] = along(graph, at[axis]);
        let element = graph.index(array, &at);
        let copy = graph.build(&self.variables[..shape.len()], &shape, element);
        (step.abs() == 1).then(|| self.element(graph, copy, &index, context))
    }
}

/// A loop that is kept in two forms has no passes in one. This gives the range that both stand for, so
/// that they share what is cached, and the condition under which this form runs.
fn when_it_runs(graph: &mut Graph, range: Range) -> (Range, Id) {
    match graph.parts(range.end) {
        (Kind::If, parts) if graph.free(parts[0]).is_empty() && parts[1..].contains(&range.start) => {
            let (end, condition) =
                if parts[2] == range.start { (parts[1], parts[0]) } else { (parts[2], graph.not(parts[0])) };
            let (range, inner) = when_it_runs(graph, Range { end, ..range });
            (range, graph.all(&[condition, inner]))
        }
        _ => (range, graph.bool(true)),
    }
}

/// Whether a read has an axis for each loop, so that their passes are no more than its array's elements.
fn has_own_axes(graph: &Graph, read: Id, ranges: &[Range]) -> bool {
    let loops_of = |at: Id| ranges.iter().filter(move |range| graph.uses(at, range.variable));
    ranges.iter().all(|range| graph.arguments(read)[1..].iter().any(|&at| loops_of(at).eq([range])))
}

/// The least box that holds the ranges, whatever the loops `around` do, and the value in it.
fn hull(graph: &mut Graph, mut value: Id, ranges: &[Range], around: &[Range]) -> Option<(Id, Vec<Range>)> {
    let mut hull = Vec::new();
    for &range in ranges {
        let [start, end] = [(range.start, -1.0), (range.end, 1.0)].map(|(bound, sign)| {
            if graph.free(bound).is_empty() {
                return bound;
            }
            let mut extreme = graph.scale(sign, bound);
            for &outer in around.iter().rev() {
                if graph.uses(extreme, outer.variable) {
                    // A bound that is never used may have been read from outside an array.
                    let is_number = graph.is_number(extreme);
                    let number = graph.select_or(is_number, extreme, 0.0);
                    extreme = graph.reduce(Reduction::Max, outer, number);
                }
            }
            let (is_finite, extreme) = (graph.is_finite(extreme), graph.scale(sign, extreme));
            let extreme = graph.select_or(is_finite, extreme, 0.0);
            graph.op(Op::ToInt, &[extreme])
        });
        hull.push(Range { start, end, ..range });
        let inside = [graph.at_most(range.start, range.variable), graph.less(range.variable, range.end)];
        let inside = graph.all(&inside);
        // Corners that the loop never reaches are skipped, where the value's own loops can tell.
        if !graph.is_fixed(range) && graph.free(inside).iter().all(|symbol| graph.free(value).contains(symbol)) {
            let number = graph.as_number(value);
            value = graph.select_or(inside, number, 0.0);
        }
    }
    hull.iter()
        .all(|&range| graph.is_fixed(range) && graph.is_data(range.start) && graph.is_data(range.end))
        .then_some((value, hull))
}
