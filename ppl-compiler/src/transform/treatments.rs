//! Decides how a fit finds each discrete unknown, and what then depends on those choices.

use ppl_abi::Treatment;
use rustc_hash::FxHashSet;

use super::reads::Reads;
use crate::ir::{Graph, Symbol};
use crate::model::{Coordinates, Model, Role, Share, Site, Support, Term, Unsettled};

pub(super) fn treatments(graph: &mut Graph, model: &mut Model) {
    let is_read = read_by_density(model);
    for (variable, &is_read) in is_read.iter().enumerate() {
        model.variables[variable].treatment = treatment(graph, model, variable, is_read);
    }
    let reads = with_supports(graph, model);
    let [by_sums, by_later_draws, by_gibbs] =
        [&[Treatment::Summed][..], &[Treatment::Drawn, Treatment::Generated], &[Treatment::Gibbs]]
            .map(|treatments| dependents(graph, model, &reads, treatments));
    for (position, term) in model.terms.iter_mut().enumerate() {
        let own = term.site().map(|site| &model.variables[site.variable]);
        let mut involved = reads
            .of_term
            .get(&position)
            .into_iter()
            .flatten()
            .copied()
            .chain(own.and_then(|own| graph.symbol(own.buffer)));
        term.share = match own.map(|own| (own.role, own.treatment)) {
            Some((Role::Latent, Treatment::Drawn | Treatment::Generated)) => Share::Dropped,
            _ if involved.any(|symbol| by_sums.contains(&symbol)) => Share::Summed,
            _ => Share::Plain,
        };
    }
    model.unsettled = Unsettled { by_sums, by_later_draws, by_gibbs };
}

fn sites<'m, 'a>(model: &'m Model<'a>, variable: usize) -> impl Iterator<Item = &'m Site<'a>> {
    model.terms.iter().filter_map(Term::site).filter(move |site| site.variable == variable)
}

/// Whether a variable's terms can be left out, should nothing else in the density read it.
fn can_be_drawn(model: &Model, variable: usize) -> bool {
    let fills_its_gaps = |site: &Site| {
        model.variables[variable].role != Role::Latent
            && site.distribution.event_rank() > 0
            && ["marginal", "conditional"].iter().all(|function| site.distribution.has(function))
    };
    let is_drawable = |site: &Site| !site.is_continuous && site.distribution.has("draw") || fills_its_gaps(site);
    match model.variables[variable].treatment {
        Treatment::Moved => sites(model, variable).all(is_drawable),
        treatment => treatment == Treatment::Generated,
    }
}

fn read_by_density(model: &Model) -> Vec<bool> {
    let is_optional =
        |site: &Site| model.variables[site.variable].role == Role::Latent && can_be_drawn(model, site.variable);
    let counted = model.terms.iter().filter(|term| !term.site().is_some_and(is_optional));
    let mut pending: Vec<usize> = counted.flat_map(|term| term.reads.iter().copied()).collect();
    let mut is_read = vec![false; model.variables.len()];
    while let Some(variable) = pending.pop() {
        if !std::mem::replace(&mut is_read[variable], true) {
            pending.extend(&model.variables[variable].parents);
        }
    }
    is_read
}

fn treatment(graph: &Graph, model: &Model, variable: usize, is_read: bool) -> Treatment {
    let own = &model.variables[variable];
    let has_unknowns = own.role == Role::Latent || own.coordinates == Coordinates::Gaps;
    let is_endless = |end| graph.as_real(end).is_some_and(f64::is_infinite);
    let can_be_summed = |site: &Site| match site.support {
        Support::Interval(lower, upper) if site.is_discrete() && graph.arguments(site.value).is_empty() => {
            !is_endless(lower) && (own.cap.is_some() || !is_endless(upper))
        }
        _ => false,
    };
    match own.treatment {
        _ if !has_unknowns || sites(model, variable).next().is_none() => Treatment::Moved,
        Treatment::Moved if !is_read && can_be_drawn(model, variable) => Treatment::Drawn,
        Treatment::Moved if sites(model, variable).all(can_be_summed) => Treatment::Summed,
        asked => asked,
    }
}

/// The value of a continuous unknown depends on the ends of its support too.
fn with_supports(graph: &Graph, model: &Model) -> Reads {
    let mut reads = Reads::of(graph, model);
    for site in model.terms.iter().filter_map(Term::site) {
        let own = &model.variables[site.variable];
        let mut ends = Vec::from_iter(site.restriction.iter().flat_map(|bounds| [bounds.lower, bounds.upper]));
        if let Support::Interval(lower, upper) = site.support {
            ends.extend([lower, upper]);
        }
        if let Some(symbol) =
            graph.symbol(own.buffer).filter(|_| site.is_continuous && own.coordinates != Coordinates::None)
        {
            reads.of_buffer.entry(symbol).or_default().extend(ends.into_iter().flat_map(|end| graph.free(end)));
        }
    }
    reads
}

/// The buffers of the variables with these treatments, and all that are computed from them.
fn dependents(graph: &Graph, model: &Model, reads: &Reads, treatments: &[Treatment]) -> FxHashSet<Symbol> {
    let treated = model.variables.iter().filter(|variable| treatments.contains(&variable.treatment));
    let mut found: FxHashSet<Symbol> = treated.filter_map(|variable| graph.symbol(variable.buffer)).collect();
    loop {
        let is_new = |(buffer, read): &(&Symbol, &Vec<Symbol>)| {
            !found.contains(*buffer) && read.iter().any(|symbol| found.contains(symbol))
        };
        let more: Vec<Symbol> = reads.of_buffer.iter().filter(is_new).map(|(&buffer, _)| buffer).collect();
        if more.is_empty() {
            return found;
        }
        found.extend(more);
    }
}
