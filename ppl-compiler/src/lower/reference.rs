//! The unoptimised density term by term, with the log likelihood and log prior of each event.

use ppl_abi::Treatment;

use super::density::{
    add_event, is_complete, is_counted_if, is_present, known_checks, settled, test_arguments, with_variables,
};
use super::solves::{Needs, with_slopes};
use super::unknown::resolve;
use super::{Program, Step, expand_with_checks};
use crate::elaborate::{Event, Model, Term};
use crate::ir::{Buffer, Graph, Id, Kind, Memo, Op, Write};
use crate::marginalise::{Observation, Sums};
use crate::model::{Data, Role, Share};

pub fn reference(graph: &mut Graph, model: &Model, sums: Option<&Sums>) -> Program {
    by_term(graph, model, |graph, totals| {
        let body = expand(graph, model, totals, |graph, step, statement| match step {
            Step::Term(position, term) if term.share == Share::Plain => add_term(graph, model, term, totals, position),
            Step::Term(position, term @ Term { site: Some(site), .. }) => {
                let (own, position) = (graph.local(&[]), graph.int(position as i64));
                let tests = match term.share {
                    Share::Dropped => test_arguments(graph, model, site, own, true),
                    _ => reports(graph, model, site),
                };
                let penalty = graph.index(own, &[]);
                let statements = vec![
                    resolve(graph, model, site).store,
                    tests,
                    graph.write(Write::Add, totals, &[position], penalty),
                ];
                let statements = graph.sequence(statements);
                graph.scope(&[own], statements)
            }
            Step::Term(..) => graph.nothing(),
            Step::Write(_) => statement,
        });
        let mut statements = vec![settled(graph, model, body)];
        if let Some(sums) = sums {
            statements.push(sums.add(graph, |graph, origin| (totals, vec![graph.int(origin as i64)])));
            statements.push(pointwise_of_sums(graph, model, sums));
        }
        graph.sequence(statements)
    })
}

/// The same with nothing summed or left out: each variable that has no coordinates is `Buffer::Given`.
pub fn joint(graph: &mut Graph, model: &Model) -> Option<Program> {
    let given = model.variables.iter().enumerate().filter(|(_, own)| own.treatment != Treatment::Moved);
    let given = given.map(|(position, own)| {
        let shape = graph.shape(own.buffer);
        (own.buffer, graph.buffer(Buffer::Given(position), &shape))
    });
    let given: Vec<(Id, Id)> = given.collect();
    (!given.is_empty()).then(|| {
        by_term(graph, model, |graph, totals| {
            let body = expand(graph, model, totals, |graph, step, statement| match step {
                Step::Term(position, term) => add_term(graph, model, term, totals, position),
                Step::Write(_) => statement,
            });
            graph.substitute(body, &given)
        })
    })
}

/// The model's statements with each step replaced, and with each failed solve reported and added to `totals`.
fn expand(graph: &mut Graph, model: &Model, totals: Id, lower: impl FnMut(&mut Graph, Step, Id) -> Id) -> Id {
    let needs = Needs::of(graph, model, |_| true);
    let failure = |graph: &mut Graph, check: Id| {
        let (term, penalty) = needs.penalty(graph, model, check)?;
        let term = graph.int(term as i64);
        let add = graph.write(Write::Add, totals, &[term], penalty);
        Some(graph.sequence(vec![check, add]))
    };
    expand_with_checks(graph, model, model.body, failure, lower)
}

/// `add` makes the statements that add to an array of totals, which then become `Buffer::Terms`.
fn by_term(graph: &mut Graph, model: &Model, add: impl FnOnce(&mut Graph, Id) -> Id) -> Program {
    let count = graph.int(model.terms.len() as i64);
    let totals = graph.local(&[count]);
    let body = add(graph, totals);
    let (body, terms) = (with_variables(graph, model, body), graph.buffer(Buffer::Terms, &[count]));
    let copy = graph.for_each(&[count], |graph, at| {
        let total = graph.index(totals, at);
        let total = graph.never_nan(total);
        graph.write(Write::Set, terms, at, total)
    });
    let body = graph.sequence(vec![body, copy]);
    let body = graph.scope(&[totals], body);
    graph.transform(body, &mut Memo::default(), &mut |graph, id| give_derivative(graph, model, id)).into()
}

