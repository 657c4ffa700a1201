//! Makes unknowns of the gaps that something reads. Any other gap has no term, and is drawn afterwards.

use rustc_hash::FxHashMap;

use super::reads::Reads;
use crate::ir::{Graph, Symbol};
use crate::model::{Coordinates, Model, Role};

pub(super) fn gaps(graph: &mut Graph, model: &mut Model) {
    let reads = Reads::of(graph, model);
    let buffers = model.variables.iter().enumerate();
    let owners: FxHashMap<Symbol, usize> =
        buffers.filter_map(|(position, variable)| Some((graph.symbol(variable.buffer)?, position))).collect();
    let definitions = owners.keys().filter_map(|symbol| reads.of_buffer.get(symbol));
    let direct: Vec<Symbol> = definitions.chain(reads.of_term.values()).flatten().copied().collect();
    for symbol in reads.reach(&direct, &owners) {
        let variable = &mut model.variables[owners[&symbol]];
        if matches!(variable.role, Role::Observed { data, .. } if model.data[data].optional) {
            variable.coordinates = Coordinates::Gaps;
        }
    }
}
