//! The samplers of the nuts-rs crate, which is the engine of nutpie.

use std::collections::HashMap;
use std::fmt;

use nuts_rs::{
    Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagMclmcSettings, DiagNutsSettings, EuclideanAdaptOptions, HasDims,
    LogpError, LowRankMclmcSettings, LowRankNutsSettings, MclmcSettings, NutsSettings, Settings, Storable, Value,
    WalnutsOptions,
};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::archive::Digest;
use super::nuts::{validate_positive, validate_tree};
use super::refuse;
use super::stats::DrawStats;
use super::stop::Stop;
use crate::density::Evaluator;
use crate::{Error, ErrorKind, Result};

pub(super) const MCLMC_WARNING: &str = "nuts-rs calls its MCLMC sampler highly experimental: it is not thoroughly \
    validated, may not return the correct posterior, and is not for results that you rely on. Confirm them with NUTS.";

/// The options of the nuts-rs samplers. Needs the `nutpie` feature.
///
/// ```
/// # use ppl_runtime::{Nutpie, Sampler};
/// let sampler: Sampler = Nutpie::walnuts().low_rank(true).into();
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nutpie {
    kind: Kind,
    low_rank: bool,
    target_accept: Option<f64>,
    max_depth: Option<usize>,
    step_size: Option<f64>,
    decoherence_length: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Nuts,
    Walnuts,
    Mclmc,
}

impl Default for Nutpie {
    fn default() -> Self {
        Self::new()
    }
}

impl Nutpie {
    /// NUTS.
    pub fn new() -> Self {
        Self {
            kind: Kind::Nuts,
            low_rank: false,
            target_accept: None,
            max_depth: None,
            step_size: None,
            decoherence_length: None,
        }
    }

    /// WALNUTS: NUTS that subdivides a step wherever the energy error is large, as in a funnel.
    pub fn walnuts() -> Self {
        let kind = Kind::Walnuts;
        Self { kind, ..Self::new() }
    }

    /// Microcanonical Langevin Monte Carlo. It has no accept step, so its draws carry a bias that
    /// shrinks with the step size. It needs at least 2 dimensions.
    ///
    /// nuts-rs calls it highly experimental, and warns that it may not return the correct posterior.
    /// Every run repeats that warning.
    pub fn mclmc() -> Self {
        let kind = Kind::Mclmc;
        Self { kind, ..Self::new() }
    }

    /// Whether the diagonal metric gets a low-rank correction (default `false`).
    #[must_use]
    pub fn low_rank(mut self, on: bool) -> Self {
        self.low_rank = on;
        self
    }

    /// The acceptance rate that the step size is tuned to (default 0.8). Not for MCLMC.
    #[must_use]
    pub fn target_accept(mut self, rate: f64) -> Self {
        self.target_accept = Some(rate);
        self
    }

    /// The most doublings of a trajectory, from 1 to 24 (default 10). Not for MCLMC.
    #[must_use]
    pub fn max_depth(mut self, depth: usize) -> Self {
        self.max_depth = Some(depth);
        self
    }

    /// MCLMC's fixed step size (default 0.5).
    #[must_use]
    pub fn step_size(mut self, step_size: f64) -> Self {
        self.step_size = Some(step_size);
        self
    }

    /// The distance over which MCLMC forgets its momentum (default 3).
    #[must_use]
    pub fn decoherence_length(mut self, length: f64) -> Self {
        self.decoherence_length = Some(length);
        self
    }

    pub(super) fn builds_trees(&self) -> bool {
        self.kind != Kind::Mclmc
    }

    fn tree(&self) -> (f64, usize) {
        (self.target_accept.unwrap_or(0.8), self.max_depth.unwrap_or(10))
    }

    fn dynamics(&self) -> (f64, f64) {
        (self.step_size.unwrap_or(0.5), self.decoherence_length.unwrap_or(3.0))
    }

    pub(super) fn validate(&self, dim: usize) -> Result<()> {
        if self.builds_trees() {
            if self.step_size.or(self.decoherence_length).is_some() {
                return refuse("step_size and decoherence_length apply only to Nutpie::mclmc()");
            }
            return validate_tree(self.tree().0, self.tree().1);
        }
        if self.target_accept.is_some() || self.max_depth.is_some() {
            return refuse("MCLMC has no target_accept or max_depth; set its step_size instead");
        }
        if dim < 2 {
            return refuse(format!("MCLMC needs at least 2 dimensions, and this model has {dim}"));
        }
        validate_positive("step_size", self.dynamics().0)?;
        validate_positive("decoherence_length", self.dynamics().1)
    }

