//! Appends one chain's rows to a store, in constant memory.
//!
//! A chunk's values and its checksum cannot change together in place, so a chunk is always written
//! whole and then renamed: when it is full, and at each commit until then.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::chunk::{self, Listed};
use super::durable::flush_folder;
use super::files::during;
use super::lock::Lock;
use super::progress::Progress;
use super::site::Site;
use super::write::Contents;
use super::zarr::{self, Header};
use crate::base::error::{Result, storage};
use crate::results::trace::attribute::Attribute;
use crate::results::trace::chain::ChainStatus;
use crate::results::trace::values::{DataType, Values, integer_from};

const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);
/// Commits are spaced so that they take about one part in this many of the time.
const TIME_PER_COMMIT: u32 = 20;

/// When to commit next, if the last commit began then and has just ended.
pub(crate) fn next_commit(began: Instant) -> Instant {
    Instant::now() + SHORTEST_INTERVAL.max(began.elapsed() * TIME_PER_COMMIT)
}

pub(crate) struct ChainWriter {
    root: PathBuf,
    position: usize,
    format_version: u64,
    /// The rows are those given, committed or not; the checkpoint is the last committed.
    progress: Progress,
    groups: Vec<Vec<ArrayWriter>>,
    due: Instant,
    /// Nothing is touched before the first write, since the resumption may yet be refused.
    begun: bool,
    /// After an error the last commit stands, and nothing more is written.
    broken: bool,
    _lock: Arc<Lock>,
}

/// One chain's part of one array.
struct ArrayWriter {
    folder: PathBuf,
    header: Header,
    chain: usize,
    /// The rows in files, and the checksum of those in each file.
    written: usize,
    checksums: Vec<u32>,
    /// The rows after those, which all belong to one chunk.
    pending: Vec<u8>,
    /// The folders whose latest renames are not known to be on disk.
    unflushed: BTreeSet<PathBuf>,
}

impl ChainWriter {
    pub(super) fn open(root: &Path, contents: &Contents, position: usize, lock: Arc<Lock>) -> Result<Self> {
        let progress = Progress::read(root, position)?;
        let mut groups = Vec::new();
        for (group, (headers, &written)) in contents.headers.iter().zip(&progress.rows).enumerate() {
            let (entry, mut arrays) = (&contents.manifest.groups[group], Vec::new());
            for (array, header) in headers.iter().enumerate() {
                arrays.push(ArrayWriter {
                    folder: root.join(&entry.node).join(&entry.arrays[array].node),
                    header: header.clone(),
                    chain: position,
                    written,
                    checksums: progress.checksums_of(group, array).to_vec(),
                    pending: Vec::new(),
                    unflushed: BTreeSet::new(),
                });
            }
            groups.push(arrays);
        }
        let (root, due) = (root.to_owned(), Instant::now() + SHORTEST_INTERVAL);
        let format_version = contents.manifest.version;
        Ok(Self { root, position, format_version, progress, groups, due, begun: false, broken: false, _lock: lock })
    }

    pub fn format_version(&self) -> u64 {
        self.format_version
    }

    /// The checkpoint of the last commit.
    pub fn checkpoint(&self) -> Option<&[u8]> {
        Some(self.progress.checkpoint.as_slice()).filter(|bytes| !bytes.is_empty())
    }

    /// How many rows a group has been given, in this run and earlier ones.
    pub fn rows(&self, group: usize) -> usize {
        self.progress.rows[group]
    }

    /// The row that an earlier run committed to a group that takes only one.
    pub fn only_row(&self, group: usize) -> Result<Vec<f64>> {
        let mut row = Vec::new();
        for array in self.groups[group].iter().filter(|array| array.header.row_size() > 0) {
            let bytes = array.read_chunk(0)?;
            row.extend((0..array.header.row_size()).map(|at| zarr::decode_real(&bytes, array.header.data_type, at)));
        }
        Ok(row)
    }

    pub fn status(&self) -> &ChainStatus {
        &self.progress.chain.status
    }

    /// Takes effect at the next commit.
    pub fn set_attribute(&mut self, name: &str, value: impl Into<Attribute>) {
        self.progress.chain.attributes.insert(name.to_owned(), value.into());
    }

    /// Appends the values of all the group's layouts, end to end. They count from the next commit.
    pub fn push(&mut self, group: usize, mut row: &[f64]) -> Result<()> {
        self.guarded(|Self { root, progress, groups, .. }| {
            let (arrays, rows) = (&mut groups[group], progress.rows[group]);
            let size: usize = arrays.iter().map(|array| array.header.row_size()).sum();
            if row.len() != size || arrays.iter().any(|array| rows >= array.header.draws()) {
                return Err(storage(format!("row {rows} does not fit the store")));
            }
            for array in arrays {
                let values;
                (values, row) = row.split_at(array.header.row_size());
                if array.header.data_type == DataType::Integer {
                    progress.missing_integers |= values.iter().any(|&x| integer_from(x) == Values::MISSING);
                }
                zarr::write_reals(&mut array.pending, array.header.data_type, values.iter().copied())?;
                if (rows + 1).is_multiple_of(array.header.chunk_draws) {
                    array.write_pending(root)?;
                }
            }
            progress.rows[group] += 1;
            Ok(())
        })
    }

