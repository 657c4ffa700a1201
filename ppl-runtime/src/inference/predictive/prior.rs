//! The plan of a run that draws from the prior.

use super::prepared::Prepared;
use super::request::Request;
use crate::backends::forward::plan::Plan;
use crate::base::error::{Result, refusal};
use crate::program::bound::Bound;

impl Request {
    pub fn prior(&self, draws: usize) -> Result<Prepared<'_>> {
        if draws == 0 {
            return Err(refusal("the number of draws must be at least 1"));
        }
        let bound = self.model.bound.clone();
        self.validate_with_own_pins()?;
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

    /// Without observed data, binding leaves out the checks that read pins, in case a fit replaces those. None will.
    fn validate_with_own_pins(&self) -> Result<()> {
        let (mut bound, statistics) = (self.model.bound.clone(), self.model.statistics());
        if bound.absent.is_empty() || statistics.reuse.statistics.iter().all(|statistic| statistic.pin.is_none()) {
            return Ok(());
        }
        for (statistic, values) in statistics.reuse.statistics.iter().zip((statistics.kernel)(&bound)) {
            let is_known = statistic.has_value && statistic.data.iter().all(|data| !bound.absent.contains(data));
            if let Some((_, entry)) = statistic.pin.filter(|_| is_known) {
                Bound::edit(&mut bound).data[entry] = values;
            }
        }
        self.validate(&mut bound)
    }
}
