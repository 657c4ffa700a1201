//! Recognises `mu + tau * z`, where the user has written out the location and scale of `z`.
//!
//! It follows each expression down to a read of `z`, and keeps the factors and addends met on the way
//! that belong to that element of `z` alone, and not to the row that reads it.

use rustc_hash::FxHashSet;

use crate::elaborate::{Model, Spread, Standard};
use crate::ir::{Graph, Id, Kind, Memo, Op, Reduction, Routine, Type, Write};

/// The search gives up after visiting this many nodes.
const MOST_VISITS: usize = 4000;

/// A location and a scale, in terms of stand-ins for the variable's indices.
pub(super) struct Found {
    index: Vec<Id>,
    location: Id,
    scale: Id,
    /// The variables that those two read.
    pub reads: Vec<usize>,
}

impl Found {
    pub fn at(&self, graph: &mut Graph, index: &[Id]) -> Standard {
        let pairs = Vec::from_iter(self.index.iter().copied().zip(index.iter().copied()));
        let [location, scale] = [self.location, self.scale].map(|own| graph.substitute(own, &pairs));
        Standard { location, spread: Spread::Scale(scale) }
    }
}

/// What stands between a read of the variable and the root of an expression.
#[derive(Clone, Copy)]
enum Step {
    Times(Id),
    Over(Id),
    Plus(Id),
    /// A sum over several elements, whose other addends are no one element's location.
    Mixed,
}

struct Search<'a> {
    graph: &'a mut Graph,
    model: &'a Model,
    buffer: Id,
    index: Vec<Id>,
    /// The variables that a scale may read, and those that a location may.
    fit_for_scale: Vec<bool>,
    fit_for_location: Vec<bool>,
    visits: usize,
    /// For each read with a scale: where its index is the stand-ins', and its location and scale.
    found: Vec<(Id, Id, Id)>,
}

