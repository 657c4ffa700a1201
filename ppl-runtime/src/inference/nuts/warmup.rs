//! The warm-up schedule: when the metric is refitted, and to what form.
//!
//! Windows grow geometrically and each fit sees the last two, so it always rests on about the
//! latest half of the run and forgets the approach to the typical set.

use super::costs::{self, Costs};
use super::options::Metric;
use super::whitening::Whitening;
use crate::base::archive::Archive;
use crate::inference::metric::directions::{self, Direction, WIDEST};
use crate::inference::metric::estimator::Estimator;

/// The largest dimension at which [`Metric::Auto`] considers every direction.
const AUTO_DENSE_LIMIT: usize = 512;

/// The most directions that a low-rank fit considers.
const MAX_RANK: usize = 32;

pub(super) struct Warmup {
    metric: Metric,
    dim: usize,
    costs: Costs,
    tune: usize,
    /// Draws after warm-up, over which the last fit pays for itself.
    draws: usize,
    estimator: Estimator,
    window_start: usize,
    window_steps: usize,
    /// How many directions the last search looked in, and how many were far from the diagonal's.
    searched: usize,
    found: usize,
    /// The work done since the last search for directions.
    work: f64,
    /// What the current correction does to the step size.
    step_gain: f64,
}

impl Warmup {
    pub fn new(metric: Metric, dim: usize, costs: Costs, tune: usize, draws: usize) -> Self {
        let for_low_rank = (2_000_000 / dim.max(1)).clamp(32, 256);
        let capacity = match metric {
            Metric::Diagonal => 0,
            Metric::LowRank => for_low_rank,
            Metric::Auto if dim > AUTO_DENSE_LIMIT => for_low_rank,
            Metric::Auto | Metric::Dense => (2 * dim).max(256),
        };
        Self {
            metric,
            dim,
            costs,
            tune,
            draws,
            estimator: Estimator::new(dim, capacity),
            window_start: 0,
            window_steps: 0,
            searched: 0,
            found: 0,
            work: 0.0,
            step_gain: 1.0,
        }
    }

    /// The metric is final after this many draws. The rest tune the step size to it.
    pub fn last_fit(&self) -> usize {
        self.tune - (self.tune / 8).max(10).min(self.tune)
    }

    fn window_end(&self) -> usize {
        let end = self.window_start + (self.window_start * 7 / 20).max(3);
        if end + end / 5 > self.last_fit() { self.last_fit() } else { end }
    }

    /// Long trajectories are wasted under the first, poor metrics, so the limit rises gradually.
    pub fn depth_limit(&self, draw: usize, step_is_near_largest: bool) -> usize {
        // One such step forgets most of the last draw, so it is the cheapest way to learn a metric.
        if step_is_near_largest && (self.tune / 8..self.last_fit()).contains(&draw) {
            return 1;
        }
        let stage = (self.tune / 25).clamp(1, 40);
        3 + draw / stage
    }

    /// How many draws the estimator keeps whole.
    pub fn capacity(&self) -> usize {
        self.estimator.capacity()
    }

    pub fn window_length(&self) -> usize {
        self.window_end().saturating_sub(self.window_start)
    }

    /// Learns from the draw that brings the count to `done`. Returns whether it ends a window.
    pub fn observe(&mut self, done: usize, (position, gradient): (&[f64], &[f64]), steps: usize, rank: usize) -> bool {
        if done > self.last_fit() {
            return false;
        }
        self.estimator.add(position, gradient, self.window_length());
        self.window_steps += steps;
        self.work += steps as f64 * self.costs.step(rank);
        done >= self.window_end()
    }

    /// Puts the same draws, in new coordinates, in place of those observed. The metric's correction does not carry over.
    pub fn change_coordinates(&mut self, estimator: Estimator, whitening: &mut Whitening) {
        self.estimator = estimator;
        if whitening.rank() > 0 {
            self.work = self.work.max(8.0 * self.costs.fit(self.searched, self.estimator.kept()));
        }
        whitening.set_correction(&[]);
        self.estimator.fit_scale(whitening.scale_mut());
    }

    /// If the metric changes, returns the factor by which the step size should.
    pub fn end_window(&mut self, done: usize, whitening: &mut Whitening) -> Option<f64> {
        let factor = self.refit(done, whitening);
        self.estimator.begin_window();
        (self.window_start, self.window_steps) = (done, 0);
        factor
    }

