//! Finds the directions in which a diagonal metric is wrong, from draws and their gradients.
//!
//! The covariance `S` that minimises the Fisher divergence solves `S Cov(g) S = Cov(x)`
//! (arXiv:2603.18845). For a normal posterior it is exact from any `dim + 1` points, however badly
//! the chain has mixed, which is why a few short trajectories are enough.

use nalgebra::{DMatrix, DMatrixView, SymmetricEigen};

use super::estimator::Cloud;
use crate::base::sorting::Arrange;

/// Keeps covariances of draws that span too little positive definite.
const RIDGE: f64 = 1e-13;

/// Along a curved ridge the Fisher fit leaves the draws far wider than 1, and trajectories turn
/// before they have crossed it. A chain's metric is widened until no variance exceeds this, noise apart.
pub(crate) const WIDEST: f64 = 1.25;

/// Looks in every direction. Needs more draws than dimensions.
pub(crate) fn dense(cloud: &Cloud, widest: f64) -> Option<Vec<Direction>> {
    spectrum(&cloud.positions, &cloud.gradients, widest)
}

/// Looks in at most `rank` directions, in time linear in the dimension. Needs `4 * rank` draws.
pub(crate) fn low_rank(cloud: &Cloud, rank: usize, widest: f64) -> Option<Vec<Direction>> {
    // The older draws choose the subspace and the newer ones measure it: among many directions,
    // some always look extreme in the draws that chose them.
    let count = cloud.positions.ncols();
    let older = count / 2;
    // Where the metric is right, the gradient is minus the position. Their sum has variance
    // `v + 1 / v - 2` where it should have been `v`, so wide and narrow directions both stand out.
    let residuals = cloud.positions.columns(0, older) + cloud.gradients.columns(0, older);
    let basis = principal_subspace(&residuals, rank)?;
    let transposed = basis.transpose();
    let project = |all: &DMatrix<f64>| {
        let newer: DMatrixView<'_, f64> = all.columns(older, count - older);
        let mut projected = &transposed * newer;
        let mean = projected.column_mean();
        for mut column in projected.column_iter_mut() {
            column -= &mean;
        }
        projected
    };
    let mut directions = spectrum(&project(&cloud.positions), &project(&cloud.gradients), widest)?;
    for direction in &mut directions {
        let inside = DMatrix::from_column_slice(rank, 1, &direction.unit);
        direction.unit = (&basis * inside).data.into();
    }
    Some(directions)
}

/// An orthonormal basis close to the leading left singular vectors, by subspace iteration.
fn principal_subspace(columns: &DMatrix<f64>, rank: usize) -> Option<DMatrix<f64>> {
    let (count, transposed) = (columns.ncols(), columns.transpose());
    let spread: Vec<usize> = (0..rank).map(|index| index * count / rank).collect();
    let mut basis = columns.select_columns(&spread);
    for _ in 0..3 {
        basis = (columns * (&transposed * basis)).qr().q();
    }
    basis.iter().all(|x| x.is_finite()).then_some(basis)
}

fn eigen(matrix: DMatrix<f64>) -> Option<SymmetricEigen<f64, nalgebra::Dyn>> {
    let iterations = 100 * matrix.nrows();
    let finite = matrix.iter().all(|entry| entry.is_finite());
    finite.then(|| matrix.try_symmetric_eigen(f64::EPSILON, iterations))?
}

/// The eigenpairs of the fitted covariance that differ from 1 by more than noise, largest
/// difference first. The fit is widened until the variance of the whitened draws is at most `widest`
/// in every direction, noise apart.
fn spectrum(positions: &DMatrix<f64>, gradients: &DMatrix<f64>, widest: f64) -> Option<Vec<Direction>> {
    let (dim, count) = positions.shape();
    let scatter = |columns: &DMatrix<f64>| {
        let mut scatter = columns * columns.transpose();
        let ridge = RIDGE * scatter.trace() / dim as f64;
        (0..dim).for_each(|index| scatter[(index, index)] += ridge);
        scatter
    };
    // With Cov(g) = L L', the solution is inverse(L') sqrt(L' Cov(x) L) inverse(L).
    let upper = scatter(gradients).cholesky()?.unpack().transpose();
    let inner = eigen(scatter(&(&upper * positions)))?;
    let mut root = upper.solve_upper_triangular(&inner.eigenvectors)?;
    let widest = widest * (1.0 + (dim as f64 / count as f64).sqrt()).powi(2);
    let mut agreement = 0.0;
    for (mut column, value) in root.column_iter_mut().zip(&inner.eigenvalues) {
        let whitened_variance = value.sqrt() / count as f64;
        column *= (value.sqrt() * (whitened_variance / widest).max(1.0)).sqrt();
        agreement += value.sqrt();
    }
    let fitted = eigen(&root * root.transpose())?;

    // The share of the gradient that no linear map explains is 0 for a normal posterior. It sets
    // the size of the errors in the fit, and so the edge of their spectrum (Wigner).
    let unexplained = (1.0 + positions.dot(gradients) / agreement).max(0.0);
    let spare = count.saturating_sub(dim + 1).max(1);
    let noise = 2.5 * (unexplained * dim as f64 / spare as f64).sqrt();

    let pairs = fitted.eigenvalues.iter().zip(fitted.eigenvectors.column_iter());
    let mut directions: Vec<Direction> = pairs
        .filter(|(variance, _)| variance.ln().abs() > noise && variance.is_normal())
        .map(|(variance, unit)| Direction {
            unit: unit.iter().copied().collect(),
            variance: (variance.ln().signum() * (variance.ln().powi(2) - noise * noise).sqrt()).exp(),
        })
        .collect();
    directions.arrange_by(|a, b| b.variance.ln().abs().total_cmp(&a.variance.ln().abs()));
    Some(directions)
}

/// A unit vector, and the posterior's variance along it once each coordinate is scaled.
pub(crate) struct Direction {
    pub unit: Vec<f64>,
    pub variance: f64,
}
