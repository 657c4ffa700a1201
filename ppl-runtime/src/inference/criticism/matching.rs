//! Moves a fit's draws towards the posterior without one unit, until their weights can be trusted (Paananen, Piironen,
//! Bürkner and Vehtari, 2021).

use std::f64::consts::LN_2;

use nalgebra::{DMatrix, DVector};

use super::fitted::Fitted;
use super::units::Units;
use crate::backends::scorer::Scorer;
use crate::results::comparison::log_sum_exp;
use crate::results::comparison::smoothing::{Weights, greatest_good_k};
use crate::results::comparison::tally::LeftOut;

const MOST_MOVES: usize = 30;

/// A covariance takes this many draws for each coordinate.
const DRAWS_PER_COORDINATE: usize = 10;

/// Moves go on until Pareto k is this far inside its limit, since it is only an estimate.
const MARGIN: f64 = 0.2;

pub(super) struct Matcher<'a> {
    pub fitted: &'a Fitted,
    pub units: &'a Units,
    pub tail_length: usize,
    /// The coordinates that move, which leaves out any that the fit held still.
    pub free: Vec<usize>,
}

/// What the moved draws then share with the weighted ones.
#[derive(Clone, Copy)]
enum Moment {
    Mean,
    Variance,
    Covariance,
}

/// From `x` to `matrix * x + shift`.
struct Move {
    matrix: Linear,
    shift: DVector<f64>,
}

enum Linear {
    Diagonal(DVector<f64>),
    Lower(DMatrix<f64>),
}

/// A draw in each column, with the log density and the unit's log likelihood there.
struct Scored {
    draws: DMatrix<f64>,
    logps: Vec<f64>,
    own: Vec<f64>,
}

impl Matcher<'_> {
    /// A better estimate for a unit than `plain`, if there is one.
    pub fn repair(&self, scorer: &mut dyn Scorer, unit: usize, plain: LeftOut) -> LeftOut {
        let (Fitted { points, length, .. }, count) = (self.fitted, self.fitted.draws());
        let mut score = |draws: DMatrix<f64>| self.score(scorer, unit, draws);
        let original =
            score(DMatrix::from_fn(self.free.len(), count, |at, draw| points[draw * length + self.free[at]]));
        let weigh = |scored: &Scored| self.weights(scored, &original.logps);
        let (mut moves, mut weights, mut moved) = (Vec::new(), weigh(&original), None::<Scored>);
        while weights.pareto_k > greatest_good_k(count) - MARGIN && moves.len() < MOST_MOVES {
            let current = &moved.as_ref().unwrap_or(&original).draws;
            let better = [Moment::Mean, Moment::Variance, Moment::Covariance].into_iter().find_map(|moment| {
                let step = Move::matching(moment, current, &weights.shares)?;
                let scored = score(step.apply(current));
                let own = weigh(&scored);
                (own.pareto_k < weights.pareto_k).then_some((step, scored, own))
            });
            let Some((step, scored, own)) = better else { break };
            moves.push(step);
            (moved, weights) = (Some(scored), own);
        }
        let Some(moved) = moved else { return plain };

        // Moved draws suit the weights, but the original ones suit weight times likelihood. So half are of each kind, and
        // the density of their mixture is the proposal.
        let back = score(moves.iter().rev().fold(original.draws.clone(), |draws, step| step.undo(draws)));
        let log_stretch: f64 = moves.iter().map(Move::log_determinant).sum();
        let (mut mixed, mut proposal) = (moved, Vec::new());
        for draw in 0..count {
            let source = if draw % 2 == 0 { original.logps[draw] } else { back.logps[draw] };
            if draw % 2 == 1 {
                (mixed.logps[draw], mixed.own[draw]) = (original.logps[draw], original.own[draw]);
            }
            proposal.push(log_sum_exp(&[mixed.logps[draw], source - log_stretch]) - LN_2);
        }
        let shares = self.weights(&mixed, &proposal).shares;
        let elpd = log_sum_exp(&Vec::from_iter(shares.iter().zip(&mixed.own).map(|(share, own)| share.ln() + own)));
        if elpd.is_finite() { LeftOut { elpd, pareto_k: weights.pareto_k, ..plain } } else { plain }
    }

    fn score(&self, scorer: &mut dyn Scorer, unit: usize, draws: DMatrix<f64>) -> Scored {
        let (mut points, mut logps, mut own) = (self.fitted.points.clone(), Vec::new(), Vec::new());
        for (point, draw) in points.chunks_mut(self.fitted.length).zip(draws.column_iter()) {
            self.free.iter().zip(&draw).for_each(|(&coordinate, &value)| point[coordinate] = value);
        }
        scorer.score(&points, &mut |_, score| {
            logps.push(score.terms.iter().sum());
            own.push(self.units.log_likelihood(unit, score.events));
        });
        Scored { draws, logps, own }
    }

    /// Towards the posterior without the unit, of draws that have the log densities `proposal`.
    fn weights(&self, scored: &Scored, proposal: &[f64]) -> Weights {
        let ratios =
            scored.logps.iter().zip(&scored.own).zip(proposal).map(|((logp, own), proposal)| logp - own - proposal);
        let ratios = Vec::from_iter(ratios.map(|ratio| if ratio.is_finite() { ratio } else { f64::NEG_INFINITY }));
        Weights::smoothed(&ratios, self.tail_length)
    }
}

