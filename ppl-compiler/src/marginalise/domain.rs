//! The values that each summed variable runs over.

use ppl_abi::Treatment;

use super::anchor::Anchor;
use super::factor::{self, Factor};
use super::states::addends;
use crate::elaborate::Model;
use crate::ir::{Graph, Id, Kind, Memo, Op, Range, Reduction, Step};
use crate::model::Role;

/// Consecutive integers that hold the support of every element. Each `~` rules out those that are not its own.
#[derive(Clone, Copy)]
pub(super) struct Domain {
    pub variable: usize,
    /// One number, or an array of one for each element.
    pub first: Id,
    pub count: Id,
    /// The least and the greatest value of any element, whether it is unknown or given.
    ends: [Id; 2],
    /// If not, there is one value, and no density.
    pub is_finite: Id,
    /// Whether `#[sum_to]` leaves out part of the support.
    pub is_cut: Id,
    /// For observed data: its bound values, which are NaN at the gaps.
    pub data: Option<Id>,
    /// Whether any element is unknown.
    pub has_unknowns: Id,
}

/// In the order of the variables, since a support may depend on earlier ones.
pub(super) fn domains(graph: &mut Graph, model: &Model, ends: [Id; 2]) -> Vec<Domain> {
    let (ends, mut found) = (ends.map(|statement| factor::written(graph, statement)), Vec::new());
    for variable in (0..model.variables.len()).filter(|&at| model.variables[at].treatment == Treatment::Summed) {
        let is_own =
            |end: &&Factor| model.terms[end.origin].site.as_ref().is_some_and(|site| site.variable == variable);
        let own = [0, 1].map(|side| Vec::from_iter(ends[side].iter().filter(is_own)));
        found.push(Finder { graph, model, earlier: &found, variable }.domain(own));
    }
    found
}

struct Finder<'a> {
    graph: &'a mut Graph,
    model: &'a Model,
    earlier: &'a [Domain],
    variable: usize,
}

impl Finder<'_> {
    fn domain(&mut self, [lower, upper]: [Vec<&Factor>; 2]) -> Domain {
        let own = &self.model.variables[self.variable];
        let data = if let Role::Observed { data, .. } = own.role { Some(self.model.data[data].buffer) } else { None };
        let (least, whole) = (self.farthest(&lower, data, -1.0), self.farthest(&upper, data, 1.0));
        let cap = own.cap.map_or(whole, |cap| self.model.as_bound(self.graph, cap));
        let greatest = self.graph.op(Op::Min, &[whole, cap]);
        let (first, width) =
            self.by_element(&lower, &upper, greatest).unwrap_or_else(|| (least, self.graph.sub(greatest, least)));
        let (has_unknowns, graph) = (self.has_unknowns(data), &mut *self.graph);
        let (zero, one) = (graph.real(0.0), graph.real(1.0));
        // With no elements there are no ends, and the width is minus infinity.
        let width = graph.op(Op::Max, &[width, zero]);
        let (is_finite, width) = (graph.is_finite(width), graph.op(Op::Floor, &[width]));
        let is_plain =
            graph.as_real(width) == Some(1.0) || data.is_none() && graph.is_data(width) && !graph.is_costly(width);
        let is_wanted = if is_plain { graph.bool(true) } else { has_unknowns };
        let count = match (first == zero).then(|| as_extent(graph, greatest)).flatten().filter(|_| is_plain) {
            Some(extent) => extent,
            None => {
                let (count, runs) = (graph.add(width, one), graph.all(&[is_finite, is_wanted]));
                let count = graph.select(runs, count, one);
                graph.op(Op::ToInt, &[count])
            }
        };
        let is_cut = graph.less(cap, whole);
        let ends = [(least, -1.0), (greatest, 1.0)].map(|(end, sign)| {
            let Some(data) = data else { return end };
            let signed = graph.scale(sign, end);
            let both = [graph.select_or(has_unknowns, signed, f64::NEG_INFINITY), farthest_given(graph, data, sign)];
            let farthest = graph.op(Op::Max, &both);
            graph.scale(sign, farthest)
        });
        Domain { variable: self.variable, first, count, ends, is_finite, is_cut, data, has_unknowns }
    }

    fn has_unknowns(&mut self, data: Option<Id>) -> Id {
        let (graph, shape) = (&mut *self.graph, self.model.variables[self.variable].buffer);
        let Some(data) = data else {
            let (shape, zero) = (graph.shape(shape), graph.int(0));
            let sides = Vec::from_iter(shape.into_iter().map(|extent| graph.less(zero, extent)));
            return graph.all(&sides);
        };
        let (ranges, element) = graph.each_element(data);
        let is_present = graph.is_number(element);
        let is_complete = graph.always(&ranges, is_present);
        graph.not(is_complete)
    }

    /// The least end, or with a `sign` of 1 the greatest. It is infinite if data does not bound it.
    fn farthest(&mut self, ends: &[&Factor], data: Option<Id>, sign: f64) -> Id {
        let (mut farthest, buffer) = (self.graph.real(f64::NEG_INFINITY), self.model.variables[self.variable].buffer);
        for end in ends {
            let value = factor::exposed(self.graph, end.value, &self.summed());
            let signed = self.graph.scale(sign, value);
            let own = match (follows_itself(self.graph, signed, sign, buffer), data) {
                (true, None) => continue,
                (true, Some(data)) => farthest_given(self.graph, data, sign),
                (false, _) => self.greatest(&end.steps, signed).unwrap_or_else(|| self.graph.real(f64::INFINITY)),
            };
            farthest = self.graph.op(Op::Max, &[farthest, own]);
        }
        let whole = self.graph.op(Op::Floor, &[farthest]);
        let is_whole = as_extent(self.graph, farthest).is_some();
        self.graph.scale(sign, if is_whole { farthest } else { whole })
    }

    fn summed(&self) -> Vec<Id> {
        let summed = self.model.variables.iter().filter(|variable| variable.treatment == Treatment::Summed);
        summed.map(|variable| variable.buffer).collect()
    }

    /// Over all passes, and all values of the earlier variables that it reads.
    fn greatest(&mut self, steps: &[Step], value: Id) -> Option<Id> {
        let (graph, mut steps, mut memo) = (&mut *self.graph, steps.to_vec(), Memo::default());
        for domain in self.earlier {
            for read in factor::reads_of(graph, value, self.model.variables[domain.variable].buffer) {
                graph.free(read).iter().all(|symbol| graph.free(value).contains(symbol)).then_some(())?;
                let width = graph.sub(domain.ends[1], domain.ends[0]);
                let is_finite = graph.is_finite(width);
                let width = graph.select_or(is_finite, width, 0.0);
                let (zero, width) = (graph.int(0), graph.op(Op::ToInt, &[width]));
                let range = Range { variable: graph.variable(), start: zero, end: graph.offset(width, 1) };
                memo.insert(read, graph.add(domain.ends[0], range.variable));
                steps.push(Step::Loop(range));
            }
        }
        let value = graph.transform(value, &mut memo, &mut |_, id| id);
        let greatest = greatest_under(graph, &steps, value);
        self.model.is_fixed(graph, greatest).then_some(greatest)
    }

    /// A first value for each element and the greatest width, where one `~` gives each a support of its own.
    fn by_element(&mut self, lower: &[&Factor], upper: &[&Factor], greatest: Id) -> Option<(Id, Id)> {
        let (&[lower], &[upper], graph) = (lower, upper, &mut *self.graph) else { return None };
        let shape = graph.shape(self.model.variables[self.variable].buffer);
        let plate = Vec::from_iter(shape.iter().map(|&extent| graph.range(extent)));
        let [first, last] = [lower, upper].map(|end| {
            let anchor = Anchor::of(graph, &end.steps, end.index(), &plate)?;
            let value = graph.substitute(end.value, &anchor.places);
            let is_whole = anchor.steps.iter().all(|&step| step == Step::Guard(graph.bool(true)));
            (is_whole && self.model.is_fixed(graph, value)).then_some(value)
        });
        let first = first.filter(|&first| plate.iter().any(|axis| graph.uses(first, axis.variable)))?;
        let (negated, last) = (graph.neg(first), graph.op(Op::Min, &[last.unwrap_or(greatest), greatest]));
        let first = graph.op(Op::Floor, &[negated]);
        let (first, steps) = (graph.neg(first), Vec::from_iter(plate.iter().copied().map(Step::Loop)));
        let width = graph.sub(last, first);
        let variables = Vec::from_iter(plate.iter().map(|axis| axis.variable));
        Some((graph.build(&variables, &shape, first), greatest_under(graph, &steps, width)))
    }
}

