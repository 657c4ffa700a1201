//! How well the fit predicts each observation from the others.

use super::fit::Fit;
use super::html::{HALF, Page, text};
use crate::base::error::Result;
use crate::base::sorting::Arrange;
use crate::results::comparison::loo::Loo;
use crate::results::comparison::smoothing::greatest_good_k;
use crate::results::plot::draws::index_of;
use crate::results::plot::figure::Figure;
use crate::results::plot::forest::rows;
use crate::results::plot::ink::Ink;
use crate::results::plot::scale::Ticks;
use crate::results::plot::sheet::Sheet;
use crate::results::plot::thinning::with_outliers;
use crate::results::trace::group::Group;

const DOTS: usize = 1000;
const NAMED: usize = 12;

pub(super) fn section(page: &mut Page, fit: &Fit) -> Result<()> {
    if fit.group.name() != "posterior" {
        return Ok(());
    }
    page.section("LOO");
    let Some(group) = fit.trace.find("log_likelihood") else {
        page.note("No log likelihood yet. For leave-one-out cross-validation, sample with <code>.log_likelihood(true)</code>, or print <code>model.loo(&amp;fit).run()?</code>.");
        return Ok(());
    };
    let Some(loo) = page.unless_refused(fit.trace.loo())? else {
        return Ok(());
    };
    let draws: usize = group.chains().iter().map(|chain| chain.draws).sum();
    let (shapes, limit) = (loo.pareto_k.to_f64(), greatest_good_k(draws));
    // Where no tail could be fitted, nothing speaks for the estimate.
    let severity = |row: usize| if shapes[row].is_nan() { f64::INFINITY } else { shapes[row] };
    let mut high = Vec::from_iter((0..shapes.len()).filter(|&row| severity(row) > limit));
    high.arrange_by(|&a, &b| severity(b).total_cmp(&severity(a)));
    page.tiles(&[
        ("elpd", loo.elpd, 1, false),
        ("its standard error", loo.se, 1, false),
        ("p_loo", loo.p_loo, 1, false),
        ("observations", shapes.len() as f64, 0, false),
        (&format!("with Pareto k above {limit:.2}"), high.len() as f64, 0, !high.is_empty()),
    ]);
    loo.warnings().iter().take(NAMED).for_each(|warning| page.note(format!("Warning: {}.", text(warning, 1000))));

    page.add("<div class=\"grid\">");
    page.figure("Pareto k<small>above the line, an estimate is unreliable</small>", HALF, by_row(&shapes, limit))?;
    if !high.is_empty() {
        high.truncate(NAMED);
        let label =
            |&row: &usize| row_name(&loo, group, row) + if shapes[row].is_finite() { "" } else { " (no estimate)" };
        let mut figure = rows(&Vec::from_iter(high.iter().map(label)), 220.0, 1);
        "Pareto k".clone_into(&mut figure.x.title);
        figure.vertical(Ink::DARK.faded(0.7), 1.0, limit);
        figure.dots(Ink::ALARM, 3.2, high.iter().zip(0..).map(|(&row, level)| (shapes[row], -f64::from(level))));
        page.figure("The highest", HALF, Sheet::new(1, [figure]))?;
    }
    page.add("</div>");
    Ok(())
}

fn by_row(shapes: &[f64], limit: f64) -> Sheet {
    let mut figure = Figure::new(HALF, 190.0);
    (figure.x.ticks, figure.x.title) = (Ticks::Whole, "observation".to_owned());
    figure.horizontal(Ink::DARK.faded(0.7), 1.0, limit);
    let points =
        shapes.iter().enumerate().filter(|(_, shape)| shape.is_finite()).map(|(row, &shape)| (row as f64, shape));
    let (high, low): (Vec<_>, Vec<_>) = points.partition(|point| point.1 > limit);
    let radius = if shapes.len() > 200 { 1.8 } else { 3.0 };
    figure.dots(Ink::MAIN.faded(0.6), radius, with_outliers(&low, DOTS));
    figure.dots(Ink::ALARM, radius + 0.4, with_outliers(&high, DOTS / 4));
    Sheet::new(1, [figure])
}

/// The labels of several variables' observations are whole names already, as are those of data with gaps.
fn row_name(loo: &Loo, group: &Group, row: usize) -> String {
    match (&group.arrays[..], index_of(&loo.pareto_k, row)) {
        ([only], None) => only.name().to_owned(),
        ([only], Some(index)) if !index.starts_with(&format!("{}[", only.name())) => {
            format!("{}[{index}]", only.name())
        }
        (_, index) => index.unwrap_or_default(),
    }
}
