//! The plan of a run that takes its latents from a fit.

use std::sync::Arc;

use ppl_abi::{CheckKind, Element, Role, Use};

use super::align::{Alignment, Growth, Matcher, places, spans};
use super::inherit::{Heir, Inherited};
use super::prepared::Prepared;
use super::request::{Purpose, Request};
use super::view::View;
use super::{exactness, points, recode, statistics};
use crate::backends::forward::plan::{Fitted, Given, Plan};
use crate::base::error::{Error, ErrorKind, Result, refusal};
use crate::base::wording::{quoted_list, unknown};
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::program::info::{Treatment, VariableInfo};
use crate::program::names::no_such_variable;
use crate::results::trace::array::Array;
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;

impl Request {
    pub fn posterior(&self, fit: &Trace) -> Result<Prepared<'_>> {
        let (bound, info) = (&self.model.bound, self.model.bound.info);
        let posterior = fit.group("posterior")?;
        let sampled = posterior.arrays.iter().find(|array| array.is_sampled());
        let draws = sampled.map_or(0, |array| array.shape()[1]);
        if draws == 0 || posterior.chains().iter().all(|chain| chain.draws == 0) {
            return Err(refusal("the trace's posterior holds no draws"));
        }
        let (mut growth, redrawn) = (self.growth()?, self.redrawn()?);
        let is_fitted = |v: usize| {
            is_storable(&info.variables[v]) && !redrawn.contains(&v) && !self.is_fixed(info.variables[v].name)
        };
        let recoded = recode::like_the_fit(&self.model, fit)?;
        self.find_new_points(&recoded.bound, fit, &mut growth)?;
        let (growth, model) = (&growth, points::unlabelled(&recoded, &growth));
        let matcher = Matcher { bound: &model.bound, fit, growth };
        let Inherited { mut whole, mut shown, mut warnings } = self.inherit(&model, &matcher, is_fitted)?;
        self.extend_single_values(&mut whole);
        for &(dim, fitted) in &growth.points {
            points::follow_fitted(Bound::edit(&mut whole), fit, dim, fitted)?;
            Bound::edit(&mut shown).labels[dim].clone_from(&bound.labels[dim]);
        }
        if !Arc::ptr_eq(&whole, bound) {
            self.model.binding().derive_data(Bound::edit(&mut whole))?;
        }

        let matcher = Matcher { bound: &whole, fit, growth };
        let has_grown = |v: usize| {
            let array = posterior.find(info.variables[v].name);
            let alignment = array.and_then(|array| matcher.align(v, array).ok());
            alignment.is_some_and(|found| found.axes.iter().any(|axis| axis.contains(&None)))
        };
        let outputs = self.outputs(|v| match self.purpose {
            Purpose::Replication => info.variables[v].role.is_observed(),
            _ => !is_fitted(v) || has_grown(v),
        })?;
        let given = self.gather(&matcher, &outputs, is_fitted)?;

