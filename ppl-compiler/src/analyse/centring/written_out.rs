//! Recognises `mu + tau * z`, where the user has written out the location and scale of `z`.
//!
//! It follows each expression down to a read of `z`, and keeps the factors and addends met on the way
//! that belong to that element of `z` alone, and not to the row that reads it.

use super::element::{Elements, parts};
use super::piece::{Piece, pieces_of};
use super::walk::{self, Recurrence, Step, Stride, Walk};
use crate::elaborate::{Model, Spread, Standard};
use crate::ir::{Graph, Id, Kind, Op, Reduction, Routine, Type};

/// The search gives up after visiting this many nodes.
const MOST_VISITS: usize = 4000;

/// A location and a scale, in terms of stand-ins for the variable's indices.
pub(super) struct Found {
    index: Vec<Id>,
    location: Id,
    scale: Id,
    walk: Option<Walk>,
    /// The variables that those three read.
    pub reads: Vec<usize>,
}

impl Found {
    pub fn at(&self, graph: &mut Graph, index: &[Id]) -> (Standard, Option<Walk>) {
        let pairs = Vec::from_iter(self.index.iter().copied().zip(index.iter().copied()));
        let [location, scale] = [self.location, self.scale].map(|own| graph.substitute(own, &pairs));
        let walk = self.walk.map(|walk| {
            let [advance, other_location] =
                [walk.advance, walk.other_location].map(|own| graph.substitute(own, &pairs));
            Walk { advance, other_location, ..walk }
        });
        (Standard { location, spread: Spread::Scale(scale) }, walk)
    }
}

struct Search<'a> {
    graph: &'a mut Graph,
    model: &'a Model,
    elements: Elements,
    /// Whether the map finds the elements in the order of their indices, as following a walk needs.
    is_in_order: bool,
    walk: Option<Walk>,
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
    let is_in_order = model.variables[variable].covered && model.events_of(variable).count() == 1;
    let elements = Elements::new(graph, model, variable, standardised, parents);
    let mut search = Search { graph, model, elements, is_in_order, walk: None, visits: 0, found: Vec::new() };
    search.everywhere();
    let Search { elements: Elements { index, .. }, found, mut walk, .. } = search;
    let (mut location, mut scale) = (graph.real(0.0), graph.real(1.0));
    for &(applies, own_location, own_scale) in found.iter().rev() {
        (location, scale) = (graph.select(applies, own_location, location), graph.select(applies, own_scale, scale));
    }
    if let Some(walk) = &mut walk {
        let otherwise = graph.real(0.0);
        walk.other_location = found.iter().rev().fold(otherwise, |rest, &(applies, own, _)| {
            graph.select(applies, if graph.uses(own, walk.buffer) { walk.other_location } else { own }, rest)
        });
    }
    let all =
        Vec::from_iter([location, scale].into_iter().chain(walk.iter().flat_map(|walk| [walk.padding, walk.advance])));
    let is_read = |other: &usize| all.iter().any(|&own| graph.uses(own, model.variables[*other].buffer));
    let reads = (0..model.variables.len()).filter(is_read).collect();
    (!found.is_empty()).then_some(Found { index, location, scale, walk, reads })
}

