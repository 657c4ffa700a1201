//! Finds the observed elements that have neither a value nor a `~`, as on the rows of a table that only give a dose.
//!
//! They are NaN in every draw, and that is no failure.

use std::cell::OnceCell;
use std::ops::Range;

use super::plan::Plan;
use crate::program::kernels::{Frame, Scratch};
use crate::program::tables::FrameKernel;

pub(crate) struct Undrawn<'a> {
    plan: &'a Plan,
    kernel: Option<FrameKernel<f64>>,
    /// For each variable, the stretches between those elements. Most runs meet no NaN, and never need them.
    stretches: OnceCell<Vec<Vec<Range<usize>>>>,
}

impl<'a> Undrawn<'a> {
    /// With no forward kernel, it finds none.
    pub fn new(plan: &'a Plan, kernel: Option<FrameKernel<f64>>) -> Self {
        Self { plan, kernel, stretches: OnceCell::new() }
    }

    /// The stretches of a variable in which NaN is a failure.
    pub fn others(&self, variable: usize) -> &[Range<usize>] {
        &self.stretches.get_or_init(|| self.find())[variable]
    }

    /// If every observed variable is given in full, each element with a `~` copies a number.
    fn find(&self) -> Vec<Vec<Range<usize>>> {
        let (plan, variables) = (self.plan, self.plan.bound.info.variables);
        let zeros = |variable: usize, is_used: bool| vec![0.0; usize::from(is_used) * plan.bound.size(variable)];
        let is_observed = |variable: usize| plan.needed[variable] && variables[variable].role.is_observed();
        let given = Vec::from_iter((0..variables.len()).map(|variable| zeros(variable, is_observed(variable))));
        let mut values = Vec::from_iter((0..variables.len()).map(|variable| zeros(variable, plan.needed[variable])));
        if let Some(kernel) = self.kernel.filter(|_| (0..variables.len()).any(is_observed)) {
            let keys = vec![[0.0; 2]; variables.len()];
            let frame =
                Frame { needed: &plan.needed, given: &given, keys: &keys, values: &mut values, ..Frame::default() };
            kernel(0.0, &plan.bound, frame, &mut Scratch::default());
        }
        let stretches = |(variable, values): (usize, &Vec<f64>)| {
            let gaps = (0..values.len()).filter(|&at| is_observed(variable) && values[at].is_nan());
            let mut start = 0;
            let between = gaps.chain([values.len()]).map(|gap| std::mem::replace(&mut start, gap + 1)..gap);
            between.filter(|stretch| !stretch.is_empty()).collect()
        };
        values.iter().enumerate().map(stretches).collect()
    }
}
