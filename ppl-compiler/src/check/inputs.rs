//! Keeps the arguments of each `~` as the user wrote them, apart from the distribution's own work.

use super::Checker;
use crate::model::{Distribution, Inputs, Value};

impl<'a> Checker<'a> {
    pub(super) fn inputs_of(&mut self, distribution: &Distribution<'a>) -> Inputs {
        let mut inputs = Inputs::default();
        for (value, parameter) in distribution.arguments.values.iter().zip(&distribution.callee.definition.parameters) {
            match *value {
                Value::Tensor(tensor) => {
                    inputs.values.push(tensor.node);
                    inputs.joint_axes.extend(self.graph.shape(tensor.node).iter().rev().take(parameter.ty.axes.len()));
                }
                Value::Range(start, end) => inputs.values.extend([start, end]),
                Value::Tuple(_) => {}
                Value::Distribution(_) | Value::Listed(_) => {
                    for inner in value.distributions() {
                        let inner = self.inputs_of(inner);
                        inputs.values.extend(inner.values);
                        inputs.joint_axes.extend(inner.joint_axes);
                    }
                }
                Value::Components { variable, extent, ref distribution } => {
                    let inner = self.inputs_of(distribution);
                    inputs.values.extend(inner.values.iter().map(|&one| self.graph.build(&[variable], &[extent], one)));
                    inputs.joint_axes.extend(inner.joint_axes.into_iter().chain([extent]));
                }
            }
        }
        inputs
    }
}
