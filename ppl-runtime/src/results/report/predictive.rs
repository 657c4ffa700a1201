//! Replicated data against the observed, and predictions.

use super::density::Window;
use super::figure::{Figure, Ink, Side};
use super::fit::{sorted_finite, spaced};
use super::html::{Page, name};
use super::intervals;
use crate::base::error::Result;
use crate::results::diagnostics::circle;
use crate::results::diagnostics::ranks::quantile;
use crate::results::diagnostics::scan::{Selection, sampled_arrays};
use crate::results::trace::array::{Array, Block};
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;

const VARIABLES_PER_GROUP: usize = 6;
const REPLICATES: usize = 30;
const INTERVALS: usize = 150;
const INTERVAL_DRAWS: usize = 1000;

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
                intervals::figures(page, array, group.summary_of(&[array.name()])?.variable(array.name())?)?;
                continue;
            }
            let observed = trace.find("observed_data").and_then(|data| data.find(array.name()));
            let observed = observed.filter(|data| data.shape() == &array.shape()[2..]).map(Array::fetch).transpose()?;
            let observed: Option<Vec<f64>> =
                observed.map(|values| (0..values.len()).map(|at| values.real(at)).collect());
            overlay(page, group, array, observed.as_deref())?;
            if let Some(observed) = observed.filter(|observed| observed.len() > 1) {
                pointwise(page, group, array, &observed)?;
            }
        }
        page.add("</div>");
    }
    Ok(())
}

/// The distribution of the data among those of whole replicated data sets.
fn overlay(page: &mut Page, group: &Group, array: &Array, observed: Option<&[f64]>) -> Result<()> {
    let mut replicates = Vec::new();
    if array.draw_size() == 1 {
        replicates.push(sorted_finite(Selection::thinned(group, INTERVAL_DRAWS).column(array, 0)?));
    } else {
        let selection = Selection::thinned(group, REPLICATES);
        let draws = selection
            .lengths()
            .into_iter()
            .enumerate()
            .flat_map(|(chain, count)| (0..count).map(move |at| (chain, at)));
        for &(chain, at) in spaced(&draws.collect::<Vec<_>>(), REPLICATES) {
            let (draw, mut values) = (at * selection.stride(), Vec::new());
            let block = Block { elements: 0..array.draw_size(), chains: vec![(chain, draw..draw + 1)], stride: 1 };
            array.read_block(&block, &mut values)?;
            // Like is compared with like: no replicate counts where the data has a gap.
            let is_seen = |&(at, _): &(usize, f64)| observed.is_none_or(|observed| !observed[at].is_nan());
            replicates.push(sorted_finite(values.into_iter().enumerate().filter(is_seen).map(|pair| pair.1)));
        }
    }
    let mut data = sorted_finite(observed.into_iter().flatten().copied());
    if array.layout.circular {
        let centre = circle::mean_direction(&replicates.concat());
        for angles in replicates.iter_mut().chain([&mut data]) {
            *angles = sorted_finite(angles.iter().map(|&angle| circle::near(centre, angle)));
        }
    }
    let mut window = Window::around(&sorted_finite(replicates.iter().flat_map(|values| spaced(values, 2000)).copied()));
    if !data.is_empty() {
        window = window.including(Window::around(&data));
    }
    let mut figure = Figure::new(540, 220, Side::Nothing);
    figure.x_whole = window.discrete;
    let ink = Ink::MAIN.faded(if replicates.len() == 1 { 1.0 } else { 0.3 });
    replicates.iter().for_each(|values| figure.line(ink, 1.0, window.curve(values)));
    match data[..] {
        [only] => figure.dots(Ink::DARK, 4.0, [(only, 0.0)]),
        _ => figure.line(Ink::DARK, 2.2, window.curve(&data)),
    }
    let legend = ink.key("replicated") + &if data.is_empty() { String::new() } else { Ink::DARK.key("observed") };
    page.figure(&format!("{}<small>{legend}</small>", name(array.name())), &figure.svg()?);
    Ok(())
}

/// Observations against their own intervals, in order of the predicted median.
fn pointwise(page: &mut Page, group: &Group, array: &Array, observed: &[f64]) -> Result<()> {
    let seen: Vec<usize> = (0..observed.len()).filter(|&at| observed[at].is_finite()).collect();
    let selection = Selection::thinned(group, (INTERVAL_DRAWS / group.chains().len().max(1)).max(1));
    let mut points = Vec::new();
    for &element in spaced(&seen, INTERVALS) {
        let (mut draws, mut value) = (selection.column(array, element)?, observed[element]);
        if array.layout.circular {
            value = circle::near(circle::unwrap(&mut draws), value);
        }
        let draws = sorted_finite(draws);
        let mean = draws.iter().map(|draw| draw / draws.len() as f64).sum::<f64>();
        points.push(([0.055, 0.5, 0.945].map(|probability| quantile(&draws, probability)), mean, value));
    }
    points.sort_by(|a, b| a.0[1].total_cmp(&b.0[1]).then(a.1.total_cmp(&b.1)));
    let (mut figure, mut inside) = (Figure::new(540, 220, Side::Numbers), 0);
    figure.x_numbers = false;
    let width = (300.0 / points.len() as f64).min(8.0);
    for (&([low, _, high], _, value), place) in points.iter().zip(0..) {
        let (place, covered) = (f64::from(place), (low..=high).contains(&value));
        inside += usize::from(covered);
        figure.line(Ink::MAIN.faded(0.3), width, [(place, low), (place, high)]);
        figure.dots(if covered { Ink::DARK } else { Ink::ALARM }, (0.5 * width).max(1.8), [(place, value)]);
    }
    let sampled = if points.len() < seen.len() { " evenly picked" } else { "" };
    let caption = format!("{inside} of {}{sampled} observations lie in their 89% intervals", points.len());
    page.figure(&format!("{}<small>{caption}</small>", name(array.name())), &figure.svg()?);
    Ok(())
}
