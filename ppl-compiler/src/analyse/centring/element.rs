//! Tells what belongs to one element of a latent, and not to the row that reads it.

use rustc_hash::FxHashSet;

use crate::elaborate::Model;
use crate::ir::{Graph, Id, Kind, Memo, Op};

/// The elements of one latent, and what their locations and scales may read.
pub(super) struct Elements {
    pub buffer: Id,
    /// Stand-ins for an element's indices.
    pub index: Vec<Id>,
    fit_for_scale: Vec<Id>,
    fit_for_location: Vec<Id>,
}

impl Elements {
    /// The arguments are those of `written_out::find`.
    pub fn new(
        graph: &mut Graph,
        model: &Model,
        variable: usize,
        standardised: &[usize],
        parents: &[Vec<usize>],
    ) -> Self {
        let buffer = model.variables[variable].buffer;
        let index: Vec<Id> = graph.shape(buffer).iter().map(|_| graph.variable()).collect();
        // Two effects in one sum are not each other's location, though one may share a mean with the other.
        let is_effect =
            |&other: &usize| other == variable || !graph.arguments(model.variables[other].buffer).is_empty();
        let effects: Vec<usize> = standardised.iter().copied().filter(is_effect).collect();
        let [fit_for_scale, fit_for_location] = [&[variable][..], &effects].map(|roots| {
            let variables = model.variables.iter().zip(independent_of(roots, parents));
            variables.filter(|(_, is_fit)| *is_fit).map(|(variable, _)| variable.buffer).collect()
        });
        Self { buffer, index, fit_for_scale, fit_for_location }
    }

    /// A factor of the element's scale.
    pub fn scale(&self, graph: &mut Graph, id: Id, index: &[Id]) -> Option<Id> {
        let own = self.in_stand_ins(graph, id, index, Memo::default(), &[])?;
        Some(self.where_defined(graph, own, 1.0))
    }

    /// An addend of its location.
    pub fn location(&self, graph: &mut Graph, id: Id, index: &[Id]) -> Option<Id> {
        let own = self.in_stand_ins(graph, id, index, Memo::default(), &[])?;
        self.reads_only(graph, own, &self.fit_for_location).then(|| self.where_defined(graph, own, 0.0))
    }

    /// A condition on its index and the data.
    pub fn condition(&self, graph: &mut Graph, id: Id, index: &[Id]) -> Option<Id> {
        self.in_stand_ins(graph, id, index, Memo::default(), &[]).filter(|&own| graph.is_data(own))
    }

    /// `otherwise` for the elements at which `own` would read outside an array. A model may use only some
    /// elements in that way, as with `a[t - 1] + tau * z[t]`, but the map takes them all.
    pub fn where_defined(&self, graph: &mut Graph, own: Id, otherwise: f64) -> Id {
        let (extents, zero, mut conditions) = (graph.shape(self.buffer), graph.int(0), Vec::new());
        for read in graph.reachable(own) {
            let (Kind::Index, arguments) = graph.parts(read) else { continue };
            for (&at, extent) in arguments[1..].iter().zip(graph.shape(arguments[0])) {
                if graph.free(at).is_empty() || !self.reads_only(graph, at, &[]) || !self.reads_only(graph, extent, &[])
                {
                    continue;
                }
                let (terms, offset) = graph.linear_terms(at);
                let axis = self.index.iter().position(|&stand_in| terms[..] == [(stand_in, 1)]);
                let room = axis.and_then(|axis| graph.difference(extent, extents[axis]));
                if terms.iter().any(|&(term, _)| self.index.contains(&term)) {
                    conditions.extend((axis.is_none() || offset < 0).then(|| graph.at_most(zero, at)));
                    conditions.extend(room.is_none_or(|room| room < offset).then(|| graph.less(at, extent)));
                }
            }
        }
        let is_defined = graph.all(&conditions);
        graph.select_or(is_defined, own, otherwise)
    }

    /// `id` in terms of the stand-ins, if it depends on the row only through `index`. Some nodes may be
    /// `replaced` already, and it may read some `further` buffers beside those that a scale may.
    pub fn in_stand_ins(
        &self,
        graph: &mut Graph,
        id: Id,
        index: &[Id],
        mut replaced: Memo,
        further: &[Id],
    ) -> Option<Id> {
        let pairs = index.iter().copied().zip(self.index.iter().copied());
        replaced.extend(pairs.filter(|&(at, _)| !graph.free(at).is_empty()));
        let own = replace(graph, id, &mut replaced);
        self.reads_only(graph, own, &[&self.fit_for_scale, further].concat()).then_some(own)
    }

    fn reads_only(&self, graph: &Graph, id: Id, buffers: &[Id]) -> bool {
        let allowed: FxHashSet<_> = buffers.iter().chain(&self.index).filter_map(|&own| graph.symbol(own)).collect();
        graph.free(id).iter().all(|symbol| allowed.contains(symbol))
    }
}

/// The addends of a sum, or the factors of a product.
pub(super) fn parts(graph: &Graph, id: Id, op: Op) -> Vec<Id> {
    match graph.as_op::<2>(id, op) {
        Some(sides) if graph.size(id) < 256 => sides.into_iter().flat_map(|side| parts(graph, side, op)).collect(),
        _ => vec![id],
    }
}

/// Whether each variable is none of `roots`, nor descends from one.
fn independent_of(roots: &[usize], parents: &[Vec<usize>]) -> Vec<bool> {
    let mut is_free: Vec<bool> = (0..parents.len()).map(|variable| !roots.contains(&variable)).collect();
    while let Some(child) =
        (0..parents.len()).find(|&v| is_free[v] && parents[v].iter().any(|&parent| !is_free[parent]))
    {
        is_free[child] = false;
    }
    is_free
}

/// Replaces whole nodes, but not inside a loop or an array that gives their variables another meaning.
fn replace(graph: &mut Graph, id: Id, replaced: &mut Memo) -> Id {
    if let Some(&done) = replaced.get(&id) {
        return done;
    }
    let result = match graph.kind(id).bindings(graph.arguments(id).len()) {
        _ if graph.free(id).is_empty() => id,
        0 => graph.map(id, |graph, argument| replace(graph, argument, replaced)),
        _ if graph.free(id).iter().all(|&symbol| graph.is_buffer(symbol)) => id,
        _ => {
            let (kind, arguments) = graph.avoid(id, |_| true);
            let arguments = arguments.into_iter().map(|argument| replace(graph, argument, replaced)).collect();
            graph.make(kind, arguments)
        }
    };
    replaced.insert(id, result);
    result
}
