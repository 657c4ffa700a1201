//! The local identities that are applied as each node is made.

use super::{Graph, Id, Kind, Op, Reduction, Type, Write};

/// Sums and arrays with at most this many elements, by their literal sizes, become scalar code.
pub(super) const UNROLL: i64 = 4;

impl Graph {
    pub fn make(&mut self, kind: Kind, arguments: Vec<Id>) -> Id {
        let simpler = match kind {
            Kind::Op(op) => self.simplify_op(op, &arguments),
            Kind::Affine(ref multiples, constant) => {
                let terms: Vec<_> = arguments.iter().copied().zip(multiples.clone()).collect();
                Some(self.affine(&terms, constant))
            }
            Kind::If => self.simplify_if(arguments[0], arguments[1], arguments[2]),
            Kind::Index => self.simplify_index(arguments[0], &arguments[1..]),
            Kind::Reduce(reduction) => self.simplify_reduce(reduction, &arguments),
            Kind::Build => self.simplify_build(&arguments),
            _ => self.simplify_statement(&kind, &arguments),
        };
        simpler.unwrap_or_else(|| self.intern(kind, arguments))
    }

    /// An integer as a constant plus multiples of nodes that are not sums.
    pub fn linear_terms(&self, id: Id) -> (Vec<(Id, i64)>, i64) {
        match self.kind(id) {
            Kind::Int(value) => (Vec::new(), *value),
            Kind::Affine(multiples, constant) => {
                (self.arguments(id).iter().copied().zip(multiples.clone()).collect(), *constant)
            }
            _ => (vec![(id, 1)], 0),
        }
    }

    fn affine(&mut self, terms: &[(Id, i64)], mut constant: i64) -> Id {
        let mut merged = std::collections::BTreeMap::<Id, i64>::new();
        for &(term, times) in terms {
            let (inner, offset) = self.linear_terms(term);
            constant = constant.saturating_add(offset.saturating_mul(times));
            for (id, multiple) in inner {
                let entry = merged.entry(id).or_default();
                *entry = entry.saturating_add(multiple.saturating_mul(times));
            }
        }
        merged.retain(|_, multiple| *multiple != 0);
        let (arguments, multiples): (Vec<Id>, Vec<i64>) = merged.into_iter().unzip();
        match (arguments.as_slice(), multiples.as_slice(), constant) {
            ([], ..) => self.int(constant),
            (&[only], [1], 0) => only,
            _ => self.intern(Kind::Affine(multiples, constant), arguments),
        }
    }

    fn simplify_op(&mut self, op: Op, arguments: &[Id]) -> Option<Id> {
        let types: Vec<Type> = arguments.iter().map(|&argument| self.ty(argument)).collect();
        match op {
            Op::And | Op::Or | Op::Not => return self.simplify_logic(op, arguments),
            Op::ToReal => return self.simplify_conversion(arguments[0]),
            Op::Count | Op::Draw { .. } => return None,
            _ => {}
        }
        let integer = matches!(op, Op::Add | Op::Sub | Op::Neg | Op::Mul | Op::Max | Op::Min | Op::Quotient)
            || matches!(op, Op::Less | Op::LessEqual | Op::Equal)
                && !arguments.iter().any(|&argument| self.holds_count(argument));
        if integer && types.iter().all(|&ty| ty == Type::Int) {
            return self.simplify_integer(op, arguments);
        }
        if types.iter().any(|&ty| ty != Type::Real) {
            let reals: Vec<Id> = arguments.iter().map(|&argument| self.as_number(argument)).collect();
            return Some(self.op(op, &reals));
        }
        self.fold(op, arguments).or_else(|| self.simplify_real(op, arguments))
    }

    /// Counts are stored as reals and compared as such, which keeps NaN and avoids overflow.
    fn holds_count(&self, id: Id) -> bool {
        match self.kind(id) {
            Kind::Op(Op::ToInt) => true,
            Kind::Affine(..) | Kind::Op(Op::Mul | Op::Max | Op::Min) => {
                self.size(id) > 64 || self.arguments(id).iter().any(|&inner| self.holds_count(inner))
            }
            _ => false,
        }
    }

