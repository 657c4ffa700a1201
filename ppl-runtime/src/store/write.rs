//! Writes a trace's folders, values and metadata.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Map, Value, json};

use super::files::{LARGEST_SMALL_FILE, fresh_id, replace, sync_folder, write_new};
use super::manifest::{ArrayEntry, DimEntry, GroupEntry, Manifest, node_for};
use super::place::Replacement;
use super::storage;
use super::zarr::{self, Header, METADATA};
use crate::Result;
use crate::trace::{Array, ChainStatus, Group, Trace, Values};

/// Longer axes without labels get no array of positions, which readers do not need.
const MOST_POSITIONS: usize = 1 << 20;

/// What the store adds to a group's attributes for other readers.
pub(super) const DERIVED_ATTRIBUTES: [&str; 3] = ["sample_dims", "complete", "chain_lengths"];

/// A store's manifest, and the header of each array of each group.
pub(super) struct Contents {
    pub manifest: Manifest,
    pub headers: Vec<Vec<Header>>,
}

pub(super) fn save(trace: &Trace, path: &Path) -> Result<()> {
    let replacement = Replacement::begin(path)?;
    let mut contents = Contents::create(&replacement.draft, &trace.groups)?;
    for (position, group) in trace.groups.iter().enumerate() {
        contents.write_values(&replacement.draft, position, group)?;
    }
    contents.write_metadata(&replacement.draft, &trace.groups, Stage::Settled)?;
    replacement.commit()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// The chains' lengths are about to change.
    Running,
    Settled,
}

/// Makes a folder for a name. The file system itself tells whether `Sigma` and `sigma` clash.
fn make_node(parent: &Path, name: &str, taken: &mut HashSet<String>) -> Result<String> {
    let (base, mut attempt) = (node_for(name), 1);
    loop {
        let node = if attempt == 1 { base.clone() } else { format!("{base}_{attempt}") };
        if taken.insert(node.clone()) {
            match fs::create_dir(parent.join(&node)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                outcome => return Ok(outcome.map(|()| node)?),
            }
        }
        attempt += 1;
    }
}

/// The extent and labels of each of a group's dimensions.
fn axes(group: &Group) -> BTreeMap<&str, (usize, Option<&[String]>)> {
    let layouts = group.arrays.iter().map(|array| &array.layout);
    let axes = layouts.flat_map(|layout| layout.dims.iter().zip(&layout.shape).zip(&layout.labels));
    axes.map(|((dim, &extent), labels)| (dim.as_str(), (extent, labels.as_deref()))).collect()
}

fn coordinate_json(node: &str, extent: usize, labelled: bool) -> Option<Value> {
    let (data_type, fill) = if labelled { ("string", json!("")) } else { ("int64", json!(0)) };
    let json = || zarr::array_json(&[extent], &[extent.max(1)], &[node], data_type, fill);
    (labelled || extent <= MOST_POSITIONS).then(json)
}

impl Contents {
    /// Makes the folders and the coordinates.
    pub fn create(root: &Path, groups: &[Group]) -> Result<Self> {
        let (mut entries, mut headers, mut taken) = (Vec::new(), Vec::new(), HashSet::new());
        for group in groups {
            group.validate()?;
            let node = make_node(root, &group.name, &mut taken)?;
            let (folder, mut taken) = (root.join(&node), HashSet::new());
            let (mut dims, mut arrays) = (BTreeMap::new(), Vec::new());
            for (dim, (extent, labels)) in axes(group) {
                let node = make_node(&folder, dim, &mut taken)?;
                write_coordinate(&folder.join(&node), group, dim, extent, labels)?;
                dims.insert(dim.to_owned(), DimEntry { node, labelled: labels.is_some() });
            }
            for Array { layout, .. } in &group.arrays {
                let node = make_node(&folder, &layout.name, &mut taken)?;
                let (name, dims) = (layout.name.clone(), layout.dims.clone());
                arrays.push(ArrayEntry { name, node, dims, freedom: layout.freedom });
            }
            // An array that is still on disk keeps its identity, so it survives a save in place.
            let header = |array: &Array| {
                let identity = array.unread().and_then(|source| source.identity());
                Header::new(&array.layout, array.leading(), identity.map_or_else(fresh_id, str::to_owned))
            };
            headers.push(group.arrays.iter().map(header).collect());
            let (name, chains) = (group.name.clone(), group.chains.clone());
            entries.push(GroupEntry { name, node, chains, dims, arrays });
        }
        Ok(Self { manifest: Manifest { id: fresh_id(), streamed: None, groups: entries }, headers })
    }

