//! The table of means, intervals and diagnostics.

use std::collections::HashMap;
use std::fmt;
use std::sync::OnceLock;

use super::estimates::{Estimator, Halves};
use super::scan::{Selection, sampled_arrays};
use crate::trace::{Array, Group, Trace, unknown};
use crate::{Error, ErrorKind, Result};

pub(crate) const COLUMNS: [&str; 9] =
    ["mean", "sd", "eti89_lb", "eti89_ub", "ess_bulk", "ess_tail", "r_hat", "mcse_mean", "mcse_sd"];

/// One row for each element of each variable.
///
/// It prints at most 100 rows, shared among the variables; `{:#}` prints them all.
#[derive(Clone, Default)]
pub struct Summary {
    rows: Vec<SummaryRow>,
    /// Each variable's name, and the end of its rows.
    variables: Vec<(String, usize)>,
    /// Why variables that are on disk could not be read.
    pub(crate) failures: Vec<String>,
    positions: OnceLock<HashMap<String, usize>>,
}

/// The statistics of one element. What cannot be estimated is NaN.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SummaryRow {
    /// The element, such as `mu`, `theta[0]`, `alpha[Aitkin]` or `corr[1, 0]`.
    pub name: String,
    /// The mean of all draws.
    pub mean: f64,
    /// Their standard deviation.
    pub sd: f64,
    /// The lower end of the equal-tailed 89% interval.
    pub eti89_lb: f64,
    /// Its upper end.
    pub eti89_ub: f64,
    /// The effective sample size of the ranks. NaN if all draws are equal.
    pub ess_bulk: f64,
    /// The lesser effective sample size of the 11% and 89% quantiles. NaN if all draws are equal.
    pub ess_tail: f64,
    /// The rank-normalised split R-hat. NaN for one chain, or if all draws are equal.
    pub r_hat: f64,
    /// The Monte Carlo standard error of the mean.
    pub mcse_mean: f64,
    /// The Monte Carlo standard error of the standard deviation.
    pub mcse_sd: f64,
    /// Whether it is a free parameter that some chain never moved.
    pub stuck: bool,
}

impl SummaryRow {
    pub(super) fn unknown(name: String) -> Self {
        let nan = f64::NAN;
        Self {
            name,
            mean: nan,
            sd: nan,
            eti89_lb: nan,
            eti89_ub: nan,
            ess_bulk: nan,
            ess_tail: nan,
            r_hat: nan,
            mcse_mean: nan,
            mcse_sd: nan,
            stuck: false,
        }
    }

    /// In the order of `COLUMNS`.
    pub(crate) fn values(&self) -> [f64; 9] {
        let Self { mean, sd, eti89_lb, eti89_ub, ess_bulk, ess_tail, r_hat, mcse_mean, mcse_sd, .. } = *self;
        [mean, sd, eti89_lb, eti89_ub, ess_bulk, ess_tail, r_hat, mcse_mean, mcse_sd]
    }

    /// The values for reading: estimates to the place of the third digit of the sd.
    pub(crate) fn cells(&self) -> [String; 9] {
        let scale = if self.sd.is_normal() { self.sd } else { self.mean };
        let estimate = |value| rounded(value, scale, 3);
        let fixed = |value: f64, places: usize| match value {
            _ if value.is_nan() => "-".to_owned(),
            1e9.. => format!("{value:.1e}"),
            _ => format!("{value:.places$}"),
        };
        [
            estimate(self.mean),
            estimate(self.sd),
            estimate(self.eti89_lb),
            estimate(self.eti89_ub),
            fixed(self.ess_bulk, 0),
            fixed(self.ess_tail, 0),
            if self.stuck { "stuck".to_owned() } else { fixed(self.r_hat, 3) },
            rounded(self.mcse_mean, self.mcse_mean, 2),
            rounded(self.mcse_sd, self.mcse_sd, 2),
        ]
    }
}

/// `value`, down to the place of the last of the first `digits` digits of `scale`.
fn rounded(value: f64, scale: f64, digits: i32) -> String {
    if value.is_nan() {
        return "-".to_owned();
    }
    if !value.is_normal() || !scale.is_normal() {
        return format!("{value:.0}");
    }
    let exponent = |x: f64| x.abs().log10().floor() as i32;
    let places = digits - 1 - exponent(scale);
    if places <= 7 && value.abs() < 1e9 {
        format!("{value:.*}", places.max(0) as usize)
    } else {
        format!("{value:.*e}", (exponent(value) + places).clamp(0, 15) as usize)
    }
}

impl Summary {
    fn of(group: &Group, arrays: &[&Array]) -> Self {
        let selection = Selection::all(group);
        // Arrays without elements can claim any number of draws, so this waits for a first element.
        let halves = std::sync::LazyLock::new(|| Halves::new(&selection.lengths()));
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

    /// The most rows that each variable may show if all are to fit in `total`; at least one.
    pub(crate) fn share_of(&self, total: usize) -> usize {
        let shown = |share: usize| self.by_variable().map(|(_, rows)| rows.len().min(share)).sum::<usize>();
        let shares: Vec<usize> = (1..=total).collect();
        shares.partition_point(|&share| shown(share) <= total).max(1)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = if f.alternate() { usize::MAX } else { self.share_of(100) };
        let mut lines = vec![(String::new(), Some(COLUMNS.map(str::to_owned)))];
        for (name, rows) in self.by_variable() {
            let shown = rows.iter().take(share);
            lines.extend(shown.map(|row| (printable(&row.name), Some(row.cells()))));
            if rows.len() > share {
                let (name, hidden) = (printable(name), rows.len() - share);
                lines.push((format!("... and {hidden} more of {name} ({{:#}} prints all)"), None));
            }
        }
        let (mut name_width, mut widths) = (0, [0; 9]);
        for (name, cells) in &lines {
            for (width, cell) in widths.iter_mut().zip(cells.iter().flatten()) {
                (name_width, *width) = (name_width.max(name.chars().count().min(60)), cell.len().max(*width));
            }
        }
        for (line, (name, cells)) in lines.iter().enumerate() {
            let (break_before, name_width) =
                (if line > 0 { "\n" } else { "" }, cells.as_ref().map_or(0, |_| name_width));
            write!(f, "{break_before}{name:name_width$}")?;
            for (cell, width) in cells.iter().flatten().zip(widths) {
                write!(f, "  {cell:>width$}")?;
            }
        }
        self.failures.iter().try_for_each(|failure| write!(f, "\n{}", printable(failure)))
    }
}

impl fmt::Debug for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Keeps a label's line breaks and terminal escapes from acting.
pub(super) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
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
