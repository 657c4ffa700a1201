//! What the trace of a fit holds: its groups, and how a draw becomes a row of each.

use ppl_abi::{Role, SOLVERS};

use super::initial::start::ChainStart;
use super::record::Recorder;
use super::stats::{DrawStats, STATS, Stat};
use super::{identity, invalid_states};
use crate::backends::choice::{Backend, Gradient};
use crate::base::error::{Result, refuse};
use crate::base::warnings::Warnings;
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::program::solvers::solvers_of;
use crate::results::store::stream::StreamGroup;
use crate::results::trace::group::Group;
use crate::results::trace::layout::{FAILED, Layout, NEAR_CAP};
use crate::results::trace::values::DataType;

/// What the user wants of each draw.
#[derive(Clone, Debug, Default)]
pub(crate) struct Keep {
    pub variables: Option<Vec<String>>,
    pub log_likelihood: bool,
    pub log_prior: bool,
}

/// What a group of the trace holds in each of its rows.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Variables,
    Stats,
    LogLikelihood,
    LogPrior,
    Start,
}

/// A group that chains write to.
struct Part {
    name: &'static str,
    content: Content,
    warmup: bool,
    /// `None` for a group with one row for each chain.
    draws: Option<usize>,
}

/// The groups of a fit, which are known by their positions. `posterior` is the first.
pub(crate) struct Contents {
    /// Each thread records with a clone of it.
    pub recorder: Recorder,
    parts: Vec<Part>,
    stats: &'static [Stat],
    /// The solvers whose failures are recorded, after the sampler's own statistics.
    solvers: Vec<usize>,
}

impl Contents {
    /// `stats` are what the sampler says about each draw.
    pub fn new(
        model: &ErasedModel,
        backend: Backend,
        keep: &Keep,
        stats: &'static [Stat],
        draws: usize,
    ) -> Result<Self> {
        let part = |name, content| Part { name, content, warmup: false, draws: Some(draws) };
        let mut parts = vec![part("posterior", Content::Variables), part("sample_stats", Content::Stats)];
        let mut recorder = Recorder::new(model, backend);
        if let Some(names) = &keep.variables {
            recorder = recorder.only(names)?;
        }
        if keep.log_likelihood && model.bound.sharding.is_some() {
            return refuse(
                "a sharded model cannot keep its pointwise log likelihood, which is far larger than its rows",
            );
        }
        if keep.log_likelihood {
            recorder = recorder.with_log_likelihood();
            parts.push(part("log_likelihood", Content::LogLikelihood));
        }
        if keep.log_prior {
            recorder = recorder.with_log_prior();
            parts.push(part("log_prior", Content::LogPrior));
        }
        Ok(Self { recorder, parts, stats, solvers: Vec::new() })
    }

    pub fn add_warmup(&mut self, tune: usize) {
        let part = |name, content| Part { name, content, warmup: true, draws: Some(tune) };
        self.parts.extend([part("warmup_posterior", Content::Variables), part("warmup_sample_stats", Content::Stats)]);
    }

    pub fn add_solvers(&mut self) {
        self.solvers = solvers_of(self.bound().info);
    }

    /// What `fill_row` takes of a draw's statistics.
    pub fn stats_row(&self, stats: &DrawStats) -> [f64; STATS.len() + SOLVERS.len()] {
        let failed = self.solvers.iter().map(|&solver| f64::from(stats.failed_solvers.0[solver]));
        let mut values = stats.values().into_iter().take(self.stats.len()).chain(failed);
        std::array::from_fn(|_| values.next().unwrap_or(0.0))
    }

    pub fn add_starts(&mut self) {
        self.parts.push(Part { name: "initial_point", content: Content::Start, warmup: false, draws: None });
    }

    pub fn group_count(&self) -> usize {
        self.parts.len()
    }

    /// The group that holds each chain's start.
    pub fn start_group(&self) -> Option<usize> {
        self.parts.iter().position(|part| part.content == Content::Start)
    }

