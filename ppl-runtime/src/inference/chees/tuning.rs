//! What warm-up learns from all the chains at once: scales, a step size, and how long to travel.
//!
//! The criterion of ChEES is the change in the squared distance from the posterior's centre. Among many
//! coordinates it hardly feels one slow direction, so that is found by itself and sets the least time.

use super::options::Chees;
use crate::backends::ensemble::{Outcome, Totals, Transition};
use crate::inference::nuts::angles::Angles;

/// The longest travel time that maximises the criterion for a standard normal: half the first root of `tan x = x`.
const BEST_TIME: f64 = 2.2467;
/// The criterion may ask for up to this many times the slowest direction's time, as heavy tails need.
const MOST_STRETCH: f64 = 3.0;
/// How far the logarithm of that stretch moves in a typical draw.
const STRETCH_RATE: f64 = 0.025;
/// Averages remember about the latest one part in this many of warm-up.
const MEMORY: f64 = 8.0;
/// The last part of warm-up tunes the step size alone.
const LAST_SHARE: f64 = 0.15;
/// A chain counts as accepting at least this often, or one divergence would bring the harmonic mean to 0.
const LEAST_ACCEPTANCE: f64 = 0.01;
/// Leapfrog steps on a standard normal are unstable beyond this.
const LARGEST_STEP: f64 = 2.0;

pub(super) struct Tuning {
    options: Chees,
    tune: usize,
    angles: Angles,
    scales: Vec<f64>,
    centre: Vec<f64>,
    /// The direction in which the chains spread most, in units of the scales, and the log of their variance along it.
    axis: Vec<f64>,
    log_variance: f64,
    log_stretch: f64,
    /// The recent mean square of the criterion's slope.
    slope_squared: f64,
    log_step: f64,
    /// The sum of its values in the last part of warm-up.
    last_log_steps: f64,
}

/// The van der Corput sequence, which covers the unit interval more evenly than random numbers do.
fn jitter(draw: usize) -> f64 {
    (draw as u64 + 1).reverse_bits() as f64 / 2_f64.powi(64)
}

/// Gives it a length of 1, unless it has none.
fn normalise(vector: &mut [f64]) -> bool {
    let length = vector.iter().map(|x| x * x).sum::<f64>().sqrt();
    vector.iter_mut().for_each(|x| *x /= length);
    length.is_normal()
}

impl Tuning {
    pub fn new(options: Chees, dim: usize, tune: usize, angles: Angles) -> Self {
        // Irregular, so that no symmetry of a model leaves it at right angles to the slowest direction.
        let mut axis = Vec::from_iter((0..dim).map(|at| jitter(at) - 0.3));
        normalise(&mut axis);
        Self {
            scales: vec![1.0; dim],
            centre: vec![0.0; dim],
            log_variance: 0.0,
            log_stretch: 0.0,
            slope_squared: 0.0,
            log_step: (0.25 / (dim as f64).powf(0.25)).ln(),
            last_log_steps: 0.0,
            options,
            tune,
            angles,
            axis,
        }
    }

    pub fn step_size(&self) -> f64 {
        self.log_step.exp()
    }

    /// Each transition travels for a part of this time.
    pub fn longest_time(&self) -> f64 {
        let time = BEST_TIME * (0.5 * self.log_variance.max(0.0) + self.log_stretch).exp();
        time.min(self.options.max_steps as f64 * self.step_size())
    }

    fn steps(&self, draw: usize) -> usize {
        let steps = (jitter(draw) * self.longest_time() / self.step_size()).ceil() as usize;
        // The first scales and step sizes are too poor to deserve long trajectories.
        let most = if draw < self.tune { self.options.max_steps.min(4 * (draw + 1)) } else { self.options.max_steps };
        steps.clamp(1, most)
    }

    /// An angle may wander round its circle without end, so it counts in no distance.
    fn weights(&self) -> Vec<f64> {
        let mut weights = Vec::from_iter(self.scales.iter().map(|scale| scale.recip()));
        self.angles.coordinates().iter().for_each(|&at| weights[at] = 0.0);
        weights
    }

    pub fn transition(&self, draw: usize) -> Transition {
        let weights = self.weights();
        Transition {
            number: draw,
            steps: self.steps(draw),
            step_size: self.step_size(),
            scales: self.scales.clone(),
            centre: self.centre.clone(),
            axis: self.axis.iter().zip(&weights).map(|(along, weight)| along * weight).collect(),
            weights,
        }
    }

