//! Data and reference draws from a checkout of stan-dev/posteriordb.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use ppl::{Data, Result};

use crate::posteriors::{Draws, Posterior, Reference};
use crate::{Estimate, Estimates, malformed};

/// This package's folder, which Cargo names. A bundle that was copied to another machine names its own.
fn own_folder() -> PathBuf {
    std::env::var_os("CARGO_MANIFEST_DIR").map_or(env!("CARGO_MANIFEST_DIR").into(), PathBuf::from)
}

/// A checkout.
pub struct Posteriordb(PathBuf);

impl Posteriordb {
    /// The checkout that the `POSTERIORDB` environment variable names.
    pub fn from_env() -> Result<Self> {
        match std::env::var_os("POSTERIORDB") {
            Some(root) => Ok(Self(Path::new(&root).join("posterior_database"))),
            None => {
                malformed("posteriordb", "set POSTERIORDB to a checkout of https://github.com/stan-dev/posteriordb")
            }
        }
    }

    /// A posterior's data set.
    pub fn data(&self, posterior: &Posterior) -> Result<Data> {
        self.data_by_id(posterior.id)
    }

    /// The same, for a posterior that need not be in this build.
    pub fn data_by_id(&self, id: &str) -> Result<Data> {
        match id.split_once('-') {
            Some((name, _)) => Data::reader().parse(self.unzip("data/data", name)?),
            None => Data::read(own_folder().join(format!("simulated/{id}.json"))),
        }
    }

    /// A summary of its reference draws, or the one in `references/`, if it has either.
    pub fn reference(&self, posterior: &Posterior) -> Result<Option<Estimates>> {
        match posterior.reference {
            Reference::Present => self.summary(posterior.id).map(Some),
            Reference::Of(id) => self.summary(id).map(Some),
            Reference::Absent => Ok(None),
        }
    }

    fn summary(&self, id: &str) -> Result<Estimates> {
        let own = own_folder().join(format!("references/{id}.json"));
        if own.exists() {
            return saved_summary(&fs::read(own)?).or_else(|error| malformed(id, error));
        }
        let json = self.unzip("reference_posteriors/draws/draws", id)?;
        let chains: Vec<BTreeMap<String, Vec<f64>>> =
            serde_json::from_slice(&json).or_else(|error| malformed(id, error))?;
        let draws = |name: &String| Draws {
            name: name.clone(),
            chains: chains.len(),
            values: (chains.iter().filter_map(|chain| chain.get(name)).flatten().copied()).collect(),
        };
        let names = chains.iter().take(1).flat_map(BTreeMap::keys);
        Estimates::of(&names.map(draws).collect::<Vec<_>>())
    }

    fn unzip(&self, folder: &str, name: &str) -> Result<Vec<u8>> {
        let path = self.0.join(folder).join(format!("{name}.json.zip"));
        let read = || -> zip::result::ZipResult<_> {
            let mut json = Vec::new();
            let mut archive = zip::ZipArchive::new(File::open(&path)?)?;
            (archive.by_name(&format!("{name}.json"))?).read_to_end(&mut json)?;
            Ok(json)
        };
        read().or_else(|error| malformed(&path.display().to_string(), error))
    }
}

/// Reads what `peers/run.py --save-reference` writes.
fn saved_summary(json: &[u8]) -> serde_json::Result<Estimates> {
    let mut saved: serde_json::Value = serde_json::from_slice(json)?;
    let parameters: BTreeMap<String, BTreeMap<String, f64>> = serde_json::from_value(saved["parameters"].take())?;
    let estimate = |(name, fields): (String, BTreeMap<String, f64>)| {
        let field = |name| fields.get(name).copied().unwrap_or(f64::NAN);
        let estimate = Estimate {
            mean: field("mean"),
            sd: field("sd"),
            mcse_mean: field("mcse_mean"),
            ess_bulk: field("ess_bulk"),
        };
        (name, estimate)
    };
    Ok(Estimates(parameters.into_iter().map(estimate).collect()))
}
