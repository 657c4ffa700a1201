//! Convenient constructors.

use super::{Buffer, Graph, Id, Kind, Op, Order, Reduction, Routine, Type, Write};

/// A loop variable and the integers that it runs over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub variable: Id,
    pub start: Id,
    pub end: Id,
}

impl Graph {
    pub fn real(&mut self, value: f64) -> Id {
        self.intern(Kind::Real(value.to_bits()), Vec::new())
    }

    pub fn int(&mut self, value: i64) -> Id {
        self.intern(Kind::Int(value), Vec::new())
    }

    pub fn bool(&mut self, value: bool) -> Id {
        self.intern(Kind::Bool(value), Vec::new())
    }

    pub fn leaf(&mut self, kind: Kind) -> Id {
        self.intern(kind, Vec::new())
    }

    pub fn variable(&mut self) -> Id {
        let symbol = self.fresh_symbol(false);
        self.leaf(Kind::Variable(symbol))
    }

    /// The variable that the source's loops share at this depth.
    pub fn loop_variable(&mut self, depth: usize) -> Id {
        while self.loop_variables.len() <= depth {
            let variable = self.variable();
            self.loop_variables.push(variable);
        }
        self.loop_variables[depth]
    }

    pub fn buffer(&mut self, buffer: Buffer, shape: &[Id]) -> Id {
        self.intern(Kind::Buffer(buffer, 0), shape.to_vec())
    }

    pub fn local(&mut self, shape: &[Id]) -> Id {
        let symbol = self.fresh_symbol(true);
        self.buffer(Buffer::Local(symbol), shape)
    }

    /// The same buffer, whose reads are not shared with any earlier ones.
    pub fn reread(&mut self, buffer: Id) -> Id {
        let (Kind::Buffer(name, _), shape) = self.parts(buffer) else { return buffer };
        self.versions += 1;
        self.intern(Kind::Buffer(name, self.versions), shape)
    }

    /// `Buffer::Total`, as the statement at this position in the model's table adds to it.
    pub fn total_from(&mut self, origin: usize) -> Id {
        self.leaf(Kind::Buffer(Buffer::Total, origin as u32))
    }

    /// The inverse of `total_from`.
    pub fn origin(&self, total: Id) -> usize {
        if let Kind::Buffer(Buffer::Total, origin) = *self.kind(total) { origin as usize } else { 0 }
    }

    pub fn op(&mut self, op: Op, arguments: &[Id]) -> Id {
        self.make(Kind::Op(op), arguments.to_vec())
    }

    pub fn add(&mut self, a: Id, b: Id) -> Id {
        self.op(Op::Add, &[a, b])
    }

    pub fn sub(&mut self, a: Id, b: Id) -> Id {
        self.op(Op::Sub, &[a, b])
    }

    pub fn mul(&mut self, a: Id, b: Id) -> Id {
        self.op(Op::Mul, &[a, b])
    }

    pub fn div(&mut self, a: Id, b: Id) -> Id {
        self.op(Op::Div, &[a, b])
    }

    pub fn neg(&mut self, a: Id) -> Id {
        self.op(Op::Neg, &[a])
    }

    pub fn not(&mut self, a: Id) -> Id {
        self.op(Op::Not, &[a])
    }

    pub fn less(&mut self, a: Id, b: Id) -> Id {
        self.op(Op::Less, &[a, b])
    }

    pub fn at_most(&mut self, a: Id, b: Id) -> Id {
        self.op(Op::LessEqual, &[a, b])
    }

    pub fn equal(&mut self, a: Id, b: Id) -> Id {
        self.op(Op::Equal, &[a, b])
    }

    pub fn is_number(&mut self, a: Id) -> Id {
        self.equal(a, a)
    }

    pub fn is_finite(&mut self, a: Id) -> Id {
        let (size, infinity) = (self.op(Op::Abs, &[a]), self.real(f64::INFINITY));
        self.less(size, infinity)
    }

    /// A log density, with minus infinity for NaN.
    pub fn never_nan(&mut self, log_density: Id) -> Id {
        let number = self.is_number(log_density);
        self.select_or(number, log_density, f64::NEG_INFINITY)
    }