        let (chains, seed) = ((posterior.chains().to_vec(), draws), self.seed());
        let mut plan = Plan::new(whole.clone(), (seed, self.purpose.group()), given, outputs, chains);
        matcher.check_forecast(&plan)?;
        self.check_kept_observations(&plan, growth)?;
        exactness::check_growth(&plan, self.model.statistics().reuse, growth)?;
        points::check_positions(&plan, self.model.statistics().reuse, growth)?;
        warnings.extend(statistics::follow_fit(&self.model, &mut plan, fit, growth)?);
        self.validate(&mut plan.bound)?;
        plan.bound = with_recalled_history(&plan.bound, &plan.given);
        warnings.extend(self.doubts(&plan, fit, &redrawn));
        if self.purpose == Purpose::Prediction {
            warnings.extend(self.ignored_values(&plan));
        }
        let hint = "Only a fitted value can stand in for it: keep it in the trace, with the same \
                    labels or extents, and do not redraw it";
        let mut prepared = self.checked(plan, shown, seed, hint, warnings)?;
        if !growth.points.is_empty() {
            prepared.views = View::of_outputs(&prepared.plan, &prepared.shown, &growth.points);
        }
        Ok(prepared)
    }

    fn inherit(
        &self,
        model: &ErasedModel,
        matcher: &Matcher<'_>,
        is_fitted: impl Fn(usize) -> bool,
    ) -> Result<Inherited> {
        let info = matcher.bound.info;
        let is_computed = |v: usize| !is_fitted(v) || info.variables[v].axes.iter().any(|a| matcher.growth.allows(a));
        let outputs = self.outputs(|v| match self.purpose {
            Purpose::Replication => info.variables[v].role.is_observed(),
            _ => is_computed(v),
        })?;
        let needed = info.ancestry(outputs, is_computed);
        let among = |test: &dyn Fn(usize) -> bool| (0..needed.len()).map(|v| needed[v] && test(v)).collect();
        Heir { model, matcher, fitted: among(&is_fitted), computed: among(&is_computed) }.inherit()
    }

    /// Checks the data again, if it now has the fit's labels or pins.
    pub(super) fn validate(&self, bound: &mut Arc<Bound>) -> Result<()> {
        if Arc::ptr_eq(bound, &self.model.bound) {
            return Ok(());
        }
        let (failures, info) = ((self.model.binding().validate)(bound), bound.info);
        for ((check, _), message) in failures.found.iter().zip(failures.messages(info)) {
            match info.checks[*check].kind {
                CheckKind::Invalid => {
                    let message = match self.purpose {
                        Purpose::Prior => message,
                        _ => format!("with the fit's labels and pinned values, {message}"),
                    };
                    return Err(Error::new(ErrorKind::Data, message));
                }
                CheckKind::NeedsObserved(variable) => Bound::edit(bound).needs_observed.push(variable),
                _ => {}
            }
        }
        Ok(())
    }

    /// Looks up only what the outputs lead to, so the trace may lack or misfit the rest.
    fn gather(
        &self,
        matcher: &Matcher<'_>,
        outputs: &[usize],
        is_fitted: impl Fn(usize) -> bool,
    ) -> Result<Vec<Option<Given>>> {
        let variables = matcher.bound.info.variables;
        let posterior = matcher.fit.group("posterior")?;
        // What is never looked up still counts as held, which shields its parents from potentials.
        let held = |v: usize| is_fitted(v).then(|| Given::whole(Vec::new()));
        let mut given: Vec<_> = (0..variables.len()).map(held).collect();
        for (variable, mut values) in self.held(matcher.bound)? {
            let axes = variables[variable].axes;
            if self.purpose == Purpose::Replication
                || matcher.growth.time_axis(axes).is_some()
                || matcher.growth.has_points(axes)
            {
                values.fitted = matcher.fitted_gaps(variable, &values.constant)?;
            }
            given[variable] = Some(values);
        }
        for (variable, values) in &self.fixed {
            let is_single =
                self.interventions.iter().any(|own| own.name == variables[*variable].name && own.is_single());
            given[*variable] = Some(matcher.placed(&self.model.bound, *variable, (values, is_single), posterior)?);
        }
        let mut seen = vec![false; given.len()];
        let mut pending: Vec<usize> = outputs.iter().rev().copied().collect();
        while let Some(variable) = pending.pop() {
            if std::mem::replace(&mut seen[variable], true) {
                continue;
            }
            if is_fitted(variable) {
                given[variable] = Some(matcher.reuse(variable, posterior)?);
            } else if variables[variable].role.is_observed() && given[variable].is_none() {
                given[variable] = self.kept_observations(matcher, variable)?;
            }
            if !given[variable].as_ref().is_some_and(|given| given.is_whole) {
                pending.extend(variables[variable].parents);
            }
        }
        Ok(given)
    }

    fn redrawn(&self) -> Result<Vec<usize>> {
        let info = self.model.bound.info;
        let find = |name: &String| match info.variable_named(name) {
            Some(v) if info.variables[v].role == (Role::Deterministic { pinned: false }) => {
                let inputs = info.random_inputs([v]).into_iter();
                Err(refusal(format!(
                    "`{name}` is a deterministic, which is always recomputed. To change it, redraw \
                     what it is computed from: {}",
                    quoted_list(inputs.map(|input| info.variables[input].name))
                )))
            }
            Some(variable) => Ok(variable),
            None => {
                let storable = |v: usize| is_storable(&info.variables[v]);
                Err(refusal(no_such_variable(info, name, "latent", storable)))
            }
        };
        self.redraw.iter().map(find).collect()
    }

    fn growth(&self) -> Result<Growth> {
        let info = self.model.bound.info;
        let find = |name: &String| {
            let lack = format!("{} has no dimension", info.name);
            let found = info.dims.iter().position(|dim| dim == name);
            found.ok_or_else(|| unknown(&lack, name, info.dims.iter().copied()))
        };
        let uses = self.model.statistics().reuse.uses;
        Ok(Growth {
            groups: self.new_groups.iter().map(find).collect::<Result<_>>()?,
            time: self.forecast.as_ref().map(find).transpose()?,
            points: Vec::new(),
            conditional: uses.iter().filter(|found| found.1 == Use::Conditional).map(|found| found.0).collect(),
        })
    }

    fn kept_observations(&self, matcher: &Matcher<'_>, variable: usize) -> Result<Option<Given>> {
        let info = &matcher.bound.info.variables[variable];
        if self.redraw.iter().any(|name| name == info.name) {
            return Ok(None);
        }
        if matcher.growth.has_points(info.axes) {
            return matcher.observations_at_fitted_points(variable);
        }
        if matcher.growth.time_axis(info.axes).is_some() {
            return matcher.history(variable);
        }
        let fitted = match (self.purpose, matcher.bound.observations(variable)) {
            (Purpose::Replication, Some(values)) if !self.follows[variable] => matcher.fitted_gaps(variable, values)?,
            _ => None,
        };
        Ok(fitted.map(|fitted| Given { constant: Vec::new(), fitted: Some(fitted), is_whole: false }))
    }

    /// What is well defined, but seldom what was meant.
    fn doubts(&self, plan: &Plan, fit: &Trace, redrawn: &[usize]) -> Vec<String> {
        let (bound, info) = (&*plan.bound, plan.bound.info);
        let kept =
            || info.latents().filter(|&v| plan.needed[v] && !plan.is_open(v) && !self.is_fixed(info.variables[v].name));
        let mut doubts = self.unfollowed(kept());
        for variable in kept() {
            let own = &info.variables[variable];
            let inputs = info.random_inputs(own.parents.iter().copied());
            if let Some(&parent) = inputs.iter().find(|v| redrawn.contains(v)) {
                doubts.push(format!(
                    "`{}` keeps its fitted values, so it does not follow the redrawn `{}`: redraw \
                     it too if it should",
                    own.name, info.variables[parent].name
                ));
            }
            let dims = own.axes.iter().filter_map(|axis| axis.dim());
            for dim in dims.filter(|&dim| self.model.bound.labels[dim].is_none() && self.forecast.is_none()) {
                if let Some(data) = changed_data(bound, fit, dim, |name| !self.intervenes_on(name)) {
                    doubts.push(format!(
                        "`{0}` keeps its fitted values, by position along `{1}`, although `{data}` \
                         has changed along `{1}`. If these are new units, `.redraw([{0:?}])`",
                        own.name, info.dims[dim]
                    ));
                }
            }
        }
        doubts.dedup();
        doubts
    }
}

