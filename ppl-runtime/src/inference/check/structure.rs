//! Latents that nothing depends on, and transforms that do not invert.

use ppl_abi::{Role, Treatment};

use super::findings::OUR_FAULT;
use super::request::CheckRequest;
use crate::base::error::{Error, ErrorKind, Result};
use crate::program::names::no_such_variable;
use crate::run::initial::plan::Plan;
use crate::run::initial::start::ChainStart;
use crate::run::initial::starter::draw_start;
use crate::run::record::Recorder;

impl CheckRequest {
    pub(super) fn unused_latents(&self) -> Result<Vec<String>> {
        let info = self.bound().info;
        let is_latent = |v: usize| info.variables[v].role == Role::Latent;
        for name in &self.allowed_unused {
            if !info.variable_named(name).is_some_and(is_latent) {
                let message = no_such_variable(info, name, "latent", is_latent);
                return Err(Error::new(ErrorKind::Request, message));
            }
        }
        let mut is_used = vec![false; info.variables.len()];
        let is_generated = |v: usize| info.variables[v].treatment == Treatment::Generated;
        for term in info.terms.iter().filter(|term| !term.variable.is_some_and(is_generated)) {
            for input in info.random_inputs(term.reads.iter().copied()) {
                is_used[input] |= term.variable != Some(input);
            }
        }
        // In a model that is all prior, the last latents are the point of it.
        let has_likelihood = info.terms.iter().any(|term| !term.variable.is_some_and(is_latent));
        let finding = |variable: usize| {
            let name = info.variables[variable].name;
            if is_used[variable] || is_generated(variable) || self.allowed_unused.iter().any(|a| a == name) {
                return None;
            }
            let is_improper = info.terms.iter().any(|term| term.improper && term.variable == Some(variable));
            let effect = match (has_likelihood, is_improper) {
                (true, _) => "so the data say nothing about it",
                (_, true) => "and its prior is improper",
                _ => return None,
            };
            Some(format!(
                "no other term depends on the latent `{name}`, {effect}. Use it, remove it, or \
                 mark it #[observed] in the header if it is data. If it is meant as it is, say \
                 `.allow_unused([{name:?}])`"
            ))
        };
        Ok(info.latents().filter_map(finding).collect())
    }

    /// Constrains the point's coordinates, unconstrains those values, and constrains again.
    pub(super) fn round_trip(&self, point: &ChainStart) -> Option<String> {
        let bound = self.bound();
        let plan = Plan::at_values(bound, &point.values);
        let again = match draw_start(&self.model, &plan, self.seed, "check", 0) {
            Ok((again, Ok(()))) => again,
            Ok((_, Err(error))) | Err(error) => {
                return Some(format!("a valid point cannot be unconstrained: {error}\n{OUR_FAULT}"));
            }
        };
        let mut recorder = Recorder::new(&self.model, self.backend.unwrap_or_default());
        for position in [&point.position, &again.position] {
            recorder.record(position, self.seed, 0, 0);
            // The kernel draws the discrete variables anew, and the values of others may follow them.
            let is_drawn = |v: &usize| bound.info.variables[*v].treatment != Treatment::Moved;
            let is_settled = |&v: &usize| {
                !is_drawn(&v)
                    && !bound.info.random_inputs(bound.info.variables[v].parents.iter().copied()).iter().any(is_drawn)
            };
            for variable in bound.info.latents().filter(is_settled) {
                let (sent, back) = (&point.values[variable], recorder.values(variable));
                let scale = sent.iter().fold(0.0_f64, |scale, x| scale.max(x.abs()));
                let is_kept = |&at: &usize| (sent[at] - back[at]).abs() <= 1e-8 * scale + 1e-12;
                if let Some(at) = (0..sent.len()).find(|at| !is_kept(at)) {
                    return Some(format!(
                        "`{}` is {}, but {} after a round trip through its unconstrained scale. \
                         {OUR_FAULT}",
                        bound.name_of(variable, at),
                        sent[at],
                        back[at]
                    ));
                }
            }
        }
        None
    }
}
