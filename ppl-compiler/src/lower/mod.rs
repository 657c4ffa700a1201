//! Lowers a checked model to one program for each thing that it must do.

mod centring;
mod density;
mod forward;
mod initial;
mod logarithms;
mod no_rows;
mod reference;
mod solves;
mod statistics;
mod summed;
mod unknown;
mod validate;

use ppl_abi::Treatment;

use crate::elaborate::{Model, Term};
use crate::ir::{Buffer, Graph, Id, Kind};
use crate::model::{Coordinates, Role};

pub use centring::{Direction, centring};
pub use density::{is_prior, log_jacobian, objective};
pub use forward::{forward, record};
pub use initial::initial;
pub use reference::{joint, reference};
pub use statistics::statistics;
pub use summed::{draw_states, has_sums_in_prior, sums};
pub use validate::validate;

pub struct Program {
    pub body: Id,
    /// Free local buffers, and the outputs that they live in.
    pub outputs: Vec<(Id, Buffer)>,
}

impl Program {
    /// The body, with the buffers that live in outputs declared as if they did not.
    pub fn declared(&self, graph: &mut Graph) -> Id {
        graph.scope(&Vec::from_iter(self.outputs.iter().map(|&(buffer, _)| buffer)), self.body)
    }
}

impl From<Id> for Program {
    fn from(body: Id) -> Self {
        Program { body, outputs: Vec::new() }
    }
}

/// A statement of the model that does something at run time.
enum Step<'a> {
    Term(usize, &'a Term),
    /// A write to a deterministic, or to a local.
    Write(Option<usize>),
}

/// The model's statements with each step replaced, and without the checks of bound data.
fn expand(graph: &mut Graph, model: &Model, lower: impl FnMut(&mut Graph, Step, Id) -> Id) -> Id {
    expand_statement(graph, model, model.body, lower)
}

fn expand_statement(graph: &mut Graph, model: &Model, body: Id, lower: impl FnMut(&mut Graph, Step, Id) -> Id) -> Id {
    expand_with_checks(graph, model, body, |_, _| None, lower)
}

/// `keep` gives what takes the place of a check, if anything does.
fn expand_with_checks(
    graph: &mut Graph,
    model: &Model,
    body: Id,
    keep: impl Fn(&mut Graph, Id) -> Option<Id>,
    mut lower: impl FnMut(&mut Graph, Step, Id) -> Id,
) -> Id {
    graph.map_leaves(body, &mut |graph, statement| match *graph.kind(statement) {
        Kind::Check(_) => keep(graph, statement).unwrap_or_else(|| graph.nothing()),
        Kind::Site(position) => lower(graph, Step::Term(position, &model.terms[position]), statement),
        Kind::Write(_) => {
            let buffer = graph.arguments(statement)[0];
            match model.variables.iter().any(|variable| variable.marks == buffer) {
                true => graph.nothing(),
                false => lower(graph, Step::Write(model.variables.iter().position(|v| v.buffer == buffer)), statement),
            }
        }
        _ => graph.nothing(),
    })
}

/// Makes reads of observed variables read the bound data, except where `own_buffer` holds.
fn read_bound_data(graph: &mut Graph, model: &Model, statement: Id, own_buffer: impl Fn(usize) -> bool) -> Id {
    let mut pairs = Vec::new();
    for (position, variable) in model.variables.iter().enumerate() {
        if let Role::Observed { data, early } = variable.role {
            pairs.push((early, model.data[data].buffer));
            pairs.extend((!own_buffer(position)).then_some((variable.buffer, model.data[data].buffer)));
        }
    }
    graph.substitute(statement, &pairs)
}

fn has_unknown_gaps(model: &Model, variable: usize) -> bool {
    let own = &model.variables[variable];
    own.coordinates == Coordinates::Gaps && own.treatment != Treatment::Drawn
}

/// The bound data of an observed variable that may have gaps.
fn optional_data(model: &Model, variable: usize) -> Option<Id> {
    match model.variables[variable].role {
        Role::Observed { data, .. } if model.data[data].optional => Some(model.data[data].buffer),
        _ => None,
    }
}

/// A program whose outputs are the values of the variables that `kept` picks.
fn writing_values(graph: &mut Graph, model: &Model, statements: Vec<Id>, kept: impl Fn(usize) -> bool) -> Program {
    let body = graph.sequence(statements);
    let body = read_bound_data(graph, model, body, &kept);
    let kept = (0..model.variables.len()).filter(|&variable| kept(variable));
    let outputs: Vec<(Id, Buffer)> =
        kept.map(|variable| (model.variables[variable].buffer, Buffer::Values(variable))).collect();
    let mut wanted: Vec<Buffer> =
        outputs.iter().filter_map(|&(buffer, _)| graph.symbol(buffer).map(Buffer::Local)).collect();
    wanted.extend(graph.written(body).into_iter().filter(|buffer| !matches!(buffer, Buffer::Local(_))));
    Program { body: graph.slice(body, &wanted), outputs }
}
