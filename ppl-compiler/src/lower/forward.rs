//! Forward sampling, and recording a point's values.

use ppl_abi::Treatment;

use super::density::is_complete;
use super::unknown::{copy_present, resolve, store};
use super::{Program, Step, expand, has_unknown_gaps, optional_data, writing_values};
use crate::elaborate::{Event, Model, Term};
use crate::ir::{Buffer, Graph, Id, Kind, Setting, Write};
use crate::model::{Role, Share};

pub fn forward(graph: &mut Graph, model: &Model) -> Program {
    let mut statements = Vec::new();
    for (position, variable) in model.variables.iter().enumerate() {
        if let Role::Observed { data, .. } = variable.role
            && (variable.needs_marks || !variable.covered)
        {
            let bound = graph.part(model.data[data].buffer, &[]);
            let copy = graph.write(Write::Set, variable.buffer, &[], bound);
            statements.push(when_needed(graph, position, copy));
        }
    }
    statements.push(expand(graph, model, |graph, step, statement| match step {
        Step::Term(_, term) => {
            let Some(site) = &term.site else { return graph.nothing() };
            let whole = graph.shape(model.variables[site.variable].buffer);
            let given = graph.buffer(Buffer::Given(site.variable), &whole);
            let (draw, shape) = (draw_given(graph, site, Some(given)), graph.shape(site.value));
            let is_whole = is_complete(graph, given, site, &site.index);
            let is_wanted = graph.not(is_whole);
            let write = drawing_only_if(graph, site, is_wanted, draw, |graph, draw| {
                graph.for_each(&shape, |graph, at| {
                    let element = graph.inline_part(draw, at);
                    write_unless_given(graph, model, site.variable, &[&site.index, at].concat(), element)
                })
            });
            when_needed(graph, site.variable, write)
        }
        Step::Write(Some(variable)) => {
            let arguments = graph.arguments(statement).to_vec();
            let own = &model.variables[variable];
            // An intervention can set any deterministic but one of data alone, which may be the bound of a loop.
            let write = match own.role == (Role::Deterministic { pinned: true }) || !model.is_fixed(graph, own.buffer) {
                true => write_unless_given(graph, model, variable, &arguments[2..], arguments[1]),
                false => statement,
            };
            when_needed(graph, variable, write)
        }
        Step::Write(None) => statement,
    }));
    writing_values(graph, model, statements, |_| true)
}

/// The summed variables already have their values, from `draw_states`.
pub fn record(graph: &mut Graph, model: &Model) -> Program {
    let mut statements = Vec::new();
    for (position, variable) in model.variables.iter().enumerate() {
        statements.push(copy_present(graph, model, position));
        if variable.treatment == Treatment::Gibbs {
            let shape = graph.shape(variable.buffer);
            let held = graph.buffer(Buffer::Held(position), &shape);
            statements.push(graph.write(Write::Set, variable.buffer, &[], held));
        }
    }
    let is_drawn = |term: &Term, site: &Event| {
        term.share == Share::Dropped
            || optional_data(model, site.variable).is_some() && !has_unknown_gaps(model, site.variable)
    };
    statements.push(expand(graph, model, |graph, step, statement| match step {
        Step::Term(_, term) => match &term.site {
            Some(site) if is_drawn(term, site) => {
                let draw = draw_given(graph, site, optional_data(model, site.variable));
                let fill = store(graph, model, site, draw);
                when_needed(graph, site.variable, fill)
            }
            Some(site) => resolve(graph, model, site).store,
            None => graph.nothing(),
        },
        Step::Write(Some(variable)) => when_needed(graph, variable, statement),
        Step::Write(None) => statement,
    }));
    writing_values(graph, model, statements, |variable| is_part_of_point(model, variable))
}

pub(super) fn is_part_of_point(model: &Model, variable: usize) -> bool {
    !matches!(model.variables[variable].role, Role::Observed { .. }) || optional_data(model, variable).is_some()
}

pub(super) fn draw_or_nan(graph: &mut Graph, site: &Event) -> Id {
    let shape = graph.shape(site.value);
    site.draw.unwrap_or_else(|| graph.tabulate(&shape, |graph, _| graph.real(f64::NAN)))
}

/// The statement that `using` makes of a draw. The draw of a whole array from the user's own distribution may cost
/// far more than its density, and a choice for each element would not spare that.
pub(super) fn drawing_only_if(
    graph: &mut Graph,
    site: &Event,
    is_wanted: Id,
    draw: Id,
    using: impl FnOnce(&mut Graph, Id) -> Id,
) -> Id {
    let shape = graph.shape(site.value);
    if shape.is_empty() || !site.family.is_custom {
        return using(graph, draw);
    }
    let drawn = graph.local(&shape);
    let write = graph.write(Write::Set, drawn, &[], draw);
    let statements = vec![graph.when(is_wanted, write), using(graph, drawn)];
    let statements = graph.sequence(statements);
    graph.scope(&[drawn], statements)
}

/// A draw that follows from the event's elements in `known`, if the distribution can make one.
fn draw_given(graph: &mut Graph, site: &Event, known: Option<Id>) -> Id {
    let Some((conditional, known)) = site.conditional.zip(known) else { return draw_or_nan(graph, site) };
    let known = graph.part(known, &site.index);
    graph.substitute(conditional, &[(site.value, known)])
}

fn when_needed(graph: &mut Graph, variable: usize, statement: Id) -> Id {
    let needed = graph.leaf(Kind::Setting(Setting::Needed(variable)));
    graph.when(needed, statement)
}

fn write_unless_given(graph: &mut Graph, model: &Model, variable: usize, index: &[Id], value: Id) -> Id {
    let buffer = model.variables[variable].buffer;
    let shape = graph.shape(buffer);
    let given = graph.buffer(Buffer::Given(variable), &shape);
    let given = graph.index(given, index);
    let is_given = graph.is_number(given);
    let value = graph.select(is_given, given, value);
    graph.write(Write::Set, buffer, index, value)
}
