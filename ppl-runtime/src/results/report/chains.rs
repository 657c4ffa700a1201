//! Density, trace and rank plots, chain by chain.

use super::fit::{Featured, Fit};
use super::html::{Page, flag, key, name};
use crate::base::error::Result;
use crate::results::plot::chains::Chains;
use crate::results::plot::omissions::Omissions;
use crate::results::plot::sheet::Sheet;

const HEIGHT: f64 = 140.0;
const TRACE_POINTS: usize = 500;

pub(super) fn section(page: &mut Page, fit: &Fit, featured: &[Featured]) -> Result<()> {
    if featured.is_empty() || fit.group.chains().iter().all(|chain| chain.draws == 0) {
        return Ok(());
    }
    page.section("Chains");
    let chains = Chains::new(fit.group.chains(), fit.divergences.as_ref());
    let legend: String = chains.keys().iter().map(|(ink, label)| key(*ink, label)).collect();
    let mut note =
        "Density, trace and ranks, without far tails. Chains that mix share one density and have level ranks."
            .to_owned();
    if featured.len() < fit.summary.rows().len() {
        note +=
            &format!(" Shown: {} of {} elements, with the worst among them.", featured.len(), fit.summary.rows().len());
    }
    page.note(format!("{note}<br>{legend}"));

    for Featured { row, draws, .. } in featured {
        let [.., bulk, _, r_hat, _, _] = row.cells();
        let class = flag(fit.severity(row) > 0.0);
        page.add(format!("<h3>{}<small{class}>R-hat {r_hat} · bulk ESS {bulk}</small></h3>", name(&row.name)));
        let omissions = &mut Omissions::default();
        let figures = [
            chains.densities(draws, (320.0, HEIGHT), omissions),
            chains.traces(draws, (520.0, HEIGHT), TRACE_POINTS, omissions),
            chains.ranks(draws, (280.0, HEIGHT)),
        ];
        page.add("<div class=\"row\">");
        for figure in figures {
            let (width, mut sheet) = (figure.size.0, Sheet::new(1, [figure]));
            (sheet.width, sheet.height) = (Some(width), Some(HEIGHT));
            page.add(sheet.svg()?);
        }
        page.add("</div>");
    }
    Ok(())
}
