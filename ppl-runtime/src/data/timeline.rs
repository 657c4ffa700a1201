//! Doubts about dates along a dimension that a model takes step by step.

use ppl_abi::Element;

use super::calendar::{Moment, first_uneven_step};
use super::elements::Argument;
use super::entry::Entry;
use super::labels::first_repeat;
use super::named::Data;
use crate::program::info::ModelInfo;

/// A note for each such dimension whose dates have gaps, which the model cannot see.
pub(super) fn uneven_dates(info: &ModelInfo, labels: &[Option<Vec<String>>]) -> Vec<String> {
    let note = |&dim: &usize| {
        let labels = labels[dim].as_ref()?;
        let step = first_uneven_step(&Moment::of_labels(labels)?)?;
        let (dim, from, to) = (info.dims[dim], &labels[step], &labels[step + 1]);
        Some(format!(
            "the dates of `{dim}` are not evenly spaced, so the model takes {to} as the next step after {from}; \
             `.labels({dim:?}, [..])` on the `Data` can list dates that have no rows"
        ))
    };
    info.ordered_dims.iter().filter_map(note).collect()
}

/// A warning for each such dimension whose labels are dates that go back in time.
pub(super) fn labels_out_of_order(info: &ModelInfo, labels: &[Option<Vec<String>>]) -> Vec<String> {
    let doubt = |&dim: &usize| {
        let labels = labels[dim].as_ref()?;
        let step = first_step_back(labels)?;
        let (dim, from, to) = (info.dims[dim], &labels[step - 1], &labels[step]);
        Some(format!(
            "the dates of `{dim}` go back from {from} to {to}, but the model takes them in that order; sort them"
        ))
    };
    info.ordered_dims.iter().filter_map(doubt).collect()
}

fn first_step_back(dates: &[String]) -> Option<usize> {
    Some(Moment::of_labels(dates)?.windows(2).position(|pair| pair[1].instant() < pair[0].instant())? + 1)
}

/// A warning if the model reads a table's rows as a series, but their dates are not in order.
pub(super) fn rows_out_of_order(info: &ModelInfo, data: &Data, arguments: &[&Argument]) -> Option<String> {
    let doubt = |series: &&Argument| {
        let dim = series.info.axes.first()?.dim()?;
        let indexes = |index: &&&Argument| index.entry.is_dates && index.info.element == Element::Index(dim);
        // Dates that index a dimension from the rows of another give it their own order.
        let follows_rows = match arguments.iter().find(indexes) {
            Some(index) => index.info.axes.first()?.dim() == Some(dim),
            None => info.ordered_dims.contains(&dim),
        };
        let step = step_back(data, *series.entry.shape().first().filter(|_| follows_rows)?)?;
        Some(format!(
            "{step}, but `{}` is read in the order of its rows along `{}`; sort the rows, or index the dimension \
             by the dates",
            series.info.name, info.dims[dim]
        ))
    };
    arguments.iter().filter(|series| series.entry.groups.is_none() && series.entry.keys.is_empty()).find_map(doubt)
}

/// Where the dates of a table of this many rows first go back, if each row has a date of its own.
fn step_back(data: &Data, rows: usize) -> Option<String> {
    let is_dates = |entry: &&Entry| entry.is_dates && entry.groups.is_none() && entry.shape() == [rows];
    let columns = data.entries.iter().filter_map(|(name, entry)| Some((name, entry.as_ref().ok().filter(is_dates)?)));
    let mut first = None;
    for (name, dates) in columns {
        let labels = dates.texts(name).ok().filter(|labels| first_repeat(labels).is_none())?;
        // One column that is in order explains the rows, whatever the others do.
        let row = first_step_back(&labels)?;
        first.get_or_insert(format!("{}`{name}` goes back to {}", dates.place(row), labels[row]));
    }
    first
}
