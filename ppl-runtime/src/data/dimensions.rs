//! Finds the extent and the labels of each dimension.

use std::sync::Arc;

use ppl_abi::Element;

use super::column::listed;
use super::dropped::rows_left;
use super::elements::Argument;
use super::entry::{Entry, Groups, labels_look_sorted};
use super::extents::{Extents, MAX_ELEMENTS};
use super::named::Data;
use super::picking::Picker;
use super::spelling::folded;
use super::{calendar, labels, order};
use crate::base::error::{Error, Result, invalid};
use crate::base::warnings::DataWarnings;
use crate::program::info::ModelInfo;

/// Gathers what the data says about each dimension. Every source must agree.
pub(super) struct Dimensions<'a> {
    pub info: &'static ModelInfo,
    pub data: &'a Data,
    /// For each dimension, the labels that index it in other processes' rows. It is empty if all the rows are here.
    pub elsewhere: &'a [Vec<String>],
    pub arguments: Vec<&'a Argument>,
    pub extents: Extents,
    pub labels: Vec<Option<Vec<String>>>,
    pub warnings: DataWarnings,
}

impl<'a> Dimensions<'a> {
    pub fn solve(&mut self, absent_note: &str) -> Result<Vec<usize>> {
        self.take_stated()?;
        self.take_keys()?;
        self.take_joined()?;
        self.take_shapes()?;
        self.take_levels()?;
        self.take_text()?;
        self.check_labels()?;
        self.take_shapes()?;
        let extent = |dim| (self.extents.get(dim)).ok_or_else(|| self.unknown(dim, absent_note));
        let dims = (0..self.info.dims.len()).map(extent);
        let dims = dims.collect::<Result<_>>()?;
        for data in self.info.data {
            self.extents.check_size(data.name, data.axes)?;
        }
        for variable in self.info.variables {
            self.extents.check_size(variable.name, variable.axes)?;
        }
        Ok(dims)
    }

    /// The dimension with this name, or that the argument with this name indexes.
    pub fn dim_called(&self, name: &str) -> Option<usize> {
        let dims = || self.info.dims.iter();
        (dims().position(|dim| *dim == name))
            .or_else(|| self.indexed_by(name))
            .or_else(|| dims().position(|dim| dim.eq_ignore_ascii_case(name)))
    }

    fn indexed_by(&self, name: &str) -> Option<usize> {
        self.info.data.iter().find_map(|info| match info.element {
            Element::Index(dim) if folded(info.name) == folded(name) => Some(dim),
            _ => None,
        })
    }

    fn label(&mut self, dim: usize, labels: &[String], source: String) -> Result<()> {
        if self.labels[dim].is_none() {
            self.extents.set(dim, labels.len(), source)?;
            self.labels[dim] = Some(labels.to_vec());
        }
        Ok(())
    }

    /// An extent may have been given for the rows that there were before some were dropped.
    fn set_stated(&mut self, dim: usize, extent: usize, source: String) -> Result<()> {
        self.extents.set(dim, rows_left(&self.arguments, dim, extent).map_or(extent, <[_]>::len), source)
    }

    /// Takes `Data::dim`, `Data::labels`, and entries named after dimensions. One `Data` may serve
    /// several models, so what it says of other dimensions is ignored.
    fn take_stated(&mut self) -> Result<()> {
        let mut stated = vec![false; self.info.dims.len()];
        for (name, extent) in &self.data.dims {
            if let Some(dim) = self.dim_called(name) {
                self.set_stated(dim, *extent, "`Data::dim`".to_owned())?;
                stated[dim] = true;
            }
        }
        for (name, labels) in &self.data.labels {
            if let Some(dim) = self.dim_called(name) {
                let left = rows_left(&self.arguments, dim, labels.len()).map(|rows| Picker::new(rows).labels(labels));
                self.label(dim, left.as_ref().unwrap_or(labels), "its labels".to_owned())?;
                stated[dim] = true;
            }
        }
        let mut taken: Vec<_> = self.info.data.iter().map(|info| info.name).collect();
        taken.extend(self.info.dims);
        for (dim, name) in self.info.dims.iter().enumerate() {
            // A column called `n` says nothing about `N`: only a single value does.
            if !stated[dim]
                && let Ok(Some(at)) = self.data.find(name, &taken)
                && let (given, Ok(entry)) = &self.data.entries[at]
                && entry.shape().is_empty()
            {
                let extent = entry.clone().take_numbers(name)?[0];
                if extent.fract() != 0.0 || !(0.0..=MAX_ELEMENTS as f64).contains(&extent) {
                    return Err(invalid(format!(
                        "{}the extent `{name}` is {extent:?}, but must be a whole number from 0 to \
                         {MAX_ELEMENTS}",
                        entry.place(0)
                    )));
                }
                self.set_stated(dim, extent as usize, format!("the entry `{given}`"))?;
            }
        }
        Ok(())
    }

