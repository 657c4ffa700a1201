//! The chains of ChEES-HMC as the runner sees them.

use super::options::Chees;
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
        let mut tuning = Tuning::new(options, dim, tune, Angles::of(plan.bound()));
        let mut ensemble = plan.open_ensemble(starts)?;
        let (mut outcomes, mut totals) = (vec![Outcome::default(); chains], vec![Totals::default(); dim]);
        ensemble.begin(Transition { steps: 1, step_size: 0.0, ..tuning.transition(0) })?;
        ensemble.end(&mut outcomes, &mut totals)?;
        if let Some(chain) = outcomes.iter().position(Outcome::has_diverged) {
            let message = format!(
                "on the {} backend, the density or its gradient is not finite where chain {chain} begins; start \
                 elsewhere with `initvals`, or use \"nuts\"",
                plan.backend
            );
            return Err(Error::new(ErrorKind::Run, message));
        }
        tuning.learn_metric(&outcomes, &totals, 1.0);
        ensemble.begin(tuning.transition(0))?;
        Ok(Self { ensemble, tuning, tune, length: plan.length(), done: 0, outcomes, totals, stats: Vec::new() })
    }
}

impl Company for Chains {
    fn advance(&mut self, needs_positions: bool) -> Result<()> {
        let is_warm_up = self.done < self.tune;
        self.ensemble.end(&mut self.outcomes, if is_warm_up { &mut self.totals } else { &mut [] })?;
        if needs_positions {
            self.ensemble.fetch_positions()?;
        }
        let step_size = self.tuning.step_size();
        if is_warm_up {
            self.tuning.learn(self.done, &self.outcomes, &self.totals);
        }
        self.done += 1;
        if self.done < self.length {
            self.ensemble.begin(self.tuning.transition(self.done))?;
        }
        self.stats.clear();
        self.stats.extend(self.outcomes.iter().map(|outcome| DrawStats {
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
        Ok(())
    }

    fn latest(&self) -> (&[DrawStats], &[f64]) {
        (&self.stats, self.ensemble.positions())
    }

    fn facts(&self) -> Facts {
        vec![("metric", "diagonal".into()), ("trajectory_length", self.tuning.longest_time().into())]
    }
}
