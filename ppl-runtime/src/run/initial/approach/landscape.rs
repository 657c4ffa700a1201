//! The density that is climbed: the model's, perhaps through its centring map.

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
    /// With a map it is non-centred, since a centred density may have no top.
    pub fn new(evaluator: &'a mut dyn Evaluator, map: Option<CentringMap>) -> Self {
        let dim = evaluator.dim();
        Self::weighted(evaluator, map.map(|map| (map, Weights::non_centred(dim))))
    }

    pub fn weighted(evaluator: &'a mut dyn Evaluator, map: Option<(CentringMap, Weights)>) -> Self {
        let dim = evaluator.dim();
        Self { evaluator, map, position: vec![0.0; dim], gradient: vec![0.0; dim], evaluations: 0 }
    }

    /// A point in the model's coordinates, and the log Jacobian that `height` has beyond the model's log density.
    pub fn in_model(&mut self, position: &[f64]) -> (&[f64], f64) {
        self.position.copy_from_slice(position);
        let map = self.map.as_mut().map(|(map, weights)| map.uncentre(weights, position, &mut self.position));
        (&self.position, map.unwrap_or(0.0))
    }

    /// The log density at each of several points, one after another. Unlike `height`, it does not mind their gradients.
    pub fn heights(&mut self, positions: &[f64]) -> Vec<f64> {
        let (mut in_model, mut log_jacobians) = (Vec::with_capacity(positions.len()), Vec::new());
        for position in positions.chunks(self.position.len()) {
            let (own, log_jacobian) = self.in_model(position);
            in_model.extend_from_slice(own);
            log_jacobians.push(log_jacobian);
        }
        let mut logps = vec![0.0; log_jacobians.len()];
        self.evaluator.logp_grad_batch(&in_model, &mut vec![0.0; in_model.len()], &mut logps);
        let heights = logps.iter().zip(log_jacobians).map(|(logp, log_jacobian)| logp + log_jacobian);
        heights.map(|height| if height.is_finite() { height } else { f64::NEG_INFINITY }).collect()
    }

    pub fn evaluations(&self) -> usize {
        self.evaluations
    }

    pub(crate) fn coordinates_of(&mut self, in_model: &[f64]) -> Vec<f64> {
        let mut own = in_model.to_vec();
        if let Some((map, weights)) = &mut self.map {
            let priors = map.priors(in_model);
            map.centre(weights, in_model, &priors, &mut own);
        }
        own
    }

    pub(crate) fn latest_in_model(&self) -> &[f64] {
        &self.position
    }

    /// The log density, which is minus infinity wherever a chain could not begin.
    pub(crate) fn height(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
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
