//! A `Loo` taken apart, so that another language can hold it and hand it back to `compare`.

use super::loo::Loo;
use crate::base::error::{Result, refuse};
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;

/// The fields of a [`Loo`].
#[derive(Debug)]
pub struct LooParts {
    pub elpd: f64,
    pub se: f64,
    pub p_loo: f64,
    /// The group `pointwise` has `elpd` and `pareto_k`, and `observed` has the data, if that is known.
    pub arrays: Trace,
    pub warnings: Vec<String>,
    pub groups: Option<Vec<usize>>,
}

impl LooParts {
    pub fn of(loo: Loo) -> Self {
        let Loo { elpd, se, p_loo, pointwise, pareto_k, warnings, observed, groups } = loo;
        let arrays = Trace::new()
            .with_group(Group::new("pointwise").with_arrays([pointwise, pareto_k]))
            .with_group(Group::new("observed").with_arrays(observed.unwrap_or_default()));
        Self { elpd, se, p_loo, arrays, warnings, groups }
    }

    pub fn into_loo(self) -> Result<Loo> {
        let Self { elpd, se, p_loo, arrays, warnings, groups } = self;
        let (pointwise, pareto_k) = (arrays.get("pointwise", "elpd")?, arrays.get("pointwise", "pareto_k")?);
        if pointwise.values().len() == 0 {
            return refuse("there are no observations to compare");
        }
        let observed = arrays.find("observed").map(|group| group.arrays.clone());
        Ok(Loo {
            elpd,
            se,
            p_loo,
            pointwise: pointwise.clone(),
            pareto_k: pareto_k.clone(),
            warnings,
            observed,
            groups,
        })
    }
}
