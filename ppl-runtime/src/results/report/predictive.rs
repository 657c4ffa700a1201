//! Replicated data against the observed, and predictions.

use super::html::{HALF, Page, WHOLE, name};
use super::intervals;
use crate::base::error::Result;
use crate::results::diagnostics::scan::sampled_arrays;
use crate::results::plot::check;
use crate::results::plot::options::Options;
use crate::results::trace::groups::Trace;

const VARIABLES_PER_GROUP: usize = 6;

pub(super) fn section(page: &mut Page, trace: &Trace) -> Result<()> {
    page.section("Predictive checks");
    let titles = [
        ("posterior_predictive", "Posterior predictive"),
        ("prior_predictive", "Prior predictive"),
        ("predictions", "Predictions"),
    ];
    let groups: Vec<_> = titles.iter().filter_map(|&(group, title)| Some((trace.find(group)?, title))).collect();
    if groups.is_empty() {
        page.note("None yet. Add them with <code>fit.extend(model.posterior_predictive(&amp;fit).run()?)?</code>.");
    }
    for (group, title) in groups {
        let mut arrays = sampled_arrays(group);
        arrays.retain(|array| array.layout.size() > 0);
        let rest = match arrays.len() {
            ..=VARIABLES_PER_GROUP => String::new(),
            all => format!("<small>the last {VARIABLES_PER_GROUP} of {all} variables</small>"),
        };
        page.add(format!("<h3>{title}{rest}</h3><div class=\"grid\">"));
        for array in &arrays[arrays.len().saturating_sub(VARIABLES_PER_GROUP)..] {
            if group.name() == "predictions" {
                intervals::figures(page, group, array, group.summary_of(&[array.name()])?.variable(array.name())?)?;
                continue;
            }
            if let Some(sheet) = page.unless_refused(check::sheet(trace, group, array, &Options::default()))? {
                let is_wide = sheet.columns() > 1;
                page.add(if is_wide { "<div class=\"wide\">" } else { "<div>" });
                page.figure(&name(array.name()), if is_wide { WHOLE } else { HALF }, sheet)?;
                page.add("</div>");
            }
        }
        page.add("</div>");
    }
    Ok(())
}
