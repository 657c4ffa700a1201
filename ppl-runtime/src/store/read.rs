//! Opens a store, trusting nothing in it, and reads arrays on demand.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{read_json, read_small};
use super::manifest::{GroupEntry, Manifest};
use super::progress::Progress;
use super::write::{Contents, DERIVED_ATTRIBUTES};
use super::zarr::{self, Header, METADATA};
use super::{damaged, during, storage};
use crate::Result;
use crate::trace::array::{Block, Source, leading_axes};
use crate::trace::{Array, Chain, Group, Layout, Trace, Values};

pub(super) struct Opened {
    pub trace: Trace,
    pub contents: Contents,
    /// One for each chain of a streamed run.
    pub progress: Vec<Progress>,
}

pub(super) fn load(path: &Path) -> Result<Trace> {
    let trace = open(path)?.trace;
    let arrays = || trace.groups.iter().flat_map(|group| &group.arrays);
    let bytes = arrays().map(|array| 8.0 * array.layout.size() as f64).sum();
    crate::memory::require(bytes, "it", "`Trace::open` reads only the variables that are used.")?;
    arrays().try_for_each(|array| array.loaded().map(drop))?;
    Ok(trace)
}

pub(super) fn open(path: &Path) -> Result<Opened> {
    let root = fs::canonicalize(path)?;
    let manifest = Manifest::read(&root)?;
    let mut progress = Vec::new();
    for position in 0..manifest.streamed.as_ref().map_or(0, Vec::len) {
        progress.push(Progress::read(&root, position)?);
    }
    let (mut groups, mut headers) = (Vec::new(), Vec::new());
    for (position, entry) in manifest.groups.iter().enumerate() {
        let chain =
            |progress: &Progress| Some(Chain { draws: *progress.rows.get(position)?, ..progress.chain.clone() });
        let streamed: Vec<Chain> = progress.iter().filter_map(chain).collect();
        let (group, group_headers) = open_group(&root.join(&entry.node), entry, streamed)?;
        groups.push(group);
        headers.push(group_headers);
    }
    Ok(Opened { trace: Trace::from_groups(groups), contents: Contents { manifest, headers }, progress })
}

/// A streamed group is cut to its longest chain.
fn open_group(folder: &Path, entry: &GroupEntry, streamed: Vec<Chain>) -> Result<(Group, Vec<Header>)> {
    let path = folder.join(METADATA);
    let attributes = zarr::attributes_from_json(&read_json(&path)?["attributes"]);
    let mut attributes = attributes.ok_or_else(|| damaged(&path, "has no attributes"))?;
    attributes.retain(|name, _| !DERIVED_ATTRIBUTES.contains(&name.as_str()));
    let committed: Option<Arc<[usize]>> =
        (!streamed.is_empty()).then(|| streamed.iter().map(|chain| chain.draws).collect());
    let chains = if streamed.is_empty() { entry.chains.clone() } else { streamed };
    let mut group = Group { name: entry.name.clone(), arrays: Vec::new(), chains, attributes };
    let (mut headers, mut labels) = (Vec::new(), HashMap::new());
    for array in &entry.arrays {
        let array_folder = folder.join(&array.node);
        let header = Header::read(&array_folder, leading_axes(&array.dims))?;
        let fits =
            |lengths: &Arc<[usize]>| lengths.len() == header.chains() && lengths.iter().all(|&n| n <= header.draws());
        if header.shape.len() != array.dims.len() || !committed.as_ref().is_none_or(fits) {
            return Err(damaged(&array_folder.join(METADATA), "has the wrong shape"));
        }
        let mut layout = Layout { freedom: array.freedom, ..Layout::scalar(&array.name, header.data_type) };
        for (dim, &extent) in array.dims.iter().zip(&header.shape) {
            if entry.dims[dim].labelled && !labels.contains_key(dim) {
                labels.insert(dim, read_labels(&folder.join(&entry.dims[dim].node), extent)?);
            }
            layout = layout.axis(dim, extent, labels.get(dim).cloned());
        }
        if let (Some(lengths), 2) = (&committed, header.leading) {
            layout.shape[1] = lengths.iter().copied().max().unwrap_or(0);
        }
        let stored = Stored { folder: array_folder, identity: header.identity.clone(), committed: committed.clone() };
        stored.check_chunks(&header)?;
        group.arrays.push(Array::lazy(layout, Arc::new(stored)));
        headers.push(header);
    }
    group.validate().map_err(|error| damaged(folder, format!("is inconsistent: {error}")))?;
    Ok((group, headers))
}

fn read_labels(folder: &Path, extent: usize) -> Result<Arc<[String]>> {
    if extent == 0 {
        return Ok(Arc::default());
    }
    let path = folder.join("c/0");
    let labels = zarr::decode_labels(&read_small(&path)?).filter(|labels| labels.len() == extent);
    Ok(labels.ok_or_else(|| damaged(&path, format!("does not hold {extent} labels")))?.into())
}

/// An array in a store.
struct Stored {
    folder: PathBuf,
    identity: String,
    /// How many draws of each chain count, if not all.
    committed: Option<Arc<[usize]>>,
}

