//! Eigendecompositions, held to the same densities written without them.

use nalgebra::DMatrix;
use ppl::prelude::*;

use crate::support::{agrees_at, agrees_everywhere, assert_close, backends, wave};
use crate::{assert_all_close, matrix, rows};

model! {
    model Decomposed<const K: usize>(start: [[f64; K]; K]) {
        #[initval(start)]
        m: [[f64; K]; K] ~ Normal(0.0, 1.0);
        let (own_values, own_vectors) = eigh(m + transpose(m));
        values = own_values;
        vectors = own_vectors;
        z ~ Normal(values + matvec(vectors, start[0]), 1.0);
    }

    fn covariance<const K: usize>(base: [[f64; K]; K], change: [[f64; K]; K], scale: f64) -> [[f64; K]; K] {
        exp(scale) * base + change + transpose(change)
    }

    model BySpectrum<const K: usize>(base: [[f64; K]; K], y: [f64; K]) {
        change: [[f64; K]; K] ~ Flat();
        scale ~ Flat();
        let (values, vectors) = eigh(covariance(base, change, scale));
        target += sum(Normal(0.0, sqrt(values + 0.5)).logp(matvec(transpose(vectors), y)));
    }

    model ByFactor<const K: usize>(base: [[f64; K]; K], y: [f64; K]) {
        change: [[f64; K]; K] ~ Flat();
        scale ~ Flat();
        target += MvNormal([0.0; K], covariance(base, change, scale) + 0.5 * eye(K)).logp(y);
    }

    model Process<const N: usize>(by_spectrum: bool, jitter: f64, noise: f64, y: [f64; N]) {
        scale ~ Flat();
        length ~ Flat();
        let shape = array(0..N, |i| array(0..N, |j| exp(-((i - j) / exp(length)).powi(2))));
        let kernel = exp(scale) * (shape + jitter * eye(N));
        if by_spectrum {
            let (values, vectors) = eigh(kernel);
            target += sum(Normal(0.0, sqrt(values + noise)).logp(matvec(transpose(vectors), y)));
        } else {
            target += MvNormal([0.0; N], kernel + noise * eye(N)).logp(y);
        }
    }

    /// Each eigenvector weighs a sum over the data, and the compiler takes it out of that sum.
    model Weighing<const N: usize>(noise: [f64; N]) {
        a ~ Flat();
        let (values, vectors) = eigh([[1.0, a], [a, 1.0]]);
        for n in 0..N {
            target += vectors[0][0] * vectors[1][0] * ln(values[0] + noise[n]);
            target += vectors[0][1] * vectors[1][1] * ln(values[1] + noise[n]);
        }
    }

    model Lopsided() {
        a ~ Flat();
        target += eigh([[1.0, a], [0.0, 2.0]]).0[0];
    }
}

#[track_caller]
fn assert_decomposes(m: &[f64], values: &[f64], vectors: &[f64]) {
    let [m, vectors] = [m, vectors].map(|flat| DMatrix::from_row_slice(values.len(), values.len(), flat));
    let symmetric = &m + m.transpose();
    let mut expected = symmetric.symmetric_eigenvalues();
    expected.as_mut_slice().sort_by(f64::total_cmp);
    assert_all_close(values, expected.as_slice(), 1e-12, "values");
    let restored = &vectors * DMatrix::from_diagonal(&expected) * vectors.transpose();
    assert_all_close(restored.as_slice(), symmetric.as_slice(), 1e-12, "product");
    assert!(vectors.row(0).iter().all(|&first| first > 0.0));
}

#[test]
fn values_ascend_and_vectors_are_columns_that_begin_positive() -> ppl::Result<()> {
    for side in [1, 2, 9] {
        let model = <Decomposed>::new(rows(side, side, 1))?;
        let point = model.initial_point().run()?;
        assert_decomposes(&point.m.concat(), &point.values, &point.vectors.concat());
        agrees_everywhere(&model)?;
        for backend in backends() {
            let draws = model.prior_predictive().draws(11).seed(1).backend(backend).run()?;
            let [m, values, vectors] =
                ["m", "values", "vectors"].map(|name| draws.get("prior", name).unwrap().to_f64());
            for ((m, values), vectors) in
                m.chunks(side * side).zip(values.chunks(side)).zip(vectors.chunks(side * side))
            {
                assert_decomposes(m, values, vectors);
            }
        }
    }
    Ok(())
}

