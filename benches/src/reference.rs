//! Compares a fit with a reference.

use std::collections::BTreeMap;

use ppl::trace::Array;
use ppl::{Result, Trace};

use crate::malformed;
use crate::posteriors::Draws;

/// What the draws of one scalar say.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// The posterior mean.
    pub mean: f64,
    /// The posterior standard deviation.
    pub sd: f64,
    /// The Monte Carlo standard error of the mean.
    pub mcse_mean: f64,
    /// The bulk effective sample size.
    pub ess_bulk: f64,
}

/// Estimates by scalar name.
pub struct Estimates(pub BTreeMap<String, Estimate>);

/// How far one scalar is from its reference.
#[derive(Debug)]
pub struct Agreement {
    /// The scalar.
    pub name: String,
    /// The gap between the means, over their combined Monte Carlo standard error.
    pub z: f64,
    /// The gap between the standard deviations, as a share of the reference's.
    pub sd_error: f64,
}

impl Estimates {
    /// Summarises draws.
    pub fn of(scalars: &[Draws]) -> Result<Self> {
        let estimate = |draws: &Draws| {
            let shape = [draws.chains, draws.values.len() / draws.chains];
            let array = Array::from_draws("x", &shape, draws.values.clone())?;
            let summary = Trace::new().with("posterior", array)?.summary();
            let row = summary.get("x")?;
            let estimate = Estimate { mean: row.mean, sd: row.sd, mcse_mean: row.mcse_mean, ess_bulk: row.ess_bulk };
            Ok((draws.name.clone(), estimate))
        };
        scalars.iter().map(estimate).collect::<Result<_>>().map(Self)
    }

    /// The smallest bulk effective sample size, counting one that is undefined as 0.
    pub fn min_ess_bulk(&self) -> f64 {
        let sizes = self.0.values().map(|estimate| estimate.ess_bulk.max(0.0));
        sizes.fold(f64::INFINITY, f64::min)
    }

    /// Compares each scalar with the reference, which must have it.
    pub fn against(&self, reference: &Self) -> Result<Vec<Agreement>> {
        let compare = |(name, ours): (&String, &Estimate)| match reference.0.get(name) {
            Some(theirs) => Ok(Agreement {
                name: name.clone(),
                z: (ours.mean - theirs.mean).abs() / ours.mcse_mean.hypot(theirs.mcse_mean),
                sd_error: (ours.sd / theirs.sd - 1.0).abs(),
            }),
            None => malformed("the reference", format_args!("it has no `{name}`")),
        };
        self.0.iter().map(compare).collect()
    }
}
