//! What a distribution asks of its arguments and of its value.

use super::components::Members;
use super::{Checked, Evaluator, Host, optional};
use crate::ir::{Id, Op, Range, Reduction, Type};
use crate::model::{Class, Distribution, Element, Support, Value};
use crate::syntax::{Expr, ExprKind, Visit, text};

/// A condition that must hold throughout some ranges.
pub struct Requirement {
    pub ranges: Vec<Range>,
    pub holds: Id,
    pub class: Class,
    /// The end of a sentence, with `{}` for each of `numbers`.
    pub text: String,
    pub numbers: Vec<Id>,
}

impl Requirement {
    pub fn new(class: Class, holds: Id, text: impl Into<String>, numbers: &[Id]) -> Self {
        Requirement { ranges: Vec::new(), holds, class, text: text.into(), numbers: numbers.to_vec() }
    }
}

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub fn support(&mut self, distribution: &Distribution<'a>) -> Checked<Support> {
        let Some(expr) = &distribution.body().support else {
            return Ok(Support::Interval(self.graph.real(f64::NEG_INFINITY), self.graph.real(f64::INFINITY)));
        };
        let (element, event) = self.event(distribution)?;
        let counts = element != Element::Real && distribution.bases().is_empty();
        self.inside(distribution, |evaluator| match &expr.kind {
            ExprKind::Name(name) => match (text(name).as_str(), element, event.as_slice()) {
                ("circular", Element::Real, []) => Ok(Support::Circular),
                ("simplex", Element::Real, [_]) => Ok(Support::Simplex),
                ("zero_sum", Element::Real, [_]) => Ok(Support::ZeroSum),
                ("correlation_cholesky", Element::Real, [a, b]) if a == b => Ok(Support::CorrelationCholesky),
                ("correlation", Element::Real, [a, b]) if a == b => Ok(Support::Correlation),
                ("covariance", Element::Real, [a, b]) if a == b => Ok(Support::Covariance),
                _ => evaluator.unknown_support(expr),
            },
            ExprKind::Call(name, parts) if name == "any_of" && parts.len() == 1 => evaluator.union(&parts[0]),
            ExprKind::Range { inclusive, .. } => match evaluator.evaluate(expr)? {
                Value::Range(lower, upper) if [lower, upper].map(|end| evaluator.graph.ty(end)) == [Type::Real; 2] => {
                    let excluded = evaluator.graph.real(if counts && !inclusive { 1.0 } else { 0.0 });
                    Ok(Support::Interval(lower, evaluator.graph.sub(upper, excluded)))
                }
                _ => evaluator.unknown_support(expr),
            },
            _ => evaluator.unknown_support(expr),
        })
    }

    fn unknown_support(&mut self, expr: &Expr) -> Checked<Support> {
        let message = "a support is a range of scalars, `circular`, `simplex` or `zero_sum` for a real \
                       vector, or `covariance`, `correlation` or `correlation_cholesky` for a square matrix";
        self.fail(expr.place, message)
    }

    fn union(&mut self, expr: &'a Expr) -> Checked<Support> {
        let (variable, extent, distribution) = match self.evaluate(expr)? {
            Value::Components { variable, extent, distribution } => (variable, extent, distribution),
            Value::Listed(members) => return self.union_of_list(&members, expr),
            _ => return self.fail(expr.place, "`any_of` takes the components"),
        };
        let range = Range { variable, start: self.graph.int(0), end: extent };
        let support = self.in_loop(range, |evaluator| evaluator.support(&distribution))?;
        let Support::Interval(lower, upper) = support else { return Ok(support) };
        let graph = &mut self.graph;
        let negated = graph.neg(lower);
        let [negated, upper] = [negated, upper]
            .map(|end| if graph.uses(end, variable) { graph.reduce(Reduction::Max, range, end) } else { end });
        Ok(Support::Interval(graph.neg(negated), upper))
    }

    fn union_of_list(&mut self, members: &Members<'a>, expr: &Expr) -> Checked<Support> {
        let mut union = self.support(&members[0])?;
        for member in &members[1..] {
            let own = self.support(member)?;
            if own == union {
                continue;
            }
            // A density on a simplex, say, is per unit of a smaller space than one on all vectors.
            if ![own, union].iter().all(|support| matches!(support, Support::Interval(..) | Support::Circular)) {
                let (first, other) = (members[0].name(), member.name());
                let message = format!(
                    "`{first}` and `{other}` have different kinds of support, so their densities cannot be added"
                );
                return self.fail(expr.place, message);
            }
            let (ours, theirs) = (self.ends(union), self.ends(own));
            union = Support::Interval(
                self.outer_end(Op::Min, [ours.0, theirs.0]),
                self.outer_end(Op::Max, [ours.1, theirs.1]),
            );
        }
        Ok(union)
    }

    /// The `Min` or the `Max` of two ends. It is a branch, so that the transform does not take it to be finite.
    fn outer_end(&mut self, op: Op, [a, b]: [Id; 2]) -> Id {
        let endless = self.graph.real(if op == Op::Min { f64::NEG_INFINITY } else { f64::INFINITY });
        if a == endless || b == endless {
            return endless;
        }
        let is_first = if op == Op::Min { self.graph.less(a, b) } else { self.graph.less(b, a) };
        self.graph.choose(is_first, a, b)
    }

    /// The conditions on the arguments, those of wrapped distributions included.
    pub fn requirements(&mut self, distribution: &Distribution<'a>) -> Checked<Vec<Requirement>> {
        let (definition, body) = (distribution.callee.definition, distribution.body());
        let mut found = Vec::new();
        let mut scalars = Vec::new();
        for (position, value) in distribution.arguments.values.iter().enumerate() {
            let name = &definition.parameters[position].name;
            let written = &distribution.texts[position];
            let label = if *written == text(name) || written.parse::<f64>().is_ok() {
                format!("`{name}`")
            } else {
                format!("`{name}` (`{written}`)")
            };
            let label = label.replace("{ .. }", "..");
            match *value {
                Value::Tensor(tensor) => {
                    if self.graph.ty(tensor.node) != Type::Array {
                        scalars.push((name, label.clone(), tensor.node));
                    }
                    let (ranges, element) = self.graph.each_element(tensor.node);
                    let (holds, need) = match body.may_be_infinite.contains(name) {
                        true => (self.graph.is_number(element), "a number"),
                        false => (self.graph.is_finite(element), "finite"),
                    };
                    let text = format!("needs {label} to be {need}, but it holds {{}}");
                    found.push(Requirement { ranges, ..Requirement::new(Class::Finite, holds, text, &[element]) });
                }
                Value::Range(start, end) => {
                    scalars.push((name, format!("the start of {label}"), start));
                    scalars.push((name, "its end".to_owned(), end));
                }
                Value::Tuple(_) => {}
                Value::Distribution(ref inner) => found.extend(self.requirements(inner)?),
                Value::Listed(ref members) => {
                    for (number, member) in members.iter().enumerate() {
                        for mut requirement in self.requirements(member)? {
                            requirement.text += &format!(" in component {number}");
                            found.push(requirement);
                        }
                    }
                }
                Value::Components { variable, extent, ref distribution } => {
                    let range = Range { variable, start: self.graph.int(0), end: extent };
                    for mut requirement in self.in_loop(range, |evaluator| evaluator.requirements(distribution))? {
                        requirement.ranges.insert(0, range);
                        requirement.text += " in component {}";
                        requirement.numbers.push(variable);
                        found.push(requirement);
                    }
                }
            }
        }
        for expr in &body.requirements {
            let holds = self.inside(distribution, |evaluator| evaluator.evaluate_condition(expr))?;
            let mut mentioned = Vec::new();
            expr.walk(|visit| {
                if let Visit::Expr(inner) = visit {
                    mentioned.extend(inner.name());
                }
            });
            let shown: Vec<_> = scalars.iter().filter(|(name, ..)| mentioned.contains(name)).collect();
            let values: Vec<String> = shown.iter().map(|(_, label, _)| format!("{label} is {{}}")).collect();
            let values = if values.is_empty() { String::new() } else { format!(", but {}", values.join(" and ")) };
            let numbers: Vec<Id> = shown.iter().map(|&&(_, _, node)| node).collect();
            found.push(Requirement::new(Class::Argument, holds, format!("needs `{expr}`{values}"), &numbers));
        }
        Ok(found)
    }

    /// The conditions for `x` to lie in the support.
    pub fn membership(&mut self, distribution: &Distribution<'a>, x: Id) -> Checked<Vec<Requirement>> {
        let (lower, upper) = self.bounds(distribution)?;
        let mut found = self.between(x, lower, upper, "the support");
        let (ranges, element) = self.graph.each_element(x);
        let verb = if ranges.is_empty() { "is" } else { "holds" };
        let mut each = |class: Class, holds: Id, text: String| {
            found.insert(0, Requirement { ranges: ranges.clone(), ..Requirement::new(class, holds, text, &[element]) });
        };
        if self.event(distribution)?.0 != Element::Real && self.graph.ty(x) != Type::Int {
            each(Class::Support, self.is_whole(element), format!("{verb} {{}}, which is not a whole number"));
        }
        each(Class::Finite, self.graph.is_finite(element), format!("{verb} {{}}, which is not a finite number"));
        let named = match self.support(distribution)? {
            Support::Simplex => Some(("on_simplex", "must be non-negative and sum to 1")),
            Support::ZeroSum => Some(("sums_to_zero", "must sum to 0")),
            Support::CorrelationCholesky => Some((
                "is_correlation_factor",
                "must be lower triangular, with rows of length 1 and a positive diagonal",
            )),
            Support::Correlation => {
                Some(("is_correlation", "must be symmetric and positive definite, with a diagonal of ones"))
            }
            Support::Covariance => Some(("is_symmetric_positive_definite", "must be symmetric and positive definite")),
            _ => None,
        };
        if let Some((test, text)) = named {
            let holds = self.call_library(test, &[x], distribution.callee.place)?;
            found.push(Requirement::new(Class::Support, holds, text, &[]));
        }
        if let Some(holds) = optional(self.formula(distribution, "admits", Some(x)))? {
            found.push(match ranges.is_empty() {
                true => Requirement::new(Class::Argument, holds, "is {}, outside the support", &[element]),
                false => Requirement::new(Class::Argument, holds, "is outside the support", &[]),
            });
        }
        Ok(found)
    }

    /// Each side is a condition of its own, so that one can be checked when data is bound.
    pub fn between(&mut self, x: Id, lower: Id, upper: Id, of: &str) -> Vec<Requirement> {
        let (ranges, element) = self.graph.each_element(x);
        let verb = if ranges.is_empty() { "is" } else { "holds" };
        let mut found = Vec::new();
        for (bound, side, pair) in
            [(lower, "below the lower", [element, lower]), (upper, "above the upper", [upper, element])]
        {
            if !self.graph.as_real(bound).is_some_and(f64::is_infinite) {
                let outside = self.graph.op(Op::Less, &pair);
                let (holds, text) = (self.graph.not(outside), format!("{verb} {{}}, {side} bound {{}} of {of}"));
                found.push(Requirement {
                    ranges: ranges.clone(),
                    ..Requirement::new(Class::Support, holds, text, &[element, bound])
                });
            }
        }
        found
    }

    /// A `Check` whose message begins with `subject`, which shows the first `index.len()` numbers.
    pub fn requirement_check(&mut self, requirement: Requirement, subject: &str, index: &[Id]) -> Id {
        let mut text = requirement.text;
        for position in 0..requirement.numbers.len() {
            text = text.replacen("{}", &format!("{{{}}}", index.len() + position), 1);
        }
        let numbers = [index, &requirement.numbers].concat();
        let check = self.check_statement(requirement.class, format!("{subject} {text}"), requirement.holds, &numbers);
        self.graph.nest(&requirement.ranges, check)
    }
}
