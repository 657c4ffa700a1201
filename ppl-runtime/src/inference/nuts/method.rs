//! NUTS as the runner sees it.

use super::angles::Angles;
use super::chain::{Chain, ChainSettings};
use super::options::{Metric, Nuts, validate_positive, validate_tree};
use crate::backends::centring::CentringMap;
use crate::backends::evaluator::Evaluator;
use crate::base::error::{Result, refuse};
use crate::run::chain::Method;
use crate::run::plan::{Description, Plan};
use crate::run::stats::STATS;

/// Past this, a dense metric takes gigabytes to hold and minutes to fit.
const DENSE_LIMIT: usize = 4096;

const MOST_THINNING: usize = 10_000;

impl Method for Nuts {
    type Chain<'a> = Chain;

    const LOCKSTEP: bool = true;

    fn description(&self) -> Description {
        Description { name: "nuts", options: self.describe(), stats: &STATS, warning: None, superchains: None }
    }

    fn validate(&self, dim: usize) -> Result<()> {
        validate_tree(self.target_accept, self.max_depth)?;
        if let Some(step_size) = self.step_size {
            validate_positive("initial_step_size", step_size)?;
        }
        if let Some(transitions) = self.thin.filter(|transitions| !(1..=MOST_THINNING).contains(transitions)) {
            return refuse(format!("thin must be from 1 to {MOST_THINNING}, but is {transitions}"));
        }
        if self.metric == Metric::Dense && dim > DENSE_LIMIT {
            return refuse(format!(
                "a dense metric is limited to {DENSE_LIMIT} dimensions, and this model has {dim}; \
                 use Metric::LowRank or Metric::Auto"
            ));
        }
        Ok(())
    }

    fn start(&self, plan: &Plan, number: usize, start: &[f64], evaluator: &mut dyn Evaluator) -> Result<Chain> {
        let settings = ChainSettings {
            nuts: *self,
            backend: plan.backend,
            tune: plan.options.tune,
            draws: plan.options.draws,
            gradient_cycles: plan.bound().work_plan().cycles,
        };
        let chain = Chain::new(settings, plan.seed, number, start, evaluator).with_angles(Angles::of(plan.bound()));
        Ok(chain.with_centring(CentringMap::open(&plan.model, plan.backend).filter(|_| self.centring)))
    }
}
