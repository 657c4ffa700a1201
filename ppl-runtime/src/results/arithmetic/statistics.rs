//! Statistics of the draws, for each element.

use super::is_of_draws;
use crate::base::error::{Result, refusal};
use crate::results::diagnostics::circle::{arc_over_chord, chord, mean_direction, unwrap};
use crate::results::diagnostics::ranks::quantile;
use crate::results::diagnostics::scale::unit_for;
use crate::results::diagnostics::summary::Summary;
use crate::results::trace::array::Array;
use crate::results::trace::chain::SUPERCHAINS;
use crate::results::trace::group::Group;

/// NaN if any value is, or if there are none.
pub(super) fn extreme(values: &[f64], pick: fn(f64, f64) -> f64) -> f64 {
    values
        .iter()
        .copied()
        .reduce(|a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { pick(a, b) })
        .unwrap_or(f64::NAN)
}

/// A power of two in which sums of the values and of their squares do not overflow.
fn unit(values: &[f64]) -> f64 {
    let [low, high] = [f64::min, f64::max].map(|pick| extreme(values, pick));
    if low.is_finite() && high.is_finite() { unit_for(low, high) } else { 1.0 }
}

pub(super) fn mean(values: &[f64], is_circular: bool) -> f64 {
    let unit = unit(values);
    let about = |centre: f64| values.iter().map(|value| value / unit - centre).sum::<f64>() / values.len() as f64;
    match about(0.0) {
        rough if !rough.is_finite() => rough,
        _ if is_circular => mean_direction(values),
        // The second pass finds what rounding cost the first.
        rough => (rough + about(rough)) * unit,
    }
}

fn sd(values: &[f64], is_circular: bool) -> f64 {
    let (centre, count, unit) = (mean(values, is_circular), values.len() as f64, unit(values));
    if is_circular {
        let square = values.iter().map(|angle| chord(angle - centre).powi(2)).sum::<f64>() / count;
        return (square * arc_over_chord(0.5 * square)).sqrt();
    }
    (values.iter().map(|value| (value / unit - centre / unit).powi(2)).sum::<f64>() / (count - 1.0)).sqrt() * unit
}

/// The narrowest interval between sorted draws that holds this share of them.
fn narrowest(sorted: &[f64], probability: f64) -> [f64; 2] {
    let span = ((probability * sorted.len() as f64) as usize).min(sorted.len() - 1);
    let intervals = sorted.iter().zip(&sorted[span..]).map(|(&low, &high)| [low, high]);
    let width = |[low, high]: &[f64; 2]| if low == high { 0.0 } else { high - low };
    intervals.min_by(|a, b| width(a).total_cmp(&width(b))).unwrap_or([f64::NAN; 2])
}

impl Array {
    /// The mean over `chain` and `draw`. Like the other statistics, it keeps all further axes, and is NaN if any draw is.
    pub fn mean(&self) -> Self {
        self.of_draws("mean", |draws| mean(draws, self.layout.circular))
    }

    /// The standard deviation over `chain` and `draw`, with N - 1.
    pub fn sd(&self) -> Self {
        self.of_draws("sd", |draws| sd(draws, self.layout.circular))
    }

    /// The median over `chain` and `draw`.
    pub fn median(&self) -> Self {
        self.of_sorted("median", |sorted| quantile(sorted, 0.5))
    }

    /// The share of draws for which a condition holds.
    pub fn probability(&self, holds: impl Fn(f64) -> bool) -> Self {
        let count = |x: &f64| if x.is_nan() { f64::NAN } else { f64::from(holds(*x)) };
        self.of_draws("probability", |draws| draws.iter().map(count).sum::<f64>() / draws.len() as f64)
    }

    /// The value below which this share of the draws lies, by linear interpolation.
    pub fn quantile(&self, probability: f64) -> Result<Self> {
        self.check_share("quantile", probability)?;
        Ok(self.of_sorted("quantile", |sorted| quantile(sorted, probability)))
    }

    /// The ends of the narrowest interval that holds this share of the draws.
    pub fn hdi(&self, probability: f64) -> Result<(Self, Self)> {
        self.check_share("hdi", probability)?;
        let end = |name, side: usize| self.of_sorted(name, |sorted| narrowest(sorted, probability)[side]);
        Ok((end("hdi_low", 0), end("hdi_high", 1)))
    }

    /// Its only element; an error if it has more, or none.
    pub fn scalar(&self) -> Result<f64> {
        match self.values().len() {
            1 => Ok(self.values().real(0)),
            count => Err(refusal(format!(
                "`{self:?}` has {count} values, not one: take its axes away with `mean`, `select`, `mean_over` or the like"
            ))),
        }
    }

    /// The means, intervals and diagnostics of its elements.
    pub fn summary(&self) -> Summary {
        let mut array = self.clone();
        if self.dims().first().is_some_and(|dim| dim == "draw") {
            array.layout = array.layout.led_by(&[("chain", 1)]);
        }
        let mut group = Group::new("posterior");
        if let Some(superchains) = self.origin.get().and_then(|origin| origin.superchains.clone()) {
            group = group.with_attribute(SUPERCHAINS, superchains);
        }
        let lack = (!array.is_sampled()).then(|| format!("`{self:?}` has no draws to summarise"));
        let mut summary = group.with_arrays([array]).summary();
        summary.failures.extend(lack);
        summary
    }

    fn check_share(&self, method: &str, probability: f64) -> Result<()> {
        match (0.0..=1.0).contains(&probability) {
            true => Ok(()),
            false => Err(refusal(format!(
                "the `{method}` of `{}` takes a share from 0 to 1, not {probability}",
                self.name()
            ))),
        }
    }

    fn of_draws(&self, statistic: &str, combine: impl Fn(&mut [f64]) -> f64) -> Self {
        let axes = Vec::from_iter((0..self.dims().len()).filter(|&axis| is_of_draws(&self.dims()[axis])));
        self.reduced(&format!("{statistic}({})", self.name()), &axes, combine)
    }

    /// Angles are taken within half a turn of their mean direction.
    fn of_sorted(&self, statistic: &str, combine: impl Fn(&[f64]) -> f64) -> Self {
        self.of_draws(statistic, |draws| {
            if draws.is_empty() || draws.iter().any(|draw| draw.is_nan()) {
                return f64::NAN;
            }
            if self.layout.circular {
                unwrap(draws);
            }
            draws.sort_unstable_by(f64::total_cmp);
            combine(draws)
        })
    }
}
