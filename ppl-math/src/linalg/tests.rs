//! Each operation against nalgebra, at sizes on both sides of every threshold.

use super::*;
use crate::lanes::Dual;
use crate::lanes::testing::{normals, on_every_type, panic_of};
use nalgebra::DMatrix;

type Matrix = DMatrix<f64>;

fn random(seed: u64, rows: usize, columns: usize) -> Matrix {
    Matrix::from_vec(rows, columns, normals(seed, rows * columns))
}

fn positive_definite(seed: u64, n: usize) -> Matrix {
    let root = random(seed, n, n);
    &root * root.transpose() + Matrix::identity(n, n)
}

/// Puts the first matrix in the even lanes and the second in the odd ones.
fn pack<R: Real>(zero: R, pair: &[Matrix; 2]) -> Vec<R> {
    let columns = pair[0].ncols();
    (0..pair[0].len()).map(|at| zero.build(|lane| pair[lane % 2][(at / columns, at % columns)])).collect()
}

fn run<R: Real>(zero: R, size: usize, operation: impl FnOnce(&mut [R])) -> Vec<R> {
    let mut out = vec![zero.splat(f64::NAN); size];
    operation(&mut out);
    out
}

#[track_caller]
fn assert_close<R: Real>(found: &[R], expected: impl Fn(usize) -> Matrix) {
    for parity in 0..R::WIDTH.min(2) {
        let expected = expected(parity).transpose();
        let tolerance = 1e-9 * expected.iter().fold(1.0, |size, x| x.abs().max(size));
        assert_eq!(found.len(), expected.len());
        for (found, expected) in found.iter().zip(&expected) {
            for lane in (parity..R::WIDTH).step_by(2) {
                assert!((found.lane(lane) - expected).abs() < tolerance, "{found:?} is not {expected}");
            }
        }
    }
}

fn against_nalgebra<R: Real>(zero: R, n: usize, m: usize) {
    let symmetric = [1, 2].map(|seed| positive_definite(seed, n));
    let lower = [0, 1].map(|at| symmetric[at].clone().cholesky().unwrap().unpack());
    let general = [3, 4].map(|seed| random(seed, n, n));
    let right = [5, 6].map(|seed| random(seed, n, m));
    let (a, b, mut work) = (pack(zero, &general), pack(zero, &right), vec![zero; n * n]);

    let mut l = run(zero, n * n, |out| cholesky::<_, true>(zero, n, &pack(zero, &symmetric), out));
    assert_close(&l, |at| lower[at].clone());
    let mut l_bar = a.clone();
    for unread in (0..n * n).filter(|at| at % n > at / n) {
        (l[unread], l_bar[unread]) = (zero.splat(f64::NAN), zero.splat(f64::NAN));
    }
    let x = run(zero, n * m, |out| solve_lower::<_, true>(zero, n, m, &l, &b, out));
    assert_close(&x, |at| lower[at].solve_lower_triangular(&right[at]).unwrap());
    let x = run(zero, n * m, |out| solve_lower_transposed::<_, true>(zero, n, m, &l, &b, out));
    assert_close(&x, |at| lower[at].tr_solve_lower_triangular(&right[at]).unwrap());
    let x = run(zero, n * m, |out| solve::<_, true>(zero, n, m, &a, &b, out, &mut work));
    assert_close(&x, |at| general[at].clone().lu().solve(&right[at]).unwrap());
    let x = run(zero, 1, |out| log_det::<_, true>(zero, n, &a, out, &mut work));
    assert_close(&x, |at| {
        Matrix::from_element(1, 1, general[at].clone().lu().u().diagonal().iter().map(|x| x.abs().ln()).sum())
    });
    let x = run(zero, n * m, |out| matmul::<_, true>(zero, n, n, m, &a, &b, out));
    assert_close(&x, |at| &general[at] * &right[at]);
    assert_close(&run(zero, n * m, |out| transpose::<_, true>(zero, n, m, &b, out)), |at| right[at].transpose());

    // The adjoint, against a dual number's derivative along one symmetric direction.
    let adjoint = run(zero, n * n, |out| cholesky_adjoint::<_, true>(zero, n, &l, &l_bar, out, &mut work));
    let direction = random(7, n, n) + random(7, n, n).transpose();
    let duals = symmetric[0].iter().zip(&direction).map(|(&value, &slope)| Dual { value, tangents: [slope; 4] });
    let factor =
        run(Dual::default(), n * n, |out| cholesky::<_, true>(Dual::default(), n, &duals.collect::<Vec<_>>(), out));
    let forward: f64 = factor.iter().zip(&a).map(|(l, bar)| l.tangents[0] * bar.lane(0)).sum();
    let reverse: f64 = adjoint.iter().zip(&direction).map(|(bar, slope)| bar.lane(0) * slope).sum();
    assert!((forward - reverse).abs() < 1e-9 * (1.0 + forward.abs()), "{forward} is not {reverse}");
    assert!((0..n * n).all(|at| adjoint[at].lane(0) == adjoint[at % n * n + at / n].lane(0)));
}

