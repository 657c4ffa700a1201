//! The parts of Zarr v3 that stores use: array headers, chunk names and bytes.

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::chunk::{TRAILER, checksums_from_text, checksums_to_text};
use super::files::{damaged, read_json, size_of_file};
use crate::base::error::Result;
use crate::results::trace::array::checked_size;
use crate::results::trace::layout::Layout;
use crate::results::trace::values::{DataType, Values, flag_from, integer_from, real_from};

pub(super) const METADATA: &str = "zarr.json";
pub(super) const SAVED_CHUNK_BYTES: usize = 4 << 20;
/// Smaller, since each commit writes the last one again.
pub(super) const STREAMED_CHUNK_BYTES: usize = 1 << 20;
const CHUNK_DRAWS: usize = 1 << 14;

/// An array's `zarr.json`. A chunk holds whole draws of one chain; data is a single chunk.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Header {
    pub shape: Vec<usize>,
    pub data_type: DataType,
    /// How many of the axes are `chain` and `draw`.
    pub leading: usize,
    pub chunk_draws: usize,
    /// It changes whenever a committed value could.
    pub identity: String,
    /// Whether readers should mask `Values::MISSING`.
    pub masked: bool,
    /// Whether each chunk ends with a checksum.
    pub checksummed: bool,
    /// The listed checksum of each chunk, chain after chain. A stream's are in its commit records.
    pub checksums: Vec<u32>,
}

impl Header {
    pub fn new(layout: &Layout, leading: usize, identity: String, chunk_bytes: usize) -> Self {
        let (shape, data_type) = (layout.shape.clone(), layout.data_type);
        let (masked, checksummed, checksums) = (false, true, Vec::new());
        let mut header = Self { shape, data_type, leading, chunk_draws: 1, identity, masked, checksummed, checksums };
        let most = (chunk_bytes / header.row_bytes().max(1)).clamp(1, CHUNK_DRAWS);
        // Every chunk has the full size, so equal shares waste the least.
        let draws = header.draws().max(1);
        header.chunk_draws = draws.div_ceil(draws.div_ceil(most));
        header
    }

    pub fn chains(&self) -> usize {
        if self.leading > 0 { self.shape[0] } else { 1 }
    }

    pub fn draws(&self) -> usize {
        if self.leading > 1 { self.shape[1] } else { 1 }
    }

    pub fn row_size(&self) -> usize {
        self.shape[self.leading..].iter().product()
    }

    pub fn width(&self) -> usize {
        if self.data_type == DataType::Bool { 1 } else { 8 }
    }

    pub fn row_bytes(&self) -> usize {
        self.row_size() * self.width()
    }

    fn chunk_shape(&self) -> Vec<usize> {
        let rest = self.shape[self.leading..].iter().map(|&extent| extent.max(1));
        [1, self.chunk_draws].into_iter().take(self.leading).chain(rest).collect()
    }

    /// Splits a range of draws at the edges of chunks. An array without elements has no chunks.
    pub fn pieces(&self, draws: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let size = self.chunk_draws;
        let empty = self.row_size() == 0 || draws.is_empty();
        let chunks = if empty { 0..0 } else { draws.start / size..draws.end.div_ceil(size) };
        chunks.map(move |chunk| draws.start.max(chunk * size)..draws.end.min((chunk + 1) * size))
    }

    /// The file that holds a draw.
    pub fn chunk_path(&self, folder: &Path, chain: usize, draw: usize) -> PathBuf {
        let leading = [chain, draw / self.chunk_draws].into_iter().take(self.leading);
        let indices = leading.chain(std::iter::repeat(0)).take(self.shape.len());
        indices.fold(folder.join("c"), |path, index| path.join(index.to_string()))
    }

    /// Where a draw begins in its file.
    pub fn offset(&self, draw: usize) -> u64 {
        (draw % self.chunk_draws * self.row_bytes()) as u64
    }

