//! The log density as the model states it: for the optimiser, and as the reference to test it by.

use super::unknown::{copy_present, resolve};
use super::{Program, Step, expand, has_unknown_gaps, logarithms, optional_data, read_bound_data};
use crate::elaborate::{Event, Model, Term};
use crate::ir::{Buffer, Graph, Id, Kind, Memo, Op, Range, Write};
use crate::model::{Class, Data, Role};

/// Whether a term belongs to the distribution that starts of `random` draw from.
pub fn is_prior(model: &Model, term: &Term) -> bool {
    term.site.as_ref().is_some_and(|site| model.variables[site.variable].role == Role::Latent)
}

/// Statements that add the terms that are `wanted` to `Buffer::Total`. Of any other `~`, only
/// the unknown gaps count.
pub fn objective(graph: &mut Graph, model: &Model, wanted: impl Fn(&Term) -> bool) -> Id {
    let body = expand(graph, model, |graph, step, statement| {
        let Step::Term(position, term) = step else { return statement };
        let total = graph.total_from(position);
        let Some(site) = &term.site else {
            return if wanted(term) { graph.write(Write::Add, total, &[], term.log_density) } else { graph.nothing() };
        };
        let resolved = resolve(graph, model, site);
        let counted = match optional_data(model, site.variable).filter(|_| has_unknown_gaps(model, site.variable)) {
            Some(data) if !wanted(term) => {
                let complete = is_complete(graph, data, site);
                graph.not(complete)
            }
            _ if wanted(term) => is_counted(graph, model, site),
            _ => graph.bool(false),
        };
        let add = add_event(graph, model, term, site, resolved.value, total, false);
        let jacobian = graph.write(Write::Add, total, &[], resolved.log_jacobian);
        let both = graph.sequence(vec![add, jacobian]);
        let both = graph.when(counted, both);
        graph.sequence(vec![resolved.store, both])
    });
    with_variables(graph, model, body)
}

pub fn reference(graph: &mut Graph, model: &Model) -> Program {
    let count = graph.int(model.terms.len() as i64);
    let sums = graph.local(&[count]);
    let body = expand(graph, model, |graph, step, statement| {
        let Step::Term(position, term) = step else { return statement };
        let position = graph.int(position as i64);
        let Some(site) = &term.site else { return graph.write(Write::Add, sums, &[position], term.log_density) };
        let (resolved, own) = (resolve(graph, model, site), graph.local(&[]));
        let add = add_event(graph, model, term, site, resolved.value, own, true);
        let log_density = graph.index(own, &[]);
        let with_jacobian = graph.add(log_density, resolved.log_jacobian);
        let statements = vec![
            add,
            graph.write(Write::Add, sums, &[position], with_jacobian),
            pointwise(graph, model, site, log_density),
            log_prior(graph, model, site, log_density),
        ];
        let (statements, counted) = (graph.sequence(statements), is_counted(graph, model, site));
        let statements = graph.scope(&[own], statements);
        let statements = graph.when(counted, statements);
        graph.sequence(vec![resolved.store, statements])
    });
    let (body, terms) = (with_variables(graph, model, body), graph.buffer(Buffer::Terms, &[count]));
    let copy = graph.for_each(&[count], |graph, at| {
        let sum = graph.index(sums, at);
        let sum = graph.never_nan(sum);
        graph.write(Write::Set, terms, at, sum)
    });
    let body = graph.sequence(vec![body, copy]);
    let body = graph.scope(&[sums], body);
    graph.transform(body, &mut Memo::default(), &mut give_derivative).into()
}

/// Ranges over an event's elements, and whether the data has the element there.
fn is_present(graph: &mut Graph, data: Id, site: &Event) -> (Vec<Range>, Id) {
    let ranges: Vec<_> = graph.shape(site.value).into_iter().map(|extent| graph.range(extent)).collect();
    let index: Vec<Id> = site.index.iter().copied().chain(ranges.iter().map(|range| range.variable)).collect();
    let element = graph.index(data, &index);
    (ranges, graph.is_number(element))
}

fn is_complete(graph: &mut Graph, data: Id, site: &Event) -> Id {
    let (ranges, present) = is_present(graph, data, site);
    graph.always(&ranges, present)
}

/// A gap that nothing depends on has no term.
fn is_counted(graph: &mut Graph, model: &Model, site: &Event) -> Id {
    match optional_data(model, site.variable) {
        Some(data) if !has_unknown_gaps(model, site.variable) => is_complete(graph, data, site),
        _ => graph.bool(true),
    }
}

/// Adds an event's log density to `total`, and minus infinity for each condition that it breaks.
fn add_event(graph: &mut Graph, model: &Model, term: &Term, site: &Event, value: Id, total: Id, report: bool) -> Id {
    let latent = model.variables[site.variable].role == Role::Latent;
    let checks = graph.substitute(site.checks, &[(site.value, value)]);
    let checks = graph.map_leaves(checks, &mut |graph, check| {
        let Kind::Check(position) = *graph.kind(check) else { return check };
        let (holds, class) = (graph.arguments(check)[0], model.conditions[position].class);
        // `check()` scores a custom distribution at values that were never bound.
        let checked_when_bound = model.is_fixed(graph, check) && !(report && site.family.is_custom);
        let mut statements = Vec::new();
        if report && !checked_when_bound {
            statements.push(check);
        }
        let implied = class == Class::Finite && !report || class == Class::Support && latent;
        if !(checked_when_bound || implied) {
            let zero = graph.real(0.0);
            let penalty = graph.select_or(holds, zero, f64::NEG_INFINITY);
            statements.push(graph.write(Write::Add, total, &[], penalty));
        }
        graph.sequence(statements)
    });
    let log_density = graph.substitute(term.log_density, &[(site.value, value)]);
    let add = graph.write(Write::Add, total, &[], log_density);
    graph.sequence(vec![add, checks])
}

