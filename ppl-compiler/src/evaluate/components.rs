//! The components of a mixture: a closure `|k| D(..)`, or a list `[D(..), E(..)]`.

use std::rc::Rc;

use proc_macro2::Ident;

use super::{Checked, Evaluator, Host, Stop, all};
use crate::diagnostics::Place;
use crate::ir::Id;
use crate::model::{Arguments, Callee, Class, Distribution, Element, Tensor, Value, join};
use crate::syntax::{self, Expr, ExprKind, text};

/// The distributions of a list.
pub(super) type Members<'a> = Vec<Rc<Distribution<'a>>>;

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    /// The `K` of a parameter `Components<K>`.
    fn component_count(&mut self, callee: Callee<'a>, dims: &[Option<Id>], ty: &syntax::Type) -> Checked<Id> {
        let position = callee.definition.dims.iter().position(|dim| Some(dim) == ty.argument.as_ref());
        match (position.and_then(|position| dims[position]), self.diagnostics.error_count()) {
            (Some(extent), _) => Ok(extent),
            // The argument that gives the count has been reported, or the signature is wrong.
            (None, 0) => self.fail(ty.place, "`Components<K>` needs an earlier argument that gives `K`"),
            (None, _) => Err(Stop::Reported),
        }
    }

    pub(super) fn components_of_closure(
        &mut self,
        callee: Callee<'a>,
        dims: &[Option<Id>],
        ty: &syntax::Type,
        name: &Ident,
        body: &'a Expr,
    ) -> Checked<Value<'a>> {
        let extent = self.component_count(callee, dims, ty)?;
        // The variable outlives this loop, so it cannot be the one shared by loops of this depth.
        let range = self.graph.range(extent);
        let value = self.in_loop(range, |evaluator| {
            evaluator.with_variable(name, range, |inner| inner.sealing(|inner| inner.evaluate(body)))
        })?;
        match value {
            Value::Distribution(distribution) => {
                Ok(Value::Components { variable: range.variable, extent, distribution })
            }
            _ => self.fail(body.place, "each component is a distribution, as in `|k| Normal(mu[k], 1.0)`"),
        }
    }

    /// An array literal that holds a distribution.
    pub(super) fn list_of_distributions(&mut self, values: Vec<Value<'a>>, exprs: &[Expr]) -> Checked<Value<'a>> {
        let members = all(values.into_iter().zip(exprs).map(|(value, expr)| match value {
            Value::Distribution(member) => Ok(member),
            _ => self.fail(expr.place, "the others in this list are distributions, so this must be one too"),
        }))?;
        Ok(Value::Listed(members))
    }

    /// Checks a list against the earlier arguments, and returns the axes that its members broadcast over.
    pub(super) fn accept_list(
        &mut self,
        callee: Callee<'a>,
        arguments: &Arguments<'a>,
        ty: &syntax::Type,
        members: &Members<'a>,
        place: Place,
    ) -> Checked<Vec<Id>> {
        let (name, first) = (&callee.definition.name, &members[0]);
        let mut batch = Vec::new();
        for member in members {
            if member.is_of_integers() != first.is_of_integers() {
                let [discrete, continuous] = if first.is_of_integers() { [first, member] } else { [member, first] };
                let message = format!(
                    "`{name}` cannot weigh the probabilities of the discrete `{}` against the density of the \
                     continuous `{}`; for a point mass at zero, write `Hurdle(psi, D(..))`",
                    discrete.name(),
                    continuous.name()
                );
                return self.fail(member.callee.place, message);
            }
            let own = &member.arguments.batch;
            if batch.is_empty() {
                batch.clone_from(own);
            } else if !own.is_empty() && *own != batch {
                let (own, other) = (self.type_text(Element::Real, own), self.type_text(Element::Real, &batch));
                let message =
                    format!("mismatched axes: this component runs over `{own}`, an earlier one over `{other}`");
                return self.fail(member.callee.place, message);
            }
        }
        let (extent, count) = (self.component_count(callee, &arguments.dims, ty)?, members.len());
        let length = self.graph.int(count as i64);
        let listed = format!("`{name}` has {count} component{}", if count == 1 { "" } else { "s" });
        let axis = self.axis_text(extent);
        if extent != length && arguments.batch.last() == Some(&length) {
            let message = format!(
                "{listed}, but the last axis of its weights is `{axis}`; for weights that change by row, write \
                 `transpose([p, 1.0 - p])`"
            );
            return self.fail(place, message);
        }
        if extent != length && self.graph.as_int(extent).is_some() {
            return self.fail(place, format!("{listed}, but weights for {axis}"));
        }
        let are_equal = self.graph.equal(extent, length);
        self.expect(
            Class::Structure,
            format!("{listed}, but weights for `{axis}`, which is {{0}}"),
            are_equal,
            &[extent],
        );
        Ok(batch)
    }

    /// The element type and shape that all of these draw.
    pub(super) fn common_event(&mut self, members: &[Rc<Distribution<'a>>]) -> Checked<(Element, Vec<Id>)> {
        let (mut element, shape) = self.event(&members[0])?;
        for member in &members[1..] {
            let own = self.event(member)?;
            if own.1 != shape {
                let (first, other) = (self.type_text(element, &shape), self.type_text(own.0, &own.1));
                let message = format!(
                    "the components must have one shape, but `{}` gives `{first}` and `{}` gives `{other}`",
                    members[0].name(),
                    member.name()
                );
                return self.fail(member.callee.place, message);
            }
            element = join(element, own.0);
        }
        Ok((element, shape))
    }

    /// The list and the position, if `expr` is `component(k)` and `component` is a list.
    pub(super) fn place_in_list(&self, expr: &'a Expr) -> Option<(Members<'a>, &'a Expr)> {
        let ExprKind::Call(name, arguments) = &expr.kind else { return None };
        let key = text(name);
        match (&self.scope.bindings.iter().rfind(|binding| binding.name == key)?.value, arguments.as_slice()) {
            (Some(Value::Listed(members)), [position]) => Some((members.clone(), position)),
            _ => None,
        }
    }

    /// What `of_member` gives for the member at a position, which need not be known yet.
    pub(super) fn of_chosen_member(
        &mut self,
        members: &Members<'a>,
        position: &'a Expr,
        mut of_member: impl FnMut(&mut Self, &Distribution<'a>) -> Checked<Tensor>,
    ) -> Checked<Tensor> {
        let chosen = self.evaluate_integer(position, "a component's number")?;
        let mut result = of_member(self, &members[0])?;
        for (number, member) in (1..).zip(&members[1..]) {
            let (own, number) = (of_member(self, member)?, self.graph.int(number));
            let is_chosen = self.graph.equal(chosen, number);
            result = self.choose(is_chosen, own, result, position.place)?;
        }
        Ok(result)
    }
}
