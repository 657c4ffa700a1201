//! Splits the density into terms, and takes each out of the loops that it does not need.

use rustc_hash::FxHashMap;

use super::{Log, Pass};
use crate::ir::{Graph, Id, Kind, Op, Range, Reduction};

/// Expressions larger than this, as trees, are not taken apart.
const MAX_SIZE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Loop(Range),
    Guard(Id),
}

/// `coefficient * value`, summed over some loops where some conditions hold.
#[derive(Clone)]
pub(super) struct Term {
    pub steps: Vec<Step>,
    pub coefficient: f64,
    pub value: Id,
}

/// A product, with each factor marked if it divides.
pub(super) struct Product {
    pub constant: f64,
    pub factors: Vec<(Id, bool)>,
}

struct Splitter<'a> {
    graph: &'a mut Graph,
    /// Whether to split expressions too, and not only statements.
    deep: bool,
    /// Loops over the same range share a variable, so that their terms can share a loop.
    variables: FxHashMap<(Id, Id, usize), Id>,
    has_shared_a_loop: bool,
    terms: Vec<Term>,
}

pub(super) fn split(graph: &mut Graph, statement: Id, log: &mut Log) -> Vec<Term> {
    let deep = log.allows(Pass::Fuse);
    let mut splitter =
        Splitter { graph, deep, variables: FxHashMap::default(), has_shared_a_loop: false, terms: Vec::new() };
    splitter.statement(statement, &[]);
    if splitter.has_shared_a_loop {
        log.note(Pass::Fuse, "statements over the same rows share one loop");
    }
    let mut terms = splitter.terms;
    if log.allows(Pass::Hoist) {
        for term in &mut terms {
            if let Some(hoisted) = leave_loops(graph, term) {
                log.note(Pass::Hoist, "terms that are the same in every row are computed once");
                *term = hoisted;
            }
        }
    }
    terms
}

impl Term {
    pub fn loops(&self) -> impl Iterator<Item = Range> {
        self.steps.iter().filter_map(|step| if let Step::Loop(range) = step { Some(*range) } else { None })
    }
}

impl Product {
    pub fn of(graph: &Graph, id: Id) -> Self {
        let mut product = Product { constant: 1.0, factors: Vec::new() };
        product.include(graph, id, false);
        product
    }

    fn include(&mut self, graph: &Graph, id: Id, divides: bool) {
        let arguments = graph.arguments(id);
        match (graph.kind(id), graph.as_real(id)) {
            (_, Some(value)) if (1e-30..1e30).contains(&value.abs()) => {
                self.constant *= if divides { value.recip() } else { value }
            }
            _ if graph.is_data(id) || self.factors.len() > 32 || graph.size(id) > MAX_SIZE => {
                self.factors.push((id, divides))
            }
            (Kind::Op(Op::Neg), _) => {
                self.constant = -self.constant;
                self.include(graph, arguments[0], divides);
            }
            (Kind::Op(op @ (Op::Mul | Op::Div)), _) => {
                self.include(graph, arguments[0], divides);
                self.include(graph, arguments[1], divides != (*op == Op::Div));
            }
            _ => self.factors.push((id, divides)),
        }
    }
}

pub(super) fn multiply(graph: &mut Graph, factors: &[(Id, bool)]) -> Id {
    let one = graph.real(1.0);
    factors
        .iter()
        .fold(one, |so_far, &(factor, divides)| graph.op(if divides { Op::Div } else { Op::Mul }, &[so_far, factor]))
}

