//! The unoptimised density at one point, term by term.

use std::sync::Arc;

use super::Model;
use super::bound::Bound;
use super::kernels::{Failures, Frame, Scratch};

/// A model's `Kernels::reference` on plain numbers.
#[derive(Clone)]
pub(crate) struct Reference {
    pub bound: Arc<Bound>,
    pub kernel: fn(f64, &Bound, Frame<'_, f64>, &mut Scratch<f64>),
}

/// Each term's log density at a point, and the conditions that are broken there.
pub(crate) struct Terms {
    pub values: Vec<f64>,
    pub broken: Vec<String>,
}

impl Reference {
    pub fn new<M: Model>(model: &M) -> Self {
        Self { bound: model.bound().clone(), kernel: M::reference::<f64> }
    }

    pub fn terms(&self, position: &[f64]) -> Terms {
        let info = self.bound.info;
        let mut values = vec![0.0; info.terms.len()];
        let mut failures = Failures::default();
        let frame = Frame {
            position,
            values: &mut vec![Vec::new(); info.variables.len()],
            terms: &mut values,
            failures: Some(&mut failures),
            ..Frame::default()
        };
        (self.kernel)(0.0, &self.bound, frame, &mut Scratch::default());
        let broken = failures.messages(info);
        Terms { values, broken }
    }
}
