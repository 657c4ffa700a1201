//! The built-ins that the library cannot write in the model language, which `library/intrinsics.ppl` declares.

use proc_macro2::Ident;

use super::{Checked, Evaluator, Host, all};
use crate::diagnostics::Place;
use crate::ir::{Id, Op, Range, Reduction, Type};
use crate::model::{Class, Element, Tensor, join};
use crate::syntax::library::INTRINSICS;
use crate::syntax::{Expr, ExprKind, text};

/// Functions of a vector that the library defines, and that also take a range and a closure.
const OF_VECTOR: [&str; 4] = ["variance", "sd", "norm", "log_sum_exp"];

pub(super) fn is_over_range(name: &str, exprs: &[Expr]) -> bool {
    let reduces = matches!(name, "sum" | "prod" | "mean" | "min" | "max" | "all" | "any" | "first");
    (name == "array" || reduces || OF_VECTOR.contains(&name))
        && matches!(exprs, [_, closure] if matches!(closure.kind, ExprKind::Closure(..)))
}

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub(super) fn is_intrinsic(&self, name: &str) -> bool {
        INTRINSICS.contains(&name) || name == "eigh_table" && self.in_library()
    }

    pub(super) fn intrinsic(&mut self, name: &str, exprs: &'a [Expr], place: Place) -> Checked<Tensor> {
        if let (true, [range, closure]) = (is_over_range(name, exprs), exprs)
            && let ExprKind::Closure(variable, body) = &closure.kind
        {
            return self.over_range(name, range, variable, body);
        }
        if matches!(name, "array" | "all" | "any" | "first") {
            return self.fail(place, format!("the form is `{name}(a..b, |i| expression)`"));
        }
        if ppl_abi::SOLVERS.contains(&name) {
            return self.solver(name, exprs, place);
        }
        if let ("eye", [extent]) = (name, exprs) {
            let extent = self.evaluate_size(extent)?;
            let one = Tensor::real(self.graph.real(1.0));
            return self.diagonal_matrix(extent, one);
        }
        let operands = all(exprs.iter().map(|expr| self.evaluate_tensor(expr)))?;
        match (name, operands.as_slice()) {
            ("abs" | "sqrt" | "exp" | "ln" | "ln_1p" | "floor" | "detach", [_])
            | ("min" | "max" | "powi" | "powf" | "div_euclid" | "rem_euclid", [_, _]) => {
                self.elementwise(&operands, place, |evaluator, x| evaluator.scalar_function(name, x, place))
            }
            ("sum" | "prod" | "mean" | "min" | "max" | "len", &[array]) => self.whole_array(name, array, place),
            ("concat" | "column" | "reverse" | "diff" | "kron", _) => self.arrange(name, &operands, exprs, place),
            _ => self.linear_algebra(name, &operands, place),
        }
    }

    fn scalar_function(&mut self, name: &str, x: &[Tensor], place: Place) -> Checked<Tensor> {
        let nodes: Vec<Id> = x.iter().map(|operand| operand.node).collect();
        let number = x.iter().map(|operand| operand.element).fold(Element::Int, join);
        let (node, element) = match name {
            "abs" => (self.graph.op(Op::Abs, &nodes), number),
            "min" => (self.graph.op(Op::Min, &nodes), number),
            "max" => (self.graph.op(Op::Max, &nodes), number),
            "sqrt" => (self.graph.op(Op::Sqrt, &nodes), Element::Real),
            "exp" => (self.graph.op(Op::Exp, &nodes), Element::Real),
            "ln" => (self.graph.op(Op::Ln, &nodes), Element::Real),
            "ln_1p" => (self.graph.op(Op::Ln1p, &nodes), Element::Real),
            "floor" => (self.graph.op(Op::Floor, &nodes), Element::Real),
            "detach" => (self.graph.op(Op::Detach, &nodes), Element::Real),
            "div_euclid" => (self.divide("euclidean_quotient", x, place)?, number),
            "rem_euclid" => (self.divide("euclidean_remainder", x, place)?, number),
            _ => (self.power(nodes[0], nodes[1], place)?, Element::Real),
        };
        Ok(self.typed(node, element))
    }

    /// An integer has no NaN to stand for a division by zero, so data that asks for one is refused.
    pub(super) fn divide(&mut self, function: &str, x: &[Tensor], place: Place) -> Checked<Id> {
        if x.iter().all(|operand| operand.is_integer()) && !self.in_library() {
            let nonzero = self.graph.op(Op::Nonzero, &[x[1].node]);
            let message = "`%`, `div_euclid` or `rem_euclid` divides an integer by zero".to_owned();
            self.expect(Class::Argument, message, nonzero, &[]);
        }
        self.call_library(function, &[x[0].node, x[1].node], place)
    }

    fn power(&mut self, base: Id, exponent: Id, place: Place) -> Checked<Id> {
        let (base, exponent) = (self.graph.as_number(base), self.graph.as_number(exponent));
        let known = self.graph.as_real(exponent);
        let Some(whole) = known.filter(|power| power.fract() == 0.0 && power.abs() <= 64.0) else {
            return self.call_library("power", &[base, exponent], place);
        };
        let one = self.graph.real(1.0);
        let (mut product, mut square, mut rest) = (one, base, whole.abs() as u32);
        while rest > 0 {
            if rest % 2 == 1 {
                product = self.graph.mul(product, square);
            }
            (square, rest) = (self.graph.mul(square, square), rest / 2);
        }
        Ok(if whole < 0.0 { self.graph.div(one, product) } else { product })
    }

    fn whole_array(&mut self, name: &str, array: Tensor, place: Place) -> Checked<Tensor> {
        let shape = self.graph.shape(array.node);
        if shape.is_empty() {
            let found = self.describe(array);
            return self.fail(place, format!("`{name}` takes an array, but this is `{found}`"));
        }
        if name == "len" {
            return Ok(Tensor::new(shape[0], Element::Int));
        }
        let zero = self.graph.int(0);
        let total = self.over_shape(&shape, |evaluator, at| {
            let element = evaluator.part(array, at);
            at.iter().zip(&shape).rev().fold(element, |inner, (&variable, &end)| {
                evaluator.combine(name, Range { variable, start: zero, end }, inner)
            })
        });
        if name != "mean" {
            return Ok(total);
        }
        let count = self.graph.volume(&shape);
        Ok(Tensor::real(self.graph.div(total.node, count)))
    }

    /// Reduces a scalar over a range.
    fn combine(&mut self, name: &str, range: Range, term: Tensor) -> Tensor {
        let (graph, number) = (&mut self.graph, join(term.element, Element::Int));
        let (node, element) = match name {
            "all" => (graph.always(&[range], term.node), Element::Bool),
            "any" => {
                let fails = graph.not(term.node);
                let never = graph.always(&[range], fails);
                (graph.not(never), Element::Bool)
            }
            _ => {
                let body = graph.as_number(term.node);
                match name {
                    "first" => (graph.reduce(Reduction::First, range, body), Element::Real),
                    "prod" => (graph.product(range, body), number),
                    "max" => (graph.reduce(Reduction::Max, range, body), number),
                    "min" => {
                        let negated = graph.neg(body);
                        let greatest = graph.reduce(Reduction::Max, range, negated);
                        (graph.neg(greatest), number)
                    }
                    _ => (graph.sum(range, body), number),
                }
            }
        };
        self.typed(node, element)
    }

    pub(super) fn with_variable<T>(
        &mut self,
        name: &Ident,
        range: Range,
        body: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        let (depth, value) = (self.scope.bindings.len(), self.loop_value(range));
        let allowed = self.check_local_name(name);
        self.note_local(name, &value);
        self.bind(text(name), allowed.is_ok().then_some(value), false);
        let result = body(self);
        self.scope.bindings.truncate(depth);
        allowed.and(result)
    }

    fn over_range(&mut self, name: &str, written: &'a Expr, variable: &Ident, body: &'a Expr) -> Checked<Tensor> {
        let range = self.evaluate_range(written)?;
        let extent = self.graph.sub(range.end, range.start);
        if name == "array" {
            self.check_size(extent, written)?;
        }
        self.in_loop(range, |evaluator| {
            let term = evaluator
                .with_variable(variable, range, |evaluator| evaluator.sealing(|inner| inner.evaluate_tensor(body)))?;
            let shape = evaluator.graph.shape(term.node);
            if shape.iter().any(|&extent| evaluator.graph.uses(extent, range.variable)) {
                return evaluator.fail(body.place, format!("the size of this array changes with `{variable}`"));
            }
            if name == "array" {
                let shifted = evaluator.graph.add(range.start, range.variable);
                let body = evaluator.graph.substitute(term.node, &[(range.variable, shifted)]);
                return Ok(Tensor::new(evaluator.graph.build(&[range.variable], &[extent], body), term.element));
            }
            if matches!(name, "all" | "any") && evaluator.graph.ty(term.node) != Type::Bool {
                return evaluator.fail(body.place, format!("`{name}` takes a condition"));
            }
            evaluator
                .elementwise(&[term], body.place, |evaluator, x| evaluator.summarise(name, range, x[0], body.place))
        })
    }

    /// `combine`, or a statistic that takes more than one reduction.
    fn summarise(&mut self, name: &str, range: Range, term: Tensor, place: Place) -> Checked<Tensor> {
        if OF_VECTOR.contains(&name) {
            let vector = Tensor::real(self.graph.collect(range, term.node));
            return self.call_library_with(name, vec![vector.into()], place).map(Tensor::real);
        }
        let total = self.combine(name, range, term);
        if name != "mean" {
            return Ok(total);
        }
        let count = self.graph.passes(range);
        Ok(Tensor::real(self.graph.div(total.node, count)))
    }
}
