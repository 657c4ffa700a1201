//! The checks, for when data is bound, that each sum can be done.

use super::Sums;
use super::block::{Block, MOST_COMBINATIONS};
use super::bucket::Bucket;
use crate::elaborate::Model;
use crate::ir::{Graph, Id, Kind, Op, Range, Step};
use crate::model::Class;

/// A sum with more terms than this is refused, unless it has few for each row of the model.
const MOST_TERMS: f64 = 1e8;
const FEW_FOR_A_ROW: f64 = 100.0;

const GIBBS: &str = "`#[gibbs]` on the `~`, to update it between NUTS steps";

impl Sums {
    pub fn checks(&self, graph: &mut Graph, model: &mut Model) -> Id {
        let mut checks = Vec::new();
        for domain in &self.domains {
            let name = &model.variables[domain.variable].name;
            let message = format!(
                "`{name}` cannot be summed out, since data does not bound its values: put `#[sum_to(greatest)]` or {GIBBS}"
            );
            let check = check(graph, model, message, domain.is_finite, &[]);
            checks.push(graph.when(domain.has_unknowns, check));
        }
        for bucket in &self.buckets {
            let block = &self.blocks[bucket.block];
            checks.extend(block.is_joint().then(|| of_combinations(graph, model, block)));
            checks.push(of_terms(graph, model, block, bucket));
        }
        graph.sequence(checks)
    }
}

fn check(graph: &mut Graph, model: &mut Model, message: String, holds: Id, numbers: &[Id]) -> Id {
    let arguments = [holds].into_iter().chain(numbers.iter().map(|&number| graph.as_number(number))).collect();
    graph.make(Kind::Check(model.condition(Class::Sum, message)), arguments)
}

fn of_combinations(graph: &mut Graph, model: &mut Model, block: &Block) -> Id {
    let numbers = Vec::from_iter(block.members.iter().flat_map(|member| [member.domain.count, member.elements]));
    let powers = Vec::from_iter((0..block.members.len()).map(|at| format!("{{{}}}^{{{}}}", 2 * at, 2 * at + 1)));
    let message = format!(
        "{} cannot be summed out cheaply: elements that the model reads together have {} combinations of values, \
         and the limit is {MOST_COMBINATIONS}. Put {GIBBS}",
        block.names(model),
        powers.join(" × ")
    );
    let most = graph.real(MOST_COMBINATIONS);
    let fits = graph.at_most(block.combinations, most);
    check(graph, model, message, fits, &numbers)
}

fn of_terms(graph: &mut Graph, model: &mut Model, block: &Block, bucket: &Bucket) -> Id {
    let mut passes = |loops: &[Range], counts: Vec<Id>| {
        let (one, steps) = (graph.real(1.0), Vec::from_iter(loops.iter().copied().map(Step::Loop)));
        let rows = graph.sum_under(&steps, one);
        (rows, counts.into_iter().fold(rows, |so_far, count| graph.mul(so_far, count)))
    };
    let (mut rows, mut terms): (Vec<Id>, Vec<Id>) = bucket
        .entries
        .iter()
        .map(|entry| {
            let states = &entry.states[usize::from(entry.threshold.is_some())..];
            passes(&entry.factor.loops(), states.iter().map(|pair| pair.1.count).collect())
        })
        .unzip();
    let own = passes(&bucket.plate, bucket.states().iter().map(|state| state.count).collect());
    rows.push(own.0);
    terms.push(own.1);
    let (rows, terms, most) = (graph.total(&rows), graph.total(&terms), graph.real(MOST_TERMS));
    let by_rows = graph.scale(FEW_FOR_A_ROW, rows);
    let limit = graph.op(Op::Max, &[most, by_rows]);
    let message = format!(
        "{} cannot be summed out cheaply: with {{0}} values for each state, the sum has {{1}} terms, and the limit \
         is {{2}}. Give it fewer values, or put {GIBBS}",
        block.names(model)
    );
    let fits = graph.at_most(terms, limit);
    check(graph, model, message, fits, &[block.count, terms, limit])
}
