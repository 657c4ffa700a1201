//! Distributions as values: their shapes, and calls of their functions.

use std::rc::Rc;

use proc_macro2::Ident;

use super::{Checked, Evaluator, Host, Stop, optional};
use crate::diagnostics::Place;
use crate::ir::{Id, Op, Type};
use crate::model::{Arguments, Class, Distribution, Element, Support, Tensor, Value};
use crate::syntax::{Expr, Trait, text};

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub fn distribution_at(&mut self, distribution: &Distribution<'a>, at: &[Id]) -> Distribution<'a> {
        let arguments = self.arguments_at(distribution.callee.definition, &distribution.arguments, at);
        Distribution { arguments, ..distribution.clone() }
    }

    pub fn substitute_distribution(&mut self, distribution: &Distribution<'a>, from: Id, to: Id) -> Distribution<'a> {
        let mut changed = distribution.clone();
        for value in &mut changed.arguments.values {
            match value {
                Value::Tensor(tensor) => tensor.node = self.graph.substitute(tensor.node, &[(from, to)]),
                Value::Range(start, end) => {
                    [*start, *end] = [*start, *end].map(|side| self.graph.substitute(side, &[(from, to)]));
                }
                _ => {
                    for inner in value.distributions_mut() {
                        *inner = Rc::new(self.substitute_distribution(inner, from, to));
                    }
                }
            }
        }
        changed
    }

    /// Takes any dimension that the arguments leave open from the trailing axes of `shape`.
    pub fn fit_distribution(&mut self, distribution: &Distribution<'a>, shape: &[Id]) -> Checked<Distribution<'a>> {
        let mut fitted = distribution.clone();
        let callee = fitted.callee;
        match (fitted.base_position(), &callee.definition.result) {
            (Some(position), _) => {
                for base in fitted.arguments.values[position].distributions_mut() {
                    *base = Rc::new(self.fit_distribution(base, shape)?);
                }
            }
            (None, Some(ty)) if ty.axes.len() <= shape.len() => {
                let event = &shape[shape.len() - ty.axes.len()..];
                self.unify(callee, &mut fitted.arguments.dims, &ty.axes, event)?;
            }
            _ => {}
        }
        if fitted.arguments.dims.contains(&None) {
            let (name, example) = (fitted.name(), if fitted.event_rank() == 2 { "[[f64; K]; K]" } else { "[f64; K]" });
            return self.fail(
                callee.place,
                format!("`{name}` takes its size from the variable: write `x: {example} ~ {name}(..)`"),
            );
        }
        Ok(fitted)
    }

    /// The element type and shape of one draw.
    pub fn event(&mut self, distribution: &Distribution<'a>) -> Checked<(Element, Vec<Id>)> {
        match (distribution.bases(), &distribution.callee.definition.result) {
            ([], Some(ty)) => {
                self.enter(distribution.callee, &distribution.arguments.dims, &[], |inner| inner.evaluate_type(ty))
            }
            ([], None) => Ok((Element::Real, Vec::new())),
            (bases, _) => self.common_event(bases),
        }
    }

    /// Runs `body` where the distribution's parameters and shared `let`s are in scope.
    pub(super) fn inside<T>(
        &mut self,
        distribution: &Distribution<'a>,
        body: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        let Arguments { dims, values, .. } = &distribution.arguments;
        self.enter(distribution.callee, dims, values, |evaluator| {
            let stream = evaluator.draws.stream.take();
            evaluator.effort.expression_depth += 1;
            let shared = evaluator.statements(&distribution.body().shared);
            evaluator.effort.expression_depth -= 1;
            evaluator.draws.stream = stream;
            shared.and_then(|()| body(evaluator))
        })
    }

    /// One of the distribution's functions as written, with no checks around it.
    pub fn formula(&mut self, distribution: &Distribution<'a>, function: &'static str, x: Option<Id>) -> Checked<Id> {
        let Some(method) = distribution.body().methods.iter().find(|method| method.name == function) else {
            return Err(Stop::Lacks(distribution.name(), function));
        };
        let (element, event) = self.event(distribution)?;
        self.inside(distribution, |evaluator| {
            if let (Some(name), Some(x)) = (&method.parameter, x) {
                let x = evaluator.typed(x, element);
                evaluator.bind(text(name), Some(x.into()), false);
            }
            let value = evaluator.block_value(&method.body)?;
            let result = evaluator.tensor(value, method.body.place)?;
            let shape = match function {
                "draw" | "moment" | "conditional" => event,
                _ if x.is_some() => Vec::new(),
                // Only the library has the others.
                _ => evaluator.graph.shape(result.node),
            };
            let element = if matches!(function, "admits" | "is_atom") { Element::Bool } else { Element::Real };
            if evaluator.graph.shape(result.node) != shape || element == Element::Bool && result.element != element {
                let (wanted, found) = (evaluator.type_text(element, &shape), evaluator.describe(result));
                return evaluator.fail(&method.name, format!("`{function}` must give `{wanted}`, but gives `{found}`"));
            }
            Ok(evaluator.typed(result.node, element).node)
        })
    }

    /// `value` where the arguments are valid, and `otherwise` elsewhere.
    fn if_valid(&mut self, distribution: &Distribution<'a>, value: Id, otherwise: f64) -> Checked<Id> {
        if distribution.wrapped {
            return Ok(value);
        }
        let mut conditions = Vec::new();
        for requirement in self.requirements(distribution)? {
            if requirement.class != Class::Finite || otherwise.is_nan() {
                conditions.push(self.graph.always(&requirement.ranges, requirement.holds));
            }
            if !self.in_library() {
                let check = self.requirement_check(requirement, &format!("`{}(..)`", distribution.name()), &[]);
                self.emit(check);
            }
        }
        let valid = self.graph.all(&conditions);
        let shape = self.graph.shape(value);
        let guarded = self.graph.tabulate(&shape, |graph, at| {
            let element = graph.part(value, at);
            graph.select_or(valid, element, otherwise)
        });
        if otherwise.is_nan() {
            return Ok(guarded);
        }
        let number = self.graph.is_number(guarded);
        Ok(self.graph.select_or(number, guarded, otherwise))
    }

    fn log_density(&mut self, distribution: &Distribution<'a>, x: Id) -> Checked<Id> {
        let formula = self.formula(distribution, "logp", Some(x))?;
        let mut conditions = Vec::new();
        for requirement in self.membership(distribution, x)? {
            if !(distribution.wrapped && requirement.class == Class::Finite) {
                conditions.push(self.graph.always(&requirement.ranges, requirement.holds));
            }
        }
        let inside = self.graph.all(&conditions);
        let value = self.graph.select_or(inside, formula, f64::NEG_INFINITY);
        self.if_valid(distribution, value, f64::NEG_INFINITY)
    }

    fn log_tail(&mut self, distribution: &Distribution<'a>, function: &'static str, x: Id) -> Checked<Id> {
        let x = if self.event(distribution)?.0 == Element::Real {
            self.graph.as_number(x)
        } else {
            self.graph.op(Op::Floor, &[x])
        };
        let formula = self.formula(distribution, function, Some(x))?;
        let (lower, upper) = self.bounds(distribution)?;
        let certain = self.ln_total(distribution)?;
        let graph = &mut self.graph;
        let never = graph.real(f64::NEG_INFINITY);
        let (under, over) = if function == "logcdf" { (never, certain) } else { (certain, never) };
        let below = [graph.less(x, lower), graph.equal(x, never)];
        let below = if lower == never { below[1] } else { graph.op(Op::Or, &below) };
        let above = graph.at_most(upper, x);
        let value = graph.select(above, over, formula);
        let value = graph.select(below, under, value);
        self.if_valid(distribution, value, f64::NEG_INFINITY)
    }

    fn ln_total(&mut self, distribution: &Distribution<'a>) -> Checked<Id> {
        Ok(optional(self.formula(distribution, "ln_total", None))?.unwrap_or_else(|| self.graph.real(0.0)))
    }

    /// Whether `x` has a probability of its own. Unless it says otherwise, a distribution with `atoms` has
    /// them at the ends of its support.
    fn is_atom(&mut self, distribution: &Distribution<'a>, x: Id) -> Checked<Id> {
        if !distribution.has_atoms() {
            return Ok(self.graph.bool(distribution.is_of_integers()));
        }
        if let Some(declared) = optional(self.formula(distribution, "is_atom", Some(x)))? {
            return Ok(declared);
        }
        let ((lower, upper), (ranges, element)) = (self.bounds(distribution)?, self.graph.each_element(x));
        let at_ends = [lower, upper].map(|end| self.graph.equal(element, end));
        let at_either = self.graph.op(Op::Or, &at_ends);
        Ok(self.graph.always(&ranges, at_either))
    }

    /// The ends of the support.
    pub(super) fn bounds(&mut self, distribution: &Distribution<'a>) -> Checked<(Id, Id)> {
        self.support(distribution).map(|support| self.ends(support))
    }

    pub fn ends(&mut self, support: Support) -> (Id, Id) {
        let [lower, upper] = match support {
            Support::Interval(lower, upper) => return (lower, upper),
            Support::Circular => [-std::f64::consts::PI, std::f64::consts::PI],
            _ => [f64::NEG_INFINITY, f64::INFINITY],
        };
        (self.graph.real(lower), self.graph.real(upper))
    }

    pub(super) fn distribution_method(&mut self, name: &Ident, exprs: &'a [Expr], place: Place) -> Checked<Tensor> {
        if let Some((members, position)) = self.place_in_list(&exprs[0]) {
            return self.of_chosen_member(&members, position, |evaluator, member| {
                evaluator.method_of(member, name, exprs, place)
            });
        }
        match self.evaluate(&exprs[0])? {
            value if name == "has_atoms" => {
                let has_atoms = value.distributions().iter().any(|one| one.has_atoms());
                Ok(Tensor::new(self.graph.bool(has_atoms), Element::Bool))
            }
            Value::Distribution(distribution) => self.method_of(&distribution, name, exprs, place),
            _ => self.fail(name, format!("`{name}` is called on a distribution, as in `Normal(0.0, 1.0).{name}(..)`")),
        }
    }

    /// The first of `exprs` is the distribution itself.
    fn method_of(
        &mut self,
        distribution: &Distribution<'a>,
        name: &Ident,
        exprs: &'a [Expr],
        place: Place,
    ) -> Checked<Tensor> {
        let function = text(name);
        let at_a_value = function.starts_with("log") || matches!(function.as_str(), "marginal" | "is_atom");
        if exprs.len() != 1 + usize::from(at_a_value) {
            return self.fail(place, format!("the form is `D(..).{name}({})`", if at_a_value { "x" } else { "" }));
        }
        if at_a_value {
            let x = self.evaluate_tensor(&exprs[1])?;
            return self.function_of_value(distribution, &function, x, exprs[1].place);
        }
        let distribution = self.fit_distribution(distribution, &[])?;
        let element = self.event(&distribution)?.0;
        match function.as_str() {
            "is_discrete" => return Ok(Tensor::new(self.graph.bool(element != Element::Real), Element::Bool)),
            "is_gaussian" => return Ok(Tensor::new(self.graph.bool(distribution.is(Trait::Gaussian)), Element::Bool)),
            "has_logcdf" => return Ok(Tensor::new(self.graph.bool(distribution.has("logcdf")), Element::Bool)),
            _ => {}
        }
        self.tabulate(&distribution.arguments.batch, |evaluator, at| {
            let one = evaluator.distribution_at(&distribution, at);
            let (node, element) = match function.as_str() {
                "lower" => (evaluator.bounds(&one)?.0, Element::Real),
                "upper" => (evaluator.bounds(&one)?.1, Element::Real),
                "ln_total" => (evaluator.ln_total(&one)?, Element::Real),
                "moment" => (evaluator.formula(&one, "moment", None)?, element),
                "location" => (evaluator.formula(&one, "location", None)?, Element::Real),
                "scale" => (evaluator.formula(&one, "scale", None)?, Element::Real),
                _ => {
                    let draw = evaluator.formula(&one, "draw", None)?;
                    (evaluator.if_valid(&one, draw, f64::NAN)?, element)
                }
            };
            Ok(evaluator.typed(node, element))
        })
    }

    /// `logp`, `marginal`, `is_atom`, `logcdf` or `logccdf`, for each event of `x`.
    fn function_of_value(
        &mut self,
        distribution: &Distribution<'a>,
        function: &str,
        x: Tensor,
        place: Place,
    ) -> Checked<Tensor> {
        let shape = self.graph.shape(x.node);
        let distribution = self.fit_distribution(distribution, &shape)?;
        let event = self.event(&distribution)?.1;
        let one_event = shape == event;
        let batch = if one_event {
            distribution.arguments.batch.clone()
        } else {
            self.batch_of(&distribution, &shape, "this", place)?
        };
        self.tabulate(&batch, |evaluator, at| {
            let one = evaluator.distribution_at(&distribution, at);
            let x = if one_event { x.node } else { evaluator.part(x, at).node };
            let x = if evaluator.graph.ty(x) == Type::Bool { evaluator.graph.as_number(x) } else { x };
            let node = match function {
                "logp" => evaluator.log_density(&one, x),
                "marginal" => evaluator.formula(&one, "marginal", Some(x)),
                "is_atom" => evaluator.is_atom(&one, x),
                "logcdf" => evaluator.log_tail(&one, "logcdf", x),
                _ => evaluator.log_tail(&one, "logccdf", x),
            };
            node.map(|node| if function == "is_atom" { Tensor::new(node, Element::Bool) } else { Tensor::real(node) })
        })
    }

    /// The leading axes of `shape`, whose trailing ones must be those of the distribution.
    pub fn batch_of(
        &mut self,
        distribution: &Distribution<'a>,
        shape: &[Id],
        subject: &str,
        place: Place,
    ) -> Checked<Vec<Id>> {
        let (event, batch) = (self.event(distribution)?.1, &distribution.arguments.batch);
        match shape.strip_suffix(event.as_slice()) {
            Some(leading) if batch.is_empty() || leading == batch => Ok(leading.to_vec()),
            _ => {
                let own = self.type_text(Element::Real, shape);
                let drawn = self.type_text(Element::Real, &[batch.as_slice(), &event].concat());
                let name = distribution.name();
                self.fail(
                    place,
                    format!("mismatched axes: {subject} has the shape `{own}`, but `{name}(..)` gives `{drawn}`"),
                )
            }
        }
    }

    /// Evaluates a draw from the stream of `variable`. `None` if a distribution has no `draw`.
    pub fn drawing(&mut self, variable: usize, draw: impl FnOnce(&mut Self) -> Checked<Id>) -> Checked<Option<Id>> {
        self.draws.stream = Some(variable);
        let result = draw(self);
        self.draws.stream = None;
        optional(result)
    }
}
