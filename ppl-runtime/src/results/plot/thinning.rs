//! Keeps pictures small however many values they stand for.

use std::collections::HashSet;

use super::axis::Axis;
use super::canvas::Point;
use crate::base::sorting::Arrange;

/// A sequence from 0 to 1 that fills the range evenly and never repeats.
pub(super) fn scattered(index: usize) -> f64 {
    (index as f64 * 0.618_033_988_749_895).fract()
}

/// At most `most` rising positions below `count`, one from each equal stretch. A fixed stride could meet only one
/// column of a matrix, or one day of the week.
pub(crate) fn positions(count: usize, most: usize) -> impl Iterator<Item = usize> {
    let kept = count.min(most);
    let start = move |stretch: usize| (stretch as u128 * count as u128 / kept as u128) as usize;
    (0..kept).map(move |at| start(at) + (scattered(at) * (start(at + 1) - start(at)) as f64) as usize)
}

/// At most `most` of the items, spread over all.
pub(crate) fn spaced<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> {
    positions(items.len(), most).map(|at| &items[at])
}

/// About `most` finite points, and then one for each part of the frame whose points were all passed over, so that
/// no outlier is lost.
pub(crate) fn with_outliers(points: &[Point], most: usize) -> Vec<Point> {
    const CELLS: f64 = 40.0;
    if points.len() <= most {
        return points.to_vec();
    }
    let (x, y) = (Axis::spanning(points.iter().map(|p| p.0)), Axis::spanning(points.iter().map(|p| p.1)));
    let cell = |point: &Point| ((x.share(point.0) * CELLS) as u8, (y.share(point.1) * CELLS) as u8);
    let mut kept = Vec::from_iter(spaced(points, most).copied());
    let mut seen: HashSet<_> = kept.iter().map(cell).collect();
    kept.extend(points.iter().filter(|point| seen.insert(cell(point))));
    kept
}

/// At most `most` points of a series, with the least and the greatest of each stretch, so that no spike is lost.
pub(super) fn extremes(values: &[f64], most: usize) -> Vec<(usize, f64)> {
    let width = if values.len() <= most { 1 } else { values.len().div_ceil((most / 2).max(1)) };
    let of_stretch = |(stretch, values): (usize, &[f64])| {
        let finite = || (stretch * width..).zip(values.iter().copied()).filter(|(_, value)| !value.is_nan());
        let by_value = |a: &(usize, f64), b: &(usize, f64)| a.1.total_cmp(&b.1);
        let mut ends = [finite().min_by(by_value), finite().max_by(by_value)]
            .map(|end| end.unwrap_or((stretch * width, f64::NAN)));
        ends.arrange_by_key(|end| end.0);
        ends.into_iter().take(width)
    };
    values.chunks(width).enumerate().flat_map(of_stretch).collect()
}