    /// How many bytes of a chain's chunk with this number hold its first `draws` draws.
    pub fn counted_bytes(&self, number: usize, draws: usize) -> usize {
        draws.saturating_sub(number * self.chunk_draws).min(self.chunk_draws) * self.row_bytes()
    }

    pub fn check_chunk(&self, path: &Path) -> Result<()> {
        let expected = self.chunk_draws * self.row_bytes() + if self.checksummed { TRAILER } else { 0 };
        let (found, expected) = (size_of_file(path)?, expected as u64);
        if found != expected {
            return Err(damaged(path, format!("holds {found} bytes, but should hold {expected}")));
        }
        Ok(())
    }

    pub fn to_json(&self, dims: &[&str]) -> Value {
        let (data_type, fill) = match self.data_type {
            DataType::Real => ("float64", json!("NaN")),
            DataType::Integer => ("int64", json!(Values::MISSING)),
            DataType::Bool => ("bool", json!(false)),
        };
        let mut json = array_json(&self.shape, &self.chunk_shape(), dims, data_type, fill, self.checksummed);
        json["attributes"]["ppl_id"] = json!(self.identity);
        if !self.checksums.is_empty() {
            json["attributes"]["ppl_checksums"] = json!(checksums_to_text(&self.checksums));
        }
        if self.masked && self.data_type == DataType::Integer {
            json["attributes"]["_FillValue"] = json!(Values::MISSING);
        }
        json
    }

    pub fn read(folder: &Path, leading: usize) -> Result<Self> {
        let path = folder.join(METADATA);
        let json = read_json(&path)?;
        let invalid = |field: &str| damaged(&path, format!("has an invalid or unsupported `{field}`"));
        let rewritten = || {
            let advice =
                "If xarray wrote this store, open it with `xarray.open_datatree`, whose result Python's ppl takes";
            damaged(&path, format!("has no valid `ppl_id`. {advice}"))
        };
        let extents = |list: &Value| {
            let list: Vec<usize> = list.as_array()?.iter().map(count).collect::<Option<_>>()?;
            let padded: Vec<_> = list.iter().map(|&extent| extent.max(1)).chain([16]).collect();
            (list.len() >= leading && checked_size(&padded).is_some()).then_some(list)
        };
        let chunk_shape = extents(&json["chunk_grid"]["configuration"]["chunk_shape"]);
        let chunk_shape = chunk_shape.ok_or_else(|| invalid("chunk_grid"))?;
        let header = Self {
            shape: extents(&json["shape"]).ok_or_else(|| invalid("shape"))?,
            data_type: match json["data_type"].as_str() {
                Some("float64") => DataType::Real,
                Some("int64") => DataType::Integer,
                Some("bool") => DataType::Bool,
                _ => return Err(invalid("data_type")),
            },
            leading,
            chunk_draws: if leading > 1 { chunk_shape[1].max(1) } else { 1 },
            identity: json["attributes"]["ppl_id"].as_str().ok_or_else(rewritten)?.into(),
            masked: !json["attributes"]["_FillValue"].is_null(),
            checksummed: !json["codecs"][1].is_null(),
            checksums: checksums_from_text(json["attributes"]["ppl_checksums"].as_str().unwrap_or_default())
                .ok_or_else(|| invalid("ppl_checksums"))?,
        };
        let expected = header.to_json(&[]);
        let fields = ["zarr_format", "node_type", "chunk_grid", "chunk_key_encoding", "codecs"];
        match fields.into_iter().find(|field| json[field] != expected[field]) {
            Some(field) => Err(invalid(field)),
            None => Ok(header),
        }
    }
}

/// The one chunk of a dimension's labels or positions.
pub(super) fn coordinate_path(folder: &Path) -> PathBuf {
    folder.join("c").join("0")
}

pub(super) fn count(json: &Value) -> Option<usize> {
    usize::try_from(json.as_u64()?).ok()
}

