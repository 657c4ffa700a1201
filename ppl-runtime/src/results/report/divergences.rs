//! Where the sampler diverged, and how its energy moved.

use super::fit::{Featured, Fit, PLOTTED_DRAWS};
use super::html::{Page, THIRD, key};
use crate::base::error::Result;
use crate::base::sorting::Arrange;
use crate::results::diagnostics::scan::{for_each_draw, statistic};
use crate::results::plot::draws::Draws;
use crate::results::plot::figure::Figure;
use crate::results::plot::ink::Ink;
use crate::results::plot::pairs::scatter;
use crate::results::plot::scale::Ticks;
use crate::results::plot::sheet::{Sheet, Swatch};
use crate::results::plot::window::{Window, sorted_finite};
use crate::results::trace::group::Group;

const DOTS: usize = 800;
const PAIRS: usize = 3;
const LISTED_CHAINS: usize = 16;

pub(super) fn section(page: &mut Page, fit: &Fit, featured: &[Featured]) -> Result<()> {
    let Some((divergences, stats)) = fit.divergences.as_ref().zip(fit.trace.find("sample_stats")) else {
        return Ok(());
    };
    page.section("Divergences");
    if divergences.total() == 0 {
        page.note("No draw diverged.");
    } else {
        let counts = stats.chains().iter().zip(&divergences.counts).filter(|(_, count)| **count > 0);
        let counts: Vec<_> = counts.map(|(chain, count)| format!("{count} in chain {}", chain.number)).collect();
        let more = if counts.len() > LISTED_CHAINS { ", …" } else { "" };
        page.note(format!(
            "{} diverged: {}{more}. Where they gather, the posterior curves too sharply for the sampler.<br>{}{}",
            divergences.total(),
            counts[..counts.len().min(LISTED_CHAINS)].join(", "),
            key(Ink::MAIN.faded(0.4), "draw"),
            key(Ink::ALARM, "divergent draw"),
        ));
    }
    page.add("<div class=\"grid three\">");
    if divergences.total() > 0 {
        pairs(page, featured)?;
    }
    energy(page, stats)?;
    page.add("</div>");
    Ok(())
}

/// Plots the element in whose tail the divergences lie furthest against the next few.
fn pairs(page: &mut Page, featured: &[Featured]) -> Result<()> {
    let shift = |Featured { draws, .. }: &Featured| {
        let sorted = sorted_finite(draws.values.iter().copied());
        let centred_rank = |&x: &f64| sorted.partition_point(|&y| y < x) as f64 / sorted.len().max(1) as f64 - 0.5;
        draws.divergent.iter().map(centred_rank).sum::<f64>().abs()
    };
    let mut elements = Vec::from_iter(featured.iter().map(|element| (shift(element), element)));
    elements.arrange_by(|a, b| b.0.total_cmp(&a.0));
    let Some(((_, Featured { row, draws, .. }), others)) = elements.split_first() else {
        return Ok(());
    };
    // A funnel's neck shows only on a log scale.
    let (mut y, is_wide) = (draws.clone(), !row.circular && row.eti89_ub > 1.5 * row.eti89_lb);
    if is_wide && y.ticks == Ticks::Numbers && y.values.iter().chain(&y.divergent).all(|&value| value > 0.0) {
        y.values.iter_mut().chain(&mut y.divergent).for_each(|value| *value = value.ln());
        y.name.insert_str(0, "ln ");
    }
    for (_, Featured { draws: x, .. }) in others.iter().take(PAIRS) {
        let mut figure = Figure::new(THIRD, 200.0);
        (figure.x.title, figure.x.ticks) = (x.name.clone(), x.ticks.clone());
        (figure.y.title, figure.y.ticks) = (y.name.clone(), y.ticks.clone());
        scatter(&mut figure, Ink::MAIN, x, &y, DOTS);
        page.figure("", THIRD, Sheet::new(1, [figure]))?;
    }
    Ok(())
}

/// If one step's changes are much narrower than the energy itself, the tails are hard to reach.
fn energy(page: &mut Page, stats: &Group) -> Result<()> {
    let Some(array) = statistic(stats, "energy") else {
        return Ok(());
    };
    let (mut levels, mut changes) = (Vec::new(), Vec::new());
    for (position, draws) in Draws::within(stats, array).thinned(0, PLOTTED_DRAWS, None)?.chains().enumerate() {
        let mean = draws.iter().map(|energy| energy / draws.len() as f64).sum::<f64>();
        levels.extend(draws.iter().map(|energy| energy - mean));
        let mut previous = f64::NAN;
        for_each_draw(array, position, draws.len(), |_, energy| {
            changes.push(energy - std::mem::replace(&mut previous, energy))
        })?;
    }
    let window = Window::around(&levels).including(Window::around(&changes));
    let mut figure = Figure::new(THIRD, 180.0);
    (figure.x.title, figure.y.ticks) = ("energy".to_owned(), Ticks::None);
    figure.line(Ink::SERIES[0], 1.6, window.curve(&levels));
    figure.line(Ink::SERIES[1], 1.6, window.curve(&changes));
    let mut sheet = Sheet::new(1, [figure]);
    sheet.key(Swatch::LINE, Ink::SERIES[0], "about its mean");
    sheet.key(Swatch::LINE, Ink::SERIES[1], "change in a step");
    page.figure("", THIRD, sheet)
}