    /// Takes the labels of the axes that a pivot made. Each array is put in their order as it is bound.
    fn take_keys(&mut self) -> Result<()> {
        for dim in 0..self.info.dims.len() {
            let keys_of = |argument: &&'a Argument| {
                let axes = argument.info.axes.iter().zip(&argument.entry.keys);
                (
                    argument.info.name,
                    Vec::from_iter(axes.filter(|(axis, _)| axis.dim() == Some(dim)).map(|pair| pair.1)),
                )
            };
            let along: Vec<_> = self.arguments.iter().map(keys_of).collect();
            let Some((name, keys @ [first, ..])) =
                along.iter().map(|(name, keys)| (name, &keys[..])).max_by_key(|(_, keys)| keys.len())
            else {
                continue;
            };
            for (other, its) in &along {
                if let Some(key) = its.iter().find(|key| keys.iter().all(|own| own.name != key.name)) {
                    return Err(invalid(format!(
                        "`{}` has a position for each `{}` according to `{name}`, but for each `{}` \
                         according to `{other}`",
                        self.info.dims[dim], first.name, key.name
                    )));
                }
            }
            let source = format!("the labels of `{}`", first.name);
            if let Some(listed) = self.data.listed(&first.name) {
                self.label(dim, listed, source)?;
            } else if self.labels[dim].is_none() {
                // A table of each team against each other has one dimension on both axes.
                let is_one = keys.iter().all(|key| key.labels == first.labels);
                let all = keys.iter().flat_map(|key| &key.labels).map(String::as_str);
                let labels = if is_one { first.labels.clone() } else { labels::sorted(all) };
                self.label(dim, &labels, source)?;
                if first.is_sorted || !is_one {
                    self.doubt_order(dim, &first.name, &labels);
                }
            }
        }
        Ok(())
    }

    fn take_joined(&mut self) -> Result<()> {
        let source = |groups: &Groups| format!("the table joined by `{}`", groups.key);
        for groups in &self.data.joined {
            if let Some(dim) = self.indexed_by(&groups.key) {
                let mut labels = groups.labels.to_vec();
                if self.are_dates(dim) {
                    calendar::sort_by_time(&mut labels);
                }
                self.label(dim, &labels, source(groups))?;
            }
        }
        for argument in self.arguments.clone() {
            let Some(groups) = &argument.entry.groups else {
                continue;
            };
            let first_dim = |argument: &Argument| argument.info.axes.first()?.dim();
            // Without an index to go by, rows of the main table must not pass for groups.
            let is_for_groups = |dim: &usize| match self.indexed_by(&groups.key) {
                Some(indexed) => indexed == *dim,
                None => {
                    let is_keyed =
                        |entry: &Entry| entry.keys.first().is_some_and(|key| folded(&key.name) == folded(&groups.key));
                    let is_by_group = |other: &Argument| other.entry.groups.is_some() || is_keyed(&other.entry);
                    (self.arguments.iter()).all(|other| is_by_group(other) || first_dim(other) != Some(*dim))
                }
            };
            let Some(dim) = first_dim(argument).filter(is_for_groups) else {
                return Err(invalid(format!(
                    "`{0}` comes from {1} and has one row for each group, so its first axis must \
                     be the dimension that `{2}` indexes; `{0}[{2}]` then gives a value for each \
                     observation",
                    argument.info.name,
                    source(groups),
                    groups.key
                )));
            };
            self.label(dim, &groups.labels, source(groups))?;
        }
        Ok(())
    }

    fn take_shapes(&mut self) -> Result<()> {
        // An axis such as `N + M` tells nothing until another array has given one of the two.
        let mut learnt = true;
        while std::mem::take(&mut learnt) {
            for Argument { info, entry, .. } in &self.arguments {
                let mut shape = entry.shape();
                for (length, axis) in shape.iter_mut().zip(info.axes).take(entry.keys.len()) {
                    *length = axis.dim().and_then(|dim| self.extents.get(dim)).unwrap_or(*length);
                }
                if entry.groups.is_some() {
                    // Its rows are picked by label, and there may be some to spare.
                    let dim = info.axes[0].dim();
                    shape[0] = dim.and_then(|dim| self.extents.get(dim)).unwrap_or(0);
                } else if info.axes.is_empty() && shape == [1] && entry.origin().is_some() {
                    // Tables, and JSON from R, have no other way to write a single value.
                    shape.clear();
                } else if info.axes.len() == 1
                    && shape.is_empty()
                    && entry.origin().is_some_and(|at| at.file.lacks_scalars)
                {
                    shape.push(1);
                }
                let place = entry.origin().map(|at| format!(" in {}", at.file.name));
                let place = place.unwrap_or_default();
                learnt |= self.extents.fit(info.name, &place, info.axes, &shape)?;
            }
        }
        Ok(())
    }

    /// The arrays from R that have names along a dimension.
    fn named_along(&self, dim: usize) -> Vec<(&'static str, Arc<Vec<String>>)> {
        let named = self.arguments.iter().filter(|argument| argument.entry.groups.is_none()).flat_map(|argument| {
            let axes = argument.info.axes.iter().zip(&argument.entry.axis_names);
            let along = axes.filter(|(axis, _)| axis.dim() == Some(dim));
            along.filter_map(|(_, names)| Some((argument.info.name, names.clone()?)))
        });
        named.collect()
    }

    /// Takes the order of labels from R: the levels of a factor, or the names along an array.
    fn take_levels(&mut self) -> Result<()> {
        for dim in 0..self.info.dims.len() {
            let indexes = |index: &&&Argument| index.labelled && index.info.element == Element::Index(dim);
            let indices: Vec<_> = self.arguments.iter().filter(indexes).map(|at| (at.info.name, &at.entry)).collect();
            let named = self.named_along(dim);
            let factors = indices.iter().filter_map(|&(name, entry)| Some((name, entry.levels.as_ref()?)));
            let factors = factors.map(|(name, levels)| (name, &levels.labels[..], levels.is_ordered));
            let mut sources: Vec<_> = named.iter().map(|(name, names)| (*name, &names[..], false)).collect();
            // An array cannot follow a factor's order, but a factor can follow an array's if order means nothing.
            let order_matters = self.info.ordered_dims.contains(&dim) || self.unnamed_along(dim).next().is_some();
            let at = if order_matters { 0 } else { sources.len() };
            sources.splice(at..at, factors);
            if self.labels[dim].is_some() || indices.is_empty() || sources.is_empty() {
                continue;
            }
            let found = self.labels_in(dim, &indices)?;
            let covers = |labels: &[String]| {
                let known = labels::positions(labels);
                found.iter().all(|label| known.contains_key(label.as_str()))
            };
            if let Some(&(name, labels, is_ordered)) = sources.iter().find(|(_, labels, _)| covers(labels)) {
                self.label(dim, labels, format!("the levels or names of `{name}`"))?;
                if labels_look_sorted(labels) && !is_ordered {
                    self.doubt_order(dim, name, labels);
                }
            }
        }
        Ok(())
    }

    /// Refuses an array whose names show it to be in another order, and warns of garbled labels.
    fn check_labels(&mut self) -> Result<()> {
        for (dim, dim_name) in self.info.dims.iter().enumerate() {
            let (labels, named) = (self.labels[dim].as_ref(), self.named_along(dim));
            if let Some(warning) = labels.and_then(|labels| labels::garbled(dim_name, labels)) {
                self.warnings.always.raise([warning]);
            }
            let Some(expected) = labels.or(named.first().map(|(_, names)| &**names)) else { continue };
            for (name, names) in &named {
                let positions = labels::positions(expected);
                let shared = names.iter().filter(|name| positions.contains_key(name.as_str())).count();
                if **names != *expected && (shared == names.len() || (shared > 0 && labels.is_some())) {
                    let [names, expected] = [&**names, expected].map(|all| listed(all.iter().map(String::as_str)));
                    return Err(invalid(format!(
                        "`{name}` has the names {names}, but elsewhere `{dim_name}` is in the order {expected}; \
                         put them in one order"
                    )));
                }
            }
        }
        Ok(())
    }

    /// Takes the labels in `Idx` data, and the column names of matrices.
    fn take_text(&mut self) -> Result<()> {
        for (dim, dim_name) in self.info.dims.iter().enumerate() {
            let along = |argument: &&&Argument| (argument.info.axes.get(1)).is_some_and(|axis| axis.dim() == Some(dim));
            let matrices: Vec<_> = (self.arguments.iter().filter(along))
                .filter_map(|matrix| Some((matrix.info.name, matrix.entry.column_names.as_ref()?)))
                .collect();
            let indices: Vec<_> = (self.arguments.iter())
                .filter(|index| index.labelled && index.info.element == Element::Index(dim))
                .map(|index| (index.info.name, &index.entry))
                .collect();
            if self.labels[dim].is_none() {
                let mut found = self.labels_in(dim, &indices)?;
                if self.are_dates(dim) {
                    calendar::sort_by_time(&mut found);
                }
                let covers = |names: &[String]| found.iter().all(|label| names.contains(label));
                if let Some((name, names)) = matrices.iter().find(|(_, names)| covers(names)) {
                    self.label(dim, names, format!("the columns of `{name}`"))?;
                } else if let Some((name, _)) = indices.first() {
                    let source =
                        format!("the distinct labels in `{name}` (`Data::labels` can list some that do not occur)");
                    self.label(dim, &found, source)?;
                    if !self.are_dates(dim) {
                        self.doubt_order(dim, name, &found);
                    }
                }
            }
            let Some(labels) = &self.labels[dim] else {
                continue;
            };
            for (name, names) in matrices {
                if names != labels && names.iter().all(|name| labels.contains(name)) {
                    return Err(invalid(format!(
                        "the columns of `{name}` are {names:?}, but the labels of `{dim_name}` \
                         are in the order {labels:?}"
                    )));
                }
            }
        }
        Ok(())
    }

    /// The distinct labels of a dimension's indices, sorted.
    fn labels_in(&self, dim: usize, indices: &[(&str, &Entry)]) -> Result<Vec<String>> {
        let here = labels::distinct(indices)?;
        Ok(match self.elsewhere.get(dim) {
            Some(elsewhere) => labels::sorted(here.iter().chain(elsewhere).map(String::as_str)),
            None => here,
        })
    }

    /// Whether a dimension is indexed, and only by dates.
    fn are_dates(&self, dim: usize) -> bool {
        let mut indices = self.arguments.iter().filter(|index| index.info.element == Element::Index(dim)).peekable();
        indices.peek().is_some() && indices.all(|index| index.entry.is_dates)
    }

    /// The arrays that can be matched to a dimension's labels only by position.
    fn unnamed_along(&self, dim: usize) -> impl Iterator<Item = &'static str> {
        let spans = move |argument: &&&Argument| argument.info.axes.iter().any(|axis| axis.dim() == Some(dim));
        let is_unnamed = |argument: &&&Argument| {
            argument.entry.keys.is_empty() && argument.entry.axis_names.iter().all(Option::is_none)
        };
        self.arguments.iter().filter(is_unnamed).filter(spans).map(|argument| argument.info.name)
    }

    fn doubt_order(&mut self, dim: usize, index: &str, sorted: &[String]) {
        let array = self.unnamed_along(dim).find(|array| *array != index);
        if let Some(warning) = order::doubt(self.info, dim, index, sorted, array) {
            self.warnings.fit_only.keep([warning]);
        }
    }

    fn unknown(&self, dim: usize, absent_note: &str) -> Error {
        let name = self.info.dims[dim];
        let mut message = format!(
            "the extent of `{name}` is unknown, as no array spans it; give it in the model's type, \
             with `.dim({name:?}, ..)` or `.labels({name:?}, ..)` on the `Data`, or as an entry `{name}`"
        );
        let indexes = |argument: &&&Argument| argument.info.element == Element::Index(dim);
        let index = self.arguments.iter().find(indexes);
        if let Some(index) = index.filter(|index| index.entry.is_all_missing()) {
            message += &format!("; note that `{}` has no values", index.info.name);
        } else if let Some(index) = index {
            message += &format!(
                "; it is never taken from the largest index, but `.categorical({:?})` makes the \
                 distinct values its labels",
                index.info.name
            );
        }
        if !absent_note.is_empty() {
            message += &format!("; note that {absent_note}");
        }
        invalid(message)
    }
}