    /// Takes what the transition for a draw of warm-up did.
    pub fn learn(&mut self, draw: usize, outcomes: &[Outcome], totals: &[Totals]) {
        let last_draws = (LAST_SHARE * self.tune as f64).ceil();
        if (draw as f64) < self.tune as f64 - last_draws {
            let rate = MEMORY / (MEMORY + draw as f64 + 1.0);
            self.learn_stretch(draw, outcomes);
            self.learn_axis(outcomes, totals, rate);
            self.learn_metric(outcomes, totals, rate);
            return self.learn_step(draw, outcomes);
        }
        self.learn_step(draw, outcomes);
        self.last_log_steps += self.log_step;
        if draw + 1 == self.tune {
            self.log_step = self.last_log_steps / last_draws;
        }
    }

    fn learn_step(&mut self, draw: usize, outcomes: &[Outcome]) {
        let target = self.options.target_accept;
        let tries: f64 = outcomes.iter().map(|outcome| outcome.acceptance.max(LEAST_ACCEPTANCE).recip()).sum();
        let gain = 0.35 / (1.0 - target) * (1.0 + draw as f64 / 10.0).sqrt().recip().max(0.15);
        let change = (gain * (outcomes.len() as f64 / tries - target)).clamp(-0.7, 0.7);
        self.log_step = (self.log_step + change).clamp(f64::MIN_POSITIVE.sqrt().ln(), LARGEST_STEP.ln());
    }

    /// Climbs the criterion, by steps of about equal size whatever its units.
    fn learn_stretch(&mut self, draw: usize, outcomes: &[Outcome]) {
        let time = self.steps(draw) as f64 * self.step_size();
        let slope = time * outcomes.iter().map(|outcome| outcome.acceptance * outcome.gain).sum::<f64>();
        if !(slope * slope).is_normal() {
            return;
        }
        // A far start gives huge slopes, which would silence the later ones if they were remembered in full.
        self.slope_squared = (0.9 * self.slope_squared + 0.1 * slope * slope).min(1e6 * slope * slope);
        let change = STRETCH_RATE * slope / self.slope_squared.sqrt();
        self.log_stretch = (self.log_stretch + change).clamp(0.0, MOST_STRETCH.ln());
    }

    /// A damped step of the power method.
    fn learn_axis(&mut self, outcomes: &[Outcome], totals: &[Totals], rate: f64) {
        let count = outcomes.len() as f64;
        let mean = outcomes.iter().map(|outcome| outcome.projection).sum::<f64>() / count;
        let variance = outcomes.iter().map(|outcome| (outcome.projection - mean).powi(2)).sum::<f64>() / (count - 1.0);
        let pull = |(total, weight): (&Totals, f64)| (total.position_by_projection - total.position * mean) * weight;
        let mut pull = Vec::from_iter(totals.iter().zip(self.weights()).map(pull));
        if variance.is_normal() && normalise(&mut pull) {
            self.log_variance += rate * (variance.ln() - self.log_variance);
            self.axis.iter_mut().zip(pull).for_each(|(along, pull)| *along += rate * (pull - *along));
            normalise(&mut self.axis);
        }
    }

    /// The scales that minimise the Fisher divergence from a standard normal. For a normal coordinate
    /// they are right however little the chains have spread.
    pub fn learn_metric(&mut self, outcomes: &[Outcome], totals: &[Totals], rate: f64) {
        let count = outcomes.len() as f64;
        let variance = |sum: f64, squares: f64| (squares - sum * sum / count) / (count - 1.0);
        for ((total, scale), centre) in totals.iter().zip(&mut self.scales).zip(&mut self.centre) {
            *centre = total.origin + total.position / count;
            let spread = variance(total.position, total.position_squared).sqrt();
            let balanced = (spread / variance(total.slope, total.slope_squared).sqrt()).sqrt();
            // Where the slope is constant, only the spread is left to go by.
            if let Some(found) = [balanced, spread].into_iter().find(|found| found.is_normal()) {
                *scale *= (found / *scale).powf(rate);
            }
        }
        self.angles.limit(&mut self.scales);
    }
}
