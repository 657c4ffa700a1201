//! The mean and standard deviation of one element's draws, and their Monte Carlo errors.

use std::f64::consts::PI;

use super::autocovariance::mean_of;
use super::circle::{arc_over_chord, chord};
use super::ranks::range;
use super::row::SummaryRow;
use super::scale::unit_for;

/// The effective sample size of a function of the values, or NaN.
pub(super) type Ess<'a> = &'a mut dyn FnMut(&[f64], fn(f64) -> f64) -> f64;

/// Fills in the row from two or more draws, not all equal, which it overwrites.
pub(super) fn on_a_line(row: &mut SummaryRow, draws: &mut [f64], ess: Ess) {
    let (low, high) = range(draws);
    if low.is_infinite() || high.is_infinite() {
        row.mean = low + high;
        return;
    }
    let (unit, count) = (rescale(draws, low, high), draws.len() as f64);
    // The second pass finds what rounding cost the first, which matters far from zero.
    let mean = centre(draws) + centre(draws);
    let (variance, variance_error) = mean_square(draws, ess);
    let sd = (variance * count / (count - 1.0)).sqrt();
    (row.mean, row.sd) = ((mean * unit).clamp(low, high), sd * unit);
    row.mcse_mean = sd / ess(draws, |x| x).sqrt() * unit;
    row.mcse_sd = variance_error / (2.0 * variance.sqrt()) * unit;
}

/// The same for finite angles about their mean direction. With R the length of the mean of their
/// unit vectors, the standard deviation is sqrt(-2 ln R). The errors come from the delta method.
pub(super) fn on_a_circle(row: &mut SummaryRow, direction: f64, angles: &mut [f64], ess: Ess) {
    // Chords keep the digits that 1 - cos loses.
    let mut chords: Vec<f64> = angles.iter().map(|angle| chord(angle - direction)).collect();
    let (low, high) = range(&chords);
    let unit = rescale(&mut chords, low, high);
    let (square, square_error) = mean_square(&chords, ess);
    let shortfall = 0.5 * square * unit * unit;
    let (sd, length) = ((square * arc_over_chord(shortfall)).sqrt(), (1.0 - shortfall).max(0.0));
    (row.mean, row.sd) = (direction, sd * unit);
    row.mcse_sd = square_error / (2.0 * length * sd) * unit;

    let count = angles.len() as f64;
    angles.iter_mut().for_each(|angle| *angle = (*angle - direction).sin() / unit);
    let across = (mean_of(angles, |x| x * x) * count / (count - 1.0)).sqrt();
    // No direction is less certain than one picked at random.
    row.mcse_mean = (across / ess(angles, |x| x).sqrt() / length * unit).clamp(0.0, PI / 3_f64.sqrt());
}

/// Divides by a unit, which it returns.
fn rescale(values: &mut [f64], low: f64, high: f64) -> f64 {
    let unit = unit_for(low, high);
    let factor = unit.recip();
    values.iter_mut().for_each(|value| *value *= factor);
    unit
}

/// Subtracts the mean, which it returns.
fn centre(values: &mut [f64]) -> f64 {
    let mean = mean_of(values, |value| value);
    values.iter_mut().for_each(|value| *value -= mean);
    mean
}

/// With its Monte Carlo error.
fn mean_square(values: &[f64], ess: Ess) -> (f64, f64) {
    let mean = mean_of(values, |x| x * x);
    (mean, (mean_of(values, |x| (x * x - mean).powi(2)) / ess(values, |x| x * x)).sqrt())
}
