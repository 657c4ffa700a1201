//! Turns a request with interventions into a plain one: on other data, with more held, and with more redrawn.
//!
//! What follows from a variable must follow from its new value, so a latent among those cannot keep its fitted draws.

use ppl_abi::{Role, Use};

use super::align::Growth;
use super::request::{Purpose, Request};
use crate::backends::forward::plan::Plan;
use crate::base::error::{Result, refuse};
use crate::results::trace::groups::Trace;

impl Request {
    pub fn intervened(mut self, fit: Option<&Trace>) -> Result<Self> {
        if !self.interventions.is_empty() {
            self.apply_interventions(fit)?;
            self.follow_interventions();
        }
        Ok(self)
    }

    pub(super) fn intervenes_on(&self, name: &str) -> bool {
        self.interventions.iter().any(|setting| setting.name == name) || self.replaced.contains(&name)
    }

    /// Marks the variables whose distributions change, and has the latents among them redrawn.
    fn follow_interventions(&mut self) {
        let (info, reuse) = (self.model.bound.info, self.model.statistics().reuse);
        let (follows, follows_variables) = (self.descendants(|_| true), self.descendants(|name| self.is_fixed(name)));
        let time = info.dims.iter().position(|dim| self.forecast.as_deref() == Some(dim));
        for variable in info.latents().filter(|_| self.purpose != Purpose::Prior) {
            let own = &info.variables[variable];
            let is_process = reuse.uses.iter().any(|&(v, found)| v == variable && matches!(found, Use::Points(_)));
            // A series keeps its past, and new inputs of a process are new points of the same function.
            let is_kept =
                time.is_some_and(|dim| own.is_latent_along(dim)) || is_process && !follows_variables[variable];
            if follows[variable] && !is_kept {
                self.redraw.push(own.name.to_owned());
            }
        }
        self.follows = follows;
    }

    /// The variables that read, directly or not, something intervened on that `counts`.
    fn descendants(&self, counts: impl Fn(&str) -> bool) -> Vec<bool> {
        let (info, uses) = (self.model.bound.info, self.model.statistics().reuse.uses);
        let mut follows = vec![false; info.variables.len()];
        let is_open = |variable: usize| {
            let own = &info.variables[variable];
            let is_pinned = own.role == Role::Deterministic { pinned: true } && self.purpose != Purpose::Prior;
            !is_pinned && !self.intervenes_on(own.name) && !self.given.iter().any(|name| name == own.name)
        };
        loop {
            let has_changed = |name: &str| self.intervenes_on(name) && counts(name);
            let is_new = |name: &str| has_changed(name) || info.variable_named(name).is_some_and(|v| follows[v]);
            let reads_new = |&variable: &usize| {
                let parents = info.variables[variable].parents.iter().map(|&parent| &info.variables[parent]);
                let is_new_data = |&(v, found): &(usize, Use)| {
                    v == variable && matches!(found, Use::Data(data) if is_new(info.data[data].name))
                };
                uses.iter().any(is_new_data)
                    || parents.filter(|own| !own.role.is_observed()).any(|own| is_new(own.name))
            };
            match (0..follows.len()).filter(|&v| !follows[v] && is_open(v)).find(reads_new) {
                Some(variable) => follows[variable] = true,
                None => return follows,
            }
        }
    }

    /// Whether it is a latent or deterministic that an intervention sets.
    pub(super) fn is_fixed(&self, name: &str) -> bool {
        self.fixed.iter().any(|&(variable, _)| self.model.bound.info.variables[variable].name == name)
    }

    /// A process or a state space learns from the observations that are kept. It would take an intervention for a cause
    /// of those too, unless that changes only the data of new rows.
    pub(super) fn check_kept_observations(&self, plan: &Plan, growth: &Growth) -> Result<()> {
        let info = plan.bound.info;
        let is_of_new_rows = |name: &str| {
            let mut data = info.data.iter().filter(|data| data.name == name);
            data.any(|data| growth.has_points(data.axes) || growth.time_axis(data.axes).is_some())
        };
        let follows = self.descendants(|name| !is_of_new_rows(name));
        let learns =
            |&&v: &&usize| info.variables[v].role.is_observed() && plan.draws_from(v) && plan.given[v].is_some();
        match growth.conditional.iter().filter(learns).find(|&&variable| follows[variable]) {
            None => Ok(()),
            Some(&variable) => refuse(format!(
                "`{0}` is predicted given its past observations, which were not made under this intervention. Intervene on \
                 data along its rows, or `.redraw([{0:?}])` to draw it given only the parameters",
                info.variables[variable].name
            )),
        }
    }

    /// A warning for each of these fitted latents whose prior reads a statistic that an intervention may change.
    pub(super) fn unfollowed(&self, kept: impl Iterator<Item = usize>) -> Vec<String> {
        let (info, reuse) = (self.model.bound.info, self.model.statistics().reuse);
        let warning = |latent: usize| {
            let is_computed = |v: usize| v == latent || info.variables[v].role == Role::Deterministic { pinned: false };
            let inputs = info.ancestry([latent], is_computed);
            let statistics = reuse.uses.iter().filter_map(|&(v, found)| match found {
                Use::Statistic(at) if inputs[v] && is_computed(v) => Some(&reuse.statistics[at]),
                _ => None,
            });
            let data = statistics.filter(|statistic| statistic.pin.is_none()).flat_map(|statistic| statistic.data);
            let changed = data.map(|&data| info.data[data].name).find(|name| self.intervenes_on(name))?;
            Some(format!(
                "`{0}` keeps its fitted values, although its prior reads a statistic of `{changed}`. If it should \
                 follow the intervention, `.redraw([{0:?}])`; if not, give that statistic a `#[pinned] let`",
                info.variables[latent].name
            ))
        };
        kept.filter_map(warning).collect()
    }
}
