//! Blocks and locals. The model's own statements go to the host.

use proc_macro2::Ident;

use super::scope::Origin;
use super::{Checked, Evaluator, Host, ModelStatement, Stop, all};
use crate::diagnostics::Place;
use crate::model::{Element, Tensor, Value, join};
use crate::syntax::{self, Binary, Block, Expr, Pattern, Statement, Target, Visit, text};

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    /// Whether statements here may define variables and add to the density.
    pub(super) fn at_model_level(&self) -> bool {
        matches!(self.scope.origin, Origin::Model | Origin::Submodel) && self.effort.expression_depth == 0
    }

    pub(super) fn statements(&mut self, statements: &'a [Statement]) -> Checked<()> {
        all(statements.iter().map(|statement| self.statement(statement))).map(drop)
    }

    /// Runs a block that has no value.
    pub fn block(&mut self, block: &'a Block) -> Checked<()> {
        let depth = self.scope.bindings.len();
        let result = self.statements(&block.statements);
        self.scope.bindings.truncate(depth);
        match &block.value {
            Some(value) => {
                self.fail(value.place, "this value is not used; to add it to the density, write `target += ..;`")
            }
            None => result,
        }
    }

    pub(super) fn block_value(&mut self, block: &'a Block) -> Checked<Value<'a>> {
        let depth = self.scope.bindings.len();
        self.effort.expression_depth += 1;
        let statements = self.statements(&block.statements);
        self.effort.expression_depth -= 1;
        let value = self.final_value(block);
        self.scope.bindings.truncate(depth);
        statements.and(value)
    }

    pub(super) fn final_value(&mut self, block: &'a Block) -> Checked<Value<'a>> {
        match &block.value {
            Some(value) => self.evaluate(value),
            None if matches!(block.statements.last(), Some(Statement::Broken(_))) => Err(Stop::Reported),
            None => self.fail(block.place, "this block needs a value: an expression at its end, with no `;`"),
        }
    }

    pub(super) fn statement(&mut self, statement: &'a Statement) -> Checked<()> {
        let (place, result) = match statement {
            Statement::Let { pattern, pinned, ty, value } => {
                (value.place, self.define_locals(pattern, *pinned, ty.as_ref(), value))
            }
            Statement::Assign(target, operator, value) => (value.place, self.assign(target, *operator, value)),
            Statement::Declare(target) => (target.place, self.define_with(target, ModelStatement::Shape)),
            Statement::Sample(target, value) => {
                (value.place, self.define_with(target, |variable| ModelStatement::Site(variable, value)))
            }
            Statement::For(repeat) => (repeat.range.place, self.repeat(repeat)),
            Statement::If(branch) => (branch.condition.place, self.if_statement(branch)),
            Statement::Tuned(attribute, inner) => return self.tuned(attribute, inner),
            Statement::Require(require) => (require.condition.place, self.require(require)),
            Statement::Broken(names) => {
                // What it meant to define is unknown, but data keeps its meaning.
                for name in names.iter().map(text) {
                    if self.host.data_named(&name).is_none() || !matches!(self.scope.origin, Origin::Model) {
                        self.bind(name, None, true);
                    }
                }
                return Err(Stop::Reported);
            }
        };
        if self.at_model_level() { self.required(result, place) } else { result }
    }

    pub(super) fn check_local_name(&mut self, name: &Ident) -> Checked<()> {
        let key = text(name);
        let kind = match self.scope.origin {
            Origin::Model if self.host.dims().contains(&key) => "a dimension",
            Origin::Model if self.host.data().iter().any(|data| data.name == key) => "data",
            _ if self.variable(&key).is_some() => "a variable",
            _ => return Ok(()),
        };
        self.fail(
            name,
            format!("`{key}` is {kind} of the model, which a local cannot shadow; give this one another name"),
        )
    }

    fn define_locals(
        &mut self,
        pattern: &Pattern,
        pinned: bool,
        ty: Option<&'a syntax::Type>,
        expr: &'a Expr,
    ) -> Checked<()> {
        let value = self.evaluate(expr).and_then(|value| match (ty, pattern) {
            (None, _) => Ok(value),
            (Some(ty), Pattern::Name { name, .. }) => self.conform_parts(value, ty, &format!("`{name}`"), expr.place),
            (Some(ty), _) => self.conform_parts(value, ty, "the value", expr.place),
        });
        self.bind_pattern(pattern, pinned, value, expr.place)
    }

    /// Binds every name, even after a mistake, so that its uses raise no more errors.
    fn bind_pattern(
        &mut self,
        pattern: &Pattern,
        pinned: bool,
        value: Checked<Value<'a>>,
        place: Place,
    ) -> Checked<()> {
        let failure = match (pattern, value) {
            (Pattern::Ignored, value) => return value.map(drop),
            (Pattern::Name { name, mutable }, value) => {
                let value = value.and_then(|value| self.local_value(name, (*mutable, pinned), value, place));
                self.check_local_name(name)?;
                value.iter().for_each(|value| self.note_local(name, value));
                self.bind(text(name), value.as_ref().ok().cloned(), *mutable);
                return value.map(drop);
            }
            (Pattern::Tuple(patterns, _), Ok(Value::Tuple(parts))) if patterns.len() == parts.len() => {
                let pairs = patterns.iter().zip(parts);
                return all(pairs.map(|(pattern, part)| self.bind_pattern(pattern, pinned, Ok(part), place))).map(drop);
            }
            (Pattern::Tuple(patterns, place), Ok(other)) => {
                let (count, found) = (patterns.len(), self.describe_parts(&other));
                self.fail(*place, format!("this takes apart a tuple of {count}, but the value is `{found}`"))
            }
            (Pattern::Tuple(..), Err(stop)) => Err(stop),
        };
        pattern.names().into_iter().for_each(|(name, mutable)| self.bind(text(name), None, mutable));
        failure
    }

    fn local_value(
        &mut self,
        name: &Ident,
        (mutable, pinned): (bool, bool),
        value: Value<'a>,
        place: Place,
    ) -> Checked<Value<'a>> {
        match value {
            Value::Tuple(_) if mutable => {
                return self.fail(name, "a tuple cannot be `mut`, but its parts can: write `let (mut a, mut b) = ..;`");
            }
            Value::Tuple(_) | Value::Tensor(Tensor { optional: false, .. }) => {}
            _ if mutable || pinned => {}
            _ => return Ok(self.hold_value(value)),
        }
        self.map_parts(value, place, &mut |evaluator, tensor| {
            let element = match tensor.element {
                Element::Index(_) if mutable => Element::Int,
                Element::Constant if mutable => Element::Real,
                element => element,
            };
            let tensor = Tensor::new(tensor.node, element);
            let tensor = if pinned { evaluator.pin(name, tensor)? } else { tensor };
            let tensor = evaluator.hold(tensor);
            evaluator.scope.named.insert(tensor.node);
            Ok(tensor)
        })
    }

    pub(super) fn hold_value(&mut self, mut value: Value<'a>) -> Value<'a> {
        match &mut value {
            Value::Tensor(tensor) if !tensor.optional => *tensor = self.hold(*tensor),
            Value::Range(start, end) => [*start, *end] = [*start, *end].map(|side| self.hold(Tensor::real(side)).node),
            Value::Distribution(_) | Value::Listed(_) => {
                for distribution in value.distributions_mut() {
                    for argument in &mut std::rc::Rc::make_mut(distribution).arguments.values {
                        *argument = self.hold_value(argument.clone());
                    }
                }
            }
            _ => {}
        }
        value
    }

    fn assign(&mut self, target: &'a Target, operator: Option<Binary>, expr: &'a Expr) -> Checked<()> {
        let name = text(&target.name);
        if let Some(position) = self.scope.bindings.iter().rposition(|binding| binding.name == name) {
            return self.assign_local(position, target, operator, expr);
        }
        match operator {
            Some(Binary::Add | Binary::Sub) if name == "target" && target.indices.is_empty() => {
                if !self.at_model_level() {
                    let message = "`target +=` belongs in the model's own statements; return the value instead";
                    return self.fail(target.place, message);
                }
                H::define(
                    self,
                    target,
                    ModelStatement::Potential { negated: operator == Some(Binary::Sub), value: expr },
                )
            }
            Some(_) => {
                self.look_up(&target.name, &[])?;
                self.fail(target.place, format!("only a `let mut` local can be updated, and `{name}` is not one"))
            }
            None if name == "target" && self.variable(&name).is_none() => {
                self.fail(target.place, "the density is added to: write `target += ..`")
            }
            None => self.define_with(target, |variable| ModelStatement::Deterministic(variable, expr)),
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
        let old = self.scope.bindings[position].value.clone().ok_or(Stop::Reported)?;
        if !self.scope.bindings[position].mutable {
            return self.fail(name, format!("`{name}` cannot be assigned again; declare it with `let mut`"));
        }
        if position < self.scope.sealed {
            return self.fail(
                name,
                format!("`{name}` cannot be assigned in a closure, or after `&&` or `||`; use `for` or `if`"),
            );
        }
        if target.ty.is_some() || !target.attributes.is_empty() {
            return self.fail(target.place, format!("a type or an attribute goes on the `let` of `{name}`"));
        }
        let old = self.tensor(old, target.place)?;
        if !target.indices.is_empty() {
            let new = self.assign_element(position, old, target, operator, (new?, expr))?;
            self.scope.bindings[position].value = Some(new.into());
            return self.within_limits(Some(new.node), target.place);
        }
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
        self.scope.named.insert(new.node);
        self.scope.bindings[position].value = Some(new.into());
        Ok(())
    }

    /// Checks that `target` can be defined here, and hands the statement to the host.
    fn define_with(&mut self, target: &'a Target, statement: impl FnOnce(usize) -> ModelStatement<'a>) -> Checked<()> {
        let name = text(&target.name);
        let (variable, in_model) = (self.variable(&name), matches!(self.scope.origin, Origin::Model));
        let local = self.scope.bindings.iter().rfind(|binding| binding.name == name);
        let result = match (variable, local) {
            (_, Some(binding)) if binding.value.is_none() => Err(Stop::Reported),
            _ if !self.at_model_level() => {
                self.fail(target.place, "variables are defined in the model's own statements; here, use `let`")
            }
            (Some(variable), None) => H::define(self, target, statement(variable)),
            _ if in_model && self.host.dims().contains(&name) => {
                self.fail(&target.name, format!("`{name}` is a dimension"))
            }
            _ if in_model && self.host.data_named(&name).is_some() => self.fail(
                &target.name,
                format!("`{name}` is data; to observe it with `~`, mark it `#[observed]` in the header"),
            ),
            (_, Some(_)) => {
                let message = format!(
                    "`{name}` is a local, which cannot have a `~`; for its density write `target += D(..).logp({name})`"
                );
                self.fail(&target.name, message)
            }
            (None, None) if self.diagnostics.error_count() > 0 => Err(Stop::Reported),
            (None, None) => self.fail(
                &target.name,
                format!("`{name}` is never defined here, with `~` or `=`, or is a local that is out of scope"),
            ),
        };
        if let (Err(_), Some(variable)) = (&result, variable) {
            self.host.abandon(variable);
        }
        result
    }

    /// Gives up on the variables that an unchecked block defines, so that they raise no more errors.
    pub(super) fn abandon(&mut self, block: &'a Block) {
        block.walk(|visit| {
            if let Visit::Statement(Statement::Sample(target, _) | Statement::Assign(target, ..), _) = visit
                && let Some(variable) = self.variable(&text(&target.name))
            {
                self.host.abandon(variable);
            }
        });
    }

    /// The value that a local keeps.
    pub(super) fn hold(&mut self, tensor: Tensor) -> Tensor {
        if self.at_model_level() { H::hold(self, tensor) } else { tensor }
    }
}
