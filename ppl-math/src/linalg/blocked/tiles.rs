//! The innermost loops, each on a piece of a matrix that fits in the vector registers.

use std::sync::LazyLock;

use super::view::View;
use super::{LEAF, eigen};
use crate::lanes::{Mask, Real};

/// The most rows of a product that one call makes.
pub(super) const ROWS: usize = 6;

/// What becomes of the old elements of a result, and what the new ones are multiplied by.
#[derive(Clone, Copy)]
pub struct Update {
    pub keeps: bool,
    pub factor: f64,
}

/// A triangle, with its rows in the order in which they are solved and the reciprocals of its diagonal.
pub type Triangle = [[f64; LEAF]; LEAF];

/// Everything above these is the same for every lane type, and so is compiled once.
pub trait Tiles: Sync + Send {
    fn lanes(&self) -> usize;

    /// The most columns of a product that one call makes.
    fn columns(&self) -> usize;

    /// Updates `c`, whose rows are `down` apart, with `a * b`. The rows of `b` are contiguous.
    fn product(&self, sizes: [usize; 3], a: View, b: View, update: Update, c: &mut [f64], down: usize);

    /// Updates one column of `c` with the products of `n` contiguous rows of `a` and the vector `b`.
    fn dots(&self, n: usize, a: View, b: &[f64], update: Update, c: &mut [f64], down: usize);

    /// Solves for `m` columns, whose rows begin at `starts` in `x`.
    fn substitute(&self, triangle: &Triangle, starts: &[usize], m: usize, x: &mut [f64]);

    /// Copies an `n` by `m` matrix, whose rows or columns are contiguous, into rows that are `down` apart.
    fn copy(&self, n: usize, m: usize, from: View, to: &mut [f64], down: usize);

    /// Averages `row` into `mirror`, and tells whether each pair is within `scale` times its `tolerances`.
    fn symmetrise(&self, row: &[f64], mirror: &mut [f64], scale: f64, tolerances: &[f64]) -> bool;

    /// Writes the ascending `values` of a symmetric matrix, and its `vectors` in columns. Its steps are too short to
    /// be calls of their own.
    fn eigh(&self, n: usize, a: &[f64], values: &mut [f64], vectors: &mut [f64]) -> Option<()>;
}

pub struct InLanes<R>(pub R);

/// Those for the widest vectors that the processor has.
pub fn best_tiles() -> &'static dyn Tiles {
    static BEST: LazyLock<Box<dyn Tiles>> = LazyLock::new(|| {
        #[cfg(feature = "simd")]
        if let Some(zero) = crate::lanes::simd::wide() {
            return Box::new(InLanes(zero));
        } else if let Some(zero) = crate::lanes::simd::narrow() {
            return Box::new(InLanes(zero));
        }
        Box::new(InLanes(0.0))
    });
    &**BEST
}

impl<R: Real> InLanes<R> {
    /// With `ROWS`, as many as leave a few registers free: there are 32 of eight lanes, and 16 of four.
    const VECTORS: usize = if R::WIDTH == 8 { 4 } else { 2 };

    fn with_height<const HEIGHT: usize>(
        &self,
        sizes: [usize; 3],
        a: View,
        b: View,
        update: Update,
        c: &mut [f64],
        down: usize,
    ) {
        match sizes[2].div_ceil(R::WIDTH) {
            1 => tile::<R, HEIGHT, 1>(self.0, sizes, a, b, update, c, down),
            3 if const { Self::VECTORS > 2 } => tile::<R, HEIGHT, 3>(self.0, sizes, a, b, update, c, down),
            4 if const { Self::VECTORS > 2 } => tile::<R, HEIGHT, 4>(self.0, sizes, a, b, update, c, down),
            _ => tile::<R, HEIGHT, 2>(self.0, sizes, a, b, update, c, down),
        }
    }
}

/// Runs a body for each index below a constant count of at most 8, with no loop. The optimiser leaves a long loop
/// rolled up, and the vectors that it indexes would then be kept in memory and not in registers.
macro_rules! unrolled {
    ($index:ident in $count:expr => $body:block) => {{
        const { assert!($count <= 8) };
        unrolled!(@each $index, $count, $body, 0 1 2 3 4 5 6 7);
    }};
    (@each $index:ident, $count:expr, $body:block, $($value:literal)*) => {$(
        if const { $value < $count } {
            let $index: usize = std::convert::identity($value);
            $body
        }
    )*};
}

