//! Chains that move together on the processor: in lanes where that pays, and on every thread.

use ppl_math::random::{Stream, std_normal, std_uniform};

use crate::backends::ensemble::{DIVERGENCE, Ensemble, Outcome, Totals, Transition};
use crate::backends::evaluator::Evaluator;
use crate::base::error::Result;
use crate::base::workers;

pub(crate) struct EnsembleOnCpu {
    dim: usize,
    stream: Stream,
    movers: Vec<Mover>,
    positions: Vec<f64>,
    gradients: Vec<f64>,
    logps: Vec<f64>,
    transition: Option<Transition>,
}

/// The chains whose gradients are taken in one batch.
struct Batch<'a> {
    first: usize,
    positions: &'a mut [f64],
    gradients: &'a mut [f64],
    logps: &'a mut [f64],
    outcomes: &'a mut [Outcome],
}

/// One thread's evaluator, and the ends of a batch's trajectories.
struct Mover {
    evaluator: Box<dyn Evaluator>,
    positions: Vec<f64>,
    gradients: Vec<f64>,
    momenta: Vec<f64>,
    logps: Vec<f64>,
    first_energies: Vec<f64>,
    last_errors: Vec<f64>,
}

impl EnsembleOnCpu {
    /// There is an evaluator for each thread, and the model has at least one coordinate.
    pub fn new(evaluators: Vec<Box<dyn Evaluator>>, starts: Vec<f64>, stream: Stream) -> Self {
        let dim = evaluators[0].dim();
        let mover = |evaluator: Box<dyn Evaluator>| {
            let width = evaluator.batch_width();
            let [positions, gradients, momenta] = [(); 3].map(|()| vec![0.0; width * dim]);
            let [logps, first_energies, last_errors] = [(); 3].map(|()| vec![0.0; width]);
            Mover { evaluator, positions, gradients, momenta, logps, first_energies, last_errors }
        };
        Self {
            movers: evaluators.into_iter().map(mover).collect(),
            gradients: vec![0.0; starts.len()],
            logps: vec![f64::NEG_INFINITY; starts.len() / dim],
            positions: starts,
            transition: None,
            dim,
            stream,
        }
    }

    fn add_up(&self, outcomes: &[Outcome], totals: &mut [Totals]) {
        for (total, &origin) in totals.iter_mut().zip(&self.positions) {
            *total = Totals { origin, ..Totals::default() };
        }
        for ((position, gradient), outcome) in
            self.positions.chunks(self.dim).zip(self.gradients.chunks(self.dim)).zip(outcomes)
        {
            for (at, total) in totals.iter_mut().enumerate() {
                let (offset, slope) = (position[at] - total.origin, gradient[at] - self.gradients[at]);
                total.position += offset;
                total.position_squared += offset * offset;
                total.slope += slope;
                total.slope_squared += slope * slope;
                total.position_by_projection += offset * outcome.projection;
            }
        }
    }
}

impl Ensemble for EnsembleOnCpu {
    fn begin(&mut self, transition: Transition) -> Result<()> {
        self.transition = Some(transition);
        Ok(())
    }

    fn end(&mut self, outcomes: &mut [Outcome], totals: &mut [Totals]) -> Result<()> {
        let Some(transition) = self.transition.take() else {
            return Ok(());
        };
        let (width, stream) = (self.movers[0].logps.len(), self.stream);
        let states = self.positions.chunks_mut(width * self.dim).zip(self.gradients.chunks_mut(width * self.dim));
        let batches = states.zip(self.logps.chunks_mut(width).zip(outcomes.chunks_mut(width))).enumerate().map(
            |(number, ((positions, gradients), (logps, outcomes)))| Batch {
                first: number * width,
                positions,
                gradients,
                logps,
                outcomes,
            },
        );
        workers::share(&mut self.movers, batches, |mover, batch| mover.transit(batch, &transition, stream));
        if !totals.is_empty() {
            self.add_up(outcomes, totals);
        }
        Ok(())
    }

    fn fetch_positions(&mut self) -> Result<()> {
        Ok(())
    }

    fn positions(&self) -> &[f64] {
        &self.positions
    }
}

/// Adds in four independent lanes, which the compiler vectorises.
fn kinetic_energy(momentum: &[f64]) -> f64 {
    let (fours, rest) = momentum.as_chunks::<4>();
    let sums = fours.iter().fold([0.0; 4], |sums, four| [0, 1, 2, 3].map(|at| sums[at] + four[at] * four[at]));
    0.5 * (sums.iter().sum::<f64>() + rest.iter().map(|p| p * p).sum::<f64>())
}

