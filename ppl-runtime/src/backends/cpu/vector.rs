//! Evaluators for the SIMD backend, where a batch may put one point in each lane.

use std::sync::Arc;

use ppl_math::lanes::simd::{Narrow, narrow, narrow_rows, wide};
use ppl_math::lanes::{Real, read_rows, write_rows};

use super::reverse::Rows;
use crate::backends::evaluator::Evaluator;
use crate::program::bound::Bound;
use crate::program::kernels::Scratch;
use crate::program::tables::{DensityTable, PointsKernel};

/// `None` on a processor without vector instructions.
pub(crate) fn open(table: &DensityTable, bound: &Arc<Bound>) -> Option<Box<dyn Evaluator>> {
    let zero = narrow()?;
    let single: Box<dyn Evaluator> = match wide() {
        Some(wide) => Box::new(Rows::new(Arc::clone(bound), wide, table.wide)),
        None => Box::new(Rows::new(Arc::clone(bound), narrow_rows(zero), table.narrow)),
    };
    // A density with sums long enough to shard fills the lanes with rows.
    let plan = bound.work_plan();
    let Some(kernel) = table.points.filter(|_| plan.points_in_lanes && plan.shards == 1) else {
        return Some(single);
    };
    Some(Box::new(Points {
        single,
        bound: Arc::clone(bound),
        zero,
        kernel,
        position: vec![zero; bound.dim()],
        gradient: vec![zero; bound.dim()],
        scratch: Scratch::default(),
    }))
}

struct Points {
    single: Box<dyn Evaluator>,
    bound: Arc<Bound>,
    zero: Narrow,
    kernel: PointsKernel<Narrow>,
    position: Vec<Narrow>,
    gradient: Vec<Narrow>,
    scratch: Scratch<Narrow>,
}

impl Evaluator for Points {
    fn dim(&self) -> usize {
        self.position.len()
    }

    fn logp_grad(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        self.single.logp_grad(position, gradient)
    }

    fn batch_width(&self) -> usize {
        Narrow::WIDTH
    }

    fn logp_grad_batch(&mut self, positions: &[f64], gradients: &mut [f64], logps: &mut [f64]) {
        let dim = self.dim();
        for (group, logps) in logps.chunks_mut(Narrow::WIDTH).enumerate() {
            let start = group * Narrow::WIDTH * dim;
            read_rows(&mut self.position, logps.len(), &positions[start..], dim);
            let logp = (self.kernel)(self.zero, &self.bound, &self.position, &mut self.gradient, &mut self.scratch);
            write_rows(&self.gradient, logps.len(), &mut gradients[start..], dim);
            for (lane, result) in logps.iter_mut().enumerate() {
                *result = logp.lane(lane);
            }
        }
    }
}
