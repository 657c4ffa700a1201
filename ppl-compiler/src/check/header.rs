//! A model's attributes and header, and the list of its variables.

use super::Checker;
use super::options::strategy;
use super::variable::Draft;
use crate::diagnostics::suggestion;
use crate::evaluate::{Checked, Host, all};
use crate::ir::{Buffer, Id, Kind};
use crate::model::{Data, Element, Role, Tensor};
use crate::syntax::{self, Attribute, Binary, Expr, ExprKind, Parameter, Statement, Visit, text};

impl<'a> Checker<'a> {
    pub(super) fn model_attribute(&mut self, attribute: &Attribute, passes: &[&'static str]) -> Checked<()> {
        match (text(&attribute.name).as_str(), attribute.arguments.as_slice()) {
            ("initval", [only]) if strategy(only).is_some() => self.host.default_start = strategy(only),
            ("initval", _) => return self.fail(&attribute.name, "on a model, `#[initval]` takes `random` or `moment`"),
            ("without", names @ [_, ..]) => {
                all(names.iter().map(|name| self.switch_off(name, passes)))?;
            }
            _ => return self.fail(&attribute.name, "a model takes `#[initval(..)]` and `#[without(rewrite, ..)]`"),
        }
        Ok(())
    }

    fn switch_off(&mut self, name: &Expr, passes: &[&'static str]) -> Checked<()> {
        let written = name.to_string();
        let meant: Vec<&str> = passes.iter().copied().filter(|&pass| pass == written || written == "all").collect();
        if meant.is_empty() {
            let (all, hint) = (passes.join("`, `"), suggestion(&written, passes.iter().copied()));
            return self.fail(name.place, format!("the rewrites are `{all}` and `all`{hint}"));
        }
        self.host.without.extend(meant);
        Ok(())
    }

    pub(super) fn header(&mut self, model: &'a syntax::Model) -> Checked<()> {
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
            self.host.dims.push(text(name));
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
        let buffer = self.graph.buffer(Buffer::Data(self.host.data.len()), &shape);
        let (name, observed) = (text(&parameter.name), !parameter.attributes.is_empty());
        self.host.data.push(Data { name, element, buffer, optional: ty.optional, observed });
        Ok(())
    }

    /// An axis that can be read off the text, wherever it stands.
    pub(super) fn written_axis(&mut self, expr: &Expr) -> Option<Id> {
        match &expr.kind {
            ExprKind::Int(extent) => Some(self.graph.int(*extent)),
            ExprKind::Name(name) => {
                let position = self.host.dims.iter().position(|dim| *dim == text(name))?;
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

    /// Finds every variable and its pieces, so that a read can tell what is still to come.
    pub(super) fn list_variables(&mut self, model: &'a syntax::Model) {
        let mut locals = Vec::new();
        model.body.walk(|visit| {
            let (target, loops, role) = match visit {
                Visit::Statement(Statement::Let { pattern, .. }, _) => {
                    return locals.extend(pattern.names().into_iter().map(|(name, _)| name));
                }
                Visit::Statement(Statement::Sample(target, _), loops) => (target, loops, Role::Latent),
                Visit::Statement(Statement::Assign(target, None, _), loops) if target.name != "target" => {
                    (target, loops, Role::Deterministic { pinned: false })
                }
                _ => return,
            };
            let name = text(&target.name);
            let variable =
                match (self.host.variable_named(&name), self.host.data.iter().position(|data| data.name == name)) {
                    (Some(variable), _) => variable,
                    (None, Some(data)) if self.host.data[data].observed && role == Role::Latent => {
                        self.add_observed(data)
                    }
                    (None, None) if !locals.contains(&&target.name) && !self.is_bound(&name) => {
                        self.host.variables.push(Draft::new(name, role));
                        self.host.variables.len() - 1
                    }
                    _ => return,
                };
            self.host.variables[variable].pieces.push((target, loops.to_vec()));
        });
    }

    fn add_observed(&mut self, data: usize) -> usize {
        let Data { ref name, element, buffer, .. } = self.host.data[data];
        let shape = self.graph.shape(buffer);
        let [early, buffer, marks] = [(); 3].map(|()| self.graph.local(&shape));
        let draft = Draft::new(name.clone(), Role::Observed { data, early });
        self.host.variables.push(Draft { element, storage: Some((buffer, marks)), ..draft });
        self.used_data.insert(data);
        self.host.variables.len() - 1
    }

    pub(super) fn check_use_of_data(&mut self, model: &syntax::Model, sound: bool) {
        let mut broken = false;
        model.body.walk(|visit| broken |= matches!(visit, Visit::Statement(Statement::Broken(_), _)));
        for parameter in &model.data {
            let name = text(&parameter.name);
            let Some(position) = self.host.data.iter().position(|data| data.name == name) else { continue };
            if self.host.data[position].observed && self.host.variable_named(&name).is_none() && !broken {
                let latents = self.host.variables.iter().filter(|v| v.role == Role::Latent).map(|v| v.name.as_str());
                let hint = suggestion(&name, latents).replace("did you mean", "is it misspelt as");
                self.diagnostics.error(&parameter.name, format!("`{name}` is `#[observed]`, but has no `~`{hint}"));
            } else if sound && !self.used_data.contains(&position) && !name.starts_with('_') {
                let note = format!("the model never uses `{name}`; remove it, or name it `_{name}`");
                self.diagnostics.warn(parameter.name.span(), note);
            }
        }
    }
}
