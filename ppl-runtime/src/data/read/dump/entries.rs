//! Turns R's values into entries: arrays row-major, factors as labels, lists member by member.

use std::collections::HashMap;
use std::sync::Arc;

use super::value::{Content, Evaluated, Value};
use crate::data::column::{Cells, Column, File, Origin, Text};
use crate::data::entry::{Entry, Levels};
use crate::data::labels::first_repeat;
use crate::data::named::Data;
use crate::data::spelling::Decimal;

/// An array, with its own name and the whole path to it, such as `trial$dose`.
struct Found {
    name: String,
    path: String,
    entry: Result<Entry, String>,
}

/// A member of a list goes by its own name, unless something else in the file has that too.
pub(super) fn of(objects: Vec<(String, Evaluated)>, file: File) -> Data {
    let mut found = Vec::new();
    objects.into_iter().for_each(|(name, value)| gather(name.clone(), name, value, &mut found));
    let mut counts = HashMap::<String, usize>::new();
    found.iter().for_each(|found| *counts.entry(found.name.clone()).or_default() += 1);
    let (file, mut data) = (Arc::new(file), Data::new());
    for Found { name, path, mut entry } in found {
        if let Some(column) = entry.as_mut().ok().and_then(|entry| Arc::get_mut(&mut entry.parts[0])) {
            if let Cells::Numbers(numbers) = &mut column.cells {
                numbers.iter_mut().filter(|number| file.missing.marks(**number)).for_each(|number| *number = f64::NAN);
            }
            column.origin =
                Some(Origin { file: file.clone(), name: path.clone(), column: None, decimal: Decimal::Point });
        }
        let entry = entry.map_err(|problem| format!("in {}, {problem}", file.name));
        data.entries.push((if counts[&name] > 1 { path } else { name }, entry));
    }
    data
}

fn gather(name: String, path: String, value: Evaluated, found: &mut Vec<Found>) {
    let names = value.as_ref().ok().and_then(|value| value.labels("names").ok()?);
    let is_table = value.as_ref().is_ok_and(|value| value.has_class("data.frame"));
    match (value, names) {
        (Ok(Value { content: Content::List(members), .. }), Some(names)) if names.len() == members.len() => {
            for (member, value) in names.into_iter().zip(members) {
                let path = if path.is_empty() { member.clone() } else { format!("{path}${member}") };
                let value = value.map(|value| Value { is_bare: value.is_bare && !is_table, ..value });
                gather(member, path, value, found);
            }
        }
        // `dput` does not write the name of what it is given.
        (value, _) if path.is_empty() => gather("column_1".to_owned(), "column_1".to_owned(), value, found),
        (value, _) => found.push(Found { name, path, entry: value.and_then(array) }),
    }
}

fn array(value: Value) -> Result<Entry, String> {
    if value.has_class("integer64") {
        return Err("it is an `integer64`, which R writes as other numbers; convert it with `as.numeric`".to_owned());
    }
    let (dim, levels) = (value.attribute("dim")?.map(extents).transpose()?, value.labels("levels")?);
    let axis_names = match value.attribute("dimnames")?.map(|names| &names.content) {
        Some(Content::List(axes)) => axes.iter().map(|names| names.as_ref().ok()?.as_labels()).collect(),
        _ => vec![value.labels("names")?.filter(|_| dim.as_ref().is_none_or(|dim| dim.len() == 1))],
    };
    let is_ordered = value.has_class("ordered");
    let mut cells = match value.content {
        Content::Vector(cells) => cells,
        Content::Null => Cells::Numbers(Vec::new()),
        Content::List(items) if dim.is_none() => return stacked(items),
        Content::List(_) => return Err("it is an array of lists".to_owned()),
    };
    if let Some(levels) = &levels {
        cells = labelled(&cells, levels)?;
    }
    let shape = match dim {
        Some(dim) => {
            cells = row_major(&cells, &dim)?;
            dim
        }
        None if value.is_bare => Vec::new(),
        None => vec![cells.len()],
    };
    let usable = |(names, &extent): (Option<Vec<String>>, &usize)| {
        let are_labels = |names: &Vec<String>| first_repeat(names).is_none() && !names.iter().any(String::is_empty);
        names.filter(|names| names.len() == extent && are_labels(names)).map(Arc::new)
    };
    Ok(Entry {
        axis_names: axis_names.into_iter().zip(&shape).map(usable).collect(),
        categorical: levels.is_some(),
        levels: levels.map(|mut labels| {
            labels.retain(|label| !label.is_empty());
            Arc::new(Levels { labels, is_ordered })
        }),
        ..Entry::from(Column::new(shape, cells, None))
    })
}

fn extents(dim: &Value) -> Result<Vec<usize>, String> {
    let is_extent = |extent: &f64| extent.fract() == 0.0 && (0.0..=f64::from(i32::MAX)).contains(extent);
    let dim = dim.as_numbers().filter(|dim| dim.iter().all(is_extent));
    Ok(dim.ok_or("its `dim` is not whole numbers from 0")?.iter().map(|&extent| extent as usize).collect())
}

/// In R the first index runs fastest.
fn row_major(cells: &Cells, dim: &[usize]) -> Result<Cells, String> {
    if dim.iter().try_fold(1usize, |size, &extent| size.checked_mul(extent)) != Some(cells.len()) {
        return Err(format!("it has {} elements, which do not fill its `dim` of {dim:?}", cells.len()));
    }
    let source = |mut flat: usize| {
        dim.iter().rev().fold(0, |at, &extent| {
            let index = flat % extent;
            flat /= extent;
            at * extent + index
        })
    };
    Ok(cells.picked((0..cells.len()).map(source)))
}

fn labelled(codes: &Cells, levels: &[String]) -> Result<Cells, String> {
    let Cells::Numbers(codes) = codes else {
        return Err("it has levels, but holds text and not their numbers".to_owned());
    };
    if let Some(at) = first_repeat(levels) {
        return Err(format!("it has the level {:?} twice", levels[at]));
    }
    let mut text = Text::default();
    for &code in codes {
        match levels.get((code as usize).wrapping_sub(1)).filter(|_| code.fract() == 0.0) {
            Some(level) => text.push(level),
            None if code.is_nan() => text.push(""),
            None => return Err(format!("it is a factor of {} levels, but holds {code}", levels.len())),
        }
    }
    Ok(Cells::Text(text))
}

/// A list with no names is an array of its items, as in rstan.
fn stacked(items: Vec<Evaluated>) -> Result<Entry, String> {
    let (mut shape, mut cells) = (vec![items.len()], Cells::Numbers(Vec::new()));
    for (at, item) in items.into_iter().enumerate() {
        let item = array(item?)?;
        if at == 0 {
            shape.extend(item.shape());
        } else if item.shape() != shape[1..] {
            let (own, first) = (item.shape(), &shape[1..]);
            return Err(format!("item [{at}] has shape {own:?}, but earlier ones have shape {first:?}"));
        }
        match &item.parts[0].cells {
            Cells::Numbers(numbers) => numbers.iter().for_each(|&number| cells.push_number(number)),
            Cells::Text(text) => text.iter().for_each(|cell| cells.push_text(cell)),
        }
    }
    Ok(Entry::from(Column::new(shape, cells, None)))
}
