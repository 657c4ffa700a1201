//! Angles, in radians. The statistics are those of Fisher (1993), "Statistical Analysis of Circular Data".

use std::f64::consts::{PI, TAU};

/// The direction of the mean of the finite angles' unit vectors, from -π to π.
pub(crate) fn mean_direction(angles: &[f64]) -> f64 {
    let vectors = angles.iter().filter(|angle| angle.is_finite()).map(|angle| angle.sin_cos());
    let (sines, cosines) = vectors.fold((0.0, 0.0), |(sines, cosines), (sin, cos)| (sines + sin, cosines + cos));
    f64::atan2(sines, cosines)
}

/// The same direction as `angle`, within half a turn of `centre`.
pub(crate) fn near(centre: f64, angle: f64) -> f64 {
    let turns = ((angle - centre) / TAU).round();
    if turns.is_finite() && (angle - centre).abs() > PI { angle - TAU * turns } else { angle }
}

/// Cuts the circle opposite the angles' mean direction, so that they can be treated as lying on a
/// line, and returns that direction.
pub(crate) fn unwrap(angles: &mut [f64]) -> f64 {
    let centre = mean_direction(angles);
    angles.iter_mut().for_each(|angle| *angle = near(centre, *angle));
    centre
}

/// The straight distance between the ends of an arc, with its sign.
pub(crate) fn chord(arc: f64) -> f64 {
    // Halving a subnormal number would round it.
    if arc.abs() < 1e-8 { arc } else { 2.0 * (0.5 * arc).sin() }
}

/// -ln(1 - x) / x, which turns a mean squared distance in the plane into a circular variance even
/// where `x` itself has underflowed.
pub(crate) fn arc_over_chord(x: f64) -> f64 {
    if x < f64::EPSILON { 1.0 } else { -(-x.min(1.0)).ln_1p() / x }
}
