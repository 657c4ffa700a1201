//! Gradients at tied and close eigenvalues, held to closed forms and to the same densities written without `eigh`.

use nalgebra::{DMatrix, DVector};
use ppl::prelude::*;

use crate::support::{agrees_at, assert_close, backends, wave};
use crate::{assert_all_close, matrix, rows};

model! {
    fn covariance<const K: usize>(base: [[f64; K]; K], change: [[f64; K]; K], scale: f64) -> [[f64; K]; K] {
        exp(scale) * base + change + transpose(change)
    }

    model BySpectrum<const K: usize>(base: [[f64; K]; K], noise: f64, y: [f64; K]) {
        change: [[f64; K]; K] ~ Flat();
        scale ~ Flat();
        let (values, vectors) = eigh(covariance(base, change, scale));
        target += sum(Normal(0.0, sqrt(values + noise)).logp(matvec(transpose(vectors), y)));
    }

    model ByFactor<const K: usize>(base: [[f64; K]; K], noise: f64, y: [f64; K]) {
        change: [[f64; K]; K] ~ Flat();
        scale ~ Flat();
        target += MvNormal([0.0; K], covariance(base, change, scale) + noise * eye(K)).logp(y);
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

    fn log_normal<const K: usize>(signal: [[f64; K]; K], noise: f64, y: [f64; K]) -> f64 {
        let (values, vectors) = eigh(signal);
        sum(Normal(0.0, sqrt(values + noise)).logp(matvec(transpose(vectors), y)))
    }

    fn whitened<const K: usize>(signal: [[f64; K]; K], noise: f64, y: [f64; K]) -> [f64; K] {
        let (values, vectors) = eigh(signal);
        matvec(vectors, matvec(transpose(vectors), y) / (values + noise))
    }

    /// A decomposition in each pass of a loop, a sum, an array or a recurrence. Odd forms are the same without `eigh`.
    model InLoops<const N: usize, const K: usize>(form: i64, base: [[f64; K]; K], noise: [f64; N], y: [[f64; K]; N]) {
        change: [[f64; K]; K] ~ Flat();
        let signal = array(0..N, |n| covariance(base, change, 0.1 * n));
        let by_factor = array(0..N, |n| MvNormal([0.0; K], signal[n] + noise[n] * eye(K)).logp(y[n]));
        let (mut state, mut solved) = (y[0], y[0]);
        for n in 0..N {
            state = sin(whitened(signal[n], noise[n], state + y[n]));
            solved = sin(solve(signal[n] + noise[n] * eye(K), solved + y[n]));
            if form == 0 {
                target += log_normal(signal[n], noise[n], y[n]);
            }
        }
        let each = array(0..N, |n| log_normal(signal[n], noise[n], y[n]));
        target += [
            0.0,
            sum(by_factor),
            0.01 * sum(0..N, |n| log_normal(signal[n], noise[n], y[n])).powi(2),
            0.01 * sum(by_factor).powi(2),
            sum(cumsum(each)),
            sum(cumsum(by_factor)),
            sum(state),
            sum(solved),
        ][form];
    }

    /// One loop keeps the decompositions, and another reads them.
    model Kept<const N: usize, const K: usize>(base: [[f64; K]; K], order: [Idx<N>; N], y: [[f64; K]; N]) {
        change: [[f64; K]; K] ~ Normal(0.0, 0.001);
        for n in 0..N {
            let (own_values, own_vectors) = eigh(covariance(base, change, 0.1 * n));
            values[n] = own_values;
            vectors[n] = own_vectors;
        }
        for n in 0..N {
            let rotated = matvec(transpose(vectors[order[n]]), y[n]);
            target += sum(Normal(0.0, sqrt(values[order[n]] + 100.0)).logp(10.0 * rotated));
        }
    }

    model Kronecker<const K: usize, const N: usize>(
        by_spectrum: bool, first: [[f64; K]; K], second: [[f64; N]; N], y: [[f64; N]; K],
    ) {
        of_first: [[f64; K]; K] ~ Flat();
        of_second: [[f64; N]; N] ~ Flat();
        noise ~ Flat();
        let (left, right) = (covariance(first, of_first, 0.0), covariance(second, of_second, 0.0));
        if by_spectrum {
            let ((a, u), (b, v)) = (eigh(left), eigh(right));
            target += sum(Normal(0.0, sqrt(outer(a, b) + exp(noise))).logp(matmul(matmul(transpose(u), y), v)));
        } else {
            let flat = sum(0..K, |k| kron(eye(K)[k], y[k]));
            target += MvNormal(0.0 * flat, kron(left, right) + exp(noise) * kron(eye(K), eye(N))).logp(flat);
        }
    }

    /// Its rows are enough to be cut into shards.
    model Long<const N: usize>(x: [f64; N]) {
        a ~ Flat();
        let (values, vectors) = eigh([[1e-9, a], [a, 1e-9]]);
        for n in 0..N {
            target += sum(0..2, |k| vectors[0][k] * vectors[1][k] * ln(values[k] + x[n]));
        }
    }

    /// It tells apart two eigenvectors whose values are close, beside a third that is far larger.
    model Lowest(gap: f64) {
        a ~ Flat();
        let (values, vectors) = eigh([[gap, a, 0.0], [a, 2.0 * gap, 0.0], [0.0, 0.0, 1.0]]);
        target += vectors[0][0] * vectors[1][0] + ln(1.0 + values[0]);
    }

    /// All but one of the eigenvalues are `ridge`, wherever the latents are.
    model Factor<const K: usize>(ridge: f64, noise: f64, y: [f64; K]) {
        loading: [f64; K] ~ Normal(0.0, 1.0);
        spread ~ Normal(0.0, 1.0);
        target += log_normal(outer(loading, loading) + ridge * eye(K), noise + 1e-6 * exp(spread), y);
    }

    model Expansion<const K: usize>(is_symmetric: bool, #[observed] y: [f64; K]) {
        loading: [f64; K] ~ Normal(0.0, 1.0);
        z: [f64; K] ~ Normal(0.0, 1.0);
        let (values, vectors) = eigh(outer(loading, loading) + eye(K));
        let weights = if is_symmetric { matvec(transpose(vectors), z) } else { z };
        y ~ Normal(matvec(vectors, sqrt(values) * weights), 1.0);
    }
}

fn nested(matrix: &DMatrix<f64>) -> Vec<Vec<f64>> {
    matrix.row_iter().map(|row| row.iter().copied().collect()).collect()
}

fn kernel(side: usize, jitter: f64) -> DMatrix<f64> {
    DMatrix::from_fn(side, side, |i, j| (-(i.abs_diff(j) as f64 / 9.0).powi(2)).exp() + jitter * f64::from(i == j))
}

fn of_rank_two(side: usize, ridge: f64) -> DMatrix<f64> {
    let thin = matrix(&rows(side, 2, 1));
    &thin * thin.transpose() + DMatrix::identity(side, side) * ridge
}

/// The log density and gradient at the origin, from each backend and then from dual numbers.
fn at_origin(model: &impl Model) -> ppl::Result<Vec<(f64, Vec<f64>)>> {
    let reverse = backends().into_iter().map(|backend| model.density().backend(backend));
    let densities = reverse.chain([model.density().gradient(Gradient::Forward)]);
    let evaluations = densities.map(|mut density| {
        let mut gradient = vec![f64::NAN; model.dim()];
        Ok((density.try_logp_grad(&vec![0.0; model.dim()], &mut gradient)?, gradient))
    });
    evaluations.collect()
}

/// At the origin, where the directions of each change split every tie.
#[track_caller]
fn assert_same_at_origin(model: &impl Model, plain: &impl Model, what: &str) -> ppl::Result<()> {
    let mut expected = vec![0.0; plain.dim()];
    let logp = plain.density().try_logp_grad(&vec![0.0; plain.dim()], &mut expected)?;
    for (route, (own, found)) in at_origin(model)?.into_iter().enumerate() {
        assert_close(own, logp, 1e-13, &format!("logp of {what} by route {route}"));
        assert_all_close(&found, &expected, 1e-6, &format!("slope of {what} by route {route}"));
    }
    Ok(())
}

#[track_caller]
fn assert_slope_is_that_by_factor(base: DMatrix<f64>, what: &str) -> ppl::Result<()> {
    let (y, base) = (wave(base.nrows(), 1), nested(&base));
    assert_same_at_origin(&<BySpectrum>::new(base.clone(), 0.5, y.clone())?, &<ByFactor>::new(base, 0.5, y)?, what)
}

#[test]
fn the_gradient_is_right_at_repeated_eigenvalues() -> ppl::Result<()> {
    for value in [0.0, 1e-12, 1e-9, 1e-6, 1.0, 1e6] {
        assert_slope_is_that_by_factor(DMatrix::identity(7, 7) * value, &format!("{value} alone"))?;
    }
    for value in [0.0, 1e-12, 1e-9, 1e-6, 1.0] {
        assert_slope_is_that_by_factor(of_rank_two(7, value), &format!("{value} beside larger values"))?;
    }
    Ok(())
}

#[test]
fn the_gradient_is_right_where_distinct_eigenvalues_are_all_far_below_the_noise() -> ppl::Result<()> {
    let square = matrix(&rows(7, 7, 1));
    assert_slope_is_that_by_factor(&square * square.transpose() * 1e-12, "a tiny matrix")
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
    for jitter in [0.0, 1e-12, 1e-9, 1e-5] {
        assert_slope_is_that_by_factor(kernel(20, jitter), &format!("a kernel with jitter {jitter}"))?;
    }
    Ok(())
}

/// The slope of a normal's log density along its covariance `C` is `(C⁻¹ y y' C⁻¹ - C⁻¹) / 2`. Its entries span many
/// orders here, so errors are measured against the largest.
#[test]
fn the_gradient_is_right_with_little_noise_or_none() -> ppl::Result<()> {
    for (base, noise) in [(kernel(12, 0.0), 1e-6), (kernel(12, 1e-6), 0.0), (of_rank_two(7, 0.0), 1e-8)] {
        let (side, y) = (base.nrows(), wave(base.nrows(), 1));
        let inverse = (&base + DMatrix::identity(side, side) * noise).cholesky().unwrap().inverse();
        let solved = &inverse * DVector::from_vec(y.clone());
        let expected = &solved * solved.transpose() - inverse;
        for (_, found) in at_origin(&<BySpectrum>::new(nested(&base), noise, y)?)? {
            let error = (DMatrix::from_row_slice(side, side, &found[..side * side]) - &expected).amax();
            assert!(error < 1e-6 * expected.amax(), "with noise {noise}: {error} in {}", expected.amax());
        }
    }
    Ok(())
}

#[test]
fn each_pass_of_a_loop_gets_gaps_that_suit_it() -> ppl::Result<()> {
    for (form, name) in [(0, "a loop"), (2, "a sum"), (4, "an array"), (6, "a recurrence")] {
        for ridge in [0.0, 1e-9] {
            let noise = Vec::from_iter((0..9).map(|n| [0.8, 1e4, 3.0][n % 3]));
            let bind = |form: i64| <InLoops>::new(form, nested(&of_rank_two(5, ridge)), noise.clone(), rows(9, 5, 2));
            assert_same_at_origin(&bind(form)?, &bind(form + 1)?, &format!("{name} with a ridge of {ridge}"))?;
        }
    }
    Ok(())
}

#[test]
fn both_factors_of_a_kronecker_product_may_have_ties() -> ppl::Result<()> {
    let (first, second) = (nested(&of_rank_two(4, 1e-9)), nested(&kernel(10, 1e-9)));
    let bind = |by_spectrum: bool| <Kronecker>::new(by_spectrum, first.clone(), second.clone(), rows(4, 10, 3));
    assert_same_at_origin(&bind(true)?, &bind(false)?, "a Kronecker product")
}

#[test]
fn a_point_in_a_batch_gets_its_own_gaps() -> ppl::Result<()> {
    let (base, y) = (nested(&of_rank_two(4, 1e-9)), wave(4, 1));
    let (model, plain) = (<BySpectrum>::new(base.clone(), 0.5, y.clone())?, <ByFactor>::new(base, 0.5, y)?);
    // Only every other point has ties.
    let point = |number: usize| wave(model.dim(), number).into_iter().map(move |x| 0.02 * x * (number % 2) as f64);
    let positions = Vec::from_iter((0..9).flat_map(point));
    let (mut expected, mut found, mut logps) = (positions.clone(), positions.clone(), [0.0; 9]);
    plain.density().try_logp_grad_batch(&positions, &mut expected, &mut logps)?;
    for backend in backends() {
        model.density().backend(backend).try_logp_grad_batch(&positions, &mut found, &mut logps)?;
        assert_all_close(&found, &expected, 1e-6, "slope");
    }
    Ok(())
}

#[test]
fn each_shard_of_a_long_sum_mends_its_own_share() -> ppl::Result<()> {
    let x = Vec::from_iter(wave(70_000, 1).iter().map(|x| 1.0 + x * x));
    let (expected, model) = (x.iter().map(|x| 1.0 / (1e-9 + x)).sum(), <Long>::new(x)?);
    assert!(model.explain().to_string().contains("cut into 2 parts"), "{}", model.explain());
    at_origin(&model)?.iter().for_each(|(_, found)| assert_close(found[0], expected, 1e-6, "slope"));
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
fn a_density_that_tells_close_vectors_apart_keeps_their_true_gap() -> ppl::Result<()> {
    for gap in [1e-3, 1e-9, 1e-12] {
        at_origin(&Lowest::new(gap)?)?.iter().for_each(|(_, found)| assert_close(found[0], -1.0 / gap, 1e-12, "slope"));
    }
    Ok(())
}

#[test]
fn lasting_ties_pass_the_check_if_the_gradient_is_right() -> ppl::Result<()> {
    for (ridge, noise) in [(0.0, 0.5), (1e-9, 0.5), (1.0, 0.0), (0.0, 0.0)] {
        <Factor>::new(ridge, noise, wave(5, 1))?.check().run()?;
    }
    <Expansion>::new(true, wave(5, 1))?.check().run()
}

#[test]
fn the_check_names_eigh_if_a_model_cancels_most_of_a_tied_value() -> ppl::Result<()> {
    let message = <Factor>::new(1.0, -1.0, wave(5, 1))?.check().run().unwrap_err().to_string();
    assert!(message.contains("The likely cause is `eigh`") && message.contains("`cholesky`"), "{message}");
    Ok(())
}

#[test]
fn the_check_names_eigh_if_the_density_depends_on_how_a_tie_falls() -> ppl::Result<()> {
    let message = <Expansion>::new(false, wave(5, 1))?.check().run().unwrap_err().to_string();
    assert!(message.contains("`eigh` has eigenvalues that are equal") && message.contains("`cholesky`"), "{message}");
    Ok(())
}

#[test]
fn the_check_names_eigh_if_a_tie_at_the_start_spoils_vectors_that_a_loop_kept() -> ppl::Result<()> {
    let bind = |ridge| <Kept>::new(nested(&of_rank_two(5, ridge)), vec![2, 0, 1], rows(3, 5, 2));
    bind(1.0)?.check().run()?;
    let message = bind(1e-9)?.check().run().unwrap_err().to_string();
    assert!(message.contains("The likely cause is `eigh`") && message.contains("`cholesky`"), "{message}");
    Ok(())
}
