//! Ranks fits of the same data by how well they predict it.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use super::loo::{Loo, noun};
use super::{stacking, total_with_error};
use crate::base::error::{Result, refusal};
use crate::base::sorting::Arrange;
use crate::base::wording::printable;
use crate::results::trace::array::Array;

/// Fits of the same data, the best first. Printing it gives a table, and each fit's warnings.
#[derive(Clone, Debug)]
pub struct Comparison {
    rows: Vec<ComparisonRow>,
}

/// One fit of a [`Comparison`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ComparisonRow {
    /// The name that it was given.
    pub name: String,
    /// Its own figures.
    pub loo: Loo,
    /// Its `elpd` less the best one's, so at most 0.
    pub difference: f64,
    /// The standard error of that difference.
    pub difference_se: f64,
    /// Its share of the mixture of all the fits that predicts best (stacking).
    pub weight: f64,
}

impl Comparison {
    /// The fits, the best first.
    pub fn rows(&self) -> &[ComparisonRow] {
        &self.rows
    }
}

/// Compares named fits by leave-one-out cross-validation. They must be of the same observations, in the same order.
pub fn compare<'a>(fits: impl IntoIterator<Item = (impl Into<String>, &'a Loo)>) -> Result<Comparison> {
    let mut fits: Vec<(String, &Loo)> = fits.into_iter().map(|(name, loo)| (name.into(), loo)).collect();
    if fits.len() < 2 {
        return Err(refusal(format!("`compare` takes at least two fits, not {}", fits.len())));
    }
    for (place, (name, loo)) in fits.iter().enumerate() {
        for (earlier_name, earlier) in &fits[..place] {
            if name == earlier_name {
                return Err(refusal(format!("two of the fits to compare are called `{name}`")));
            }
            if let Some(why) = difference_in_data(earlier, loo) {
                return Err(refusal(format!("`{earlier_name}` and `{name}` cannot be compared: {why}")));
            }
        }
    }
    fits.arrange_by(|a, b| b.1.elpd.total_cmp(&a.1.elpd));
    let pointwise = Vec::from_iter(fits.iter().map(|(_, loo)| loo.pointwise.to_f64()));
    let rows =
        fits.into_iter().zip(&pointwise).zip(stacking::weights(&pointwise)).map(|(((name, loo), own), weight)| {
            let differences = Vec::from_iter(own.iter().zip(&pointwise[0]).map(|(own, best)| own - best));
            let (difference, difference_se) = total_with_error(&differences, 0.0);
            ComparisonRow { name, loo: loo.clone(), difference, difference_se, weight }
        });
    Ok(Comparison { rows: rows.collect() })
}

/// Variables may have other names or codings, since only their values decide what is predicted.
fn difference_in_data(first: &Loo, second: &Loo) -> Option<String> {
    let [own, theirs] = [first, second].map(|loo| loo.pointwise.values().len());
    if own != theirs {
        let [own, theirs] =
            [(own, first), (theirs, second)].map(|(count, loo)| format!("{count} {}", noun(&loo.groups)));
        return Some(format!("the first predicts {own}, and the second {theirs}"));
    }
    if let Some((own, theirs)) = positions(first).zip(positions(second)).find(|(own, theirs)| own != theirs) {
        return Some(format!("they predict different elements: {own:?} in the first, where the second has {theirs:?}"));
    }
    let is_alone = |groups: &Vec<usize>| groups.iter().copied().eq(0..groups.len());
    if first.groups.as_ref().filter(|own| !is_alone(own)) != second.groups.as_ref().filter(|own| !is_alone(own)) {
        return Some("they leave out different groups of observations".to_owned());
    }
    let [own, theirs] = [first.observed.as_ref()?, second.observed.as_ref()?].map(|arrays| {
        Vec::from_iter(arrays.iter().flat_map(|array| (0..array.values().len()).map(move |place| (array, place))))
    });
    if own.len() != theirs.len() {
        return Some(format!("the first has {} observed values, and the second {}", own.len(), theirs.len()));
    }
    let value = |&(array, place): &(&Array, usize)| array.values().real(place);
    let first_difference = |read: &dyn Fn(&(&Array, usize)) -> f64| {
        own.iter().zip(&theirs).find(|(a, b)| read(a) != read(b) && !(read(a).is_nan() && read(b).is_nan()))
    };
    // One fit may count its categories from 1, and the other from 0.
    first_difference(&|at| value(at) - at.0.layout.coding.first())?;
    let (own, theirs) = first_difference(&value)?;
    let [own, theirs] = [own, theirs].map(|at| format!("`{}` is {}", at.0.indexed_name(0, at.1), value(at)));
    Some(format!("they are fits of different data, for {own} in the first and {theirs} in the second"))
}

/// Which elements of the data are predicted, where they are listed as `y[3]` and so on because some are not.
fn positions(loo: &Loo) -> impl Iterator<Item = Vec<usize>> {
    let labels = loo.pointwise.layout.labels.first().and_then(Option::as_deref).unwrap_or_default();
    labels.iter().map_while(|label| {
        label.strip_suffix(']')?.split_once('[')?.1.split(", ").map(|index| index.parse().ok()).collect()
    })
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(self.rows.iter().map(|row| printable(&row.name)));
        let width = names.iter().map(|name| name.width()).max().unwrap_or(0);
        write!(f, "{:width$}        elpd       se    p_loo  difference  difference_se  weight", "")?;
        for (name, ComparisonRow { loo, difference, difference_se, weight, .. }) in names.iter().zip(&self.rows) {
            let (Loo { elpd, se, p_loo, .. }, padding) = (loo, " ".repeat(width - name.width()));
            write!(
                f,
                "\n{name}{padding} {elpd:11.1} {se:8.1} {p_loo:8.1} {difference:11.1} {difference_se:14.1} {weight:7.2}"
            )?;
        }
        for (name, row) in names.iter().zip(&self.rows) {
            row.loo
                .warnings()
                .iter()
                .try_for_each(|warning| write!(f, "\nwarning: `{name}`: {}", printable(warning)))?;
        }
        Ok(())
    }
}
