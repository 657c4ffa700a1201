//! The initial point: each variable's strategy, at its parents' final starts.

use ppl_abi::{Strategy, Treatment};

use super::forward::{draw_or_nan, drawing_only_if, is_part_of_point};
use super::unknown::{coordinates, copy_present, is_gap, locate, store};
use super::{Program, Step, expand, has_unknown_gaps, logarithms, optional_data, writing_values};
use crate::elaborate::{Event, Model, Transform};
use crate::ir::{Buffer, Graph, Id, Kind, Memo, Op, Setting, Write};
use crate::model::{Class, Role, Share, element_name};

/// The numbers next to 0, 1 and infinity.
const NEAREST_INSIDE: [f64; 3] = [0.0_f64.next_up(), 1.0_f64.next_down(), f64::MAX];

/// The conditions that only starts have, for one term.
struct StartChecks {
    interior: usize,
    /// Observed data that the start reads.
    inputs: Vec<(Id, usize)>,
}

pub fn initial(graph: &mut Graph, model: &mut Model) -> Program {
    let uniform = model.sampler("std_uniform");
    let checks: Vec<Option<StartChecks>> =
        (0..model.terms.len()).map(|term| start_checks(graph, model, term)).collect();
    let model = &*model;
    let mut statements: Vec<Id> =
        (0..model.variables.len()).map(|variable| copy_present(graph, model, variable)).collect();
    statements.push(expand(graph, model, |graph, step, statement| match step {
        Step::Term(position, term) => match (&term.site, &checks[position]) {
            (Some(site), Some(checks)) => {
                let (is_random, draw) = (uses(graph, site.variable, Strategy::Random), draw_or_nan(graph, site));
                drawing_only_if(graph, site, is_random, draw, |graph, draw| {
                    let chosen = chosen_value(graph, model, site, site.draw.and(Some(draw)));
                    start_event(graph, model, (site, term.share), chosen, checks, uniform)
                })
            }
            _ => graph.nothing(),
        },
        Step::Write(_) => statement,
    }));
    writing_values(graph, model, statements, |variable| is_part_of_point(model, variable))
}

fn start_checks(graph: &Graph, model: &mut Model, term: usize) -> Option<StartChecks> {
    let site = model.terms[term].site.as_ref().filter(|site| is_part_of_point(model, site.variable))?;
    let (start, rank) = (site.start, site.index.len());
    let name = element_name(&model.variables[site.variable].name, rank);
    let value = if graph.arguments(site.value).is_empty() { format!(" is {{{rank}}}, which") } else { String::new() };
    let interior = model.condition(Class::Start, format!("`{name}`{value} is not strictly inside its support"));
    let mut inputs = Vec::new();
    for other in 0..model.variables.len() {
        let variable = &model.variables[other];
        if let Role::Observed { data, early } = variable.role
            && start.is_some_and(|start| graph.uses(start, early) || graph.uses(start, variable.buffer))
        {
            let message = format!("the start of `{name}` reads `{}`, which was not given", variable.name);
            inputs.push((model.data[data].buffer, model.condition(Class::Start, message)));
        }
    }
    Some(StartChecks { interior, inputs })
}

fn uses(graph: &mut Graph, variable: usize, strategy: Strategy) -> Id {
    let (chosen, number) = (graph.leaf(Kind::Setting(Setting::Strategy(variable))), graph.int(strategy as i64));
    graph.equal(chosen, number)
}

/// The event's value before any jitter.
fn chosen_value(graph: &mut Graph, model: &Model, site: &Event, draw: Option<Id>) -> Id {
    let shape = graph.shape(model.variables[site.variable].buffer);
    let given = graph.buffer(Buffer::Given(site.variable), &shape);
    let options = [
        (Strategy::Expression, site.start),
        (Strategy::Random, draw),
        (Strategy::Constrained, Some(graph.part(given, &site.index))),
    ];
    let default = site.moment.unwrap_or_else(|| draw_or_nan(graph, site));
    options.into_iter().fold(default, |otherwise, (strategy, value)| {
        let chosen = uses(graph, site.variable, strategy);
        graph.choose(chosen, value.unwrap_or(otherwise), otherwise)
    })
}

