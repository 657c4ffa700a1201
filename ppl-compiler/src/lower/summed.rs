//! States the terms that `marginalise` sums, and draws the states that it leaves out.

use ppl_abi::Treatment;

use super::density::{add_event, is_counted_if, settled, with_variables};
use super::unknown::{copy_present, resolve};
use super::{Step, expand, has_unknown_gaps, read_bound_data};
use crate::elaborate::{Model, Term};
use crate::ir::{Graph, Id, Write};
use crate::marginalise::{Stated, Sums};
use crate::model::{Coordinates, Share, Support};

/// The sums of the terms that are `wanted`, if the model has any summed variables.
pub fn sums(graph: &mut Graph, model: &Model, wanted: impl Fn(&Term) -> bool) -> Option<Sums> {
    model.variables.iter().find(|variable| variable.treatment == Treatment::Summed)?;
    let terms = stating(graph, model, |graph, term| {
        let Some(site) = &term.site else { return wanted(term).then(|| (graph.bool(true), term.log_density)) };
        let (resolved, total) = (resolve(graph, model, site), graph.local(&[]));
        let add = add_event(graph, model, term, site, resolved.value, total, false);
        let log_density = as_value(graph, add);
        Some((is_counted_if(graph, model, site, wanted(term)), graph.add(log_density, resolved.log_jacobian)))
    });
    let ends = [0, 1].map(|side| {
        stating(graph, model, |graph, term| {
            let site =
                term.site.as_ref().filter(|site| model.variables[site.variable].treatment == Treatment::Summed)?;
            let Support::Interval(lower, upper) = site.support else { return None };
            Some((graph.bool(true), [lower, upper][side]))
        })
    });
    Some(Sums::of(graph, model, &Stated { terms, ends }))
}

/// Whether the prior of some coordinate depends on a summed variable. If not, the prior's sums are all 1.
pub fn has_sums_in_prior(model: &Model) -> bool {
    let mut sites = model.terms.iter().filter(|term| term.share == Share::Summed).filter_map(|term| term.site.as_ref());
    sites.any(|site| {
        let own = &model.variables[site.variable];
        own.treatment == Treatment::Moved && own.coordinates != Coordinates::None
    })
}

/// Statements in the form that `Stated` describes. `value` gives what a summed term writes, and when.
fn stating(graph: &mut Graph, model: &Model, value: impl Fn(&mut Graph, &Term) -> Option<(Id, Id)>) -> Id {
    let is_computed = |graph: &Graph, variable: usize| {
        let own = &model.variables[variable];
        own.treatment == Treatment::Moved
            && graph.symbol(own.buffer).is_some_and(|symbol| model.unsettled.by_sums.contains(&symbol))
    };
    let computed = Vec::from_iter((0..model.variables.len()).filter(|&variable| is_computed(graph, variable)));
    let mut statements = Vec::from_iter(computed.iter().map(|&variable| copy_present(graph, model, variable)));
    statements.push(expand(graph, model, |graph, step, statement| match step {
        Step::Term(position, term) if term.share == Share::Summed => {
            let own = term.site.as_ref().filter(|site| computed.contains(&site.variable));
            let mut statements = Vec::from_iter(own.map(|site| resolve(graph, model, site).store));
            if let Some((is_counted, value)) = value(graph, term) {
                let (total, index) =
                    (graph.total_from(position), term.site.as_ref().map_or(&[][..], |site| &site.index));
                let write = graph.write(Write::Set, total, index, value);
                statements.push(graph.when(is_counted, write));
            }
            graph.sequence(statements)
        }
        Step::Write(variable) if variable.is_none_or(|own| computed.contains(&own)) => statement,
        _ => graph.nothing(),
    }));
    let body = graph.sequence(statements);
    let body = read_bound_data(graph, model, body, |variable| has_unknown_gaps(model, variable));
    graph.scope(&Vec::from_iter(computed.iter().map(|&variable| model.variables[variable].buffer)), body)
}

/// What some statements add to their one total.
fn as_value(graph: &mut Graph, statements: Id) -> Id {
    let writes = graph.writes(statements).into_iter();
    let parts = Vec::from_iter(writes.map(|(steps, write)| graph.sum_under(&steps, graph.arguments(write)[1])));
    graph.total(&parts)
}

/// Draws the summed variables at a position. `uniform` is the position of that sampler.
pub fn draw_states(graph: &mut Graph, model: &Model, sums: &Sums, uniform: usize) -> Id {
    let values = expand(graph, model, |graph, step, statement| match step {
        Step::Term(_, term) => term.site.as_ref().map_or(graph.nothing(), |site| resolve(graph, model, site).store),
        Step::Write(_) => statement,
    });
    let statements = vec![settled(graph, model, values), sums.draw(graph, model, uniform)];
    let body = graph.sequence(statements);
    with_variables(graph, model, body)
}
