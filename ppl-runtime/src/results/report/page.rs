//! Puts the sections of a report together.

use std::io::Write;
use std::path::Path;

use super::fit::Fit;
use super::html::Page;
use super::{chains, divergences, intervals, overview, predictive};
use crate::base::error::{Error, ErrorKind, Result};
use crate::results::diagnostics::scan::Selection;
use crate::results::store::site::write_whole;
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;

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

pub(super) fn render(trace: &Trace) -> Result<String> {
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
