//! Writes a trace's folders, values and metadata.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use serde_json::{Map, Value, json};

use super::durable::sync_folder;
use super::files::{LARGEST_SMALL_FILE, fresh_id};
use super::manifest::{ArrayEntry, DimEntry, FORMAT_VERSION, GroupEntry, Manifest};
use super::names::{Kind, choose_nodes};
use super::place::Replacement;
use super::site::Site;
use super::zarr::{self, Header, METADATA, SAVED_CHUNK_BYTES, STREAMED_CHUNK_BYTES};
use super::{attributes, chunk, gaps};
use crate::base::error::{Result, storage};
use crate::results::trace::array::Array;
use crate::results::trace::chain::ChainStatus;
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;
use crate::results::trace::layout::Layout;
use crate::results::trace::values::Values;

/// Longer axes without labels get no array of positions, which readers do not need.
pub(super) const MOST_POSITIONS: usize = 1 << 20;

/// What the store adds to a group's attributes for other readers.
pub(super) const DERIVED_ATTRIBUTES: [&str; 3] = ["sample_dims", "complete", "chain_lengths"];

/// A store's manifest, and the header of each array of each group.
pub(super) struct Contents {
    pub manifest: Manifest,
    pub headers: Vec<Vec<Header>>,
}

pub(super) fn save(trace: &Trace, path: &Path) -> Result<()> {
    let replacement = Replacement::begin(path)?;
    let (draft, groups) = (&replacement.draft.path, gaps::set_aside(&trace.groups)?);
    let contents = Contents::create(draft, &groups, 0)?;
    contents.write_metadata(Site::Draft(draft), &groups, Stage::Settled)?;
    replacement.commit()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// The chains' lengths are about to change.
    Running,
    Settled,
}

/// The extent and labels of each of a group's dimensions.
pub(super) fn axes(group: &Group) -> BTreeMap<&str, (usize, Option<&[String]>)> {
    let layouts = group.arrays.iter().map(|array| &array.layout);
    let axes = layouts.flat_map(|layout| layout.dims.iter().zip(&layout.shape).zip(&layout.labels));
    axes.map(|((dim, &extent), labels)| (dim.as_str(), (extent, labels.as_deref()))).collect()
}

/// `None` for a dimension that has no array of labels or positions.
fn coordinate_json(dim: &DimEntry, extent: usize, checksummed: bool) -> Option<Value> {
    let (data_type, fill) = if dim.labelled { ("string", json!("")) } else { ("int64", json!(0)) };
    let json = || zarr::array_json(&[extent], &[extent.max(1)], &[&dim.node], data_type, fill, checksummed);
    (dim.has_folder && (dim.labelled || extent <= MOST_POSITIONS)).then(json)
}

impl Contents {
    /// Makes the folders and coordinates in a draft, and the chunks of all but the first `streamed` groups.
    pub fn create(root: &Path, groups: &[Group], streamed: usize) -> Result<Self> {
        let (mut entries, mut all_headers, nodes) = (Vec::new(), Vec::new(), choose_nodes(groups));
        for (position, group) in groups.iter().enumerate() {
            group.validate()?;
            let node = nodes[&(Kind::Group, group.name())].name.clone();
            let folder = root.join(&node);
            fs::create_dir(&folder)?;
            let (mut dims, mut arrays, mut headers) = (BTreeMap::new(), Vec::new(), Vec::new());
            for (dim, (extent, labels)) in axes(group) {
                let (node, labelled) = (&nodes[&(Kind::Dim, dim)], labels.is_some());
                let has_folder = node.has_folder && (labelled || extent <= MOST_POSITIONS);
                let checksum = match has_folder {
                    true => write_coordinate(root, &folder.join(&node.name), group, dim, extent, labels)?,
                    false => None,
                };
                dims.insert(dim.to_owned(), DimEntry { node: node.name.clone(), labelled, has_folder, checksum });
            }
            for array @ Array { layout, .. } in &group.arrays {
                let node = nodes[&(Kind::Variable, array.name())].name.clone();
                fs::create_dir(folder.join(&node))?;
                // An array that is still on disk keeps its identity, so it survives a save in place.
                let identity = array.unread().and_then(|source| source.identity()).map_or_else(fresh_id, str::to_owned);
                let chunk_bytes = if position < streamed { STREAMED_CHUNK_BYTES } else { SAVED_CHUNK_BYTES };
                let mut header = Header::new(layout, array.leading(), identity.clone(), chunk_bytes);
                match position < streamed {
                    true => header.masked = true,
                    false => write_values(root, &folder.join(&node), array, &mut header)?,
                }
                headers.push(header);
                let (name, dims) = (layout.name.clone(), layout.dims.clone());
                let Layout { freedom, circular, .. } = *layout;
                arrays.push(ArrayEntry { name, node, dims, freedom, circular, identity: Some(identity) });
            }
            all_headers.push(headers);
            let chains = if position < streamed { Vec::new() } else { group.chains.clone() };
            let attributes = attributes::unportable(&group.attributes);
            entries.push(GroupEntry { name: group.name.clone(), node, chains, dims, arrays, attributes });
        }
        let manifest = Manifest { version: FORMAT_VERSION, id: fresh_id(), streamed: None, groups: entries };
        Ok(Self { manifest, headers: all_headers })
    }

