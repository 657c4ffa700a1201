//! The entry point: a model's header, its types, and the list of its variables.

use rustc_hash::FxHashSet;

use super::site::strategy;
use super::value::Tensor;
use super::variable::Draft;
use super::{Checked, Checker, Frame, Links, Namespace, Origin, all};
use crate::diagnostics::{Diagnostics, suggestion};
use crate::ir::{Buffer, Graph, Id, Kind};
use crate::model::{Data, Element, Model, Role};
use crate::optimise::Passes;
use crate::syntax::{self, Attribute, Binary, Expr, ExprKind, Parameter, Statement, Visit, text};

/// Checks a model, reporting every mistake that it can find.
pub fn check<'a>(
    model: &'a syntax::Model,
    library: &'a Namespace<'a>,
    user: &'a Namespace<'a>,
    diagnostics: &'a mut Diagnostics,
) -> Option<(Graph, Model, Links)> {
    let errors = diagnostics.error_count();
    let mut checker = Checker {
        graph: Graph::default(),
        diagnostics,
        library,
        user,
        bindings: Vec::new(),
        origin: Origin::Model,
        calls: Vec::new(),
        frames: vec![Frame::default()],
        ranges: Vec::new(),
        loop_variables: Vec::new(),
        model_loops: Vec::new(),
        branches: Vec::new(),
        expression_depth: 0,
        stream: None,
        named: FxHashSet::default(),
        sealed: 0,
        evaluations: 0,
        too_large: false,
        dims: Vec::new(),
        data: Vec::new(),
        used_data: FxHashSet::default(),
        variables: Vec::new(),
        default_start: None,
        terms: Vec::new(),
        conditions: Vec::new(),
        must_be_fixed: Vec::new(),
        samplers: Vec::new(),
        externals: Vec::new(),
        links: Links::default(),
        pins: Vec::new(),
        inputs: Default::default(),
    };
    let mut passes = Passes::default();
    let attributes = all(model.attributes.iter().map(|attribute| checker.model_attribute(attribute, &mut passes)));
    let header = checker.header(model);
    checker.list_variables(model);
    let body = checker.block(&model.body);
    let sound = attributes.is_ok() && header.is_ok() && body.is_ok();
    checker.check_use_of_data(model, sound);
    let checked = checker.finish(text(&model.name), passes, sound)?;
    (checker.diagnostics.error_count() == errors).then_some((checker.graph, checked, checker.links))
}

impl<'a> Checker<'a> {
    fn model_attribute(&mut self, attribute: &Attribute, passes: &mut Passes) -> Checked<()> {
        match (text(&attribute.name).as_str(), attribute.arguments.as_slice()) {
            ("initval", [only]) if strategy(only).is_some() => self.default_start = strategy(only),
            ("initval", _) => return self.fail(&attribute.name, "on a model, `#[initval]` takes `random` or `moment`"),
            ("without", names @ [_, ..]) => {
                all(names.iter().map(|name| match passes.switch_off(&name.to_string()) {
                    Ok(()) => Ok(()),
                    Err(message) => self.fail(name.place, message),
                }))?;
            }
            _ => return self.fail(&attribute.name, "a model takes `#[initval(..)]` and `#[without(rewrite, ..)]`"),
        }
        Ok(())
    }

    fn header(&mut self, model: &'a syntax::Model) -> Checked<()> {
        let mut seen = Vec::new();
        let names = model.dims.iter().chain(model.data.iter().map(|parameter| &parameter.name));
        let distinct = all(names.map(|name| match seen.contains(&name) {
            true => self.fail(name, format!("`{name}` is declared twice")),
            false => {
                seen.push(name);
                Ok(())
            }
        }));
        for (position, name) in model.dims.iter().enumerate() {
            let extent = Tensor::new(self.graph.leaf(Kind::Dim(position)), Element::Int);
            self.dims.push(text(name));
            self.bind(text(name), Some(extent.into()), false);
        }
        let data = all(model
            .data
            .iter()
            .map(|parameter| self.add_data(parameter).inspect_err(|_| self.bind(text(&parameter.name), None, false))));
        distinct.and(data).map(drop)
    }

    fn add_data(&mut self, parameter: &'a Parameter) -> Checked<()> {
        let ty = &parameter.ty;
        if let Some(other) = parameter.attributes.iter().find(|attribute| attribute.name != "observed") {
            let hint = suggestion(&text(&other.name), ["observed"]);
            return self.fail(&other.name, format!("data takes only `#[observed]`{hint}"));
        }
        if let Some(axis) = ty.axes.iter().find(|axis| self.written_axis(axis).is_none()) {
            let hint = axis
                .name()
                .map_or(String::new(), |name| format!("; add `const {name}: usize` to the model's dimensions"));
            return self.fail(axis.place, format!("an axis is a sum or difference of dimensions and literals{hint}"));
        }
        let (element, shape) = self.evaluate_plain_type(ty)?;
        let buffer = self.graph.buffer(Buffer::Data(self.data.len()), &shape);
        let (name, observed) = (text(&parameter.name), !parameter.attributes.is_empty());
        self.data.push(Data { name, element, buffer, optional: ty.optional, observed });
        Ok(())
    }