impl Splitter<'_> {
    /// The steps with a loop added, and its body in terms of that loop's variable.
    fn enter(&mut self, steps: &[Step], id: Id) -> (Vec<Step>, Id) {
        let range = self.graph.range_of(id);
        let same =
            |step: &&Step| matches!(step, Step::Loop(outer) if (outer.start, outer.end) == (range.start, range.end));
        let key = (range.start, range.end, steps.iter().filter(same).count());
        let shared = self.variables.get(&key).copied().filter(|_| self.deep);
        self.has_shared_a_loop |= shared.is_some();
        let variable = shared.unwrap_or_else(|| self.graph.variable());
        self.variables.insert(key, variable);
        let body = self.graph.substitute(self.graph.body(id), &[(range.variable, variable)]);
        ([steps, &[Step::Loop(Range { variable, ..range })]].concat(), body)
    }

    fn statement(&mut self, statement: Id, steps: &[Step]) {
        let (kind, arguments) = self.graph.parts(statement);
        match kind {
            Kind::For(_) => {
                let (steps, body) = self.enter(steps, statement);
                self.statement(body, &steps);
            }
            Kind::When => self.statement(arguments[1], &[steps, &[Step::Guard(arguments[0])]].concat()),
            Kind::Write(_) => self.expression(arguments[1], 1.0, steps),
            _ => arguments.iter().for_each(|&inner| self.statement(inner, steps)),
        }
    }

    fn expression(&mut self, value: Id, coefficient: f64, steps: &[Step]) {
        let whole = !self.deep
            || self.graph.is_data(value)
            || self.graph.size(value) > MAX_SIZE
            || is_linear(self.graph, value);
        if (whole || self.take_apart(value, coefficient, steps).is_none()) && self.graph.as_real(value) != Some(0.0) {
            self.terms.push(Term { steps: steps.to_vec(), coefficient, value });
        }
    }

    fn take_apart(&mut self, value: Id, coefficient: f64, steps: &[Step]) -> Option<()> {
        let (kind, arguments) = self.graph.parts(value);
        let constant =
            arguments.first().and_then(|&first| self.graph.as_real(first)).filter(|c| (1e-30..1e30).contains(&c.abs()));
        match kind {
            Kind::Op(op @ (Op::Add | Op::Sub)) => {
                self.expression(arguments[0], coefficient, steps);
                self.expression(arguments[1], if op == Op::Sub { -coefficient } else { coefficient }, steps);
            }
            Kind::Op(Op::Neg) => self.expression(arguments[0], -coefficient, steps),
            Kind::Op(Op::Mul) if constant.is_some() => self.expression(arguments[1], coefficient * constant?, steps),
            Kind::Op(Op::Mul | Op::Div) => {
                // A factor goes inside a sum, where the sum's own terms can be seen.
                let Product { constant, mut factors } = Product::of(self.graph, value);
                if self.cancel_roots(&mut factors, steps) || constant != 1.0 {
                    let value = regroup(self.graph, factors);
                    self.expression(value, coefficient * constant, steps);
                    return Some(());
                }
                let is_sum = |&(id, _): &(Id, bool)| {
                    *self.graph.kind(id) == Kind::Reduce(Reduction::Sum) && !self.graph.is_data(id)
                };
                let (sum, divides) = factors.remove(factors.iter().position(is_sum)?);
                if divides || factors.iter().any(is_sum) {
                    return None;
                }
                let (steps, body) = self.enter(steps, sum);
                let outside = multiply(self.graph, &factors);
                let value = self.graph.mul(outside, body);
                self.expression(value, coefficient, &steps);
            }
            Kind::Reduce(Reduction::Sum) => {
                let (steps, body) = self.enter(steps, value);
                self.expression(body, coefficient, &steps);
            }
            Kind::If => return self.branch(arguments[0], arguments[1], arguments[2], coefficient, steps),
            _ => return None,
        }
        Some(())
    }

    /// Replaces the square of a square root by its argument, which must still not be negative.
    fn cancel_roots(&mut self, factors: &mut Vec<(Id, bool)>, steps: &[Step]) -> bool {
        let twice = |factor: &&(Id, bool)| factors.iter().filter(|other| other == factor).count() == 2;
        let root =
            factors.iter().filter(twice).find_map(|&factor| Some((factor, self.graph.as_op::<1>(factor.0, Op::Sqrt)?)));
        let Some((root, [square])) = root.filter(|&(root, _)| !self.graph.is_data(root.0)) else { return false };
        factors.retain(|&factor| factor != root);
        factors.push((square, root.1));
        let zero = self.graph.real(0.0);
        let valid = self.graph.at_most(zero, square);
        let penalty = self.graph.select_or(valid, zero, f64::NEG_INFINITY);
        self.expression(penalty, 1.0, steps);
        true
    }

    fn branch(&mut self, condition: Id, then: Id, otherwise: Id, coefficient: f64, steps: &[Step]) -> Option<()> {
        let impossible = |id: Id| self.graph.as_real(id) == Some(f64::NEG_INFINITY);
        if self.graph.as_real(then).is_some() && self.graph.as_real(otherwise).is_some() {
            return None;
        }
        if coefficient > 0.0 && (impossible(otherwise) || impossible(then)) {
            // The total is minus infinity then, whatever else is added: NaN becomes that too.
            let (valid, value) =
                if impossible(otherwise) { (condition, then) } else { (self.graph.not(condition), otherwise) };
            self.expression(value, coefficient, steps);
            if valid != self.graph.is_number(value) {
                let zero = self.graph.real(0.0);
                let penalty = self.graph.select_or(valid, zero, f64::NEG_INFINITY);
                self.expression(penalty, 1.0, steps);
            }
            return Some(());
        }
        let in_loop = steps.iter().any(|step| matches!(step, Step::Loop(_)));
        if !(self.graph.is_data(condition) || in_loop && adds_logarithm(self.graph, then)) {
            return None;
        }
        for (condition, value) in [(condition, then), (self.graph.not(condition), otherwise)] {
            self.expression(value, coefficient, &[steps, &[Step::Guard(condition)]].concat());
        }
        Some(())
    }
}