    fn bound(&self) -> &Bound {
        &self.recorder.model().bound
    }

    /// The variables whose starts are recorded.
    fn started(&self) -> impl Iterator<Item = usize> {
        let (bound, variables) = (self.bound(), self.bound().info.variables);
        let is_here = move |&v: &usize| !bound.is_sharded(variables[v].axes);
        (0..variables.len())
            .filter(is_here)
            .filter(move |&v| bound.coordinates(v) > 0 || variables[v].role == Role::Latent)
    }

    /// The warnings that any fit of this model begins with.
    pub fn warnings(&self) -> Warnings {
        let mut warnings = self.bound().warnings.of_fit();
        warnings.keep(self.recorder.warnings());
        warnings.keep(invalid_states::warning(self.recorder.model()));
        warnings
    }

    /// An empty `posterior`, with the attributes that every sampler records.
    pub fn posterior(&self, sampler: &str, backend: Backend, gradient: Gradient, seed: u64) -> Group {
        identity::with_identity(Group::new("posterior").with_dimensions(self.bound()), &self.recorder)
            .with_attribute("model", self.bound().info.name)
            .with_attribute("sampler", sampler)
            .with_attribute("backend", backend.to_string())
            .with_attribute("gradient", gradient.to_string())
            .with_attribute("seed", seed)
    }

    /// The shape of each group, for memory or for a store.
    pub fn groups(&self, posterior: Group) -> Vec<StreamGroup> {
        let (bound, recorder) = (self.bound(), &self.recorder);
        let layouts = |content| match content {
            Content::Variables => recorder.variables().iter().map(|&v| Layout::of_variable(bound, v)).collect(),
            Content::Start => self.started().map(|v| Layout::of_variable(bound, v)).collect(),
            Content::Stats => {
                let flag = |(v, _): (usize, f64)| {
                    Layout::scalar(&format!("{NEAR_CAP}{}", bound.info.variables[v].name), DataType::Bool)
                };
                self.stats
                    .iter()
                    .map(|&(name, data_type)| Layout::scalar(name, data_type))
                    .chain(
                        self.solvers
                            .iter()
                            .map(|&own| Layout::scalar(&format!("{}{FAILED}", SOLVERS[own]), DataType::Bool)),
                    )
                    .chain(recorder.near_caps().map(flag))
                    .collect()
            }
            Content::LogLikelihood => recorder.pointwise().iter().map(|events| events.layout(bound)).collect(),
            Content::LogPrior => recorder.priors().iter().map(|events| events.layout(bound)).collect(),
        };
        let groups = std::iter::once(posterior).chain(self.parts[1..].iter().map(|part| Group::new(part.name)));
        let pairs = groups.zip(&self.parts);
        pairs.map(|(group, part)| StreamGroup { group, draws: part.draws, layouts: layouts(part.content) }).collect()
    }

    /// What `initial_point` holds of a chain.
    pub fn start_row(&self, start: &ChainStart) -> Vec<f64> {
        self.started().flat_map(|variable| self.bound().coded(variable, &start.values[variable])).collect()
    }

    /// Sets `row` to what a group holds of the draw that `recorder` is at. False if it holds nothing of it.
    pub fn fill_row(&self, group: usize, warmup: bool, recorder: &Recorder, stats: &[f64], row: &mut Vec<f64>) -> bool {
        let part = &self.parts[group];
        row.clear();
        match part.content {
            _ if part.warmup != warmup => return false,
            Content::Start => return false,
            Content::Stats => row.extend(
                stats[..self.stats.len() + self.solvers.len()]
                    .iter()
                    .copied()
                    .chain(recorder.near_caps().map(|own| own.1)),
            ),
            Content::Variables => recorder.variables().iter().for_each(|&v| row.extend(recorder.coded_values(v))),
            Content::LogLikelihood => recorder.pointwise().iter().for_each(|events| row.extend(&events.values)),
            Content::LogPrior => recorder.priors().iter().for_each(|events| row.extend(&events.values)),
        }
        true
    }
}
