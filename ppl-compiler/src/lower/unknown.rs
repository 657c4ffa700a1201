//! Where an event's unconstrained coordinates lie, and the value that they give it.

use ppl_abi::Treatment;

use super::{has_unknown_gaps, optional_data};
use crate::elaborate::{Event, Model, Transform};
use crate::ir::{Buffer, Graph, Id, Op, Write};
use crate::model::Role;

/// An event at a position.
pub(super) struct Resolved {
    pub value: Id,
    pub log_jacobian: Id,
    /// Stores the parts of `value` that are not bound data.
    pub store: Id,
}

/// The array in which `name` holds a variable's coordinates, and the index of an event's there.
pub(super) fn locate(
    graph: &mut Graph,
    model: &Model,
    site: &Event,
    transform: &Transform,
    name: Buffer,
    at: &[Id],
) -> (Id, Vec<Id>) {
    let index = [&site.index, at].concat();
    let mut shape = graph.shape(model.variables[site.variable].buffer);
    let Some(data) = optional_data(model, site.variable) else {
        shape.truncate(site.index.len());
        shape.extend(graph.shape(transform.position));
        return (graph.buffer(name, &shape), index);
    };
    let (size, flat) = (graph.volume(&shape), graph.flatten(&shape, &index));
    let data = graph.make(graph.kind(data).clone(), vec![size]);
    let gaps = graph.tabulate(&[size], |graph, at| is_gap(graph, data, at));
    let (totals, last) = (graph.running_totals(gaps), graph.offset(size, -1));
    let [count, through] = [last, flat].map(|at| {
        let total = graph.index(totals, &[at]);
        graph.op(Op::ToInt, &[total])
    });
    (graph.buffer(name, &[count]), vec![graph.offset(through, -1)])
}

pub(super) fn coordinates(graph: &mut Graph, model: &Model, site: &Event, transform: &Transform, name: Buffer) -> Id {
    let shape = graph.shape(transform.position);
    graph.tabulate(&shape, |graph, at| {
        let (array, index) = locate(graph, model, site, transform, name, at);
        graph.index(array, &index)
    })
}

pub(super) fn is_gap(graph: &mut Graph, data: Id, index: &[Id]) -> Id {
    let bound = graph.index(data, index);
    let present = graph.is_number(bound);
    graph.not(present)
}

/// Stores an event's value: all of it for a latent, and only the gaps for data.
pub(super) fn store(graph: &mut Graph, model: &Model, site: &Event, value: Id) -> Id {
    let buffer = model.variables[site.variable].buffer;
    let Some(data) = optional_data(model, site.variable) else {
        return graph.write(Write::Set, buffer, &site.index, value);
    };
    let shape = graph.shape(site.value);
    graph.for_each(&shape, |graph, at| {
        let (index, element) = ([&site.index, at].concat(), graph.part(value, at));
        let (gap, write) = (is_gap(graph, data, &index), graph.write(Write::Set, buffer, &index, element));
        graph.when(gap, write)
    })
}

/// Copies the elements of an observed variable that are not missing into its buffer.
pub(super) fn copy_present(graph: &mut Graph, model: &Model, variable: usize) -> Id {
    let Some(data) = optional_data(model, variable) else { return graph.nothing() };
    let shape = graph.shape(data);
    graph.for_each(&shape, |graph, at| {
        let element = graph.index(data, at);
        let (present, write) =
            (graph.is_number(element), graph.write(Write::Set, model.variables[variable].buffer, at, element));
        graph.when(present, write)
    })
}

pub(super) fn resolve(graph: &mut Graph, model: &Model, site: &Event) -> Resolved {
    let (variable, zero) = (&model.variables[site.variable], graph.real(0.0));
    let bound = match variable.role {
        Role::Observed { data, .. } => Some(graph.part(model.data[data].buffer, &site.index)),
        _ => None,
    };
    if let Some(value) = bound.filter(|_| !has_unknown_gaps(model, site.variable)) {
        return Resolved { value, log_jacobian: zero, store: graph.nothing() };
    }
    if variable.treatment != Treatment::Moved {
        return Resolved {
            value: graph.part(variable.buffer, &site.index),
            log_jacobian: zero,
            store: graph.nothing(),
        };
    }
    let shape = graph.shape(site.value);
    let (mut value, mut log_jacobian) = match &site.transform {
        Some(transform) => {
            let position = coordinates(graph, model, site, transform, Buffer::Position(site.variable));
            let [value, log_jacobian] = [transform.constrain, transform.log_jacobian]
                .map(|of| graph.substitute(of, &[(transform.position, position)]));
            (value, log_jacobian)
        }
        // A discrete unknown with no treatment is refused before any density runs.
        None => (graph.tabulate(&shape, |graph, _| graph.real(f64::NAN)), zero),
    };
    let store = store(graph, model, site, value);
    if let Some(bound) = bound {
        value = graph.tabulate(&shape, |graph, at| {
            let (known, unknown) = (graph.part(bound, at), graph.part(value, at));
            let present = graph.is_number(known);
            log_jacobian = if at.is_empty() { graph.select(present, zero, log_jacobian) } else { zero };
            graph.select(present, known, unknown)
        });
    } else if !shape.is_empty() {
        // Reading it back computes a vector's transform only once.
        value = graph.part(variable.buffer, &site.index);
    }
    Resolved { value, log_jacobian, store }
}