fn add_term(graph: &mut Graph, model: &Model, term: &Term, totals: Id, position: usize) -> Id {
    let position = graph.int(position as i64);
    let Some(site) = &term.site else { return graph.write(Write::Add, totals, &[position], term.log_density) };
    let (resolved, own) = (resolve(graph, model, site), graph.local(&[]));
    let add = add_event(graph, model, term, site, resolved.value, own, true);
    let log_density = graph.index(own, &[]);
    let with_jacobian = graph.add(log_density, resolved.log_jacobian);
    let statements = vec![
        add,
        graph.write(Write::Add, totals, &[position], with_jacobian),
        pointwise(graph, model, site, &site.index, log_density, site.marginal),
        log_prior(graph, model, site, log_density),
    ];
    let (statements, counted) = (graph.sequence(statements), is_counted_if(graph, model, site, true));
    let statements = graph.scope(&[own], statements);
    let statements = graph.when(counted, statements);
    graph.sequence(vec![resolved.store, statements])
}

/// What is wrong with a summed term whatever the states are.
fn reports(graph: &mut Graph, model: &Model, site: &Event) -> Id {
    let checks = known_checks(graph, model, site);
    graph.map_leaves(checks, &mut |graph, check| if model.is_fixed(graph, check) { graph.nothing() } else { check })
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

/// Where the log likelihood of an observed variable's events goes, and whether the caller wants it.
fn events(graph: &mut Graph, model: &Model, site: &Event) -> (Id, Id) {
    let events = graph.shape(model.variables[site.variable].buffer)[..site.index.len()].to_vec();
    let output = graph.buffer(Buffer::Values(site.variable), &events);
    let (length, zero) = (graph.make(Kind::Length, vec![output]), graph.int(0));
    (output, graph.less(zero, length))
}

fn pointwise(
    graph: &mut Graph,
    model: &Model,
    site: &Event,
    index: &[Id],
    log_density: Id,
    marginal: Option<Id>,
) -> Id {
    let Role::Observed { data, .. } = model.variables[site.variable].role else { return graph.nothing() };
    let (output, wanted) = events(graph, model, site);
    let write = |graph: &mut Graph, condition: Id, log_density: Id| {
        let value = graph.never_nan(log_density);
        let write = graph.write(Write::Set, output, index, value);
        graph.when(condition, write)
    };
    let Data { buffer: bound, optional, .. } = model.data[data];
    let complete = if optional { is_complete(graph, bound, site, index) } else { graph.bool(true) };
    let mut writes = vec![write(graph, complete, log_density)];
    if let Some(marginal) = marginal {
        let (ranges, present) = is_present(graph, bound, site, index);
        let missing = graph.not(present);
        let empty = graph.always(&ranges, missing);
        let either = graph.op(Op::Or, &[complete, empty]);
        let (partial, seen) = (graph.not(either), graph.part(bound, index));
        let marginal = graph.substitute(marginal, &[(site.value, seen)]);
        writes.push(write(graph, partial, marginal));
    }
    let writes = graph.sequence(writes);
    graph.when(wanted, writes)
}

fn pointwise_of_sums(graph: &mut Graph, model: &Model, sums: &Sums) -> Id {
    let mut any_wanted = graph.bool(false);
    let statements = sums.pointwise(graph, &mut |graph, Observation { origin, index, log_likelihood }| {
        let Some(site) = &model.terms[origin].site else { return graph.nothing() };
        let wanted = events(graph, model, site).1;
        any_wanted = graph.op(Op::Or, &[any_wanted, wanted]);
        pointwise(graph, model, site, index, log_likelihood, None)
    });
    graph.when(any_wanted, statements)
}

/// Dual numbers cannot see inside solvers, or the runtime's or the user's functions, so they are told the slopes.
fn give_derivative(graph: &mut Graph, model: &Model, id: Id) -> Id {
    if graph.problem_of(id).is_some() && !model.is_fixed(graph, id) {
        return with_slopes(graph, model, id);
    }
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
