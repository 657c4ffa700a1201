//! The density that is climbed: the model's, non-centred, since a centred one has no top.

use crate::backends::centring::{CentringMap, Weights};
use crate::backends::evaluator::Evaluator;

pub(crate) struct Landscape<'a> {
    pub evaluator: &'a mut dyn Evaluator,
    map: Option<(CentringMap, Weights)>,
    /// The latest point and its gradient, in the model's coordinates.
    position: Vec<f64>,
    gradient: Vec<f64>,
    evaluations: usize,
}

impl<'a> Landscape<'a> {
    pub fn new(evaluator: &'a mut dyn Evaluator, map: Option<CentringMap>) -> Self {
        let dim = evaluator.dim();
        let map = map.map(|map| (map, Weights::non_centred(dim)));
        Self { evaluator, map, position: vec![0.0; dim], gradient: vec![0.0; dim], evaluations: 0 }
    }

    pub fn evaluations(&self) -> usize {
        self.evaluations
    }

    pub(super) fn coordinates_of(&mut self, in_model: &[f64]) -> Vec<f64> {
        let mut own = in_model.to_vec();
        if let Some((map, weights)) = &mut self.map {
            let priors = map.priors(in_model);
            map.centre(weights, in_model, &priors, &mut own);
        }
        own
    }

    pub(super) fn latest_in_model(&self) -> &[f64] {
        &self.position
    }

    /// The log density, which is minus infinity wherever a chain could not begin.
    pub(super) fn height(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        self.evaluations += 1;
        let height = match &mut self.map {
            Some((map, weights)) => {
                let log_jacobian = map.uncentre(weights, position, &mut self.position);
                let logp = self.evaluator.logp_grad(&self.position, &mut self.gradient);
                map.pull_back(weights, position, &self.gradient, gradient);
                logp + log_jacobian
            }
            None => {
                self.position.copy_from_slice(position);
                self.evaluator.logp_grad(position, gradient)
            }
        };
        let mut all = gradient.iter().chain(&self.gradient).chain(&self.position);
        if height.is_finite() && all.all(|value| value.is_finite()) { height } else { f64::NEG_INFINITY }
    }
}
