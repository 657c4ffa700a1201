//! The log density as the model states it.

use ppl_abi::Treatment;

use super::solves::{Needs, share_slopes};
use super::unknown::{copy_present, resolve};
use super::{Step, expand, expand_with_checks, has_unknown_gaps, logarithms, optional_data, read_bound_data};
use crate::elaborate::{Event, Model, Term};
use crate::ir::{Buffer, Graph, Id, Kind, Range, Write};
use crate::marginalise::Sums;
use crate::model::{Class, Role, Share, Support};

/// Whether a term belongs to the distribution that starts of `random` draw from.
pub fn is_prior(model: &Model, term: &Term) -> bool {
    term.site.as_ref().is_some_and(|site| model.variables[site.variable].role == Role::Latent)
}

/// Statements that add the terms that are `wanted` to `Buffer::Total`. Of any other `~`, only
/// the unknown gaps count. `sums` has those of them that are summed.
pub fn objective(graph: &mut Graph, model: &Model, wanted: impl Fn(&Term) -> bool, sums: Option<&Sums>) -> Id {
    let needs = Needs::of(graph, model, &wanted);
    let failure = |graph: &mut Graph, check: Id| {
        let (term, penalty) = needs.penalty(graph, model, check)?;
        let total = graph.total_from(term);
        Some(graph.write(Write::Add, total, &[], penalty))
    };
    let body = expand_with_checks(graph, model, model.body, failure, |graph, step, statement| {
        let Step::Term(position, term) = step else { return statement };
        let total = graph.total_from(position);
        let Some(site) = &term.site else {
            let counts = wanted(term) && term.share == Share::Plain;
            return if counts { graph.write(Write::Add, total, &[], term.log_density) } else { graph.nothing() };
        };
        let resolved = resolve(graph, model, site);
        let added = match term.share {
            Share::Plain => {
                let add = add_event(graph, model, term, site, resolved.value, total, false);
                let jacobian = graph.write(Write::Add, total, &[], resolved.log_jacobian);
                graph.sequence(vec![add, jacobian])
            }
            Share::Dropped => test_arguments(graph, model, site, total, false),
            Share::Summed => graph.nothing(),
        };
        let counted = is_counted_if(graph, model, site, wanted(term));
        let added = graph.when(counted, added);
        graph.sequence(vec![resolved.store, added])
    });
    let mut statements = vec![settled(graph, model, body)];
    statements.extend(sums.map(|sums| sums.add(graph, |graph, origin| (graph.total_from(origin), Vec::new()))));
    let body = graph.sequence(statements);
    with_variables(graph, model, body)
}

/// Statements that add the transforms' share of `objective`: their log Jacobians. One that depends on a summed variable
/// cannot be taken out of its sum, and counts as impossible.
pub fn log_jacobian(graph: &mut Graph, model: &Model) -> Id {
    let body = expand(graph, model, |graph, step, statement| match step {
        Step::Term(position, Term { site: Some(site), .. }) => {
            let (resolved, total) = (resolve(graph, model, site), graph.total_from(position));
            let mut inputs = graph.free(resolved.log_jacobian).iter();
            let is_summed = inputs.any(|symbol| model.unsettled.is_unknown_to_density(symbol));
            let own = if is_summed { graph.real(f64::NEG_INFINITY) } else { resolved.log_jacobian };
            let add = graph.write(Write::Add, total, &[], own);
            graph.sequence(vec![resolved.store, add])
        }
        Step::Term(..) => graph.nothing(),
        Step::Write(_) => statement,
    });
    let body = settled(graph, model, body);
    with_variables(graph, model, body)
}

/// The statements, without the writes to what the density cannot know.
pub(super) fn settled(graph: &mut Graph, model: &Model, statements: Id) -> Id {
    graph.map_leaves(statements, &mut |graph, leaf| match graph.written(leaf)[..] {
        [Buffer::Local(symbol)] if model.unsettled.is_unknown_to_density(&symbol) => graph.nothing(),
        _ => leaf,
    })
}

/// Ranges over the elements of the event at `index`, and whether the data has the element there.
pub(super) fn is_present(graph: &mut Graph, data: Id, site: &Event, index: &[Id]) -> (Vec<Range>, Id) {
    let ranges: Vec<_> = graph.shape(site.value).into_iter().map(|extent| graph.range(extent)).collect();
    let index: Vec<Id> = index.iter().copied().chain(ranges.iter().map(|range| range.variable)).collect();
    let element = graph.index(data, &index);
    (ranges, graph.is_number(element))
}

