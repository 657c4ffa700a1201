//! Draws that could not be made.

use std::fmt::Write;

use super::plan::Plan;

/// How often each variable failed, and where first.
#[derive(Debug, Default)]
pub(crate) struct FailedDraws {
    pub failures: Vec<Failure>,
}

/// The draws in which a variable was the first to be NaN. All but `count` describes the earliest.
#[derive(Debug)]
pub(crate) struct Failure {
    pub variable: usize,
    pub count: usize,
    /// A position in `Plan::chains`.
    pub chain: usize,
    pub draw: usize,
    pub element: usize,
    /// The scalar variables that it reads, with their values. It may be empty.
    pub scalars: Vec<(usize, f64)>,
}

impl FailedDraws {
    /// Failures must be added in the order of their draws.
    pub fn add(&mut self, failure: Failure) {
        let variable = |known: &Failure| known.variable;
        match (self.failures).binary_search_by_key(&failure.variable, variable) {
            Ok(place) => self.failures[place].count += failure.count,
            Err(place) => self.failures.insert(place, failure),
        }
    }

    pub fn merge(&mut self, later: Self) {
        (later.failures.into_iter()).for_each(|failure| self.add(failure));
    }

    pub fn count(&self) -> usize {
        self.failures.iter().map(|failure| failure.count).sum()
    }

    /// A sentence for each variable.
    pub fn messages(&self, plan: &Plan) -> Vec<String> {
        let variables = plan.bound.info.variables;
        let message = |failure: &Failure| {
            let mut message = format!(
                "`{}` could not be drawn in {} of {} draws, where it and what follows from it are \
                 NaN. The first is `{}` in chain {}, draw {}",
                variables[failure.variable].name,
                failure.count,
                plan.total_draws(),
                plan.bound.name_of(failure.variable, failure.element),
                plan.chains[failure.chain].number,
                failure.draw,
            );
            for (place, (variable, value)) in failure.scalars.iter().take(8).enumerate() {
                let lead = if place == 0 { ", with" } else { "," };
                let _ = write!(message, "{lead} {} = {value:?}", variables[*variable].name);
            }
            message + ". Its distribution's arguments are invalid or too extreme there"
        };
        self.failures.iter().map(message).collect()
    }
}
