//! Where the sampler diverged, and how its energy moved.

use super::density::Window;
use super::figure::{Figure, Ink, Point, Side};
use super::fit::{Featured, Fit, by_chain, shown, sorted_finite, spaced};
use super::html::{Page, name};
use crate::base::error::Result;
use crate::results::diagnostics::scan::{for_each_draw, statistic};
use crate::results::trace::array::Block;
use crate::results::trace::group::Group;

const KEPT_PER_CHAIN: usize = 500;
const DIVERGENT_DOTS: usize = 200;
const OTHER_DOTS: usize = 700;
const PAIRS: usize = 3;
const LISTED_CHAINS: usize = 16;

pub(super) struct Divergent<'a> {
    stats: &'a Group,
    /// For each chain.
    counts: Vec<usize>,
    /// The chain's position and the draw of some of them, spread over the run.
    pub places: Vec<(usize, usize)>,
}

impl<'a> Divergent<'a> {
    /// `None` if the sampler did not record divergences beside the posterior's draws.
    pub fn find(fit: &Fit<'a>) -> Result<Option<Self>> {
        let lengths = |group: &Group| group.chains().iter().map(|chain| chain.draws).collect::<Vec<_>>();
        let belongs = |stats: &&Group| fit.group.name() == "posterior" && lengths(stats) == lengths(fit.group);
        let stats = fit.trace.find("sample_stats").filter(belongs);
        let Some((stats, flags)) = stats.and_then(|stats| Some((stats, statistic(stats, "diverging")?))) else {
            return Ok(None);
        };
        let (mut counts, mut places) = (Vec::new(), Vec::new());
        for (position, chain) in stats.chains().iter().enumerate() {
            let (mut count, mut next, gap) = (0, 0, chain.draws / KEPT_PER_CHAIN / 4);
            for_each_draw(flags, position, chain.draws, |draw, flag| {
                count += usize::from(flag > 0.0);
                if flag > 0.0 && draw >= next {
                    places.push((position, draw));
                    next = draw + gap;
                }
            })?;
            counts.push(count);
        }
        Ok(Some(Self { stats, counts, places }))
    }

    pub fn total(&self) -> usize {
        self.counts.iter().sum()
    }
}

pub(super) fn section(page: &mut Page, fit: &Fit, featured: &[Featured], divergent: Option<&Divergent>) -> Result<()> {
    let Some(divergent) = divergent else {
        return Ok(());
    };
    page.section("Divergences");
    if divergent.total() == 0 {
        page.note("No draw diverged.");
    } else {
        let counts = divergent.stats.chains().iter().zip(&divergent.counts).filter(|(_, count)| **count > 0);
        let counts: Vec<_> = counts.map(|(chain, count)| format!("{count} in chain {}", chain.number)).collect();
        let more = if counts.len() > LISTED_CHAINS { ", …" } else { "" };
        page.note(format!(
            "{} diverged: {}{more}. Where they gather, the posterior curves too sharply for the sampler.<br>{}{}",
            divergent.total(),
            counts[..counts.len().min(LISTED_CHAINS)].join(", "),
            Ink::MAIN.faded(0.4).key("draw"),
            Ink::ALARM.key("divergent draw"),
        ));
    }
    page.add("<div class=\"grid three\">");
    pairs(page, featured, divergent)?;
    energy(page, fit, divergent.stats)?;
    page.add("</div>");
    Ok(())
}

/// Plots the element in whose tail the divergences lie furthest against the next few.
fn pairs(page: &mut Page, featured: &[Featured], divergent: &Divergent) -> Result<()> {
    if divergent.places.is_empty() {
        return Ok(());
    }
    let chains: Vec<_> =
        spaced(&divergent.places, DIVERGENT_DOTS).map(|&(chain, draw)| (chain, draw..draw + 1)).collect();
    let mut elements = Vec::new();
    for Featured { row, array, element, chains: draws } in featured {
        let (all, mut at_divergences) = (draws.concat(), Vec::new());
        let block = Block { elements: *element..element + 1, chains: chains.clone(), stride: 1 };
        array.read_block(&block, &mut at_divergences)?;
        at_divergences.iter_mut().for_each(|draw| *draw = shown(row, *draw));
        let sorted = sorted_finite(all.iter().copied());
        let centred_rank = |&x: &f64| sorted.partition_point(|&y| y < x) as f64 / sorted.len().max(1) as f64 - 0.5;
        let shift = at_divergences.iter().map(centred_rank).sum::<f64>().abs();
        elements.push((shift, row, all, at_divergences));
    }
    elements.sort_by(|a, b| b.0.total_cmp(&a.0));
    let Some(((_, y_row, y_all, y_divergent), others)) = elements.split_first() else {
        return Ok(());
    };
    // A funnel's neck shows only on a log scale.
    let is_wide = !y_row.circular && y_row.eti89_ub > 1.5 * y_row.eti89_lb;
    let positive = is_wide && y_all.iter().chain(y_divergent).all(|&y| y > 0.0);
    let y_name = if positive { "ln " } else { "" }.to_owned() + &name(&y_row.name);
    let points = |xs: &[f64], ys: &[f64]| -> Vec<Point> {
        xs.iter().zip(ys).map(|(&x, &y)| (x, if positive { y.ln() } else { y })).collect()
    };
    for (_, x_row, x_all, x_divergent) in others.iter().take(PAIRS) {
        let mut figure = Figure::new(360, 240, Side::Numbers);
        figure.dots(Ink::MAIN.faded(0.25), 2.0, spaced(&points(x_all, y_all), OTHER_DOTS).copied());
        figure.dots(Ink::ALARM.faded(0.8), 2.3, points(x_divergent, y_divergent));
        page.figure(&format!("{y_name}<small>against {}</small>", name(&x_row.name)), &figure.svg()?);
    }
    Ok(())
}

/// If one step's changes are much narrower than the energy itself, the tails are hard to reach.
fn energy(page: &mut Page, fit: &Fit, stats: &Group) -> Result<()> {
    let Some(array) = statistic(stats, "energy") else {
        return Ok(());
    };
    let (mut levels, mut changes) = (Vec::new(), Vec::new());
    for (position, draws) in by_chain(&fit.selection, array, 0)?.into_iter().enumerate() {
        let mean = draws.iter().map(|energy| energy / draws.len() as f64).sum::<f64>();
        levels.extend(draws.iter().map(|energy| energy - mean));
        let mut previous = f64::NAN;
        for_each_draw(array, position, draws.len(), |_, energy| {
            changes.push(energy - std::mem::replace(&mut previous, energy))
        })?;
    }
    let (levels, changes) = (sorted_finite(levels), sorted_finite(changes));
    let window = Window::around(&levels).including(Window::around(&changes));
    let (mut figure, inks) = (Figure::new(360, 240, Side::Nothing), [Ink::CHAINS[0], Ink::CHAINS[1]]);
    figure.line(inks[0], 1.6, window.curve(&levels));
    figure.line(inks[1], 1.6, window.curve(&changes));
    let legend = inks[0].key("about its mean") + &inks[1].key("change in a step");
    page.figure(&format!("energy<small>{legend}</small>"), &figure.svg()?);
    Ok(())
}
