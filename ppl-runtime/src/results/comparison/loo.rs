//! Leave-one-out cross-validation from a trace's pointwise log likelihood.

use std::fmt;

use super::rows::{Rows, row_name};
use super::smoothing::{greatest_good_k, require_draws, tail_length};
use super::tally::{LeftOut, Tally};
use super::total_with_error;
use crate::base::error::{Error, Result, refusal};
use crate::base::sorting::Arrange;
use crate::base::wording::{printable, unknown};
use crate::results::diagnostics::estimates::mean_efficiency;
use crate::results::diagnostics::scan::{Selection, sampled_arrays};
use crate::results::trace::array::Array;
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;
use crate::results::trace::layout::Layout;
use crate::results::trace::values::DataType;

/// How well a fit predicts each observation from all the others. Printing it shows its warnings too.
#[derive(Clone, Debug)]
pub struct Loo {
    /// The sum of [`pointwise`](Self::pointwise): the expected log predictive density. Higher is better.
    pub elpd: f64,
    /// The standard error of `elpd`.
    pub se: f64,
    /// The effective number of parameters.
    pub p_loo: f64,
    /// The log density of each observation, given the others.
    pub pointwise: Array,
    /// For each observation, how heavy the tail of its importance weights is. Above 0.7 its estimate is unreliable.
    pub pareto_k: Array,
    pub(super) warnings: Vec<String>,
    /// The data that was predicted, if the trace holds it.
    pub(super) observed: Option<Vec<Array>>,
    /// If groups were left out: for each observation, the first one of its group.
    pub(super) groups: Option<Vec<usize>>,
}

impl Loo {
    /// Why the figures may be wrong. It is empty if nothing was found.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Trace {
    /// Estimates leave-one-out cross-validation over all observed variables. The run needs `.log_likelihood(true)`;
    /// [`Model::loo`](crate::Model::loo) does not.
    pub fn loo(&self) -> Result<Loo> {
        let group = self.pointwise_group()?;
        let mut arrays = sampled_arrays(group);
        // Models that list their observed variables in different orders must still line up.
        arrays.arrange_by_key(|array| array.name());
        self.leave_each_out(group, &arrays)
    }

    /// [`loo`](Self::loo) over one observed variable.
    pub fn loo_of(&self, variable: &str) -> Result<Loo> {
        let group = self.pointwise_group()?;
        let array = group.find(variable).filter(|array| array.is_sampled());
        let lack = || unknown("`log_likelihood` has no draws of", variable, group.variables());
        self.leave_each_out(group, &[array.ok_or_else(lack)?])
    }

    fn pointwise_group(&self) -> Result<&Group> {
        let lack = "the trace has no pointwise log likelihood: ask the model, with `model.loo(&fit).run()`, or sample with \
                    `.log_likelihood(true)`";
        self.find("log_likelihood").ok_or_else(|| refusal(lack))
    }

    fn leave_each_out(&self, group: &Group, arrays: &[&Array]) -> Result<Loo> {
        let selection = Selection::all(group);
        let draws: usize = selection.lengths().iter().sum();
        let tail = self.tail_length(draws)?;
        let of_row = |(): &mut (), array: &Array, element, values: &[f64]| {
            if let Some(&value) = values.iter().find(|value| !value.is_finite()) {
                return Err(cannot_weigh(&row_name(array, element), value));
            }
            let mut tally = Tally::new(tail, draws);
            values.iter().for_each(|&value| tally.add(value));
            Ok(tally.finish(draws))
        };
        let of_arrays = selection.scan(arrays, of_row).into_iter().collect::<Result<Vec<_>>>()?;
        let rows = of_arrays.into_iter().flatten().collect::<Result<Vec<LeftOut>>>()?;
        let layouts = Vec::from_iter(arrays.iter().map(|array| without_draws(&array.layout)));
        let doubts = Doubts { earlier: group.warnings().map(str::to_owned).collect(), draws, remedy: MATCH_MOMENTS };
        let variables = Vec::from_iter(arrays.iter().map(|array| array.name()));
        self.gather_loo(Rows::new(layouts, &rows), &variables, None, doubts)
    }

    /// How many of so many draws of this fit count as the tail of their weights.
    pub(crate) fn tail_length(&self, draws: usize) -> Result<usize> {
        let efficiency = self.find("posterior").map(mean_efficiency).transpose()?.flatten();
        Ok(tail_length(require_draws(draws)?, efficiency.unwrap_or(1.0)))
    }

    /// Says so if conclusions from the posterior are in doubt.
    pub(crate) fn doubt(&self) -> Option<String> {
        let is_doubtful = self.find("posterior").is_some() && !self.verdict().is_ok();
        is_doubtful.then(|| "the fit itself has problems: see its `verdict()`".to_owned())
    }

    /// `groups` is as in `Loo`.
    pub(crate) fn gather_loo(
        &self,
        rows: Rows<'_>,
        variables: &[&str],
        groups: Option<Vec<usize>>,
        doubts: Doubts,
    ) -> Result<Loo> {
        if rows.figures.is_empty() {
            return Err(refusal("the trace has no observations to leave out"));
        }
        let pointwise = Vec::from_iter(rows.figures.iter().map(|row| row.elpd));
        let (elpd, se) = total_with_error(&pointwise, 1.0);
        let heavy_tails = rows.heavy_tails(greatest_good_k(doubts.draws), noun(&groups), doubts.remedy);
        let data_of = |name: &&str| Some(self.find("observed_data")?.find(name)?.loaded().cloned());
        let observed: Option<Result<Vec<Array>>> = variables.iter().map(data_of).collect();
        Ok(Loo {
            elpd,
            se,
            p_loo: rows.figures.iter().map(|row| row.fitted - row.elpd).sum(),
            pointwise: rows.layout("elpd").filled(pointwise),
            pareto_k: rows.layout("pareto_k").filled(rows.figures.iter().map(|row| row.pareto_k).collect()),
            warnings: doubts.earlier.into_iter().chain(self.doubt()).chain(heavy_tails).collect(),
            observed: observed.transpose()?,
            groups,
        })
    }
}

/// What the warnings of a `Loo` are made from.
pub(crate) struct Doubts {
    pub earlier: Vec<String>,
    pub draws: usize,
    /// What to do about a heavy tail.
    pub remedy: &'static str,
}

pub(crate) const MATCH_MOMENTS: &str = "repair the estimate with `model.loo(&fit).moment_match(true)`";

pub(crate) fn cannot_weigh(row: &str, value: f64) -> Error {
    refusal(format!("the log likelihood of `{row}` is {value} at a draw, so LOO cannot weigh it"))
}

fn without_draws(layout: &Layout) -> Layout {
    let (Layout { name, dims, shape, labels, .. }, axes) = (layout, 2..layout.dims.len());
    axes.fold(Layout::scalar(name, DataType::Real), |own, axis| {
        own.axis(&dims[axis], shape[axis], labels[axis].clone())
    })
}

pub(super) fn noun(groups: &Option<Vec<usize>>) -> &'static str {
    if groups.is_some() { "groups" } else { "observations" }
}

impl fmt::Display for Loo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { elpd, se, p_loo, .. } = self;
        write!(
            f,
            "elpd {elpd:.1} (se {se:.1}), p_loo {p_loo:.1}, over {} {}",
            self.pointwise.values().len(),
            noun(&self.groups)
        )?;
        self.warnings.iter().try_for_each(|warning| write!(f, "\nwarning: {}", printable(warning)))
    }
}