/// `standardised` are the variables that may be written out in this way, and `parents` says what each
/// variable's coordinates depend on so far. No cycle is added to it.
pub(super) fn find(
    graph: &mut Graph,
    model: &Model,
    variable: usize,
    standardised: &[usize],
    parents: &[Vec<usize>],
) -> Option<Found> {
    let buffer = model.variables[variable].buffer;
    let index: Vec<Id> = graph.shape(buffer).iter().map(|_| graph.variable()).collect();
    // Two effects in one sum are not each other's location, though one may share a mean with the other.
    let is_effect = |&other: &usize| other == variable || !graph.arguments(model.variables[other].buffer).is_empty();
    let effects: Vec<usize> = standardised.iter().copied().filter(is_effect).collect();
    let (fit_for_scale, fit_for_location) = (independent_of(&[variable], parents), independent_of(&effects, parents));
    let mut search =
        Search { graph, model, buffer, index, fit_for_scale, fit_for_location, visits: 0, found: Vec::new() };
    for root in roots(search.graph, model) {
        search.within(root);
    }
    let Search { index, found, .. } = search;
    let (mut location, mut scale) = (graph.real(0.0), graph.real(1.0));
    for &(applies, own_location, own_scale) in found.iter().rev() {
        (location, scale) = (graph.select(applies, own_location, location), graph.select(applies, own_scale, scale));
    }
    let is_read = |other: &usize| [location, scale].iter().any(|&own| graph.uses(own, model.variables[*other].buffer));
    let reads = (0..model.variables.len()).filter(is_read).collect();
    (!found.is_empty()).then_some(Found { index, location, scale, reads })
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

/// The values of deterministics and locals, then the arguments of distributions and the potentials.
fn roots(graph: &Graph, model: &Model) -> Vec<Id> {
    let mut writes: Vec<Id> = graph.reachable(model.body);
    writes.retain(|&id| *graph.kind(id) == Kind::Write(Write::Set));
    writes.sort();
    let of_terms = model.terms.iter().flat_map(|term| match &term.site {
        Some(event) => event.inputs.values.clone(),
        None => vec![term.log_density],
    });
    writes.into_iter().map(|write| graph.arguments(write)[1]).chain(of_terms).collect()
}

impl Search<'_> {
    /// Begins afresh inside a node that is not linear in its arguments.
    fn within(&mut self, id: Id) {
        match self.graph.ty(id) {
            Type::Array => self.any_element(id, &[]),
            _ => self.follow(id, &[]),
        }
    }

    fn any_element(&mut self, array: Id, path: &[Step]) {
        let index: Vec<Id> = self.graph.shape(array).iter().map(|_| self.graph.variable()).collect();
        self.element(array, &index, path);
    }

    fn follow(&mut self, id: Id, path: &[Step]) {
        self.visits += 1;
        if !self.graph.uses(id, self.buffer) || self.visits > MOST_VISITS {
            return;
        }
        let (kind, arguments) = self.graph.parts(id);
        let then = |steps: &[Step]| [path, steps].concat();
        let minus = Step::Times(self.graph.real(-1.0));
        match kind {
            Kind::Op(Op::Add) => {
                (0..2).for_each(|at| self.follow(arguments[at], &then(&[Step::Plus(arguments[1 - at])])))
            }
            Kind::Op(Op::Sub) => {
                let negated = self.graph.neg(arguments[1]);
                self.follow(arguments[0], &then(&[Step::Plus(negated)]));
                self.follow(arguments[1], &then(&[Step::Plus(arguments[0]), minus]));
            }
            Kind::Op(Op::Neg) => self.follow(arguments[0], &then(&[minus])),
            Kind::Op(Op::Mul) if arguments.iter().any(|&side| !self.graph.uses(side, self.buffer)) => {
                (0..2).for_each(|at| self.follow(arguments[at], &then(&[Step::Times(arguments[1 - at])])));
            }
            Kind::Op(Op::Div) if !self.graph.uses(arguments[1], self.buffer) => {
                self.follow(arguments[0], &then(&[Step::Over(arguments[1])]));
            }
            Kind::If => arguments[1..].iter().for_each(|&side| self.follow(side, path)),
            Kind::Index => self.element(arguments[0], &arguments[1..], path),
            Kind::Reduce(Reduction::Sum) => {
                let fresh = self.graph.variable();
                let body = self.graph.substitute(arguments[3], &[(arguments[0], fresh)]);
                self.follow(body, &then(&[Step::Mixed]));
            }
            _ => arguments.into_iter().for_each(|inner| self.within(inner)),
        }
    }

    fn element(&mut self, array: Id, index: &[Id], path: &[Step]) {
        if !self.graph.uses(array, self.buffer) {
            return;
        }
        let (mixed, (kind, arguments)) = ([path, &[Step::Mixed]].concat(), self.graph.parts(array));
        match kind {
            Kind::Buffer(..) => self.read(index, path),
            Kind::Build => {
                let element = self.graph.inline(array, index);
                self.follow(element, path);
            }
            Kind::List(_) => arguments.into_iter().for_each(|element| self.follow(element, &mixed)),
            Kind::Call(Routine::Matmul) => arguments.into_iter().for_each(|side| self.any_element(side, &mixed)),
            // A running total, or another recurrence.
            Kind::Result(_) => {
                let mut writes = self.graph.reachable(array);
                writes.retain(|&id| matches!(self.graph.kind(id), Kind::Write(_)));
                writes.into_iter().for_each(|write| self.follow(self.graph.arguments(write)[1], &mixed));
            }
            _ => arguments.into_iter().for_each(|inner| self.within(inner)),
        }
    }

    /// Works outwards from a read: first through the factors, then through the addends.
    fn read(&mut self, index: &[Id], path: &[Step]) {
        let (mut scale, mut location) = (self.graph.real(1.0), self.graph.real(0.0));
        let mut is_mixed = false;
        for &step in path.iter().rev() {
            let is_scaled = !self.model.is_fixed(self.graph, scale);
            match step {
                Step::Plus(addend) if is_scaled && !is_mixed => {
                    for addend in self.parts(addend, Op::Add) {
                        let own = self.of_element(addend, index, true);
                        location = own.map_or(location, |own| self.graph.add(location, own));
                    }
                }
                // A factor outside a sum is shared with the other addends, as a likelihood's scale is.
                Step::Times(_) | Step::Over(_) if is_scaled && location != self.graph.real(0.0) => break,
                Step::Times(product) | Step::Over(product) => {
                    for factor in self.parts(product, Op::Mul) {
                        let op = if matches!(step, Step::Times(_)) { Op::Mul } else { Op::Div };
                        let own = self.of_element(factor, index, false);
                        let own = own
                            .filter(|&own| !self.model.is_fixed(self.graph, own) || self.graph.as_real(own).is_some());
                        is_mixed |= own.is_none();
                        scale = own.map_or(scale, |own| self.graph.op(op, &[scale, own]));
                    }
                }
                Step::Mixed => is_mixed = true,
                Step::Plus(_) => {}
            }
        }
        let pairs = index.iter().zip(self.index.clone());
        let literals = pairs.filter(|(at, _)| self.graph.as_int(**at).is_some()).collect::<Vec<_>>();
        let matches: Vec<Id> = literals.into_iter().map(|(&at, own)| self.graph.equal(own, at)).collect();
        let applies = self.graph.all(&matches);
        if !self.model.is_fixed(self.graph, scale) && self.found.iter().all(|known| known.0 != applies) {
            self.found.push((applies, location, scale));
        }
    }

    /// The addends of a sum, or the factors of a product.
    fn parts(&self, id: Id, op: Op) -> Vec<Id> {
        match self.graph.as_op::<2>(id, op) {
            Some(sides) if self.graph.size(id) < 256 => {
                sides.into_iter().flat_map(|side| self.parts(side, op)).collect()
            }
            _ => vec![id],
        }
    }

    /// `id` in terms of the stand-ins, if it depends on the row only through `index`.
    fn of_element(&mut self, id: Id, index: &[Id], is_location: bool) -> Option<Id> {
        let pairs = index.iter().copied().zip(self.index.iter().copied());
        let mut replaced: Memo = pairs.filter(|&(at, _)| !self.graph.free(at).is_empty()).collect();
        let own = replace(self.graph, id, &mut replaced);
        let fit = if is_location { &self.fit_for_location } else { &self.fit_for_scale };
        let buffers =
            self.model.variables.iter().zip(fit).filter(|(_, fit)| **fit).map(|(variable, _)| variable.buffer);
        let allowed: FxHashSet<_> =
            buffers.chain(self.index.iter().copied()).filter_map(|id| self.graph.symbol(id)).collect();
        self.graph.free(own).iter().all(|symbol| allowed.contains(symbol)).then_some(own)
    }
}

/// Replaces whole nodes, but not inside a loop or an array that gives their variables another meaning.
fn replace(graph: &mut Graph, id: Id, replaced: &mut Memo) -> Id {
    if let Some(&done) = replaced.get(&id) {
        return done;
    }
    let result = match graph.kind(id).bindings(graph.arguments(id).len()) {
        _ if graph.free(id).iter().all(|&symbol| graph.is_buffer(symbol)) => id,
        0 => graph.map(id, |graph, argument| replace(graph, argument, replaced)),
        _ => {
            let (kind, arguments) = graph.avoid(id, |_| true);
            let arguments = arguments.into_iter().map(|argument| replace(graph, argument, replaced)).collect();
            graph.make(kind, arguments)
        }
    };
    replaced.insert(id, result);
    result
}
