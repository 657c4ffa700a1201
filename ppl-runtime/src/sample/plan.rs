//! A request, checked and resolved: which chains run, and what the trace will hold.

use std::sync::Arc;

use super::builder::{MOST_CHAINS, Options, Sampling, Starts};
use super::stats::STATS;
use super::{identity, refuse};
use crate::density::{DensitySource, Evaluator};
use crate::initial::{ChainStart, Starter};
use crate::model::bound::Bound;
use crate::model::info::Role;
use crate::record::Recorder;
use crate::store::{Stream, StreamGroup};
use crate::trace::provenance::FINGERPRINT;
use crate::trace::{Group, Layout};
use crate::{Backend, Gradient, Initvals, Result};

/// The most draws in a chain, warm-up included.
const MOST_DRAWS: usize = u32::MAX as usize;

/// What a group of the trace holds for each of its draws.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Variables,
    Stats,
    LogLikelihood,
    LogPrior,
    Start,
}

#[derive(Clone, Copy)]
pub(super) struct Part {
    pub name: &'static str,
    pub content: Content,
    pub warmup: bool,
}

pub(super) struct Plan {
    pub source: DensitySource,
    pub starter: Starter,
    pub recorder: Recorder,
    pub options: Options,
    pub backend: Backend,
    pub seed: u64,
    /// The chains' numbers, in increasing order.
    pub numbers: Vec<usize>,
    /// The groups that chains write to.
    pub parts: Vec<Part>,
    /// The variables whose starts are recorded.
    pub started: Vec<usize>,
}

impl Plan {
    /// Also gives the evaluator that proved the model can be sampled.
    pub fn new(request: Sampling) -> Result<(Self, Box<dyn Evaluator>)> {
        let Sampling { source, starter, mut recorder, options } = request;
        let backend = options.sampler.resolve_backend(options.backend)?;
        let numbers = chain_numbers(&options)?;
        if options.draws == 0 {
            return refuse("draws must be at least 1");
        }
        if options.tune.saturating_add(options.draws) > MOST_DRAWS {
            return refuse(format!("tune and draws together must be at most {MOST_DRAWS}"));
        }
        let evaluator = source.open(backend, options.gradient)?;
        let bound = source.bound();
        if bound.dim() == 0 {
            let model = bound.info.name;
            return refuse(format!("{model} has no continuous latents, so there is nothing to sample"));
        }
        options.sampler.method.validate(bound.dim())?;
        match &options.initvals {
            Starts::Shared(initvals) => starter.validate(initvals, &options.jitter)?,
            Starts::PerChain(list) => {
                for (number, initvals) in list.iter().enumerate() {
                    starter
                        .validate(initvals, &options.jitter)
                        .map_err(|error| crate::Error::new(error.kind(), format!("in chain {number}: {error}")))?;
                }
            }
        }
        if let Some(names) = &options.variables {
            if names.is_empty() {
                return refuse("`.variables(..)` must name at least one variable to keep");
            }
            recorder = recorder.only(names)?;
        }
        if options.log_likelihood {
            recorder = recorder.with_log_likelihood();
            if recorder.pointwise().is_empty() {
                return refuse(format!(
                    "{} has no `~` on observed data, so it has no pointwise log likelihood",
                    bound.info.name
                ));
            }
        }
        if options.log_prior {
            recorder = recorder.with_log_prior();
            if recorder.priors().is_empty() {
                return refuse(format!("{} has no latent with a `~`, so it has no log prior", bound.info.name));
            }
        }
        let is_started =
            |&variable: &usize| bound.coordinates(variable) > 0 || bound.info.variables[variable].role == Role::Latent;
        let plan = Self {
            started: (0..bound.info.variables.len()).filter(is_started).collect(),
            parts: parts(&options),
            seed: seed(&options)?,
            source,
            starter,
            recorder,
            options,
            backend,
            numbers,
        };
        Ok((plan, evaluator))
    }

    pub fn bound(&self) -> &Arc<Bound> {
        self.source.bound()
    }

    pub fn open(&self) -> Result<Box<dyn Evaluator>> {
        self.source.open(self.backend, self.options.gradient)
    }

    /// Draws in a chain, warm-up included.
    pub fn length(&self) -> usize {
        self.options.tune + self.options.draws
    }

    pub fn initvals(&self, number: usize) -> &Initvals {
        match &self.options.initvals {
            Starts::Shared(initvals) => initvals,
            Starts::PerChain(list) => &list[number],
        }
    }

    /// What `initial_point` holds of a chain.
    pub fn start_row(&self, start: &ChainStart) -> Vec<f64> {
        self.started.iter().flat_map(|&variable| self.bound().coded(variable, &start.values[variable])).collect()
    }

