//! Finds the best normal distribution along one climb.
//!
//! Where none is good, the top is usually far from the bulk, as in a hierarchy. The climb then goes on over the density
//! averaged across the fit's own width, whose top and curvature are those of the best normal distribution of all.

use ppl_math::random::Stream;

use super::draws::noise;
use super::fit::Fit;
use super::summit::ENDLESS;
use crate::backends::evaluator::Evaluator;
use crate::run::initial::approach::climb::{Climb, Effort};
use crate::run::initial::approach::landscape::Landscape;
use crate::run::initial::approach::vectors::{add_multiple, along, difference, dot, longest};

const EFFORT: Effort = Effort { small_gain: 1e-4, remembered: 8 };

/// The pairs of opposite draws by which a fit is judged, and over which the density is averaged.
const PAIRS: usize = 8;

/// A fit is judged whenever the climb has grown by this factor.
const SPACING: f64 = 1.5;

/// The exact curvature is found if it takes no more gradients than this.
const MOST_FOR_CURVATURE: usize = 320;

/// A fit whose log weights have a smaller variance is left as it is.
const GOOD_VARIANCE: f64 = 0.25;

/// How often the averaged density is climbed, and with how many steps.
const MOST_ROUNDS: usize = 4;
const STEPS_OF_A_ROUND: usize = 12;

pub(super) struct Path {
    pub fit: Fit,
    /// How many of its draws were possible, and their mean log weight less two standard errors, so that luck does not win.
    pub merit: (usize, f64),
    variance: f64,
}

impl Path {
    pub fn from(landscape: &mut Landscape<'_>, start: &[f64], max_steps: usize, seed: u64) -> Self {
        // With the same noise for all, much of the error in the merits is common to them.
        let (dim, mut climb) = (start.len(), Climb::new(landscape, start, EFFORT));
        let (trial, mut next_judged) = (opposite_pairs(seed, dim, 0), 3.0);
        let mut best = Self::judged(landscape, Fit::of(&climb), &trial);
        for steps in 1..=max_steps {
            let is_last = !climb.step(landscape) || steps == max_steps;
            if longest(climb.position()) > ENDLESS {
                return Self { merit: (0, f64::NEG_INFINITY), ..best };
            }
            if is_last || steps as f64 >= next_judged {
                best = best.or(Self::judged(landscape, Fit::of(&climb), &trial));
                next_judged = SPACING * steps as f64;
            }
            if is_last {
                break;
            }
        }
        if let Some(exact) = (2 * dim <= MOST_FOR_CURVATURE).then(|| Fit::exact(landscape, &climb)).flatten() {
            best = best.or(Self::judged(landscape, exact, &trial));
        }
        for round in 1..=MOST_ROUNDS {
            if best.variance < GOOD_VARIANCE {
                break;
            }
            let fit = averaged_fit(landscape, &best.fit, opposite_pairs(seed, dim, round));
            best = best.or(Self::judged(landscape, fit, &trial));
        }
        best
    }

    /// The better of the two.
    fn or(self, other: Self) -> Self {
        if other.merit > self.merit { other } else { self }
    }

    fn judged(landscape: &mut Landscape<'_>, fit: Fit, noise: &[f64]) -> Self {
        let (source, mut draws) = (fit.source(), noise.to_vec());
        source.place(&mut draws);
        let pairs = landscape.heights(&draws).into_iter().zip(noise.chunks(fit.mean().len()));
        let ratios = pairs.map(|(height, noise)| height + 0.5 * dot(noise, noise));
        let possible = Vec::from_iter(ratios.filter(|ratio| ratio.is_finite()));
        let count = possible.len().max(1) as f64;
        let mean = possible.iter().sum::<f64>() / count;
        let variance = possible.iter().map(|ratio| (ratio - mean).powi(2)).sum::<f64>() / count;
        let merit = (possible.len(), mean + source.log_volume() - 2.0 * (variance / PAIRS as f64).sqrt());
        Self { fit, merit, variance }
    }
}

/// Rows of standard normal noise.
fn opposite_pairs(seed: u64, dim: usize, round: usize) -> Vec<f64> {
    let stream = Stream::new(seed, "path", "");
    let half = Vec::from_iter((0..PAIRS).flat_map(|pair| noise(&stream, dim, (round, pair))));
    half.iter().copied().chain(half.iter().map(|entry| -entry)).collect()
}

fn averaged_fit(landscape: &mut Landscape<'_>, fit: &Fit, mut draws: Vec<f64>) -> Fit {
    fit.source().place(&mut draws);
    let (mean, dim) = (fit.mean(), fit.mean().len());
    let offsets = Vec::from_iter(draws.chunks(dim).map(|draw| difference(draw, mean)));
    let mut averaged = Averaged { landscape, offsets, slopes: vec![0.0; dim] };
    let mut landscape = Landscape::new(&mut averaged, None);
    let mut climb = Climb::new(&mut landscape, mean, Effort { small_gain: 0.01, ..EFFORT });
    if let Fit::OfClimb { curvature, .. } = fit {
        climb.assume(curvature.clone());
    }
    climb.steps(&mut landscape, STEPS_OF_A_ROUND);
    let exact = (4 * PAIRS * dim <= MOST_FOR_CURVATURE).then(|| Fit::exact(&mut landscape, &climb));
    exact.flatten().unwrap_or_else(|| Fit::of(&climb))
}

struct Averaged<'a, 'b> {
    landscape: &'a mut Landscape<'b>,
    offsets: Vec<Vec<f64>>,
    slopes: Vec<f64>,
}

impl Evaluator for Averaged<'_, '_> {
    fn dim(&self) -> usize {
        self.slopes.len()
    }

    fn logp_grad(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        let (share, mut height) = (1.0 / self.offsets.len() as f64, 0.0);
        gradient.fill(0.0);
        for offset in &self.offsets {
            height += share * self.landscape.height(&along(position, 1.0, offset), &mut self.slopes);
            add_multiple(gradient, share, &self.slopes);
        }
        height
    }
}
