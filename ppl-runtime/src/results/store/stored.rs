//! Reads an array from its chunks, on demand.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use super::chunk::{self, Listed};
use super::files::during;
use super::zarr::{self, Header};
use crate::base::error::{Result, storage};
use crate::results::trace::array::{Block, Source, leading_axes};
use crate::results::trace::layout::Layout;
use crate::results::trace::values::Values;

/// An array in a store.
pub(super) struct Stored {
    pub folder: PathBuf,
    pub identity: String,
    /// How many draws of each chain count, if not all.
    pub committed: Option<Arc<[usize]>>,
    /// By chain and chunk, of those draws.
    pub checksums: Vec<Vec<u32>>,
    /// The chunks found whole, with when they were written. A summary goes through each many times.
    pub verified: Mutex<HashSet<(PathBuf, Option<SystemTime>)>>,
}

impl Stored {
    /// The part of a range of a chain's draws that counts.
    fn within(&self, chain: usize, draws: Range<usize>) -> Range<usize> {
        let limit = self.committed.as_ref().map_or(usize::MAX, |lengths| lengths[chain]);
        draws.start..draws.end.min(limit)
    }

    /// Visits the chain and first draw of each chunk that counts.
    pub fn for_each_chunk(&self, header: &Header, mut visit: impl FnMut(usize, usize) -> Result<()>) -> Result<()> {
        let empty = header.row_size() == 0 || header.draws() == 0;
        for chain in 0..if empty { 0 } else { header.chains() } {
            header.pieces(self.within(chain, 0..header.draws())).try_for_each(|draws| visit(chain, draws.start))?;
        }
        Ok(())
    }

    /// The header's list comes first, since a stream that was saved in place has other chunks now.
    fn listed(&self, header: &Header, chain: usize, draw: usize) -> Option<Listed> {
        let number = draw / header.chunk_draws;
        let (draws, checksum) = match header.checksums.is_empty() {
            true => (self.committed.as_ref()?[chain], self.checksums.get(chain)?.get(number)?),
            false => {
                (header.draws(), header.checksums.get(chain * header.draws().div_ceil(header.chunk_draws) + number)?)
            }
        };
        Some(Listed { bytes: header.counted_bytes(number, draws), checksum: *checksum })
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

    pub fn open_at(&self, header: &Header, chain: usize, draw: usize) -> Result<File> {
        let path = header.chunk_path(&self.folder, chain, draw);
        header.check_chunk(&path)?;
        let mut file = File::open(&path).map_err(|error| storage(format!("`{}`: {error}", path.display())))?;
        let version = (path, file.metadata()?.modified().ok());
        let verified = || self.verified.lock().unwrap_or_else(PoisonError::into_inner);
        if header.checksummed && !verified().contains(&version) {
            chunk::verify(&version.0, &file, self.listed(header, chain, draw))?;
            verified().insert(version);
        }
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
