//! Spares logarithms and exponentials: a sum of logarithms is that of a product, and an exponential
//! is kept as its own derivative.

use super::store::{Role, Store};
use super::terms::{Logarithm, Product, Step, Term, multiply};
use super::{Log, Pass};
use crate::ir::{Graph, Id, Kind, Op, Range};

pub const PASS: Pass =
    Pass { on_terms: Some(as_products), stores: Some(Store { applies, note }), ..Pass::named("logs") };

/// Forming `1 + x` loses an absolute 1e-16, which a larger coefficient would make matter.
const MAX_COEFFICIENT: f64 = 64.0;

/// A larger coefficient is not worth a second copy.
const MAX_COEFFICIENT_SIZE: usize = 16;

fn as_products(graph: &mut Graph, terms: Vec<Term>, log: &mut Log) -> Vec<Term> {
    terms.into_iter().flat_map(|term| as_product(graph, &term, log).unwrap_or_else(|| vec![term])).collect()
}

fn as_product(graph: &mut Graph, term: &Term, log: &mut Log) -> Option<Vec<Term>> {
    if graph.is_data(term.value) || term.coefficient.abs() > MAX_COEFFICIENT {
        return None;
    }
    if term.loops().next().is_none() {
        // `ln` takes half the time of `ln_1p`.
        let argument = argument_of_logarithm(graph, term.value)?;
        return Some(vec![Term { value: graph.op(Op::Ln, &[argument]), ..term.clone() }]);
    }
    let Product { constant, factors } = Product::of(graph, term.value);
    let (outside, inside): (Vec<_>, Vec<_>) =
        factors.into_iter().partition(|&(factor, _)| graph.free(factor).is_empty());
    let (logarithm, outside) = match inside[..] {
        [(logarithm, false)] => (logarithm, multiply(graph, &outside)),
        _ => return None,
    };
    let argument = argument_of_logarithm(graph, logarithm).filter(|_| is_simple(graph, outside))?;
    let subject = log.subject(graph, logarithm);
    log.note(format!("a sum of logarithms over {subject} becomes the logarithm of a product"));

    let (coefficient, most) = (graph.scale(term.coefficient * constant, outside), graph.real(MAX_COEFFICIENT));
    let size = graph.op(Op::Abs, &[coefficient]);
    let is_small = graph.at_most(size, most);
    let product = Logarithm { argument, weight: graph.select_or(is_small, coefficient, 0.0) };
    let forms = [(is_small, Some(product)), (graph.not(is_small), None)].into_iter();
    let forms = forms.filter_map(|(condition, logarithm)| match graph.as_bool(condition) {
        Some(holds) => holds.then(|| Term { logarithm, ..term.clone() }),
        None => Some(Term { logarithm, steps: [&term.steps[..], &[Step::Guard(condition)]].concat(), ..term.clone() }),
    });
    Some(forms.collect())
}

/// Whether no later pass could have anything to do for a coefficient, since none will see it.
fn is_simple(graph: &Graph, coefficient: Id) -> bool {
    let is_scalar_work =
        |&id: &Id| !matches!(graph.kind(id), Kind::Reduce(_) | Kind::Build | Kind::Call(_) | Kind::Scope);
    graph.is_data(coefficient)
        || graph.size(coefficient) <= MAX_COEFFICIENT_SIZE && graph.reachable(coefficient).iter().all(is_scalar_work)
}

fn argument_of_logarithm(graph: &mut Graph, value: Id) -> Option<Id> {
    if let Some([small]) = graph.as_op(value, Op::Ln1p) {
        let one = graph.real(1.0);
        return Some(graph.add(one, small));
    }
    graph.as_op(value, Op::Ln).map(|[argument]| argument)
}

fn applies(graph: &Graph, value: Id, loops: &[(Range, Role)]) -> bool {
    let is_run_again = matches!(loops, [(_, Role::Repeated)]) || loops.iter().all(|&(_, role)| role == Role::Element);
    *graph.kind(value) == Kind::Op(Op::Exp) && graph.uses(value, loops[0].0.variable) && is_run_again
}

fn note(_subject: &str) -> String {
    "exponentials are kept for the gradient".to_owned()
}