    /// A partial derivative of a function of the runtime or of the user.
    pub fn partial(&mut self, call: Id, position: usize) -> Id {
        let (kind, arguments) = self.parts(call);
        match kind {
            Kind::Op(Op::External { function, output: 0 }) => {
                self.op(Op::External { function, output: position + 1 }, &arguments)
            }
            Kind::Op(Op::Primitive(primitive))
                if let Some((stand_ins, partials)) = self.primitives[primitive].derivative.clone() =>
            {
                self.substitute(partials[position], &Vec::from_iter(stand_ins.into_iter().zip(arguments)))
            }
            _ => unreachable!("{kind:?} has no derivative, and so no place in a density"),
        }
    }

    /// The number of entries below the diagonal of a square matrix.
    pub fn triangle(&mut self, side: Id) -> Id {
        let (less, two) = (self.offset(side, -1), self.int(2));
        let product = self.mul(side, less);
        self.op(Op::Quotient, &[product, two])
    }

    /// Ranges over an array's axes, and its element there, as a real.
    pub fn each_element(&mut self, array: Id) -> (Vec<Range>, Id) {
        let ranges: Vec<Range> = self.shape(array).into_iter().map(|extent| self.range(extent)).collect();
        let at: Vec<Id> = ranges.iter().map(|range| range.variable).collect();
        let element = self.part(array, &at);
        (ranges, self.as_number(element))
    }

    pub fn as_number(&mut self, a: Id) -> Id {
        self.op(Op::ToReal, &[a])
    }

    /// Undoes `as_number` for a value that was stored in an array.
    pub fn restore(&mut self, stored: Id, ty: Type) -> Id {
        match ty {
            Type::Int => self.op(Op::ToInt, &[stored]),
            Type::Bool => self.op(Op::Nonzero, &[stored]),
            _ => stored,
        }
    }

    pub fn offset(&mut self, a: Id, by: i64) -> Id {
        self.make(Kind::Affine(vec![1], by), vec![a])
    }

    pub fn scale(&mut self, factor: f64, a: Id) -> Id {
        let factor = self.real(factor);
        self.mul(factor, a)
    }

    pub fn all(&mut self, conditions: &[Id]) -> Id {
        let start = self.bool(true);
        conditions.iter().fold(start, |all, &next| self.op(Op::And, &[all, next]))
    }

    pub fn total(&mut self, terms: &[Id]) -> Id {
        let start = self.real(0.0);
        terms.iter().fold(start, |total, &next| self.add(total, next))
    }

    /// The number of elements in a shape.
    pub fn volume(&mut self, shape: &[Id]) -> Id {
        let start = self.int(1);
        shape.iter().fold(start, |volume, &next| self.mul(volume, next))
    }

