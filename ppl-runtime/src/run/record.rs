//! From an unconstrained point to the values that a trace keeps.

use ppl_abi::{Role, Treatment};
use ppl_math::random;

use crate::backends::choice::Backend;
use crate::backends::states::StateDrawer;
use crate::base::error::{Error, ErrorKind, Result, refuse};
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::program::info::Axis;
use crate::program::kernels::{Frame, Scratch};
use crate::program::names::no_such_variable;
use crate::results::trace::layout::Layout;
use crate::results::trace::values::DataType;

/// Turns points into the values of chosen variables, without allocating after the first.
pub(crate) struct Recorder {
    model: ErasedModel,
    chosen: Vec<usize>,
    needed: Vec<bool>,
    /// The variables of which the kernels draw some elements.
    drawn: Vec<usize>,
    /// Whether any of them is summed.
    draws_states: bool,
    /// For each variable, whether the last draw of it came near its `#[sum_to]`.
    near_cap: Vec<f64>,
    /// Whether `model` is a copy, whose held values are this recorder's to set.
    holds_its_own: bool,
    keys: Vec<[f64; 2]>,
    values: Vec<Vec<f64>>,
    pointwise: Vec<Pointwise>,
    priors: Vec<Pointwise>,
    events: Vec<Vec<f64>>,
    terms: Vec<f64>,
    record_scratch: Scratch<f64>,
    reference_scratch: Scratch<f64>,
    states: StateDrawer,
    joint_scratch: Scratch<f64>,
}

/// One observed variable's log likelihood, event by event.
#[derive(Clone, Debug)]
pub(crate) struct Pointwise {
    pub variable: usize,
    /// The axes that the variable's events run over.
    pub axes: &'static [Axis],
    /// Where some events are missing or have no `~`: the row-major positions of the others.
    /// `values` is then a vector with one entry for each of them.
    pub kept: Option<Vec<usize>>,
    pub values: Vec<f64>,
}

impl Pointwise {
    fn take_from(&mut self, events: &[Vec<f64>]) {
        for (place, value) in self.values.iter_mut().enumerate() {
            *value = events[self.variable][self.kept.as_ref().map_or(place, |kept| kept[place])];
        }
    }

    /// The variable's own axes, or else one axis whose labels name the events that were kept.
    pub fn layout(&self, bound: &Bound) -> Layout {
        let name = bound.info.variables[self.variable].name;
        let Some(kept) = &self.kept else {
            return Layout::of_axes(bound, name, self.axes, DataType::Real);
        };
        let label = |&event: &usize| bound.element_name(name, self.axes, event);
        let labels = Some(kept.iter().map(label).collect());
        Layout::scalar(name, DataType::Real).axis(&format!("{name}_observed"), kept.len(), labels)
    }
}

impl Recorder {
    /// Records every latent, deterministic, and observed variable that has gaps, for a fit on `backend`.
    pub fn new(model: &ErasedModel, backend: Backend) -> Self {
        let all = 0..model.bound.info.variables.len();
        Self::of(model.clone(), backend, all.filter(|&v| is_recordable(&model.bound, v)).collect(), true)
    }

    /// With `all_unknowns`, it also finds those that are neither chosen nor needed.
    fn of(model: ErasedModel, backend: Backend, chosen: Vec<usize>, all_unknowns: bool) -> Self {
        let bound = &model.bound;
        let info = bound.info;
        let count = info.variables.len();
        let is_wanted = |&v: &usize| match &info.variables[v] {
            own if own.treatment == Treatment::Moved => own.role == Role::Latent,
            own => all_unknowns || own.is_capped || own.treatment == Treatment::Gibbs,
        };
        let mut needed = info.ancestry((0..count).filter(is_wanted).chain(chosen.iter().copied()), |_| true);
        let has_unknowns = |v: usize| info.variables[v].role == Role::Latent || bound.gaps(v).next().is_some();
        let draws_states = info.treated(Treatment::Summed).any(|v| needed[v] && has_unknowns(v));
        if draws_states {
            info.treated(Treatment::Summed).for_each(|v| needed[v] = true);
        }
        let size = |v: usize| usize::from(needed[v] && bound.is_written(v)) * bound.size(v);
        let is_drawn = |v: usize| {
            info.variables[v].treatment.is_drawn_afterwards()
                || bound.coordinates(v) == 0 && bound.gaps(v).next().is_some()
        };
        Self {
            drawn: (0..count).filter(|&v| needed[v] && is_drawn(v)).collect(),
            draws_states,
            near_cap: vec![0.0; count],
            holds_its_own: false,
            keys: vec![[0.0; 2]; count],
            values: (0..count).map(|v| vec![0.0; size(v)]).collect(),
            pointwise: Vec::new(),
            priors: Vec::new(),
            events: vec![Vec::new(); count],
            terms: vec![0.0; info.terms.len()],
            record_scratch: Scratch::default(),
            reference_scratch: Scratch::default(),
            states: StateDrawer::new(backend),
            joint_scratch: Scratch::default(),
            model,
            chosen,
            needed,
        }
    }

