//! A variable whose sampler is under test, with all that it depends on held at a point.

use std::ops::Range;

use ppl_abi::{Element, Role, Treatment};

use super::request::CheckRequest;
use super::support::{complete, values_at};
use crate::backends::choice::Backend;
use crate::backends::forward::plan::{Given, Plan};
use crate::base::error::Result;
use crate::program::bound::Bound;
use crate::program::kernels::{Frame, Scratch};
use crate::run::forward::draw_all;
use crate::run::initial::plan::Plan as StartPlan;
use crate::run::initial::start::ChainStart;
use crate::run::initial::starter::draw_start;

/// A latent with coordinates is drawn and scored on its unconstrained scale, and any other variable as it is.
pub(super) struct Subject<'a> {
    check: &'a CheckRequest,
    point: &'a ChainStart,
    variable: usize,
    /// Its observations have no gaps.
    bound: Bound,
    position: Vec<f64>,
    /// The values of the variables that have no coordinates.
    given: Vec<Vec<f64>>,
    /// Sets of elements that are independent of one another, and are scored apart.
    pub units: Vec<Vec<usize>>,
    /// The event of each unit, unless the variable is scored as a whole.
    events: Option<Vec<usize>>,
    pointwise: Vec<Vec<f64>>,
    terms: Vec<f64>,
    scratch: Scratch<f64>,
}

impl<'a> Subject<'a> {
    pub fn new(check: &'a CheckRequest, point: &'a ChainStart, variable: usize) -> Self {
        let original = check.bound();
        let info = original.info;
        let (bound, position) = complete(original, &point.position, |v| values_at(original, point, v));
        let mut subject = Self {
            check,
            point,
            variable,
            units: vec![(0..bound.coordinates(variable)).collect()],
            bound,
            position,
            given: (0..info.variables.len()).map(|v| values_at(original, point, v)).collect(),
            events: None,
            pointwise: vec![Vec::new(); info.variables.len()],
            terms: vec![0.0; info.terms.len()],
            scratch: Scratch::default(),
        };
        let own = &info.variables[variable];
        if own.role == Role::Latent && !subject.is_latent() {
            subject.units = vec![(0..original.size(variable)).collect()];
        } else if own.role != Role::Latent {
            subject.pointwise[variable] = vec![f64::NAN; original.size(variable)];
            subject.evaluate();
            let shape = original.shape(own.axes);
            let width: usize = shape[shape.len() - own.event_axes..].iter().product();
            let scores = &subject.pointwise[variable];
            let events: Vec<usize> = (0..scores.len()).filter(|&e| !scores[e].is_nan()).collect();
            let elements = events.iter().map(|event| event * width..(event + 1) * width);
            if info.random_inputs(own.parents.iter().copied()).contains(&variable) {
                subject.units = vec![elements.flatten().collect()];
            } else {
                subject.units = elements.map(Range::collect).collect();
                subject.events = Some(events);
            }
        }
        subject.units.retain(|unit| !unit.is_empty());
        subject
    }

    pub fn element(&self) -> Element {
        self.bound.info.variables[self.variable].element
    }

    /// Whether it is a latent with coordinates.
    pub fn is_latent(&self) -> bool {
        let own = &self.bound.info.variables[self.variable];
        own.role == Role::Latent && own.treatment == Treatment::Moved
    }

    /// Whether a number can be stored in the variable at all.
    pub fn admits(&self, value: f64) -> bool {
        match self.element() {
            Element::Index(dim) => (0.0..self.bound.dims[dim] as f64).contains(&value),
            Element::Bool => value == 0.0 || value == 1.0,
            _ => value.is_finite(),
        }
    }

    /// Independent draws, less those that failed. Each `purpose` gives others.
    pub fn draw(&self, purpose: &str, count: usize) -> Result<Vec<Vec<f64>>> {
        let (check, variable) = (self.check, self.variable);
        let bound = check.evaluators.bound();
        let mut draws: Vec<Vec<f64>> = if self.is_latent() {
            let plan = StartPlan::redrawing(bound, &self.point.position, &[variable]);
            let draw = |index| {
                let (start, _) = draw_start(&check.model, &plan, check.seed, purpose, index)?;
                Ok(start.position[bound.offsets[variable]..bound.offsets[variable + 1]].to_vec())
            };
            (0..count).map(draw).collect::<Result<_>>()?
        } else {
            let given = bound.info.variables.iter().enumerate().map(|(v, info)| {
                let is_held = v != variable && !info.role.is_deterministic();
                is_held.then(|| Given::whole(values_at(bound, self.point, v)))
            });
            let (streams, chains) = ((check.seed, purpose), Plan::single_chain(count));
            let plan = Plan::new(bound.clone(), streams, given.collect(), vec![variable], chains);
            let array = draw_all(&check.model, Backend::Scalar, &plan)?.0.remove(0);
            array.chunks(bound.size(variable)).map(<[f64]>::to_vec).collect()
        };
        draws.retain(|draw| draw.iter().all(|&value| self.admits(value)));
        Ok(draws)
    }

    /// Each unit's log density.
    pub fn score(&mut self, values: &[f64]) -> Vec<f64> {
        let info = self.bound.info;
        match info.variables[self.variable].role {
            Role::Observed(data) => self.bound.data[data].copy_from_slice(values),
            _ if self.is_latent() => {
                self.position[self.bound.offsets[self.variable]..][..values.len()].copy_from_slice(values)
            }
            _ => {}
        }
        values.clone_into(&mut self.given[self.variable]);
        self.evaluate();
        match &self.events {
            Some(events) => events.iter().map(|&e| self.pointwise[self.variable][e]).collect(),
            None => {
                let pairs = info.terms.iter().zip(&self.terms);
                let own = pairs.filter(|(term, _)| term.variable == Some(self.variable));
                vec![own.map(|(_, value)| value).sum()]
            }
        }
    }

    fn evaluate(&mut self) {
        self.terms.fill(0.0);
        let (position, given, values, terms) =
            (&self.position[..], &self.given[..], &mut self.pointwise[..], &mut self.terms[..]);
        let frame = Frame { position, given, values, terms, ..Frame::default() };
        self.check.model.reference().score_jointly(&self.bound, frame, &mut self.scratch);
    }
}
