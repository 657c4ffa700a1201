//! Makes a trace of a tree, which since it was one may have been sliced, added to, or saved in another format.

use std::collections::HashSet;
use std::sync::Arc;

use super::manifest::{GroupEntry, Manifest, list};
use super::tree::{Coordinate, Tree, TreeArray, TreeGroup};
use super::write::DERIVED_ATTRIBUTES;
use super::zarr::count;
use super::{attributes, gaps};
use crate::base::error::{Result, refusal, refuse};
use crate::base::sorting::Arrange;
use crate::results::trace::array::{Array, leading_axes};
use crate::results::trace::attribute::{Attribute, Attributes};
use crate::results::trace::chain::{Chain, ChainStatus};
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;
use crate::results::trace::layout::{Freedom, Layout};
use crate::results::trace::provenance::{CONDITIONED, CONSTANTS, DIMS};

/// netCDF gives back a list of one item as that item.
const LISTS: [&str; 10] = [
    CONDITIONED,
    CONSTANTS,
    DIMS,
    "data_notes",
    "drawn",
    "intervened",
    "kept_variables",
    "recomputed",
    "reused",
    "warnings",
];

impl Tree {
    /// A group that the manifest does not describe is read by ArviZ's conventions alone.
    pub fn into_trace(self) -> Result<Trace> {
        let manifest = match self.attributes["ppl_manifest"].as_str() {
            Some(text) => Some(Manifest::parse(text).ok_or_else(|| refusal("the trace's `ppl_manifest` is invalid"))?),
            None => None,
        };
        let restore = |group: TreeGroup| {
            let entry = manifest.iter().flat_map(|own| &own.groups).find(|entry| entry.node == group.name);
            group.restore(entry, manifest.as_ref().and_then(|own| own.streamed.as_deref()))
        };
        let groups = self.groups.into_iter().filter(|group| !group.arrays.is_empty()).map(restore);
        Ok(Trace::from_groups(gaps::put_back(groups.collect::<Result<_>>()?)))
    }
}

impl TreeGroup {
    fn restore(mut self, entry: Option<&GroupEntry>, streamed: Option<&[usize]>) -> Result<Group> {
        let arrays = std::mem::take(&mut self.arrays).into_iter().map(|array| self.restore_array(array, entry));
        let mut arrays = arrays.collect::<Result<Vec<_>>>()?;
        // Other formats sort the variables by name.
        let listed = entry.map_or(&[][..], |entry| &entry.arrays);
        arrays.arrange_by_key(|array| listed.iter().position(|own| own.name == array.name()).unwrap_or(usize::MAX));
        let name = entry.map_or(&self.name, |entry| &entry.name).clone();
        let chains = self.chains(&arrays, entry, streamed)?;
        let mut group = Group { name, arrays, chains, attributes: self.true_attributes(entry) };
        group.restore_codings().ok_or_else(|| refusal(format!("`{}` has invalid `codings`", self.name)))?;
        group.validate()?;
        Ok(group)
    }

    fn true_attributes(&self, entry: Option<&GroupEntry>) -> Attributes {
        let mut all = attributes::from_json(&self.attributes).unwrap_or_default();
        all.retain(|name, _| !DERIVED_ATTRIBUTES.contains(&name.as_str()));
        for (name, value) in &mut all {
            if let Some(exact) = entry.and_then(|entry| entry.attributes.get(name)) {
                value.clone_from(exact);
            } else if LISTS.contains(&name.as_str()) && !matches!(value, Attribute::List(_)) {
                *value = Attribute::List(vec![value.clone()]);
            }
        }
        all
    }

