//! The Cholesky factor, and its adjoint.

use super::product::{Part, Product, SUBTRACT};
use super::space::{Space, padded};
use super::substitution::{check_diagonal, substitute_back};
use super::tiles::{Tiles, Triangle, Update};
use super::view::View;
use super::{LEAF, split};
use crate::linalg::loops::{self, ASYMMETRY, is_pivot};

/// The factor is found as its transpose, whose long rows fill the lanes.
pub fn cholesky(tiles: &dyn Tiles, n: usize, a: &[f64], out: &mut [f64]) -> Option<()> {
    let (mut space, down) = (Space::new(), padded(n));
    let (upper, roots) = space.take((n + 1) * down).split_at_mut(n * down);
    (0..n).for_each(|i| roots[i] = a[i * n + i].sqrt());
    for top in (0..n).step_by(LEAF) {
        let mirror = View::new(a, n).transposed().from(top, top);
        tiles.copy(LEAF.min(n - top), n - top, mirror, &mut upper[top * down + top..], down);
        for i in top..n.min(top + LEAF) {
            let (row, mirror) = (&a[i * n + top..(i + 1) * n], &mut upper[i * down + top..]);
            tiles.symmetrise(row, mirror, ASYMMETRY * roots[i], &roots[top..]).then_some(())?;
        }
    }
    factor_rows(tiles, n, n, upper, down)?;
    out.fill(0.0);
    for top in (0..n).step_by(LEAF) {
        let (height, factor) = (LEAF.min(n - top), View::new(upper, down).transposed().from(top, 0));
        tiles.copy(height, top + height, factor, &mut out[top * n..], n);
    }
    Some(())
}

/// Turns the first `n` rows of a matrix of `m` columns into those of the upper factor.
fn factor_rows(tiles: &dyn Tiles, n: usize, m: usize, a: &mut [f64], down: usize) -> Option<()> {
    if n <= LEAF {
        return factor_leaf(tiles, n, m, a, down);
    }
    let half = split(n);
    factor_rows(tiles, half, m, a, down)?;
    let (top, bottom) = a[half..].split_at_mut(half * down);
    let side = View::new(top, down);
    Product { sizes: [n - half, half, m - half], a: side.transposed(), b: side }.update(
        tiles,
        SUBTRACT,
        Part::Upper,
        bottom,
        down,
    );
    factor_rows(tiles, n - half, m - half, bottom, down)
}

fn factor_leaf(tiles: &dyn Tiles, n: usize, m: usize, a: &mut [f64], down: usize) -> Option<()> {
    let (mut rows, mut triangle): (Triangle, Triangle) = Default::default();
    (0..n).for_each(|i| rows[i].copy_from_slice(&a[i * down..][..LEAF]));
    for i in 0..n.min(LEAF) {
        let row = rows[i];
        // The next pivot needs only this division, so the square root does not hold it up.
        let inverse = is_pivot(row[i]).then(|| row[i].recip())?;
        for later in i + 1..n.min(LEAF) {
            loops::subtract_multiple(&mut rows[later], row[later] * inverse, &row);
        }
        let root = row[i].sqrt();
        let (reciprocal, finished) = (root.recip(), &mut a[i * down..][..LEAF]);
        for (j, entry) in finished.iter_mut().enumerate() {
            *entry = if j > i { row[j] * reciprocal } else { 0.0 };
            triangle[j][i] = *entry;
        }
        (finished[i], triangle[i][i]) = (root, reciprocal);
    }
    let starts: [usize; LEAF] = std::array::from_fn(|row| row * down + n);
    tiles.substitute(&triangle, &starts[..n], m - n, a);
    Some(())
}

/// `bar` holds the adjoint of the factor, and then that of the matrix.
pub fn cholesky_adjoint(tiles: &dyn Tiles, n: usize, l: &[f64], bar: &mut [f64], work: &mut [f64]) -> Option<()> {
    check_diagonal(n, l)?;
    undo_factor(tiles, n, View::new(l, n), bar, work);
    Some(())
}

/// Reverses the factorisation by halves: the second half, then the block between, then the first.
fn undo_factor(tiles: &dyn Tiles, n: usize, l: View, bar: &mut [f64], work: &mut [f64]) {
    let down = l.down;
    if n <= LEAF {
        let [mut factor, mut given, mut found] = [[0.0; LEAF * LEAF]; 3];
        tiles.copy(n, n, l, &mut factor, n);
        tiles.copy(n, n, View::new(bar, down), &mut given, n);
        loops::cholesky_adjoint(0.0, n, &factor, &given[..n * n], &mut found[..n * n]);
        return tiles.copy(n, n, View::new(&found, n), bar, down);
    }
    let (half, rest) = (split(n), n - split(n));
    undo_factor(tiles, rest, l.from(half, half), &mut bar[half * down + half..], work);

    let (side, between) = (l.from(half, 0), &mut work[..half * rest]);
    tiles.copy(half, rest, View::new(bar, down).from(half, 0).transposed(), between, rest);
    let from_second =
        Product { sizes: [half, rest, rest], a: side.transposed(), b: View::new(bar, down).from(half, half) };
    from_second.update(tiles, Update { factor: -2.0, ..SUBTRACT }, Part::Whole, between, rest);
    substitute_back(tiles, [half, rest], l.transposed(), between);
    Product { sizes: [half, rest, half], a: View::new(between, rest), b: side }.update(
        tiles,
        SUBTRACT,
        Part::Lower,
        bar,
        down,
    );

    between.iter_mut().for_each(|entry| *entry *= 0.5);
    tiles.copy(half, rest, View::new(between, rest), &mut bar[half..], down);
    tiles.copy(rest, half, View::new(between, rest).transposed(), &mut bar[half * down..], down);
    undo_factor(tiles, half, l, bar, work);
}
