//! Fits a normal curve to all that acts on a latent besides its own prior.
//!
//! The slopes are taken while the latent's children follow it as the current weights make them, so
//! along a random walk each fit looks further ahead than the last.

use ppl_abi::Spelling;

use super::sample::{Sample, Seen};
use crate::backends::centring::{Block, CentringMap, Weights};

/// A fitted curve peaks within this many of its own standard deviations of the draws. A flatter one
/// would throw the latent far out whenever its scale is large.
const FARTHEST_PEAK: f64 = 4.0;

/// Running means, and sums of products of deviations, of a latent and the slope there.
#[derive(Clone, Copy, Default)]
struct Line {
    count: f64,
    value: f64,
    slope: f64,
    value_squares: f64,
    slope_squares: f64,
    products: f64,
}

impl Line {
    fn add(&mut self, value: f64, slope: f64) {
        if !(value + slope).is_finite() {
            return;
        }
        self.count += 1.0;
        let (value_gap, slope_gap, share) = (value - self.value, slope - self.slope, self.count.recip());
        self.value += value_gap * share;
        self.slope += slope_gap * share;
        self.value_squares += value_gap * (value - self.value);
        self.slope_squares += slope_gap * (slope - self.slope);
        self.products += value_gap * (slope - self.slope);
    }
}

pub(super) struct Remainder {
    lines: Vec<Line>,
}

impl Remainder {
    pub fn fit(map: &mut CentringMap, sample: &Sample<'_>, weights: Option<&Weights>) -> Self {
        let (mut lines, mut seen) = (vec![Line::default(); map.dim()], Seen::new(map.dim()));
        for draw in &sample.draws {
            seen.set(map, weights, draw);
            for Block { range, spelling } in map.blocks() {
                for at in range.clone() {
                    let (location, scale, own) =
                        (draw.priors.location[at], draw.priors.scale[at], draw.priors.slope[at]);
                    let (coordinate, slope) = (draw.position[at], seen.gradient[at]);
                    match (spelling, weights.map(|_| map.roots()[at])) {
                        (Spelling::Centred, None) => lines[at].add(coordinate, slope - own),
                        (Spelling::Centred, Some(root)) => lines[at].add(coordinate, slope / (root * scale) - own),
                        (Spelling::NonCentred, root) => {
                            lines[at].add(location + scale * coordinate, (slope / root.unwrap_or(1.0) - own) / scale);
                        }
                    }
                }
            }
        }
        Self { lines }
    }

    /// Weights from how the slope falls as the latent rises, with all else free to make up for it.
    pub fn marginal(&self) -> Weights {
        self.weights(|line| -line.products / line.value_squares)
    }

    /// Weights from how much the slope varies, which is the curvature while all else stands still. It is
    /// far larger where the data fix only a sum, such as that of an intercept and a group's effect.
    pub fn conditional(&self) -> Weights {
        self.weights(|line| (-line.products / line.value_squares).max(line.slope_squares / line.count))
    }

    fn weights(&self, curvature: impl Fn(&Line) -> f64) -> Weights {
        let mut weights = Weights::non_centred(self.lines.len());
        for (at, line) in self.lines.iter().enumerate() {
            let data = curvature(line).max((line.slope / FARTHEST_PEAK).powi(2));
            let pull = line.slope + data * line.value;
            if pull.is_finite() {
                (weights.data[at], weights.pull[at]) = (data, pull);
            }
        }
        weights
    }
}
