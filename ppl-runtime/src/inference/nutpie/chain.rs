//! A chain of nuts-rs, as the runner sees it. It calls the density itself, so each step is a whole draw.

use std::fmt;
use std::rc::Rc;

use nuts_rs::{
    Chain, CpuMath, DiagMclmcSettings, DiagNutsSettings, EuclideanAdaptOptions, LowRankMclmcSettings,
    LowRankNutsSettings, MclmcSettings, NutsSettings, Settings, Storable, Value, WalnutsOptions,
};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::options::{Kind, Nutpie};
use super::target::Target;
use crate::backends::evaluator::Evaluator;
use crate::base::digest::Digest;
use crate::base::error::{Error, ErrorKind, Result, refuse};
use crate::inference::nuts::options::{validate_positive, validate_tree};
use crate::run::chain::{Facts, MarkovChain, Method};
use crate::run::plan::{Description, Plan};
use crate::run::stats::{DrawStats, STATS, TREELESS_STATS};

const MCLMC_WARNING: &str = "nuts-rs calls its MCLMC sampler highly experimental: it is not thoroughly \
    validated, may not return the correct posterior, and is not for results that you rely on. Confirm them with NUTS.";

/// Makes the next draw, or gives `None` once the run has been stopped.
type NextDraw<'a> = Box<dyn FnMut() -> Result<Option<(Box<[f64]>, DrawStats)>> + 'a>;

pub(crate) struct NutpieChain<'a> {
    next: NextDraw<'a>,
    done: usize,
    position: Box<[f64]>,
    logp: f64,
    metric: &'static str,
}

impl Method for Nutpie {
    type Chain<'a> = NutpieChain<'a>;

    const LOCKSTEP: bool = false;

    fn description(&self) -> Description {
        let (count, warning) =
            if self.builds_trees() { (STATS.len(), None) } else { (TREELESS_STATS, Some(MCLMC_WARNING)) };
        Description { name: "nutpie", options: self.describe(), stats: &STATS[..count], warning, superchains: None }
    }

    fn validate(&self, dim: usize) -> Result<()> {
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

    fn start<'a>(
        &self,
        plan: &'a Plan,
        number: usize,
        start: &[f64],
        _: &mut dyn Evaluator,
    ) -> Result<NutpieChain<'a>> {
        let launch = Launch { plan, number, start };
        let (num_tune, num_draws) = (plan.options.tune as u64, plan.options.draws as u64);
        // The options' type has bounds that only nuts-rs can name, so these cannot be functions.
        macro_rules! nuts {
            ($defaults:expr) => {{
                let mut settings = NutsSettings {
                    num_tune,
                    num_draws,
                    maxdepth: self.tree().1 as u64,
                    walnuts: (self.kind == Kind::Walnuts).then(WalnutsOptions::default),
                    ..$defaults
                };
                let EuclideanAdaptOptions { step_size_settings, .. } = &mut settings.adapt_options;
                step_size_settings.target_accept = self.tree().0;
                let first = launch.first_step_size(NutsSettings { num_tune: 0, maxdepth: 1, ..settings })?;
                launch.draws(settings, Some(first))
            }};
        }
        macro_rules! mclmc {
            ($defaults:expr) => {{
                let (step_size, momentum_decoherence_length) = self.dynamics();
                let settings =
                    MclmcSettings { num_tune, num_draws, step_size, momentum_decoherence_length, ..$defaults };
                launch.draws(settings, None)
            }};
        }
        let next = match (self.builds_trees(), self.low_rank) {
            (true, false) => nuts!(DiagNutsSettings::default()),
            (true, true) => nuts!(LowRankNutsSettings::default()),
            (false, false) => mclmc!(DiagMclmcSettings::default()),
            (false, true) => mclmc!(LowRankMclmcSettings::default()),
        }?;
        Ok(NutpieChain { next, done: 0, position: start.into(), logp: f64::NAN, metric: self.metric_name() })
    }
}

impl MarkovChain for NutpieChain<'_> {
    fn wanted(&mut self) -> Option<(&[f64], &mut [f64])> {
        None
    }

    fn step(&mut self, _: Option<f64>) -> Result<Option<DrawStats>> {
        let Some((position, stats)) = (self.next)()? else {
            return Ok(None);
        };
        (self.position, self.logp) = (position, stats.lp);
        self.done += 1;
        Ok(Some(stats))
    }

    fn done(&self) -> usize {
        self.done
    }

    fn position(&self) -> &[f64] {
        &self.position
    }

    fn logp(&self) -> f64 {
        self.logp
    }

    /// nuts-rs cannot save a chain.
    fn save(&mut self) -> Vec<u8> {
        Vec::new()
    }

    fn restore(&mut self, _: &[u8]) -> bool {
        false
    }

    fn facts(&self) -> Facts {
        vec![("metric", self.metric.into())]
    }
}

/// Which chain of which run is to be made.
struct Launch<'a, 's> {
    plan: &'a Plan,
    number: usize,
    start: &'s [f64],
}

impl<'a> Launch<'a, '_> {
    /// nuts-rs does not report the step size that its search finds for the first draw. But a twin chain
    /// without warm-up makes the same search, and keeps the result as its `step_size_bar`.
    fn first_step_size(&self, untuned: impl Settings) -> Result<f64> {
        let is_kept = self.plan.options.tune == 0 || self.plan.options.save_warmup;
        let first = if is_kept { self.draws(untuned, None)?()? } else { None };
        Ok(first.map_or(f64::NAN, |(_, stats)| stats.step_size_bar))
    }

    /// After a draw, the tree samplers report the step size of the next, so they are given the first
    /// one's. MCLMC reports the draw's own.
    fn draws(&self, settings: impl Settings, mut upcoming_step: Option<f64>) -> Result<NextDraw<'a>> {
        let stop = &self.plan.stop;
        // The density stops a chain by failing, which is then no error.
        let failed = move |error: &dyn fmt::Display| match stop.is_due() {
            true => Ok(()),
            false => Err(Error::new(ErrorKind::Run, format!("nuts-rs failed: {error:#}"))),
        };
        let stopped = |()| -> NextDraw<'a> { Box::new(|| Ok(None)) };
        let stream = Digest::new().bytes(b"nutpie").word(self.plan.seed).word(self.number as u64);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(stream.finish());
        let (evaluator, model) = (self.plan.open()?, &self.plan.model);
        let target = Target { evaluator, stop, start: self.start.to_vec(), model, failed_solvers: Rc::default() };
        let (failed_solvers, math) = (Rc::clone(&target.failed_solvers), CpuMath::new(target));
        let dims = (&math).into();
        let mut chain = match settings.new_chain(self.number as u64, math, &mut rng) {
            Ok(chain) => chain,
            Err(error) => return failed(&error).map(stopped),
        };
        if let Err(error) = chain.set_position(self.start) {
            return failed(&error).map(stopped);
        }
        Ok(Box::new(move || {
            if stop.is_due() {
                return Ok(None);
            }
            let (position, _, mut theirs, progress) = match chain.expanded_draw() {
                Ok(draw) => draw,
                Err(error) => return failed(&error).map(|()| None),
            };
            let mut stats = translate(theirs.get_all(&dims));
            stats.diverging = progress.diverging;
            stats.failed_solvers = failed_solvers.take();
            stats.n_steps = progress.num_gradients as usize;
            stats.step_size = match &mut upcoming_step {
                Some(upcoming) => std::mem::replace(upcoming, progress.step_size),
                None => progress.step_size,
            };
            Ok(Some((position, stats)))
        }))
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
