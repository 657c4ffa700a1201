//! Puts the sections of a report together.

use std::io::Write;
use std::path::Path;

use super::fit::Fit;
use super::html::Page;
use super::{chains, divergences, intervals, loo, overview, predictive, prior};
use crate::base::error::{Error, ErrorKind, Result};
use crate::results::plot::divergences::Divergences;
use crate::results::store::site::write_whole;
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;

impl Trace {
    /// Writes one HTML page, with no scripts and no other files: the verdict, the summary, density,
    /// trace and rank plots, intervals, divergences, and as far as the trace allows, the prior against the
    /// posterior, predictive checks and leave-one-out cross-validation.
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
    let divergences = trace.diverging(group).map(|flags| Divergences::find(flags, group.chains())).transpose()?;
    let fit = Fit { trace, group, summary: &summary, divergences };
    let featured = fit.featured()?;
    let mut page = Page::default();
    overview::verdict(&mut page, &fit);
    overview::summary(&mut page, &fit);
    chains::section(&mut page, &fit, &featured)?;
    intervals::section(&mut page, &fit)?;
    divergences::section(&mut page, &fit, &featured)?;
    prior::section(&mut page, &fit, &featured)?;
    predictive::section(&mut page, trace)?;
    loo::section(&mut page, &fit)?;
    let title = trace.attribute("model").map_or("Fit".to_owned(), ToString::to_string);
    Ok(page.finish(&title, &overview::facts(trace)))
}
