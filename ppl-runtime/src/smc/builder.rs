//! The options of SMC, and the trace that it makes.

use std::time::Instant;

use super::moves::PriorKernel;
use super::run::{Outcome, Runner};
use crate::density::DensitySource;
use crate::initial::{Initialiser, fresh_seed};
use crate::model::Model;
use crate::model::bound::Bound;
use crate::model::info::Drawable;
use crate::record::Recorder;
use crate::sample::{identity, progress};
use crate::trace::{Chain, ChainStatus, DataType, Group, Layout};
use crate::{Backend, Error, ErrorKind, Gradient, Result, Trace, memory};

/// Options for [`Model::smc`].
#[derive(Clone)]
#[must_use = "nothing is sampled until `run` is called"]
pub struct Smc {
    pub(super) initialiser: Initialiser,
    pub(super) density: DensitySource,
    pub(super) prior: PriorKernel,
    recorder: Recorder,
    pub(super) particles: usize,
    chains: usize,
    pub(super) ess_share: f64,
    seed: Option<u64>,
    pub(super) backend: Backend,
    pub(super) gradient: Gradient,
    variables: Option<Vec<String>>,
    log_likelihood: bool,
    log_prior: bool,
    quiet: bool,
}

/// Fewer particles cannot tell the scales of the moves.
const FEWEST_PARTICLES: usize = 16;

/// Runs whose log marginal likelihoods spread more than this have not settled it.
const WIDEST_SPREAD: f64 = 1.0;

impl Smc {
    pub(crate) fn new<M: Model>(model: &M) -> Self {
        Self {
            initialiser: Initialiser::new(model),
            density: DensitySource::new(model),
            prior: M::prior_density::<f64>,
            recorder: Recorder::new(model),
            particles: 2000,
            chains: 4,
            ess_share: 0.6,
            seed: None,
            backend: Backend::default(),
            gradient: Gradient::default(),
            variables: None,
            log_likelihood: false,
            log_prior: false,
            quiet: false,
        }
    }

    /// The number of particles in each chain, which become its draws. 2000 by default.
    pub fn particles(mut self, particles: usize) -> Self {
        self.particles = particles;
        self
    }

    /// The number of independent runs, 4 by default. Their agreement is the check on the result.
    pub fn chains(mut self, chains: usize) -> Self {
        self.chains = chains;
        self
    }

    /// The effective share of the particles that each step in temperature keeps, 0.6 by default.
    /// A larger share takes more and smaller steps, and is more accurate.
    pub fn ess_share(mut self, share: f64) -> Self {
        self.ess_share = share;
        self
    }