/// Elements with no `~`, such as first lags, are read from the data, so history must be there too.
fn with_recalled_history(bound: &Arc<Bound>, given: &[Option<Given>]) -> Arc<Bound> {
    let is_absent = |&v: &usize| bound.info.variables[v].role.is_observed() && bound.observations(v).is_none();
    let recall = |v: usize| Some((v, given[v].as_ref()?.constant.clone()));
    let recalled: Vec<_> = (0..given.len()).filter(is_absent).filter_map(recall).collect();
    if recalled.is_empty() { bound.clone() } else { Arc::new(bound.with_observed(recalled)) }
}

/// Whether prediction takes a variable from the trace.
fn is_storable(variable: &VariableInfo) -> bool {
    matches!(variable.role, Role::Latent | Role::Deterministic { pinned: true })
        && variable.treatment != Treatment::Generated
}

/// Constant data along a dimension that differs from the fit's, among that which `counts`.
fn changed_data(bound: &Bound, fit: &Trace, dim: usize, counts: impl Fn(&str) -> bool) -> Option<&'static str> {
    let stored = fit.find("constant_data")?;
    let mut pairs = bound.info.data.iter().zip(&bound.data);
    let changed = pairs.find(|(info, values)| {
        let differs = |array: &Array| {
            let stored = array.values();
            let same = |at: usize| stored.real(at).total_cmp(&values[at]).is_eq() || values[at].is_nan();
            stored.len() == values.len() && !(0..values.len()).all(same)
        };
        counts(info.name) && info.axes.iter().any(|axis| spans(axis, dim)) && stored.get(info.name).is_ok_and(differs)
    });
    changed.map(|(info, _)| info.name)
}

