//! Takes each term out of the loops that it does not need.

use crate::ir::{Graph, Id};
use crate::optimise::Log;
use crate::optimise::terms::{Product, Step, Term, multiply};

pub(super) fn out_of_loops(graph: &mut Graph, mut terms: Vec<Term>, log: &mut Log) -> Vec<Term> {
    for term in &mut terms {
        if let Some(hoisted) = leave_loops(graph, term) {
            log.note("terms that are the same in every row are computed once");
            *term = hoisted;
        }
    }
    terms
}

/// Sums a term's data factors over the loops that its other factors do not vary in.
fn leave_loops(graph: &mut Graph, term: &Term) -> Option<Term> {
    let Product { constant, factors } = Product::of(graph, term.value);
    let (data, latent): (Vec<_>, Vec<_>) = factors.into_iter().partition(|&(factor, _)| graph.is_data(factor));
    let mut needs: Vec<Id> = latent.iter().map(|&(factor, _)| factor).collect();
    needs.extend(term.steps.iter().filter_map(|step| match *step {
        Step::Guard(condition) if !graph.is_data(condition) => Some(condition),
        _ => None,
    }));
    let mut dropped = Vec::new();
    for range in term.loops().collect::<Vec<_>>().into_iter().rev() {
        match needs.iter().any(|&id| graph.uses(id, range.variable)) {
            true => needs.extend([range.start, range.end]),
            false => dropped.push(range.variable),
        }
    }
    // The square of data over a scale is left to the QR factor: squared apart, either may overflow.
    let squared =
        |factors: &[(Id, bool)], factor: &(Id, bool)| factors.iter().filter(|&other| other == factor).count() == 2;
    let by_row = |&(factor, _): &(Id, bool)| dropped.iter().any(|&variable| graph.uses(factor, variable));
    let scaled_square =
        data.iter().any(|f| by_row(f) && squared(&data, f)) && latent.iter().any(|f| f.1 && squared(&latent, f));
    if dropped.is_empty() || scaled_square {
        return None;
    }
    let (inner, mut steps): (Vec<Step>, Vec<Step>) = term.steps.iter().partition(|step| match **step {
        Step::Loop(range) => dropped.contains(&range.variable),
        Step::Guard(condition) => dropped.iter().any(|&variable| graph.uses(condition, variable)),
    });
    let (weight, one) = (multiply(graph, &data), graph.real(1.0));
    let weight = graph.sum_under(&inner, weight);
    if !latent.is_empty() {
        // With no rows there is no term, even if its other factors are not finite.
        let (rows, zero) = (graph.sum_under(&inner, one), graph.real(0.0));
        steps.push(Step::Guard(graph.less(zero, rows)));
    }
    let rest = multiply(graph, &latent);
    Some(Term::new(term.origin, steps, term.coefficient * constant, graph.mul(weight, rest)))
}
