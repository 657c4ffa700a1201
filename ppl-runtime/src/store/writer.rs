//! Appends one chain's rows to a store, in constant memory.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::files::{replace, sync_folder};
use super::place::Lock;
use super::progress::Progress;
use super::write::Contents;
use super::zarr::{self, Header};
use super::{during, storage};
use crate::Result;
use crate::trace::values::integer_from;
use crate::trace::{Attribute, ChainStatus, DataType, Values};

/// Rows wait in memory until they make this many values.
const BUFFERED_VALUES: usize = 1 << 16;
const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);
/// Commits are spaced so that they take about one part in this many of the time.
const TIME_PER_COMMIT: u32 = 20;

pub(crate) struct ChainWriter {
    root: PathBuf,
    position: usize,
    /// The rows are those handed to the system, committed or not; the checkpoint is the last committed.
    progress: Progress,
    groups: Vec<GroupWriter>,
    due: Instant,
    /// After an error the last commit stands, and nothing more is written.
    broken: bool,
    _lock: Arc<Lock>,
}

struct GroupWriter {
    arrays: Vec<(PathBuf, Header)>,
    row_size: usize,
    capacity: usize,
    buffer: Vec<f64>,
    buffered_rows: usize,
    /// Chunks whose last rows are not known to be on disk. Full ones are not kept here.
    unsynced: BTreeSet<PathBuf>,
}

impl ChainWriter {
    pub(super) fn open(root: &Path, contents: &Contents, position: usize, lock: Arc<Lock>) -> Result<Self> {
        let progress = Progress::read(root, position)?;
        let mut groups = Vec::new();
        for ((entry, headers), &rows) in contents.manifest.groups.iter().zip(&contents.headers).zip(&progress.rows) {
            let folders = entry.arrays.iter().map(|array| root.join(&entry.node).join(&array.node));
            let group = GroupWriter {
                arrays: folders.zip(headers.iter().cloned()).collect(),
                row_size: headers.iter().map(Header::row_size).sum(),
                capacity: headers.first().map_or(usize::MAX, Header::draws),
                buffer: Vec::new(),
                buffered_rows: 0,
                unsynced: BTreeSet::new(),
            };
            group.erase_from(position, rows)?;
            groups.push(group);
        }
        let (root, due) = (root.to_owned(), Instant::now() + SHORTEST_INTERVAL);
        Ok(Self { root, position, progress, groups, due, broken: false, _lock: lock })
    }

    /// The checkpoint of the last commit.
    pub fn checkpoint(&self) -> Option<&[u8]> {
        Some(self.progress.checkpoint.as_slice()).filter(|bytes| !bytes.is_empty())
    }

    /// How many rows a group has been given, in this run and earlier ones.
    pub fn rows(&self, group: usize) -> usize {
        self.progress.rows[group] + self.groups[group].buffered_rows
    }

    pub fn status(&self) -> &ChainStatus {
        &self.progress.chain.status
    }

    /// Takes effect at the next commit.
    pub fn set_attribute(&mut self, name: &str, value: impl Into<Attribute>) {
        self.progress.chain.attributes.insert(name.to_owned(), value.into());
    }

    /// Appends the values of all the group's layouts, end to end. They count from the next commit.
    pub fn push(&mut self, group: usize, row: &[f64]) -> Result<()> {
        self.guarded(|this| {
            let rows = this.rows(group);
            let writer = &mut this.groups[group];
            if row.len() != writer.row_size || rows >= writer.capacity {
                return Err(storage(format!("row {rows} does not fit the store")));
            }
            writer.buffer.extend_from_slice(row);
            writer.buffered_rows += 1;
            if writer.buffer.len() >= BUFFERED_VALUES { this.spill(group) } else { Ok(()) }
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
        self.guarded(|this| {
            for group in 0..this.groups.len() {
                this.spill(group)?;
                for path in std::mem::take(&mut this.groups[group].unsynced) {
                    File::options().write(true).open(path)?.sync_data()?;
                }
            }
            this.progress.chain.status = status;
            checkpoint.clone_into(&mut this.progress.checkpoint);
            this.progress.write(&this.root, this.position)
        })?;
        self.due = Instant::now() + SHORTEST_INTERVAL.max(began.elapsed() * TIME_PER_COMMIT);
        Ok(())
    }

    fn guarded(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outcome = if self.broken { Err(storage("an earlier write failed")) } else { write(self) };
        self.broken = outcome.is_err();
        outcome.map_err(|error| during("write draws to", &self.root, error))
    }

    /// Hands a group's buffered rows to the system.
    fn spill(&mut self, group: usize) -> Result<()> {
        let GroupWriter { arrays, row_size, buffer, buffered_rows, unsynced, .. } = &mut self.groups[group];
        let (first, mut column) = (self.progress.rows[group], 0);
        for (folder, header) in arrays {
            for draws in header.pieces(first..first + *buffered_rows) {
                let rows = buffer.chunks_exact(*row_size).skip(draws.start - first).take(draws.len());
                let values = rows.flat_map(|row| &row[column..column + header.row_size()]).copied();
                if header.data_type == DataType::Integer {
                    self.progress.missing_integers |= values.clone().any(|x| integer_from(x) == Values::MISSING);
                }
                let path = header.chunk_path(folder, self.position, draws.start);
                if header.offset(draws.start) == 0 {
                    let parent = path.parent().unwrap_or(folder);
                    fs::create_dir_all(parent)?;
                    replace(&path, |out| {
                        zarr::write_reals(out, header.data_type, values)?;
                        Ok(zarr::write_padding(out, header, header.chunk_draws - draws.len())?)
                    })?;
                    sync_folder(parent);
                    continue;
                }
                let mut out = overwrite(&path, header, draws.start)?;
                zarr::write_reals(&mut out, header.data_type, values)?;
                out.flush()?;
                if header.offset(draws.end) == 0 {
                    out.get_ref().sync_data()?;
                    unsynced.remove(&path);
                } else {
                    unsynced.insert(path);
                }
            }
            column += header.row_size();
        }
        buffer.clear();
        self.progress.rows[group] += std::mem::take(buffered_rows);
        Ok(())
    }
}

impl GroupWriter {
    /// Erases the rows that a killed run wrote after its last commit.
    fn erase_from(&self, chain: usize, row: usize) -> Result<()> {
        for (folder, header) in &self.arrays {
            for draws in header.pieces(row..header.draws()) {
                let path = header.chunk_path(folder, chain, draws.start);
                if header.offset(draws.start) > 0 {
                    let mut out = overwrite(&path, header, draws.start)?;
                    zarr::write_padding(&mut out, header, draws.len())?;
                    out.flush()?;
                } else if fs::remove_file(path).is_err() {
                    break;
                }
            }
        }
        Ok(())
    }
}

/// Writes land on whole elements, so a kill leaves each one either padding or its true value.
fn overwrite(path: &Path, header: &Header, draw: usize) -> Result<BufWriter<File>> {
    header.check_chunk(path)?;
    let mut file = File::options().write(true).open(path)?;
    file.seek(SeekFrom::Start(header.offset(draw)))?;
    Ok(BufWriter::with_capacity(1 << 16, file))
}
