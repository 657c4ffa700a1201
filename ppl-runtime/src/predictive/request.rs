//! What the user asked for, and the plan of a prior run.

use std::sync::Arc;

use super::engine::ForwardSource;
use super::plan::Plan;
use super::prepared::Prepared;
use super::view::View;
use super::{exactness, refusal};
use crate::initial::fresh_seed;
use crate::model::bound::Bound;
use crate::model::graph::no_such_variable;
use crate::{Backend, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Prior,
    Replication,
    Prediction,
}

impl Purpose {
    /// The group that holds its draws, which also names its random streams.
    pub(super) fn group(self) -> &'static str {
        match self {
            Self::Prior => "prior_predictive",
            Self::Replication => "posterior_predictive",
            Self::Prediction => "predictions",
        }
    }
}

#[derive(Clone)]
pub(super) struct Request {
    pub source: ForwardSource,
    pub purpose: Purpose,
    pub backend: Backend,
    pub seed: Option<u64>,
    pub variables: Option<Vec<String>>,
    pub given: Vec<String>,
    pub redraw: Vec<String>,
    pub new_groups: Vec<String>,
    pub forecast: Option<String>,
    pub ignore_potentials: bool,
}

impl Request {
    pub fn new(source: ForwardSource, purpose: Purpose) -> Self {
        Self {
            source,
            purpose,
            backend: Backend::default(),
            seed: None,
            variables: None,
            given: Vec::new(),
            redraw: Vec::new(),
            new_groups: Vec::new(),
            forecast: None,
            ignore_potentials: false,
        }
    }

    pub fn prior(&self, draws: usize) -> Result<Prepared<'_>> {
        if draws == 0 {
            return Err(refusal("the number of draws must be at least 1"));
        }
        let bound = self.source.bound.clone();
        let mut given: Vec<_> = bound.info.variables.iter().map(|_| None).collect();
        for (variable, values) in self.held(&bound)? {
            given[variable] = Some(values);
        }
        let (outputs, seed) = (self.outputs(|_| true)?, self.seed());
        let streams = (seed, self.purpose.group());
        let plan = Plan::new(bound, streams, given, outputs, Plan::single_chain(draws));
        let hint = "Give it a proper prior, or choose `.variables([..])` that do not depend on it";
        self.checked(plan, self.source.bound.clone(), seed, hint, Vec::new())
    }

    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or_else(fresh_seed)
    }

    pub fn outputs(&self, by_default: impl Fn(usize) -> bool) -> Result<Vec<usize>> {
        let info = self.source.bound.info;
        let find = |name: &String| {
            let found = info.variable_named(name);
            found.ok_or_else(|| refusal(no_such_variable(info, name, "variable", |_| true)))
        };
        let mut outputs: Vec<usize> = match &self.variables {
            Some(names) => names.iter().map(find).collect::<Result<_>>()?,
            None => (0..info.variables.len()).filter(|&v| by_default(v)).collect(),
        };
        outputs.sort_unstable();
        outputs.dedup();
        if outputs.is_empty() {
            return Err(refusal(format!(
                "{} has nothing to draw here: name some `.variables([..])`, or mark data #[observed]",
                info.name
            )));
        }
        Ok(outputs)
    }

    pub fn checked(
        &self,
        plan: Plan,
        shown: Arc<Bound>,
        seed: u64,
        hint: &str,
        warnings: Vec<String>,
    ) -> Result<Prepared<'_>> {
        exactness::check_drawable(&plan, hint)?;
        exactness::check_observed(&plan, self.source.reuse, self.purpose != Purpose::Prior)?;
        exactness::check_bounds(&plan)?;
        if !self.ignore_potentials {
            exactness::check_potentials(&plan)?;
        }
        Ok(Prepared { request: self, views: View::of_outputs(&plan, &shown), plan, shown, seed, warnings })
    }
}