#[allow(unsafe_code, reason = "a test of each index would take as long as the arithmetic")]
#[expect(clippy::needless_range_loop, reason = "constant indices are what keep the sums in registers")]
fn tile<R: Real, const HEIGHT: usize, const VECTORS: usize>(
    zero: R,
    [n, k, m]: [usize; 3],
    a: View,
    b: View,
    update: Update,
    c: &mut [f64],
    down: usize,
) {
    assert!(n > 0 && k > 0 && a.holds(n, k));
    // Lanes past the last column read on into the next row, which the last rows do not have.
    let mut whole_steps = k;
    while whole_steps > 0 && !View::new(b.values, b.down).holds(whole_steps, VECTORS * R::WIDTH) {
        whole_steps -= 1;
    }
    zero.enable(
        #[inline(always)]
        move || {
            let starts: [usize; HEIGHT] = std::array::from_fn(|row| row.min(n - 1) * a.down);
            let (mut sums, mut right) = ([[zero.splat(0.0); VECTORS]; HEIGHT], [zero; VECTORS]);
            macro_rules! add_products {
                ($step:ident) => {
                    for row in 0..HEIGHT {
                        // SAFETY: the row is below `n` and the step below `k`, and `a` holds that much.
                        let left = zero.splat(unsafe { *a.values.get_unchecked(starts[row] + $step * a.across) });
                        for vector in 0..VECTORS {
                            sums[row][vector] = left.mul_add(right[vector], sums[row][vector]);
                        }
                    }
                };
            }
            for step in 0..whole_steps {
                for vector in 0..VECTORS {
                    let at = step * b.down + vector * R::WIDTH;
                    // SAFETY: `b` holds `whole_steps` rows of `VECTORS` whole vectors.
                    right[vector] = zero.load(unsafe { b.values.get_unchecked(at..at + R::WIDTH) }, 0);
                }
                add_products!(step);
            }
            for step in whole_steps..k {
                for vector in 0..VECTORS {
                    right[vector] = zero.load(b.values, (step * b.down + vector * R::WIDTH) as i64);
                }
                add_products!(step);
            }
            // A load that overlaps a recent partial store would wait for it, so all come first.
            let factor = zero.splat(update.factor);
            unrolled!(row in HEIGHT => {
                unrolled!(vector in VECTORS => {
                    let at = (row.min(n - 1) * down + vector * R::WIDTH) as i64;
                    let sum = sums[row][vector];
                    sums[row][vector] = if update.keeps { sum.mul_add(factor, zero.load(c, at)) } else { sum * factor };
                });
            });
            let last = zero.first_lanes((m - (VECTORS - 1) * R::WIDTH) as i64);
            unrolled!(row in HEIGHT => {
                if row < n {
                    unrolled!(vector in VECTORS => {
                        let lanes = if vector + 1 < VECTORS { zero.splat_mask(true) } else { last };
                        sums[row][vector].store(c, (row * down + vector * R::WIDTH) as i64, lanes);
                    });
                }
            });
        },
    );
}

impl<R: Real> Tiles for InLanes<R> {
    fn lanes(&self) -> usize {
        R::WIDTH
    }

    fn columns(&self) -> usize {
        Self::VECTORS * R::WIDTH
    }

    fn product(&self, sizes: [usize; 3], a: View, b: View, update: Update, c: &mut [f64], down: usize) {
        match sizes[0] {
            ..=2 => self.with_height::<2>(sizes, a, b, update, c, down),
            3..=4 => self.with_height::<4>(sizes, a, b, update, c, down),
            _ => self.with_height::<ROWS>(sizes, a, b, update, c, down),
        }
    }

