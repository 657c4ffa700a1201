//! Checks an item of a library where it is defined, as a model whose data are its parameters.

use super::{Checker, outline};
use crate::evaluate::{Checked, Definitions, Instance, Unit};
use crate::ir::{Buffer, Kind};
use crate::model::{Arguments, Callee, Data, Model, Tensor, Value};
use crate::syntax::{Body, Definition, text};

/// Reports the mistakes that do not depend on a caller.
pub fn try_item<'a>(
    unit: &mut Unit,
    definitions: &'a Definitions<'a>,
    item: &'a Definition,
) -> (Model<'a>, Checked<()>) {
    outline(unit, definitions, &item.name, |checker| {
        // The text of such an item means nothing until the distribution is known.
        if item.parameters.iter().any(|own| own.ty.name == "Distribution" || own.ty.name == "Components") {
            return Ok(());
        }
        checker.host.is_trial = true;
        let callee = Callee { definition: item, library: false, place: (&item.name).into() };
        let arguments = checker.unknown_arguments(callee)?;
        match &item.body {
            Body::Distribution(_) => checker.try_distribution(callee, arguments),
            Body::Submodel(body) => {
                checker.list_variables(body, Some(item))?;
                checker.submodel_value(callee, &arguments, Instance::default()).map(drop)
            }
            _ => checker.try_function(callee, &arguments),
        }
    })
}

impl<'a> Checker<'a> {
    fn unknown_arguments(&mut self, callee: Callee<'a>) -> Checked<Arguments<'a>> {
        let item = callee.definition;
        self.host.dims = item.dims.iter().map(text).collect();
        let dims = Vec::from_iter((0..item.dims.len()).map(|position| Some(self.graph.leaf(Kind::Dim(position)))));
        let mut values = Vec::new();
        for (parameter, (element, shape)) in item.parameters.iter().zip(self.parameter_types(callee, &dims)?) {
            let buffer = self.graph.buffer(Buffer::Data(self.host.data.len()), &shape);
            self.host.data.push(Data {
                name: text(&parameter.name),
                element,
                buffer,
                optional: false,
                observed: false,
            });
            let tensor = self.part(Tensor::new(buffer, element), &[]);
            values.push(match parameter.ty.name == "Range" {
                true => {
                    let [start, end] = [0, 1].map(|side| self.graph.int(side));
                    Value::Range(self.part(tensor, &[start]).node, self.part(tensor, &[end]).node)
                }
                false => tensor.into(),
            });
        }
        Ok(Arguments { values, dims, batch: Vec::new() })
    }
}