impl Move {
    /// `None` where the weighted draws are too few to show that moment.
    fn matching(moment: Moment, draws: &DMatrix<f64>, shares: &[f64]) -> Option<Self> {
        let (dim, count) = draws.shape();
        let weightings = [DVector::repeat(count, 1.0 / count as f64), DVector::from_column_slice(shares)];
        let [mean, wanted] = weightings.each_ref().map(|shares| draws * shares);
        let deviations = |side: usize, centre: &DVector<f64>| {
            let roots = weightings[side].map(f64::sqrt);
            DMatrix::from_fn(dim, count, |at, draw| (draws[(at, draw)] - centre[at]) * roots[draw])
        };
        let both = || [deviations(0, &mean), deviations(1, &wanted)];
        let matrix = match moment {
            Moment::Mean => Linear::Diagonal(DVector::repeat(dim, 1.0)),
            Moment::Variance => {
                let [from, to] = both().map(|own| own.component_mul(&own).column_sum());
                Linear::Diagonal(to.component_div(&from).map(f64::sqrt))
            }
            Moment::Covariance if count < DRAWS_PER_COORDINATE * dim => return None,
            Moment::Covariance => {
                let [from, to] = both().map(|own| Some((&own * own.transpose()).cholesky()?.unpack()));
                Linear::Lower(to? * from?.solve_lower_triangular(&DMatrix::identity(dim, dim))?)
            }
        };
        let mut step = Self { matrix, shift: DVector::zeros(dim) };
        step.shift = wanted - step.apply(&DMatrix::from_column_slice(dim, 1, mean.as_slice())).column(0);
        step.log_determinant().is_finite().then_some(step)
    }

    fn apply(&self, draws: &DMatrix<f64>) -> DMatrix<f64> {
        let mut moved = match &self.matrix {
            Linear::Diagonal(scales) => draws.map_with_location(|at, _, value| value * scales[at]),
            Linear::Lower(matrix) => matrix * draws,
        };
        moved.column_iter_mut().for_each(|mut draw| draw += &self.shift);
        moved
    }

    fn undo(&self, mut draws: DMatrix<f64>) -> DMatrix<f64> {
        draws.column_iter_mut().for_each(|mut draw| draw -= &self.shift);
        match &self.matrix {
            Linear::Diagonal(scales) => draws.map_with_location(|at, _, value| value / scales[at]),
            Linear::Lower(matrix) => matrix.solve_lower_triangular_unchecked(&draws),
        }
    }

    fn log_determinant(&self) -> f64 {
        match &self.matrix {
            Linear::Diagonal(scales) => scales.map(f64::ln).sum(),
            Linear::Lower(matrix) => matrix.map_diagonal(f64::ln).sum(),
        }
    }
}