    /// A description of each of `parts`.
    pub fn groups(&self, evaluator: &mut dyn Evaluator) -> Vec<StreamGroup> {
        let (bound, options) = (self.bound(), &self.options);
        let of_variables = |variables: &[usize]| {
            let layout = |&variable| Layout::of_variable(bound, variable);
            variables.iter().map(layout).collect::<Vec<_>>()
        };
        let mut describe = |part: &Part| {
            let layouts = match part.content {
                Content::Variables => of_variables(self.recorder.variables()),
                Content::Start => of_variables(&self.started),
                Content::Stats => STATS[..options.sampler.method.stat_count()]
                    .iter()
                    .map(|&(name, data_type)| Layout::scalar(name, data_type))
                    .collect(),
                Content::LogLikelihood => {
                    (self.recorder.pointwise().iter()).map(|pointwise| pointwise.layout(bound)).collect()
                }
                Content::LogPrior => self.recorder.priors().iter().map(|prior| prior.layout(bound)).collect(),
            };
            let draws = if part.warmup { options.tune } else { options.draws };
            StreamGroup {
                group: match part.name {
                    "posterior" => {
                        let group = self.bound().warnings.of_fit().fold(Group::new(part.name), Group::with_warning);
                        let group = self.recorder.warnings().fold(group, Group::with_warning);
                        self.describe_run(group.with_dimensions(bound), evaluator)
                    }
                    name => Group::new(name),
                },
                draws: (part.content != Content::Start).then_some(draws),
                layouts,
            }
        };
        self.parts.iter().map(&mut describe).collect()
    }

    /// Resuming and merging both demand that these agree.
    fn describe_run(&self, group: Group, evaluator: &mut dyn Evaluator) -> Group {
        let Options { sampler, gradient, tune, draws, .. } = &self.options;
        let gradient = match gradient {
            Gradient::Reverse => "reverse",
            Gradient::Forward => "forward",
        };
        let name = |&variable: &usize| self.bound().info.variables[variable].name;
        let kept: Vec<_> = self.recorder.variables().iter().map(name).collect();
        let group = sampler.method.warning().into_iter().fold(group, Group::with_warning);
        identity::with_identity(group, &self.recorder)
            .with_attribute("kept_variables", kept)
            .with_attribute("model", self.bound().info.name)
            .with_attribute(FINGERPRINT, identity::fingerprint(self.bound(), &self.recorder, evaluator))
            .with_attribute("sampler", sampler.method.name())
            .with_attribute("sampler_options", sampler.method.options())
            .with_attribute("backend", self.backend.to_string())
            .with_attribute("gradient", gradient)
            .with_attribute("seed", self.seed)
            .with_attribute("tuning_steps", *tune)
            .with_attribute("sampling_steps", *draws)
    }
}

fn chain_numbers(options: &Options) -> Result<Vec<usize>> {
    let listed = match &options.initvals {
        Starts::PerChain(list) => Some(list.len()),
        Starts::Shared(_) => None,
    };
    // With chains run by number, only what the user stated bounds the whole run.
    let total = match &options.chain_numbers {
        Some(_) => options.chains.or(listed),
        None => options.chains.or(Some(4)),
    };
    if let (Some(listed), Some(total)) = (listed, total)
        && listed != total
    {
        return refuse(format!(
            "the list of initvals has {listed} entries, but the run has {total} chains; give one \
             Initvals for each chain, or set `.chains({listed})`"
        ));
    }
    let mut numbers = match &options.chain_numbers {
        Some(numbers) => numbers.clone(),
        None => (0..total.unwrap_or(0).min(MOST_CHAINS + 1)).collect(),
    };
    if !(1..=MOST_CHAINS).contains(&numbers.len()) {
        return refuse(format!("a run needs from 1 to {MOST_CHAINS} chains"));
    }
    numbers.sort_unstable();
    if let Some(pair) = numbers.windows(2).find(|pair| pair[0] == pair[1]) {
        return refuse(format!("chain {} is listed twice in `.chain_numbers(..)`", pair[0]));
    }
    let total = total.unwrap_or(u32::MAX as usize);
    if let Some(number) = numbers.iter().find(|&&number| number >= total) {
        return refuse(format!("there is no chain {number}: the {total} chains are numbered from 0"));
    }
    Ok(numbers)
}

fn seed(options: &Options) -> Result<u64> {
    if let Some(seed) = options.seed {
        return Ok(seed);
    }
    if options.chain_numbers.is_some() {
        return refuse("chains that are run by number must share a seed: add `.seed(..)`");
    }
    let stored = match &options.store {
        Some(store) if store.resume => Stream::stored_attribute(&store.path, "seed")?,
        _ => None,
    };
    Ok(stored.and_then(|seed| seed.as_u64()).unwrap_or_else(crate::initial::fresh_seed))
}

fn parts(options: &Options) -> Vec<Part> {
    let warmup = options.save_warmup && options.tune > 0;
    let all = [
        ("posterior", Content::Variables, false, true),
        ("sample_stats", Content::Stats, false, true),
        ("log_likelihood", Content::LogLikelihood, false, options.log_likelihood),
        ("log_prior", Content::LogPrior, false, options.log_prior),
        ("warmup_posterior", Content::Variables, true, warmup),
        ("warmup_sample_stats", Content::Stats, true, warmup),
        ("initial_point", Content::Start, false, true),
    ];
    let wanted = all.into_iter().filter(|&(.., wanted)| wanted);
    wanted.map(|(name, content, warmup, _)| Part { name, content, warmup }).collect()
}
