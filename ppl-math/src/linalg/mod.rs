//! Linear algebra on row-major slices, one matrix per lane.
//!
//! Outputs are wholly overwritten. A failure fills that lane's output with NaN. A slice that is too
//! short for the extents is a panic.
//!
//! `KNOWN` says that the sizes are constants, and changes only the speed. Inlined with sizes that are not,
//! the loops would unroll for every size at every call, which takes long to compile and gains nothing.

mod blocked;
mod exponential;
mod loops;
mod plain;
mod spectrum;
#[cfg(test)]
mod tests;
pub mod ties;

use crate::lanes::Real;
use exponential::exponential;
use plain::Operation;
pub use plain::dot;

/// Up to this size an operation is inlined, so that constant sizes unroll.
const INLINE_UP_TO: usize = if cfg!(debug_assertions) { 0 } else { 6 };

/// The elements of a matrix. A product that overflows is longer than any slice, so slicing panics.
#[inline(always)]
fn area(rows: usize, columns: usize) -> usize {
    rows.saturating_mul(columns)
}

/// From this size on, the blocked code beats plain loops although it takes one lane at a time.
const BY_LANE_FROM: usize = 96;

/// Runs an operation on `f64` slices for each lane.
#[inline(never)]
fn each_lane<R: Real>(zero: R, operation: Operation, sizes: [usize; 3], inputs: [&[R]; 2], out: &mut [R], work: usize) {
    let mut work = vec![0.0; work];
    let of_lane = |lane: usize| {
        let [first, second] = inputs.map(|input| Vec::from_iter(input.iter().map(|x| x.lane(lane))));
        let mut result = vec![0.0; out.len()];
        operation(sizes, [&first, &second], &mut result, &mut work);
        result
    };
    let results = Vec::from_iter((0..R::WIDTH).map(of_lane));
    for (at, out) in out.iter_mut().enumerate() {
        *out = zero.build(|lane| results[lane][at]);
    }
}

/// Runs `loops` in place if every size is known and small. Otherwise plain numbers go to the function of this
/// name in `plain`, and so does each lane of a vector if `bulk` is large.
macro_rules! by_size {
    ($zero:ident, $name:ident($sizes:expr, $inputs:expr, $out:ident, $work:expr), $bulk:expr, $loops:expr) => {{
        let (sizes, [first, second]): ([usize; 3], [&[R]; 2]) = ($sizes, $inputs);
        if const { KNOWN && INLINE_UP_TO > 0 } && sizes[0].max(sizes[1]).max(sizes[2]) <= INLINE_UP_TO {
            $loops
        } else if const { R::WIDTH == 1 && !R::IS_DUAL } {
            plain::$name(sizes, [R::plain(first), R::plain(second)], R::plain_mut($out), R::plain_mut($work))
        } else if const { !R::IS_DUAL } && $bulk >= BY_LANE_FROM {
            each_lane($zero, plain::$name, sizes, [first, second], $out, <[R]>::len($work))
        } else {
            out_of_line(move || {
                $zero.enable(
                    #[inline(always)]
                    move || $loops,
                )
            })
        }
    }};
}

#[inline(never)]
fn out_of_line(work: impl FnOnce()) {
    work();
}

/// The lower Cholesky factor. It fails unless `a` is positive definite, and symmetric to 1e-8 of
/// the scale that its diagonal sets.
#[inline(always)]
pub fn cholesky<R: Real, const KNOWN: bool>(zero: R, n: usize, a: &[R], out: &mut [R]) {
    let (a, out) = (&a[..area(n, n)], &mut out[..area(n, n)]);
    by_size!(zero, cholesky([n; 3], [a, &[]], out, &mut []), n, loops::cholesky(zero, n, a, out))
}

/// The symmetric adjoint of the matrix whose factor `l` has the adjoint `l_bar`.
#[inline(always)]
pub fn cholesky_adjoint<R: Real, const KNOWN: bool>(
    zero: R,
    n: usize,
    l: &[R],
    l_bar: &[R],
    out: &mut [R],
    work: &mut [R],
) {
    let (l, l_bar, out, work) =
        (&l[..area(n, n)], &l_bar[..area(n, n)], &mut out[..area(n, n)], &mut work[..area(n, n)]);
    by_size!(zero, cholesky_adjoint([n; 3], [l, l_bar], out, work), n, loops::cholesky_adjoint(zero, n, l, l_bar, out))
}

/// Solves `l x = b`, where `b` is `n` by `m`. Only the lower triangle of `l` is read.
#[inline(always)]
pub fn solve_lower<R: Real, const KNOWN: bool>(zero: R, n: usize, m: usize, l: &[R], b: &[R], out: &mut [R]) {
    let (l, b, out) = (&l[..area(n, n)], &b[..area(n, m)], &mut out[..area(n, m)]);
    by_size!(zero, solve_lower([n, m, 0], [l, b], out, &mut []), n.min(4 * m), {
        out.copy_from_slice(b);
        loops::solve_lower(zero, n, m, l, out)
    })
}

/// Solves `transpose(l) x = b`, where `b` is `n` by `m`. Only the lower triangle of `l` is read.
#[inline(always)]
pub fn solve_lower_transposed<R: Real, const KNOWN: bool>(
    zero: R,
    n: usize,
    m: usize,
    l: &[R],
    b: &[R],
    out: &mut [R],
) {
    let (l, b, out) = (&l[..area(n, n)], &b[..area(n, m)], &mut out[..area(n, m)]);
    by_size!(zero, solve_lower_transposed([n, m, 0], [l, b], out, &mut []), n.min(4 * m), {
        out.copy_from_slice(b);
        loops::solve_lower_transposed(zero, n, m, l, out)
    })
}

