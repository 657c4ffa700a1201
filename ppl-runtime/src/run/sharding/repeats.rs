//! Looks for rows that are on more than one rank.

use std::collections::HashMap;

use serde_json::Value;

use crate::backends::mpi::world::{Breach, World};
use crate::base::digest::Digest;
use crate::base::error::{Result, invalid};
use crate::base::json::texts;
use crate::program::bound::Bound;

/// No rank has room for all the labels, so about this many are compared at a time.
const LABELS_AT_ONCE: u64 = 1 << 18;

/// A subject whose records lie in two ranks' files would be pivoted into two rows, and fitted as two subjects.
pub(super) fn check_labels(world: World, bound: &Bound, dim: usize) -> Result<(), Breach> {
    let own = bound.labels[dim].as_deref().unwrap_or_default();
    let counts = world.exchange(Ok(own.len().into()))?;
    let rounds = counts.iter().filter_map(Value::as_u64).sum::<u64>().div_ceil(LABELS_AT_ONCE);
    let mut shares = vec![Vec::new(); rounds as usize];
    for label in own {
        shares[(Digest::new().bytes(label.as_bytes()).finish() % rounds) as usize].push(label.as_str());
    }
    for share in shares {
        let mut holders = HashMap::new();
        for (rank, labels) in world.exchange(Ok(share.into()))?.iter().enumerate() {
            for label in texts(labels).unwrap_or_default() {
                if let Some(first) = holders.insert(label.clone(), rank) {
                    return Err(Breach::Failed(invalid(format!(
                        "ranks {first} and {rank} both have the row {label:?} of `{}`; put all its records on one",
                        bound.info.dims[dim]
                    ))));
                }
            }
        }
    }
    Ok(())
}

/// Ranks that all read the whole file would count it many times over. Two alike among others may be chance, and
/// get a warning.
pub(super) fn check_values(bound: &Bound, dim: usize, parts: &[(usize, u64)]) -> Result<Option<String>> {
    let twin = |rank: usize| Some((parts[..rank].iter().position(|part| *part == parts[rank] && part.0 > 0)?, rank));
    let Some((first, second)) = (0..parts.len()).find_map(twin) else { return Ok(None) };
    let rows = format!("the same {} rows of `{}`", parts[first].0, bound.info.dims[dim]);
    match parts.iter().all(|part| *part == parts[0]) {
        true => {
            Err(invalid(format!("every rank has {rows}, which would count {} times; give each its own", parts.len())))
        }
        false => Ok(Some(format!("ranks {first} and {second} have {rows}, which count twice"))),
    }
}
