//! Hamiltonian moves on the tempered density, for a block of particles in step.

use std::sync::Arc;

use ppl_abi::SOLVERS;
use ppl_math::random::{Stream, std_normal, std_uniform};

use super::particles::{Particle, parts_mut, record_length};
use super::preconditioner::Preconditioner;
use crate::backends::evaluator::Evaluator;
use crate::base::error::Result;
use crate::program::bound::Bound;
use crate::program::erased::ErasedModel;
use crate::program::kernels::Scratch;
use crate::program::solvers::FailedSolvers;
use crate::program::tables::PriorDensityTable;

/// One move of every particle.
pub(super) struct Sweep<'a> {
    pub beta: f64,
    pub metric: &'a Preconditioner,
    pub step_size: f64,
    pub steps: usize,
    /// A particle's key is `key(number, particle)`.
    pub stream: &'a Stream,
    pub number: u64,
}

/// One thread's evaluators and buffers.
pub(super) struct Mover {
    model: ErasedModel,
    /// For each of `SOLVERS`, at how many points it has failed.
    pub failed_solves: [usize; SOLVERS.len()],
    bound: Arc<Bound>,
    posterior: Box<dyn Evaluator>,
    prior: PriorDensityTable,
    scratch: Scratch<f64>,
    positions: Vec<f64>,
    gradients: Vec<f64>,
    densities: Vec<f64>,
    proposals: Vec<f64>,
    momenta: Vec<f64>,
    /// Each particle's key, step size, and total energy before the move.
    launches: Vec<([f64; 2], f64, f64)>,
}

/// Counters of a particle's stream; those from `MOMENTUM` on are its momentum's.
const STEP: u64 = 0;
const ACCEPT: u64 = 1;
const MOMENTUM: u64 = 2;

impl Mover {
    pub fn new(model: &ErasedModel, posterior: Box<dyn Evaluator>) -> Self {
        Self {
            model: model.clone(),
            failed_solves: Default::default(),
            bound: Arc::clone(&model.bound),
            posterior,
            prior: *model.prior_density(),
            scratch: Scratch::default(),
            positions: Vec::new(),
            gradients: Vec::new(),
            densities: Vec::new(),
            proposals: Vec::new(),
            momenta: Vec::new(),
            launches: Vec::new(),
        }
    }

    /// Fills in each record from its position.
    pub fn evaluate(&mut self, records: &mut [f64]) -> Result<()> {
        let dim = self.bound.dim();
        let length = record_length(dim);
        self.positions.clear();
        for record in records.chunks_exact(length) {
            (self.positions).extend_from_slice(Particle::of(record).position);
        }
        self.gradients.resize(self.positions.len(), 0.0);
        self.densities.resize(records.len() / length, 0.0);
        (self.posterior).logp_grad_batch(&self.positions, &mut self.gradients, &mut self.densities);
        if let Some(failure) = self.posterior.take_failure() {
            return Err(failure);
        }
        for (place, record) in records.chunks_exact_mut(length).enumerate() {
            let [densities, position, prior, posterior] = parts_mut(record);
            posterior.copy_from_slice(&self.gradients[place * dim..][..dim]);
            densities[0] = (self.prior.kernel)(0.0, &self.bound, position, prior, &mut self.scratch);
            densities[1] = self.densities[place];
            let mut failed = FailedSolvers::default();
            failed.note(&self.model, position, densities[1]);
            self.failed_solves
                .iter_mut()
                .zip(failed.0)
                .for_each(|(count, has_failed)| *count += usize::from(has_failed));
            if !position.iter().all(|x| x.is_finite()) {
                densities.fill(f64::NEG_INFINITY);
            }
        }
        Ok(())
    }

    /// Moves the particles numbered from `first`, and returns their summed chances of acceptance.
    pub fn sweep(&mut self, sweep: &Sweep<'_>, first: usize, records: &mut [f64]) -> Result<f64> {
        let (dim, beta) = (self.bound.dim(), sweep.beta);
        let length = record_length(dim);
        let kinetic = |momentum: &[f64]| 0.5 * momentum.iter().map(|p| p * p).sum::<f64>();
        self.momenta.clear();
        self.launches.clear();
        for (number, record) in (first..).zip(records.chunks_exact(length)) {
            let key = sweep.stream.key(sweep.number, number as u64);
            let start = self.momenta.len();
            (self.momenta).extend((0..dim as u64).map(|at| std_normal(key, MOMENTUM + at)));
            // Small steps now and then let particles in a narrower mode move as well.
            let step = sweep.step_size * (0.05 + 1.45 * std_uniform(key, STEP));
            let energy = kinetic(&self.momenta[start..]) - Particle::of(record).tempered(beta);
            self.launches.push((key, step, energy));
        }

        let mut proposals = std::mem::take(&mut self.proposals);
        proposals.clear();
        proposals.extend_from_slice(records);
        for leap in 0..=sweep.steps {
            let is_last = leap == sweep.steps;
            let share = if leap == 0 || is_last { 0.5 } else { 1.0 };
            let each = proposals.chunks_exact_mut(length).zip(&self.launches);
            for ((record, &(_, step, _)), momentum) in each.zip(self.momenta.chunks_exact_mut(dim)) {
                let gradient = Particle::of(record).tempered_gradient(beta);
                sweep.metric.kick(momentum, gradient, share * step);
                if !is_last {
                    sweep.metric.drift(parts_mut(record)[1], momentum, step);
                }
            }
            if !is_last {
                self.evaluate(&mut proposals)?;
            }
        }

        let mut accepted = 0.0;
        let pairs = records.chunks_exact_mut(length).zip(proposals.chunks_exact(length));
        let ends = self.launches.iter().zip(self.momenta.chunks_exact(dim));
        for ((record, proposal), (&(key, _, before), momentum)) in pairs.zip(ends) {
            let after = kinetic(momentum) - Particle::of(proposal).tempered(beta);
            let chance = match after.is_finite() {
                true => (before - after).exp().min(1.0),
                false => 0.0,
            };
            if std_uniform(key, ACCEPT) < chance {
                record.copy_from_slice(proposal);
            }
            accepted += chance;
        }
        self.proposals = proposals;
        Ok(accepted)
    }
}
