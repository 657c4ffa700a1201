//! The top of the page: what ran, the verdict and the summary table.

use super::fit::Fit;
use super::html::{Page, flag, name, text};
use crate::results::diagnostics::estimates::R_HAT_LIMIT;
use crate::results::diagnostics::row::{COLUMNS, SummaryRow};
use crate::results::trace::groups::Trace;

const TABLE_ROWS: usize = 500;
const PROBLEMS: usize = 20;

/// One line of markup.
pub(super) fn facts(trace: &Trace) -> String {
    let lengths = || trace.chains().iter().map(|chain| chain.draws);
    let (shortest, longest) = (lengths().min().unwrap_or(0), lengths().max().unwrap_or(0));
    let draws = if shortest == longest { longest.to_string() } else { format!("{shortest} to {longest}") };
    let chains = trace.chains().len();
    let mut facts = vec![format!("{chains} chain{} of {draws} draws", if chains == 1 { "" } else { "s" })];
    for attribute in ["sampler", "backend", "seed"] {
        let value = trace.attribute(attribute).map(|value| text(&value.to_string(), 40));
        facts.extend(value.map(|value| format!("{attribute} {value}")));
    }
    facts.extend(trace.attribute("dropped_rows").map(|rows| format!("dropped rows {}", text(&rows.to_string(), 40))));
    facts.join(" · ")
}

pub(super) fn verdict(page: &mut Page, fit: &Fit) {
    let verdict = fit.trace.verdict();
    let (class, headline) = match verdict.problems().len() {
        0 => ("verdict", "No problems found".to_owned()),
        1 => ("verdict bad", "This run has a problem".to_owned()),
        count => ("verdict bad", format!("This run has {count} problems")),
    };
    page.add(format!("<div class=\"{class}\"><strong>{headline}</strong>"));
    if !verdict.is_ok() {
        page.add("<ul>");
        for problem in verdict.problems().iter().take(PROBLEMS) {
            let (finding, advice) = (text(&problem.finding, 1000), text(&problem.advice, 1000));
            page.add(format!("<li>{finding}<br><span class=\"note\">{advice}</span></li>"));
        }
        page.add("</ul>");
    }
    page.add("</div>");
    if fit.group.name() != "posterior" {
        return;
    }

    let least = |figure: fn(&SummaryRow) -> f64| fit.summary.rows().iter().map(figure).fold(f64::NAN, f64::min);
    let (r_hat, bulk, tail) = (-least(|row| -row.r_hat), least(|row| row.ess_bulk), least(|row| row.ess_tail));
    let divergences = fit.divergences.as_ref().map_or(f64::NAN, |found| found.total() as f64);
    page.tiles(&[
        ("elements", fit.summary.rows().len() as f64, 0, false),
        ("divergences", divergences, 0, divergences > 0.0),
        ("largest R-hat", r_hat, 3, r_hat > R_HAT_LIMIT),
        ("smallest bulk ESS", bulk, 0, bulk < fit.least_ess()),
        ("smallest tail ESS", tail, 0, tail < fit.least_ess()),
    ]);
}

pub(super) fn summary(page: &mut Page, fit: &Fit) {
    page.section("Summary");
    let (chosen, all) = (fit.choose(TABLE_ROWS, |_| true), fit.summary.rows().len());
    if fit.group.name() != "posterior" {
        page.note(format!("Of the group {}.", name(fit.group.name())));
    }
    if chosen.len() < all {
        page.note(format!(
            "{} of {all} elements: the worst, and the first of each variable. \
             <code>summary().save_csv(..)</code> writes them all.",
            chosen.len()
        ));
    }
    let angles: Vec<&str> = fit.summary.angles().collect();
    if !angles.is_empty() {
        let angles = text(&angles.join(", "), 300);
        page.note(format!("Circular statistics, in radians, with plots centred on the mean: {angles}."));
    }
    let heads = COLUMNS.map(|column| format!("<th>{column}</th>")).concat();
    page.add(format!("<div class=\"table\"><table><thead><tr><th></th>{heads}</tr></thead><tbody>"));
    let variables: Vec<_> = fit.variables().collect();
    for (variable, element) in chosen {
        let row = &variables[variable].1[element];
        let cell = |(cell, column): (&String, &str)| {
            let is_bad = match column {
                "ess_bulk" => row.ess_bulk < fit.least_ess(),
                "ess_tail" => row.ess_tail < fit.least_ess(),
                "r_hat" => row.stuck || row.r_hat > R_HAT_LIMIT,
                _ => false,
            };
            format!("<td{}>{cell}</td>", flag(is_bad && fit.severity(row) > 0.0))
        };
        let cells: String = row.cells().iter().zip(COLUMNS).map(cell).collect();
        page.add(format!("<tr><td>{}</td>{cells}</tr>", name(&row.name)));
    }
    page.add("</tbody></table></div>");
}