pub(super) fn is_complete(graph: &mut Graph, data: Id, site: &Event, index: &[Id]) -> Id {
    let (ranges, present) = is_present(graph, data, site, index);
    graph.always(&ranges, present)
}

/// A gap that nothing depends on has no term, and an unknown one has its term even if that is not `wanted`.
pub(super) fn is_counted_if(graph: &mut Graph, model: &Model, site: &Event, wanted: bool) -> Id {
    match (optional_data(model, site.variable), has_unknown_gaps(model, site.variable), wanted) {
        // Its term is the density of the elements that are present.
        (Some(_), false, true) if site.marginal.is_some() && site.conditional.is_some() => graph.bool(true),
        (Some(data), false, true) => is_complete(graph, data, site, &site.index),
        (Some(data), true, false) => {
            let complete = is_complete(graph, data, site, &site.index);
            graph.not(complete)
        }
        _ => graph.bool(wanted),
    }
}

/// Whether a transform, or the values that a sum runs over, keep a variable inside its support.
fn stays_in_support(graph: &Graph, model: &Model, site: &Event, is_in_sum: bool) -> bool {
    let own = &model.variables[site.variable];
    match (own.treatment, site.support) {
        (Treatment::Summed, Support::Interval(lower, upper)) if is_in_sum => {
            let is_closed = |end: Id| graph.is_data(end) && graph.free(end).is_empty();
            is_closed(lower)
                && is_closed(upper)
                && model.events_of(site.variable).all(|other| other.support == site.support)
        }
        (treatment, _) => treatment == Treatment::Moved && own.role == Role::Latent,
    }
}

/// Of a variable that is drawn afterwards, only invalid arguments bear on the density, as they would in its sum.
pub(super) fn test_arguments(graph: &mut Graph, model: &Model, site: &Event, total: Id, report: bool) -> Id {
    if model.variables[site.variable].treatment == Treatment::Generated {
        return graph.nothing();
    }
    let checks = known_checks(graph, model, site);
    penalties(graph, model, site, checks, total, report)
}

/// Those of an event's checks that need neither its value nor anything else that the density cannot know.
pub(super) fn known_checks(graph: &mut Graph, model: &Model, site: &Event) -> Id {
    graph.map_leaves(site.checks, &mut |graph, check| {
        let is_unknown = graph.free(check).iter().any(|symbol| model.unsettled.is_unknown_to_density(symbol));
        if is_unknown || graph.uses(check, site.value) { graph.nothing() } else { check }
    })
}

/// Adds an event's log density to `total`, and minus infinity for each condition that it breaks.
pub(super) fn add_event(
    graph: &mut Graph,
    model: &Model,
    term: &Term,
    site: &Event,
    value: Id,
    total: Id,
    report: bool,
) -> Id {
    let checks = graph.substitute(site.checks, &[(site.value, value)]);
    let checks = penalties(graph, model, site, checks, total, report);
    let log_density = graph.substitute(term.log_density, &[(site.value, value)]);
    let add = graph.write(Write::Add, total, &[], log_density);
    graph.sequence(vec![add, checks])
}

fn penalties(graph: &mut Graph, model: &Model, site: &Event, checks: Id, total: Id, report: bool) -> Id {
    let is_in_support = stays_in_support(graph, model, site, !report);
    graph.map_leaves(checks, &mut |graph, check| {
        let Kind::Check(position) = *graph.kind(check) else { return check };
        let (holds, class) = (graph.arguments(check)[0], model.conditions[position].class);
        // `check()` scores a custom distribution at values that were never bound.
        let checked_when_bound = model.is_fixed(graph, check) && !(report && site.family.is_custom);
        let mut statements = Vec::new();
        if report && !checked_when_bound {
            statements.push(check);
        }
        let implied = class == Class::Finite && !report || class == Class::Support && is_in_support;
        if !(checked_when_bound || implied) {
            let zero = graph.real(0.0);
            let penalty = graph.select_or(holds, zero, f64::NEG_INFINITY);
            statements.push(graph.write(Write::Add, total, &[], penalty));
        }
        graph.sequence(statements)
    })
}

pub(super) fn with_variables(graph: &mut Graph, model: &Model, body: Id) -> Id {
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
            _ if variable.treatment == Treatment::Gibbs => {
                let shape = graph.shape(variable.buffer);
                unchanged.push((variable.buffer, graph.buffer(Buffer::Held(position), &shape)));
            }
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
    let body = share_slopes(graph, model, body);
    let body = logarithms::in_statements(graph, body, &mut buffers);
    graph.scope(&buffers, body)
}
