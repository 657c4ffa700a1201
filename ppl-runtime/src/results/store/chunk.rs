//! The files of an array, and their checksums.
//!
//! A chunk ends with the checksum of Zarr's `crc32c` codec, which any reader tests. That cannot tell
//! a whole chunk from one that belongs elsewhere, so the store also lists, for each place, the
//! checksum of the bytes there that count.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use crc32c::{Crc32cReader, Crc32cWriter};

use super::files::damaged;
use crate::base::error::{Result, storage};

/// The bytes that the codec adds.
pub(super) const TRAILER: usize = 4;

/// The checksum of the first `bytes` of a chunk.
#[derive(Clone, Copy)]
pub(super) struct Listed {
    pub bytes: usize,
    pub checksum: u32,
}

/// Writes a chunk's content and its padding, and gives the checksum to list for it.
pub(super) fn write<W: Write>(
    out: &mut W,
    checksummed: bool,
    content: impl FnOnce(&mut Sink<&mut W>) -> io::Result<()>,
    padding: impl FnOnce(&mut Sink<&mut W>) -> io::Result<()>,
) -> io::Result<u32> {
    let mut sink = Sink::with_capacity(1 << 16, Crc32cWriter::new(out));
    content(&mut sink)?;
    sink.flush()?;
    let listed = sink.get_ref().crc32c();
    padding(&mut sink)?;
    let summed = sink.into_inner()?;
    if checksummed {
        let whole = summed.crc32c();
        summed.into_inner().write_all(&whole.to_le_bytes())?;
    }
    Ok(listed)
}

/// Gathers single values into blocks, which are far quicker to sum.
pub(super) type Sink<W> = io::BufWriter<Crc32cWriter<W>>;

/// Reads a checksummed chunk through, from its start.
pub(super) fn verify(path: &Path, file: &File, listed: Option<Listed>) -> Result<()> {
    let read = || -> io::Result<(u32, bool)> {
        let body = file.metadata()?.len().saturating_sub(TRAILER as u64);
        let front = listed.map_or(0, |listed| body.min(listed.bytes as u64));
        let mut reader = Crc32cReader::new(file);
        let mut sum_through = |bytes| {
            io::copy(&mut BufReader::with_capacity(1 << 16, reader.by_ref().take(bytes)), &mut io::sink())?;
            io::Result::Ok(reader.crc32c())
        };
        let (counted, whole) = (sum_through(front)?, sum_through(body - front)?);
        let mut trailer = Vec::new();
        reader.read_to_end(&mut trailer)?;
        Ok((counted, trailer == whole.to_le_bytes()))
    };
    let (counted, intact) = read().map_err(|error| storage(format!("`{}`: {error}", path.display())))?;
    if !intact {
        Err(damaged(path, "fails its checksum"))
    } else if listed.is_some_and(|listed| listed.checksum != counted) {
        Err(damaged(path, "is whole, but is not the chunk that was written there"))
    } else {
        Ok(())
    }
}

/// Eight hexadecimal digits each.
pub(super) fn checksums_to_text(checksums: &[u32]) -> String {
    checksums.iter().map(|checksum| format!("{checksum:08x}")).collect()
}

pub(super) fn checksums_from_text(text: &str) -> Option<Vec<u32>> {
    let one = |at: usize| u32::from_str_radix(text.get(at..at + 8)?, 16).ok();
    (0..text.len()).step_by(8).map(one).collect()
}