    /// Whether it is time to commit.
    pub fn is_due(&self) -> bool {
        Instant::now() >= self.due
    }

    /// Makes all rows so far count, together with the state from which the chain would go on.
    pub fn commit(&mut self, checkpoint: &[u8]) -> Result<()> {
        self.finish(ChainStatus::Incomplete, checkpoint)
    }

    /// A commit that also says how the chain ended.
    pub fn finish(&mut self, status: ChainStatus, checkpoint: &[u8]) -> Result<()> {
        let began = Instant::now();
        self.guarded(|Self { root, position, progress, groups, .. }| {
            groups.iter_mut().flatten().try_for_each(|array| array.write_pending(root))?;
            for array in groups.iter_mut().flatten() {
                std::mem::take(&mut array.unflushed).iter().for_each(|folder| flush_folder(folder));
                // Only a chain that is being drawn holds memory.
                array.pending = Vec::new();
            }
            let checksums = |arrays: &Vec<ArrayWriter>| arrays.iter().map(|array| array.checksums.clone()).collect();
            progress.checksums = groups.iter().map(checksums).collect();
            progress.chain.status = status;
            checkpoint.clone_into(&mut progress.checkpoint);
            progress.write(Site::Live(root), *position)
        })?;
        self.due = next_commit(began);
        Ok(())
    }

    fn begin(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.begun, true) {
            return Ok(());
        }
        self.groups.iter_mut().flatten().try_for_each(|array| array.erase_uncommitted(&self.root))
    }

    fn guarded(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outcome = match self.broken {
            true => Err(storage("an earlier write failed")),
            false => self.begin().and_then(|()| write(self)),
        };
        self.broken = outcome.is_err();
        outcome.map_err(|error| during("write draws to", &self.root, error))
    }
}

impl ArrayWriter {
    /// The chunk that holds a written row. It is verified, or rewriting it would hide any damage.
    fn read_chunk(&self, row: usize) -> Result<Vec<u8>> {
        let Self { header, folder, chain, .. } = self;
        let (path, number) = (header.chunk_path(folder, *chain, row), row / header.chunk_draws);
        header.check_chunk(&path)?;
        if header.checksummed {
            let bytes = header.counted_bytes(number, self.written);
            let listed = self.checksums.get(number).map(|&checksum| Listed { bytes, checksum });
            chunk::verify(&path, &File::open(&path)?, listed)?;
        }
        Ok(fs::read(path)?)
    }

    fn write_pending(&mut self, root: &Path) -> Result<()> {
        if self.pending.is_empty() { Ok(()) } else { self.write_chunk(root) }
    }

    /// Writes the chunk that is being filled: the rows that it has, the pending ones, and padding.
    fn write_chunk(&mut self, root: &Path) -> Result<()> {
        let Self { header, folder, chain, written, pending, .. } = &*self;
        let (held, added) = (written % header.chunk_draws, pending.len() / header.row_bytes());
        let earlier = if held > 0 { self.read_chunk(*written)? } else { Vec::new() };
        let path = header.chunk_path(folder, *chain, *written);
        let parent = path.parent().unwrap_or(folder).to_owned();
        fs::create_dir_all(&parent)?;
        let checksum = Site::Live(root).write(&path, |out| {
            Ok(chunk::write(
                out,
                header.checksummed,
                |out| out.write_all(&earlier[..held * header.row_bytes()]).and_then(|()| out.write_all(pending)),
                |out| zarr::write_padding(out, header, header.chunk_draws - held - added),
            )?)
        })?;
        if header.checksummed {
            self.checksums.truncate(self.written / self.header.chunk_draws);
            self.checksums.push(checksum);
        }
        self.written += added;
        self.pending.clear();
        self.unflushed.insert(parent);
        Ok(())
    }

    /// Erases the rows that a killed run wrote after its last commit.
    fn erase_uncommitted(&mut self, root: &Path) -> Result<()> {
        for draws in self.header.pieces(self.written..self.header.draws()) {
            if self.header.offset(draws.start) > 0 {
                self.write_chunk(root)?;
            } else if fs::remove_file(self.header.chunk_path(&self.folder, self.chain, draws.start)).is_err() {
                break;
            }
        }
        Ok(())
    }
}