    /// Records only the named variables, in the model's order.
    pub fn only(self, names: &[impl AsRef<str>]) -> Result<Self> {
        let bound = &self.model.bound;
        let mut chosen = Vec::new();
        for name in names.iter().map(AsRef::as_ref) {
            if bound.info.variable_named(name).is_some_and(|v| bound.is_sharded(bound.info.variables[v].axes)) {
                return refuse(format!(
                    "`{name}` runs along the sharded rows, so it cannot be kept: predict it from the fit"
                ));
            }
            let recordable = |v: usize| is_recordable(bound, v);
            let found = bound.info.variable_named(name).filter(|&v| recordable(v));
            chosen.push(found.ok_or_else(|| {
                let kind = "latent or deterministic";
                let message = no_such_variable(bound.info, name, kind, recordable);
                Error::new(ErrorKind::Request, message)
            })?);
        }
        chosen.sort_unstable();
        chosen.dedup();
        Ok(self.fresh(chosen))
    }

    fn fresh(&self, chosen: Vec<usize>) -> Self {
        Self {
            pointwise: self.pointwise.clone(),
            priors: self.priors.clone(),
            events: self.events.clone(),
            ..Self::of(self.model.clone(), self.states.backend(), chosen, !self.priors.is_empty())
        }
    }

    /// Also records the pointwise log likelihood. All observed data must be present.
    pub fn with_log_likelihood(mut self) -> Self {
        let bound = self.model.bound.clone();
        let variables = bound.info.variables;
        let observed = (0..variables.len()).filter(|&v| matches!(variables[v].role, Role::Observed(_)));
        // Which events have a likelihood depends on data alone, so any point shows them.
        const UNWRITTEN: u64 = 0x7ff8_0000_dead_beef;
        for variable in observed.clone() {
            self.events[variable] = vec![f64::from_bits(UNWRITTEN); bound.size(variable)];
        }
        self.score_events(&vec![0.0; bound.dim()]);
        self.pointwise.clear();
        for variable in observed {
            let events = &self.events[variable];
            let written = (0..events.len()).filter(|&event| events[event].to_bits() != UNWRITTEN);
            let kept: Vec<usize> = written.collect();
            let info = &variables[variable];
            let axes = &info.axes[..info.axes.len() - info.event_axes];
            let whole = kept.len() == bound.shape(axes).iter().product::<usize>();
            if !kept.is_empty() {
                self.pointwise.push(Pointwise {
                    variable,
                    axes,
                    values: vec![0.0; kept.len()],
                    kept: (!whole).then_some(kept),
                });
            }
        }
        self
    }

    /// The recorded variables, as positions in `ModelInfo::variables`.
    pub fn variables(&self) -> &[usize] {
        &self.chosen
    }

    /// Moves to a point: its coordinates, and then the values of any `#[gibbs]` variables. `seed`, `chain` and `draw`
    /// fix the draws of what is not sampled.
    pub fn record(&mut self, point: &[f64], seed: u64, chain: usize, draw: usize) {
        let (position, held) = point.split_at(self.model.bound.dim());
        if !held.is_empty() {
            if !std::mem::replace(&mut self.holds_its_own, true) {
                self.model = self.model.holding_its_own();
            }
            self.model.bound.hold(held);
        }
        let (bound, table) = (&self.model.bound, self.model.record());
        for &variable in &self.drawn {
            let name = bound.info.variables[variable].name;
            self.keys[variable] = random::key(seed, "gap", name, chain as u64, draw as u64);
        }
        let (needed, keys) = (&self.needed[..], &self.keys[..]);
        if self.draws_states {
            let frame =
                Frame { position, keys, values: &mut self.values, terms: &mut self.near_cap, ..Frame::default() };
            self.states.draw(&self.model, frame);
        }
        let frame = Frame { position, needed, keys, values: &mut self.values, ..Frame::default() };
        (table.kernel)(bound, frame, &mut self.record_scratch);
        if !self.pointwise.is_empty() || !self.priors.is_empty() {
            self.score_events(position);
        }
    }

