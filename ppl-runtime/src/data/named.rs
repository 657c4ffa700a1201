//! `Data`: named arrays, and the ways to edit them.

use std::fmt;
use std::sync::Arc;

use super::column::{Form, listed, quoted};
use super::entry::{Entry, Groups};
use super::input::DataValue;
use super::labels;
use super::spelling::{folded, nearest};
use crate::base::error::{Error, Result, invalid};

/// Named arrays, for a model's `from_data`.
///
/// A model takes the entries that its header names and ignores the rest. A name from a file also
/// matches in another letter case, and with spaces, dots or dashes for underscores.
///
/// The methods that build a `Data` do not fail: their first mistake is reported when it is used.
/// Clones share their arrays.
#[derive(Clone, Default)]
pub struct Data {
    /// An entry that is malformed is an error only for a model that needs it.
    pub(super) entries: Vec<(String, Result<Entry, String>)>,
    pub(super) dims: Vec<(String, usize)>,
    pub(super) labels: Vec<(String, Vec<String>)>,
    /// The groups of each joined table.
    pub(super) joined: Vec<Groups>,
    pub(super) dropped: Vec<Dropped>,
    mistake: Option<String>,
}

/// The rows that one step dropped.
#[derive(Clone)]
pub(super) struct Dropped {
    /// Those of a joined table are not counted, since the rows that belonged to them are.
    pub rows: usize,
    pub account: String,
}

