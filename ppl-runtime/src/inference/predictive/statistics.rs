//! Statistics of the data, computed again on the data that the fit holds: pinned ones take those
//! values, and others are compared with them.

use std::collections::BTreeMap;

use ppl_abi::{Element, Use};

use super::align::{Alignment, Growth};
use super::relabel::fitted_data;
use crate::backends::forward::plan::Plan;
use crate::base::error::{Result, refusal};
use crate::base::wording::quoted_list;
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::program::info::Axis;
use crate::program::reuse::Statistic;
use crate::results::trace::dimensions::{Dimensions, Labels};
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;
use crate::results::trace::provenance::{CONSTANTS, SOURCE};
use crate::run::identity::with_source;

/// Sums of the same rows in another order differ by less than this share.
const ROUNDING: f64 = 1e-9;

/// Fills in the pins that a plan reads, and returns a warning for each other statistic that it
/// reads and that is not the fit's.
pub(super) fn follow_fit(model: &ErasedModel, plan: &mut Plan, fit: &Trace, growth: &Growth) -> Result<Vec<String>> {
    let statistics = model.statistics().reuse.statistics;
    let feeds = plan.feeding_observations(|variable| plan.is_open(variable));
    let read = |&(variable, found): &(usize, Use)| match found {
        Use::Statistic(at) if plan.needed[variable] && plan.is_open(variable) => Some((at, variable)),
        _ => None,
    };
    let matters = |&(at, variable): &(usize, usize)| statistics[at].pin.is_some() || feeds[variable];
    let readers: BTreeMap<usize, usize> =
        model.statistics().reuse.uses.iter().rev().filter_map(read).filter(matters).collect();
    if readers.is_empty() {
        return Ok(Vec::new());
    }
    let mut fitted = FittedData::new(&plan.bound, fit)?;
    model.binding().derive_data(&mut fitted.bound)?;
    let (pinned, mut warnings) = ((model.statistics().kernel)(&fitted.bound), Vec::new());
    let recorded = recorded_pins(&plan.bound, fit);
    for &at in readers.keys() {
        let Some((name, entry)) = statistics[at].pin else { continue };
        let (statistic, values) = (&statistics[at], recorded.get(&entry).unwrap_or(&pinned[at]));
        let recomputed = || (model.statistics().kernel)(&plan.bound).swap_remove(at);
        if !recorded.contains_key(&entry) {
            fitted.check_holds(name, statistic)?;
        }
        if !statistic.has_value {
            fitted.check_unchanged(name, statistic, &plan.bound)?;
            continue;
        }
        let placed = if fitted.is_array_of_dims(statistic, values) {
            let placed = fitted.place(name, statistic, values, &plan.bound, growth)?;
            warnings.extend(fitted.doubt_rows(name, statistic, &plan.bound, growth));
            if fitted.grows_with_its_data(statistic, &plan.bound)
                && let Some(change) = fitted.change(statistic, &plan.bound, &recomputed(), values)
            {
                warnings.push(format!(
                    "the new elements of the pinned `{name}` are computed afresh, in a way by which a fitted one \
                     {change}. Give the statistics that it is made from a `#[pinned] let` of their own"
                ));
            }
            placed
        } else {
            let (here, there) = (recomputed().len(), values.len());
            if here != there {
                return Err(refusal(format!("the pinned `{name}` has {here} elements here, but {there} in the fit")));
            }
            values.clone()
        };
        Bound::edit(&mut plan.bound).data[entry] = placed;
        fitted.bound.data[entry].clone_from(values);
    }
    let mut unpinned = readers.iter().filter(|(at, _)| statistics[**at].pin.is_none()).peekable();
    if unpinned.peek().is_some() {
        let (now, then) = ((model.statistics().kernel)(&plan.bound), (model.statistics().kernel)(&fitted.bound));
        let mut named = Vec::new();
        for (&at, &reader) in unpinned {
            let Some(change) = fitted.change(&statistics[at], &plan.bound, &now[at], &then[at]) else { continue };
            let subject = fitted.subject(&statistics[at], &plan.bound);
            if !named.contains(&subject) {
                warnings.push(format!(
                    "`{}` uses {subject}, which is computed afresh and {change}, so the fitted values do not mean \
                     what they did. To keep the fit's, give it a `#[pinned] let` of its own",
                    plan.bound.info.variables[reader].name
                ));
                named.push(subject);
            }
        }
    }
    Ok(warnings)
}