    pub(super) fn metric_name(&self) -> &'static str {
        if self.low_rank { "low_rank" } else { "diagonal" }
    }

    pub(super) fn describe(&self) -> String {
        let ((rate, depth), (step, length)) = (self.tree(), self.dynamics());
        let tree = format!("target_accept={rate}, max_depth={depth}");
        let (method, rest) = match self.kind {
            Kind::Nuts => ("nuts", tree),
            Kind::Walnuts => ("walnuts", tree),
            Kind::Mclmc => ("mclmc", format!("step_size={step}, decoherence_length={length}")),
        };
        format!("method={method}, metric={}, {rest}", self.metric_name())
    }

    /// Runs one chain, handing each draw to `keep`, until it is complete or stopped.
    pub(super) fn run(&self, mut chain: ChainRun<'_>, keep: Keep<'_>) -> Result<()> {
        // The options' type has bounds that only nuts-rs can name, so this cannot be a function.
        macro_rules! nuts {
            ($defaults:expr) => {{
                let mut settings = NutsSettings {
                    num_tune: chain.tune as u64,
                    num_draws: chain.draws as u64,
                    maxdepth: self.tree().1 as u64,
                    walnuts: (self.kind == Kind::Walnuts).then(WalnutsOptions::default),
                    ..$defaults
                };
                let EuclideanAdaptOptions { step_size_settings, .. } = &mut settings.adapt_options;
                step_size_settings.target_accept = self.tree().0;
                let first = chain.first_step_size(NutsSettings { num_tune: 0, maxdepth: 1, ..settings })?;
                chain.run(settings, Some(first), keep)
            }};
        }
        macro_rules! mclmc {
            ($defaults:expr) => {{
                let settings = MclmcSettings {
                    num_tune: chain.tune as u64,
                    num_draws: chain.draws as u64,
                    step_size: self.dynamics().0,
                    momentum_decoherence_length: self.dynamics().1,
                    ..$defaults
                };
                chain.run(settings, None, keep)
            }};
        }
        match (self.builds_trees(), self.low_rank) {
            (true, false) => nuts!(DiagNutsSettings::default()),
            (true, true) => nuts!(LowRankNutsSettings::default()),
            (false, false) => mclmc!(DiagMclmcSettings::default()),
            (false, true) => mclmc!(LowRankMclmcSettings::default()),
        }
    }
}

type Keep<'a> = &'a mut dyn FnMut(&[f64], &DrawStats) -> Result<()>;

pub(super) struct ChainRun<'a> {
    pub evaluator: &'a mut dyn Evaluator,
    pub stop: &'a Stop,
    pub start: &'a [f64],
    pub seed: u64,
    pub number: usize,
    pub tune: usize,
    pub draws: usize,
    pub keeps_first_draw: bool,
}

