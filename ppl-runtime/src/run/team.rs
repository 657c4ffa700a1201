//! Runs a team of chains on one thread: one after another, or in lockstep with their gradients in one batch.

use super::chain::{Facts, MarkovChain, Method};
use super::collector::{Collector, damaged};
use super::initial::candidates::Departure;
use super::output::Outcome;
use super::plan::Plan;
use crate::backends::evaluator::Evaluator;
use crate::base::error::{Result, contain, refuse};

/// A chain that is ready to run.
pub(super) struct Task<'a> {
    pub start: Departure,
    pub collector: Collector<'a>,
}

/// One thread's means of running teams.
pub(super) struct Driver<'a, M> {
    pub plan: &'a Plan,
    pub method: &'a M,
    pub evaluator: Box<dyn Evaluator>,
}

/// Reading a clock costs as much as a small gradient, so stopping is checked only this often.
const STEPS_BETWEEN_CHECKS: usize = 8;

/// A chain in the middle of a draw.
struct Running<'a, C> {
    chain: C,
    collector: Collector<'a>,
}

impl<'a, M: Method> Driver<'a, M> {
    /// How many chains it would like in a team.
    pub fn team_size(&self) -> usize {
        if M::LOCKSTEP { self.evaluator.batch_width() } else { 1 }
    }

    /// A panic may leave an evaluator's scratch memory in any state.
    fn reopen(&mut self) {
        if let Ok(evaluator) = self.plan.open() {
            self.evaluator = evaluator;
        }
    }

    pub fn run(&mut self, team: Vec<Task<'_>>) -> Vec<Outcome> {
        let (mut outcomes, mut running) = (Vec::new(), Vec::new());
        for Task { start, mut collector } in team {
            match contain(|| self.prepare(&start, &mut collector)) {
                Ok(chain) if chain.done() < self.plan.length() => running.push(Running { chain, collector }),
                Ok(chain) => outcomes.push(Running { chain, collector }.finish(Ok(()))),
                Err(error) => {
                    self.reopen();
                    let state = collector.saved_state().unwrap_or_default().to_vec();
                    outcomes.push(collector.finish(Err(error), &state, Facts::new()));
                }
            }
        }
        // Batched gradients round differently, so even a lone chain takes them where they exist.
        if self.team_size() > 1 {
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

    fn start(&mut self, start: &Departure, number: usize) -> Result<M::Chain<'a>> {
        self.method.start(self.plan, number, &start.position, &mut *self.evaluator)
    }

    /// A chain at its start, or at its last checkpoint.
    fn prepare(&mut self, start: &Departure, collector: &mut Collector<'_>) -> Result<M::Chain<'a>> {
        collector.take_start(&start.start)?;
        let mut chain = self.start(start, collector.number)?;
        if collector.saved_state().is_some_and(|saved| !chain.restore(saved) || chain.done() > collector.done()) {
            return Err(damaged(collector.number));
        }
        Ok(chain)
    }

    /// Refuses a stored chain, finished or not, if the density at its last draw has changed. That
    /// finds edits to Rust code which show only where the posterior lies.
    pub fn check_last_draw(&mut self, start: &Departure, collector: &Collector<'_>) -> Result<()> {
        let Some(saved) = collector.saved_state() else {
            return Ok(());
        };
        let logps = contain(|| {
            let mut chain = self.start(start, collector.number)?;

            Ok(chain.restore(saved).then(|| (chain.logp(), chain.logp_again(&mut *self.evaluator))))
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

    fn run_alone(&mut self, running: &mut Running<'_, M::Chain<'a>>) -> Result<()> {
        let length = self.plan.length();
        while !self.plan.stop.is_due() {
            for _ in 0..STEPS_BETWEEN_CHECKS {
                let logp =
                    running.chain.wanted().map(|(position, gradient)| self.evaluator.logp_grad(position, gradient));
                if logp.is_some_and(f64::is_nan) {
                    self.evaluator.take_failure().map_or(Ok(()), Err)?;
                }
                if running.advance(logp, length)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn run_batched(&mut self, mut team: Vec<Running<'_, M::Chain<'a>>>, outcomes: &mut Vec<Outcome>) {
        let (dim, length) = (self.evaluator.dim(), self.plan.length());
        let mut positions = vec![0.0; dim * team.len()];
        let (mut gradients, mut logps) = (positions.clone(), vec![0.0; team.len()]);
        for step in 0_usize.. {
            if team.is_empty() || step.is_multiple_of(STEPS_BETWEEN_CHECKS) && self.plan.stop.is_due() {
                break;
            }
            let count = team.len();
            for (running, position) in team.iter_mut().zip(positions.chunks_exact_mut(dim)) {
                position.copy_from_slice(running.wanted().0);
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
                running.wanted().1.copy_from_slice(gradient);
                match evaluated.and_then(|()| contain(|| running.advance(Some(logp[0]), length))) {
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

impl<C: MarkovChain> Running<'_, C> {
    #[inline]
    fn wanted(&mut self) -> (&[f64], &mut [f64]) {
        self.chain.wanted().expect("a chain in lockstep says where it wants the density")
    }

    /// Takes the log density at the wanted position. Returns whether the chain is complete.
    #[inline]
    fn advance(&mut self, logp: Option<f64>, length: usize) -> Result<bool> {
        let Self { chain, collector } = self;
        if logp == Some(f64::NEG_INFINITY)
            && let Some((position, _)) = chain.wanted()
        {
            collector.note_impossible(position);
        }
        let Some(stats) = chain.step(logp)? else {
            return Ok(false);
        };
        collector.take(chain.done() - 1, chain.position(), &stats)?;
        if chain.done() == length {
            return Ok(true);
        }
        collector.commit_if_due(|| chain.save())?;

        Ok(false)
    }

    fn finish(self, result: Result<()>) -> Outcome {
        let Self { mut chain, collector } = self;

        // A chain whose last draw could not be recorded is ahead of the store, and cannot go back.
        let saved = collector.is_streaming() && chain.done() <= collector.done();
        let state = if saved { chain.save() } else { Vec::new() };
        collector.finish(result, &state, chain.facts())
    }
}
