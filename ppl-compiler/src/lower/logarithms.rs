//! Takes logarithms before rounding can spoil them.
//!
//! A positive latent is `exp(u)`, and a probability is `odds / (1 + odds)` or 1 less that. Far enough
//! out these round to 0 or 1, though their logarithms are ordinary numbers. So `ln` is moved inside
//! products, quotients, branches and arrays until it meets the `exp`, and the two cancel.
//!
//! This is part of what the density means, so `#[without(..)]` does not switch it off.

use rustc_hash::FxHashMap;

use crate::ir::{Graph, Id, Kind, Memo, Op, Reduction, Write};

/// Where an expression is followed as a tree, this many operations bound the work.
const LARGEST_FOLLOWED: usize = 256;

/// Stands for `offset + x` or `offset - x`, where `x` is the expression in hand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Shift {
    offset: Id,
    subtracts: bool,
}

/// The logarithm of a quotient, whose divisor's part two branches can share.
#[derive(Clone, Copy)]
struct Logarithm {
    dividend: Id,
    divisor: Id,
    /// Whether its argument cannot be negative, so that it can be split off a product.
    is_positive: bool,
}

/// A buffer that holds the logarithms of a variable's elements.
#[derive(Clone, Copy)]
struct Twin {
    variable: Id,
    shift: Shift,
    buffer: Id,
    is_positive: bool,
}

struct Rewriter<'a> {
    graph: &'a mut Graph,
    /// Each variable's buffer, with the values that are written to it.
    variables: Vec<(Id, Vec<Id>)>,
    twins: Vec<Twin>,
    known: FxHashMap<(Shift, Id), Option<Logarithm>>,
}

/// Rewrites statements that fill and read `buffers`, and adds to those any that it needs.
pub(super) fn in_statements(graph: &mut Graph, body: Id, buffers: &mut Vec<Id>) -> Id {
    let nodes = graph.reachable(body);
    let written = |&buffer: &Id| {
        let writes = nodes.iter().filter(|&&node| sets(graph, node, buffer));
        (buffer, writes.map(|&write| graph.arguments(write)[1]).collect())
    };
    let variables = buffers.iter().map(written).collect();
    let mut rewriter = Rewriter { graph, variables, twins: Vec::new(), known: FxHashMap::default() };
    let mut body = rewriter.rewrite(body, &mut Memo::default());
    while let Some(&twin) =
        rewriter.twins.iter().find(|twin| rewriter.graph.uses(body, twin.buffer) && !buffers.contains(&twin.buffer))
    {
        body = rewriter.fill(body, twin);
        buffers.push(twin.buffer);
    }
    body
}

/// Rewrites an expression, and takes the variables that it reads as they are.
pub(super) fn in_expression(graph: &mut Graph, expression: Id) -> Id {
    let mut rewriter = Rewriter { graph, variables: Vec::new(), twins: Vec::new(), known: FxHashMap::default() };
    rewriter.rewrite(expression, &mut Memo::default())
}

fn sets(graph: &Graph, statement: Id, buffer: Id) -> bool {
    *graph.kind(statement) == Kind::Write(Write::Set)
        && graph.symbol(graph.arguments(statement)[0]) == graph.symbol(buffer)
}

