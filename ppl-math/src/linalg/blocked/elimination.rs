//! General systems and determinants, by Gaussian elimination.

use super::product::{Part, Product, SUBTRACT};
use super::space::Space;
use super::substitution::{substitute_back, substitute_forward};
use super::tiles::Tiles;
use super::view::View;
use crate::linalg::loops::{is_pivot, subtract_multiple};

/// The number of columns that are eliminated between products.
const PANEL: usize = 16;

fn swap_rows(values: &mut [f64], width: usize, first: usize, second: usize) {
    if first != second {
        let (above, below) = values.split_at_mut(second * width);
        above[first * width..][..width].swap_with_slice(&mut below[..width]);
    }
}

/// Makes `a` upper triangular by row operations with partial pivoting, and applies them to `x`.
fn eliminate(tiles: &dyn Tiles, [n, m]: [usize; 2], a: &mut [f64], x: &mut [f64]) -> Option<()> {
    let mut space = Space::new();
    for start in (0..n).step_by(PANEL) {
        let end = n.min(start + PANEL);
        for k in start..end {
            let best = (k..n).max_by(|&i, &j| a[i * n + k].abs().total_cmp(&a[j * n + k].abs()))?;
            swap_rows(a, n, k, best);
            swap_rows(x, m, k, best);
            let (above, below) = a.split_at_mut((k + 1) * n);
            let pivot_row = &above[k * n..];
            is_pivot(pivot_row[k].abs()).then_some(())?;
            for row in below.chunks_exact_mut(n) {
                let factor = row[k] / pivot_row[k];
                row[k] = factor;
                subtract_multiple(&mut row[k + 1..end], factor, &pivot_row[k + 1..end]);
            }
        }
        let width = end - start;
        let factors = space.take((n - start) * width);
        tiles.copy(n - start, width, View::new(a, n).from(start, start), factors, width);
        (0..width).for_each(|k| factors[k * width + k] = 1.0);
        let factors = View::new(factors, width);
        let apply = |rows: &mut [f64], columns: usize, down: usize| {
            substitute_forward(tiles, [width, columns], factors, rows, down);
            if end < n {
                let (top, bottom) = rows.split_at_mut(width * down);
                let known =
                    Product { sizes: [n - end, width, columns], a: factors.from(width, 0), b: View::new(top, down) };
                known.update(tiles, SUBTRACT, Part::Whole, bottom, down);
            }
        };
        apply(&mut a[start * n + end..], n - end, n);
        apply(&mut x[start * m..], m, m);
    }
    Some(())
}

/// It spoils `a`. `x` holds the right side, and then the solution.
pub fn solve(tiles: &dyn Tiles, sizes: [usize; 2], a: &mut [f64], x: &mut [f64]) -> Option<()> {
    eliminate(tiles, sizes, a, x)?;
    substitute_back(tiles, sizes, View::new(a, sizes[0]), x);
    Some(())
}

/// It spoils `a`.
pub fn log_det(tiles: &dyn Tiles, n: usize, a: &mut [f64], out: &mut [f64]) -> Option<()> {
    eliminate(tiles, [n, 0], a, &mut [])?;
    out[0] = (0..n).map(|i| a[i * n + i].abs().ln()).sum();
    Some(())
}
