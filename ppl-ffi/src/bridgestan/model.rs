//! What BridgeStan's functions do. Every array that comes in or goes out is in Stan's order.

use std::ffi::{CStr, CString};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use ppl_runtime::__foreign::Transforms;
use ppl_runtime::__private::{Role, Scratch, random};
use ppl_runtime::{Data, Result};

use super::layout::{Extras, Layout, Quantity};
use super::{curvature, json};
use crate::fields::refusal;
use crate::model::Model;
use crate::reply::c_string;
use crate::slots::Slots;
use crate::table::Table;
use crate::threads;

/// A seed and a count of its uses, so threads that share one never get the same draw.
pub struct Rng {
    seed: u64,
    uses: AtomicUsize,
}

impl Rng {
    pub(super) fn new(seed: u64) -> Self {
        Self { seed, uses: AtomicUsize::new(0) }
    }

    fn next(&self) -> (u64, usize) {
        (self.seed, self.uses.fetch_add(1, Ordering::Relaxed))
    }
}

/// How to choose the coordinates that are not given.
pub(super) struct Scatter {
    pub radius: f64,
    pub tries: i32,
    pub jacobian: bool,
}

pub struct StanModel {
    model: Model,
    transforms: Transforms,
    scratches: Slots<Scratch<f64>>,
    layout: Layout,
    pub(super) name: CString,
    pub(super) description: CString,
    /// By whether they have transformed parameters, and then generated quantities.
    names: [[OnceLock<CString>; 2]; 2],
    unconstrained_names: OnceLock<CString>,
}

impl StanModel {
    pub(super) fn bind(table: &'static Table, source: &str) -> Result<Self> {
        let model = threads::shared(|| Model::bind(table, &json::read_data(table.info, source)?))?;
        // Asking for no points finds out whether there is a density.
        (model.fitting()?.density)(&model.bound).try_logp_grad_batch(&[], &mut [], &mut [])?;
        let layout = Layout::new(&model.bound, &Vec::from_iter(model.recorded()))?;
        let name = table.info.name;
        let size = layout.size(Extras { transformed: true, generated: true });
        if i32::try_from(size).is_err() {
            return Err(refusal(format!("{name} has {size} values, which is more than BridgeStan can count")));
        }
        Ok(Self {
            name: c_string(name),
            description: c_string(&format!("{name}, compiled by ppl {}", env!("CARGO_PKG_VERSION"))),
            names: Default::default(),
            unconstrained_names: OnceLock::new(),
            transforms: (model.exploring()?.transforms)(&model.bound),
            scratches: Slots::new(),
            model,
            layout,
        })
    }

    pub(super) fn dim(&self) -> usize {
        self.layout.coordinates.len()
    }

    pub(super) fn size(&self, extras: Extras) -> usize {
        self.layout.size(extras)
    }

    pub(super) fn names(&self, extras: Extras) -> &CStr {
        let names = &self.names[usize::from(extras.transformed)][usize::from(extras.generated)];
        names.get_or_init(|| c_string(&self.layout.names(extras)))
    }

    pub(super) fn unconstrained_names(&self) -> &CStr {
        self.unconstrained_names.get_or_init(|| c_string(&self.layout.unconstrained_names(&self.model.bound)))
    }

    pub(super) fn logp_grad(&self, theta: &[f64], jacobian: bool) -> Result<(f64, Vec<f64>)> {
        let (position, mut gradient) = (self.in_own_order(theta), vec![0.0; self.dim()]);
        let mut logp = self.model.logp_grad_or_nan(&position, &mut gradient)?;
        if !jacobian && logp.is_finite() {
            let mut slopes = vec![0.0; self.dim()];
            let share = |scratch: &mut _| Ok(self.transforms.log_jacobian(&position, &mut slopes, scratch));
            logp -= self.scratches.with(|| Ok(Scratch::default()), share)?;
            gradient.iter_mut().zip(slopes).for_each(|(total, own)| *total -= own);
            if !logp.is_finite() {
                return Err(refusal("the log Jacobian is not finite here, so it cannot be left out"));
            }
        }
        Ok((logp, self.in_stan_order(&gradient)))
    }

    pub(super) fn hessian(&self, theta: &[f64], jacobian: bool) -> Result<Vec<f64>> {
        curvature::hessian(&mut |near| Ok(self.logp_grad(near, jacobian)?.1), theta)
    }

    pub(super) fn hessian_times(&self, vector: &[f64], theta: &[f64], jacobian: bool) -> Result<Vec<f64>> {
        curvature::product(&mut |near| Ok(self.logp_grad(near, jacobian)?.1), theta, vector)
    }

