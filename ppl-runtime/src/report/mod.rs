//! One self-contained HTML page about a fit.
//!
//! Every section has a budget, so the page's size does not grow with the model's.

mod axis;
mod chains;
mod density;
mod divergences;
mod figure;
mod html;
mod intervals;
mod overview;
mod predictive;

#[cfg(test)]
mod tests;

use std::io::Write;
use std::path::Path;

use crate::diagnostics::scan::Selection;
use crate::diagnostics::{ESS_PER_CHAIN, R_HAT_LIMIT, circle};
use crate::store::write_whole;
use crate::trace::{Array, Group, Trace};
use crate::{Error, ErrorKind, Result, Summary, SummaryRow};
use html::Page;

/// The most elements that get plots of their own.
const FEATURED: usize = 24;
/// Those plots read at most this many draws of a chain.
const PLOTTED_DRAWS: usize = 2000;

impl Trace {
    /// Writes one HTML page, with no scripts and no other files: the verdict, the summary, density,
    /// trace and rank plots, intervals, divergences, and whatever predictive checks the trace allows.
    pub fn report(&self, path: impl AsRef<Path>) -> Result<()> {
        let page = render(self)?;
        write_whole(path.as_ref(), |out| Ok(out.write_all(page.as_bytes())?))
    }
}

fn render(trace: &Trace) -> Result<String> {
    let empty = Group::new("posterior");
    let group = trace.main_group().unwrap_or(&empty);
    let summary = group.summary();
    if let Some(failure) = summary.failures.first() {
        return Err(Error::new(ErrorKind::Storage, failure));
    }
    let fit = Fit { trace, group, summary: &summary, selection: Selection::thinned(group, PLOTTED_DRAWS) };
    let (featured, divergent) = (fit.featured()?, divergences::Divergent::find(&fit)?);
    let mut page = Page::default();
    overview::verdict(&mut page, &fit, divergent.as_ref());
    overview::summary(&mut page, &fit);
    chains::section(&mut page, &fit, &featured, divergent.as_ref())?;
    intervals::section(&mut page, &fit)?;
    divergences::section(&mut page, &fit, &featured, divergent.as_ref())?;
    predictive::section(&mut page, trace)?;
    let title = trace.attribute("model").map_or("Fit".to_owned(), ToString::to_string);
    Ok(page.finish(&title, &overview::facts(trace)))
}

/// What the sections share.
struct Fit<'a> {
    trace: &'a Trace,
    /// The posterior, or else the first group of draws.
    group: &'a Group,
    summary: &'a Summary,
    selection: Selection,
}

/// An element with plots of its own.
struct Featured<'a> {
    row: &'a SummaryRow,
    array: &'a Array,
    element: usize,
    /// Its selected draws in each chain, as they are [`shown`].
    chains: Vec<Vec<f64>>,
}

impl<'a> Fit<'a> {
    fn least_ess(&self) -> f64 {
        ESS_PER_CHAIN * self.group.chains().iter().filter(|chain| chain.draws > 0).count() as f64
    }

    /// Zero for an element within all limits, and greater the further beyond them.
    fn severity(&self, row: &SummaryRow) -> f64 {
        let r_hat = (row.r_hat - 1.0) / (R_HAT_LIMIT - 1.0);
        let excess = r_hat.max(self.least_ess() / row.ess_bulk.min(row.ess_tail));
        match excess {
            _ if row.stuck => f64::INFINITY,
            _ if self.group.name() != "posterior" => 0.0,
            _ if excess > 1.0 => excess,
            _ => 0.0,
        }
    }

    fn variables(&self) -> impl Iterator<Item = (&'a Array, &'a [SummaryRow])> + use<'a> {
        let arrays = self.group.arrays.iter().filter(|array| array.is_sampled());
        arrays.zip(self.summary.by_variable()).map(|(array, (_, rows))| (array, rows))
    }

    /// Up to `most` elements, as the position of the variable and the element. Half the places go
    /// to the worst, if so many break a limit, and the variables take turns at the rest.
    fn choose(&self, most: usize, eligible: impl Fn(&SummaryRow) -> bool) -> Vec<(usize, usize)> {
        let mut candidates = Vec::new();
        for (variable, (_, rows)) in self.variables().enumerate() {
            let rows = rows.iter().enumerate().filter(|(_, row)| eligible(row));
            let candidate = |(turn, (element, row))| (self.severity(row), turn, (variable, element));
            candidates.extend(rows.enumerate().map(candidate));
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        let worst = candidates.iter().take(most / 2).take_while(|candidate| candidate.0 > 0.0).count();
        candidates[worst..].sort_by_key(|&(_, turn, place): &(f64, usize, _)| (turn, place));
        let mut chosen: Vec<_> = candidates.iter().take(most).map(|candidate| candidate.2).collect();
        chosen.sort_unstable();
        chosen
    }

    fn featured(&self) -> Result<Vec<Featured<'a>>> {
        let variables: Vec<_> = self.variables().collect();
        let feature = |(variable, element): (usize, usize)| {
            let (array, rows) = variables[variable];
            let mut chains = by_chain(&self.selection, array, element)?;
            chains.iter_mut().flatten().for_each(|draw| *draw = shown(&rows[element], *draw));
            Ok(Featured { row: &rows[element], array, element, chains })
        };
        self.choose(FEATURED, |row| row.sd != 0.0 || row.stuck).into_iter().map(feature).collect()
    }
}

/// An angle is shown within half a turn of its mean, so that the ends of a plot do not split its mass.
fn shown(row: &SummaryRow, draw: f64) -> f64 {
    if row.circular { circle::near(row.mean, draw) } else { draw }
}

fn by_chain(selection: &Selection, array: &Array, element: usize) -> Result<Vec<Vec<f64>>> {
    let mut draws = selection.column(array, element)?.into_iter();
    Ok(selection.lengths().into_iter().map(|length| draws.by_ref().take(length).collect()).collect())
}

/// At most `most` of the items, evenly spaced.
fn spaced<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> {
    items.iter().step_by(items.len().div_ceil(most).max(1))
}

fn sorted_finite(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().filter(|value| value.is_finite()).collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}
