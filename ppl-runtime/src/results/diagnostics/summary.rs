//! The table of means, intervals and diagnostics.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::estimates::{Estimator, Halves};
use super::row::SummaryRow;
use super::scan::{Selection, sampled_arrays};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::wording::unknown;
use crate::results::trace::array::Array;
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;

/// One row for each element of each variable.
///
/// It prints at most 100 rows, shared among the variables; `{:#}` prints them all. The table is
/// at most 120 characters wide, or as wide as asked for: `{:80}`.
#[derive(Clone, Default)]
pub struct Summary {
    rows: Vec<SummaryRow>,
    /// Each variable's name, and the end of its rows.
    variables: Vec<(String, usize)>,
    /// Why variables that are on disk could not be read.
    pub(crate) failures: Vec<String>,
    positions: OnceLock<HashMap<String, usize>>,
}

impl Summary {
    fn of(group: &Group, arrays: &[&Array]) -> Self {
        let selection = Selection::all(group);
        // Arrays without elements can claim any number of draws, so this waits for a first element.
        let halves = std::sync::LazyLock::new(|| Halves::of_group(group, &selection.lengths()));
        let results = selection.scan(arrays, |estimator: &mut Estimator, array, element, draws| {
            estimator.summarise(&halves, array, element, draws)
        });
        let mut summary = Self::default();
        for (array, result) in arrays.iter().zip(results) {
            match result {
                Ok(rows) => summary.rows.extend(rows),
                Err(error) => summary.failures.push(error.to_string()),
            }
            summary.variables.push((array.name().to_owned(), summary.rows.len()));
        }
        summary
    }

    /// The row of one element, such as `theta[0]`, `alpha[Aitkin]` or `corr[1, 0]`.
    pub fn get(&self, element: &str) -> Result<&SummaryRow> {
        let names = || self.rows.iter().map(|row| row.name.as_str());
        let positions = self.positions.get_or_init(|| names().map(str::to_owned).zip(0..).collect());
        let spaced = || element.replace(", ", ",").replace(',', ", ");
        match (positions.get(element).or_else(|| positions.get(&spaced())), self.failures.first()) {
            (Some(&position), _) => Ok(&self.rows[position]),
            (None, Some(failure)) => Err(Error::new(ErrorKind::Storage, failure)),
            (None, None) => Err(unknown("the summary has no row", element, names())),
        }
    }

    /// The rows of one variable, in row-major order.
    pub fn variable(&self, name: &str) -> Result<&[SummaryRow]> {
        match (self.by_variable().find(|variable| variable.0 == name), self.failures.first()) {
            (Some((_, [])), Some(failure)) => Err(Error::new(ErrorKind::Storage, failure)),
            (Some((_, rows)), _) => Ok(rows),
            (None, _) => {
                let names = self.by_variable().map(|variable| variable.0);
                Err(unknown("the summary has no variable", name, names))
            }
        }
    }

    /// All rows, in the model's order.
    pub fn rows(&self) -> &[SummaryRow] {
        &self.rows
    }

    pub(crate) fn by_variable(&self) -> impl Iterator<Item = (&str, &[SummaryRow])> {
        let mut start = 0;
        self.variables
            .iter()
            .map(move |(name, end)| (name.as_str(), &self.rows[std::mem::replace(&mut start, *end)..*end]))
    }

    /// The variables that have circular statistics.
    pub(crate) fn angles(&self) -> impl Iterator<Item = &str> {
        self.by_variable().filter(|(_, rows)| rows.first().is_some_and(|row| row.circular)).map(|(name, _)| name)
    }

    /// The most rows that each variable may show if all are to fit in `total`; at least one.
    pub(crate) fn share_of(&self, total: usize) -> usize {
        let shown = |share: usize| self.by_variable().map(|(_, rows)| rows.len().min(share)).sum::<usize>();
        let shares: Vec<usize> = (1..=total).collect();
        shares.partition_point(|&share| shown(share) <= total).max(1)
    }
}

impl Trace {
    /// Summarises the posterior, or else the first group of draws.
    pub fn summary(&self) -> Summary {
        self.main_group().map(Group::summary).unwrap_or_default()
    }
}

impl Group {
    /// Summarises its sampled variables.
    pub fn summary(&self) -> Summary {
        Summary::of(self, &sampled_arrays(self))
    }

    /// Summarises some of them.
    pub fn summary_of(&self, variables: &[&str]) -> Result<Summary> {
        let sampled = sampled_arrays(self);
        let find = |name: &&str| {
            let found = sampled.iter().copied().find(|array| array.name() == *name);
            let names = sampled.iter().map(|array| array.name());
            found.ok_or_else(|| unknown(&format!("`{}` has no draws of", self.name), name, names))
        };
        Ok(Summary::of(self, &variables.iter().map(find).collect::<Result<Vec<_>>>()?))
    }
}
