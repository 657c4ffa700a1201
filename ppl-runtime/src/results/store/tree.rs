//! A trace as xarray shows its store, made without the store.

use std::collections::BTreeMap;

use serde_json::Value;

use super::files::fresh_id;
use super::manifest::{ArrayEntry, DimEntry, FORMAT_VERSION, GroupEntry, Manifest};
use super::names::{Kind, choose_nodes};
use super::write::{MOST_POSITIONS, Stage, axes, group_attributes};
use super::{attributes, gaps};
use crate::base::error::Result;
use crate::results::trace::array::Array;
use crate::results::trace::groups::Trace;
use crate::results::trace::layout::Layout;

/// Groups of arrays, under the names and with the attributes that they have in a store.
#[derive(Debug)]
pub struct Tree {
    pub attributes: Value,
    pub groups: Vec<TreeGroup>,
}

#[derive(Debug)]
pub struct TreeGroup {
    pub name: String,
    pub attributes: Value,
    /// By dimension, which need not have one.
    pub coordinates: BTreeMap<String, Coordinate>,
    pub arrays: Vec<TreeArray>,
}

#[derive(Debug)]
pub enum Coordinate {
    Labels(Vec<String>),
    Numbers(Vec<i64>),
}

#[derive(Debug)]
pub struct TreeArray {
    pub name: String,
    pub dims: Vec<String>,
    /// Its shape and values. Its own name is the one that it has in the model.
    pub array: Array,
}

impl Tree {
    /// Reads whatever of the trace is still on disk.
    pub fn of(trace: &Trace) -> Result<Self> {
        let stored = gaps::set_aside(&trace.groups)?;
        let nodes = choose_nodes(&stored);
        let (mut groups, mut entries) = (Vec::new(), Vec::new());
        for group in &stored {
            let (mut coordinates, mut dims) = (BTreeMap::new(), BTreeMap::new());
            for (dim, (extent, labels)) in axes(group) {
                let (node, labelled) = (&nodes[&(Kind::Dim, dim)], labels.is_some());
                let has_folder = node.has_folder && (labelled || extent <= MOST_POSITIONS);
                let number = |at: usize| group.chains.get(at).filter(|_| dim == "chain").map_or(at, |own| own.number);
                if has_folder {
                    let numbers = || Coordinate::Numbers((0..extent).map(|at| number(at) as i64).collect());
                    let coordinate = labels.map_or_else(numbers, |labels| Coordinate::Labels(labels.to_vec()));
                    coordinates.insert(node.name.clone(), coordinate);
                }
                dims.insert(dim.to_owned(), DimEntry { node: node.name.clone(), labelled, has_folder, checksum: None });
            }
            let (mut arrays, mut array_entries) = (Vec::new(), Vec::new());
            for array in &group.arrays {
                let node = nodes[&(Kind::Variable, array.name())].name.clone();
                let shown = array.dims().iter().map(|dim| dims[dim].node.clone()).collect();
                arrays.push(TreeArray { name: node.clone(), dims: shown, array: array.loaded()?.clone() });
                let Layout { name, dims, freedom, circular, .. } = array.layout.clone();
                array_entries.push(ArrayEntry { name, node, dims, freedom, circular, identity: None });
            }
            let node = nodes[&(Kind::Group, group.name())].name.clone();
            let attributes = group_attributes(group, Stage::Settled);
            groups.push(TreeGroup { name: node.clone(), attributes, coordinates, arrays });
            let (name, chains) = (group.name.clone(), group.chains.clone());
            let attributes = attributes::unportable(&group.attributes);
            entries.push(GroupEntry { name, node, chains, dims, arrays: array_entries, attributes });
        }
        let manifest = Manifest { version: FORMAT_VERSION, id: fresh_id(), streamed: None, groups: entries };
        Ok(Self { attributes: manifest.to_attributes(trace.is_complete()), groups })
    }
}