impl Stored {
    /// The part of a range of a chain's draws that counts.
    fn within(&self, chain: usize, draws: Range<usize>) -> Range<usize> {
        let limit = self.committed.as_ref().map_or(usize::MAX, |lengths| lengths[chain]);
        draws.start..draws.end.min(limit)
    }

    /// Zarr reads an absent chunk as padding, but here it is lost draws. This also keeps a false
    /// shape from claiming memory.
    fn check_chunks(&self, header: &Header) -> Result<()> {
        let empty = header.row_size() == 0 || header.draws() == 0;
        for chain in 0..if empty { 0 } else { header.chains() } {
            for draws in header.pieces(self.within(chain, 0..header.draws())) {
                header.check_chunk(&header.chunk_path(&self.folder, chain, draws.start))?;
            }
        }
        Ok(())
    }

    /// Reads under the header that is there now, and only if it still describes this array.
    fn reading<T>(&self, layout: &Layout, read: impl FnOnce(&Header) -> Result<T>) -> Result<T> {
        let leading = leading_axes(&layout.dims);
        let replaced = || storage("the store has been replaced since it was opened");
        let attempt = || {
            if !self.folder.try_exists()? {
                return Err(storage("the store has been moved, replaced or deleted since it was opened"));
            }
            let header = Header::read(&self.folder, leading)?;
            let same = header.identity == self.identity
                && header.data_type == layout.data_type
                && (leading < 2 || header.draws() >= layout.shape[1])
                && header.shape[leading..] == layout.shape[leading..];
            if !same {
                return Err(replaced());
            }
            let result = read(&header)?;
            let after = Header::read(&self.folder, leading)?;
            let unchanged = (after.identity, after.chunk_draws) == (header.identity, header.chunk_draws);
            if unchanged { Ok(result) } else { Err(replaced()) }
        };
        attempt().map_err(|error| during(&format!("read `{}` from", layout.name), &self.folder, error))
    }

    fn open_at(&self, header: &Header, chain: usize, draw: usize) -> Result<File> {
        let path = header.chunk_path(&self.folder, chain, draw);
        header.check_chunk(&path)?;
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(header.offset(draw)))?;
        Ok(file)
    }

    /// The same draws of some chains, padded where they do not count.
    fn read_draws(&self, header: &Header, chains: Range<usize>, draws: Range<usize>) -> Result<Values> {
        let per_chain = draws.len() * header.row_size();
        let count = chains.len() * per_chain;
        let mut values = Values::padding(header.data_type, count, "it")?;
        let mut buffer = vec![0; (count * header.width()).min(1 << 16)];
        for (order, chain) in chains.enumerate().take_while(|_| count > 0) {
            let mut next = order * per_chain;
            for piece in header.pieces(self.within(chain, draws.clone())) {
                let mut file = self.open_at(header, chain, piece.start)?;
                let end = next + piece.len() * header.row_size();
                while next < end {
                    let bytes = buffer.len().min((end - next) * header.width());
                    file.read_exact(&mut buffer[..bytes])?;
                    zarr::decode(&buffer[..bytes], &mut values, next);
                    next += bytes / header.width();
                }
            }
        }
        Ok(values)
    }
}

impl Source for Stored {
    fn read(&self, layout: &Layout) -> Result<Values> {
        self.reading(layout, |header| {
            let extent = |axis: usize| {
                if axis < header.leading { layout.shape[axis] } else { 1 }
            };
            self.read_draws(header, 0..extent(0), 0..extent(1))
        })
    }

    fn read_rows(&self, layout: &Layout, chain: usize, draws: Range<usize>) -> Option<Result<Values>> {
        Some(self.reading(layout, |header| self.read_draws(header, chain..chain + 1, draws)))
    }

    fn read_block(&self, layout: &Layout, block: &Block, out: &mut [f64]) -> Result<()> {
        self.reading(layout, |header| {
            let (rows, mut row) = (block.row_count(), 0);
            let mut bytes = vec![0; block.elements.len() * header.width()];
            let gap = header.row_bytes() * block.stride - bytes.len();
            // Reading through a short gap is cheaper than a system call to skip it.
            let capacity = if gap <= 4096 { 1 << 16 } else { 0 };
            for (chain, draws) in &block.chains {
                for piece in header.pieces(draws.clone()) {
                    let first = draws.start + (piece.start - draws.start).next_multiple_of(block.stride);
                    if first >= piece.end {
                        continue;
                    }
                    let mut reader = BufReader::with_capacity(capacity, self.open_at(header, *chain, first)?);
                    let mut skip = block.elements.start * header.width();
                    for _ in (first..piece.end).step_by(block.stride) {
                        reader.seek_relative(std::mem::replace(&mut skip, gap) as i64)?;
                        reader.read_exact(&mut bytes)?;
                        for column in 0..block.elements.len() {
                            out[column * rows + row] = zarr::decode_real(&bytes, header.data_type, column);
                        }
                        row += 1;
                    }
                }
            }
            Ok(())
        })
    }

    fn identity(&self) -> Option<&str> {
        Some(&self.identity)
    }
}
