//! What `spatial` works out from a list of edges, once, when data is bound.
//!
//! Each function takes both ends of every edge and the number of areas, and gives a row-major table.

mod factor;
mod map;

use std::f64::consts::PI;

use factor::{Factor, Pattern};
use map::Map;

/// Enough for about ten digits, on maps of tens of thousands of areas.
const SERIES_TERMS: usize = 64;

/// For each area, the first area of its component.
pub(super) fn components(from: &[f64], to: &[f64], areas: usize) -> Result<Vec<f64>, String> {
    Ok(Map::new(from, to, areas)?.component.iter().map(|&first| first as f64).collect())
}

/// The factor of the intrinsic precision, and BYM2's scaling. Row `j` holds:
///
/// 0. the area that is `j`th in the reverse of the order of elimination;
/// 1. where the `multipliers` of area `j` begin;
/// 2. how many it has;
/// 3. its pivot, which is 0 for the last area of a component;
/// 4. the geometric mean of the variances in its component, or 1 for an island.
pub(super) fn elimination(from: &[f64], to: &[f64], areas: usize) -> Result<Vec<f64>, String> {
    let map = Map::new(from, to, areas)?;
    let pattern = Pattern::of(&map);
    let factor = Factor::new(&map, &pattern, 0.0);
    let scales = geometric_mean_variances(&map, &pattern, &factor);
    let row = |area: usize| {
        let (step, drawn) = (pattern.step[area], pattern.order[areas - 1 - area]);
        let entries = pattern.column(step);
        [drawn as f64, entries.start as f64, entries.len() as f64, factor.pivots[step], scales[map.component[area]]]
    };
    Ok((0..areas).flat_map(row).collect())
}

/// The entries of that factor: an area that is eliminated later, and its weight in this one's conditional mean.
pub(super) fn multipliers(from: &[f64], to: &[f64], areas: usize) -> Result<Vec<f64>, String> {
    let map = Map::new(from, to, areas)?;
    let pattern = Pattern::of(&map);
    let weights = Factor::new(&map, &pattern, 0.0).weights;
    Ok(pattern.rows.iter().zip(weights).flat_map(|(&row, weight)| [pattern.order[row] as f64, weight]).collect())
}

/// Under the constraint that a component sums to 0, at the position of its first area.
fn geometric_mean_variances(map: &Map, pattern: &Pattern, factor: &Factor) -> Vec<f64> {
    let areas = map.component.len();
    let totals = |values: &dyn Fn(usize) -> f64| {
        let mut totals = vec![0.0; areas];
        (0..areas).for_each(|area| totals[map.component[area]] += values(area));
        totals
    };
    // These hold the component's last area at 0. Subtracting the mean then moves every variance by its covariances.
    let (variances, covariances) = (factor.variances(pattern), factor.covariances_with_total(pattern));
    let (sizes, of_totals) = (totals(&|_| 1.0), totals(&|area| covariances[pattern.step[area]]));
    let logs = totals(&|area| {
        let (step, size) = (pattern.step[area], sizes[map.component[area]]);
        (variances[step] - 2.0 * covariances[step] / size + of_totals[map.component[area]] / (size * size)).ln()
    });
    logs.iter().zip(sizes).map(|(log, size)| if size > 1.0 { (log / size).exp() } else { 1.0 }).collect()
}

/// The log determinant of the proper precision, as a function of `alpha`: an `offset`, the `count` of components that
/// are not islands, and the coefficients of a Chebyshev series.
///
/// Without `count * ln(1 - alpha)`, it is smooth in `ln(1 - alpha + offset)` for any offset below the spectral gap.
/// The series is in that, scaled to run from -1 to 1. Eigenvalues would do as well, at a cost cubic in the areas.
pub(super) fn determinant_series(from: &[f64], to: &[f64], areas: usize) -> Result<Vec<f64>, String> {
    let map = Map::new(from, to, areas)?;
    let (pattern, offset) = (Pattern::of(&map), map.least_spectral_gap);
    let is_island = |step: usize| map.neighbours[pattern.order[step]].is_empty();
    let steps = Vec::from_iter((0..areas).filter(|&step| !is_island(step)));
    let count = steps.iter().filter(|&&step| pattern.column(step).is_empty()).count() as f64;
    let angles = Vec::from_iter((0..SERIES_TERMS).map(|node| PI * (node as f64 + 0.5) / SERIES_TERMS as f64));
    let values = Vec::from_iter(angles.iter().map(|angle| {
        let slack = offset * (0.5 * (1.0 + angle.cos()) * offset.recip().ln_1p()).exp_m1();
        let pivots = Factor::new(&map, &pattern, slack).pivots;
        steps.iter().map(|&step| pivots[step].ln()).sum::<f64>() - count * slack.ln()
    }));
    let coefficient = |degree: usize| {
        let total: f64 = angles.iter().zip(&values).map(|(angle, value)| value * (degree as f64 * angle).cos()).sum();
        total * if degree == 0 { 1.0 } else { 2.0 } / SERIES_TERMS as f64
    };
    Ok([offset, count].into_iter().chain((0..SERIES_TERMS).map(coefficient)).collect())
}