#[test]
fn small_sizes_match_nalgebra() {
    for (n, m) in [(1, 1), (2, 3), (3, 1), (3, 2), (4, 4), (5, 5), (6, 6), (7, 2), (19, 1)] {
        on_every_type!(against_nalgebra, n, m);
    }
}

#[test]
fn blocked_sizes_match_nalgebra() {
    for (n, m) in [(24, 1), (32, 13), (41, 50)] {
        against_nalgebra(0.0, n, m);
    }
}

#[test]
fn the_tiles_of_every_lane_type_agree_at_every_edge() {
    fn check<R: Real>(zero: R, [n, k, m]: [usize; 3]) {
        let (tiles, flat) = (&blocked::InLanes(zero), |matrix: &Matrix| matrix.transpose().as_slice().to_vec());
        let (a, b) = (random(1, n, k), random(2, k, m));
        let product = run(0.0, n * m, |out| blocked::matmul(tiles, [n, k, m], &flat(&a), &flat(&b), out).unwrap());
        assert_close(&product, |_| &a * &b);
        let symmetric = positive_definite(3, n);
        let l = run(0.0, n * n, |out| blocked::cholesky(tiles, n, &flat(&symmetric), out).unwrap());
        let lower = symmetric.cholesky().unwrap().unpack();
        assert_close(&l, |_| lower.clone());
        for (transposed, triangle) in [(false, lower.clone()), (true, lower.transpose())] {
            let mut x = flat(&(triangle * &a * &b));
            blocked::solve_lower(tiles, [n, m], &l, transposed, &mut x).unwrap();
            assert_close(&x, |_| &a * &b);
        }
    }
    for sizes in
        [[1, 1, 1], [2, 9, 1], [5, 3, 2], [9, 17, 4], [13, 8, 9], [7, 5, 33], [3, 260, 3], [3, 260, 17], [17, 2, 200]]
    {
        on_every_type!(check, sizes);
    }
}

#[test]
#[ignore = "slow"]
fn large_sizes_match_nalgebra() {
    on_every_type!(against_nalgebra, 131, 70);
    against_nalgebra(0.0, 500, 500);
}

#[test]
fn empty_matrices_have_empty_results() {
    let (mut determinant, mut product) = ([f64::NAN], [f64::NAN; 4]);
    cholesky::<_, true>(0.0, 0, &[], &mut []);
    solve::<_, true>(0.0, 0, 3, &[], &[], &mut [], &mut []);
    eigh(0.0, 0, &[], &mut []);
    matrix_exp::<_, true>(0.0, 0, &[], &mut [], &mut []);
    log_det::<_, true>(0.0, 0, &[], &mut determinant, &mut []);
    matmul::<_, true>(0.0, 2, 0, 2, &[], &[], &mut product);
    assert_eq!((determinant, product), ([0.0], [0.0; 4]));
}

