//! Writes out a solve as the loops of its method, with the model's closure inlined.
//!
//! The slopes of a solution are a problem of their own, whose control of errors covers them too. A solve that fails
//! gives NaN.

mod dormand_prince;
mod formula;
mod integral;
mod ode;
mod root;
mod rosenbrock;
mod slopes;
mod space;
mod state;
mod switches;
mod system;

use std::cell::RefCell;

use crate::ir::{Graph, Id, Method};
use formula::Sheet;

/// The array that a call of `Routine::Solver` stands for.
pub fn written_out(graph: &mut Graph, call: Id) -> Id {
    let Some(problem) = graph.problem_of(call).cloned() else { return call };
    let (arguments, shared) = (graph.arguments(call).to_vec(), RefCell::new(std::mem::take(graph)));
    let sheet = Sheet(&shared);
    let result = match (problem.method, problem.along.is_empty()) {
        (Method::Ode { .. }, _) if !problem.shares_slopes.is_empty() => ode::beside_slopes(sheet, &problem),
        (Method::Ode { is_stiff }, _) => ode::solve(sheet, &problem, is_stiff),
        (Method::Root, true) => root::solve(sheet, &problem),
        (Method::Root, false) => root::slopes(sheet, &problem),
        (Method::System, true) => system::solve(sheet, &problem),
        (Method::System, false) => system::slopes(sheet, &problem),
        (Method::Integral, true) => integral::solve(sheet, &problem),
        (Method::Integral, false) => integral::slopes(sheet, &problem),
    };
    let result = result.id;
    *graph = shared.into_inner();
    problem.applied(graph, result, &arguments)
}