    pub(super) fn constrain(&self, theta: &[f64], extras: Extras, rng: Option<&Rng>) -> Result<Vec<f64>> {
        let (seed, draw) = match rng {
            _ if !extras.generated => (0, 0),
            Some(rng) => rng.next(),
            None => return Err(refusal("generated quantities need a random number generator")),
        };
        let mut point = vec![Vec::new(); self.model.bound.info().variables.len()];
        self.model
            .constrain(&self.in_own_order(theta), seed, draw, &mut |variable, own| point[variable].extend(own))?;
        let point = &point;
        Ok(self
            .layout
            .with(extras)
            .flat_map(|own| own.places().map(|at| point[own.variable][at] + own.first))
            .collect())
    }

    pub(super) fn unconstrain(&self, values: &[f64]) -> Result<Vec<f64>> {
        let mut values = values.iter().copied();
        let given = self.layout.parameters().map(|own| self.variable_with(own, own.places().zip(&mut values)));
        self.coordinates_of(given.collect(), &vec![0.0; self.dim()])
    }

    pub(super) fn unconstrain_json(&self, text: &str) -> Result<Vec<f64>> {
        let given = self.given_in(&json::parse(text)?)?;
        match self.layout.parameters().find(|own| given.iter().all(|(variable, _)| *variable != own.variable)) {
            Some(absent) => Err(refusal(format!("the JSON has no value for the parameter `{}`", absent.name))),
            None => self.coordinates_of(given, &vec![0.0; self.dim()]),
        }
    }

    pub(super) fn initialize(&self, text: &str, rng: &Rng, scatter: &Scatter) -> Result<Vec<f64>> {
        let Scatter { radius, tries, jacobian } = *scatter;
        if !(0.0..f64::INFINITY).contains(&radius) || tries < 1 {
            return Err(refusal(format!(
                "the radius must be finite and not negative, and the tries at least 1, but they are {radius} and {tries}"
            )));
        }
        let given = if text.is_empty() { Vec::new() } else { self.given_in(&json::parse(text)?)? };
        let mut fault = String::new();
        for _ in 0..tries {
            let (seed, draw) = rng.next();
            let key = random::key(seed, "start", "", 0, draw as u64);
            let uniform = |at| radius * (2.0 * random::std_uniform::<f64>(key, at as u64) - 1.0);
            // A given value may be outside bounds that are random, so its fault is worth another try too.
            match self.coordinates_of(given.clone(), &Vec::from_iter((0..self.dim()).map(uniform))) {
                Ok(theta) if self.logp_grad(&theta, jacobian)?.1.iter().all(|slope| slope.is_finite()) => {
                    return Ok(theta);
                }
                Ok(_) => "the log density or its gradient is not finite".clone_into(&mut fault),
                Err(error) => fault = error.to_string(),
            }
        }
        Err(refusal(format!("no start was found in {tries} tries. At the last, {fault}")))
    }

    fn given_in(&self, values: &Data) -> Result<Vec<(usize, Vec<f64>)>> {
        let mut given = Vec::new();
        for own in self.layout.parameters() {
            if let Some(elements) = json::elements_of(own, values)? {
                given.push(
                    self.variable_with(own, (0..).map(|element| own.place(element)).take(own.size()).zip(elements)),
                );
            }
        }
        Ok(given)
    }

    /// The whole variable of which `parameter` is all or part, with these values at these places.
    fn variable_with(&self, parameter: &Quantity, values: impl Iterator<Item = (usize, f64)>) -> (usize, Vec<f64>) {
        let bound = &self.model.bound;
        let mut whole = match bound.info().variables[parameter.variable].role {
            Role::Observed(data) => bound.data()[data].clone(),
            _ => vec![f64::NAN; parameter.size()],
        };
        values.for_each(|(place, value)| whole[place] = value);
        (parameter.variable, whole)
    }

    fn coordinates_of(&self, given: Vec<(usize, Vec<f64>)>, rest: &[f64]) -> Result<Vec<f64>> {
        Ok(self.in_stan_order(&self.transforms.unconstrain(given, rest)?))
    }

    fn in_stan_order(&self, own: &[f64]) -> Vec<f64> {
        self.layout.coordinates.iter().map(|&at| own[at]).collect()
    }

    fn in_own_order(&self, theta: &[f64]) -> Vec<f64> {
        let mut own = vec![0.0; self.dim()];
        self.layout.coordinates.iter().zip(theta).for_each(|(&at, &value)| own[at] = value);
        own
    }
}
