//! A value that a request gives to a variable, as in `.intervene("treat", 1.0)`.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use ppl_abi::Element;

use super::column::{Cells, Column, Text};
use super::entry::INEXACT;
use super::input::DataValue;
use super::spelling::folded;
use crate::base::error::{Result, refusal};
use crate::base::wording::hint;
use crate::program::bound::Bound;
use crate::program::info::Axis;

#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub name: String,
    column: Arc<Result<Column, String>>,
}

/// The name of a dimension or a factor, and its labels.
type Labels<'a> = (&'a str, &'a [String]);

/// What the values are, and how they are written.
struct Kind<'a> {
    element: Element,
    /// The number that they count from.
    first: f64,
    labels: Option<Labels<'a>>,
    /// Whether even a number is a label.
    is_labelled: bool,
}

impl<'a> Kind<'a> {
    fn plain(element: Element, bound: &'a Bound) -> Self {
        Self { element, first: 0.0, labels: labels_of(element, bound), is_labelled: false }
    }
}

impl Setting {
    /// Adds one to a list, in place of any earlier one of that name.
    pub fn add(settings: &mut Vec<Self>, name: &str, value: impl DataValue) {
        settings.retain(|earlier| earlier.name != name);
        settings.push(Self { name: name.to_owned(), column: Arc::new(value.collect_column()) });
    }

    /// Whether it is one value for all elements.
    pub fn is_single(&self) -> bool {
        Result::as_ref(&self.column).is_ok_and(|column| column.shape.is_empty())
    }

    /// Its distinct values, as text.
    pub fn labels(&self) -> BTreeSet<String> {
        match Result::as_ref(&self.column).map(|column| &column.cells) {
            Ok(Cells::Text(text)) => text.iter().map(str::to_owned).collect(),
            Ok(Cells::Numbers(numbers)) => Text::from_numbers(numbers).iter().map(str::to_owned).collect(),
            Err(_) => BTreeSet::new(),
        }
    }

    /// The one of `ModelInfo::data` that it names, perhaps as the header of a file would, unless it names another variable.
    pub fn data(&self, bound: &Bound) -> Option<usize> {
        let (data, is_variable) = (bound.info.data, bound.info.variable_named(&self.name).is_some());
        let alike = || data.iter().position(|data| self.is_like(data.name)).filter(|_| !is_variable);
        data.iter().position(|data| data.name == self.name).or_else(alike)
    }

    fn is_like(&self, name: &str) -> bool {
        folded(name) == folded(&self.name)
    }

    /// Row-major values for this one of `ModelInfo::data`, which are written as that data was.
    pub fn for_data(&self, bound: &Bound, data: usize) -> Result<Vec<f64>> {
        let (info, given_as) = (&bound.info.data[data], &bound.given_as);
        let (first, labels) = (f64::from(given_as.one_based[data]), labels_of(info.element, bound));
        self.values(bound, info.axes, Kind { element: info.element, first, labels, is_labelled: given_as.text[data] })
    }

    /// The same for this one of `ModelInfo::variables`, written as in a trace.
    pub fn for_variable(&self, bound: &Bound, variable: usize) -> Result<Vec<f64>> {
        let info = &bound.info.variables[variable];
        self.values(bound, info.axes, Kind::plain(info.element, bound))
    }

    /// If this names a column of that data, or a factor that it has dummies of: a value for each row of those columns.
    pub fn for_columns(&self, bound: &Bound, data: usize) -> Result<Vec<(usize, Vec<f64>)>> {
        let info = &bound.info.data[data];
        let [rows, columns] = info.axes else { return Ok(Vec::new()) };
        let is_along_rows = |own: usize| matches!(bound.info.data[own].axes, [axis] if axis.dims == rows.dims);
        if !self.data(bound).is_none_or(is_along_rows) {
            return Ok(Vec::new());
        }
        let design = bound.given_as.preparation.designs.iter().find(|design| design.0 == data).map(|design| &design.1);
        let names = design.map(|design| &design.columns).or_else(|| bound.labels[columns.dim()?].as_ref());
        let place = |column: &str| names?.iter().position(|name| name == column);
        let Some(factor) = design.and_then(|design| design.factors.iter().find(|factor| self.is_like(&factor.name)))
        else {
            let column = |at| Ok((at, self.values(bound, &[*rows], Kind::plain(info.element, bound))?));
            let alike = || names?.iter().position(|name| self.is_like(name));
            return place(&self.name).or_else(alike).into_iter().map(column).collect();
        };
        let labels = Some((factor.name.as_str(), &factor.levels[..]));
        let levels =
            self.values(bound, &[*rows], Kind { element: Element::Integer, first: 0.0, labels, is_labelled: true })?;
        let dummy = |(column, level): (String, u32)| {
            Some((place(&column)?, levels.iter().map(|&own| f64::from(own == f64::from(level))).collect()))
        };
        Ok(factor.columns().zip(1..).filter_map(dummy).collect())
    }

    fn values(&self, bound: &Bound, axes: &[Axis], kind: Kind<'_>) -> Result<Vec<f64>> {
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
        let values = match &column.cells {
            Cells::Numbers(numbers) if kind.is_labelled => positions(&Text::from_numbers(numbers), kind.labels),
            Cells::Numbers(numbers) => checked(numbers, kind.element, kind.first, bound),
            Cells::Text(text) => positions(text, kind.labels),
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

/// The position of each label.
fn positions(text: &Text, labels: Option<Labels<'_>>) -> Result<Vec<f64>, (usize, String)> {
    let (owner, labels) = labels.ok_or_else(|| (0, "is text, which only an `Idx` with labels can take".to_owned()))?;
    let known: HashMap<&str, f64> = labels.iter().zip(0_u32..).map(|(label, at)| (label.as_str(), at.into())).collect();
    let find = |(at, label): (usize, &str)| {
        let hint = || hint(label, labels.iter().map(String::as_str));
        known
            .get(label)
            .copied()
            .ok_or_else(|| (at, format!("is `{label}`, which is no label of `{owner}`; {}", hint())))
    };
    text.iter().enumerate().map(find).collect()
}

fn labels_of(element: Element, bound: &Bound) -> Option<Labels<'_>> {
    let Element::Index(dim) = element else { return None };
    Some((bound.info.dims[dim], bound.labels[dim].as_deref()?))
}