    fn simplify_conversion(&mut self, id: Id) -> Option<Id> {
        if self.ty(id) == Type::Real {
            return Some(id);
        }
        let (kind, arguments) = self.parts(id);
        match kind {
            _ if self.ty(id) == Type::Bool => {
                let one = self.real(1.0);
                Some(self.select_or(id, one, 0.0))
            }
            Kind::Int(value) => Some(self.real(value as f64)),
            Kind::Op(Op::ToInt) => Some(arguments[0]),
            _ if self.size(id) > 64 => None,
            Kind::If => {
                let (then, otherwise) = (self.as_number(arguments[1]), self.as_number(arguments[2]));
                Some(self.select(arguments[0], then, otherwise))
            }
            Kind::Op(op @ (Op::Mul | Op::Max | Op::Min)) if op == Op::Mul || self.holds_count(id) => {
                let reals = [self.as_number(arguments[0]), self.as_number(arguments[1])];
                Some(self.op(op, &reals))
            }
            Kind::Affine(multiples, constant) if self.holds_count(id) => {
                let scaled = arguments.iter().zip(multiples);
                let mut terms: Vec<Id> = scaled.map(|(&id, times)| self.scale(times as f64, id)).collect();
                terms.push(self.real(constant as f64));
                Some(self.total(&terms))
            }
            _ => None,
        }
    }

    fn simplify_integer(&mut self, op: Op, arguments: &[Id]) -> Option<Id> {
        let (a, b) = (arguments[0], arguments[arguments.len() - 1]);
        match (op, self.as_int(a), self.as_int(b)) {
            (Op::Add, ..) => Some(self.affine(&[(a, 1), (b, 1)], 0)),
            (Op::Sub, ..) => Some(self.affine(&[(a, 1), (b, -1)], 0)),
            (Op::Neg, ..) => Some(self.affine(&[(a, -1)], 0)),
            (Op::Mul, Some(x), Some(y)) if x.checked_mul(y).is_none() => None,
            (Op::Mul, Some(times), _) => Some(self.affine(&[(b, times)], 0)),
            (Op::Mul, _, Some(times)) => Some(self.affine(&[(a, times)], 0)),
            (Op::Mul, ..) => (b < a).then(|| self.mul(b, a)),
            (Op::Quotient, Some(x), Some(y)) if y > 0 => Some(self.int(x.div_euclid(y))),
            (Op::Quotient, _, Some(1)) => Some(a),
            (Op::Quotient, ..) => None,
            _ => {
                let gap = self.affine(&[(b, 1), (a, -1)], 0);
                let (terms, constant) = self.linear_terms(gap);
                let extents = |sign: i64| {
                    let is_dim = |id: Id| matches!(self.kind(id), Kind::Dim(_));
                    terms.iter().all(|&(id, times)| is_dim(id) && times.signum() == sign)
                };
                // No extent is negative, which often settles the sign of the gap.
                let least = if extents(1) { constant } else { i64::MIN };
                let most = if extents(-1) { constant } else { i64::MAX };
                match op {
                    Op::Max | Op::Min if least >= 0 => Some(if op == Op::Max { b } else { a }),
                    Op::Max | Op::Min if most <= 0 => Some(if op == Op::Max { a } else { b }),
                    Op::Less if least > 0 || most <= 0 => Some(self.bool(least > 0)),
                    Op::LessEqual if least >= 0 || most < 0 => Some(self.bool(least >= 0)),
                    Op::Equal if least > 0 || most < 0 || a == b => Some(self.bool(a == b)),
                    _ => None,
                }
            }
        }
    }

