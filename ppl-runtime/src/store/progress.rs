//! One chain's commit record: how many rows count, and the checkpoint that goes with them.
//!
//! The file is a line of JSON, the checkpoint's bytes, and a checksum of both.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::files::{LARGEST_SMALL_FILE, read_small, replace, sync_folder};
use super::manifest::{chain_from_json, chain_to_json, list};
use super::place::PRIVATE;
use super::zarr::count;
use super::{damaged, storage};
use crate::Result;
use crate::trace::Chain;

#[derive(Clone, Debug)]
pub(super) struct Progress {
    /// Its `draws` is not used.
    pub chain: Chain,
    /// For each streamed group, which are the store's first.
    pub rows: Vec<usize>,
    /// Whether an integer array was given something else.
    pub missing_integers: bool,
    pub checkpoint: Vec<u8>,
}

fn path(root: &Path, position: usize) -> PathBuf {
    root.join(PRIVATE).join(format!("chain-{position}"))
}

/// FNV-1a.
fn checksum(bytes: &[u8]) -> [u8; 8] {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, step).to_le_bytes()
}

impl Progress {
    pub fn write(&self, root: &Path, position: usize) -> Result<()> {
        let Self { chain, rows, missing_integers, checkpoint } = self;
        let line = json!({"chain": chain_to_json(chain), "rows": rows, "missing_integers": missing_integers});
        let mut bytes = [line.to_string().as_bytes(), b"\n", checkpoint].concat();
        bytes.extend(checksum(&bytes));
        if bytes.len() as u64 > LARGEST_SMALL_FILE {
            return Err(storage("a chain's checkpoint takes more than 1 GiB"));
        }
        replace(&path(root, position), |out| Ok(out.write_all(&bytes)?))?;
        sync_folder(&root.join(PRIVATE));
        Ok(())
    }

    pub fn read(root: &Path, position: usize) -> Result<Self> {
        let path = path(root, position);
        Self::decode(&read_small(&path)?).ok_or_else(|| damaged(&path, "fails its checksum"))
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let (body, _) = bytes.split_last_chunk().filter(|(body, sum)| checksum(body) == **sum)?;
        let end = body.iter().position(|&byte| byte == b'\n')?;
        let line: Value = serde_json::from_slice(&body[..end]).ok()?;
        Some(Self {
            chain: chain_from_json(&line["chain"])?,
            rows: list(&line["rows"], count)?,
            missing_integers: line["missing_integers"].as_bool()?,
            checkpoint: body[end + 1..].to_vec(),
        })
    }
}
