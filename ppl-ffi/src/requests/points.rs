//! Points, and their unconstrained coordinates.

use ppl_runtime::__foreign::{StartOptions, UntypedPoint};
use ppl_runtime::__private::Role;
use ppl_runtime::trace::Array;
use ppl_runtime::{Jitter, Result};
use serde_json::{Map, Value};

use super::Call;
use crate::arrays::Outputs;
use crate::fields::{Named, refusal};
use crate::model::Model;

/// The latents and deterministics, by name.
pub(super) fn write(model: &Model, point: UntypedPoint, outputs: &mut Outputs) -> Result<Value> {
    let variables = model.bound.info().variables.iter().zip(point);
    let fields = variables.filter(|(info, _)| !matches!(info.role, Role::Observed(_)));
    fields.map(|(info, values)| Ok((info.name, outputs.shaped(&model.bound.shape(info.axes), values)?))).collect()
}

pub(super) fn initial(model: &Model, Call { fields, outputs, .. }: &mut Call<'_>) -> Result<Value> {
    let count = fields.get("count")?.unwrap_or(1);
    let options = StartOptions {
        seed: fields.get("seed")?,
        initvals: fields.get("initvals")?.unwrap_or_default(),
        default: fields.get("default_init")?.unwrap_or_default(),
        jitter: fields.get("jitter")?.unwrap_or_else(Jitter::off),
    };
    fields.finish()?;
    model.points()?.initial(count, options)?.into_iter().map(|point| write(model, point, outputs)).collect()
}

/// Any axes before the position's last are kept in front of each variable's own.
pub(super) fn constrain(model: &Model, Call { fields, outputs, .. }: &mut Call<'_>) -> Result<Value> {
    let (positions, seed): (Array, _) = (fields.need("position")?, fields.get("seed")?.unwrap_or(0));
    fields.finish()?;
    let Some((&length, leading)) = positions.shape().split_last() else {
        return Err(refusal("the position must be an array of coordinates, not a single number"));
    };
    let (variables, coordinates) = (model.bound.info().variables, positions.to_f64());
    let mut all = vec![Vec::new(); variables.len()];
    for draw in 0..leading.iter().product() {
        let position = &coordinates[draw * length..][..length];
        model.constrain(position, seed, draw, &mut |variable, values| all[variable].extend(values))?;
    }
    let mut point = Map::new();
    for variable in model.recorded() {
        let shape = [leading, &model.bound.shape(variables[variable].axes)].concat();
        point.insert(variables[variable].name.to_owned(), outputs.shaped(&shape, std::mem::take(&mut all[variable]))?);
    }
    Ok(point.into())
}

pub(super) fn unconstrain(model: &Model, Call { fields, outputs, .. }: &mut Call<'_>) -> Result<Value> {
    let Named(given) = fields.need::<Named<Array>>("point")?;
    fields.finish()?;
    let info = model.bound.info();
    let mut point = vec![Vec::new(); info.variables.len()];
    for (name, values) in given {
        let variable = info.variables.iter().position(|variable| variable.name == name);
        let variable = variable.ok_or_else(|| refusal(format!("{} has no variable `{name}`", info.name)))?;
        let (shape, found) = (model.bound.shape(info.variables[variable].axes), values.shape());
        if found != shape {
            return Err(refusal(format!("`{name}` has the shape {shape:?}, but in the point it has {found:?}")));
        }
        point[variable] = values.to_f64();
    }
    outputs.reals(model.points()?.unconstrain(point)?)
}