/// A sharded fit holds no rows, but has the values of its pins. They mean the same only in the same model.
fn recorded_pins(own: &Bound, fit: &Trace) -> BTreeMap<usize, Vec<f64>> {
    let own = with_source(Group::new("posterior"), own);
    let is_same =
        |fitted: &&Group| [SOURCE, CONSTANTS].iter().all(|name| own.attribute(name) == fitted.attribute(name));
    fit.find("posterior").filter(is_same).map(Group::sharded_pins).unwrap_or_default()
}

/// The model with the fit's data in place of its own. What the fit lacks is `absent`.
struct FittedData {
    bound: Bound,
    knows_extent: Vec<bool>,
}

impl FittedData {
    fn new(own: &Bound, fit: &Trace) -> Result<Self> {
        let (info, dimensions, mut bound) = (own.info, Dimensions::of(fit), own.copy());
        let mut knows_extent = vec![false; info.dims.len()];
        for (dim, name) in info.dims.iter().enumerate() {
            bound.labels[dim] = if let Labels::Known(labels) = dimensions.labels(name) { Some(labels) } else { None };
            if let Some(extent) = bound.labels[dim].as_ref().map(Vec::len).or(dimensions.extent(name)) {
                (bound.dims[dim], knows_extent[dim]) = (extent, true);
            }
        }
        let arrays = info.data.iter().map(|data| fitted_data(fit, data)).collect::<Result<Vec<_>>>()?;
        // Another model's fit may have other names for the axes of the same data.
        for (data, (array, _)) in
            info.data.iter().zip(&arrays).filter_map(|(data, found)| Some((data, found.as_ref()?)))
        {
            for (at, dim) in data.axes.iter().enumerate().filter_map(|(at, axis)| Some((at, axis.dim()?))) {
                (bound.dims[dim], bound.labels[dim]) =
                    (array.shape()[at], array.layout.labels[at].as_deref().map(Vec::from));
            }
        }
        bound.absent.clear();
        for (at, (data, found)) in info.data.iter().zip(arrays).enumerate() {
            match found.filter(|(array, _)| array.shape() == bound.shape(data.axes)) {
                Some((_, values)) => {
                    bound.data[at] = values;
                    data.axes.iter().flat_map(|axis| axis.dims).for_each(|&(dim, _)| knows_extent[dim] = true);
                }
                None => {
                    bound.data[at].clear();
                    bound.absent.push(at);
                }
            }
        }
        Ok(Self { bound, knows_extent })
    }

    fn is_array_of_dims(&self, statistic: &Statistic, values: &[f64]) -> bool {
        !statistic.axes.is_empty() && self.bound.shape(statistic.axes).iter().product::<usize>() == values.len()
    }