#[test]
fn a_failure_fills_its_own_lane_with_nan() {
    fn check<R: Real>(zero: R, n: usize) {
        let assert_even_lanes_fail = |out: Vec<R>| {
            assert!(out.iter().all(|x| (0..R::WIDTH).all(|lane| x.lane(lane).is_nan() == (lane % 2 == 0))));
        };
        let good = positive_definite(1, n);
        let spoilt = |spoil: &dyn Fn(&mut Matrix)| {
            let mut bad = good.clone();
            spoil(&mut bad);
            pack(zero, &[bad, good.clone()])
        };
        let singular = spoilt(&|a| a.column_mut(n - 1).fill(0.0));
        let not_a_number = spoilt(&|a| a[(0, 1)] = f64::NAN);
        let (indefinite, asymmetric) = (spoilt(&|a| a[(n - 1, n - 1)] = -1.0), spoilt(&|a| a[(0, 1)] += 1e-4));
        for a in [&indefinite, &asymmetric, &not_a_number] {
            assert_even_lanes_fail(run(zero, n * n, |out| cholesky::<_, true>(zero, n, a, out)));
        }
        let (b, mut work) = (spoilt(&|_| ()), vec![zero; n * n]);
        for a in [&singular, &not_a_number] {
            assert_even_lanes_fail(run(zero, n * n, |out| solve::<_, true>(zero, n, n, a, &b, out, &mut work)));
            assert_even_lanes_fail(run(zero, 1, |out| log_det::<_, true>(zero, n, a, out, &mut work)));
        }
        assert_even_lanes_fail(run(zero, n * n, |out| solve_lower::<_, true>(zero, n, n, &singular, &b, out)));
        assert_even_lanes_fail(run(zero, n * n, |out| {
            solve_lower_transposed::<_, true>(zero, n, n, &singular, &b, out)
        }));
        assert_even_lanes_fail(run(zero, n * n, |out| sort(zero, n * n, &not_a_number, out)));
        let (infinite, mut work) = (spoilt(&|a| a[(1, 1)] = f64::INFINITY), vec![zero; 6 * n * n]);
        for a in [&asymmetric, &not_a_number, &infinite] {
            assert_even_lanes_fail(run(zero, (n + 2) * n, |out| eigh(zero, n, a, out)));
        }
        for a in [&not_a_number, &infinite] {
            assert_even_lanes_fail(run(zero, n * n, |out| matrix_exp::<_, true>(zero, n, a, out, &mut work)));
        }
        let rounded = spoilt(&|a| a[(0, 1)] += 1e-11);
        assert!(run(zero, n * n, |out| cholesky::<_, true>(zero, n, &rounded, out))[0].lane(0) > 0.0);
    }
    on_every_type!(check, 3);
    check(0.0, 26);
}

/// Symmetric matrices that are general, tied, clustered, graded, already reduced, or at the ends of the range.
fn awkward_spectra(n: usize) -> Vec<Matrix> {
    let general = random(1, n, n) + random(1, n, n).transpose();
    let of = |entry: &dyn Fn(f64, f64) -> f64| Matrix::from_fn(n, n, |i, j| entry(i as f64, j as f64));
    let middle = (n / 2) as f64;
    vec![
        Matrix::zeros(n, n),
        Matrix::identity(n, n),
        of(&|_, _| 1.0),
        of(&|i, j| (-((i - j) / 8.0).powi(2)).exp() + if i == j { 1e-5 } else { 0.0 }),
        of(&|i, j| 1.0 / (i + j + 1.0)),
        of(&|i, j| if i == j { (i - middle).abs() } else { f64::from((i - j).abs() == 1.0) }),
        of(&|i, j| if i == j { 1.0 } else { 1e-15 * f64::from((i - j).abs() == 1.0) }),
        of(&|i, j| f64::from((i - j).abs() == 1.0)),
        of(&|i, j| general[(i as usize, j as usize)] * 0.1f64.powf(i + j)),
        of(&|i, j| general[(i as usize, j as usize)] * 10f64.powf(i + j)),
        &general * 1e300,
        &general * 1e-300,
        general,
    ]
}

#[test]
fn eigendecompositions_hold_to_rounding_with_the_tiles_of_every_lane_type() {
    fn check<R: Real>(zero: R, n: usize) {
        for (case, a) in awkward_spectra(n).into_iter().enumerate() {
            let (mut values, mut vectors) = (vec![f64::NAN; n], vec![f64::NAN; n * n]);
            blocked::Tiles::eigh(&blocked::InLanes(zero), n, a.as_slice(), &mut values, &mut vectors).unwrap();
            assert!(values.is_sorted());
            let (vectors, size) = (Matrix::from_row_slice(n, n, &vectors), a.amax().max(f64::MIN_POSITIVE));
            let values = Matrix::from_diagonal(&values.into()) / size;
            let residual = (a / size * &vectors - &vectors * &values).amax() / values.amax().max(1.0);
            let skew = (vectors.tr_mul(&vectors) - Matrix::identity(n, n)).amax();
            assert!(residual < 2e-14 && skew < 2e-14, "case {case} of size {n}: {residual:e} and {skew:e}");
            assert!(vectors.column_iter().all(|vector| *vector.iter().find(|x| x.abs() > 1e-8).unwrap() > 0.0));
        }
    }
    for n in [1, 2, 3, 8, 9, 21] {
        on_every_type!(check, n);
    }
    check(0.0, 35);
}

