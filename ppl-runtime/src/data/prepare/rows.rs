//! Drops rows from a table, and keeps count of them.

use std::collections::HashSet;
use std::sync::Arc;

use super::dummies::forget_unused_levels;
use crate::base::error::{Result, invalid};
use crate::data::column::Cells;
use crate::data::entry::{Entry, Groups, Key};
use crate::data::named::{Data, Dropped};
use crate::data::picking::Picker;

impl Data {
    /// Drops the rows in which any of these entries is missing.
    ///
    /// Like the filters, it cuts every entry that has as many rows, other than those of joined tables.
    /// Binding prints what was dropped, and a fit records it in the attribute `data_notes`.
    #[must_use]
    pub fn drop_missing(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.edit("drop_missing", |data| {
            names.into_iter().try_for_each(|name| {
                let name = name.as_ref();
                let entry = data.entry(data.position(name)?)?;
                let Some(&rows) = entry.shape().first() else {
                    return Err(invalid(format!("`{name}` is a single value, and so has no rows")));
                };
                let (gaps, width) = (gaps(name, entry), entry.len() / rows.max(1));
                let keep: Vec<_> = (0..rows).map(|row| !gaps[row * width..][..width].contains(&true)).collect();
                data.keep_rows(name, &keep, &format!("with no `{name}`"))
            })
        })
    }

    /// Keeps the rows whose number in this column passes the test. A missing number is NaN.
    #[must_use]
    pub fn filter(self, name: &str, keep: impl FnMut(f64) -> bool) -> Self {
        self.edit("filter", |data| {
            let numbers = data.column(name)?.clone().take_numbers(name)?;
            let keep: Vec<_> = numbers.iter().copied().map(keep).collect();
            data.keep_rows(name, &keep, &by_filter(name, &keep, numbers.iter().map(|number| number.is_nan())))
        })
    }

    /// Keeps the rows whose text in this column passes the test. Missing text is empty.
    #[must_use]
    pub fn filter_text(self, name: &str, keep: impl FnMut(&str) -> bool) -> Self {
        self.edit("filter_text", |data| {
            let texts = data.column(name)?.texts(name)?;
            let keep: Vec<_> = texts.iter().map(String::as_str).map(keep).collect();
            data.keep_rows(name, &keep, &by_filter(name, &keep, texts.iter().map(String::is_empty)))
        })
    }

    /// How many rows [`drop_missing`](Self::drop_missing) and the filters have dropped.
    pub fn dropped_rows(&self) -> Result<usize> {
        self.first_mistake()?;
        Ok(self.dropped.iter().map(|dropped| dropped.rows).sum())
    }

    /// For each row of a column, its number before any were dropped, as errors give it: the line of a
    /// text file, the row of a sheet, or else its position counted from 1.
    pub fn row_numbers(&self, name: &str) -> Result<Vec<usize>> {
        self.first_mistake()?;
        let column = &self.column(name)?.parts[0];
        Ok((0..column.cells.len()).map(|at| column.row_number(at).unwrap_or(0)).collect())
    }

    fn keep_rows(&mut self, name: &str, keep: &[bool], reason: &str) -> Result<()> {
        let (order, gone): (Vec<usize>, Vec<usize>) = (0..keep.len()).partition(|&row| keep[row]);
        if gone.is_empty() {
            return Ok(());
        }
        if order.is_empty() {
            return Err(invalid(format!("all {} rows would be dropped, {reason}", keep.len())));
        }
        let entry = self.entry(self.position(name)?)?.clone();
        self.dropped.push(describe(&entry, &gone, reason));
        let mut picker = Picker::new(&order);
        match (&entry.groups, entry.keys.first()) {
            (Some(groups), _) => self.keep_groups(groups, &mut picker, &gone, reason)?,
            (None, Some(key)) => self.keep_keys(key, &mut picker),
            (None, None) => {
                let is_alike = |other: &&mut Entry| {
                    other.groups.is_none() && other.keys.is_empty() && other.shape().first() == Some(&keep.len())
                };
                self.sound_entries().filter(is_alike).for_each(|other| picker.pick(other, 0));
            }
        }
        self.sound_entries().for_each(forget_unused_levels);
        Ok(())
    }