/// Solves `a x = b`, where `b` is `n` by `m`. It fails if `a` is singular.
#[inline(always)]
pub fn solve<R: Real, const KNOWN: bool>(zero: R, n: usize, m: usize, a: &[R], b: &[R], out: &mut [R], work: &mut [R]) {
    let (a, b, out, work) = (&a[..area(n, n)], &b[..area(n, m)], &mut out[..area(n, m)], &mut work[..area(n, n)]);
    by_size!(zero, solve([n, m, 0], [a, b], out, work), n, loops::solve(zero, n, m, a, b, out, work))
}

/// Writes `ln |det a|` to `out[0]`. It fails if `a` is singular.
#[inline(always)]
pub fn log_det<R: Real, const KNOWN: bool>(zero: R, n: usize, a: &[R], out: &mut [R], work: &mut [R]) {
    let (a, out, work) = (&a[..area(n, n)], &mut out[..1], &mut work[..area(n, n)]);
    by_size!(zero, log_det([n; 3], [a, &[]], out, work), n, loops::log_det(zero, n, a, out, work))
}

/// The product of `a`, which is `n` by `k`, and `b`, which is `k` by `m`.
#[inline(always)]
pub fn matmul<R: Real, const KNOWN: bool>(zero: R, n: usize, k: usize, m: usize, a: &[R], b: &[R], out: &mut [R]) {
    let (a, b, out) = (&a[..area(n, k)], &b[..area(k, m)], &mut out[..area(n, m)]);
    by_size!(
        zero,
        matmul([n, k, m], [a, b], out, &mut []),
        4 * n.min(k).min(m),
        loops::matmul(zero, n, k, m, a, b, out)
    )
}

/// The transpose of `a`, which is `n` by `m`.
#[inline(always)]
pub fn transpose<R: Real, const KNOWN: bool>(zero: R, n: usize, m: usize, a: &[R], out: &mut [R]) {
    let (a, out) = (&a[..area(n, m)], &mut out[..area(n, m)]);
    by_size!(zero, transpose([n, m, 0], [a, &[]], out, &mut []), 0, loops::transpose(n, m, a, out))
}

/// The eigendecomposition, as `n + 2` rows of `n`: the ascending values; the same with ties moved apart, for
/// derivatives; and the matrix whose columns are the vectors. The first element of each that exceeds 1e-8 in size is
/// positive. It fails unless `a` is finite, and symmetric to 1e-8 of its largest element.
#[inline(never)]
pub fn eigh<R: Real>(zero: R, n: usize, a: &[R], out: &mut [R]) {
    let (a, out) = (&a[..area(n, n)], &mut out[..area(n.saturating_add(2), n)]);
    if const { R::IS_DUAL } {
        ties::eigh(n, R::duals(a), R::duals_mut(out));
    } else if const { R::WIDTH == 1 } {
        plain::eigh([n; 3], [R::plain(a), &[]], R::plain_mut(out), &mut []);
    } else {
        each_lane(zero, plain::eigh, [n; 3], [a, &[]], out, 0);
    }
}

/// The exponential of a matrix. `work` holds six matrices. It fails unless `a` is finite.
#[inline(always)]
pub fn matrix_exp<R: Real, const KNOWN: bool>(zero: R, n: usize, a: &[R], out: &mut [R], work: &mut [R]) {
    let size = area(n, n);
    let (a, out, work) = (&a[..size], &mut out[..size], &mut work[..area(exponential::WORK, size)]);
    by_size!(zero, matrix_exp([n; 3], [a, &[]], out, work), 8 * n, {
        exponential::<R, 1>(
            zero,
            n,
            [a, &[]],
            out,
            work,
            #[inline(always)]
            |a, b, out| loops::matmul(zero, n, n, n, a, b, out),
        )
    })
}

/// The adjoint of `a`, whose exponential has the adjoint `bar`. `work` holds twelve matrices.
#[inline(always)]
pub fn matrix_exp_adjoint<R: Real, const KNOWN: bool>(
    zero: R,
    n: usize,
    a: &[R],
    bar: &[R],
    out: &mut [R],
    work: &mut [R],
) {
    let size = area(n, n);
    let (a, bar, out, work) =
        (&a[..size], &bar[..size], &mut out[..size], &mut work[..area(2 * exponential::WORK, size)]);
    by_size!(zero, matrix_exp_adjoint([n; 3], [a, bar], out, work), 8 * n, {
        exponential::<R, 2>(
            zero,
            n,
            [a, bar],
            out,
            work,
            #[inline(always)]
            |a, b, out| loops::matmul(zero, n, n, n, a, b, out),
        )
    })
}

/// Sorts in increasing order. It fails if an element is NaN.
#[inline(never)]
pub fn sort<R: Real>(zero: R, n: usize, a: &[R], out: &mut [R]) {
    let (a, out) = (&a[..n], &mut out[..n]);
    out.copy_from_slice(a);
    if const { R::WIDTH == 1 && !R::IS_DUAL } {
        plain::sort([n; 3], [R::plain(a), &[]], R::plain_mut(out), &mut []);
    } else if n <= 64 {
        zero.enable(
            #[inline(always)]
            move || loops::sort(zero, out),
        );
    } else {
        // Only data is sorted in a density, so a dual has no derivatives to lose.
        each_lane(zero, plain::sort, [n; 3], [a, &[]], out, 0);
    }
}