    fn restore_array(
        &self,
        TreeArray { name, dims, mut array }: TreeArray,
        entry: Option<&GroupEntry>,
    ) -> Result<Array> {
        let (group, leading) = (&self.name, leading_axes(&dims));
        let is_misplaced = |dim: &String| dim == "chain" || dim == "draw";
        if dims.len() != array.shape().len() || dims[leading..].iter().any(is_misplaced) {
            let shape = array.shape();
            return refuse(format!(
                "`{name}` in `{group}` has the shape {shape:?} and the dimensions {dims:?}; they must be as many, and \
                 any `chain` and `draw` must lead"
            ));
        }
        let listed = entry.and_then(|entry| entry.arrays.iter().find(|own| own.node == name));
        let mut layout = Layout::scalar(listed.map_or(&name, |own| &own.name), array.layout.data_type);
        let unlisted = if entry.is_none() && group == "posterior" { Freedom::Free } else { Freedom::Derived };
        (layout.freedom, layout.circular) = listed.map_or((unlisted, false), |own| (own.freedom, own.circular));
        for (axis, (dim, &extent)) in dims.iter().zip(array.shape()).enumerate() {
            let listed = entry.and_then(|entry| entry.dims.iter().find(|(_, own)| own.node == *dim));
            let labels: Option<Arc<[String]>> = match self.coordinates.get(dim) {
                Some(coordinate) if coordinate.extent() != extent => {
                    return refuse(format!("in `{group}`, the coordinate `{dim}` does not fit `{name}`"));
                }
                _ if axis < leading => None,
                None => None,
                Some(Coordinate::Labels(labels)) => Some(labels[..].into()),
                Some(Coordinate::Numbers(numbers))
                    if numbers.iter().copied().eq(0..extent as i64) && !listed.is_some_and(|(_, own)| own.labelled) =>
                {
                    None
                }
                Some(Coordinate::Numbers(_)) if listed.is_some_and(|(_, own)| !own.labelled) => {
                    return refuse(format!(
                        "in `{group}`, `{dim}` has been cut or reordered, and it has no labels by which to match its \
                         elements: select along `chain` and `draw` only"
                    ));
                }
                Some(Coordinate::Numbers(numbers)) => Some(numbers.iter().map(i64::to_string).collect()),
            };
            layout = layout.axis(listed.map_or(dim, |(name, _)| name), extent, labels);
        }
        array.layout = layout;
        Ok(array)
    }

    /// The values of a coordinate if they are distinct counts, and otherwise the positions.
    fn numbers(&self, dim: &str, extent: usize) -> Vec<usize> {
        let mut seen = HashSet::new();
        let counts = match self.coordinates.get(dim) {
            Some(Coordinate::Numbers(numbers)) => {
                numbers.iter().map(|&number| usize::try_from(number).ok().filter(|&own| seen.insert(own))).collect()
            }
            _ => None,
        };
        counts.unwrap_or_else(|| (0..extent).collect())
    }

    fn chains(&self, arrays: &[Array], entry: Option<&GroupEntry>, streamed: Option<&[usize]>) -> Result<Vec<Chain>> {
        let Some(array) = arrays.iter().filter(|array| array.leading() > 0).max_by_key(|array| array.leading()) else {
            return Ok(Vec::new());
        };
        let (group, numbers) = (&self.name, self.numbers("chain", array.shape()[0]));
        let listed = entry.map_or(&[][..], |entry| &entry.chains);
        let recorded = |number: usize| listed.iter().find(|chain| chain.number == number).cloned();
        let whole = |number, draws| {
            let chain = recorded(number).unwrap_or_else(|| Chain::new(number, draws, ChainStatus::Complete));
            Chain { draws, status: ChainStatus::Complete, ..chain }
        };
        if !array.is_sampled() {
            return Ok(numbers.iter().map(|&number| recorded(number).unwrap_or_else(|| whole(number, 1))).collect());
        }
        let (extent, lengths) = (array.shape()[1], &self.attributes["chain_lengths"]);
        let lengths = list(lengths, count).or_else(|| Some(vec![count(lengths)?])).unwrap_or_default();
        if self.attributes["complete"] != 0 && lengths.iter().all(|&length| length == lengths[0]) {
            return Ok(numbers.iter().map(|&number| whole(number, extent)).collect());
        }
        // Short chains are padded, so it matters which chains and draws are left.
        let at_first = match (listed, streamed) {
            ([], Some(streamed)) => streamed.to_vec(),
            ([], None) => numbers.clone(),
            (listed, _) => listed.iter().map(|chain| chain.number).collect(),
        };
        let draws = self.numbers("draw", extent);
        let cut = |&number: &usize| {
            let place = at_first.iter().position(|&own| own == number).filter(|_| at_first.len() == lengths.len());
            let length = place.map(|place| lengths[place]).ok_or_else(|| {
                refusal(format!(
                    "`{group}` is unfinished, and does not say how many draws chain {number} has: if it is from a \
                     store, open that with ppl"
                ))
            })?;
            let left = draws.iter().take_while(|&&draw| draw < length).count();
            if draws[left..].iter().any(|&draw| draw < length) {
                return refuse(format!("the chains of `{group}` differ in length, so its draws must stay in order"));
            }
            let status = if self.attributes["complete"] == 0 { ChainStatus::Incomplete } else { ChainStatus::Complete };
            Ok(Chain { draws: left, ..recorded(number).unwrap_or_else(|| Chain::new(number, left, status)) })
        };
        numbers.iter().map(cut).collect()
    }
}

impl Coordinate {
    fn extent(&self) -> usize {
        match self {
            Self::Labels(labels) => labels.len(),
            Self::Numbers(numbers) => numbers.len(),
        }
    }
}
