//! Where a density's time goes, for `explain()`.

use super::terms::Term;
use super::{Log, Pass, after_terms, sums};
use crate::ir::profile::{Obstacle, Profile};
use crate::ir::{Graph, Id, Kind, Op, Setting, Watcher};

/// Each amount is an expression of the data.
#[derive(Default)]
pub struct Costs {
    /// Each statement that adds to the density, by its position in the model's table, and its cycles.
    pub statements: Vec<(usize, Id)>,
    /// What stays out of the vector lanes and why, and how many passes it makes.
    pub scalar_loops: Vec<(String, Id)>,
}

/// The statements share their loops in the kernel, so here each is given loops of its own. What they
/// share outside those counts for the first that needs it.
pub(super) fn costs(graph: &mut Graph, terms: &[Term], passes: &[&Pass], log: &mut Log) -> Costs {
    let mut origins = Vec::from_iter(terms.iter().map(|term| term.origin));
    origins.sort_unstable();
    origins.dedup();
    let marked = origins.into_iter().map(|origin| {
        let own = sums::assemble(graph, terms.iter().filter(|term| term.origin == origin).cloned().collect());
        let mark = graph.leaf(Kind::Setting(Setting::Needed(origin)));
        graph.when(mark, own.statement)
    });
    let marked = marked.collect();
    let whole = graph.sequence(marked);
    let whole = after_terms(graph, whole, passes, log, &mut Watcher::default(), &|_, statement| statement);
    let marked = if *graph.kind(whole) == Kind::Sequence { graph.arguments(whole).to_vec() } else { vec![whole] };

    let mut costs = Costs::default();
    for (&statement, profile) in marked.iter().zip(Profile::of_each(graph, &marked)) {
        if let Kind::Setting(Setting::Needed(origin)) = *graph.kind(graph.arguments(statement)[0]) {
            costs.statements.push((origin, profile.best_time(graph)));
        }
        let once = graph.real(1.0);
        costs.find_scalar_loops(graph, &profile, once, false, log);
    }
    costs
}

impl Costs {
    /// `runs` is how often the loop starts. One around it `has_lanes` if it could take them.
    fn find_scalar_loops(&mut self, graph: &mut Graph, profile: &Profile, runs: Id, has_lanes: bool, log: &Log) {
        let (passes, obstacle) = (graph.mul(runs, profile.passes()), profile.obstacle(graph));
        let Some((repeat, _)) = profile.repeat else {
            return profile.inner.iter().for_each(|inner| self.find_scalar_loops(graph, inner, passes, false, log));
        };
        let calls_rust = profile
            .work
            .iter()
            .any(|&id| matches!(graph.kind(id), Kind::Op(Op::External { .. })) && !graph.is_data(id));
        let reason = match obstacle.filter(|_| !has_lanes) {
            Some(Obstacle::Recurrence) => Some("each needs the one before"),
            Some(Obstacle::RaggedMatrices) => Some("their matrices differ in size"),
            _ if calls_rust => Some("each calls a Rust function, which takes one number at a time"),
            _ => None,
        };
        if let Some(reason) = reason {
            let text = format!("over {}: {reason}", log.subject(graph, repeat));
            if self.scalar_loops.iter().all(|(known, _)| *known != text) {
                self.scalar_loops.push((text, passes));
            }
        }
        let has_lanes = has_lanes || obstacle.is_none();
        profile.inner.iter().for_each(|inner| self.find_scalar_loops(graph, inner, passes, has_lanes, log));
    }

    /// A statement that publishes the cycles, and then the passes.
    pub fn program(&self, graph: &mut Graph) -> Id {
        let amounts = [
            Vec::from_iter(self.statements.iter().map(|cost| cost.1)),
            self.scalar_loops.iter().map(|cost| cost.1).collect(),
        ];
        let lists = amounts.map(|amounts| graph.make(Kind::List(vec![amounts.len() as i64]), amounts));
        let statements = lists.map(|list| graph.make(Kind::Publish, vec![list]));
        graph.sequence(statements.to_vec())
    }
}