    /// An axis that can be read off the text, wherever it stands.
    pub(super) fn written_axis(&mut self, expr: &Expr) -> Option<Id> {
        match &expr.kind {
            ExprKind::Int(extent) => Some(self.graph.int(*extent)),
            ExprKind::Name(name) => {
                let position = self.dims.iter().position(|dim| *dim == text(name))?;
                Some(self.graph.leaf(Kind::Dim(position)))
            }
            ExprKind::Binary(operator, left, right) => {
                let (left, right) = (self.written_axis(left)?, self.written_axis(right)?);
                let axis = match operator {
                    Binary::Add => self.graph.add(left, right),
                    Binary::Sub => self.graph.sub(left, right),
                    Binary::Mul => self.graph.mul(left, right),
                    _ => return None,
                };
                self.is_axis(axis).then_some(axis)
            }
            _ => None,
        }
    }

    pub(super) fn evaluate_type(&mut self, ty: &'a syntax::Type) -> Checked<(Element, Vec<Id>)> {
        if ty.optional {
            return self.fail(ty.place, "only data in the header can be an `Option`");
        }
        self.evaluate_plain_type(ty)
    }

    fn evaluate_plain_type(&mut self, ty: &'a syntax::Type) -> Checked<(Element, Vec<Id>)> {
        let shape = all(ty.axes.iter().map(|axis| match self.evaluate_extent(axis)? {
            extent if self.graph.as_int(extent).is_some_and(|n| n < 0) => {
                self.fail(axis.place, "an axis cannot be negative")
            }
            extent => Ok(extent),
        }))?;
        let element = match (text(&ty.name).as_str(), &ty.argument) {
            ("f64", None) => Element::Real,
            ("i64", None) => Element::Int,
            ("bool", None) => Element::Bool,
            ("Idx", Some(dim)) => {
                let bound = self.bindings.iter().find(|binding| binding.name == text(dim));
                let is_dim = self.calls.last().map_or(self.dims.contains(&text(dim)), |inner| inner.dims.contains(dim));
                match bound.and_then(|binding| binding.value.as_ref()) {
                    Some(super::Value::Tensor(extent)) if is_dim => Element::Index(extent.node),
                    _ => return self.fail(dim, format!("`{dim}` is not a dimension; add `const {dim}: usize`")),
                }
            }
            (other, _) => {
                return self
                    .fail(&ty.name, format!("a model has no type `{other}`; use `f64`, `i64`, `bool` or `Idx<J>`"));
            }
        };
        Ok((element, shape))
    }

    /// Finds every variable and its pieces, so that a read can tell what is still to come.
    fn list_variables(&mut self, model: &'a syntax::Model) {
        let mut locals = Vec::new();
        model.body.walk(|visit| {
            let (target, loops, role) = match visit {
                Visit::Statement(Statement::Let { name, .. }, _) => return locals.push(name),
                Visit::Statement(Statement::Sample(target, _), loops) => (target, loops, Role::Latent),
                Visit::Statement(Statement::Assign(target, None, _), loops) if target.name != "target" => {
                    (target, loops, Role::Deterministic { pinned: false })
                }
                _ => return,
            };
            let name = text(&target.name);
            let variable = match (self.variable_named(&name), self.data.iter().position(|data| data.name == name)) {
                (Some(variable), _) => variable,
                (None, Some(data)) if self.data[data].observed && role == Role::Latent => self.add_observed(data),
                (None, None)
                    if !locals.contains(&&target.name) && self.bindings.iter().all(|other| other.name != name) =>
                {
                    self.variables.push(Draft::new(name, role));
                    self.variables.len() - 1
                }
                _ => return,
            };
            self.variables[variable].pieces.push((target, loops.to_vec()));
        });
    }

    fn add_observed(&mut self, data: usize) -> usize {
        let Data { ref name, element, buffer, .. } = self.data[data];
        let shape = self.graph.shape(buffer);
        let [early, buffer, marks] = [(); 3].map(|()| self.graph.local(&shape));
        let draft = Draft::new(name.clone(), Role::Observed { data, early });
        self.variables.push(Draft { element, storage: Some((buffer, marks)), ..draft });
        self.used_data.insert(data);
        self.variables.len() - 1
    }

    fn check_use_of_data(&mut self, model: &syntax::Model, sound: bool) {
        let mut broken = false;
        model.body.walk(|visit| broken |= matches!(visit, Visit::Statement(Statement::Broken(_), _)));
        for parameter in &model.data {
            let name = text(&parameter.name);
            let Some(position) = self.data.iter().position(|data| data.name == name) else { continue };
            if self.data[position].observed && self.variable_named(&name).is_none() && !broken {
                let latents = self.variables.iter().filter(|v| v.role == Role::Latent).map(|v| v.name.as_str());
                let hint = suggestion(&name, latents).replace("did you mean", "is it misspelt as");
                self.diagnostics.error(&parameter.name, format!("`{name}` is `#[observed]`, but has no `~`{hint}"));
            } else if sound && !self.used_data.contains(&position) && !name.starts_with('_') {
                let note = format!("the model never uses `{name}`; remove it, or name it `_{name}`");
                self.diagnostics.warn(parameter.name.span(), note);
            }
        }
    }
}
