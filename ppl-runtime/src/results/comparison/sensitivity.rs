//! How far a posterior moves when its prior or its likelihood is raised to a power near 1 (Kallioinen, Paananen,
//! Bürkner and Vehtari, 2023).

use std::f64::consts::LN_2;
use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::smoothing::{Weights, greatest_good_k, require_draws, tail_length};
use crate::base::error::Result;
use crate::base::sorting::Arrange;
use crate::base::wording::{printable, unknown};
use crate::results::diagnostics::scan::Selection;
use crate::results::trace::array::Array;
use crate::results::trace::groups::Trace;

const POWERS: [f64; 2] = [0.99, 1.01];

/// A figure from this up counts as sensitive.
const THRESHOLD: f64 = 0.05;

const MOST_PRINTED: usize = 100;

/// How much each element of a posterior depends on the prior, and on the likelihood.
///
/// It prints at most 100 rows, those with a finding first; `{:#}` prints them all.
#[derive(Clone, Debug)]
pub struct Sensitivity {
    rows: Vec<SensitivityRow>,
    warnings: Vec<String>,
}

/// One element of a [`Sensitivity`]. A figure of 0.05 or more counts as sensitive.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SensitivityRow {
    /// Such as `alpha[Aitkin]`.
    pub name: String,
    /// How far its distribution moves as the prior grows stronger or weaker.
    pub prior: f64,
    /// The same for the likelihood.
    pub likelihood: f64,
}

impl SensitivityRow {
    /// What the two figures suggest, if it is sensitive to the prior.
    pub fn finding(&self) -> Option<&'static str> {
        let cause = match self.likelihood >= THRESHOLD {
            true => "the prior and the data may conflict",
            false => "the prior matters, and the data says little",
        };
        (self.prior >= THRESHOLD).then_some(cause)
    }
}

impl Sensitivity {
    /// The rows, in the model's order.
    pub fn rows(&self) -> &[SensitivityRow] {
        &self.rows
    }

    /// The row of one element.
    pub fn get(&self, element: &str) -> Result<&SensitivityRow> {
        let names = self.rows.iter().map(|row| row.name.as_str());
        self.rows.iter().find(|row| row.name == element).ok_or_else(|| unknown("there is no row", element, names))
    }

    /// Why the figures may be wrong. It is empty if nothing was found.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// `logs` are the log prior and the log likelihood of each draw of the posterior, which has these arrays.
    pub(crate) fn of(fit: &Trace, arrays: &[&Array], logs: [&[f64]; 2]) -> Result<Self> {
        let draws = require_draws(logs[0].len())?;
        let weights = [scaled(logs[0])?, scaled(logs[1])?];
        let row = |sorted: &mut Vec<(f64, usize)>, array: &Array, element, values: &[f64]| {
            sorted.clear();
            sorted.extend(values.iter().copied().zip(0..));
            sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let [prior, likelihood] = weights.each_ref().map(|weights| {
                let slope = |(weights, power): (&Weights, f64)| distance(sorted, &weights.shares) / power.log2().abs();
                weights.iter().zip(POWERS).map(slope).sum::<f64>() / 2.0
            });
            SensitivityRow { name: array.element_name(element), prior, likelihood }
        };
        let of_arrays = Selection::all(fit.group("posterior")?).scan(arrays, row);
        let rows = of_arrays.into_iter().collect::<Result<Vec<_>>>()?.concat();
        let is_heavy = |weights: &[Weights; 2]| weights.iter().any(|own| own.pareto_k > greatest_good_k(draws));
        let heavy = ["prior", "likelihood"].iter().zip(&weights).filter(|(_, weights)| is_heavy(weights));
        let heavy =
            heavy.map(|(part, _)| format!("the log {part} varies too much among the draws for its figures to hold"));
        Ok(Self { rows, warnings: fit.doubt().into_iter().chain(heavy).collect() })
    }
}

/// The weights that raise a density with these logs to each power.
fn scaled(logs: &[f64]) -> Result<[Weights; 2]> {
    // As in ArviZ, the efficiency is that of the rarer 5% on either side.
    let draws = Array::from_draws("log", &[1, logs.len()], logs.to_vec())?;
    let ess_below = |probability: f64| {
        let quantile = draws.quantile(probability)?.scalar()?;
        Result::<f64>::Ok(
            draws.map(|log| f64::from(log <= quantile)).with_name("below").summary().get("below")?.ess_bulk,
        )
    };
    let ess = ess_below(0.05)?.min(ess_below(0.95)?);
    let tail = tail_length(logs.len(), if ess.is_finite() { ess / logs.len() as f64 } else { 1.0 });
    Ok(POWERS.map(|power| Weights::smoothed(&Vec::from_iter(logs.iter().map(|log| (power - 1.0) * log)), tail)))
}

/// The cumulative Jensen-Shannon distance between the draws and the same with these weights: the greater of that from
/// below and that from above. `sorted` has each draw's value and place.
fn distance(sorted: &[(f64, usize)], weights: &[f64]) -> f64 {
    let (mut below, mut divergences, mut bounds) = (0.0, [0.0; 2], [0.0; 2]);
    for (rank, pair) in sorted.windows(2).enumerate() {
        below += weights[pair[0].1];
        let (even, width) = ((rank + 1) as f64 / sorted.len() as f64, pair[1].0 - pair[0].0);
        for (side, (p, q)) in [(even, below), (1.0 - even, 1.0 - below)].into_iter().enumerate() {
            let gap = ((p - q) / (p + q)).clamp(-1.0 + f64::EPSILON, 1.0 - f64::EPSILON);
            divergences[side] += width * (p * gap.ln_1p() + q * (-gap).ln_1p()) / LN_2;
            bounds[side] += width * (p + q);
        }
    }
    let of_side = |side: usize| if bounds[side] == 0.0 { 0.0 } else { (divergences[side] / bounds[side]).abs().sqrt() };
    of_side(0).max(of_side(1))
}

impl fmt::Display for Sensitivity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = Vec::from_iter(&self.rows);
        if rows.len() > MOST_PRINTED && !f.alternate() {
            rows.arrange_by_key(|row| row.finding().is_none());
            rows.truncate(MOST_PRINTED);
        }
        let width = rows.iter().map(|row| printable(&row.name).width()).max().unwrap_or(0);
        write!(f, "{:width$}   prior  likelihood", "")?;
        for row in &rows {
            let name = printable(&row.name);
            write!(f, "\n{name}{} {:7.3} {:11.3}", " ".repeat(width - name.width()), row.prior, row.likelihood)?;
            row.finding().map_or(Ok(()), |finding| write!(f, "  {finding}"))?;
        }
        if rows.len() < self.rows.len() {
            write!(f, "\nand {} more", self.rows.len() - rows.len())?;
        }
        self.warnings.iter().try_for_each(|warning| write!(f, "\nwarning: {}", printable(warning)))
    }
}
