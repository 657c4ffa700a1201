//! Finds the rows that take a costly branch, such as censored ones or those with very large counts.
//!
//! They go to the table, so that the loop over the others has no code for that branch.

use crate::ir::{Graph, Id, Op, Range};
use crate::optimise::terms::{Step, Term};

/// If more than one row in this many is rare, the table takes them all.
const RARITY: f64 = 4.0;

pub(super) struct Rare {
    /// Whether a row is.
    pub condition: Id,
    /// The conditions of each such branch.
    branches: Vec<Vec<Id>>,
}

impl Rare {
    pub fn find(graph: &mut Graph, row: Id, terms: &[Term]) -> Option<Self> {
        let mut branches: Vec<Vec<Id>> = Vec::new();
        for term in terms.iter().filter(|term| !super::special_functions(graph, term, row).is_empty()) {
            let guards = Vec::from_iter(term.guards().filter(|&guard| graph.uses(guard, row)));
            if !guards.is_empty() && guards.iter().all(|&guard| graph.is_data(guard)) && !branches.contains(&guards) {
                branches.push(guards);
            }
        }
        let conditions = Vec::from_iter(branches.iter().map(|guards| graph.all(guards)));
        let condition = conditions.into_iter().reduce(|some, next| graph.op(Op::Or, &[some, next]))?;
        Some(Rare { condition, branches })
    }

    pub fn count(&self, graph: &mut Graph, range: Range) -> Id {
        let one_each = graph.as_number(self.condition);
        graph.sum(range, one_each)
    }

    pub fn is_common(&self, graph: &mut Graph, range: Range) -> Id {
        let (count, all) = (self.count(graph, range), graph.passes(range));
        let scaled = graph.scale(RARITY, count);
        graph.less(all, scaled)
    }

    /// The terms for all the other rows.
    pub fn others(&self, graph: &mut Graph, terms: &[Term]) -> Vec<Term> {
        let usual = Step::Guard(graph.not(self.condition));
        let is_rare = |term: &&Term| {
            self.branches.iter().any(|guards| guards.iter().all(|&guard| term.steps.contains(&Step::Guard(guard))))
        };
        let guarded = |term: &Term| {
            let steps = term.steps.iter().filter(|&&step| step != usual);
            let steps =
                steps.flat_map(|&step| [step].into_iter().chain(matches!(step, Step::Loop(_)).then_some(usual)));
            Term { steps: steps.collect(), ..term.clone() }
        };
        terms.iter().filter(|term| !is_rare(term)).map(guarded).collect()
    }
}