    /// The log priors are those of the values that were drawn, and the log likelihood that of the summed model.
    fn score_events(&mut self, position: &[f64]) {
        if !self.priors.is_empty() {
            self.priors.iter().for_each(|prior| self.events[prior.variable].fill(0.0));
            let (given, values, terms) = (&self.values[..], &mut self.events[..], &mut self.terms[..]);
            self.model.reference().score_jointly(
                &self.model.bound,
                Frame { position, given, values, terms, ..Frame::default() },
                &mut self.joint_scratch,
            );
            self.priors.iter_mut().for_each(|prior| prior.take_from(&self.events));
        }
        if self.priors.is_empty() || !self.pointwise.is_empty() && !self.model.bound.info.has_only_coordinates() {
            let frame = Frame { position, values: &mut self.events, terms: &mut self.terms, ..Frame::default() };
            (self.model.reference().kernel)(0.0, &self.model.bound, frame, &mut self.reference_scratch);
        }
        self.pointwise.iter_mut().for_each(|pointwise| pointwise.take_from(&self.events));
    }

    /// For each variable with a `#[sum_to]`: its position, and 1 if the last draw came near that cap.
    pub fn near_caps(&self) -> impl Iterator<Item = (usize, f64)> {
        let variables = self.model.bound.info.variables;
        self.near_cap.iter().copied().enumerate().filter(|&(variable, _)| variables[variable].is_capped)
    }

    /// A recorded variable's row-major values at the last point.
    pub fn values(&self, variable: usize) -> &[f64] {
        &self.values[variable]
    }

    /// The same as a trace holds them.
    pub fn coded_values(&self, variable: usize) -> impl Iterator<Item = f64> {
        self.model.bound.coded(variable, &self.values[variable])
    }

    /// The pointwise log likelihood at the last point; empty unless it was asked for.
    pub fn pointwise(&self) -> &[Pointwise] {
        &self.pointwise
    }

    /// Says so where a partly missing row is left out of the pointwise log likelihood.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let bound = &self.model.bound;
        let scored = (0..self.events.len()).filter(|&v| !self.events[v].is_empty());
        scored.filter_map(move |variable| {
            let (info, values) = (&bound.info.variables[variable], bound.observations(variable)?);
            let (rows, row) = info.axes.split_at(info.axes.len() - info.event_axes);
            let kept = match self.pointwise.iter().find(|pointwise| pointwise.variable == variable) {
                Some(pointwise) => pointwise.kept.as_deref()?,
                None => &[],
            };
            let is_partial = |row: &[f64]| row.iter().any(|x| x.is_nan()) && !row.iter().all(|x| x.is_nan());
            let mut events = values.chunks(bound.shape(row).iter().product()).enumerate();
            let (first, _) = events.find(|(event, row)| is_partial(row) && kept.binary_search(event).is_err())?;
            let mut terms = bound.info.terms.iter().filter(|term| term.variable == Some(variable));
            let is_summed = |&v: &usize| bound.info.variables[v].treatment == Treatment::Summed;
            let remedy =
                match terms.any(|term| bound.info.random_inputs(term.reads.iter().copied()).iter().any(is_summed)) {
                    true => "they read a summed latent. Write that sum with `Mixture`",
                    false => "give their distribution a `fn marginal(x)`",
                };
            let row = bound.element_name(info.name, rows, first);
            Some(format!("partly missing rows such as `{row}` have no pointwise log likelihood: {remedy}"))
        })
    }

    /// Also records the log prior of every latent, without its Jacobian.
    pub fn with_log_prior(mut self) -> Self {
        let bound = self.model.bound.clone();
        for variable in bound.info.latents().filter(|&variable| bound.size(variable) > 0) {
            let info = &bound.info.variables[variable];
            let axes = &info.axes[..info.axes.len() - info.event_axes];
            let values = vec![0.0; bound.shape(axes).iter().product()];
            self.events[variable] = values.clone();
            self.priors.push(Pointwise { variable, axes, kept: None, values });
        }
        self.fresh(self.chosen.clone())
    }

    pub fn model(&self) -> &ErasedModel {
        &self.model
    }

    /// The log priors at the last point; empty unless they were asked for.
    pub fn priors(&self) -> &[Pointwise] {
        &self.priors
    }
}

impl Clone for Recorder {
    fn clone(&self) -> Self {
        self.fresh(self.chosen.clone())
    }
}

fn is_recordable(bound: &Bound, variable: usize) -> bool {
    let info = &bound.info.variables[variable];
    !bound.is_sharded(info.axes) && (!info.role.is_observed() || bound.gaps(variable).next().is_some())
}
