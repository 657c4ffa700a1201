//! Triangular systems.

use super::product::{Part, Product, SUBTRACT};
use super::tiles::{Tiles, Triangle};
use super::view::View;
use super::{LEAF, split};
use crate::linalg::loops::is_pivot;

/// Solves at most `LEAF` rows, in the order that `row` gives.
#[inline]
fn leaf(tiles: &dyn Tiles, [n, m]: [usize; 2], matrix: View, x: &mut [f64], down: usize, row: impl Fn(usize) -> usize) {
    let (mut triangle, mut starts): (Triangle, [usize; LEAF]) = Default::default();
    for i in 0..n {
        (0..i).for_each(|j| triangle[i][j] = matrix.at(row(i), row(j)));
        (triangle[i][i], starts[i]) = (matrix.at(row(i), row(i)).recip(), row(i) * down);
    }
    tiles.substitute(&triangle, &starts[..n], m, x);
}

/// Overwrites the `n` by `m` matrix `x` with the solution of `lower * result = x`.
pub(super) fn substitute_forward(tiles: &dyn Tiles, [n, m]: [usize; 2], lower: View, x: &mut [f64], down: usize) {
    if n <= LEAF || m == 0 {
        return leaf(tiles, [n.min(LEAF), m], lower, x, down, |row| row);
    }
    let half = split(n);
    let (top, bottom) = x.split_at_mut(half * down);
    substitute_forward(tiles, [half, m], lower, top, down);
    let known = Product { sizes: [n - half, half, m], a: lower.from(half, 0), b: View::new(top, down) };
    known.update(tiles, SUBTRACT, Part::Whole, bottom, down);
    substitute_forward(tiles, [n - half, m], lower.from(half, half), bottom, down);
}

/// Overwrites the `n` by `m` matrix `x` with the solution of `upper * result = x`.
pub(super) fn substitute_back(tiles: &dyn Tiles, [n, m]: [usize; 2], upper: View, x: &mut [f64]) {
    if n <= LEAF {
        return leaf(tiles, [n, m], upper, x, m, |row| n - 1 - row);
    }
    let half = split(n);
    let (top, bottom) = x.split_at_mut(half * m);
    substitute_back(tiles, [n - half, m], upper.from(half, half), bottom);
    let known = Product { sizes: [half, n - half, m], a: upper.from(0, half), b: View::new(bottom, m) };
    known.update(tiles, SUBTRACT, Part::Whole, top, m);
    substitute_back(tiles, [half, m], upper, top);
}

pub(super) fn check_diagonal(n: usize, a: &[f64]) -> Option<()> {
    (0..n).all(|i| is_pivot(a[i * n + i].abs())).then_some(())
}

/// `x` holds the right side, and then the solution.
pub fn solve_lower(
    tiles: &dyn Tiles,
    sizes @ [n, m]: [usize; 2],
    l: &[f64],
    transposed: bool,
    x: &mut [f64],
) -> Option<()> {
    check_diagonal(n, l)?;
    match transposed {
        true => substitute_back(tiles, sizes, View::new(l, n).transposed(), x),
        false => substitute_forward(tiles, sizes, View::new(l, n), x, m),
    }
    Some(())
}