    fn fold(&mut self, op: Op, arguments: &[Id]) -> Option<Id> {
        let (a, b) = (self.as_real(*arguments.first()?)?, self.as_real(*arguments.last()?)?);
        let value = match op {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div => a / b,
            Op::Neg => -a,
            Op::Abs => a.abs(),
            Op::Sqrt => a.sqrt(),
            Op::Exp => a.exp(),
            Op::Ln => a.ln(),
            Op::Ln1p => a.ln_1p(),
            Op::Floor => a.floor(),
            Op::Max | Op::Min if a.is_nan() || b.is_nan() => f64::NAN,
            Op::Max => a.max(b),
            Op::Min => a.min(b),
            Op::Detach => a,
            Op::Less => return Some(self.bool(a < b)),
            Op::LessEqual => return Some(self.bool(a <= b)),
            Op::Equal => return Some(self.bool(a == b)),
            Op::Nonzero => return Some(self.bool(a != 0.0)),
            Op::ToInt if a.is_finite() => return Some(self.int(a as i64)),
            _ => return None,
        };
        Some(self.real(value))
    }

    /// Only identities that also hold for infinities and NaN.
    fn simplify_real(&mut self, op: Op, arguments: &[Id]) -> Option<Id> {
        let (a, b) = (*arguments.first()?, *arguments.last()?);
        let (x, y) = (self.as_real(a), self.as_real(b));
        let negated = |id: Id| self.as_op::<1>(id, Op::Neg).map(|[inner]| inner);
        let (minus_a, minus_b) = (negated(a), negated(b));
        let infinity = if op == Op::Max { f64::NEG_INFINITY } else { f64::INFINITY };
        match (op, x, y) {
            (Op::Add | Op::Sub, _, Some(0.0)) | (Op::Div, _, Some(1.0)) => Some(a),
            (Op::Add, Some(0.0), _) | (Op::Mul, Some(1.0), _) => Some(b),
            (Op::Sub, Some(0.0), _) | (Op::Mul, Some(-1.0), _) => Some(self.neg(b)),
            (Op::Mul, None, Some(_)) => Some(self.mul(b, a)),
            (Op::Mul, Some(0.0), _) if self.is_made_finite(b) => Some(a),
            (Op::Add, ..) if minus_b.is_some() => Some(self.sub(a, minus_b?)),
            (Op::Add, ..) if minus_a.is_some() => Some(self.sub(b, minus_a?)),
            (Op::Sub, ..) if minus_b.is_some() => Some(self.add(a, minus_b?)),
            (Op::Mul, Some(factor), _) if minus_b.is_some() => Some(self.scale(-factor, minus_b?)),
            (Op::Mul | Op::Div, ..) if minus_a.is_some() || minus_b.is_some() => {
                let positive = self.op(op, &[minus_a.unwrap_or(a), minus_b.unwrap_or(b)]);
                Some(if minus_a.is_some() == minus_b.is_some() { positive } else { self.neg(positive) })
            }
            (Op::Mul, None, None) if let Some(product) = self.unless_zero(a, b).or_else(|| self.unless_zero(b, a)) => {
                Some(product)
            }
            (Op::Add | Op::Mul, None, None) if b < a => Some(self.op(op, &[b, a])),
            (Op::Neg, ..) => minus_a,
            (Op::Max | Op::Min, Some(x), _) if x == infinity => Some(b),
            (Op::Max | Op::Min, _, Some(y)) if y == infinity => Some(a),
            (Op::Max | Op::Min, ..) if a == b => Some(a),
            (Op::Less, Some(0.0), _) => self.as_op(b, Op::Sqrt).map(|[inner]| self.less(a, inner)),
            (Op::ToInt, ..) => self.as_op(a, Op::ToReal).map(|[inner]| inner),
            // Every log-transformed latent relies on this to keep its Jacobian exact.
            (Op::Ln, ..) => self.as_op(a, Op::Exp).map(|[inner]| inner),
            _ => None,
        }
    }

