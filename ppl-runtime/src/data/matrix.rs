//! Puts columns side by side.

use std::sync::Arc;

use super::entry::Entry;
use super::labels::first_repeat;
use crate::base::error::{Result, invalid};

impl Entry {
    /// A matrix of entries, each of which is a column or holds dummies.
    pub(super) fn side_by_side(names: &[String], columns: &[&Self]) -> Result<Self> {
        if let Some(at) = first_repeat(names) {
            return Err(invalid(format!("`{}` is listed twice", names[at])));
        }
        let Some(&first) = columns.first() else {
            return Err(invalid("a matrix needs at least one column"));
        };
        let table = |entry: &Self| {
            (entry.groups.as_ref().map(|groups| Arc::as_ptr(&groups.labels)), entry.keys.first().map(Arc::as_ptr))
        };
        let (mut labels, mut parts) = (Vec::new(), Vec::new());
        for (name, column) in names.iter().zip(columns) {
            let shape = column.shape();
            let complaint = if shape.len() != 1 && column.factors.is_empty() {
                format!("has shape {shape:?}, and so is not a column")
            } else if shape[0] != first.shape()[0] {
                let (length, other) = (first.shape()[0], &names[0]);
                format!("has length {}, but `{other}` has length {length}", shape[0])
            } else if table(column) != table(first) {
                format!("and `{}` come from different tables", names[0])
            } else if (column.one_based, column.categorical) != (first.one_based, first.categorical) {
                format!("and `{}` differ in `one_based` or `categorical`", names[0])
            } else {
                match &column.column_names {
                    Some(own) => labels.extend_from_slice(own),
                    None if shape.len() == 1 => labels.push(name.clone()),
                    None => continue,
                }
                parts.extend_from_slice(&column.parts);
                continue;
            };
            return Err(invalid(format!("`{name}` {complaint}")));
        }
        let factors: Vec<_> = columns.iter().flat_map(|column| column.factors.clone()).collect();
        let coded: Vec<_> = factors.iter().map(|(factor, _)| factor.name.clone()).collect();
        if let Some(at) = first_repeat(&coded) {
            return Err(invalid(format!("`{}` would have dummies twice", coded[at])));
        }
        if let Some(at) = first_repeat(&labels) {
            return Err(invalid(format!("two columns would be called `{}`; rename an entry", labels[at])));
        }
        let has_levels = |own: &[String], column: &Self| column.levels.as_ref().is_some_and(|its| its.labels == own);
        Ok(Self {
            levels: first.levels.clone().filter(|own| columns.iter().all(|column| has_levels(&own.labels, column))),
            is_dates: columns.iter().all(|column| column.is_dates),
            days_since: None,
            factors,
            ..first.with_columns(labels, parts)
        })
    }
}
