//! Density, trace and rank plots, chain by chain.

use super::density::Window;
use super::divergences::Divergent;
use super::figure::{Figure, Ink, Side};
use super::fit::{Featured, Fit, sorted_finite, spaced};
use super::html::{Page, name};
use crate::base::error::Result;

const HEIGHT: u32 = 130;
const TRACE_POINTS: usize = 500;
const RANK_BINS: usize = 20;
const RUG_MARKS: usize = 100;

pub(super) fn section(page: &mut Page, fit: &Fit, featured: &[Featured], divergent: Option<&Divergent>) -> Result<()> {
    let chains = fit.group.chains().iter().enumerate().filter(|(_, chain)| chain.draws > 0);
    let shown: Vec<(usize, Ink)> = chains.clone().map(|chain| chain.0).zip(Ink::CHAINS).collect();
    if featured.is_empty() || shown.is_empty() {
        return Ok(());
    }
    page.section("Chains");
    let key = |&(position, ink): &(usize, Ink)| ink.key(&format!("chain {}", fit.group.chains()[position].number));
    let mut legend: String = shown.iter().map(key).collect();
    let divergences: Vec<f64> = divergent.iter().flat_map(|found| &found.places).map(|place| place.1 as f64).collect();
    if !divergences.is_empty() {
        legend += &Ink::ALARM.key("divergence");
    }
    let mut note = "Density, trace and ranks. Chains that mix share one density and have level ranks.".to_owned();
    if featured.len() < fit.summary.rows().len() {
        note +=
            &format!(" Shown: {} of {} elements, with the worst among them.", featured.len(), fit.summary.rows().len());
    }
    if shown.len() < chains.count() {
        note += &format!(" Only the first {} chains are drawn.", shown.len());
    }
    page.note(format!("{note}<br>{legend}"));

    for Featured { row, chains, .. } in featured {
        let pooled = sorted_finite(chains.iter().flatten().copied());
        let window = Window::around(&pooled);
        let mut density = Figure::new(320, HEIGHT, Side::Nothing);
        let mut trace = Figure::new(520, HEIGHT, Side::Numbers);
        let mut ranks = Figure::new(280, HEIGHT, Side::Nothing);
        (density.x_whole, trace.x_whole, ranks.x_numbers) = (window.discrete, true, false);
        for (level, &(position, ink)) in shown.iter().enumerate() {
            let draws = &chains[position];
            density.line(ink, 1.4, window.curve(&sorted_finite(draws.iter().copied())));
            let points = draws.iter().enumerate().map(|(at, &draw)| ((at * fit.selection.stride()) as f64, draw));
            trace.line(ink.faded(0.65), 0.7, spaced(&points.collect::<Vec<_>>(), TRACE_POINTS).copied());
            draw_ranks(&mut ranks, -(level as f64), ink, draws, &pooled);
        }
        trace.rug(Ink::ALARM, spaced(&divergences, RUG_MARKS).copied());
        let [.., bulk, _, r_hat, _, _] = row.cells();
        let class = if fit.severity(row) > 0.0 { " class=\"flag\"" } else { "" };
        page.add(format!("<h3>{}<small{class}>R-hat {r_hat} · bulk ESS {bulk}</small></h3>", name(&row.name)));
        page.add(format!("<div class=\"row\">{}{}{}</div>", density.svg()?, trace.svg()?, ranks.svg()?));
    }
    Ok(())
}

/// A histogram of one chain's ranks among all draws, standing on `floor` and at most 1 high.
fn draw_ranks(figure: &mut Figure, floor: f64, ink: Ink, draws: &[f64], pooled: &[f64]) {
    const LEVEL: f64 = 0.55;
    let mut heights = [0.0; RANK_BINS];
    for &draw in draws.iter().filter(|draw| draw.is_finite()) {
        // Equal draws spread evenly over the ranks that they share.
        let rank = |count: usize| (count * RANK_BINS) as f64 / pooled.len() as f64;
        let (from, to) = (rank(pooled.partition_point(|&x| x < draw)), rank(pooled.partition_point(|&x| x <= draw)));
        for (bin, height) in heights.iter_mut().enumerate().take(to.ceil() as usize).skip(from as usize) {
            let overlap = to.min(bin as f64 + 1.0) - from.max(bin as f64);
            *height += LEVEL * overlap / (to - from) * RANK_BINS as f64 / draws.len() as f64;
        }
    }
    let shrink = (0.95 / heights.iter().copied().fold(0.0, f64::max)).min(1.0);
    let bars = heights.iter().zip(0..).flat_map(|(height, bin)| {
        let (left, right, top) = (f64::from(bin) + 0.06, f64::from(bin) + 0.94, floor + shrink * height);
        [(left, floor), (left, top), (right, top), (right, floor)]
    });
    figure.area(ink.faded(0.75), bars);
    figure.line(Ink::DARK.faded(0.6), 0.7, [0.0, RANK_BINS as f64].map(|x| (x, floor + shrink * LEVEL)));
}
