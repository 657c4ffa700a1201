//! Linear algebra on row-major slices, one matrix per lane.
//!
//! Outputs are wholly overwritten. A failure fills that lane's output with NaN. A slice that is too
//! short for the extents is a panic.

mod blocked;
mod loops;
#[cfg(test)]
mod tests;

use crate::lanes::Real;

/// Up to this size an operation is inlined, so that constant sizes unroll.
const INLINE_UP_TO: usize = if cfg!(debug_assertions) { 0 } else { 6 };

/// The elements of a matrix. A product that overflows is longer than any slice, so slicing panics.
#[inline(always)]
fn area(rows: usize, columns: usize) -> usize {
    rows.saturating_mul(columns)
}

/// Whether the blocked code, which takes one lane at a time, beats plain loops.
fn is_blocked<R: Real>(size: usize) -> bool {
    !R::IS_DUAL && size >= if R::WIDTH == 1 { 24 } else { 128 }
}

/// Runs a function of `f64` slices on each lane.
fn each_lane<R: Real, const N: usize>(
    zero: R,
    inputs: [&[R]; N],
    out: &mut [R],
    work: &dyn Fn([Vec<f64>; N]) -> Option<Vec<f64>>,
) {
    let results: Vec<_> =
        (0..R::WIDTH).map(|lane| work(inputs.map(|input| input.iter().map(|x| x.lane(lane)).collect()))).collect();
    for (at, out) in out.iter_mut().enumerate() {
        *out = zero.build(|lane| results[lane].as_ref().map_or(f64::NAN, |result| result[at]));
    }
}

/// Runs `loops` in place if the largest size is small. Otherwise it runs, out of line, `blocked` if
/// the smallest size is large and `loops` if not.
macro_rules! by_size {
    ($zero:ident, $largest:expr, $smallest:expr, $loops:expr, $blocked:expr) => {
        if const { INLINE_UP_TO > 0 } && $largest <= INLINE_UP_TO {
            $loops
        } else {
            out_of_line(move || {
                if is_blocked::<R>($smallest) {
                    $blocked
                } else {
                    $zero.enable(
                        #[inline(always)]
                        move || $loops,
                    )
                }
            })
        }
    };
}

#[inline(never)]
fn out_of_line(work: impl FnOnce()) {
    work();
}

/// The lower Cholesky factor. It fails unless `a` is positive definite, and symmetric to 1e-8 of
/// the scale that its diagonal sets.
#[inline(always)]
pub fn cholesky<R: Real>(zero: R, n: usize, a: &[R], out: &mut [R]) {
    let (a, out) = (&a[..area(n, n)], &mut out[..area(n, n)]);
    by_size!(zero, n, n, loops::cholesky(zero, n, a, out), each_lane(zero, [a], out, &|[a]| blocked::cholesky(n, a)))
}

/// The symmetric adjoint of the matrix whose factor `l` has the adjoint `l_bar`.
#[inline(always)]
pub fn cholesky_adjoint<R: Real>(zero: R, n: usize, l: &[R], l_bar: &[R], out: &mut [R], _work: &mut [R]) {
    let (l, l_bar, out) = (&l[..area(n, n)], &l_bar[..area(n, n)], &mut out[..area(n, n)]);
    by_size!(
        zero,
        n,
        n,
        loops::cholesky_adjoint(zero, n, l, l_bar, out),
        each_lane(zero, [l, l_bar], out, &|[l, l_bar]| { blocked::cholesky_adjoint(n, l, l_bar) })
    )
}

/// Solves `l x = b`, where `b` is `n` by `m`. Only the lower triangle of `l` is read.
#[inline(always)]
pub fn solve_lower<R: Real>(zero: R, n: usize, m: usize, l: &[R], b: &[R], out: &mut [R]) {
    let (l, b, out) = (&l[..area(n, n)], &b[..area(n, m)], &mut out[..area(n, m)]);
    out.copy_from_slice(b);
    by_size!(
        zero,
        n.max(m),
        n.min(4 * m),
        loops::solve_lower(zero, n, m, l, out),
        each_lane(zero, [l, b], out, &|[l, b]| blocked::solve_lower(n, m, &l, b, false))
    )
}

/// Solves `transpose(l) x = b`, where `b` is `n` by `m`. Only the lower triangle of `l` is read.
#[inline(always)]
pub fn solve_lower_transposed<R: Real>(zero: R, n: usize, m: usize, l: &[R], b: &[R], out: &mut [R]) {
    let (l, b, out) = (&l[..area(n, n)], &b[..area(n, m)], &mut out[..area(n, m)]);
    out.copy_from_slice(b);
    by_size!(
        zero,
        n.max(m),
        n.min(4 * m),
        loops::solve_lower_transposed(zero, n, m, l, out),
        each_lane(zero, [l, b], out, &|[l, b]| blocked::solve_lower(n, m, &l, b, true))
    )
}

/// Solves `a x = b`, where `b` is `n` by `m`. It fails if `a` is singular.
#[inline(always)]
pub fn solve<R: Real>(zero: R, n: usize, m: usize, a: &[R], b: &[R], out: &mut [R], work: &mut [R]) {
    let (a, b, out, work) = (&a[..area(n, n)], &b[..area(n, m)], &mut out[..area(n, m)], &mut work[..area(n, n)]);
    by_size!(
        zero,
        n.max(m),
        n,
        loops::solve(zero, n, m, a, b, out, work),
        each_lane(zero, [a, b], out, &|[a, b]| blocked::solve(n, m, a, b))
    )
}

/// Writes `ln |det a|` to `out[0]`. It fails if `a` is singular.
#[inline(always)]
pub fn log_det<R: Real>(zero: R, n: usize, a: &[R], out: &mut [R], work: &mut [R]) {
    let (a, out, work) = (&a[..area(n, n)], &mut out[..1], &mut work[..area(n, n)]);
    by_size!(
        zero,
        n,
        n,
        loops::log_det(zero, n, a, out, work),
        each_lane(zero, [a], out, &|[a]| blocked::log_det(n, a))
    )
}

/// The product of `a`, which is `n` by `k`, and `b`, which is `k` by `m`.
#[inline(always)]
pub fn matmul<R: Real>(zero: R, n: usize, k: usize, m: usize, a: &[R], b: &[R], out: &mut [R]) {
    let (a, b, out) = (&a[..area(n, k)], &b[..area(k, m)], &mut out[..area(n, m)]);
    by_size!(
        zero,
        n.max(k).max(m),
        2 * n.min(k).min(m),
        loops::matmul(zero, n, k, m, a, b, out),
        each_lane(zero, [a, b], out, &|[a, b]| Some(blocked::matmul(n, k, m, &a, &b)))
    )
}

/// Sorts in increasing order. It fails if an element is NaN.
#[inline(never)]
pub fn sort<R: Real>(zero: R, n: usize, a: &[R], out: &mut [R]) {
    let (a, out) = (&a[..n], &mut out[..n]);
    out.copy_from_slice(a);
    if const { R::WIDTH == 1 } {
        out.sort_unstable_by(|a, b| a.lane(0).total_cmp(&b.lane(0)));
        if a.iter().any(|x| x.lane(0).is_nan()) {
            out.fill(zero.splat(f64::NAN));
        }
    } else if n <= 64 {
        zero.enable(
            #[inline(always)]
            move || loops::sort(zero, out),
        );
    } else {
        each_lane(zero, [a], out, &|[a]| {
            let mut sorted = vec![0.0; n];
            sort(0.0, n, &a, &mut sorted);
            Some(sorted)
        });
    }
}
