//! A value that a request gives to a variable, as in `.intervene("treat", 1.0)`.

use std::collections::HashMap;
use std::sync::Arc;

use ppl_abi::Element;

use super::column::{Cells, Column, Text};
use super::entry::INEXACT;
use super::input::DataValue;
use crate::base::error::{Result, refusal};
use crate::base::wording::hint;
use crate::program::bound::Bound;
use crate::program::info::Axis;

#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub name: String,
    column: Arc<Result<Column, String>>,
}

impl Setting {
    /// Adds one to a list, in place of any earlier one of that name.
    pub fn add(settings: &mut Vec<Self>, name: &str, value: impl DataValue) {
        settings.retain(|earlier| earlier.name != name);
        settings.push(Self { name: name.to_owned(), column: Arc::new(value.collect_column()) });
    }

    /// Row-major values for this one of `ModelInfo::data`, which are written as that data was.
    pub fn for_data(&self, bound: &Bound, data: usize) -> Result<Vec<f64>> {
        let (info, given_as) = (&bound.info.data[data], &bound.given_as);
        self.values(bound, (info.element, info.axes), given_as.one_based[data], given_as.text[data])
    }

    /// The same for this one of `ModelInfo::variables`, written as in a trace.
    pub fn for_variable(&self, bound: &Bound, variable: usize) -> Result<Vec<f64>> {
        let info = &bound.info.variables[variable];
        self.values(bound, (info.element, info.axes), false, false)
    }

    fn values(
        &self,
        bound: &Bound,
        (element, axes): (Element, &[Axis]),
        is_one_based: bool,
        is_labelled: bool,
    ) -> Result<Vec<f64>> {
        let (name, shape) = (&self.name, bound.shape(axes));
        let column = Result::as_ref(&self.column).map_err(|why| refusal(format!("the value for `{name}`: {why}")))?;
        let size = shape.iter().product();
        if !column.shape.is_empty() && column.shape != shape && (size, column.cells.len()) != (0, 0) {
            let array = if shape.is_empty() { String::new() } else { format!(" or an array of shape {shape:?}") };
            return Err(refusal(format!("`{name}` takes a single value{array}, not one of shape {:?}", column.shape)));
        }
        let complain = |at: usize, complaint: String| {
            let element = if column.shape.is_empty() { name.clone() } else { bound.element_name(name, axes, at) };
            refusal(format!("the value for `{element}` {complaint}"))
        };
        let values: Result<Vec<f64>, (usize, String)> = match &column.cells {
            Cells::Numbers(numbers) if is_labelled => positions(&Text::from_numbers(numbers), element, bound),
            Cells::Numbers(numbers) => checked(numbers, element, f64::from(is_one_based), bound),
            Cells::Text(text) => positions(text, element, bound),
        };
        let values = values.map_err(|(at, complaint)| complain(at, complaint))?;
        Ok(if column.shape.is_empty() { vec![values[0]; size] } else { values })
    }
}

/// The numbers less `first`, or the place of one that does not suit and why.
fn checked(numbers: &[f64], element: Element, first: f64, bound: &Bound) -> Result<Vec<f64>, (usize, String)> {
    let check = |(at, &number): (usize, &f64)| {
        let (value, is_whole) = (number - first, number.fract() == 0.0 && number.abs() < INEXACT);
        let must_be = match element {
            _ if !number.is_finite() => "finite".to_owned(),
            Element::Integer if !is_whole => "a whole number".to_owned(),
            Element::Bool if value != 0.0 && value != 1.0 => "true or false".to_owned(),
            Element::Index(dim) if !is_whole || !(0.0..bound.dims[dim] as f64).contains(&value) => {
                format!("an index into `{}`, in {first}..{}", bound.info.dims[dim], first + bound.dims[dim] as f64)
            }
            _ => return Ok(value),
        };
        Err((at, format!("is {number}, but must be {must_be}")))
    };
    numbers.iter().enumerate().map(check).collect()
}

/// The position of each label along the dimension that it indexes.
fn positions(text: &Text, element: Element, bound: &Bound) -> Result<Vec<f64>, (usize, String)> {
    let (Element::Index(dim), Some(labels)) = (element, labels_of(element, bound)) else {
        return Err((0, "is text, which only an `Idx` with labels can take".to_owned()));
    };
    let known: HashMap<&str, f64> = labels.iter().zip(0_u32..).map(|(label, at)| (label.as_str(), at.into())).collect();
    let find = |(at, label): (usize, &str)| {
        known.get(label).copied().ok_or_else(|| {
            let hint = hint(label, labels.iter().map(String::as_str));
            (at, format!("is `{label}`, which is no label of `{}`; {hint}", bound.info.dims[dim]))
        })
    };
    text.iter().enumerate().map(find).collect()
}

fn labels_of(element: Element, bound: &Bound) -> Option<&[String]> {
    if let Element::Index(dim) = element { bound.labels[dim].as_deref() } else { None }
}
