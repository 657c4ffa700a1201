//! One chain's commit record: how many rows count, and the checkpoint that goes with them.
//!
//! The file is a line of JSON, the checkpoint's bytes, and a checksum of both.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::chunk::{checksums_from_text, checksums_to_text};
use super::durable::sync_folder;
use super::files::{LARGEST_SMALL_FILE, damaged, read_small};
use super::lock::PRIVATE;
use super::manifest::{chain_from_json, chain_to_json, list};
use super::site::Site;
use super::zarr::count;
use crate::base::error::{Result, storage};
use crate::results::trace::chain::Chain;

#[derive(Clone, Debug)]
pub(super) struct Progress {
    /// Its `draws` is not used.
    pub chain: Chain,
    /// For each streamed group, which are the store's first.
    pub rows: Vec<usize>,
    /// By group, array and chunk, of those rows. The first format has none.
    pub checksums: Vec<Vec<Vec<u32>>>,
    /// Whether an integer array was given something else.
    pub missing_integers: bool,
    pub checkpoint: Vec<u8>,
}

pub(super) fn path(root: &Path, position: usize) -> PathBuf {
    root.join(PRIVATE).join(format!("chain-{position}"))
}

/// FNV-1a.
fn checksum(bytes: &[u8]) -> [u8; 8] {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, step).to_le_bytes()
}

impl Progress {
    pub fn checksums_of(&self, group: usize, array: usize) -> &[u32] {
        self.checksums.get(group).and_then(|arrays| arrays.get(array)).map_or(&[], Vec::as_slice)
    }

    pub fn write(&self, site: Site<'_>, position: usize) -> Result<()> {
        let Self { chain, rows, checksums, missing_integers, checkpoint } = self;
        let of_group = |arrays: &Vec<Vec<u32>>| arrays.iter().map(|sums| checksums_to_text(sums)).collect::<Value>();
        let line = json!({
            "chain": chain_to_json(chain),
            "rows": rows,
            "checksums": checksums.iter().map(of_group).collect::<Value>(),
            "missing_integers": missing_integers,
        });
        let mut bytes = [line.to_string().as_bytes(), b"\n", checkpoint].concat();
        bytes.extend(checksum(&bytes));
        if bytes.len() as u64 > LARGEST_SMALL_FILE {
            return Err(storage("a chain's checkpoint takes more than 1 GiB"));
        }
        site.write(&path(site.root(), position), |out| Ok(out.write_all(&bytes)?))?;
        if let Site::Live(root) = site {
            sync_folder(&root.join(PRIVATE));
        }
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
            checksums: match &line["checksums"] {
                Value::Null => Vec::new(),
                groups => list(groups, |arrays| list(arrays, |sums| checksums_from_text(sums.as_str()?)))?,
            },
            missing_integers: line["missing_integers"].as_bool()?,
            checkpoint: body[end + 1..].to_vec(),
        })
    }
}
