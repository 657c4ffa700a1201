//! Turns the density as stated into a fast value-and-gradient program, and its data-only part.

mod collapse;
mod hoist;
mod inline;
mod merge;
mod passes;
mod purify;
mod reciprocal;
mod rescale;
mod shard;
mod stage;
mod sums;
mod table;
mod terms;

use crate::differentiate::differentiate;
use crate::ir::{Buffer, Graph, Id, Write};
use crate::lower::{Program, never_nan};
use crate::model::Model;
use passes::Pass;
use sums::Objective;

pub use passes::Passes;

pub struct Optimised {
    pub prepare: Program,
    pub density: Program,
    pub density_of_points: Option<Program>,
    pub prior_density: Program,
    pub rewrites: Vec<String>,
}

/// The passes that may run, and a line for each thing that they did.
struct Log<'a> {
    model: &'a Model,
    lines: Vec<String>,
}

impl Log<'_> {
    fn allows(&self, pass: Pass) -> bool {
        self.model.passes.allows(pass)
    }

    fn note(&mut self, pass: Pass, what: impl AsRef<str>) {
        let line = format!("{}: {}", pass.name(), what.as_ref());
        if !self.lines.contains(&line) {
            self.lines.push(line);
        }
    }

    /// The data and variables that an expression reads, to tell the user where it came from.
    fn subject(&self, graph: &Graph, id: Id) -> String {
        let reached = graph.reachable(id);
        let reads = |buffer: Buffer| {
            reached
                .iter()
                .any(|&inner| matches!(*graph.kind(inner), crate::ir::Kind::Buffer(name, _) if name == buffer))
        };
        let data = self.model.data.iter().enumerate().filter(|&(position, _)| reads(Buffer::Data(position)));
        let mut names: Vec<&str> = data.map(|(_, data)| data.name.as_str()).collect();
        if names.is_empty() {
            let latents =
                self.model.variables.iter().enumerate().filter(|&(position, _)| reads(Buffer::Position(position)));
            names = latents.map(|(_, variable)| variable.name.as_str()).collect();
        }
        if names.is_empty() { "a loop".to_owned() } else { format!("`{}`", names.join("`, `")) }
    }
}

pub fn optimise(graph: &mut Graph, model: &Model, density: Id, prior: Id) -> Optimised {
    let mut log = Log { model, lines: Vec::new() };
    let mut cache = stage::Cache::default();
    let objective = restructure(graph, density, &mut log);
    let plan = shard::plan(graph, &objective, &mut log);
    let mut finish = |graph: &mut Graph, objective: &Objective, log: &mut Log| {
        let program = with_gradient(graph, objective);
        cache.stage(graph, program, log)
    };
    let density_of_points = plan.points_in_lanes.map(|_| finish(graph, &objective, &mut log).into());
    let weighted = plan.weigh(graph, &objective);
    let whole = finish(graph, &weighted, &mut log);
    let mut unreported = Log { model, lines: Vec::new() };
    let prior = restructure(graph, prior, &mut unreported);
    let prior_density = finish(graph, &prior, &mut unreported).into();
    let density = plan.narrow(graph, whole).into();
    let header = plan.header(graph);
    Optimised {
        prepare: cache.program(graph, header).into(),
        density,
        density_of_points,
        prior_density,
        rewrites: log.lines,
    }
}

fn restructure(graph: &mut Graph, statements: Id, log: &mut Log) -> Objective {
    let mut statements = purify::purify(graph, statements);
    if log.allows(Pass::Fuse) {
        let fused = inline::inline(graph, statements);
        if fused != statements {
            log.note(Pass::Fuse, "intermediate arrays are computed inside the loops that read them");
        }
        statements = fused;
    }
    if log.allows(Pass::Rescale) {
        statements = rescale::rescale(graph, statements, log);
    }
    let mut terms = terms::split(graph, statements, log);
    if log.allows(Pass::Collapse) {
        terms = terms
            .into_iter()
            .flat_map(|term| collapse::collapse(graph, &term, log).unwrap_or_else(|| vec![term]))
            .collect();
    }
    if log.allows(Pass::Merge) {
        terms = merge::merge(graph, terms, log);
    }
    let mut objective = sums::assemble(graph, terms, log);
    objective.statement = hoist::hoist(graph, objective.statement, log);
    objective
}

fn with_gradient(graph: &mut Graph, objective: &Objective) -> Id {
    let body = differentiate(graph, objective.statement, &objective.sums);
    let weighted = objective.sums.iter().map(|&(buffer, weight)| {
        let sum = graph.index(buffer, &[]);
        graph.mul(weight, sum)
    });
    let weighted: Vec<Id> = weighted.collect();
    let (total, output) = (graph.total(&weighted), graph.buffer(Buffer::Total, &[]));
    let total = never_nan(graph, total);
    let finish = graph.write(Write::Set, output, &[], total);
    let body = graph.sequence(vec![body, finish]);
    graph.scope(&Vec::from_iter(objective.sums.iter().map(|&(buffer, _)| buffer)), body)
}
