//! The eigenvalues and eigenvectors of a symmetric matrix: reflections make it tridiagonal, and QL steps
//! make that diagonal (Golub and Van Loan, "Matrix Computations", section 8.3).

use super::space::{LINE, Space};
use super::tiles::Tiles;
use super::view::View;
use crate::linalg::loops::ASYMMETRY;
use crate::linalg::plain::dot;

/// An eigenvector's sign is that of its first element above this size. Rounding would decide that of a smaller one.
const SIGNIFICANT: f64 = 1e-8;

/// Convergence is cubic, so an eigenvalue takes two or three.
const MOST_STEPS: usize = 60;

/// Writes the ascending `values` of `a`, and its `vectors` in columns.
pub fn eigh(tiles: &dyn Tiles, n: usize, a: &[f64], values: &mut [f64], vectors: &mut [f64]) -> Option<()> {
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
    tridiagonalise(tiles, matrix, down, diagonal, beside, spare);
    multiply_reflections(tiles, n, matrix, basis, down);
    // A rotation mixes two vectors, and lanes can run along them only if they are rows.
    let rows = matrix;
    tiles.copy(n, n, View::new(basis, down).transposed(), rows, down);
    diagonalise(tiles, diagonal, beside, rows, down, rotations.as_chunks_mut().0)?;

    spare.iter_mut().enumerate().for_each(|(at, place)| *place = at as f64);
    spare[..n].sort_unstable_by(|&a, &b| diagonal[a as usize].total_cmp(&diagonal[b as usize]));
    for ((value, sorted), &at) in values.iter_mut().zip(basis.chunks_exact_mut(down)).zip(&*spare) {
        let row = &rows[at as usize * down..][..down];
        let sign = row.iter().find(|x| x.abs() > SIGNIFICANT)?.signum();
        sorted.iter_mut().zip(row).for_each(|(to, from)| *to = sign * from);
        *value = scale * diagonal[at as usize];
    }
    tiles.copy(n, n, View::new(basis, down).transposed(), vectors, n);
    values.iter().all(|value| value.is_finite()).then_some(())
}

/// Writes the mean of `a` and its transpose, over the power of two that it returns. No square overflows after that.
fn normalise(
    tiles: &dyn Tiles,
    n: usize,
    a: &[f64],
    matrix: &mut [f64],
    down: usize,
    spare: &mut [f64],
) -> Option<f64> {
    let largest = tiles.largest(a);
    let scale = f64::from_bits(largest.to_bits() & f64::INFINITY.to_bits()).max(f64::MIN_POSITIVE);
    tiles.copy(n, n, View::new(a, n).transposed(), matrix, down);
    spare.fill(ASYMMETRY);
    let mut pairs = a.chunks_exact(n).zip(matrix.chunks_exact_mut(down));
    // A NaN or an infinity differs from its mirror by NaN, and so fails too.
    pairs.all(|(row, mirror)| tiles.symmetrise(row, mirror, largest, spare)).then_some(())?;
    let reciprocal = 1.0 / scale;
    matrix.iter_mut().for_each(|x| *x *= reciprocal);
    largest.is_finite().then_some(scale)
}

/// Clears the rows from the last up. Each is replaced by the `v` of its reflection, `I - v v'`.
fn tridiagonalise(
    tiles: &dyn Tiles,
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
        tiles.reflect_both_sides(k, &mut row[..down], 1.0 / (square + last * length), above, spare);
    }
    diagonal[0] = matrix[0];
}

/// From the smallest on, since each then changes only a leading block.
fn multiply_reflections(tiles: &dyn Tiles, n: usize, reflections: &[f64], product: &mut [f64], down: usize) {
    (0..n).for_each(|at| product[at * down + at] = 1.0);
    for k in 2..n {
        tiles.reflect(k, &reflections[k * down..][..down], product);
    }
}

fn diagonalise(
    tiles: &dyn Tiles,
    diagonal: &mut [f64],
    beside: &mut [f64],
    rows: &mut [f64],
    down: usize,
    rotations: &mut [[f64; 2]],
) -> Option<()> {
    let size = diagonal.iter().zip(&*beside).fold(0.0, |size, (a, b)| (a.abs() + b.abs()).max(size));
    let negligible = 0.5 * f64::EPSILON * size;
    for first in 0..diagonal.len() {
        for step in 0.. {
            // The last of `beside` is zero.
            let count = beside[first..].iter().position(|x| x.abs() <= negligible)?;
            if count == 0 {
                break;
            } else if step == MOST_STEPS {
                return None;
            }
            let (block, rotations) = (first..first + count + 1, &mut rotations[..count]);
            ql_step(&mut diagonal[block.clone()], &mut beside[block], rotations);
            tiles.rotate(rotations, &mut rows[first * down..], down);
        }
    }
    Some(())
}

/// One step with Wilkinson's shift, on a block that does not split. It gives the cosine and sine of each rotation.
///
/// As usually written, each rotation waits for the root and the quotient of the one before. Here the pivot is kept
/// times the product of the rotations' lengths, which makes its recurrence one of products and sums alone.
fn ql_step(diagonal: &mut [f64], beside: &mut [f64], rotations: &mut [[f64; 2]]) {
    let count = rotations.len();
    let (diagonal, beside) = (&mut diagonal[..=count], &mut beside[..=count]);
    let (half_gap, corner) = (0.5 * (diagonal[1] - diagonal[0]), beside[0] * beside[0]);
    let shift = diagonal[0] - corner / (half_gap + (half_gap * half_gap + corner).sqrt().copysign(half_gap));

    let (mut cosine, mut sine, mut pivot) = (1.0, 0.0, diagonal[count] - shift);
    let (mut scaled, mut scaled_before) = (pivot, 1.0);
    let (mut lengths, mut square, mut reciprocal) = (1.0, 1.0, 1.0);
    for at in (0..count).rev() {
        if !(1e-100..1e100).contains(&square) {
            std::hint::cold_path();
            (scaled, scaled_before, lengths, square, reciprocal) = (pivot, cosine, 1.0, 1.0, 1.0);
        }
        let (own, off) = (diagonal[at] - shift, beside[at]);
        let (turned_off, turned_pivot) = (cosine * off, cosine * pivot);
        square = scaled * scaled + off * off * square;
        let root = square.sqrt();
        beside[at + 1] = sine * reciprocal * root;
        reciprocal = 1.0 / root;
        (cosine, sine, lengths) = (scaled * reciprocal, off * lengths * reciprocal, root);
        (scaled, scaled_before) = (own * scaled - off * off * scaled_before, scaled);
        pivot = scaled * reciprocal;
        diagonal[at + 1] = shift + turned_pivot + sine * (cosine * turned_off + sine * own);
        rotations[at] = [cosine, sine];
    }
    (diagonal[0], beside[0]) = (shift + cosine * pivot, sine * pivot);
}
