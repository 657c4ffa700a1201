//! The innermost loops of reflections and rotations, on rows that are whole lines long.

use crate::lanes::{Real, load_whole, store_whole};

/// Runs a body on strips of up to four vectors, which cover the first `$columns` and stay in registers.
macro_rules! by_strips {
    ($columns:expr, |$left:ident, $vectors:ident| $body:expr) => {
        for $left in (0..$columns).step_by(4 * R::WIDTH) {
            match ($columns - $left).div_ceil(R::WIDTH) {
                1 => by_strips!(@of 1, $vectors, $body),
                2 => by_strips!(@of 2, $vectors, $body),
                3 => by_strips!(@of 3, $vectors, $body),
                _ => by_strips!(@of 4, $vectors, $body),
            }
        }
    };
    (@of $count:literal, $vectors:ident, $body:expr) => {{
        const $vectors: usize = $count;
        $body
    }};
}

#[inline(always)]
fn load<R: Real, const VECTORS: usize>(zero: R, row: &[f64], left: usize) -> [R; VECTORS] {
    let (row, mut strip) = (&row[left..][..VECTORS * R::WIDTH], [zero; VECTORS]);
    for (at, vector) in strip.iter_mut().enumerate() {
        *vector = load_whole(zero, row, (at * R::WIDTH) as i64);
    }
    strip
}

#[inline(always)]
fn store<R: Real, const VECTORS: usize>(strip: [R; VECTORS], row: &mut [f64], left: usize) {
    let row = &mut row[left..][..VECTORS * R::WIDTH];
    for (at, &vector) in strip.iter().enumerate() {
        store_whole(vector, row, (at * R::WIDTH) as i64);
    }
}

/// `factor * strip + sum`.
#[inline(always)]
fn add_multiple<R: Real, const VECTORS: usize>(factor: R, strip: [R; VECTORS], mut sum: [R; VECTORS]) -> [R; VECTORS] {
    for (sum, vector) in sum.iter_mut().zip(&strip) {
        *sum = factor.mul_add(*vector, *sum);
    }
    sum
}

#[inline(always)]
fn multiple<R: Real, const VECTORS: usize>(factor: R, mut strip: [R; VECTORS]) -> [R; VECTORS] {
    for vector in &mut strip {
        *vector = factor * *vector;
    }
    strip
}

/// The sum of rows that are `down` apart, each times its weight. Two totals let the additions overlap.
#[inline(always)]
fn combine<R: Real, const VECTORS: usize>(
    zero: R,
    weights: &[f64],
    rows: &[f64],
    down: usize,
    left: usize,
) -> [R; VECTORS] {
    let (mut total, mut other) = ([zero.splat(0.0); VECTORS], [zero.splat(0.0); VECTORS]);
    for (at, &weight) in weights.iter().enumerate() {
        (total, other) = (other, add_multiple(zero.splat(weight), load(zero, rows, at * down + left), total));
    }
    add_multiple(zero.splat(1.0), other, total)
}

#[inline(always)]
pub(super) fn reflect<R: Real>(zero: R, k: usize, v: &[f64], matrix: &mut [f64]) {
    let (down, v) = (v.len(), &v[..k]);
    by_strips!(k, |left, VECTORS| {
        let along = multiple(zero.splat(-1.0), combine::<R, VECTORS>(zero, v, matrix, down, left));
        for (row, &weight) in v.iter().enumerate() {
            let at = row * down + left;
            store(add_multiple(zero.splat(weight), along, load(zero, matrix, at)), matrix, at);
        }
    });
}

/// With `p = A v` and `w = (p'v / 2) v - p`, the result is `A + v w' + w v'`.
#[inline(always)]
pub(super) fn reflect_both_sides<R: Real>(
    zero: R,
    k: usize,
    v: &mut [f64],
    factor: f64,
    matrix: &mut [f64],
    w: &mut [f64],
) {
    let (down, root, mut along) = (v.len(), zero.splat(factor.sqrt()), zero.splat(0.0));
    by_strips!(k, |left, VECTORS| {
        let p = combine::<R, VECTORS>(zero, &v[..k], matrix, down, left);
        for (p, v) in p.iter().zip(&load::<R, VECTORS>(zero, v, left)) {
            along = p.mul_add(*v, along);
        }
        store(p, w, left);
    });
    let half = zero.splat(0.5 * factor * along.sum_lanes());
    by_strips!(k, |left, VECTORS| {
        let scaled = multiple(root, load::<R, VECTORS>(zero, v, left));
        store(add_multiple(half, scaled, multiple(-root, load(zero, w, left))), w, left);
        store(scaled, v, left);
    });
    by_strips!(k, |left, VECTORS| {
        let (v_strip, w_strip) = (load::<R, VECTORS>(zero, v, left), load(zero, w, left));
        for (row, (&v, &w)) in v[..k].iter().zip(&*w).enumerate() {
            let at = row * down + left;
            let partly = add_multiple(zero.splat(v), w_strip, load(zero, matrix, at));
            store(add_multiple(zero.splat(w), v_strip, partly), matrix, at);
        }
    });
}

#[inline(always)]
pub(super) fn rotate<R: Real>(zero: R, rotations: &[[f64; 2]], rows: &mut [f64], down: usize) {
    by_strips!(down, |left, VECTORS| {
        let mut lower = load::<R, VECTORS>(zero, rows, rotations.len() * down + left);
        for (row, &[cosine, sine]) in rotations.iter().enumerate().rev() {
            let (cosine, sine, upper) = (zero.splat(cosine), zero.splat(sine), load(zero, rows, row * down + left));
            store(add_multiple(cosine, lower, multiple(sine, upper)), rows, (row + 1) * down + left);
            lower = add_multiple(-sine, lower, multiple(cosine, upper));
        }
        store(lower, rows, left);
    });
}
