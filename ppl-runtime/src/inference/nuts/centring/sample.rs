//! Recent draws, seen in the coordinates that any weights would give them.

use crate::backends::centring::{CentringMap, Priors, Weights};
use crate::inference::metric::estimator::{Estimator, Moments};

/// Weights are compared on at most this many draws.
const MOST_COMPARED: usize = 48;

pub(super) struct Draw<'a> {
    pub position: &'a [f64],
    pub gradient: &'a [f64],
    pub priors: Priors,
}

pub(super) struct Sample<'a> {
    /// Oldest first.
    pub draws: Vec<Draw<'a>>,
    /// How many are from the window before the latest.
    older: usize,
}

/// A draw in the sampler's coordinates.
pub(super) struct Seen {
    pub position: Vec<f64>,
    pub gradient: Vec<f64>,
}

impl Seen {
    pub fn new(dim: usize) -> Self {
        Self { position: vec![0.0; dim], gradient: vec![0.0; dim] }
    }

    /// With no weights, the coordinates are the model's.
    pub fn set(&mut self, map: &mut CentringMap, weights: Option<&Weights>, draw: &Draw<'_>) {
        let Some(weights) = weights else {
            self.position.copy_from_slice(draw.position);
            return self.gradient.copy_from_slice(draw.gradient);
        };
        map.centre(weights, draw.position, &draw.priors, &mut self.position);
        map.pull_back(weights, &self.position, draw.gradient, &mut self.gradient);
    }
}

impl<'a> Sample<'a> {
    pub fn new(map: &mut CentringMap, history: &'a Estimator) -> Self {
        let draws =
            history.draws().map(|(position, gradient)| Draw { position, gradient, priors: map.priors(position) });
        Self { draws: draws.collect(), older: history.kept_from_older_window() }
    }

    fn compared(&self) -> impl ExactSizeIterator<Item = &Draw<'a>> {
        self.draws.iter().rev().step_by(self.draws.len().div_ceil(MOST_COMPARED).max(1))
    }

    /// The number of gradients that `misfits` pulls back.
    pub fn work_to_compare(&self) -> usize {
        self.compared().len()
    }

    /// For each coordinate, the standard deviation of the draws times that of their gradients. It is 1
    /// for an independent normal and more for all else, such as the scale in a funnel. Their sum
    /// measures the Fisher divergence from a normal that the best diagonal metric leaves.
    pub fn misfits(&self, map: &mut CentringMap, weights: Option<&Weights>) -> Vec<f64> {
        let (mut positions, mut gradients) = (Moments::new(map.dim()), Moments::new(map.dim()));
        let mut seen = Seen::new(map.dim());
        for draw in self.compared() {
            seen.set(map, weights, draw);
            positions.add(&seen.position);
            gradients.add(&seen.gradient);
        }
        (0..map.dim()).map(|at| positions.variance(at).sqrt() * gradients.variance(at).sqrt()).collect()
    }

    pub fn estimator(&self, map: &mut CentringMap, weights: Option<&Weights>, capacity: usize) -> Estimator {
        let (mut estimator, mut seen) = (Estimator::new(map.dim(), capacity), Seen::new(map.dim()));
        for (number, draw) in self.draws.iter().enumerate() {
            if number == self.older {
                estimator.begin_window();
            }
            seen.set(map, weights, draw);
            estimator.add(&seen.position, &seen.gradient, 1);
        }
        estimator
    }
}
