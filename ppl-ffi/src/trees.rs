//! Traces in requests and replies.

use ppl_runtime::__foreign::{Coordinate, Tree, TreeArray, TreeGroup};
use ppl_runtime::trace::Array;
use ppl_runtime::{Result, Trace};
use serde_json::{Map, Value, json};

use crate::arrays::Outputs;
use crate::fields::{Field, Fields, FromField, Named};

pub(crate) fn write(trace: &Trace, outputs: &mut Outputs) -> Result<Value> {
    let Tree { attributes, groups } = Tree::of(trace)?;
    let groups = groups.into_iter().map(|group| write_group(group, outputs)).collect::<Result<Value>>()?;
    Ok(json!({"attributes": attributes, "groups": groups}))
}

fn write_group(TreeGroup { name, attributes, coordinates, arrays }: TreeGroup, outputs: &mut Outputs) -> Result<Value> {
    let mut written = Map::new();
    for (dim, coordinate) in coordinates {
        let values = match coordinate {
            Coordinate::Labels(labels) => json!(labels),
            Coordinate::Numbers(numbers) => outputs.shaped(&[numbers.len()], numbers)?,
        };
        written.insert(dim, values);
    }
    let array = |TreeArray { name, dims, array }| {
        let long_name = (array.name() != name).then(|| array.name().to_owned());
        json!({"name": name, "long_name": long_name, "dims": dims, "values": outputs.array(array)})
    };
    let arrays = Value::from_iter(arrays.into_iter().map(array));
    Ok(json!({"name": name, "attributes": attributes, "coordinates": written, "arrays": arrays}))
}

fn attributes(fields: &mut Fields<'_>) -> Result<Value> {
    Ok(fields.get::<Field>("attributes")?.map_or_else(|| json!({}), |field| field.json.clone()))
}

/// What `write` gives, or the path of a store.
impl FromField<'_> for Trace {
    fn read(field: Field<'_>) -> Result<Self> {
        match field.json.as_str() {
            Some(path) => Self::open(path),
            None => field
                .fields()?
                .all(|own| Tree { attributes: attributes(own)?, groups: own.need("groups")? }.into_trace()),
        }
    }
}

impl FromField<'_> for TreeGroup {
    fn read(field: Field<'_>) -> Result<Self> {
        field.fields()?.all(|own| {
            let Named(coordinates) = own.get("coordinates")?.unwrap_or(Named(Vec::new()));
            let coordinates = coordinates.into_iter().map(|(dim, values)| (dim.to_owned(), values)).collect();
            Ok(Self { name: own.need("name")?, attributes: attributes(own)?, coordinates, arrays: own.need("arrays")? })
        })
    }
}

impl FromField<'_> for Coordinate {
    fn read(field: Field<'_>) -> Result<Self> {
        match field.json.is_array() {
            true => field.read().map(Self::Labels),
            false => field.read::<Array>()?.to_i64().map(Self::Numbers),
        }
    }
}

impl FromField<'_> for TreeArray {
    fn read(field: Field<'_>) -> Result<Self> {
        field.fields()?.all(|own| {
            // The manifest has the true names.
            own.get::<&str>("long_name")?;
            let name: &str = own.need("name")?;
            let array = Field { name, ..own.need("values")? }.read()?;
            Ok(Self { name: name.to_owned(), dims: own.need("dims")?, array })
        })
    }
}
