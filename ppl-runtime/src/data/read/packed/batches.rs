//! Turns Arrow's batches of rows into entries, with what pandas and Polars say about them.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_schema::{DataType, Field, Schema};
use serde_json::Value;

use super::arrow_cells::{Failure, Gatherer};
use super::package::Package;
use crate::base::error::{Result, invalid};
use crate::data::column::{Cells, Column, File, Form, Origin};
use crate::data::entry::{Entry, Levels};
use crate::data::named::Data;
use crate::data::spelling::{Decimal, Missing};

pub(super) fn into_data(package: &Package<'_>, schema: &Schema, batches: &[RecordBatch]) -> Result<Data> {
    let rows = batches.iter().map(RecordBatch::num_rows).fold(0, usize::saturating_add);
    if rows == 0 {
        return Err(invalid(format!("{} has no rows of data", package.name)));
    }
    package.allow((rows as u64).saturating_mul(8))?;
    // These formats have nulls, so "NA" is Namibia.
    let missing = match &package.options.missing {
        Missing::Usual => Missing::Only(Vec::new()),
        listed => listed.clone(),
    };
    let file = Arc::new(File { name: package.name.to_owned(), form: Form::Typed, missing, ..File::default() });
    let decimal = match package.options.decimal {
        Some('.') => Decimal::Point,
        Some(_) => Decimal::Comma,
        None => Decimal::Customary,
    };
    let origin =
        |name: &str, at: usize| Origin { file: file.clone(), name: name.to_owned(), column: Some(at + 1), decimal };
    let (mut data, mut spent) = (Data::new(), 0);
    for (at, field) in schema.fields().iter().enumerate() {
        let mut gatherer = Gatherer { package, spent: &mut spent };
        let entry = match entry(&mut gatherer, field, batches, at, origin(field.name(), at)) {
            Ok(entry) => Ok(entry),
            Err(Failure::OfColumn(problem)) => Err(format!("in {}, {problem}", package.name)),
            Err(Failure::OfFile(error)) => return Err(error),
        };
        data.entries.push((field.name().clone(), entry));
    }
    if let Some((name, numbers)) = range_index(schema, rows).filter(|(name, _)| schema.index_of(name).is_err()) {
        let column = Column::new(vec![rows], Cells::Numbers(numbers), Some(origin(&name, schema.fields().len())));
        data.entries.push((name, Ok(Entry::from(column))));
    }
    Ok(data)
}

fn entry(
    gatherer: &mut Gatherer<'_>,
    field: &Field,
    batches: &[RecordBatch],
    at: usize,
    origin: Origin,
) -> Result<Entry, Failure> {
    // A period is stored as a count that means nothing without pandas.
    if field.extension_type_name() == Some("pandas.period") {
        return Err(Failure::OfColumn("it holds periods of pandas; convert them with `.dt.to_timestamp()`".to_owned()));
    }
    let arrays: Vec<_> = batches.iter().map(|batch| batch.column(at).clone()).collect();
    let (shape, mut cells) = gatherer.gather(&arrays)?;
    if let Cells::Numbers(numbers) = &mut cells {
        numbers.iter_mut().filter(|number| origin.file.missing.marks(**number)).for_each(|number| *number = f64::NAN);
    }
    let categorical = matches!(field.data_type(), DataType::Dictionary(..));
    // The dictionary of a `Categorical` from Polars is in whatever order its labels were met.
    let has_order = categorical && !field.metadata().keys().any(|key| key.starts_with("_PL_CATEGORICAL"));
    let mut labels = Vec::new();
    let mut seen = HashSet::new();
    let mut dictionaries: Vec<_> = arrays
        .iter()
        .filter(|_| has_order)
        .filter_map(|array| Some(array.as_any_dictionary_opt()?.values().clone()))
        .collect();
    dictionaries.dedup_by(|a, b| Arc::ptr_eq(a, b));
    let levels = Entry::from(Column::new(Vec::new(), gatherer.gather(&dictionaries)?.1, Some(origin.clone())));
    for label in levels.texts(field.name()).map_err(|error| Failure::OfColumn(error.to_string()))? {
        if !label.is_empty() && seen.insert(label.clone()) {
            labels.push(label);
        }
    }
    let is_ordered = field.dict_is_ordered() == Some(true);
    Ok(Entry {
        categorical,
        levels: (!labels.is_empty()).then(|| Arc::new(Levels { labels, is_ordered })),
        ..Entry::from(Column::new(shape, cells, Some(origin)))
    })
}

/// pandas writes no column for an index of evenly spaced integers, such as years.
fn range_index(schema: &Schema, rows: usize) -> Option<(String, Vec<f64>)> {
    let pandas: Value = serde_json::from_str(schema.metadata().get("pandas")?).ok()?;
    let index = pandas["index_columns"].as_array()?.iter().find(|index| index["kind"] == "range")?;
    let [start, stop, step] = ["start", "stop", "step"].map(|key| index[key].as_f64());
    let (name, start, step) = (index["name"].as_str()?, start?, step?);
    // Rows may have been dropped by a program that left this record as it was.
    (((stop? - start) / step).ceil() == rows as f64)
        .then(|| (name.to_owned(), (0..rows).map(|row| start + step * row as f64).collect()))
}
