//! Data in a request: a list of steps, each named after a method of `Data`.

use std::ops::Bound::{Included, Unbounded};

use ppl_runtime::__foreign::Labelling;
use ppl_runtime::{Data, DataReader, Result};

use crate::fields::{Field, Fields, FromField, Names, options, refusal};

impl FromField<'_> for Data {
    fn read(field: Field<'_>) -> Result<Self> {
        let steps: Vec<Field<'_>> = field.read()?;
        steps.into_iter().try_fold(Self::new(), |data, step| step.fields()?.all(|step| take(data, step)))
    }
}

fn take(data: Data, step: &mut Fields<'_>) -> Result<Data> {
    Ok(match step.need("step")? {
        "read" | "parse" if data.names().len() > 0 => return Err(refusal("`read` and `parse` must be the first step")),
        "read" => reader(step)?.read(step.need::<&str>("path")?)?,
        "parse" => {
            let (name, buffer): (_, Field<'_>) = (step.need("name")?, step.need("buffer")?);
            let content =
                buffer.buffers.get(buffer.read::<usize>()?).ok_or_else(|| buffer.is_not("that of a buffer"))?;
            reader(step)?.parse_named(name, content)?
        }
        "with" => {
            let levels_are_ordered = step.get("ordered")?;
            let labelling = Labelling { levels_are_ordered, axis_names: step.get("axis_names")?.unwrap_or_default() };
            let name = step.need("name")?;
            labelling.add(data, name, Field { name, ..step.need("value")? }.read()?)?
        }
        "without" => data.without(step.need("name")?),
        "rename" => data.rename(step.need("name")?, step.need("to")?),
        "one_based" => data.one_based(step.need("name")?),
        "categorical" => data.categorical(step.need("name")?),
        "dim" => data.dim(step.need("name")?, step.need("extent")?),
        "labels" => data.labels(step.need("name")?, step.need::<Names>("labels")?),
        "matrix" => data.matrix(step.need("name")?, step.need::<Names>("columns")?),
        "dummies" => data.dummies(step.need("name")?, step.need::<Names>("columns")?),
        "join" => data.join(step.need("table")?, step.need("key")?),
        "drop_missing" => data.drop_missing(step.need::<Names>("names")?),
        "dates" => match step.get("format")? {
            Some(format) => data.dates_as(step.need("name")?, format),
            None => data.dates(step.need("name")?),
        },
        "days_since" => data.days_since(step.need("name")?, step.need("origin")?),
        "pivot" => data.pivot(step.need("values")?, step.need("rows")?, step.need("columns")?),
        other => return Err(refusal(format!("there is no step {other:?} in preparing data"))),
    })
}

fn reader(step: &mut Fields<'_>) -> Result<DataReader> {
    let reader = options!(step, Data::reader(), {
        delimiter: char, decimal: char, header_line: usize, column_names: Names, missing: Names,
        keep_empty_rows: bool, sheet: &str, expansion_limit: u64,
    });
    match step.get::<Vec<Option<usize>>>("data_lines")?.as_deref() {
        None => Ok(reader),
        Some(&[first, last]) => {
            Ok(reader.data_lines((first.map_or(Unbounded, Included), last.map_or(Unbounded, Included))))
        }
        Some(_) => Err(refusal("`data_lines` must be the first line and the last")),
    }
}