    /// `count * if count == 0.0 && !value.is_finite() { 0.0 } else { value }` keeps a slope along `count` at 0.
    /// Data needs none, and then the test can be on data alone.
    fn unless_zero(&mut self, count: Id, guarded: Id) -> Option<Id> {
        let (Kind::If, &[condition, zero, value]) = (self.kind(guarded), self.arguments(guarded)) else { return None };
        let [is_zero, spoils] = self.as_op(condition, Op::And).filter(|_| self.as_real(zero) == Some(0.0))?;
        let [is_finite] = self.as_op(spoils, Op::Not).filter(|_| self.is_data(count))?;
        (self.as_op(is_zero, Op::Equal) == Some([count, zero]) && is_finite == self.is_finite(value)).then(|| {
            let product = self.mul(count, value);
            self.select(is_zero, zero, product)
        })
    }

    /// Whether it is `if x.is_finite() { x } else { 0.0 }`.
    fn is_made_finite(&self, id: Id) -> bool {
        let (Kind::If, &[condition, value, otherwise]) = (self.kind(id), self.arguments(id)) else { return false };
        let tests_value = |[size, _]: [Id; 2]| self.as_op(size, Op::Abs) == Some([value]);
        self.as_real(otherwise) == Some(0.0) && self.as_op(condition, Op::Less).is_some_and(tests_value)
    }

    fn simplify_logic(&mut self, op: Op, arguments: &[Id]) -> Option<Id> {
        let (a, b) = (arguments[0], arguments[arguments.len() - 1]);
        let decisive = op == Op::Or;
        match (op, self.as_bool(a), self.as_bool(b)) {
            (Op::Not, Some(value), _) => Some(self.bool(!value)),
            (Op::Not, ..) => self.as_op(a, Op::Not).map(|[inner]| inner),
            (_, Some(value), _) => Some(if value == decisive { a } else { b }),
            (_, _, Some(value)) => Some(if value == decisive { b } else { a }),
            _ => (a == b).then_some(a),
        }
    }

    fn simplify_if(&mut self, condition: Id, then: Id, otherwise: Id) -> Option<Id> {
        if let Some(holds) = self.as_bool(condition) {
            return Some(if holds { then } else { otherwise });
        }
        if then == otherwise {
            return Some(then);
        }
        if self.ty(then) != self.ty(otherwise) {
            let (then, otherwise) = (self.as_number(then), self.as_number(otherwise));
            return Some(self.select(condition, then, otherwise));
        }
        if let Some([opposite]) = self.as_op(condition, Op::Not) {
            return Some(self.select(opposite, otherwise, then));
        }
        let settled = |side: Id, taken: usize| match self.arguments(side) {
            parts if *self.kind(side) == Kind::If && parts[0] == condition => parts[taken],
            _ => side,
        };
        let sides = (settled(then, 1), settled(otherwise, 2));
        if sides != (then, otherwise) {
            return Some(self.select(condition, sides.0, sides.1));
        }
        let [tested] = self.as_op(condition, Op::Nonzero)?;
        let vanishes_with_it = then == tested
            || self.as_op(then, Op::Neg) == Some([tested])
            || self
                .as_op(then, Op::Mul)
                .is_some_and(|[factor, rest]| rest == tested && self.as_real(factor).is_some_and(f64::is_finite));
        (vanishes_with_it && self.as_real(otherwise) == Some(0.0)).then_some(then)
    }

    fn simplify_index(&mut self, array: Id, indices: &[Id]) -> Option<Id> {
        match self.kind(array) {
            // A view (a slice, a row, a transpose, a constant) is never worth storing.
            Kind::Build if indices.is_empty() || self.is_view(self.body(array)) && !self.has_array_by_row(array) => {
                Some(self.inline(array, indices))
            }
            Kind::List(shape) => {
                let mut flat = 0;
                for (&extent, &index) in shape.iter().zip(indices) {
                    flat = flat * extent + self.as_int(index).filter(|i| (0..extent).contains(i))?;
                }
                Some(self.arguments(array)[flat as usize])
            }
            _ => None,
        }
    }

