//! Assertions on what a model expects before it sees data.

use std::fmt::Debug;
use std::ops::RangeBounds;

use ppl_abi::Role;

use super::predictive::PriorPredictive;
use crate::base::error::{Error, ErrorKind, Result, refusal};
use crate::base::wording::quoted_list;

impl PriorPredictive {
    /// Fails unless at least `share` of the draws of a variable's elements lie in `range`.
    ///
    /// A draw that could not be made lies in no range. Assertions use seed 0 unless told otherwise.
    pub fn assert_within(self, variable: &str, range: impl RangeBounds<f64> + Debug, share: f64) -> Result<()> {
        let (mut values, _) = self.draws_of(variable, share)?;
        let inside = |value: &&f64| !value.is_nan() && range.contains(*value);
        let found = values.iter().filter(inside).count() as f64 / values.len() as f64;
        if found >= share {
            return Ok(());
        }
        let count = values.len();
        values.retain(|value| !value.is_nan());
        values.sort_unstable_by(f64::total_cmp);
        let mut detail = format!("lie in {range:?}");
        let mut notes = String::new();
        if let Some(last) = values.len().checked_sub(1) {
            let quantile = |p: f64| values[(p * last as f64).round() as usize];
            let (low, high) = (quantile(0.5 - 0.5 * share), quantile(0.5 + 0.5 * share));
            notes += &format!(" That share of them runs from {low:.3e} to {high:.3e}.");
        }
        if values.len() < count {
            notes += &format!(" {} of {count} could not be drawn.", count - values.len());
        }
        detail += &format!(", where {}% should.{notes}", 100.0 * share);
        Err(self.shortfall(variable, found, &detail))
    }

    /// Fails unless `condition` holds for at least `share` of the draws of a variable. It is given
    /// each draw's row-major elements.
    pub fn assert_that(self, variable: &str, condition: impl Fn(&[f64]) -> bool, share: f64) -> Result<()> {
        let (values, size) = self.draws_of(variable, share)?;
        let holds = |draw: &&[f64]| !draw.iter().any(|value| value.is_nan()) && condition(draw);
        let found = values.chunks(size).filter(holds).count() as f64 / self.draws as f64;
        if found >= share {
            return Ok(());
        }
        let detail = format!("meet the condition, where {}% should.", 100.0 * share);
        Err(self.shortfall(variable, found, &detail))
    }

    /// A variable's draws, and how many elements each has.
    fn draws_of(&self, variable: &str, share: f64) -> Result<(Vec<f64>, usize)> {
        if !(0.0..=1.0).contains(&share) {
            return Err(refusal(format!(
                "a share of the draws lies between 0 and 1, such as 0.95, but this is {share}"
            )));
        }
        let mut request = self.request.clone();
        request.variables = Some(vec![variable.to_owned()]);
        request.seed.get_or_insert(0);
        let values = request.prior(self.draws)?.draw()?.0.remove(0);
        match values.len() / self.draws {
            0 => Err(refusal(format!("`{variable}` has no elements"))),
            size => Ok((values, size)),
        }
    }

    fn shortfall(&self, variable: &str, found: f64, detail: &str) -> Error {
        let info = self.request.model.bound.info;
        let behind = info.ancestry(info.variable_named(variable), |_| true);
        let latents = (info.variables.iter().zip(behind))
            .filter(|(info, behind)| *behind && info.role == Role::Latent)
            .map(|(info, _)| info.name);
        let advice = match quoted_list(latents) {
            names if names.is_empty() => String::new(),
            names => format!(" Look at the priors of {names}."),
        };
        let percent = (1000.0 * found).floor() / 10.0;
        let message = format!("only {percent}% of the prior draws of `{variable}` {detail}{advice}");
        Error::new(ErrorKind::Check, message)
    }
}
