//! Gives a model the fit's labels, their order and the number that its data counts from.
//!
//! The model then runs over the whole of each fitted dimension, followed by any new labels, and its
//! results are cut back to the labels that it was bound with.

use std::collections::HashSet;
use std::sync::Arc;

use ppl_abi::{Element, Reach, Use};

use super::align::{Matcher, continues, out_of_order, places, spans};
use super::recode::check_new_dates;
use super::relabel::relabel;
use crate::base::error::{Result, refusal};
use crate::base::wording::quoted_list;
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::program::info::{Axis, DYN};
use crate::results::trace::dimensions::{Dimensions, Labels};
use crate::results::trace::group::Group;

pub(super) struct Inherited {
    /// What the model runs on.
    pub whole: Arc<Bound>,
    /// What the results are laid out by: the model's own groups, and all the fit's categories.
    pub shown: Arc<Bound>,
    pub warnings: Vec<String>,
}

pub(super) struct Heir<'a> {
    pub model: &'a ErasedModel,
    pub matcher: &'a Matcher<'a>,
    /// The variables that the outputs take from the fit, and those that they compute some of.
    pub fitted: Vec<bool>,
    pub computed: Vec<bool>,
}

impl Heir<'_> {
    pub fn inherit(&self) -> Result<Inherited> {
        let (own, dimensions) = (&self.model.bound, Dimensions::of(self.matcher.fit));
        let (mut bound, mut warnings) = (own.clone(), Vec::new());
        self.inherit_first_codes(&mut bound, &dimensions, &mut warnings);
        let mut wanted = vec![None; own.dims.len()];
        for (dim, wanted) in wanted.iter_mut().enumerate() {
            match (&own.labels[dim], self.fitted_labels(dim, &dimensions)) {
                (Some(labels), Labels::Known(fitted)) => *wanted = self.whole_axis(dim, labels, fitted)?,
                (Some(labels), lacking) => self.check_sorted_labels(dim, labels, &lacking)?,
                (None, Labels::Known(fitted)) if fitted.len() == own.dims[dim] && self.is_indexed(dim) => {
                    check_positions(&bound, dim, &fitted)?;
                    Bound::edit(&mut bound).labels[dim] = Some(fitted);
                }
                (None, _) => {}
            }
        }
        let whole = loop {
            match relabel(&bound, &wanted, self.matcher.fit)? {
                Ok(whole) => break whole,
                Err((dim, data)) => {
                    self.do_without(
                        dim,
                        &format!("`{data}` has no values for them. Give it for all the fit's labels"),
                    )?;
                    wanted[dim] = None;
                }
            }
        };
        let outcomes = own.info.variables.iter().filter(|variable| !variable.role.is_deterministic());
        for (dim, wanted) in wanted.iter_mut().enumerate() {
            wanted.take_if(|_| !outcomes.clone().any(|variable| variable.element == Element::Index(dim)));
        }
        let shown = relabel(&bound, &wanted, self.matcher.fit)?.unwrap_or_else(|_| whole.clone());
        Ok(Inherited { whole, shown, warnings })
    }

    fn inherit_first_codes(&self, bound: &mut Arc<Bound>, dimensions: &Dimensions<'_>, warnings: &mut Vec<String>) {
        for (at, data) in bound.info.data.iter().enumerate() {
            if !dimensions.is_one_based(data.name) || bound.given_as.one_based[at] || bound.given_as.text[at] {
                continue;
            }
            let (name, has_zero) = (data.name, bound.data[at].iter().any(|&value| value < 1.0));
            if has_zero {
                warnings.push(format!(
                    "`{name}` counted from 1 in the fit, but has a value below 1 here, so it is taken to count from 0"
                ));
                continue;
            }
            if bound.data[at].iter().any(|value| !value.is_nan()) {
                warnings.push(format!(
                    "`{name}` is taken to count from 1, as it did in the fit. Say so with `.one_based({name:?})` on \
                     the `Data`, or add 1 if it counts from 0"
                ));
            }
            let bound = Bound::edit(bound);
            bound.given_as.one_based[at] = true;
            bound.data[at].iter_mut().for_each(|value| *value -= 1.0);
        }
    }

    /// The variables that are taken from the fit along a dimension, with that axis of each.
    fn fitted_axes(&self, dim: usize) -> impl Iterator<Item = (usize, usize, &'static Axis)> {
        let variables = self.model.bound.info.variables.iter().enumerate().filter(|&(v, _)| self.fitted[v]);
        let axes = variables.flat_map(|(v, info)| info.axes.iter().enumerate().map(move |(at, axis)| (v, at, axis)));
        axes.filter(move |(.., axis)| spans(axis, dim))
    }

    /// Another model's fit may have another name for the axis of a latent.
    fn fitted_labels(&self, dim: usize, dimensions: &Dimensions<'_>) -> Labels {
        let (info, posterior) = (self.model.bound.info, self.matcher.fit.find("posterior"));
        let own = self.fitted_axes(dim).filter(|(.., axis)| axis.dim().is_some()).find_map(|(variable, at, _)| {
            let array = posterior?.find(info.variables[variable].name)?;
            array.layout.labels.get(array.leading() + at)?.as_deref()
        });
        own.map_or_else(|| dimensions.labels(info.dims[dim]), |labels| Labels::Known(labels.to_vec()))
    }

    fn is_indexed(&self, dim: usize) -> bool {
        let info = self.model.bound.info;
        let mut elements = info.data.iter().map(|data| data.element).chain(info.variables.iter().map(|v| v.element));
        elements.any(|element| element == Element::Index(dim))
    }

    /// A variable that is computed with such a reach along a dimension.
    fn reaching(&self, dim: usize, accepts: impl Fn(Reach) -> bool) -> Option<usize> {
        let reaches = |found: Use| matches!(found, Use::Axis(along, reach) if along == dim && accepts(reach));
        self.model
            .statistics()
            .reuse
            .uses
            .iter()
            .find(|&&(v, found)| self.computed[v] && reaches(found))
            .map(|found| found.0)
    }

    /// A variable to which it matters which position a label has.
    fn numbering(&self, dim: usize) -> Option<usize> {
        let derived = self.fitted_axes(dim).find(|(.., axis)| axis.dim().is_none()).map(|found| found.0);
        derived.or_else(|| self.reaching(dim, |reach| reach == Reach::Position))
    }

    fn name(&self, variable: usize) -> &'static str {
        self.model.bound.info.variables[variable].name
    }

    /// The labels that a dimension must have while the model runs, unless its own will do.
    fn whole_axis(&self, dim: usize, own: &[String], fitted: Vec<String>) -> Result<Option<Vec<String>>> {
        let (dim_name, growth) = (self.model.bound.info.dims[dim], self.matcher.growth);
        let known: HashSet<&String> = fitted.iter().collect();
        let new: Vec<String> = own.iter().filter(|label| !known.contains(label)).cloned().collect();
        let has_latents = self.fitted_axes(dim).next().is_some();
        let mut variables = self.model.bound.info.variables.iter().enumerate();
        let is_redrawn = !has_latents && variables.any(|(v, info)| self.computed[v] && info.is_latent_along(dim));
        if !new.is_empty() && !growth.includes(dim) {
            // Where a latent has the dimension as an axis, matching it names the labels.
            let is_matched = self.fitted_axes(dim).any(|(.., axis)| axis.dim().is_some());
            // Rows that are all new may be another series, which counts from its own start.
            let have_moved = places(own, &fitted).iter().enumerate().any(|(at, place)| place.is_some_and(|p| p != at));
            return match self.numbering(dim).filter(|_| has_latents || self.is_indexed(dim) || have_moved) {
                Some(variable) if !is_matched && !is_redrawn => Err(refusal(format!(
                    "`{}` goes by the positions of the fit's labels of `{dim_name}`, which lack {}. Ask for \
                     `.new_groups([{dim_name:?}])` or `.forecast({dim_name:?})` to put them after the fit's",
                    self.name(variable),
                    quoted_list(&new)
                ))),
                _ => Ok(None),
            };
        }
        let matters = has_latents || self.numbering(dim).is_some() || self.is_indexed(dim) || is_redrawn;
        if !matters {
            return Ok(None);
        }
        if !new.is_empty() {
            self.check_new_come_last(dim, own, &fitted, &new)?;
        }
        let whole = [fitted, new].concat();
        if whole == own {
            return Ok(None);
        }
        let obstacle = if whole.len() != own.len() && self.model.binding().extents[dim] != DYN {
            format!("the model's type fixes `{dim_name}` at {}. Make it `DYN`", own.len())
        } else if self.reaching(dim, |reach| reach == Reach::ByInteger).is_some() && !whole.starts_with(own) {
            format!("plain integers index `{dim_name}`. Declare them as `Idx<{dim_name}>`, or give the fit's labels")
        } else {
            return Ok(Some(whole));
        };
        self.do_without(dim, &obstacle).map(|()| None)
    }

    /// Elements can be matched one by one, as long as nothing reads any but its own.
    fn do_without(&self, dim: usize, obstacle: &str) -> Result<()> {
        match self.numbering(dim).or(self.reaching(dim, |reach| reach != Reach::ByInteger)) {
            None => Ok(()),
            Some(variable) => Err(refusal(format!(
                "`{}` works across `{}`, so it needs all the fit's labels in the fit's order, but {obstacle}",
                self.name(variable),
                self.model.bound.info.dims[dim]
            ))),
        }
    }

    /// New labels go after the fit's, which is wrong if the order says that they belong among them.
    fn check_new_come_last(&self, dim: usize, own: &[String], fitted: &[String], new: &[String]) -> Result<()> {
        let (bound, is_time) = (&self.model.bound, self.matcher.growth.time == Some(dim));
        let mut latents = self.fitted_axes(dim).map(|found| found.0);
        let series = latents.find(|&variable| is_time || self.matcher.is_recurrence(variable));
        if (series.is_some() || bound.info.ordered_dims.contains(&dim))
            && !bound.given_as.listed[dim]
            && let Some(verdict) = check_new_dates(bound.info.dims[dim], own, fitted, new)
        {
            return verdict;
        }
        if let Some(series) = series {
            let is_sound = continues(&places(own, fitted), fitted.len());
            return if is_sound { Ok(()) } else { Err(out_of_order(self.name(series), bound.info.dims[dim])) };
        }
        let value = |label: &String| label.parse().ok().filter(|number: &f64| number.is_finite());
        let sorts_before = |a: &String, b: &String| match (value(a), value(b)) {
            (Some(a), Some(b)) => a < b,
            _ => a < b,
        };
        let comes_last = match bound.given_as.listed[dim] {
            true => own.ends_with(new),
            false => {
                !fitted.is_sorted_by(sorts_before) || fitted.iter().chain(new).is_sorted_by(|a, b| sorts_before(a, b))
            }
        };
        if comes_last || !bound.info.ordered_dims.contains(&dim) {
            return Ok(());
        }
        let dim = bound.info.dims[dim];
        Err(refusal(format!(
            "the model uses the order of `{dim}`, so its new labels ({}) can only follow the fit's. If they do, list \
             them last in `.labels({dim:?}, [..])` on the `Data`",
            quoted_list(new)
        )))
    }

    /// Labels that were merely sorted cannot be given the positions of a fit that has none for them.
    fn check_sorted_labels(&self, dim: usize, labels: &[String], fitted: &Labels) -> Result<()> {
        let bound = &self.model.bound;
        let is_counted_from = |first: usize| labels.iter().zip(first..).all(|(label, at)| *label == at.to_string());
        let is_settled = bound.given_as.listed[dim]
            || !self.is_indexed(dim)
            || self.fitted_axes(dim).any(|(.., axis)| axis.dim().is_some())
            || Dimensions::of(self.matcher.fit).extent(bound.info.dims[dim]) == Some(labels.len())
                && (0..2).any(is_counted_from);
        let Some(variable) = self.numbering(dim).filter(|_| !is_settled && !self.has_the_fitted_data()) else {
            return Ok(());
        };
        let (name, dim) = (self.name(variable), bound.info.dims[dim]);
        let lack = if *fitted == Labels::Positions { "had indices, not labels" } else { "does not record its labels" };
        Err(refusal(format!(
            "`{name}` goes by position along `{dim}`, for which the fit {lack}. List all of them, in the fit's order, \
             with `.labels({dim:?}, [..])` on the `Data`"
        )))
    }

    fn has_the_fitted_data(&self) -> bool {
        let bound = &self.model.bound;
        let is_held = |own: Group| match self.matcher.fit.find(own.name()) {
            Some(held) => own.first_different_array(held).is_none(),
            None => own.arrays.is_empty(),
        };
        bound.absent.is_empty()
            && is_held(Group::observed_data(bound))
            && is_held(Group::constant_data(bound, "constant_data"))
    }
}

/// Numbers that were labels in the fit must not pass for positions.
fn check_positions(bound: &Bound, dim: usize, fitted: &[String]) -> Result<()> {
    let numbers: Option<Vec<f64>> = fitted.iter().map(|label| label.parse().ok()).collect();
    let Some(numbers) = numbers else { return Ok(()) };
    let labels: HashSet<u64> = numbers.iter().map(|number| number.to_bits()).collect();
    for (at, data) in bound.info.data.iter().enumerate().filter(|(_, data)| data.element == Element::Index(dim)) {
        let first = f64::from(bound.given_as.one_based[at]);
        let mut positions = bound.data[at].iter().filter(|position| !position.is_nan());
        let could_be_labels = positions.clone().all(|position| labels.contains(&(position + first).to_bits()));
        if could_be_labels && positions.any(|&position| numbers[position as usize] != position + first) {
            return Err(refusal(format!(
                "`{0}` holds positions here, but the same numbers are other labels of `{1}` in the fit. Say that they \
                 are labels with `.categorical({0:?})` on the `Data`, or list the fit's with `.labels({1:?}, [..])`",
                data.name, bound.info.dims[dim]
            )));
        }
    }
    Ok(())
}
