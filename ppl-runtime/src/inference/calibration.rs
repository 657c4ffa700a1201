//! Simulation-based calibration (Talts and others, arXiv 1804.06788).

use std::sync::Arc;

use ppl_abi::{CheckKind, Role};
use ppl_math::random::{Stream, std_uniform};

use super::check::findings::verdict;
use super::predictive::request::{Purpose, Request};
use super::sampler::Sampler;
use crate::backends::choice::Backend;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::workers;
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::results::trace::groups::Trace;
use crate::run::initial::plan::Plan;
use crate::run::initial::starter::draw_start;
use crate::run::options::Options;

#[derive(Clone)]
pub(crate) struct CalibrationRequest {
    pub model: ErasedModel,
    pub simulations: usize,
    pub tune: usize,
    pub draws: usize,
    pub seed: u64,
    pub backend: Option<Backend>,
    pub sampler: Sampler,
}

/// The chance that a sound model fails.
const FALSE_ALARM: f64 = 1e-3;
/// Each rank is among every `THIN`-th draw, as the test takes them to be independent.
const THIN: usize = 8;
/// Each further element tested costs power, and elements of one variable tend to fail together.
const ELEMENTS_PER_VARIABLE: usize = 16;
const SIMULATIONS: std::ops::RangeInclusive<usize> = 20..=1_000_000;

impl CalibrationRequest {
    /// The model needs the capabilities of a Markov chain sampler and those of forward sampling.
    pub fn new(model: ErasedModel) -> Self {
        Self { model, simulations: 200, tune: 400, draws: 400, seed: 0, backend: None, sampler: Sampler::default() }
    }

    pub fn run(self) -> Result<()> {
        if !SIMULATIONS.contains(&self.simulations) || self.draws < 4 * THIN {
            let message = format!(
                "calibration needs from {} to {} simulations, each of at least {} draws",
                SIMULATIONS.start(),
                SIMULATIONS.end(),
                4 * THIN
            );
            return Err(Error::new(ErrorKind::Request, message));
        }
        let bound = &self.model.bound;
        let random = bound.info.variables.iter().filter(|v| !v.role.is_deterministic());
        let prior = Request {
            variables: Some(random.map(|variable| variable.name.to_owned()).collect()),
            backend: self.backend.unwrap_or_default(),
            seed: Some(self.seed),
            ..Request::new(self.model.clone(), Purpose::Prior)
        };
        let truths = prior.prior(self.simulations)?.into_trace()?;

        let mut quantities = Vec::new();
        for variable in bound.info.latents() {
            let size = bound.size(variable);
            let elements = (0..size).step_by(size.div_ceil(ELEMENTS_PER_VARIABLE).max(1));
            quantities.extend(elements.map(|element| (variable, element)));
        }
        let mut threads = vec![(); workers::available()];
        let ranks = workers::share(&mut threads, 0..self.simulations, |(), number| {
            self.simulate(&truths, number, &quantities)
                .map_err(|error| Error::new(error.kind(), format!("simulation {number} could not be fitted: {error}")))
        });
        let ranks = ranks.into_iter().collect::<Result<Vec<_>>>()?;

        let names = quantities.iter().map(|&(v, at)| (Some(v), format!("`{}`", bound.name_of(v, at))));
        let names: Vec<_> = names.chain([(None, "the log density".to_owned())]).collect();
        let (mut findings, mut reported) = (Vec::new(), Vec::new());
        for (place, (variable, name)) in names.iter().enumerate() {
            let ranks: Vec<f64> = ranks.iter().filter_map(|ranks| ranks.get(place).copied()).collect();
            if let Some(symptom) = symptom(&ranks, names.len()).filter(|_| !reported.contains(variable)) {
                reported.push(*variable);
                findings.push(format!(
                    "over {} simulations, the posterior of {name} is {symptom}. Run `check()` on any \
                     custom distribution, and look at the verdict of a fit: if it is bad, \
                     reparameterise or sample for longer",
                    ranks.len()
                ));
            }
        }
        verdict(bound, &findings)
    }

