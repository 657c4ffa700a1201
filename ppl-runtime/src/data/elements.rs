//! Turns one argument's cells into the numbers that kernels read, checking each against its type.

use ppl_abi::Element;

use super::column::{ABSENT, listed, quoted};
use super::entry::{Entry, INEXACT};
use super::labels;
use super::picking::Picker;
use crate::base::error::{Result, invalid};
use crate::program::bound::Bound;
use crate::program::info::DataInfo;

/// A header argument with the entry that was found for it.
pub(super) struct Argument {
    pub info: &'static DataInfo,
    pub entry: Entry,
    /// Whether it is an `Idx` given by label, in which case every cell is text.
    pub labelled: bool,
}

impl Argument {
    pub fn new(info: &'static DataInfo, mut entry: Entry) -> Result<Self> {
        let name = info.name;
        let is_index = matches!(info.element, Element::Index(_));
        let labelled = is_index && labels::holds_labels(name, &entry)?;
        if labelled && entry.one_based {
            return Err(invalid(format!("`{name}` holds labels, so `.one_based({name:?})` cannot apply to it")));
        }
        if labelled {
            entry.make_text(name)?;
        }
        if let Some(origin) = entry.origin().filter(|_| info.optional)
            && let Some(line) = origin.file.doubtful_blank
        {
            return Err(invalid(format!(
                "{}, line {line}, column 1: this empty line could be a missing value of `{name}` \
                 or just a gap; `Data::reader().keep_empty_rows(true)` or `(false)` says which",
                origin.file.name
            )));
        }
        Ok(Self { info, entry, labelled })
    }

    /// The row-major values. `bound` has its extents and labels.
    pub fn into_values(mut self, bound: &Bound) -> Result<Vec<f64>> {
        let DataInfo { name, axes, .. } = *self.info;
        self.follow_labels(bound)?;
        let labels_of = |dim: usize| bound.labels[dim].as_deref().unwrap_or_default();
        let mut values = match self.info.element {
            Element::Index(dim) if self.labelled => {
                let name_of = |flat| self.name_of(flat, bound);
                labels::encode(&self.entry, bound.info.dims[dim], labels_of(dim), name_of)?
            }
            _ => self.entry.take_numbers(name)?,
        };
        let mut rows = None;
        if let Some(groups) = &self.entry.groups
            && let Some(dim) = axes.first().and_then(|axis| axis.dim())
        {
            let dim_name = bound.info.dims[dim];
            let order = labels::rows_of(name, &groups.labels, dim_name, labels_of(dim))?;
            let width = values.len() / groups.labels.len().max(1);
            let row = |&at: &usize| &values[at * width..][..width];
            values = order.iter().flat_map(row).copied().collect();
            rows = Some((order, width));
        }
        if self.entry.one_based {
            values.iter_mut().for_each(|value| *value -= 1.0);
        }
        match (values.iter()).position(|&value| !self.admits(value, bound)) {
            None => Ok(values),
            Some(flat) => {
                let given = rows.map_or(flat, |(order, n)| order[flat / n] * n + flat % n);
                let (place, element) = (self.entry.place(given), self.name_of(given, bound));
                let complaint = self.complaint(&values, flat, given, bound);
                Err(invalid(format!("{place}`{element}` {complaint}")))
            }
        }
    }

    /// Puts each axis that a pivot made in the order of its dimension, with gaps for labels that it lacks.
    fn follow_labels(&mut self, bound: &Bound) -> Result<()> {
        for (at, (key, axis)) in self.entry.keys.clone().iter().zip(self.info.axes).enumerate() {
            let Some((dim, labels)) = axis.dim().and_then(|dim| Some((dim, bound.labels[dim].as_ref()?))) else {
                continue;
            };
            if *labels == key.labels {
                continue;
            }
            let (known, own) = (labels::positions(labels), labels::positions(&key.labels));
            if let Some(label) = key.labels.iter().find(|label| !known.contains_key(label.as_str())) {
                return Err(invalid(format!(
                    "`{}` has values for the `{}` {}, which is not a label of `{}`; those are {}",
                    self.info.name,
                    key.name,
                    quoted(label),
                    bound.info.dims[dim],
                    listed(labels.iter().map(String::as_str))
                )));
            }
            let order: Vec<_> = labels.iter().map(|label| own.get(label.as_str()).copied().unwrap_or(ABSENT)).collect();
            Picker::new(&order).pick(&mut self.entry, at);
        }
        Ok(())
    }