#[test]
fn eigenvalues_and_exponentials_match_nalgebra() {
    fn check<R: Real>(zero: R, n: usize) {
        let symmetric = [1, 2].map(|seed| positive_definite(seed, n));
        let table = run(zero, (n + 2) * n, |out| eigh(zero, n, &pack(zero, &symmetric), out));
        assert_close(&table[..n], |at| {
            let mut values = symmetric[at].symmetric_eigenvalues();
            values.as_mut_slice().sort_by(f64::total_cmp);
            Matrix::from_row_slice(1, n, values.as_slice())
        });

        // The lanes need different numbers of squarings.
        let (general, bar) = ([random(3, n, n) * 3.0, random(4, n, n) * 0.01], [5, 6].map(|seed| random(seed, n, n)));
        let (a, mut work) = (pack(zero, &general), vec![zero; 12 * n * n]);
        assert_close(&run(zero, n * n, |out| matrix_exp::<_, true>(zero, n, &a, out, &mut work)), |at| {
            general[at].exp()
        });
        let adjoint =
            run(zero, n * n, |out| matrix_exp_adjoint::<_, true>(zero, n, &a, &pack(zero, &bar), out, &mut work));
        assert_close(&adjoint, |at| {
            let block = Matrix::from_fn(2 * n, 2 * n, |i, j| match (i / n, j / n) {
                (0, 1) => bar[at][(i, j - n)],
                (1, 0) => 0.0,
                _ => general[at][(j % n, i % n)],
            });
            block.exp().view((0, n), (n, n)).into()
        });
    }
    for n in [1, 2, 5, 12] {
        on_every_type!(check, n);
    }
}

#[test]
fn an_exponential_keeps_slow_rates_beside_fast_ones_and_tiny_results() {
    for [fast, feed, slow] in [[-1e12, 1e12, -0.3], [1.0, 1e15, -1.0], [-600.0, 1.0, -50.0f64]] {
        let found = run(0.0, 4, |out| matrix_exp::<_, true>(0.0, 2, &[fast, feed, 0.0, slow], out, &mut [0.0; 24]));
        let expected = [fast.exp(), feed * (fast.exp() - slow.exp()) / (fast - slow), 0.0, slow.exp()];
        for (found, expected) in found.iter().zip(expected) {
            assert!((found - expected).abs() <= 1e-12 * expected, "{found} is not {expected}");
        }
    }
}

#[test]
fn sort_orders_each_lane() {
    fn check<R: Real>(zero: R, n: usize) {
        let mut pair = [1, 2].map(|seed| random(seed, 1, n));
        let sorted = run(zero, n, |out| sort(zero, n, &pack(zero, &pair), out));
        pair.iter_mut().for_each(|row| row.as_mut_slice().sort_by(f64::total_cmp));
        assert_close(&sorted, |at| pair[at].clone());
    }
    for n in [0, 1, 2, 9, 70] {
        on_every_type!(check, n);
    }
}

#[test]
fn extents_beyond_the_slices_panic_even_if_their_products_wrap() {
    fn check<R: Real>(zero: R) {
        type Routine<'a, R> = &'a dyn Fn(usize, &[R], &mut [R], &mut [R]);
        let routines: [Routine<R>; 12] = [
            &|n, a, out, _| transpose::<_, true>(zero, n, n, a, out),
            &|n, a, out, _| eigh(zero, n, a, out),
            &|n, a, out, work| matrix_exp::<_, true>(zero, n, a, out, work),
            &|n, a, out, work| matrix_exp_adjoint::<_, true>(zero, n, a, a, out, work),
            &|n, a, out, _| cholesky::<_, true>(zero, n, a, out),
            &|n, a, out, work| cholesky_adjoint::<_, true>(zero, n, a, a, out, work),
            &|n, a, out, _| solve_lower::<_, true>(zero, n, n, a, a, out),
            &|n, a, out, _| solve_lower_transposed::<_, true>(zero, n, n, a, a, out),
            &|n, a, out, work| solve::<_, true>(zero, n, n, a, a, out, work),
            &|n, a, out, work| log_det::<_, true>(zero, n, a, out, work),
            &|n, a, out, _| matmul::<_, true>(zero, n, n, n, a, a, out),
            &|n, a, out, _| sort(zero, n, a, out),
        ];
        // The squares of the last three wrap round to 0, 1 and 1.
        for n in [5, 1 << (usize::BITS / 2), usize::MAX / 2 + 2, usize::MAX] {
            for routine in routines {
                let message = panic_of(|| routine(n, &[zero; 4], &mut [zero; 4], &mut [zero; 4]));
                assert!(message.is_some_and(|message| message.contains("out of range for slice of length 4")));
            }
        }
    }
    on_every_type!(check);
}