#[test]
fn tied_values_are_recorded_exactly() -> ppl::Result<()> {
    let point = <Decomposed>::new(vec![vec![0.5, 0.0], vec![0.0, 0.5]])?.initial_point().run()?;
    assert_eq!((point.values, point.vectors.concat()), (vec![1.0, 1.0], vec![1.0, 0.0, 0.0, 1.0]));
    Ok(())
}

/// At `base` itself, where the directions of `change` split every tie.
#[track_caller]
fn assert_slope_is_that_by_factor(base: DMatrix<f64>, tolerance: f64) -> ppl::Result<()> {
    let (y, base) =
        (wave(base.nrows(), 1), Vec::from_iter(base.row_iter().map(|row| Vec::from_iter(row.iter().copied()))));
    let (model, plain) = (<BySpectrum>::new(base.clone(), y.clone())?, <ByFactor>::new(base, y)?);
    let position = vec![0.0; model.dim()];
    let (mut expected, mut found) = (position.clone(), position.clone());
    let logp = plain.density().try_logp_grad(&position, &mut expected)?;
    for backend in backends() {
        assert_close(model.density().backend(backend).try_logp_grad(&position, &mut found)?, logp, 1e-13, "logp");
        assert_all_close(&found, &expected, tolerance, "slope");
    }
    model.density().gradient(Gradient::Forward).try_logp_grad(&position, &mut found)?;
    assert_all_close(&found, &expected, tolerance, "slope by duals");
    Ok(())
}

#[test]
fn the_gradient_is_right_at_repeated_eigenvalues() -> ppl::Result<()> {
    let thin = matrix(&rows(7, 2, 1));
    assert_slope_is_that_by_factor(DMatrix::identity(7, 7), 1e-6)?;
    assert_slope_is_that_by_factor(DMatrix::zeros(7, 7), 1e-5)?;
    assert_slope_is_that_by_factor(&thin * thin.transpose() + DMatrix::identity(7, 7), 1e-6)?;
    assert_slope_is_that_by_factor(&thin * thin.transpose(), 1e-4)
}

#[test]
fn the_gradient_is_right_for_a_kernel_with_many_eigenvalues_near_zero() -> ppl::Result<()> {
    for (jitter, noise) in [(0.0, 0.1), (1e-12, 0.1), (1e-9, 1e-3), (1e-5, 0.1), (1e-6, 0.0)] {
        let y = Vec::from_iter((0..30).map(|at| (0.2 * f64::from(at)).sin()));
        let (mut expected, mut found) = ([0.0; 2], [0.0; 2]);
        <Process>::new(false, jitter, noise, y.clone())?.density().try_logp_grad(&[0.3, 2.0], &mut expected)?;
        let model = <Process>::new(true, jitter, noise, y)?;
        for backend in backends() {
            model.density().backend(backend).try_logp_grad(&[0.3, 2.0], &mut found)?;
            assert_all_close(&found, &expected, 1e-6, &format!("slope with jitter {jitter}"));
        }
    }
    // Directions that part the small eigenvalues at once keep few digits: rounding over a gap of 1e-13 is about 1e-3.
    for jitter in [0.0, 1e-5] {
        let entry = |i: usize, j: usize| (-(i.abs_diff(j) as f64 / 9.0).powi(2)).exp() + jitter * f64::from(i == j);
        assert_slope_is_that_by_factor(DMatrix::from_fn(20, 20, entry), 1e-2)?;
    }
    Ok(())
}

#[test]
fn a_tie_is_broken_in_sums_and_their_weights_alike() -> ppl::Result<()> {
    let noise = Vec::from_iter(wave(40, 1).iter().map(|x| x * x));
    let (expected, model) = (noise.iter().map(|noise| 1.0 / (1.0 + noise)).sum(), <Weighing>::new(noise)?);
    for backend in backends() {
        let mut found = [f64::NAN];
        model.density().backend(backend).try_logp_grad(&[0.0], &mut found)?;
        assert_close(found[0], expected, 1e-6, "slope");
    }
    agrees_at(&model, &[0.3], 1e-12)
}

#[test]
fn a_matrix_that_is_not_symmetric_or_finite_has_no_density() -> ppl::Result<()> {
    for backend in backends() {
        let mut density = Lopsided::new()?.density().backend(backend);
        assert_eq!([0.0, 0.1, f64::NAN].map(|a| density.logp(&[a])), [1.0, f64::NEG_INFINITY, f64::NEG_INFINITY]);
    }
    Ok(())
}
