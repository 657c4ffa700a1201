//! Prints the description of a model that the runtime works from.

use crate::ir::{Graph, Id, Kind};
use crate::model::{Class, Coordinates, Drawable, Element, Model, Role, Variable};
use crate::pipeline::Kernels;

pub(super) fn list<T>(items: impl IntoIterator<Item = T>, print: impl FnMut(T) -> String) -> String {
    format!("&[{}]", items.into_iter().map(print).collect::<Vec<_>>().join(", "))
}

/// An axis as its multiples of dimensions, and a constant.
pub(super) fn axis_terms(graph: &Graph, axis: Id) -> (Vec<(usize, i64)>, i64) {
    let (terms, constant) = graph.linear_terms(axis);
    let of_dim = |(id, times): (Id, i64)| if let Kind::Dim(dim) = *graph.kind(id) { Some((dim, times)) } else { None };
    (terms.into_iter().filter_map(of_dim).collect(), constant)
}

fn axis(graph: &Graph, axis: Id) -> String {
    let (dims, constant) = axis_terms(graph, axis);
    format!("rt::Axis {{ constant: {constant}, dims: &{dims:?} }}")
}

pub(super) fn axes(graph: &Graph, shape: &[Id]) -> String {
    list(shape, |&extent| axis(graph, extent))
}

fn element(graph: &Graph, element: Element) -> String {
    match element {
        Element::Real | Element::Constant => "rt::Element::Real".to_owned(),
        Element::Bool => "rt::Element::Bool".to_owned(),
        Element::Index(axis) => match graph.kind(axis) {
            Kind::Dim(dim) => format!("rt::Element::Index({dim})"),
            _ => "rt::Element::Integer".to_owned(),
        },
        Element::Int => "rt::Element::Integer".to_owned(),
    }
}

pub(super) fn constant(graph: &Graph, model: &Model, kernels: &Kernels) -> String {
    let data = list(&model.data, |data| {
        let (element, axes) = (element(graph, data.element), axes(graph, graph.arguments(data.buffer)));
        let (name, optional, observed) = (&data.name, data.optional, data.observed);
        format!(
            "rt::DataInfo {{ name: {name:?}, element: {element}, axes: {axes}, optional: {optional}, observed: {observed} }}"
        )
    });
    let variables = list(model.variables.iter().enumerate(), |(position, own)| variable(graph, model, position, own));
    let terms = list(&model.terms, |term| {
        let variable = term.site.as_ref().map(|site| site.variable);
        format!(
            "rt::TermInfo {{ text: {:?}, variable: {variable:?}, distribution: {:?}, custom: {}, atoms: {}, circular: {}, improper: {}, reads: &{:?} }}",
            term.text,
            term.distribution,
            term.custom,
            term.atoms,
            term.circular,
            term.distribution.ends_with("Flat") && !term.custom,
            term.reads,
        )
    });
    let checks = list(&model.conditions, |condition| {
        let kind = match condition.class {
            Class::NeedsObserved(variable) => format!("NeedsObserved({variable})"),
            Class::TooFewRows { fit_only } => format!("Warning {{ fit_only: {fit_only} }}"),
            _ => "Invalid".to_owned(),
        };
        format!("rt::CheckInfo {{ message: {:?}, kind: rt::CheckKind::{kind} }}", condition.message)
    });
    format!(
        "const INFO: &'static rt::ModelInfo = &rt::ModelInfo {{ name: {:?}, dims: &{:?}, data: {data}, variables: {variables}, \
         terms: {terms}, checks: {checks}, source: __SOURCE, ordered_dims: &{:?}, points_in_lanes: {}, rewrites: &{:?} }};\n",
        model.name,
        model.dims,
        kernels.ordered_dims,
        kernels.density_of_points.is_some(),
        kernels.rewrites,
    )
}

fn variable(graph: &Graph, model: &Model, position: usize, variable: &Variable) -> String {
    let role = match variable.role {
        Role::Latent => "Latent".to_owned(),
        Role::Deterministic { pinned } => format!("Deterministic {{ pinned: {pinned} }}"),
        Role::Observed { data, .. } => format!("Observed({data})"),
    };
    let coordinates = match &variable.coordinates {
        Coordinates::None => "None".to_owned(),
        Coordinates::Block(shape) => format!("Block({})", axes(graph, shape)),
        Coordinates::Triangles(shape, side) => format!("Triangles({}, {})", axes(graph, shape), axis(graph, *side)),
        Coordinates::Gaps => "Gaps".to_owned(),
    };
    let draw = match &variable.draw {
        Drawable::No(distribution) => format!("No({distribution:?})"),
        other => format!("{other:?}"),
    };
    // Draws of counts do not fit the type of data that happened to hold only 0 and 1.
    let mut terms = model.terms.iter().filter(|term| term.site.as_ref().is_some_and(|site| site.variable == position));
    let counts = variable.element == Element::Bool && terms.any(|term| !term.distribution.starts_with("Bernoulli"));
    let start = variable.start.map_or("None".to_owned(), |start| format!("Some(rt::StartKind::{start:?})"));
    format!(
        "rt::VariableInfo {{ name: {:?}, role: rt::Role::{role}, element: {}, axes: {}, event_axes: {}, parents: &{:?}, earlier: {position}, \
         unfinished: &{:?}, coordinates: rt::Coordinates::{coordinates}, start: {start}, has_moment: {}, draw: rt::Drawable::{draw} }}",
        variable.name,
        element(graph, if counts { Element::Int } else { variable.element }),
        axes(graph, graph.arguments(variable.buffer)),
        variable.event_rank,
        variable.parents,
        variable.unfinished,
        variable.has_moment,
    )
}

pub(super) fn fields(graph: &Graph, model: &Model) -> Vec<(usize, String, String)> {
    let in_point =
        |variable: &Variable| !matches!(variable.role, Role::Observed { data, .. } if !model.data[data].optional);
    let field = |(position, variable): (usize, &Variable)| {
        let scalar = if variable.element == Element::Real { "f64" } else { "i64" }.to_owned();
        let ty = graph.arguments(variable.buffer).iter().fold(scalar, |inner, _| format!("::std::vec::Vec<{inner}>"));
        (position, variable.name.clone(), ty)
    };
    model.variables.iter().enumerate().filter(|(_, variable)| in_point(variable)).map(field).collect()
}
