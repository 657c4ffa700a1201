//! One chain of NUTS as a state machine: it offers a position, is handed the density, and advances.

use ppl_math::lanes::Real;

use super::costs::Costs;
use super::options::Nuts;
use super::phase::Step;
use super::step_size::StepSize;
use super::trajectory::{Streams, Trajectory};
use super::warmup::Warmup;
use super::whitening::Whitening;
use crate::backends::choice::{Backend, Job};
use crate::backends::evaluator::Evaluator;
use crate::base::archive::Archive;
use crate::base::error::Result;
use crate::run::chain::{Facts, MarkovChain};
use crate::run::stats::DrawStats;

/// What every chain of a run shares.
#[derive(Clone, Copy)]
pub(crate) struct ChainSettings {
    pub nuts: Nuts,
    pub backend: Backend,
    pub tune: usize,
    pub draws: usize,
    /// How many numbers one gradient reads, as a guide to its cost.
    pub data_size: usize,
}

pub(crate) struct Chain {
    settings: ChainSettings,

    /// Draws so far, warm-up included.
    done: usize,
    trajectory: Trajectory,
    whitening: Whitening,
    metric_changed: bool,
    mid_draw: bool,
    step_size: StepSize,
    /// The step to take if warm-up ended now.
    final_step: Step,
    warmup: Option<Warmup>,
}

impl Chain {
    /// The density and its gradient must be finite at `start`.
    pub fn new(
        settings: ChainSettings,
        seed: u64,
        number: usize,
        start: &[f64],
        evaluator: &mut dyn Evaluator,
    ) -> Self {
        let ChainSettings { nuts, tune, draws, .. } = settings;
        let dim = start.len();
        let mut gradient = vec![0.0; dim];
        let logp = evaluator.logp_grad(start, &mut gradient);
        let mut whitening = Whitening::new(dim);
        for (scale, slope) in whitening.scale_mut().iter_mut().zip(&gradient) {
            // With no warm-up to correct it, a metric from one gradient is worse than none.
            *scale = if tune < 20 { 1.0 } else { slope.abs().max(1.0).sqrt().recip() };
        }
        let costs = Costs::new(dim, settings.data_size);
        let mut chain = Self {
            settings,

            done: 0,
            trajectory: Trajectory::new(Streams::new(seed, number), start, &gradient, logp, nuts.max_depth),
            whitening,
            metric_changed: true,
            mid_draw: false,
            step_size: StepSize::new(1.0, nuts.target_accept),
            final_step: Step::default(),
            warmup: (tune > 0).then(|| Warmup::new(nuts.metric, dim, costs, tune, draws)),
        };
        let step_size = nuts.step_size.unwrap_or_else(|| chain.first_step_size(evaluator));
        chain.step_size = StepSize::new(step_size, nuts.target_accept);
        chain.final_step = chain.step_size.mean();
        chain
    }

    /// The largest power of two at which single steps from the start roughly keep the energy.
    fn first_step_size(&mut self, evaluator: &mut dyn Evaluator) -> f64 {
        let mut is_stable = |step_size: f64| {
            (1..=2).all(|trial| {
                // These numbers lie past those of any draw.
                self.begin_with(u64::from(u32::MAX) + trial, Step::plain(step_size), 1);
                let (position, gradient) = self.pending();
                let logp = evaluator.logp_grad(position, gradient);
                self.settings.backend.dispatch(Advance { chain: self, logp });
                let error = self.trajectory.stats().max_energy_error;
                self.trajectory.undo();
                error < 0.5
            })
        };
        let mut step_size = 1.0;
        while step_size > 1e-60 && !is_stable(step_size) {
            step_size /= 2.0;
        }
        if step_size == 1.0 {
            while step_size < 1e8 && is_stable(4.0 * step_size) {
                step_size *= 2.0;
            }
        }
        step_size
    }

    /// The metric's form, and the number of directions in which it is not diagonal.
    pub fn metric(&self) -> (&'static str, usize) {
        (self.whitening.form(), self.whitening.rank())
    }

    /// Begins the next draw.
    pub fn begin(&mut self) {
        self.mid_draw = true;
        let max_depth = self.settings.nuts.max_depth;
        let (step, max_depth) = match &self.warmup {
            Some(warmup) => (
                self.step_size.current(),
                warmup.depth_limit(self.done, self.step_size.is_near_largest()).min(max_depth),
            ),
            None => (self.final_step, max_depth),
        };
        self.begin_with(self.done as u64, step, max_depth);
    }

