//! What the root of a store says of its contents, beyond what Zarr can.
//!
//! It is kept as JSON text in one attribute, since netCDF, to which ArviZ converts, has no
//! nested attributes.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};

use super::files::{damaged, read_json};
use super::zarr::{METADATA, count};
use super::{attributes, names};
use crate::base::error::{Result, storage};
use crate::results::trace::attribute::Attributes;
use crate::results::trace::chain::{Chain, ChainStatus};
use crate::results::trace::layout::Freedom;

pub(super) const FORMAT_VERSION: u64 = 2;

const FREEDOMS: [(Freedom, &str); 4] = [
    (Freedom::Free, "all"),
    (Freedom::LowerTriangle, "below_diagonal"),
    (Freedom::Gaps, "some"),
    (Freedom::Derived, "none"),
];

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Manifest {
    /// A run that is resumed keeps the format that it began in.
    pub version: u64,
    pub id: String,
    /// The number of each chain of a streamed run, whose progress is in files of its own.
    pub streamed: Option<Vec<usize>>,
    pub groups: Vec<GroupEntry>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct GroupEntry {
    pub name: String,
    pub node: String,
    /// Empty in a streamed group.
    pub chains: Vec<Chain>,
    pub dims: BTreeMap<String, DimEntry>,
    pub arrays: Vec<ArrayEntry>,
    /// The true values of the attributes that the group holds in a simpler form.
    pub attributes: Attributes,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct DimEntry {
    pub node: String,
    pub labelled: bool,
    pub has_folder: bool,
    /// Of its labels or positions.
    pub checksum: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct ArrayEntry {
    pub name: String,
    pub node: String,
    pub dims: Vec<String>,
    pub freedom: Freedom,
    pub circular: bool,
    /// That of the array's header, which shows that the right array is in the folder.
    pub identity: Option<String>,
}

impl Manifest {
    pub fn to_attributes(&self, complete: bool) -> Value {
        let groups: Vec<_> = self.groups.iter().map(GroupEntry::to_json).collect();
        let manifest = json!({"id": self.id, "streamed": self.streamed, "groups": groups}).to_string();
        json!({
            "ppl_format_version": self.version,
            "ppl_manifest_checksum": crc32c::crc32c(manifest.as_bytes()),
            "ppl_manifest": manifest,
            "complete": u8::from(complete),
        })
    }

    /// Whether its chunks end with a checksum.
    pub fn is_checksummed(&self) -> bool {
        self.version > 1
    }

    pub fn read(root: &Path) -> Result<Self> {
        let path = root.join(METADATA);
        if !root.metadata()?.is_dir() {
            return Err(storage("it is not a trace, which is a folder"));
        }
        if !path.try_exists()? {
            return Err(storage("it is not a trace: it holds no `zarr.json`"));
        }
        let json = read_json(&path)?;
        let version = &json["attributes"]["ppl_format_version"];
        let version = match version.as_u64() {
            Some(known @ 1..=FORMAT_VERSION) => known,
            Some(newer) if newer > FORMAT_VERSION => {
                return Err(storage(format!(
                    "it has format version {newer}, which is newer than the {FORMAT_VERSION} that \
                     this release reads: upgrade ppl"
                )));
            }
            _ if version.is_null() => {
                return Err(storage("it is not a trace that ppl wrote: it has no `ppl_format_version`"));
            }
            _ => return Err(damaged(&path, "has an invalid `ppl_format_version`")),
        };
        let text = json["attributes"]["ppl_manifest"].as_str().filter(|_| json["zarr_format"] == 3);
        let manifest = text.and_then(|text| Self::from_json(version, &serde_json::from_str(text).ok()?));
        let manifest = manifest.ok_or_else(|| damaged(&path, "has an invalid `ppl_manifest` or `zarr_format`"))?;
        let checksum = crc32c::crc32c(text.unwrap_or_default().as_bytes());
        if manifest.is_checksummed() && json["attributes"]["ppl_manifest_checksum"] != checksum {
            return Err(damaged(&path, "has a `ppl_manifest` that fails its checksum"));
        }
        Ok(manifest)
    }

    /// Reads the attribute's text, which every format so far has written alike.
    pub fn parse(text: &str) -> Option<Self> {
        Self::from_json(FORMAT_VERSION, &serde_json::from_str(text).ok()?)
    }

    fn from_json(version: u64, json: &Value) -> Option<Self> {
        let streamed = match &json["streamed"] {
            Value::Null => None,
            numbers => Some(list(numbers, count)?),
        };
        let groups = list(&json["groups"], GroupEntry::from_json)?;
        let distinct = are_distinct(groups.iter().map(|group| &group.name))
            && are_distinct(groups.iter().map(|group| &group.node));
        distinct.then_some(Self { version, id: text(&json["id"])?, streamed, groups })
    }
}

impl GroupEntry {
    /// The folders that it may hold.
    pub fn nodes(&self) -> impl Iterator<Item = &String> {
        let dims = self.dims.values().map(|dim| &dim.node);
        dims.chain(self.arrays.iter().map(|array| &array.node))
    }

    fn to_json(&self) -> Value {
        let dims = self.dims.iter().map(|(name, DimEntry { node, labelled, has_folder, checksum })| {
            json!({"name": name, "node": node, "labelled": labelled, "folder": has_folder, "checksum": checksum})
        });
        let arrays = self.arrays.iter().map(|ArrayEntry { name, node, dims, freedom, circular, identity }| {
            let free = FREEDOMS.iter().find(|pair| pair.0 == *freedom).map(|pair| pair.1);
            json!({"name": name, "node": node, "dims": dims, "free": free, "circular": circular, "id": identity})
        });
        json!({
            "name": self.name,
            "node": self.node,
            "chains": self.chains.iter().map(chain_to_json).collect::<Value>(),
            "dims": dims.collect::<Value>(),
            "arrays": arrays.collect::<Value>(),
            "attributes": attributes::to_json(&self.attributes),
        })
    }

    fn from_json(json: &Value) -> Option<Self> {
        let dims = list(&json["dims"], |dim| {
            let entry = DimEntry {
                node: node(&dim["node"])?,
                labelled: dim["labelled"].as_bool()?,
                has_folder: dim["folder"] != false,
                checksum: dim["checksum"].as_u64().and_then(|checksum| checksum.try_into().ok()),
            };
            Some((text(&dim["name"])?, entry))
        })?;
        let dims: BTreeMap<_, _> = dims.into_iter().collect();
        let arrays = list(&json["arrays"], |array| {
            Some(ArrayEntry {
                name: text(&array["name"])?,
                node: node(&array["node"])?,
                dims: list(&array["dims"], |dim| text(dim).filter(|dim| dims.contains_key(dim)))?,
                freedom: FREEDOMS.iter().find(|pair| array["free"] == pair.1)?.0,
                circular: array["circular"] == true,
                identity: text(&array["id"]),
            })
        })?;
        let (name, node) = (text(&json["name"])?, node(&json["node"])?);
        let attributes = attributes::from_json(&json["attributes"]).unwrap_or_default();
        let group = Self { name, node, chains: list(&json["chains"], chain_from_json)?, dims, arrays, attributes };
        let distinct = are_distinct(group.nodes())
            && are_distinct(group.arrays.iter().map(|array| &array.name))
            && group.arrays.iter().all(|array| are_distinct(array.dims.iter()));
        distinct.then_some(group)
    }
}

pub(super) fn chain_to_json(chain: &Chain) -> Value {
    let (status, cause) = match &chain.status {
        ChainStatus::Complete => ("complete", None),
        ChainStatus::Incomplete => ("incomplete", None),
        ChainStatus::Failed(cause) => ("failed", Some(cause)),
    };
    let attributes = attributes::to_json(&chain.attributes);
    json!({"number": chain.number, "draws": chain.draws, "status": status, "cause": cause, "attributes": attributes})
}

pub(super) fn chain_from_json(json: &Value) -> Option<Chain> {
    let status = match json["status"].as_str()? {
        "complete" => ChainStatus::Complete,
        "incomplete" => ChainStatus::Incomplete,
        "failed" => ChainStatus::Failed(text(&json["cause"])?),
        _ => return None,
    };
    let mut chain = Chain::new(count(&json["number"])?, count(&json["draws"])?, status);
    chain.attributes = attributes::from_json(&json["attributes"])?;
    Some(chain)
}

pub(super) fn list<T>(json: &Value, item: impl FnMut(&Value) -> Option<T>) -> Option<Vec<T>> {
    json.as_array()?.iter().map(item).collect()
}

fn text(json: &Value) -> Option<String> {
    json.as_str().map(str::to_owned)
}

fn are_distinct<'a>(mut names: impl Iterator<Item = &'a String>) -> bool {
    let mut seen = HashSet::new();
    names.all(|name| seen.insert(name))
}

fn node(json: &Value) -> Option<String> {
    text(json).filter(|node| names::is_safe(node))
}
