//! Takes terms apart into their addends, and gives loops over the same range the same variable, so
//! that their terms come to share a loop.

use rustc_hash::FxHashMap;

use crate::ir::{Graph, Id, Kind, Op, Range, Reduction};
use crate::optimise::Log;
use crate::optimise::terms::{MAX_SIZE, Product, Step, Term, is_linear, multiply};

struct Splitter<'a> {
    graph: &'a mut Graph,
    /// The variable for a loop's bounds, and the number of loops with those bounds around it.
    variables: FxHashMap<(Id, Id, usize), Id>,
    /// The loops that were met, each by the variable that it had.
    loops: Vec<Id>,
    /// That of the term which is being taken apart.
    origin: usize,
    /// The sums that it needs whole, as arguments of costly functions.
    needed_whole: Vec<Id>,
    terms: Vec<Term>,
}

pub(super) fn take_apart(graph: &mut Graph, terms: Vec<Term>, log: &mut Log) -> Vec<Term> {
    let (variables, loops, needed_whole) = Default::default();
    let mut splitter = Splitter { graph, variables, loops, origin: 0, needed_whole, terms: Vec::new() };
    terms.iter().for_each(|term| splitter.term(term));
    if splitter.variables.len() < splitter.loops.len() {
        log.note("statements over the same rows share one loop");
    }
    splitter.terms
}

impl Splitter<'_> {
    /// `range` with the variable that all such loops inside `steps` share.
    fn shared(&mut self, steps: &[Step], range: Range) -> Range {
        let same =
            |step: &&Step| matches!(step, Step::Loop(outer) if (outer.start, outer.end) == (range.start, range.end));
        let key = (range.start, range.end, steps.iter().filter(same).count());
        if !self.loops.contains(&range.variable) {
            self.loops.push(range.variable);
        }
        Range { variable: *self.variables.entry(key).or_insert_with(|| self.graph.variable()), ..range }
    }

    /// The steps with the loop of a sum added, and its body in terms of that loop's variable.
    fn enter(&mut self, steps: &[Step], sum: Id) -> (Vec<Step>, Id) {
        let own = self.graph.range_of(sum);
        let range = self.shared(steps, own);
        let body = self.graph.substitute(self.graph.body(sum), &[(own.variable, range.variable)]);
        ([steps, &[Step::Loop(range)]].concat(), body)
    }

    fn term(&mut self, term: &Term) {
        self.origin = term.origin;
        let (mut steps, mut renamed) = (Vec::new(), Vec::new());
        for &step in &term.steps {
            steps.push(match step {
                Step::Guard(condition) => Step::Guard(self.graph.substitute(condition, &renamed)),
                Step::Loop(own) => {
                    let [start, end] = [own.start, own.end].map(|bound| self.graph.substitute(bound, &renamed));
                    let range = self.shared(&steps, Range { start, end, ..own });
                    renamed.push((own.variable, range.variable));
                    Step::Loop(range)
                }
            });
        }
        let value = self.graph.substitute(term.value, &renamed);
        self.needed_whole = sums_in_functions(self.graph, value);
        self.expression(value, term.coefficient, &steps);
    }

    /// Whether a loop of its own for this sum would only repeat one that must run anyway. It would not if the
    /// latents in it are the same for every row, since the rows can then be added up beforehand.
    fn would_repeat(&self, sum: Id, steps: &[Step]) -> bool {
        let graph = &*self.graph;
        let by_row = |id: Id| steps.iter().any(|step| matches!(step, Step::Loop(row) if graph.uses(id, row.variable)));
        let factors = Product::of(graph, graph.body(sum)).factors;
        self.needed_whole.contains(&sum) && factors.iter().any(|&(factor, _)| !graph.is_data(factor) && by_row(factor))
    }

    fn expression(&mut self, value: Id, coefficient: f64, steps: &[Step]) {
        let whole = self.graph.is_data(value) || self.graph.size(value) > MAX_SIZE || is_linear(self.graph, value);
        if (whole || self.take_apart(value, coefficient, steps).is_none()) && self.graph.as_real(value) != Some(0.0) {
            self.terms.push(Term::new(self.origin, steps.to_vec(), coefficient, value));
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
                if divides || factors.iter().any(is_sum) || self.would_repeat(sum, steps) {
                    return None;
                }
                let (steps, body) = self.enter(steps, sum);
                let outside = multiply(self.graph, &factors);
                let value = self.graph.mul(outside, body);
                self.expression(value, coefficient, &steps);
            }
            Kind::Reduce(Reduction::Sum) if !self.would_repeat(value, steps) => {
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
        let is_work = |side: Id| self.graph.is_costly(side) && !self.graph.free(side).is_empty();
        let parts_rows = (is_work(then) || is_work(otherwise)) && follows_data(self.graph, condition);
        if !(self.graph.is_data(condition) || parts_rows || in_loop && adds_logarithm(self.graph, then)) {
            return None;
        }
        for (condition, value) in [(condition, then), (self.graph.not(condition), otherwise)] {
            self.expression(value, coefficient, &[steps, &[Step::Guard(condition)]].concat());
        }
        Some(())
    }
}

fn sums_in_functions(graph: &Graph, root: Id) -> Vec<Id> {
    let is_function = |&id: &Id| matches!(graph.kind(id), Kind::Op(_)) && graph.kind(id).is_costly();
    let inside = graph.reachable_from(graph.reachable(root).into_iter().filter(is_function).collect());
    inside.into_iter().filter(|&id| *graph.kind(id) == Kind::Reduce(Reduction::Sum)).collect()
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

/// Whether a condition differs between rows only by their data, and is cheap to test in each.
fn follows_data(graph: &Graph, condition: Id) -> bool {
    let is_plain = |&id: &Id| match graph.kind(id) {
        _ if graph.is_data(id) || graph.free(id).is_empty() => true,
        kind => matches!(kind, Kind::Op(_) | Kind::If) && !kind.is_costly(),
    };
    graph.reachable(condition).iter().all(is_plain)
}

fn adds_logarithm(graph: &Graph, id: Id) -> bool {
    match graph.kind(id) {
        Kind::Op(Op::Add) => graph.arguments(id).iter().any(|&side| adds_logarithm(graph, side)),
        kind => matches!(kind, Kind::Op(Op::Ln | Op::Ln1p)),
    }
}