/// A latent may have pieces with events of different sizes, and the smaller ones add up to the largest.
fn log_prior(graph: &mut Graph, model: &Model, site: &Event, log_density: Id) -> Id {
    let variable = &model.variables[site.variable];
    if variable.role != Role::Latent {
        return graph.nothing();
    }
    let shape = graph.shape(variable.buffer);
    let rank = shape.len() - variable.event_rank;
    let output = graph.buffer(Buffer::Values(site.variable), &shape[..rank]);
    let (length, zero) = (graph.make(Kind::Length, vec![output]), graph.int(0));
    let (wanted, add) = (graph.less(zero, length), graph.write(Write::Add, output, &site.index[..rank], log_density));
    graph.when(wanted, add)
}

fn pointwise(graph: &mut Graph, model: &Model, site: &Event, log_density: Id) -> Id {
    let variable = &model.variables[site.variable];
    let Role::Observed { data, .. } = variable.role else { return graph.nothing() };
    let events = graph.shape(variable.buffer)[..site.index.len()].to_vec();
    let output = graph.buffer(Buffer::Values(site.variable), &events);
    let (length, zero) = (graph.make(Kind::Length, vec![output]), graph.int(0));
    let write = |graph: &mut Graph, condition: Id, log_density: Id| {
        let value = graph.never_nan(log_density);
        let write = graph.write(Write::Set, output, &site.index, value);
        graph.when(condition, write)
    };
    let Data { buffer: bound, optional, .. } = model.data[data];
    let complete = if optional { is_complete(graph, bound, site) } else { graph.bool(true) };
    let mut writes = vec![write(graph, complete, log_density)];
    if let Some(marginal) = site.marginal {
        let (ranges, present) = is_present(graph, bound, site);
        let missing = graph.not(present);
        let empty = graph.always(&ranges, missing);
        let either = graph.op(Op::Or, &[complete, empty]);
        let (partial, seen) = (graph.not(either), graph.part(bound, &site.index));
        let marginal = graph.substitute(marginal, &[(site.value, seen)]);
        writes.push(write(graph, partial, marginal));
    }
    let (wanted, writes) = (graph.less(zero, length), graph.sequence(writes));
    graph.when(wanted, writes)
}

fn with_variables(graph: &mut Graph, model: &Model, body: Id) -> Id {
    with_variables_and(graph, model, Vec::new(), body, |_| false)
}

/// Declares the variables and `buffers` around `body`. A variable with no transform is its coordinates,
/// with no copy, unless it `is_mapped` from other coordinates.
pub(super) fn with_variables_and(
    graph: &mut Graph,
    model: &Model,
    mut buffers: Vec<Id>,
    body: Id,
    is_mapped: impl Fn(usize) -> bool,
) -> Id {
    let (mut statements, mut unchanged) = (Vec::new(), Vec::new());
    for (position, variable) in model.variables.iter().enumerate() {
        let mut sites =
            model.terms.iter().filter_map(|term| term.site.as_ref()).filter(|site| site.variable == position);
        let is_identity =
            |site: &Event| site.transform.as_ref().is_some_and(|t| graph.part(t.position, &[]) == t.constrain);
        match variable.role {
            Role::Latent if !is_mapped(position) && sites.all(is_identity) => {
                let shape = graph.shape(variable.buffer);
                unchanged.push((variable.buffer, graph.buffer(Buffer::Position(position), &shape)));
            }
            Role::Observed { .. } if !has_unknown_gaps(model, position) => {}
            _ => {
                statements.push(copy_present(graph, model, position));
                buffers.push(variable.buffer);
            }
        }
    }
    let stores_unchanged =
        |graph: &Graph, leaf: Id| unchanged.iter().any(|pair| graph.arguments(leaf).first() == Some(&pair.0));
    statements.push(
        graph.map_leaves(body, &mut |graph, leaf| if stores_unchanged(graph, leaf) { graph.nothing() } else { leaf }),
    );
    let body = graph.sequence(statements);
    let body = graph.substitute(body, &unchanged);
    let body = read_bound_data(graph, model, body, |variable| has_unknown_gaps(model, variable));
    let body = logarithms::in_statements(graph, body, &mut buffers);
    graph.scope(&buffers, body)
}

/// Dual numbers cannot see inside the runtime's or the user's functions, so they are told the slopes.
fn give_derivative(graph: &mut Graph, id: Id) -> Id {
    if !matches!(graph.kind(id), Kind::Op(Op::Primitive(_) | Op::External { .. })) || graph.is_data(id) {
        return id;
    }
    let (arguments, mut value) = (graph.arguments(id).to_vec(), graph.op(Op::Detach, &[id]));
    for (position, &argument) in arguments.iter().enumerate() {
        if !graph.is_data(argument) {
            let slope = graph.partial(id, position);
            value = graph.op(Op::Chain, &[value, argument, slope]);
        }
    }
    value
}