    pub fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        self.make(Kind::If, vec![condition, then, otherwise])
    }

    /// `value` where `condition` holds, and a constant elsewhere.
    pub fn select_or(&mut self, condition: Id, value: Id, otherwise: f64) -> Id {
        let otherwise = self.real(otherwise);
        self.select(condition, value, otherwise)
    }

    /// `select` for two scalars or two arrays.
    pub fn choose(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        match self.as_bool(condition) {
            Some(holds) => [otherwise, then][usize::from(holds)],
            None if then == otherwise => then,
            None => {
                let shape = self.shape(then);
                self.tabulate(&shape, |graph, at| {
                    let (then, otherwise) = (graph.part(then, at), graph.part(otherwise, at));
                    graph.select(condition, then, otherwise)
                })
            }
        }
    }

    pub fn range(&mut self, end: Id) -> Range {
        Range { variable: self.variable(), start: self.int(0), end }
    }

    pub fn range_of(&self, id: Id) -> Range {
        let arguments = self.arguments(id);
        Range { variable: arguments[0], start: arguments[1], end: arguments[2] }
    }

    /// Whether a loop has the same bounds wherever it runs.
    pub fn is_fixed(&self, range: Range) -> bool {
        self.free(range.start).is_empty() && self.free(range.end).is_empty()
    }

    /// The same range where `condition` holds, and one with no passes elsewhere.
    pub fn only_if(&mut self, condition: Id, range: Range) -> Range {
        Range { end: self.select(condition, range.end, range.start), ..range }
    }

    /// How many passes a loop makes.
    pub fn passes(&mut self, range: Range) -> Id {
        let (span, zero) = (self.sub(range.end, range.start), self.int(0));
        self.op(Op::Max, &[span, zero])
    }

    pub fn reduce(&mut self, reduction: Reduction, range: Range, body: Id) -> Id {
        self.make(Kind::Reduce(reduction), vec![range.variable, range.start, range.end, body])
    }

    pub fn sum(&mut self, range: Range, body: Id) -> Id {
        self.reduce(Reduction::Sum, range, body)
    }

    /// Whether `condition` holds throughout `ranges`.
    pub fn always(&mut self, ranges: &[Range], condition: Id) -> Id {
        if ranges.is_empty() || self.as_bool(condition) == Some(true) {
            return condition;
        }
        let (zero, one) = (self.real(0.0), self.real(1.0));
        let breach = self.select(condition, zero, one);
        let breaches = ranges.iter().rev().fold(breach, |inner, &range| self.sum(range, inner));
        self.equal(breaches, zero)
    }

    pub fn index(&mut self, array: Id, indices: &[Id]) -> Id {
        self.make(Kind::Index, [&[array], indices].concat())
    }

    /// The element or the sub-array at some leading indices. A scalar is its own only part.
    pub fn part(&mut self, array: Id, indices: &[Id]) -> Id {
        if self.ty(array) != Type::Array {
            return array;
        }
        let rest = self.shape(array).split_off(indices.len());
        if indices.is_empty() && !rest.is_empty() {
            return array;
        }
        self.tabulate(&rest, |graph, inner| graph.index(array, &[indices, inner].concat()))
    }

    /// An array with `body` at each value of `variables`; `body` itself if there are none.
    pub fn build(&mut self, variables: &[Id], shape: &[Id], body: Id) -> Id {
        if variables.is_empty() {
            return body;
        }
        if self.ty(body) != Type::Array {
            let body = self.as_number(body);
            return self.make(Kind::Build, [variables, shape, &[body]].concat());
        }
        let inner_shape = self.shape(body);
        let inner: Vec<Id> = inner_shape.iter().map(|_| self.variable()).collect();
        let element = self.inline(body, &inner);
        self.build(&[variables, &inner].concat(), &[shape, &inner_shape].concat(), element)
    }

    pub fn tabulate(&mut self, shape: &[Id], body: impl FnOnce(&mut Self, &[Id]) -> Id) -> Id {
        let variables: Vec<Id> = shape.iter().map(|_| self.variable()).collect();
        let body = body(self, &variables);
        self.build(&variables, shape, body)
    }

    /// An element of an array, computed in place if the array is a `Build`.
    pub fn inline(&mut self, array: Id, indices: &[Id]) -> Id {
        if *self.kind(array) != Kind::Build {
            return self.index(array, indices);
        }
        let pairs: Vec<_> = self.arguments(array).iter().copied().zip(indices.to_vec()).collect();
        self.substitute(self.body(array), &pairs)
    }

    /// `inline` for an array or a scalar.
    pub fn inline_part(&mut self, array: Id, indices: &[Id]) -> Id {
        if self.ty(array) == Type::Array { self.inline(array, indices) } else { array }
    }

    pub fn call(&mut self, routine: Routine, arguments: &[Id]) -> Id {
        self.make(Kind::Call(routine), arguments.to_vec())
    }

    pub fn transpose(&mut self, matrix: Id) -> Id {
        let shape = self.shape(matrix);
        self.tabulate(&[shape[1], shape[0]], |graph, at| graph.index(matrix, &[at[1], at[0]]))
    }

    /// Empty for a scalar.
    pub fn shape(&mut self, id: Id) -> Vec<Id> {
        let (kind, arguments) = self.parts(id);
        match kind {
            Kind::Buffer(..) => arguments,
            Kind::Build => arguments[arguments.len() / 2..arguments.len() - 1].to_vec(),
            Kind::List(shape) => shape.iter().map(|&extent| self.int(extent)).collect(),
            Kind::Result(position) => self.shape(self.arguments(arguments[0])[position]),
            Kind::Call(Routine::Cholesky | Routine::CholeskyAdjoint | Routine::MatrixExp | Routine::Sort) => {
                self.shape(arguments[0])
            }
            Kind::Call(Routine::Transpose) => self.shape(arguments[0]).into_iter().rev().collect(),
            Kind::Call(Routine::Eigh) => {
                let side = self.shape(arguments[0])[0];
                vec![self.offset(side, 2), side]
            }
            Kind::Call(Routine::LogDet) => vec![self.int(1)],
            Kind::Call(Routine::Matmul) => {
                vec![self.shape(arguments[0])[0], self.shape(arguments[1])[1]]
            }
            Kind::Call(routine @ (Routine::Collapse | Routine::Merge)) => {
                let columns = self.shape(arguments[0])[0];
                let columns = self.offset(columns, i64::from(routine == Routine::Merge));
                let length = self.make(Kind::Length, vec![id]);
                vec![columns, self.op(Op::Quotient, &[length, columns])]
            }
            Kind::Call(Routine::Solver(problem)) => self.shape_of_solution(problem, &arguments),
            Kind::Call(_) => self.shape(arguments[1]),
            _ => Vec::new(),
        }
    }

    /// The row-major position of an element.
    pub fn flatten(&mut self, shape: &[Id], indices: &[Id]) -> Id {
        let start = self.int(0);
        shape.iter().zip(indices).fold(start, |flat, (&extent, &index)| {
            let (terms, constant) = self.linear_terms(flat);
            if terms.iter().all(|&(term, _)| *self.kind(term) != Kind::Op(Op::Quotient)) {
                let rows = self.mul(flat, extent);
                return self.add(rows, index);
            }
            // Multiplied out, a quotient cancels against its remainder.
            let (mut parts, mut multiples) = (vec![index, extent], vec![1, constant]);
            for (term, times) in terms {
                parts.push(self.mul(term, extent));
                multiples.push(times);
            }
            self.make(Kind::Affine(multiples, 0), parts)
        })
    }

    pub fn sequence(&mut self, statements: Vec<Id>) -> Id {
        self.make(Kind::Sequence, statements)
    }

    pub fn nothing(&mut self) -> Id {
        self.leaf(Kind::Sequence)
    }

    pub fn is_nothing(&self, id: Id) -> bool {
        *self.kind(id) == Kind::Sequence && self.arguments(id).is_empty()
    }

    pub fn repeat(&mut self, order: Order, range: Range, body: Id) -> Id {
        self.make(Kind::For(order), vec![range.variable, range.start, range.end, body])
    }

    /// Nested loops over the axes of an array, arranged so that lanes run along its rows.
    pub fn nest(&mut self, ranges: &[Range], body: Id) -> Id {
        let mut order = Order::Forward;
        ranges.iter().rev().fold(body, |body, &range| {
            let statement = self.repeat(order, range, body);
            if !self.is_short(range) {
                order = Order::Leading;
            }
            statement
        })
    }

    /// How far apart two integers are, if that is a constant.
    pub fn difference(&mut self, a: Id, b: Id) -> Option<i64> {
        let difference = self.sub(a, b);
        self.as_int(difference)
    }

    /// Whether a loop is known to be too short to fill lanes.
    pub fn is_short(&mut self, range: Range) -> bool {
        self.difference(range.end, range.start).is_some_and(|passes| passes <= super::simplify::UNROLL)
    }

    /// Runs the statement that `body` makes at each index of `shape`.
    pub fn for_each(&mut self, shape: &[Id], body: impl FnOnce(&mut Self, &[Id]) -> Id) -> Id {
        let ranges: Vec<Range> = shape.iter().map(|&extent| self.range(extent)).collect();
        let indices: Vec<Id> = ranges.iter().map(|range| range.variable).collect();
        let body = body(self, &indices);
        self.nest(&ranges, body)
    }

    pub fn when(&mut self, condition: Id, body: Id) -> Id {
        self.make(Kind::When, vec![condition, body])
    }

    pub fn scope(&mut self, buffers: &[Id], body: Id) -> Id {
        self.make(Kind::Scope, [buffers, &[body]].concat())
    }

    /// What each of `buffers` holds after `body`, which writes nothing else.
    pub fn results(&mut self, buffers: &[Id], body: Id) -> Vec<Id> {
        let scope = self.intern(Kind::Scope, [buffers, &[body]].concat());
        (0..buffers.len()).map(|position| self.intern(Kind::Result(position), vec![scope])).collect()
    }

    /// What each of `buffers` holds once `step` stops, or has made `most` passes.
    pub fn iterate(&mut self, buffers: &[Id], first: &[Id], most: Id, step: Id) -> Vec<Id> {
        let iteration = self.intern(Kind::Iterate, [buffers, first, &[most, step]].concat());
        (0..buffers.len()).map(|position| self.intern(Kind::Result(position), vec![iteration])).collect()
    }

    /// Writes a scalar, or each element of an array, at some leading indices of a buffer.
    pub fn write(&mut self, mode: Write, buffer: Id, indices: &[Id], value: Id) -> Id {
        let shape = self.shape(value);
        self.for_each(&shape, |graph, inner| {
            let element = graph.part(value, inner);
            let element = graph.as_number(element);
            graph.make(Kind::Write(mode), [&[buffer, element], indices, inner].concat())
        })
    }

    /// A `Build` as the loops that fill it. Unlike a view, that is always kept in memory.
    pub fn stored(&mut self, array: Id) -> Id {
        if *self.kind(array) != Kind::Build {
            return array;
        }
        let (ranges, shape) = (super::loops::loops_of(self, array), self.shape(array));
        let (buffer, at) = (self.local(&shape), Vec::from_iter(ranges.iter().map(|range| range.variable)));
        let write = self.write(Write::Set, buffer, &at, self.body(array));
        let body = self.nest(&ranges, write);
        self.results(&[buffer], body)[0]
    }

    /// The vector of what `body` is in each pass.
    pub fn collect(&mut self, range: Range, body: Id) -> Id {
        let extent = self.passes(range);
        self.tabulate(&[extent], |graph, at| {
            let pass = graph.add(range.start, at[0]);
            graph.substitute(body, &[(range.variable, pass)])
        })
    }

    /// A recurrence, whose adjoint divides by nothing and so is right where a factor is zero.
    pub fn product(&mut self, range: Range, body: Id) -> Id {
        let (factors, count) = (self.collect(range, body), self.passes(range));
        let products = self.accumulate(Op::Mul, factors);
        self.index(products, &[count])
    }

    /// The running totals of a vector.
    pub fn running_totals(&mut self, vector: Id) -> Id {
        self.running(Op::Add, vector)
    }

    /// The running totals or products of a vector.
    pub fn running(&mut self, op: Op, vector: Id) -> Id {
        let (totals, shape) = (self.accumulate(op, vector), self.shape(vector));
        self.tabulate(&shape, |graph, at| {
            let next = graph.offset(at[0], 1);
            graph.index(totals, &[next])
        })
    }

    /// The same after that of no elements.
    fn accumulate(&mut self, op: Op, vector: Id) -> Id {
        let extent = self.shape(vector)[0];
        let (range, longer) = (self.range(extent), self.offset(extent, 1));
        let (totals, empty) = (self.local(&[longer]), self.real(if op == Op::Mul { 1.0 } else { 0.0 }));
        let first = self.write(Write::Set, totals, &[range.start], empty);
        let before = self.index(totals, &[range.variable]);
        let element = self.index(vector, &[range.variable]);
        let (after, next) = (self.op(op, &[before, element]), self.offset(range.variable, 1));
        let step = self.write(Write::Set, totals, &[next], after);
        let steps = self.repeat(Order::Forward, range, step);
        let body = self.sequence(vec![first, steps]);
        self.results(&[totals], body)[0]
    }
}
