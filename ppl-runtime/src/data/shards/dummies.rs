//! Gives every rank's matrix the columns that the rows of all would have had.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::base::error::{Result, invalid};
use crate::base::json::texts;
use crate::data::column::{Cells, Column};
use crate::data::entry::Entry;
use crate::data::labels;
use crate::program::preparation::Factor;

/// The names of a matrix's columns of numbers, and its factors, each with how many of those columns come before it.
pub(super) fn account(matrix: &Entry) -> Value {
    let names = matrix.column_names.as_deref().unwrap_or_default();
    let dummies = Vec::from_iter(matrix.factors.iter().flat_map(|(factor, _)| factor.columns()));
    let numbers = |names: &[String]| Vec::from_iter(names.iter().filter(|name| !dummies.contains(name)).cloned());
    let factor = |(factor, is_listed): &(Factor, bool)| {
        let first = factor.columns().next().and_then(|first| names.iter().position(|name| *name == first));
        json!({"levels": factor.levels, "is_listed": is_listed, "place": first.map(|at| numbers(&names[..at]).len())})
    };
    json!({
        "numbers": numbers(names),
        "coded": Vec::from_iter(matrix.factors.iter().map(|(factor, _)| &factor.name[..])),
        "factors": Value::from_iter(matrix.factors.iter().map(factor)),
    })
}

/// Takes each rank's number and account.
pub(super) fn unite(name: &str, matrix: &mut Entry, ranks: &[(usize, &Value)]) -> Result<()> {
    let Some(&(first_rank, first)) = ranks.first() else { return Ok(()) };
    if let Some((rank, _)) = ranks.iter().find(|(_, own)| ["numbers", "coded"].iter().any(|key| own[key] != first[key]))
    {
        return Err(invalid(format!("`{name}` is made of other columns on rank {rank} than on rank {first_rank}")));
    }
    if ranks.iter().all(|(_, own)| own["factors"] == first["factors"]) {
        return Ok(());
    }
    let numbers = texts(&first["numbers"]).unwrap_or_default();
    let mut united = Vec::new();
    for (at, (own, _)) in matrix.factors.iter().enumerate() {
        let accounts = Vec::from_iter(ranks.iter().map(|(_, account)| &account["factors"][at]));
        united.push(united_factor(&own.name, &accounts, numbers.is_empty())?);
    }
    let mut columns = Vec::new();
    for place in 0..=numbers.len() {
        for ((own, _), (all, _)) in matrix.factors.iter().zip(&united).filter(|(_, all)| all.1 == place) {
            columns.extend(all.levels.iter().skip(1).map(|level| (all.column(level), dummy(matrix, own, level))));
        }
        columns.extend(numbers.get(place).and_then(|name| Some((name.clone(), Arc::clone(column(matrix, name)?)))));
    }
    let (names, parts) = columns.into_iter().unzip();
    *matrix = matrix.with_columns(names, parts);
    matrix.factors.iter_mut().zip(united).for_each(|(own, all)| own.0 = all.0);
    Ok(())
}

/// With its place among the columns of numbers.
fn united_factor(name: &str, accounts: &[&Value], has_no_numbers: bool) -> Result<(Factor, usize)> {
    let each = Vec::from_iter(accounts.iter().filter_map(|own| texts(&own["levels"])).filter(|own| !own.is_empty()));
    let is_sorted = |own: &Vec<String>| labels::sorted(own.iter().map(String::as_str)) == *own;
    let levels = if each.iter().all(|own| *own == each[0]) {
        Some(each.first().cloned().unwrap_or_default())
    } else {
        let can_sort = each.iter().all(is_sorted) && accounts.iter().all(|own| own["is_listed"] == false);
        can_sort.then(|| labels::sorted(each.iter().flatten().map(String::as_str)))
    };
    // A rank with one level has no dummy to show where they go.
    let place = accounts.iter().find_map(|own| own["place"].as_u64());
    match (levels, place) {
        (Some(levels), place) if place.is_some() || has_no_numbers || levels.len() < 2 => {
            Ok((Factor { name: name.to_owned(), levels }, place.unwrap_or(0) as usize))
        }
        _ => Err(invalid(format!(
            "the ranks have different levels of `{name}`, whose dummies cannot be put in one order; list all the levels \
             on every rank, with `.labels({name:?}, [..])` before `.dummies(..)`"
        ))),
    }
}

fn column<'a>(matrix: &'a Entry, name: &str) -> Option<&'a Arc<Column>> {
    matrix.parts.get(matrix.column_names.as_ref()?.iter().position(|own| own == name)?)
}

/// The dummy of a level, which may be one that this rank lacks, or its reference.
fn dummy(matrix: &Entry, own: &Factor, level: &str) -> Arc<Column> {
    let is_reference = own.levels.first().is_some_and(|first| first == level);
    if let Some(held) = column(matrix, &own.column(level)).filter(|_| own.levels.iter().any(|own| own == level)) {
        return Arc::clone(held);
    }
    let mut cells = vec![f64::from(is_reference); matrix.shape()[0]];
    for other in own.columns().filter(|_| is_reference).filter_map(|name| column(matrix, &name)) {
        if let Cells::Numbers(ones) = &other.cells {
            cells.iter_mut().zip(ones).for_each(|(cell, one)| *cell -= one);
        }
    }
    Arc::new(Column { shape: vec![cells.len()], ..matrix.parts[0].with_cells(Cells::Numbers(cells)) })
}
