//! The generated reverse-mode gradient, with rows in lanes and long sums in shards.

use std::sync::Arc;

use ppl_math::lanes::Real;
#[cfg(feature = "parallel")]
use rayon::prelude::*;

use crate::backends::evaluator::Evaluator;
use crate::program::bound::Bound;
use crate::program::kernels::{Scratch, Shard};
use crate::program::tables::RowsKernel;

/// One shard's result.
#[derive(Clone)]
struct Part {
    logp: f64,
    gradient: Vec<f64>,
}

pub(crate) struct Rows<R> {
    bound: Arc<Bound>,
    zero: R,
    kernel: RowsKernel<R>,
    /// Empty if there is only one shard.
    parts: Vec<Part>,
    /// One for each run of shards that a thread takes, so memory does not grow with the shards.
    scratches: Vec<Scratch<R>>,
}

impl<R: Real> Rows<R> {
    pub fn new(bound: Arc<Bound>, zero: R, kernel: RowsKernel<R>) -> Self {
        let parts = match bound.work_plan().shards {
            1 => Vec::new(),
            count => vec![Part { logp: 0.0, gradient: vec![0.0; bound.dim()] }; count],
        };
        let scratches = vec![Scratch::default()];
        Self { bound, zero, kernel, parts, scratches }
    }

    fn compute_parts(&mut self, position: &[f64]) {
        let count = self.parts.len();
        #[cfg(feature = "parallel")]
        self.scratches.resize_with(rayon::current_num_threads().min(count), Scratch::default);
        let run = count.div_ceil(self.scratches.len());
        #[cfg(feature = "parallel")]
        let runs = self.parts.par_chunks_mut(run);
        #[cfg(not(feature = "parallel"))]
        let runs = self.parts.chunks_mut(run);
        runs.zip(&mut self.scratches).enumerate().for_each(|(number, (parts, scratch))| {
            for (index, part) in (number * run..).zip(parts) {
                let shard = Shard { index, count };
                part.logp = (self.kernel)(self.zero, &self.bound, shard, position, &mut part.gradient, scratch);
            }
        });
    }

    fn average_parts(&self, gradient: &mut [f64]) -> f64 {
        let weight = 1.0 / self.parts.len() as f64;
        let mut logp = 0.0;
        gradient.fill(0.0);
        for part in &self.parts {
            logp += weight * part.logp;
            for (total, slope) in gradient.iter_mut().zip(&part.gradient) {
                *total += weight * slope;
            }
        }
        if logp.is_nan() { f64::NEG_INFINITY } else { logp }
    }
}

impl<R: Real> Evaluator for Rows<R> {
    fn dim(&self) -> usize {
        self.bound.dim()
    }

    fn logp_grad(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        if self.parts.is_empty() {
            let (whole, scratch) = (Shard { index: 0, count: 1 }, &mut self.scratches[0]);
            return (self.kernel)(self.zero, &self.bound, whole, position, gradient, scratch);
        }
        self.compute_parts(position);
        self.average_parts(gradient)
    }
}