    fn dots(&self, n: usize, a: View, b: &[f64], update: Update, c: &mut [f64], down: usize) {
        const TOGETHER: usize = 4;
        let (zero, k) = (self.0.splat(0.0), b.len());
        zero.enable(
            #[inline(always)]
            move || {
                for first in (0..n).step_by(TOGETHER) {
                    let rows: [&[f64]; TOGETHER] =
                        std::array::from_fn(|row| &a.values[(first + row).min(n - 1) * a.down..][..k]);
                    let (mut sums, mut at) = ([zero; TOGETHER], 0);
                    while k - at >= R::WIDTH {
                        let right = zero.load(&b[at..][..R::WIDTH], 0);
                        for (sum, row) in sums.iter_mut().zip(rows) {
                            *sum = zero.load(&row[at..][..R::WIDTH], 0).mul_add(right, *sum);
                        }
                        at += R::WIDTH;
                    }
                    if at < k {
                        let (right, lanes) = (zero.load(b, at as i64), zero.first_lanes((k - at) as i64));
                        for (sum, row) in sums.iter_mut().zip(rows) {
                            *sum = R::select(lanes, zero.load(row, at as i64).mul_add(right, *sum), *sum);
                        }
                    }
                    for (row, sum) in (first..n).zip(sums) {
                        let old = if update.keeps { c[row * down] } else { 0.0 };
                        c[row * down] = old + update.factor * sum.sum_lanes();
                    }
                }
            },
        );
    }

    fn substitute(&self, triangle: &Triangle, starts: &[usize], m: usize, x: &mut [f64]) {
        let zero = self.0;
        zero.enable(
            #[inline(always)]
            move || {
                for column in (0..m).step_by(R::WIDTH) {
                    let mut solved = [zero; LEAF];
                    for row in 0..LEAF {
                        if let Some(start) = starts.get(row) {
                            let mut rest = zero.load(x, (start + column) as i64);
                            for earlier in 0..LEAF {
                                if earlier < row {
                                    rest = (-solved[earlier]).mul_add(zero.splat(triangle[row][earlier]), rest);
                                }
                            }
                            solved[row] = rest * zero.splat(triangle[row][row]);
                        }
                    }
                    let lanes = zero.first_lanes((m - column) as i64);
                    for (row, solved) in solved.into_iter().enumerate() {
                        if let Some(start) = starts.get(row) {
                            solved.store(x, (start + column) as i64, lanes);
                        }
                    }
                }
            },
        );
    }

    fn copy(&self, n: usize, m: usize, from: View, to: &mut [f64], down: usize) {
        let zero = self.0;
        zero.enable(
            #[inline(always)]
            move || {
                if from.across == 1 {
                    for row in 0..n {
                        for column in (0..m).step_by(R::WIDTH) {
                            let vector = zero.load(from.values, (row * from.down + column) as i64);
                            vector.store(to, (row * down + column) as i64, zero.first_lanes((m - column) as i64));
                        }
                    }
                    return;
                }
                for row in (0..n).step_by(R::WIDTH) {
                    for column in (0..m).step_by(R::WIDTH) {
                        let mut block = [zero; LEAF];
                        unrolled!(offset in R::WIDTH => {
                            let at = (column + offset).min(m - 1) * from.across + row;
                            block[offset] = zero.load(from.values, at as i64);
                        });
                        R::transpose(&mut block[..R::WIDTH]);
                        let lanes = zero.first_lanes((m - column) as i64);
                        unrolled!(offset in R::WIDTH => {
                            if row + offset < n {
                                block[offset].store(to, ((row + offset) * down + column) as i64, lanes);
                            }
                        });
                    }
                }
            },
        );
    }

    fn symmetrise(&self, row: &[f64], mirror: &mut [f64], scale: f64, tolerances: &[f64]) -> bool {
        let zero = self.0;
        zero.enable(
            #[inline(always)]
            move || {
                let mut sound = zero.splat_mask(true);
                for at in (0..row.len() as i64).step_by(R::WIDTH) {
                    let (own, other, lanes) =
                        (zero.load(row, at), zero.load(mirror, at), zero.first_lanes(row.len() as i64 - at));
                    let is_close = (own - other).abs().less_equal(zero.splat(scale) * zero.load(tolerances, at));
                    sound = sound & (is_close | !lanes);
                    (own - other).mul_add(zero.splat(0.5), other).store(mirror, at, lanes);
                }
                sound.all()
            },
        )
    }

    fn eigh(&self, n: usize, a: &[f64], values: &mut [f64], vectors: &mut [f64]) -> Option<()> {
        self.0.enable(
            #[inline(always)]
            move || eigen::eigh(self, n, a, values, vectors),
        )
    }
}
