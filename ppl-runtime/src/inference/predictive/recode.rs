//! Gives new data's dummies the fit's columns, and holds its dates to the fit's.

use std::collections::HashMap;

use ppl_abi::Element;

use super::align::{continues, places, spans};
use crate::base::error::{Result, refusal};
use crate::base::wording::quoted_list;
use crate::data::calendar::{Moment, first_uneven_step};
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::program::info::DYN;
use crate::program::preparation::{Design, Factor};
use crate::results::trace::dimensions::{Dimensions, Labels};
use crate::results::trace::groups::Trace;

/// The model with its dummies coded as the fit's were. If that changed them, its data is yet to be
/// derived and validated, and it has no density.
pub(crate) fn like_the_fit(model: &ErasedModel, fit: &Trace) -> Result<ErasedModel> {
    let (own, fitted) = (&model.bound, Dimensions::of(fit));
    for (at, origin) in &own.given_as.preparation.origins {
        let name = own.info.data[*at].name;
        if let Some(theirs) = fitted.origin(name).filter(|theirs| theirs != origin) {
            return Err(refusal(format!("`{name}` counts days since {origin} here, but since {theirs} in the fit")));
        }
    }
    let mut recoded = own.clone();
    for (position, (at, design)) in own.given_as.preparation.designs.iter().enumerate() {
        let data = &own.info.data[*at];
        let dim = data.axes.get(1).and_then(|axis| axis.dim());
        let labels = dim.map_or(Labels::Unknown, |dim| fitted.labels(own.info.dims[dim]));
        let Some(theirs) = fitted.design(data.name, design) else {
            check_columns(data.name, design, &labels)?;
            continue;
        };
        if theirs == *design {
            continue;
        }
        let values = recode(data.name, &own.data[*at], own.shape(data.axes)[0], design, &theirs)?;
        check_axis(model, *at, design, &theirs)?;
        let bound = Bound::edit(&mut recoded);
        bound.data[*at] = values;
        if let Some(dim) = dim {
            bound.dims[dim] = theirs.columns.len();
            bound.labels[dim] = Some(match labels {
                Labels::Known(labels) if labels.len() == theirs.columns.len() => labels,
                _ => theirs.columns.clone(),
            });
        }
        bound.given_as.preparation.designs[position].1 = theirs;
        bound.count_coordinates();
    }
    Ok(model.with_bound(recoded))
}

/// A fit of columns that were made by other means does not say what its references were.
fn check_columns(name: &str, design: &Design, fitted: &Labels) -> Result<()> {
    match fitted {
        Labels::Known(labels)
            if labels.len() != design.columns.len() || places(labels, &design.columns).contains(&None) =>
        {
            Err(refusal(format!(
                "`{name}` has the dummies [{}], but the fit has the columns [{}], which `Data::dummies` did not \
                 make from the same entries. List each entry's levels with `Data::labels` before making its dummies",
                quoted_list(&design.columns),
                quoted_list(labels)
            )))
        }
        _ => Ok(()),
    }
}

/// Refuses an axis that cannot take the fit's columns.
fn check_axis(model: &ErasedModel, at: usize, own: &Design, theirs: &Design) -> Result<()> {
    let (bound, data) = (&model.bound, &model.bound.info.data[at]);
    let Some(axis) = data.axes.get(1) else { return Ok(()) };
    let is_free = axis.dim().is_some_and(|dim| model.binding().extents[dim] == DYN);
    let is_recoded = |other: usize| bound.given_as.preparation.designs.iter().any(|design| design.0 == other);
    let follows_columns = |&other: &usize| {
        let other = &bound.info.data[other];
        let uses = |dim| other.element == Element::Index(dim) || other.axes.iter().any(|axis| spans(axis, dim));
        axis.dims.iter().any(|&(dim, _)| uses(dim))
    };
    let mut others = (0..bound.info.data.len()).filter(|&other| !is_recoded(other) && !bound.absent.contains(&other));
    let obstacle = match others.find(follows_columns) {
        _ if own.columns == theirs.columns => return Ok(()),
        Some(other) => format!("`{}` follows its present columns", bound.info.data[other].name),
        None if is_free || own.columns.len() == theirs.columns.len() => return Ok(()),
        None => "the model fixes their number".to_owned(),
    };
    Err(refusal(format!(
        "`{}` needs the fit's columns ({}), but {obstacle}. List each entry's levels, as the fit had them, with \
         `Data::labels` before making its dummies",
        data.name,
        quoted_list(&theirs.columns)
    )))
}

