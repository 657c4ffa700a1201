//! Calls of functions, primitives and samplers.

use std::rc::Rc;

use proc_macro2::Ident;

use super::intrinsic::is_over_range;
use super::scope::Origin;
use super::{Checked, Evaluator, Host, all};
use crate::diagnostics::Place;
use crate::ir::{Id, Op, Primitive, Range};
use crate::model::{Arguments, Callee, Distribution, Element, Tensor, Value};
use crate::syntax::{Body, Expr, ExprKind, text};

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub(super) fn call(&mut self, name: &'a Ident, exprs: &'a [Expr], place: Place) -> Checked<Value<'a>> {
        let key = text(name);
        let bound = self.scope.bindings.iter().rfind(|binding| binding.name == key).and_then(|b| b.value.clone());
        if let (Some(Value::Components { variable, distribution, .. }), [index]) = (bound, exprs) {
            let index = self.evaluate_integer(index, "a component's number")?;
            return Ok(Value::Distribution(Rc::new(self.substitute_distribution(&distribution, variable, index))));
        }
        match self.definition(&key) {
            Some((_, true)) if key == "log" && exprs.len() == 1 => self.fail(name, "the natural logarithm is `ln`"),
            Some((_, true)) if is_over_range(&key, exprs) => self.intrinsic(&key, exprs, place).map(Value::from),
            Some((definition, library)) => {
                self.call_item(Callee { definition, library, place: self.blame(place) }, exprs)
            }
            None if self.is_intrinsic(&key) => {
                self.refuse_keywords(&key, &[], exprs)?;
                self.intrinsic(&key, exprs, place).map(Value::from)
            }
            None => self.unknown_callee(name, exprs),
        }
    }

    pub(super) fn call_item(&mut self, callee: Callee<'a>, exprs: &'a [Expr]) -> Checked<Value<'a>> {
        if let Body::Submodel(_) = callee.definition.body {
            let name = self.definitions.full_name(callee.definition);
            let message = format!("a submodel stands alone on the right of `~`: write `x ~ {name}(..);`, and use `x`");
            return self.fail(callee.place, message);
        }
        let mut arguments = self.evaluate_arguments(callee, exprs)?;
        if let Body::Distribution(_) = callee.definition.body {
            let texts = exprs.iter().map(ToString::to_string).collect();
            return Ok(Value::Distribution(Rc::new(Distribution::new(callee, arguments, texts))));
        }
        self.take_dimensions_from_indices(callee.definition, &mut arguments);
        self.apply(callee, &arguments)
    }

    fn unknown_callee(&mut self, name: &Ident, exprs: &'a [Expr]) -> Checked<Value<'a>> {
        let key = text(name);
        let hint = self.advice_on_callee(&key);
        let kind = if key.starts_with(char::is_uppercase) { "distribution" } else { "function" };
        let failure = self.fail(name, format!("unknown {kind} `{key}`{hint}"));
        let plain = exprs.iter().filter(|expr| !matches!(expr.kind, ExprKind::Closure(..) | ExprKind::Keyword(..)));
        all(plain.map(|expr| self.evaluate(expr))).and(failure)
    }

    pub(super) fn method(&mut self, name: &'a Ident, exprs: &'a [Expr], place: Place) -> Checked<Value<'a>> {
        self.refuse_package(&exprs[0], name)?;
        match text(name).as_str() {
            "draw" if self.draws.stream.is_none() => {
                let message = "`.draw()` belongs in a distribution's own `draw`; in a model, write `x ~ D(..);`, or \
                               `#[generated] x ~ D(..);` for a draw that the density does not read";
                self.fail(name, message)
            }
            "logp" | "logcdf" | "logccdf" | "draw" | "moment" | "lower" | "upper" | "is_discrete" | "has_logcdf"
            | "is_gaussian" => self.distribution_method(name, exprs, place).map(Value::from),
            "marginal" | "location" | "scale" | "is_atom" | "has_atoms" | "ln_total" if self.in_library() => {
                self.distribution_method(name, exprs, place).map(Value::from)
            }
            "is_some" | "is_none" | "unwrap_or" => self.option_method(name, exprs, place).map(Value::from),
            _ => self.call(name, exprs, place),
        }
    }

    /// These look at the bound data, even of an observed variable.
    fn option_method(&mut self, name: &Ident, exprs: &'a [Expr], place: Place) -> Checked<Tensor> {
        let mut base = &exprs[0];
        while let ExprKind::Index(array, _) = &base.kind {
            base = array;
        }
        let data = base.name().and_then(|name| self.host.data().iter().position(|data| data.name == text(name)));
        let depth = self.scope.bindings.len();
        if let (Some(position), Origin::Model) = (data, self.scope.origin) {
            let bound = self.read_data(position);
            self.bind(self.host.data()[position].name.clone(), Some(bound.into()), false);
        }
        let receiver = self.evaluate(&exprs[0]);
        self.scope.bindings.truncate(depth);
        let Value::Tensor(receiver @ Tensor { optional: true, .. }) = receiver? else {
            return self.fail(name, format!("`{name}` is for `Option` data"));
        };
        if exprs.len() != 1 + usize::from(name == "unwrap_or") {
            return self.fail(place, "the forms are `x.is_some()`, `x.is_none()` and `x.unwrap_or(value)`");
        }
        let mut operands = vec![Tensor::real(receiver.node)];
        operands.extend(exprs.get(1).map(|fallback| self.evaluate_tensor(fallback)).transpose()?);
        self.elementwise(&operands, place, |evaluator, x| {
            let present = evaluator.graph.is_number(x[0].node);
            let Some(&fallback) = x.get(1) else {
                let node = if name == "is_some" { present } else { evaluator.graph.not(present) };
                return Ok(evaluator.scalar(node));
            };
            let value = evaluator.typed(x[0].node, receiver.element);
            evaluator.choose(present, value, fallback, place)
        })
    }

    /// Calls a function of the library that the compiler itself relies on.
    pub fn call_library(&mut self, name: &str, nodes: &[Id], place: Place) -> Checked<Id> {
        let values = nodes.iter().map(|&node| self.scalar(node).into()).collect();
        self.call_library_with(name, values, place)
    }

    pub fn call_library_with(&mut self, name: &str, values: Vec<Value<'a>>, place: Place) -> Checked<Id> {
        let Some(definition) = self.definitions.library.get(name) else {
            return self.fail(place, format!("the library has no `{name}`; this is a bug in ppl"));
        };
        let callee = Callee { definition, library: true, place: self.blame(place) };
        let mut arguments =
            Arguments { values: Vec::new(), dims: vec![None; definition.dims.len()], batch: Vec::new() };
        for (parameter, value) in definition.parameters.iter().zip(values) {
            self.accept(callee, &mut arguments, parameter, value, place)?;
        }
        let result = self.apply(callee, &arguments)?;
        Ok(self.tensor(result, place)?.node)
    }

    /// A function of scalars maps over arrays, and then each part of its result is an array.
    fn apply(&mut self, callee: Callee<'a>, arguments: &Arguments<'a>) -> Checked<Value<'a>> {
        if arguments.batch.is_empty() {
            return self.apply_once(callee, arguments);
        }
        self.over_shape(&arguments.batch, |evaluator, at| {
            let one = evaluator.arguments_at(callee.definition, arguments, at);
            let result = evaluator.apply_once(callee, &one)?;
            evaluator.map_parts(result, callee.place, &mut |evaluator, part| {
                Ok(Tensor { node: evaluator.graph.build(at, &arguments.batch, part.node), ..part })
            })
        })
    }

    pub(super) fn apply_once(&mut self, callee: Callee<'a>, arguments: &Arguments<'a>) -> Checked<Value<'a>> {
        let definition = callee.definition;
        let scalars = arguments.values.iter().filter_map(|value| match value {
            Value::Tensor(tensor) => Some(tensor.node),
            _ => None,
        });
        let mut nodes: Vec<Id> = scalars.collect();
        let op = match &definition.body {
            Body::Function(block) => {
                return self.enter(callee, &arguments.dims, &arguments.values, |evaluator| {
                    let value = evaluator.block_value(block)?;
                    match &definition.result {
                        Some(ty) => evaluator.conform_parts(value, ty, "the result", block.place),
                        None => evaluator.numbers(value, block.place),
                    }
                });
            }
            Body::Primitive(partials) => Op::Primitive(self.primitive(callee, partials.as_deref())?),
            Body::External(path) if definition.derives_data() => {
                return self.derive(callee, path, arguments).map(Value::from);
            }
            Body::External(path) => Op::External { function: self.external(callee, path)?, output: 0 },
            Body::Submodel(_) => unreachable!("only `~` calls a submodel"),
            Body::Random | Body::Distribution(_) => self.draw_op(callee, &mut nodes)?,
        };
        Ok(Tensor::real(self.graph.op(op, &nodes)).into())
    }

    fn primitive(&mut self, callee: Callee<'a>, partials: Option<&'a [Expr]>) -> Checked<usize> {
        let name = text(&callee.definition.name);
        if let Some(known) = self.graph.primitives.iter().position(|primitive| primitive.name == name) {
            return Ok(known);
        }
        let position = self.graph.primitives.len();
        self.graph.primitives.push(Primitive { name, derivative: None });
        let Some(partials) = partials else { return Ok(position) };
        let stand_ins: Vec<Id> = callee.definition.parameters.iter().map(|_| self.graph.local(&[])).collect();
        let values: Vec<Value> = stand_ins.iter().map(|&s| Tensor::real(self.graph.index(s, &[])).into()).collect();
        let partials = self.enter(callee, &[], &values, |evaluator| {
            all(partials
                .iter()
                .map(|partial| evaluator.evaluate_tensor(partial).map(|t| evaluator.graph.as_number(t.node))))
        })?;
        self.graph.primitives[position].derivative = Some((stand_ins, partials));
        Ok(position)
    }

    fn external(&mut self, callee: Callee<'a>, path: &syn::Path) -> Checked<usize> {
        let definition = callee.definition;
        let mut types = definition.parameters.iter().map(|parameter| &parameter.ty).chain(&definition.result);
        if let Some(other) = types.find(|ty| ty.name != "f64" || !ty.axes.is_empty()) {
            return self.fail(other.place, "a Rust function takes and returns only `f64`");
        }
        if definition.parameters.is_empty() {
            return self.fail(&definition.name, "a Rust function needs an argument; use a constant");
        }
        let (name, path) = (self.definitions.full_name(definition), self.definitions.external_path(definition, path));
        let mut known = self.tables.externals.iter().zip(&self.tables.links.externals);
        let known = known.position(|(own, link)| *own == name && link.0.to_string() == path.to_string());
        Ok(known.unwrap_or_else(|| {
            self.tables.externals.push(name);
            self.tables.links.externals.push((path, definition.parameters.len()));
            self.tables.externals.len() - 1
        }))
    }

    /// Puts a counter before `nodes` that differs for each call and each pass of the open loops.
    fn draw_op(&mut self, callee: Callee<'a>, nodes: &mut Vec<Id>) -> Checked<Op> {
        let name = text(&callee.definition.name);
        let Some(variable) = self.draws.stream else {
            let message = format!("`{name}` belongs in a distribution's `draw`; in a model, write `x ~ D(..)`");
            return self.fail(callee.place, message);
        };
        let calls = self.draws.calls.entry(variable).or_default();
        *calls += 1;
        let call = self.graph.int(*calls);
        let fold = |counter: Id, range: &Range| self.graph.op(Op::Count, &[counter, range.variable]);
        nodes.insert(0, self.blocks.ranges.iter().fold(call, fold));
        Ok(Op::Draw { sampler: intern(&mut self.tables.samplers, name), variable })
    }

    /// Checks a value against a written type, and gives it that type's element.
    pub fn conform(&mut self, tensor: Tensor, ty: &'a crate::syntax::Type, role: &str) -> Checked<Tensor> {
        let (element, shape) = self.evaluate_type(ty)?;
        let tensor = self.name_product_axes(tensor, &shape)?;
        let fits = match element {
            Element::Real => true,
            Element::Bool => tensor.element == Element::Bool,
            _ => tensor.is_integer() || self.in_library(),
        };
        if !fits || shape != self.graph.shape(tensor.node) {
            let (declared, found) = (self.type_text(element, &shape), self.describe(tensor));
            return self.fail(ty.place, format!("{role} is declared as `{declared}`, but is `{found}`"));
        }
        // A plain integer is not known to lie in an axis just because its type says so.
        let trusted = self.in_library() || element == tensor.element || !matches!(element, Element::Index(_));
        Ok(self.typed(tensor.node, if trusted { element } else { Element::Int }))
    }
}

fn intern(names: &mut Vec<String>, name: String) -> usize {
    names.iter().position(|known| *known == name).unwrap_or_else(|| {
        names.push(name);
        names.len() - 1
    })
}
