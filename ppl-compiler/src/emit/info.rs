//! Describes a model to the runtime, in the types of `ppl_abi`.

use bumpalo::Bump;
use ppl_abi::{self as abi, Literal};

use super::{Compiled, Source};
use crate::analyse::reuse::Reuse;
use crate::elaborate::{Family, Model, Term};
use crate::ir::{Graph, Id, Kind};
use crate::model::{Class, Condition, Coordinates, Data, Element, Role, Variable};

struct Describer<'a> {
    graph: &'a Graph,
    model: &'a Model,
    /// Holds the lists, which the description borrows as it will borrow constants in the runtime.
    arena: &'a Bump,
}

/// The members `INFO` and `REUSE` of `impl Kernels`.
pub(super) fn constants(graph: &Graph, model: &Model, compiled: &Compiled, source: &Source) -> String {
    let describer = Describer { graph, model, arena: &Bump::new() };
    let (info, reuse) = (describer.model(compiled, source).literal(), describer.reuse(&compiled.reuse).literal());
    format!("const INFO: &'static rt::ModelInfo = &{info};\nconst REUSE: rt::Reuse = {reuse};\n")
}

/// An axis as its multiples of dimensions, and a constant.
pub(super) fn axis_terms(graph: &Graph, axis: Id) -> (Vec<(usize, i64)>, i64) {
    let (terms, constant) = graph.linear_terms(axis);
    let of_dim = |(id, times): (Id, i64)| if let Kind::Dim(dim) = *graph.kind(id) { Some((dim, times)) } else { None };
    (terms.into_iter().filter_map(of_dim).collect(), constant)
}

impl<'a> Describer<'a> {
    fn list<T, U>(&self, items: impl IntoIterator<Item = T>, describe: impl FnMut(T) -> U) -> &'a [U] {
        self.arena.alloc_slice_fill_iter(items.into_iter().map(describe).collect::<Vec<_>>())
    }

    fn axis(&self, axis: Id) -> abi::Axis<'a> {
        let (dims, constant) = axis_terms(self.graph, axis);
        abi::Axis { constant, dims: self.arena.alloc_slice_copy(&dims) }
    }

    fn axes(&self, shape: &[Id]) -> &'a [abi::Axis<'a>] {
        self.list(shape, |&extent| self.axis(extent))
    }

    fn element(&self, element: Element) -> abi::Element {
        match element {
            Element::Real | Element::Constant => abi::Element::Real,
            Element::Bool => abi::Element::Bool,
            Element::Index(axis) if let Kind::Dim(dim) = *self.graph.kind(axis) => abi::Element::Index(dim),
            Element::Index(_) | Element::Int => abi::Element::Integer,
        }
    }

    fn model(&self, compiled: &'a Compiled, source: &'a Source) -> abi::ModelInfo<'a> {
        let model = self.model;
        let constants = self.list(&source.constants, String::as_str);
        let calls_rust = !model.externals.is_empty() || !model.derived.is_empty();
        abi::ModelInfo {
            name: &model.name,
            source: abi::SourceInfo { text: &source.text, constants, calls_rust },
            dims: self.list(&model.dims, String::as_str),
            data: self.list(&model.data, |data| self.data(data)),
            variables: self.list(0..model.variables.len(), |variable| self.variable(variable)),
            terms: self.list(&model.terms, term),
            checks: self.list(&model.conditions, check),
            ordered_dims: &compiled.ordered_dims,
            centred: compiled.centring.as_ref().map_or(&[], |centring| &centring.variables),
            points_in_lanes: compiled.density_of_points.is_some(),
            rewrites: self.list(&compiled.rewrites, String::as_str),
        }
    }

    fn data(&self, data: &'a Data) -> abi::DataInfo<'a> {
        let (element, axes) = (self.element(data.element), self.axes(self.graph.arguments(data.buffer)));
        abi::DataInfo { name: &data.name, element, axes, optional: data.optional, observed: data.observed }
    }

    fn variable(&self, position: usize) -> abi::VariableInfo<'a> {
        let (model, variable) = (self.model, &self.model.variables[position]);
        // Draws of counts do not fit the type of data that happened to hold only 0 and 1.
        let counts =
            variable.element == Element::Bool && model.events_of(position).any(|event| !event.family.is_binary);
        abi::VariableInfo {
            name: &variable.name,
            role: match variable.role {
                Role::Latent => abi::Role::Latent,
                Role::Deterministic { pinned } => abi::Role::Deterministic { pinned },
                Role::Observed { data, .. } => abi::Role::Observed(data),
            },
            element: self.element(if counts { Element::Int } else { variable.element }),
            axes: self.axes(self.graph.arguments(variable.buffer)),
            event_axes: variable.event_rank,
            parents: &variable.parents,
            earlier: position,
            unfinished: &variable.unfinished,
            coordinates: match &variable.coordinates {
                _ if variable.treatment != abi::Treatment::Moved => abi::Coordinates::None,
                Coordinates::None => abi::Coordinates::None,
                Coordinates::Block(shape) => abi::Coordinates::Block(self.axes(shape)),
                Coordinates::Triangles(shape, side) => abi::Coordinates::Triangles(self.axes(shape), self.axis(*side)),
                Coordinates::Gaps => abi::Coordinates::Gaps,
            },
            treatment: variable.treatment,
            is_capped: variable.treatment == abi::Treatment::Summed && variable.cap.is_some(),
            has_moving_bounds: model.events_of(position).any(|event| model.has_moving_bounds(self.graph, event)),
            start: variable.start,
            has_moment: model.events_of(position).all(|event| event.moment.is_some()),
            draw: model.drawable(position),
        }
    }

    fn reuse(&self, reuse: &'a Reuse) -> abi::Reuse<'a> {
        let statistics = self.list(reuse.statistics.iter().enumerate(), |(position, statistic)| abi::Statistic {
            pin: self.model.pins.get(position).map(|pin| (pin.name.as_str(), pin.entry)),
            has_value: statistic.value.is_some(),
            axes: self.axes(&statistic.axes),
            data: self.list(&statistic.data, |&data| data),
            dims: self.list(&statistic.dims, |&dim| dim),
        });
        abi::Reuse { statistics, uses: self.list(&reuse.uses, |&found| found) }
    }
}

