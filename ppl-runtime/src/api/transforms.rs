//! What BridgeStan's interface asks of a model's transforms, beyond `Points`.

use std::sync::Arc;

use crate::base::error::Result;
use crate::program::bound::Bound;
use crate::program::erased::{ErasedModel, Eraser};
use crate::program::kernels::{Kernels, Scratch};
use crate::run::initial::points;

/// Positions and gradients must have `Bound::dim` coordinates, and the model must have a density.
pub struct Transforms(ErasedModel);

impl Transforms {
    pub fn of<K: Kernels>(bound: &Arc<Bound>) -> Self {
        Self(Eraser::<K>::new(bound).jacobian().initial().finish())
    }

    /// Their share of the density, with its gradient written to `gradient`.
    pub fn log_jacobian(&self, position: &[f64], gradient: &mut [f64], scratch: &mut Scratch<f64>) -> f64 {
        (self.0.jacobian().kernel)(0.0, &self.0.bound, position, gradient, scratch)
    }

    /// The position at which some of `ModelInfo::variables` have these row-major values. The others keep their
    /// coordinates in `rest`.
    pub fn unconstrain(&self, given: Vec<(usize, Vec<f64>)>, rest: &[f64]) -> Result<Vec<f64>> {
        points::unconstrain_some(&self.0, given, rest)
    }
}
