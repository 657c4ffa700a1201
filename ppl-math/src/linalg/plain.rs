//! The operations on one `f64` matrix. They are not generic, so no user's crate compiles them again.

use super::blocked::{self, best_tiles};
use super::exponential::exponential;
use super::{loops, spectrum};

/// The sizes from which the blocked code beats plain loops, by measurement.
const TILES_FROM: usize = 6;
const FACTOR_FROM: usize = 12;
const ELIMINATE_FROM: usize = 20;
const SUBSTITUTE_FROM: usize = 24;

fn fail_unless(outcome: Option<()>, out: &mut [f64]) {
    if outcome.is_none() {
        out.fill(f64::NAN);
    }
}

/// An operation: its sizes, its inputs, its output, and its working memory.
pub(super) type Operation = fn([usize; 3], [&[f64]; 2], &mut [f64], &mut [f64]);

pub(super) fn cholesky([n, ..]: [usize; 3], [a, _]: [&[f64]; 2], out: &mut [f64], _: &mut [f64]) {
    match n {
        ..FACTOR_FROM => loops::cholesky(0.0, n, a, out),
        _ => fail_unless(blocked::cholesky(best_tiles(), n, a, out), out),
    }
}

pub(super) fn cholesky_adjoint([n, ..]: [usize; 3], [l, l_bar]: [&[f64]; 2], out: &mut [f64], work: &mut [f64]) {
    if n < FACTOR_FROM {
        return loops::cholesky_adjoint(0.0, n, l, l_bar, out);
    }
    out.copy_from_slice(l_bar);
    fail_unless(blocked::cholesky_adjoint(best_tiles(), n, l, out, work), out);
}

pub(super) fn solve_lower([n, m, _]: [usize; 3], [l, b]: [&[f64]; 2], out: &mut [f64], _: &mut [f64]) {
    out.copy_from_slice(b);
    match n * m {
        ..SUBSTITUTE_FROM => loops::solve_lower(0.0, n, m, l, out),
        _ => fail_unless(blocked::solve_lower(best_tiles(), [n, m], l, false, out), out),
    }
}

pub(super) fn solve_lower_transposed([n, m, _]: [usize; 3], [l, b]: [&[f64]; 2], out: &mut [f64], _: &mut [f64]) {
    out.copy_from_slice(b);
    match n * m {
        ..SUBSTITUTE_FROM => loops::solve_lower_transposed(0.0, n, m, l, out),
        _ => fail_unless(blocked::solve_lower(best_tiles(), [n, m], l, true, out), out),
    }
}

pub(super) fn solve([n, m, _]: [usize; 3], [a, b]: [&[f64]; 2], out: &mut [f64], work: &mut [f64]) {
    if n < ELIMINATE_FROM {
        return loops::solve(0.0, n, m, a, b, out, work);
    }
    work.copy_from_slice(a);
    out.copy_from_slice(b);
    fail_unless(blocked::solve(best_tiles(), [n, m], work, out), out);
}

pub(super) fn log_det([n, ..]: [usize; 3], [a, _]: [&[f64]; 2], out: &mut [f64], work: &mut [f64]) {
    if n < ELIMINATE_FROM {
        return loops::log_det(0.0, n, a, out, work);
    }
    work.copy_from_slice(a);
    fail_unless(blocked::log_det(best_tiles(), n, work, out), out);
}

pub(super) fn matmul(sizes: [usize; 3], [a, b]: [&[f64]; 2], out: &mut [f64], _: &mut [f64]) {
    match sizes {
        [..TILES_FROM, k @ 1..TILES_FROM, 1] => small_product::<1>(k, a, b, out),
        [..TILES_FROM, k @ 1..TILES_FROM, 2] => small_product::<2>(k, a, b, out),
        [..TILES_FROM, k @ 1..TILES_FROM, 3] => small_product::<3>(k, a, b, out),
        [..TILES_FROM, k @ 1..TILES_FROM, 4] => small_product::<4>(k, a, b, out),
        [..TILES_FROM, k @ 1..TILES_FROM, 5] => small_product::<5>(k, a, b, out),
        _ => fail_unless(blocked::matmul(best_tiles(), sizes, a, b, out), out),
    }
}

/// A row of the result stays in registers.
fn small_product<const COLUMNS: usize>(k: usize, a: &[f64], b: &[f64], out: &mut [f64]) {
    for (row, a) in out.as_chunks_mut::<COLUMNS>().0.iter_mut().zip(a.chunks_exact(k)) {
        *row = a
            .iter()
            .zip(b.as_chunks::<COLUMNS>().0)
            .fold([0.0; COLUMNS], |sums, (a, b)| std::array::from_fn(|column| sums[column] + a * b[column]));
    }
}

pub(super) fn transpose([n, m, _]: [usize; 3], [a, _]: [&[f64]; 2], out: &mut [f64], _: &mut [f64]) {
    match n.min(m) {
        ..TILES_FROM => loops::transpose(n, m, a, out),
        _ => blocked::transpose(best_tiles(), n, m, a, out),
    }
}

pub(super) fn eigh([n, ..]: [usize; 3], [a, _]: [&[f64]; 2], out: &mut [f64], _: &mut [f64]) {
    let (values, rest) = out.split_at_mut(n);
    let (apart, vectors) = rest.split_at_mut(n);
    let outcome = best_tiles().eigh(n, a, values, vectors);
    spectrum::separate(values, apart);
    fail_unless(outcome, out);
}

pub(super) fn matrix_exp(sizes: [usize; 3], inputs: [&[f64]; 2], out: &mut [f64], work: &mut [f64]) {
    exponential::<_, 1>(0.0, sizes[0], inputs, out, work, |a, b, out| matmul(sizes, [a, b], out, &mut []));
}

pub(super) fn matrix_exp_adjoint(sizes: [usize; 3], inputs: [&[f64]; 2], out: &mut [f64], work: &mut [f64]) {
    exponential::<_, 2>(0.0, sizes[0], inputs, out, work, |a, b, out| matmul(sizes, [a, b], out, &mut []));
}

pub(super) fn sort(_: [usize; 3], [a, _]: [&[f64]; 2], out: &mut [f64], _: &mut [f64]) {
    out.copy_from_slice(a);
    out.sort_unstable_by(f64::total_cmp);
    fail_unless(a.iter().all(|x| !x.is_nan()).then_some(()), out);
}

/// The sum of products. Eight totals let the compiler use vector instructions.
#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut totals = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for part in 0..8 {
            totals[part] += a[part] * b[part];
        }
    }
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| a * b);
    // In pairs, since short vectors would mostly wait for one addition after another.
    let [a, b, c, d, e, f, g, h] = totals;
    (((a + e) + (c + g)) + ((b + f) + (d + h))) + rest.sum::<f64>()
}
