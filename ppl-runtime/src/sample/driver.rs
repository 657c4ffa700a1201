//! Runs a team of chains on one thread, alone or with their gradients in one batch.

use super::choice::Method;
use super::collector::{Collector, Facts, damaged};
use super::nuts::{Chain, ChainSettings, Nuts};
use super::output::Outcome;
use super::plan::Plan;
use super::stop::Stop;
use super::{contain, refuse};
use crate::Result;
use crate::density::Evaluator;
use crate::initial::ChainStart;

/// A chain that is ready to run.
pub(super) struct Task<'a> {
    pub start: ChainStart,
    pub collector: Collector<'a>,
}

pub(super) struct Driver<'a> {
    pub plan: &'a Plan,
    pub stop: &'a Stop,
    pub evaluator: Box<dyn Evaluator>,
}

/// Reading a clock costs as much as a small gradient, so stopping is checked only this often.
const STEPS_BETWEEN_CHECKS: usize = 8;

/// A chain in the middle of a draw.
struct Running<'a> {
    chain: Chain,
    collector: Collector<'a>,
}

impl Driver<'_> {
    pub fn run(&mut self, team: Vec<Task<'_>>) -> Vec<Outcome> {
        match &self.plan.options.sampler.method {
            Method::Nuts(nuts) => self.run_nuts(*nuts, team),
            #[cfg(feature = "nutpie")]
            Method::Nutpie(nutpie) => (team.into_iter()).map(|task| self.run_nutpie(nutpie, task)).collect(),
        }
    }

    /// nuts-rs cannot save a chain, so its checkpoints hold no state.
    #[cfg(feature = "nutpie")]
    fn run_nutpie(&mut self, nutpie: &super::Nutpie, task: Task<'_>) -> Outcome {
        let Task { start, mut collector } = task;
        let chain = super::nutpie::ChainRun {
            evaluator: &mut *self.evaluator,
            stop: self.stop,
            start: &start.position,
            seed: self.plan.seed,
            number: collector.number,
            tune: self.plan.options.tune,
            draws: self.plan.options.draws,
            keeps_first_draw: self.plan.options.tune == 0 || self.plan.options.save_warmup,
        };
        let mut index = 0;
        let result = contain(|| {
            collector.take_start(&start)?;
            nutpie.run(chain, &mut |position, stats| {
                collector.take(index, position, stats)?;
                index += 1;
                collector.commit_if_due(Vec::new)
            })
        });
        if result.is_err() {
            self.reopen();
        }
        collector.finish(result, &[], vec![("metric", nutpie.metric_name().into())])
    }

    /// A panic may leave an evaluator's scratch memory in any state.
    fn reopen(&mut self) {
        if let Ok(evaluator) = self.plan.open() {
            self.evaluator = evaluator;
        }
    }

    fn run_nuts(&mut self, nuts: Nuts, team: Vec<Task<'_>>) -> Vec<Outcome> {
        let (mut outcomes, mut running) = (Vec::new(), Vec::new());
        for Task { start, mut collector } in team {
            match contain(|| self.prepare(nuts, &start, &mut collector)) {
                Ok(mut chain) if chain.done() < self.plan.length() => {
                    chain.begin();
                    running.push(Running { chain, collector });
                }
                Ok(chain) => outcomes.push(Running { chain, collector }.finish(Ok(()))),
                Err(error) => {
                    self.reopen();
                    let state = collector.saved_state().unwrap_or_default().to_vec();
                    outcomes.push(collector.finish(Err(error), &state, Facts::new()));
                }
            }
        }
        // Batched gradients round differently, so even a lone chain takes them where they exist.
        if self.evaluator.batch_width() > 1 {
            self.run_batched(running, &mut outcomes);
        } else {
            for mut running in running {
                let result = contain(|| self.run_alone(&mut running));
                if result.is_err() {
                    self.reopen();
                }
                outcomes.push(running.finish(result));
            }
        }
        outcomes
    }

    fn new_chain(&mut self, nuts: Nuts, start: &ChainStart, number: usize) -> Chain {
        let Plan { options, backend, seed, .. } = self.plan;
        let settings = ChainSettings {
            nuts,
            backend: *backend,
            tune: options.tune,
            draws: options.draws,
            data_size: self.plan.bound().cache.iter().map(Vec::len).sum(),
        };
        Chain::new(settings, *seed, number, &start.position, &mut *self.evaluator)
    }

    fn prepare(&mut self, nuts: Nuts, start: &ChainStart, collector: &mut Collector<'_>) -> Result<Chain> {
        collector.take_start(start)?;
        let mut chain = self.new_chain(nuts, start, collector.number);
        if collector.saved_state().is_some_and(|saved| !chain.restore(saved) || chain.done() > collector.done()) {
            return Err(damaged(collector.number));
        }
        Ok(chain)
    }

    /// Refuses a stored chain, finished or not, if the density at its last draw has changed. That
    /// finds edits to Rust code which show only where the posterior lies.
    pub fn check_last_draw(&mut self, start: &ChainStart, collector: &Collector<'_>) -> Result<()> {
        let (Method::Nuts(nuts), Some(saved)) = (&self.plan.options.sampler.method, collector.saved_state()) else {
            return Ok(());
        };
        let logps = contain(|| {
            let mut chain = self.new_chain(*nuts, start, collector.number);
            let gradient = &mut vec![0.0; start.position.len()];
            Ok(chain.restore(saved).then(|| (chain.logp(), self.evaluator.logp_grad(chain.position(), gradient))))
        });
        // What cannot be restored or evaluated fails that chain alone, when its turn comes.
        let Ok(Some((stored, now))) = logps.inspect_err(|_| self.reopen()) else {
            return Ok(());
        };
        self.evaluator.take_failure().map_or(Ok(()), Err)?;
        if (now - stored).abs() <= 1e-6 * (1.0 + stored.abs()) {
            return Ok(());
        }
        refuse(format!(
            "the run cannot be resumed: the model differs: its log density at the last draw of chain {} was \
             {stored}, and is now {now}",
            collector.number
        ))
    }

    fn run_alone(&mut self, running: &mut Running<'_>) -> Result<()> {
        let length = self.plan.length();
        while !self.stop.is_due() {
            for _ in 0..STEPS_BETWEEN_CHECKS {
                let (position, gradient) = running.chain.pending();
                let logp = self.evaluator.logp_grad(position, gradient);
                if logp.is_nan() {
                    self.evaluator.take_failure().map_or(Ok(()), Err)?;
                }
                if running.advance(logp, length)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn run_batched(&mut self, mut team: Vec<Running<'_>>, outcomes: &mut Vec<Outcome>) {
        let (dim, length) = (self.evaluator.dim(), self.plan.length());
        let mut positions = vec![0.0; dim * team.len()];
        let (mut gradients, mut logps) = (positions.clone(), vec![0.0; team.len()]);
        for step in 0_usize.. {
            if team.is_empty() || step.is_multiple_of(STEPS_BETWEEN_CHECKS) && self.stop.is_due() {
                break;
            }
            let count = team.len();
            for (running, position) in team.iter_mut().zip(positions.chunks_exact_mut(dim)) {
                position.copy_from_slice(running.chain.pending().0);
            }
            let all = ..count * dim;
            let batch = self.evaluate(&positions[all], &mut gradients[all], &mut logps[..count]);
            for member in (0..count).rev() {
                let own = member * dim..(member + 1) * dim;
                let (gradient, logp) = (&mut gradients[own.clone()], &mut logps[member..=member]);
                // After a failure, trying each chain by itself finds the ones at fault.
                let evaluated = match batch {
                    Ok(()) => Ok(()),
                    Err(_) => self.evaluate(&positions[own], gradient, logp),
                };
                let running = &mut team[member];
                running.chain.pending().1.copy_from_slice(gradient);
                match evaluated.and_then(|()| contain(|| running.advance(logp[0], length))) {
                    Ok(false) => {}
                    ended => outcomes.push(team.remove(member).finish(ended.map(drop))),
                }
            }
        }
        outcomes.extend(team.into_iter().map(|running| running.finish(Ok(()))));
    }

    fn evaluate(&mut self, positions: &[f64], gradients: &mut [f64], logps: &mut [f64]) -> Result<()> {
        let result = contain(|| {
            self.evaluator.logp_grad_batch(positions, gradients, logps);
            if logps.iter().any(|logp| logp.is_nan()) {
                self.evaluator.take_failure().map_or(Ok(()), Err)?;
            }
            Ok(())
        });
        result.inspect_err(|_| self.reopen())
    }
}

impl Running<'_> {
    /// Takes the log density at the pending position. Returns whether the chain is complete.
    #[inline]
    fn advance(&mut self, logp: f64, length: usize) -> Result<bool> {
        let Self { chain, collector } = self;
        let Some(stats) = chain.advance(logp) else {
            return Ok(false);
        };
        collector.take(chain.done() - 1, chain.position(), &stats)?;
        if chain.done() == length {
            return Ok(true);
        }
        collector.commit_if_due(|| chain.save())?;
        chain.begin();
        Ok(false)
    }

    fn finish(self, result: Result<()>) -> Outcome {
        let Self { mut chain, collector } = self;
        chain.abandon();
        // A chain whose last draw could not be recorded is ahead of the store, and cannot go back.
        let saved = collector.is_streaming() && chain.done() <= collector.done();
        let state = if saved { chain.save() } else { Vec::new() };
        let (metric, rank) = chain.metric();
        let facts = vec![("metric", metric.into()), ("metric_rank", rank.into())];
        collector.finish(result, &state, facts)
    }
}
