//! Blocks, locals, deterministics and potentials.

use proc_macro2::Ident;

use super::value::{Tensor, Value, join};
use super::{Checked, Checker, Origin, Stop, all};
use crate::ir::{Id, Kind, Type, Write};
use crate::model::{Element, Role, Term};
use crate::syntax::{self, Binary, Block, Expr, Statement, Target, text};

impl<'a> Checker<'a> {
    /// Whether statements here may define variables and add to the density.
    pub(super) fn at_model_level(&self) -> bool {
        matches!(self.origin, Origin::Model) && self.expression_depth == 0
    }

    pub(super) fn statements(&mut self, statements: &'a [Statement]) -> Checked<()> {
        all(statements.iter().map(|statement| self.statement(statement))).map(drop)
    }

    /// Runs a block that has no value.
    pub(super) fn block(&mut self, block: &'a Block) -> Checked<()> {
        let depth = self.bindings.len();
        let result = self.statements(&block.statements);
        self.bindings.truncate(depth);
        match &block.value {
            Some(value) => {
                self.fail(value.place, "this value is not used; to add it to the density, write `target += ..;`")
            }
            None => result,
        }
    }

    pub(super) fn block_value(&mut self, block: &'a Block) -> Checked<Value<'a>> {
        let depth = self.bindings.len();
        self.expression_depth += 1;
        let statements = self.statements(&block.statements);
        self.expression_depth -= 1;
        let value = match &block.value {
            Some(value) => self.evaluate(value),
            None if matches!(block.statements.last(), Some(Statement::Broken(_))) => Err(Stop::Reported),
            None => self.fail(block.place, "this block needs a value: an expression at its end, with no `;`"),
        };
        self.bindings.truncate(depth);
        statements.and(value)
    }

    fn statement(&mut self, statement: &'a Statement) -> Checked<()> {
        let (place, result) = match statement {
            Statement::Let { name, mutable, pinned, ty, value } => {
                (value.place, self.define_local(name, (*mutable, *pinned), ty.as_ref(), value))
            }
            Statement::Assign(target, operator, value) => (value.place, self.assign(target, *operator, value)),
            Statement::Declare(target) => (target.place, self.define_with(target, Self::declare)),
            Statement::Sample(target, value) => {
                (value.place, self.define_with(target, |c, v, t| c.sample(v, t, value)))
            }
            Statement::For(repeat) => (repeat.range.place, self.repeat(repeat)),
            Statement::If(branch) => (branch.condition.place, self.if_statement(branch)),
            Statement::Broken(name) => {
                // What it meant to define is unknown, but data keeps its meaning.
                if let Some(name) =
                    name.as_ref().map(text).filter(|name| self.data.iter().all(|data| data.name != *name))
                {
                    self.bind(name, None, true);
                }
                return Err(Stop::Reported);
            }
        };
        if self.at_model_level() { self.required(result, place) } else { result }
    }

    pub(super) fn check_local_name(&mut self, name: &Ident) -> Checked<()> {
        let key = text(name);
        let kind = match self.origin {
            Origin::Model if self.dims.contains(&key) => "a dimension",
            Origin::Model if self.data.iter().any(|data| data.name == key) => "data",
            Origin::Model if self.variable_named(&key).is_some() => "a variable",
            _ => return Ok(()),
        };
        self.fail(name, format!("`{key}` is {kind} of the model, which a local cannot shadow"))
    }

    fn define_local(
        &mut self,
        name: &Ident,
        (mutable, pinned): (bool, bool),
        ty: Option<&'a syntax::Type>,
        expr: &'a Expr,
    ) -> Checked<()> {
        let value = self.evaluate(expr).and_then(|value| match (value, ty) {
            (value, None) if !mutable && !pinned && !matches!(value, Value::Tensor(Tensor { optional: false, .. })) => {
                Ok(self.hold_value(value))
            }
            (value, ty) => {
                let tensor = self.tensor(value, expr.place)?;
                let tensor = ty.map_or(Ok(tensor), |ty| self.conform(tensor, ty, &format!("`{name}`")))?;
                let element = match tensor.element {
                    Element::Index(_) if mutable => Element::Int,
                    Element::Constant if mutable => Element::Real,
                    element => element,
                };
                let tensor = Tensor::new(tensor.node, element);
                let tensor = if pinned { self.pin(name, tensor)? } else { tensor };
                Ok(self.hold(tensor).into())
            }
        });
        self.check_local_name(name)?;
        self.bind(text(name), value.as_ref().ok().cloned(), mutable);
        value.map(drop)
    }

    /// Stores a value that reads observed data which a later `~` may replace by a draw.
    pub(super) fn hold(&mut self, tensor: Tensor) -> Tensor {
        let pending = |v: usize| self.variables[v].drawn_in(&self.graph, tensor.node) && !self.is_finished(v);
        if !self.at_model_level() || !(0..self.variables.len()).any(pending) {
            return tensor;
        }
        let shape = self.graph.shape(tensor.node);
        let buffer = self.graph.local(&shape);
        let write = self.graph.write(Write::Set, buffer, &[], tensor.node);
        self.frame().buffers.push(buffer);
        self.emit(write);
        self.part(Tensor::new(buffer, tensor.element), &[])
    }

    fn hold_value(&mut self, mut value: Value<'a>) -> Value<'a> {
        match &mut value {
            Value::Tensor(tensor) if !tensor.optional => *tensor = self.hold(*tensor),
            Value::Range(start, end) => [*start, *end] = [*start, *end].map(|side| self.hold(Tensor::real(side)).node),
            Value::Distribution(distribution) => {
                for argument in &mut std::rc::Rc::make_mut(distribution).arguments.values {
                    *argument = self.hold_value(argument.clone());
                }
            }
            _ => {}
        }
        value
    }

    fn assign(&mut self, target: &'a Target, operator: Option<Binary>, expr: &'a Expr) -> Checked<()> {
        let name = text(&target.name);
        if let Some(position) = self.bindings.iter().rposition(|binding| binding.name == name) {
            return self.assign_local(position, target, operator, expr);
        }
        match operator {
            Some(Binary::Add | Binary::Sub) if name == "target" && target.indices.is_empty() => {
                self.potential(target, operator == Some(Binary::Sub), expr)
            }
            Some(_) => {
                self.look_up(&target.name, &[])?;
                self.fail(target.place, format!("only a `let mut` local can be updated, and `{name}` is not one"))
            }
            None if name == "target" && self.variable_named(&name).is_none() => {
                self.fail(target.place, "the density is added to: write `target += ..`")
            }
            None => self.define_with(target, |checker, variable, target| checker.deterministic(variable, target, expr)),
        }
    }

    fn assign_local(
        &mut self,
        position: usize,
        target: &'a Target,
        operator: Option<Binary>,
        expr: &'a Expr,
    ) -> Checked<()> {
        let (name, new) = (&target.name, self.evaluate_tensor(expr));
        let old = self.bindings[position].value.clone().ok_or(Stop::Reported)?;
        if !self.bindings[position].mutable {
            return self.fail(name, format!("`{name}` cannot be assigned again; declare it with `let mut`"));
        }
        if position < self.sealed {
            return self.fail(
                name,
                format!("`{name}` cannot be assigned in a closure, or after `&&` or `||`; use `for` or `if`"),
            );
        }
        if !target.indices.is_empty() || target.ty.is_some() || !target.attributes.is_empty() {
            let message = format!(
                "a local is assigned whole: write `{name} = array(0..N, |i| ..)`, or drop its `let` to define it by elements"
            );
            return self.fail(target.place, message);
        }
        let old = self.tensor(old, target.place)?;
        let new = match operator {
            Some(operator) => self.operate(operator, old, new?, expr.place)?,
            None => new?,
        };
        let narrows = join(old.element, new.element) != old.element;
        if narrows || self.graph.shape(old.node) != self.graph.shape(new.node) {
            let hint = if narrows && old.is_integer() { "; start it from a real, such as `0.0`" } else { "" };
            let (old, new) = (self.describe(old), self.describe(new));
            return self.fail(expr.place, format!("`{name}` is `{old}`, but this is `{new}`{hint}"));
        }
        let new = self.typed(new.node, old.element);
        let new = self.hold(new);
        self.named.insert(new.node);
        self.bindings[position].value = Some(new.into());
        Ok(())
    }

    fn potential(&mut self, target: &Target, negated: bool, expr: &'a Expr) -> Checked<()> {
        if !self.at_model_level() {
            return self
                .fail(target.place, "`target +=` belongs in the model's own statements; return the value instead");
        }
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
        self.add_term(Term {
            text,
            distribution: String::new(),
            custom: false,
            atoms: false,
            circular: false,
            log_density,
            site: None,
            reads: Vec::new(),
        });
        Ok(())
    }

    pub(super) fn add_term(&mut self, term: Term) {
        let marker = self.graph.leaf(Kind::Site(self.terms.len()));
        self.terms.push(term);
        self.emit(marker);
    }

    fn deterministic(&mut self, variable: usize, target: &'a Target, expr: &'a Expr) -> Checked<()> {
        let name = &target.name;
        let pinned = target.attributes.iter().any(|attribute| attribute.name == "pinned");
        if let Some(other) = target.attributes.iter().find(|attribute| attribute.name != "pinned") {
            return self.fail(&other.name, "a deterministic takes only `#[pinned]`");
        }
        match &mut self.variables[variable].role {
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
        let declared = self.variables[variable].element;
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
}