    fn sound_entries(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.entries.iter_mut().flat_map(|(_, entry)| entry)
    }

    /// Cuts each axis that a pivot made from one column.
    fn keep_keys(&mut self, key: &Arc<Key>, picker: &mut Picker<'_>) {
        let kept = Arc::new(Key { labels: picker.labels(&key.labels), ..Key::clone(key) });
        for entry in self.sound_entries() {
            if let Some(axis) = entry.keys.iter().position(|own| Arc::ptr_eq(own, key)) {
                picker.pick(entry, axis);
                entry.keys[axis] = kept.clone();
            }
        }
    }

    /// Cuts a joined table, and then the rows that belonged to the groups that are gone.
    fn keep_groups(&mut self, groups: &Groups, picker: &mut Picker<'_>, gone: &[usize], reason: &str) -> Result<()> {
        let kept = Groups { key: groups.key.clone(), labels: Arc::new(picker.labels(&groups.labels)) };
        let is_same = |other: &Groups| Arc::ptr_eq(&other.labels, &groups.labels);
        for entry in self.sound_entries().filter(|entry| entry.groups.as_ref().is_some_and(is_same)) {
            picker.pick(entry, 0);
            entry.groups = Some(kept.clone());
        }
        self.joined.iter_mut().filter(|other| is_same(other)).for_each(|other| *other = kept.clone());
        let key = self.column(&groups.key)?;
        let gone: HashSet<&String> = gone.iter().map(|&row| &groups.labels[row]).collect();
        let keep: Vec<_> = key.texts(&groups.key)?.iter().map(|label| !gone.contains(label)).collect();
        self.keep_rows(&groups.key, &keep, reason)
    }
}

/// Whether each element is missing. Text that reads as numbers, such as "yes" and "-", has more markers.
fn gaps(name: &str, entry: &Entry) -> Vec<bool> {
    if !entry.categorical
        && let Ok(numbers) = entry.clone().take_numbers(name)
    {
        return numbers.iter().map(|number| number.is_nan()).collect();
    }
    let is_gap = |flat: usize| match &entry.parts[flat % entry.parts.len()].cells {
        Cells::Numbers(numbers) => numbers[flat / entry.parts.len()].is_nan(),
        Cells::Text(text) => entry.is_missing_label(flat, text.get(flat / entry.parts.len())),
    };
    (0..entry.len()).map(is_gap).collect()
}

fn by_filter(name: &str, keep: &[bool], gaps: impl Iterator<Item = bool>) -> String {
    match gaps.zip(keep).filter(|&(is_gap, is_kept)| is_gap && !is_kept).count() {
        0 => format!("by the filter on `{name}`"),
        missing => format!("by the filter on `{name}`, which is missing in {missing} of them"),
    }
}

fn describe(entry: &Entry, gone: &[usize], reason: &str) -> Dropped {
    const SHOWN: usize = 5;
    let (column, rows) = (&entry.parts[0], entry.shape()[0]);
    let (unit, which): (_, Vec<_>) = match entry.groups.as_ref().map(|groups| (&groups.key, &groups.labels[..])) {
        Some((key, labels)) => (format!("`{key}`"), gone.iter().take(SHOWN).map(|&at| labels[at].clone()).collect()),
        None => match entry.keys.first() {
            Some(key) => {
                (format!("`{}`", key.name), gone.iter().take(SHOWN).map(|&at| key.labels[at].clone()).collect())
            }
            None => {
                let numbers = gone.iter().filter_map(|row| column.row_number(row * column.cells.len() / rows));
                let unit = column.row_unit().to_owned() + if gone.len() > 1 { "s" } else { "" };
                (unit, numbers.take(SHOWN).map(|number| number.to_string()).collect())
            }
        },
    };
    let more = if gone.len() > SHOWN { ", .." } else { "" };
    let kind = if entry.groups.is_some() { " groups" } else { "" };
    Dropped {
        rows: if entry.groups.is_some() { 0 } else { gone.len() },
        account: format!("{} of {rows}{kind} {reason} ({unit} {}{more})", gone.len(), which.join(", ")),
    }
}
