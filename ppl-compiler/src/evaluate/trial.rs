//! Tries a library's item on unknown arguments, to find its mistakes before anything calls it.

use super::{Checked, Evaluator, Host, all};
use crate::ir::Id;
use crate::model::{Arguments, Callee, Distribution, Element};
use crate::syntax::{self, text};

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    /// The element type and shape of each parameter. A range is a vector of its two ends.
    pub fn parameter_types(&mut self, callee: Callee<'a>, dims: &[Option<Id>]) -> Checked<Vec<(Element, Vec<Id>)>> {
        self.enter(callee, dims, &[], |evaluator| {
            all(callee.definition.parameters.iter().map(|syntax::Parameter { ty, .. }| match text(&ty.name).as_str() {
                _ if !ty.parts.is_empty() => evaluator.fail(ty.place, super::arguments::TUPLE_PARAMETER),
                "usize" => Ok((Element::Int, all(ty.axes.iter().map(|axis| evaluator.evaluate_extent(axis)))?)),
                "Range" => Ok((Element::Real, vec![evaluator.graph.int(2)])),
                _ => evaluator.evaluate_type(ty),
            }))
        })
    }

    pub fn try_function(&mut self, callee: Callee<'a>, arguments: &Arguments<'a>) -> Checked<()> {
        // A function may draw, if a distribution's `draw` is what calls it.
        self.drawing(0, |evaluator| evaluator.apply_once(callee, arguments).map(|_| evaluator.graph.nothing()))
            .map(drop)
    }

    pub fn try_distribution(&mut self, callee: Callee<'a>, arguments: Arguments<'a>) -> Checked<()> {
        let texts = callee.definition.parameters.iter().map(|parameter| text(&parameter.name)).collect();
        let distribution = Distribution::new(callee, arguments, texts);
        let shape = self.event(&distribution)?.1;
        let value = self.graph.local(&shape);
        let value = self.graph.part(value, &[]);
        let mut outcomes = vec![self.support(&distribution).map(drop), self.requirements(&distribution).map(drop)];
        for function in syntax::METHODS {
            let Some(method) = distribution.body().methods.iter().find(|method| method.name == function) else {
                continue;
            };
            let x = method.parameter.as_ref().map(|_| value);
            outcomes.push(match function {
                "draw" | "conditional" => {
                    self.drawing(0, |evaluator| evaluator.formula(&distribution, function, x)).map(drop)
                }
                _ => self.formula(&distribution, function, x).map(drop),
            });
        }
        all(outcomes).map(drop)
    }
}
