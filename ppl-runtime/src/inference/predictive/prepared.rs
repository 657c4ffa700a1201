//! Runs a checked plan, and labels its result.

use std::sync::Arc;

use ppl_abi::Role;

use super::exactness;
use super::request::{Purpose, Request};
use super::summaries::ElementSummaries;
use super::view::View;
use crate::backends::forward::failed::FailedDraws;
use crate::backends::forward::plan::Plan;
use crate::base::error::Result;
use crate::base::warnings::Warnings;
use crate::program::bound::Bound;
use crate::results::trace::chain::Chain;
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;
use crate::run::{forward, identity};

/// A plan, with what its result will say of it.
pub(crate) struct Prepared<'a> {
    pub request: &'a Request,
    pub plan: Plan,
    /// One for each output, and the data that they are shown along.
    pub(super) views: Vec<View>,
    pub shown: Arc<Bound>,
    pub seed: u64,
    pub warnings: Vec<String>,
}

impl Prepared<'_> {
    pub fn draw(&self) -> Result<(Vec<Vec<f64>>, FailedDraws)> {
        let elements: Vec<_> = self.views.iter().map(|view| view.elements.as_deref()).collect();
        let (mut values, failed) =
            forward::draw_elements(&self.request.model, self.request.backend, &self.plan, &elements)?;
        for (values, _) in values.iter_mut().zip(&self.views).filter(|(_, view)| view.layout.coding.one_based) {
            values.iter_mut().for_each(|value| *value += 1.0);
        }
        Ok((values, failed))
    }

    pub fn into_trace(self) -> Result<Trace> {
        let (values, failed) = self.draw()?;
        let warnings = self.warn(&failed);
        let (plan, purpose) = (&self.plan, self.request.purpose);
        let (mut unobserved, mut rest) = (Vec::new(), Vec::new());
        for ((&variable, values), view) in plan.outputs.iter().zip(values).zip(&self.views) {
            let array = view.layout.clone().draws(plan.chains.len(), plan.draws, values);
            match (purpose, plan.bound.info.variables[variable].role) {
                (Purpose::Prior, Role::Latent | Role::Deterministic { .. }) => unobserved.push(array),
                _ => rest.push(array),
            }
        }
        let group = |name, arrays| {
            let chain = |c: &Chain| Chain::new(c.number, c.draws, c.status.clone());
            let group = Group::new(name).with_chains(plan.chains.iter().map(chain).collect());
            self.describe(group.with_arrays(arrays), &failed, &warnings)
        };
        let trace = Trace::new().with_group(group("prior", unobserved)).with_group(group(purpose.group(), rest));
        let (bound, mut observed) = (&self.shown, Group::observed_data(&self.shown));
        observed.arrays.retain(|array| !self.request.intervenes_on(array.name()));
        Ok(match purpose {
            Purpose::Prior => trace.with_group(observed).with_group(Group::constant_data(bound, "constant_data")),
            Purpose::Replication => trace.with_group(observed),
            Purpose::Prediction => trace.with_group(Group::constant_data(bound, "predictions_constant_data")),
        })
    }

    pub fn into_summaries(self) -> Result<ElementSummaries> {
        let request = self.request;
        let (moments, failed) = forward::summarise_all(&request.model, request.backend, &self.plan)?;
        let warnings = self.warn(&failed);
        let (group, describe) = (request.purpose.group(), |group| self.describe(group, &failed, &warnings));
        Ok(ElementSummaries::new(group, &self.views, &moments, describe))
    }

    fn warn(&self, failed: &FailedDraws) -> Warnings {
        let (mut warnings, of_data) = (Warnings::default(), &self.request.model.bound.warnings);
        warnings.raise(&self.warnings);
        warnings.raise(failed.messages(&self.plan));
        match self.request.purpose {
            Purpose::Prior => warnings.keep(of_data.of_fit().iter()),
            _ => warnings.keep(of_data.always.iter()),
        }
        warnings
    }

    /// Gives a group the record of how its draws were made.
    fn describe(&self, group: Group, failed: &FailedDraws, warnings: &Warnings) -> Group {
        let (plan, info) = (&self.plan, self.plan.bound.info);
        let names = |chosen: &dyn Fn(usize) -> bool| -> Vec<&str> {
            let variables = (0..plan.needed.len()).filter(|&v| plan.needed[v] && chosen(v));
            variables.map(|v| info.variables[v].name).collect()
        };
        let is_recomputed = |v: usize| info.variables[v].role.is_deterministic() && plan.is_open(v);
        let mut group = identity::with_source(group, &plan.bound)
            .with_attribute("model", info.name)
            .with_attribute("seed", self.seed)
            .with_attribute("backend", self.request.backend.to_string())
            .with_attribute(
                "reused",
                names(&|v| plan.given[v].is_some() && !self.request.intervenes_on(info.variables[v].name)),
            )
            .with_attribute("recomputed", names(&is_recomputed))
            .with_attribute("drawn", names(&|v| plan.draws_from(v)))
            .with_attribute("failed_draws", failed.count());
        let intervened = Vec::from_iter(self.request.interventions.iter().map(|setting| setting.name.as_str()));
        if !intervened.is_empty() {
            group = group.with_attribute("intervened", intervened);
        }
        if self.request.ignore_potentials {
            group = group.with_attribute("potentials_ignored", true);
        }
        group.with_warnings(warnings)
    }
}

impl Request {
    pub fn checked(
        &self,
        plan: Plan,
        shown: Arc<Bound>,
        seed: u64,
        hint: &str,
        warnings: Vec<String>,
    ) -> Result<Prepared<'_>> {
        exactness::check_drawable(&plan, hint)?;
        exactness::check_observed(&plan, self.model.statistics().reuse, self.purpose != Purpose::Prior)?;
        exactness::check_bounds(&plan)?;
        if !self.ignore_potentials {
            exactness::check_potentials(&plan)?;
        }
        Ok(Prepared { request: self, views: View::of_outputs(&plan, &shown, &[]), plan, shown, seed, warnings })
    }
}
