//! Works out which variables depend on which, and which buffers depend on no latent.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::reads::Reads;
use crate::ir::{Graph, Symbol};
use crate::model::{Coordinates, Model, Role};

pub(super) fn dependence(graph: &mut Graph, model: &mut Model) {
    let reads = Reads::of(graph, model);
    find_parents(graph, model, &reads);
    model.fixed = find_fixed(graph, model, &reads);
}

/// Also fills in each term's reads.
fn find_parents(graph: &Graph, model: &mut Model, reads: &Reads) {
    let mut owners = FxHashMap::default();
    for (position, variable) in model.variables.iter().enumerate() {
        let early = if let Role::Observed { early, .. } = variable.role { Some(early) } else { None };
        owners.extend(
            early.into_iter().chain([variable.buffer]).filter_map(|buffer| Some((graph.symbol(buffer)?, position))),
        );
    }
    let variables_behind = |direct: Option<&Vec<Symbol>>| {
        let buffers = reads.reach(direct.map_or(&[], Vec::as_slice), &owners);
        BTreeSet::from_iter(buffers.iter().map(|symbol| owners[symbol]))
    };
    let own = model.variables.iter().map(|variable| graph.symbol(variable.buffer));
    let mut parents: Vec<_> =
        own.map(|symbol| variables_behind(symbol.and_then(|own| reads.of_buffer.get(&own)))).collect();
    for (position, term) in model.terms.iter_mut().enumerate() {
        term.reads = Vec::from_iter(variables_behind(reads.of_term.get(&position)));
        if let Some(site) = term.site() {
            parents[site.variable].extend(&term.reads);
        }
    }
    for (variable, parents) in model.variables.iter_mut().zip(parents) {
        variable.parents = Vec::from_iter(parents);
    }
}

fn find_fixed(graph: &Graph, model: &Model, reads: &Reads) -> FxHashSet<Symbol> {
    let mut fixed: FxHashSet<Symbol> = reads.of_buffer.keys().copied().collect();
    for variable in &model.variables {
        if let Role::Observed { early, .. } = variable.role {
            fixed.extend(graph.symbol(early));
            fixed.extend(graph.symbol(variable.buffer).filter(|_| variable.coordinates != Coordinates::Gaps));
        }
    }
    loop {
        let tainted =
            |symbol: &Symbol| reads.of_buffer.get(symbol).into_iter().flatten().any(|read| !fixed.contains(read));
        let dropped: Vec<Symbol> = fixed.iter().copied().filter(tainted).collect();
        if dropped.is_empty() {
            return fixed;
        }
        fixed.retain(|symbol| !dropped.contains(symbol));
    }
}