    /// The name of some data or a dimension that a statistic reads and the fit does not hold.
    fn lack(&self, statistic: &Statistic) -> Option<&'static str> {
        let info = self.bound.info;
        let data = statistic.data.iter().find(|at| self.bound.absent.contains(at)).map(|&at| info.data[at].name);
        data.or_else(|| statistic.dims.iter().find(|&&dim| !self.knows_extent[dim]).map(|&dim| info.dims[dim]))
    }

    fn check_holds(&self, name: &str, statistic: &Statistic) -> Result<()> {
        self.lack(statistic).map_or(Ok(()), |lack| {
            Err(refusal(format!(
                "`{name}` is pinned to the fit's data, but the trace's `constant_data` and `observed_data` hold no \
                 such `{lack}`"
            )))
        })
    }

    /// A pin that reads latents is computed again, which gives the fit's value only on the fit's data.
    fn check_unchanged(&self, name: &str, statistic: &Statistic, own: &Bound) -> Result<()> {
        if statistic.dims.iter().all(|&dim| own.dims[dim] == self.bound.dims[dim])
            && are_same(&sorted_rows(own, statistic), &sorted_rows(&self.bound, statistic))
        {
            return Ok(());
        }
        Err(refusal(format!(
            "the pinned `{name}` reads latents as well as {}, which has changed, and a `let` has no draws in the fit. \
             Make it a deterministic of the model, `#[pinned] {name} = ..;`, and fit that",
            self.subject(statistic, own)
        )))
    }

    /// A pin's values on the model's own axes. Those of new groups and steps are left to be computed.
    fn place(
        &self,
        name: &str,
        statistic: &Statistic,
        values: &[f64],
        own: &Bound,
        growth: &Growth,
    ) -> Result<Vec<f64>> {
        let alignment = Alignment::between(own, &self.bound, statistic.axes);
        for (axis, places) in statistic.axes.iter().zip(&alignment.axes) {
            let Some(&(dim, _)) = axis.dims.first() else { continue };
            let (labels, fitted_labels) = (&own.labels[dim], &self.bound.labels[dim]);
            let (extent, fitted) = (places.len(), self.bound.extent(axis));
            let is_matched = match (labels, fitted_labels) {
                (Some(labels), Some(fitted)) => axis.dim().is_some() || labels.starts_with(fitted),
                (Some(_), None) => false,
                (None, _) => extent >= fitted,
            };
            if !is_matched || places.contains(&None) && !growth.allows(axis) {
                let dim = own.info.dims[dim];
                return Err(refusal(format!(
                    "the pinned `{name}` has {fitted} values along `{dim}` in the fit, which do not match the \
                     {extent} here. Pin only what does not run along the new rows, or ask for \
                     `.new_groups([{dim:?}])` to compute those of new groups afresh"
                )));
            }
        }
        let mut placed = vec![f64::NAN; own.shape(statistic.axes).iter().product()];
        alignment.columns().into_iter().for_each(|(to, from)| placed[to] = values[from]);
        Ok(placed)
    }

    /// Whether a pin has new elements, and is made only from data that has them too.
    fn grows_with_its_data(&self, statistic: &Statistic, own: &Bound) -> bool {
        let is_shared = |axis: &Axis| {
            let has_it = |&at: &usize| own.info.data[at].axes.iter().any(|other| other.dims == axis.dims);
            statistic.data.iter().all(|at| own.info.data[*at].axes.is_empty() || has_it(at))
        };
        statistic.axes.iter().any(|axis| own.extent(axis) > self.bound.extent(axis) && is_shared(axis))
    }

    /// As many new rows as the fit had are not the fit's rows.
    fn doubt_rows(&self, name: &str, statistic: &Statistic, own: &Bound, growth: &Growth) -> Option<String> {
        let info = own.info;
        let rows = info.data.iter().filter(|data| data.observed).filter_map(|data| data.axes.first()?.dim());
        let mut rows = rows.filter(|&dim| own.labels[dim].is_none() && !growth.includes(dim));
        let dim = rows.find(|&dim| statistic.axes.iter().any(|axis| axis.dim() == Some(dim)))?;
        let changed = self.changed_data(statistic, own).next()?;
        Some(format!(
            "the pinned `{name}` keeps the fit's values, by position along `{}`, although `{}` has changed. If these \
             are new rows, pin only the statistics that it is made from",
            info.dims[dim], info.data[changed].name
        ))
    }

    fn changed_data(&self, statistic: &Statistic, own: &Bound) -> impl Iterator<Item = usize> {
        let differs = move |&at: &usize| !own.absent.contains(&at) && !are_same(&own.data[at], &self.bound.data[at]);
        statistic.data.iter().copied().filter(differs)
    }

    /// How a statistic differs from the fit's, if it is known to.
    fn change(&self, statistic: &Statistic, own: &Bound, now: &[f64], then: &[f64]) -> Option<String> {
        if self.lack(statistic).is_some() || statistic.data.iter().any(|at| own.absent.contains(at)) {
            return None;
        }
        if !statistic.has_value {
            let has_changed = !are_same(&sorted_rows(own, statistic), &sorted_rows(&self.bound, statistic));
            return has_changed.then(|| "comes from other values than in the fit".to_owned());
        }
        // A mean of centred data is rounding error alone, on the scale of that data.
        let inputs = statistic.data.iter().flat_map(|&at| &self.bound.data[at]).filter(|value| value.is_finite());
        let floor = 1e-13 * inputs.fold(0.0, |largest: f64, value| largest.max(value.abs()));
        let differs = |&(a, b): &(f64, f64)| {
            let is_near = (a - b).is_finite() && (a - b).abs() <= floor + ROUNDING * a.abs().max(b.abs());
            !(is_near || are_same(&[a], &[b]))
        };
        let mut alignment = Alignment::between(own, &self.bound, statistic.axes);
        for (axis, places) in statistic.axes.iter().zip(&mut alignment.axes) {
            axis.dim().into_iter().for_each(|dim| drop_groups_without_rows(places, own, dim));
        }
        let (here, there) = alignment.columns().into_iter().map(|(to, from)| (now[to], then[from])).find(differs)?;
        Some(format!("is {} here but was {} in the fit", short(here), short(there)))
    }

    fn subject(&self, statistic: &Statistic, own: &Bound) -> String {
        let info = own.info;
        let changed: Vec<&str> = self.changed_data(statistic, own).map(|at| info.data[at].name).collect();
        if !changed.is_empty() {
            return format!("a statistic of {}", quoted_list(changed));
        }
        let dims = statistic.dims.iter().filter(|&&dim| own.dims[dim] != self.bound.dims[dim]);
        match quoted_list(dims.map(|&dim| info.dims[dim])) {
            dims if dims.is_empty() => "a statistic of the data".to_owned(),
            dims => format!("a number made from the extent of {dims}"),
        }
    }
}