    /// Writes each `zarr.json` that has changed, the root's last.
    pub fn write_metadata(&self, site: Site<'_>, groups: &[Group], stage: Stage) -> Result<()> {
        let mut nodes = Map::new();
        let mut all_complete = stage == Stage::Settled;
        for ((group, entry), headers) in groups.iter().zip(&self.manifest.groups).zip(&self.headers) {
            all_complete &= !group.is_sampled() || is_finished(group);
            nodes.insert(entry.node.clone(), zarr::group_json(group_attributes(group, stage)));
            let mut extents = BTreeMap::new();
            for (array, header) in entry.arrays.iter().zip(headers) {
                extents.extend(array.dims.iter().zip(&header.shape));
                let dims: Vec<&str> = array.dims.iter().map(|dim| entry.dims[dim].node.as_str()).collect();
                let json = with_true_name(header.to_json(&dims), &array.name, &array.node);
                nodes.insert(format!("{}/{}", entry.node, array.node), json);
            }
            for (name, &extent) in extents {
                let dim = &entry.dims[name];
                if let Some(json) = coordinate_json(dim, extent, self.manifest.is_checksummed()) {
                    nodes.insert(format!("{}/{}", entry.node, dim.node), with_true_name(json, name, &dim.node));
                }
            }
        }
        let root = site.root();
        for (node, json) in &nodes {
            write_json(site, &root.join(node), json)?;
        }
        let mut json = zarr::group_json(self.manifest.to_attributes(all_complete));
        json["consolidated_metadata"] = json!({"kind": "inline", "must_understand": false, "metadata": nodes});
        write_json(site, root, &json)?;
        if let Site::Live(_) = site {
            sync_folder(root);
        }
        Ok(())
    }
}

fn is_finished(group: &Group) -> bool {
    group.chains.iter().all(|chain| chain.status == ChainStatus::Complete)
}

/// A group's attributes as other readers see them.
pub(super) fn group_attributes(group: &Group, stage: Stage) -> Value {
    let mut attributes = attributes::to_portable_json(&group.attributes);
    if let Some(codings) = group.codings() {
        attributes[crate::results::store::codings::CODINGS] = json!(codings);
    }
    if group.is_sampled() {
        attributes["sample_dims"] = json!(["chain", "draw"]);
        attributes["complete"] = json!(u8::from(is_finished(group) && stage == Stage::Settled));
        if stage == Stage::Settled {
            attributes["chain_lengths"] = group.chains.iter().map(|chain| chain.draws).collect();
        }
    }
    attributes
}

/// xarray shows `long_name` beside an array, and on its plots.
fn with_true_name(mut json: Value, name: &str, node: &str) -> Value {
    if name != node {
        json["attributes"]["long_name"] = json!(name.replace('\0', "%00"));
    }
    json
}

fn write_json(site: Site<'_>, folder: &Path, json: &Value) -> Result<()> {
    let (path, text) = (folder.join(METADATA), json.to_string());
    if fs::read(&path).is_ok_and(|held| held == text.as_bytes()) {
        return Ok(());
    }
    site.write(&path, |out| Ok(out.write_all(text.as_bytes())?))
}

/// Holds one chunk at a time, and tells the header what it finds.
fn write_values(root: &Path, folder: &Path, array: &Array, header: &mut Header) -> Result<()> {
    for chain in 0..header.chains() {
        for draws in header.pieces(0..header.draws()) {
            let (values, range) = array.rows(chain, draws.clone())?;
            if values.data_type() != header.data_type {
                return Err(storage(format!("`{}` holds an integer beyond 64 bits", array.name())));
            }
            if let Values::Integer(integers) = &*values {
                header.masked |= integers[range.clone()].contains(&Values::MISSING);
            }
            let path = header.chunk_path(folder, chain, draws.start);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            let checksum = Site::Draft(root).write(&path, |out| {
                Ok(chunk::write(
                    out,
                    header.checksummed,
                    |out| zarr::write_values(out, &values, range),
                    |out| zarr::write_padding(out, header, header.chunk_draws - draws.len()),
                )?)
            })?;
            header.checksums.push(checksum);
        }
    }
    Ok(())
}

/// Gives the checksum of its chunk, if it has one.
fn write_coordinate(
    root: &Path,
    folder: &Path,
    group: &Group,
    dim: &str,
    extent: usize,
    labels: Option<&[String]>,
) -> Result<Option<u32>> {
    let bytes = labels.into_iter().flatten().map(|label| 4 + label.len() as u64);
    if 4 + bytes.sum::<u64>() + chunk::TRAILER as u64 > LARGEST_SMALL_FILE {
        return Err(storage(format!("the labels of `{dim}` take more than 1 GiB")));
    }
    fs::create_dir(folder)?;
    if extent == 0 {
        return Ok(None);
    }
    fs::create_dir(folder.join("c"))?;
    let number = |at: usize| group.chains.get(at).filter(|_| dim == "chain").map_or(at, |chain| chain.number);
    Site::Draft(root).write(&zarr::coordinate_path(folder), |out| {
        let content = |out: &mut chunk::Sink<&mut BufWriter<File>>| match labels {
            Some(labels) => zarr::write_labels(out, labels),
            None => (0..extent).try_for_each(|at| out.write_all(&(number(at) as i64).to_le_bytes())),
        };
        Ok(Some(chunk::write(out, true, content, |_| Ok(()))?))
    })
}
