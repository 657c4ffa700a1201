//! Chains that move together on the processor: in lanes where that pays, and on every thread.

use std::ops::Range;

use ppl_math::linalg::dot;
use ppl_math::random::{Stream, std_normal, std_uniform};

use crate::backends::ensemble::{DIVERGENCE, Ensemble, Outcome, Shape, Totals, Transition};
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
    /// In the units of the scales.
    velocities: Vec<f64>,
    logps: Vec<f64>,
    energies: Vec<Energies>,
    /// Two vectors of working memory.
    work: [Vec<f64>; 2],
}

/// Where in its trajectory a chain is.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Start,
    Middle,
    End,
}

#[derive(Clone, Copy, Default)]
struct Energies {
    first: f64,
    kinetic: f64,
    /// The error after the latest step.
    error: f64,
}

impl EnsembleOnCpu {
    /// There is an evaluator for each thread, and the model has at least one coordinate.
    pub fn new(evaluators: Vec<Box<dyn Evaluator>>, starts: Vec<f64>, stream: Stream) -> Self {
        let dim = evaluators[0].dim();
        let mover = |evaluator: Box<dyn Evaluator>| {
            let width = evaluator.batch_width();
            let [positions, gradients, velocities] = [(); 3].map(|()| vec![0.0; width * dim]);
            let (logps, energies) = (vec![0.0; width], vec![Energies::default(); width]);
            Mover {
                evaluator,
                positions,
                gradients,
                velocities,
                logps,
                energies,
                work: [(); 2].map(|()| vec![0.0; dim]),
            }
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

    fn gradients(&mut self, chains: usize) -> Result<Vec<f64>> {
        Ok(self.gradients[..chains * self.dim].to_vec())
    }
}

fn range(member: usize, dim: usize) -> Range<usize> {
    member * dim..(member + 1) * dim
}

impl Mover {
    fn transit(&mut self, mut batch: Batch<'_>, transition: &Transition, stream: Stream) {
        let (shape, count) = (&*transition.shape, batch.logps.len());
        let (dim, step_sizes) = (shape.scales.len(), &transition.step_sizes[batch.first..]);
        let keys =
            Vec::from_iter((batch.first..).take(count).map(|chain| stream.key(chain as u64, transition.number as u64)));
        self.positions[..count * dim].copy_from_slice(batch.positions);
        self.gradients[..count * dim].copy_from_slice(batch.gradients);
        batch.outcomes.fill(Outcome::default());
        for (member, &key) in keys.iter().enumerate() {
            let velocity = &mut self.velocities[range(member, dim)];
            velocity.iter_mut().zip(0..).for_each(|(own, at)| *own = std_normal(key, at));
            let kinetic = 0.5 * dot(velocity, velocity);
            shape.stretch(velocity, f64::sqrt);
            self.energies[member] = Energies { first: kinetic - batch.logps[member], kinetic, error: 0.0 };
            self.advance(member, shape, step_sizes[member], Place::Start);
        }
        for left in (0..transition.steps).rev() {
            let all = ..count * dim;
            self.evaluator.logp_grad_batch(&self.positions[all], &mut self.gradients[all], &mut self.logps[..count]);
            // A chain that has diverged stays where it is.
            for (member, outcome) in batch.outcomes.iter_mut().enumerate().filter(|(_, own)| !own.has_diverged()) {
                let place = if left > 0 { Place::Middle } else { Place::End };
                outcome.energy = self.advance(member, shape, step_sizes[member], place) - self.logps[member];
                let energies = &mut self.energies[member];
                energies.error =
                    if outcome.energy.is_finite() { outcome.energy - energies.first } else { f64::INFINITY };
                if energies.error > DIVERGENCE || energies.error.abs() > outcome.max_energy_error.abs() {
                    outcome.max_energy_error = energies.error;
                }
                outcome.steps += 1;
            }
            if batch.outcomes.iter().all(Outcome::has_diverged) {
                break;
            }
        }
        for (member, key) in keys.into_iter().enumerate() {
            self.conclude(&mut batch, member, std_uniform(key, dim as u64), transition);
        }
    }

    /// Uses a chain's latest gradient to end one leapfrog step and begin the next. Gives the kinetic energy between
    /// the two, which is carried along since finding it anew would mean undoing the shape.
    fn advance(&mut self, member: usize, shape: &Shape, step_size: f64, place: Place) -> f64 {
        let push = if place == Place::Middle { step_size } else { 0.5 * step_size };
        let (own, [force, acceleration]) = (range(member, shape.scales.len()), &mut self.work);
        let slopes = self.gradients[own.clone()].iter().zip(&shape.scales);
        force.iter_mut().zip(slopes).for_each(|(force, (slope, scale))| *force = scale * slope);
        acceleration.copy_from_slice(force);
        shape.stretch(acceleration, |variance| variance);
        let velocity = &mut self.velocities[own.clone()];
        let (before, power, growth) = (self.energies[member].kinetic, dot(force, velocity), dot(force, acceleration));
        velocity.iter_mut().zip(&*acceleration).for_each(|(own, rate)| *own += push * rate);
        if place != Place::End {
            let rates = velocity.iter().zip(&shape.scales);
            self.positions[own].iter_mut().zip(rates).for_each(|(own, (rate, scale))| *own += step_size * scale * rate);
        }
        let kinetic_after = |time: f64| before + time * (power + 0.5 * time * growth);
        self.energies[member].kinetic = kinetic_after(push);
        kinetic_after(0.5 * step_size)
    }

    /// Moves a chain to the end of its trajectory, if `chance` falls below its acceptance.
    fn conclude(&mut self, batch: &mut Batch<'_>, member: usize, chance: f64, transition: &Transition) {
        let Transition { shape, centre, weights, axis, .. } = transition;
        let (own, energies) = (range(member, centre.len()), self.energies[member]);
        let (outcome, position) = (&mut batch.outcomes[member], &mut batch.positions[own.clone()]);
        let end = &self.positions[own.clone()];
        if !outcome.has_diverged() {
            let [offset, whitened] = &mut self.work;
            let mut squared_distance = |point: &[f64]| {
                (0..centre.len()).for_each(|at| offset[at] = (point[at] - centre[at]) * weights[at]);
                whitened.copy_from_slice(offset);
                shape.stretch(whitened, f64::recip);
                dot(offset, whitened)
            };
            let before = squared_distance(position);
            outcome.gain = (squared_distance(end) - before) * dot(whitened, &self.velocities[own.clone()]);
            outcome.acceptance = (-energies.error).exp().min(1.0);
        }
        if chance < outcome.acceptance {
            position.copy_from_slice(end);
            batch.gradients[own.clone()].copy_from_slice(&self.gradients[own]);
            (batch.logps[member], outcome.energy_error) = (self.logps[member], energies.error);
        } else {
            outcome.energy = energies.first;
        }
        outcome.logp = batch.logps[member];
        outcome.projection = position.iter().zip(centre).zip(axis).map(|((x, centre), axis)| (x - centre) * axis).sum();
    }
}