impl Rewriter<'_> {
    fn rewrite(&mut self, id: Id, memo: &mut Memo) -> Id {
        if let Some(&done) = memo.get(&id) {
            return done;
        }
        let (kind, mut arguments) = self.graph.parts(id);
        arguments.iter_mut().for_each(|argument| *argument = self.rewrite(*argument, memo));
        let guards_the_density = match kind {
            Kind::If => self.graph.as_real(arguments[2]) == Some(f64::NEG_INFINITY),
            _ => matches!(kind, Kind::Check(_)),
        };
        if guards_the_density {
            arguments[0] = self.requirement(arguments[0]);
        }
        let exact = match kind {
            Kind::Op(op @ (Op::Ln | Op::Ln1p)) => {
                let shift = self.shift(if op == Op::Ln { 0.0 } else { 1.0 });
                self.exact(shift, arguments[0]).map(|logarithm| self.value(logarithm))
            }
            _ => None,
        };
        let unchanged = arguments == self.graph.arguments(id);
        let result = exact.unwrap_or_else(|| if unchanged { id } else { self.graph.make(kind, arguments) });
        memo.insert(id, result);
        result
    }

    /// A number that has only underflowed still meets a requirement to be positive.
    fn requirement(&mut self, holds: Id) -> Id {
        if let Some(sides) = self.graph.as_op::<2>(holds, Op::And) {
            let sides = sides.map(|side| self.requirement(side));
            return self.graph.op(Op::And, &sides);
        }
        let zero = self.shift(0.0);
        let tested = self.graph.as_op(holds, Op::Less).filter(|&[least, _]| least == zero.offset);
        let Some(logarithm) = tested.and_then(|[_, number]| self.exact(zero, number)) else { return holds };
        let (never, value) = (self.graph.real(f64::NEG_INFINITY), self.value(logarithm));
        self.graph.less(never, value)
    }

    /// Follows each write to a variable by one to its twin.
    fn fill(&mut self, statement: Id, twin: Twin) -> Id {
        let (kind, mut arguments) = self.graph.parts(statement);
        let first = match kind {
            Kind::Sequence => 0,
            Kind::For(_) | Kind::When | Kind::Scope => arguments.len() - 1,
            _ if sets(self.graph, statement, twin.variable) => {
                let logarithm = self.exact_or_plain(twin.shift, arguments[1]);
                let value = self.value(logarithm);
                let write = self.graph.write(Write::Set, twin.buffer, &arguments[2..], value);
                return self.graph.sequence(vec![statement, write]);
            }
            _ => return statement,
        };
        arguments[first..].iter_mut().for_each(|inner| *inner = self.fill(*inner, twin));
        self.graph.make(kind, arguments)
    }

    fn shift(&mut self, offset: f64) -> Shift {
        Shift { offset: self.graph.real(offset), subtracts: false }
    }

    fn value(&mut self, logarithm: Logarithm) -> Id {
        self.graph.sub(logarithm.dividend, logarithm.divisor)
    }

    fn whole(&mut self, value: Id, is_positive: bool) -> Logarithm {
        Logarithm { dividend: value, divisor: self.graph.real(0.0), is_positive }
    }

    fn is_one_number(&self, id: Id) -> bool {
        self.graph.is_data(id) && self.graph.free(id).is_empty()
    }

    fn plain(&mut self, shift: Shift, x: Id) -> Logarithm {
        let signed = if shift.subtracts { self.graph.neg(x) } else { x };
        let argument = self.graph.add(shift.offset, signed);
        let value = match self.graph.as_real(shift.offset) {
            Some(1.0) => self.graph.op(Op::Ln1p, &[signed]),
            _ => self.graph.op(Op::Ln, &[argument]),
        };
        let is_positive = self.graph.as_real(argument).is_some_and(|number| number > 0.0)
            || matches!(self.graph.kind(argument), Kind::Op(Op::Sqrt | Op::Abs));
        self.whole(value, is_positive)
    }

    fn exact_or_plain(&mut self, shift: Shift, x: Id) -> Logarithm {
        self.exact(shift, x).unwrap_or_else(|| self.plain(shift, x))
    }

    /// The logarithms of all of `parts`, if that of any is better than the plain one.
    fn exact_in_any(&mut self, shift: Shift, parts: &[Id]) -> Option<Vec<Logarithm>> {
        parts.iter().find_map(|&part| self.exact(shift, part))?;
        Some(parts.iter().map(|&part| self.exact_or_plain(shift, part)).collect())
    }

    /// The logarithm of `x` as shifted, if there is a better way to it than `ln`.
    fn exact(&mut self, shift: Shift, x: Id) -> Option<Logarithm> {
        if self.graph.is_data(x) {
            return None;
        }
        if let Some(&known) = self.known.get(&(shift, x)) {
            return known;
        }
        let (kind, mut arguments) = self.graph.parts(x);
        let found = match kind {
            Kind::Op(Op::Neg) => self.exact(Shift { subtracts: !shift.subtracts, ..shift }, arguments[0]),
            Kind::Op(op @ (Op::Add | Op::Sub)) => self.of_sum(shift, arguments[0], arguments[1], op == Op::Sub),
            Kind::If => self.of_branches(shift, arguments[0], &arguments[1..]),
            Kind::Index => self.of_element(shift, arguments[0], &arguments[1..]),
            // A logarithm is NaN where the candidate is, so the same one is chosen.
            Kind::Reduce(Reduction::First) => self.exact(shift, arguments[3]).map(|logarithm| {
                arguments[3] = self.value(logarithm);
                let first = self.graph.make(kind, arguments);
                self.whole(first, false)
            }),
            _ => self.of_product(shift, x),
        };
        self.known.insert((shift, x), found);
        found
    }

    /// Moves one side of a sum into the offset, where a bound that was added meets itself taken away.
    fn of_sum(&mut self, shift: Shift, left: Id, right: Id, is_difference: bool) -> Option<Logarithm> {
        let sides = [(left, shift.subtracts), (right, shift.subtracts != is_difference)];
        [(sides[0], sides[1]), (sides[1], sides[0])].into_iter().find_map(|((moved, is_negative), (x, subtracts))| {
            let moved = if is_negative { self.graph.neg(moved) } else { moved };
            let offset = if self.graph.neg(moved) == shift.offset {
                self.graph.real(0.0)
            } else if self.graph.as_real(shift.offset) == Some(0.0)
                || self.is_one_number(moved) && self.is_one_number(shift.offset)
            {
                self.graph.add(shift.offset, moved)
            } else {
                return None;
            };
            self.exact(Shift { offset, subtracts }, x)
        })
    }

    fn of_branches(&mut self, shift: Shift, condition: Id, sides: &[Id]) -> Option<Logarithm> {
        let &[then, otherwise] = self.exact_in_any(shift, sides)?.as_slice() else { return None };
        let is_positive = then.is_positive && otherwise.is_positive;
        if then.divisor == otherwise.divisor {
            let dividend = self.graph.select(condition, then.dividend, otherwise.dividend);
            return Some(Logarithm { dividend, divisor: then.divisor, is_positive });
        }
        let (then, otherwise) = (self.value(then), self.value(otherwise));
        let value = self.graph.select(condition, then, otherwise);
        Some(self.whole(value, is_positive))
    }

    fn of_element(&mut self, shift: Shift, array: Id, index: &[Id]) -> Option<Logarithm> {
        let (kind, mut arguments) = self.graph.parts(array);
        let first = match kind {
            _ if !self.is_one_number(shift.offset) => return None,
            Kind::Build => arguments.len() - 1,
            Kind::List(_) => 0,
            _ => {
                let twin = self.twin(shift, array)?;
                let element = self.graph.index(twin.buffer, index);
                return Some(self.whole(element, twin.is_positive));
            }
        };
        let logarithms = self.exact_in_any(shift, &arguments[first..])?;
        for (argument, &logarithm) in arguments[first..].iter_mut().zip(&logarithms) {
            *argument = self.value(logarithm);
        }
        let array = self.graph.make(kind, arguments);
        let element = self.graph.index(array, index);
        Some(self.whole(element, logarithms.iter().all(|logarithm| logarithm.is_positive)))
    }

    fn twin(&mut self, shift: Shift, buffer: Id) -> Option<Twin> {
        let symbol = self.graph.symbol(buffer)?;
        let position = self.variables.iter().position(|&(own, _)| self.graph.symbol(own) == Some(symbol))?;
        let variable = self.variables[position].0;
        if let Some(&twin) = self.twins.iter().find(|twin| (twin.variable, twin.shift) == (variable, shift)) {
            return Some(twin);
        }
        // While its values are set aside, a variable that reads itself finds nothing to follow.
        let values = std::mem::take(&mut self.variables[position].1);
        let logarithms = self.exact_in_any(shift, &values);
        self.variables[position].1 = values;
        let is_positive = logarithms?.iter().all(|logarithm| logarithm.is_positive);
        let shape = self.graph.shape(variable);
        self.twins.push(Twin { variable, shift, buffer: self.graph.local(&shape), is_positive });
        self.twins.last().copied()
    }

    fn of_product(&mut self, shift: Shift, x: Id) -> Option<Logarithm> {
        let zero = self.shift(0.0);
        match (self.graph.as_real(shift.offset), shift.subtracts) {
            (Some(0.0), false) => self.of_factors(x),
            (Some(1.0), true) => {
                // 1 - odds / (1 + odds) is 1 / (1 + odds).
                let [odds, total] = self.graph.as_op(x, Op::Div)?;
                let one_more = self.graph.add(shift.offset, odds);
                self.exact(zero, odds).filter(|logarithm| logarithm.is_positive && total == one_more)?;
                Some(Logarithm { dividend: zero.offset, divisor: self.divisor(total), is_positive: true })
            }
            // A bound from data may turn out to be zero.
            (None, false) if self.is_one_number(shift.offset) => {
                let (exact, plain) = (self.exact(zero, x)?, self.plain(shift, x));
                let (is_zero, exact) = (self.graph.equal(shift.offset, zero.offset), self.value(exact));
                let value = self.graph.select(is_zero, exact, plain.dividend);
                Some(self.whole(value, false))
            }
            _ => None,
        }
    }

    fn of_factors(&mut self, x: Id) -> Option<Logarithm> {
        let (zero, (kind, arguments)) = (self.shift(0.0), self.graph.parts(x));
        match kind {
            Kind::Op(Op::Exp) => Some(self.whole(arguments[0], true)),
            Kind::Op(Op::Abs) => self.exact(zero, arguments[0]).filter(|logarithm| logarithm.is_positive),
            Kind::Op(Op::Sqrt) => {
                let square = self.exact(zero, arguments[0])?;
                let [dividend, divisor] = [square.dividend, square.divisor].map(|part| self.graph.scale(0.5, part));
                Some(Logarithm { dividend, divisor, ..square })
            }
            Kind::Op(op @ (Op::Mul | Op::Div)) => {
                let &[left, right] = self.exact_in_any(zero, &arguments)?.as_slice() else { return None };
                if !left.is_positive && !right.is_positive {
                    return self.of_factors_by_branch(op, &arguments);
                }
                let is_positive = left.is_positive && (right.is_positive || self.is_sum_of_positives(arguments[1]));
                let right = match op {
                    Op::Mul => right,
                    _ => Logarithm { dividend: zero.offset, divisor: self.divisor(arguments[1]), ..right },
                };
                let dividend = self.graph.add(left.dividend, right.dividend);
                Some(Logarithm { dividend, divisor: self.graph.add(left.divisor, right.divisor), is_positive })
            }
            _ => None,
        }
    }

    /// A factor may be positive in one of its branches only.
    fn of_factors_by_branch(&mut self, op: Op, factors: &[Id]) -> Option<Logarithm> {
        let zero = self.shift(0.0);
        let branching = (0..2).find(|&at| {
            *self.graph.kind(factors[at]) == Kind::If
                && self.graph.size(factors[at]) < LARGEST_FOLLOWED
                && self.exact(zero, factors[at]).is_some()
        })?;
        let branches = self.graph.arguments(factors[branching]).to_vec();
        let products = [branches[1], branches[2]].map(|side| {
            let mut factors = factors.to_vec();
            factors[branching] = side;
            self.graph.op(op, &factors)
        });
        self.of_branches(zero, branches[0], &products)
    }

    fn divisor(&mut self, x: Id) -> Id {
        let (zero, one) = (self.shift(0.0), self.shift(1.0));
        let logarithm = match self.graph.as_op(x, Op::Add) {
            Some([first, small]) | Some([small, first]) if first == one.offset => self.exact_or_plain(one, small),
            _ => self.exact_or_plain(zero, x),
        };
        self.value(logarithm)
    }

    /// Whether it is a total such as `1 + odds`, or that of a softmax's weights.
    fn is_sum_of_positives(&mut self, x: Id) -> bool {
        let (zero, (kind, arguments)) = (self.shift(0.0), self.graph.parts(x));
        match kind {
            Kind::Op(Op::Add) if self.graph.size(x) < LARGEST_FOLLOWED => {
                arguments.into_iter().all(|side| self.is_sum_of_positives(side))
            }
            Kind::Reduce(Reduction::Sum) => self.is_sum_of_positives(arguments[3]),
            _ => self.exact_or_plain(zero, x).is_positive,
        }
    }
}