impl ChainRun<'_> {
    /// nuts-rs does not report the step size that its search finds for the first draw. But a twin chain
    /// without warm-up makes the same search, and keeps the result as its `step_size_bar`.
    fn first_step_size(&mut self, untuned: impl Settings) -> Result<f64> {
        let mut found = f64::NAN;
        if self.keeps_first_draw {
            let twin = ChainRun { evaluator: &mut *self.evaluator, tune: 0, draws: 1, ..*self };
            twin.run(untuned, None, &mut |_, stats| {
                found = stats.step_size_bar;
                Ok(())
            })?;
        }
        Ok(found)
    }

    /// After a draw, the tree samplers report the step size of the next, so they are given the first
    /// one's. MCLMC reports the draw's own.
    fn run(self, settings: impl Settings, mut upcoming_step: Option<f64>, keep: Keep<'_>) -> Result<()> {
        let Self { stop, .. } = self;
        let stream = Digest::new().bytes(b"nutpie").word(self.seed).word(self.number as u64);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(stream.finish());
        let target = Target { evaluator: self.evaluator, stop, start: self.start };
        let failed = |error: &dyn fmt::Display| match stop.is_due() {
            true => Ok(()),
            false => Err(Error::new(ErrorKind::Run, format!("nuts-rs failed: {error:#}"))),
        };
        let math = CpuMath::new(target);
        let dims = (&math).into();
        let mut chain = match settings.new_chain(self.number as u64, math, &mut rng) {
            Ok(chain) => chain,
            Err(error) => return failed(&error),
        };
        if let Err(error) = chain.set_position(self.start) {
            return failed(&error);
        }
        for _ in 0..self.tune + self.draws {
            let (position, _, mut theirs, progress) = match chain.expanded_draw() {
                Ok(draw) => draw,
                Err(error) => return failed(&error),
            };
            let mut stats = translate(theirs.get_all(&dims));
            stats.diverging = progress.diverging;
            stats.n_steps = progress.num_gradients as usize;
            stats.step_size = match &mut upcoming_step {
                Some(upcoming) => std::mem::replace(upcoming, progress.step_size),
                None => progress.step_size,
            };
            keep(&position, &stats)?;
        }
        Ok(())
    }
}

fn translate(theirs: Vec<(&str, Option<Value>)>) -> DrawStats {
    let mut stats = DrawStats::default();
    let (mut energy_change, mut divergent_error) = (None, None);
    for entry in theirs {
        match entry {
            (name, Some(Value::ScalarF64(value))) => match name {
                "logp" => stats.lp = value,
                "energy" => stats.energy = value,
                "energy_error" => stats.energy_error = value,
                "energy_change" => energy_change = Some(value),
                // This one alone is the first energy less the later, and minus infinity for any divergence.
                "max_energy_error" => stats.max_energy_error = -value,
                "divergence_energy_error" => divergent_error = Some(value).filter(|error| error.is_finite()),
                "mean_tree_accept" => stats.acceptance_rate = value,
                "step_size_bar" => stats.step_size_bar = value,
                _ => {}
            },
            ("depth", Some(Value::ScalarU64(depth))) => stats.tree_depth = depth as usize,
            ("maxdepth_reached", Some(Value::ScalarBool(reached))) => {
                stats.reached_max_treedepth = reached;
            }
            _ => {}
        }
    }
    stats.energy_error = energy_change.unwrap_or(stats.energy_error);
    stats.max_energy_error = divergent_error.unwrap_or(stats.max_energy_error);
    stats
}

/// nuts-rs refuses a start where an element of the gradient is 0, and takes its first scales from
/// the elements' sizes. At the start alone, such an element is reported as this. A leapfrog step
/// is reversible for any force that depends only on position, so the draws stay exact.
const STAND_IN: f64 = 1.0;

struct Target<'a> {
    evaluator: &'a mut dyn Evaluator,
    stop: &'a Stop,
    start: &'a [f64],
}

#[derive(Debug)]
enum Fault {
    /// A divergence.
    NotFinite,
    Stopped,
    Device(Error),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFinite => f.write_str("the log density or its gradient is not finite"),
            Self::Stopped => f.write_str("the run was stopped"),
            Self::Device(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Fault {}

impl LogpError for Fault {
    fn is_recoverable(&self) -> bool {
        matches!(self, Self::NotFinite)
    }
}

impl HasDims for Target<'_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::new()
    }
}

impl CpuLogpFunc for Target<'_> {
    type LogpError = Fault;
    type FlowParameters = ();
    type ExpandedVector = ();

    fn dim(&self) -> usize {
        self.start.len()
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Fault> {
        if self.stop.is_due() {
            return Err(Fault::Stopped);
        }
        let logp = self.evaluator.logp_grad(position, gradient);
        if !(logp.is_finite() && gradient.iter().all(|slope| slope.is_finite())) {
            return Err(self.evaluator.take_failure().map_or(Fault::NotFinite, Fault::Device));
        }
        if position == self.start {
            for slope in gradient.iter_mut().filter(|slope| !slope.is_normal()) {
                *slope = STAND_IN;
            }
        }
        Ok(logp)
    }

    fn expand_vector<R: rand::Rng + ?Sized>(&mut self, _: &mut R, _: &[f64]) -> Result<(), CpuMathError> {
        Ok(())
    }
}
