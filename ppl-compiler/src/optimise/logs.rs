//! Spares logarithms and exponentials: a sum of logarithms is that of a product, and an exponential
//! is kept as its own derivative.

use super::store::{Role, Store};
use super::terms::Term;
use super::{Log, Pass};
use crate::ir::{Graph, Id, Kind, Op, Range};

pub const PASS: Pass =
    Pass { on_terms: Some(as_products), stores: Some(Store { applies, note }), ..Pass::named("logs") };

/// Forming `1 + x` loses an absolute 1e-16, which a larger coefficient would make matter.
const MAX_COEFFICIENT: f64 = 64.0;

fn as_products(graph: &mut Graph, mut terms: Vec<Term>, log: &mut Log) -> Vec<Term> {
    for term in &mut terms {
        let Some(argument) = argument_of_logarithm(graph, term) else { continue };
        if term.loops().next().is_none() {
            // `ln` takes half the time of `ln_1p`.
            term.value = graph.op(Op::Ln, &[argument]);
            continue;
        }
        let subject = log.subject(graph, term.value);
        log.note(format!("a sum of logarithms over {subject} becomes the logarithm of a product"));
        term.factor = Some(argument);
    }
    terms
}

fn argument_of_logarithm(graph: &mut Graph, term: &Term) -> Option<Id> {
    if graph.is_data(term.value) || term.coefficient.abs() > MAX_COEFFICIENT {
        return None;
    }
    if let Some([small]) = graph.as_op(term.value, Op::Ln1p) {
        let one = graph.real(1.0);
        return Some(graph.add(one, small));
    }
    graph.as_op(term.value, Op::Ln).map(|[argument]| argument)
}

fn applies(graph: &Graph, value: Id, loops: &[(Range, Role)]) -> bool {
    let is_run_again = matches!(loops, [(_, Role::Repeated)]) || loops.iter().all(|&(_, role)| role == Role::Element);
    *graph.kind(value) == Kind::Op(Op::Exp) && graph.uses(value, loops[0].0.variable) && is_run_again
}

fn note(_subject: &str) -> String {
    "exponentials are kept for the gradient".to_owned()
}
