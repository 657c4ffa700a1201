//! Turns a request with interventions into a plain one: on other data, with more held, and with more redrawn.
//!
//! What follows from a variable must follow from its new value, so a latent among those cannot keep its fitted draws.

use std::collections::BTreeMap;

use ppl_abi::{CheckKind, Role, Use};

use super::align::spans;
use super::request::{Purpose, Request};
use crate::base::error::{Error, ErrorKind, Result, refuse};
use crate::base::wording::unknown;
use crate::data::setting::Setting;
use crate::program::bound::Bound;

impl Request {
    pub fn intervened(mut self) -> Result<Self> {
        if self.interventions.is_empty() {
            return Ok(self);
        }
        let (info, mut inputs, mut observed) = (self.model.bound.info, BTreeMap::new(), Vec::new());
        for setting in self.interventions.clone() {
            let (bound, name) = (&*self.model.bound, &setting.name);
            if self.redraw.contains(name) {
                return refuse(format!("`{name}` cannot be both intervened on and redrawn"));
            }
            match (info.data.iter().position(|data| data.name == name), info.variable_named(name)) {
                (Some(data), None) => drop(inputs.insert(data, setting.for_data(bound, data)?)),
                (Some(data), Some(variable)) => {
                    observed.push((variable, setting.for_data(bound, data)?));
                    self.given.push(name.clone());
                }
                (None, Some(variable)) => self.fixed.push((variable, values_of(&setting, bound, variable)?)),
                (None, None) if set_columns(&setting, bound, &mut inputs)? => {}
                (None, None) => {
                    let names = info.data.iter().map(|data| data.name).chain(info.variables.iter().map(|own| own.name));
                    return Err(unknown(&format!("{} has no data, column or variable", info.name), name, names));
                }
            }
        }
        self.replaced = inputs.keys().map(|&data| info.data[data].name).collect();
        self.replace_data(inputs, observed)?;
        self.follow_interventions();
        Ok(self)
    }

    pub(super) fn intervenes_on(&self, name: &str) -> bool {
        self.interventions.iter().any(|setting| setting.name == name) || self.replaced.contains(&name)
    }

    fn replace_data(&mut self, inputs: BTreeMap<usize, Vec<f64>>, observed: Vec<(usize, Vec<f64>)>) -> Result<()> {
        if inputs.is_empty() && observed.is_empty() {
            return Ok(());
        }
        let mut bound = self.model.bound.with_observed(observed);
        if self.purpose == Purpose::Prior {
            // With no fit, pins keep what the model's own data gives. One along the new values must follow them.
            let changed = bound.info.data.iter().filter(|data| self.intervenes_on(data.name));
            let dims = Vec::from_iter(changed.filter_map(|data| data.axes.first()?.dim()));
            let follows = |axis: &_| dims.iter().any(|&dim| spans(axis, dim));
            self.fill_own_pins(&mut bound, |statistic| !statistic.axes.iter().any(follows));
        }
        inputs.into_iter().for_each(|(data, values)| bound.data[data] = values);
        self.model.binding().derive_data(&mut bound)?;
        self.check_inputs(&bound)?;
        self.model = self.model.with_bound(bound.into());
        Ok(())
    }

    /// The observations were not made under the intervention, so they need not be possible under it.
    fn check_inputs(&self, bound: &Bound) -> Result<()> {
        let (mut inputs, info) = (bound.copy(), bound.info);
        inputs.absent = (0..info.data.len()).filter(|&data| info.data[data].observed).collect();
        inputs.absent.iter().for_each(|&data| inputs.data[data].clear());
        let failures = (self.model.binding().validate)(&inputs);
        let mut failed = failures.found.iter().zip(failures.messages(info));
        match failed.find(|((check, _), _)| info.checks[*check].kind == CheckKind::Invalid) {
            Some((_, message)) => Err(Error::new(ErrorKind::Data, format!("under the intervention, {message}"))),
            None => Ok(()),
        }
    }

    /// Marks the variables whose distributions change, and has the latents among them redrawn.
    fn follow_interventions(&mut self) {
        let (info, reuse) = (self.model.bound.info, self.model.statistics().reuse);
        let (follows, follows_variables) = (self.descendants(true), self.descendants(false));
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

    /// The variables that read an intervened one, directly or not. `of_data` counts interventions on data too.
    fn descendants(&self, of_data: bool) -> Vec<bool> {
        let (info, uses) = (self.model.bound.info, self.model.statistics().reuse.uses);
        let mut follows = vec![false; info.variables.len()];
        let is_open = |variable: usize| {
            let own = &info.variables[variable];
            let is_pinned = own.role == Role::Deterministic { pinned: true } && self.purpose != Purpose::Prior;
            !is_pinned && !self.intervenes_on(own.name) && !self.given.iter().any(|name| name == own.name)
        };
        loop {
            let has_changed = |name: &str| self.intervenes_on(name) && (of_data || self.is_fixed(name));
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

/// Sets the columns that it names in each matrix of `inputs`, or else of the bound data. False if it names none.
fn set_columns(setting: &Setting, bound: &Bound, inputs: &mut BTreeMap<usize, Vec<f64>>) -> Result<bool> {
    let mut is_found = false;
    for data in (0..bound.info.data.len()).filter(|&data| !bound.info.data[data].observed) {
        for (column, values) in setting.for_columns(bound, data)? {
            let matrix = inputs.entry(data).or_insert_with(|| bound.data[data].clone());
            let rows = matrix.chunks_mut(bound.extent(&bound.info.data[data].axes[1]));
            rows.zip(values).for_each(|(row, value)| row[column] = value);
            is_found = true;
        }
    }
    Ok(is_found)
}

fn values_of(setting: &Setting, bound: &Bound, variable: usize) -> Result<Vec<f64>> {
    let info = bound.info;
    let is_random = info.random_inputs([variable]).iter().any(|&input| info.variables[input].role == Role::Latent);
    if !is_random && info.variables[variable].role != (Role::Deterministic { pinned: true }) {
        return refuse(format!("`{}` is computed from data alone: intervene on that data", setting.name));
    }
    setting.for_variable(bound, variable)
}
