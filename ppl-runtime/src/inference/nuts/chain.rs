//! One chain of NUTS as a state machine: it offers a position, is handed the density, and advances.

use ppl_math::lanes::Real;

use super::angles::Angles;
use super::centring::{Centring, ModelPoint};
use super::costs::Costs;
use super::options::Nuts;
use super::phase::Step;
use super::step_size::StepSize;
use super::thinning::Thinning;
use super::trajectory::{Streams, Trajectory};
use super::warmup::Warmup;
use super::whitening::Whitening;
use crate::backends::centring::CentringMap;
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
    /// The compiler's estimate of what one gradient costs.
    pub gradient_cycles: f64,
}

pub(crate) struct Chain {
    settings: ChainSettings,
    /// Draws so far, warm-up included.
    done: usize,
    trajectory: Trajectory,
    whitening: Whitening,
    metric_changed: bool,
    mid_transition: bool,
    step_size: StepSize,
    /// The step to take if warm-up ended now.
    final_step: Step,
    warmup: Option<Warmup>,
    centring: Option<Centring>,
    thinning: Thinning,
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
        let costs = Costs::new(dim, settings.gradient_cycles);
        let mut chain = Self {
            settings,
            done: 0,
            trajectory: Trajectory::new(Streams::new(seed, number), start, &gradient, logp, nuts.max_depth),
            whitening,
            metric_changed: true,
            mid_transition: false,
            step_size: StepSize::new(1.0, nuts.target_accept),
            final_step: Step::default(),
            warmup: (tune > 0).then(|| Warmup::new(nuts.metric, dim, costs, tune, draws)),
            centring: None,
            thinning: nuts.thin.map_or_else(|| Thinning::to_be_chosen(dim), Thinning::fixed),
        };
        let step_size = nuts.step_size.unwrap_or_else(|| chain.first_step_size(evaluator));
        chain.step_size = StepSize::new(step_size, nuts.target_accept);
        chain.final_step = chain.step_size.mean();
        chain
    }

    pub(super) fn with_angles(mut self, angles: Angles) -> Self {
        self.trajectory.angles = angles;
        self
    }

    /// Lets warm-up choose the weights of a map. The chain must have made no draws.
    pub fn with_centring(mut self, map: Option<CentringMap>) -> Self {
        let ChainSettings { tune, gradient_cycles, .. } = self.settings;
        self.centring = map.zip(self.warmup.as_ref()).and_then(|(map, warmup)| {
            let slowing = Costs::new(map.dim(), gradient_cycles).slowing(map.added_cycles());
            Centring::new(map, slowing, tune, warmup.capacity())
        });
        self
    }

    /// The latest draw, where the trajectory has it in other coordinates than the model's.
    fn mapped_draw(&self) -> Option<&ModelPoint> {
        self.centring.as_ref()?.draw(&self.trajectory)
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

    /// Begins the next transition.
    pub fn begin(&mut self) {
        self.mid_transition = true;
        let (tune, max_depth) = (self.settings.tune, self.settings.nuts.max_depth);
        let Some(warmup) = &self.warmup else {
            let number = tune as u64 + self.thinning.transitions_before(self.done - tune);
            return self.begin_with(number, self.final_step, max_depth);
        };
        let depth_limit = warmup.depth_limit(self.done, self.step_size.is_near_largest());
        if depth_limit == 1 {
            self.thinning.forget();
        }
        self.begin_with(self.done as u64, self.step_size.current(), depth_limit.min(max_depth));
    }

    /// Takes in a change of the density, between transitions.
    pub fn refresh(&mut self, evaluator: &mut dyn Evaluator) {
        let (position, mut gradient) = (self.position().to_vec(), vec![0.0; evaluator.dim()]);
        let logp = evaluator.logp_grad(&position, &mut gradient);
        match &mut self.centring {
            Some(centring) if centring.is_on() => centring.refresh(&mut self.trajectory, gradient, logp),
            _ => self.trajectory.set_draw(&position, &gradient, logp),
        }
        self.metric_changed = true;
    }

    /// Gives up a transition that was begun and has not ended, if there is one.
    pub fn abandon(&mut self) {
        if std::mem::take(&mut self.mid_transition) {
            self.trajectory.undo();
        }
    }

    fn begin_with(&mut self, number: u64, step: Step, max_depth: usize) {
        self.settings.backend.dispatch(Begin { chain: self, number, step, max_depth });
        if let Some(centring) = self.centring.as_mut().filter(|centring| centring.is_on()) {
            centring.map_pending(&mut self.trajectory);
        }
    }

    /// The position at which the density is needed, and where its gradient goes.
    #[inline]
    pub fn pending(&mut self) -> (&[f64], &mut [f64]) {
        match &mut self.centring {
            Some(centring) if centring.is_on() => centring.pending(&self.trajectory),
            _ => self.trajectory.pending(),
        }
    }

    /// Takes the log density at the pending position. Returns the statistics if that ends a draw.
    #[inline]
    pub fn advance(&mut self, logp: f64) -> Option<DrawStats> {
        let logp = self.centring.as_mut().map_or(logp, |centring| centring.pull_back(&mut self.trajectory, logp));
        let over = self.settings.backend.dispatch(Advance { chain: self, logp });
        if let Some(centring) = self.centring.as_mut().filter(|centring| centring.is_on() && !over) {
            centring.map_pending(&mut self.trajectory);
        }
        if over { self.end_transition() } else { None }
    }

    fn end_transition(&mut self) -> Option<DrawStats> {
        let mut stats = self.trajectory.stats();
        stats.step_size_bar = stats.step_size;
        stats.lp = self.logp();
        self.mid_transition = false;
        self.trajectory.unwind();
        if self.warmup.is_some() {
            self.done += 1;
            return Some(self.learn(stats));
        }
        let draw = self.thinning.end_transition(stats);
        match draw {
            Some(_) => self.done += 1,
            None => self.begin(),
        }
        draw
    }

    /// Adapts to the latest draw of warm-up, and completes its statistics.
    fn learn(&mut self, mut stats: DrawStats) -> DrawStats {
        stats.reached_max_treedepth &= stats.tree_depth == self.settings.nuts.max_depth;
        if self.done > self.settings.tune / 4 {
            self.step_size.watch(stats.max_energy_error);
        }
        self.step_size.update(stats.acceptance_rate, self.thinning.transitions());
        self.final_step = self.step_size.mean();
        stats.step_size_bar = self.final_step.size;
        self.adapt_thinning(stats.n_steps);
        self.adapt_coordinates(stats.n_steps);
        if self.done == self.settings.tune {
            self.warmup = None;
        }
        stats
    }

    /// The choice comes before the last stretch of warm-up, since it bears on the step size.
    fn adapt_thinning(&mut self, steps: usize) {
        let Self { warmup: Some(warmup), centring, trajectory, thinning, done, settings, .. } = self else { return };
        if *done > settings.tune * 2 / 5 {
            let mapped = centring.as_ref().and_then(|centring| centring.draw(trajectory));
            thinning.watch(mapped.map_or(trajectory.position(), |point| &point.position), &trajectory.angles, steps);
        }
        if *done >= warmup.last_fit() {
            thinning.choose(1 << settings.nuts.max_depth);
        }
    }

    /// Shows the latest draw to the metric and to centring, and refits both at the end of a window.
    fn adapt_coordinates(&mut self, steps: usize) {
        let Self { warmup: Some(warmup), centring, trajectory, whitening, done, .. } = self else { return };
        if let Some(centring) = centring {
            centring.observe(trajectory, steps, warmup.window_length());
        }
        if !warmup.observe(*done, (trajectory.position(), trajectory.gradient()), steps, whitening.rank()) {
            return;
        }
        let is_nearly_normal = self.step_size.is_near_largest();
        let change = centring
            .as_mut()
            .and_then(|centring| centring.end_window(*done, is_nearly_normal, trajectory, warmup.capacity()));
        if let Some(change) = change {
            warmup.change_coordinates(change.estimator, whitening);
            if change.is_large {
                self.step_size.forget();
            }
        }
        if let Some(factor) = warmup.end_window(*done, whitening) {
            trajectory.angles.limit(whitening.scale_mut());
            self.step_size.restart(factor, *done);
            self.metric_changed = true;
        }
    }

    fn visit(&mut self, archive: &mut Archive<'_>) {
        archive.count(&mut self.done, self.settings.tune + self.settings.draws);
        self.trajectory.visit(archive);
        self.whitening.visit(archive);
        self.step_size.visit(archive);
        match &mut self.warmup {
            Some(warmup) if self.done < self.settings.tune => warmup.visit(archive),
            _ => self.warmup = None,
        }
        self.step_size.visit_unstable_steps(archive);
        self.final_step = self.step_size.mean();
        if archive.has_ended() {
            (self.thinning, self.centring) = (Thinning::fixed(1), None);
            return;
        }
        self.thinning.visit(archive);
        if let Some(centring) = &mut self.centring {
            centring.visit(archive, &self.trajectory);
        }
    }
}

impl MarkovChain for Chain {
    #[inline]
    fn wanted(&mut self) -> Option<(&[f64], &mut [f64])> {
        if !self.mid_transition {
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
        self.mapped_draw().map_or(self.trajectory.position(), |point| &point.position)
    }

    fn logp(&self) -> f64 {
        self.mapped_draw().map_or(self.trajectory.logp(), |point| point.logp)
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
        let centring = if self.mapped_draw().is_some() { "adapted" } else { "as_written" };
        let thin = self.thinning.transitions();
        vec![
            ("metric", metric.into()),
            ("metric_rank", rank.into()),
            ("centring", centring.into()),
            ("thin", thin.into()),
        ]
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
