//! What the last few steps of a climb say of the density's curvature (L-BFGS).

use std::collections::VecDeque;

use super::vectors::{add_multiple, dot};

/// One step, and how much the gradient fell over it.
#[derive(Clone)]
pub(crate) struct Secant {
    pub step: Vec<f64>,
    pub fall: Vec<f64>,
    /// Their dot product, which is positive.
    pub product: f64,
}

/// An estimate of the covariance: the variances, corrected by each secant in turn.
#[derive(Clone)]
pub(crate) struct Curvature {
    pub variances: Vec<f64>,
    /// Oldest first.
    pub secants: VecDeque<Secant>,
    remembered: usize,
}

impl Curvature {
    pub fn new(dim: usize, remembered: usize) -> Self {
        Self { variances: vec![1.0; dim], secants: VecDeque::new(), remembered }
    }

    /// Passes over a step along which the log density is not concave.
    pub fn learn(&mut self, step: Vec<f64>, fall: Vec<f64>) {
        let product = dot(&step, &fall);
        let entries = || self.variances.iter().zip(step.iter().zip(&fall));
        let falls: f64 = entries().map(|(variance, (_, fall))| variance * fall * fall).sum();
        let steps: f64 = entries().map(|(variance, (step, _))| step * step / variance).sum();
        // The diagonal update of Gilbert and Lemaréchal (1989).
        let updated = entries().map(|(variance, (step, fall))| {
            let kept = (1.0 - step * step / (variance * steps)).max(0.0);
            product / (falls / variance * kept + fall * fall)
        });
        let variances: Vec<f64> = updated.collect();
        if !variances.iter().all(|variance| variance.is_normal() && *variance > 0.0) {
            return;
        }
        self.variances = variances;
        if self.secants.len() == self.remembered {
            self.secants.pop_front();
        }
        self.secants.push_back(Secant { step, fall, product });
    }

    /// The covariance times `gradient`, which is the step to the top of a normal density.
    pub fn newton_step(&self, gradient: &[f64]) -> Vec<f64> {
        let (mut result, mut shares) = (gradient.to_vec(), Vec::new());
        for Secant { step, fall, product } in self.secants.iter().rev() {
            let share = dot(step, &result) / product;
            add_multiple(&mut result, -share, fall);
            shares.push(share);
        }
        result.iter_mut().zip(&self.variances).for_each(|(entry, variance)| *entry *= variance);
        for (Secant { step, fall, product }, share) in self.secants.iter().zip(shares.into_iter().rev()) {
            let missing = share - dot(fall, &result) / product;
            add_multiple(&mut result, missing, step);
        }
        result
    }
}