fn term(term: &Term) -> abi::TermInfo<'_> {
    let is = |has: fn(&Family) -> bool| term.site.as_ref().is_some_and(|event| has(&event.family));
    abi::TermInfo {
        text: &term.text,
        variable: term.site.as_ref().map(|event| event.variable),
        distribution: term.site.as_ref().map_or("", |event| &event.family.name),
        custom: is(|family| family.is_custom),
        atoms: is(|family| family.has_atoms),
        binary: is(|family| family.is_binary),
        circular: is(|family| family.is_circular),
        improper: is(|family| family.is_improper),
        reads: &term.reads,
    }
}

fn check(condition: &Condition) -> abi::CheckInfo<'_> {
    let kind = match condition.class {
        Class::NeedsObserved(variable) => abi::CheckKind::NeedsObserved(variable),
        Class::TooFewRows { fit_only } => abi::CheckKind::Warning { fit_only },
        Class::Sum => abi::CheckKind::CannotSum,
        _ => abi::CheckKind::Invalid,
    };
    abi::CheckInfo {
        message: &condition.message,
        kind,
        of_arguments: matches!(condition.class, Class::Argument | Class::Finite),
        solver: if let Class::Solved { solver, .. } = condition.class { Some(solver) } else { None },
    }
}

pub(super) fn fields(graph: &Graph, model: &Model) -> Vec<(usize, String, String)> {
    let in_point =
        |variable: &Variable| !matches!(variable.role, Role::Observed { data, .. } if !model.data[data].optional);
    let field = |(position, variable): (usize, &Variable)| {
        let ty = field_type(variable.element == Element::Real, graph.arguments(variable.buffer).len());
        (position, variable.name.clone(), ty)
    };
    model.variables.iter().enumerate().filter(|(_, variable)| in_point(variable)).map(field).collect()
}

pub fn field_type(is_real: bool, rank: usize) -> String {
    (0..rank).fold(if is_real { "f64" } else { "i64" }.to_owned(), |inner, _| format!("::std::vec::Vec<{inner}>"))
}
