//! What must be the same on every rank. A fact is what it is about, its value, and the remedy.

use serde_json::{Value, json};

use crate::base::digest::Digest;
use crate::base::error::{Result, invalid};
use crate::program::bound::Bound;
use crate::program::info::ModelInfo;

pub(super) fn of_request(info: &ModelInfo, dim: usize) -> Value {
    let (text, remedy) = (Digest::new().bytes(info.source.text.as_bytes()).finish(), "run the same program on each");
    json!([["the model", text, remedy], ["the sharded dimension", info.dims[dim], remedy]])
}

pub(super) fn of_data(bound: &Bound, sharded: usize) -> Value {
    let (info, mut facts) = (bound.info, Vec::new());
    for (dim, name) in info.dims.iter().enumerate().filter(|&(dim, _)| dim != sharded) {
        let digest = |labels: &Vec<String>| labels.iter().fold(Digest::new(), |all, one| all.bytes(one.as_bytes()));
        let labels = bound.labels[dim].as_ref().map(|labels| digest(labels).finish());
        let remedy = format!("give each the same, with `.labels({name:?}, [..])` on the `Data`");
        facts.push(json!([format!("the labels of `{name}`, or their order,"), labels, remedy]));
        facts.push(json!([
            format!("the extent of `{name}`"),
            bound.dims[dim],
            "only the sharded dimension may differ"
        ]));
    }
    let remedy = format!("what does not run along `{}` must be whole and the same on each", info.dims[sharded]);
    let values = |at: usize| Digest::new().reals(&bound.data[at]).finish();
    for (at, data) in info.data.iter().enumerate() {
        let origin = bound.given_as.preparation.origins.iter().find(|origin| origin.0 == at).map(|origin| &origin.1);
        let coding = json!([bound.given_as.one_based[at], origin]);
        facts.push(json!([format!("where `{}` counts from", data.name), coding, "prepare it alike on each"]));
        if !bound.data_runs_along(at, sharded) {
            facts.push(json!([format!("`{}`", data.name), values(at), remedy]));
        }
    }
    for (at, name) in (info.data.len()..bound.data.len()).zip(info.source.constants) {
        facts.push(json!([format!("the constant `{name}`"), values(at), "run the same program on each"]));
    }
    facts.into()
}

/// Takes each rank's facts.
pub(super) fn check(ranks: &[Value]) -> Result<()> {
    for (at, fact) in ranks[0].as_array().into_iter().flatten().enumerate() {
        if let Some(rank) = ranks.iter().position(|facts| facts[at] != *fact) {
            let [what, remedy] = [0, 2].map(|part| fact[part].as_str().unwrap_or_default());
            return Err(invalid(format!(
                "{what} must agree among ranks, but rank {rank} differs from rank 0: {remedy}"
            )));
        }
    }
    Ok(())
}
