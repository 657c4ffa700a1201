//! What warm-up learns from all the chains at once: a metric, a step size, and how long to travel.
//!
//! The criterion of ChEES is the change in the squared distance from the posterior's centre. Among many
//! coordinates it hardly feels one slow direction, so that is found by itself and sets the least time.

use std::sync::Arc;

use ppl_math::linalg::dot;

use super::options::Chees;
use super::step_sizes::StepSizes;
use crate::backends::ensemble::{Outcome, Shape, Totals, Transition};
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

pub(super) struct Tuning {
    options: Chees,
    tune: usize,
    angles: Angles,
    shape: Arc<Shape>,
    /// The first draw under its directions.
    shape_since: usize,
    centre: Vec<f64>,
    /// The direction in which the chains spread most, once the shape is undone, and the log of their variance along it.
    axis: Vec<f64>,
    log_variance: f64,
    log_stretch: f64,
    /// The recent mean square of the criterion's slope.
    slope_squared: f64,
    step_sizes: StepSizes,
}

/// The van der Corput sequence, which covers the unit interval more evenly than random numbers do.
fn jitter(draw: usize) -> f64 {
    (draw as u64 + 1).reverse_bits() as f64 / 2_f64.powi(64)
}

/// Gives it a length of 1. Returns false, and leaves it useless, if it had no length to divide by.
fn normalise(vector: &mut [f64]) -> bool {
    let length = dot(vector, vector).sqrt();
    vector.iter_mut().for_each(|x| *x /= length);
    length.is_normal()
}

impl Tuning {
    pub fn new(options: Chees, dim: usize, chains: usize, tune: usize, angles: Angles) -> Self {
        // Irregular, so that no symmetry of a model leaves it at right angles to the slowest direction.
        let mut axis = Vec::from_iter((0..dim).map(|at| jitter(at) - 0.3));
        normalise(&mut axis);
        Self {
            shape: Arc::new(Shape { scales: vec![1.0; dim], directions: Vec::new(), variances: Vec::new() }),
            shape_since: 0,
            centre: vec![0.0; dim],
            log_variance: 0.0,
            log_stretch: 0.0,
            slope_squared: 0.0,
            step_sizes: StepSizes::new(options.target_accept, dim, chains),
            options,
            tune,
            angles,
            axis,
        }
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Takes a fit that ended with `draw`. Without directions, the running averages of the scales are better.
    pub fn reshape(&mut self, draw: usize, shape: Shape) {
        if !shape.variances.is_empty() || !self.shape.variances.is_empty() {
            (self.shape, self.shape_since, self.log_variance) = (Arc::new(shape), draw + 1, 0.0);
        }
    }

    /// Each chain's, until `learn` is next called.
    pub fn step_sizes(&self) -> Vec<f64> {
        self.step_sizes.each()
    }

    fn step_size(&self) -> f64 {
        self.step_sizes.shared()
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
        let mut weights = Vec::from_iter(self.shape.scales.iter().map(|scale| scale.recip()));
        self.angles.coordinates().iter().for_each(|&at| weights[at] = 0.0);
        weights
    }

    pub fn transition(&self, draw: usize) -> Transition {
        let (weights, mut axis) = (self.weights(), self.axis.clone());
        self.undo_directions(&mut axis);
        axis.iter_mut().zip(&weights).for_each(|(along, weight)| *along *= weight);
        let (steps, step_sizes) = (self.steps(draw), self.step_sizes());
        Transition {
            number: draw,
            steps,
            step_sizes,
            shape: Arc::clone(&self.shape),
            centre: self.centre.clone(),
            weights,
            axis,
        }
    }

    fn undo_directions(&self, vector: &mut [f64]) {
        self.shape.stretch(vector, |variance| variance.sqrt().recip());
    }

    /// Takes what the transition for a draw of warm-up did.
    pub fn learn(&mut self, draw: usize, outcomes: &[Outcome], totals: &[Totals]) {
        let age = draw - self.shape_since;
        if (draw + 1) as f64 <= (1.0 - LAST_SHARE) * self.tune as f64 {
            let rate = MEMORY / (MEMORY + age as f64 + 1.0);
            self.learn_stretch(draw, outcomes);
            self.learn_axis(outcomes, totals, rate);
            self.learn_scales(outcomes, totals, rate);
            return self.step_sizes.learn(age, outcomes);
        }
        self.step_sizes.learn(age, outcomes);
        self.step_sizes.note();
        if draw + 1 == self.tune {
            self.step_sizes.settle();
        }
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
        self.undo_directions(&mut pull);
        if variance.is_normal() && normalise(&mut pull) {
            self.log_variance += rate * (variance.ln() - self.log_variance);
            self.axis.iter_mut().zip(pull).for_each(|(along, pull)| *along += rate * (pull - *along));
            normalise(&mut self.axis);
        }
    }

    /// The scales that minimise the Fisher divergence from a standard normal. For a normal coordinate
    /// they are right however little the chains have spread.
    pub fn learn_scales(&mut self, outcomes: &[Outcome], totals: &[Totals], rate: f64) {
        let count = outcomes.len() as f64;
        self.centre = totals.iter().map(|total| total.origin + total.position / count).collect();
        // Directions are measured in the scales that they were found with, and a narrow one bears no change in those.
        if !self.shape.variances.is_empty() {
            return;
        }
        let spread = |sum: f64, squares: f64| ((squares - sum * sum / count) / (count - 1.0)).sqrt();
        let scales = &mut Arc::make_mut(&mut self.shape).scales;
        for (total, scale) in totals.iter().zip(scales.iter_mut()) {
            let width = spread(total.position, total.position_squared);
            let balanced = (width / spread(total.slope, total.slope_squared)).sqrt();
            // Where the slope is constant, only the width is left to go by.
            if let Some(found) = [balanced, width].into_iter().find(|found| found.is_normal()) {
                *scale *= (found / *scale).powf(rate);
            }
        }
        self.angles.limit(scales);
    }
}
