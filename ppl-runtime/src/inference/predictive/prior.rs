//! The plan of a run that draws from the prior.

use super::prepared::Prepared;
use super::request::Request;
use crate::backends::forward::plan::{Given, Plan};
use crate::base::error::{Result, refusal};
use crate::program::bound::Bound;
use crate::program::reuse::Statistic;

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
        for (variable, values) in &self.fixed {
            given[*variable] = Some(Given::whole(values.clone()));
        }
        let (outputs, seed) = (self.outputs(|_| true)?, self.seed());
        let streams = (seed, self.purpose.group());
        let plan = Plan::new(bound, streams, given, outputs, Plan::single_chain(draws));
        let hint = "Give it a proper prior, or choose `.variables([..])` that do not depend on it";
        self.checked(plan, self.model.bound.clone(), seed, hint, Vec::new())
    }

    /// Without observed data, binding leaves out the checks that read pins, in case a fit replaces those. None will.
    fn validate_with_own_pins(&self) -> Result<()> {
        let (mut bound, statistics) = (self.model.bound.clone(), self.model.statistics().reuse.statistics);
        let is_checked = bound.absent.is_empty() || !self.interventions.is_empty();
        if is_checked || statistics.iter().all(|statistic| statistic.pin.is_none()) {
            return Ok(());
        }
        self.fill_own_pins(Bound::edit(&mut bound), |_| true);
        self.validate(&mut bound)
    }

    /// Gives the pins of `bound` that are `wanted` the values that this request's data makes.
    pub(super) fn fill_own_pins(&self, bound: &mut Bound, wanted: impl Fn(&Statistic) -> bool) {
        let (own, statistics) = (&self.model.bound, self.model.statistics());
        for (statistic, values) in statistics.reuse.statistics.iter().zip((statistics.kernel)(own)) {
            let is_known = statistic.has_value && statistic.data.iter().all(|data| !own.absent.contains(data));
            if let Some((_, entry)) = statistic.pin.filter(|_| is_known && wanted(statistic)) {
                bound.data[entry] = values;
            }
        }
    }
}
