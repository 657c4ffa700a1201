//! The chains of ChEES-HMC as the runner sees them.

use super::options::Chees;
use super::refits::Refits;
use super::tuning::Tuning;
use crate::backends::ensemble::{Ensemble, Outcome, Totals, Transition};
use crate::base::error::{Error, ErrorKind, Result};
use crate::inference::nuts::angles::Angles;
use crate::run::chain::Facts;
use crate::run::plan::Plan;
use crate::run::stats::DrawStats;
use crate::run::together::Company;

pub(super) struct Chains {
    ensemble: Box<dyn Ensemble>,
    tuning: Tuning,
    /// There are none for a model with angles, which no straight direction follows.
    refits: Option<Refits>,
    tune: usize,
    length: usize,
    /// The draws so far. The transition for the next has begun, so that a card works while the host records.
    done: usize,
    outcomes: Vec<Outcome>,
    totals: Vec<Totals>,
    stats: Vec<DrawStats>,
}

impl Chains {
    pub fn open(options: Chees, plan: &Plan, starts: Vec<f64>) -> Result<Self> {
        let (dim, chains, tune) = (plan.bound().dim(), plan.numbers.len(), plan.options.tune);
        let angles = Angles::of(plan.bound());
        let refits = angles.is_empty().then(|| Refits::new(dim, chains, tune, plan.bound().work_plan().cycles));
        let mut tuning = Tuning::new(options, dim, chains, tune, angles);
        let mut ensemble = plan.open_ensemble(starts)?;
        let (mut outcomes, mut totals) = (vec![Outcome::default(); chains], vec![Totals::default(); dim]);
        ensemble.begin(Transition { steps: 1, step_sizes: vec![0.0; chains], ..tuning.transition(0) })?;
        ensemble.end(&mut outcomes, &mut totals)?;
        if let Some(chain) = outcomes.iter().position(Outcome::has_diverged) {
            let message = format!(
                "on the {} backend, the density or its gradient is not finite where chain {chain} begins; start \
                 elsewhere with `initvals`, or use \"nuts\"",
                plan.backend
            );
            return Err(Error::new(ErrorKind::Run, message));
        }
        tuning.learn_scales(&outcomes, &totals, 1.0);
        ensemble.begin(tuning.transition(0))?;
        Ok(Self { ensemble, tuning, refits, tune, length: plan.length(), done: 0, outcomes, totals, stats: Vec::new() })
    }

    /// Comes before warm-up learns from the transition, which changes the step sizes.
    fn note_stats(&mut self) {
        self.stats.clear();
        self.stats.extend(self.outcomes.iter().zip(self.tuning.step_sizes()).map(|(outcome, step_size)| DrawStats {
            lp: outcome.logp,
            step_size,
            n_steps: outcome.steps,
            energy_error: outcome.energy_error,
            diverging: outcome.has_diverged(),
            energy: outcome.energy,
            max_energy_error: outcome.max_energy_error,
            acceptance_rate: outcome.acceptance,
            ..DrawStats::default()
        }));
    }
}

impl Company for Chains {
    fn advance(&mut self, needs_positions: bool) -> Result<()> {
        let (draw, is_warm_up) = (self.done, self.done < self.tune);
        self.ensemble.end(&mut self.outcomes, if is_warm_up { &mut self.totals } else { &mut [] })?;
        self.note_stats();
        let refits = self.refits.as_mut().filter(|refits| refits.wanted(draw) > 0);
        if needs_positions || refits.is_some() {
            self.ensemble.fetch_positions()?;
        }
        if is_warm_up {
            self.tuning.learn(draw, &self.outcomes, &self.totals);
        }
        if let Some(refits) = refits {
            let gradients = self.ensemble.gradients(refits.wanted(draw))?;
            if let Some(shape) = refits.take(draw, self.ensemble.positions(), &gradients, &self.tuning.shape().scales) {
                self.tuning.reshape(draw, shape);
            }
        }
        self.done += 1;
        if self.done < self.length { self.ensemble.begin(self.tuning.transition(self.done)) } else { Ok(()) }
    }

    fn latest(&self) -> (&[DrawStats], &[f64]) {
        (&self.stats, self.ensemble.positions())
    }

    fn facts(&self) -> Facts {
        let rank = self.tuning.shape().variances.len();
        vec![
            ("metric", if rank > 0 { "low_rank" } else { "diagonal" }.into()),
            ("metric_rank", rank.into()),
            ("trajectory_length", self.tuning.longest_time().into()),
        ]
    }
}
