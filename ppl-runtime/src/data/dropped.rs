//! Keeps a model's dimensions true to data from which rows were dropped.

use std::sync::Arc;

use ppl_abi::Element;

use super::column::Kept;
use super::elements::Argument;
use crate::base::error::{Result, invalid};
use crate::program::info::ModelInfo;

fn kept(argument: &Argument) -> Option<&Arc<Kept>> {
    argument.entry.parts[0].kept.as_ref().filter(|_| argument.entry.groups.is_none() && argument.entry.keys.is_empty())
}

fn first_dim(argument: &Argument) -> Option<usize> {
    argument.info.axes.first()?.dim()
}

/// The rows that are left along a dimension, if `count` is how many it had before any were dropped.
pub(super) fn rows_left<'a>(arguments: &[&'a Argument], dim: usize, count: usize) -> Option<&'a [usize]> {
    let along = arguments.iter().filter(|argument| first_dim(argument) == Some(dim));
    along.filter_map(|argument| kept(argument)).find(|kept| kept.of == count).map(|kept| &kept.rows[..])
}

/// Refuses what dropping rows has silently changed the meaning of.
pub(super) fn check(info: &ModelInfo, arguments: &[&Argument]) -> Result<()> {
    let is_in_table = |argument: &Argument| argument.entry.origin().is_some_and(|origin| origin.column.is_some());
    for cut in arguments.iter().filter(|argument| argument.entry.parts[0].kept.is_some()) {
        let is_position = |index: &&&Argument| {
            !index.labelled && first_dim(cut).is_some_and(|dim| index.info.element == Element::Index(dim))
        };
        if let (Some(index), Some(dim)) = (arguments.iter().find(is_position), first_dim(cut)) {
            return Err(invalid(format!(
                "`{0}` holds positions along `{1}`, but the rows of `{2}` have been dropped or moved; give `{0}` as \
                 labels, with `.categorical({0:?})` if they are numbers",
                index.info.name, info.dims[dim], cut.info.name
            )));
        }
        let was_cut_by_chance = |other: &&&Argument| {
            let is_cut_alike = kept(cut).zip(kept(other)).is_some_and(|(a, b)| Arc::ptr_eq(a, b));
            is_cut_alike && first_dim(other) != first_dim(cut) && !(is_in_table(cut) && is_in_table(other))
        };
        if let Some(other) = arguments.iter().find(was_cut_by_chance) {
            return Err(invalid(format!(
                "rows were dropped from both `{}` and `{}`, since they were equally long, but the model gives them \
                 different axes; add the one that is no part of the table afterwards",
                cut.info.name, other.info.name
            )));
        }
    }
    Ok(())
}
