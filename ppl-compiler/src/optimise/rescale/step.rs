//! Takes one step of a log-space recurrence apart.

use crate::ir::{Graph, Id, Kind, Op, Reduction};

/// A larger factor could lift a weight that has underflowed to where it matters.
const LARGEST_EXPONENT: f64 = 100.0;

/// The next state is `ln(reached) + own`.
#[derive(Clone, Copy)]
pub(super) struct Step {
    /// It is linear in the exponentials of the current state.
    pub reached: Id,
    /// It does not depend on the current state.
    pub own: Id,
}

impl Step {
    /// `weights` stands for the exponentials of `history`.
    pub fn of(graph: &mut Graph, next: Id, history: Id, weights: Id, pass: Id) -> Option<Self> {
        Splitter { graph, history, weights, pass }.step(next)
    }
}

struct Splitter<'a> {
    graph: &'a mut Graph,
    history: Id,
    weights: Id,
    pass: Id,
}

/// `ln(linear)` plus some terms.
struct Parts {
    linear: Id,
    terms: Vec<Id>,
}

impl Splitter<'_> {
    fn step(&mut self, next: Id) -> Option<Step> {
        // A few states, by a literal count, are written out one by one.
        if let (Kind::Index, &[list, state]) = (self.graph.kind(next), self.graph.arguments(next))
            && let (kind @ Kind::List(_), elements) = self.graph.parts(list)
        {
            let steps: Vec<Step> = elements.into_iter().map(|element| self.step(element)).collect::<Option<_>>()?;
            let mut listed = |part: fn(&Step) -> Id| {
                let list = self.graph.make(kind.clone(), steps.iter().map(part).collect());
                self.graph.index(list, &[state])
            };
            return Some(Step { reached: listed(|step| step.reached), own: listed(|step| step.own) });
        }
        let Parts { linear, terms } = self.parts(next)?;
        Some(Step { reached: linear, own: self.graph.total(&terms) })
    }

    fn parts(&mut self, id: Id) -> Option<Parts> {
        let (mut carried, mut terms) = (Vec::new(), Vec::new());
        self.split(id, &mut carried, &mut terms);
        let &[carried] = carried.as_slice() else { return None };
        let (kind, arguments) = self.graph.parts(carried);
        let mut parts = match (&kind, arguments.as_slice()) {
            (Kind::Index, &[array, pass, state])
                if (array, pass) == (self.history, self.pass) && !self.graph.uses(state, array) =>
            {
                Parts { linear: self.graph.index(self.weights, &[pass, state]), terms: Vec::new() }
            }
            (Kind::If, &[test, shifted_log, shift]) if self.graph.is_finite(shift) == test => {
                self.of_logarithm(shifted_log, shift)?
            }
            _ => return None,
        };
        parts.terms.extend(terms);
        Some(parts)
    }

    /// `log_sum_exp` or `log_add_exp`, where the greatest term is finite.
    fn of_logarithm(&mut self, shifted_log: Id, shift: Id) -> Option<Parts> {
        let sides: [Id; 2] = self.graph.as_op(shifted_log, Op::Add)?;
        let logarithm = sides[1 - sides.iter().position(|&side| side == shift)?];
        if let Some([sum]) = self.graph.as_op(logarithm, Op::Ln) {
            return self.of_sum(sum, shift);
        }
        let [a, b] = self.graph.as_op(shift, Op::Max)?;
        let gap = self.graph.sub(a, b);
        let written =
            [Op::Abs, Op::Neg, Op::Exp, Op::Ln1p].into_iter().fold(gap, |inner, op| self.graph.op(op, &[inner]));
        let both = [self.parts(a)?, self.parts(b)?];
        (written == logarithm).then(|| self.add(both))
    }

    /// A sum of `exp(x - shift)`, without the shift. What all its terms share is taken out.
    fn of_sum(&mut self, id: Id, shift: Id) -> Option<Parts> {
        let (kind, arguments) = self.graph.parts(id);
        match kind {
            Kind::Op(Op::Exp) => {
                let [exponent, _] = self.graph.as_op(arguments[0], Op::Sub).filter(|&[_, taken]| taken == shift)?;
                self.parts(exponent)
            }
            Kind::Op(Op::Add) => {
                let both = [self.of_sum(arguments[0], shift)?, self.of_sum(arguments[1], shift)?];
                Some(self.add(both))
            }
            Kind::Reduce(Reduction::Sum) => {
                let (range, Parts { linear, terms }) = (self.graph.range_of(id), self.of_sum(arguments[3], shift)?);
                let (own, terms): (Vec<Id>, Vec<Id>) =
                    terms.into_iter().partition(|&term| self.graph.uses(term, range.variable));
                let product = self.times_exponential(linear, &own);
                Some(Parts { linear: self.graph.sum(range, product), terms })
            }
            _ => None,
        }
    }

    fn add(&mut self, [a, mut b]: [Parts; 2]) -> Parts {
        let take_twin =
            |term: &Id| b.terms.iter().position(|other| other == term).map(|at| b.terms.remove(at)).is_some();
        let (terms, own): (Vec<Id>, Vec<Id>) = a.terms.into_iter().partition(take_twin);
        let products = [self.times_exponential(a.linear, &own), self.times_exponential(b.linear, &b.terms)];
        Parts { linear: self.graph.total(&products), terms }
    }

    fn times_exponential(&mut self, linear: Id, terms: &[Id]) -> Id {
        // Scaled up, the comparison reads as a test for overflow, and so needs no exact copy.
        let (exponent, largest) = (self.graph.total(terms), self.graph.real(LARGEST_EXPONENT * 1e40));
        let (magnified, zero) = (self.graph.scale(1e40, exponent), self.graph.real(0.0));
        let modest = self.graph.less(magnified, largest);
        let spoiler = self.graph.select_or(modest, zero, f64::NAN);
        let exponent = self.graph.add(exponent, spoiler);
        let factor = self.graph.op(Op::Exp, &[exponent]);
        self.graph.mul(linear, factor)
    }

    fn split(&mut self, id: Id, carried: &mut Vec<Id>, others: &mut Vec<Id>) {
        let (kind, arguments) = self.graph.parts(id);
        match kind {
            _ if !self.graph.uses(id, self.history) => others.push(id),
            Kind::Op(Op::Add) if carried.len() < 2 => {
                arguments.into_iter().for_each(|side| self.split(side, carried, others))
            }
            Kind::Op(Op::Sub) if !self.graph.uses(arguments[1], self.history) => {
                others.push(self.graph.neg(arguments[1]));
                self.split(arguments[0], carried, others);
            }
            Kind::Index if *self.graph.kind(arguments[0]) == Kind::Build => {
                let element = self.graph.inline(arguments[0], &arguments[1..]);
                self.split(element, carried, others);
            }
            _ => carried.push(id),
        }
    }
}
