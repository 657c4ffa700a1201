//! `#[broadcast(D)]`: parameters whose arguments may lack an axis.
//!
//! An argument is kept as it was written, and gains its axis only as the callee's text begins, since a
//! distribution may learn that extent from the variable on the left of its `~`.

use super::{Evaluator, Host};
use crate::ir::Id;
use crate::model::{Tensor, Value};
use crate::syntax::{Broadcast, Definition, Parameter, Type};

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    /// The type that an argument must have. An axis that it lacks is 1, unless something else can settle it.
    pub(super) fn type_for(
        &mut self,
        definition: &Definition,
        dims: &mut [Option<Id>],
        parameter: &'a Parameter,
        argument: Tensor,
    ) -> &'a Type {
        let Some((broadcast, dim)) = self.lacking(definition, parameter, argument) else { return &parameter.ty };
        let mut is_in_result = false;
        for axis in definition.result.iter().flat_map(|result| &result.axes) {
            axis.walk(|visit| is_in_result |= visit.name() == Some(&broadcast.dim));
        }
        if !is_in_result {
            dims[dim].get_or_insert(self.graph.int(1));
        }
        &broadcast.short
    }

    /// An argument, repeated along any axis that it lacks.
    pub(super) fn with_all_axes(
        &mut self,
        definition: &Definition,
        dims: &[Option<Id>],
        parameter: &'a Parameter,
        value: &Value<'a>,
    ) -> Value<'a> {
        let &Value::Tensor(argument) = value else { return value.clone() };
        let lacking = self.lacking(definition, parameter, argument);
        let Some((axis, extent)) = lacking.and_then(|(broadcast, dim)| Some((broadcast.axis, dims[dim]?))) else {
            return value.clone();
        };
        let mut shape = self.graph.shape(argument.node);
        shape.insert(axis, extent);
        self.scope.named.insert(argument.node);
        let repeated = self.unstored(&shape, argument.element, |evaluator, at| {
            let element = evaluator.part(argument, &[&at[..axis], &at[axis + 1..]].concat());
            evaluator.graph.as_number(element.node)
        });
        repeated.into()
    }

    /// If an argument lacks the axis that it may, that axis and the position of its dimension.
    fn lacking(
        &mut self,
        definition: &Definition,
        parameter: &'a Parameter,
        argument: Tensor,
    ) -> Option<(&'a Broadcast, usize)> {
        let broadcast = parameter.broadcast.as_ref()?;
        let dim = definition.dims.iter().position(|dim| *dim == broadcast.dim)?;
        (self.graph.shape(argument.node).len() < parameter.ty.axes.len()).then_some((broadcast, dim))
    }
}
