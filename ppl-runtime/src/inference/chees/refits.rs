//! A few times in warm-up, looks among the chains' draws for directions in which scales alone are a poor fit.

use crate::backends::ensemble::{MOST_DIRECTIONS, Shape};
use crate::inference::metric::directions::{self, WIDEST};
use crate::inference::metric::estimator::Estimator;
use crate::inference::nuts::costs::Costs;

/// The shares of warm-up after which it looks.
const SHARES: [f64; 5] = [0.04, 0.1, 0.2, 0.35, 0.6];
/// Up to this many coordinates, it looks in every direction.
const DENSE_LIMIT: usize = 2 * MOST_DIRECTIONS;
/// How many draws a fit would like, and the most numbers that they may hold.
const DRAWS: usize = 768;
const MOST_NUMBERS: usize = 1 << 23;

pub(super) struct Refits {
    dim: usize,
    costs: Costs,
    /// How many chains give a draw at a time, and how many times they do so for one fit.
    chains: usize,
    rounds: usize,
    /// The numbers of the draws that end a fit, the last first.
    ends: Vec<usize>,
    gathered: Option<Estimator>,
}

impl Refits {
    pub fn new(dim: usize, chains: usize, tune: usize, gradient_cycles: f64) -> Self {
        let draws = DRAWS.min(MOST_NUMBERS / dim);
        let chains = chains.min(draws).max(1);
        // A fit takes at most the latter half of the draws since the one before.
        let rounds = (draws / chains).min((SHARES[0] * tune as f64) as usize / 2);
        let is_possible = dim > 1 && rounds * chains >= 4 * dim.min(MOST_DIRECTIONS / 4);
        let ends = SHARES.iter().rev().map(|share| (share * tune as f64) as usize).filter(|_| is_possible).collect();
        Self { dim, costs: Costs::new(dim, gradient_cycles), chains, rounds, ends, gathered: None }
    }

    /// How many chains' positions and gradients it wants from this draw.
    pub fn wanted(&self, draw: usize) -> usize {
        if self.ends.last().is_some_and(|end| draw + self.rounds > *end) { self.chains } else { 0 }
    }

    /// Takes what it wanted. If that ends a fit, gives the shape, which may have no directions.
    pub fn take(&mut self, draw: usize, positions: &[f64], gradients: &[f64], scales: &[f64]) -> Option<Shape> {
        let (dim, count) = (self.dim, self.chains * self.rounds);
        let gathered = self.gathered.get_or_insert_with(|| Estimator::new(dim, count));
        positions.chunks(dim).zip(gradients.chunks(dim)).for_each(|(at, gradient)| gathered.add(at, gradient, count));
        self.ends.pop_if(|end| *end == draw)?;
        let (gathered, mut scales) = (self.gathered.take()?, scales.to_vec());
        gathered.fit_scale(&mut scales);
        let cloud = gathered.cloud(&scales);
        let mut found = match dim <= DENSE_LIMIT && count > 2 * dim {
            true => directions::dense(&cloud, WIDEST)?,
            false => directions::low_rank(&cloud, MOST_DIRECTIONS.min(count / 4).min(dim / 2), WIDEST)?,
        };
        found.truncate(self.costs.best_rank(&found).min(MOST_DIRECTIONS));
        let variances = found.iter().map(|direction| direction.variance).collect();
        Some(Shape { scales, variances, directions: found.into_iter().flat_map(|direction| direction.unit).collect() })
    }
}
