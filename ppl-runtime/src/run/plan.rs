//! A request for Markov chains, checked and resolved: which chains run, and what the trace will hold.

use std::sync::Arc;
use std::time::Instant;

use ppl_math::random;

use super::contents::Contents;
use super::identity;
use super::initial::initvals::Initvals;
use super::initial::per_chain::Starts;
use super::initial::starter::validate_starts;
use super::options::{MOST_CHAINS, Options};
use super::stats::Stat;
use super::stop::Stop;
use crate::backends::choice::Backend;
use crate::backends::ensemble::Ensemble;
use crate::backends::evaluator::Evaluator;
use crate::backends::open::Evaluators;
use crate::base::error::{Error, Result, refuse};
use crate::base::seed::fresh_seed;
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::results::store::stream::{Stream, StreamGroup};
use crate::results::trace::chain::SUPERCHAINS;
use crate::results::trace::provenance::FINGERPRINT;

/// The most draws in a chain, warm-up included.
const MOST_DRAWS: usize = u32::MAX as usize;

/// What the trace says of the sampler.
pub(crate) struct Description {
    pub name: &'static str,
    /// Resuming and merging demand that this text agrees.
    pub options: String,
    /// The statistics that it reports, which are the first so many of `STATS`.
    pub stats: &'static [Stat],
    /// What every run of it must tell the user.
    pub warning: Option<&'static str>,
    /// Where chains share starts: how many starts there are. Chain `c` has that of chain `c % superchains`.
    pub superchains: Option<usize>,
}

pub(crate) struct Plan {
    pub model: ErasedModel,
    pub options: Options,
    /// What does the work, which need not be the backend that the options name.
    pub backend: Backend,
    pub seed: u64,
    /// The chains' numbers, in increasing order.
    pub numbers: Vec<usize>,
    pub contents: Contents,
    pub began: Instant,
    pub stop: Stop,
    sampler: Description,
    evaluators: Evaluators,
}

impl Plan {
    /// Also gives the evaluator that proved the model can be sampled.
    pub fn new(model: ErasedModel, options: Options, sampler: Description) -> Result<(Self, Box<dyn Evaluator>)> {
        let (began, stop) = (Instant::now(), Stop::new(options.cancel.clone(), options.time_limit, options.ctrl_c));
        let numbers = chain_numbers(&options)?;
        if options.draws == 0 {
            return refuse("draws must be at least 1");
        }
        if options.tune.saturating_add(options.draws) > MOST_DRAWS {
            return refuse(format!("tune and draws together must be at most {MOST_DRAWS}"));
        }
        let (backend, evaluators) = (options.backend.unwrap_or_default().in_fits(), Evaluators::new(&model));
        let evaluator = evaluators.open(backend, options.gradient)?;
        if model.bound.dim() == 0 && model.bound.info.has_only_coordinates() {
            let name = model.bound.info.name;
            return refuse(format!("{name} has no latents, so there is nothing to sample"));
        }
        check_starts(&model, &options)?;
        let mut contents = contents(&model, &options, sampler.stats)?;
        // Chains that move together keep no positions but their draws, so a failure shows only as a divergence.
        if sampler.superchains.is_none() {
            contents.add_solvers();
        }
        let seed = seed(&options)?;
        Ok((Self { model, options, backend, seed, numbers, contents, began, stop, sampler, evaluators }, evaluator))
    }

    pub fn bound(&self) -> &Arc<Bound> {
        &self.model.bound
    }

    pub fn open(&self) -> Result<Box<dyn Evaluator>> {
        self.evaluators.open(self.backend, self.options.gradient)
    }

    /// An evaluator for finding a start, of what `ErasedModel::holding_its_own` made of this plan's model.
    pub fn open_for(&self, model: &ErasedModel) -> Result<Box<dyn Evaluator>> {
        let backend = self.backend.for_single_points(self.bound().work_plan().cycles);
        match Arc::ptr_eq(&model.bound, self.bound()) {
            true => self.evaluators.open(backend, self.options.gradient),
            false => Evaluators::new(model).open(backend, self.options.gradient),
        }
    }

    /// All the chains, to be moved together from `starts`.
    pub fn open_ensemble(&self, starts: Vec<f64>) -> Result<Box<dyn Ensemble>> {
        let random = random::Stream::new(self.seed, "transition", "");
        self.evaluators.open_ensemble(self.backend, self.options.gradient, starts, random)
    }

    /// How many of the chains have a start of their own. The others repeat those in turn.
    pub fn start_count(&self) -> usize {
        self.sampler.superchains.unwrap_or(self.numbers.len())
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

    /// The groups that chains write to. Resuming and merging both demand that their attributes agree.
    pub fn groups(&self) -> Result<Vec<StreamGroup>> {
        let Self { options, contents, sampler, .. } = self;
        let mut warnings = contents.warnings();
        warnings.keep(sampler.warning);
        let name = |&variable: &usize| self.bound().info.variables[variable].name;
        let kept: Vec<_> = contents.recorder.variables().iter().map(name).collect();
        let mut posterior = contents
            .posterior(sampler.name, options.backend.unwrap_or_default(), options.gradient, self.seed)
            .with_warnings(&warnings)
            .with_attribute("kept_variables", kept)
            .with_attribute(FINGERPRINT, identity::fingerprint(self.bound(), &contents.recorder, &mut *self.open()?))
            .with_attribute("sampler_options", sampler.options.as_str())
            .with_attribute("tuning_steps", options.tune)
            .with_attribute("sampling_steps", options.draws);
        if let Some(superchains) = sampler.superchains {
            posterior = posterior.with_attribute(SUPERCHAINS, superchains);
        }
        Ok(contents.groups(posterior))
    }
}

fn check_starts(model: &ErasedModel, options: &Options) -> Result<()> {
    match &options.initvals {
        Starts::Shared(initvals) => validate_starts(model, initvals, &options.jitter),
        Starts::PerChain(list) => list.iter().enumerate().try_for_each(|(number, initvals)| {
            validate_starts(model, initvals, &options.jitter)
                .map_err(|error| Error::new(error.kind(), format!("in chain {number}: {error}")))
        }),
    }
}

fn contents(model: &ErasedModel, options: &Options, stats: &'static [Stat]) -> Result<Contents> {
    let (name, keep) = (model.bound.info.name, &options.keep);
    if keep.variables.as_ref().is_some_and(Vec::is_empty) {
        return refuse("`.variables(..)` must name at least one variable to keep");
    }
    let mut contents = Contents::new(model, options.backend.unwrap_or_default(), keep, stats, options.draws)?;
    if keep.log_likelihood && contents.recorder.pointwise().is_empty() {
        return refuse(format!("{name} has no `~` on observed data, so it has no pointwise log likelihood"));
    }
    if keep.log_prior && contents.recorder.priors().is_empty() {
        return refuse(format!("{name} has no latent with a `~`, so it has no log prior"));
    }
    if options.save_warmup && options.tune > 0 {
        contents.add_warmup(options.tune);
    }
    contents.add_starts();
    Ok(contents)
}

fn chain_numbers(options: &Options) -> Result<Vec<usize>> {
    let listed = options.initvals.listed();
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
    Ok(stored.and_then(|seed| seed.as_u64()).unwrap_or_else(fresh_seed))
}
