//! The eigenvalues and eigenvectors of a symmetric matrix: reflections make it tridiagonal, and QL steps
//! make that diagonal (Golub and Van Loan, "Matrix Computations", section 8.3).

use super::orthogonal::{ql_step, reflect, reflect_both_sides};
use super::space::{LINE, Space};
use super::tiles::{InLanes, Tiles};
use super::view::View;
use crate::lanes::Real;
use crate::linalg::loops::ASYMMETRY;
use crate::linalg::plain::dot;

/// An eigenvector's sign is that of its first element above this size. Rounding would decide that of a smaller one.
const SIGNIFICANT: f64 = 1e-8;

/// Convergence is cubic, so an eigenvalue takes two or three.
const MOST_STEPS: usize = 60;

#[inline(always)]
pub(super) fn eigh<R: Real>(
    tiles: &InLanes<R>,
    n: usize,
    a: &[f64],
    values: &mut [f64],
    vectors: &mut [f64],
) -> Option<()> {
    if n == 0 {
        return Some(());
    }
    let (down, mut space) = (n.next_multiple_of(LINE), Space::new());
    let space = space.take((2 * n + 5) * down);
    space.fill(0.0);
    let (matrix, rest) = space.split_at_mut(n * down);
    let (basis, rest) = rest.split_at_mut(n * down);
    let (diagonal, rest) = rest.split_at_mut(down);
    let (beside, rest) = rest.split_at_mut(down);
    let (spare, rotations) = rest.split_at_mut(down);
    let (diagonal, beside) = (&mut diagonal[..n], &mut beside[..n]);

    let scale = normalise(tiles, n, a, matrix, down, spare)?;
    tridiagonalise(tiles.0, matrix, down, diagonal, beside, spare);
    multiply_reflections(tiles.0, n, matrix, basis, down);
    // A rotation mixes two vectors, and lanes can run along them only if they are rows.
    let rows = matrix;
    tiles.copy(n, n, View::new(basis, down).transposed(), rows, down);
    diagonalise(tiles.0, diagonal, beside, rows, down, rotations.as_chunks_mut().0)?;

    for (at, (&value, row)) in diagonal.iter().zip(rows.chunks_exact(down)).enumerate() {
        // Counting has no branch to mispredict, as sorting has.
        let rank = diagonal[..at].iter().filter(|&&other| other <= value).count()
            + diagonal[at..].iter().filter(|&&other| other < value).count();
        let sign = row.iter().find(|x| x.abs() > SIGNIFICANT)?.signum();
        basis[rank * down..].iter_mut().zip(row).for_each(|(to, from)| *to = sign * from);
        values[rank] = scale * value;
    }
    tiles.copy(n, n, View::new(basis, down).transposed(), vectors, n);
    values.iter().all(|value| value.is_finite()).then_some(())
}

/// Writes the mean of `a` and its transpose, over the power of two that it returns. No square overflows after that.
#[inline(always)]
fn normalise<R: Real>(
    tiles: &InLanes<R>,
    n: usize,
    a: &[f64],
    matrix: &mut [f64],
    down: usize,
    spare: &mut [f64],
) -> Option<f64> {
    // Compared as bits, sizes need no care for NaN, and so the loop runs in lanes.
    let largest = f64::from_bits(a.iter().fold(0, |largest, x| x.abs().to_bits().max(largest)));
    let scale = f64::from_bits(largest.to_bits() & f64::INFINITY.to_bits()).max(f64::MIN_POSITIVE);
    tiles.copy(n, n, View::new(a, n).transposed(), matrix, down);
    spare.fill(ASYMMETRY);
    let mut pairs = a.chunks_exact(n).zip(matrix.chunks_exact_mut(down));
    pairs.all(|(row, mirror)| tiles.symmetrise(row, mirror, largest, spare)).then_some(())?;
    let reciprocal = 1.0 / scale;
    matrix.iter_mut().for_each(|x| *x *= reciprocal);
    largest.is_finite().then_some(scale)
}

/// Clears the rows from the last up. Each is replaced by the `v` of its reflection, `I - v v'`.
#[inline(always)]
fn tridiagonalise<R: Real>(
    zero: R,
    matrix: &mut [f64],
    down: usize,
    diagonal: &mut [f64],
    beside: &mut [f64],
    spare: &mut [f64],
) {
    for k in (1..diagonal.len()).rev() {
        let (above, row) = matrix.split_at_mut(k * down);
        let (last, rest) = (row[k - 1], dot(&row[..k - 1], &row[..k - 1]));
        diagonal[k] = row[k];
        row[k..down].fill(0.0);
        // The largest element is at least 1, so this is far below rounding.
        if rest < 1e-40 {
            beside[k - 1] = last;
            row[..k].fill(0.0);
            continue;
        }
        let square = rest + last * last;
        let length = square.sqrt().copysign(last);
        (beside[k - 1], row[k - 1]) = (-length, last + length);
        reflect_both_sides(zero, k, &mut row[..down], 1.0 / (square + last * length), above, spare);
    }
    diagonal[0] = matrix[0];
}

/// From the smallest on, since each then changes only a leading block.
#[inline(always)]
fn multiply_reflections<R: Real>(zero: R, n: usize, reflections: &[f64], product: &mut [f64], down: usize) {
    (0..n).for_each(|at| product[at * down + at] = 1.0);
    for k in 2..n {
        reflect(zero, k, &reflections[k * down..][..down], product);
    }
}

#[inline(always)]
fn diagonalise<R: Real>(
    zero: R,
    diagonal: &mut [f64],
    beside: &mut [f64],
    rows: &mut [f64],
    down: usize,
    rotations: &mut [[f64; 2]],
) -> Option<()> {
    let size = diagonal.iter().zip(&*beside).fold(0.0, |size, (a, b)| (a.abs() + b.abs()).max(size));
    let negligible = 0.5 * f64::EPSILON * size;
    // Where the block ends, for as long as no step has split it.
    let mut known_end = None;
    for first in 0..diagonal.len() {
        let mut steps = 0..MOST_STEPS;
        // The last of `beside` is zero.
        while beside[first].abs() > negligible {
            steps.next()?;
            let search = || Some(first + beside[first..].iter().position(|x| x.abs() <= negligible)?);
            let last = known_end.filter(|&last| last > first).or_else(search)?;
            let (diagonal, beside) = (&mut diagonal[first..=last], &mut beside[first..=last]);
            let least = ql_step(zero, diagonal, beside, &mut rotations[first..last], &mut rows[first * down..], down);
            known_end = (least > negligible).then_some(last);
        }
    }
    diagonal.iter().all(|value| value.is_finite()).then_some(())
}