impl Data {
    /// No data.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an entry, in place of any of that name.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl DataValue) -> Self {
        self.insert(name, value.collect_column().map(Entry::from));
        self
    }

    /// Drops an entry, for example observed data before a prior check.
    #[must_use]
    pub fn without(self, name: &str) -> Self {
        self.edit("without", |data| {
            drop(data.entries.remove(data.position(name)?));
            Ok(())
        })
    }

    /// Gives an entry another name, in place of any that has it.
    #[must_use]
    pub fn rename(self, from: &str, to: &str) -> Self {
        self.edit("rename", |data| {
            let (from, entry) = data.entries.remove(data.position(from)?);
            data.insert(to, entry);
            let entries = data.entries.iter_mut().flat_map(|(_, entry)| entry);
            let groups = entries.flat_map(|entry| &mut entry.groups);
            for groups in groups.chain(&mut data.joined) {
                if groups.key == from {
                    groups.key = to.to_owned();
                }
            }
            Ok(())
        })
    }

    /// Says that an entry counts from 1, as in R and Stan. Binding subtracts 1 from it.
    #[must_use]
    pub fn one_based(self, name: &str) -> Self {
        self.edit("one_based", |data| {
            data.entry_mut(name)?.one_based = true;
            Ok(())
        })
    }

    /// Says that an entry holds labels, even where they look like numbers (years, postcodes) or
    /// differ only in letter case. Without this, numbers bound to an `Idx` are positions.
    #[must_use]
    pub fn categorical(self, name: &str) -> Self {
        self.edit("categorical", |data| {
            data.entry_mut(name)?.categorical = true;
            Ok(())
        })
    }

    /// Gives the extent of a dimension, in place of any entry of its name.
    #[must_use]
    pub fn dim(mut self, name: &str, extent: usize) -> Self {
        self.dims.retain(|(dim, _)| dim != name);
        self.dims.push((name.to_owned(), extent));
        self
    }

    /// Gives the labels of a dimension, in order, and so its extent.
    ///
    /// Otherwise they come from a joined table, or are the sorted labels of the entries that are
    /// bound to an `Idx` of the dimension, or the column names of a matrix along it.
    /// Under the name of a column, they are the levels of its [`dummies`](Self::dummies).
    #[must_use]
    pub fn labels(self, dim: &str, labels: impl IntoIterator<Item = impl ToString>) -> Self {
        let labels: Vec<_> = labels.into_iter().map(|label| label.to_string()).collect();
        self.edit("labels", |data| {
            if let Some(at) = labels::first_repeat(&labels) {
                let label = quoted(&labels[at]);
                return Err(invalid(format!("`{dim}` has the label {label} twice")));
            }
            let mut factors = data.entries.iter().flat_map(|(_, entry)| entry).flat_map(|entry| &entry.factors);
            if factors.any(|(factor, _)| folded(&factor.name) == folded(dim) && factor.levels != labels) {
                return Err(invalid(format!("`{dim}` has its dummies already; list its labels before making them")));
            }
            data.labels.retain(|(other, _)| other != dim);
            data.labels.push((dim.to_owned(), labels));
            Ok(())
        })
    }

    /// Adds a matrix whose columns are these entries. Their names label its second axis.
    /// An entry of [`dummies`](Self::dummies) gives all its columns.
    #[must_use]
    pub fn matrix(self, name: &str, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names: Vec<_> = columns.into_iter().map(|name| name.as_ref().to_owned()).collect();
        self.edit("matrix", |data| {
            let columns = names.iter().map(|name| data.entry(data.position(name)?));
            let matrix = Entry::side_by_side(&names, &columns.collect::<Result<Vec<_>>>()?)?;
            data.insert(name, Ok(matrix));
            Ok(())
        })
    }

    /// Adds the columns of a table that has one row for each group.
    ///
    /// Both have an entry named `key`, whose labels are matched. Where the model declares `key` as
    /// an `Idx<J>`, the table's rows give `J` its labels and its other columns are arrays over `J`.
    #[must_use]
    pub fn join(self, table: Data, key: &str) -> Self {
        self.edit("join", |data| data.add_groups(table, key))
    }

    /// The names of the entries.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.entries.iter().map(|(name, _)| name.as_str())
    }

    /// The shape of an entry.
    pub fn shape(&self, name: &str) -> Result<Vec<usize>> {
        self.first_mistake()?;
        Ok(self.entry(self.position(name)?)?.shape())
    }

    /// An entry's numbers as they were given, row-major, with NaN for those that are missing.
    pub fn to_f64(&self, name: &str) -> Result<Vec<f64>> {
        self.first_mistake()?;
        self.entry(self.position(name)?)?.clone().take_numbers(name)
    }

    /// An entry's elements as labels, row-major, and empty where they are missing.
    pub fn to_text(&self, name: &str) -> Result<Vec<String>> {
        self.first_mistake()?;
        self.entry(self.position(name)?)?.texts(name)
    }

    pub(super) fn edit(mut self, method: &str, change: impl FnOnce(&mut Self) -> Result<()>) -> Self {
        if let Err(error) = change(&mut self) {
            (self.mistake).get_or_insert_with(|| format!("in `Data::{method}`: {error}"));
        }
        self
    }

    pub(super) fn first_mistake(&self) -> Result<()> {
        self.mistake.as_ref().map_or(Ok(()), |m| Err(invalid(m)))
    }

    pub(super) fn insert(&mut self, name: &str, entry: Result<Entry, String>) {
        self.entries.retain(|(other, _)| other != name);
        self.entries.push((name.to_owned(), entry));
    }

    pub(super) fn entry(&self, at: usize) -> Result<&Entry> {
        let (name, entry) = &self.entries[at];
        (entry.as_ref()).map_err(|problem| invalid(format!("`{name}`: {problem}")))
    }

    pub(super) fn entry_mut(&mut self, name: &str) -> Result<&mut Entry> {
        let at = self.position(name)?;
        (self.entries[at].1.as_mut()).map_err(|problem| invalid(format!("`{name}`: {problem}")))
    }

    pub(super) fn position(&self, name: &str) -> Result<usize> {
        self.find(name, &[])?.ok_or_else(|| self.lacks(name, &[]))
    }

    /// The entry that answers to a name. One spelt exactly as a name in `taken` answers to no other.
    pub(super) fn find(&self, name: &str, taken: &[&str]) -> Result<Option<usize>> {
        let all = 0..self.entries.len();
        let mut found: Vec<_> = (all.clone().filter(|&at| self.entries[at].0 == name)).collect();
        if found.is_empty() {
            let wanted = folded(name);
            found.extend(all.filter(|&at| {
                let (other, entry) = &self.entries[at];
                let from_file = entry.as_ref().map_or(true, |e| e.origin().is_some());
                from_file && !taken.contains(&other.as_str()) && folded(other) == wanted
            }));
        }
        let describe = |at: usize| {
            let (name, entry) = &self.entries[at];
            let origin = entry.as_ref().ok().and_then(Entry::origin);
            let place = origin.map(|origin| match origin.column {
                Some(column) => format!(" ({}, column {column})", origin.file.name),
                None => format!(" ({})", origin.file.name),
            });
            quoted(name) + &place.unwrap_or_default()
        };
        match found[..] {
            [first, second, ..] => Err(invalid(format!(
                "`{name}` could be {} or {}; give them different names, with `.rename(..)` or, \
                 for columns of one name in one table, `Data::reader().header_line(..).column_names([..])`",
                describe(first),
                describe(second)
            ))),
            _ => Ok(found.pop()),
        }
    }

    /// A question about the entry that `name` may be a slip for, or nothing.
    pub(super) fn suggestion(&self, name: &str, taken: &[&str]) -> String {
        let free = self.names().filter(|other| !taken.contains(other));
        nearest(name, free).map_or_else(String::new, |near| {
            let near = quoted(near);
            format!("; if {near} is meant, use `.rename({near}, {name:?})`")
        })
    }

    pub(super) fn lacks(&self, name: &str, taken: &[&str]) -> Error {
        let mut message = format!("the data has no `{name}`; it has {}", listed(self.names()));
        let suggestion = self.suggestion(name, taken);
        let mut entries = self.entries.iter().flat_map(|(_, entry)| entry);
        if let Some(origin) = entries.find_map(Entry::origin) {
            message += &format!(", from {}", origin.file.name);
            let holds_name = |other: &str| other.split([' ', '\t']).any(|word| folded(word) == folded(name));
            if let Form::Sheet { others, .. } = &origin.file.form {
                if !others.is_empty() {
                    let others = listed(others.iter().map(String::as_str));
                    message += &format!(" (`Data::reader().sheet(..)` reads another: {others})");
                }
            } else if origin.column.is_some() && origin.file.form == Form::Text && self.names().any(holds_name) {
                message += "; if spaces separate its columns, use `Data::reader().delimiter(' ')`, with \
                            quotes around cells that hold one";
            } else if let Some(line) = origin.file.header_line.filter(|_| suggestion.is_empty()) {
                message += &format!(
                    ", line {line} (`Data::reader().header_line(..)` and `.delimiter(..)` change \
                     how names are found)"
                );
            }
        }
        invalid(message + &suggestion)
    }

    /// The labels that were listed under the name of an entry.
    pub(super) fn listed(&self, name: &str) -> Option<&[String]> {
        self.labels.iter().find(|(other, _)| folded(other) == folded(name)).map(|(_, labels)| &labels[..])
    }

    /// One sentence on the rows that were dropped, if any were.
    pub(super) fn account_of_dropped(&self) -> Option<String> {
        let accounts: Vec<_> = self.dropped.iter().map(|dropped| dropped.account.as_str()).collect();
        let rows: usize = self.dropped.iter().map(|dropped| dropped.rows).sum();
        let subject = if rows == 1 { "row was" } else { "rows were" };
        (!accounts.is_empty()).then(|| format!("{rows} {subject} dropped from the data: {}", accounts.join("; then ")))
    }

    fn add_groups(&mut self, mut table: Data, key: &str) -> Result<()> {
        table.first_mistake()?;
        self.entry_mut(key)?.categorical = true;
        let at = table.position(key)?;
        let groups = Groups {
            key: self.entries[self.position(key)?].0.clone(),
            labels: Arc::new(labels::of_rows(key, table.entry(at)?.clone())?),
        };
        drop(table.entries.remove(at));
        for (name, mut entry) in table.entries {
            // What the table itself has joined belongs to other groups, and scalars to none.
            if let Ok(column) = &mut entry
                && column.groups.is_none()
                && let Some(&rows) = column.shape().first()
            {
                column.groups = Some(groups.clone());
                if rows != groups.labels.len() {
                    let count = groups.labels.len();
                    entry = Err(format!("it has {rows} rows, but `{key}` has {count}"));
                }
            }
            self.entries.push((name, entry));
        }
        self.joined.push(groups);
        self.joined.extend(table.joined);
        self.dims.extend(table.dims);
        self.labels.extend(table.labels);
        self.dropped.extend(table.dropped);
        Ok(())
    }
}

/// Shows names, shapes and what was dropped, not values.
impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Data");
        for (name, entry) in &self.entries {
            match entry {
                Ok(entry) => out.field(name, &format_args!("{:?}", entry.shape())),
                Err(problem) => out.field(name, problem),
            };
        }
        if let Some(account) = self.account_of_dropped() {
            out.field("note", &format_args!("{account}"));
        }
        out.finish()
    }
}
