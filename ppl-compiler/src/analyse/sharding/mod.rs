//! Along which dimensions a model's rows can be divided among processes.
//!
//! A wrong yes is a wrong posterior, so unlike `reuse` this accepts only what it can show to be harmless.

mod locality;
mod obstacle;
mod totals;

use super::reuse::settle_pins;
use crate::elaborate::Model;
use crate::ir::{Buffer, Graph, Id, Kind};
use locality::Locality;
use obstacle::{Fault, Obstacle};
use totals::Totals;

pub use totals::Total;

/// For each dimension, its totals or else why its rows cannot be divided.
pub type Splits = Vec<Result<Vec<Total>, String>>;

pub fn analyse(graph: &mut Graph, model: &Model) -> Splits {
    let mut free_entry = first_free_entry(graph, model);
    let split = |dim: usize| {
        let totals = split(graph, model, dim, free_entry).map_err(|obstacle| obstacle.sentence(&model.dims[dim]))?;
        free_entry += totals.len();
        Ok(totals)
    };
    (0..model.dims.len()).map(split).collect()
}

/// The pins that the density must read from the bound data, since one part of the rows does not give them.
pub fn shared_pins(splits: &Splits) -> Vec<usize> {
    splits.iter().flatten().flatten().map(|total| total.pin).collect()
}

/// Totals are read from entries of the data after all those that their kernel has other uses for.
fn first_free_entry(graph: &Graph, model: &Model) -> usize {
    let roots = model.pins.iter().map(|pin| pin.value).chain([model.body]);
    let entry = |id: Id| if let Kind::Buffer(Buffer::Data(entry), _) = *graph.kind(id) { Some(entry) } else { None };
    let read = roots.flat_map(|root| graph.reachable(root)).filter_map(entry);
    read.chain(model.pins.iter().map(|pin| pin.entry)).fold(model.data.len(), |free, entry| free.max(entry + 1))
}

fn split(graph: &mut Graph, model: &Model, dim: usize, free_entry: usize) -> Result<Vec<Total>, Obstacle> {
    let mut locality = Locality::new(graph, model, dim);
    locality.declarations()?;
    let (mut totals, mut is_shared) = (Vec::new(), vec![false; model.pins.len()]);
    for (position, pin) in model.pins.iter().enumerate() {
        let value = settle_pins(locality.graph, model, pin.value, |_| Some(false));
        let runs_along_rows = locality.graph.shape(value).into_iter().any(|axis| locality.involves(axis));
        if runs_along_rows || !locality.involves(value) || !model.is_fixed(locality.graph, value) {
            continue;
        }
        let found = Totals::of(&mut locality, position, value, free_entry + totals.len());
        totals.extend(found.map_err(|_| Fault::Pin.of(format!("the pinned `{}`", pin.name)))?);
        is_shared[position] = true;
    }
    locality.model_body(is_shared)?;
    Ok(totals)
}
