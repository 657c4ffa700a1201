//! Tells what belongs to one element of a latent, and not to the row that reads it.

use rustc_hash::FxHashSet;

use crate::elaborate::Model;
use crate::ir::{Graph, Id, Memo, Op};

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

    /// `id` in terms of the stand-ins, if it depends on the row only through `index` and may be a scale.
    pub fn scale(&self, graph: &mut Graph, id: Id, index: &[Id]) -> Option<Id> {
        self.in_stand_ins(graph, id, index, Memo::default(), &[])
    }

    /// The same, if it may be a location.
    pub fn location(&self, graph: &mut Graph, id: Id, index: &[Id]) -> Option<Id> {
        self.scale(graph, id, index).filter(|&own| self.reads_only(graph, own, &self.fit_for_location))
    }

    /// As for a scale, with some nodes already `replaced`, and some `further` buffers that it may read.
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