    /// Writes the chunks of the group at `position`, holding one at a time.
    pub fn write_values(&mut self, root: &Path, position: usize, group: &Group) -> Result<()> {
        let entry = &self.manifest.groups[position];
        for ((array, header), node) in group.arrays.iter().zip(&mut self.headers[position]).zip(&entry.arrays) {
            let folder = root.join(&entry.node).join(&node.node);
            for chain in 0..header.chains() {
                for draws in header.pieces(0..header.draws()) {
                    let (values, range) = array.rows(chain, draws.clone())?;
                    if values.data_type() != header.data_type {
                        let name = array.name();
                        return Err(storage(format!("`{name}` holds an integer beyond 64 bits")));
                    }
                    if let Values::Integer(integers) = &*values {
                        header.masked |= integers[range.clone()].contains(&Values::MISSING);
                    }
                    let path = header.chunk_path(&folder, chain, draws.start);
                    fs::create_dir_all(path.parent().unwrap_or(&folder))?;
                    write_new(&path, |out| {
                        zarr::write_values(out, &values, range)?;
                        Ok(zarr::write_padding(out, header, header.chunk_draws - draws.len())?)
                    })?;
                }
            }
        }
        Ok(())
    }

    /// Writes each `zarr.json` that has changed, the root's last.
    pub fn write_metadata(&self, root: &Path, groups: &[Group], stage: Stage) -> Result<()> {
        let mut nodes = Map::new();
        let mut all_complete = stage == Stage::Settled;
        for ((group, entry), headers) in groups.iter().zip(&self.manifest.groups).zip(&self.headers) {
            let mut attributes = zarr::attributes_to_json(&group.attributes);
            if group.is_sampled() {
                let finished = group.chains.iter().all(|chain| chain.status == ChainStatus::Complete);
                all_complete &= finished;
                attributes["sample_dims"] = json!(["chain", "draw"]);
                attributes["complete"] = json!(u8::from(finished && stage == Stage::Settled));
                if stage == Stage::Settled {
                    attributes["chain_lengths"] = group.chains.iter().map(|chain| chain.draws).collect();
                }
            }
            nodes.insert(entry.node.clone(), zarr::group_json(attributes));
            let mut extents = BTreeMap::new();
            for (array, header) in entry.arrays.iter().zip(headers) {
                extents.extend(array.dims.iter().zip(&header.shape));
                let dims: Vec<&str> = array.dims.iter().map(|dim| entry.dims[dim].node.as_str()).collect();
                nodes.insert(format!("{}/{}", entry.node, array.node), header.to_json(&dims));
            }
            for (dim, &extent) in extents {
                let DimEntry { node, labelled } = &entry.dims[dim];
                nodes.extend(
                    coordinate_json(node, extent, *labelled).map(|json| (format!("{}/{node}", entry.node), json)),
                );
            }
        }
        for (node, json) in &nodes {
            write_json(&root.join(node), json)?;
        }
        let mut json = zarr::group_json(self.manifest.to_attributes(all_complete));
        json["consolidated_metadata"] = json!({"kind": "inline", "must_understand": false, "metadata": nodes});
        write_json(root, &json)?;
        sync_folder(root);
        Ok(())
    }
}

fn write_json(folder: &Path, json: &Value) -> Result<()> {
    let (path, text) = (folder.join(METADATA), json.to_string());
    if fs::read(&path).is_ok_and(|held| held == text.as_bytes()) {
        return Ok(());
    }
    replace(&path, |out| Ok(out.write_all(text.as_bytes())?))
}

fn write_coordinate(folder: &Path, group: &Group, dim: &str, extent: usize, labels: Option<&[String]>) -> Result<()> {
    if labels.is_none() && extent > MOST_POSITIONS {
        return Ok(fs::remove_dir(folder)?);
    }
    let bytes = labels.into_iter().flatten().map(|label| 4 + label.len() as u64);
    if 4 + bytes.sum::<u64>() > LARGEST_SMALL_FILE {
        return Err(storage(format!("the labels of `{dim}` take more than 1 GiB")));
    }
    if extent == 0 {
        return Ok(());
    }
    fs::create_dir(folder.join("c"))?;
    write_new(&folder.join("c/0"), |out| {
        let number = |at: usize| group.chains.get(at).filter(|_| dim == "chain").map_or(at, |chain| chain.number);
        Ok(match labels {
            Some(labels) => zarr::write_labels(out, labels),
            None => (0..extent).try_for_each(|at| out.write_all(&(number(at) as i64).to_le_bytes())),
        }?)
    })
}
