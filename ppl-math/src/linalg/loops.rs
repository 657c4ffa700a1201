//! The operations as plain loops, which allocate nothing and suit any lane type.

use crate::lanes::{LogSum, Mask, Real};

/// How far `a[i][j]` and `a[j][i]` may differ, over `sqrt(a[i][i] * a[j][j])`.
pub(super) const ASYMMETRY: f64 = 1e-8;

#[inline(always)]
pub(super) fn fail_unless<R: Real>(sound: R::Mask, out: &mut [R]) {
    if !sound.all() {
        std::hint::cold_path();
        for x in out {
            *x = R::select(sound, *x, x.splat(f64::NAN));
        }
    }
}

#[inline(always)]
pub(super) fn is_pivot<R: Real>(size: R) -> R::Mask {
    size.splat(0.0).less(size) & size.less(size.splat(f64::INFINITY))
}

#[inline(always)]
fn is_symmetric_at<R: Real>(n: usize, a: &[R], i: usize, j: usize) -> R::Mask {
    let (lower, upper) = (a[i * n + j], a[j * n + i]);
    let equal = lower.equal(upper);
    if equal.all() {
        return equal;
    }
    let scale = a[i * n + i].sqrt() * a[j * n + j].sqrt();
    equal | (lower - upper).abs().less_equal(scale * scale.splat(ASYMMETRY))
}

/// The mean of both triangles, which makes the derivative symmetric too.
#[inline(always)]
fn symmetrised<R: Real>(n: usize, a: &[R], i: usize, j: usize) -> R {
    let lower = a[i * n + j];
    (a[j * n + i] - lower).mul_add(lower.splat(0.5), lower)
}

/// `target -= factor * source`.
#[inline(always)]
pub(super) fn subtract_multiple<R: Real>(target: &mut [R], factor: R, source: &[R]) {
    let factor = -factor;
    for (target, &source) in target.iter_mut().zip(source) {
        *target = factor.mul_add(source, *target);
    }
}

#[inline(always)]
fn divide<R: Real>(row: &mut [R], divisor: R) {
    // The reciprocal is off the chain of dependent steps, and a division would be on it.
    let reciprocal = divisor.splat(1.0) / divisor;
    for x in row {
        *x = *x * reciprocal;
    }
}

/// Long sums keep four totals, so that the additions overlap.
#[inline(always)]
fn dot<R: Real>(zero: R, a: &[R], b: &[R]) -> R {
    let mut total = zero.splat(0.0);
    let mut done = 0;
    if a.len() >= 16 {
        let mut totals = [total; 4];
        for (a, b) in a.as_chunks::<4>().0.iter().zip(b.as_chunks::<4>().0) {
            for part in 0..4 {
                totals[part] = a[part].mul_add(b[part], totals[part]);
            }
        }
        total = (totals[0] + totals[2]) + (totals[1] + totals[3]);
        done = a.len() / 4 * 4;
    }
    for (&a, &b) in a[done..].iter().zip(&b[done..]) {
        total = a.mul_add(b, total);
    }
    total
}

#[inline(always)]
pub(super) fn cholesky<R: Real>(zero: R, n: usize, a: &[R], out: &mut [R]) {
    let mut sound = zero.splat_mask(true);
    for j in 0..n {
        let pivot = a[j * n + j] - dot(zero, &out[j * n..][..j], &out[j * n..][..j]);
        sound = sound & is_pivot(pivot);
        let root = pivot.sqrt();
        let reciprocal = zero.splat(1.0) / root;
        out[j * n + j] = root;
        for i in j + 1..n {
            sound = sound & is_symmetric_at(n, a, i, j);
            let known = dot(zero, &out[i * n..][..j], &out[j * n..][..j]);
            out[i * n + j] = (symmetrised(n, a, i, j) - known) * reciprocal;
            out[j * n + i] = zero.splat(0.0);
        }
    }
    fail_unless(sound, out);
}

/// Reverses the steps of `cholesky` on the lower triangle, then shares each entry with its mirror.
#[inline(always)]
pub(super) fn cholesky_adjoint<R: Real>(zero: R, n: usize, l: &[R], l_bar: &[R], out: &mut [R]) {
    out.copy_from_slice(l_bar);
    let mut sound = zero.splat_mask(true);
    for j in (0..n).rev() {
        sound = sound & is_pivot(l[j * n + j].abs());
        let reciprocal = zero.splat(1.0) / l[j * n + j];
        for i in j + 1..n {
            let entry = out[i * n + j] * reciprocal;
            subtract_multiple(&mut out[i * n..][..j], entry, &l[j * n..][..j]);
            subtract_multiple(&mut out[j * n..][..=j], entry, &l[i * n..][..=j]);
            out[i * n + j] = entry * zero.splat(0.5);
            out[j * n + i] = out[i * n + j];
        }
        let diagonal = out[j * n + j] * reciprocal;
        subtract_multiple(&mut out[j * n..][..j], diagonal, &l[j * n..][..j]);
        out[j * n + j] = diagonal * zero.splat(0.5);
    }
    fail_unless(sound, out);
}