pub(super) fn array_json(
    shape: &[usize],
    chunk: &[usize],
    dims: &[&str],
    data_type: &str,
    fill: Value,
    checksummed: bool,
) -> Value {
    let codec = match data_type {
        "string" => json!({"name": "vlen-utf8", "configuration": {}}),
        "bool" => json!({"name": "bytes"}),
        _ => json!({"name": "bytes", "configuration": {"endian": "little"}}),
    };
    let codecs: Value = [codec].into_iter().chain(checksummed.then(|| json!({"name": "crc32c"}))).collect();
    json!({
        "zarr_format": 3,
        "node_type": "array",
        "shape": shape,
        "data_type": data_type,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "/"}},
        "fill_value": fill,
        "codecs": codecs,
        "attributes": {},
        "dimension_names": dims,
    })
}

pub(super) fn group_json(attributes: Value) -> Value {
    json!({"zarr_format": 3, "node_type": "group", "attributes": attributes})
}

pub(super) fn write_values(out: &mut impl Write, values: &Values, range: Range<usize>) -> io::Result<()> {
    match values {
        Values::Real(all) => all[range].iter().try_for_each(|x| out.write_all(&x.to_le_bytes())),
        Values::Integer(all) => all[range].iter().try_for_each(|x| out.write_all(&x.to_le_bytes())),
        Values::Bool(all) => all[range].iter().try_for_each(|&x| out.write_all(&[u8::from(x)])),
    }
}

/// Writes reals as another type. NaN becomes the fill value.
pub(super) fn write_reals(
    out: &mut impl Write,
    data_type: DataType,
    reals: impl IntoIterator<Item = f64>,
) -> io::Result<()> {
    let mut reals = reals.into_iter();
    match data_type {
        DataType::Real => reals.try_for_each(|x| out.write_all(&x.to_le_bytes())),
        DataType::Integer => reals.try_for_each(|x| out.write_all(&integer_from(x).to_le_bytes())),
        DataType::Bool => reals.try_for_each(|x| out.write_all(&[u8::from(flag_from(x))])),
    }
}

pub(super) fn write_padding(out: &mut impl Write, header: &Header, draws: usize) -> io::Result<()> {
    write_reals(out, header.data_type, std::iter::repeat_n(f64::NAN, draws * header.row_size()))
}

/// Overwrites `values` from `start` on.
pub(super) fn decode(bytes: &[u8], values: &mut Values, start: usize) {
    let words = bytes.as_chunks::<8>().0;
    match values {
        Values::Real(all) => all[start..].iter_mut().zip(words).for_each(|(x, &w)| *x = f64::from_le_bytes(w)),
        Values::Integer(all) => all[start..].iter_mut().zip(words).for_each(|(x, &w)| *x = i64::from_le_bytes(w)),
        Values::Bool(all) => all[start..].iter_mut().zip(bytes).for_each(|(x, &byte)| *x = byte != 0),
    }
}

#[inline]
pub(super) fn decode_real(bytes: &[u8], data_type: DataType, index: usize) -> f64 {
    match data_type {
        DataType::Real => f64::from_le_bytes(bytes.as_chunks().0[index]),
        DataType::Integer => real_from(i64::from_le_bytes(bytes.as_chunks().0[index])),
        DataType::Bool => f64::from(bytes[index] != 0),
    }
}

/// The `vlen-utf8` codec: a count, then each length and text.
pub(super) fn write_labels(out: &mut impl Write, labels: &[String]) -> io::Result<()> {
    out.write_all(&(labels.len() as u32).to_le_bytes())?;
    labels.iter().try_for_each(|label| {
        out.write_all(&(label.len() as u32).to_le_bytes())?;
        out.write_all(label.as_bytes())
    })
}

pub(super) fn decode_labels(mut bytes: &[u8]) -> Option<Vec<String>> {
    let number = |bytes: &mut &[u8]| Some(u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?) as usize);
    let mut labels = Vec::new();
    for _ in 0..number(&mut bytes)? {
        let length = number(&mut bytes)?;
        labels.push(str::from_utf8(bytes.split_off(..length)?).ok()?.to_owned());
    }
    bytes.is_empty().then_some(labels)
}