    /// Fixes the result. Without a seed, each run differs, and records the seed that it took.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Chooses where the density is computed.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = backend;
        self
    }

    /// Chooses how the posterior's gradient is made.
    pub fn gradient(mut self, gradient: Gradient) -> Self {
        self.gradient = gradient;
        self
    }

    /// Keeps only these latents and deterministics.
    pub fn variables(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names = names.into_iter().map(|name| name.as_ref().to_owned());
        self.variables = Some(names.collect());
        self
    }

    /// Whether to keep the pointwise log likelihood.
    pub fn log_likelihood(mut self, on: bool) -> Self {
        self.log_likelihood = on;
        self
    }

    /// Whether to keep each latent's log prior, which has no Jacobian.
    pub fn log_prior(mut self, on: bool) -> Self {
        self.log_prior = on;
        self
    }

    /// Whether to keep a bad verdict off the standard error stream.
    pub fn quiet(mut self, on: bool) -> Self {
        self.quiet = on;
        self
    }

    /// Equally weighted draws. In `sample_stats`, `log_marginal_likelihood` holds each chain's
    /// estimate at every draw, and `lp` the log density.
    pub fn run(self) -> Result<Trace> {
        let began = Instant::now();
        let bound = self.density.bound();
        let seed = self.seed.unwrap_or_else(fresh_seed);
        self.validate(bound)?;
        let mut runner = Runner::new(&self, seed)?;
        let mut recorder = self.recorder.clone();
        if let Some(names) = &self.variables {
            recorder = recorder.only(names)?;
        }
        if self.log_likelihood {
            recorder = recorder.with_log_likelihood();
        }
        if self.log_prior {
            recorder = recorder.with_log_prior();
        }
        let mut output = Output::new(&self, recorder)?;
        if !self.quiet {
            progress::note_if_unoptimised();
        }
        for chain in 0..self.chains {
            match runner.run(chain) {
                Ok(outcome) => output.add(seed, outcome),
                Err(error) if chain == 0 => return Err(bound.warnings.explain(error)),
                Err(error) => {
                    let message = format!("chain {chain} failed: {error}");
                    let status = ChainStatus::Failed(error.to_string());
                    output.chains.push(Chain::new(chain, 0, status));
                    let trace = output.into_trace(&self, seed, began);
                    return Err(Error::new(error.kind(), message).with_trace(trace));
                }
            }
        }
        let trace = output.into_trace(&self, seed, began);
        if !self.quiet && !trace.verdict().is_ok() {
            progress::say(&trace.verdict().to_string());
        }
        Ok(trace)
    }

    fn validate(&self, bound: &Bound) -> Result<()> {
        let refuse = |message: String| Err(Error::new(ErrorKind::Request, message));
        if self.particles < FEWEST_PARTICLES || self.chains == 0 {
            return refuse(format!(
                "SMC needs at least one chain of {FEWEST_PARTICLES} particles, but was given {} of {}",
                self.chains, self.particles
            ));
        }
        if !(0.01..=0.99).contains(&self.ess_share) {
            let share = self.ess_share;
            return refuse(format!("`ess_share` must be from 0.01 to 0.99, not {share}"));
        }
        let info = bound.info;
        for variable in (0..info.variables.len()).filter(|&v| bound.coordinates(v) > 0) {
            let own = &info.variables[variable];
            let inputs = info.random_inputs(own.parents.iter().copied());
            let unknown = inputs.into_iter().find(|&v| bound.coordinates(v) > 0);
            match (own.draw, unknown) {
                (Drawable::No(distribution), _) => {
                    return refuse(format!(
                        "SMC starts from the prior, but `{}` cannot be drawn, since {distribution} \
                         has no sampler. Give it a proper prior: under an improper one the marginal \
                         likelihood is not defined",
                        own.name
                    ));
                }
                (Drawable::GivenParents, Some(parent)) => {
                    return refuse(format!(
                        "SMC starts from the prior, which cannot be drawn exactly: `{}` is bounded \
                         or ordered without being renormalised, and the mass that is cut off \
                         depends on `{}`. Use `Truncated(..)` in place of #[bounds], or order a \
                         latent whose prior is fixed",
                        own.name, info.variables[parent].name
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The arrays of the trace, filled chain by chain.
struct Output {
    recorder: Recorder,
    posterior: Vec<(Layout, Vec<f64>)>,
    log_likelihood: Vec<(Layout, Vec<f64>)>,
    log_prior: Vec<(Layout, Vec<f64>)>,
    stats: Vec<(Layout, Vec<f64>)>,
    chains: Vec<Chain>,
    evidences: Vec<f64>,
    warnings: Vec<String>,
}

impl Output {
    fn new(options: &Smc, recorder: Recorder) -> Result<Self> {
        let bound = options.density.bound();
        let variables = recorder.variables().iter();
        let layouts: [Vec<Layout>; 4] = [
            variables.map(|&v| Layout::of_variable(bound, v)).collect(),
            recorder.pointwise().iter().map(|p| p.layout(bound)).collect(),
            recorder.priors().iter().map(|p| p.layout(bound)).collect(),
            ["log_marginal_likelihood", "lp"].map(|name| Layout::scalar(name, DataType::Real)).into(),
        ];
        let kept: usize = layouts.iter().flatten().map(Layout::size).sum();
        let working = 6.0 * (bound.dim() + 1) as f64;
        let bytes = 8.0 * options.particles as f64 * (options.chains as f64 * kept as f64 + working);
        let remedies = "Use fewer particles or chains, or keep fewer `.variables([..])`.";
        memory::require(bytes, "the particles", remedies)?;
        let buffer = |layout: Layout| {
            let values = Vec::with_capacity(options.chains * options.particles * layout.size());
            (layout, values)
        };
        let [posterior, log_likelihood, log_prior, stats] =
            layouts.map(|layouts| layouts.into_iter().map(buffer).collect());
        Ok(Self {
            warnings: recorder.warnings().collect(),
            recorder,
            posterior,
            log_likelihood,
            log_prior,
            stats,
            chains: Vec::new(),
            evidences: Vec::new(),
        })
    }

    fn add(&mut self, seed: u64, outcome: Outcome) {
        let (chain, recorder) = (self.chains.len(), &mut self.recorder);
        for (draw, particle) in outcome.particles.iter().enumerate() {
            recorder.record(particle.position, seed, chain, draw);
            for ((_, values), &variable) in self.posterior.iter_mut().zip(recorder.variables()) {
                values.extend(recorder.coded_values(variable));
            }
            for ((_, values), pointwise) in self.log_likelihood.iter_mut().zip(recorder.pointwise()) {
                values.extend_from_slice(&pointwise.values);
            }
            for ((_, values), prior) in self.log_prior.iter_mut().zip(recorder.priors()) {
                values.extend_from_slice(&prior.values);
            }
            self.stats[0].1.push(outcome.log_evidence);
            self.stats[1].1.push(particle.posterior);
        }
        self.chains.push(
            Chain::new(chain, outcome.particles.len(), ChainStatus::Complete)
                .with_attribute("log_marginal_likelihood", outcome.log_evidence)
                .with_attribute("inverse_temperatures", outcome.schedule)
                .with_attribute("acceptance_rates", outcome.acceptance),
        );
        self.evidences.push(outcome.log_evidence);
        let warnings = outcome.warnings.into_iter();
        (self.warnings).extend(warnings.map(|warning| format!("in chain {chain}, {warning}")));
    }

    fn into_trace(mut self, options: &Smc, seed: u64, began: Instant) -> Trace {
        let bound = options.density.bound();
        let count = self.evidences.len() as f64;
        let mean = self.evidences.iter().sum::<f64>() / count;
        let squares: f64 = self.evidences.iter().map(|x| (x - mean).powi(2)).sum();
        let spread = (squares / (count - 1.0)).sqrt();
        if spread > WIDEST_SPREAD {
            self.warnings.push(format!(
                "the chains' log marginal likelihoods have a standard deviation of {spread:.1}: use \
                 more particles, or a larger `ess_share`"
            ));
        }
        let (chains, draws) = (self.chains.len(), options.particles);
        let group = |name, arrays: Vec<(Layout, Vec<f64>)>| {
            let arrays = arrays.into_iter().map(|(layout, mut values)| {
                values.resize(chains * draws * layout.size(), f64::NAN);
                layout.draws(chains, draws, values)
            });
            Group::new(name).with_chains(self.chains.clone()).with_arrays(arrays)
        };
        let posterior = group("posterior", self.posterior).with_dimensions(bound);
        let posterior = identity::with_identity(posterior, &self.recorder)
            .with_attribute("model", bound.info.name)
            .with_attribute("sampler", "smc")
            .with_attribute("backend", options.backend.to_string())
            .with_attribute("gradient", options.gradient.to_string())
            .with_attribute("seed", seed)
            .with_attribute("ess_share", options.ess_share)
            .with_attribute("sampling_time", began.elapsed().as_secs_f64());
        let posterior = bound.warnings.of_fit().fold(posterior, Group::with_warning);
        Trace::new()
            .with_group(self.warnings.iter().fold(posterior, Group::with_warning))
            .with_group(group("sample_stats", self.stats))
            .with_group(group("log_likelihood", self.log_likelihood))
            .with_group(group("log_prior", self.log_prior))
            .with_data(bound)
    }
}
