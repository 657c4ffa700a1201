//! Deterministics, potentials, and locals that read observed data.

use super::Checker;
use crate::diagnostics::Place;
use crate::evaluate::Checked;
use crate::ir::{Id, Kind, Type, Write};
use crate::model::{Element, Role, Share, Statement, Tensor, Term, Value, join};
use crate::syntax::{Expr, Target};

impl<'a> Checker<'a> {
    pub(super) fn deterministic(&mut self, variable: usize, target: &'a Target, expr: &'a Expr) -> Checked<()> {
        let name = &target.name;
        let pinned = target.attributes.iter().any(|attribute| attribute.name == "pinned");
        // Every deterministic is computed for each kept draw, so `#[generated]` asks for nothing more.
        if let Some(other) = target.attributes.iter().find(|own| own.name != "pinned" && own.name != "generated") {
            return self.fail(&other.name, "a deterministic takes only `#[pinned]` and `#[solver]`");
        }
        match &mut self.host.variables[variable].role {
            Role::Deterministic { pinned: any } => *any |= pinned,
            Role::Latent => {
                return self.fail(name, format!("`{name}` has a `~`, so it cannot also be defined with `=`"));
            }
            Role::Observed { .. } => return self.fail(name, format!("`{name}` is data, which cannot be assigned")),
        }
        let value = match self.evaluate(expr)? {
            Value::Distribution(_) => {
                return self.fail(expr.place, format!("a random variable is written with `~`: `{target} ~ {expr};`"));
            }
            value => self.tensor(value, expr.place)?,
        };
        let value = target.ty.as_ref().map_or(Ok(value), |ty| self.conform(value, ty, &format!("`{target}`")))?;
        let element = match value.element {
            Element::Constant => Element::Real,
            Element::Index(axis) if !matches!(self.graph.kind(axis), Kind::Dim(_)) => Element::Int,
            element => element,
        };
        let shape = self.graph.shape(value.node);
        let piece = self.open_piece(variable, target, element, Some(&shape))?;
        let declared = self.host.variables[variable].element;
        if piece.shape != shape && !shape.is_empty() || join(declared, element) != declared {
            let (declared, found) = (self.type_text(declared, &piece.shape), self.describe(value));
            return self.fail(expr.place, format!("`{target}` is `{declared}`, but this is `{found}`"));
        }
        self.over_shape(&piece.shape, |checker, at| {
            let (element, index): (_, Vec<Id>) = (checker.part(value, at), [&piece.index, at].concat());
            let write = checker.graph.write(Write::Set, piece.buffer, &index, element.node);
            checker.emit(write);
        });
        self.close_piece(variable, &piece);
        Ok(())
    }

    pub(super) fn potential(&mut self, target: &Target, negated: bool, expr: &'a Expr) -> Checked<()> {
        if let Some(attribute) = target.attributes.first() {
            return self.fail(&attribute.name, "a potential takes no attribute");
        }
        let value = self.evaluate_tensor(expr)?;
        if self.graph.ty(value.node) == Type::Array {
            let found = self.describe(value);
            return self.fail(expr.place, format!("a potential is a scalar, but this is `{found}`; write `sum(..)`"));
        }
        let value = self.graph.as_number(value.node);
        let log_density = if negated { self.graph.neg(value) } else { value };
        let text = format!("target {}= {expr}", if negated { '-' } else { '+' });
        self.add_term(text, expr.place, Statement::Potential(log_density));
        Ok(())
    }

    pub(super) fn add_term(&mut self, text: String, place: Place, statement: Statement<'a>) {
        let marker = self.graph.leaf(Kind::Site(self.host.terms.len()));
        self.host.terms.push(Term { text, place, statement, reads: Vec::new(), share: Share::Plain });
        self.emit(marker);
    }

    /// Stores a value that reads observed data which a later `~` may replace by a draw.
    pub(super) fn keep_from_draws(&mut self, tensor: Tensor) -> Tensor {
        let pending =
            |v: usize| self.host.variables[v].declared().is_drawn_in(&self.graph, tensor.node) && !self.is_finished(v);
        if !(0..self.host.variables.len()).any(pending) {
            return tensor;
        }
        let shape = self.graph.shape(tensor.node);
        let buffer = self.graph.local(&shape);
        let write = self.graph.write(Write::Set, buffer, &[], tensor.node);
        self.frame().buffers.push(buffer);
        self.emit(write);
        self.part(Tensor::new(buffer, tensor.element), &[])
    }
}