    /// The name of an element, counted in the order in which it was given.
    fn name_of(&self, flat: usize, bound: &Bound) -> String {
        let DataInfo { name, axes, .. } = *self.info;
        match &self.entry.groups {
            Some(groups) => {
                let width = self.entry.shape()[1..].iter().product::<usize>();
                let row = format!("{name}[{}]", groups.labels[flat / width]);
                bound.element_name(&row, &axes[1..], flat % width)
            }
            None => bound.element_name(name, axes, flat),
        }
    }

    fn admits(&self, value: f64, bound: &Bound) -> bool {
        if value.is_nan() {
            return self.info.optional;
        }
        let is_whole = || value as i64 as f64 == value;
        match self.info.element {
            Element::Real => true,
            Element::Integer => is_whole() && (value + self.base()).abs() < INEXACT,
            Element::Bool => value == 0.0 || value == 1.0,
            Element::Index(dim) => is_whole() && (0.0..bound.dims[dim] as f64).contains(&value),
        }
    }

    fn base(&self) -> f64 {
        f64::from(self.entry.one_based)
    }

    fn complaint(&self, values: &[f64], flat: usize, given: usize, bound: &Bound) -> String {
        let value = values[flat] + self.base();
        let shown = match value.abs() {
            0.0 | 1e-5..1e19 => format!("{value}"),
            _ => format!("{value:e}"),
        };
        match self.info.element {
            _ if value.is_nan() => self.missing(given, bound),
            Element::Bool => format!("is {shown}, but a `bool` is true or false, 1 or 0"),
            Element::Index(dim) if value.fract() == 0.0 => {
                format!("is {shown}, {}", self.out_of_range(values, dim, bound))
            }
            _ if value.fract() == 0.0 => {
                format!("is about {shown}, but an integer must be smaller in size than 2^53")
            }
            _ => format!("is {shown}, but must be a whole number"),
        }
    }

    fn missing(&self, given: usize, bound: &Bound) -> String {
        let element = match self.info.element {
            Element::Real => "f64".to_owned(),
            Element::Integer => "i64".to_owned(),
            Element::Bool => "bool".to_owned(),
            Element::Index(dim) => format!("Idx<{}>", bound.info.dims[dim]),
        };
        let fix = format!("to allow gaps, declare its elements as `Option<{element}>`");
        match self.entry.text(given) {
            Some(text) if self.labelled && !text.is_empty() => format!(
                "is {}, which marks a missing value; {fix}; if it is a label, list the true \
                 markers in `Data::reader().missing([..])`",
                quoted(text)
            ),
            _ if self.entry.origin().is_some() => format!("is missing; {fix}"),
            _ => format!("is missing (`None` or NaN); {fix}"),
        }
    }

    fn out_of_range(&self, values: &[f64], dim: usize, bound: &Bound) -> String {
        let (name, extent) = (self.info.name, bound.dims[dim]);
        let range = match self.entry.one_based {
            true => format!("1..={extent}"),
            false => format!("0..{extent}"),
        };
        let present = || values.iter().filter(|value| !value.is_nan());
        let fix = if self.entry.one_based {
            String::new()
        } else if present().all(|value| (1.0..=extent as f64).contains(value)) {
            format!("; the indices look one-based: subtract 1, or use `.one_based({name:?})` on the `Data`")
        } else if present().all(|&value| value > extent as f64) {
            format!("; if these numbers are labels, use `.categorical({name:?})` on the `Data`")
        } else {
            String::new()
        };
        let dim = bound.info.dims[dim];
        format!("but an index into `{dim}` must be in {range}{fix}")
    }
}