impl Matcher<'_> {
    /// An intervention's values, which lie along the labels of `own`. Unless they are a single one for all, the fit's other
    /// groups keep their draws.
    fn placed(
        &self,
        own: &Bound,
        variable: usize,
        (values, is_single): (&[f64], bool),
        posterior: &Group,
    ) -> Result<Given> {
        let info = &own.info.variables[variable];
        if self.growth.has_points(info.axes) && !is_single {
            let name = info.name;
            return Err(refusal(format!("`{name}` cannot be intervened on along the new points of a process")));
        }
        let labels = |dim: usize| own.labels[dim].as_deref().zip(self.bound.labels[dim].as_deref());
        let codes = if let Element::Index(dim) = info.element { labels(dim).map(|(a, b)| places(a, b)) } else { None };
        let recoded = |value: f64| codes.as_ref().and_then(|codes| codes[value as usize]).map_or(value, |at| at as f64);
        let rest = values.first().filter(|_| is_single).map_or(f64::NAN, |&value| recoded(value));
        let mut constant = vec![rest; self.bound.size(variable)];
        for (to, from) in Alignment::between(self.bound, own, info.axes).columns() {
            constant[to] = recoded(values[from]);
        }
        let is_whole = !constant.iter().any(|value| value.is_nan());
        if is_whole || !is_storable(info) {
            return Ok(Given { constant, fitted: None, is_whole });
        }
        let mut rest = self.reuse(variable, posterior)?;
        if let Some(Fitted { width, columns, .. }) = &mut rest.fitted {
            let columns = columns.get_or_insert_with(|| (0..*width).map(|at| (at, at)).collect());
            columns.retain(|&(to, _)| constant[to].is_nan());
        }
        Ok(Given { constant, is_whole: true, ..rest })
    }

    /// The fitted draws of a latent or a pinned deterministic.
    fn reuse(&self, variable: usize, posterior: &Group) -> Result<Given> {
        let name = self.bound.info.variables[variable].name;
        if !posterior.find(name).is_some_and(Array::is_sampled) {
            return Err(refusal(format!(
                "the trace has no draws of `{name}`, only of {}. Use the name that the fit has, or \
                 `.redraw([{name:?}])` to make it afresh from this model",
                quoted_list(posterior.variables())
            )));
        }
        let array = posterior.get(name)?;
        let alignment = self.align(variable, array)?;
        let (values, width, draws) = (array.values(), array.draw_size(), array.shape()[1]);
        // The kernel would take a NaN for an element to draw.
        for (position, chain) in posterior.chains().iter().enumerate() {
            let start = position * draws * width;
            if let Some(at) = (0..chain.draws * width).find(|at| values.real(start + at).is_nan()) {
                return Err(refusal(format!(
                    "the trace has no value of `{}` in chain {}, draw {}",
                    array.element_name(at % width),
                    chain.number,
                    at / width
                )));
            }
        }
        let columns = (!alignment.is_identity()).then(|| alignment.columns());
        Ok(Given {
            constant: Vec::new(),
            is_whole: (columns.as_ref()).is_none_or(|found| found.len() == self.bound.size(variable)),
            fitted: Some(Fitted { values: array.fetch()?, width, columns }),
        })
    }
}