    /// Whether a `Build` copies from an array that it makes anew for each of its rows.
    pub fn has_array_by_row(&self, build: Id) -> bool {
        let (variables, body) = (&self.arguments(build)[..self.arguments(build).len() / 2], self.body(build));
        *self.kind(body) == Kind::Index
            && variables.iter().any(|&variable| self.uses(self.arguments(body)[0], variable))
    }

    fn is_view(&self, element: Id) -> bool {
        match self.kind(element) {
            Kind::Index => self.size(element) <= 2,
            Kind::Op(Op::ToReal) => self.size(element) == 1,
            _ => self.size(element) == 0,
        }
    }

    fn simplify_reduce(&mut self, reduction: Reduction, arguments: &[Id]) -> Option<Id> {
        let &[variable, start, end, body] = arguments else { return None };
        let (op, empty) = match reduction {
            Reduction::Sum => (Op::Add, 0.0),
            Reduction::Max => (Op::Max, f64::NEG_INFINITY),
            Reduction::First => return None,
        };
        let empty = self.real(empty);
        if body == empty {
            return Some(empty);
        }
        let passes = self.sub(end, start);
        let passes = self.as_int(passes).filter(|&passes| passes <= UNROLL && self.size(body) < 200)?;
        Some((0..passes).fold(empty, |so_far, pass| {
            let index = self.offset(start, pass);
            let term = self.substitute(body, &[(variable, index)]);
            self.op(op, &[so_far, term])
        }))
    }

    fn simplify_build(&mut self, arguments: &[Id]) -> Option<Id> {
        let rank = arguments.len() / 2;
        let (variables, shape, body) = (&arguments[..rank], &arguments[rank..2 * rank], arguments[2 * rank]);
        if rank == 0 {
            return None;
        }
        if *self.kind(body) == Kind::Index && self.arguments(body)[1..] == *variables {
            let source = self.arguments(body)[0];
            if self.shape(source) == shape && !variables.iter().any(|&v| self.uses(source, v)) {
                return Some(source);
            }
        }
        let extents: Vec<i64> = shape.iter().map(|&extent| self.as_int(extent)).collect::<Option<_>>()?;
        let small = extents.iter().all(|extent| (1..=UNROLL).contains(extent));
        if !small || extents.iter().product::<i64>() > UNROLL || self.is_view(body) || self.size(body) >= 200 {
            return None;
        }
        let elements = (0..extents.iter().product()).map(|mut flat: i64| {
            let mut pairs = Vec::new();
            for (&variable, extent) in variables.iter().zip(&extents).rev() {
                pairs.push((variable, self.int(flat % extent)));
                flat /= extent;
            }
            self.substitute(body, &pairs)
        });
        let elements = elements.collect();
        Some(self.intern(Kind::List(extents), elements))
    }

    fn simplify_statement(&mut self, kind: &Kind, arguments: &[Id]) -> Option<Id> {
        match kind {
            Kind::Sequence => {
                let mut flat = Vec::new();
                for &statement in arguments {
                    match self.kind(statement) {
                        Kind::Sequence => flat.extend(self.arguments(statement)),
                        _ => flat.push(statement),
                    }
                }
                Some(if flat.len() == 1 { flat[0] } else { self.intern(Kind::Sequence, flat) })
            }
            Kind::When if self.as_bool(arguments[0]) == Some(true) => Some(arguments[1]),
            Kind::When if self.as_bool(arguments[0]) == Some(false) => Some(self.nothing()),
            Kind::Scope if arguments.len() == 1 => Some(arguments[0]),
            Kind::For(_) | Kind::When if self.is_nothing(*arguments.last()?) => Some(self.nothing()),
            Kind::Check(_) if self.as_bool(arguments[0]) == Some(true) => Some(self.nothing()),
            Kind::Write(Write::Add) if self.as_real(arguments[1]) == Some(0.0) => Some(self.nothing()),
            _ => None,
        }
    }
}