impl Search<'_> {
    /// Searches the values of deterministics and locals, then the arguments of distributions and the potentials.
    fn everywhere(&mut self) {
        let model = self.model;
        for piece in pieces_of(self.graph, model.body) {
            self.follow_piece(piece, model.body, &[]);
        }
        for term in &model.terms {
            let roots = term.site.as_ref().map_or(vec![term.log_density], |event| event.inputs.values.clone());
            roots.into_iter().for_each(|root| self.within(root));
        }
    }

    fn follow_piece(&mut self, piece: Piece, scope: Id, path: &[Step]) {
        let recurs = piece.recurs(self.graph).then_some(Step::Recurs(Recurrence { write: piece.write, scope }));
        self.follow(piece.value(self.graph), &[path, &[Step::Where(piece.condition)], recurs.as_slice()].concat());
    }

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
        if !self.graph.uses(id, self.elements.buffer) || self.visits > MOST_VISITS {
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
            Kind::Op(Op::Mul) if arguments.iter().any(|&side| !self.graph.uses(side, self.elements.buffer)) => {
                (0..2).for_each(|at| self.follow(arguments[at], &then(&[Step::Times(arguments[1 - at])])));
            }
            Kind::Op(Op::Div) if !self.graph.uses(arguments[1], self.elements.buffer) => {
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
        if !self.graph.uses(array, self.elements.buffer) {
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
            Kind::Result(position) => {
                let (scope, own) = (arguments[0], self.graph.arguments(arguments[0])[position]);
                for piece in pieces_of(self.graph, scope) {
                    if piece.buffer(self.graph) == own && piece.recurs(self.graph) {
                        let piece = piece.in_pass_of(self.graph, index);
                        self.follow_piece(piece, scope, path);
                    } else {
                        self.follow_piece(piece, scope, &mixed);
                    }
                }
            }
            _ => arguments.into_iter().for_each(|inner| self.within(inner)),
        }
    }

    /// Works outwards from a read: first through the factors, then through the addends.
    fn read(&mut self, index: &[Id], whole_path: &[Step]) {
        let (zero, one) = (self.graph.real(0.0), self.graph.real(1.0));
        let (path, stride) =
            self.stride(index, whole_path).map_or((whole_path, None), |(outside, own)| (outside, Some(own)));
        let (mut walked, mut scale) = stride.as_ref().map_or((None, one), |own| (Some(own.location), own.scale));
        let (mut location, mut is_mixed) = (zero, false);
        for &step in path.iter().rev() {
            let is_scaled = !self.model.is_fixed(self.graph, scale);
            match step {
                Step::Plus(addend) if is_scaled && !is_mixed => {
                    for addend in parts(self.graph, addend, Op::Add) {
                        let own = self.elements.location(self.graph, addend, index);
                        location = own.map_or(location, |own| self.graph.add(location, own));
                    }
                }
                // A factor outside a sum is shared with the other addends, as a likelihood's scale is.
                Step::Times(_) | Step::Over(_) if is_scaled && location != zero => break,
                Step::Times(product) | Step::Over(product) => {
                    for factor in parts(self.graph, product, Op::Mul) {
                        let op = step.op();
                        let own = self.elements.scale(self.graph, factor, index);
                        let own = own
                            .filter(|&own| !self.model.is_fixed(self.graph, own) || self.graph.as_real(own).is_some());
                        is_mixed |= own.is_none();
                        if let Some(own) = own {
                            scale = self.graph.op(op, &[scale, own]);
                            walked = walked.map(|walked| self.graph.op(op, &[walked, own]));
                        }
                    }
                }
                Step::Mixed | Step::Recurs(_) => is_mixed = true,
                Step::Plus(_) | Step::Where(_) => {}
            }
        }
        let mut applies = self.applies(index, whole_path);
        if self.model.is_fixed(self.graph, scale) || self.found.iter().any(|known| known.0 == applies) {
            return;
        }
        if let (Some(stride), Some(walked)) = (stride, walked) {
            let is_step = self.graph.not(stride.is_beginning);
            applies = self.graph.all(&[applies, is_step]);
            self.walk = Some(Walk { other_location: location, ..stride.walk });
            location = self.graph.add(location, walked);
        }
        self.found.push((applies, location, scale));
    }

    /// Which elements a read is of, as far as its index and the conditions around it tell.
    fn applies(&mut self, index: &[Id], path: &[Step]) -> Id {
        let pairs = index.iter().zip(self.elements.index.clone());
        let literals = pairs.filter(|(at, _)| self.graph.as_int(**at).is_some()).collect::<Vec<_>>();
        let mut conditions: Vec<Id> = literals.into_iter().map(|(&at, own)| self.graph.equal(own, at)).collect();
        for step in path {
            let &Step::Where(condition) = step else { continue };
            conditions.extend(self.elements.condition(self.graph, condition, index));
        }
        self.graph.all(&conditions)
    }

    /// The steps outside the innermost recurrence, and what that does. The map follows one walk at most.
    fn stride<'p>(&mut self, index: &[Id], path: &'p [Step]) -> Option<(&'p [Step], Stride)> {
        if !self.is_in_order || self.walk.is_some() {
            return None;
        }
        let recurs = |(at, step): (usize, &Step)| if let Step::Recurs(own) = *step { Some((at, own)) } else { None };
        let (at, recurrence) = path.iter().enumerate().rev().find_map(recurs)?;
        Some((&path[..at], walk::follow(self.graph, &self.elements, recurrence, index, &path[at + 1..])?))
    }
}