fn are_same(a: &[f64], b: &[f64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b || a.is_nan() && b.is_nan())
}

fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.9e}").parse().unwrap_or(value);
    if rounded.fract() == 0.0 && rounded.abs() < 1e15 { format!("{rounded}") } else { format!("{rounded:?}") }
}

/// The data of a statistic in a form that does not depend on the order of the rows.
fn sorted_rows(bound: &Bound, statistic: &Statistic) -> Vec<f64> {
    let first_axis = |&at: &usize| bound.info.data[at].axes.first().map_or(1, |axis| bound.extent(axis));
    let mut tables: BTreeMap<usize, Vec<Vec<u64>>> = BTreeMap::new();
    for at in statistic.data {
        let (count, values) = (first_axis(at), &bound.data[*at]);
        let rows = tables.entry(count).or_insert_with(|| vec![Vec::new(); count]);
        for (row, cells) in rows.iter_mut().zip(values.chunks((values.len() / count.max(1)).max(1))) {
            row.extend(cells.iter().map(|cell| (cell + 0.0).to_bits()));
        }
    }
    tables.values_mut().for_each(|rows| rows.sort_unstable());
    tables.into_values().flatten().flatten().map(f64::from_bits).collect()
}

/// The statistic of a group that no row belongs to reaches no prediction.
fn drop_groups_without_rows(places: &mut [Option<usize>], own: &Bound, dim: usize) {
    let indices = own.info.data.iter().zip(&own.data).filter(|(data, _)| data.element == Element::Index(dim));
    let mut has_rows = vec![false; places.len()];
    for &code in indices.flat_map(|(_, codes)| codes).filter(|code| !code.is_nan()) {
        has_rows[code as usize] = true;
    }
    if has_rows.contains(&true) {
        places.iter_mut().zip(has_rows).filter(|pair| !pair.1).for_each(|(place, _)| *place = None);
    }
}