fn recode(name: &str, values: &[f64], rows: usize, own: &Design, theirs: &Design) -> Result<Vec<f64>> {
    if parts(own) != parts(theirs) {
        let [own, theirs] = [own, theirs].map(|design| quoted_list(parts(design)));
        return Err(refusal(format!("`{name}` is made of {own} here, but of {theirs} in the fit")));
    }
    let [from, to] = [own, theirs].map(|design| design.columns.iter().zip(0..).collect::<HashMap<&String, usize>>());
    let (own_width, width) = (own.columns.len(), theirs.columns.len());
    let mut recoded = vec![0.0; rows * width];
    for column in numbers(own) {
        (0..rows).for_each(|row| recoded[row * width + to[column]] = values[row * own_width + from[column]]);
    }
    for factor in &own.factors {
        let Some(fitted) = theirs.factors.iter().find(|fitted| fitted.name == factor.name) else { continue };
        let sources: Vec<usize> = factor.columns().map(|column| from[&column]).collect();
        let targets: Vec<usize> = fitted.columns().map(|column| to[&column]).collect();
        let (moved, mut unseen) = (places(&factor.levels, &fitted.levels), Vec::new());
        for row in 0..rows {
            let level = sources.iter().position(|at| values[row * own_width + at] == 1.0).map_or(0, |at| at + 1);
            match moved[level] {
                Some(0) => {}
                Some(place) => recoded[row * width + targets[place - 1]] = 1.0,
                None => unseen.push(level),
            }
        }
        if !unseen.is_empty() {
            unseen.sort_unstable();
            unseen.dedup();
            return Err(refusal(format!(
                "the fit has no dummy in `{name}` for these levels of `{0}`: {1}. It has the levels {2}. Drop \
                 those rows with `Data::filter_text`, or fit `{0}` as an `Idx` and ask for `.new_groups(..)`",
                factor.name,
                quoted_list(unseen.iter().map(|&level| &factor.levels[level])),
                quoted_list(&fitted.levels)
            )));
        }
    }
    Ok(recoded)
}

/// The columns that are not dummies.
fn numbers(design: &Design) -> impl Iterator<Item = &String> {
    let dummies: Vec<String> = design.factors.iter().flat_map(Factor::columns).collect();
    design.columns.iter().filter(move |column| !dummies.contains(column))
}

/// What a matrix was made from, in no particular order.
fn parts(design: &Design) -> Vec<String> {
    let factors = design.factors.iter().map(|factor| format!("dummies of {}", factor.name));
    let mut parts: Vec<String> = factors.chain(numbers(design).cloned()).collect();
    parts.sort();
    parts
}

/// Whether new dates can follow the fit's as the next steps along `dim`. `None` if the labels are not dates in order.
pub(super) fn check_new_dates(dim: &str, own: &[String], fitted: &[String], new: &[String]) -> Option<Result<()>> {
    let (before, after) = (Moment::of_labels(fitted)?, Moment::of_labels(new)?);
    let is_in_order = |moments: &[Moment]| moments.is_sorted_by_key(|moment| moment.instant());
    let (last, next) = before.last().zip(after.first()).filter(|_| is_in_order(&before) && is_in_order(&after))?;
    if next.instant() <= last.instant() {
        return Some(Err(refusal(format!(
            "the model takes `{dim}` step by step, so new dates can only follow the fit's, which end on {last}; \
             {next} does not"
        ))));
    }
    // Data that has the fit's last date itself says what follows it.
    let is_stated = continues(&places(own, fitted), fitted.len());
    let all = [before.as_slice(), &after].concat();
    Some(match first_uneven_step(&all).filter(|&step| step + 1 >= before.len() && !is_stated) {
        None => Ok(()),
        Some(step) => Err(refusal(format!(
            "the fit's dates along `{dim}` are evenly spaced, but {} would be the next step after {}. Give the dates \
             between them too, or if that step is meant, list the fit's last date and the new ones with `Data::labels`",
            all[step + 1],
            all[step]
        ))),
    })
}
