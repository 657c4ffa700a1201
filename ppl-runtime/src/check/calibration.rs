//! Simulation-based calibration (Talts and others, arXiv 1804.06788).

use std::sync::Arc;

use super::verdict;
use crate::initial::{Initialiser, Plan};
use crate::model::Model;
use crate::model::bound::Bound;
use crate::model::info::{CheckKind, Role};
use crate::model::kernels::Failures;
use crate::model::reference::Reference;
use crate::predictive::{ForwardSource, PriorPredictive};
use crate::random::{Stream, std_uniform};
use crate::{Backend, Error, ErrorKind, Result, Sampler, Trace, workers};

/// Options for [`Model::calibration`].
#[derive(Clone)]
#[must_use = "nothing is checked until `run` is called"]
pub struct Calibration {
    forward: ForwardSource,
    initialiser: Initialiser,
    reference: Reference,
    validate: fn(&Bound) -> Failures,
    prepare: fn(&Bound) -> Vec<Vec<f64>>,
    fit: fn(Arc<Bound>, &Self, u64) -> Result<Trace>,
    simulations: usize,
    tune: usize,
    draws: usize,
    seed: u64,
    backend: Option<Backend>,
    sampler: Sampler,
}

/// The chance that a sound model fails.
const FALSE_ALARM: f64 = 1e-3;
/// Each rank is among every `THIN`-th draw, as the test takes them to be independent.
const THIN: usize = 8;
/// Each further element tested costs power, and elements of one variable tend to fail together.
const ELEMENTS_PER_VARIABLE: usize = 16;
const SIMULATIONS: std::ops::RangeInclusive<usize> = 20..=1_000_000;

impl Calibration {
    pub(crate) fn new<M: Model>(model: &M) -> Self {
        Self {
            forward: ForwardSource::new(model),
            initialiser: Initialiser::new(model),
            reference: Reference::new(model),
            validate: M::validate,
            prepare: M::prepare,
            fit: |bound, options, seed| {
                let mut run = M::from_bound(bound).sample().sampler(options.sampler.clone());
                if let Some(backend) = options.backend {
                    run = run.backend(backend);
                }
                let run = run.chains(1).tune(options.tune).draws(options.draws);
                run.seed(seed).quiet(true).run()
            },
            simulations: 200,
            tune: 400,
            draws: 400,
            seed: 0,
            backend: None,
            sampler: Sampler::default(),
        }
    }

    /// How many data sets to simulate and fit, 200 by default. More find smaller faults.
    pub fn simulations(mut self, simulations: usize) -> Self {
        self.simulations = simulations;
        self
    }

    /// The warm-up of each fit, 400 by default.
    pub fn tune(mut self, tune: usize) -> Self {
        self.tune = tune;
        self
    }

    /// The draws of each fit, 400 by default.
    pub fn draws(mut self, draws: usize) -> Self {
        self.draws = draws;
        self
    }

    /// Picks other simulations. The default is 0, so a test does the same each time.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Chooses where the data is simulated and fitted.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = Some(backend);
        self
    }

    /// The sampler under test.
    pub fn sampler(mut self, sampler: Sampler) -> Self {
        self.sampler = sampler;
        self
    }

    /// Fails if the true values do not rank uniformly among their posterior draws. A sound model
    /// and sampler fail for about one seed in a thousand.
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
        let bound = &self.forward.bound;
        let random = bound.info.variables.iter().filter(|v| !v.role.is_deterministic());
        let prior = PriorPredictive::new(self.forward.clone())
            .variables(random.map(|variable| variable.name))
            .backend(self.backend.unwrap_or_default());
        let truths = prior.draws(self.simulations).seed(self.seed).run()?;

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
        let original = &self.forward.bound;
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
        let fit = (self.fit)(bound.clone(), self, key[0].to_bits())?;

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
        if info.latents().map(|v| bound.coordinates(v)).sum::<usize>() == bound.dim() {
            let plan = Plan::at_values(&bound, &truth);
            let (start, _) = self.initialiser.with_bound(bound.clone()).draw(&plan, 0, "start", 0)?;
            let kernel = self.reference.kernel;
            let terms = Reference { bound, kernel }.terms(&start.position);
            let densities = fit.sample_stats("lp")?.values();
            rank(terms.values.iter().sum(), &|draw| densities.real(draw));
        }
        Ok(ranks)
    }

    fn bind(&self, observed: Vec<(usize, Vec<f64>)>) -> Result<Arc<Bound>> {
        let mut bound = self.forward.bound.with_observed(observed);
        let mut failures = (self.validate)(&bound);
        (failures.found).retain(|(check, _)| bound.info.checks[*check].kind == CheckKind::Invalid);
        if let Some(message) = failures.messages(bound.info).first() {
            return Err(Error::new(ErrorKind::Check, message));
        }
        bound.cache = (self.prepare)(&bound);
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