/// A product in which a squared ratio is still divided before it is squared, so as not to overflow.
fn regroup(graph: &mut Graph, factors: Vec<(Id, bool)>) -> Id {
    let (mut root, mut rest) = (Vec::new(), Vec::new());
    for factor in factors {
        match rest.iter().position(|&other| other == factor) {
            Some(twin) => root.push(rest.remove(twin)),
            None => rest.push(factor),
        }
    }
    let root = multiply(graph, &root);
    rest.insert(0, (graph.mul(root, root), false));
    multiply(graph, &rest)
}

fn adds_logarithm(graph: &Graph, id: Id) -> bool {
    match graph.kind(id) {
        Kind::Op(Op::Add) => graph.arguments(id).iter().any(|&side| adds_logarithm(graph, side)),
        kind => matches!(kind, Kind::Op(Op::Ln | Op::Ln1p)),
    }
}

/// A difference such as `y - mu` may cancel exactly, which summing its sides apart would spoil.
fn is_linear(graph: &Graph, id: Id) -> bool {
    let arguments = graph.arguments(id);
    match graph.kind(id) {
        _ if graph.is_data(id) => true,
        Kind::Index => true,
        Kind::Op(Op::Add | Op::Sub | Op::Neg) => arguments.iter().all(|&inner| is_linear(graph, inner)),
        Kind::Op(Op::Mul) => {
            arguments.iter().any(|&inner| graph.is_data(inner))
                && arguments.iter().all(|&inner| is_linear(graph, inner))
        }
        _ => false,
    }
}

/// Sums a term's data factors over the loops that its other factors do not vary in.
fn leave_loops(graph: &mut Graph, term: &Term) -> Option<Term> {
    let Product { constant, factors } = Product::of(graph, term.value);
    let (data, latent): (Vec<_>, Vec<_>) = factors.into_iter().partition(|&(factor, _)| graph.is_data(factor));
    let mut needs: Vec<Id> = latent.iter().map(|&(factor, _)| factor).collect();
    needs.extend(term.steps.iter().filter_map(|step| match *step {
        Step::Guard(condition) if !graph.is_data(condition) => Some(condition),
        _ => None,
    }));
    let mut dropped = Vec::new();
    for range in term.loops().collect::<Vec<_>>().into_iter().rev() {
        match needs.iter().any(|&id| graph.uses(id, range.variable)) {
            true => needs.extend([range.start, range.end]),
            false => dropped.push(range.variable),
        }
    }
    // The square of data over a scale is left to the QR factor: squared apart, either may overflow.
    let squared =
        |factors: &[(Id, bool)], factor: &(Id, bool)| factors.iter().filter(|&other| other == factor).count() == 2;
    let by_row = |&(factor, _): &(Id, bool)| dropped.iter().any(|&variable| graph.uses(factor, variable));
    let scaled_square =
        data.iter().any(|f| by_row(f) && squared(&data, f)) && latent.iter().any(|f| f.1 && squared(&latent, f));
    if dropped.is_empty() || scaled_square {
        return None;
    }
    let (inner, mut steps): (Vec<Step>, Vec<Step>) = term.steps.iter().partition(|step| match **step {
        Step::Loop(range) => dropped.contains(&range.variable),
        Step::Guard(condition) => dropped.iter().any(|&variable| graph.uses(condition, variable)),
    });
    let total = |graph: &mut Graph, value: Id| {
        inner.iter().rev().fold(value, |body, step| match *step {
            Step::Guard(condition) => graph.select_or(condition, body, 0.0),
            Step::Loop(range) if graph.as_real(body).is_some_and(f64::is_finite) => {
                let passes = graph.passes(range);
                graph.mul(body, passes)
            }
            Step::Loop(range) => graph.sum(range, body),
        })
    };
    let (weight, one) = (multiply(graph, &data), graph.real(1.0));
    let weight = total(graph, weight);
    if !latent.is_empty() {
        // With no rows there is no term, even if its other factors are not finite.
        let (rows, zero) = (total(graph, one), graph.real(0.0));
        steps.push(Step::Guard(graph.less(zero, rows)));
    }
    let rest = multiply(graph, &latent);
    Some(Term { steps, coefficient: term.coefficient * constant, value: graph.mul(weight, rest) })
}
