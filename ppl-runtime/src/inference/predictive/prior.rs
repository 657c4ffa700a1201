//! The plan of a run that draws from the prior.

use super::prepared::Prepared;
use super::request::Request;
use crate::backends::forward::plan::Plan;
use crate::base::error::{Result, refusal};

impl Request {
    pub fn prior(&self, draws: usize) -> Result<Prepared<'_>> {
        if draws == 0 {
            return Err(refusal("the number of draws must be at least 1"));
        }
        let bound = self.model.bound.clone();
        let mut given: Vec<_> = bound.info.variables.iter().map(|_| None).collect();
        for (variable, values) in self.held(&bound)? {
            given[variable] = Some(values);
        }
        let (outputs, seed) = (self.outputs(|_| true)?, self.seed());
        let streams = (seed, self.purpose.group());
        let plan = Plan::new(bound, streams, given, outputs, Plan::single_chain(draws));
        let hint = "Give it a proper prior, or choose `.variables([..])` that do not depend on it";
        self.checked(plan, self.model.bound.clone(), seed, hint, Vec::new())
    }
}