    /// The rank in (0, 1) of each quantity's true value, then that of the log density if it has one.
    fn simulate(&self, truths: &Trace, number: usize, quantities: &[(usize, usize)]) -> Result<Vec<f64>> {
        let original = &self.model.bound;
        let info = original.info;
        let mut truth = vec![Vec::new(); info.variables.len()];
        let mut observed = Vec::new();
        for (variable, own) in info.variables.iter().enumerate() {
            let array = match own.role {
                Role::Latent => truths.prior(own.name)?,
                Role::Observed(_) => truths.prior_predictive(own.name)?,
                Role::Deterministic { .. } => continue,
            };
            let size = original.size(variable);
            let mut values: Vec<f64> = (0..size).map(|at| array.values().real(number * size + at)).collect();
            if let Some(at) = values.iter().position(|value| !value.is_finite()) {
                let (name, value) = (original.name_of(variable, at), values[at]);
                let message = format!("the prior draw of `{name}` is {value}: narrow the priors");
                return Err(Error::new(ErrorKind::Check, message));
            }
            if own.role == Role::Latent {
                truth[variable] = values;
            } else {
                original.gaps(variable).for_each(|gap| values[gap] = f64::NAN);
                observed.push((variable, values));
            }
        }
        let bound = self.bind(observed)?;
        let key = Stream::new(self.seed, "calibration", "").key(0, number as u64);
        let (model, seed) = (self.model.with_bound(bound.clone()), Some(key[0].to_bits()));
        let Self { tune, draws, backend, .. } = *self;
        let options = Options { chains: Some(1), tune, draws, seed, backend, quiet: true, ..Options::default() };
        let fit = self.sampler.sample(model.clone(), options)?;

        let mut ranks = Vec::new();
        let mut rank = |truth: f64, draw: &dyn Fn(usize) -> f64| {
            let draws = (0..self.draws).step_by(THIN).map(draw);
            ranks.push(uniform_rank(truth, draws, std_uniform(key, ranks.len() as u64)));
        };
        for &(variable, element) in quantities {
            let values = fit.posterior(info.variables[variable].name)?.values();
            let size = bound.size(variable);
            rank(truth[variable][element], &|draw| values.real(draw * size + element));
        }
        // Parameters alone would rank uniformly even under a posterior that ignored the data.
        if info.latents().map(|v| bound.coordinates(v)).sum::<usize>() == bound.dim()
            && bound.gibbs_variables().next().is_none()
        {
            let plan = Plan::at_values(&bound, &truth);
            let (start, _) = draw_start(&model, &plan, 0, "start", 0)?;
            let terms = model.terms(&start.position);
            let densities = fit.sample_stats("lp")?.values();
            rank(terms.values.iter().sum(), &|draw| densities.real(draw));
        }
        Ok(ranks)
    }

    fn bind(&self, observed: Vec<(usize, Vec<f64>)>) -> Result<Arc<Bound>> {
        let mut bound = self.model.bound.with_observed(observed);
        let failed = self.model.binding().admit(&mut bound);
        if let Some((_, message)) = failed.iter().find(|(kind, _)| *kind == CheckKind::Invalid) {
            return Err(Error::new(ErrorKind::Check, message));
        }
        Ok(Arc::new(bound))
    }
}

/// A rank spread over its share of (0, 1), ties included, so that it is exactly uniform when
/// `truth` and the draws are exchangeable.
fn uniform_rank(truth: f64, draws: impl Iterator<Item = f64>, uniform: f64) -> f64 {
    let (mut below, mut tied, mut count) = (0.0, 1.0, 1.0);
    for draw in draws {
        let is_tie = (draw - truth).abs() <= 1e-12 * truth.abs() && truth.is_finite();
        below += f64::from(draw < truth && !is_tie);
        tied += f64::from(is_tie);
        count += 1.0;
    }
    (below + uniform * tied) / count
}

/// Neyman's smooth test on the first three Legendre polynomials, as one of `tests` such tests.
fn symptom(ranks: &[f64], tests: usize) -> Option<&'static str> {
    type Component = (fn(f64) -> f64, [&'static str; 2]);
    const COMPONENTS: [Component; 3] = [
        (|x| 3.0_f64.sqrt() * x, ["too high", "too low"]),
        (|x| 5.0_f64.sqrt() * (1.5 * x * x - 0.5), ["too wide", "too narrow"]),
        (|x| 7.0_f64.sqrt() * (2.5 * x * x - 1.5) * x, ["skewed wrongly"; 2]),
    ];
    let limit = (2.0 * (2.0 * (COMPONENTS.len() * tests) as f64 / FALSE_ALARM).ln()).sqrt();
    let scored = COMPONENTS.map(|(polynomial, symptoms)| {
        let sum: f64 = ranks.iter().map(|rank| polynomial(2.0 * rank - 1.0)).sum();
        let z = sum / (ranks.len() as f64).sqrt();
        (z.abs(), symptoms[usize::from(z > 0.0)])
    });
    // Ranks piled at one end raise every component, so the plainest one that is large speaks.
    let largest = scored.iter().fold(0.0, |most, (z, _)| z.max(most));
    let telling = scored.into_iter().find(|(z, _)| *z > 0.6 * largest);
    telling.filter(|_| largest > limit).map(|(_, symptom)| symptom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shape_of_ranks_has_its_symptom() {
        let shaped = |shape: fn(f64) -> f64| {
            let ranks: Vec<f64> = (0..400).map(|at| shape((at as f64 + 0.5) / 400.0)).collect();
            symptom(&ranks, 10)
        };
        assert_eq!(shaped(|u| u), None);
        assert_eq!(shaped(|u| 0.01 * u), Some("too high"));
        assert_eq!(shaped(f64::sqrt), Some("too low"));
        assert_eq!(shaped(|u| u * u * (3.0 - 2.0 * u)), Some("too narrow"));
        assert_eq!(shaped(|u| 0.25 + 0.5 * u), Some("too wide"));
        assert_eq!(symptom(&[], 10), None);
    }

    #[test]
    fn a_constant_ranks_uniformly() {
        assert_eq!(uniform_rank(1.0, [1.0; 3].into_iter(), 0.25), 0.25);
        assert_eq!(uniform_rank(1.0, [0.0, 2.0, 3.0].into_iter(), 0.5), 0.375);
    }
}