fn start_event(
    graph: &mut Graph,
    model: &Model,
    (site, share): (&Event, Share),
    chosen: Id,
    checks: &StartChecks,
    uniform: usize,
) -> Id {
    let mut tests = Vec::new();
    for &(data, check) in &checks.inputs {
        let (length, zero) = (graph.make(Kind::Length, vec![data]), graph.int(0));
        let (given, in_use) = (graph.less(zero, length), uses(graph, site.variable, Strategy::Expression));
        let numbers: Vec<Id> = site.index.iter().map(|&at| graph.as_number(at)).collect();
        let check = graph.make(Kind::Check(check), [vec![given], numbers].concat());
        tests.push(graph.when(in_use, check));
    }
    // The density does not depend on where a summed variable starts, so it may start at an impossible state.
    let own_checks = graph.map_leaves(site.checks, &mut |graph, check| {
        let reads_states = graph.free(check).iter().any(|symbol| model.unsettled.by_sums.contains(symbol));
        if reads_states && share == Share::Summed { graph.nothing() } else { check }
    });
    tests.push(graph.substitute(own_checks, &[(site.value, chosen)]));
    let gaps = optional_data(model, site.variable);
    let from_coordinates = uses(graph, site.variable, Strategy::Unconstrained);
    let (value, write) =
        match site.transform.as_ref().filter(|_| gaps.is_none() || has_unknown_gaps(model, site.variable)) {
            None => (chosen, graph.nothing()),
            Some(transform) => {
                let position = graph.substitute(transform.unconstrain, &[(site.value, chosen)]);
                tests.push(interior_check(graph, site, checks.interior, chosen, position));
                let position = beyond_rounding(graph, site, transform, position);
                let given = coordinates(graph, model, site, transform, Buffer::Given(site.variable));
                let position = graph.choose(from_coordinates, given, position);
                let width = graph.leaf(Kind::Setting(Setting::Jitter(site.variable)));
                let position = jitter(graph, site, position, width, uniform);
                // A value that is not moved is kept exactly, not sent there and back.
                let moved = graph.op(Op::Nonzero, &[width]);
                let moved = graph.op(Op::Or, &[moved, from_coordinates]);
                let constrained = graph.substitute(transform.constrain, &[(transform.position, position)]);
                (graph.choose(moved, constrained, chosen), write_coordinates(graph, model, site, transform, position))
            }
        };
    let is_generated = model.variables[site.variable].treatment == Treatment::Generated;
    let tested = if gaps.is_some() || is_generated { graph.bool(false) } else { graph.not(from_coordinates) };
    let tests = graph.sequence(tests);
    let statements = vec![graph.when(tested, tests), write, store(graph, model, site, value)];
    graph.sequence(statements)
}

/// A draw that is too near an edge is moved to the nearest number inside, and its coordinate would be
/// that number's. SMC needs the true coordinate: under a very small shape, most draws are that near.
fn beyond_rounding(graph: &mut Graph, site: &Event, transform: &Transform, rounded: Id) -> Id {
    let Some(draw) = site.draw else { return rounded };
    let mut without_clamp = |graph: &mut Graph, id: Id| match (graph.kind(id), graph.arguments(id)) {
        (Kind::Op(Op::Max | Op::Min), &[value, limit])
            if graph.as_real(limit).is_some_and(|x| NEAREST_INSIDE.contains(&x)) =>
        {
            value
        }
        _ => id,
    };
    let unclamped = graph.transform(draw, &mut Memo::default(), &mut without_clamp);
    if unclamped == draw {
        return rounded;
    }
    let exact = graph.substitute(transform.unconstrain, &[(site.value, unclamped)]);
    let exact = logarithms::in_expression(graph, exact);
    let (shape, is_drawn) = (graph.shape(rounded), uses(graph, site.variable, Strategy::Random));
    let better = graph.tabulate(&shape, |graph, at| {
        let (exact, rounded) = (graph.part(exact, at), graph.part(rounded, at));
        let is_finite = graph.is_finite(exact);
        graph.select(is_finite, exact, rounded)
    });
    graph.choose(is_drawn, better, rounded)
}

fn interior_check(graph: &mut Graph, site: &Event, check: usize, value: Id, position: Id) -> Id {
    let shape = graph.shape(position);
    graph.for_each(&shape, |graph, at| {
        let coordinate = graph.part(position, at);
        let mut arguments = vec![graph.is_finite(coordinate)];
        arguments.extend(site.index.iter().map(|&index| graph.as_number(index)));
        arguments.extend(at.is_empty().then_some(value));
        graph.make(Kind::Check(check), arguments)
    })
}

fn jitter(graph: &mut Graph, site: &Event, position: Id, width: Id, uniform: usize) -> Id {
    let shape = graph.shape(position);
    graph.tabulate(&shape, |graph, at| {
        // The calls in a variable's own draws are numbered from 1.
        let call = graph.int(0);
        let counter = site.index.iter().chain(at).fold(call, |counter, &index| graph.op(Op::Count, &[counter, index]));
        let (draw, one) =
            (graph.op(Op::Draw { sampler: uniform, variable: site.variable }, &[counter]), graph.real(1.0));
        let doubled = graph.scale(2.0, draw);
        let signed = graph.sub(doubled, one);
        let (step, coordinate) = (graph.mul(width, signed), graph.part(position, at));
        graph.add(coordinate, step)
    })
}

fn write_coordinates(graph: &mut Graph, model: &Model, site: &Event, transform: &Transform, position: Id) -> Id {
    let shape = graph.shape(position);
    graph.for_each(&shape, |graph, at| {
        let (array, index) = locate(graph, model, site, transform, Buffer::Unconstrained(site.variable), at);
        let coordinate = graph.part(position, at);
        let write = graph.write(Write::Set, array, &index, coordinate);
        let Some(data) = optional_data(model, site.variable) else { return write };
        let gap = is_gap(graph, data, &[&site.index, at].concat());
        graph.when(gap, write)
    })
}