/// Adds `time` times `rates`, in the units of `scales`.
fn push(values: &mut [f64], time: f64, scales: &[f64], rates: &[f64]) {
    values.iter_mut().zip(scales.iter().zip(rates)).for_each(|(value, (scale, rate))| *value += time * scale * rate);
}

impl Mover {
    fn transit(&mut self, mut batch: Batch<'_>, transition: &Transition, stream: Stream) {
        let Transition { step_size, scales, .. } = transition;
        let (dim, count) = (scales.len(), batch.logps.len());
        let key = |member: usize| stream.key((batch.first + member) as u64, transition.number as u64);
        let of = |member: usize| member * dim..(member + 1) * dim;
        self.positions[..count * dim].copy_from_slice(batch.positions);
        self.gradients[..count * dim].copy_from_slice(batch.gradients);
        batch.outcomes.fill(Outcome::default());
        for member in 0..count {
            let (key, momentum) = (key(member), &mut self.momenta[of(member)]);
            momentum.iter_mut().zip(0..).for_each(|(own, at)| *own = std_normal(key, at));
            self.first_energies[member] = kinetic_energy(momentum) - batch.logps[member];
        }
        for _ in 0..transition.steps {
            // A chain that has diverged stays where it is.
            for member in (0..count).filter(|&member| !batch.outcomes[member].has_diverged()) {
                push(&mut self.momenta[of(member)], 0.5 * step_size, scales, &self.gradients[of(member)]);
                push(&mut self.positions[of(member)], *step_size, scales, &self.momenta[of(member)]);
            }
            let all = ..count * dim;
            self.evaluator.logp_grad_batch(&self.positions[all], &mut self.gradients[all], &mut self.logps[..count]);
            for (member, outcome) in batch.outcomes.iter_mut().enumerate().filter(|(_, own)| !own.has_diverged()) {
                push(&mut self.momenta[of(member)], 0.5 * step_size, scales, &self.gradients[of(member)]);
                outcome.energy = kinetic_energy(&self.momenta[of(member)]) - self.logps[member];
                let error = if outcome.energy.is_finite() {
                    outcome.energy - self.first_energies[member]
                } else {
                    f64::INFINITY
                };
                if error > DIVERGENCE || error.abs() > outcome.max_energy_error.abs() {
                    outcome.max_energy_error = error;
                }
                (self.last_errors[member], outcome.steps) = (error, outcome.steps + 1);
            }
            if batch.outcomes.iter().all(Outcome::has_diverged) {
                break;
            }
        }
        let chances = Vec::from_iter((0..count).map(|member| std_uniform(key(member), dim as u64)));
        chances
            .into_iter()
            .enumerate()
            .for_each(|(member, chance)| self.conclude(&mut batch, member, chance, transition));
    }

    /// Moves a chain to the end of its trajectory, if `chance` falls below its acceptance.
    fn conclude(&self, batch: &mut Batch<'_>, member: usize, chance: f64, transition: &Transition) {
        let Transition { scales, centre, weights, axis, .. } = transition;
        let own = member * scales.len()..(member + 1) * scales.len();
        let (outcome, position) = (&mut batch.outcomes[member], &mut batch.positions[own.clone()]);
        let (end, momentum) = (&self.positions[own.clone()], &self.momenta[own.clone()]);
        if !outcome.has_diverged() {
            let (mut change, mut rate) = (0.0, 0.0);
            for at in 0..scales.len() {
                let (before, after) = ((position[at] - centre[at]) * weights[at], (end[at] - centre[at]) * weights[at]);
                change += after * after - before * before;
                rate += after * weights[at] * scales[at] * momentum[at];
            }
            (outcome.gain, outcome.acceptance) = (change * rate, (-self.last_errors[member]).exp().min(1.0));
        }
        if chance < outcome.acceptance {
            position.copy_from_slice(end);
            batch.gradients[own.clone()].copy_from_slice(&self.gradients[own]);
            (batch.logps[member], outcome.energy_error) = (self.logps[member], self.last_errors[member]);
        } else {
            outcome.energy = self.first_energies[member];
        }
        outcome.logp = batch.logps[member];
        outcome.projection = position.iter().zip(centre).zip(axis).map(|((x, centre), axis)| (x - centre) * axis).sum();
    }
}
