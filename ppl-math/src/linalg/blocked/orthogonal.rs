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

/// Multiplies the leading `k` by `k` block by `I - v v'`. `v` is as long as a row, and zero from `k` on.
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

/// The same on both sides of a symmetric block, after `v` is scaled by the root of `factor`.
///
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

/// One step on a tridiagonal block that does not split. There is one element of `rotations` for each pair of rows.
/// It returns the least size of an element beside the diagonal, after the first.
///
/// The first strip of the rows is turned as each rotation is found, since the two keep different units busy.
#[inline(always)]
pub(super) fn ql_step<R: Real>(
    zero: R,
    diagonal: &mut [f64],
    beside: &mut [f64],
    rotations: &mut [[f64; 2]],
    rows: &mut [f64],
    down: usize,
) -> f64 {
    let count = rotations.len();
    let (diagonal, beside) = (&mut diagonal[..count + 1], &mut beside[..count + 1]);
    let (mut chase, mut least) = (Chase::new(diagonal, beside), f64::INFINITY);
    by_strips!(down, |left, VECTORS| {
        let mut lower = load::<R, VECTORS>(zero, rows, count * down + left);
        for row in (0..count).rev() {
            if left == 0 {
                rotations[row] = chase.turn::<R>(row, diagonal, beside);
                let size = if row + 1 < count { beside[row + 1].abs() } else { least };
                least = if size < least { size } else { least };
            }
            let (cosine, sine) = (zero.splat(rotations[row][0]), zero.splat(rotations[row][1]));
            let upper = load(zero, rows, row * down + left);
            store(add_multiple(cosine, lower, multiple(sine, upper)), rows, (row + 1) * down + left);
            lower = add_multiple(-sine, lower, multiple(cosine, upper));
        }
        store(lower, rows, left);
    });
    (diagonal[0], beside[0]) = (chase.shift + chase.cosine * chase.pivot, chase.sine * chase.pivot);
    least
}

/// A QL step on its way up a tridiagonal matrix.
///
/// As usually written, each rotation waits for the root and the quotient of the one before. Here the pivot is also
/// kept times the product of the rotations' lengths, which makes its recurrence one of products and sums alone.
struct Chase {
    shift: f64,
    cosine: f64,
    sine: f64,
    pivot: f64,
    /// The pivot and the one before it, each times the product as it was then.
    scaled: [f64; 2],
    product: f64,
    square: f64,
    reciprocal: f64,
}

impl Chase {
    /// The shift is Wilkinson's: that eigenvalue of the leading corner which is nearer to its first element.
    #[inline(always)]
    fn new(diagonal: &[f64], beside: &[f64]) -> Self {
        let (half_gap, corner) = (0.5 * (diagonal[1] - diagonal[0]), beside[0] * beside[0]);
        let shift = diagonal[0] - corner / (half_gap + (half_gap * half_gap + corner).sqrt().copysign(half_gap));
        Self::at(shift, 1.0, 0.0, diagonal[diagonal.len() - 1] - shift)
    }

    #[inline(always)]
    fn at(shift: f64, cosine: f64, sine: f64, pivot: f64) -> Self {
        Self { shift, cosine, sine, pivot, scaled: [pivot, cosine], product: 1.0, square: 1.0, reciprocal: 1.0 }
    }

    /// The cosine and sine that turn row `at` with the next.
    #[inline(always)]
    fn turn<R: Real>(&mut self, at: usize, diagonal: &mut [f64], beside: &mut [f64]) -> [f64; 2] {
        if !(1e-100..1e100).contains(&self.square) {
            std::hint::cold_path();
            *self = Self::at(self.shift, self.cosine, self.sine, self.pivot);
        }
        let (own, off, [scaled, before]) = (diagonal[at] - self.shift, beside[at], self.scaled);
        let square = R::scalar_mul_add(off * off, self.square, scaled * scaled);
        let next = R::scalar_mul_add(own, scaled, -(off * off * before));
        let product = square.sqrt();
        let reciprocal = 1.0 / product;
        let (cosine, sine) = (scaled * reciprocal, off * self.product * reciprocal);
        let turned = R::scalar_mul_add(cosine, self.cosine * off, sine * own);
        diagonal[at + 1] = R::scalar_mul_add(sine, turned, R::scalar_mul_add(self.cosine, self.pivot, self.shift));
        beside[at + 1] = self.sine * self.reciprocal * product;
        let (shift, pivot) = (self.shift, next * reciprocal);
        *self = Self { shift, cosine, sine, pivot, scaled: [next, scaled], product, square, reciprocal };
        [cosine, sine]
    }
}