/// `x` holds the right side, and then the solution.
#[inline(always)]
pub(super) fn solve_lower<R: Real>(zero: R, n: usize, m: usize, l: &[R], x: &mut [R]) {
    let mut sound = zero.splat_mask(true);
    for i in 0..n {
        let (solved, rest) = x.split_at_mut(i * m);
        let row = &mut rest[..m];
        if m == 1 {
            row[0] = row[0] - dot(zero, &l[i * n..][..i], solved);
        } else {
            for j in 0..i {
                subtract_multiple(row, l[i * n + j], &solved[j * m..][..m]);
            }
        }
        sound = sound & is_pivot(l[i * n + i].abs());
        divide(row, l[i * n + i]);
    }
    fail_unless(sound, x);
}

/// `x` holds the right side, and then the solution.
#[inline(always)]
pub(super) fn solve_lower_transposed<R: Real>(zero: R, n: usize, m: usize, l: &[R], x: &mut [R]) {
    let mut sound = zero.splat_mask(true);
    for i in (0..n).rev() {
        let (unsolved, rest) = x.split_at_mut(i * m);
        let row = &mut rest[..m];
        sound = sound & is_pivot(l[i * n + i].abs());
        divide(row, l[i * n + i]);
        if m == 1 {
            subtract_multiple(unsolved, row[0], &l[i * n..][..i]);
        } else {
            for j in 0..i {
                subtract_multiple(&mut unsolved[j * m..][..m], l[i * n + j], row);
            }
        }
    }
    fail_unless(sound, x);
}

#[inline(always)]
fn swap_where<R: Real>(mask: R::Mask, values: &mut [R], first: usize, second: usize, count: usize) {
    for at in 0..count {
        let (a, b) = (values[first + at], values[second + at]);
        values[first + at] = R::select(mask, b, a);
        values[second + at] = R::select(mask, a, b);
    }
}

/// Makes `a` upper triangular by row operations with partial pivoting, and applies them to `x`.
#[inline(always)]
fn eliminate<R: Real>(zero: R, n: usize, m: usize, a: &mut [R], x: &mut [R]) -> R::Mask {
    let mut sound = zero.splat_mask(true);
    for k in 0..n {
        // Lanes differ in their pivot row, so each larger entry is swapped up as it is met.
        for i in k + 1..n {
            let larger = a[k * n + k].abs().less(a[i * n + k].abs());
            if larger.any() {
                swap_where(larger, a, k * n + k, i * n + k, n - k);
                swap_where(larger, x, k * m, i * m, m);
            }
        }
        sound = sound & is_pivot(a[k * n + k].abs());
        for i in k + 1..n {
            let factor = a[i * n + k] / a[k * n + k];
            let (above, below) = a.split_at_mut(i * n);
            subtract_multiple(&mut below[k + 1..n], factor, &above[k * n..][k + 1..n]);
            let (above, below) = x.split_at_mut(i * m);
            subtract_multiple(&mut below[..m], factor, &above[k * m..][..m]);
        }
    }
    sound
}

#[inline(always)]
pub(super) fn solve<R: Real>(zero: R, n: usize, m: usize, a: &[R], b: &[R], out: &mut [R], upper: &mut [R]) {
    upper.copy_from_slice(a);
    out.copy_from_slice(b);
    let sound = eliminate(zero, n, m, upper, out);
    for i in (0..n).rev() {
        let (row, solved) = out[i * m..].split_at_mut(m);
        for j in i + 1..n {
            subtract_multiple(row, upper[i * n + j], &solved[(j - i - 1) * m..][..m]);
        }
        divide(row, upper[i * n + i]);
    }
    fail_unless(sound, out);
}

#[inline(always)]
pub(super) fn log_det<R: Real>(zero: R, n: usize, a: &[R], out: &mut [R], upper: &mut [R]) {
    upper.copy_from_slice(a);
    let sound = eliminate(zero, n, 0, upper, &mut []);
    let mut total = LogSum::new(zero);
    for i in 0..n {
        total.add(upper[i * n + i].abs(), zero.splat_mask(true));
    }
    out[0] = total.total();
    fail_unless(sound, out);
}

#[inline(always)]
pub(super) fn matmul<R: Real>(zero: R, n: usize, k: usize, m: usize, a: &[R], b: &[R], out: &mut [R]) {
    for i in 0..n {
        let row = &mut out[i * m..][..m];
        if m == 1 {
            row[0] = dot(zero, &a[i * k..][..k], b);
        } else {
            row.fill(zero.splat(0.0));
            for j in 0..k {
                subtract_multiple(row, -a[i * k + j], &b[j * m..][..m]);
            }
        }
    }
}

#[inline(always)]
pub(super) fn transpose<R: Real>(n: usize, m: usize, a: &[R], out: &mut [R]) {
    for j in 0..m {
        for i in 0..n {
            out[j * n + i] = a[i * m + j];
        }
    }
}

/// Insertion sort, which stops once no lane moves.
#[inline(always)]
pub(super) fn sort<R: Real>(zero: R, values: &mut [R]) {
    let mut sound = zero.splat_mask(true);
    for next in 0..values.len() {
        sound = sound & values[next].equal(values[next]);
        for at in (0..next).rev() {
            let inverted = values[at + 1].less(values[at]);
            if !inverted.any() {
                break;
            }
            swap_where(inverted, values, at, at + 1, 1);
        }
    }
    fail_unless(sound, values);
}
