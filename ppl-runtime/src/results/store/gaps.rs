//! Shows ArviZ the observed counts that have gaps as integers.
//!
//! xarray can mark a gap only by turning the whole array into reals, which ArviZ's plots for counts
//! refuse. So under the usual names a store holds the elements that were seen, and the predictive
//! draws of those same elements. The whole arrays lie in companion groups, and loading puts them back.

use std::ops::Range;
use std::sync::Arc;

use crate::base::error::Result;
use crate::results::trace::array::{Array, Source};
use crate::results::trace::attribute::Attribute;
use crate::results::trace::group::Group;
use crate::results::trace::layout::Layout;
use crate::results::trace::values::{DataType, Values};

const OBSERVED: &str = "observed_data";
const COMPARED: [&str; 3] = [OBSERVED, "prior_predictive", "posterior_predictive"];
/// The attribute by which a companion names its group.
const COMPLETES: &str = "ppl_completes";

/// The groups as they are stored, with the companions last.
pub(super) fn set_aside(groups: &[Group]) -> Result<Vec<Group>> {
    let (mut stored, mut companions) = (groups.to_vec(), Vec::new());
    let mut gapped = Vec::new();
    for array in groups.iter().filter(|group| group.name == OBSERVED).flat_map(|group| &group.arrays) {
        gapped.extend(Gapped::find(array)?);
    }
    let arrays = groups.iter().filter(|group| COMPARED.contains(&group.name())).flat_map(|group| &group.arrays);
    let is_used = |data: &Gapped<'_>| arrays.clone().any(|array| array.dims().contains(&data.dim));
    gapped.retain(|data| !is_used(data));
    for group in stored.iter_mut().filter(|group| COMPARED.contains(&group.name())) {
        let mut wholes = Vec::new();
        for array in &mut group.arrays {
            if let Some(seen) = gapped.iter().find_map(|data| data.seen_part_of(array)) {
                wholes.push(std::mem::replace(array, seen));
            }
        }
        if !wholes.is_empty() {
            let mut name = format!("{}_with_gaps", group.name);
            while groups.iter().any(|other| other.name == name) {
                name.push('_');
            }
            let companion = Group::new(&name).with_chains(group.chains.clone()).with_arrays(wholes);
            companions.push(companion.with_attribute(COMPLETES, group.name()));
        }
    }
    stored.extend(companions);
    Ok(stored)
}

/// Undoes [`set_aside`].
pub(super) fn put_back(stored: Vec<Group>) -> Vec<Group> {
    let (companions, mut groups): (Vec<_>, Vec<_>) =
        stored.into_iter().partition(|group| group.attribute(COMPLETES).is_some());
    for companion in &companions {
        let name = companion.attribute(COMPLETES).and_then(Attribute::as_str);
        for array in groups.iter_mut().filter(|group| Some(group.name()) == name).flat_map(|group| &mut group.arrays) {
            if let Some(whole) = companion.find(array.name()) {
                array.clone_from(whole);
            }
        }
    }
    groups
}

/// Observed integers of which some, but not all, are missing.
struct Gapped<'a> {
    data: &'a Array,
    seen: Arc<[usize]>,
    /// The axis of what was seen, named and labelled as in `log_likelihood`.
    dim: String,
    labels: Arc<[String]>,
}

impl<'a> Gapped<'a> {
    fn find(data: &'a Array) -> Result<Option<Self>> {
        if data.layout.data_type != DataType::Integer || data.leading() > 0 {
            return Ok(None);
        }
        let values = data.loaded()?.values();
        let seen: Arc<[usize]> = (0..values.len()).filter(|&at| !values.real(at).is_nan()).collect();
        Ok((1..values.len()).contains(&seen.len()).then(|| {
            let labels = seen.iter().map(|&at| data.element_name(at)).collect();
            Self { data, seen, dim: format!("{}_observed", data.name()), labels }
        }))
    }

    /// `None` unless `whole` is this data, or draws of it.
    fn seen_part_of(&self, whole: &Array) -> Option<Array> {
        let leading = whole.leading();
        if whole.name() != self.data.name() || whole.shape()[leading..] != *self.data.shape() {
            return None;
        }
        let axes: Vec<_> = whole.dims().iter().map(String::as_str).zip(whole.shape().iter().copied()).collect();
        let layout = Layout { dims: Vec::new(), shape: Vec::new(), labels: Vec::new(), ..whole.layout.clone() };
        let layout = layout.axis(&self.dim, self.seen.len(), Some(Arc::clone(&self.labels))).led_by(&axes[..leading]);
        Some(Array::lazy(layout, Arc::new(SeenPart { whole: whole.clone(), seen: Arc::clone(&self.seen) })))
    }
}

struct SeenPart {
    whole: Array,
    seen: Arc<[usize]>,
}

impl SeenPart {
    /// `rows` is a range of whole draws in `values`.
    fn pick(&self, values: &Values, rows: Range<usize>) -> Values {
        let places = rows.step_by(self.whole.draw_size()).flat_map(|row| self.seen.iter().map(move |at| row + at));
        match values {
            Values::Real(all) => Values::Real(places.map(|at| all[at]).collect()),
            Values::Integer(all) => Values::Integer(places.map(|at| all[at]).collect()),
            Values::Bool(all) => Values::Bool(places.map(|at| all[at]).collect()),
        }
    }
}

impl Source for SeenPart {
    fn read(&self, _: &Layout) -> Result<Values> {
        self.whole.fetch().map(|values| self.pick(&values, 0..values.len()))
    }

    fn read_rows(&self, _: &Layout, chain: usize, draws: Range<usize>) -> Option<Result<Values>> {
        Some(self.whole.rows(chain, draws).map(|(values, rows)| self.pick(&values, rows)))
    }
}
