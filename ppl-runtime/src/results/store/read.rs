//! Opens a store, trusting nothing in it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::chunk::{self, Listed, TRAILER};
use super::files::{damaged, read_json, read_small};
use super::manifest::{DimEntry, GroupEntry, Manifest};
use super::progress::{self, Progress};
use super::stored::Stored;
use super::write::{Contents, DERIVED_ATTRIBUTES};
use super::zarr::{self, Header, METADATA};
use super::{attributes, gaps};
use crate::base::error::Result;
use crate::base::memory;
use crate::results::trace::array::{Array, leading_axes};
use crate::results::trace::chain::Chain;
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;
use crate::results::trace::layout::Layout;

pub(super) struct Opened {
    /// Its groups are those of the manifest.
    pub trace: Trace,
    pub contents: Contents,
    /// One for each chain of a streamed run.
    pub progress: Vec<Progress>,
    arrays: Vec<Arc<Stored>>,
}

impl Opened {
    /// The trace as it was given to the store.
    pub fn into_trace(self) -> Trace {
        Trace::from_groups(gaps::put_back(self.trace.groups))
    }

    /// Reads every chunk that counts, for its checksums.
    pub fn verify(&self) -> Result<()> {
        let mut arrays = self.arrays.iter().zip(self.contents.headers.iter().flatten());
        arrays.try_for_each(|(array, header)| {
            array.for_each_chunk(header, |chain, draw| array.open_at(header, chain, draw).map(drop))
        })
    }
}

pub(super) fn load(path: &Path) -> Result<Trace> {
    let opened = open(path)?;
    let trace = Trace::from_groups(gaps::put_back(opened.trace.groups.clone()));
    let arrays = || trace.groups.iter().flat_map(|group| &group.arrays);
    let bytes = arrays().map(|array| 8.0 * array.layout.size() as f64).sum();
    memory::require(bytes, "it", "`Trace::open` reads only the variables that are used.")?;
    arrays().try_for_each(|array| array.loaded().map(drop))?;
    // This adds the arrays that only other readers use.
    opened.verify()?;
    Ok(trace)
}

pub(super) fn open(path: &Path) -> Result<Opened> {
    let root = fs::canonicalize(path)?;
    let manifest = Manifest::read(&root)?;
    let mut progress = Vec::new();
    for (position, &number) in manifest.streamed.iter().flatten().enumerate() {
        progress.push(Progress::read(&root, position)?);
        let found = progress[position].chain.number;
        if found != number {
            return Err(damaged(&progress::path(&root, position), format!("is of chain {found}, not {number}")));
        }
    }
    let (mut groups, mut headers, mut arrays) = (Vec::new(), Vec::new(), Vec::new());
    for (position, entry) in manifest.groups.iter().enumerate() {
        let (group, group_headers) = open_group(&root.join(&entry.node), entry, position, &progress, &mut arrays)?;
        groups.push(group);
        headers.push(group_headers);
    }
    Ok(Opened { trace: Trace::from_groups(groups), contents: Contents { manifest, headers }, progress, arrays })
}

/// A streamed group is cut to its longest chain.
fn open_group(
    folder: &Path,
    entry: &GroupEntry,
    position: usize,
    progress: &[Progress],
    arrays: &mut Vec<Arc<Stored>>,
) -> Result<(Group, Vec<Header>)> {
    let chain = |progress: &Progress| Some(Chain { draws: *progress.rows.get(position)?, ..progress.chain.clone() });
    let streamed: Vec<Chain> = progress.iter().filter_map(chain).collect();
    let path = folder.join(METADATA);
    let attributes = attributes::from_json(&read_json(&path)?["attributes"]);
    let mut attributes = attributes.ok_or_else(|| damaged(&path, "has no attributes"))?;
    attributes.extend(entry.attributes.clone());
    attributes.retain(|name, _| !DERIVED_ATTRIBUTES.contains(&name.as_str()));
    let committed: Option<Arc<[usize]>> =
        (!streamed.is_empty()).then(|| streamed.iter().map(|chain| chain.draws).collect());
    let chains = if streamed.is_empty() { entry.chains.clone() } else { streamed };
    let mut group = Group { name: entry.name.clone(), arrays: Vec::new(), chains, attributes };
    let (mut headers, mut labels) = (Vec::new(), HashMap::new());
    for (place, array) in entry.arrays.iter().enumerate() {
        let array_folder = folder.join(&array.node);
        let header = Header::read(&array_folder, leading_axes(&array.dims))?;
        let fits =
            |lengths: &Arc<[usize]>| lengths.len() == header.chains() && lengths.iter().all(|&n| n <= header.draws());
        if header.shape.len() != array.dims.len() || !committed.as_ref().is_none_or(fits) {
            return Err(damaged(&array_folder.join(METADATA), "has the wrong shape"));
        }
        if array.identity.as_ref().is_some_and(|identity| *identity != header.identity) {
            return Err(damaged(&array_folder.join(METADATA), "is of another array"));
        }
        let mut layout = Layout { freedom: array.freedom, ..Layout::scalar(&array.name, header.data_type) };
        layout.circular = array.circular;
        for (dim, &extent) in array.dims.iter().zip(&header.shape) {
            if !labels.contains_key(dim) {
                labels.insert(dim, read_coordinate(folder, &entry.dims[dim], extent)?);
            }
            layout = layout.axis(dim, extent, labels[dim].clone());
        }
        if let (Some(lengths), 2) = (&committed, header.leading) {
            layout.shape[1] = lengths.iter().copied().max().unwrap_or(0);
        }
        let stored = Arc::new(Stored {
            folder: array_folder,
            identity: header.identity.clone(),
            committed: committed.clone(),
            checksums: progress.iter().map(|progress| progress.checksums_of(position, place).to_vec()).collect(),
            verified: Mutex::default(),
        });
        // Zarr reads an absent chunk as padding, but here it is lost draws. This also keeps a false
        // shape from claiming memory.
        stored.for_each_chunk(&header, |chain, draw| {
            header.check_chunk(&header.chunk_path(&stored.folder, chain, draw))
        })?;
        arrays.push(Arc::clone(&stored));
        group.arrays.push(Array::lazy(layout, stored));
        headers.push(header);
    }
    group.restore_codings().ok_or_else(|| damaged(&path, "has invalid `codings`"))?;
    group.validate().map_err(|error| damaged(folder, format!("is inconsistent: {error}")))?;
    Ok((group, headers))
}

/// Verifies a dimension's array, and gives its labels if it has any.
fn read_coordinate(group: &Path, dim: &DimEntry, extent: usize) -> Result<Option<Arc<[String]>>> {
    if extent == 0 || !dim.labelled && dim.checksum.is_none() {
        return Ok(dim.labelled.then(Arc::default));
    }
    let path = zarr::coordinate_path(&group.join(&dim.node));
    let mut bytes = read_small(&path)?;
    if let Some(checksum) = dim.checksum {
        bytes.truncate(bytes.len().saturating_sub(TRAILER));
        chunk::verify(&path, &File::open(&path)?, Some(Listed { bytes: bytes.len(), checksum }))?;
    }
    if !dim.labelled {
        return Ok(None);
    }
    let labels = zarr::decode_labels(&bytes).filter(|labels| labels.len() == extent);
    Ok(Some(labels.ok_or_else(|| damaged(&path, format!("does not hold {extent} labels")))?.into()))
}