    /// Gives up a draw that was begun and has not ended, if there is one.
    pub fn abandon(&mut self) {
        if std::mem::take(&mut self.mid_draw) {
            self.trajectory.undo();
        }
    }

    fn begin_with(&mut self, number: u64, step: Step, max_depth: usize) {
        self.settings.backend.dispatch(Begin { chain: self, number, step, max_depth });
    }

    /// The position at which the density is needed, and where its gradient goes.
    #[inline]
    pub fn pending(&mut self) -> (&[f64], &mut [f64]) {
        self.trajectory.pending()
    }

    /// Takes the log density at the pending position. Returns the statistics if that ends a draw.
    #[inline]
    pub fn advance(&mut self, logp: f64) -> Option<DrawStats> {
        let over = self.settings.backend.dispatch(Advance { chain: self, logp });
        over.then(|| self.end_draw())
    }

    fn end_draw(&mut self) -> DrawStats {
        let mut stats = self.trajectory.stats();
        stats.step_size_bar = stats.step_size;
        self.done += 1;
        self.mid_draw = false;
        let Some(warmup) = &mut self.warmup else {
            return stats;
        };
        stats.reached_max_treedepth &= stats.tree_depth == self.settings.nuts.max_depth;
        if self.done > self.settings.tune / 4 {
            self.step_size.watch(stats.max_energy_error);
        }
        self.step_size.update(stats.acceptance_rate);
        self.final_step = self.step_size.mean();
        stats.step_size_bar = self.final_step.size;
        let draw = (self.trajectory.position(), self.trajectory.gradient());
        if let Some(factor) = warmup.observe(self.done, draw, stats.n_steps, &mut self.whitening) {
            self.step_size.restart(factor, self.done);
            self.metric_changed = true;
        }
        if self.done == self.settings.tune {
            self.warmup = None;
        }
        stats
    }

    fn visit(&mut self, archive: &mut Archive<'_>) {
        archive.count(&mut self.done, self.settings.tune + self.settings.draws);
        self.trajectory.visit(archive);
        self.whitening.visit(archive);
        self.step_size.visit(archive);
        self.final_step = self.step_size.mean();
        match &mut self.warmup {
            Some(warmup) if self.done < self.settings.tune => warmup.visit(archive),
            _ => self.warmup = None,
        }
    }
}

impl MarkovChain for Chain {
    #[inline]
    fn wanted(&mut self) -> Option<(&[f64], &mut [f64])> {
        if !self.mid_draw {
            self.begin();
        }
        Some(self.pending())
    }

    #[inline]
    fn step(&mut self, logp: Option<f64>) -> Result<Option<DrawStats>> {
        Ok(self.advance(logp.expect("the density was wanted")))
    }

    fn done(&self) -> usize {
        self.done
    }

    fn position(&self) -> &[f64] {
        self.trajectory.position()
    }

    fn logp(&self) -> f64 {
        self.trajectory.logp()
    }

    fn save(&mut self) -> Vec<u8> {
        self.abandon();
        Archive::save(|archive| self.visit(archive))
    }

    fn restore(&mut self, saved: &[u8]) -> bool {
        self.metric_changed = true;
        Archive::restore(saved, |archive| self.visit(archive))
    }

    fn facts(&self) -> Facts {
        let (metric, rank) = self.metric();
        vec![("metric", metric.into()), ("metric_rank", rank.into())]
    }
}

struct Begin<'a> {
    chain: &'a mut Chain,
    number: u64,
    step: Step,
    max_depth: usize,
}

impl Job for Begin<'_> {
    type Output = ();

    #[inline(always)]
    fn run<R: Real>(self, zero: R) {
        let Chain { trajectory, whitening, metric_changed, .. } = self.chain;
        zero.enable(
            #[inline(always)]
            || {
                if std::mem::take(metric_changed) {
                    trajectory.rewhiten(zero, whitening);
                }
                trajectory.begin(zero, whitening, self.number, self.step, self.max_depth);
            },
        );
    }
}

struct Advance<'a> {
    chain: &'a mut Chain,
    logp: f64,
}

impl Job for Advance<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<R: Real>(self, zero: R) -> bool {
        let Chain { trajectory, whitening, .. } = self.chain;
        zero.enable(
            #[inline(always)]
            || trajectory.advance(zero, whitening, self.logp),
        )
    }
}