/// The greatest of the given elements, each times `sign`. One that has no `~`, such as a first lag, obeys no support.
fn farthest_given(graph: &mut Graph, data: Id, sign: f64) -> Id {
    let (ranges, element) = graph.each_element(data);
    let (is_present, signed) = (graph.is_number(element), graph.scale(sign, element));
    let given = graph.select_or(is_present, signed, f64::NEG_INFINITY);
    greatest_under(graph, &Vec::from_iter(ranges.into_iter().map(Step::Loop)), given)
}

/// Whether a signed end is an earlier element of the same variable, or a constant inside that. The other ends then
/// hold for it too, unless it is given.
fn follows_itself(graph: &mut Graph, signed: Id, sign: f64, buffer: Id) -> bool {
    let &[read] = factor::reads_of(graph, signed, buffer).as_slice() else { return false };
    let (own, mut rest) = (graph.scale(sign, read), addends(graph, signed));
    let Some(position) = rest.iter().position(|&addend| addend == own) else { return false };
    rest.remove(position);
    let margin = graph.total(&rest);
    graph.as_real(margin).is_some_and(|margin| margin <= 0.0)
}

/// A value that is the same in every pass needs no loop, and then keeps its plain form.
fn greatest_under(graph: &mut Graph, steps: &[Step], value: Id) -> Id {
    if graph.free(value).iter().all(|&symbol| graph.is_buffer(symbol)) {
        return value;
    }
    steps.iter().rev().fold(value, |inner, step| match *step {
        Step::Loop(range) => graph.reduce(Reduction::Max, range, inner),
        Step::Guard(condition) => graph.select_or(condition, inner, f64::NEG_INFINITY),
    })
}

/// One more than `last`, as a sum of dimensions, which the Rust compiler can fold and which names an axis.
fn as_extent(graph: &mut Graph, last: Id) -> Option<Id> {
    let (whole, less) = match graph.as_op(last, Op::Sub) {
        Some([whole, less]) => (whole, graph.as_real(less).filter(|less| less.fract() == 0.0)? as i64),
        None => (last, 0),
    };
    let [integer] = graph.as_op(whole, Op::ToReal)?;
    let is_axis = graph.linear_terms(integer).0.iter().all(|&(term, _)| matches!(graph.kind(term), Kind::Dim(_)));
    is_axis.then(|| graph.offset(integer, 1 - less))
}
