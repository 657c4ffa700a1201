//! What the user asked for.

use std::sync::Arc;

use crate::backends::choice::Backend;
use crate::base::error::{Result, refusal};
use crate::base::seed::fresh_seed;
use crate::data::setting::Setting;
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::program::names::no_such_variable;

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
pub(crate) struct Request {
    pub model: ErasedModel,
    pub purpose: Purpose,
    pub backend: Backend,
    pub seed: Option<u64>,
    pub variables: Option<Vec<String>>,
    pub given: Vec<String>,
    pub redraw: Vec<String>,
    pub new_groups: Vec<String>,
    pub forecast: Option<String>,
    pub ignore_potentials: bool,
    pub interventions: Vec<Setting>,
    /// The latents and deterministics among those, with their values. `intervened` fills this and the rest.
    pub fixed: Vec<(usize, Vec<f64>)>,
    /// The data that they change, in whole or by the column.
    pub replaced: Vec<&'static str>,
    /// The data as it was before them.
    pub unchanged: Option<Arc<Bound>>,
    /// For each variable, whether an intervention changes its distribution.
    pub follows: Vec<bool>,
}

impl Request {
    pub fn new(model: ErasedModel, purpose: Purpose) -> Self {
        Self {
            follows: vec![false; model.bound.info.variables.len()],
            model,
            purpose,
            backend: Backend::default(),
            seed: None,
            variables: None,
            given: Vec::new(),
            redraw: Vec::new(),
            new_groups: Vec::new(),
            forecast: None,
            ignore_potentials: false,
            interventions: Vec::new(),
            fixed: Vec::new(),
            replaced: Vec::new(),
            unchanged: None,
        }
    }

    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or_else(fresh_seed)
    }

    pub fn outputs(&self, by_default: impl Fn(usize) -> bool) -> Result<Vec<usize>> {
        let info = self.model.bound.info;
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
}
