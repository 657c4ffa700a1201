//! Leave-one-out cross-validation from a trace's pointwise log likelihood.

use std::fmt;

use super::smoothing::{FEWEST_DRAWS, LeftOut, greatest_good_k, leave_out, tail_length};
use super::total_with_error;
use crate::base::error::{Result, refusal};
use crate::base::wording::{printable, quoted_list, unknown};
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
    warnings: Vec<String>,
    /// The data that was predicted, if the trace holds it.
    pub(super) observed: Option<Vec<Array>>,
}

impl Loo {
    /// Why the figures may be wrong. It is empty if nothing was found.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Trace {
    /// Estimates leave-one-out cross-validation over all observed variables. The run needs `.log_likelihood(true)`.
    pub fn loo(&self) -> Result<Loo> {
        let group = self.pointwise_group()?;
        let mut arrays = sampled_arrays(group);
        // Models that list their observed variables in different orders must still line up.
        arrays.sort_by_key(|array| array.name());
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
        let lack = || refusal("LOO needs the pointwise log likelihood: sample with `.log_likelihood(true)`".to_owned());
        self.find("log_likelihood").ok_or_else(lack)
    }

    fn leave_each_out(&self, group: &Group, arrays: &[&Array]) -> Result<Loo> {
        let (selection, posterior) = (Selection::all(group), self.find("posterior"));
        let draws: usize = selection.lengths().iter().sum();
        if draws < FEWEST_DRAWS {
            return Err(refusal(format!("LOO needs at least {FEWEST_DRAWS} draws, but the trace has {draws}")));
        }
        let tail = tail_length(draws, posterior.map(mean_efficiency).transpose()?.flatten().unwrap_or(1.0));
        let of_row = |copy: &mut Vec<f64>, array: &Array, element, values: &[f64]| {
            if let Some(value) = values.iter().find(|value| !value.is_finite()) {
                let row = row_name(array, element);
                return Err(refusal(format!(
                    "the log likelihood of `{row}` is {value} at a draw, so LOO cannot weigh it"
                )));
            }
            values.clone_into(copy);
            Ok(leave_out(copy, tail))
        };
        let of_arrays = selection.scan(arrays, of_row).into_iter().collect::<Result<Vec<_>>>()?;
        let rows = of_arrays.into_iter().flatten().collect::<Result<Vec<LeftOut>>>()?;
        if rows.is_empty() {
            return Err(refusal("the trace has no observations to leave out".to_owned()));
        }

        let pointwise = Vec::from_iter(rows.iter().map(|row| row.elpd));
        let (elpd, se) = total_with_error(&pointwise, 1.0);
        let pareto_k = layout_of_rows("pareto_k", arrays).filled(rows.iter().map(|row| row.pareto_k).collect());
        let mut warnings = Vec::from_iter(group.warnings().map(str::to_owned));
        if posterior.is_some() && !self.verdict().is_ok() {
            warnings.push("the fit itself has problems: see its `verdict()`".to_owned());
        }
        warnings.extend(heavy_tails(arrays, &rows, greatest_good_k(draws)));
        let data_of = |array: &&Array| Some(self.find("observed_data")?.find(array.name())?.loaded().cloned());
        let observed: Option<Result<Vec<Array>>> = arrays.iter().map(data_of).collect();
        Ok(Loo {
            elpd,
            se,
            p_loo: rows.iter().map(|row| row.fitted - row.elpd).sum(),
            pointwise: layout_of_rows("elpd", arrays).filled(pointwise),
            pareto_k,
            warnings,
            observed: observed.transpose()?,
        })
    }
}

fn elements<'a>(arrays: &'a [&'a Array]) -> impl Iterator<Item = (&'a Array, usize)> {
    arrays.iter().flat_map(|&array| (0..array.draw_size()).map(move |element| (array, element)))
}

/// Where data has gaps, what was seen lies along one axis, whose labels are already whole names such as `y[3]`.
fn row_name(array: &Array, element: usize) -> String {
    let is_whole = |label: &&String| label.strip_prefix(array.name()).is_some_and(|rest| rest.starts_with('['));
    let label = if let [_, _, Some(labels)] = &array.layout.labels[..] { labels.get(element) } else { None };
    label.filter(is_whole).map_or_else(|| array.element_name(element), String::clone)
}

/// One variable's own axes, or else a single axis that is labelled with the elements of all.
fn layout_of_rows(name: &str, arrays: &[&Array]) -> Layout {
    let scalar = Layout::scalar(name, DataType::Real);
    if let [array] = arrays {
        let Layout { dims, shape, labels, .. } = &array.layout;
        return (2..dims.len())
            .fold(scalar, |layout, axis| layout.axis(&dims[axis], shape[axis], labels[axis].clone()));
    }
    let labels = Vec::from_iter(elements(arrays).map(|(array, element)| row_name(array, element)));
    scalar.axis("observation", labels.len(), Some(labels.into()))
}

/// Names the observations whose estimates cannot be relied on, the worst first.
fn heavy_tails(arrays: &[&Array], rows: &[LeftOut], limit: f64) -> Option<String> {
    let shapes = rows.iter().map(|row| if row.pareto_k.is_nan() { f64::INFINITY } else { row.pareto_k });
    let mut heavy = Vec::from_iter(shapes.zip(elements(arrays)).filter(|&(shape, _)| shape > limit));
    heavy.sort_by(|a, b| b.0.total_cmp(&a.0));
    let names = quoted_list(heavy.iter().map(|(_, (array, element))| row_name(array, *element)));
    (!heavy.is_empty()).then(|| {
        format!(
            "Pareto k is above {limit:.2} or unknown for {} of {} observations, so elpd may be too high: {names}. \
             Each moves the posterior a lot: check it, or refit without it and predict it",
            heavy.len(),
            rows.len()
        )
    })
}

impl fmt::Display for Loo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { elpd, se, p_loo, .. } = self;
        write!(
            f,
            "elpd {elpd:.1} (se {se:.1}), p_loo {p_loo:.1}, over {} observations",
            self.pointwise.values().len()
        )?;
        self.warnings.iter().try_for_each(|warning| write!(f, "\nwarning: {}", printable(warning)))
    }
}
