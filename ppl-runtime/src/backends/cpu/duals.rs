//! The gradient by dual numbers over the unoptimised density.

use std::sync::Arc;

use ppl_math::lanes::Dual;

use crate::backends::evaluator::Evaluator;
use crate::backends::ties::settle;
use crate::program::bound::Bound;
use crate::program::kernels::{Frame, Scratch};
use crate::program::tables::FrameKernel;

pub(crate) struct Forward {
    bound: Arc<Bound>,
    kernel: FrameKernel<Dual>,
    position: Vec<Dual>,
    terms: Vec<Dual>,
    /// An empty buffer for each variable: no pointwise log likelihood is wanted.
    values: Vec<Vec<Dual>>,
    scratch: Scratch<Dual>,
}

impl Forward {
    pub fn new(bound: Arc<Bound>, kernel: FrameKernel<Dual>) -> Self {
        Self {
            kernel,
            position: vec![Dual::default(); bound.dim()],
            terms: vec![Dual::default(); bound.info.terms.len()],
            values: vec![Vec::new(); bound.info.variables.len()],
            scratch: Scratch::default(),
            bound,
        }
    }

    /// The density, with its derivatives in up to `Dual::TANGENTS` coordinates.
    pub(super) fn pass(&mut self, position: &[f64], coordinates: impl Iterator<Item = usize>) -> Dual {
        for (dual, &value) in self.position.iter_mut().zip(position) {
            *dual = Dual::constant(value);
        }
        for (tangent, coordinate) in coordinates.enumerate() {
            self.position[coordinate].tangents[tangent] = 1.0;
        }
        let zero = Dual::default();
        let mut pass = |position: &[Dual], terms: &mut [Dual]| {
            terms.fill(zero);
            let frame = Frame { position, terms, values: &mut self.values, ..Frame::default() };
            (self.kernel)(zero, &self.bound, frame, &mut self.scratch);
        };
        settle(&mut pass, &self.position, &mut self.terms);
        self.terms.iter().fold(zero, |total, &term| total + term)
    }
}

impl Evaluator for Forward {
    fn dim(&self) -> usize {
        self.position.len()
    }

    fn logp_grad(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        let mut logp = None;
        for (number, part) in gradient.chunks_mut(Dual::TANGENTS).enumerate() {
            let total = self.pass(position, (number * Dual::TANGENTS..).take(part.len()));
            part.copy_from_slice(&total.tangents[..part.len()]);
            logp = Some(total.value);
        }
        let logp = logp.unwrap_or_else(|| self.pass(position, 0..0).value);
        if logp.is_nan() { f64::NEG_INFINITY } else { logp }
    }
}
