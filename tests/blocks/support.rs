//! Dense multivariate normals, and comparisons with them.

use std::f64::consts::TAU;

use nalgebra::{DMatrix, DVector};
use ppl::Trace;
use ppl::prelude::*;
use ppl::trace::Array;

pub type Matrix = DMatrix<f64>;

pub fn reference(name: &str) -> Vec<f64> {
    let table: serde_json::Value = serde_json::from_str(include_str!("references.json")).unwrap();
    serde_json::from_value(table[name].clone()).unwrap()
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_close = |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance * (1.0 + expected.abs());
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_close), "{found:?} is not {expected:?}");
}

#[track_caller]
pub fn assert_refused<T>(outcome: ppl::Result<T>, expected: &str) {
    let message = outcome.err().expect("it should be refused").to_string();
    assert!(message.contains(expected), "{message}");
}

/// A point that is the same in every run, with no two coordinates alike.
pub fn position(dim: usize) -> Vec<f64> {
    (0..dim).map(|at| 0.8 * (1.0 + 2.3 * at as f64).sin()).collect()
}

pub const DRAWS: usize = 2000;

/// Tests condition on each draw, so the chain need not have converged.
pub fn fit(model: &impl Model) -> Trace {
    let sampler = ppl::Nuts::new().max_depth(3);
    model.sample().sampler(sampler.into()).chains(1).tune(100).draws(DRAWS).seed(1).quiet(true).run().unwrap()
}

/// Random starts, in which these latents have these values. Unlike forward sampling, they call `draw` and never `conditional`.
pub fn random_points<M: Model>(model: &M, fixed: &Initvals) -> Vec<M::Point> {
    model.initial_points(1000).initvals(fixed).default_init(Init::Random).seed(1).run().unwrap()
}

/// The row-major elements of each draw.
pub fn draws(array: ppl::Result<&Array>) -> Vec<Vec<f64>> {
    let array = array.unwrap();
    array.to_f64().chunks(array.shape()[2..].iter().product()).map(Vec::from).collect()
}

#[track_caller]
pub fn without_warnings(result: ppl::Result<Trace>) -> Trace {
    let trace = result.unwrap();
    assert_eq!(trace.groups().iter().find_map(|group| group.attribute("warnings")), None);
    trace
}

#[derive(Clone)]
pub struct Gaussian {
    pub mean: DVector<f64>,
    pub cov: Matrix,
}

impl Gaussian {
    pub fn new(mean: impl IntoIterator<Item = f64>, cov: Matrix) -> Self {
        Self { mean: DVector::from_iterator(cov.nrows(), mean.into_iter().take(cov.nrows())), cov }
    }

    pub fn centred(cov: Matrix) -> Self {
        Self::new(std::iter::repeat(0.0), cov)
    }

    pub fn part(&self, kept: impl IntoIterator<Item = usize>) -> Self {
        let kept = Vec::from_iter(kept);
        Self { mean: self.mean.select_rows(&kept), cov: self.cov.select_rows(&kept).select_columns(&kept) }
    }

    /// Given the first elements, apart from those that are NaN.
    pub fn given(&self, values: &[f64]) -> Self {
        let (seen, offset) = self.offset(values);
        let cross = self.cov.select_columns(&seen);
        let weights = &cross * self.part(seen).cov.try_inverse().unwrap();
        Self { mean: &self.mean + &weights * offset, cov: &self.cov - weights * cross.transpose() }
    }

    /// Of the same elements.
    pub fn logp(&self, values: &[f64]) -> f64 {
        let (seen, offset) = self.offset(values);
        let factor = self.part(seen).cov.cholesky().unwrap();
        -0.5 * (offset.dot(&factor.solve(&offset)) + factor.ln_determinant() + offset.len() as f64 * TAU.ln())
    }

    fn offset(&self, values: &[f64]) -> (Vec<usize>, DVector<f64>) {
        let seen = Vec::from_iter((0..values.len()).filter(|&at| !values[at].is_nan()));
        let offset = DVector::from_iterator(seen.len(), seen.iter().map(|&at| values[at] - self.mean[at]));
        (seen, offset)
    }

    /// Makes standard normals of a draw. Along a direction with no variance it must be at the mean.
    fn whitening(&self) -> impl Fn(&Vec<f64>) -> Vec<f64> {
        let eigen = self.cov.clone().symmetric_eigen();
        move |values| {
            let along = eigen.eigenvectors.tr_mul(&(DVector::from_column_slice(values) - &self.mean));
            let (free, fixed): (Vec<_>, Vec<_>) =
                along.iter().zip(&eigen.eigenvalues).partition(|pair| *pair.1 > 1e-11);
            assert!(fixed.iter().all(|pair| pair.0.abs() < 1e-4), "{values:?} is off the support");
            free.into_iter().map(|(offset, variance)| offset / variance.sqrt()).collect()
        }
    }
}

#[track_caller]
pub fn assert_all_drawn_from(draws: &[Vec<f64>], distribution: &Gaussian) {
    assert_standard(&Vec::from_iter(draws.iter().map(distribution.whitening())));
}

/// Each draw has a distribution of its own. Once whitened, all first and second moments must be within 5 errors.
#[track_caller]
pub fn assert_drawn_from(draws: &[Vec<f64>], distribution: impl Fn(usize) -> Gaussian) {
    assert_standard(&Vec::from_iter(draws.iter().enumerate().map(|(at, draw)| distribution(at).whitening()(draw))));
}

#[track_caller]
pub fn assert_standard(draws: &[Vec<f64>]) {
    let (count, size) = (draws.len() as f64, draws[0].len());
    assert!(size > 0 && count >= 1000.0);
    let score = |term: &dyn Fn(&Vec<f64>) -> f64| draws.iter().map(term).sum::<f64>() / count.sqrt();
    for i in 0..size {
        let mut scores = vec![score(&|z| z[i]), score(&|z| (z[i] * z[i] - 1.0) / 2_f64.sqrt())];
        scores.extend((0..i).map(|j| score(&|z| z[i] * z[j])));
        assert!(scores.iter().all(|score| score.abs() < 5.0), "element {i} is off by {scores:?} errors");
    }
}

/// The matrix that takes the draws of `inputs` to those of `outputs`, which must be exactly linear in them.
pub fn linear_map(inputs: &[Vec<f64>], outputs: &[Vec<f64>]) -> Matrix {
    let [x, y] = [inputs, outputs].map(|rows| Matrix::from_fn(rows[0].len(), rows.len(), |i, j| rows[j][i]));
    let map = &y * x.transpose() * (&x * x.transpose()).try_inverse().unwrap();
    assert!((&map * x - y).amax() < 1e-9);
    map
}