    fn refit(&mut self, done: usize, whitening: &mut Whitening) -> Option<f64> {
        let mut scale = whitening.scale_mut().to_vec();
        self.estimator.fit_scale(&mut scale);
        let budget = self.budget(done, whitening.rank() > 0);
        let directions = match self.search(budget, &scale) {
            Some(directions) => directions,
            // A correction holds only with the scales that it was fitted to.
            None if whitening.rank() > 0 => return None,
            None => Vec::new(),
        };
        let rank = match self.metric {
            Metric::Auto => self.costs.best_rank(&directions),
            _ => directions.len(),
        };
        let step_gain = costs::stiffness(self.dim, &directions) / costs::stiffness(self.dim, &directions[rank..]);
        let factor = if (rank == 0) != (whitening.rank() == 0) {
            step_gain / self.step_gain
        } else if rank == 0 {
            self.estimator.stiffness(whitening.scale_mut()) / self.estimator.stiffness(&scale)
        } else {
            1.0
        };
        self.step_gain = step_gain;
        whitening.scale_mut().copy_from_slice(&scale);
        whitening.set_correction(&directions[..rank]);
        Some(if factor.is_normal() { factor } else { 1.0 })
    }

    /// The work that a search for directions may take now.
    fn budget(&self, done: usize, corrected: bool) -> f64 {
        if self.metric != Metric::Auto {
            return f64::INFINITY;
        }
        let steps = self.window_steps as f64 / (done - self.window_start) as f64;
        if done == self.last_fit() {
            let ahead = (self.tune - done + self.draws) as f64 * steps.max(3.0);
            // A correction from earlier draws must not outlive warm-up.
            let again = self.costs.fit(self.searched, self.estimator.kept());
            return (0.2 * ahead * self.costs.step(0)).max(if corrected { again } else { 0.0 });
        }
        // Short trajectories leave little for a better metric to save.
        let share = match steps {
            _ if done <= self.tune / 8 => 0.5,
            ..2.0 => 0.0,
            ..10.0 => 0.15,
            _ => 0.5,
        };
        share * self.work
    }

    /// Looks for directions to correct, if there are enough draws and it is worth the work.
    fn search(&mut self, budget: f64, scale: &[f64]) -> Option<Vec<Direction>> {
        let (dim, kept) = (self.dim, self.estimator.kept());
        let affordable = |rank| self.costs.fit(rank, kept) <= budget;
        let may_be_dense = match self.metric {
            Metric::Diagonal => return None,
            Metric::Dense => true,
            Metric::LowRank => dim <= MAX_RANK,
            Metric::Auto => dim <= AUTO_DENSE_LIMIT,
        };
        self.searched = if may_be_dense && kept >= dim + dim / 4 + 4 && affordable(dim) {
            dim
        } else if may_be_dense && dim <= 2 * MAX_RANK && kept >= dim {
            // In few dimensions a partial fit costs nearly as much, so it is better to wait.
            return None;
        } else {
            // The search widens only while it finds the subspace half full.
            let wanted = match self.metric {
                Metric::Auto => (4 * self.found).max(MAX_RANK / 4),
                _ => MAX_RANK,
            };
            let possible = wanted.min(dim / 2).min(kept / 4);
            let mut ranks = [MAX_RANK, MAX_RANK / 2, MAX_RANK / 4].into_iter();
            ranks.find(|&rank| rank <= possible && affordable(rank))?
        };
        self.work = 0.0;
        let cloud = self.estimator.cloud(scale);
        let directions = match self.searched {
            rank if rank < dim => directions::low_rank(&cloud, rank, WIDEST)?,
            _ => directions::dense(&cloud, WIDEST)?,
        };
        let is_marked = |direction: &&Direction| !(0.5..2.0).contains(&direction.variance);
        self.found = directions.iter().filter(is_marked).count();
        Some(directions)
    }

    pub fn visit(&mut self, archive: &mut Archive<'_>) {
        self.estimator.visit(archive);
        archive.count(&mut self.window_start, self.tune);
        archive.count(&mut self.window_steps, usize::MAX);
        archive.count(&mut self.searched, self.dim);
        archive.count(&mut self.found, self.dim);
        archive.real(&mut self.work);
        archive.real(&mut self.step_gain);
    }
}
